# %% [markdown]
# # 6. Dose finding, from ranges to a second stage
#
# We expect a sigmoid Emax curve, but know its four parameters only roughly. We can afford 60 patients, on 6 of the
# doses 0, 1, ..., 100, and one response has a standard deviation of 0.1. Everything here is simulated.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd

doses, noise = np.arange(101.0), 0.1
ranges = {"base": (0, 0.2), "top": (0.4, 0.8), "half": (2, 60), "hill": (0.7, 4)}
functions = fd.ParametricClass(fd.catalog.sigmoid_emax, doses, ranges)

plan = fd.plan(functions, 60, noise=noise, max_points=6)
print(plan)
plan.plot(functions).set(ylabel="response", title="Curves from the ranges, and the patients at each dose")

# %% [markdown]
# The doses crowd towards zero, because a curve with a small `half` does all its rising there. The bound is for weights
# on any number of doses, so the gap to it is mostly the price of using only six.
#
# ## Beside the usual plans
#
# The classical plan is D-optimal for the model linearised at one guess, here the median of each range. That of `half`
# spans over a decade, so it counts as log-uniform. The table gives each plan's V, and its largest and its root mean
# square error over the doses, averaged over fresh curves from the ranges.

# %%
guess = {"base": 0.1, "top": 0.6, "half": 11, "hill": 2.35}
local = fd.plan(fd.LinearClass.from_model(fd.catalog.sigmoid_emax, doses, guess), 60, criterion="D", max_points=6)
table = fd.compare(functions, {"locally D-optimal": local}, runs=60, noise=noise, max_points=6)
print(table.loc[["plan", "locally D-optimal", "equally spaced"], ["value", "error", "rms"]].round(3))

# %% [markdown]
# ## The experiment, and its band
#
# The truth is a curve that the class never sampled. The fit is by least squares, and the band is the envelope of all
# the curves that fit nearly as well.

# %%
rng = np.random.default_rng(1)


def truth(dose):
    return fd.catalog.sigmoid_emax(dose, base=0.08, top=0.65, half=13.7, hill=2.6)


given = np.repeat(doses, plan.counts)
responses = rng.normal(truth(given), noise)
band = fd.confidence_band(functions, given, responses, noise=noise)
print(band.summary(rows=3))

# %% [markdown]
# ## A second stage
#
# `narrow` shrinks the ranges to what the responses allow. Sixty more patients, on up to two new doses, then go where
# the curves that are left still disagree.

# %%
left = fd.narrow(functions, given, responses, noise=noise)
second = fd.plan(left, 60, noise=noise, existing=plan.counts, max_points=8)
print(left, second, sep="\n")

more = np.repeat(doses, second.counts)
final = fd.confidence_band(functions, np.r_[given, more], np.r_[responses, rng.normal(truth(more), noise)], noise=noise)

_, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for ax, result in zip(axes, [band, final]):
    error = np.abs(result.estimate - truth(doses)).max()
    print(f"{result.runs} runs: error {error:.3f}, width {result.width:.3f}, covered: {result.covers(truth(doses))}")
    result.plot(ax=ax).plot(doses, truth(doses), "k--", label="truth")
    ax.set(title=f"After {result.runs} runs", ylabel="response", ylim=(-0.05, 0.9))
    ax.legend()
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Narrow `half` to `(9, 13)`. How far does the locally D-optimal plan now trail?
# 2. Plan with `criterion="I"`, which averages over the doses and the ranges. Compare `error` and `rms` again.
# 3. Take a truth with `half=90`, outside its range. Where does the fit land, and does the band still cover it?
