"""The interactive algorithms: the time of a round as the rounds grow tenfold, and large problems."""

from functools import partial

import numpy as np
from tables import classifiers
from timing import duration, main, report, timed

import fdesign_cvx as fd
from fdesign_cvx import applications
from fdesign_cvx.applications import simulators


def eliminate(features, horizon):
    """The best two arms tie, so that the whole horizon is spent."""
    means = features[:, 0]
    features = np.vstack([features, np.r_[means.max(), -features[means.argmax(), 1:]]])
    applications.phased_elimination(fd.LinearClass(features), simulators.gaussian_arms(features[:, 0]), horizon=horizon)


def label(table, asked):
    """Every classifier but the true one says yes to a point of its own, so each takes a label to rule out."""
    applications.label_pool(table[: asked + 1], lambda point: 0, exploration="uniform")


def contextual(algorithm, means, rounds):
    world, functions = simulators.ContextualBandit(means[0]), [fd.FiniteClass(part) for part in means.swapaxes(0, 1)]
    algorithm(functions, world.observe, world.pull, rounds=rounds)


def episodic(algorithm, candidates, truth, episodes):
    algorithm(candidates, simulators.Simulator(truth), episodes=episodes)


def rounds():
    """The baseline is the same run with a tenth of the rounds, so a ratio of 1 or more means flat."""
    rng = np.random.default_rng(0)
    means, models = rng.random((50, 4, 10)), simulators.low_rank_mdps(30)
    q_functions, model_class = [model.q_values() for model in models], applications.ModelClass(models)
    runs = [
        ("phased_elimination", 10**6, partial(eliminate, rng.normal(size=(200, 5)))),
        ("label_pool", 50, partial(label, np.eye(501, 500, -1))),
        ("contextual_exploration", 2000, partial(contextual, applications.contextual_exploration, means)),
        ("contextual_e2d", 500, partial(contextual, applications.contextual_e2d, means)),
        ("thompson_sampling", 500, partial(episodic, applications.thompson_sampling, q_functions, models[3])),
        ("model_e2d", 300, partial(episodic, applications.model_e2d, model_class, models[3])),
        ("inverse_gap_weighting", 300, partial(episodic, applications.inverse_gap_weighting, model_class, models[3])),
    ]
    for name, few, run in runs:
        short, long = timed(partial(run, few), 2)[0], timed(partial(run, 10 * few))[0]
        job, note = f"A round of `{name}`, of {10 * few:,}", f"{duration(long)} in all"
        report(job, long / (10 * few), f"a round of {few:,}", short / few, note)


def large():
    rng = np.random.default_rng(1)
    models, table = simulators.low_rank_mdps(500), classifiers(3000, 10_000, rng)
    q_functions, means = [model.q_values() for model in models], rng.random((200, 10, 20))
    jobs = {
        "`phased_elimination`: 200,000 arms, 20 features, 10,000,000 pulls": partial(
            eliminate, rng.normal(size=(200_000, 20)), 10**7
        ),
        "`label_pool`: 3,000 classifiers, 10,000 points": partial(applications.label_pool, table, table[5].item),
        "`contextual_e2d`: 200 functions, 10 contexts, 20 actions, 1,000 rounds": partial(
            contextual, applications.contextual_e2d, means, 1000
        ),
        "`contextual_e2d`: 200 functions, 500 contexts, 20 actions, 1,000 rounds": partial(
            contextual, partial(applications.contextual_e2d, gamma=10), rng.random((200, 500, 20)), 1000
        ),
        "`thompson_sampling`: 500 functions, 50 actions, 1,000 episodes": partial(
            episodic, applications.thompson_sampling, q_functions, models[0], 1000
        ),
        "`model_e2d`: 100 models, 150 policies, 1,000 episodes": partial(
            episodic, applications.model_e2d, applications.ModelClass(models[:100]), models[0], 1000
        ),
    }
    for job, run in jobs.items():
        report(job, timed(run)[0])


if __name__ == "__main__":
    main(rounds, large)
