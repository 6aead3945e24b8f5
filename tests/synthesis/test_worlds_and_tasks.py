"""The stages that need no frame."""

from collections import Counter
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapgraph.screen.element import Box
from tapgraph.synthesis.quality import DIMENSIONS, verdict_of
from tapgraph.synthesis.records import SYSTEMS, Checks, Planned
from tapgraph.synthesis.tasks import briefs
from tapgraph.synthesis.verbs import action_of, fault_of, verbs_of
from tapgraph.synthesis.worlds import load_axes, sample_worlds
from tapgraph.training.tools import calls

OWN = """never = [{ app = "Ledgerly", role = ["guest", "clerk"], platform = "chrome" }]
[apps]
Ledgerly = ["Chrome", "ios"]
[state]
role = ["guest", "clerk", "owner"]
rows = { values = [10, 500], platforms = "ios" }
"""


def test_worlds_are_seeded_and_a_larger_count_gives_the_same_ones_first(cli):
    few, many, other = (
        cli("synth", "worlds", "--count", n, "--seed", s, "--json").lines for n, s in ((3, 1), (9, 1), (3, 2))
    )
    assert few == many[:3] != other
    assert set(few[0]) == {"id", "platform", "app", "width", "height", "appearance", "state"}


def test_no_world_is_impossible():
    axes, worlds = load_axes(), list(sample_worlds(400))
    assert {world.platform for world in worlds} == set(SYSTEMS)
    for world in worlds:
        assert not axes.forbids({"platform": world.platform, "app": world.app} | world.appearance | world.state)
        assert world.platform in axes.apps[world.app]
        assert 9 <= len(world.state) <= 13
        assert (world.height > world.width) == (world.tool == "mobile")
        assert world.tool == "desktop" or (world.state["network"] != "wired" and "window" not in world.state)


def test_every_built_in_rule_names_values_that_exist():
    assert load_axes(files("tapgraph.synthesis") / "axes.toml").apps == load_axes().apps


@pytest.mark.parametrize("saved", [OWN, "\ufeff" + OWN.replace("\n", "\r\n")])
def test_a_file_adds_apps_axes_and_rules(cli, tmp_path, saved):
    (file := tmp_path / "axes.toml").write_bytes(saved.encode())
    worlds = cli("synth", "worlds", "--count", 40, "--axes", file, "--app", "ledgerly", "--json").lines
    seen = {(world["platform"], world["state"]["role"], "rows" in world["state"]) for world in worlds}
    assert seen == {("chrome", "owner", False), *(("ios", role, True) for role in ("guest", "clerk", "owner"))}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[aps]\nX = 'ios'", "did you mean 'apps'"),
        ("[apps]\nX = 'amiga'", "apps.X"),
        ("never = [{ theme = 'drak' }]", "did you mean 'dark'"),
        ("[state]\ntheme = ['a']", "is taken"),
        ("[apps", "not valid TOML"),
        ("never = [{ login = ['signed in', 'signed out'] }]", "no possible world"),
    ],
)
def test_a_bad_file_gets_one_line(cli, tmp_path, text, said):
    (file := tmp_path / "axes.toml").write_text(text)
    ran = cli("synth", "worlds", "--axes", file)
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert said in ran.err


def test_tasks_have_the_papers_mix():
    drawn = [brief for seed in range(400) for brief in briefs(str(seed), 10)]
    kinds, lengths = Counter(b.kind for b in drawn), Counter(b.length for b in drawn)
    shares = {"feasible": 0.85, "trap_at_a_glance": 0.08, "trap_by_exploring": 0.07, "short": 0.3, "long": 0.3}
    assert {name: (kinds + lengths)[name] / len(drawn) for name in shares} == pytest.approx(shares, abs=0.025)
    assert len({brief.style for brief in drawn}) == 5


@pytest.mark.parametrize("tool", ["desktop", "mobile"])
def test_every_verb_comes_back_as_its_own_tool_call(tool):
    texts = {"scroll": "down", "hscroll": "right", "swipe": "up", "system_button": "Back", "terminate": "failure"}
    assert len(verbs_of("desktop")) == 14
    for verb in verbs_of(tool):
        planned = Planned(action=verb, target="it", to="there", text=texts.get(verb, "f5"))
        assert not fault_of(planned, tool)
        action = action_of(planned, [Box(0, 0, 200, 200), Box(400, 400, 600, 600)])
        assert calls(action, (1000, 1000), tool)[-1]["action"] == verb


@given(st.lists(st.sampled_from(["pass", "warn", "fail", "not_applicable"]), min_size=5, max_size=5))
def test_only_a_major_failure_fails_a_step(marks):
    checks = Checks(**dict(zip(DIMENSIONS, marks, strict=True)))
    major = [checks.target_exists, checks.box_hits, checks.action_valid, checks.change_matches]
    assert (verdict_of(checks) == "fail") == ("fail" in major)
    assert (verdict_of(checks) == "pass") == (set(marks) <= {"pass", "not_applicable"})
