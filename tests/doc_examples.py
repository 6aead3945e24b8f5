"""Runs the examples of a page of the manual, in order, in a folder that has the sample app's graph.

- A code line that starts with `tapgraph` must exit 0, or as its comment says (`# exits 3`). After `$ tapgraph`, the
  lines that follow must begin its output, numbers and spacing aside. Of other lines, only `export NAME=VALUE` is run.
- A `python` block runs with the names of the page's earlier blocks, and with `graph` and `screen`.
- Any other block whose first line is a comment with a file's name (`# rules.yaml`) is written to that file.
- What matches NOT_RUN is left out, as is a block after `<!-- not run: WHY -->`.
- `<!-- test: OLD => NEW; OLD => NEW -->` changes the next block first, as to make a long job short.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from markdown_it import MarkdownIt
from PIL import Image

import tapgraph
from tapgraph.ingest.readers import read_recordings

NOT_RUN = {
    "a model's server": r"--endpoint|--judge|--image-endpoint|Client\(",
    "a model to download": r"tapgraph (train|compare)|--meaning|--similarity|--paint|--policy models/|Trainer\(",
    "a server, an app or a device of the reader's": r"(bolt|neo4j)://|//localhost|--device|--ray",
    "somebody to stop it": r"tapgraph (serve|mcp)",
}


def prepare(folder: Path, sample_recording: Path) -> None:
    """Makes `.tapgraph` with the builds 41 and 42, a later `recording/`, and the shop tab as `a.png` and `a.xml`."""
    recording = folder / "recording"
    steps = shutil.copytree(sample_recording, recording) / "steps.jsonl"
    (folder / "droidbot_output").symlink_to("recording")
    with tapgraph.open(folder / ".tapgraph") as graph:
        for build in ("41", "42"):
            graph.ingest(recording, build=build, workers=1)
            steps.write_text(steps.read_text("utf-8").replace('"run": "', '"run": "+'), "utf-8")
        captures = (step.before for step in next(iter(read_recordings(recording, folder))).runs[0].steps)
        shop = next(c for c in captures if graph.locate(tapgraph.Screen.load(None, c.hierarchy)).name == "shop tab")
    Image.open(shop.screenshot).resize((1080, 2400)).save(folder / "a.png")
    shutil.copy(shop.hierarchy, folder / "a.xml")


def blocks(page: Path):
    """The language and the text of each block that is not marked as not run."""
    note = ""
    for token in MarkdownIt().parse(page.read_text("utf-8")):
        if token.type in ("fence", "code_block") and not note.startswith("<!-- not run: "):
            text = token.content
            for changes in re.findall(r"<!-- test: (.*) -->", note):
                for old, new in (change.split(" => ") for change in changes.split("; ")):
                    assert old in text, f"{page.name} has a note about {old!r}, which its block lacks"
                    text = text.replace(old, new)
            yield token.info, text
        note = token.content if token.type == "html_block" else ""


def run_examples(page: Path, cli, monkeypatch) -> None:
    with tapgraph.open(".tapgraph") as graph:
        names = {"graph": graph, "screen": tapgraph.Screen.load("a.png", hierarchy="a.xml")}
        for language, text in blocks(page):
            if language == "python":
                if _can_run(text):
                    exec(compile(text, page.name, "exec"), names)
            elif named := re.match(r"# ([\w/.-]+\.\w+)\n", text):
                Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
                Path(named[1]).write_text(text, "utf-8")
            else:
                _run_commands(text.replace("\\\n", " "), cli, monkeypatch)


def _can_run(example: str) -> bool:
    return not any(re.search(pattern, example) for pattern in NOT_RUN.values())


def _run_commands(text: str, cli, monkeypatch) -> None:
    for line in filter(_can_run, text.splitlines()):
        if setting := re.match(r"export (\w+)=(\S+)", line):
            monkeypatch.setenv(*setting.groups())
        elif command := re.match(r"(?:\$ )?tapgraph (.*)", line):
            ran = cli(*shlex.split(os.path.expandvars(command[1]).replace("\\$", "$"), comments=True))
            wanted = re.search(r"#.*exits (\d)", line)
            assert ran.code == (int(wanted[1]) if wanted else 0), f"{line}\n{ran.out}{ran.err}"
            if line.startswith("$"):
                shown = _words(text.partition(f"{line}\n")[2].partition("$ tapgraph")[0])
                assert _words(ran.out)[: len(shown)] == shown, f"{line}\n{ran.out}"


def _words(output: str) -> list[str]:
    """Where the sample app's controls lie depends on the machine's fonts."""
    return re.sub(r"\d+", "0", output).split()
