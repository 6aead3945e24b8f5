"""An option means the same in every command."""

from collections import defaultdict

import click

from tapgraph.cli import cli

# `train` can also read a model from a folder, and some commands write one file.
VARYING = {"--model": {"NAME", "NAME|FOLDER"}, "--out": {"DIR", "FILE", "FILE|DIR"}}


def metavars(command, found):
    context = click.Context(command)
    for option in command.params:
        if isinstance(option, click.Option):
            found[max(option.opts, key=len)].add("" if option.is_flag else option.make_metavar(context))
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        metavars(command.get_command(context, name), found)
    return found


def test_an_option_has_one_metavar_which_is_not_the_name_of_a_type():
    found = metavars(cli, defaultdict(set))
    assert all(each.startswith("[") for each in found.pop("--format"))  # its choices are each command's own
    assert {name: shown for name, shown in found.items() if len(shown) > 1} == VARYING
    assert not {"INTEGER", "INTEGER RANGE", "FLOAT", "FLOAT RANGE", "PATH"} & set().union(*found.values())
