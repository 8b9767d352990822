"""The paper's three algorithms. None of them proves optimality, so each reports its true value and a weak bound."""

from .algorithms import frank_wolfe, greedy, subgradient

__all__ = ["frank_wolfe", "greedy", "subgradient"]
