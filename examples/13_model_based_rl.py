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
    posterior_sampling,
    regret_condition_number,
    simulators,
)

tiles = ["SFFFFHFFFFFHHFFG"[:hole] + "H" + "SFFFFHFFFFFHHFFG"[hole + 1 :] for hole in (1, 2, 4, 6, 8, 9, 10, 13)]
maps = [[text[row : row + 4] for row in range(0, 16, 4)] for text in tiles]
lakes = [gymnasium.make("FrozenLake-v1", desc=rows, success_rate=0.8) for rows in maps]
problems = {
    "cheating code": simulators.cheating_code(6),
    "FrozenLake, one unknown hole": [MDP.from_gymnasium(lake, horizon=8) for lake in lakes],
}
for name, members in problems.items():
    models = ModelClass(members)
    print(f"{name}: {models}, regret F-condition number {regret_condition_number(models, 0, nu0=1e-4).value:.2f}")
print(model_e2d(models, lakes[3], episodes=40).summary(3))

# %% [markdown]
# ## Exact, greedy and uniform designs, and a rival
#
# Posterior sampling runs the optimal policy of a model drawn by its likelihood. All are scored by the mean regret of
# their distribution p over the episodes, and each run shuffles the actions. A design for one reference model needs few
# policies, so greedy takes only 12 steps.

# %%
explorations = {"exact": "exact", "greedy": partial(fd.greedy, steps=12, nu0=1e-4), "uniform": "uniform"}
methods = {
    f"{name}, {label}": partial(algorithm, exploration=exploration)
    for name, algorithm in [("E2D", model_e2d), ("inverse gaps", inverse_gap_weighting)]
    for label, exploration in explorations.items()
}
methods["posterior sampling"] = posterior_sampling
seeds = range(6)


def regrets(members, seed):
    members = simulators.shuffle_actions(members, seed=seed)
    models = ModelClass(members)
    truth = (1 + seed * 37) % len(models)
    world = simulators.Simulator(members[truth])
    return [models.regrets[truth] @ run(models, world, episodes=40, seed=seed).mixture for run in methods.values()]


_, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained", sharey=True)
for ax, (name, members) in zip(axes, problems.items()):
    table = np.array([regrets(members, seed) for seed in seeds])
    mean = table.mean(axis=0)
    error = table.std(axis=0, ddof=1) / len(seeds) ** 0.5
    ax.barh(list(methods), mean, xerr=error, color=["C0", "C1", "C2"] * 2 + ["grey"])
    ax.set(title=name, xlabel="regret an episode")
    for row in zip(methods, mean, error):
        print(f"{name}, " + "{}: {:.3f} ± {:.3f}".format(*row))
axes[0].invert_yaxis()
plt.show()

# %% [markdown]
# ## Who wins
#
# On the cheating code, E2D with the exact program wins, because it weighs all the plausible models at once and so finds
# the code. But it is not charged for its tries, as its rivals are. Inverse-gap weighting designs for one reference
# model, whose quickest test is its own arm, and is no better than posterior sampling. On the lake, posterior sampling
# ties with E2D, and has a tenth of the regret of inverse-gap weighting.

# %% [markdown]
# ## Exercises
#
# 1. Charge E2D for the episodes that it `played`. Does it still win on the code?
# 2. Give `inverse_gap_weighting` a `gamma` of 10,000. What happens to its regret on the lake?
