import pickle

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd


@pytest.fixture
def design():
    return fd.solve(fd.FiniteClass(pd.DataFrame([[0, 0, 0], [2, 0, 1], [0, 2, 1]], columns=["<b>", "a&b", "idle"])))


def test_the_notebook_view_escapes_labels(design):
    page = design._repr_html_()
    assert "<b>" not in page
    assert "<td>&lt;b&gt;</td>" in page
    assert "<td>a&amp;b</td>" in page


def test_the_frame_holds_the_support(design):
    assert design.to_frame()["weight"].to_dict() == pytest.approx({"<b>": 0.5, "a&b": 0.5})
    assert design.support == ["<b>", "a&b"]


def test_arrays_stay_frozen_through_pickling(design):
    copy = pickle.loads(pickle.dumps(design))
    assert repr(copy) == repr(design)
    for array in copy.weights, copy.certificate.multipliers:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_samples_follow_the_weights(design):
    draws = design.sample(4000, seed=1)
    assert np.bincount(draws, minlength=3) / 4000 == pytest.approx([0.5, 0.5, 0], abs=0.03)
    assert (draws == design.sample(4000, seed=1)).all()


def test_a_long_table_is_cut_short_and_says_so():
    scores = fd.evaluate(fd.LinearClass(np.ones((100, 1))), np.ones(100))
    assert repr(scores).endswith("... and 60 more; see to_frame()")
    assert len(scores.to_frame()) == 100


def test_a_design_follows_its_points_when_numbered_rows_are_shuffled():
    candidates = pd.DataFrame(np.vander(np.linspace(-1, 1, 9), 3))
    plain, shuffled = fd.LinearClass(candidates), fd.LinearClass(candidates.sample(frac=1, random_state=0))
    assert fd.evaluate(plain, fd.solve(shuffled)).value == pytest.approx(3)
    assert fd.evaluate(shuffled, fd.solve(plain)).value == pytest.approx(3)
