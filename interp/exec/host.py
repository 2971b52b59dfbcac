"""The host of `exec`. It follows one execution, with every allocation in the table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from interp.analysis.code import Code, callee_name
from interp.analysis.escapes import split_loads
from interp.exec import table as t
from interp.exec.choices import ExecChoices
from interp.exec.origins.following import Follower
from interp.exec.planes import ArenaContents, ArenaPlanes
from interp.exec.process import ProcessHost
from interp.exec.records import Records
from interp.exec.slots import FrameSlot, FrameSlots, FrameStack, frame_slots
from interp.exec.table import Table
from interp.ir import Function, Instruction
from interp.machine.approximations import Approximation
from interp.machine.call_site import Call
from interp.machine.machine import Machine
from interp.machine.settings import Limits
from interp.machine.tail_calls import TailCalls, may_break_tail_marker
from interp.machine.watching import Watcher
from interp.run.external_calls import without_name
from memory.allocation import Allocation
from memory.contents import zeroed
from memory.planes import FLAGS, UNWRITTEN, with_undef
from memory.provenance import ANYWHERE, EXPOSED, NUMBER_BITS
from semantics.errors import LimitReached, Unsupported
from semantics.layout import DataLayout
from semantics.solver.pipeline import find
from semantics.terms import FALSE, TRUE, Term, const
from semantics.undef import constant_mask, fill_undefs
from semantics.values import Scalar, Value

_MOST_EXACT_SETS = 100  # of one instruction, that no mask describes
_WIDENED = Approximation(
    "a loop computes with undef, so each bit of its result that is not known is taken to be undef"
)


class ExecHost(ProcessHost):
    largest_dense = -1  # so the machine makes no planes of its own: `place` gives the arena's

    def __init__(self, layout: DataLayout, limits: Limits, seed: int) -> None:
        self.table = Table(limits.memory, layout.index_bits(0))
        super().__init__(ExecChoices(seed, self.table.words, self._widen))
        self.records = Records(self.table, self._frame_slot)
        self.slot_stack = FrameStack(self.table.stack_start)
        self.slots_of: Callable[[Code], FrameSlots] = cache(lambda code: frame_slots(code, layout))
        self.last_static = 0  # the number of the last of the module's globals
        # Native code does as the machine has done at the same instruction, or in the same function.
        self.first_made: dict[Instruction, dict[str, Allocation]] = {}  # and by name
        self.freed_by: dict[str, Allocation] = {}
        self.watches: Callable[[Call], bool] | None = None  # in place of watching every call
        self.follower: Follower | None = None
        self._slots: dict[int, Allocation] = {}
        self._split_loads = cache(split_loads)
        self._sets_made: Counter[Instruction | None] = Counter()
        self._entered: set[Function] = set()

    def attach(self, machine: Machine) -> None:
        super().attach(machine)
        machine.state.memory.allocations = self.records

    def add_watcher(self, kind: Callable[[Machine], Watcher]) -> None:
        """Only where there is cause, since each slows every access."""
        if not any(type(each) is kind for each in self.machine.global_watchers):
            self.machine.global_watchers.append(kind(self.machine))

    def resolve(self, condition: Term) -> Term:
        return FALSE if find(condition, self.machine.budget) is None else TRUE

    def needs_watching(self, call: Call) -> bool:
        if self.watches is not None:
            return self.watches(call)
        if call.callee is not None and call.callee.blocks and call.callee not in self._entered:
            self._entered.add(call.callee)
            if may_break_tail_marker(call.callee):
                self.add_watcher(TailCalls)
        return True

    def call_external(self, call: Call) -> Value | None:
        if call.callee is None:
            raise Unsupported(without_name(call))
        raise Unsupported(f"a call to @{call.name}, which has no body and is not built in")

    def place(self, allocation: Allocation, address_bits: int) -> Term:
        """It also gives the allocation another number, where the table needs that."""
        machine, table, size = self.machine, self.table, allocation.size.value
        assert size is not None
        if (instruction := machine.instruction) is not None:
            self.first_made.setdefault(instruction, {}).setdefault(allocation.name, allocation)
        if allocation.kind == "stack" and (slot := self._slot_at(instruction)) is not None:
            slots = self.slots_of(machine.state.frames[-1].code)
            base = self.reserve_slots(slots) - slots.length + slot.offset
            table.arena.rows[FLAGS, base : base + size] = UNWRITTEN
            number = t.FRAME_SLOT + base
            self._slots[number] = allocation
        else:
            row = self.records.allocate(
                size, allocation.align, allocation.contents.ground is zeroed
            )
            number, base = table.words[row + t.NUMBER], table.words[row + t.BASE]
        if base + size >> address_bits:
            raise Unsupported(f"an allocation in a {address_bits}-bit address space")
        allocation.number, machine.next_number = (
            const(NUMBER_BITS, number),
            table.words[t.NEXT_NUMBER],
        )
        if self.follower is not None and allocation.contents.ground is not zeroed:
            self.follower.made(base, size)
        allocation.contents = ArenaContents(ArenaPlanes(table, base, size))
        return const(machine.offset_bits, base)

    def lifetime_starts(self, slot: Allocation) -> None:
        if self.follower is not None:
            self.follower.made(slot.base.ones, slot.size.ones)

    def follow_origins(self) -> None:
        self.follower = Follower(self.machine, self.table)
        self.table.words[t.ORIGINS] = self.follower.links.pages.address

    def vacate(self, allocation: Allocation) -> None:
        if (row := self.table.row_of(allocation.number.ones)) is None:
            self._slots.pop(allocation.number.ones, None)
            return
        self.table.release(row)
        if allocation.freeable is TRUE and self.machine.instruction is not None:
            self.freed_by.setdefault(callee_name(self.machine.instruction), allocation)

    def made_by(self, instruction: Instruction) -> list[Allocation]:
        """What it allocated when the machine first ran it."""
        return list(self.first_made.get(instruction, {}).values())

    def reserve_slots(self, slots: FrameSlots) -> int:
        """Where those of the top frame end."""
        frames = self.machine.state.frames
        owner, end = self.slot_stack.top(frames)
        if owner is not frames[-1] and slots.length:
            if (end := end + slots.length) > self.table.stack_end:
                raise LimitReached("no room is left on the stack (--max-memory)")
            self.slot_stack.push(frames, end)
        return end

    def allocations_at(self, address: Term) -> Iterable[Allocation]:
        if address.value is None:
            return [each for each in self.records.values() if each.alive is TRUE]
        row = self.table.row_at(address.value)
        return [] if row is None else [self.records[self.table.words[row + t.NUMBER]]]

    def provenance_of_cast(self, cast: Instruction, address: Term) -> int:
        frames = self.machine.state.frames
        if not frames or address.value is None or not self.is_pointer_load(frames[-1].code, cast):
            return EXPOSED
        is_hidden = any(each.exposed is not TRUE for each in self.allocations_at(address))
        return ANYWHERE if is_hidden else EXPOSED

    def is_pointer_load(self, code: Code, cast: Instruction) -> bool:
        """Whether an `inttoptr` counts as the load of integer bytes as a pointer."""
        return self.machine.settings.provenance == "wildcard" and cast in self._split_loads(code)

    def _widen(self, value: Scalar) -> Scalar:
        """A loop that sums undef values would make a term that grows with each iteration."""
        machine, bits = self.machine, value.bits
        self._sets_made[machine.instruction] += 1
        if self._sets_made[machine.instruction] <= _MOST_EXACT_SETS:
            return value
        if value.poison.value is None and self.resolve(value.poison.any()) is TRUE:
            return Scalar(const(bits.width, 0), TRUE)
        if bits.value is None and constant_mask(bits) is None:
            if self.resolve(self.choices.may_be_undef(bits)) is FALSE:
                bits = fill_undefs([bits])[0]
            else:
                machine.approximate(_WIDENED)
                unknown = bits.mask & ~(bits.zeros | bits.ones)
                bits = with_undef(const(bits.width, bits.ones), unknown, self.choices)
        return Scalar(bits, FALSE if value.poison.value is None else value.poison)

    def _slot_at(self, alloca: Instruction | None) -> FrameSlot | None:
        frames = self.machine.state.frames
        if alloca is None or alloca.opcode != "alloca" or not frames:
            return None
        return self.slots_of(frames[-1].code).by_name.get(alloca.name or "")

    def _frame_slot(self, number: int) -> Allocation | None:
        """Only the top frame can name its own."""
        frames, base = self.machine.state.frames, number - t.FRAME_SLOT
        owner, end = self.slot_stack.top(frames)
        if owner is None:
            return None
        slots = self.slots_of(owner.code)
        if (slot := slots.by_offset.get(base - end + slots.length)) is None:
            return None
        model, record = self.made_by(slot.alloca)[0], self._slots.get(number)
        if record is None or getattr(record.made_at, "instruction", None) is not slot.alloca:
            record = self._slots[number] = self.records.made_like(model, number, base, slot.size)
        return record
