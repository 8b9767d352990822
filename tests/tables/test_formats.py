"""The formats of files, and of their cells."""

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from tests.tables.samples import SCORES


@pytest.mark.parametrize("first", ["t0\n(mg/L)", "t0\n", 'the "t0", at rest'])
def test_a_long_file_keeps_every_row_and_digit(first, read):
    twins = np.tile(np.random.default_rng(0).lognormal(size=(60, 30)), (5, 1))
    table = pd.DataFrame(twins, [f"c{k}" for k in range(300)], [first, *(f"t{k}" for k in range(1, 30))])
    np.testing.assert_array_equal(read(table.to_csv(), columns="*"), twins)


def test_the_given_encoding_is_obeyed(read):
    text = SCORES.rename(index={"oak": "小时"}).to_csv()  # whose bytes in GBK are valid UTF-8
    for encoding in "gbk", "utf-16-le", "utf-8-sig":
        assert read(text.encode(encoding), encoding=encoding).index[0] == "小时"
    with pytest.raises(fd.InputError, match="ascii"):
        read(text, encoding="ascii")


def test_json(read):
    assert read('{"name": "a", "x": 1.5, "y": 2}\n', "t.jsonl").to_dict("index") == {"a": {"x": 1.5, "y": 2}}
    assert read("[1.5, 2]\n", "t.jsonl").to_numpy().tolist() == [[1.5, 2]]
    with pytest.raises(fd.InputError, match="row 2.*1000"):
        read(f'{{"x": 1, "y": 2}}\n{{"x": 3, "y": {10**400}}}', "t.jsonl")


def test_parquet_keeps_a_range_of_ids(read):
    table = SCORES[:3].set_axis(pd.RangeIndex(101, 104, name="patient"))
    assert list(read(table.to_parquet()).index) == [101, 102, 103]


def test_a_hidden_sheet_is_no_second_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        SCORES.to_excel(book, sheet_name="scores")
        SCORES[:4].to_excel(book, sheet_name="cache")
        book.sheets["cache"].sheet_state = "veryHidden"
    assert [len(fd.read_table(tmp_path / "t.xlsx", sheet=sheet)) for sheet in (None, "cache")] == [8, 4]


def test_currency_signs(read):
    assert read('n,x,y\na,"$1,200.50",-£3\nb,€ 7,2.5€\n').to_numpy().tolist() == [[1200.5, -3], [7, 2.5]]


@pytest.mark.filterwarnings("error")
def test_the_largest_numbers_give_no_warning(read):
    assert read("curve,p,q,r\na,1e308,-1e308,1e308\nb,1.7e308,1e308,-1e308\nc,-1e308,1.1e308,1e308\n").shape == (3, 3)


def test_bold_scores_and_padded_names(read):
    assert read("| n | x | y |\n|--|--|--|\n| a\0 | **7.5** | 2 |\n| b | 3 | **-1e2** |\n").to_dict("index") == {
        "a": {"x": 7.5, "y": 2},
        "b": {"x": 3, "y": -100},
    }
