# %% [markdown]
# # 16. Sampling times for a differential equation, with proportional error
#
# A drug is absorbed from the gut and eliminated by an enzyme that saturates, so its concentration has no formula. The
# assay's error is 10% of the concentration, and never below 0.05 mg/L. When should 12 blood samples be taken?
# Everything here is simulated.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.integrate import odeint

import fdesign_cvx as fd

DOSE = 100  # mg
SATURATION = 5  # mg/L, known from other studies


def concentration(hours, absorption, capacity, volume):
    def rates(state, _):
        gut, blood = state
        return [-absorption * gut, absorption * gut / volume - capacity * blood / (SATURATION + blood)]

    return odeint(rates, [DOSE, 0], np.r_[0, hours])[1:, 1]


hours = np.array([0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24])
ranges = {"absorption": (0.6, 3), "capacity": (0.6, 1.2), "volume": (8, 12)}
assay = fd.noise.Normal(sd=0.05, cv=0.1)

curves = fd.ParametricClass(concentration, hours, ranges)
plan = fd.plan(curves, 12, noise=assay)
print(plan)

# %% [markdown]
# The plan bounds the error of the whole curve, for every parameter value in the ranges. The model is interpolated over
# those ranges, so the equation is solved far less often than the search asks for a curve.
#
# ## What the noise changes
#
# A plan for a constant noise expects the peak to be measured as well as the tail. Each plan is scored here under the
# assay's real noise.

# %%
constant = fd.plan(curves, 12, noise=0.5)
spread = np.isin(hours, [0.5, 1, 2, 4, 12, 24]) * 2
for name, counts in {"this plan": plan.counts, "constant noise": constant.counts, "spread out": spread}.items():
    error = fd.evaluate(curves, counts, noise=assay).standard_error
    print(f"{name:15} largest standard error {error:.2f} mg/L")

# %% [markdown]
# ## One quantity in place of the curve
#
# If only the clearance at low concentrations matters, name it as the target. The samples move to the tail.


# %%
def clearance(capacity, volume):
    return capacity * volume / SATURATION


print(fd.plan(fd.ParametricClass(concentration, hours, ranges, targets={"clearance": clearance}), 12, noise=assay))

# %% [markdown]
# ## After the samples are in

# %%
truth = concentration(hours, absorption=1.4, capacity=0.9, volume=10.5)
measured = assay.sample(np.repeat(truth, plan.counts), np.random.default_rng(0))
band = fd.confidence_band(curves, np.repeat(hours, plan.counts), measured, noise=assay)
print(band)

ax = band.plot()
ax.plot(hours, truth, "k--", label="truth")
ax.set_ylabel("concentration (mg/L)")
ax.legend()
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Only one sample can be drawn at a time. Add `max_per_point=1`: how much does the largest standard error grow?
# 2. Plan with `criterion="D"`, and `diagnose` the plan. Which parameter has the largest relative error?
# 3. Count the calls of `concentration` that the first plan makes.
