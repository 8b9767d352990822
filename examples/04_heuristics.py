# %% [markdown]
# # 4. How good is a heuristic?
#
# The paper gives three algorithms that only ever ask "which difference is hardest now, and where?". None of them
# knows how far it is from the optimum. With the exact answer at hand, we can see.
#
# The class is 150 logistic dose-response curves on 61 doses.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd

rng = np.random.default_rng(0)
doses = np.linspace(-6, 6, 61)
slopes, midpoints = rng.uniform(0.5, 3, 150), rng.uniform(-2, 2, 150)
functions = fd.catalog.generalised_linear(
    np.column_stack([np.ones(61), doses]), np.column_stack([-slopes * midpoints, slopes])
)
nu0 = 1e-4
best = fd.solve(functions, nu0=nu0)
print(f"V* = {best.value:.3f} on {len(best.support)} doses")

# %% [markdown]
# ## Five ways to take 300 steps
#
# Greedy and Frank-Wolfe add weight where the hardest difference peaks. That is not always where it is best measured,
# so they come close here, but nothing says that they must. An exact line search stalls at the first kink of V.
# The subgradient method sees the whole difference and converges, but only if its step is scaled: the printed one is far
# too long here. Every step is scored by weights that sum to 1.

# %%
designs = {
    "greedy": fd.greedy(functions, 300, nu0=nu0),
    "Frank-Wolfe": fd.frank_wolfe(functions, 300, nu0=nu0),
    "Frank-Wolfe, line search": fd.frank_wolfe(functions, 300, nu0=nu0, step_size="line_search"),
    "subgradient": fd.subgradient(functions, 300, nu0=nu0),
    "subgradient, printed step": fd.subgradient(functions, 300, nu0=nu0, step_size="printed"),
}
histories = {name: np.array([step.value for step in design.history]) for name, design in designs.items()}
for name, values in histories.items():
    print(f"{name:26} V = {values[-1]:7.3f} at the last step, and {values.min():.3f} at the best")

fd.plots.convergence(histories, optimum=best.value)

# %% [markdown]
# ## A heuristic's own bound
#
# The hard differences that a heuristic met make a small game, whose value no design can beat. So even without
# solving we get a bracket, and the independent checker accepts it.

# %%
print(fd.verify(functions, designs["greedy"]))

# %% [markdown]
# ## Thinning a design
#
# Lemma 4.1: about $V \log(\text{pairs})$ independent draws from any design keep its V within a factor of 4. The
# guarantee is cautious, and far fewer draws usually do.

# %%
uniform = np.ones(61)
needed, value = fd.draws_needed(functions, uniform, nu0=nu0), fd.evaluate(functions, uniform, nu0=nu0).value
for draws in 10, 30, needed:
    values = [fd.sparsify(functions, uniform, draws, nu0=nu0, seed=seed).value for seed in range(5)]
    print(f"{draws:4} draws: V is {min(values) / value:.2f} to {max(values) / value:.2f} times the uniform design's")
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Write a heuristic of your own, such as weights in proportion to the curves' variance, and score it with
#    `fd.compare`.
# 2. Give Frank-Wolfe `step_size=lambda t: 2 / (t + 2)`. Is it nearer to the optimum after 30 steps? After 300?
