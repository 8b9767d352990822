import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from tests.reference import PUBLISHED


@pytest.mark.parametrize("entry", [e for e in PUBLISHED["entries"] if e["kind"] == "mvee"], ids=lambda e: e["id"])
def test_published_ellipsoids(entry):
    ellipsoid = fd.enclosing_ellipsoid(entry["points"])
    assert ellipsoid.volume == pytest.approx(entry["volume"], rel=1e-6)
    assert ellipsoid.center == pytest.approx(entry["centre"], rel=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_contains_every_point_whatever_the_units(seed):
    rng = np.random.default_rng(seed)
    dimension = rng.integers(1, 7)
    points = (rng.standard_t(3, (300, dimension)) + 1e6 * (seed % 2)) * 10.0 ** rng.uniform(-20, 20, dimension)
    ellipsoid = fd.enclosing_ellipsoid(points)
    offsets = points - ellipsoid.center
    assert 1 - 1e-9 < np.vecdot(offsets @ ellipsoid.shape, offsets).max() <= 1
    assert ellipsoid.efficiency > 1 - 1e-6


def test_centred():
    ellipsoid = fd.enclosing_ellipsoid([[2, 0], [0, 3], [1, 1]], centered=True)
    assert ellipsoid.shape == pytest.approx(np.diag([1 / 4, 1 / 9]), abs=1e-6)
    assert ellipsoid.volume == pytest.approx(6 * np.pi)


def test_a_flat_cloud_names_its_columns():
    cloud = pd.DataFrame({"celsius": [0, 10, 30, 5], "rain": [1, 0, 4, 2], "fahrenheit": [32, 50, 86, 41]})
    with pytest.raises(fd.InputError, match="fahrenheit is a combination of celsius"):
        fd.enclosing_ellipsoid(cloud)
