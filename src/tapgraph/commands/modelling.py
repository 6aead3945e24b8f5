"""The options that name models, and the objects that they stand for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from tapgraph.api.stepping import RANKS, How
from tapgraph.commands.common import options
from tapgraph.files import read_text
from tapgraph.generation.writer import MODES, ModelWriter

if TYPE_CHECKING:
    from tapgraph.models.client import Usage

endpoint_options = options(
    click.option("--endpoint", metavar="URL", help="A model's server, such as vLLM.  [default: $TAPGRAPH_ENDPOINT]"),
    click.option("--model", metavar="NAME", help="Its name there.  [default: $TAPGRAPH_MODEL, or the only one]"),
    click.option("--no-model", is_flag=True, help="Call no server, though TAPGRAPH_ENDPOINT is set."),
    click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="The most to write for one screen."),
    click.option("--timeout", type=click.FloatRange(1), metavar="SECONDS", help="For one request.  [default: 300]"),
    click.option("--concurrency", type=click.IntRange(1), metavar="N", help="Requests at once.  [default: 8]"),
)
step_options = options(
    click.option("--rank", type=click.Choice(RANKS, case_sensitive=False), help="How the reference is picked."),
    click.option("--embedder", metavar="NAME|FOLDER", help="Rank by meaning with this sentence-transformers model."),
    click.option("--instruction", default="", metavar="TEXT", help="The user's task."),
    endpoint_options,
    click.option("--mode", type=click.Choice(MODES, case_sensitive=False), help="What it writes.  [default: edits]"),
    click.option("--system-prompt", metavar="FILE", help="Replaces the system prompt of code2world or gworld."),
    click.option("--user-prompt", metavar="FILE", help="Replaces their user prompt; it must contain {action}."),
    click.option("--explore", is_flag=True, help="Let the model try an unexplored action."),
    click.option("--no-retrieval", is_flag=True, help="Give the model no reference, and hold it to no target."),
    click.option("--paint", is_flag=True, help="Paint new pictures with Qwen-Image."),
    click.option("--painter", metavar="NAME|FOLDER", help="Paint them with this diffusers pipeline."),
    click.option("--paint-size", type=click.IntRange(16), metavar="PIXELS", help="A picture's side.  [default: 1024]"),
    click.option("--paint-steps", type=click.IntRange(1), metavar="N", help="[default: the pipeline's]"),
    click.option("--seed", type=int, metavar="N", help="Of the pictures.  [default: 0]"),
)


@contextmanager
def writer_from(given: dict[str, Any]) -> Iterator[ModelWriter | None]:
    """Takes its options out of `given`. There is no writer unless the user names an endpoint."""
    endpoint, is_off = given.pop("endpoint"), given.pop("no_model")
    connection = _taken(given, "model", "timeout", "concurrency")
    writing = _taken(given, "mode", "max_tokens", "no_retrieval")
    writing |= {name: read_text(path) for name, path in _taken(given, "system_prompt", "user_prompt").items()}
    if is_off and endpoint is not None:
        raise click.UsageError("give --endpoint or --no-model, not both")
    if is_off or (endpoint is None and not os.environ.get("TAPGRAPH_ENDPOINT", "").strip()):
        _refuse_unused(connection | writing, "--endpoint URL")
        yield None
        return
    from tapgraph.models.client import Client

    with Client(endpoint, **connection) as client:
        yield ModelWriter(client, retrieval=not writing.pop("no_retrieval", False), **writing)


@contextmanager
def how_from(given: dict[str, Any]) -> Iterator[How]:
    """Takes the `step_options` out of `given`."""
    with writer_from(given) as writer:
        rank, embedder = given.pop("rank"), given.pop("embedder")
        how = How(writer=writer, rank=rank or "tfidf", instruction=given.pop("instruction"))
        if embedder:
            from tapgraph.models.embedder import Embedder

            if rank == "tfidf":
                raise click.UsageError("--embedder ranks by meaning; leave out --rank tfidf")
            how["rank"] = Embedder(embedder)
        painting = _taken(given, "paint", "painter", "paint_size", "paint_steps", "seed")
        how["explore"] = given.pop("explore")
        if writer is None:
            _refuse_unused(painting | ({"explore": True} if how["explore"] else {}), "--endpoint URL")
        elif painting.pop("paint", False) or "painter" in painting:
            from tapgraph.models.painter import Painter

            name = painting.pop("painter", None)
            how["painter"] = Painter(name, **{key.removeprefix("paint_"): value for key, value in painting.items()})
        else:
            _refuse_unused(painting, "--paint or --painter")
        yield how


def tokens_text(usage: Usage) -> str:
    return f"{usage.prompt_tokens:,} in and {usage.output_tokens:,} out, in {usage.calls:,} calls"


def _taken(given: dict[str, Any], *names: str) -> dict[str, Any]:
    values = {name: given.pop(name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None and value is not False}


def _refuse_unused(settings: dict[str, Any], needed: str) -> None:
    """Else the rules' screen could be taken for a model's."""
    for name in settings:
        raise click.UsageError(f"--{name.replace('_', '-')} needs {needed}")
