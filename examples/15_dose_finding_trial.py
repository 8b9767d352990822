# %% [markdown]
# # 15. A dose-finding trial with rival shapes and a binary endpoint
#
# Each of 240 patients gets one dose between 0 and 100 mg, and either responds or does not. About 20% respond to placebo
# and about 60% to a high dose, but the shape in between is unknown. Everything here is simulated.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd


def linear(dose, base, top):
    return base + top * dose / 100


doses = np.arange(0, 101, 5.0)
binary = fd.noise.Bernoulli()
ends = {"base": (0.15, 0.25), "top": (0.3, 0.5)}
rivals = {
    "Emax": (fd.catalog.emax, ends | {"half": (5, 40)}),
    "logistic": (fd.catalog.logistic, ends | {"half": (35, 65), "width": (8, 15)}),
    "linear": (linear, ends),
}
shapes = fd.ParametricClass.from_rivals(rivals, doses)

# %% [markdown]
# ## The arms
#
# Criterion I minimises the variance of the fitted response rate, averaged over the doses, the three shapes and their
# parameters. The trial can have at most five arms, of at least 20 patients.

# %%
plan = fd.plan(shapes, 240, criterion="I", noise=binary, max_points=5, min_per_point=20)
print(plan)

# %% [markdown]
# ## Beside the usual plans
#
# Equal arms do nearly as well, if there are five. A plan for one guess at an Emax curve has three doses, so it cannot
# fit the logistic curve at all.

# %%
guess = {"base": 0.2, "top": 0.4, "half": 20}
emax = fd.LinearClass.from_model(fd.catalog.emax, doses, guess)
others = {
    "this plan": plan.counts,
    "five equal arms": dict.fromkeys([0, 25, 50, 75, 100], 48),
    "best for one Emax curve": fd.plan(emax, 240, criterion="D", noise=binary, max_points=3).counts,
}
for name, counts in others.items():
    print(f"{name}: {fd.evaluate(shapes, counts, criterion='I', noise=binary).efficiency:.0%} efficient")

# %% [markdown]
# ## What the trial can tell
#
# If the curve is that Emax guess, 240 patients outline it, but hardly place its ED50. The sponsor also asks
# how many patients give the response rate to within a standard error of 0.05 at every dose.

# %%
print(fd.diagnose(emax, plan.counts, noise=binary).parameters)
print(fd.runs_needed(emax, 0.05, noise=binary).counts.sum(), "patients")

# %% [markdown]
# ## The trial, and its band
#
# The band holds every curve, of any of the three shapes, that fits the responses nearly as well as the best.

# %%
rng = np.random.default_rng(0)
truth = fd.catalog.emax(doses, base=0.22, top=0.42, half=14)
given = np.repeat(doses, plan.counts)
responded = rng.binomial(1, np.repeat(truth, plan.counts))
band = fd.confidence_band(shapes, given, responded, noise=binary)
print(band.summary(rows=3))
print("The band covers the truth:", band.covers(truth))

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
plan.plot(shapes, ax=left).set(title="Rival curves, and the arms", ylabel="response rate")
band.plot(ax=right).plot(doses, truth, "k--", label="truth")
right.set(title="The fit, and its 95% band", ylabel="response rate")
right.legend()
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Allow only four arms. Which dose goes, and what does it cost?
# 2. Plan for the Emax shape alone, and `evaluate` that plan on all three.
# 3. Halve the standard error that the sponsor asks for. Guess the number of patients before you run it.
