"""The work for a screen grows linearly with its controls. It is measured in executed lines, not in time."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from notes_app import dump, node, record, screen
from shop_app import page

import tapgraph
from tapgraph import Click
from tapgraph.screen.box_index import BoxIndex
from tapgraph.screen.element import Box

KINDS = {
    "buttons": ("FrameLayout", "Button", {"clickable": True}),
    "selected buttons": ("FrameLayout", "Button", {"clickable": True, "selected": True}),
    "rows": ("ListView", "TextView", {}),
    "toggles": ("FrameLayout", "CheckBox", {"checkable": True}),
    "dialog choices": ("ListView", "CheckedTextView", {"checkable": True}),
}


def count_executed_lines(function):
    line_count = 0

    def trace(frame, event, argument):
        nonlocal line_count
        line_count += 1
        return trace if "tapgraph" in frame.f_code.co_filename else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(previous)
    return line_count


def measure_queries(directory, kind, control_count):
    container, widget, flags = KINDS[kind]
    corners = [(100 + index % 20 * 40, 400 + index // 20 * 40) for index in range(control_count)]
    controls = (node(widget, (x, y, x + 40, y + 40), text=f"item {x} {y}", **flags) for x, y in corners)
    window = (90, 380, 990, 1800) if kind.startswith("dialog") else (0, 0, 1080, 1920)
    grid = dump("Grid", node(container, window, *controls), window=window)
    visits = [step for x, y in corners[::10] for step in ((grid, Click(x + 5, y + 5)), (page("help"), "back"))]
    with tapgraph.open(directory / "graph") as graph:
        graph.ingest(record(directory / "run", *visits, (grid, None)), workers=1)
        location = graph.locate(screen(grid))

        def run_queries():
            assert len(graph.targets(location)) >= control_count
            graph.page(location.cluster)
            graph.report("untried")
            graph.diff("", "")

        return count_executed_lines(run_queries)


@pytest.mark.parametrize("kind", KINDS)
def test_four_times_the_controls_take_about_four_times_the_work(tmp_path, kind):
    small, large = (measure_queries(tmp_path / str(count), kind, count) for count in (150, 600))
    assert large < 4.5 * small


@given(st.lists(st.builds(Box, *[st.integers(-2, 8)] * 4), max_size=12), st.integers(-3, 9), st.integers(-3, 9))
def test_the_box_index_agrees_with_a_linear_search(boxes, x, y):
    expected = next((index for index, box in enumerate(boxes) if box.holds(x, y)), None)
    assert BoxIndex(boxes).find_first(x, y) == expected
