"""How much a question may cost."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from time import monotonic

from semantics.errors import Undecided
from semantics.terms.term import interrupt

_WORK_PER_INTERRUPT = 20 * 1024  # which comes once in 1,024 new nodes


@dataclass(slots=True)
class _Usage:
    tried: list[str] = field(default_factory=list)
    sampled: int = 0
    spent: int = 0


class Budget:
    """A limit in seconds from now, or in work, or none.

    Work is counted in z3's resource units, of which it gets through a few million a second. A
    budget of work reads no clock, so it gives the same answers on every machine. With
    `meters_terms`, building terms is work too, which is most of it on a long function. With
    `counts_polls`, Bitwuzla solves, and its work is how often it asks whether to stop. That is
    much the quicker on small goals, and the same wherever the build of Bitwuzla is.
    """

    def __init__(
        self,
        seconds: float | None = None,
        work: int | None = None,
        samples: int = 2048,
        seed: int = 0,
        solver: bool = True,
        meters_terms: bool = False,
        counts_polls: bool = False,
    ) -> None:
        self._meters_terms, self.counts_polls = meters_terms, counts_polls
        self.samples, self.seed, self.solver = samples, seed, solver
        self._deadline = None if seconds is None else monotonic() + seconds
        self._ceiling = work
        self._usage = _Usage()

    @property
    def remaining(self) -> float | None:
        return None if self._deadline is None else max(0.0, self._deadline - monotonic())

    @property
    def remaining_work(self) -> int | None:
        return None if self._ceiling is None else max(0, self._ceiling - self._usage.spent)

    @property
    def tried(self) -> list[str]:
        """The stages of the solver pipeline, in the order of their first use."""
        return self._usage.tried

    @property
    def sampled(self) -> int:
        return self._usage.sampled

    def check(self) -> None:
        self._check_clock()
        if self.remaining_work == 0:
            raise Undecided("the work budget ran out")

    def _check_clock(self) -> None:
        if self.remaining == 0:
            raise Undecided("the time ran out")

    def _charge_terms(self) -> None:
        self._usage.spent += _WORK_PER_INTERRUPT
        self.check()

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Inside, whatever goes on building terms after the deadline raises Undecided."""
        token = interrupt.set(self._charge_terms if self._meters_terms else self._check_clock)
        try:
            yield
        finally:
            interrupt.reset(token)

    def part(self, fraction: float) -> Budget:
        """A share of what is left. What it spends is spent here too."""
        part = copy(self)
        if self._deadline is not None:
            part._deadline = self._deadline - (self.remaining or 0) * (1 - fraction)
        if self._ceiling is not None:
            part._ceiling = self._usage.spent + int((self.remaining_work or 0) * fraction)
        return part

    def record(self, stage: str, work: int = 0, sampled: int = 0) -> None:
        if stage not in self._usage.tried:
            self._usage.tried.append(stage)
        self._usage.spent += work
        self._usage.sampled += sampled
