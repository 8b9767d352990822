"""What is unclear stops with the option that settles it, and the option does."""

import re

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd

WORDS = ["oak", "ash", "elm", "fir", "yew", "lime", "pine", "teak", "beech"]
SCORES = np.random.default_rng(0).uniform(0.1, 0.9, (12, 9)).round(4)
SPECTRA = pd.DataFrame(SCORES, [f"f{k}" for k in range(12)]).add_prefix("x_")
BENCHMARKS = SPECTRA.set_axis(WORDS, axis=1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


@pytest.mark.parametrize("table", [SPECTRA, BENCHMARKS], ids=["numbered", "named"])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("fat", 30 * SCORES[:, 0]),
        ("year", np.full(12, 2020)),
        ("order", np.arange(12)),
        ("sample id", 0.5),
        ("sex", [0, 1] * 6),
    ],
)
def test_a_column_that_is_no_point(table, name, values, path):
    table.assign(**{name: values}).to_csv(path)
    with pytest.raises(fd.InputError, match=f"exclude='{name}"):
        fd.read_table(path)
    pd.testing.assert_frame_equal(fd.read_table(path, exclude=name), table)
    assert fd.read_table(path, columns="*").shape == (12, 10)


def test_in_a_transposed_table_it_is_a_row(path):
    SPECTRA.assign(fat=30 * SCORES[:, 0]).T.to_csv(path)
    with pytest.raises(fd.InputError, match="(?s)row fat .*rows="):
        fd.read_table(path, transpose=True)
    pd.testing.assert_frame_equal(fd.read_table(path, transpose=True, rows="x_*"), SPECTRA)


@pytest.mark.parametrize("names", [range(9), WORDS, SPECTRA.columns])
@pytest.mark.parametrize("rate", [-2, -1, 0.3, 1])
def test_curves_that_decay_or_grow_are_points(names, rate, path):
    values = np.exp(np.outer(np.linspace(rate, 1.2 * rate, 12), range(9)))
    pd.DataFrame(values, SPECTRA.index, names).to_csv(path)
    assert fd.read_table(path).shape == (12, 9)


def test_summaries_that_add_up_are_left_out_with_a_note(path, caplog):
    table = BENCHMARKS.assign(**{"Average of all": BENCHMARKS.mean(axis=1).round(4)})
    pd.concat([table, table.agg(["sum", "std", "max"]).round(3)]).to_csv(path)
    pd.testing.assert_frame_equal(fd.read_table(path), BENCHMARKS)
    assert "sum, std, max" in caplog.text
    assert "Average of all" in caplog.text


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Total", SCORES[0] + 1),
        ("everyone", SCORES.sum(axis=0)),
        ("Moyenne", SCORES.mean(axis=0).round(2)),
        ("Subtotal", SCORES[0]),
    ],
)
def test_a_row_that_may_be_a_total(name, values, path):
    pd.concat([SPECTRA, pd.DataFrame([values], [name], SPECTRA.columns)]).to_csv(path)
    with pytest.raises(fd.InputError, match=f"(?s)exclude='{name}.*rows="):
        fd.read_table(path)
    assert (len(fd.read_table(path, exclude=name)), len(fd.read_table(path, rows="*"))) == (12, 13)


def test_names_that_only_sound_like_totals(path):
    BENCHMARKS.rename(index={"f0": "Max", "f1": "all-MiniLM"}, columns={"oak": "total protein"}).to_csv(path)
    assert fd.read_table(path).shape == (12, 9)


def test_a_first_row_that_may_be_names(path):
    path.write_text("1,2,3\n4,9,5\n7,1,8\n")
    with pytest.raises(fd.InputError, match="(?s)row 1 .*header=True"):
        fd.read_table(path)
    assert fd.read_table(path, header=True, columns="*").shape == (2, 3)
    assert fd.read_table(path, header=False, columns="*").shape == (3, 3)


def test_a_first_column_that_may_be_names(path):
    path.write_text("depth,a,b\n1,0.9,2.55\n2,1.35,0.25\n5,3.15,4.35\n")
    with pytest.raises(fd.InputError, match="labels='depth'"):
        fd.read_table(path)
    assert list(fd.read_table(path, labels="depth").index) == [1, 2, 5]


@pytest.mark.parametrize("points", [range(9), WORDS])
def test_long_form_is_not_read_as_wide(points, path):
    SPECTRA.set_axis(points, axis=1).rename_axis("curve").melt(var_name="x", ignore_index=False).to_csv(path)
    with pytest.raises(fd.InputError, match="long='curve,x,value"):
        fd.read_table(path)


@pytest.mark.parametrize(
    ("text", "point", "comma"), [("a\tb\n1,234\t7\n", 1234, 1.234), ("a;b\n1.234;7\n", 1.234, 1234)]
)
def test_a_number_that_reads_either_way(text, point, comma, path):
    path.write_text(text)
    with pytest.raises(fd.InputError, match="decimal="):
        fd.read_table(path)
    assert [fd.read_table(path, decimal=mark).iloc[0, 0] for mark in ".,"] == [point, comma]


def test_a_doubtful_number_far_down(path):
    path.write_text("a;b\n" + "5;7\n" * 3000 + "1.234;7\n")
    with pytest.raises(fd.InputError, match="decimal="):
        fd.read_table(path)
    assert [fd.read_table(path, decimal=mark, columns="*").iloc[-1, 0] for mark in ".,"] == [1.234, 1234]


def saturating(top):
    rng, doses = np.random.default_rng(1), np.array([1, 6, 11, 26, 51, 101])
    return top * rng.uniform(0.4, 0.9, (8, 1)) * doses / (doses + rng.uniform(2, 60, (8, 1)))


@pytest.mark.parametrize(("top", "places"), [(1, 4), (100, 4), (100, 0)])
@pytest.mark.parametrize("form", ["bare", "labelled", "transposed"])
@pytest.mark.parametrize(
    "points",
    [
        [0, 5, 10, 25, 50, 100],
        [0, 100, 5, 50, 10, 25],
        [0, 0, 5, 5, 10, 10],
        [0.25, 0.5, 1, 2, 4, 8],
        [0.01, 0.03, 0.1, 0.3, 1, 3],
        np.geomspace(0.01, 1, 6),
        range(2015, 2021),
        [4000.2, 3998.3, 3996.4, 3994.4, 3992.5, 3990.6],
    ],
    ids=str,
)
def test_a_header_of_numbers_is_never_taken_for_data(points, form, top, places, path):
    table = pd.DataFrame(saturating(top).round(places), WORDS[:8], points)
    (table.T if form == "transposed" else table).to_csv(path, index=form != "bare", index_label="x")
    options = {"transpose": form == "transposed"}
    try:
        read = fd.read_table(path, **options)
    except fd.InputError as error:
        option, settled = ("labels='x'", {"labels": "x"}) if options["transpose"] else ("header=True", {"header": True})
        if option not in str(error):
            raise
        read = fd.read_table(path, **options, **settled)
    np.testing.assert_allclose(read, table)


@pytest.mark.parametrize("index", [False, True])
def test_rising_curves_need_no_header(index, path):
    pd.DataFrame(values := saturating(1).round(4), WORDS[:8]).to_csv(path, header=False, index=index)
    np.testing.assert_allclose(fd.read_table(path), values)


def test_a_word_among_numbered_points(path):
    SPECTRA.assign(weight=SCORES[::-1, 0], control=SCORES[::-1, 1]).to_csv(path)
    with pytest.raises(fd.InputError, match="the column weight may not"):
        fd.read_table(path)


GROUPED = SPECTRA.set_axis(pd.MultiIndex.from_product([["am", "noon", "pm"], [1, 2, 3]]), axis=1)


@pytest.mark.parametrize(
    ("text", "message", "options", "shape"),
    [
        (SPECTRA.to_csv() + "\n" + (SPECTRA / 10).to_csv(), "2 tables.* row 15", {"rows": "*"}, (24, 9)),
        (
            SPECTRA.assign(again=SPECTRA.index).join(BENCHMARKS).to_csv(),
            "column 11 starts",
            {"columns": "x_*"},
            (12, 9),
        ),
        (
            BENCHMARKS.set_axis(range(0, 60, 5)).to_csv(index_label="Time (s)"),
            "transpose=True",
            {"transpose": True},
            (9, 12),
        ),
        (SPECTRA.replace(SCORES[2, 3], -999).to_csv(), "row 4 .*column 5 .*'-999", {"columns": "*"}, (12, 9)),
        (SPECTRA.assign(year=[2019, 2020] * 6).to_csv(header=False), "column 9", {"exclude": "9"}, (12, 9)),
        (pd.DataFrame(SCORES).to_csv(index=False) * 2, "row 14 .*header again", {"header": True, "rows": "*"}, (25, 9)),
        ("f,dose,y\n" + "a,1,0.5\na,2,0.6\nb,1,0.2\nb,2,0.3\n" * 2, "long='f,dose,y", {"long": "f,dose,y"}, (2, 2)),
    ],
    ids=["below", "beside", "transposed", "placeholder", "years", "joined", "replicates"],
)
def test_a_layout_that_is_unclear(text, message, options, shape, path):
    path.write_text(text)
    with pytest.raises(fd.InputError, match=message):
        fd.read_table(path)
    assert fd.read_table(path, **options).shape == shape


BOARD = (40 + 50 * BENCHMARKS).round(1)
SIZES = np.array([70, 72, 34, 14, 13, 8, 7, 7, 3, 1.5, 2, 65])


@pytest.mark.parametrize("name", ["Average ⬆️", "**Avg.**", "Mean (%)", "★ average"])
def test_a_decorated_summary_is_the_plain_one(name, path):
    table = BOARD.copy()
    table.insert(0, name, BOARD.mean(axis=1).round(2))
    table.to_csv(path)
    pd.testing.assert_frame_equal(fd.read_table(path), BOARD)
    table.assign(**{name: BOARD["oak"]}).to_csv(path)
    with pytest.raises(fd.InputError, match="may only summarise"):
        fd.read_table(path)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("place", [0, 3, 9])
def test_a_mean_under_another_name_is_noticed_anywhere(place, transpose, path):
    table = BOARD.copy()
    table.insert(place, "score", BOARD.mean(axis=1).round(2))
    (table.T if transpose else table).to_csv(path)
    with pytest.raises(fd.InputError, match="score may only summarise"):
        fd.read_table(path, transpose=transpose)


def test_the_middle_of_a_ramp_is_no_summary(path):
    pd.DataFrame(SCORES[:, :1] + np.outer(SCORES[:, 1], range(9)), SPECTRA.index, WORDS).to_csv(path)
    assert fd.read_table(path).shape == (12, 9)


@pytest.mark.parametrize(("name", "values"), [("#Params (B)", SIZES), ("size", SIZES), ("size [GB]", SIZES + 0.3)])
def test_a_column_of_another_quantity(name, values, path):
    BOARD.assign(**{name: values}).to_csv(path)
    with pytest.raises(fd.InputError, match=f"column {re.escape(name)} may not be a point"):
        fd.read_table(path)
    pd.testing.assert_frame_equal(fd.read_table(path, exclude=name), BOARD)


def test_a_bracket_or_a_low_range_alone_is_no_doubt(path):
    BOARD.assign(elm=BOARD["elm"] - 35).rename(columns={"oak": "oak (EM)"}).to_csv(path)
    assert fd.read_table(path).shape == (12, 9)


@pytest.mark.parametrize("options", [{}, {"exclude": "Fat (%)"}])
@pytest.mark.parametrize("corner", ["Sample", "ID", ""])
def test_the_direction_is_asked_of_the_rows_that_remain(corner, options, path):
    peak = np.exp(-(np.linspace(-2, 2, 12) ** 2))
    spectra = pd.DataFrame(np.outer(peak, 1 + SCORES[0]).round(4), range(900, 960, 5)).add_prefix("S")
    fat = pd.DataFrame([30 * SCORES[1]], ["Fat (%)"], spectra.columns)
    pd.concat([fat, spectra]).to_csv(path, index_label=corner)
    with pytest.raises(fd.InputError, match="Are those points. Give transpose=True.* 9 x 12"):
        fd.read_table(path, **options)
    np.testing.assert_allclose(fd.read_table(path, transpose=True, exclude="Fat (%)"), spectra.T)


def test_a_line_of_times_named_above_the_last_of_several_labels(path):
    times = np.arange(9) / 2
    lines = [["Well Row", "Well Col", "Content", *["Raw Data (600)"] * 9], ["", "", "Time [h]", *times]]
    lines += [["ABCD"[k // 3], k % 3 + 1, f"Sample X{k}", *row] for k, row in enumerate(SCORES)]
    pd.DataFrame(lines).to_csv(path, header=False, index=False)
    table = fd.read_table(path)
    np.testing.assert_array_equal(table, SCORES)
    assert (list(table.columns), table.index[4]) == (list(times), ("B", 2, "Sample X4"))


def test_a_low_function_on_three_points_is_no_axis(tmp_path):
    (path := tmp_path / "t.csv").write_text("curve,1,2,4\na,0.2,0.4,0.6\nb,1.5,0.8,1.9\nc,1.9,1.7,0.7\n")
    assert fd.read_table(path).index.tolist() == ["a", "b", "c"]


def test_a_mean_of_numbers_that_were_rounded_later_is_noticed(path):
    months = np.random.default_rng(0).normal(5, 1, (40, 9))
    pd.DataFrame(months, [f"s{k}" for k in range(40)], WORDS).assign(Annual=months.mean(axis=1)).round(1).to_csv(path)
    with pytest.raises(fd.InputError, match="Annual may only summarise"):
        fd.read_table(path)


def test_many_tasks_may_have_whole_scores(path):
    (table := BOARD.round(dict.fromkeys(WORDS[:4], 0))).to_csv(path)
    np.testing.assert_array_equal(fd.read_table(path), table)


def test_covariates_beside_a_few_numbered_points(path):
    counts = np.random.default_rng(0).integers(0, 40, (30, 7))
    pd.DataFrame(counts, columns=["y1", "y2", "y3", "y4", "treated", "earlier", "age"]).to_csv(path)
    with pytest.raises(fd.InputError, match="columns treated, earlier, age may not"):
        fd.read_table(path)


@pytest.mark.parametrize("place", [0, -1])
def test_classes_at_an_end_of_a_table_without_names(place, path):
    rng = np.random.default_rng(0)
    series = rng.normal(size=(30, 40)).round(5)
    series[:, place] = rng.integers(0, 3, 30)
    np.savetxt(path, series)
    with pytest.raises(fd.InputError, match="first column may hold names|column 39 may not"):
        fd.read_table(path)


def test_seasons_between_the_months_and_their_mean(path):
    seasons = {name: BOARD[WORDS[k : k + 3]].mean(axis=1) for k, name in [(0, "spr"), (3, "aut"), (6, "win")]}
    BOARD.assign(**seasons, ann=BOARD.mean(axis=1)).round(2).to_csv(path)
    with pytest.raises(fd.InputError, match="columns spr, aut, win, ann may only summarise"):
        fd.read_table(path)


def test_an_average_with_a_remark_in_brackets(path):
    BOARD.assign(**{"Average (56 datasets)": np.average(BOARD, axis=1, weights=np.arange(9) ** 2)}).to_csv(path)
    with pytest.raises(fd.InputError, match="may only summarise"):
        fd.read_table(path)


@pytest.mark.parametrize(
    ("other", "form"), [("30 min", "{} h"), ("week 1", "day {}"), ("t0 (mg/L)", "t{}"), ("65+", "{}"), ("<1", "{}")]
)
def test_a_point_in_other_units_is_a_point(other, form, path):
    table = SPECTRA.set_axis([other, *map(form.format, range(1, 9))], axis=1)
    table.to_csv(path, index_label="curve")
    np.testing.assert_array_equal(fd.read_table(path), table)


@pytest.mark.parametrize("names", [["cifar10", "cifar100", "imagenet"], ["y", "x1", "x2"]])
def test_two_numbered_names_set_no_rule(names, path):
    SPECTRA.iloc[:, : len(names)].set_axis(names, axis=1).to_csv(path)
    assert list(fd.read_table(path)) == names
