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
from interp.fuzz.mutations import is_valid, mutate
from interp.fuzz.mutations.mutator import Mutator
from interp.fuzz.mutations.retyping import change_type
from interp.fuzz.randomness import RandomSource
from interp.fuzz.reductions import reductions
from interp.fuzz.vocabulary import Vocabulary
from interp.ir import Module, print_module
from interp.rewrites.pairing import copy_program, size, subject
from semantics.types import VOID

Triggers = tuple[tuple[str, ...], ...]
"""Programs that the rewrite changes, grouped by the way that it takes through its code."""

_Place = tuple[int, int]  # the first line of a function, and an offset in its bytecode

_MOST_PROBES = 8000
_PATIENCE = 600  # probes without news, once there are triggers
_MOST_WAYS, _MOST_TYPES, _MOST_ALIKE, _MOST_REDUCED = 32, 12, 2, 12
_LARGEST = 10  # instructions
_NOT_THE_USERS = {"interp", "semantics", "memory", *sys.stdlib_module_names}


def find_triggers(
    changes: Callable[[Module], bool], vocabulary: Vocabulary, stops: Callable[[], bool] = bool
) -> Triggers:
    rng = RandomSource.seeded("triggers")
    holders: dict[_Place, Module] = {}  # a small program that gets there
    hits: Counter[_Place] = Counter()
    ways: dict[frozenset[_Place], dict[str, dict[str, None]]] = {}  # and then by the types used
    latest, reduced = 0, 0
    for probe in range(_MOST_PROBES):
        if ways and probe - latest > _PATIENCE or stops():
            break
        program = _candidate(rng, vocabulary, holders, hits)
        places, is_changed = _traced(changes, program)
        if is_changed and reduced < _MOST_REDUCED and (not ways or places - holders.keys()):
            program, reduced = _reduced(changes, program), reduced + 1
            places, is_changed = _traced(changes, program)
        hits.update(places)
        for place in sorted(places):
            if place not in holders:
                holders[place], latest = program, probe
            elif size(program) <= size(holders[place]):
                holders[place] = program
        if is_changed and size(program) <= _LARGEST and (places in ways or len(ways) < _MOST_WAYS):
            types = sorted({str(each.type) for each in subject(program).instructions()})
            way = ways.setdefault(places, {})
            if str(types) in way or len(way) < _MOST_TYPES:
                alike = way.setdefault(str(types), {})
                alike.update({print_module(program): None} if len(alike) < _MOST_ALIKE else {})
    return tuple(tuple(text for alike in way.values() for text in alike) for way in ways.values())


def _traced(changes: Callable[[Module], bool], program: Module) -> tuple[frozenset[_Place], bool]:
    with _watching() as places:
        is_changed = changes(program)
    return frozenset(places), is_changed


def _reduced(changes: Callable[[Module], bool], program: Module) -> Module:
    """What stands around the match would hide a fault, and make each check dearer."""
    while True:
        gives = subject(program).result_type is not VOID
        smaller = (each for _, each in reductions(program) if size(each) < size(program))
        useful = (each for each in smaller if not gives or subject(each).result_type is not VOID)
        if (found := next(filter(changes, useful), None)) is None:
            return program
        program = found


def _candidate(
    rng: RandomSource, vocabulary: Vocabulary, holders: dict[_Place, Module], hits: Counter[_Place]
) -> Module:
    if not holders or rng.chance(35):
        return generate(rng) if rng.chance(15) else expression(rng, vocabulary)
    place = rng.weighted([(each, 1 + 10_000 // hits[each]) for each in holders])
    if rng.chance(10):  # A fault may need a certain width.
        mutator = Mutator(rng, copy_program(holders[place]), frozenset(), vocabulary)
        if change_type(mutator, of_any_width=True) and is_valid(mutator.module):
            return mutator.module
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
