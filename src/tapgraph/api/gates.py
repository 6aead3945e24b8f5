"""For testers: flows and rules. Both use one build's steps alone, by default those of the latest ingest's build."""

import io
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from tapgraph.actions import Action
from tapgraph.api.analysis import Analysis
from tapgraph.api.stepping import Where
from tapgraph.errors import InputError
from tapgraph.files import StrPath, read_text
from tapgraph.graph.view import View
from tapgraph.progress import Progress
from tapgraph.query.verdicts import Check, Keys

if TYPE_CHECKING:
    from tapgraph.api.flows import Validation, Wish
    from tapgraph.query.app_map import AppMap
    from tapgraph.query.assertions import Assertions

MAX_FLOW_ACTIONS = 10_000


class Gates(Analysis):
    def validate(
        self,
        flow: StrPath | Sequence[Action | str],
        *,
        start: Where | None = None,
        app: str = "",
        build: str | None = None,
        progress: Progress = lambda *_: None,
    ) -> Validation:
        """A verdict for each step of a recording, of a list of actions, or of a .txt file with an action a line.

        Actions begin at `start`, or else on the start page. They may name a control, as in "tap Checkout".
        """
        if isinstance(flow, Sequence) and not isinstance(flow, str):
            return self._validate_actions("actions", _wishes(dict(enumerate(flow, 1)), "action"), start, app, build)
        if (path := Path(flow)).suffix.lower() == ".txt":
            lines = {n: line.strip() for n, line in enumerate(read_text(path).splitlines(), 1)}
            wishes = _wishes({n: line for n, line in lines.items() if line and line[0] != "#"}, f"{path}, line")
            return self._validate_actions(path.name, wishes, start, app, build)
        if start is not None:
            raise InputError("a recording has its own first screen; leave out --from")
        return self._validate_recording(path, app, build, progress)

    def assert_rules(self, rules: StrPath, *, app: str = "", build: str | None = None) -> Assertions:
        """Judges each rule of a YAML file as passed, failed or undecided, with counter-examples."""
        from tapgraph.query.assertions import Assertions, Judge
        from tapgraph.query.rule_files import MAX_RULES_BYTES, parse_rules

        given = parse_rules(read_text(rules, MAX_RULES_BYTES), str(rules))
        with self.store.reading() as view:
            on = _map_under_test(view, app or given.app, build)
            judge, outcomes = Judge(view, on, given.ignored_controls), []
            for rule in given.rules:
                try:
                    outcomes.append(judge.judge(rule))
                except InputError as error:
                    raise InputError(f"{rules}, line {rule.line}: {error}") from None
        return Assertions(on.app, on.build or "", tuple(outcomes))

    def draw_check(self, check: Check, *, keys: Keys = "control", build: str | None = None) -> bytes:
        """A PNG of the checked screen with the grid, each control coloured by its verdict, and the action."""
        from PIL import Image

        from tapgraph.query.verdict_picture import verdict_picture

        screen = check.location.screen
        image = screen.image() or Image.open(io.BytesIO(self.compile(screen).png))
        return verdict_picture(image, self.targets(check.location, keys=keys, build=build), check)

    def _validate_actions(
        self, name: str, wishes: list[Wish], start: Where | None, app: str, build: str | None
    ) -> Validation:
        from tapgraph.api.flows import Flow, Validation, first_screen, walk

        with self.store.reading() as view:
            first = None if start is None else self.locate(start, app=app)
            on = _map_under_test(view, app, build, [first.app] if first else [])
            if first is None or (isinstance(start, str) and not view.cluster_of(start)):
                first = first_screen(view, on, first.cluster if first else None)
            steps = walk(view, on, self.session(first, build=on.build), wishes)
        return Validation.of(on, [Flow(name, steps)])

    def _validate_recording(self, path: Path, app: str, build: str | None, progress: Progress) -> Validation:
        from tapgraph.api.flows import Flow, Replay, Validation
        from tapgraph.ingest.readers import read_recordings
        from tapgraph.scratch import scratch_folder

        with scratch_folder() as scratch, self.store.reading() as view:
            try:
                recordings = list(read_recordings(path, scratch))
            except InputError as error:
                hint = "; a list of actions needs a name that ends in .txt" if path.is_file() else ""
                raise InputError(f"{error}{hint}") from None
            runs = [run for recording in recordings for run in recording.runs if run.steps]
            if not runs:
                raise InputError(f"{path} has no steps that can be read; check the recording")
            on = _map_under_test(view, app, build, [run.app for run in runs])
            flows, done, total = [], count(1), sum(len(run.steps) for run in runs)
            for number, run in enumerate(runs, 1):
                steps = []
                for step in Replay(view, on, run).steps():
                    steps.append(step)
                    progress(next(done), total)
                flows.append(Flow(f"run {number}", tuple(steps)))
        skipped = tuple(f"{skip.file}: {skip.reason}" for recording in recordings for skip in recording.skips)
        return Validation.of(on, flows, skipped)


def _wishes(given: dict[int, Action | str], place: str) -> list[Wish]:
    from tapgraph.api.flows import Wish

    if not 0 < len(given) <= MAX_FLOW_ACTIONS:
        raise InputError(f"a flow needs from 1 to {MAX_FLOW_ACTIONS:,} actions, such as 'tap Checkout'")
    wishes = []
    for number, action in given.items():
        try:
            wishes.append(Wish.parse(action))
        except InputError as error:
            raise InputError(f"{place} {number}: {error}") from None
    return wishes


def _map_under_test(view: View, app: str, build: str | None, hints: Sequence[str] = ()) -> AppMap:
    from tapgraph.query.app_map import app_map, chosen_app
    from tapgraph.query.names import builds_of

    app = chosen_app(view, app or next((hint for hint in hints if builds_of(view, hint)), ""))
    if not (builds := builds_of(view, app)):
        raise InputError(f"the graph has no recorded run of {app}; ingest one, with --app {app}")
    return app_map(view, app, builds[-1] if build is None else build)
