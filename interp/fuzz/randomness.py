"""The one source of a generator's choices, so that a seed or Hypothesis can make them."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


class RandomSource:
    """A roll of zero gives the simplest outcome, which is what Hypothesis shrinks towards."""

    def __init__(self, below: Callable[[int], int]) -> None:
        self.below = below

    @classmethod
    def seeded(cls, *seed: object) -> RandomSource:
        # Only `random` is promised to give the same numbers in every release of Python.
        fraction = random.Random(" ".join(map(str, seed))).random
        return cls(lambda limit: int(fraction() * limit))

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[self.below(len(items))] if len(items) > 1 else items[0]

    def weighted(self, weights: Sequence[tuple[_Item, int]]) -> _Item:
        roll = self.below(sum(weight for _, weight in weights))
        for item, weight in weights:
            roll -= weight
            if roll < 0:
                return item
        raise AssertionError("the roll is below the sum of the weights")
