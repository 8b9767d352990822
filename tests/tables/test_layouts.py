"""The layouts of instruments and studies: their headers and labels, and advice that works."""

import re

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.tables import read_candidates
from tests.tables.samples import LAYOUTS, SCORES, SEASONS, WELLS, WOODS, offers


@pytest.mark.parametrize(
    ("file", "options", "first"),
    [
        ("gaps.csv", {}, {"missing": "drop-rows"}),
        ("below_limit.csv", {}, {"long": "id,time,conc", "missing": "drop-columns"}),
        ("dosing_records.csv", {}, {"long": "ID,NOMTIME,DV", "keep": "EVID=0"}),
        ("dosing_records.csv", {"long": "ID,TIME,DV"}, {"long": "ID,NOMTIME,DV", "keep": "EVID=0"}),
        ("replicates.csv", {"long": "drug,conc,response"}, {"long": "drug+replicate,conc,response"}),
        ("growth_with_three_header_rows.csv", {}, {"transpose": True}),
        ("plate_with_footer.txt", {}, {"long": "Well,Repeat,OD"}),
        ("plate_with_two_blocks.xlsx", {"transpose": True}, {"block": 1, "exclude": "Temp"}),
    ],
)
def test_every_offer_gives_the_table_that_it_promises(file, options, first):
    with pytest.raises(fd.InputError) as refusal:
        fd.read_table(LAYOUTS / file, **options)
    assert offers(refusal.value)[0][0] == first
    for arguments, shape in offers(refusal.value):
        assert fd.read_table(LAYOUTS / file, **options | arguments).shape == shape


@pytest.mark.parametrize(
    ("file", "options", "shape", "cell", "value"),
    [
        ("two_header_rows.csv", {}, (7, 8), ("oil a", 10000), 0.058),
        ("growth_with_three_header_rows.csv", {"transpose": True}, (6, 8), (("K12", 2, 10), 6), 0.333),
        ("spectra_in_columns.csv", {"transpose": True}, (7, 8), (2, 1100.85), 1170),
        ("plate_with_footer.txt", {"long": "Well,Repeat,OD"}, (6, 8), ("A6", 8), 1.024),
        ("plate_with_two_blocks.xlsx", {"block": "gfp", "columns": "A*"}, None, ("5:00:06", "A2"), 1131),
        ("gaps.csv", {"missing": "drop-rows"}, (4, 3), ("sun", "east"), 6),
        ("gaps.csv", {"missing": "drop-columns", "exclude": ["mon", "wed"]}, (5, 2), ("fri", "east"), 8.1),
        ("gaps.csv", {"keep": ["day!=mon", "day!=wed", "day!=fri"]}, (4, 3), ("sat", "north"), 2.9),
        ("below_limit.csv", {"long": "id,time,conc", "exclude": "24"}, (4, 3), (4, 8), 0.45),
        ("below_limit.csv", {"long": "id,time,conc", "missing": "drop-rows"}, (2, 4), (2, 24), 0.14),
        ("dosing_records.csv", {"long": "ID,NOMTIME,DV", "keep": "evid=0.0"}, (4, 4), (3, 2), 7.41),
        ("replicates.csv", {"long": "drug,conc,response", "replicates": "mean"}, (3, 3), ("p", 0.1), 74.5),
        ("replicates.csv", {"long": "drug,conc,response", "replicates": "separate"}, (6, 3), (("q", 2), 1), 49.2),
    ],
)
def test_layouts(file, options, shape, cell, value):
    table = fd.read_table(LAYOUTS / file, **options)
    assert table.shape == (shape or (6, 4))
    assert table.loc[cell] == pytest.approx(value)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("is_row", [False, True])
@pytest.mark.parametrize(
    ("name", "position", "values"),
    [
        ("temperature", 8, np.linspace(29.9, 30.2, 8) ** 1.01),
        ("replicate", 0, [1, 1, 2, 2, 3, 3, 4, 4]),
        ("Wavelength (nm)", 3, SCORES["p"][::-1]),
        ("order", 5, range(8)),
    ],
    ids=["scale", "replicates", "axis", "count"],
)
def test_a_stranger_is_found_among_rows_and_columns_alike(name, position, values, is_row, transpose, read):
    table = SCORES.copy()
    table.insert(position, name, np.asarray(values))
    text = (table.T if is_row else table).to_csv()
    with pytest.raises(fd.InputError, match=re.escape(f"exclude={name!r}")):
        read(text, transpose=transpose)
    np.testing.assert_array_equal(
        read(text, transpose=transpose, exclude=name), SCORES.T if is_row ^ transpose else SCORES
    )


@pytest.mark.parametrize("header", [False, True])
def test_a_second_axis_is_no_curve(header, read):
    wavelengths = np.arange(400, 480, 10)
    table = pd.DataFrame(np.column_stack([(1e7 / wavelengths).round(1), SCORES]), wavelengths)
    with pytest.raises(fd.InputError, match="column 0 may not be a function .*axis"):
        read(table.to_csv(header=header), transpose=True)


def test_curves_of_any_shape_and_size_are_functions(read):
    x = np.linspace(0, 1, 6)
    shapes = {
        "linear": x,
        "step": x > 0.5,
        "flat": 0 * x,
        "steep": 5 * x**2,
        "emax": x / (0.2 + x),
        "wave": np.sin(9 * x),
    }
    for first in range(len(shapes)):
        table = pd.DataFrame(shapes, list("pqrstu"), dtype=float).T.iloc[np.roll(range(6), -first)]
        pd.testing.assert_frame_equal(read(table.to_csv()), table)


def test_points_are_chosen_by_a_range(read):
    text = SCORES.set_axis([0, 0.5, 1, 2, 4, 8, 12, 24], axis=1).to_csv()
    assert list(read(text, columns="0.5..8", exclude="1.5..3")) == [0.5, 1, 4, 8]


def test_a_calendar_is_no_point(read):
    days = pd.date_range("1973-05-20", periods=60)
    weather = pd.DataFrame(np.random.default_rng(0).integers(0, 40, (60, 3)), columns=["ozone", "sun", "wind"])
    with pytest.raises(fd.InputError, match="columns Month, Day may not"):
        read(weather.assign(Month=days.month, Day=days.day).to_csv())


@pytest.mark.parametrize("first", ["Mean", "Moyenne"])
def test_what_follows_a_mean_is_no_function(first, read):
    text = pd.concat([SCORES, SCORES.agg(["mean", "std"]).set_axis([first, "Écart"]).round(4)]).to_csv()
    with pytest.raises(fd.InputError, match="Écart") as refusal:
        read(text)
    pd.testing.assert_frame_equal(read(text, **offers(refusal.value)[0][0]), SCORES)


def test_a_row_with_no_name(read):
    with pytest.raises(fd.InputError, match=r"no name.*\n.*exclude=\[''\]"):
        read(SCORES.rename(index={"elm": ""}).to_csv())


def test_a_worksheet_with_a_line_of_units():
    candidates = read_candidates(LAYOUTS / "worksheet_with_units.csv", "`A:Temp` * `B:Time`")
    assert candidates["A:Temp"].tolist() == [40] * 3 + [60] * 3 + [80] * 3


def test_numbered_rows_above_their_mean(read):
    table = SCORES.set_axis(range(1, 9))
    text = pd.concat([table, table.agg(["mean"]).round(4)]).to_csv(index_label="animal")
    np.testing.assert_array_equal(read(text), SCORES)


def test_an_offer_does_not_contradict_its_question(read):
    with pytest.raises(fd.InputError, match="may hold names") as refusal:
        read(SCORES.set_axis([0, 100, 5, 50, 10, 25, 75, "blank"], axis=1).to_csv(index=False))
    assert "Is it data? Give header=True" not in str(refusal.value)


@pytest.mark.parametrize("is_row", [False, True])
@pytest.mark.parametrize(
    ("name", "values"), [("T° 485,528", np.full(10, 30.0)), ("Elapsed", 8 * np.arange(10)), ("Temp", [29, 31] * 5)]
)
def test_a_word_among_wells_is_no_curve_even_on_their_scale(name, values, is_row, read):
    counts = pd.DataFrame(np.random.default_rng(0).integers(5, 80, (10, 12)), columns=WELLS)
    plate = counts.set_axis([f"0:{minute:02}:00" for minute in range(0, 50, 5)])
    plate.insert(0, name, values)
    text = (plate.T if is_row else plate).to_csv(index_label="Time")
    with pytest.raises(fd.InputError, match="may not be a function") as refusal:
        read(text, transpose=not is_row)
    np.testing.assert_array_equal(read(text, transpose=not is_row, **offers(refusal.value)[0][0]), counts.T)


def test_means_with_their_spread_go_by_their_groups(read):
    rows = [
        [time, *np.ravel([[mean, mean / 7, 6] for mean in means])] for time, means in enumerate(SEASONS.values[:, :2])
    ]
    text = "Time,WT,,,KO,,\nTime,Mean,SD,N,Mean,SD,N\n" + pd.DataFrame(rows).to_csv(header=False, index=False)
    with pytest.raises(fd.InputError, match="SD, N may only summarise") as refusal:
        read(text, transpose=True)
    table = read(text, transpose=True, **offers(refusal.value)[0][0])
    assert table.T.to_dict("list") == {"WT": SEASONS["oak"].tolist(), "KO": SEASONS["ash"].tolist()}


def test_a_number_between_labels_is_one(read):
    wells = SCORES.set_axis(pd.MultiIndex.from_arrays([["A"] * 8, range(1, 9), WOODS]))
    pd.testing.assert_frame_equal(read(wells.to_csv()), wells, check_index_type=False)


def test_a_column_with_units_in_its_cells_is_no_sign_of_a_header(read):
    text = SEASONS.set_axis([f"{30 * k}s" for k in range(20)]).assign(warmth="37 °C").to_csv(header=False)
    with pytest.raises(fd.InputError, match="a row for each") as refusal:
        read(text)
    np.testing.assert_array_equal(read(text, **offers(refusal.value)[0][0]), SEASONS.T)
