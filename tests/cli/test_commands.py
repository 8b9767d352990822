import errno
import io
import subprocess
import sys
from pathlib import Path
from shlex import split

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.cli import main, parser
from fdesign_cvx.cli.parser.options import OPTIONS

RNG, DOSES = np.random.default_rng(0), np.array([0, 5, 10, 25, 50, 100])
TABLE = pd.DataFrame(
    (RNG.uniform(4, 8, (12, 1)) * DOSES / (DOSES + RNG.uniform(2, 60, (12, 1)))).round(4),
    pd.Index([f"f{k}" for k in range(12)], name="curve"),
    [f"dose {dose}" for dose in DOSES],
)
CURVES = fd.FiniteClass(TABLE)
ENZYME = "--model michaelis_menten --range top=0.999:1.001 --range half=1.999:2.001 --grid 0:4:9"


@pytest.fixture(autouse=True)
def _tables(folder):
    TABLE.to_csv("t.csv")
    Path("line.csv").write_text("x\n-1\n-0.5\n0\n0.5\n1\n")


def amounts(result, name="weight"):
    return {entry["point"]: entry[name] for entry in result["design"]}


@pytest.mark.parametrize("method", ["auto", "bisection"])
def test_solve(method, fdesign):
    result = fdesign(f"solve --nu0 0.01 t.csv --method {method} --json")
    assert (result["functions"], result["points"], result["status"], result["nu0"]) == (12, 6, "optimal", 0.01)
    assert result["lower_bound"] == pytest.approx(result["value"], rel=2e-6)
    assert fd.evaluate(CURVES, amounts(result), nu0=0.01).value == pytest.approx(result["value"])


def test_the_summary(fdesign):
    text = fdesign("solve t.csv")
    assert "12 functions (f0 to f11), on 6 points (dose 0 to dose 100)" in text.splitlines()[0]
    assert all(word in text for word in ("Proved", "Hardest", "dose 100"))


def test_linear_classes_have_the_textbook_designs(fdesign):
    result = fdesign("solve line.csv --formula 'x + I(x**2)' --criterion a --json")
    by_x = {entry["settings"]["x"]: entry["weight"] for entry in result["design"]}
    assert by_x == pytest.approx({-1: 0.25, 0: 0.5, 1: 0.25}, abs=1e-3)
    Path("features.csv").write_text("one,x\n1,0\n1,1\n1,2\n1,3\n")
    assert amounts(fdesign("solve features.csv --class linear --json")) == pytest.approx({0: 0.5, 3: 0.5}, abs=1e-3)
    Path("far.csv").write_text("x\n2\n")
    assert fdesign("solve line.csv --formula x --targets far.csv --json")["value"] == pytest.approx(4, rel=1e-5)


def test_samples_and_targets(fdesign):
    samples = fd.solve(fd.LinearClass.from_samples(TABLE), nu0=0.1, criterion="I")
    assert fdesign("solve t.csv --class samples --nu0 0.1 --criterion I --json")["value"] == pytest.approx(
        samples.value
    )
    late = fd.solve(fd.FiniteClass(TABLE.iloc[:, :5], targets=TABLE.iloc[:, 5:]))
    assert fdesign("solve t.csv --exclude '*100' --target-columns '*100' --json")["value"] == pytest.approx(late.value)


def test_samples_without_a_ridge_get_a_note(fdesign, caplog):
    fdesign("solve t.csv --class samples")
    assert "Give --nu0" in caplog.text


def test_a_model_by_name(fdesign):
    result = fdesign(f"solve {ENZYME} --tol 1e-2 --output design.json --json")
    assert "Not proved: its value" in fdesign(f"verify design.json {ENZYME}")
    assert (list(amounts(result)), result["certified"], result["efficiency"]) == ([1, 4], False, None)
    Path("seen.csv").write_text("x,y\n1,0.33\n4,0.67\n")
    band = fdesign(f"band {ENZYME} seen.csv --noise 0.01 --json")["band"]
    assert all(row["lower"] <= row["point"] / (2 + row["point"]) <= row["upper"] for row in band)
    rivals = fdesign(f"plan {ENZYME} --model emax --range base=0 --range emax.half=3:4 --runs 4 --json")
    assert sum(amounts(rivals, "count").values()) == 4


def test_caps_and_budgets(fdesign):
    costs = pd.Series([1, 1, 2, 3, 5, 9], TABLE.columns.rename("point"), name="cost")
    costs.to_csv("costs.csv")
    weights = pd.Series(amounts(fdesign("solve t.csv --max-weight 0.4 --costs costs.csv --budget 2 --json")))
    assert (weights.max() <= 0.4 + 1e-9, (weights * costs).sum()) == (True, pytest.approx(2))
    Path("made.csv").write_text("point,count\ndose 100,3\n")
    counts = pd.Series(
        amounts(fdesign("plan t.csv --runs 5 --costs costs.csv --budget 8 --existing made.csv --json"), "count")
    )
    assert (counts.sum(), (counts * costs).sum() <= 8) == (5, True)


def test_from_the_table_to_the_bench_and_back(fdesign):
    plan = fdesign("plan t.csv --runs 9 --noise 0.1 --max-points 3 --output runs.csv --json")
    assert fdesign("evaluate t.csv runs.csv --noise 0.1 --json")["value"] == pytest.approx(plan["value"])
    sheet, truth = pd.read_csv("runs.csv"), TABLE.loc["f3"]
    sheet.assign(observation=truth[sheet["point"]].to_numpy() + 0.05).to_csv("runs.csv", index=False)

    fdesign("band t.csv --noise 0.1 runs.csv --output band.csv --plot band.svg")
    band = pd.read_csv("band.csv", index_col="point")
    assert ((band["lower"] <= truth) & (truth <= band["upper"])).all()
    assert "4 runs beside 9 existing" in fdesign("plan t.csv --runs 4 --existing runs.csv")
    narrow = "--existing runs.csv --noise 0.3 --narrow"
    assert "what 9 observations still allow" in fdesign(f"plan t.csv --runs 4 {narrow} --output more.json")
    assert fdesign(f"verify t.csv more.json {narrow} --json")["holds"]
    assert fdesign("verify t.csv more.json --json")["holds"]
    assert "--force" in fdesign("plan t.csv --runs 9 --output runs.csv", 2)


def test_a_band_takes_the_rows_as_samples_unless_told(fdesign):
    TABLE.loc["f3"].rename_axis("point").rename("y").to_csv("seen.csv")
    bands = [fdesign(f"band t.csv seen.csv --noise 0.1 {kind} --json") for kind in ("", "--class samples")]
    assert bands[0] == bands[1]
    assert "exactly one of" in fdesign("band t.csv seen.csv --noise 0.1 --class finite")


def test_a_target_column_of_samples_cannot_be_measured(fdesign):
    result = fdesign("plan t.csv --class samples --target-columns '*100' --runs 2 --noise 0.1 --json")
    functions = fd.LinearClass.from_samples(TABLE.iloc[:, :5], targets=TABLE.iloc[:, 5:])
    assert (result["points"], result["value"]) == (5, pytest.approx(fd.plan(functions, 2, noise=0.1).value))


def test_a_saved_plan_is_evaluated_for_its_own_target(fdesign):
    plan = fdesign("plan t.csv --class samples --target-columns '*100' --runs 2 --noise 0.1 --output p.json --json")
    assert fdesign("evaluate t.csv p.json --json")["value"] == pytest.approx(plan["value"])
    other = fdesign("evaluate t.csv p.json --class samples --exclude '*100' --json")
    assert len(other["pointwise"]) == 5


def test_a_row_with_a_gap_in_its_target_is_dropped_whole(fdesign):
    TABLE.mask(TABLE.iloc[2, 5] == TABLE).mask(TABLE.iloc[4, 1] == TABLE).to_csv("t.csv")
    result = fdesign("solve t.csv --class samples --target-columns '*100' --missing drop-rows --nu0 0.1 --json")
    whole = TABLE.drop(["f2", "f4"])
    functions = fd.LinearClass.from_samples(whole.iloc[:, :5], targets=whole.iloc[:, 5:])
    assert result["value"] == pytest.approx(fd.solve(functions, nu0=0.1).value)


def test_a_noise_for_each_point(fdesign):
    noise = pd.Series(np.linspace(0.1, 0.6, 6), TABLE.columns.rename("point"), name="sd")
    noise[::-1].to_csv("noise.csv")
    result = fdesign("solve t.csv --noise noise.csv --output design.json --json")
    assert result["value"] == pytest.approx(fd.solve(CURVES, noise=noise.to_numpy()).value)
    assert fdesign("verify t.csv design.json --exact --json")["holds"]
    assert "another problem" in fdesign("verify t.csv design.json --noise 0.1", 1)


def test_evaluate_gives_the_efficiency(fdesign):
    Path("ends.csv").write_text("x,count\n-1,1\n1,3\n")
    result = fdesign("evaluate line.csv ends.csv --formula x --noise 2 --json")
    assert (result["value"], result["efficiency"], result["standard_error"]) == pytest.approx((4, 0.5, 2), rel=1e-5)
    assert result["hardest"] == "at x=-1"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("solve t.csv --output", "out.json"),
        ("solve t.csv --output", "out.xlsx"),
        ("compare t.csv --steps 0 --output", "out.csv"),
        ("compare t.csv --steps 0 --output", "out.json"),
        ("solve line.csv --class linear --plot", "out.svg"),
    ],
)
def test_only_untouched_output_is_replaced(line, name, fdesign, monkeypatch):
    fdesign(f"{line} {name}")
    fdesign(f"{line} {name}")
    Path(name).write_bytes(edited := Path(name).read_bytes() + b" ")
    with monkeypatch.context() as patch:
        patch.setattr(fd, line.split()[0], None)  # the refusal comes before the work
        assert "--force" in fdesign(f"{line} {name}", 2)
    assert Path(name).read_bytes() == edited
    fdesign(f"{line} {name} --force")
    assert Path(name).read_bytes() != edited


def test_a_saved_plan_serves_every_command(fdesign):
    plan = fdesign("plan t.csv --runs 5 --output plan.json --plot plan.png --json")
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")
    assert fdesign("evaluate t.csv plan.json --json")["value"] == pytest.approx(plan["value"])
    assert "beside 10 existing" in fdesign("plan t.csv --runs 2 --existing plan.json --existing plan.json")
    assert fdesign("verify t.csv plan.json --json")["holds"]


def test_verify_fails_on_another_table(fdesign):
    fdesign("solve t.csv --output design.json")
    assert "holds (exact" in fdesign("verify t.csv design.json --exact")
    for other in TABLE * np.arange(1, 7) ** 2, TABLE.add_prefix("x"), TABLE[:2]:
        other.to_csv("other.csv")
        assert "does NOT hold" in fdesign("verify other.csv design.json --exact", 1)


def test_an_infinite_value_is_null(fdesign):
    Path("zero.csv").write_text("point\ndose 0\n")
    assert fdesign("evaluate t.csv zero.csv --json")["value"] is None


def test_compare(fdesign):
    Path("even.csv").write_text("weight\n" + "1\n" * 6)
    result = fdesign("compare t.csv --nu0 0.1 --steps 5 --design even.csv --plot steps.pdf --json")
    ratios = {row["design"]: row["ratio"] for row in result["designs"]}
    assert ratios["even.csv"] == pytest.approx(ratios["uniform"])
    assert min(ratios.values()) == pytest.approx(1)
    assert "pivoted QR" in fdesign("compare t.csv --runs 4 --noise 0.1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve", "give a TABLE"),
        ("solve none.csv", "none.csv cannot be read"),
        ("solve t.csv --nu0 -1", "--nu0 must be"),
        ("solve t.csv --time-limit -1", "--time-limit must be"),
        ("solve t.csv --max-weight -1", "--max-weight must be"),
        ("plan t.csv --runs 0", "--runs must be"),
        ("plan t.csv --runs 6 --max-per-point 1 --max-points 2", "--max-points 2, --max-per-point"),
        ("plan line.csv --formula x --runs 1", "--nu0"),
        ("compare t.csv --max-points 2", "give --runs"),
        ("solve max_points.csv", ": max_points.csv cannot be read"),
        ("solve t.csv --criterion D", "criterion"),
        ("solve t.csv --output ./t.csv", "overwrite an input"),
        ("solve t.csv --output none/design.json", "folder that exists"),
        ("solve t.csv --plot design.doc", ".png"),
        ("solve t.csv --budget 3", "go together"),
        ("solve t.csv --max-weight 0.1", "--max-weight"),
        ("solve t.csv --grid 0:1:5", "goes with --model"),
        ("solve line.csv --formula 'x + z'", "uses z"),
        ("solve line.csv --formula x --transpose", "--transpose does not apply"),
        ("solve line.csv --formula x --scheduler here", "--scheduler"),
        ("solve --model hill", "emax, sigmoid_emax"),
        ("solve --model emax --range base=0", "--range top=LOW:HIGH"),
        ("solve --model emax --range base", "NAME=LOW:HIGH"),
        (f"solve {ENZYME} --range km=1", "km"),
        (f"solve {ENZYME} --grid 0:4", "START:STOP:COUNT"),
        ("plan t.csv --runs 3 --narrow", "--existing"),
        ("plan t.csv --runs 3 --seed -1", "--seed"),
        ("plan t.csv", "--runs N"),
        ("plan t.csv --runs 3 --error 1 --noise 1", "--runs does not apply to --error"),
        ("plan t.csv --error 1", "--error goes with --noise"),
        ("plan t.csv --runs 3 --force", "--force goes with --output"),
        ("plan t.csv --runs 3 --response y", "--response goes with --existing"),
        ("solve t.csv --output t.csv --force", "overwrite an input"),
        ("solve t.csv --noise 0,1", "a number such as 0.1"),
        ("solve t.csv --noise -1", "--noise must be"),
        ("solve t.csv --noise 1 --family counts", "--noise does not apply"),
        ("solve t.csv --where x<1", "--where does not apply"),
        ("verify t.csv line.csv", "not a saved design"),
    ],
)
def test_bad_input_gets_one_message(line, message, fdesign):
    (text,) = fdesign(line, 2).splitlines()
    assert message in text
    pd.testing.assert_frame_equal(fd.read_table("t.csv"), TABLE)


def test_an_input_is_kept_however_its_path_is_spelt(fdesign):
    assert "overwrite an input" in fdesign("plan t.csv --runs 3 --output absent/../t.csv --force", 2)
    pd.testing.assert_frame_equal(fd.read_table("t.csv"), TABLE)


def test_using_all_columns_does_not_measure_the_target(fdesign):
    result = fdesign('plan t.csv --class samples --target-columns "dose 50" --columns "*" --runs 1 --noise 0.1 --json')
    assert result["points"] == 5


def test_a_placeholder_is_no_observation(fdesign):
    Path("runs.csv").write_text("x,y\n-1,2\n0,-999\n1,4\n1,4.2\n")
    assert "row 3" in fdesign("band runs.csv --formula x", 2)


def test_observations_are_not_counted_twice(fdesign):
    Path("runs.csv").write_text("point,y\ndose 5,1.5\n")
    assert "twice" in fdesign("plan t.csv --runs 3 --noise 1 --narrow --existing runs.csv --existing ./runs.csv", 2)


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "cp1251"])
def test_the_encoding_of_the_table_does_not_garble_our_sheet(saved_as, fdesign):
    TABLE.add_suffix(" мг").to_csv("t.csv", encoding="cp1251")
    plan = fdesign("plan t.csv --encoding cp1251 --nu0 1 --runs 3 --output runs.csv --json")
    Path("runs.csv").write_text(Path("runs.csv").read_text("utf-8-sig"), saved_as)
    assert fdesign("evaluate t.csv runs.csv --encoding cp1251 --nu0 1 --json")["value"] == pytest.approx(plan["value"])


def test_ctrl_c_keeps_the_best_design(fdesign, monkeypatch):
    def interrupt(step):
        raise KeyboardInterrupt

    monkeypatch.setattr("fdesign_cvx.cli.solve._progress", interrupt)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    result = fdesign("solve t.csv --method bisection --output design.json --json", 130)
    assert result["lower_bound"] <= fd.solve(CURVES).value <= result["value"]
    assert fd.verify(CURVES, fd.load_design("design.json")).holds


def test_a_label_that_the_terminal_cannot_show(monkeypatch):
    TABLE.add_suffix(" µg").to_csv("t.csv")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["solve", "t.csv"]) == 0
    assert rb"dose 100 \xb5g" in terminal.buffer.getvalue()


@pytest.mark.parametrize(("code", "status"), [(errno.EINVAL, 141), (errno.ENOSPC, 2)])
def test_output_that_cannot_be_printed_is_still_saved(code, status, monkeypatch):
    class Failing(io.StringIO):
        def write(self, text):
            raise OSError(code, "failed")

    monkeypatch.setattr("sys.stdout", Failing())
    assert main(["solve", "t.csv", "--output", "design.json"]) == status
    assert fd.verify(CURVES, fd.load_design("design.json")).holds


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "fdesign_cvx", "solve", "-"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1) as process:
        process.stdout.close()
        process.stdin.write(TABLE.to_csv().encode())
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [("plan --help", {"numpy", "pandas"}), ("solve t.csv", {"cvxpy", "matplotlib", "scipy.optimize"})],
)
def test_a_small_job_imports_little(arguments, unneeded):
    command = [sys.executable, "-X", "importtime", "-m", "fdesign_cvx", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "argparse" in imported
    assert not imported & unneeded


def test_the_help_is_true():
    examples = parser.INTRODUCTION + "".join(f"\n{command.examples}" for command in parser.COMMANDS.values())
    lines = [split(line)[1:] for line in examples.splitlines() if line.startswith("  fdesign")]
    assert "'" not in "".join(line for line in examples.splitlines() if line.startswith("  fdesign"))  # for cmd.exe
    assert {parser.parse(line).command for line in lines} == set(parser.COMMANDS)
    assert all(name in OPTIONS["--model"]["help"] for name in fd.catalog.MODELS)


def test_a_scheduler(fdesign):
    from dask.distributed import LocalCluster

    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        result = fdesign(f"solve t.csv --scheduler {cluster.scheduler_address} --json")
        assert cluster.scheduler.n_tasks > 0
    assert result["value"] == pytest.approx(fd.solve(CURVES).value)


def test_a_scheduler_that_does_not_answer(fdesign, monkeypatch):
    def refuse(*_, **__):
        raise OSError("timed out")

    monkeypatch.setattr("dask.distributed.Client", refuse)
    assert "No Dask scheduler answers at there" in fdesign("solve t.csv --scheduler there", 2)


def test_the_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"fdesign {fd.__version__}\n"
