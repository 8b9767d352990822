# %% [markdown]
# # 8. Sixteen pixels of sixty-four
#
# A scanner reads handwritten digits on an 8 x 8 grid, in grey levels from 0 to 16. Suppose that it can afford only 16
# light sensors, each with a noise of one level. Where should they go, and how well can we redraw a digit from them?
#
# The images are the UCI *Optical Recognition of Handwritten Digits* data (E. Alpaydin and C. Kaynak, 1998), which
# scikit-learn ships.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

import fdesign_cvx as fd

rng = np.random.default_rng(0)
past, new = np.split(rng.permutation(load_digits().data), [1600])
sensors = {"noise": 1.0, "criterion": "I", "max_per_point": 1}

# %% [markdown]
# ## Plan
#
# The next digit will be like the past ones, but not one of them. `from_samples` is the class for that: the ellipsoid
# that the past images span. Criterion I lowers the mean squared error over the pixels.

# %%
functions = fd.LinearClass.from_samples(past)
plan = fd.plan(functions, 16, **sensors)
print(plan)

# %% [markdown]
# ## How many sensors, and is the plan worth it?
#
# The plan's value is measured on the images that it was made from. `held_out_error` plans on some images and predicts
# others. Equal spacing and random choice waste sensors on the blank margins; pivoted QR is a close rival.

# %%
errors = fd.held_out_error(functions, [4, 8, 16, 32], **sensors)["rms"].unstack()
print(errors.round(2))
fd.plots.error_against_runs(errors.index, errors).set(xlabel="sensors", ylabel="rms error in grey levels")

# %% [markdown]
# ## Redraw digits that the plan never saw
#
# Each band should hold all 64 pixels of its digit, 95 times in 100.

# %%
readings = rng.normal(new[:, plan.support], 1.0)
bands = [fd.confidence_band(functions, plan.support, seen, noise=1.0) for seen in readings]
print(f"{np.mean([band.covers(digit) for band, digit in zip(bands, new)]):.0%} of {len(new)} bands hold their digit")

figure, axes = plt.subplots(2, 8, figsize=(9, 2.6), layout="constrained")
for (above, below), digit, band in zip(axes.T, new, bands):
    for ax, image in (above, digit), (below, band.estimate):
        ax.imshow(image.reshape(8, 8), cmap="gray_r", vmin=0, vmax=16)
        ax.set(xticks=[], yticks=[])
    rows, columns = np.divmod(plan.support, 8)
    above.plot(columns, rows, ".", color="tab:red", markersize=4)
axes[0, 0].set_ylabel("digit, sensors")
axes[1, 0].set_ylabel("estimate")
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Plan with `criterion="G"`. Which pixels change, and what happens to `error` and to `rms`?
# 2. Aim at the digit's total ink, with `targets=past.sum(axis=1)`. How well do four sensors predict it?
# 3. Plan on the images of 0 to 4 alone. How often do the bands hold an image of 5 to 9?
