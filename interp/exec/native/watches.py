"""Running native code while the machine watches a call whose attributes are not proved.

Most attributes are about one allocation. Its row is closed for the length of the call, so that
every access to it fails a guard and is made by the machine.
"""

from __future__ import annotations

from dataclasses import dataclass

from interp.exec import table as t
from interp.exec.host import ExecHost
from interp.exec.native.tracker import Ending, Tracker
from interp.exec.proofs import Proofs, Tracked
from interp.machine.call_site import Call
from interp.machine.frame import Frame
from interp.machine.pointers import allocation_id
from interp.machine.tail_calls import TailCalls
from memory.access import Access
from memory.provenance import FIRST_NUMBER
from semantics.rules.lanes import as_scalar
from semantics.terms import FALSE, TRUE, const
from semantics.values import Scalar, Value


@dataclass(frozen=True, slots=True)
class _Watch:
    depth: int
    frame: Frame
    closed: list[int]
    sees_everything: bool  # this or an outer one, so that no native code may run


class Watches:
    def __init__(self, host: ExecHost, proofs: Proofs) -> None:
        self.host, self.machine, self.records = host, host.machine, host.records
        self.proofs = proofs
        self._watches: list[_Watch] = []
        self._tracker: Tracker | None = None

    def needs_watching(self, call: Call) -> bool:
        """For the call that has just pushed the top frame."""
        frames, function = self.machine.state.frames, call.callee
        assert function is not None
        self.calls_ended(len(frames) - 1, Ending.ABANDONED)
        proof, closed = self.proofs.of_call(function, call.site), []
        if len(frames) > 1 and call.instruction in self.proofs.unproved_tail_calls(frames[-2].code):
            closed += frames[-2].slots
        if self.proofs.unproved_tail_calls(frames[-1].code):
            self.host.add_watcher(TailCalls)
        arguments = call.arguments
        shared = [each for each in proof.tracked if not self._is_apart(each, arguments)]
        watched = {*proof.parameters}
        watched.update(
            at for at, count in proof.writable if not self._can_write(arguments[at], count)
        )
        is_watched = bool(watched) or not proof.is_complete or not self._track(call, shared)
        if is_watched:  # the machine then watches all attributes, and these must miss no write
            watched |= {each.index for each in shared}
            watched |= {
                at for at in range(len(arguments)) if "initializes" in call.attributes_of(at)
            }
        numbers = [_number(arguments[at]) for at in watched]
        sees_everything = proof.has_unproved_effects or None in numbers
        closed += [each for each in numbers if each is not None]
        if closed or sees_everything:
            sees_everything |= not self.allows_native_code(frames)
            self._watches.append(_Watch(len(frames) - 1, frames[-1], closed, sees_everything))
            self.records.closed.update(closed)
            self._touch(closed)
        return is_watched

    def tracker(self) -> Tracker:
        if self._tracker is None:
            self._tracker = Tracker(self.host)
            self.machine.global_watchers.append(self._tracker)
        return self._tracker

    def calls_ended(self, depth: int, ending: Ending) -> None:
        """Those that were deeper than this."""
        if self._tracker is not None:
            self._tracker.pop_to(depth, ending)

    def allows_native_code(self, frames: list[Frame]) -> bool:
        """It also opens the rows of the calls that have ended."""
        while self._watches:
            watch = self._watches[-1]
            if watch.depth < len(frames) and frames[watch.depth] is watch.frame:
                return not watch.sees_everything
            closed = self.records.closed
            for number in self._watches.pop().closed:
                closed[number] -= 1
                if not closed[number]:
                    del closed[number]
            self._touch(watch.closed)
        return True

    def _touch(self, numbers: list[int]) -> None:
        """So that their rows are brought up to date."""
        for number in numbers:
            if number < t.FRAME_SLOT:
                self.records.get(number)

    def _track(self, call: Call, shared: list[Tracked]) -> bool:
        """False if the machine has to watch these parameters instead."""
        if not shared:
            return True
        pointers = [as_scalar(call.arguments[each.index]) for each in shared]
        if not self.tracker().can_push(pointers):
            return False
        for each, pointer in zip(shared, pointers, strict=True):
            call.arguments[each.index] = self.tracker().push(pointer, each)
        return True

    def _is_apart(self, tracked: Tracked, arguments: list[Value]) -> bool:
        own = _number(arguments[tracked.index])
        if own is None or tracked.rivals is None:
            return False
        is_global = FIRST_NUMBER <= own <= self.host.last_static
        return not (is_global and tracked.has_global_rivals) and all(
            _number(arguments[at]) not in (None, own or None) for at in tracked.rivals
        )

    def _can_write(self, value: Value, count: int) -> bool:
        record, pointer = self.records.get(_number(value) or 0), as_scalar(value)
        if record is None or pointer.provenance is None:
            return False
        if self.machine.tags.is_revoked(pointer.provenance, True) is not FALSE:
            return False
        offset, length = record.offset_of(pointer.bits), const(record.size.width, count)
        return Access(TRUE, record, offset, length, pointer.provenance, True).is_valid() is TRUE


def _number(pointer: Value) -> int | None:
    if not isinstance(pointer, Scalar) or pointer.provenance is None:
        return None
    return (
        allocation_id(pointer).value
        if pointer.poison is FALSE
        else 0
        if pointer.poison is TRUE
        else None
    )
