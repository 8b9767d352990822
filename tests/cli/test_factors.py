"""From factors to a workbook, and back."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fdesign_cvx as fd

OVEN = "--factor temp=150:200:5 --factor kind=A,B --formula 'temp + kind'"


def read(path):
    return pd.read_excel(path, engine="openpyxl")


def test_a_blocked_workbook_comes_back_filled_in(fdesign):
    fdesign(f"plan {OVEN} --blocks 2x4 --criterion D --output runs.xlsx")
    sheet = read("runs.xlsx")
    assert (list(sheet), sheet["block"].tolist()) == (
        ["run", "block", "temp", "kind", "observation"],
        [1] * 4 + [2] * 4,
    )
    diagnosis = fdesign(f"diagnose {OVEN} runs.xlsx --noise 2 --json")
    errors = {row["parameter"]: row["standard_error"] for row in diagnosis["parameters"]}
    assert (errors["temp"], diagnosis["residual_df"]) == (pytest.approx(2 / np.sqrt(8)), 4)

    sheet.loc[sheet["temp"].idxmax(), "temp"] = 193
    columns = np.column_stack([np.ones(8), sheet["temp"], sheet["kind"] == "B", sheet["block"] - 1.5])
    seen = np.random.default_rng(0).normal(columns @ [1, 0.1, 2, 30], 0.1)
    book = openpyxl.load_workbook("runs.xlsx")
    for cells, temp, value in zip(book.active.iter_rows(min_row=2), sheet["temp"], seen):
        cells[2].value = temp
        cells[4].value = value
    sums = book.create_sheet("Sums")
    for row in range(5):
        sums.append([row, row**2])
    book.save("runs.xlsx")

    fit, squares, *_ = np.linalg.lstsq(columns, seen)
    for problem in OVEN, "--formula linear":
        band = fdesign(f"band {problem} runs.xlsx --json")
        assert band["noise"] == pytest.approx(np.sqrt(squares[0] / 4))
        for row in band["band"]:
            at = row["settings"]
            assert row["estimate"] == pytest.approx(fit @ [1, at["temp"], at["kind"] == "B", 0])
    information = np.linalg.inv(np.linalg.inv(columns.T @ columns / 8)[:3, :3])
    scored = fdesign(f"evaluate {OVEN} runs.xlsx --criterion G --json")
    corners = np.array([[1, temp, kind] for temp in (150, 200) for kind in (0, 1)])
    assert scored["value"] == pytest.approx((corners @ np.linalg.inv(information) * corners).sum(axis=1).max())
    assert "beside 8 existing" in fdesign(f"plan {OVEN} --existing runs.xlsx --runs 4")
    assert "--force" in fdesign(f"plan {OVEN} --runs 4 --output runs.xlsx", 2)


def test_a_split_plot(fdesign):
    fdesign(f"plan {OVEN} --blocks 4x2 --hard-to-change temp --variance-ratio 2 --criterion D --output runs.xlsx")
    assert (read("runs.xlsx").groupby("block")["temp"].nunique() == 1).all()
    diagnosis = fdesign(f"diagnose {OVEN} runs.xlsx --noise 1 --variance-ratio 2 --json")
    errors = {row["parameter"]: row["standard_error"] for row in diagnosis["parameters"]}
    assert errors["temp"] == pytest.approx(np.sqrt((2 + 1 / 2) / 4))


def test_conditions_and_centre_points(fdesign):
    square = "--factor a=-1:1 --factor b=-1:1 --formula linear"
    fdesign(f"plan {square} --where 'a + b <= 1' --where 'a > -0.5' --runs 6 --center 2 --output runs.csv")
    runs = pd.read_csv("runs.csv")
    assert (runs.eval("a + b").max() <= 1 + 1e-9, runs["a"].min() >= -0.5) == (True, True)
    assert len(runs.query("a == 0 and b == 0")) == 2


def test_a_mixture_and_its_sheet_of_weights(fdesign):
    blend = "--mixture a,b,c --formula linear --criterion D"
    design = fdesign(f"solve {blend} --output weights.csv --json")
    assert sorted(tuple(row["settings"].values()) for row in design["design"]) == [(0, 0, 1), (0, 1, 0), (1, 0, 0)]
    assert fdesign(f"evaluate {blend} weights.csv --json")["value"] == pytest.approx(design["value"])


def test_results_are_their_own_candidates(fdesign):
    Path("old.csv").write_text("heat,yield,purity\n40,1.0,98\n40,1.2,97\n61,2.0,99\n80,3.1,95\n")
    slope = np.polyfit([40, 40, 61, 80], [1, 1.2, 2, 3.1], 1)[0]
    for problem in "--formula 'yield ~ heat'", "old.csv --formula heat --response yield":
        assert fdesign(f"band {problem} old.csv --json")["fit"]["heat"] == pytest.approx(slope)
    assert "--response" in fdesign("band old.csv --formula heat", 2)
    more = fdesign("plan --formula heat --existing old.csv --response yield --runs 1 --output more.json --json")
    assert [row["settings"] for row in more["design"]] == [{"heat": 80}]
    assert fdesign("verify old.csv more.json --formula heat --json")["holds"]


def test_existing_runs_on_and_off_the_list_add_up(fdesign):
    fd.candidate_grid(heat=[40, 60, 80]).to_csv("list.csv", index=False)
    Path("on.csv").write_text("heat,count\n40,2\n")
    Path("off.csv").write_text("heat,count\n43,2\n")
    plan = fdesign("plan list.csv --formula heat --existing on.csv --existing off.csv --runs 4 --criterion D --json")
    assert plan["value"] == pytest.approx(1 / np.std([40, 40, 43, 43, 80, 80, 80, 80]))


def test_costs_among_the_candidates_are_no_factor(fdesign):
    Path("list.csv").write_text("x,cost\n1,1\n2,2\n3,5\n")
    plan = fdesign("plan list.csv --formula linear --runs 3 --costs list.csv --budget 5 --output plan.json --json")
    assert [row["settings"] for row in plan["design"]] == [{"x": 1}, {"x": 2}]
    assert fdesign("verify list.csv plan.json --json")["holds"]


def test_the_fewest_runs_for_an_error(fdesign):
    fd.candidate_grid(x=[-1, 0, 1]).to_csv("list.csv", index=False)
    assert fdesign("plan list.csv --formula x --noise 1 --error 0.201 --json")["runs"] == 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--factor x=0:1", "--formula linear"),
        ("--formula linear", "nowhere to measure"),
        ("--formula linear --factor x=0:1:11", "for 11 settings, give 0.1"),
        ("--formula linear --factor x=150-200", "NAME=LOW:HIGH"),
        ("--formula linear --factor x=0,5:1,5", "decimal mark"),
        ("--formula linear --factor x=2:1", "low end"),
        ("--formula linear --factor x=0:1 --factor x=0:2", "twice"),
        ("--formula linear --factor 'x`y=0:1'", "backticks"),
        ("--formula linear --factor x=0:1 --where 'z < 1'", "z is no factor"),
        ("--formula linear --factor x=0:1 --transpose", "--transpose does not apply"),
        ("--formula linear --factor x=0:1 --grid 0:1:5", "--grid does not apply"),
        ("--formula linear --factor x=0:1 list.csv", "takes the place of a TABLE"),
        ("--formula linear --factor x=0:1 --blocks 4", "COUNTxSIZE"),
        ("--formula linear --factor x=0:1 --blocks 2x3", "--blocks"),
        ("--formula linear --factor x=0:1 --hard-to-change x", "goes with --blocks"),
        ("--formula linear --factor x=0:1 --noise noise.csv", "needs a list of points"),
    ],
)
def test_bad_factors_get_one_message(options, message, fdesign):
    (text,) = fdesign(f"plan --runs 4 {options}", 2).splitlines()
    assert message in text
