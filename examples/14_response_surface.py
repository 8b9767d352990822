# %% [markdown]
# # 14. A cake in twenty-four bakes
#
# A bakery wants the tallest cake. It can set the oven, the baking time and the sugar, and has two flours. The oven
# takes long to settle, so each heating serves four bakes; and hot and long together burn the cake. No textbook
# plan fits.
#
# The heights here are simulated.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd

region = fd.Region(
    {"oven": (160, 220), "minutes": (20, 50), "sugar": (100, 200), "flour": ["wheat", "spelt"]},
    where="oven + 2 * minutes <= 290",
    steps={"oven": 5, "minutes": 1, "sugar": 5},
)
model = fd.LinearClass.from_formula("quadratic", region)

# %% [markdown]
# ## Plan
#
# The aim is to predict, so the criterion is I: the mean variance over the region. Each heating is a block, within which
# the oven stays as it is. We guess that heatings differ about as much as bakes do.

# %%
plan = fd.plan(model, 24, criterion="I", noise=1.0, blocks=[4] * 6, hard_to_change=["oven"], variance_ratio=1)
sheet = plan.run_sheet()
print(sheet)
plan.plot(model)

# %% [markdown]
# ## What will it show?
#
# The oven's own effects rest on six heatings, not on 24 bakes, so they are known less well than the other factors'.

# %%
diagnosis = fd.diagnose(model, plan, noise=1.0, effect=2.0)
print(diagnosis.parameters.round(2))
diagnosis.plot()

# %% [markdown]
# ## Is it better than choosing at random?
#
# Draw plans with the same structure, and score them in the same way.

# %%
rng = np.random.default_rng(0)
possible = region.frame(region.sample(2000, rng))


def random_plan():
    ovens = rng.choice(possible["oven"].unique(), 6, replace=False)
    rows = np.concatenate([rng.choice(possible.index[possible["oven"] == oven], 4) for oven in ovens])
    return possible.loc[rows].assign(block=sheet["block"].to_numpy())


losses = [fd.evaluate(model, random_plan(), criterion="I", variance_ratio=1).value for _ in range(5)]
print(f"Mean variance: {plan.value:.1f} as planned, and {min(losses):.1f} for the best of five random plans")

# %% [markdown]
# ## Bake, and find the tallest cake


# %%
def height(runs):
    heat = (runs["oven"] - 190) / 30
    time = (runs["minutes"] - 35) / 15
    sweetness = (runs["sugar"] - 150) / 50
    return (
        60
        - 6 * heat**2
        - 5 * (time + 0.2) ** 2
        - 3 * heat * time
        - 4 * (sweetness - 0.3) ** 2
        - 2 * (runs["flour"] == "spelt")
    )


heatings = rng.normal(size=6)[sheet["block"] - 1]
measured = height(sheet) + heatings + rng.normal(size=len(sheet))
band = fd.confidence_band(model, sheet, measured, noise=1.0, variance_ratio=1)
best = band.to_frame().nlargest(1, "estimate")
print(best.round(1))
print(f"The true height there is {height(best).item():.1f} mm; the tallest possible is {height(possible).max():.1f} mm")
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Leave out `hard_to_change`. How much better is the oven's effect known, if it can be set for each bake?
# 2. Plan with `criterion="D"`. How many bakes are now in the middle of a range, and what happens to the mean variance?
# 3. Take `variance_ratio=10`. Which standard errors grow, and which hardly change?
