"""`tapgraph mcp`, through the official client."""

import asyncio
import json
import re
import sys
from pathlib import Path

import notes_app as app
import pytest

import tapgraph


def test_an_agent_finds_its_way(tmp_path):
    mcp = pytest.importorskip("mcp")
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(app.record_tour(tmp_path / "tour"), workers=1)
        expected = json.loads(json.dumps(graph.check("notes", app.ADD).to_dict()))
    (live := tmp_path / "live.xml").write_text(app.home(("Taxes", "Garden")))
    guide = (Path(__file__).parents[2] / "docs" / "generators.md").read_text("utf-8")
    settings = json.loads(re.search(r'{"mcpServers".*', guide)[0])["mcpServers"]["tapgraph"]
    arguments = ["-m", settings["command"], *settings["args"][:-1], str(tmp_path / "graph")]

    async def converse():
        async with mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=arguments)) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, given)
                assert not result.is_error, result.content
                assert json.loads(result.content[0].text) == result.structured_content
                return result.structured_content

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["locate", "targets", "check", "path", "search"]
            assert all(f"| `{tool.name}` |" in guide for tool in tools)
            assert all(tool.description and tool.annotations.read_only_hint for tool in tools)
            assert (await call("locate", screen=str(live)))["name"] == "notes"
            assert "Garden" in [control["label"] for control in (await call("targets", screen=str(live)))["controls"]]
            assert await call("check", screen="notes", action=str(app.ADD)) == expected
            page = (await call("search", query="dark mode"))["pages"][0]["page"]
            path = (await call("path", to=page, screen=str(live)))["path"]
            assert path["names"][-1] == "settings"
            step = await call("check", screen=str(live), action=path["next"]["command"])
            assert step["targets"][0]["name"] == path["names"][1]
            mistake = await client.call_tool("check", {"screen": "setings", "action": "back"})
            assert mistake.is_error and "did you mean 'settings'" in mistake.content[0].text
            assert "`search` lists them" in (await client.call_tool("locate", {"screen": "zzz"})).content[0].text

    asyncio.run(converse())


def test_without_the_extra_it_prints_the_install_command(cli, tmp_path, monkeypatch):
    for name in ("mcp", "mcp.server"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, "tapgraph.server.agent_tools", raising=False)
    ran = cli("mcp", "--graph", tmp_path)
    assert ran.code == 2 and 'pip install ".[mcp]"' in ran.err
