"""The manual names everything, links to what exists, and its examples run."""

import re
import shutil
from pathlib import Path

import click
import pytest
from doc_examples import blocks, prepare, run_examples

import tapgraph
from tapgraph.cli import COMMANDS
from tapgraph.cli import cli as root_command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(name):
    return (ROOT / name).read_text("utf-8")


def test_every_command_and_public_name_is_in_a_reference():
    commands = [name for group in COMMANDS.values() for name in group]
    assert [name for name in commands if f"`{name}`" not in read("docs/cli.md")] == []
    methods = [name for name in dir(tapgraph.Graph) if name[0] != "_" and callable(getattr(tapgraph.Graph, name))]
    assert [name for name in (*methods, *tapgraph.__all__) if f"`{name}" not in read("docs/python.md")] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in read("README.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_example_commands_use_options_that_exist(page):
    check_options(page.read_text("utf-8"))


def test_the_examples_in_help_use_options_that_exist(cli):
    for name in ([], *([name] for group in COMMANDS.values() for name in group)):
        check_options(cli(*name, "--help").out)


def check_options(text):
    context = click.Context(root_command)
    for line in re.findall(r"^ *(?:\$ )?tapgraph ([a-z]+ .*)", text, re.MULTILINE):
        name, *words = line.partition("  #")[0].split()
        if name not in root_command.list_commands(context):  # a sentence that starts with the product's name
            continue
        command = root_command.get_command(context, name)
        if isinstance(command, click.Group):
            command = command.get_command(context, words[0])
        known = {spelling for option in command.params for spelling in option.opts + option.secondary_opts}
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words))) <= known | {"--help"}, line


@pytest.fixture(scope="module")
def examples_folder(tmp_path_factory, sample_recording):
    prepare(folder := tmp_path_factory.mktemp("examples"), sample_recording)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))], ids=lambda page: page.name)
def test_the_examples_run(page, examples_folder, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples_folder, tmp_path / "work", symlinks=True))
    run_examples(page, cli, monkeypatch)


def test_each_action_in_the_table_parses():
    table = read("docs/cli.md").partition("| As text")[2].partition("\n\n")[0]
    written = [text for row in table.splitlines()[2:] for text in re.findall(r"`(.*?)`", row.split("|")[1])]
    assert {tapgraph.parse_action(text).type for text in written if text != "dy"} == set(tapgraph.actions.ACTIONS)
