"""Fixtures that run `tapgraph synth` against the scripted model."""

import pytest
from synthesis_model import AXES, SameWords, Script

from tapgraph.synthesis.job import CHECKED, Job
from tapgraph.synthesis.tasks import Brief
from tapgraph.training.trajectory import TrajectoryFolder


class Synth:
    def __init__(self, cli, server, folder):
        self._cli, self.server, self.out, self.script = cli, server, folder / "job", Script()
        server.answer = self.script
        (axes := folder / "axes.toml").write_text(AXES)
        self._world = ("--count", 1, "--axes", axes, "--app", "jotter", "--platform")
        self.kinds = ["feasible"]

    def __call__(self, stage, *more):
        return self._cli("synth", stage, "--out", self.out, "--endpoint", self.server.url, *more)

    def start(self, stage="run", *more, platform="android"):
        return self(stage, *self._world, platform, *["--tasks-per-seed", len(self.kinds)] * (stage == "run"), *more)

    def briefs(self, _, count):
        return [Brief(kind, "medium", "a plain order") for kind in self.kinds[:count]]

    @property
    def trajectories(self):
        return list(TrajectoryFolder(self.out))

    @property
    def episodes(self):
        return list(Job(self.out).records(CHECKED).values())


@pytest.fixture
def synth(cli, model_server, tmp_path, monkeypatch):
    """Set its `kinds` to choose the tasks' kinds, which are otherwise left to chance."""
    made = Synth(cli, model_server, tmp_path)
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("tapgraph.models.embedder.Embedder", SameWords)
    monkeypatch.setattr("tapgraph.synthesis.tasks.briefs", made.briefs)
    monkeypatch.setattr("tapgraph.synthesis.estimate.briefs", made.briefs)
    return made
