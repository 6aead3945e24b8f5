"""Input that could be answered, but not as its author meant it."""

from notes_app import APP, MORE, SETTINGS_ITEM, home, menu, record_tour, settings

from tapgraph import Recorder


def test_shares_of_the_screen_are_not_taken_for_pixels(cli, tmp_path):
    cli("ingest", record_tour(tmp_path / "tour"), "--graph", tmp_path / "graph", "--workers", 1)
    check = ("check", "notes", "--graph", tmp_path / "graph", "--action")
    assert [cli(*check, action).code for action in ("click 0.5 0.25", "click 1 1", "click 540.5 320.5")] == [2, 1, 0]


def test_where_a_path_starts_tells_which_app_is_meant(cli, tmp_path):
    with Recorder(tmp_path / "other", app="org.example.tasks") as recorder:
        for page, action in ((home(), MORE), (menu(), SETTINGS_ITEM), (settings(), None)):
            recorder.log(None, page.replace(APP, "org.example.tasks").replace("Notes", "Tasks"), action)
    graph = ("--graph", tmp_path / "graph")
    cli("ingest", record_tour(tmp_path / "tour"), tmp_path / "other", *graph, "--workers", 1)
    (tmp_path / "now.xml").write_text(home())
    starts = [], ["notes"], [tmp_path / "now.xml"]
    assert [cli("path", *start, "settings", *graph).code for start in starts] == [2, 0, 0]
