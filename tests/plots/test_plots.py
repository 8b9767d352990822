import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import fdesign_cvx as fd
from fdesign_cvx import plots

UNPARSABLE = [r"$\frac$", "_$a^^b$", "$5 to $9"]


@pytest.fixture
def ax():
    """An Axes outside pyplot, which must render when the test is done."""
    figure = Figure(layout="constrained")
    yield figure.subplots()
    figure.draw_without_rendering()


def stems(ax):
    return [(x, y) for (x, _), (_, y) in ax.collections[0].get_segments()]


def texts(artists):
    return [artist.get_text() for artist in artists]


@pytest.mark.parametrize("points", [[8, 0.5, 2], ["8", "0.5", "2"], pd.Index([8, 0.5, 2])])
def test_numeric_labels_are_placed_by_value(points, ax):
    assert plots.weights([3, 1, 0], points, ax=ax) is ax
    assert stems(ax) == [(0.5, 1), (8, 3)]
    assert ax.get_ylabel() == "runs"


def test_points_that_share_a_setting_add_up(ax):
    plots.weights([0.25, 0.25, 0.5], coordinates=pd.DataFrame({"dose": [1, 1, 2], "site": "a", "note": np.nan}), ax=ax)
    assert stems(ax) == [(1, 0.5), (2, 0.5)]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("dose", "weight")


@pytest.mark.parametrize(
    ("points", "scale"),
    [([0.1, 1, 10, 100], "log"), ([0, 0.1, 1, 10, 100], "symlog"), (range(500), "linear"), ([5] * 4, "linear")],
)
def test_only_dilutions_get_a_logarithmic_axis(points, scale, ax):
    assert plots.weights(np.ones(len(points)), points, ax=ax).get_xscale() == scale


def test_dates_are_placed_by_value(ax):
    plots.weights([1, 2], pd.to_datetime(["1970-01-11", "1970-01-02"]), ax=ax)
    assert stems(ax) == [(1, 2), (10, 1)]


def test_bars_name_the_heaviest_and_say_so(ax):
    plots.weights(pd.Series({f"item {k}": k for k in range(100)}), ax=ax)
    assert texts(ax.get_yticklabels()) == [f"item {k}" for k in range(70, 100)]
    assert [bar.get_width() for bar in ax.patches] == list(range(70, 100))
    assert "30 of 99" in ax.get_xlabel()


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: plots.weights([1, 2, 3], UNPARSABLE, ax=ax),
        lambda ax: plots.weights([1, 2, 3], coordinates=dict.fromkeys(UNPARSABLE, UNPARSABLE), ax=ax),
        lambda ax: plots.curves(pd.DataFrame(np.eye(3), columns=UNPARSABLE), [1, 0, 1], ax=ax),
        lambda ax: plots.plane(dict.fromkeys(UNPARSABLE[:2], UNPARSABLE), values=[1, 2, 3], label=r"$\frac$", ax=ax),
        lambda ax: plots.pointwise([1, 2, 3], coordinates={UNPARSABLE[0]: UNPARSABLE}, ax=ax),
        lambda ax: plots.band([1, 1, 1], [0, 0, 0], [2, 2, 2], UNPARSABLE, ax=ax),
        lambda ax: plots.convergence({name: [2, 1] for name in UNPARSABLE}, ax=ax),
        lambda ax: plots.error_against_runs([1, 2], pd.DataFrame(np.ones((2, 3)), columns=UNPARSABLE), ax=ax),
    ],
)
def test_labels_stay_text(draw, ax):
    draw(ax).figure.draw_without_rendering()
    shown = " ".join(texts(ax.figure.findobj(lambda artist: hasattr(artist, "get_text"))))
    assert all(label in shown for label in UNPARSABLE)


def test_a_million_points_are_thinned_but_keep_their_extremes(ax):
    rng = np.random.default_rng(0)
    places, values = rng.permutation(10**6), rng.uniform(1, 2, 10**6)
    values[[17, 654_321]] = 9, 0.5
    x, y = plots.pointwise(values, places, ax=ax).lines[0].get_data()
    assert len(x) < 2100
    assert (np.diff(x) >= 0).all()
    assert (x[y.argmax()], x[y.argmin()], x[0], x[-1]) == (places[17], places[654_321], 0, 10**6 - 1)


def test_curves_show_the_range_of_all_rows_and_the_design_beneath(ax):
    table = np.random.default_rng(0).random((5000, 4))
    table[1234, 2] = 7
    plots.curves(table, [0, 2, 0, 1], ax=ax)
    assert len(ax.collections[0].get_segments()) == 60
    assert ax.get_ylim()[1] >= 7
    assert stems(ax.figure.axes[1]) == [(1, 2), (3, 1)]


def test_a_crowded_plane_keeps_its_peak(ax):
    x, y, values = np.random.default_rng(0).random((3, 200_000))
    dots = plots.plane({"x": x, "y": y}, values=values, ax=ax).collections[0]
    assert len(dots.get_offsets()) <= 120**2
    assert dots.get_offsets()[-1].tolist() == [x[values.argmax()], y[values.argmax()]]


@pytest.mark.parametrize("values", [[np.inf, np.inf], [0, 0], [0, np.inf, 1e9, 1, 1], [1e-200, 3e-200], [4]])
@pytest.mark.parametrize("optimum", [None, 0.0, 2.0])
def test_pointwise_shows_every_kind_of_value(values, optimum, ax):
    plots.pointwise(values, optimum=optimum, amounts=np.ones(len(values)), ax=ax)
    assert ax.get_ylim()[1] >= max([optimum or 0, *filter(np.isfinite, values)])
    assert (np.inf in values) == bool(ax.get_legend() and "infinite" in texts(ax.get_legend().texts))


def test_an_infinite_band_runs_off_the_picture(ax):
    plots.band([1, 2, 3], [0, -np.inf, 2], [2, 3, np.inf], [10, 20, 30], observed=([2], [5.0]), ax=ax)
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == ax.get_ylim()
    assert ax.lines[-1].get_xydata().tolist() == [[30, 5]]


def test_each_level_of_a_factor_gets_a_band(ax):
    settings = {"heat": [1, 2, 1, 2], "wood": ["oak", "oak", "ash", "ash"]}
    plots.band([1, 2, 5, 7], [0, 1, 4, 6], [2, 3, 6, 8], coordinates=settings, ax=ax)
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 1], [2, 2]], [[1, 5], [2, 7]]]
    assert texts(ax.get_legend().texts) == ["wood = oak", "wood = ash"]


def test_a_later_legend_keeps_the_names_of_a_band(ax):
    plots.band([1, 2], [0, 1], [2, 3], observed=([0], [1.5]), ax=ax).plot([0, 1], [1, 2], label="truth")
    assert texts(ax.legend().texts) == ["estimate", "observed means", "truth"]


def test_captions_of_close_discs_do_not_run_together(ax):
    plots.plane({"a": [0, 0.99, 1, 1], "b": [0, 0, 0, 1]}, [5, 1, 3, 2], ax=ax)
    assert texts(ax.texts) == ["5", "2"]


def test_convergence_draws_the_optimum(ax):
    plots.convergence({"greedy": [np.inf, 90, 5], "bound": [0, 3]}, optimum=4, ax=ax)
    assert texts(ax.get_legend().texts) == ["greedy", "bound", "V* = 4"]
    assert list(ax.lines[-1].get_ydata()) == [4, 4]


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: plots.weights([1, 2], ["a"], ax=ax),
        lambda ax: plots.weights([0, 0], ax=ax),
        lambda ax: plots.curves(np.eye(3), [1, 1], ax=ax),
        lambda ax: plots.plane({"x": [1, 2]}, ax=ax),
        lambda ax: plots.pointwise([1, 2], coordinates={"x": [1]}, ax=ax),
        lambda ax: plots.pointwise(["high"], ax=ax),
        lambda ax: plots.band([1], [0], [2], observed=([3], [1.0]), ax=ax),
        lambda ax: plots.convergence({}, ax=ax),
        lambda ax: plots.convergence([3, 2, 1], ax=ax),
        lambda ax: plots.error_against_runs([1, 2], {"a": [1]}, ax=ax),
        lambda ax: fd.solve(fd.FiniteClass(np.eye(3))).plot(fd.FiniteClass(np.eye(4)), ax=ax),
    ],
)
def test_bad_input(draw, ax):
    with pytest.raises(fd.InputError):
        draw(ax)


GRID = fd.candidate_grid(a=[0, 1, 2], b=["u", "v"], c=[0.0, 1.0])


@pytest.mark.parametrize(
    ("functions", "labels"),
    [
        (fd.FiniteClass(np.eye(3)), ("point", "value")),
        (fd.FiniteClass([[1.0]]), ("point", "value")),
        (fd.LinearClass.from_samples(np.eye(3)), ("point", "value")),
        (fd.ParametricClass(lambda x, slope: slope * x, [1, 2], {"slope": (0, 1)}), ("x", "value")),
        (fd.FiniteClass.from_differences(np.eye(3)), ("point", "V")),
        (fd.LinearClass(np.eye(3), targets=[[1, 1, 0]]), ("point", "weight")),
        (fd.LinearClass.from_formula("a", GRID[["a"]]), ("a", "V")),
        (fd.LinearClass.from_formula("a + b", GRID[["a", "b"]]), ("a", "b")),
        (fd.LinearClass.from_formula("a + b + c", GRID), ("", "")),
    ],
)
def test_a_design_picks_its_picture(functions, labels, ax):
    fd.solve(functions).plot(functions, ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == labels


def test_an_evaluation_plots_its_values(ax):
    fd.evaluate(fd.FiniteClass([[0, 0], [1, 1], [2, 0]]), [1, 3]).plot(optimum=2, ax=ax)
    assert ax.lines[0].get_ydata() == pytest.approx([4, 1])


def test_matplotlib_waits_for_the_first_picture():
    code = "import sys, fdesign_cvx as fd; fd.plots, fd.Design; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_series_are_drawn_at_their_own_labels():
    values, runs = pd.Series([1.0, 2, 3], index=[10, 20, 50]), pd.Series({50: 4, 10: 1})
    for ax in plots.curves(values.to_frame().T, runs), plots.pointwise(values, amounts=runs):
        assert ax.figure.axes[1].lines[0].get_xydata().tolist() == [[10, 1], [50, 4]]
    assert plots.band(values, values - 1, values + 1).lines[0].get_xdata().tolist() == [10, 20, 50]
