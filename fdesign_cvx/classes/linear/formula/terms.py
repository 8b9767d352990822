"""Which columns each term needs, so that none repeats what earlier terms span."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

#: A product of variables in which each that has levels stands for its contrasts. Different ones do not overlap.
Effect = frozenset[str]


class Block(NamedTuple):
    """All products of one column from each variable. Those in ``contrasted`` give contrasts, not indicators."""

    variables: tuple[str, ...]
    contrasted: frozenset[str]
    scale: float = 1.0


def effects_of(term: Sequence[str], categorical: Collection[str]) -> list[Effect]:
    """Split a term into effects: indicators of levels are a constant and contrasts."""
    numeric = frozenset(name for name in term if name not in categorical)
    levelled = [name for name in term if name in categorical]
    return [numeric.union(some) for size in range(len(levelled) + 1) for some in combinations(levelled, size)]


def blocks_of(
    terms: Mapping[tuple[str, ...], float], categorical: Collection[str], mixture: Sequence[str]
) -> tuple[list[Block], set[Effect]]:
    """Return the blocks of some terms, which are given with their scales; and all the effects that they span."""
    spanned = implied({effect for term in terms for effect in effects_of(term, categorical)}, mixture)
    blocks = []
    for term, scale in terms.items():
        new = [effect for effect in effects_of(term, categorical) if effect not in spanned]
        spanned.update(new)
        for members, contrasted in _merged(new, categorical):
            blocks.append(Block(tuple(name for name in term if name in members), contrasted, scale))
    return blocks, spanned


def implied(effects: Collection[Effect], mixture: Sequence[str]) -> set[Effect]:
    """Shares sum to 1, so an effect needs no column if every component multiplies it. The intercept is one such."""
    rests = {effect - {mixture[0]} for effect in effects if mixture[0] in effect} if mixture else set()
    return {rest for rest in rests if rest.isdisjoint(mixture) and all(rest | {name} in effects for name in mixture)}


def _merged(effects: list[Effect], categorical: Collection[str]) -> list[tuple[Effect, Effect]]:
    """Join an effect with its product with a variable's contrasts: together they are that variable's indicators."""
    pieces: list[tuple[Effect, Effect]] = []
    for members in effects:
        contrasted = members.intersection(categorical)
        while True:
            halves = [(members - {name}, contrasted - {name}) for name in contrasted]
            if (partner := next((piece for piece in pieces if piece in halves), None)) is None:
                break
            pieces.remove(partner)
            contrasted = partner[1]
        pieces.append((members, contrasted))
    return pieces
