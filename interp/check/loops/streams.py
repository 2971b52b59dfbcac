"""The part of an invariant for a loop that became `memset` or `memcpy`.

The target has written everything before the loop, or has no loop. The source's memory is what it
was on entry, with as much of the same written as there have been iterations.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from interp.analysis.code import callee_name
from interp.check.calls.other_threads import OtherThreads
from interp.check.loops.pairing import LoopPair
from interp.ir import Instruction, Local
from interp.machine.alias_metadata import TypeBasedAliasing
from interp.machine.machine import Machine
from interp.machine.scopes.noalias import NoAliasScope
from memory.access import Access
from memory.contents import Contents, Place, Sweep, choose
from memory.memory import Memory
from semantics.bytes import slice_bytes
from semantics.choices import Choices
from semantics.terms import TRUE, Term
from semantics.values import Bytes

_IDIOMS = ("llvm.memset.", "llvm.memcpy.", "llvm.memmove.")


@dataclass(frozen=True, slots=True)
class Stream:
    """A load or store that each iteration makes right next to that of the one before."""

    instruction: Instruction
    first: Access
    descends: bool
    total: Term  # how many the whole loop makes
    data: Bytes | None  # what it stores, if that is always the same

    def after(self, iterations: Term) -> Access:
        """All of them in that many iterations, as one."""
        count = iterations.resize(self.first.count.width) * self.first.count
        offset = (
            self.first.offset + self.first.count - count if self.descends else self.first.offset
        )
        return replace(self.first, offset=offset, count=count, align=1)


def is_idiom(pair: LoopPair, target_code: Sequence[Instruction]) -> bool:
    def stores(code: Sequence[Instruction]) -> bool:
        return any(each.opcode == "store" for each in code)

    if pair.factor > 1 or pair.inner or not stores(pair.source.instructions):
        return False
    is_idle = pair.target is None or not stores(pair.target.instructions)
    return is_idle and any(callee_name(each).startswith(_IDIOMS) for each in target_code)


def announce_all(machine: Machine, streams: Sequence[Stream]) -> None:
    """Tells those who forbid two accesses to meet of all that the loop is going to make."""
    instruction = machine.instruction
    for stream in streams:
        machine.instruction = stream.instruction
        for watcher in machine.watchers:
            if isinstance(watcher, NoAliasScope | OtherThreads | TypeBasedAliasing):
                watcher.accessed(stream.after(stream.total))
    machine.instruction = instruction


def written_by(
    streams: Sequence[Stream], iterations: Term, memory: Memory, choices: Choices
) -> Iterator[Sweep]:
    """A guess at what that many iterations do to this memory."""
    before = memory.non_local.copy()
    loads = {each.instruction.name: each for each in streams if not each.first.writing}
    for stream in (each for each in streams if each.first.writing):
        extent, stored = stream.after(iterations).extent(TRUE), stream.instruction.operands[0]
        if stream.data is not None:
            yield Sweep.over(extent, partial(_repeated, stream.data, choices))
        elif isinstance(stored, Local) and stored.name in loads:
            origin = loads[stored.name].after(iterations)
            yield Sweep.over(extent, partial(_copied, before, origin, choices))


def _repeated(data: Bytes, choices: Choices, index: Term) -> Bytes:
    count, byte = data.bits.width // 8, slice_bytes(data, 0, 8)
    for at in range(1, count):
        byte = choose(index.urem(count).eq(at), slice_bytes(data, 8 * at, 8), byte)
    return choices.use(byte)


def _copied(before: Contents, origin: Access, choices: Choices, index: Term) -> Bytes:
    return before.read(Place(origin.allocation.number, origin.offset + index, 1), choices)
