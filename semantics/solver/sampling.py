"""Choosing the inputs of a batch: every one there is, or a sample of likely ones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from zlib import crc32

import numpy as np

from semantics.solver import batch
from semantics.solver.budget import Budget
from semantics.solver.columns import U64, Column, column
from semantics.terms import softfloat
from semantics.terms.assignment import Assignment, default
from semantics.terms.term import Term

# All in the units of `batch.cost`. The first bounds a batch's memory.
_BATCH_COST = 1 << 22
_ENUMERATION_COST = 1 << 24
_ENUMERATION_COST_WITHOUT_SOLVER = 1 << 26
_COST_PER_WORK = 128

_WORD = (1 << 64) - 1
_NODE_WORK = 10


def _charge(budget: Budget, stage: str, order: Sequence[Term], rows: int, cost: int) -> None:
    budget.record(stage, _NODE_WORK * len(order) + rows * cost // _COST_PER_WORK, rows)


class Enumeration:
    """Every assignment of the bits that a goal reads, under alternating quantifiers.

    `blocks` are the inner variables, outermost first, and the first block is universal.
    """

    def __init__(self, order: Sequence[Term], blocks: Sequence[Sequence[Term]] = ()) -> None:
        self._order, self._cost = order, batch.cost(order)
        read = _bits_read(order)
        inner = {variable for block in blocks for variable in block}
        self._outer = [term for term in order if term.op == "var" and term not in inner]
        # For each variable: where its bits are in the row number, where they go, and how many.
        self._fields: dict[Term, list[tuple[int, int, int]]] = {}
        self._block_bits = []
        self._bits = 0
        for block in (*reversed(blocks), self._outer):
            start = self._bits
            for variable in block:
                self._fields[variable] = []
                for low, width in _runs(read.get(variable, 0)):
                    self._fields[variable].append((self._bits, low, width))
                    self._bits += width
            self._block_bits.append(self._bits - start)
        self._inner_bits = self._bits - self._block_bits.pop()

    def is_affordable(self, budget: Budget) -> bool:
        limit = _ENUMERATION_COST if budget.solver else _ENUMERATION_COST_WITHOUT_SOLVER
        if budget.remaining_work is not None:
            limit = min(limit, budget.remaining_work * _COST_PER_WORK // 2)
        return self._cost << self._bits <= limit and all(t.op != "apply" for t in self._order)

    def search(self, budget: Budget) -> Assignment | None:
        step = min(self._bits, 14, max(1, _BATCH_COST // self._cost).bit_length() - 1)
        span = max(step, self._inner_bits)
        for first in range(0, 1 << self._bits, 1 << span):
            starts = range(first, first + (1 << span), 1 << step)
            truth: Column = np.concatenate(
                [self._truth(start, 1 << step, budget) for start in starts]
            )
            for depth, bits in enumerate(self._block_bits):
                grouped = truth.reshape(-1, 1 << bits)
                universal = (len(self._block_bits) - depth) % 2
                truth = grouped.all(axis=1) if universal else grouped.any(axis=1)
            if truth.any():
                row = column([first + (int(truth.argmax()) << self._inner_bits)], 64)
                return Assignment({v.name: int(self._value(v, row)[0]) for v in self._outer})
        return None

    def _truth(self, start: int, count: int, budget: Budget) -> Column:
        rows = np.arange(start, start + count, dtype=U64)
        columns = batch.run(self._order, lambda term, _: self._value(term, rows), budget)
        _charge(budget, "enumeration", self._order, count, self._cost)
        return np.broadcast_to(columns[self._order[-1]], count)

    def _value(self, variable: Term, rows: Column) -> Column:
        value = column([default(variable)], variable.width)
        for source, low, width in self._fields[variable]:
            value = value ^ column(rows >> source & (1 << width) - 1, variable.width) << low
        return value


def _bits_read(order: Sequence[Term]) -> dict[Term, int]:
    read = {order[-1]: 1}
    for term in order:
        for arg in term.args:
            if arg.op == "var":
                bits = term.mask << term.param if term.op == "extract" else arg.mask
                read[arg] = read.get(arg, 0) | bits
    return read


def _runs(bits: int) -> list[tuple[int, int]]:
    runs = []
    while bits:
        lowest = bits & -bits
        run = bits & ~(bits + lowest)
        runs.append((lowest.bit_length() - 1, run.bit_count()))
        bits ^= run
    return runs


def _mix(x: Column) -> Column:
    """The finaliser of SplitMix64."""
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9
    x = (x ^ x >> 27) * 0x94D049BB133111EB
    return x ^ x >> 31


def _pick(deck: Column, dice: Column) -> Column:
    """Goes by the high half of the dice."""
    return deck.take(((dice >> 32) * len(deck) >> 32).view(np.int64))


@lru_cache(maxsize=1024)
def _multiplier(name: str) -> int:
    """Odd. One product is mixing enough for a key that is well mixed itself."""
    return Random(crc32(name.encode(errors="replace"))).getrandbits(64) | 1


@lru_cache(maxsize=64)
def _landmarks(width: int) -> tuple[int, ...]:
    top = 1 << width - 1
    values = [0, 0, 1, 1, -1, -1, 2, 3, 4, 7, 8, -2, top, top, top - 1, top + 1, width, width - 1]
    values += [1 << width * eighth // 8 for eighth in range(1, 8)]
    for fmt in (
        softfloat.HALF,
        softfloat.BFLOAT,
        softfloat.FLOAT,
        softfloat.DOUBLE,
        softfloat.FP128,
    ):
        if fmt.bits == width:
            one = softfloat.from_int(fmt, 2, False, 1)
            values += [one, one | top, fmt.infinity, fmt.infinity | top, fmt.nan, fmt.infinity - 1]
    return tuple(values)


@lru_cache(maxsize=256)
def _hinted(hint: tuple[int, ...], width: int) -> Column:
    return column([value & (1 << width) - 1 for value in hint], width)


@lru_cache(maxsize=8)
def _rows(count: int, seed: int) -> tuple[Column, Column, Column]:
    """For each row: its dice, its boldness out of 256, and whether it may ignore hints."""
    numbers = np.arange(count, dtype=U64)
    dice = _mix(numbers + Random(seed).getrandbits(63))
    # Early rows leave most unknowns at their defaults, so the first hit is a simple one.
    return dice, np.minimum(numbers * 512 // count + 24, 256), dice & 3 == 0


class _Sampler:
    """Makes each value a hash of its row, name and arguments, so that functions are functions."""

    def __init__(self, order: Sequence[Term], count: int, seed: int) -> None:
        self._rows, self._boldness, self._may_stray = _rows(count, seed)
        constants = dict.fromkeys(term.value for term in order if term.value and term.width > 1)
        self._constants = [value + step for value in list(constants)[-24:] for step in (0, 1, -1)]
        self._pools: dict[int, Column] = {}
        self._decks: dict[int, Column] = {}
        self._last_key: tuple[tuple[Term, ...], Column] = (), self._rows

    def draw(self, term: Term, args: list[Column]) -> Column:
        dice = self._key(term, args) * _multiplier(term.name)
        dice ^= dice >> 32
        values = self._loose(term, dice)
        if term.hint:
            # Most rows keep to every hint, or none would if there were many.
            strays = self._may_stray & (dice & 3 << 11 == 0)
            values = np.where(strays, values, _pick(_hinted(term.hint, term.width), dice))
        return np.where(dice & 255 < self._boldness, values, column([default(term)], term.width))

    def _key(self, term: Term, args: list[Column]) -> Column:
        """The tables of one byte come together, and have the same arguments."""
        if term.args != self._last_key[0]:
            state = self._rows
            for arg in args:
                word = column(arg % (_WORD - 58), 64) if arg.dtype == object else arg
                state = _mix(state + word)
            self._last_key = term.args, state
        return self._last_key[1]

    def _loose(self, term: Term, dice: Column) -> Column:
        """Values that heed no hint. In a row, some unknowns of one width are equal."""
        width = term.width
        if width == 1:
            return dice & 1 << 20 != 0
        if width not in self._decks:
            self._decks[width] = self._any(self._rows, term)
        deck = self._decks[width]
        # Picking is cheaper than making, and as good for what is narrow or seldom used.
        own = _pick(deck, dice << 16) if width <= 8 or term.hint else self._any(dice, term)
        return np.where(dice & 7 << 8 == 0, deck, own)

    def _any(self, dice: Column, term: Term) -> Column:
        width, mask = term.width, term.mask
        if width not in self._pools:
            likely = (*_landmarks(width), *self._constants)
            self._pools[width] = column([value & mask for value in likely], width)
        pool, noise = self._pools[width], _mix(dice)
        uniform = column(noise, width)
        for doubling in range(((width - 1) // 64).bit_length()):
            uniform = uniform | (uniform ^ column(_mix(noise + doubling), width)) << (
                64 << doubling
            )
        short = column(noise >> (dice >> 24 & 63 | dice >> 30 & 48), width)
        style = dice >> 16 & 7
        spread = np.where(style < 6, short & mask, uniform & mask)
        return np.where(style < 4, _pick(pool, noise), spread)


def sample(order: Sequence[Term], budget: Budget, seed: int, plain: bool) -> Assignment | None:
    """An input that makes the last node true: the plainest that was found, or the wildest."""
    cost = batch.cost(order)
    count = min(budget.samples, max(4, _BATCH_COST // cost))
    if count <= 0:
        return None
    columns = batch.run(order, _Sampler(order, count, seed).draw, budget)
    _charge(budget, "sampling", order, count, cost)
    hits = np.flatnonzero(columns[order[-1]])
    if not len(hits):
        return None
    row = hits[0 if plain else -1]

    def at(term: Term) -> int:
        return int(columns[term][row % len(columns[term])])

    found = Assignment()
    for term in order:
        if term.op == "var":
            found.values[term.name] = at(term)
        elif term.op == "apply":
            found.tables.setdefault(term.name, {})[tuple(map(at, term.args))] = at(term)
    return found
