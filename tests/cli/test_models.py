"""Models that are typed, and what verify takes from a saved design."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd

ENZYME = "--model 'top * s / (half + s)'"
GUESS = "--guess top=2 --guess half=2 --grid 0:4:9"
RANGES = "--range base=0 --range top=0.4:0.8 --range half=2:60 --grid 0,1:100:5:log"


def chosen(result):
    return [row["point"] for row in result["design"]]


def edit(path, **options):
    saved = json.loads(Path(path).read_text())
    saved["options"] |= {f"--{name}": value for name, value in options.items()}
    Path(path).write_text(json.dumps(saved))


def test_a_typed_model_has_the_textbook_design(fdesign):
    result = fdesign(f"solve {ENZYME} {GUESS} --criterion D --json")
    assert (chosen(result), result["design"][0]["settings"]) == ([1, 4], {"s": 1})
    known = "--model emax --range base=0"
    assert fdesign(f"solve {known} {GUESS} --criterion D --json")["value"] == pytest.approx(result["value"])


def test_a_fit_with_an_estimated_noise_at_doses_off_the_grid(fdesign):
    # Treloar's puromycin experiment, with the figures of Bates and Watts (1988).
    substrate = np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2)
    velocity = [76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200]
    pd.DataFrame({"s": substrate, "rate": velocity}).to_csv("seen.csv", index=False)
    for grid in "--grid 0:1:5", "--factor s=0:1.1", "":
        band = fdesign(f"band {ENZYME} --guess top=150 --guess half=0.2 {grid} seen.csv --json")
        found = band["fit"]["top"], band["standard_errors"]["top"], band["noise"]
        assert found == pytest.approx((212.68, 6.947, 10.93), rel=1e-3)


def test_a_quantity_of_interest(fdesign):
    line = "--model 'a + b * x' --guess a=1 --guess b=1 --grid 0,1"
    assert fdesign(f"solve {line} --quantity 'far=a + 2 * b' --json")["value"] == pytest.approx(9, rel=1e-5)


@pytest.mark.parametrize(
    ("options", "noise"),
    [
        ("--family binary", fd.noise.Bernoulli()),
        ("--family counts", fd.noise.Poisson()),
        ("--noise 0.01 --cv 0.2", fd.noise.Normal(0.01, 0.2)),
    ],
)
def test_kinds_of_noise(options, noise, fdesign):
    functions = fd.LinearClass.from_model(lambda t, k: np.exp(-k * t), np.arange(1.0, 9), {"k": 0.5})
    result = fdesign(f"solve --model 'exp(-k * t)' --guess k=0.5 --grid 1:8:8 {options} --json")
    assert result["value"] == pytest.approx(fd.solve(functions, noise=noise).value)


def test_a_model_in_two_factors(fdesign):
    model = "--model 'a * u + b * v^2' --guess a=1 --guess b=1 --factor u=0,1 --factor v=0,2"
    assert fdesign(f"solve {model} --json")["value"] == pytest.approx(2, rel=1e-4)


def test_typed_rivals_are_told_apart(fdesign):
    rivals = "--model 'bent=x^2' --model 'line=a + b * x' --range a=-2:2 --range b=-2:2 --grid=-1:1:5"
    result = fdesign(f"solve {rivals} --criterion T --tol 1e-3 --json")
    assert (chosen(result), result["value"]) == ([-1, 0, 1], pytest.approx(4, rel=1e-2))


@pytest.mark.parametrize("criterion", ["G", "D", "maximin-d"])
def test_verify_needs_no_range_again(criterion, fdesign):
    fdesign(f"solve --model emax {RANGES} --criterion {criterion} --tol 1e-2 --output design.json")
    assert fdesign("verify design.json --json")["holds"]
    assert "0.5, 300" in fdesign("verify design.json --range half=0.5:300", 1)


def test_verify_needs_no_factor_again(fdesign):
    fdesign("plan --factor x=0:1 --factor kind=A,B --formula linear --blocks 2x2 --criterion D --output plan.json")
    assert fdesign("verify plan.json --json")["holds"]
    assert not fdesign("verify plan.json --factor x=0:2 --factor kind=A,B --json", 1)["holds"]


def test_verify_reads_a_table_as_it_was_read(fdesign):
    table = pd.DataFrame(np.random.default_rng(0).random((6, 5)), list("abcdef"), list("vwxyz"))
    table.T.to_csv("t.csv")
    fdesign("solve t.csv --transpose --exclude z --class samples --nu0 0.1 --output design.json")
    assert fdesign("verify t.csv design.json --json")["holds"]
    assert "its class was samples" in fdesign("verify t.csv design.json --class finite", 1)
    table.to_csv("t.csv")
    fd.save_design(fd.solve(fd.LinearClass.from_samples(table), nu0=0.1), "python.json")
    assert fdesign("verify t.csv python.json --json")["holds"]


def test_verify_takes_the_ranges_of_a_design_from_python(fdesign):
    functions = fd.ParametricClass(fd.catalog.michaelis_menten, [1, 2, 8], {"top": 1, "half": (1, 4)})
    fd.save_design(fd.solve(functions, tol=1e-2), "design.json")
    assert fdesign("verify design.json --json")["holds"]


def test_typed_code_is_compared_and_never_run_from_a_file(fdesign):
    fdesign(f"solve {ENZYME} {GUESS} --output design.json")
    assert '--model "top * s / (half + s)"' in fdesign("verify design.json", 2)
    assert fdesign("verify design.json --model top*s/(half+s) --json")["holds"]
    assert "does NOT hold" in fdesign("verify design.json --model top*s/(half+s)+1", 1)

    Path("list.csv").write_text("x\n0\n1\n")
    fdesign("solve list.csv --formula x --output line.json")
    edit("line.json", formula="x + I(x + np.array(open('ran', 'w').write('')))", targets="list.csv", columns=7)
    assert "never run" in fdesign("verify list.csv line.json", 2)
    assert fdesign("verify list.csv line.json --formula x --json")["holds"]
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"{ENZYME} --guess top=2 --grid 0:4:9", "s, half, which have no --range"),
        (f"{ENZYME} {GUESS} --guess s=1", "leave one"),
        (f"{ENZYME} {GUESS} --guess km=1", "--guess names km"),
        (f"{ENZYME} --guess top=2 --range half=1:2 --grid 0:4:9", "half has a --range"),
        (f"{ENZYME} --guess top=2 --guess half=1", "needs its points"),
        (f"{ENZYME} --guess top=2 --guess half=1 --factor s=0:1 --factor z=0:1", "does not use the --factor z"),
        (f"{ENZYME} {GUESS} --quantity q=s*top", "--quantity uses s"),
        (f"{ENZYME} {GUESS} --model emax", "one --model"),
        (f"{ENZYME} {GUESS} --grid 0:4:9:log", "positive ends"),
        (f"--model 'top s + half' {GUESS}", "every product with *"),
        (f"--model 'top * lambda + half' {GUESS}", "word lambda"),
        (f"--model 'top(s) + half' {GUESS}", "top is no function"),
        (f"--model 'log(s, top) + half' {GUESS}", "log takes 1 argument"),
        (f"--model 's.real * top + half' {GUESS}", "s.real is not arithmetic"),
        (f"--model 'top * log(s) + half' {GUESS}", "at point 0"),
    ],
)
def test_bad_models_get_one_message(options, message, fdesign):
    (text,) = fdesign(f"solve {options}", 2).splitlines()
    assert message in text
