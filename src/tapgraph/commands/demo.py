import shlex
import shutil
import sys
from pathlib import Path

import click

from tapgraph import api
from tapgraph.commands.demo_picture import draw_tour
from tapgraph.commands.demo_tour import STEPS, record_sample, take_tour
from tapgraph.commands.output import print_rows, progress_bar
from tapgraph.files import write_atomically


@click.command("demo")
@click.option("--out", default="tapgraph-demo", metavar="DIR", show_default=True, help="Where it all goes.")
@click.option("--graph", "location", metavar="FOLDER|URI", help="A folder, or a bolt:// address.  [default: DIR/graph]")
def command(out: str, location: str | None) -> None:
    """Record the sample app, build its graph, check and predict a few steps, and draw them in DIR/demo.png.

    A second run uses the recording that the first one made.

    \b
    Example:
      tapgraph demo --graph bolt://localhost:7687
    """
    # TAPGRAPH_GRAPH is not used: it names the graph of a real app.
    location = location or click.get_current_context().obj or str(Path(out, "graph"))
    recording, picture = Path(out, "sample-recording"), Path(out, "demo.png")
    with api.open(location) as graph:
        graph.stats()  # a server that is down is reported before the recording starts
        if not recording.exists():
            with progress_bar("Recording the sample app") as progress:
                record_sample(recording, lambda done: progress(done, STEPS))
        with progress_bar("Building its graph") as progress:
            graph.ingest(recording, strict=True, workers=1, progress=progress)
        tour = take_tour(graph, recording)
        write_atomically(picture, draw_tour(tour, graph.renderer))
    click.echo(f"Recorded {tour.pages} pages of the sample app in {tour.steps} steps.\n")
    stops = [(tour.dead_tap, "(refused)"), *((stop, stop.target) for stop in tour.stops)]
    print_rows(
        [
            {"page": stop.check.location.name, "action": stop.caption, "verdict": stop.check.verdict, "next": target}
            for stop, target in stops
        ]
    )
    first = tour.stops[0].check
    # After `make demo` the command is in the project's environment, which is not on PATH.
    program = "tapgraph" if shutil.which("tapgraph") else sys.argv[0]
    ask = [program, "check", first.location.name or "", "--action", str(first.action), "--graph", location]
    click.echo(f"\nThe picture is {picture}\nAsk for yourself:  {shlex.join(ask)}")
    click.echo(f"Open the explorer: {shlex.join([program, 'serve', '--open', '--graph', location])}")
