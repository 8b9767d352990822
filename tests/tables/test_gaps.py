"""Cells that hold no number."""

import re

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.tables import read_candidates
from tests.tables.samples import LAYOUTS, RECORDS, SCORES, WOODS, offers


def test_gaps_are_counted_and_useless_advice_is_not_given():
    with pytest.raises(fd.InputError, match="3 cells .* 3 of 7 rows and 3 of 3 columns") as refusal:
        fd.read_table(LAYOUTS / "gaps.csv")
    assert "drop-columns" not in str(refusal.value)


def test_a_point_that_is_below_the_limit_throughout_is_no_label(read):
    table = SCORES.set_axis(range(0, 80, 10), axis=1)
    table[0] = "BLQ"
    with pytest.raises(fd.InputError, match="BLQ.*8 cells"):
        read(table.to_csv())


def test_a_row_of_words_among_the_data_is_a_gap(read):
    with pytest.raises(fd.InputError, match=r"row 4 \(elm\).*BLQ"):
        read(re.sub("elm.*", "elm" + ",BLQ" * 8, SCORES.to_csv()))


@pytest.mark.parametrize("formula", ["soil + x", "C(soil)", ".", "linear"])
def test_a_gap_among_levels_is_no_level(formula, tmp_path):
    (tmp_path / "c.csv").write_text("x,soil\n1,clay\n2,NA\n3,sand\n")
    with pytest.raises(fd.InputError, match="row 3.*'NA'"):
        read_candidates(tmp_path / "c.csv", formula)


def test_a_line_with_no_number_goes_with_either_kind_of_gap(read, caplog):
    table = SCORES.assign(w=np.nan).add_prefix("year ").set_axis(range(2005, 2013), axis=1)
    table.iloc[2, 3] = np.nan
    with pytest.raises(fd.InputError, match="9 cells") as refusal:
        read(table.to_csv())
    assert offers(refusal.value) == [({"missing": "drop-rows"}, (7, 7)), ({"missing": "drop-columns"}, (8, 6))]
    np.testing.assert_array_equal(read(table.to_csv(), missing="drop-rows"), SCORES.drop(index="elm", columns="w"))
    assert "1 of 8 rows and 1 of 8 columns" in caplog.text


def test_an_axis_is_known_beside_curves_that_all_have_gaps(read):
    scan = pd.DataFrame(np.random.default_rng(0).random((20, 4)), range(360, 380), WOODS[:4])
    text = scan.where(scan.index.to_numpy()[:, None] > [362, 361, 360, 362]).to_csv(index_label="nm", na_rep="nan")
    np.testing.assert_array_equal(read(text, transpose=True, missing="drop-rows"), scan[3:].T)


@pytest.mark.parametrize("gap", ["NA", "BLQ", "<LOD"])
def test_a_first_point_with_no_number_is_no_label_whatever_its_name(gap, read):
    with pytest.raises(fd.InputError, match=f"{gap}.*8 cells"):
        read(SCORES.assign(p=gap).to_csv())


def test_a_mean_is_noticed_though_a_column_in_it_is_dropped(read):
    table = SCORES.assign(annual=SCORES.mean(axis=1).round(4))
    table.loc["elm", ["q", "annual"]] = np.nan, table.loc["elm", "p":"w"].drop("q").mean().round(4)
    with pytest.raises(fd.InputError, match="annual may only summarise"):
        read(table.to_csv(), missing="drop-columns")


def test_a_gap_in_a_total_costs_no_row(read):
    table = SCORES.assign(Total=SCORES.sum(axis=1).round(4).drop("elm"))
    np.testing.assert_array_equal(read(table.to_csv(), missing="drop-rows"), SCORES)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (RECORDS + "3,4,-999\n", {"long": "id,time,conc"}),
        (RECORDS + "3,4,2.5\n3,4,-999\n", {"long": "id,time,conc", "replicates": "mean"}),
        ("id,x1,x2\n1,4.5,3.3\n2,4.1,2.2\n3,3.9,-999\n", {"columns": "x*"}),
        ("id,x1,x2\n1,4.5,3.3\n2,4.1,2.2\n3,3.9,-999\n4,3.8,-9999\n", {}),
    ],
    ids=["long", "averaged", "chosen", "two codes"],
)
def test_a_placeholder_is_a_gap_in_any_layout(text, options, read):
    with pytest.raises(fd.InputError, match="holds '-999'"):
        read(text, **options)
    assert read(text, missing="drop-rows", **options).to_numpy().tolist() == [[4.5, 3.3], [4.1, 2.2]]


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("code", [-99, -99.9, -99.99, -999.9])
def test_nines_mark_the_rest_of_an_unfinished_year(code, header, read):
    years = SCORES.set_axis(range(2019, 2027))
    years.iloc[-1, 2:] = code
    text = years.to_csv(header=header, index_label="Jahr")
    with pytest.raises(fd.InputError, match="6 cells") as refusal:
        read(text)
    (drop, _), *_, (waiver, _) = offers(refusal.value)
    np.testing.assert_array_equal(read(text, **drop), SCORES[:-1])
    np.testing.assert_array_equal(read(text, **waiver), years)
