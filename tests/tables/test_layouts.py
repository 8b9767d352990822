"""The layouts of instruments and studies: gaps, blocks, footers, replicates, and advice that works."""

import ast
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.tables import read_candidates

LAYOUTS = Path(__file__).parents[1] / "data" / "layouts"
WOODS = ["oak", "ash", "elm", "fir", "yew", "lime", "pine", "teak"]
SCORES = pd.DataFrame(np.random.default_rng(0).uniform(0.1, 0.9, (8, 8)).round(4), WOODS, list("pqrstuvw"))


def offers(error):
    """Return the arguments and the shape of each offer in a refusal."""
    found = re.findall(r"Give (.*) for a table of (\d+) x (\d+)", str(error))
    pairs = (re.findall(r"(\w+)=(\[.*?\]|'.*?'|\w+)", given) for given, _, _ in found)
    arguments = [{name: ast.literal_eval(value) for name, value in each} for each in pairs]
    return [(given, (int(rows), int(columns))) for given, (_, rows, columns) in zip(arguments, found)]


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


def test_gaps_are_counted_and_useless_advice_is_not_given():
    with pytest.raises(fd.InputError, match="3 cells .* 3 of 7 rows and 3 of 3 columns") as refusal:
        fd.read_table(LAYOUTS / "gaps.csv")
    assert "drop-columns" not in str(refusal.value)


def test_uneven_times_are_not_read_as_curves(read):
    rng = np.random.default_rng(0)
    times = np.tile([1, 2, 4, 8, 24], 6) + rng.uniform(0, 0.2, 30).round(3)
    records = pd.DataFrame({"Subject": np.repeat(range(6), 5), "Time": times, "level": rng.random(30)})
    with pytest.raises(fd.InputError, match="(?s)level the value of each Subject at each Time.*rounded") as refusal:
        read(records.to_csv())
    assert not offers(refusal.value)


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


@pytest.mark.parametrize("title", ["", "cm-1", "Wellenlänge"])
@pytest.mark.parametrize("steps", [range(400, 800, 50), np.geomspace(0.1, 9, 8), [f"{k} nm" for k in range(40, 80, 5)]])
def test_a_short_scan_in_columns_is_not_taken_for_functions(title, steps, read):
    text = SCORES.set_axis(steps).to_csv(index_label=title)
    with pytest.raises(fd.InputError) as refusal:
        read(text)
    (as_points, _), (as_functions, _) = offers(refusal.value)
    np.testing.assert_array_equal(read(text, **as_points), SCORES.T)
    np.testing.assert_array_equal(read(text, **as_functions), SCORES)


@pytest.mark.parametrize("ids", [range(101, 109), [0, 2, 3, 7, 8, 9, 14, 20], [f"{k}a" for k in range(8)]])
def test_ids_are_no_scan(ids, read):
    np.testing.assert_array_equal(read(SCORES.set_axis(ids).to_csv()), SCORES)


@pytest.mark.parametrize(("names", "last"), [(WOODS, "beech,0.5"), ([f"well {k}" for k in range(8)], "well 8,75,80")])
def test_a_short_last_row_is_no_footer(names, last, read):
    with pytest.raises(fd.InputError, match="row 11 .* is empty"):
        read(f"{SCORES.set_axis(names).to_csv()}\n{last}\n")


def test_a_point_that_is_below_the_limit_throughout_is_no_label(read):
    table = SCORES.set_axis(range(0, 80, 10), axis=1)
    table[0] = "BLQ"
    with pytest.raises(fd.InputError, match="BLQ.*8 cells"):
        read(table.to_csv())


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


def test_a_row_of_words_among_the_data_is_a_gap(read):
    with pytest.raises(fd.InputError, match=r"row 4 \(elm\).*BLQ"):
        read(re.sub("elm.*", "elm" + ",BLQ" * 8, SCORES.to_csv()))


def test_prose_above_columns_that_spaces_align(read):
    text = "Station 7, at 51.4 north and 25 metres\nA star marks values that were only estimated here\n"
    text += "  yyyy mm  high  low\n           degC degC\n"
    text += "".join(f"  {year} {month}  {month}.5  0.{month}\n" for year in (1990, 1991) for month in range(1, 7))
    with pytest.raises(fd.InputError, match="long='yyyy,mm,"):
        read(text)
    assert read(text, long="yyyy,mm,high").loc[1991, 3] == 3.5


def test_a_scan_with_no_names_is_no_curve(read):
    rng = np.random.default_rng(0)
    scan = pd.DataFrame(rng.normal(180, 50, (30, 2)), (178.23 + 0.3817 * np.arange(30)).round(2)).round(2)
    with pytest.raises(fd.InputError, match="transpose=True"):
        read(scan.to_csv(header=False))
    np.testing.assert_array_equal(read(scan.to_csv(header=False), transpose=True), scan.T)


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


def test_a_worksheet_with_a_line_of_units():
    candidates = read_candidates(LAYOUTS / "worksheet_with_units.csv", "`A:Temp` * `B:Time`")
    assert candidates["A:Temp"].tolist() == [40] * 3 + [60] * 3 + [80] * 3


@pytest.mark.parametrize("formula", ["soil + x", "C(soil)", ".", "linear"])
def test_a_gap_among_levels_is_no_level(formula, tmp_path):
    (tmp_path / "c.csv").write_text("x,soil\n1,clay\n2,NA\n3,sand\n")
    with pytest.raises(fd.InputError, match="row 3.*'NA'"):
        read_candidates(tmp_path / "c.csv", formula)


def test_currency_signs(read):
    assert read('n,x,y\na,"$1,200.50",-£3\nb,€ 7,2.5€\n').to_numpy().tolist() == [[1200.5, -3], [7, 2.5]]


SEASONS = pd.DataFrame(
    (np.sin(np.linspace(0, 3, 20))[:, None] * [9, 7, 8, 6] + [3, 5, 4, 6]).round(2), columns=WOODS[:4]
)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%Y", "%H:%M:%S"])
def test_curves_along_dates_are_not_taken_for_points(form, read):
    text = SEASONS.set_axis(pd.date_range("2021-03-01", periods=20, freq="25h").strftime(form)).to_csv(
        index_label="Datum"
    )
    with pytest.raises(fd.InputError, match="a row for each Datum") as refusal:
        read(text)
    (as_points, _), (as_functions, _) = offers(refusal.value)
    np.testing.assert_array_equal(read(text, **as_points), SEASONS.T)
    np.testing.assert_array_equal(read(text, **as_functions), SEASONS)


def test_days_may_be_functions(read, caplog):
    days = pd.date_range("2021-03-01", periods=20)
    np.testing.assert_array_equal(read(SEASONS.set_axis(days).set_axis([0, 6, 12, 18], axis=1).to_csv()), SEASONS)
    assert "transpose" not in caplog.text
    np.testing.assert_array_equal(read(SCORES.set_axis(days[:8]).to_csv()), SCORES)
    assert "transpose" in caplog.text


def test_round_doses_are_no_ids(read):
    with pytest.raises(fd.InputError, match="transpose=True"):
        read(SCORES.set_axis([0, 5, 10, 25, 50, 100, 150, 400]).to_csv(index_label="Konz"))


def test_times_beside_cycle_numbers_lead_to_the_curves(read):
    cycles = SEASONS.set_axis(pd.RangeIndex(1, 21, name="Cycle Nr."))
    cycles.insert(0, "Time [s]", 600.5 * np.arange(20))
    with pytest.raises(fd.InputError) as refusal:
        read(cycles.to_csv())
    (turned,) = (arguments for arguments, _ in offers(refusal.value) if "transpose" in arguments)
    np.testing.assert_array_equal(read(cycles.to_csv(), **turned), SEASONS.T)


def test_numbered_rows_above_their_mean(read):
    table = SCORES.set_axis(range(1, 9))
    text = pd.concat([table, table.agg(["mean"]).round(4)]).to_csv(index_label="animal")
    np.testing.assert_array_equal(read(text), SCORES)


@pytest.mark.parametrize("has_row_numbers", [False, True])
@pytest.mark.parametrize("footer", ["", "Source: the archive, 2020\n", "\nEnd time:,12:30\nGain,100\n"])
def test_records_with_a_covariate_are_not_read_as_wide(footer, has_row_numbers, read):
    records = SCORES.rename_axis(index="tree", columns="task").stack().rename("score").reset_index()
    records.insert(1, "height", np.repeat(np.linspace(0.2, 0.9, 8).round(2), 8))
    text = records.to_csv(index=has_row_numbers) + footer
    with pytest.raises(fd.InputError, match="long='tree,task,score'"):
        read(text)
    np.testing.assert_array_equal(read(text, long="tree,task,score"), SCORES)


def test_names_with_a_colon_are_no_footer(read):
    assert len(read(SCORES[["p"]].add_prefix("Wood: ", axis=0).to_csv())) == 8


def test_an_offer_does_not_contradict_its_question(read):
    with pytest.raises(fd.InputError, match="may hold names") as refusal:
        read(SCORES.set_axis([0, 100, 5, 50, 10, 25, 75, "blank"], axis=1).to_csv(index=False))
    assert "Is it data? Give header=True" not in str(refusal.value)


WELLS = [f"{row}{column}" for row in "AB" for column in range(1, 7)]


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


@pytest.mark.parametrize(
    "order", [["value", "other", "third", "firm", "year"], ["year", "firm", "other", "third", "value"]]
)
def test_the_keys_of_a_long_file_may_stand_anywhere(order, read):
    table = SCORES.set_axis(range(1935, 1943), axis=1).rename_axis(index="firm", columns="year")
    records = table.stack().rename("value").reset_index().assign(other=[0.5, 1.5] * 32, third=2.5)
    text = records[order].to_csv(index=False)
    with pytest.raises(fd.InputError, match="a row for each value") as refusal:
        read(text)
    assert {"long": "firm,year,value"} in [arguments for arguments, _ in offers(refusal.value)]


def test_replicates_in_columns_beside_doses_are_no_points(read):
    records = pd.DataFrame({"drug": np.repeat(WOODS[:2], 4), "dose": [0.1, 1, 10, 100] * 2}).assign(note="a")
    text = records.join(SCORES[["p", "q", "r"]].set_axis(["y1", "y2", "y3"], axis=1).reset_index(drop=True)).to_csv(
        index=False
    )
    with pytest.raises(fd.InputError, match="long='drug,dose,y"):
        read(text)


@pytest.mark.parametrize("ids", [range(101, 161), range(1961, 2021)])
def test_many_numbered_subjects_are_no_scan(ids, read):
    table = pd.DataFrame(np.random.default_rng(0).random((60, 4)), ids, [0, 5, 10, 25])
    np.testing.assert_array_equal(read(table.to_csv()), table)
    with pytest.raises(fd.InputError, match="transpose=True"):
        read(table.cumsum().to_csv())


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


@pytest.mark.filterwarnings("error")
def test_the_largest_numbers_give_no_warning(read):
    assert read("curve,p,q,r\na,1e308,-1e308,1e308\nb,1.7e308,1e308,-1e308\nc,-1e308,1.1e308,1e308\n").shape == (3, 3)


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


RECORDS = "id,time,conc\n1,1,4.5\n1,4,3.3\n2,1,4.1\n2,4,2.2\n3,1,3.9\n"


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


def test_a_gap_beside_a_value_is_left_out_with_a_note(read, caplog):
    assert read(RECORDS + "3,4,2.5\n3,4,BLQ\n", long="id,time,conc").loc[3, 4] == 2.5
    assert "lack: rows 8" in caplog.text


def test_a_covariate_with_more_values_than_the_counts_is_not_the_value(read):
    counts = pd.DataFrame(np.add.outer(range(8), range(4)) % 5, WOODS).rename_axis(index="tree", columns="period")
    records = counts.stack().rename("nests").reset_index().assign(height=np.repeat(SCORES["p"].to_numpy(), 4))
    with pytest.raises(fd.InputError, match="long='tree,period,nests'"):
        read(records.to_csv(index=False))


def test_curves_along_counted_cycles_are_not_taken_for_points(read):
    text = SEASONS.set_axis(range(1, 21)).to_csv(index_label="Cycle")
    with pytest.raises(fd.InputError, match="a row for each Cycle") as refusal:
        read(text)
    np.testing.assert_array_equal(read(text, **offers(refusal.value)[0][0]), SEASONS.T)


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


def test_bold_scores_and_padded_names(read):
    assert read("| n | x | y |\n|--|--|--|\n| a\0 | **7.5** | 2 |\n| b | 3 | **-1e2** |\n").to_dict("index") == {
        "a": {"x": 7.5, "y": 2},
        "b": {"x": 3, "y": -100},
    }


def test_either_value_of_a_long_file_is_offered(read):
    records = (
        SCORES.set_axis(range(8), axis=1).rename_axis(index="well", columns="time").stack().rename("OD").to_frame()
    )
    with pytest.raises(fd.InputError) as refusal:
        read(records.assign(GFP=records["OD"] ** 2).to_csv())
    assert {arguments["long"] for arguments, _ in offers(refusal.value)} == {"well,time,OD", "well,time,GFP"}


def test_months_beside_crossed_labels_are_not_the_values_of_a_long_file(read):
    places = pd.MultiIndex.from_product([WOODS[:3], [2000, 2015]], names=["site", "YEAR"])
    months = pd.DataFrame(
        np.random.default_rng(0).random((6, 12)), places, pd.date_range("2020", periods=12, freq="MS").month_name()
    )
    with pytest.raises(fd.InputError, match="column YEAR may not"):
        read(months.to_csv())
