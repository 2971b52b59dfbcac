"""Native frames, as the machine sees them. A register is boxed only when the machine reads it."""

from __future__ import annotations

from collections.abc import Iterator

from interp.exec import table as t
from interp.exec.arena import WORD
from interp.exec.choices import has_independent_leaves
from interp.exec.native import plan as p
from interp.exec.native.plan import STACK_BYTES, Field, Plan, Point
from interp.exec.native.program import NativeProgram
from interp.exec.native.symbolic import MAY_BE_POISON, MAY_BE_UNDEF, SHADOW_BITS, poison_bits
from interp.exec.native.values import Unboxed, box, unbox
from interp.exec.slots import FrameStack
from interp.ir import Function, Instruction, Local
from interp.machine.call_site import Call
from interp.machine.effects import Effect, permitted
from interp.machine.enforcing import of_result
from interp.machine.frame import Frame
from interp.machine.operands import value_of
from interp.machine.outcome import Site
from semantics.encoding import build
from semantics.types import PTR
from semantics.value_attributes import ValueAttributes
from semantics.values import Scalar, Value, leaves

_WORD_MASK = (1 << 8 * WORD) - 1


class Registers(dict[str, Value]):
    """The dict itself has those that the machine has read or written since native code ran."""

    __slots__ = ("at", "linked", "plan", "program", "slots")

    def __init__(self, program: NativeProgram, plan: Plan, at: int) -> None:
        self.program, self.plan, self.at = program, plan, at
        self.slots: list[int] = []  # the frame's, of which this many are linked in the table
        self.linked = 0

    def __missing__(self, name: str) -> Value:
        plan = self.plan
        boxed = iter(self._read(name, plan.fields[name]))
        value = self[name] = build(plan.types[name], lambda _: next(boxed))
        if (follower := self.program.host.follower) is not None and plan.shadows.get(name):
            words, start = self.program.stack.words, self.at + p.ORIGINS
            origins = [words[(start + each.offset) // WORD] for each in plan.fields[name]]
            follower.registers[self.header(p.DEPTH)][name] = origins
        return value

    def copy(self) -> dict[str, Value]:
        """All that may still be used, as `setjmp` needs them."""
        point = self.program.points[self.header(p.POINT)]
        assert point is not None
        return {
            name: self[name] for name in self.plan.live_at(point) & self.plan.fields.keys()
        } | self

    def header(self, offset: int) -> int:
        return self.program.stack.words[(self.at + offset) // WORD]

    def write_back(self, changed: dict[str, Value], point: Point) -> bool:
        """False if a register that is still needed has a value that the code does not expect."""
        plan, program = self.plan, self.program
        machine, table, words = program.machine, program.table, program.stack.words
        for name in changed.keys() & plan.live_at(point):
            if (fields := plan.fields.get(name)) is None or name in plan.slots.by_name:
                continue
            shadow = plan.shadows.get(name, 0)
            if shadow and not has_independent_leaves(changed[name]):
                return False
            for field, leaf in zip(fields, leaves(changed[name]), strict=True):
                if (unboxed := unbox(machine, table, leaf)) is None:
                    return False
                bits, provenance, poison, undef = unboxed
                if poison and not shadow & MAY_BE_POISON or undef and not shadow & MAY_BE_UNDEF:
                    return False
                self._put(field, 0, bits)
                if shadow:
                    self._put(field, 1, poison)
                    self._put(field, 2, undef)
                if field.type is PTR and (at := self._provenance_at(name, field)) is not None:
                    is_shared = name in plan.roots
                    if not is_shared or provenance or not poison | undef:
                        words[at] = provenance
                shadow >>= SHADOW_BITS
            if (follower := program.host.follower) is not None and plan.shadows.get(name):
                origins = follower.registers[len(machine.state.frames)].get(name, ())
                for field, origin in zip(fields, origins, strict=False):
                    words[(self.at + p.ORIGINS + field.offset) // WORD] = origin
        return True

    def keep_unfit(self, known: dict[str, Value]) -> None:
        """Forgets every register that native code may change."""
        kept = {name: known[name] for name in self.plan.unfit if name in known}
        self.clear()
        self.update(kept)

    def clear_masks(self, name: str, shadow: int) -> None:
        """For a register that is about to get these masks, which no code has written so far."""
        for field in self.plan.fields.get(name, ()):
            for plane in (MAY_BE_POISON, MAY_BE_UNDEF):
                if shadow & plane:
                    self._put(field, plane, 0)
            shadow >>= SHADOW_BITS

    def _read(self, name: str, fields: tuple[Field, ...]) -> Iterator[Scalar]:
        machine, shadow = self.program.machine, self.plan.shadows.get(name, 0)
        for field in fields:
            poison = undef = 0
            if shadow & MAY_BE_POISON:
                poison = self._get(field, 1) & (1 << poison_bits(machine.model, field.width)) - 1
            if shadow & MAY_BE_UNDEF:
                undef = self._get(field, 2)
            is_pointer = field.type is PTR
            bits = self._slot_address(name) or self._get(field, 0)
            words: Unboxed = bits, self._provenance(name, field) if is_pointer else 0, poison, undef
            yield box(machine, self.program.table, field.width, is_pointer, words)
            shadow >>= SHADOW_BITS

    def _slot_address(self, name: str) -> int:
        slots = self.plan.slots
        slot = slots.by_name.get(name)
        return 0 if slot is None else self.header(p.SLOTS_END) - slots.length + slot.offset

    def _provenance(self, name: str, field: Field) -> int:
        if (at := self._provenance_at(name, field)) is not None:
            return self.program.stack.words[at]
        root = self.plan.roots.get(name, Local(PTR, name))
        if type(root) is Local:
            return t.FRAME_SLOT + self._slot_address(root.name)
        pointer = value_of(self.program.machine, root)
        assert isinstance(pointer, Scalar) and pointer.provenance is not None
        return pointer.provenance.ones

    def _provenance_at(self, name: str, field: Field) -> int | None:
        plan = self.plan
        if (root := plan.roots.get(name)) is not None:
            if type(root) is not Local:
                return None
            name, field = root.name, plan.fields[root.name][0]
        return None if name in plan.slots.by_name else (self.at + field.offset) // WORD + 1

    def _get(self, field: Field, plane: int) -> int:
        words, at = self.program.stack.words, (self.at + plane * STACK_BYTES + field.offset) // WORD
        return words[at] if field.width <= 8 * WORD else words[at] | words[at + 1] << 8 * WORD

    def _put(self, field: Field, plane: int, number: int) -> None:
        words, at = self.program.stack.words, (self.at + plane * STACK_BYTES + field.offset) // WORD
        words[at] = number & _WORD_MASK
        if field.width > 8 * WORD:
            words[at + 1] = number >> 8 * WORD


class NativeStack:
    """Keeps the machine's frames in step with the native ones, at a cost for those that changed."""

    def __init__(self, program: NativeProgram) -> None:
        self.program, self.machine, self.table = program, program.machine, program.table
        self._ends = FrameStack(0)
        self._calls: dict[tuple[Instruction, Function], tuple[Effect, ValueAttributes]] = {}

    def prepare(self, frames: list[Frame], point: Point) -> int | None:
        """The address of the top frame, once native code can go on with it from there."""
        program, frame, plan = self.program, frames[-1], point.plan
        changed = frame.registers
        if type(changed) is Registers:
            registers = changed
        else:
            registers = Registers(program, plan, self._ends.top(frames)[1])
            if registers.at + plan.frame_size + p.FRAME_HEADER > STACK_BYTES:
                return None
        if not registers.write_back(changed, point):
            return None
        words, at = program.stack.words, registers.at // WORD
        if registers is not changed:
            frame.registers = registers
            self._ends.push(frames, registers.at + plan.frame_size)
            words[at + p.CONTINUATION // WORD] = program.cells.address
            words[at + p.DEPTH // WORD], words[at + p.IS_MET // WORD] = len(frames), 1
            words[at + p.SLOTS_END // WORD] = program.host.reserve_slots(plan.slots)
            words[at + p.LAST_SLOT // WORD] = 0
        registers.keep_unfit(changed)
        if frame.slots is not registers.slots or len(frame.slots) != registers.linked:
            self._link_slots(frame, registers)
        return program.stack.address + registers.at

    def top(self) -> tuple[Point, int]:
        """Where native code has stopped, and how deep that is. It makes no frames."""
        at = self.table.words[t.FRAME] - self.program.stack.address
        return self._point_of(at), self.program.stack.words[(at + p.DEPTH) // WORD]

    def follow(self, frames: list[Frame]) -> Point:
        """After native code has run: pops the frames that returned, and makes the new ones."""
        program, words, origin = self.program, self.program.stack.words, self.program.stack.address
        at, new = self.table.words[t.FRAME] - origin, []
        while not words[(at + p.IS_MET) // WORD]:
            new.append(at)
            at = words[(at + p.PARENT) // WORD] - origin
        del frames[words[(at + p.DEPTH) // WORD] :]
        point = self._update(frames[-1], at)
        for at in reversed(new):
            plan = self._point_of(at).plan
            frames.append(self._new_frame(frames[-1], plan, at))
            words[(at + p.IS_MET) // WORD] = 1
            self._ends.push(frames, at + plan.frame_size)
            if plan.slots.length:
                program.host.slot_stack.push(frames, words[(at + p.SLOTS_END) // WORD])
            point = self._update(frames[-1], at)
        return point

    def _point_of(self, at: int) -> Point:
        point = self.program.points[self.program.stack.words[(at + p.POINT) // WORD]]
        assert point is not None
        return point

    def _new_frame(self, caller: Frame, plan: Plan, at: int) -> Frame:
        call, function = caller.block.instructions[caller.index], plan.function
        if (call, function) not in self._calls:
            assert call.call is not None
            made = Call(call, call.call, function, [])
            effects = permitted(*made.function_attributes)
            self._calls[call, function] = effects, of_result(self.machine, made)
        registers, running = Registers(self.program, plan, at), caller.code.function
        frame = Frame(plan.code, function.blocks[0], registers, Site(running, call, caller.caller))
        frame.effects, frame.result_attributes = self._calls[call, function]
        frame.slots, frame.callers, frame.scopes = registers.slots, caller.callers, caller.scopes
        if running not in frame.callers:
            frame.callers |= {running}
        return frame

    def _update(self, frame: Frame, at: int) -> Point:
        point, registers = self._point_of(at), frame.registers
        assert type(registers) is Registers
        frame.block, frame.index = point.block, point.index
        if registers:
            registers.keep_unfit(registers)
        number, slots = registers.header(p.LAST_SLOT), registers.slots
        if number != (known := slots[-1] if slots else 0):
            added = []
            while number and number != known:
                added.append(number)
                number = self.table.halves[self._link_of(number)]
            if not number:
                slots.clear()
            slots += reversed(added)
            registers.linked = len(slots)
        return point

    def _link_slots(self, frame: Frame, registers: Registers) -> None:
        start = registers.linked if frame.slots is registers.slots else 0
        slots, table = frame.slots, self.table
        rows = ((each, table.row_of(each)) for each in slots[start:])
        slots[start:] = [n for n, row in rows if row is not None and table.status(row) >= t.LIVE]
        for index in range(start, len(slots)):
            table.halves[self._link_of(slots[index])] = slots[index - 1] if index else 0
        registers.slots, registers.linked = slots, len(slots)
        self.program.stack.words[(registers.at + p.LAST_SLOT) // WORD] = slots[-1] if slots else 0

    def _link_of(self, number: int) -> int:
        row = self.table.row_of(number)
        assert row is not None
        return (WORD * row + t.PREVIOUS) // 4
