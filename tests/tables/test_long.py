"""Files with a row for each value."""

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from tests.tables.samples import RECORDS, SCORES, WOODS, offers


def test_uneven_times_are_not_read_as_curves(read):
    rng = np.random.default_rng(0)
    times = np.tile([1, 2, 4, 8, 24], 6) + rng.uniform(0, 0.2, 30).round(3)
    records = pd.DataFrame({"Subject": np.repeat(range(6), 5), "Time": times, "level": rng.random(30)})
    with pytest.raises(fd.InputError, match="(?s)level the value of each Subject at each Time.*rounded") as refusal:
        read(records.to_csv())
    assert not offers(refusal.value)


@pytest.mark.parametrize("has_row_numbers", [False, True])
@pytest.mark.parametrize("footer", ["", "Source: the archive, 2020\n", "\nEnd time:,12:30\nGain,100\n"])
def test_records_with_a_covariate_are_not_read_as_wide(footer, has_row_numbers, read):
    records = SCORES.rename_axis(index="tree", columns="task").stack().rename("score").reset_index()
    records.insert(1, "height", np.repeat(np.linspace(0.2, 0.9, 8).round(2), 8))
    text = records.to_csv(index=has_row_numbers) + footer
    with pytest.raises(fd.InputError, match="long='tree,task,score'"):
        read(text)
    np.testing.assert_array_equal(read(text, long="tree,task,score"), SCORES)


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


def test_a_gap_beside_a_value_is_left_out_with_a_note(read, caplog):
    assert read(RECORDS + "3,4,2.5\n3,4,BLQ\n", long="id,time,conc").loc[3, 4] == 2.5
    assert "lack: rows 8" in caplog.text


def test_a_covariate_with_more_values_than_the_counts_is_not_the_value(read):
    counts = pd.DataFrame(np.add.outer(range(8), range(4)) % 5, WOODS).rename_axis(index="tree", columns="period")
    records = counts.stack().rename("nests").reset_index().assign(height=np.repeat(SCORES["p"].to_numpy(), 4))
    with pytest.raises(fd.InputError, match="long='tree,period,nests'"):
        read(records.to_csv(index=False))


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
