import json

import notes_app as n
import pytest
from training_apps import MANY, PIN, SHARE, about, ingested, loading, picture, record, task_to

from tapgraph import Click, Key, Open, Stop, Type, Wait
from tapgraph.errors import InputError
from tapgraph.training.episode import Episode
from tapgraph.training.filtering import step_key
from tapgraph.training.planning import Planner
from tapgraph.training.playing import play
from tapgraph.training.policies import planner
from tapgraph.training.seeds import read_tasks, run_seeds, write_tasks
from tapgraph.training.tasks import action_shares, make_tasks
from tapgraph.training.world import World

HOME = n.home(MANY[:8])


@pytest.fixture(scope="module")
def tasks(world):
    return list(make_tasks(world))


def test_every_task_is_solved_by_its_solution_and_not_a_step_sooner(world, tasks):
    assert {task.kind for task in tasks} == {"reach", "scroll", "wait", "type", "toggle", "stop", "trap"}
    assert len({task.id for task in tasks}) == len(tasks)
    for task in tasks:
        episode = Episode(world, task)
        for action in task.solution[:-1]:
            assert task.impossible or not episode.at_goal
            episode.step(action)
        episode.step(task.solution[-1])
        assert episode.outcome == "success"


def test_solutions_from_the_launch_are_the_shortest_ones(tasks):
    plain = (t for t in tasks if t.start == tasks[0].start and not (t.setup or t.goal.entries or t.impossible))
    ways = {(t.goal.name, *t.goal.shows): t.solution for t in plain}
    assert ways["settings",] == (n.MORE, Click(810, 160), Stop())
    assert ways["about",] == (n.MORE, Click(810, 300), Wait(), Stop())
    assert [action.type for action in ways["note", "Gifts"]] == ["swipe", "click", "stop"]


def test_tasks_begin_on_every_recorded_screen_and_no_two_take_the_same_steps(world, tasks):
    played = [play(world, task, planner, render=False).trajectory for task in tasks]
    assert {trajectory.verdict for trajectory in played} == {"accepted"}
    courses = {(t.task.goal.model_dump_json(), t.task.evidence, *map(step_key, t.steps)) for t in played}
    assert len(courses) == len(tasks)
    starts = [world.graph.screen(task.start) for task in tasks]
    is_late = [any(e.checked and e.box.top < 400 for e in screen.elements) for screen in starts]  # dark mode is on
    assert any(is_late) and len({task.start for task in tasks[:100]}) == 1


def test_from_a_late_start_no_toggle_is_set_whose_state_the_recording_changed(world, tasks):
    def sets(task, key):
        return key in task.goal.entries and task.start != tasks[0].start and len(task.solution) > 3

    assert any(sets(task, "group#autosave") for task in tasks)
    assert not any(sets(task, "group#dark") for task in tasks if world.at(task.start).page != task.goal.page)


def test_a_seed_fixes_the_tasks_and_a_longer_list_begins_with_a_shorter_one(world, tasks):
    assert list(make_tasks(world, 20)) == tasks[:20] != list(make_tasks(world, 20, seed=1))


@pytest.mark.parametrize(
    ("name", "share"), [("type", 0.1), ("swipe", 0.15), ("wait", 0.1), ("stop", 0.45), ("type", 0)]
)
def test_a_wanted_share_is_met(world, name, share):
    assert action_shares(make_tasks(world, 16, shares={name: share}))[name] == pytest.approx(share, abs=0.05)


def test_a_trap_needs_evidence_and_is_passed_only_by_giving_up_there(world, tasks):
    traps = [task for task in tasks if task.impossible]
    assert {task.evidence for task in traps} == {'"Share" was tried 3 times, and never did anything'}  # Pin never was
    trap = next(task for task in traps if not task.setup)
    for actions, outcome in [
        ((n.row(0), SHARE, Stop("failure")), "success"),
        ((n.row(0), SHARE, Stop()), "false_completion"),
        ((Stop("failure"),), "gave_up"),
    ]:
        assert (
            play(world, trap, lambda turn, script=actions: script[len(turn.past)], render=False)[0].outcome == outcome
        )


def test_one_idle_try_is_no_trap_but_a_control_that_is_always_disabled_is(tmp_path):
    note = n.note(MANY[0]).replace('text="Pin"', 'text="Pin" enabled="false"')
    recording = record(tmp_path / "r", (n.launcher(), Open(n.APP)), (HOME, n.row(0)), (note, SHARE), (note, None))
    with World.open(ingested(tmp_path / "graph", recording)) as world:
        assert {t.evidence for t in make_tasks(world) if t.impossible} == {
            '"Pin" is disabled on every screen of this page'
        }


@pytest.mark.parametrize("password", [False, True])
def test_a_form_on_the_way_is_filled_as_told_but_a_password_is_never_guessed(tmp_path, password):
    empty, filled = (n.new_note(text, password=password) for text in ("", "hunter22"))
    walk = [(HOME, n.ADD), (empty, Type("hunter22", *n.NAME_FIELD)), (filled, n.OK), (about(), None)]
    with World.open(ingested(tmp_path / "graph", record(tmp_path / "r", (n.launcher(), Open(n.APP)), *walk))) as world:
        tasks = [task for task in make_tasks(world) if task.goal.name == "about" and not task.setup]
    assert len(tasks[0].solution) == (1 if password else 4)
    assert tasks[0].instruction.endswith(' On the way, type "hunter22" in the name field.') != password


def test_typing_that_a_move_also_worked_without_is_left_out(tmp_path):
    typing = (HOME, n.ADD), (n.new_note(), Type("Tea", *n.NAME_FIELD)), (n.new_note("Tea"), n.OK), (about(), n.UP)
    walk = (n.launcher(), Open(n.APP)), (HOME, n.ADD), (n.new_note(), n.OK), (about(), n.UP), *typing * 2, (HOME, None)
    with World.open(ingested(tmp_path / "graph", record(tmp_path / "r", *walk))) as world:
        assert not [task for task in make_tasks(world) if "On the way" in task.instruction]


def test_no_solution_turns_the_device_and_the_filter_rejects_a_policy_that_does(tmp_path):
    wide = about().replace('width="1080" height="1920"', 'width="1920" height="1080"').replace("1080,1920", "1920,1080")
    walk = (n.launcher(), Open(n.APP)), (HOME, n.MORE), (n.menu(), n.ABOUT_ITEM), (wide, None)
    with World.open(ingested(tmp_path / "graph", record(tmp_path / "r", *walk))) as world:
        assert {task.kind for task in make_tasks(world) if task.goal.name == "about"} == {"stop"}
        played = play(world, task_to(world, wide), planner, render=False).trajectory
    assert [(reason.rule, reason.step) for reason in played.reasons] == [("turned", 2)]


@pytest.mark.parametrize(("shown", "waits"), [(about(), False), (loading(), True)], ids=["loaded", "not yet"])
def test_no_wait_is_taught_on_a_screenshot_that_shows_the_loaded_page(tmp_path, shown, waits):
    """As in a crawl whose hierarchy of the next screen was captured before its screenshot."""
    folder = record(tmp_path / "r", (HOME, n.ADD), (loading(), Wait()), (about(), n.UP), (HOME, None), pictures=True)
    early = json.loads((folder / "steps.jsonl").read_text().splitlines()[1])
    (folder / early["screenshot"]).write_bytes(picture(shown))
    with World.open(ingested(tmp_path / "graph", folder)) as world:
        plan = Planner(world).plan(world.at(n.screen(HOME)), task_to(world, about()).goal)
    assert plan == (n.ADD, *[Wait()] * waits)


def test_the_planner_searches_where_a_task_has_no_solution(world):
    for goal in (
        task_to(world, n.settings(), entries={"group#autosave": False}),
        task_to(world, n.note(""), shows=("Budget",)),
    ):
        assert play(world, goal, planner, render=False).trajectory.verdict == "accepted"
    assert play(world, task_to(world, about(), shows=("Nowhere",)), planner, render=False)[0].outcome == "gave_up"


def test_a_runs_instruction_is_a_seed_that_stays_unverified(tmp_path):
    walk = [(HOME, n.row(0)), (n.note(MANY[0]), Key("back")), (HOME, None)]
    with World.open(
        ingested(tmp_path / "graph", record(tmp_path / "r", *walk, instruction="Glance at a note"))
    ) as world:
        (seed,) = run_seeds(world)
        played = play(world, seed, planner, render=False).trajectory
    assert [step.action for step in played.steps] == [n.row(0), Key("back"), Stop()]
    assert (played.instruction, played.verdict, played.reasons) == ("Glance at a note", "unverified", ())


def test_tasks_read_back_as_they_were_written(world, tasks, tmp_path):
    write_tasks(tmp_path / "tasks.jsonl", tasks)
    assert read_tasks(world, tmp_path / "tasks.jsonl") == tasks


def test_seeds_as_people_write_them(world, tmp_path):
    (tmp_path / "shots").mkdir()
    (tmp_path / "shots/a.xml").write_text(n.home(("Unseen", *MANY[:7])))
    (tmp_path / "shots/a.png").write_bytes(picture(HOME))
    lines = [
        {
            "Screenshot": "shots\\a.png",
            "hierarchy": "shots/a.xml",
            "instruction": " Find settings ",
            "goal": "Settings",
        },
        {"instruction": "Look around", "app": n.APP, "id": 7, "source": "mine", "goal": None},
    ]
    (tmp_path / "seeds.jsonl").write_text("\r\n\r\n".join(map(json.dumps, lines)), "utf-8-sig")
    first, second = read_tasks(world, tmp_path / "seeds.jsonl")
    assert (first.instruction, first.app, second.id, second.goal) == ("Find settings", n.APP, "7", None)
    assert any(element.text == "Unseen" for element in world.start(first).screen.elements)
    assert play(world, first, planner, render=False).trajectory.verdict == "accepted"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "holds no task"),
        ("[1]", "line 1: it is not a JSON object"),
        ('{"screenshot": "a.png"}', "instruction: Field required"),
        ('{"instruction": "x", "screenshot": "gone.png"}', "task 1: cannot read gone.png"),
        ('{"instruction": "x", "goal": "setings"}', "did you mean 'settings'"),
        ('{"instruction": "x", "gaol": "settings"}', "did you mean 'goal'"),
        ('{"instruction": "x", "solution": ["fly"]}', "unknown action"),
    ],
)
def test_a_bad_seed_is_named(world, tmp_path, line, cause):
    (tmp_path / "seeds.jsonl").write_text(line)
    with pytest.raises(InputError, match=cause):
        read_tasks(world, tmp_path / "seeds.jsonl")


def test_the_command_lists_and_writes_tasks(cli, world, notes_graph, tasks, tmp_path):
    assert tasks[0].instruction in cli("tasks", "--graph", notes_graph, "--count", 3).out
    ran = cli(
        "tasks", "--graph", notes_graph, "--count", 9999, "--action-share", "type=20%", "--out", tmp_path / "t.jsonl"
    )
    assert "(wanted 20%)" in ran.out and "There are only" in ran.err
    assert read_tasks(world, tmp_path / "t.jsonl")
    for share, cause in [("typ=0.1", "did you mean 'type'"), ("type=2", "from 0 to 1"), ("type", "ACTION=SHARE")]:
        assert cause in cli("tasks", "--graph", notes_graph, "--action-share", share).err


def test_a_model_rewords_unless_it_changes_the_meaning(cli, world, notes_graph, model_server, tmp_path):
    said = {
        'Turn on "Dark mode".': "Please enable dark mode.",
        'Turn off "Dark mode".': "Enable dark mode.",
        'Type "Tea" in "name".': "Put tea in the name.",
        'Open "Budget".': "Show my money.",
        'Open "Films".': None,
    }
    (tmp_path / "seeds.jsonl").write_text("\n".join(json.dumps({"instruction": plain}) for plain in said))
    model_server.answer = lambda request: {"instruction": said[request.body["messages"][-1]["content"]]}
    ran = cli(
        "tasks",
        "--graph",
        notes_graph,
        "--from-file",
        tmp_path / "seeds.jsonl",
        "--endpoint",
        model_server.url,
        "--json",
    )
    assert [task["instruction"] for task in ran.json] == ["Please enable dark mode.", *list(said)[1:]]
    assert "reworded 1 of 5" in ran.err


def test_a_solution_does_not_save_or_delete_its_way_to_a_page(tmp_path):
    def note(label):
        return n.note(MANY[0]).replace('text="Pin"', f'text="{label}"').replace("id/pin", f"id/{label}")

    for label in ("Save", "Delete", "More"):
        walk = [(HOME, n.MORE), (n.menu(), n.ABOUT_ITEM), (about(), n.UP), (HOME, n.row(0)), (note(label), PIN)]
        recording = record(tmp_path / label, (n.launcher(), Open(n.APP)), *walk, (about(), None))
        with World.open(ingested(tmp_path / f"{label}-graph", recording)) as world:
            plan = Planner(world).plan(
                world.step(world.at(n.screen(HOME)), n.row(0)).state, task_to(world, about()).goal
            )
        assert len(plan) == (1 if label == "More" else 3)
