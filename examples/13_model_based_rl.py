# %% [markdown]
# # 13. Model-based reinforcement learning: E2D and inverse-gap weighting
#
# The class holds whole MDPs, and the design is over policies. Explorative E2D is judged on its recommendations alone;
# inverse-gap weighting pays for every episode that it runs.

# %%
from functools import partial

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd
from fdesign_cvx.applications import (
    MDP,
    ModelClass,
    inverse_gap_weighting,
    model_e2d,
    regret_condition_number,
    simulators,
)

codes = simulators.cheating_code(6)
tiles = ["SFFFFHFFFFFHHFFG"[:hole] + "H" + "SFFFFHFFFFFHHFFG"[hole + 1 :] for hole in (1, 2, 4, 6, 8, 9, 10, 13)]
maps = [[text[row : row + 4] for row in range(0, 16, 4)] for text in tiles]
lakes = [gymnasium.make("FrozenLake-v1", desc=rows, success_rate=0.8) for rows in maps]
problems = {
    "cheating code": (ModelClass(codes), [simulators.Simulator(model) for model in codes]),
    "FrozenLake, one unknown hole": (ModelClass([MDP.from_gymnasium(lake, horizon=8) for lake in lakes]), lakes),
}
for name, (models, _) in problems.items():
    print(f"{name}: {models}, regret F-condition number {regret_condition_number(models, 0, nu0=1e-4).value:.2f}")

# %% [markdown]
# ## Exact, greedy and uniform designs
#
# Both are scored by the mean regret of their distribution p over the episodes. A design for one reference model
# needs few policies, so greedy takes only 12 steps.

# %%
explorations = {"exact": "exact", "greedy": partial(fd.greedy, steps=12, nu0=1e-4), "uniform": "uniform"}
episodes, seeds = 40, range(6)


def regret(algorithm, models, environments, exploration, seed):
    truth = (1 + seed * 37) % len(models)
    result = algorithm(models, environments[truth], episodes=episodes, exploration=exploration, seed=seed)
    return models.regrets[truth] @ result.mixture


_, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for ax, (name, problem) in zip(axes, problems.items()):
    for shift, algorithm in (-0.2, model_e2d), (0.2, inverse_gap_weighting):
        table = np.array([[regret(algorithm, *problem, way, seed) for seed in seeds] for way in explorations.values()])
        mean, error = table.mean(axis=1), table.std(axis=1, ddof=1) / len(seeds) ** 0.5
        ax.bar(np.arange(3) + shift, mean, 0.4, yerr=error, label=algorithm.__name__)
        print(f"{name}, {algorithm.__name__}:", ", ".join(map("{} {:.3f} ± {:.3f}".format, explorations, mean, error)))
    ax.set(title=name, xticks=range(3), xticklabels=explorations, ylabel="regret an episode")
axes[1].legend()

# %% [markdown]
# E2D finds the code, because its program weighs all the plausible models at once. Inverse-gap weighting does not: its
# design is for one reference model, and the quickest test of that model is to try its own arm.

# %%
plt.show()
