"""pyautogui's arguments can make a call another action, or several."""

import pytest

from tapgraph.ingest.readers.agentnet import action_in
from tapgraph.ingest.readers.folder import Unreadable


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [("", "click"), ("clicks=3", "triple_click"), ("2", "double_click"), ("button='secondary'", "right_click")],
)
def test_a_clicks_arguments_say_which_click_it_is(arguments, kind):
    assert action_in(f"pyautogui.click(0.5, 0.5, {arguments})").type == kind


@pytest.mark.parametrize("call", ["press('tab', presses=3)", "click(0.5, 0.5, clicks=5)"])
def test_a_repeated_action_is_not_taken_for_one(call):
    with pytest.raises(Unreadable):
        action_in(f"pyautogui.{call}")
