"""Tables that may lie the other way round."""

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from tests.tables.samples import SCORES, SEASONS, offers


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


def test_a_scan_with_no_names_is_no_curve(read):
    rng = np.random.default_rng(0)
    scan = pd.DataFrame(rng.normal(180, 50, (30, 2)), (178.23 + 0.3817 * np.arange(30)).round(2)).round(2)
    with pytest.raises(fd.InputError, match="transpose=True"):
        read(scan.to_csv(header=False))
    np.testing.assert_array_equal(read(scan.to_csv(header=False), transpose=True), scan.T)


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


@pytest.mark.parametrize("ids", [range(101, 161), range(1961, 2021)])
def test_many_numbered_subjects_are_no_scan(ids, read):
    table = pd.DataFrame(np.random.default_rng(0).random((60, 4)), ids, [0, 5, 10, 25])
    np.testing.assert_array_equal(read(table.to_csv()), table)
    with pytest.raises(fd.InputError, match="transpose=True"):
        read(table.cumsum().to_csv())


def test_curves_along_counted_cycles_are_not_taken_for_points(read):
    text = SEASONS.set_axis(range(1, 21)).to_csv(index_label="Cycle")
    with pytest.raises(fd.InputError, match="a row for each Cycle") as refusal:
        read(text)
    np.testing.assert_array_equal(read(text, **offers(refusal.value)[0][0]), SEASONS.T)
