# %% [markdown]
# # 5. The cheating code: an exponential gap
#
# One of $2^k$ arms pays 1 and the rest pay 0. Another $k$ arms, the code, spell the winner's number in binary, at
# half the height. Reading the code finds the winner in $k$ measurements; trying the arms takes $2^k - 1$.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fdesign_cvx as fd

print(fd.catalog.cheating_code(2).values)

# %% [markdown]
# ## Who finds the code?
#
# Every difference is largest on an ordinary arm, so a method that measures where the hardest difference peaks never
# touches the code (Theorem E.4). The eluder dimension counts the longest run of surprises, which also avoids the code
# (Lemma 3.4). The optimal design switches to it as soon as it pays, at $k = 6$, and $V^\star \le 4k$ throughout.
# Below that, greedy is close to it. The arms are shuffled, so that their order favours no method.

# %%
nu0 = 1e-5
bits = range(1, 10)
rng = np.random.default_rng(0)
curves = {"eluder dimension": [], "greedy": [], "Frank-Wolfe": [], "V*": []}
for k in bits:
    order = rng.permutation(2**k + k)
    functions = fd.FiniteClass(fd.catalog.cheating_code(k).values[:, order])
    best = fd.solve(functions, nu0=nu0)
    curves["eluder dimension"].append(fd.complexity.eluder_dimension(functions, 0.25).lower)
    curves["greedy"].append(fd.greedy(functions, 4 * 2**k, nu0=nu0).value)
    curves["Frank-Wolfe"].append(fd.frank_wolfe(functions, 4 * 2**k, nu0=nu0).value)
    curves["V*"].append(best.value)
    row = ", ".join(f"{name} {values[-1]:.0f}" for name, values in curves.items())
    print(f"k = {k}: {row}; the optimum has {best.weights[order >= 2**k].sum():.0%} on the code")

_, ax = plt.subplots(layout="constrained")
for (name, values), style, size in zip(curves.items(), ["s-", "o--", "x:", "o-"], [13, 9, 6, 6]):
    ax.semilogy(bits, values, style, label=name, markersize=size, fillstyle="none")
ax.set(xlabel="bits k", xticks=bits, ylabel="V, or dimension", title="The cheating code")
ax.legend()

# %% [markdown]
# ## A louder code
#
# Give the code arms the height 2, and the differences peak there. Now greedy is optimal after $k$ steps.

# %%
loud = fd.catalog.cheating_code(8, bit_value=2)
print(f"greedy {fd.greedy(loud, 8, nu0=nu0).value:.3f}, V* {fd.solve(loud, nu0=nu0).value:.3f}")
plt.show()

# %% [markdown]
# ## Exercises
#
# 1. Show that equal weights on the code give $V = 4k$ at $\nu_0 = 0$. Which pairs of members are then the hardest?
# 2. Take `bit_value=0.25`. Predict the $k$ at which the optimum switches to the code, and check it.
