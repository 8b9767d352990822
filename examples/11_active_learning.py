# %% [markdown]
# # 11. Active learning: label a pool from a few answers
#
# One of many classifiers labels the pool correctly. Which points should be sent for labelling to find out which?

# %%
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier

import fdesign_cvx as fd
from fdesign_cvx.applications import label_pool

wine, rng = load_wine(), np.random.default_rng(0)
pool, names = wine.data, wine.target_names[wine.target]
samples = [rng.choice(len(pool), 40, replace=False) for _ in range(60)]
trees = [DecisionTreeClassifier(random_state=0).fit(pool[rows], names[rows]) for rows in samples]
predictions = np.array([tree.predict(pool) for tree in trees])
print(label_pool(predictions, lambda point: predictions[17, point]).summary(5))

# %% [markdown]
# ## One batch, or one label at a time
#
# The paper's single batch draws `V ln(N / delta)` points. The adaptive form stops asking about what is settled, and
# designs again on the survivors. In the cheating code, classifier i says yes to point i alone, and six more points
# spell i in binary.

# %%
problems = {"cheating code": fd.catalog.cheating_code(6, bit_value=1).values, "trees on wines": predictions}
explorations, seeds = ["exact", "greedy", "uniform"], range(12)


def labels_asked(table, seed, **options):
    return len(label_pool(table, table[seed * 37 % len(table)].item, seed=seed, **options).queried)


_, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for ax, (name, table) in zip(axes, problems.items()):
    for shift, form in (-0.2, "one batch"), (0.2, "adaptive"):
        ask = partial(labels_asked, table, adaptive=form == "adaptive")
        counts = np.array([[ask(seed, exploration=exploration) for seed in seeds] for exploration in explorations])
        mean, error = counts.mean(axis=1), counts.std(axis=1, ddof=1) / len(seeds) ** 0.5
        ax.bar(np.arange(3) + shift, mean, 0.4, yerr=error, label=form)
        print(f"{name}, {form}:", ", ".join(map("{} {:.1f} ± {:.1f}".format, explorations, mean, error)))
    ax.set(title=f"{name}: {table.shape[1]} points", xticks=range(3), xticklabels=explorations, ylabel="labels asked")
axes[1].legend()
plt.show()
