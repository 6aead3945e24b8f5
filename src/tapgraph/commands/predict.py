from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.api.requests import Request
from tapgraph.commands.asking import action_options, answer_batch, batch_options, print_check, screen_options
from tapgraph.commands.common import build_option, keys_option, with_graph
from tapgraph.commands.modelling import how_from, step_options, tokens_text
from tapgraph.commands.output import print_json
from tapgraph.errors import ReplyError
from tapgraph.generation.output_files import discard_page
from tapgraph.generation.prediction import Prediction
from tapgraph.query.verdicts import Keys


@click.command("predict")
@screen_options
@action_options
@click.option("--out", type=Path, metavar="DIR", help="Where the files go. A batch writes DIR/1, DIR/2 and so on.")
@click.option("--no-render", is_flag=True, help="Start no browser, and write no PNG.")
@keys_option
@build_option
@step_options
@batch_options
@with_graph
def command(
    graph: Graph,
    out: Path | None,
    no_render: bool,
    keys: Keys,
    build: str | None,
    batch: str | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Draw the screen that an action leads to, as level1.html, level2.html and screen.png.

    Exits as `check` does. A refused action writes nothing, and removes an earlier answer from --out. If a model
    fails twice at the screen, it exits 2.

    \b
    Examples:
      tapgraph predict a.png --hierarchy a.xml --action "click 540 1200" --out next/
      tapgraph predict a.png --action "type shoes" --endpoint localhost:8000 --rank meaning --out next/
    """
    with how_from(given) as how:

        def predict(request: Request, folder: Path | None) -> tuple[Prediction, list[str]]:
            screen = request.load_screen(graph)
            action = request.action_on(screen)
            prediction = graph.predict(screen, action, app=request.app, keys=keys, build=build, **how)
            files = prediction.save(folder, render=not no_render) if folder and prediction.next else []
            # A refusal leaves one on the same screen, so a predicted screen that was asked about stays.
            if folder and not files and not request.reads(folder / "screen.png"):
                discard_page(folder)
            return prediction, list(map(str, files))

        def answer(number: int, request: Request) -> dict[str, Any]:
            return _reply(*predict(request, out and out / str(number)))

        def failed(number: int) -> None:
            if out:
                discard_page(out / str(number))

        if batch:
            together = how["writer"].client.map if how["writer"] else map  # so that the model's server batches
            answer_batch(graph, batch, Request(**given), answer, failed, together)
            return 0
        prediction, files = predict(Request(**given), out)
    if as_json:
        print_json(_reply(prediction, files))
    else:
        _print(prediction, files)
    if prediction.failure:
        fix = "raise --max-tokens, use a larger model, or use the rules with --no-model"
        raise ReplyError(f"two attempts failed ({prediction.failure}); {fix}")
    return prediction.check.exit_code


def _reply(prediction: Prediction, files: list[str]) -> dict[str, Any]:
    return prediction.to_dict() | {"files": files}


def _print(prediction: Prediction, files: list[str]) -> None:
    place, usage = prediction.target or prediction.location, prediction.usage
    print_check(
        prediction.check,
        model=usage and f"{prediction.writer} (tokens: {tokens_text(usage)})",
        expects=prediction.description,
        shows=place and (place.name or "a page that is not in the graph"),
        unpainted="; ".join(slot.picture for slot in prediction.placeholders),
        wrote=" ".join(files) or ("nothing; give --out DIR for the picture" if prediction.next else ""),
    )
