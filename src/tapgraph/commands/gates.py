"""The testers' gates."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import app_option, options, with_graph
from tapgraph.commands.output import print_heading, print_json, print_rows, printable, progress_bar, table_options
from tapgraph.generation.output_files import write_output
from tapgraph.query.assertions import Assertions, Outcome
from tapgraph.query.junit import junit_xml

if TYPE_CHECKING:
    from tapgraph.api.flows import FlowStep

_COLOURS = {"passed": "green", "failed": "red", "undecided": "yellow"}
_EXAMPLES_PRINTED = 8
_gate_options = options(
    app_option,
    click.option("--build", metavar="NAME", help="Use only this build's steps.  [default: that of the latest ingest]"),
    click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML to this file."),
    table_options,
)


@click.command("validate")
@click.argument("flow", required=False)
@click.option("--action", multiple=True, metavar="TEXT", help="An action, in place of FLOW. Repeat it for each.")
@click.option("--from", "start", metavar="PAGE", help="Where actions begin.  [default: the start page]")
@_gate_options
@with_graph
def validate_command(
    graph: Graph, flow: str | None, action: Sequence[str], junit: Path | None, as_json: bool, as_csv: bool, **which: Any
) -> int:
    """Give a verdict for each step of a flow, and say where it first leaves the graph.

    FLOW is a recording, or a .txt file with an action a line. Exits 0 if the flow stays in the graph, 1 if the graph
    contradicts it, and 3 if a step was never recorded in this build.

    \b
    Examples:
      tapgraph validate recording/ --junit flows.xml
      tapgraph validate --action "tap Cart" --action "tap Checkout"
    """
    if bool(flow) == bool(action):
        raise click.UsageError("give a recording, a .txt file of actions, or --action")
    with progress_bar("Checking steps") as progress:
        found = _reported(junit, lambda: graph.validate(flow or action, progress=progress, **which))
    if as_json:
        print_json(found.to_dict())
    elif as_csv:
        print_rows([{"flow": each.name} | step.to_dict() for each in found.flows for step in each.steps], as_csv=True)
    else:
        for each in found.flows:
            if len(found.flows) > 1:
                print_heading(each.name, first=each is found.flows[0])
            print_rows([_row(step) for step in each.steps])
        click.echo()
        _print_outcomes(found)
    return found.exit_code


@click.command("assert")
@click.argument("rules", metavar="RULES.yaml")
@_gate_options
@with_graph
def assert_command(graph: Graph, rules: str, junit: Path | None, as_json: bool, as_csv: bool, **which: Any) -> int:
    """Check rules about the app's routes. Exits 1 if one fails, or else 3 if one cannot be decided.

    \b
    Example:
      tapgraph assert rules.yaml --junit rules.xml

    \b
    With the names that `tapgraph pages` lists, rules.yaml may be:
      rules:
        - {reach: checkout, from: home tab, within: 4}
        - {reach: account tab, through: sign in}
        - no_dead_ends: true
        - nothing_lost_since: 41
    """
    found = _reported(junit, lambda: graph.assert_rules(rules, **which))
    if as_json:
        print_json(found.to_dict())
    elif as_csv:
        print_rows([outcome.to_dict() for outcome in found.outcomes], as_csv=True)
    else:
        _print_outcomes(found)
    return found.exit_code


def _reported[Found: Assertions](junit: Path | None, gate: Callable[[], Found]) -> Found:
    """If a gate cannot run, its report says so. An earlier one would pass for this run's."""
    if junit is None:
        return gate()
    try:
        found = gate()
    except Exception as error:
        write_output(junit, junit_xml("tapgraph", [Outcome("the gate can be run", "undecided", str(error))]))
        raise
    write_output(junit, junit_xml(found.title, found.outcomes))
    return found


def _row(step: FlowStep) -> dict[str, Any]:
    verdict = (step.verdict or "not reached") + " (leaves)" * bool(step.exit_code)
    return {"step": step.number, "page": step.page, "action": step.how, "verdict": verdict, "leads to": step.leads_to}


def _print_outcomes(found: Assertions) -> None:
    for outcome in found.outcomes:
        click.echo(f"{click.style(f'{outcome.result:9}', fg=_COLOURS[outcome.result])}  {printable(outcome.rule)}")
        details = [outcome.reason, *(f"- {example}" for example in outcome.examples[:_EXAMPLES_PRINTED])]
        for line in details + ["- and more; see --json"] * (len(outcome.examples) > _EXAMPLES_PRINTED):
            click.echo(f"{'':9}  {printable(line)}")
    counts = Counter(outcome.result for outcome in found.outcomes)
    click.echo(printable(f"{found.title}: {', '.join(f'{count} {result}' for result, count in counts.items())}"))
