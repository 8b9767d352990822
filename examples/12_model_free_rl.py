# %% [markdown]
# # 12. Model-free reinforcement learning: TS²-ND
#
# The class holds candidate Q-functions. Each episode follows one drawn from the posterior, and at a random step tries
# an action from the design of the candidates' values there.

# %%
import gymnasium
import matplotlib.pyplot as plt
import numpy as np

from fdesign_cvx.applications import MDP, ModelClass, posterior_sampling, simulators, thompson_sampling

# %% [markdown]
# ## A frozen lake with a hole somewhere
#
# The class that comes to mind, each map's optimal Q-function, is not Bellman complete, as the paper assumes. The run
# finds that out, and drops the functions that its transitions refute.

# %%
maps = [["SFF", "FHF", "FFG"], ["SHF", "FFF", "FFG"], ["SFF", "HFF", "FFG"], ["SFF", "FFH", "FFG"]]
lakes = [gymnasium.make("FrozenLake-v1", desc=rows, success_rate=0.9) for rows in maps]
models = [MDP.from_gymnasium(lake, horizon=5) for lake in lakes]
result = thompson_sampling([model.q_values() for model in models], lakes[2], episodes=500)
print(result.summary(3), f"\nRegret of its policy: {models[2].regret(result.policy):.3f}")

# %% [markdown]
# ## Exact, greedy and uniform designs, and a rival
#
# The regret is the paper's: that of the drawn functions' policies, not of the tries. `bellman_closure` makes the
# classes complete, and each run shuffles the actions. Posterior sampling runs the optimal policy of a model drawn by
# its likelihood, so it needs the models themselves, which is more than TS²-ND is given.

# %%
problems = {
    "cheating code": simulators.cheating_code(7),
    "low-rank MDP": simulators.low_rank_mdps(10, states=3, horizon=2),
    "LQR": [simulators.lqr(drift, gain, states=5, horizon=2) for drift in (0.6, 1.2) for gain in (-1, -0.5, 0.5, 1)],
}
seeds = range(8)


def regrets(models, episodes, seed):
    """Return for each method the regret of each episode."""
    models = simulators.shuffle_actions(models, seed=seed)
    truth = models[seed * 37 % len(models)]
    candidates = simulators.bellman_closure(models, truth)
    world = simulators.Simulator(truth)
    policies = {}
    for exploration in "exact", "greedy", "uniform":
        result = thompson_sampling(candidates, world, episodes=episodes, exploration=exploration, seed=seed)
        policies[exploration] = candidates.argmax(axis=3)[result.drawn]
    model_class = ModelClass(models)
    rival = posterior_sampling(model_class, world, episodes=episodes, seed=seed)
    policies["posterior sampling"] = model_class.policies[rival.played]
    return {label: truth.value() - truth.values(played) for label, played in policies.items()}


_, axes = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
for ax, (name, models), episodes in zip(axes, problems.items(), [200, 80, 80]):
    runs = [regrets(models, episodes, seed) for seed in seeds]
    for label, style in zip(runs[0], ["-", "--", ":", "k-."]):
        curves = np.cumsum([run[label] for run in runs], axis=1)
        mean = curves.mean(axis=0)
        error = curves.std(axis=0, ddof=1) / len(seeds) ** 0.5
        (line,) = ax.plot(mean, style, label=label)
        ax.fill_between(range(episodes), mean - error, mean + error, color=line.get_color(), alpha=0.2)
        print(f"{name}, {label}: regret {mean[-1]:.1f} ± {error[-1]:.1f} in {episodes} episodes")
    ax.set(title=name, xlabel="episodes", ylabel="regret")
axes[0].legend()
plt.show()

# %% [markdown]
# ## Who wins
#
# Posterior sampling wins or ties everywhere, so use it if you have the models. On the cheating code the exact design
# beats greedy. Its lead over uniform exploration there is uncertain, and shrinks with more seeds. Elsewhere the design
# makes no clear difference.

# %% [markdown]
# ## Exercises
#
# 1. Run 30 seeds. Which of the differences are left?
# 2. Leave the true lake out of the first class, and run 2,000 episodes. What happens?
