import itertools
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd


@pytest.fixture(autouse=True)
def drawn_and_closed():
    plt.switch_backend("agg")
    yield
    with warnings.catch_warnings(action="error"):
        plt.gcf().draw_without_rendering()
    plt.close("all")


def cube(factors):
    return dict(zip("abcdefg", np.transpose(list(itertools.product([-1, 1], repeat=factors)))))


def test_each_pair_of_factors_gets_a_panel_that_counts_its_runs():
    panels = fd.plots.weights([1, 0, 0, 2, 0, 3, 4, 0], coordinates=cube(3)).child_axes
    assert [(panel.get_xlabel(), panel.get_ylabel()) for panel in panels] == [("a", "b"), ("a", "c"), ("b", "c")]
    assert {text.xy: text.get_text() for text in panels[0].texts} == {
        (-1, -1): "1",
        (-1, 1): "2",
        (1, -1): "3",
        (1, 1): "4",
    }


def test_many_factors_get_the_matrix_of_runs():
    counts = np.bincount([0, 1, 127], minlength=128)
    shades = fd.plots.weights(counts, coordinates=cube(7)).images[0].get_array()
    assert shades.tolist() == [[0] * 7, [0] * 6 + [1], [1] * 7]


def test_a_blend_lies_at_its_place_in_the_triangle():
    blends = {"a": [1, 0, 0, 1 / 3], "b": [0, 1, 0, 1 / 3], "c": [0, 0, 1, 1 / 3]}
    discs = fd.plots.weights([0, 0, 0, 1], coordinates=blends).collections[-1]
    assert discs.get_offsets().tolist() == [pytest.approx([0.5, 3**0.5 / 6])]


def test_a_band_over_two_numeric_factors_shows_its_width():
    estimate, reach = np.arange(4.0), np.array([1, 2, 3, 4.0])
    panels = fd.plots.band(estimate, estimate - reach, estimate + reach, coordinates=cube(2)).child_axes
    assert [sorted(panel.collections[0].get_array()) for panel in panels] == [[0, 1, 2, 3], [1, 2, 3, 4]]


def test_the_users_words_name_the_axis_in_any_script_without_a_warning():
    table = pd.DataFrame(np.eye(2), columns=pd.Index(["小时", "ひる"], name="Tageszeit"))
    assert fd.solve(fd.FiniteClass(table)).plot().get_ylabel() == "Tageszeit"
