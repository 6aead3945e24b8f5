"""No secret reaches the graph, its images, its cache, a backup or a Recorder's files, whenever it becomes known."""

import io
import stat

import pytest
from engines import ON_NEO4J
from graph_contents import contents, decoded_text, facts, faults, image_files
from PIL import Image
from secret_screens import (
    SUBMIT,
    Page,
    build_pin_steps,
    build_sign_in,
    get_field_point,
    read_backup,
    read_image_text,
    read_lines,
    write_run,
)

import tapgraph
from tapgraph import Click, Key, Recorder, Type
from tapgraph.screen.element import PASSWORD_MASK

SECRET = "tr0ub4dor99"
HOME = Page("Accounts").add_button("Transfer")
SHOWN_PASSWORD_STEPS = [
    (build_sign_in(), Click(*get_field_point(0))),
    (build_sign_in(), Type("ann@example.com")),
    (build_sign_in("ann@example.com"), Click(*get_field_point(1))),
    (build_sign_in("ann@example.com"), Type(SECRET)),
    (build_sign_in("ann@example.com", SECRET, is_shown=True), SUBMIT),
    (HOME, None),
]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path / "cache"))


def read_files(*directories):
    return b"".join(file.read_bytes() for directory in directories for file in directory.rglob("*") if file.is_file())


def list_commands(graph):
    return [step["command"] for step in sorted(contents(graph)["Step"], key=lambda step: step["sequence"])]


def assert_not_stored(graph, tmp_path, text=SECRET):
    graph.backup(tmp_path / "backup.tar", overwrite=True)
    stored = read_files(tmp_path / "graph", tmp_path / "cache") + read_backup(tmp_path / "backup.tar")
    assert text not in decoded_text(graph) and text.encode() not in stored
    assert text[:6] not in read_image_text(image_files(graph))
    assert faults(graph) == []


def build_key_steps(*, is_marked, text=SECRET):
    typing = {"secret": is_marked, "note": f"Paste {text}"}
    return [
        (Page("Connect").add_field("Workspace", 0).add_button("Save"), Type(text, *get_field_point(0)), typing),
        (Page("Connect").add_field("Workspace", 0, text).add_button("Save"), SUBMIT),
        (Page("Connected").add_text(f"Using {text}", 400), None),
    ]


@pytest.mark.parametrize("keys", [("screenshot", "hierarchy"), ("screenshot",)], ids=["hierarchies", "bare"])
def test_a_shown_password_is_in_no_text_and_no_pixels_and_the_user_name_stays(tmp_path, keys):
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(write_run(tmp_path / "run", SHOWN_PASSWORD_STEPS, keys=keys, app="bank"))
        assert list_commands(graph)[1:4:2] == ['type "ann@example.com"', f'type "{PASSWORD_MASK}"']
        assert_not_stored(graph, tmp_path)
        assert "ann@example.com" in read_image_text(image_files(graph))
        assert graph.ingest(tmp_path / "run").known_steps == 5


@pytest.mark.parametrize("keys", [("screenshot", "hierarchy"), ("hierarchy",)], ids=["screenshots", "trees"])
def test_runs_with_different_pins_give_the_same_graph(tmp_path, keys):
    stored = []
    for pin in ("4829", "7015"):
        with tapgraph.open(tmp_path / f"graph {pin}") as graph:
            graph.ingest(write_run(tmp_path / pin, build_pin_steps(pin), keys=keys, instruction=f"Open it with {pin}"))
            assert list_commands(graph) == [f'type "{PASSWORD_MASK}"'] * 4
            stored.append((contents(graph), [file.name for file in image_files(graph)]))
    assert stored[0] == stored[1]


def test_a_pin_that_needs_a_button_is_part_of_the_path_and_its_recording_validates(cli, tmp_path):
    steps = [(page.add_button("OK"), *rest) for page, *rest in build_pin_steps("48291")[:-1]]
    run = write_run(tmp_path / "run", [*steps[:-1], (steps[-1][0], SUBMIT), (HOME, None)])
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(run)
        assert "enter the PIN on the keypad" in graph.path("accounts").steps[0].note
        validation = graph.validate(run)
        assert validation.exit_code == 0 and [step.control for step in validation.flows[0].steps] == [*[""] * 4, "OK"]
    cli("export", "--format", "playwright", "--to", "accounts", "--out", tmp_path / "s.py", "--graph", graph.location)
    assert 'for digit in os.environ["FIELD_PIN"]' in (tmp_path / "s.py").read_text()


def test_a_pin_on_bare_screenshots_keeps_neither_digit_nor_position(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(write_run(tmp_path / "run", build_pin_steps("4729"), keys=["screenshot"], app="bank"))
        assert list_commands(graph) == [f'type "{PASSWORD_MASK}"'] * 4
        assert {(step["x"], step["grid_key"], step["note"]) for step in contents(graph)["Step"]} == {(None, "", "")}
        assert "text='47" not in decoded_text(graph) and "47" not in read_image_text(image_files(graph))
        colours = {
            colour for file in image_files(graph) for _, colour in tapgraph.Screen.load(file).image().getcolors()
        }
        assert (0xC8, 0xD8, 0xF8) not in colours


@pytest.mark.parametrize("text", [SECRET, "swordfish"], ids=["distinctive", "plain word"])
def test_a_text_that_is_marked_later_leaves_each_copy_of_its_run(graph, tmp_path, text):
    about = {"run": "connect", "instruction": f"Connect with {text}"}
    unmarked = write_run(tmp_path / "unmarked", build_key_steps(is_marked=False, text=text), **about)
    marked = write_run(tmp_path / "marked", build_key_steps(is_marked=True, text=text), **about)
    for build in ("1", "2"):
        graph.ingest(unmarked, build=build)
    page = graph.rename("connected", "done")
    graph.ingest(marked, build="2")
    assert_not_stored(graph, tmp_path, text)
    assert graph.stats()["runs"] == 2 and graph.locate("done").cluster == page.id

    expected = contents(graph)
    graph.ingest(unmarked, build="2")
    assert contents(graph) == expected
    assert_not_stored(graph, tmp_path, text)


def test_an_unmarked_copy_that_is_edited_and_grown_does_not_bring_the_secret_back(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(write_run(tmp_path / "marked", build_key_steps(is_marked=True)[:1], run="connect"))
        unmarked = build_key_steps(is_marked=False)
        graph.ingest(write_run(tmp_path / "unmarked", unmarked, run="connect", instruction=f"Now use {SECRET}"))
        assert [run["instruction"] for run in graph.runs()] == [f"Now use {PASSWORD_MASK}"]
        assert graph.stats()["steps"] == 2
        assert_not_stored(graph, tmp_path)


def test_two_copies_that_mark_different_secrets_leave_neither(tmp_path):
    def build_form(*values):
        return Page("Connect").add_field("Workspace", 0, values[0]).add_field("Region", 1, values[1])

    with tapgraph.open(tmp_path / "graph") as graph:
        for marked_index in (1, 0):
            steps = [
                (build_form("", ""), Type("swordfish", *get_field_point(0)), {"secret": marked_index == 0}),
                (build_form("swordfish", ""), Type("marmalade", *get_field_point(1)), {"secret": marked_index == 1}),
                (build_form("swordfish", "marmalade"), None),
            ]
            graph.ingest(write_run(tmp_path / str(marked_index), steps, run="connect"))
        assert graph.stats()["runs"] == 1
        for text in ("swordfish", "marmalade"):
            assert_not_stored(graph, tmp_path, text)


def build_reveal_steps():
    hidden, shown = (
        Page("Network").add_field("Home", 0, text, id="value", password=text != SECRET).add_button("Show")
        for text in ("•••••", SECRET)
    )
    return [(hidden, SUBMIT), (shown, None)]


def test_a_prefilled_password_that_a_toggle_shows_is_not_stored(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(write_run(tmp_path / "run", build_reveal_steps()))
        assert_not_stored(graph, tmp_path)
        assert graph.ingest(tmp_path / "run").known_steps == 1


def test_a_recorder_does_not_write_a_prefilled_password_that_a_toggle_shows(tmp_path):
    with Recorder(tmp_path / "run") as recorder:
        for page, action in build_reveal_steps():
            recorder.log(page.png, page.xml, action)
    assert SECRET.encode() not in read_files(tmp_path / "run")
    assert SECRET[:6] not in read_image_text((tmp_path / "run").rglob("*.png"))


def test_a_password_that_is_entered_as_key_presses_is_not_stored(tmp_path):
    steps = [(build_sign_in(), Click(*get_field_point(1)))]
    steps += [(build_sign_in(), Key(character), {"note": f"Press {character}"}) for character in SECRET]
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(write_run(tmp_path / "run", [*steps, (Page("Saved").add_text(SECRET, 400), None)]))
        assert list_commands(graph)[1:] == [f'type "{PASSWORD_MASK}"'] * len(SECRET)
        assert {step["note"] for step in contents(graph)["Step"]} == {""}
        assert_not_stored(graph, tmp_path)


def test_a_captured_screen_is_redacted_before_it_is_compiled_or_located(tmp_path):
    captured = build_sign_in("ann", SECRET, is_shown=True).load()
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(write_run(tmp_path / "run", SHOWN_PASSWORD_STEPS))
        assert SECRET not in graph.compile(captured).level2 and "ann" in graph.compile(captured).level2
        assert SECRET not in repr(graph.locate(captured).screen.elements)


def test_a_blanked_field_is_drawn_with_bullets(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(write_run(tmp_path / "run", [(build_sign_in("ann", SECRET), SUBMIT), (HOME, None)]))
        field_box = (45, 342, 495, 378)
        assert len(graph.screen("sign in").image().crop(field_box).getcolors()) == 1
        assert Image.open(io.BytesIO(graph.compile("sign in").png)).convert("L").crop(field_box).getextrema()[0] < 100


def test_a_distinctive_secret_leaves_other_runs_whatever_the_order(graph, tmp_path):
    shown = [(HOME, SUBMIT, {"note": f"Look for {SECRET}"}), (Page("Keys").add_text(SECRET, 400), None)]
    write_run(tmp_path / "all" / "shown", shown)
    write_run(tmp_path / "all" / "typed", build_key_steps(is_marked=True))
    graph.ingest(tmp_path / "all" / "shown")
    graph.ingest(tmp_path / "all" / "typed")
    assert_not_stored(graph, tmp_path)
    with tapgraph.open(tmp_path / "at once") as at_once:
        at_once.ingest(tmp_path / "all")
        assert facts(graph) == facts(at_once)


def test_a_presumed_or_plain_secret_does_not_mask_another_recording(tmp_path):
    guessed = [(build_sign_in(), Type("ann@example.com")), (build_sign_in(), Type("sunshine", *get_field_point(1)))]
    write_run(tmp_path / "all" / "typed", guessed)
    write_run(tmp_path / "all" / "shown", [(HOME, SUBMIT), (Page("sunshine").add_text("ann@example.com", 400), None)])
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(tmp_path / "all")
        assert "text='sunshine'" in decoded_text(graph) and "text='ann@example.com'" in decoded_text(graph)


@pytest.mark.parametrize("bare", [False, True])
def test_a_recorder_removes_a_password_from_the_files_that_it_wrote_earlier(tmp_path, bare):
    steps = [
        (build_sign_in(), Type(SECRET, *get_field_point(0))),
        (build_sign_in(SECRET), Type("ann", *get_field_point(0))),
        (build_sign_in("ann"), Type(SECRET, *get_field_point(1))),
        (HOME, None),
    ]
    for count in (2, 4):  # an earlier run in the same directory stops before the password field
        with Recorder(tmp_path / "run", app="bank") as recorder:
            for page, action in steps[:count]:
                recorder.log(page.png, None if bare else page.xml, action)
    assert SECRET.encode() not in read_files(tmp_path / "run", tmp_path / "cache")
    assert SECRET[:6] not in read_image_text((tmp_path / "run").rglob("*.png"))
    with tapgraph.open(tmp_path / "graph") as graph:
        report = graph.ingest(tmp_path / "run", strict=True)
        assert (report.runs, report.steps) == (2, 5) and 'type "ann" 270 230' in list_commands(graph)


def test_a_recorder_writes_the_same_files_for_any_pin(tmp_path):
    written = []
    for pin in ("4829", "7015"):
        with Recorder(tmp_path / pin, instruction=f"Open it with {pin}") as recorder:
            for page, action, *more in build_pin_steps(pin):
                recorder.log(page.png, page.xml, action, **dict(*more))
        lines = [line | {"run": ""} for line in read_lines(tmp_path / pin)]
        written.append((lines, sorted(file.name for file in (tmp_path / pin / "screens").iterdir())))
    assert written[0] == written[1]


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_directory_is_private_unless_its_user_made_it(tmp_path):
    for name in ("shared graph", "shared run"):
        (tmp_path / name).mkdir(mode=0o755)
    for graph_name, run_name, expected in (("graph", "run", 0o700), ("shared graph", "shared run", 0o755)):
        Recorder(tmp_path / run_name).log(HOME.png, HOME.xml, SUBMIT)
        with tapgraph.open(tmp_path / graph_name) as graph:
            graph.ingest(tmp_path / run_name)
        assert get_mode(tmp_path / graph_name) == get_mode(tmp_path / run_name) == expected


@ON_NEO4J
def test_forget_with_the_wrong_image_directory_deletes_nothing(neo4j_location, cli, tmp_path, monkeypatch):
    forget = "forget", "--app", "org.example.notes", "--graph", neo4j_location
    with tapgraph.open(neo4j_location) as graph:
        graph.ingest(write_run(tmp_path / "run", build_key_steps(is_marked=False)))
        expected, images = contents(graph), image_files(graph)
    assert get_mode(tmp_path / "server-images") == 0o700

    monkeypatch.setenv("TAPGRAPH_IMAGES", str(tmp_path / "elsewhere"))
    refused = cli(*forget)
    assert refused.code == 2 and "3 of the 3 screenshots" in refused.err and "TAPGRAPH_IMAGES" in refused.err
    with tapgraph.open(neo4j_location) as graph:
        assert contents(graph) == expected and all(file.exists() for file in images)
        assert cli(*forget, "--ignore-missing-images").code == 0
        assert contents(graph) == {}
