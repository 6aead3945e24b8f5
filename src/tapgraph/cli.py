"""The `tapgraph` command. Each subcommand's module is loaded only when it runs."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import click

from tapgraph.address_space import explain_allocation_failure
from tapgraph.errors import TapgraphError, did_you_mean

COMMANDS = {
    "Build a graph": {
        "demo": "Record the sample app, build its graph and draw a few steps.",
        "record": "Explore a web or Android app, and write a recording.",
        "ingest": "Add recordings to the graph.",
        "stats": "Count what the graph holds.",
        "evaluate": "Say how far to trust the graph of a recording.",
    },
    "Step through it": {
        "locate": "Say which page a screen shows.",
        "check": "Say whether an action leads anywhere.",
        "predict": "Draw the screen that an action leads to.",
        "compile": "Turn a screen into HTML.",
        "render": "Turn HTML pages into PNGs.",
    },
    "For analysts": {
        "apps": "List the apps.",
        "runs": "List the runs.",
        "pages": "List an app's pages, from its start page on.",
        "start": "Show or set the start page.",
        "page": "Show a page: its screens, controls, and ways in and out.",
        "targets": "List every control of a screen, with its verdict.",
        "path": "Find the actions that lead to a page.",
        "reach": "List what a page leads to, or what leads to it.",
        "report": "Report on depth, dead ends, hubs, coverage and more.",
        "search": "Find pages by their text or its meaning.",
        "diff": "Compare two builds.",
        "cypher": "Run a Cypher query that only reads.",
        "export": "Write the map, or a path as a test script.",
    },
    "For testers": {
        "validate": "Say where a recording or a list of actions leaves the graph.",
        "assert": "Check rules about routes, for a CI gate.",
    },
    "For generators and agents": {
        "serve": "Serve the explorer, and the graph over HTTP.",
        "mcp": "Offer the graph to an agent, as an MCP server.",
    },
    "For trainers": {
        "tasks": "Make tasks from the graph, with goals and solutions.",
        "rollout": "Run a policy in the graph, and filter its trajectories.",
        "synth": "Make trajectories for software that was never recorded.",
        "compare": "Say how like real screens a set of made ones is.",
        "dataset": "Write training data from rollouts, runs or steps.",
        "mix": "Blend datasets by ratio or by count.",
        "train": "Train a policy or the writer, by SFT or GRPO.",
    },
    "Look after a graph": {
        "rename": "Give a page a name.",
        "merge": "Make several pages one.",
        "split": "Make some screens a page of their own.",
        "recluster": "Cluster all screens afresh. Renames, merges and splits stand.",
        "forget": "Remove a run or an app, and all that came of it.",
        "backup": "Write the graph and its images to one file.",
        "restore": "Fill an empty graph from a backup.",
        "doctor": "Check the set-up and the graph's integrity.",
    },
}
_NAMES = [name for group in COMMANDS.values() for name in group]
# Each other command is the module of its own name in tapgraph.commands.
_SHARED_MODULES = {
    "listings": ("stats", "apps", "runs", "pages", "start", "page", "targets", "reach", "search"),
    "gates": ("validate", "assert"),
    "upkeep": tuple(COMMANDS["Look after a graph"]),
}
_EXAMPLES = """\b
Examples:
  tapgraph demo
  tapgraph ingest droidbot_output/
  tapgraph serve --open
  tapgraph path settings
  tapgraph assert rules.yaml --junit rules.xml
  tapgraph check a.png --hierarchy a.xml --action "click 540 1200"
  tapgraph predict a.png --hierarchy a.xml --action "click 540 1200" --out next/
  tapgraph rollout --episodes 1000 --out rollouts/
"""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _NAMES:
            raise click.UsageError(f"there is no command {cmd_name!r}{did_you_mean(cmd_name, _NAMES)}", ctx)
        module = next((module for module, names in _SHARED_MODULES.items() if cmd_name in names), cmd_name)
        members = vars(import_module(f"tapgraph.commands.{module}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would exit 1, which is a verdict
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails too
            ctx.exit(141)  # as any program does whose reader, such as `head`, has had enough

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:10}", summary) for name, summary in commands.items()])


@click.group(cls=_LazyGroup, epilog=_EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--graph", metavar="FOLDER|URI", help="The graph, for any command.")
@click.version_option(package_name="tapgraph")
@click.pass_context
def cli(context: click.Context, graph: str | None) -> None:
    """Turn recordings of an app into a navigation graph, then query it, test against it and step through it."""
    context.obj = graph


def main() -> None:
    """Bad input and faults end in one line and exit code 2, since 1 and 3 are verdicts."""
    try:
        with _aborting_on_ctrl_c():
            sys.exit(cli(prog_name="tapgraph", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else "tapgraph"
        message = f"{error.format_message().rstrip('.')}; see '{where} --help'"
    except click.Abort:
        click.echo("Interrupted.", err=True)
        sys.exit(130)
    except Exception as error:
        if os.environ.get("TAPGRAPH_DEBUG"):
            raise
        message = _explained(error)
    from tapgraph.query.plain_text import printable

    click.echo("Error: " + " ".join(printable(message).split()), err=True)
    sys.exit(2)


@contextmanager
def _aborting_on_ctrl_c() -> Iterator[None]:
    """A database driver that is interrupted can raise an error of its own in place of KeyboardInterrupt."""
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    is_ours = threading.current_thread() is threading.main_thread()
    is_ours = is_ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_ours:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception, KeyboardInterrupt:
        if pressed:
            raise click.Abort from None
        raise
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _explained(error: Exception) -> str:
    if isinstance(error, TapgraphError | click.ClickException):
        return str(error)
    if message := explain_allocation_failure(error):
        return message
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}; check that path" if error.filename else error.strerror
    return f"a fault in tapgraph ({type(error).__name__}: {error}); run it with TAPGRAPH_DEBUG=1 and report the trace"
