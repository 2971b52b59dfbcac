"""What the target owes the source, as conditions on the inputs and on both sides' choices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from interp.check.calls.escape import Escapes, join
from interp.check.calls.events import Event, Unwinding
from interp.check.refinement.atomics import ThreadComparison
from interp.check.refinement.attributes import adds_noalias_result
from interp.check.refinement.encoding import Encoding
from interp.check.refinement.loans import LoanComparison
from interp.check.refinement.memories import Memories
from interp.check.refinement.volatile import same_volatile
from interp.machine.approximations import Approximation
from interp.machine.pointers import allocation_id
from semantics.terms import FALSE, TRUE, Term, any_of, implies
from semantics.values import Scalar, Value


@dataclass(frozen=True, slots=True)
class Obligation:
    """`kind` is call, termination, value, memory or threads."""

    kind: str
    holds: Term
    events: tuple[Event | None, Event | None] = (None, None)
    unwindings: tuple[Unwinding, Unwinding] | None = None


class Comparison:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding, self.source, self.target = encoding, encoding.source, encoding.target
        self.approximations: dict[Approximation, Term] = {}  # where a difference may be no fault
        before, after = self.source.outcome, self.target.outcome
        ours, theirs = self.source.environment, self.target.environment
        self.obligations = list(self._events(ours.events, theirs.events))
        self.obligations.append(Obligation("termination", before.returns.eq(after.returns)))
        if (both := before.returns & after.returns) is not FALSE:
            self.obligations += self._ending(both)
        self.obligations += self._unwindings(ours.unwindings, theirs.unwindings)
        for holds, events in ThreadComparison(encoding).requirements():
            self.obligations += [Obligation("threads", holds, events)] * (holds is not TRUE)

    def open_questions(self) -> Iterator[tuple[str, Term]]:
        """Where the target differs in a way that LangRef may forbid but that refutes nothing."""
        if adds_noalias_result(self.encoding.problem.pair):
            yield "the target adds noalias to a result that others may point to", self._is_shared()

    def _is_shared(self) -> Term:
        """Whether the target returns a pointer to anything but an object that it alone knows."""
        outcome, shared = self.target.outcome, FALSE
        escapes = Escapes(self.target.machine, outcome.memory)
        known = escapes.closure(join(escapes.in_callers_memory(), escapes.kept_earlier()))
        for result in outcome.results:
            assert isinstance(result, Scalar)
            number = allocation_id(result)
            is_fresh = any_of(
                number.eq(each) & ~known.get(each, FALSE) & ~allocation.exposed
                for each, allocation in escapes.locals.items()
            )
            shared |= ~result.is_poison & number.any() & ~is_fresh
        return outcome.returns & shared

    def _events(self, before: Sequence[Event], after: Sequence[Event]) -> Iterator[Obligation]:
        met: dict[int, Term] = {}
        for theirs in after:
            for ours in before:
                together = ours.when & theirs.when & ours.index.eq(theirs.index)
                if together is not FALSE:
                    self.encoding.budget.check()
                    for each in (ours, theirs):
                        met[id(each)] = met.get(id(each), FALSE) | together
                    holds = implies(together, self._same_event(ours, theirs))
                    yield Obligation("call", holds, (ours, theirs))
        for event in before:
            yield Obligation("call", implies(event.when, met.get(id(event), FALSE)), (event, None))
        for event in after:
            yield Obligation("call", implies(event.when, met.get(id(event), FALSE)), (None, event))

    def _same_event(self, ours: Event, theirs: Event) -> Term:
        if ours.volatile is not None and theirs.volatile is not None:
            memories = Memories(self.encoding, ours.memory, theirs.memory)
            return same_volatile(memories, ours.volatile, theirs.volatile)
        if _outline(ours) != _outline(theirs) or ours.is_musttail and not theirs.is_musttail:
            return FALSE
        memories = Memories(self.encoding, ours.memory, theirs.memory)
        if ours.given is not None and theirs.given is not None:
            return memories.order.value_refines(ours.given, theirs.given)
        loans = LoanComparison(memories, ours, theirs)
        before, after = loans.arguments()
        given = memories.order.value_refines(before, after)
        return given & loans.holds() & memories.refine(ours.reads.includes, loans.by_address())

    def _unwindings(
        self, before: Sequence[Unwinding], after: Sequence[Unwinding]
    ) -> Iterator[Obligation]:
        """Unwinding is an outcome like returning, with the exception for a result."""
        if not before and not after:
            return
        sides = (any_of(each.when for each in side) for side in (before, after))
        yield Obligation("termination", Term.eq(*sides))
        for ours, theirs in product(before, after):
            together = ours.index.eq(theirs.index)
            if together is FALSE or (together := together & ours.when & theirs.when) is FALSE:
                continue
            self.encoding.budget.check()
            memories = Memories(self.encoding, ours.memory, theirs.memory)
            same = memories.order.value_refines(ours.exception, theirs.exception)
            yield Obligation("termination", implies(together, same), unwindings=(ours, theirs))
            if not (ours.was_seen and theirs.is_unchanged):  # or the call has compared it all
                same = self._left_behind(memories, (ours.exception,))
                yield Obligation("memory", implies(together, same), unwindings=(ours, theirs))

    def _ending(self, both: Term) -> Iterator[Obligation]:
        before, after = self.source.outcome, self.target.outcome
        memories = Memories(self.encoding, before.memory, after.memory)
        yield Obligation(
            "value", implies(both, memories.order.value_refines(before.results, after.results))
        )
        yield Obligation("memory", implies(both, self._left_behind(memories, before.results)))

    def _left_behind(self, memories: Memories, results: Sequence[Value]) -> Term:
        """Whether all that the caller can reach is at least as defined in the target."""
        escapes = Escapes(self.source.machine, memories.before)
        roots = escapes.named_by(results), escapes.in_callers_memory(), escapes.kept_earlier()
        return memories.refine(lambda _: TRUE, escapes.closure(join(*roots)))


def _outline(event: Event) -> tuple[object, ...]:
    return event.name, event.threads, event.convention, [type for type, _ in event.arguments]
