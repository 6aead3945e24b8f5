import shutil

import pytest
from recording_files import APP, Crawl, commands, numbers, png, read, reasons, view, write


@pytest.fixture
def crawl(tmp_path):
    crawl = Crawl(tmp_path / "crawl")
    crawl.a, crawl.b = crawl.state("a"), crawl.state("b")
    return crawl


def test_an_unreadable_event_leaves_a_gap(crawl):
    crawl.event("a", "b")
    empty, cut = crawl.event("b", "a"), crawl.event("a", "b")
    crawl.event("a", "a", "scroll", view=view(), direction="down")
    crawl.event("a", "a", "touch", view=view(((50, 50), (40, 40))))
    crawl.event("a", "a", None)
    crawl.event("a", "b")
    write(empty, b"")
    write(cut, cut.read_bytes()[:40])
    recording = read(crawl.folder)
    assert numbers(recording.runs[0]) == [0, 6]
    assert recording.skips[0].file == str(empty)
    assert reasons(recording) == [
        *["empty, cut off or not JSON"] * 2,
        "scroll did not move",
        "event's view has no place on the screen",
        "event is not an action on the screen",
    ]


def test_an_unsaved_stop_state_gives_way_only_to_the_very_next_start(crawl):
    crawl.event("a", "loading")
    crawl.event("b", "loading")
    write(crawl.event("loading", "a"), b"")
    crawl.event("a", "loading")
    crawl.kill("b", "a")
    first, second = read(crawl.folder).runs
    assert [(step.number, step.after.hierarchy) for step in first.steps] == [(0, crawl.b)]
    assert numbers(second) == [0]


def test_each_run_uses_its_own_capture_and_keeps_its_key(crawl, tmp_path):
    crawl.kill("a", "a")
    crawl.launch("a", "b")
    (early,) = read(crawl.folder).runs
    crawl.event("b", "a")
    crawl.kill("a", "a")
    crawl.launch("a", "b")
    again = crawl.state("b")
    unvisited = crawl.state("c")
    shutil.copytree(crawl.folder, tmp_path / "moved")
    recording = read(crawl.folder)
    first, second = recording.runs
    assert (first.app, first.steps[1].after.hierarchy, second.steps[1].after.hierarchy) == (APP, crawl.b, again)
    assert early.key == first.key != second.key
    assert [run.key for run in read(tmp_path / "moved").runs] == [first.key, second.key]
    assert [capture.hierarchy for capture in recording.loose] == [unvisited]


def test_a_change_during_a_long_pause_is_not_joined(crawl):
    crawl.event("a", "a")
    crawl.seconds += 600
    crawl.event("b", "a")
    crawl.seconds += 600
    crawl.event("b", "a", name="HOME")
    assert [numbers(run) for run in read(crawl.folder).runs] == [[0, 2], [0]]


def test_a_tap_follows_a_view_that_moved_and_is_scaled_to_the_screenshot(crawl):
    rows = [view(((0, top), (100, top + 20)), text=text) for top, text in ((0, "one"), (20, "two"), (100, "two"))]
    crawl.state("rows", *rows, image=png(size=(50, 100)))
    for top in (0, 104, 130):
        crawl.event("rows", "a", "touch", view=view(((0, top), (100, top + 20)), text="two"))
    crawl.event("rows", "a", "touch", x=8, y=8)
    assert commands(read(crawl.folder).runs[0]) == ["click 25 15", "click 25 57", "click 25 55", "click 4 4"]


def test_states_without_a_list_of_views(crawl):
    crawl.state("html", image=png(), views="<p></p>")
    crawl.state("late", views=[])
    usable = crawl.state("late")
    crawl.event("html", "late", "long_click", view=view())
    recording = read(crawl.folder)
    (step,) = recording.runs[0].steps
    assert (step.before.hierarchy, step.before.app, step.after.hierarchy) == (None, APP, usable)
    assert reasons(recording) == ["state has no views"]


@pytest.mark.parametrize(
    "text", ["task_name: [", "task_name: &a x\nrecords: *a", "task_name: " + "[" * 10**5], ids=range(3)
)
def test_a_bad_task_file_costs_only_the_instruction(crawl, text):
    crawl.event("a", "b")
    write(crawl.folder / "task1.yaml", text)
    recording = read(crawl.folder)
    assert (numbers(recording.runs[0]), reasons(recording)) == ([0], ["task file cannot be read"])
