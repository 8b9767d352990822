"""Blocks, split plots and run sheets, against generalised least squares on every possible plan."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd

GRID = fd.candidate_grid(x=[-1, 0, 1], z=[-1, 1])
LISTED = fd.LinearClass.from_formula("x + z", GRID)


def losses(rows, blocks, ratio, criterion):
    """The loss of each of a stack of model matrices of `LISTED`."""
    same = np.equal.outer(blocks, blocks)
    if ratio is None:
        precision = np.eye(len(same)) - same / same.sum(axis=0) + 1 / len(same)
    else:
        precision = np.linalg.inv(np.eye(len(same)) + ratio * same)
    information = rows.mT @ precision @ rows / len(same)
    inverse = np.linalg.inv(information[np.linalg.det(information) > 1e-9])
    variances = np.vecdot(LISTED.features @ inverse, LISTED.features)
    return {
        "D": np.linalg.det(inverse) ** (1 / 3),
        "A": np.linalg.trace(inverse),
        "E": np.linalg.eigvalsh(inverse)[:, -1],
        "I": variances.mean(axis=1),
        "G": variances.max(axis=1),
    }[criterion]


@pytest.mark.parametrize("criterion", "DAEIG")
@pytest.mark.parametrize(("ratio", "hard", "cap"), [(None, None, None), (0.5, None, 1), (2, ["z"], None)])
def test_against_every_plan(criterion, ratio, hard, cap):
    blocks = np.array([0, 0, 1, 1, 1])
    plans = np.array(list(product(range(6), repeat=5)))
    if hard:
        settings = GRID["z"].to_numpy()[plans]
        plans = plans[(settings == settings[:, [0, 0, 2, 2, 2]]).all(axis=1)]
    if cap:
        plans = plans[np.diff(np.sort(plans)).all(axis=1)]
    options = {"blocks": [2, 3], "variance_ratio": ratio, "hard_to_change": hard, "max_per_point": cap}
    plan = fd.plan(LISTED, 5, criterion=criterion, **options)
    assert (plans == plan.run_points).all(axis=1).any()
    assert plan.value == pytest.approx(losses(LISTED.features[None, plan.run_points], blocks, ratio, criterion)[0])
    assert plan.value == pytest.approx(losses(LISTED.features[plans], blocks, ratio, criterion).min())
    assert fd.verify(LISTED, plan).holds


def test_seven_treatments_in_threes_make_the_fano_plane():
    sheet = fd.plan(fd.LinearClass(np.eye(7)), 21, criterion="A", blocks=[3] * 7).run_sheet()
    incidence = pd.crosstab(sheet["point"], sheet["block"]).to_numpy()
    assert np.array_equal(incidence @ incidence.T, 2 * np.eye(7) + 1)


def test_orthogonal_blocks_are_proved_optimal():
    functions = fd.LinearClass.from_formula("interactions", fd.candidate_grid(**dict.fromkeys("abc", (-1, 1))))
    plan = fd.plan(functions, 8, criterion="D", blocks=[4, 4])
    assert (plan.status, plan.value) == ("optimal", pytest.approx(1))


def test_a_split_plot_on_a_cut_region_and_its_sheet():
    region = fd.Region({"oven": (150, 200), "time": (1, 5)}, where="oven + 10 * time <= 230", steps={"oven": 5})
    functions = fd.LinearClass.from_formula("quadratic", region)
    plan = fd.plan(functions, 14, criterion="D", blocks=[2, 3, 3, 3, 3], hard_to_change=["oven"], center=2)
    sheet = plan.run_sheet()
    assert region.contains(sheet).all()
    assert (sheet.groupby("block")["oven"].nunique() == 1).all()
    assert sheet["block"].tolist() == [1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5]
    assert sheet[:2].to_numpy().tolist() == [[175, 3, 1]] * 2
    other = plan.run_sheet(seed=1)
    assert not other.equals(sheet)
    for each in sheet, other:
        assert fd.evaluate(functions, each, criterion="D", variance_ratio=1).value == pytest.approx(plan.value)


def test_an_earlier_plan_keeps_its_blocks():
    first = fd.plan(LISTED, 5, criterion="D", blocks=[2, 3], variance_ratio=3)
    second = fd.plan(LISTED, 2, criterion="D", existing=first)
    assert second.run_blocks.tolist() == [0, 0, 1, 1, 1, 2, 2]
    assert second.run_points[:5].tolist() == first.run_points.tolist()
    assert second.value == pytest.approx(losses(LISTED.features[None, second.run_points], second.run_blocks, 3, "D")[0])


def test_new_runs_stay_on_the_list_beside_existing_ones_that_are_not():
    line = fd.LinearClass.from_formula("x", fd.candidate_grid(x=[0, 1]))
    plan = fd.plan(line, 3, criterion="D", existing=pd.DataFrame({"x": [9.0]}))
    assert plan.run_sheet()["x"].tolist() == [0, 0, 0]


def test_centre_points_on_a_list():
    plan = fd.plan(LISTED, 6, criterion="D", center=2)
    assert (plan.counts == 1).all()
    assert fd.verify(LISTED, plan).holds
    with pytest.raises(fd.InputError, match="a factor with a middle"):
        fd.plan(fd.LinearClass.from_formula("z", GRID), 4, center=1)


def test_only_linear_classes_take_blocks():
    with pytest.raises(fd.InputError, match="needs a linear class"):
        fd.plan(fd.FiniteClass(np.eye(3)), 4, blocks=[2, 2])


def test_sixteen_treatments_in_fours_get_the_affine_plane():
    functions = fd.LinearClass.from_formula("C(variety)", fd.candidate_grid(variety=range(16)))
    sheet = fd.plan(functions, 80, criterion="D", blocks=[4] * 20, time_limit=0.3).run_sheet()
    incidence = pd.crosstab(sheet["variety"], sheet["block"]).to_numpy()
    assert (incidence @ incidence.T == 4 * np.eye(16) + 1).all()
