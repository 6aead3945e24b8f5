"""Runs the command line as a user would."""

import json
import sys
from typing import NamedTuple

import pytest

from tapgraph.cli import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, monkeypatch):
    """Calls `tapgraph ARGUMENTS...` in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tapgraph", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run
