"""Finds small functions that a user's rewrite acts on, by watching how far its code gets.

This is coverage-guided search. Each test that a candidate passes takes the rewrite to bytecode
that it had not run, so the candidate is kept and mutated until the next test passes too.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from interp.fuzz.generator import expression, generate
from interp.fuzz.mutations import mutate
from interp.fuzz.randomness import RandomSource
from interp.fuzz.vocabulary import Vocabulary
from interp.ir import Module, print_module
from interp.rewrites.pairing import size

Triggers = tuple[tuple[str, ...], ...]
"""Programs that the rewrite changes, grouped by the way that it takes through its code."""

_Place = tuple[int, int]  # the first line of a function, and an offset in its bytecode

_MOST_PROBES = 8000
_PATIENCE = 600  # probes without news, once there are triggers
_MOST_WAYS, _MOST_PER_WAY = 48, 12
_LARGEST = 14  # instructions
_NOT_THE_USERS = {"interp", "semantics", "memory", *sys.stdlib_module_names}


def find_triggers(
    changes: Callable[[Module], bool], vocabulary: Vocabulary, stops: Callable[[], bool] = bool
) -> Triggers:
    rng = RandomSource.seeded("triggers")
    holders: dict[_Place, Module] = {}  # a small program that gets there
    hits: Counter[_Place] = Counter()
    ways: dict[frozenset[_Place], dict[str, None]] = {}
    latest = 0
    for probe in range(_MOST_PROBES):
        if ways and probe - latest > _PATIENCE or stops():
            break
        program = _candidate(rng, vocabulary, holders, hits)
        with _watching() as places:
            is_changed = changes(program)
        hits.update(places)
        for place in sorted(places):
            if place not in holders:
                holders[place], latest = program, probe
            elif size(program) <= size(holders[place]) + rng.chance(30):
                holders[place] = program
        if is_changed and size(program) <= _LARGEST:
            if frozenset(places) not in ways and len(ways) >= _MOST_WAYS:
                continue
            alike = ways.setdefault(frozenset(places), {})
            if len(alike) < _MOST_PER_WAY:
                alike[print_module(program)] = None
    return tuple(tuple(alike) for alike in ways.values())


def _candidate(
    rng: RandomSource, vocabulary: Vocabulary, holders: dict[_Place, Module], hits: Counter[_Place]
) -> Module:
    if not holders or rng.chance(35):
        return generate(rng) if rng.chance(15) else expression(rng, vocabulary)
    place = rng.weighted([(each, 1 + 10_000 // hits[each]) for each in holders])
    return mutate(rng, holders[place], vocabulary=vocabulary, count=1 + rng.chance(40))


@contextmanager
def _watching() -> Iterator[set[_Place]]:
    places: set[_Place] = set()

    def step(frame: FrameType, event: str, _: object) -> Any:
        places.add((frame.f_code.co_firstlineno, frame.f_lasti))
        return step

    def enter(frame: FrameType, event: str, _: object) -> Any:
        if frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_THE_USERS:
            return None
        frame.f_trace_opcodes = True
        return step

    previous = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # Python 3.12 wants to know before tracing starts.
    sys.settrace(enter)
    try:
        yield places
    finally:
        sys.settrace(previous)
