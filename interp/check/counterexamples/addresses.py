"""Whether a counterexample needs its addresses, or does as well at those that `run` picks."""

from __future__ import annotations

from dataclasses import replace

from interp.check.refinement.encoding import Encoding
from interp.check.verdict import Counterexample
from interp.run.running import run_function
from semantics.errors import InputError, LimitReached, Undecided, Unsupported

_SHARE = 0.2  # of the time that is left, for one run


def outcomes(encoding: Encoding, example: Counterexample) -> list[object] | None:
    """What `run` shows of each side on this input, or None if it cannot tell."""
    settings = encoding.problem.settings
    limits = settings.limits
    if (left := encoding.budget.remaining) is not None:
        limits = replace(limits, seconds=max(left * _SHARE, 0.01))
    settings = replace(settings, threads=encoding.problem.threads, limits=limits)
    arguments = [text for _, text in example.arguments]
    shown: list[object] = []
    for machine in (encoding.source.machine, encoding.target.machine):
        call = machine.module, machine.function, arguments, machine.model, settings
        try:
            result = run_function(*call, memory=example.memory, blame=False)
        except (InputError, LimitReached, Undecided, Unsupported):
            return None
        if result.kind in ("unsupported", "limit"):
            return None
        memory = [(each.name, each.text, each.freed) for each in result.memory]
        shown += (
            result.kind,
            result.values,
            result.alternatives,
            result.reason,
            result.stack,
            memory,
        )
    return shown
