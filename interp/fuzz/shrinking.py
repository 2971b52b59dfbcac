"""Makes a failing program as small as it can be while it still fails."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from interp.fuzz.judging import Failure, Judge
from interp.fuzz.reductions import reductions, renamed
from interp.ir import Module, parse_module, print_module
from interp.rewrites.pairing import size, subject

_MOST_TRIES = 3000
_MOST_HANGS = 12  # each costs the whole time limit


def shrink(judge: Judge, failure: Failure, at_once: int = 1) -> Failure:
    """`at_once` candidates go through the transformation together. The result is the same."""
    program = parse_module(failure.program)
    at_once = at_once if failure.models else 1  # One breakdown would spoil the whole call.
    tried = {failure.program}
    steps = 0
    while failure.kind != "hang" or steps < _MOST_HANGS:
        found = _step(judge, failure, program, tried, at_once)
        if found is None:
            break
        (program, failure), steps = found, steps + 1
    # From its text, as a user will have it.
    neat = parse_module(print_module(renamed(program)))
    if confirmed := next(judge.failures_like(failure, [neat])):
        program, failure = neat, confirmed
    return judge.explained(failure, program)


def _step(
    judge: Judge, failure: Failure, program: Module, tried: set[str], at_once: int
) -> tuple[Module, Failure] | None:
    candidates = _untried(program, tried)
    while len(tried) < _MOST_TRIES and (chunk := list(islice(candidates, at_once))):
        failures = judge.failures_like(failure, [candidate for candidate, _ in chunk])
        for (candidate, text), found in zip(chunk, failures, strict=True):
            tried.add(text)
            if found is not None:
                return candidate, found
    return None


def _untried(program: Module, tried: set[str]) -> Iterator[tuple[Module, str]]:
    limit = _bulk(program)
    for candidate in reductions(program):
        text = print_module(candidate)
        if text not in tried and _bulk(candidate) <= limit:
            yield candidate, text


def _bulk(program: Module) -> tuple[int, int]:
    return size(program), len(subject(program).parameters)
