"""Candidates, run sheets, and files of designs, observations and costs."""

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx import tables

DAYS = fd.FiniteClass(pd.DataFrame(np.eye(3), columns=["day 0", "day 1", "day 2"]))
DOSES = fd.FiniteClass(pd.DataFrame(np.eye(3), columns=[0.1 + 0.2, 1.0, 2.0]))
CANDIDATES = fd.candidate_grid(wood=["oak", "=ash"], y=[0, 1 / 3, 2])
TIMBER = fd.LinearClass.from_formula("wood * y", CANDIDATES)


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return tmp_path / "file.csv"

    return file


@pytest.mark.parametrize(
    "text",
    [
        "wood,load\noak,0.5\nash,2\n",
        "Timber trial\n\nWOOD ;Load\n;kN\noak;0,5\n\nash;2\nTotal;2,5\n",
        ",load,remark,wood\n0,0.5,,oak\n1,2,split,ash\n",
    ],
)
def test_candidates(text, file):
    frame = tables.read_candidates(file(text), "y ~ wood * np.log(load)")
    assert frame[["wood", "load"]].to_dict("split", index=False)["data"] == [["oak", 0.5], ["ash", 2]]


def test_candidates_of_text_only_and_with_names(file):
    frame = tables.read_candidates(file("plot,soil,seed\nA1,clay,Na\nA2,sand,none\n"), "soil + seed")
    assert frame.to_dict("index") == {"A1": {"soil": "clay", "seed": "Na"}, "A2": {"soil": "sand", "seed": "none"}}


def test_a_slip_in_the_candidates_adds_no_level(file):
    with pytest.raises(fd.InputError, match="row 4.*'Oak'.*'oak'"):
        tables.read_candidates(file("wood\noak\nash\nOak\n"), "wood")
    with pytest.raises(fd.InputError, match=r"row 2.*'control'.*C\(dose\)"):
        tables.read_candidates(path := file("dose\ncontrol\n1\n2\n"), "dose")
    assert list(tables.read_candidates(path, "C(dose)")["dose"]) == ["control", "1", "2"]


AWKWARD = ["=1+1", "+a", "-b", "@c", "'=d", "007", "7", "1-2", "Zoë", "zoë", "a,b", 'say "x"', "total", "NA", "point"]
AWKWARD += ["5%", "TRUE", "MARCH1"]


@pytest.mark.parametrize(
    "functions",
    [
        fd.FiniteClass(pd.DataFrame(np.eye(len(AWKWARD)), columns=AWKWARD)),
        fd.FiniteClass(pd.DataFrame(np.eye(3), columns=[-1.5, 1 / 3, 1e-20])),
        fd.FiniteClass(pd.DataFrame(np.eye(3), columns=[("a", 1), ("a", 2), ("b", 1)])),
        fd.FiniteClass(pd.DataFrame(np.eye(3), columns=pd.date_range("2024-01-01", periods=3))),
        fd.FiniteClass(np.eye(3)),
        TIMBER,
    ],
)
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}, "xlsx"])
def test_a_run_sheet_comes_back_from_the_bench(functions, form, tmp_path):
    plan = fd.plan(functions, 30)
    fd.save_design(plan, path := tmp_path / "runs.csv")
    np.testing.assert_array_equal(tables.read_design(path, functions), plan.counts)

    sheet = pd.read_csv(path, keep_default_na=False).assign(observation=np.arange(30) + 0.25)
    assert not any(isinstance(cell, str) and cell[0] in "=+-@" for cell in sheet.to_numpy().ravel())
    if form == "xlsx":
        sheet.to_excel(path := tmp_path / "runs.xlsx", index=False)
    else:
        sheet.to_csv(path, index=False, **form)
    positions, observations = tables.read_observations(path, functions)
    np.testing.assert_array_equal(np.bincount(positions, minlength=len(plan.counts)), plan.counts)
    np.testing.assert_array_equal(observations, sheet["observation"])


def test_a_sheet_of_weights_comes_back(tmp_path):
    design = fd.solve(TIMBER, criterion="A")
    fd.save_design(design, tmp_path / "design.csv")
    np.testing.assert_array_equal(tables.read_design(tmp_path / "design.csv", TIMBER), design.weights)


@pytest.mark.parametrize(
    ("functions", "text"),
    [
        (DAYS, "point,count\nday 0,2\nday 2,1\n"),
        (DAYS, "Sensor;N\nDAY 2;1\nday 0;1\nday_0;1\n"),
        (DAYS, "day 0,2\nday 2,1\n"),
        (DAYS, "point\nday 0\nday 2\nday 0\n"),
        (DAYS, "day 0\nday 2\nday 0\n"),
        (DAYS, "weight\n2\n0\n1\n"),
        (DAYS, "point,y\nday 0,7\nday 2,8\nday 1,\nday 0,9\n"),
        (DAYS, '{"value": 1, "design": [{"point": "day 0", "count": 2}, {"point": "day 2", "count": 1}]}'),
        (DOSES, "id,dose,runs\n1,0.3,2\n2,2,1\n"),
        (DOSES, "0.3,2\n2,1\n"),
        (DOSES, "dose\n0.3\n2\n0.3\n"),
    ],
)
def test_forms_of_a_design(functions, text, file):
    assert tables.read_design(file(text), functions).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("functions", "text"),
    [
        (DAYS, "when,od600\nday 2,0.5\nday 0,1.5\n"),
        (DAYS, "day 2,0.5\nday 0,1.5\n"),
        (DOSES, "Observations\ndose,effect\n2,0.5\n0.3,1.5\n"),
        (DOSES, "y,dose\n0.5,2\n1.5,0.3\n"),
        (DOSES, "dose,effect\n2,0.5\n0.3,1.5\n"),
        (TIMBER, "Wood,y,strength\noak,2,0.5\nOak,0,1.5\n"),
    ],
)
def test_forms_of_observations(functions, text, file):
    assert [part.tolist() for part in tables.read_observations(file(text), functions)] == [[2, 0], [0.5, 1.5]]


@pytest.mark.parametrize(
    ("read", "functions", "text", "message"),
    [
        (tables.read_design, DAYS, "point,count\nday 9,2\n", "row 2.*'day 9'.*no such point"),
        (tables.read_design, DAYS, "point,count\nday 0,-2\n", "row 2.*>= 0"),
        (tables.read_design, DAYS, "point,weight\nday 0,about 0.5\nday 1,0.5\n", "row 2.*'about 0.5'"),
        (tables.read_design, DAYS, "point,od600\nday 0,2\n", "'od600' may be amounts or results"),
        (tables.read_observations, DAYS, "run,point,observation\n1,day 0,\n", "still empty"),
        (tables.read_observations, DAYS, "point,a,b\nday 0,1,2\n", "needs the columns 'point' and 'observation'"),
        (tables.read_observations, DAYS, "point,y\nday 0,1\nday 1,lost\n", "row 3.*'lost'"),
        (tables.read_observations, TIMBER, "wood,observation\noak,7\n", "without y, several"),
        (tables.read_observations, DAYS, "point,y\nday 0,1\nday 1,2,5\n", "row 3.*separator too many"),
        (tables.read_costs, DAYS, "point,cost\nday 0,1\nday 1,2\n", "none or several: day 2"),
    ],
)
def test_bad_records_are_named(read, functions, text, message, file):
    with pytest.raises(fd.InputError, match=f"file.csv.*{message}"):
        read(file(text), functions)


def test_candidates_with_the_same_settings_are_told_apart_by_name(file):
    functions = fd.LinearClass.from_formula("x", tables.read_candidates(file("plot,x\nA,0\nB,0\nC,1\n"), "x"))
    assert tables.read_design(file("plot,x\nB,0\n"), functions).tolist() == [0, 1, 0]


def test_costs_may_stand_among_the_candidates(file):
    path = file("x,cost\n0,3\n1,5\n2,4\n")
    functions = fd.LinearClass.from_formula("x", tables.read_candidates(path, "x"))
    assert tables.read_costs(path, functions).tolist() == [3, 5, 4]


def test_an_infinite_observation_is_not_a_missing_one(file):
    with pytest.raises(fd.InputError, match="row 3.*'inf'"):
        tables.read_observations(file("point,y\n0,1.5\n1,inf\n"), fd.FiniteClass(np.eye(2)))


@pytest.mark.parametrize(
    "text",
    [
        "point,y\n0.666666667,1.5\n0.333333333,2.5\n",
        '"run" "point" "observation"\n"1" 1 0.666666666666667 1.5\n"2" 2 0.333333333333333 2.5\n',
    ],
    ids=["rounded by a spreadsheet", "with R's row names"],
)
def test_a_sheet_that_was_saved_again(text, file):
    thirds = fd.FiniteClass(pd.DataFrame(np.eye(3), columns=[1 / 3, 2 / 3, 1]))
    positions, observations = tables.read_observations(file(text), thirds)
    assert (positions.tolist(), observations.tolist()) == ([1, 0], [1.5, 2.5])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_awkward_labels_come_back_untouched(suffix, tmp_path):
    functions = fd.FiniteClass(pd.DataFrame(np.eye(len(AWKWARD)), columns=AWKWARD))
    fd.save_design(plan := fd.plan(functions, 25), path := tmp_path / f"runs{suffix}")
    np.testing.assert_array_equal(tables.read_design(path, functions), plan.counts)


@pytest.mark.parametrize(
    "text",
    [
        "point,wood,y,observation\n0,oak,0.2,7\n4,'=ash,0.333333333,8\n",
        "point,wood,y (kN),observation\n0,oak,0.2,7\n4,=ash,0.333333333,8\n",
        "Wood;y;strength\nOak;0,2;7\n=ash;0,333333333;8\n",
        "point,wood,y,observation\n,oak,0.2,7\n4,=ash,,8\n",
    ],
)
def test_a_setting_that_was_changed_at_the_bench_counts(text, file):
    places, observations = tables.read_observations(file(text), TIMBER)
    assert (places.to_dict("list"), observations.tolist()) == ({"wood": ["oak", "=ash"], "y": [0.2, 1 / 3]}, [7, 8])


def test_a_setting_that_was_changed_to_another_candidate(file):
    assert tables.read_observations(file("point,wood,y,observation\n0,oak,2,7\n"), TIMBER)[0].tolist() == [2]


def test_a_new_level_is_a_slip(file):
    with pytest.raises(fd.InputError, match="row 2.*'oka'.*no such level"):
        tables.read_observations(file("wood,y,observation\noka,0.2,7\n"), TIMBER)


def test_blocks_come_back_and_are_no_results(file):
    places, observations = tables.read_observations(file("block,wood,y,strength\n1,oak,0,7\n2,oak,2,8\n"), TIMBER)
    assert (places["block"].tolist(), observations.tolist()) == ([1, 2], [7, 8])


def test_a_running_number_is_never_taken_for_a_dose(file):
    model = fd.LinearClass.from_model(fd.catalog.michaelis_menten, np.arange(5.0), {"top": 1, "half": 1})
    places, _ = tables.read_observations(file("id,dose,y\n1,0.5,7\n2,1.5,8\n"), model)
    assert places["x"].tolist() == [0.5, 1.5]
    for text in "id,y\n1,7\n2,8\n", "heat,dose,y\n37.5,0.5,7\n36.5,1.5,8\n":
        with pytest.raises(fd.InputError, match="needs the columns x"):
            tables.read_observations(file(text), model)


def test_the_response_may_be_named(file):
    path = file("run,point,observation,yield,purity\n1,day 0,,7,98\n2,day 2,,8,99\n")
    with pytest.raises(fd.InputError, match="response='yield'"):
        tables.read_observations(path, DAYS)
    assert tables.read_observations(path, DAYS, response="purity")[1].tolist() == [98, 99]
