"""What the reader says is spelt for whoever asked, and can be typed."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.cli import main
from fdesign_cvx.cli.parser.spelling import quoted

TABLE = pd.DataFrame(np.random.default_rng(0).uniform(size=(12, 5)).round(4), columns=[*"abcde"])


def test_a_note_spells_its_arguments(tmp_path, caplog):
    TABLE.set_axis(pd.date_range("2020-01-01", periods=12)).to_csv(path := tmp_path / "days.csv")
    fd.read_table(path)
    assert "give transpose=True." in caplog.text
    assert main(["solve", str(path)]) == 0
    assert "give --transpose." in caplog.text


@pytest.mark.parametrize("name", ["", "-x", "cost $US", "Fat (%)"])
def test_an_offer_can_be_typed(name, tmp_path, capsys):
    table = TABLE.T.set_axis([f"day {k}" for k in range(12)], axis=1)
    pd.concat([table, pd.DataFrame([1000 * TABLE["a"].to_numpy()], [name], table.columns)]).to_csv(
        path := tmp_path / "table.csv"
    )
    assert main(["solve", str(path)]) == 2
    offer = re.search("Give (--exclude.*) for a table of 5 x 12", capsys.readouterr().err)[1]
    assert main(["solve", str(path), *shlex.split(offer)]) == 0


def test_what_a_shell_would_expand_is_in_single_quotes():
    assert [quoted("cost $US"), quoted("cost ($)")] == ["'cost $US'", '"cost ($)"']
