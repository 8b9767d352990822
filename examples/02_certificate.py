# %% [markdown]
# # 2. Reading a certificate
#
# A design's value shows that the optimum is at most that. Its certificate shows that the optimum is no less: it
# names a few pairs of functions that no design can tell apart well all at once. Checking it takes only arithmetic.

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import fdesign_cvx as fd

# Forty spectra, each with one peak of unknown place and width.
rng = np.random.default_rng(0)
wavelengths = np.arange(400, 701, 5)
values = np.exp(-(((wavelengths - rng.uniform(500, 600, (40, 1))) / rng.uniform(40, 70, (40, 1))) ** 2))
functions, nu0 = fd.FiniteClass(pd.DataFrame(values, columns=wavelengths)), 1e-4
design = fd.solve(functions, nu0=nu0)
print(design)

# %% [markdown]
# ## A mixture of pairs
#
# For a table, each witness is two row numbers, and the multipliers are their shares in the mixture.

# %%
pairs, shares = design.certificate.witnesses, design.certificate.multipliers
print(f"{len(pairs)} of the {40 * 39 // 2} pairs make the proof:")
print(pd.DataFrame(pairs, columns=["row", "against row"]).assign(share=shares))

# %% [markdown]
# ## Why it is a proof
#
# With the rows $A_{hx} = (\nu_0 + h(x)^2) / \max h^2$, any weights $w$ have $1 / V(w) = \min(Aw)$. A minimum is at
# most an average, so for the shares $\mu$,
#
# $$\frac{1}{V(w)} \le \mu A w \le \max(\mu A).$$
#
# The right side does not depend on $w$. Call $\mu A$ the score of each point: no design beats one over the best score.

# %%
h = values[pairs[:, 0]] - values[pairs[:, 1]]
scores = shares @ ((nu0 + h**2) / (h**2).max(axis=1, keepdims=True))
print(f"No design has V below {1 / scores.max():.6f}; this one has {design.value:.6f}")
assert np.isclose(1 / scores.max(), design.value)

# %% [markdown]
# The two bounds meet because each side answers the other. The design uses only points with the best score (left),
# and the mixture uses only pairs at which V is reached (right, where V at each point touches the optimum).

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
fd.plots.curves([scores], design.weights, wavelengths, ax=left).set(xlabel="wavelength", ylabel="score")
fd.evaluate(functions, design).plot(optimum=design.value, ax=right).set_xlabel("wavelength")

# %% [markdown]
# ## Let the checker do it
#
# `verify` recomputes both bounds from the table, with code that the solvers do not use. With `exact=True` it works
# in fractions, so not even rounding is left to trust.

# %%
bracket = fd.verify(functions, design, exact=True)
print(f"holds: {bracket.holds}; the bounds differ by {float(bracket.upper - bracket.lower):.1e}")

# %% [markdown]
# It does not take a design's word. Here the weights are swapped for uniform ones, while the claims stay.

# %%
forged = replace(design, weights=np.full(len(wavelengths), 1 / len(wavelengths)))
print(*fd.verify(functions, forged).problems, sep="\n")
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Give the same pairs equal shares. What bound do they prove? Why can no choice of shares prove a false one?
# 2. Solve with `tol=0.1`, and check that the optimum lies between that design's `lower_bound` and its `value`.
# 3. Solve for a table of only the rows that the certificate names. Why is the optimal V the same?
