"""Titles, footers and second tables."""

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from tests.tables.samples import SCORES, WOODS


@pytest.mark.parametrize(("names", "last"), [(WOODS, "beech,0.5"), ([f"well {k}" for k in range(8)], "well 8,75,80")])
def test_a_short_last_row_is_no_footer(names, last, read):
    with pytest.raises(fd.InputError, match="row 11 .* is empty"):
        read(f"{SCORES.set_axis(names).to_csv()}\n{last}\n")


@pytest.mark.parametrize("rows", [8, 800])
@pytest.mark.parametrize(
    "footer",
    [
        "\nGain,100\nMode,fast\n",
        "Exported:,2024\n",
        "\n" + "a,b,c,d,e,f,g,h,i,j,k,l\n" + "1," * 11 + "2\n",
        ">>>End of the data file<<<",
    ],
)
def test_a_footer_changes_nothing(footer, rows, read):
    table = pd.DataFrame(np.random.default_rng(0).random((rows, 8)), [f"c{k}" for k in range(rows)], SCORES.columns)
    pd.testing.assert_frame_equal(read(table.to_csv() + footer), table, check_exact=True)


@pytest.mark.parametrize("columns", [SCORES.columns, [0, 1, 2, 4, 8, 16, 32, 64]], ids=["words", "doses"])
@pytest.mark.parametrize("between", ["", "\n", "Second plate\n", "\nSecond plate\n", "\nSecond plate\n\n"])
def test_a_second_block_is_never_joined_silently(columns, between, read):
    table = SCORES.set_axis(columns, axis=1)
    text = table.to_csv() + between + (2 * table).to_csv()
    with pytest.raises(fd.InputError, match="2 tables"):
        read(text)
    for block in 1, 2:
        np.testing.assert_array_equal(read(text, block=block), block * table)


def test_a_second_scan_at_other_times_is_another_block(read):
    scans = (SCORES.set_axis(np.arange(8) + start).to_csv(index_label="Time") for start in (0, 0.1))
    with pytest.raises(fd.InputError, match="2 tables"):
        read("\n".join(scans), transpose=True)


def test_prose_above_columns_that_spaces_align(read):
    text = "Station 7, at 51.4 north and 25 metres\nA star marks values that were only estimated here\n"
    text += "  yyyy mm  high  low\n           degC degC\n"
    text += "".join(f"  {year} {month}  {month}.5  0.{month}\n" for year in (1990, 1991) for month in range(1, 7))
    with pytest.raises(fd.InputError, match="long='yyyy,mm,"):
        read(text)
    assert read(text, long="yyyy,mm,high").loc[1991, 3] == 3.5


def test_names_with_a_colon_are_no_footer(read):
    assert len(read(SCORES[["p"]].add_prefix("Wood: ", axis=0).to_csv())) == 8


@pytest.mark.parametrize("titles", [("600", "485,528"), ("OD", "GFP")])
def test_a_title_may_be_a_number(titles, read):
    text = "".join(f"{title}\n\n{(k * SCORES).to_csv(sep=';')}\n" for k, title in enumerate(titles, 1))
    for k, title in enumerate(titles, 1):
        np.testing.assert_array_equal(read(text, block=title), k * SCORES)


def test_plates_that_differ_only_in_their_corner_are_blocks(read):
    plate = SCORES.set_axis(range(1, 9), axis=1)
    text = plate.to_csv(index_label="Killing") + ",,,,,,,,\n" + (2 * plate).to_csv(index_label="Viability")
    with pytest.raises(fd.InputError, match="2 tables"):
        read(text)
    np.testing.assert_array_equal(read(text, block=2), 2 * SCORES)


def test_a_block_of_one_row_is_no_part_of_the_plate(read):
    about = "Plate information\nPlate,Repeat,Height,Warm,Cold,Wet,Dry\n1,1,14.35,22,22.1,42,41.5\n\nResults\n"
    np.testing.assert_array_equal(read(about + SCORES.to_csv()), SCORES)


@pytest.mark.parametrize("above", ["larch,0.5\n", "larch,0.5\nalder,0.7\n\n", "tree,p\nlarch,0.5\n\n"])
@pytest.mark.parametrize("header", [False, True])
def test_numbers_above_the_table_are_left_out_with_a_note(above, header, read, caplog):
    np.testing.assert_array_equal(read(above + SCORES.to_csv(header=header)), SCORES)
    assert "no part of the table" in caplog.text


def test_a_last_row_of_several_words_for_gaps_is_no_second_table(read):
    with pytest.raises(fd.InputError, match=r"row 10 \(larch\).*3 cells"):
        read(SCORES[list("pqrs")].to_csv() + "larch,<LOD,n.d.,BLQ,0.3\n")


def test_names_that_start_again_after_a_blank_row(read):
    with pytest.raises(fd.InputError, match="row 11 starts a second table"):
        read(SCORES.to_csv() + "\n" + (SCORES / 2).to_csv(header=False))
