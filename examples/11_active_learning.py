# %% [markdown]
# # 11. Active learning: label a pool from a few answers
#
# Sixty decision trees have each seen 40 of 178 wines. Which wines should be sent for labelling, to label them all as
# well as the best tree does? The measurements and cultivars are those of Forina and others, from the UCI Machine
# Learning Repository through scikit-learn.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier

import fdesign_cvx as fd
from fdesign_cvx.applications import label_pool

wine = load_wine()
rng = np.random.default_rng(0)
samples = [rng.choice(len(wine.data), 40, replace=False) for _ in range(60)]
trees = [DecisionTreeClassifier(random_state=0).fit(wine.data[rows], wine.target[rows]) for rows in samples]
predictions = np.array([tree.predict(wine.data) for tree in trees])

# %% [markdown]
# ## No tree is right everywhere
#
# By default one is assumed to be, and the checks expose that. `mistakes` says how many the best tree may make; here we
# take the true number, which in practice comes from a held-out error rate. No label is paid for twice.

# %%
fewest = (predictions != wine.target).sum(axis=1).min()
try:
    label_pool(predictions, wine.target.item)
except fd.InputError as refusal:
    print(refusal)
    print(label_pool(predictions, wine.target.item, mistakes=fewest, known=refusal.observations).summary(3))

# %% [markdown]
# ## The rival
#
# Uncertainty sampling asks where the classifiers' vote is closest, and labels the rest by the vote. Here each wrong
# answer halves a classifier's say, or ends it if one is known to be right. It has no rule for stopping, so it gets as
# many labels as the exact design took, always one at a time.


# %%
def uncertainty_sampling(table, truth, budget, kept):
    say = np.ones(len(table))
    asked = []
    while True:
        votes = np.array([say @ (table == label) for label in range(table.max() + 1)])
        if len(asked) == budget:
            return np.where(np.isin(range(len(truth)), asked), truth, votes.argmax(axis=0))
        leads = votes.max(axis=0)
        leads[asked] = np.inf
        asked.append(point := leads.argmin())
        say[table[:, point] != truth[point]] *= kept


# %% [markdown]
# ## Labels asked, and labels wrong
#
# In the cheating code, classifier i says yes to point i alone, six more points spell i in binary, and one classifier is
# right. Each run shuffles the pool.

# %%
code = fd.catalog.cheating_code(6, bit_value=1).values.astype(int)
explorations = ["exact", "greedy", "uniform"]
methods = [*explorations, "rival, on\nthe exact\nbudget"]
seeds = range(6)


def scores(table, truth, mistakes, adaptive, seed):
    """Return for each method the labels that it asked for, and those that it got wrong."""
    order = np.random.default_rng(seed).permutation(len(truth))
    table, truth = table[:, order], truth[order]
    options = {"mistakes": mistakes, "adaptive": adaptive, "checks": 0, "seed": seed}
    results = [label_pool(table, truth.item, exploration=way, **options) for way in explorations]
    rows = [(len(result.queried), np.sum(result.labels != truth)) for result in results]
    budget = rows[0][0]
    return [*rows, (budget, np.sum(uncertainty_sampling(table, truth, budget, 0.5 if mistakes else 0) != truth))]


problems = {
    "cheating code, one batch": [scores(code, code[seed * 37 % 64], 0, False, seed) for seed in seeds],
    "cheating code, adaptive": [scores(code, code[seed * 37 % 64], 0, True, seed) for seed in seeds],
    "wines, adaptive": [scores(predictions, wine.target, fewest, True, seed) for seed in seeds],
}
_, axes = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
for ax, (name, runs) in zip(axes, problems.items()):
    asked, wrong = np.mean(runs, axis=0).T
    error = np.std(runs, axis=0, ddof=1)[:, 0] / len(seeds) ** 0.5
    bars = ax.bar(methods, asked, yerr=error, color=["C0", "C1", "C2", "grey"])
    ax.bar_label(bars, [f"{count:.1f} wrong" for count in wrong])
    ax.set(title=name, ylabel="labels asked")
    ax.margins(y=0.1)
    for row in zip(methods, asked, error, wrong):
        print(f"{name}, " + "{}: {:.1f} ± {:.1f} asked, {:.1f} wrong".format(*row).replace("\n", " "))
plain_vote = uncertainty_sampling(predictions, wine.target, 0, 1)
print(f"The plain vote of the trees: {np.sum(plain_vote != wine.target)} wrong")
plt.show()

# %% [markdown]
# ## Who wins
#
# The exact design asks for fewer labels than greedy or uniform ones, and far fewer in one batch. Uncertainty sampling
# does as well with the same labels, and on the wines the plain vote is nearly right with none. What `label_pool` adds
# is a rule for stopping, with a bound on the errors, and a batch that can be sent off at once.

# %% [markdown]
# ## Exercises
#
# 1. Double `mistakes`. How many labels does the weaker assumption cost?
# 2. Set `checks=30`. What error rate do they rule out?
