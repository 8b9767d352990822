import json
from shlex import split

import pytest

from fdesign_cvx.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fdesign(capsys):
    """Run a command and check its exit status. Return its result; or, if it refuses, its message."""

    def fdesign(line, status=0):
        ended = main(split(line))
        out, err = capsys.readouterr()
        assert ended == status, out + err
        assert status != 2 or not out
        return err if status == 2 else json.loads(out) if "--json" in line else out

    return fdesign
