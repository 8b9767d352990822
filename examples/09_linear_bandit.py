# %% [markdown]
# # 9. A linear bandit: phased elimination
#
# Each phase pulls the surviving arms by a design, and drops those that clearly trail. A phase's length is proportional
# to its design's V, so a worse design costs more pulls of bad arms.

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
# ## Three sets of arms
#
# The cheating code, with a feature for each of its functions; arms in all directions; and a catalogue in which nearly
# every arm is a variant of the same one.

# %%
crowded = np.vstack([np.eye(5), [1, 0, 0, 0, 0] + 0.02 * spread[5:]])
problems = {"cheating code": fd.catalog.cheating_code(6).values.T, "spread arms": spread, "crowded arms": crowded}
horizon, seeds = 100_000, range(8)


def regret_curve(features, exploration, seed):
    means = features[:, seed % features.shape[1]]
    pull = simulators.gaussian_arms(means, noise=0.5, seed=seed)
    result = phased_elimination(fd.LinearClass(features), pull, horizon=horizon, noise=0.5, exploration=exploration)
    gaps = np.concatenate([np.full(len(rewards), means.max() - means[arm]) for arm, rewards in result.observations])
    return np.pad(gaps, (0, horizon - len(gaps)), constant_values=means.max() - means[result.best]).cumsum()


_, axes = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
pulls = np.geomspace(100, horizon, 60).astype(int)
for ax, (name, features) in zip(axes, problems.items()):
    for exploration, style in ("exact", "-"), ("greedy", "--"), ("uniform", ":"):
        curves = np.array([regret_curve(features, exploration, seed)[pulls - 1] for seed in seeds])
        mean, error = curves.mean(axis=0), curves.std(axis=0, ddof=1) / len(seeds) ** 0.5
        ax.semilogx(pulls, mean, style, label=exploration)
        ax.fill_between(pulls, mean - error, mean + error, alpha=0.2)
        print(f"{name}, {exploration}: regret {mean[-1]:.0f} ± {error[-1]:.0f}")
    ax.set(title=name, xlabel="pulls", ylabel="regret")
axes[0].legend()

# %% [markdown]
# The code is no help to a linear class: its span holds every function on the 64 arms, so V* is 64 whatever is done.
# Greedy is close to optimal on linear classes. Uniform exploration suffers only where the arms are lopsided.

# %%
plt.show()
