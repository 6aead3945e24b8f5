"""Recorded steps as training pairs for the writer, in the very prompts that `predict --endpoint` sends.

Each step gives two rows, one for each of the writer's turns: the next screen in words, and the edits that make it.
"""

from collections.abc import Iterator
from dataclasses import replace

from tapgraph.api import Graph
from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.generation import prompts
from tapgraph.generation.step import base_of
from tapgraph.graph import training_cypher
from tapgraph.graph.schema import RunNode
from tapgraph.graph.view import Step, View
from tapgraph.progress import Progress
from tapgraph.query.captions import caption_of
from tapgraph.query.meaning import best, candidates, query_for
from tapgraph.query.verdicts import Check
from tapgraph.screen.difference import edits_between
from tapgraph.screen.edit_json import edits_json
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot, png_of
from tapgraph.screen.state_text import state_text
from tapgraph.training.dataset_folder import Contents, DatasetWriter, writing_dataset
from tapgraph.training.examples import Example, Format, Picture, Said
from tapgraph.training.exports import DEFAULT_HOLD_OUT, part_of, part_of_run
from tapgraph.training.passwords import covered
from tapgraph.training.recorded import chosen_runs, origin_of
from tapgraph.training.splits import Split, is_held_out
from tapgraph.training.tools import inert
from tapgraph.training.world import World

_LONGEST_EDITS = 8000  # characters: about what the writer's 4,096 tokens hold of digits and punctuation


def export_writer_pairs(
    graph: Graph,
    out: StrPath,
    *,
    format: Format = "trl",
    hold_out: float = DEFAULT_HOLD_OUT,
    split: Split = "train",
    app: str = "",
    build: str | None = None,
    progress: Progress | None = None,
) -> Contents:
    """References come from the training runs alone, and a step's own next screen is never found through that step."""
    with graph.store.reading() as view:
        runs = chosen_runs(view, app, build)
        distinct = {
            (row["before"], row["command"], row["after"], is_held_out(run)): (run, row["id"])
            for run in runs
            for row in view.rows(training_cypher.ENDED_STEPS_OF_RUN, id=run.id)
        }
    if progress:
        progress(0, len(distinct))
    by_split = split == "train" and any(map(is_held_out, runs))
    with World.open(graph, split=split) as world, writing_dataset(out, format) as dataset:
        for done, (run, step_id) in enumerate(distinct.values(), 1):
            with graph.store.reading() as view:
                step = view.step(step_id)
            group = run.id if by_split else str(step.after)
            for example in _pair(graph, world, dataset, run, step, group):
                dataset.add(example, part_of_run(run) if by_split else part_of(group, hold_out))
            if progress:
                progress(done, len(distinct))
    return dataset.contents


def _pair(
    graph: Graph, world: World, dataset: DatasetWriter, run: RunNode, step: Step, group: str
) -> Iterator[Example]:
    with graph.store.reading() as view:
        before, real = view.screen(step.before), view.screen(str(step.after))
        state = caption_of(view, real.id) or state_text(real)
    described = prompts.Description(next_screen=state.description or state.template)
    try:
        check = world.graph.check(before, step.node.performed)
    except InputError:
        dataset.leave_out("an action off the screen")
        return
    if check.verdict == "invalid":  # the writer is never asked
        dataset.leave_out("an action that does nothing")
        return
    with world.reading() as view:
        check, base = _reference(view, check, step, query_for(check, run.instruction, described.next_screen))
    question = prompts.describing(check, run.instruction, [target.name for target in check.targets])
    texts = question, described.model_dump_json(), prompts.editing(base), edits_json(edits_between(base, real))
    if len(texts[-1]) > _LONGEST_EDITS:
        dataset.leave_out("too many edits")
    elif any(inert(text) != text for text in texts):
        dataset.leave_out("text that a trainer would take for a tag")
    else:
        opening = (
            Said("system", (prompts.EDITS_SYSTEM,)),
            Said("user", (_picture(world, dataset, run, before), question)),
        )
        turns = Said("assistant", texts[1:2]), Said("user", texts[2:3]), Said("assistant", texts[3:])
        yield Example(f"{step.node.id}:describe", "describe", run.origin, group, (*opening, turns[0]))
        yield Example(f"{step.node.id}:edit", "edit", run.origin, group, (*opening, *turns))


def _reference(view: View, check: Check, step: Step, query: str) -> tuple[Check, Screen]:
    """As if the graph had not seen this step. Else the reference would be the answer, and every edit empty.

    Where no other screen of the page is known, it is the pair of `--explore`: no targets, and edits to this screen.
    """
    after = str(step.after)
    page, is_seen_again = view.cluster_of(after), any(s.node.id != step.node.id for s in view.steps_into(after))
    found = candidates(view, check) if check.targets else []
    among = [
        each
        for each in found
        if page in (None, each.reference.target.cluster)
        and (is_seen_again or page == check.cluster or each.reference.screen.id != after)
    ]
    if not among:
        return replace(check, targets=()), check.location.screen
    return check, base_of(check, (), best(among, query, None))


def _picture(world: World, dataset: DatasetWriter, run: RunNode, screen: Screen) -> Picture:
    data = covered(world.frames.file(screen), screen)
    image = Screenshot.load(data).decode()
    if (smaller := prompts.reduced(image)).size != image.size:
        data = png_of(smaller)
    return dataset.picture(data, origin_of(run, screen))
