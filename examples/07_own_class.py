# %% [markdown]
# # 7. A class of your own
#
# A solver asks a class one question: under these weights, which differences are hardest? Answer it, and `solve`,
# `plan`, `evaluate` and the heuristics all work.
#
# Our class is the unit ball of a kernel $K$: the functions $f = Kc$ with $c^\top K c \le 1$. Its differences fill the
# ball of radius 2, and the hardest lie on its surface. There $\nu_0 = (\nu_0 / 4) c^\top K c$, so V at a target is a
# ratio of two quadratic forms in $c$, and one linear solve gives the hardest $c$ for every target.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd


class KernelBall(fd.FunctionClass):
    """The functions of norm at most 1 under a kernel."""

    takes_functional = False  # nu0 is a number

    def __init__(self, x, kernel):
        super().__init__(x.tolist())
        self.gram = kernel(x[:, None], x)

    def hardest(self, weights, nu0):
        if nu0 == 0:
            raise fd.InputError("A KernelBall needs nu0 > 0.")
        c = np.linalg.inv(weights[:, None] * self.gram + nu0 / 4 * np.eye(len(weights)))  # a column for each target
        h = self.gram @ c
        return fd.Differences.of((2 * h / np.sqrt((c * h).sum(axis=0))).T, nu0)


def matern(a, b):
    distance = np.abs(a - b) / 0.3
    return (1 + distance) * np.exp(-distance)


x = np.linspace(0, 1, 61)
functions = KernelBall(x, matern)
design = fd.solve(functions, nu0=1e-2, tol=1e-4)
print(design.summary(rows=5))

# %% [markdown]
# ## Test it against something independent
#
# The solver believes `hardest`, and `verify` can check only the arithmetic. But this ball is also a linear class, whose
# features are a square root of the kernel, and that is solved by other code.

# %%
same = fd.solve(fd.LinearClass(2 * np.linalg.cholesky(functions.gram)), nu0=1e-2)
print(f"V = {design.value:.4f}; as a linear class, {same.value:.4f}; verified: {fd.verify(functions, design).holds}")

# %% [markdown]
# ## The other verbs come free

# %%
plan = fd.plan(functions, 8, nu0=1e-2)
print(plan)
print(f"Eight greedy steps: V = {fd.greedy(functions, 8, nu0=1e-2).value:.4f}")

_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
design.plot(ax=left).set_title("The optimal weights", loc="right")
fd.evaluate(functions, plan).plot(optimum=design.value, ax=right).set_title("V under the plan of 8 runs", loc="right")
left.set_xlabel("x")
right.set_xlabel("x")
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Return only the first row from `hardest`. Which bound is then wrong, and which of the checks above notices?
# 2. Give the class a method `draw(count, seed=0)` that returns a `FiniteClass` of random members, and call
#    `fd.held_out_error`.
# 3. Plan for `fd.LinearClass.from_kernel(functions.gram, x)`. With which `nu0` does it have the same V?
