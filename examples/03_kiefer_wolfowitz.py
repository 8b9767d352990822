# %% [markdown]
# # 3. Linear models, and the theorem of Kiefer and Wolfowitz
#
# For a model that is linear in $d$ features, V at a point $x$ is the variance of the prediction, $x^\top M^{-1} x$,
# where $M = \sum w_x x x^\top$ is the information matrix. The F-design is then the classical G-optimal design. The
# theorem says that its value is exactly $d$, and that the same weights maximise $\det M$: they are D-optimal too.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import fdesign_cvx as fd

cubic = fd.LinearClass.from_formula("x + I(x**2) + I(x**3)", fd.candidate_grid(x=np.linspace(-1, 1, 201)))
design = fd.solve(cubic)
print(design)
print(f"The D-optimal design has V = {fd.evaluate(cubic, fd.solve(cubic, criterion='D'), criterion='G').value:.5f}")

anywhere = fd.LinearClass.from_formula("x + I(x**2) + I(x**3)", fd.Region({"x": (-1, 1)}))
print(f"On the whole interval: {fd.solve(anywhere).support}; in theory the inner points are at ±{5**-0.5:.4f}")

# %% [markdown]
# ## The picture is the proof
#
# Under any weights, the weighted mean of the variance is $\mathrm{tr}(M^{-1} M) = d$, so its maximum is at least $d$.
# The optimal design's variance touches $d$ at its own points and stays below it elsewhere. Uniform weights overshoot.

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
design.plot(cubic, ax=left).set_title("The optimal weights", loc="right")
fd.evaluate(cubic, np.ones(201)).plot(optimum=4, ax=right).set_title("Uniform weights", loc="right")

# %% [markdown]
# ## Five criteria
#
# Each row is the design that is optimal for one criterion, and each column its efficiency under another. G and D
# agree, and the others do not.

# %%
designs = {criterion: fd.solve(cubic, criterion=criterion) for criterion in "GDAEI"}
efficiencies = {
    judge: {name: best.value / fd.evaluate(cubic, other, criterion=judge).value for name, other in designs.items()}
    for judge, best in designs.items()
}
print(pd.DataFrame(efficiencies).round(3))

# %% [markdown]
# ## Where the theorem stops
#
# It needs `nu0 = 0`, no constraints, and the points themselves as the targets. With a ridge, three points are enough
# to part G from D. So the package always solves the criterion that was asked for.

# %%
three = fd.LinearClass([[1, 2], [2, 0], [2, 1]])
for criterion in "DG":
    best = fd.solve(three, criterion=criterion, nu0=2)
    print(f"{criterion}: weights {best.weights.round(4)}, V = {fd.evaluate(three, best, criterion='G').value:.5f}")

# %% [markdown]
# ## Two factors, and the geometry behind it all
#
# A quadratic surface on a square has six features, and its design is a 3 x 3 grid with unequal weights (left).
#
# The bound $x^\top M^{-1} x \le d$ says that an ellipsoid holds every feature vector. It is the smallest that does,
# and the design sits where it touches them. That is how `enclosing_ellipsoid` works (right).

# %%
levels = np.linspace(-1, 1, 21)
surface = fd.LinearClass.from_formula("a * b + I(a**2) + I(b**2)", fd.candidate_grid(a=levels, b=levels))
_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
fd.solve(surface).plot(surface, ax=left)

cloud = np.random.default_rng(0).normal(size=(300, 2)) @ [[2, 1], [0, 1]]
ellipse = fd.enclosing_ellipsoid(cloud)
angles = np.linspace(0, 2 * np.pi, 200)
circle = np.column_stack([np.cos(angles), np.sin(angles)])
fd.plots.plane({"x": cloud[:, 0], "y": cloud[:, 1]}, ellipse.design.weights, ax=right)
right.plot(*(ellipse.center + circle @ np.linalg.inv(np.linalg.cholesky(ellipse.shape))).T)
print(ellipse)
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Solve for a polynomial of degree 5. Check that the inner points are near the roots of the derivative of the
#    Legendre polynomial of that degree.
# 2. Give the cubic `targets=fd.candidate_grid(x=[1.5])`. Where do the weights go, and is V still 4?
# 3. Move the candidates to run from 0 to 200. Which of the five designs change, apart from that move?
