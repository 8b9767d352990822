import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd
from tests.tables.format_1_problems import PROBLEMS

FORMAT_1 = Path(__file__).parents[1] / "data" / "format_1"
TABLE = pd.DataFrame([[0, 0, 0], [1, 0, 0], [0, 2, 1]], list("abc"), ["früh", "noon", "late"])
FINITE = fd.FiniteClass(TABLE)
TIMBER = fd.LinearClass.from_formula("wood + load", fd.candidate_grid(wood=["oak", "ash"], load=[0.0, 1.0, 2.0]))


def labelled(points):
    return fd.FiniteClass(TABLE.set_axis(points, axis=1))


def contents(record):
    parts = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return {name: contents(part) if dataclasses.is_dataclass(part) else part for name, part in parts.items()}


@pytest.mark.parametrize(
    ("functions", "make"),
    [
        (
            FINITE,
            lambda f: fd.solve(
                f, nu0=0.1, weight_bounds=(0.1, None), constraints=[LinearConstraint([[3, 1, 1]], ub=1.5)]
            ),
        ),
        (FINITE, lambda f: fd.solve(f, weight_bounds=(None, 0.4))),
        (FINITE, lambda f: fd.plan(f, 5, existing={"late": 2})),
        (FINITE, lambda f: fd.greedy(f, 3, nu0=0.1)),
        (fd.FiniteClass([[1, 2]]), fd.solve),
        (labelled([("a", 1), ("a", 2.5), ("b", 1)]), fd.solve),
        (labelled(pd.date_range("2024-01-01", periods=3)), fd.solve),
        (TIMBER, lambda f: fd.solve(f, criterion="A")),
        (TIMBER, lambda f: fd.plan(f, 4, criterion="D")),
        (TIMBER, lambda f: fd.plan(f, 4, criterion="I", noise=[1, 2, 3, 1, 2, 3])),
        (FINITE, lambda f: fd.solve(f, noise=fd.noise.Poisson())),
        (FINITE, lambda f: fd.plan(f, 5, noise=fd.noise.Normal(sd=0.1, cv=0.2))),
    ],
)
def test_a_design_comes_back_whole_and_still_holds(functions, make, tmp_path):
    design = make(functions)
    fd.save_design(design, tmp_path / "design.json", functions=functions)
    loaded = fd.load_design(tmp_path / "design.json")
    assert type(loaded) is type(design)
    assert loaded.problem.lines == design.problem.lines
    assert not loaded.problem.differences(design.problem)
    np.testing.assert_equal(contents(loaded) | {"problem": None}, contents(design) | {"problem": None})
    assert fd.verify(functions, loaded).holds


def test_an_infinite_value_is_valid_json(tmp_path):
    fd.save_design(dataclasses.replace(fd.solve(FINITE), value=np.inf), path := tmp_path / "design.json")
    assert json.loads(path.read_bytes())["value"] is None
    assert fd.load_design(path).value == np.inf


def test_format_1_stays_readable(caplog):
    design, plan = (fd.load_design(FORMAT_1 / name, functions=FINITE) for name in ("design.json", "plan.json"))
    assert (design.support, design.value, design.status) == (["früh", "noon"], pytest.approx(2), "optimal")
    assert (plan.counts.sum(), plan.total_counts.sum()) == (4, 5)
    assert fd.verify(FINITE, design, exact=True).holds
    assert fd.verify(FINITE, plan).holds
    assert not caplog.text
    fd.load_design(FORMAT_1 / "design.json", functions=fd.FiniteClass(TABLE + 1e-6))
    assert "other numbers" in caplog.text


@pytest.mark.parametrize("name", ["design.json", "plan.json", None])
def test_any_damage_is_refused_or_fails_to_verify_without_a_crash(name, tmp_path):
    path, refused = tmp_path / "damaged.json", 0
    fd.save_design(fd.plan(FINITE, 4, noise=0.1), path, functions=FINITE)
    saved = json.loads((FORMAT_1 / name if name else path).read_bytes())
    for key in saved:
        for damage in "x", -1, 1e300, None, [], [[7]], {"a": 1}, [0, 1, 2, 3]:
            path.write_text(json.dumps(saved | {key: damage}))
            try:
                fd.verify(FINITE, fd.load_design(path))
            except fd.InputError:
                refused += 1
    assert refused > 5 * len(saved)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "version 3.*Upgrade"),
        (lambda text: text.replace('"weights"', '"w"'), "no 'weights'"),
        (lambda text: "[1, 2]", "not a saved design"),
    ],
)
def test_a_damaged_or_newer_file_is_named(edit, message, tmp_path):
    (path := tmp_path / "design.json").write_text(edit((FORMAT_1 / "design.json").read_text("utf-8")), "utf-8")
    with pytest.raises(fd.InputError, match=f"design.json.*{message}"):
        fd.load_design(path)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "design.json").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(fd.InputError, match="No space"):
        fd.save_design(fd.solve(FINITE), path, overwrite=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("design.json", "old")]


def test_code_is_not_saved(tmp_path):
    with pytest.raises(fd.InputError, match="nu0 is a function"):
        fd.save_design(fd.solve(FINITE, nu0=lambda h: np.ones(len(h))), tmp_path / "design.json")


def test_a_singular_plan_still_says_so_after_loading(tmp_path):
    slope = fd.LinearClass(np.vander(np.linspace(-1, 1, 21), 3), targets=[[0, 1, 0]])
    fd.save_design(plan := fd.plan(slope, 4), tmp_path / "plan.json")
    assert plan.singular
    assert fd.load_design(tmp_path / "plan.json").singular


@pytest.mark.parametrize("name", PROBLEMS)
def test_format_1_of_every_class_opens_whole_and_holds(name, tmp_path):
    functions, old = PROBLEMS[name][0](), json.loads((FORMAT_1 / f"{name}.json").read_bytes())
    design = fd.load_design(FORMAT_1 / f"{name}.json")
    assert design.status == ("converged" if name == "parametric" else old["status"])
    assert fd.verify(functions, design).problems == ()
    fd.save_design(design, tmp_path / "again.json")
    new = json.loads((tmp_path / "again.json").read_bytes())
    assert [key for key in old if old[key] != new.get(key) and key not in ("version", "status", "fingerprint")] == []


def test_the_d_of_format_1_stays_the_full_d():
    functions, design = PROBLEMS["full_d"][0](), fd.load_design(FORMAT_1 / "full_d.json")
    full = np.linalg.det(functions.features.T * design.weights @ functions.features) ** (-1 / 3)
    assert fd.evaluate(functions, design).value == pytest.approx(full)


def test_a_saved_design_knows_its_table_but_not_its_last_digit_or_the_order_of_points(tmp_path):
    fd.save_design(fd.solve(FINITE), path := tmp_path / "design.json", functions=FINITE)
    design = fd.load_design(path)
    for same in TABLE * (1 + 1e-15), TABLE.iloc[:, ::-1]:
        assert fd.verify(fd.FiniteClass(same), design).holds
    bracket = fd.verify(fd.FiniteClass(2 * TABLE), design)
    assert (bracket.holds, bracket.lower, bracket.upper) == (False, pytest.approx(2), pytest.approx(2))
    assert "other numbers" in bracket.problems[0]


@pytest.mark.parametrize(
    "edit",
    [
        {"counts": [1, 1, 0, 1]},
        {"certified": False},
        {"standard_error": 0.01},
        {"coordinates": {"wood": ["ash"] * 6, "load": [0, 1, 2] * 2}},
        {"coordinates": {"wood": ["oak"] * 3 + ["ash"] * 3, "load": [0, 1, 3] * 2}},
        {"problem": {"lines": [], "facts": {"noise": {"kind": "Normal", "sd": 2, "cv": 0}}}},
    ],
)
def test_an_edited_plan_does_not_hold(edit, tmp_path):
    fd.save_design(fd.plan(TIMBER, 4, criterion="D", noise=1), path := tmp_path / "plan.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | edit))
    assert not fd.verify(TIMBER, fd.load_design(path)).holds


@pytest.mark.parametrize(
    "places", [fd.Region({"x": (0, 2), "z": (0, 2)}), fd.candidate_grid(x=[0.0, 1, 2], z=[0.0, 1, 2])]
)
@pytest.mark.parametrize(
    "options",
    [
        {"center": 2},
        {"existing": pd.DataFrame({"x": [0.3, 1.9], "z": [0.1, 2]})},
        {"blocks": [2] * 4, "hard_to_change": ["x"], "noise": 2},
        {"blocks": [4, 4], "criterion": "I", "noise": 2},
    ],
)
def test_a_plan_with_structure_comes_back_and_holds(places, options, tmp_path):
    functions = fd.LinearClass.from_formula("x * z", places)
    plan = fd.plan(functions, 8, **{"criterion": "D"} | options)
    fd.save_design(plan, tmp_path / "plan.json", functions=functions)
    loaded = fd.load_design(tmp_path / "plan.json")
    assert fd.verify(functions, loaded).problems == ()
    assert not fd.verify(functions, dataclasses.replace(loaded, value=0.99 * plan.value)).holds
    pd.testing.assert_frame_equal(loaded.run_sheet(), plan.run_sheet())
