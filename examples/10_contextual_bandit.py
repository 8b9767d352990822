# %% [markdown]
# # 10. A contextual bandit: explore, then commit
#
# Each round shows a context and pays for one action. Only the final policy is judged. One algorithm explores each
# context by its F-design and fits by least squares; Explorative E2D solves a linear program at its current estimate.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.neighbors import KNeighborsRegressor

import fdesign_cvx as fd
from fdesign_cvx.applications import contextual_e2d, contextual_exploration, simulators

code = fd.catalog.cheating_code(7).values
peaks = np.random.default_rng(0).random((60, 2, 1))
# Mean rewards by function, context and action. The second context of the code renumbers the functions.
problems = {
    "cheating code": np.stack([code, code[::-1]], axis=1),
    "smooth peaks": 0.1 + 0.8 * np.exp(-20 * (np.linspace(0, 1, 30) - peaks) ** 2),
}
classes = [fd.FiniteClass(table) for table in problems["smooth peaks"].swapaxes(0, 1)]
world = simulators.ContextualBandit(problems["smooth peaks"][7])
print(contextual_exploration(classes, world.observe, world.pull, rounds=5000))

# %% [markdown]
# ## Your own regression, in contexts that are not listed
#
# The context is a number, and the best of 11 doses equals it. A polynomial in the dose guides the exploration, and a
# scikit-learn estimator does the fitting.

# %%
rng = np.random.default_rng(0)
doses = np.linspace(0, 1, 11)
result = contextual_exploration(
    lambda context: fd.LinearClass(np.vander(doses, 6), points=doses.round(1).tolist()),
    rng.random,
    lambda context, dose: np.exp(-10 * (dose - context) ** 2),
    rounds=200,
    regressor=KNeighborsRegressor(3),
    features=lambda context: np.column_stack([doses, np.full(11, context)]),
)
print({context: result.act(context) for context in (0.1, 0.5, 0.9)})

# %% [markdown]
# ## Exact, greedy and uniform designs, and a rival
#
# Posterior sampling draws a function by its likelihood and plays its best action; its policy is that of the likeliest.
# Each run shuffles the actions.

# %%
budgets = [10, 30, 90]
seeds = range(12)


def posterior_sampling(means, world, rounds, seed):
    rng = np.random.default_rng(seed + 100)
    likelihoods = np.ones(len(means))
    for _ in range(rounds):
        context = world.observe()
        action = means[rng.choice(len(means), p=likelihoods / likelihoods.sum()), context].argmax()
        chances = means[:, context, action]
        likelihoods *= chances if world.pull(context, action) else 1 - chances
    return np.eye(means.shape[2])[means[likelihoods.argmax()].argmax(axis=1)]


def regrets(means, seed):
    """Return each method's regret at each budget."""
    means = np.random.default_rng(seed).permutation(means, axis=2)
    classes = [fd.FiniteClass(table) for table in means.swapaxes(0, 1)]
    world = simulators.ContextualBandit(means[seed * 37 % len(means)], seed=seed)

    def policies(algorithm, exploration):
        options = {"exploration": exploration, "seed": seed}
        return [algorithm(classes, world.observe, world.pull, rounds=n, **options).policy for n in budgets]

    # `exploration` also takes a function from a class to a design, so the budgets can share theirs.
    exact = {part: fd.solve(part, nu0=1e-3) for part in classes}
    greedy = {part: fd.greedy(part, 256, nu0=1e-3, seed=seed) for part in classes}
    found = {
        "exact": policies(contextual_exploration, exact.get),
        "greedy": policies(contextual_exploration, greedy.get),
        "uniform": policies(contextual_exploration, "uniform"),
        "posterior sampling": [posterior_sampling(means, world, n, seed) for n in budgets],
    }
    return {label: [world.regret(policy) for policy in row] for label, row in found.items()}


_, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for ax, (name, means) in zip(axes, problems.items()):
    runs = [regrets(means, seed) for seed in seeds]
    for label, style in zip(runs[0], ["o-", "^--", "s:", "kx-."]):
        table = np.array([run[label] for run in runs])
        mean = table.mean(axis=0)
        error = table.std(axis=0, ddof=1) / len(seeds) ** 0.5
        ax.errorbar(budgets, mean, error, fmt=style, label=label)
        print(f"{name}, {label}: regret {mean[-1]:.3f} ± {error[-1]:.3f} after {budgets[-1]} rounds")
    ax.set(title=name, xlabel="rounds", xticks=budgets, ylabel="regret of the policy", ylim=0)
axes[1].legend()

# %% [markdown]
# ## Explorative E2D
#
# Its policy is the mean of its recommendations, the early and ignorant ones included.

# %%
world = simulators.ContextualBandit(problems["smooth peaks"][7])
policy = contextual_e2d(classes, world.observe, world.pull, rounds=90).policy
print(f"smooth peaks, E2D: regret {world.regret(policy):.3f} in one run of 90 rounds")
plt.show()

# %% [markdown]
# ## Who wins
#
# On the cheating code the exact design wins, with posterior sampling close behind. On smooth peaks posterior sampling
# learns soonest, and by 90 rounds no method is clearly ahead. E2D trails, since its early recommendations count.

# %% [markdown]
# ## Exercises
#
# 1. Give E2D 900 rounds. How far does its regret fall?
# 2. Replace the nearest neighbours by scikit-learn's `LinearRegression`. Why does every context get the same dose?
