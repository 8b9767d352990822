# %% [markdown]
# # 1. The F-design by bisection, step by step
#
# We will measure an unknown curve at a few points, and must then predict it everywhere. All we know is that it is a
# row of a table. Two rows are dangerous if they look alike where we measure and differ somewhere else. For weights
# $w$ on the points, the F-condition number is the worst such case over the differences $h$ of two rows:
#
# $$V(w) = \max_h \frac{\max_x h(x)^2}{\nu_0 + \sum_x w_x h(x)^2}$$
#
# The F-design minimises V. We find it here with a few lines of cvxpy, and then with the package.

# %%
from itertools import combinations

import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import fdesign_cvx as fd

times = np.linspace(0, 10, 21)
values = np.array([height * np.exp(-rate * times) for height in (0.8, 1, 1.2) for rate in (0.1, 0.2, 0.4, 0.8)])
nu0 = 1e-4

# %% [markdown]
# ## For a fixed t, "V is at most t" is linear in the weights
#
# Give each difference the row $A_{hx} = (\nu_0 + h(x)^2) / \max h^2$. The weights sum to 1, so $V(w) = 1 / \min(Aw)$,
# and $V(w) \le t$ says $Aw \ge 1 / t$.

# %%
differences = np.array([f - g for f, g in combinations(values, 2)])
A = (nu0 + differences**2) / (differences**2).max(axis=1, keepdims=True)


def condition_number(weights):
    return 1 / (A @ weights).min()


uniform = np.full(len(times), 1 / len(times))
print(f"{len(A)} differences; uniform weights have V = {condition_number(uniform):.4f}")

# %% [markdown]
# ## Bisect on t
#
# Solvers are unreliable at the very edge of feasibility, which is where bisection leads. So we ask for the largest
# slack in $Aw \ge 1 / t$, which always exists, and look at its sign.

# %%
weights, slack, level = cp.Variable(len(times), nonneg=True), cp.Variable(), cp.Parameter()
program = cp.Problem(cp.Maximize(slack), [A @ weights >= level + slack, cp.sum(weights) == 1])

low, high = 1 / A.max(), condition_number(uniform)
while high > 1.001 * low:
    t = (low * high) ** 0.5
    level.value = 1 / t
    feasible = program.solve(solver="CLARABEL") >= 0
    low, high = (low, t) if feasible else (t, high)
    print(f"t = {t:.4f} is {'feasible' if feasible else 'infeasible':10}  {low:.4f} <= V* <= {high:.4f}")

# %% [markdown]
# ## The same in the package
#
# `method="bisection"` adds two things. It never builds `A`, but adds differences to the program as it finds them
# violated. And it moves an end of the interval only when a bound recomputed from the table proves it.

# %%
functions = fd.FiniteClass(pd.DataFrame(values, columns=times))
design = fd.solve(functions, nu0=nu0, method="bisection")
print(design)
assert low <= design.value <= high

steps = pd.DataFrame(design.history)
print(steps[["t", "verdict"]].head(8))

_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
fd.plots.convergence({"t": steps["t"]}, optimum=design.value, ax=left)
design.plot(functions, ax=right).set_xlabel("time")

# %% [markdown]
# ## A shortcut
#
# The weights with the largest slack are the same for every t: they maximise $\min(Aw)$. So one linear program is
# enough, and $1 / V^\star$ is the value of the matrix game $A$. The default method solves that game directly. Its
# other player supplies a proof, which is the next example's subject.

# %%
print(f"bisection: {design.value:.6f}; the game: {fd.solve(functions, nu0=nu0).value:.6f}")
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Write that one linear program in cvxpy, and check its value against `design.value`.
# 2. Raise `nu0` to 0.01, and then to 1. Why does $V^\star$ fall, and where do the weights go?
# 3. Add the rows `values + 0.5`, and then a row that differs from the first at one time only.
#    Which changes the design more, and why?
