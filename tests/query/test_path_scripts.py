import ast
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import yaml
from notes_app import APP, dump, node, screen

from tapgraph import Click, Type
from tapgraph.query.deeds import Deed
from tapgraph.query.path_scripts import maestro, playwright
from tapgraph.query.paths import Path, PathStep
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import PASSWORD_MASK

KEYPAD = [node("Button", (100 * n, 1000, 100 * n + 90, 1090), text=str(n), clickable=True) for n in range(10)]


def create_field(row, **attributes):
    return node("EditText", (40, 400 + 200 * row, 1040, 500 + 200 * row), clickable=True, **attributes)


def type_in_row(row, text=PASSWORD_MASK):
    return Type(text, 540, 450 + 200 * row)


def create_path(nodes, *actions):
    form = screen(dump("Form", *nodes))
    *first, last = (Deed(action, controls_of(form).taking(action), form) for action in actions)
    step = PathStep("form", "home", SimpleNamespace(source="form", waits=0), last, tuple(first), "", form, ())
    return Path(APP, ("form", "home"), ("form", "home"), (step,))


def run_playwright_script(path, monkeypatch, **environment):
    """Return the texts that the script fills in, and the texts by which it locates elements."""
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    namespace, shown = {"__name__": "script"}, MagicMock()
    exec(playwright(path, launches=True), namespace)
    assert namespace["REQUIRED_VARIABLES"] == list(environment)
    namespace |= {"shown": shown, "expect": MagicMock()}
    namespace["walk"](SimpleNamespace(mouse=MagicMock(), locator=lambda _: shown.return_value))
    filled = [call.args[0] for call in shown.return_value.fill.call_args_list]
    return filled, [call.kwargs["text"] for call in shown.call_args_list if "text" in call.kwargs]


def test_each_masked_field_reads_its_own_variable(monkeypatch):
    ids = ["username", "cardNumber", "cvv", "otp", "password", "confirm_password"]
    fields = [create_field(row, id=name, password=row > 0) for row, name in enumerate(ids)]
    path = create_path(fields, *map(type_in_row, [0, 1, 2, 3, 4, 5, 4]))
    names = ["FIELD_USERNAME", "FIELD_CARD_NUMBER", "FIELD_CVV", "FIELD_OTP", "PASSWORD", "FIELD_CONFIRM_PASSWORD"]
    filled, _ = run_playwright_script(path, monkeypatch, **dict(zip(names, ids, strict=True)))
    assert filled == [*ids, "password"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Card number", "Password"], ["FIELD_CARD_NUMBER", "PASSWORD"]),
        (["One-time password", "密码"], ["FIELD_ONE_TIME_PASSWORD", "PASSWORD"]),
        (["卡号", "安全码"], ["FIELD", "FIELD_2"]),
    ],
)
def test_a_field_without_an_id_is_named_after_its_label(monkeypatch, labels, expected):
    nodes = []
    for row, label in enumerate(labels):
        nodes += (
            node("TextView", (40, 340 + 200 * row, 900, 390 + 200 * row), text=label),
            create_field(row, password=True),
        )
    path = create_path(nodes, type_in_row(0), type_in_row(1))
    assert run_playwright_script(path, monkeypatch, **dict(zip(expected, "ab", strict=True)))[0] == ["a", "b"]


def test_only_the_masked_part_of_a_text_is_a_variable(monkeypatch):
    path = create_path([create_field(0, id="url")], type_in_row(0, f"app.example/?token={PASSWORD_MASK}&a=1"))
    assert run_playwright_script(path, monkeypatch, FIELD_URL_SECRET="t")[0] == ["app.example/?token=t&a=1"]
    assert "•" not in maestro(path, launches=True)


def test_a_pin_is_tapped_on_the_keypad_once(monkeypatch):
    path = create_path([node("View", (40, 20, 1040, 90), id="pin_dots"), *KEYPAD], *[Type(PASSWORD_MASK)] * 4)
    filled, tapped = run_playwright_script(path, monkeypatch, FIELD_PIN="4071")
    assert (filled, tapped) == ([], list("4071"))
    _, (_, _, repeat) = yaml.safe_load_all(maestro(path, launches=False))
    assert repeat["repeat"]["times"] == "${(MAESTRO_FIELD_PIN || FIELD_PIN).length}"


def test_a_masked_text_is_never_a_selector():
    path = create_path(
        [node("Button", (40, 100, 1040, 200), text=f"Hello {PASSWORD_MASK}", clickable=True)], Click(99, 150)
    )
    assert "•" not in maestro(path, launches=True) + ast.unparse(ast.parse(playwright(path, launches=True)))


def test_a_maestro_flow_asserts_its_variables_and_erases_the_whole_field():
    fields = [create_field(0, id="note", text="x" * 130), create_field(1, id="password", password=True)]
    _, commands = yaml.safe_load_all(maestro(create_path(fields, type_in_row(0, "a"), type_in_row(1)), launches=True))
    assert commands[0]["assertTrue"]["condition"] == "${!!(MAESTRO_PASSWORD || PASSWORD)}"
    assert [command["eraseText"] for command in commands if "eraseText" in command] == [130, 100]
    assert {"inputText": "${(MAESTRO_PASSWORD || PASSWORD)}"} in commands
