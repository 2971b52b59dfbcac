"""Running native code while the machine watches a call whose attributes are not proved.

Most attributes are about one allocation. Its row is closed for the length of the call, so that
every access to it fails a guard and is made by the machine.
"""

from __future__ import annotations

from dataclasses import dataclass

from interp.exec import table as t
from interp.exec.host import ExecHost
from interp.exec.proofs import Conditions, Proofs
from interp.machine.calls import Call
from interp.machine.frame import Frame
from interp.machine.pointers import number_of
from interp.machine.tail_calls import TailCalls
from memory.provenance import FIRST_NUMBER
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
        self.host, self.machine, self.records, self.proofs = (
            host,
            host.machine,
            host.records,
            proofs,
        )
        self._watches: list[_Watch] = []

    def needs_watching(self, call: Call) -> bool:
        """For the call that has just pushed the top frame."""
        frames, function = self.machine.state.frames, call.callee
        assert function is not None
        if self.proofs.unproved_tail_calls(frames[-1].code):
            self.host.add_watcher(TailCalls)
        proof, closed = self.proofs.of_call(function, call.site), []
        if len(frames) > 1 and call.instruction in self.proofs.unproved_tail_calls(frames[-2].code):
            closed += frames[-2].slots
        watched = {*proof.parameters, *self._failing(proof.conditions, call.arguments)}
        is_watched = bool(watched) or not proof.is_complete
        if is_watched:  # the machine then watches all attributes, and this one must miss no write
            watched |= {
                at for at in range(len(call.arguments)) if "initializes" in call.attributes_of(at)
            }
        numbers = [_number(call.arguments[at]) for at in watched]
        sees_everything = proof.has_unproved_effects or None in numbers
        closed += [each for each in numbers if each is not None]
        if closed or sees_everything:
            sees_everything |= not self.allows_native_code(frames)
            self._watches.append(_Watch(len(frames) - 1, frames[-1], closed, sees_everything))
            self.records.closed.update(closed)
            self._touch(closed)
        return is_watched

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

    def _failing(self, conditions: Conditions, arguments: list[Value]) -> list[int]:
        """The parameters whose conditions do not hold."""

        def known(index: int) -> int | None:
            number = _number(arguments[index])
            return None if number is None or 0 < number < FIRST_NUMBER else number

        failing = [
            one
            for one, other in conditions.apart
            if (number := known(one)) is None or known(other) in (None, number or None)
        ]
        for index in conditions.not_global:
            failing += [index] * (
                (number := known(index)) is None or 0 < number <= self.host.last_static
            )
        for index, count in conditions.writable:
            pointer, record = arguments[index], self.records.get(known(index) or 0)
            assert isinstance(pointer, Scalar)
            if record is None or record.pages is not None:
                failing.append(index)
                continue
            inside = record.holds(record.offset_of(pointer.bits), const(record.size.width, count))
            failing += [index] * (
                inside & record.alive & record.in_lifetime & record.writable is not TRUE
            )
        return failing


def _number(pointer: Value) -> int | None:
    if not isinstance(pointer, Scalar) or pointer.provenance is None:
        return None
    return (
        number_of(pointer).value
        if pointer.poison is FALSE
        else 0
        if pointer.poison is TRUE
        else None
    )
