import pickle

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.applications import label_pool
from fdesign_cvx.applications.classifiers import disagreements, encode
from tests.reference import optimum_of


def votes(classifiers, points, classes, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(classifiers, classes, 3)) @ rng.normal(size=(3, points))).argmax(axis=1)


def hitting_number(table):
    rows = np.unique(table, axis=0)
    first, second = np.triu_indices(len(rows), 1)
    return optimum_of(1.0 * (rows[first] != rows[second]))


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_the_design_is_the_fractional_hitting_set_of_the_disagreements(classes):
    table = np.unique(votes(30, 25, classes), axis=0)
    assert fd.solve(disagreements(encode(table), range(25))).value == pytest.approx(hitting_number(table), rel=1e-5)


def test_theorem_5_11_one_batch_recovers_every_label():
    table, delta = np.unique(votes(25, 300, 2), axis=0), 0.2
    draws = np.ceil(hitting_number(table) * np.log((len(table) - 1) / delta))
    results = [label_pool(table, table[s % 25].item, adaptive=False, checks=0, delta=delta, seed=s) for s in range(50)]
    assert max(len(result.queried) for result in results) <= draws
    assert np.mean([not result.settled.all() for result in results]) <= delta
    for seed, result in enumerate(results):
        assert np.array_equal(result.labels[result.settled], table[seed % 25, result.settled])


def test_theorem_5_11_thresholds_save_nothing_in_one_batch_but_much_adaptively():
    thresholds = fd.catalog.thresholds(64)
    label = thresholds.values[20].item
    assert len(label_pool(thresholds, label, adaptive=False, delta=1e-4).queried) == 64
    assert np.mean([len(label_pool(thresholds, label, checks=0, seed=seed).queried) for seed in range(5)]) < 14


def test_an_unlucky_batch_says_what_it_left_unsettled():
    runs = [
        label_pool(np.eye(3), lambda x: float(x == 2), adaptive=False, checks=0, delta=0.99, seed=s) for s in range(30)
    ]
    unlucky = [result for result in runs if len(result.survivors) > 1]
    assert unlucky
    assert all(result.settled.sum() == 1 and 2 in result.survivors for result in unlucky)


@pytest.mark.parametrize("exploration", ["exact", "greedy", "uniform", lambda part: np.eye(len(part.points))[0]])
@pytest.mark.parametrize("classes", [2, 4])
def test_adaptive_labels_are_right_and_each_question_is_open(classes, exploration):
    table = votes(40, 60, classes)[[*range(40), 7]]
    result = label_pool(table, table[7].item, checks=0, exploration=exploration)
    assert np.array_equal(result.labels, table[7])
    assert result.settled.all()
    assert {7, 40} <= set(result.survivors)
    for point in result.queried:
        assert len(set(table[:, point])) > 1
        table = table[table[:, point] == result.labels[point]]


@pytest.mark.parametrize("names", [["setosa", "versicolor", "virginica"], [True, False, False], [-1.5, 4, 9]])
def test_scikit_learn_predictions_are_taken_as_they_come(names):
    from sklearn.datasets import load_iris
    from sklearn.tree import DecisionTreeClassifier

    pool, species = load_iris(return_X_y=True)
    truth = np.array(names)[species] if names[0] != -1.5 else np.array([-1, 4, 9])[species]
    models = [DecisionTreeClassifier(random_state=s).fit(pool[s :: s + 1], truth[s :: s + 1]) for s in range(12)]
    result = label_pool([model.predict(pool) for model in models], lambda point: truth[[point]], checks=0)
    assert np.array_equal(result.labels, truth)
    assert result.labels.dtype == truth.dtype
    assert len(result.queried) < 12


def test_labels_of_a_frame_follow_through():
    frame = pd.DataFrame([["a", "a", "b"], ["a", "b", "b"]], index=["tree", "net"], columns=["x", "y", "z"])
    result = pickle.loads(pickle.dumps(label_pool(frame, {"y": "b"}.get, checks=0)))
    assert (result.queried, result.survivors) == (("y",), ("net",))
    assert result.to_frame().label.to_dict() == {"x": "a", "y": "b", "z": "b"}


@pytest.mark.parametrize("adaptive", [False, True])
def test_a_stopped_run_resumes_without_asking_twice(adaptive):
    table, asked = votes(60, 80, 2), []

    def label(point):
        asked.append(point)
        if len(asked) == 3:
            raise KeyboardInterrupt
        return table[5, point]

    with pytest.raises(KeyboardInterrupt) as stop:
        label_pool(table, label, adaptive=adaptive)
    result = label_pool(table, label, adaptive=adaptive, known=stop.value.observations)
    assert np.array_equal(result.labels, table[5])
    assert [point for point, _ in result.observations] == asked[:2] + asked[3:] == [*asked[:2], *result.queried]
    assert len(set(asked[:2] + asked[3:])) == len(asked) - 1


@pytest.mark.parametrize("adaptive", [False, True])
def test_classifiers_that_agree_need_no_label(adaptive):
    assert label_pool([[1, 0], [1, 0]], pytest.fail, checks=0, adaptive=adaptive).labels.tolist() == [1, 0]


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_no_more_labels_are_wrong_than_it_says(seed, adaptive):
    table, rng = votes(30, 80, 3, seed), np.random.default_rng(seed)
    truth = table[3].copy()
    truth[rng.choice(80, seed + 1, replace=False)] = 7  # a label that no classifier knows
    result = label_pool(table, truth.item, mistakes=seed + 1, adaptive=adaptive, seed=seed)
    assert 3 in result.survivors
    assert (result.labels != truth).sum() <= result.most_wrong <= (seed + 1 if adaptive else 80)
    assert np.array_equal(result.labels[list(result.queried)], truth[list(result.queried)])
    assert len(set(result.queried)) == len(result.queried)


def test_real_labels_that_no_tree_fits_are_refused_with_the_way_out():
    from sklearn.datasets import load_wine
    from sklearn.tree import DecisionTreeClassifier

    (pool, truth), rng = load_wine(return_X_y=True), np.random.default_rng(1)
    samples = [rng.choice(178, 30, replace=False) for _ in range(25)]
    table = np.array([DecisionTreeClassifier(random_state=0).fit(pool[s], truth[s]).predict(pool) for s in samples])
    fewest = (table != truth).sum(axis=1).min()
    for seed in range(3):
        with pytest.raises(fd.InputError, match=r"No classifier fits.*Set mistakes.*as known") as refusal:
            label_pool(table, truth.item, seed=seed)
    result = label_pool(table, truth.item, mistakes=fewest, known=refusal.value.observations)
    assert (result.labels != truth).sum() <= result.most_wrong <= fewest


def test_the_checks_bound_the_error_rate_without_any_assumption():
    table, truth = np.zeros((1, 500), int), np.arange(500) < 100
    clean = label_pool(table, lambda point: 0, checks=30)
    assert (len(clean.queried), clean.error_rate) == (30, pytest.approx(1 - 0.05 ** (1 / 30)))
    assert "above 9.5%" in clean.summary()
    rates = [label_pool(table, truth.item, mistakes=500, checks=30, delta=0.2, seed=s).error_rate for s in range(100)]
    assert 0.03 < np.mean(np.array(rates) < 0.2) < 0.25
    assert label_pool(table, truth.item, checks=0).error_rate == 1


def test_an_answer_is_not_cut_to_the_type_of_the_predictions():
    assert label_pool([["a", "b"]], ["a", "other"].__getitem__, mistakes=1).labels.tolist() == ["a", "other"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": lambda point: "1"}, "No classifier fits the labels: point '.' is '1'"),
        ({"label": lambda point: None}, "not missing"),
        ({"label": lambda point: pd.NA}, "not missing"),
        ({"label": lambda point: np.nan, "mistakes": 2}, "not missing"),
        ({"mistakes": -1}, "mistakes must be"),
        ({"checks": 0.5}, "checks must be"),
        ({"label": lambda point: 1, "adaptive": False, "delta": 1e-9}, "No classifier fits"),
        ({"label": lambda point: [0, 1]}, "one value"),
        ({"known": {0: 1, 1: 1}}, "No classifier fits"),
        ({"known": {9: 1}}, "no point '9'"),
        ({"known": [0, 1]}, "known must map"),
        ({"classifiers": [[0, 1], [0]]}, "differ in length"),
        ({"classifiers": [0, 1]}, "a row of predictions"),
        ({"classifiers": [["a", None], ["a", "b"]]}, "Classifier '0' has no prediction at '1'"),
        ({"classifiers": np.random.default_rng(0).random((300, 2))}, "not scores"),
        ({"classifiers": fd.LinearClass(np.eye(2))}, "must be a FiniteClass"),
        ({"adaptive": False, "exploration": lambda part: [1, 0, 0]}, "infinite V"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(fd.InputError, match=message):
        label_pool(**{"classifiers": np.eye(3), "label": lambda point: point == 0} | options)
