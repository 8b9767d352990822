# %% [markdown]
# # 9. A bandit: phased elimination
#
# Each phase pulls arms by a design, and drops those that clearly trail. A phase's length is proportional to its
# design's V, so a worse design costs more pulls of bad arms.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd
from fdesign_cvx.applications import phased_elimination, simulators

rng = np.random.default_rng(0)
spread = rng.normal(size=(200, 5))
spread /= np.linalg.norm(spread, axis=1, keepdims=True)
pull = simulators.gaussian_arms(spread @ [1, 0, 0, 0, 0])
print(phased_elimination(fd.LinearClass(spread), pull, horizon=100_000).summary(5))

# %% [markdown]
# ## The rivals
#
# LinUCB pulls the arm with the highest upper confidence limit. Posterior sampling draws a row of the table by its
# likelihood, and pulls that row's best arm. To save time, LinUCB repeats a choice for a fiftieth of the pulls so far.

# %%
noise = 0.5


def lin_ucb(features, pull, horizon, seed):
    information = noise**2 * np.eye(features.shape[1])  # for coefficients of length up to 1
    moments = np.zeros(features.shape[1])
    played = []
    while len(played) < horizon:
        radius = noise * (1 + np.sqrt(np.linalg.slogdet(information / noise**2)[1] + 2 * np.log(20)))
        scaled = np.linalg.solve(information, features.T).T
        arm = np.argmax(scaled @ moments + radius * np.sqrt(np.vecdot(scaled, features)))
        rewards = pull(arm, 1 + len(played) // 50)
        information += len(rewards) * np.outer(features[arm], features[arm])
        moments += rewards.sum() * features[arm]
        played += [arm] * len(rewards)
    return played


def posterior_sampling(table, pull, horizon, seed):
    rng = np.random.default_rng(seed + 100)
    log_likelihoods = np.zeros(len(table))
    played = []
    for _ in range(horizon):
        arm = table[np.argmax(log_likelihoods + rng.gumbel(size=len(table)))].argmax()
        log_likelihoods -= (table[:, arm] - pull(arm, 1)) ** 2 / (2 * noise**2)
        played.append(arm)
    return played


# %% [markdown]
# ## Three sets of arms
#
# The cheating code, as a table of 128 functions; arms in all directions; and a catalogue in which nearly every arm is
# a variant of the same one. Each run shuffles the arms. Greedy sits out the code, where it is slow and, like uniform
# exploration, tries every arm (example 5).

# %%
seeds = range(8)
code = fd.catalog.cheating_code(7).values
crowded = np.vstack([np.eye(5), [1, 0, 0, 0, 0] + 0.02 * spread[5:]])


def elimination(kind, exploration):
    def run(table, pull, horizon, seed):
        result = phased_elimination(kind(table), pull, horizon=horizon, noise=noise, exploration=exploration)
        played = np.concatenate([[arm] * len(rewards) for arm, rewards in result.observations])
        return np.pad(played, (0, horizon - len(played)), constant_values=result.best)

    return run


def regrets(method, table, horizon, seed):
    rng = np.random.default_rng(seed)
    if table is code:
        table = rng.permutation(table, axis=1)
        means = rng.choice(table)
    else:
        table = rng.permutation(table)
        means = table[:, seed % 5]
    played = method(table, simulators.gaussian_arms(means, noise=noise, seed=seed), horizon, seed)
    return np.cumsum(means.max() - means[played[:horizon]])


on_table = {way: elimination(fd.FiniteClass, way) for way in ("exact", "uniform")}
on_features = {way: elimination(fd.LinearClass, way) for way in ("exact", "greedy", "uniform")}
problems = {
    "cheating code": (code, 1000, on_table | {"posterior sampling": posterior_sampling}),
    "spread arms": (spread, 50_000, on_features | {"LinUCB": lin_ucb}),
    "crowded arms": (crowded, 50_000, on_features | {"LinUCB": lin_ucb}),
}
styles = {"exact": "C0-", "greedy": "C1--", "uniform": "C2:"}

_, axes = plt.subplots(1, 3, figsize=(11, 4.2), layout="constrained")
for ax, (name, (table, horizon, methods)) in zip(axes, problems.items()):
    pulls = np.linspace(1, horizon, 200).astype(int)
    for label, method in methods.items():
        curves = np.array([regrets(method, table, horizon, seed)[pulls - 1] for seed in seeds])
        mean = curves.mean(axis=0)
        error = curves.std(axis=0, ddof=1) / len(seeds) ** 0.5
        (line,) = ax.plot(pulls, mean, styles.get(label, "k-."), label=label)
        ax.fill_between(pulls, mean - error, mean + error, color=line.get_color(), alpha=0.2)
        print(f"{name}, {label}: regret {mean[-1]:.0f} ± {error[-1]:.0f}")
    ax.set(title=name, xlabel="pulls", ylabel="regret")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2, frameon=False)
plt.show()

# %% [markdown]
# ## Who wins
#
# On the cheating code the exact design wins: it reads the code, whose arms cannot be the best, and so no rival pulls
# them on purpose. On spread arms LinUCB wins by a factor of seven, and the design hardly matters. On crowded arms only
# uniform exploration loses.

# %% [markdown]
# ## Exercises
#
# 1. Give the code five bits in place of seven. Does the exact design still win?
# 2. Elimination names the arms that it has not ruled out. Which are left after 100,000 pulls, and after a million?
