# %% [markdown]
# # 12. Model-free reinforcement learning: TS²-ND
#
# The class holds candidate Q-functions. Each episode follows one drawn from the posterior, and at a random step tries
# an action from the design of the candidates' values there.

# %%
import gymnasium
import matplotlib.pyplot as plt
import numpy as np

from fdesign_cvx.applications import MDP, simulators, thompson_sampling

# %% [markdown]
# ## A frozen lake with a hole somewhere
#
# The guarantee needs a class that holds each member's Bellman backup. `bellman_closure` makes one for a simulation.

# %%
maps = [["SFF", "FHF", "FFG"], ["SHF", "FFF", "FFG"], ["SFF", "HFF", "FFG"], ["SFF", "FFH", "FFG"]]
lakes = [gymnasium.make("FrozenLake-v1", desc=rows, success_rate=0.9) for rows in maps]
models = [MDP.from_gymnasium(lake, horizon=5) for lake in lakes]
result = thompson_sampling(simulators.bellman_closure(models, models[2]), lakes[2], episodes=500)
print(result.summary(3), f"\nRegret of its policy: {models[2].regret(result.policy):.3f}")

# %% [markdown]
# ## Exact, greedy and uniform designs
#
# The regret is the paper's: that of the drawn functions' policies, not of the tries.

# %%
problems = {
    "cheating code": simulators.cheating_code(7),
    "low-rank MDP": simulators.low_rank_mdps(10, states=3, horizon=2),
    "LQR": [simulators.lqr(drift, gain, states=5, horizon=2) for drift in (0.6, 1.2) for gain in (-1, -0.5, 0.5, 1)],
}
seeds = range(10)
_, axes = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
for ax, (name, models), episodes in zip(axes, problems.items(), [200, 80, 80]):
    curves = {"exact": [], "greedy": [], "uniform": []}
    for seed in seeds:
        truth = models[seed * 37 % len(models)]
        candidates, world = simulators.bellman_closure(models, truth), simulators.Simulator(truth)
        regrets = truth.value() - truth.values(candidates.argmax(axis=3))
        for exploration, runs in curves.items():
            result = thompson_sampling(candidates, world, episodes=episodes, exploration=exploration, seed=seed)
            runs.append(regrets[result.drawn].cumsum())
    for (exploration, runs), style in zip(curves.items(), ["-", "--", ":"]):
        mean, error = np.mean(runs, axis=0), np.std(runs, axis=0, ddof=1) / len(seeds) ** 0.5
        ax.plot(mean, style, label=exploration)
        ax.fill_between(range(episodes), mean - error, mean + error, alpha=0.2)
        print(f"{name}, {exploration}: regret {mean[-1]:.1f} ± {error[-1]:.1f} in {episodes} episodes")
    ax.set(title=name, xlabel="episodes", ylabel="regret")
axes[0].legend()
plt.show()
