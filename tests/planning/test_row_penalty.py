import fdesign_cvx as fd
from fdesign_cvx.planning import game_moves
from tests.reference import smooth_table


def test_the_penalty_on_rows_finds_better_plans_of_many_runs(monkeypatch):
    functions = fd.FiniteClass(smooth_table(500, 300))

    def total_loss():
        return sum(fd.plan(functions, 60, nu0=1e-4, seed=seed).value for seed in range(3))

    with_penalty = total_loss()
    monkeypatch.setattr(game_moves, "TIE", 0.0)  # no row is then ever in the way
    assert with_penalty < 0.995 * total_loss()
