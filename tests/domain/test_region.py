import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.domain.quadrature import quadrature
from fdesign_cvx.domain.search import maxima

SQUARE = {"x": (0, 1), "y": (0, 1)}
BLEND = {"a": (0.1, 0.6), "b": (0.1, 0.5), "c": (0.05, 0.7)}
REGIONS = [
    fd.Region(SQUARE, where="x + y <= 0.3", steps={"x": 0.1}),
    fd.Region(SQUARE | {"kind": ["A", "B"]}, where="kind == 'A' or not 0.2 < x < 0.9"),
    fd.Region(SQUARE, where=lambda frame: frame.x**2 + frame.y**2 >= 1),
    fd.Region(BLEND, mixture=list("abc")),
    fd.Region(BLEND, mixture=list("abc"), steps=dict.fromkeys("abc", 0.05), where="a <= 2 * b"),
]


@pytest.mark.parametrize(
    ("factors", "options", "message"),
    [
        ({}, {}, "maps each factor"),
        ({"x": (2, 1)}, {}, "low end must be below"),
        ({"x": (1, 2, 3)}, {}, "levels as a list"),
        ({"x": ("A", "B")}, {}, "levels as a list"),
        ({"x": [1, 1]}, {}, "twice"),
        (SQUARE, {"steps": {"z": 1}}, "some of the factors"),
        (SQUARE, {"steps": {"x": 2}}, "wider than its range"),
        (SQUARE, {"where": "z < 1"}, "z is no factor"),
        (SQUARE, {"where": "1 < 2"}, "names no factor"),
        (SQUARE, {"where": "x + y"}, "True or False"),
        (SQUARE, {"where": "x^2 < 1"}, r"power is \*\*"),
        ({"x": [1, 2]}, {"where": "x > 2"}, "empty"),
        ({"x": (0, 1), "metal": ["Pd", "Pt"]}, {"where": "not (metal == 'pd' and x > 0.5)"}, "'pd' is none of"),
        ({"metal": ["Pd", "Pt"]}, {"where": "metal not in ['Pd', 'Ni']"}, "'Ni' is none of"),
        ({"x": [1, 2, 3]}, {"where": "'2' != x"}, "'2' is none of"),
        ({"x": [1, 2, 3], "y": [1, 2, 3]}, {"where": "x < 3 & y < 3"}, "Write `and`"),
        ({"a": (0.6, 1), "b": (0.5, 1)}, {"mixture": ["a", "b"]}, "low ends sum to 1.1"),
        ({"a": (0, 0.4), "b": (0, 0.5)}, {"mixture": ["a", "b"]}, "high ends to 0.9"),
        ({"a": (0, 1), "b": (0, 1)}, {"mixture": ["a", "b"], "steps": {"a": 0.3, "b": 0.3}}, "sums to 1"),
    ],
)
def test_bad_regions(factors, options, message):
    with pytest.raises(fd.InputError, match=message):
        fd.Region(factors, **options)


@pytest.mark.parametrize("region", REGIONS, ids=str)
def test_whatever_a_region_gives_can_be_run(region):
    rng = np.random.default_rng(0)
    anywhere = region.quantiles(rng.random((20, len(region.factors))))
    for settings in region.sample(50, rng), region.corners(50, rng), region.rounded(anywhere), region.centre[None]:
        assert region.contains(region.frame(settings)).all()


def test_a_condition_is_met_where_only_rounding_breaks_it():
    on_the_edge = pd.DataFrame({"x": [0.1, 0.1, 0.15], "y": [0.2, 0.2001, 0.1]})
    assert REGIONS[0].contains(on_the_edge).tolist() == [True, False, False]


def test_blends_are_drawn_and_averaged_uniformly():
    region = REGIONS[3]
    plain = np.random.default_rng(1).dirichlet(np.ones(3), 400_000)
    expected = np.mean(plain[region.contains(plain)] ** 4, axis=0)
    nodes, weights = quadrature(region, list("abc"), 4)
    assert weights @ nodes**4 == pytest.approx(expected, rel=0.01)
    assert np.mean(region.sample(20_000, np.random.default_rng(2)) ** 4, axis=0) == pytest.approx(expected, rel=0.03)


def test_the_rule_for_a_simplex_is_exact():
    nodes, weights = quadrature(fd.Region(dict.fromkeys("abcd", (0, 1)), mixture=list("abcd")), list("abcd"), 4)
    assert weights @ (nodes[:, 0] * nodes[:, 1]) ** 2 == pytest.approx(6 * 2 * 2 / 5040)  # a moment of Dirichlet's


@pytest.mark.parametrize("region", REGIONS, ids=str)
def test_the_search_beats_dense_sampling(region):
    rng = np.random.default_rng(3)
    waves = 4 * rng.normal(size=(len(region.factors), 3))

    def score(settings):
        return 4 + np.sin(settings @ waves).sum(axis=1)

    found = maxima(region, score, rng)
    assert region.contains(found.settings).all()
    assert found.values[0] >= score(region.sample(10_000, rng)).max() - 1e-9


def test_a_pair_of_numbers_is_not_taken_for_two_points():
    with pytest.raises(fd.InputError, match="Region"):
        fd.ParametricClass(fd.catalog.michaelis_menten, (0.02, 10), {"top": (1, 2), "half": (1, 2)})


@pytest.mark.parametrize("levels", [{"x": range(10**12)}, {f"x{k}": [0, 1] for k in range(25)}])
def test_a_huge_grid_is_refused_before_it_is_built(levels):
    with pytest.raises(fd.InputError, match="limit"):
        fd.candidate_grid(**levels)


def test_the_centre_of_a_region_without_its_middle_is_the_centroid():
    assert fd.Region(SQUARE, where="x + y <= 0.6").centre == pytest.approx([0.2, 0.2], abs=0.02)
    assert fd.Region(SQUARE, where="x + y <= 1.5").centre.tolist() == [0.5, 0.5]
