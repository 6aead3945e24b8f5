import click

from tapgraph.api import Graph
from tapgraph.commands.common import with_graph
from tapgraph.errors import needs_extra


@click.command("mcp")
@with_graph
def command(graph: Graph) -> None:
    """Offer locate, targets, check, path and search to an agent, as an MCP server on stdin and stdout.

    \b
    Example, as the command that the agent's settings start:
      tapgraph mcp --graph /path/to/.tapgraph
    """
    with needs_extra("mcp", "the MCP server"):
        from tapgraph.server.agent_tools import create_server

    create_server(graph).run()
