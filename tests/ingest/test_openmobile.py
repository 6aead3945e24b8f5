import pytest
from recording_files import format_tagged_call, images, write

from tapgraph import Screen
from tapgraph.ingest.readers import read_recordings
from tapgraph.ingest.recording import Unplaced


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"action": "click", "coordinate": [200, 250]}, "click 20 50"),
        ({"action": "type", "text": "1234"}, 'type "1234"'),
        ({"action": "swipe", "coordinate": [900, 100], "coordinate2": [100, 100]}, "swipe 50 100 0 100"),
        # The horizontal distance is greater on the grid, and the vertical distance is greater in pixels.
        ({"action": "swipe", "coordinate": [100, 100], "coordinate2": [400, 300]}, "swipe 50 100 50 199"),
        ({"action": "key", "text": "volume_up"}, "wait"),
        ({"action": "system_button", "button": "Menu"}, "wait"),
        ({"action": "system_button", "button": "Back"}, "key back"),
    ],
)
def test_a_tagged_call_is_read_as_the_action_that_was_executed(tmp_path, arguments, expected):
    response = f"<think>{format_tagged_call(action='terminate')}</think>\n{format_tagged_call(**arguments)}"
    images(tmp_path / "task", ["screenshot_step0.png"])
    write(tmp_path / "task/result.json", {"trajectory": [{"step": 0, "response": response}]})
    (step,) = next(iter(read_recordings(tmp_path / "task", tmp_path))).runs[0].steps
    screen = Screen.load(step.before.screenshot, b'<hierarchy><node bounds="[0,0][100,200]"/></hierarchy>')
    assert str(step.action(screen) if isinstance(step.action, Unplaced) else step.action) == expected
