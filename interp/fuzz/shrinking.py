"""Makes a failing program as small as it can be while it still fails."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from interp.fuzz.oracle import Oracle, ProgramFailure
from interp.fuzz.reductions import reductions, renamed
from interp.ir import Module, parse_module, print_module
from interp.rewrites.pairing import size, subject

_MOST_TRIES = 3000
_MOST_HANGS = 6  # each costs the whole time limit
_STEPS_PER_INSTRUCTION = 8


def shrink(
    oracle: Oracle, failure: ProgramFailure, at_once: int = 1, tries: int = _MOST_TRIES
) -> ProgramFailure:
    return oracle.explained(*smallest(oracle, failure, at_once, tries))


def smallest(
    oracle: Oracle, failure: ProgramFailure, at_once: int = 1, tries: int = _MOST_TRIES
) -> tuple[ProgramFailure, Module]:
    """`at_once` candidates go through the transformation together. The result is the same."""
    program = parse_module(failure.program)
    if failure.models:
        # Many an edit makes a loop endless, and such a candidate uses every step that it may.
        hasty = oracle.within_steps(_STEPS_PER_INSTRUCTION * size(program))
        choices = (hasty.without_solver(), hasty, oracle)
        if not (able := next((o for o in choices if o.still_fails(failure, program)), None)):
            return failure, program
        hasty = able
        # Most of the way goes without a search for inputs, which costs ten times as much.
        program, failure = _Reducer(hasty.without_search(), at_once, tries).run(program, failure)
        shrinker = _Reducer(hasty, at_once, tries)
    else:
        shrinker = _Reducer(oracle, 1, tries)  # One crash would spoil a whole call.
    program, failure = shrinker.run(program, failure)
    # From its text, as a user will have it.
    neat = parse_module(print_module(renamed(program)))
    if confirmed := oracle.still_fails(failure, neat):
        program, failure = neat, confirmed
    return failure, program


class _Reducer:
    def __init__(self, oracle: Oracle, at_once: int, tries: int) -> None:
        self._oracle, self._at_once, self._tries = oracle, at_once, tries
        self._tried: set[str] = set()
        self._place = 0  # in the list of reductions: those before it have just failed to help

    def run(self, program: Module, failure: ProgramFailure) -> tuple[Module, ProgramFailure]:
        self._tried.add(failure.program)
        for _ in range(_MOST_HANGS if failure.kind == "hang" else _MOST_TRIES):
            if (found := self._step(program, failure)) is None:
                break
            program, failure = found
        return program, failure

    def _step(
        self, program: Module, failure: ProgramFailure
    ) -> tuple[Module, ProgramFailure] | None:
        candidates = self._untried(program)
        while len(self._tried) < self._tries and (chunk := list(islice(candidates, self._at_once))):
            failures = self._oracle.failures_like(failure, [each for _, each, _ in chunk])
            for (place, candidate, text), found in zip(chunk, failures, strict=True):
                self._tried.add(text)
                if found is not None:
                    self._place = place
                    return candidate, found
        return None

    def _untried(self, program: Module) -> Iterator[tuple[int, Module, str]]:
        limit = _bulk(program)
        for place, candidate in reductions(program, self._place):
            text = print_module(candidate)
            if text not in self._tried and _bulk(candidate) <= limit:
                yield place, candidate, text


def _bulk(program: Module) -> tuple[int, int, int]:
    return size(program), len(program.variables), len(subject(program).parameters)
