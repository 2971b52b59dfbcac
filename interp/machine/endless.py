"""Finding that a loop never ends, because its state repeats, and whether that is UB."""

from __future__ import annotations

from collections.abc import Iterator

from interp.analysis.loops import Loop, Loops
from interp.ir import Function
from interp.machine.effects import Effect
from interp.machine.frame import HeaderState
from interp.machine.machine import Machine
from memory.allocation import CHANGING
from memory.contents import Contents, Place, Store
from memory.memory import Memory
from semantics.choices import terms_of
from semantics.terms import CHOICE, FALSE, TRUE, Term, all_of, const, same
from semantics.undef import depends_on_undef, fill_undefs
from semantics.values import Value

_LARGEST_COMPARED = 1024  # bytes of an allocation whose planes have changed


class Repeats:
    """Compares the state at a header with those after 1, 2, 4, ... iterations, as Brent does.

    With `is_alone`, nothing else draws on the environment, which may then be taken to repeat too.
    """

    def __init__(self, machine: Machine, is_alone: bool) -> None:
        self.machine, self.is_alone = machine, is_alone
        self._loops: dict[Function, Loops] = {}

    def look(self, latch: str, is_last: bool) -> bool:
        """Ends the executions that repeat. Only the last look asks what does not fold.

        True if the path goes on for ever but keeps drawing on the environment.
        """
        state = self.machine.state
        frame = state.frames[-1]
        function, header = frame.code.function, frame.block.name
        if function not in self._loops:
            self._loops[function] = Loops(frame.code)
        loops = self._loops[function]
        loop = loops.at(header, latch)
        count, snapshots = frame.snapshots.get(header, (0, ()))
        for earlier in snapshots if is_last else snapshots[-1:]:
            repeats = self._repeats(loop, earlier)
            if repeats is TRUE or is_last and repeats is not FALSE:
                self._stop(loops.must_progress(loop, self.machine.module), earlier, repeats)
        is_stuck = bool(snapshots) and not loop.reads_memory
        is_stuck = is_stuck and self._equal(snapshots[-1], loop.steering, False) is TRUE
        if (count := count + 1).bit_count() == 1:
            kept = frame.registers.copy(), state.memory.fork(), self._counts()
            snapshots += (HeaderState(*kept, state.progress, len(state.path)),)
        frame.snapshots = frame.snapshots | {header: (count, snapshots)}
        return is_stuck

    def _stop(self, must_progress: bool, earlier: HeaderState, repeats: Term) -> None:
        machine, state = self.machine, self.machine.state
        for watcher in machine.watchers:
            watcher.had_effect(Effect.DIVERGE, repeats)
        if must_progress:
            is_idle = state.progress.eq(earlier.progress) & state.events.eq(earlier.counts[0])
            machine.ub_if(repeats & is_idle, "a loop never ends, against mustprogress")
        machine.stop_if("endless", repeats, "a loop never ends")
        machine.leave_if(repeats)

    def _counts(self) -> tuple[Term, ...]:
        state = self.machine.state
        return state.events, state.epoch, *(state.counters[n] for n in sorted(state.counters))

    def _repeats(self, loop: Loop, earlier: HeaderState) -> Term:
        machine, state = self.machine, self.machine.state
        counts = self._counts()
        is_quiet = len(counts) == len(earlier.counts) and all(map(same, counts, earlier.counts))
        if not is_quiet and not self.is_alone:
            return FALSE
        stores_are_harmless = not machine.model.stored_value_may_be_ub
        steering = loop.steering_without_stores if stores_are_harmless else loop.steering
        repeats = self._equal(earlier, steering, loop.reads_memory)
        branches = all_of(state.path[earlier.depth :])
        if repeats is not FALSE and (
            (repeats.kinds | branches.kinds) & CHOICE or not is_quiet and branches is not TRUE
        ):
            # A later iteration may go another way, and take with it whatever has changed.
            return self._equal(earlier, set(earlier.registers), True)
        return repeats

    def _equal(self, earlier: HeaderState, names: set[str], with_memory: bool) -> Term:
        state, equal = self.machine.state, TRUE
        frame = state.frames[-1]
        for name in sorted(names & frame.code.live[frame.block.name]):
            equal &= _same_value(earlier.registers[name], frame.registers[name])
            if equal is FALSE:
                return FALSE
        for condition in self._same_memory(earlier.memory, state.memory) if with_memory else ():
            if (equal := equal & condition) is FALSE:
                break
        return equal

    def _same_memory(self, before: Memory, after: Memory) -> Iterator[Term]:
        if len(before.changes) != len(after.changes):
            yield FALSE
        yield from self._same_contents(before.non_local, after.non_local, None)
        for number, now in after.allocations.items():
            if (then := before.allocations.get(number)) is None:
                yield ~now.alive
            elif then is not now:
                yield from (getattr(then, fact).eq(getattr(now, fact)) for fact in CHANGING)
                size = now.size.value
                if now.pages is not None:
                    yield FALSE
                elif size and size <= _LARGEST_COMPARED:
                    whole = Place(now.number, const(now.size.width, 0), size)
                    yield from self._same_contents(then.contents, now.contents, whole)
                else:
                    yield from self._same_contents(then.contents, now.contents, None)

    def _same_contents(self, before: Contents, after: Contents, at: Place | None) -> Iterator[Term]:
        """At one place, or at all that were written in between."""
        places = [at] if at else []
        if at is None:
            if before.ground is not after.ground:
                yield FALSE
            known = {entry.serial for entry in before.log}
            for write in (entry.write for entry in after.log if entry.serial not in known):
                if isinstance(write, Store):
                    places.append(write.place)
                else:
                    yield FALSE
        choices = self.machine.choices
        for place in places:
            self.machine.budget.check()
            yield _same_value(before.read(place, choices), after.read(place, choices))


def _same_value(before: Value, after: Value) -> Term:
    """Two sets count as equal only if they are the same terms, or have one member each."""
    ours, theirs = terms_of(before), terms_of(after)
    if len(ours) != len(theirs) or any(
        a.width != b.width for a, b in zip(ours, theirs, strict=True)
    ):
        return FALSE
    differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if not same(a, b)]
    equal = all_of(Term.eq(*fill_undefs(each)) for each in differing)
    if equal is FALSE or not differing:
        return equal
    return equal & ~depends_on_undef([term for each in differing for term in each])
