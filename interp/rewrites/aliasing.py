"""What a compiler knows of memory: where a pointer points, and what may touch that place."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from interp.ir import Attributes, GlobalRef, Instruction, Local, Number, Operand
from interp.ir.flow import predecessors
from interp.machine.effects import Effect, Use, permitted, permitted_through
from interp.rewrites.editing import HARMLESS, Editor, intrinsic, operand_lists, result
from semantics.errors import Unsupported
from semantics.types import ArrayType, PointerType, StructType, Type

COPIES = ("memcpy", "memmove")
_LIFETIME = ("lifetime.start", "lifetime.end")
_UNDERSTOOD = (*COPIES, "memset", *_LIFETIME)
_NO_MEMORY = HARMLESS | {"phi", "br", "switch", "ret", "unreachable", "alloca"}
_NO_MEMORY |= {"udiv", "sdiv", "urem", "srem", "ptrtoint", "ptrtoaddr", "inttoptr"}
_PURE_INTRINSICS = ("smax", "smin", "umax", "umin", "abs", "bswap", "ctpop", "fshl", "fshr")


@dataclass(frozen=True, slots=True)
class MemoryLocation:
    """Bytes at an offset from a pointer. None stands for an offset or a size that is not known."""

    base: Operand
    offset: int | None
    size: int | None


@dataclass(frozen=True, slots=True)
class _Object:
    """What is known of a base. `kind` is stack, noalias, argument, global or unknown."""

    kind: str
    size: int = 0
    align: int = 1
    writable: bool = False


def is_opaque(instruction: Instruction) -> bool:
    """Whether it may do anything: read, write, free, synchronise or not return."""
    if instruction.opcode in ("load", "store"):
        return bool(instruction.flags)
    name = intrinsic(instruction)
    return not (instruction.opcode in _NO_MEMORY or name in _UNDERSTOOD or name in _PURE_INTRINSICS)


class Aliasing:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._layout = editor.layout
        self._parameters = {p.name: p.attributes for p in editor.function.parameters}
        self._escapes: dict[Operand, bool] = {}

    def place(self, pointer: Operand, size: int | None) -> MemoryLocation:
        offset: int | None = 0
        seen = set()  # Unreachable code may define a pointer by itself.
        while (step := self._editor.definition(pointer)) and step.opcode == "getelementptr":
            if step in seen:
                break
            seen.add(step)
            distance = self._distance(step)
            offset = None if offset is None or distance is None else offset + distance
            pointer = step.operands[0]
        return MemoryLocation(pointer, offset, size)

    def accessed(self, access: Instruction) -> MemoryLocation:
        """By a load or a store."""
        type = access.type if access.opcode == "load" else access.operands[0].type
        return self.place(access.operands[-1], self.size(type))

    def size(self, type: Type) -> int | None:
        try:
            return self._layout.store_size(type)
        except Unsupported:
            return None

    def is_same(self, first: Instruction, second: Instruction) -> bool:
        """Whether two accesses are certain to cover the same bytes."""
        place = self.accessed(first)
        is_known = place.offset is not None or first.operands[-1] == second.operands[-1]
        return is_known and place == self.accessed(second)

    def may_overlap(self, first: MemoryLocation, second: MemoryLocation) -> bool:
        if first.base == second.base:
            return not (_ends_before(first, second) or _ends_before(second, first))
        kinds = (self._object(first.base).kind, self._object(second.base).kind)
        if "unknown" in kinds:
            return not (self._is_private(first.base) or self._is_private(second.base))
        return not ("stack" in kinds or "noalias" in kinds or kinds == ("global", "global"))

    def may_write(self, instruction: Instruction, place: MemoryLocation) -> bool:
        if is_opaque(instruction):
            return True
        if instruction.opcode == "store":
            return self.may_overlap(self.accessed(instruction), place)
        if instruction.opcode == "alloca":
            return result(instruction) == place.base
        if intrinsic(instruction) in _LIFETIME:
            return self.may_overlap(MemoryLocation(instruction.operands[-1], None, None), place)
        is_write = intrinsic(instruction) in _UNDERSTOOD
        return is_write and self.may_overlap(self._range(instruction, 0), place)

    def may_read(self, instruction: Instruction, place: MemoryLocation) -> bool:
        if is_opaque(instruction):
            return True
        if instruction.opcode == "load":
            return self.may_overlap(self.accessed(instruction), place)
        is_copy = intrinsic(instruction) in COPIES
        return is_copy and self.may_overlap(self._range(instruction, 1), place)

    def latest(
        self, start: Instruction, stops: Callable[[Instruction], bool]
    ) -> set[Instruction | None]:
        """The last instruction that `stops` on each path to `start`. None is a path without one."""
        editor, found = self._editor, set[Instruction | None]()
        before = predecessors(editor.function)
        home = editor.homes[start]
        pending, seen = [(home, home.instructions.index(start))], set()
        while pending:
            block, end = pending.pop()
            last = next(filter(stops, reversed(block.instructions[:end])), None)
            if last is not None or not before[block.name]:
                found.add(last)
                continue
            for name in before[block.name]:
                if name not in seen:
                    seen.add(name)
                    pending.append((editor.blocks[name], len(editor.blocks[name].instructions)))
        return found

    def latest_writes(self, load: Instruction) -> set[Instruction | None]:
        place = self.accessed(load)
        return self.latest(load, lambda instruction: self.may_write(instruction, place))

    def is_readable(self, place: MemoryLocation, align: int) -> bool:
        """Whether a load that the program does not make is free of UB, anywhere below its base."""
        known = self._object(place.base)
        if place.offset is None or place.size is None:
            return False
        if not 0 <= place.offset <= known.size - place.size:
            return False
        if known.align % align or place.offset % align:
            return False
        if known.kind == "stack":
            return not any(intrinsic(i) == "stackrestore" for i in self._editor.homes)
        if Effect.READ_ARGMEM not in permitted(self._editor.function.attributes):
            return False
        if any(map(is_opaque, self._editor.homes)):  # It may have been freed since the entry.
            return False
        # A new read could see what is written through a `noalias` argument, which is UB.
        return known.writable or not any("noalias" in a for a in self._parameters.values())

    def is_writable(self, place: MemoryLocation, align: int) -> bool:
        """Whether a store that the program does not make is free of UB and of races."""
        return (
            self._object(place.base).writable
            and self.is_readable(place, align)
            and self._is_private(place.base)
            and not any(intrinsic(user) in _LIFETIME for user in self._editor.users(place.base))
        )

    def _range(self, call: Instruction, index: int) -> MemoryLocation:
        length = call.operands[2]
        return self.place(call.operands[index], length.bits if isinstance(length, Number) else None)

    def _object(self, base: Operand) -> _Object:
        if isinstance(base, Local) and base.name in self._parameters:
            return _argument(self._parameters[base.name])
        if isinstance(base, GlobalRef) and base.name in self._editor.module.variables:
            return _Object("global")
        slot = self._editor.definition(base)
        if slot is None or slot.opcode != "alloca":
            return _Object("unknown")
        assert slot.element_type is not None
        size = 0 if slot.operands else self.size(slot.element_type) or 0
        return _Object("stack", size, slot.align or 1, writable=True)

    def _is_private(self, base: Operand) -> bool:
        """Whether only pointers that are plainly made from this one can reach its memory."""
        if base not in self._escapes:
            is_own = self._object(base).kind in ("stack", "noalias")
            self._escapes[base] = not is_own or any(
                isinstance(operand.type, PointerType) and self.place(operand, None).base == base
                for instruction in self._editor.homes
                for operand in _captured(instruction)
            )
        return not self._escapes[base]

    def _distance(self, step: Instruction) -> int | None:
        """None also where a flag may make the result poison, though it is back in bounds."""
        type, total = step.element_type, 0
        for position, index in enumerate(step.operands[1:]):
            if not isinstance(index, Number) or index.bits >> self._layout.bits(index.type) - 1:
                return None
            if position and isinstance(type, StructType):
                total += self._layout.field_offsets(type)[index.bits]
                type = type.fields[index.bits]
                continue
            if position:
                type = type.element if isinstance(type, ArrayType) else None
            if type is None or self.size(type) is None:
                return None
            total += index.bits * self._layout.alloc_size(type)
        is_small = total < 1 << self._layout.index_bits() - 2
        return total if is_small and isinstance(step.type, PointerType) else None


def _argument(attributes: Attributes) -> _Object:
    size, align = attributes.get("dereferenceable", 0), attributes.get("align", 1)
    assert isinstance(size, int) and isinstance(align, int)
    if Use.READ not in permitted_through(attributes):
        size = 0
    if "noalias" in attributes:
        return _Object("noalias", size, align, "writable" in attributes)
    return _Object("argument", size, align)


def _ends_before(first: MemoryLocation, second: MemoryLocation) -> bool:
    if first.offset is None or first.size is None or second.offset is None:
        return False
    return first.offset + first.size <= second.offset


def _captured(instruction: Instruction) -> list[Operand]:
    if instruction.opcode in ("load", "getelementptr") or intrinsic(instruction) in _UNDERSTOOD:
        return []
    if instruction.opcode == "store":
        return instruction.operands[:1]
    return [operand for operands in operand_lists(instruction) for operand in operands]
