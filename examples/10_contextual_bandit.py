# %% [markdown]
# # 10. A contextual bandit: explore, then commit
#
# Each round shows a context and pays for one action. Only the final policy is judged. One algorithm explores each
# context by its F-design and fits by least squares; Explorative E2D solves a linear program at its current estimate.

# %%
from functools import cache

import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd
from fdesign_cvx.applications import contextual_e2d, contextual_exploration, simulators

code = fd.catalog.cheating_code(7).values
peaks = np.random.default_rng(0).random((60, 2, 1))
# Mean rewards by function, context and action. The second context of the code renumbers the functions.
problems = {
    "cheating code": np.stack([code, code[::-1]], axis=1),
    "smooth peaks": 0.1 + 0.8 * np.exp(-20 * (np.linspace(0, 1, 30) - peaks) ** 2),
}
classes = {name: [fd.FiniteClass(table) for table in means.swapaxes(0, 1)] for name, means in problems.items()}
world = simulators.ContextualBandit(problems["smooth peaks"][7])
print(contextual_exploration(classes["smooth peaks"], world.observe, world.pull, rounds=5000))

# %% [markdown]
# ## Exact, greedy and uniform designs
#
# `exploration` also takes a function from a class to a design. Caching it shares the designs between the runs.

# %%
explorations = {
    "exact": cache(lambda functions: fd.solve(functions, nu0=1e-3)),
    "greedy": cache(lambda functions: fd.greedy(functions, 400, nu0=1e-3)),
    "uniform": "uniform",
}


def regrets(algorithm, name, exploration, rounds, seeds):
    for seed in range(seeds):
        world = simulators.ContextualBandit(problems[name][seed * 37 % len(problems[name])], seed=seed)
        options = {"rounds": rounds, "exploration": exploration, "seed": seed}
        yield world.regret(algorithm(classes[name], world.observe, world.pull, **options).policy)


_, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
budgets, seeds = [10, 30, 90], 16
for ax, name in zip(axes, problems):
    for (label, exploration), style in zip(explorations.items(), ["o-", "^--", "s:"]):
        table = np.array([list(regrets(contextual_exploration, name, exploration, n, seeds)) for n in budgets])
        mean, error = table.mean(axis=1), table.std(axis=1, ddof=1) / seeds**0.5
        ax.errorbar(budgets, mean, error, fmt=style, label=label)
        print(f"{name}, {label}: regret {mean[-1]:.3f} ± {error[-1]:.3f} after {budgets[-1]} rounds")
    ax.set(title=name, xlabel="rounds", ylabel="regret of the policy", ylim=0)
axes[0].legend()

# %% [markdown]
# ## Explorative E2D
#
# Its policy is the mean of every round's recommendation, the early and ignorant ones included.

# %%
for name in problems:
    print(f"{name}, E2D: regret {next(regrets(contextual_e2d, name, 'exact', 90, 1)):.3f} in one run of 90 rounds")
plt.show()
