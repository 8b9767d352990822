import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd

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
    ],
)
def test_a_design_comes_back_whole_and_still_holds(functions, make, tmp_path):
    design = make(functions)
    fd.save_design(design, tmp_path / "design.json", functions=functions)
    loaded = fd.load_design(tmp_path / "design.json")
    assert type(loaded) is type(design)
    np.testing.assert_equal(contents(loaded), contents(design))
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


@pytest.mark.parametrize("name", ["design.json", "plan.json"])
def test_any_damage_is_refused_or_fails_to_verify_without_a_crash(name, tmp_path):
    saved, path, refused = json.loads((FORMAT_1 / name).read_bytes()), tmp_path / "damaged.json", 0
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
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*Upgrade"),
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
        fd.save_design(fd.solve(FINITE), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("design.json", "old")]


def test_code_is_not_saved(tmp_path):
    with pytest.raises(fd.InputError, match="nu0 is a function"):
        fd.save_design(fd.solve(FINITE, nu0=lambda h: np.ones(len(h))), tmp_path / "design.json")


def test_a_singular_plan_still_says_so_after_loading(tmp_path):
    slope = fd.LinearClass(np.vander(np.linspace(-1, 1, 21), 3), targets=[[0, 1, 0]])
    fd.save_design(plan := fd.plan(slope, 4), tmp_path / "plan.json")
    assert plan.singular
    assert fd.load_design(tmp_path / "plan.json").singular
