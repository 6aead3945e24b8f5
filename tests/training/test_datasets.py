import io
import json
import shutil
from pathlib import Path

import notes_app as n
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from training_apps import about, ingested, picture, record, tour

import tapgraph
from tapgraph import Click, Recorder, Stop, Type
from tapgraph.generation.prompts import reduced
from tapgraph.generation.writer import ModelWriter
from tapgraph.models.client import Client
from tapgraph.screen.edit_json import WrittenEdits
from tapgraph.screen.editing import apply_edits
from tapgraph.training.dataset_folder import DatasetFolder
from tapgraph.training.examples import FORMATS, Example, Picture, Said, from_row, to_row
from tapgraph.training.mixing import wanted_counts
from tapgraph.training.policies import Decision
from tapgraph.training.rollouts import rollout
from tapgraph.training.task import Task
from tapgraph.training.tools import inert, parse_reply
from tapgraph.training.trajectory import Frame, Step, Trajectory, TrajectoryFolder, TrajectoryWriter, store_image

SECRET = "hunter2secret"
DARK = (n.home(), n.MORE), (n.menu(), n.SETTINGS_ITEM), (n.settings(), n.DARK_MODE), (n.settings(dark=True), Stop())
ABOUT = (n.home(), n.MORE), (n.menu(), n.ABOUT_ITEM), (about(), n.UP), (n.home(), Stop())


def rows(folder, part="train"):
    return [json.loads(line) for line in (folder / f"{part}.jsonl").read_text().splitlines()]


def texts(example):
    return [part for said in example.chat for part in said.parts if isinstance(part, str)]


def pixels(file):
    return reduced(Image.open(io.BytesIO(file)).convert("RGB")).tobytes()


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def rollouts(notes_graph, tmp_path_factory):
    rollout(notes_graph, folder := tmp_path_factory.mktemp("rollouts"), episodes=12)
    return folder


@pytest.fixture
def export(cli, notes_graph, rollouts, tmp_path):
    def run(name, *more, source=rollouts, graph=notes_graph):
        ran = cli("dataset", "rollouts", source, "--graph", graph, "--out", tmp_path / name, "--json", *more)
        assert ran.code == 0, ran.err
        return tmp_path / name

    return run


@pytest.fixture(scope="module")
def split_graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    train = record(folder / "a", *DARK, instruction="Go dark.", split="train", pictures=True)
    test = record(folder / "b", *ABOUT, instruction="Find the version.", split="test", pictures=True)
    return ingested(folder / "graph", train, test)


def test_each_row_teaches_its_step_and_marks_its_frames(export, rollouts):
    steps = {f"{t.id}:{i}": (t, step) for t in TrajectoryFolder(rollouts) for i, step in enumerate(t.steps, 1)}
    written = rows(output_directory := export("data", "--hold-out", 0))
    assert output_directory.stat().st_mode & 0o777 == 0o700
    assert {row["frames"][-1] for row in written} == {"recorded", "predicted"}
    for row in written:
        trajectory, step = steps[row["id"]]
        reply = row["completion"][0]["content"][0]["text"]
        action, description = parse_reply(reply, (1080, 1920), "mobile")
        assert reply.startswith(f"# Step {row['id'].rpartition(':')[2]}:\nAction: ")
        assert (type(action), description) == (type(step.action), step.description)
        assert sum(action.points, ()) == pytest.approx(sum(step.action.points, ()), abs=2)
        assert (row["frames"][-1], row["source"], row["verified"]) == (step.frame.origin, "rollout", True)
        assert trajectory.instruction in row["prompt"][1]["content"][0]["text"]
        assert Image.open(row["images"][-1]).size == (1080, 1920)


def test_no_episode_is_lost_for_an_edit_of_an_edit_or_for_a_seeds_own_screen(export, notes_graph, world, tmp_path):
    (tmp_path / "a.xml").write_text(own := n.settings(autosave=False).replace("Dark mode", "Night mode"))
    (tmp_path / "a.png").write_bytes(picture(own))
    seed = Task(
        id="a", instruction="Flip.", app=n.APP, start=str(tmp_path / "a.png"), hierarchy=str(tmp_path / "a.xml")
    )
    stored = Task(
        id="b", instruction="Flop.", app=n.APP, start=world.at(n.screen(n.settings())).session.location.nearest_screen
    )
    script = n.AUTOSAVE, n.DARK_MODE, n.AUTOSAVE, Stop()
    rollout(notes_graph, tmp_path / "r", policy=lambda turn: script[len(turn.past)], tasks=[seed, stored])
    assert len(rows(export("d", "--hold-out", 0, source=tmp_path / "r"))) == 8


def test_a_password_on_a_seeds_own_screenshot_is_painted_over(export, notes_graph, tmp_path):
    (tmp_path / "a.xml").write_text(n.new_note(SECRET, password=True))
    (tmp_path / "a.png").write_bytes(picture(n.new_note(SECRET)))
    seed = Task(id="a", instruction="Go.", app=n.APP, start=str(tmp_path / "a.png"), hierarchy=str(tmp_path / "a.xml"))
    rollout(notes_graph, tmp_path / "r", policy=lambda _: Stop(), tasks=[seed])
    (row,) = rows(export("d", "--hold-out", 0, source=tmp_path / "r"))
    assert len(Image.open(row["images"][0]).convert("L").crop((140, 840, 940, 960)).getcolors()) == 1


def test_the_formats_hold_the_same_chats_in_each_trainers_shape(export):
    trl, swift, factory = (export(name, "--format", name, "--hold-out", 0.3) for name in FORMATS)
    assert len({tuple(DatasetFolder(folder).examples("train")) for folder in (trl, swift, factory)}) == 1
    for row in rows(swift) + rows(factory):
        roles = [message["role"] for message in row["messages"]]
        assert roles == ["system", *["user", "assistant"] * len(row["images"])]
        assert sum(message["content"].count("<image>") for message in row["messages"]) == len(row["images"]) <= 5
    for row in rows(swift):
        assert [m["loss"] for m in row["messages"][2::2]] == [False] * (len(row["images"]) - 1) + [True]
    assert all((factory / file).is_file() and file.startswith("images/") for r in rows(factory) for file in r["images"])
    info = json.loads((factory / "dataset_info.json").read_text())
    assert {entry["file_name"] for entry in info.values()} == {"train.jsonl", "held_out.jsonl"}
    assert not {row["group"] for row in rows(trl)} & {row["group"] for row in rows(trl, "held_out")}


def test_rejected_episodes_give_no_rows_and_a_refusal_leaves_nothing(cli, notes_graph, tmp_path):
    rollout(notes_graph, tmp_path / "bad", policy=lambda _: Stop("failure"), episodes=2)
    ran = cli("dataset", "rollouts", tmp_path / "bad", "--graph", notes_graph, "--out", tmp_path / "data")
    assert (ran.code, "2 for an episode that is rejected" in ran.err) == (2, True)
    assert not list((tmp_path / "data").iterdir())


def test_nothing_is_written_over_and_the_graph_must_be_the_rollouts(cli, rollouts, notes_graph, tmp_path):
    before = all_bytes(rollouts)
    assert "not empty" in cli("dataset", "rollouts", rollouts, "--graph", notes_graph, "--out", rollouts).err
    assert all_bytes(rollouts) == before
    assert "--graph" in cli("dataset", "rollouts", rollouts, "--graph", tmp_path / "none", "--out", tmp_path / "d").err
    assert "no run has an instruction" in cli("dataset", "runs", "--graph", notes_graph, "--out", tmp_path / "d").err


def test_synthetic_trajectories_stay_marked_and_need_no_graph(export, tmp_path):
    with TrajectoryWriter(tmp_path / "made") as folder:
        frame = Frame(file=store_image(folder.folder, picture(n.home())), width=1080, height=1920, origin="synthetic")
        steps = (Step(frame=frame, action=Stop()),)
        folder.append(Trajectory(id="a", instruction="Say <image>.", app="x", platform="desktop", steps=steps))
    (row,) = rows(export("d", "--format", "swift", "--hold-out", 0, source=tmp_path / "made", graph=tmp_path / "no"))
    assert (row["source"], row["frames"], row["verified"]) == ("synthetic", ["synthetic"], False)
    assert json.dumps(row).count("<image>") == 1


def test_episodes_of_screenshots_alone_export_with_their_own_words(cli, tmp_path):
    with Recorder(tmp_path / "episode", app=n.APP, instruction="Open the menu.") as recorder:
        recorder.log(picture(n.home()), None, Click(1026, 192), note="Tap the three dots.")
        recorder.log(picture(n.menu()), None, Stop(), note="The menu is open.")
    ran = cli("dataset", "runs", tmp_path / "episode", "--out", tmp_path / "d", "--format", "swift", "--hold-out", 0)
    assert ran.code == 0, ran.err
    first, second = rows(tmp_path / "d")
    assert "Action: Tap the three dots.\n" in first["messages"][-1]["content"]
    assert '"coordinate": [950, 100]' in first["messages"][-1]["content"]
    assert (second["frames"], second["source"]) == (["recorded", "recorded"], "recorded")
    assert Path(second["images"][1]).read_bytes() == picture(n.menu())


@pytest.mark.parametrize("kind", ["runs", "writer"])
def test_held_out_runs_reach_no_training_row(cli, split_graph, tmp_path, kind):
    assert cli("dataset", kind, "--graph", split_graph, "--out", tmp_path).code == 0
    dataset = DatasetFolder(tmp_path)
    for part, shows in (("train", False), ("held_out", True)):
        examples = list(dataset.examples(part))
        assert any("version" in text.lower() for example in examples for text in texts(example)) == shows
        seen = {pixels(dataset.image(p)) for example in examples for p in example.pictures}
        assert (pixels(picture(about())) in seen) == shows


def test_rollouts_of_every_split_are_refused_unless_asked_for(cli, export, split_graph, tmp_path):
    rollout(split_graph, tmp_path / "all", episodes=2, split="all")
    assert (
        "held-out" in cli("dataset", "rollouts", tmp_path / "all", "--graph", split_graph, "--out", tmp_path / "a").err
    )
    assert rows(export("b", "--split", "all", "--hold-out", 0, source=tmp_path / "all", graph=split_graph))


@pytest.mark.parametrize("kind", ["runs", "writer"])
def test_a_recorded_password_is_in_no_text_and_no_pixel(cli, tmp_path, kind):
    shown = n.new_note(SECRET)  # after "show password"
    steps = (n.new_note(password=True), Type(SECRET, *n.NAME_FIELD)), (shown, n.OK), (n.home(), Stop())
    folder = record(tmp_path / "r", *steps, instruction=f"Sign in with password: {SECRET}", pictures=True)
    assert cli("dataset", kind, folder, "--out", tmp_path / "d", "--hold-out", 0).code == 0
    assert SECRET.encode() not in all_bytes(tmp_path / "d")
    assert Image.open(io.BytesIO(picture(shown))).crop((140, 840, 940, 960)).getextrema() == (0, 255)
    for file in (tmp_path / "d").glob("images/*/*"):
        assert Image.open(file).convert("L").resize((1080, 1920)).crop((140, 840, 940, 960)).getextrema()[0] > 100
    if kind == "runs":
        assert [row["id"][-1] for row in rows(tmp_path / "d")] == ["2", "3"]  # typing dots is not taught


def test_a_password_that_a_policy_types_ends_the_export_of_its_episode(export, notes_graph, world, tmp_path):
    start = world.graph.locate(n.screen(tour()[1][0])).nearest_screen
    task = Task(id="t", instruction=f"Save the password: {SECRET}", app=n.APP, start=start)
    script = n.ADD, Decision(Type(SECRET, *n.NAME_FIELD), f'Type "{SECRET}".'), n.CANCEL, Stop()
    rollout(notes_graph, tmp_path / "typed", policy=lambda turn: script[len(turn.past)], tasks=[task])
    folder = export("d", "--hold-out", 0, source=tmp_path / "typed")
    assert SECRET.encode() not in all_bytes(folder) + all_bytes(tmp_path / "typed")
    assert len(list(tmp_path.glob("typed/images/*/*"))) == 2
    assert len(rows(folder)) == len(list(folder.glob("images/*/*"))) == 1


def test_writer_pairs_are_what_predict_asks_and_their_edits_make_the_real_screen(
    cli, notes_graph, model_server, tmp_path
):
    assert cli("dataset", "writer", "--graph", notes_graph, "--out", tmp_path, "--hold-out", 0).code == 0
    pairs = [texts(example) for example in DatasetFolder(tmp_path).examples("train") if example.kind == "edit"]
    *asked, edits = next(pair for pair in pairs if f"Action: {n.DARK_MODE}" in pair[1])
    model_server.say(asked[2], edits)
    with tapgraph.open(notes_graph) as graph, Client(model_server.url) as client:
        predicted = graph.predict(n.screen(n.settings()), n.DARK_MODE, writer=ModelWriter(client)).screen
    assert model_server.requests[1].text == "\n".join(asked)
    assert [e.checked for e in predicted.elements] == [e.checked for e in n.screen(n.settings(dark=True)).elements]
    # A note's reference is another note, and not the answer.
    *asked, edits = next(pair for pair in pairs if f"Action: {n.row(1)}" in pair[1])
    reference = n.screen(n.note("Groceries"))
    made = apply_edits(reference, WrittenEdits.model_validate_json(edits).edits(reference))
    assert "Groceries" in asked[3]
    assert [e.text for e in made.elements] == [e.text for e in n.screen(n.note("Holiday plans")).elements]


@pytest.fixture
def two(cli, export, split_graph, tmp_path):
    cli("dataset", "runs", "--graph", split_graph, "--out", tmp_path / "real", "--format", "llamafactory")
    return tmp_path / "real", export("made", "--hold-out", 0)


@pytest.mark.parametrize(
    ("how", "real", "made"),
    [(("--ratio", "1:2"), 4, 8), (("--ratio", "25%, 75%", "--total", 8), 2, 6), (("--counts", "all:3"), 4, 3)],
)
def test_mix_keeps_to_a_ratio_or_a_count(cli, two, tmp_path, how, real, made):
    ran = cli("mix", *two, *how, "--out", tmp_path / "mixed", "--json")
    assert (ran.json["sources"], ran.json["held_out"]) == ({"recorded": real, "rollout": made}, 4)
    cli("mix", *two, *how, "--out", tmp_path / "again")
    shutil.rmtree(two[0])
    mixed = DatasetFolder(tmp_path / "mixed")
    assert list(mixed.examples("train")) == list(DatasetFolder(tmp_path / "again").examples("train"))
    assert all(mixed.image(picture) for example in mixed.examples("train") for picture in example.pictures)


def test_mix_trains_on_no_task_that_another_dataset_holds_out(cli, export, tmp_path):
    whole, part = export("whole", "--hold-out", 0), export("part", "--hold-out", 0.5)
    cli("mix", whole, part, "--out", tmp_path / "mixed")
    assert sorted(row["id"] for row in rows(tmp_path / "mixed")) == sorted(row["id"] for row in rows(part))


def test_mix_refuses_what_it_cannot_do(cli, two, tmp_path):
    for how, said in {
        ("--counts", "5:1"): "has 4 rows to give",
        ("--ratio", "1"): "one number for each",
        ("--ratio", "a:b"): "such as 7:3",
        ("--ratio", "nan:1"): "0 or more",
        ("--ratio", "1:1", "--counts", "1:1"): "not both",
    }.items():
        ran = cli("mix", *two, *how, "--out", tmp_path / "mixed")
        assert (ran.code, said in ran.err) == (2, True), ran.err
    row = rows(two[0])[0] | {"images": ["../../secret.png"]}
    (two[0] / "train.jsonl").write_text("\ufeff\r\n" + json.dumps(row))
    assert "line 2: it names a picture that is not" in cli("mix", two[0], "--out", tmp_path / "mixed").err


@given(st.lists(st.tuples(st.integers(1, 500), st.integers(1, 20)), min_size=1, max_size=4))
def test_a_ratio_takes_no_more_than_there_is_and_is_met_to_a_row(datasets):
    sizes, ratio = zip(*datasets, strict=True)
    wanted = wanted_counts(sizes, ratio, None, None)
    for count, size, part in zip(wanted, sizes, ratio, strict=True):
        assert count <= size
        assert abs(count - sum(wanted) * part / sum(ratio)) < 1


@given(st.lists(st.text(min_size=1) | st.just("a <image> b"), min_size=2, max_size=2), st.sampled_from(FORMATS))
def test_a_row_reads_back_as_it_was(tmp_path_factory, said, format):
    shown = Picture(f"images/00/{'0' * 32}.png", "predicted")
    chat = Said("user", (inert(said[0]), shown)), Said("assistant", (inert(said[1]),))
    example = Example("1", "policy", "rollout", "g", chat)
    assert from_row(json.loads(json.dumps(to_row(example, format, tmp_path_factory.getbasetemp())))) == example
