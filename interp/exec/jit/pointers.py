"""Pointer arithmetic, and the checks of bounds and alignment, each made once where it can be."""

from __future__ import annotations

from dataclasses import replace

from interp.analysis.offsets import constant_offset, strides
from interp.exec.jit import arithmetic as calc
from interp.exec.jit.computing import uphold
from interp.exec.jit.symbols import Int, NotCompiled, Ptr, Symbols, literal
from interp.exec.jit.values import Values
from interp.ir import Block, Instruction, Local
from semantics.encoding import leaf_types
from semantics.errors import Unsupported
from semantics.types import PTR, IntType, Type
from semantics.value_attributes import NO_ATTRIBUTES, ValueAttributes

_FARTHEST = (1 << 63) - 1  # between addresses up to this, no sum wraps in either sense


class Pointers:
    def __init__(self, values: Values) -> None:
        self.values, self.source = values, values.source
        # For an access or a getelementptr, the bytes from its pointer on that the block is about
        # to access, and whether it writes. One check of them all does for each.
        self._ahead: dict[Instruction, tuple[int, bool]] = {}

    def look_ahead(self, block: Block) -> None:
        layout, wanted = self.values.layout, dict[str | None, tuple[int, bool]]()

        def want(pointer: object, count: int, writing: bool) -> None:
            if isinstance(pointer, Local):
                before = wanted.get(pointer.name, (0, False))
                wanted[pointer.name] = max(count, before[0]), writing or before[1]

        self._ahead.clear()
        for each in reversed(block.instructions):
            if each.call is not None:
                wanted.clear()
            elif each in self.values.profile.failed:
                continue
            elif each.opcode in ("load", "store"):
                writing, pointer = each.opcode == "store", each.operands[-1]
                count = layout.store_size(each.operands[0].type if writing else each.type)
                want(pointer, count, writing)
                self._ahead[each] = wanted.get(getattr(pointer, "name", None), (0, False))
            elif each.opcode == "getelementptr" and each.name in wanted:
                count, writing = self._ahead[each] = wanted[each.name]
                if (offset := constant_offset(each, layout)) is not None and offset >= 0:
                    want(each.operands[0], offset + count, writing)

    def reach(self, pointer: Ptr, count: int, writing: bool, by: Instruction | None = None) -> Ptr:
        """Leaves unless that many bytes may be accessed. Gives the pointer, now known inside."""
        source, facts, region = self.source, self.source.facts, pointer.region
        if (static := pointer.static) is not None:
            last = (static.writable if writing else static.readable) - count
            source.confine(pointer.root, static.base - pointer.offset, last - pointer.offset)
            return replace(pointer, inside=True)
        if not pointer.inside and pointer.key not in facts.extents:
            source.leave_if(f"{pointer.root.text} < {region}.base")
        fits = pointer.offset + count <= facts.extents.get(pointer.key, -1)
        if not fits or region not in facts.open or writing > facts.open[region]:
            further, writes = self._ahead.get(by, (0, False)) if by else (0, False)
            end, writing = pointer.offset + max(count, further), writing or writes
            limit = f"{region}.{'writable' if writing else 'readable'}"
            root = pointer.root.text
            source.leave_if(f"{root} >= {limit}" if end == 1 else f"{root} + {end} > {limit}")
            facts.extents[pointer.key] = max(end, facts.extents.get(pointer.key, 0))
            facts.open[region] = writing or facts.open.get(region, False)
        return replace(pointer, inside=True)

    def alignment(self, pointer: Ptr) -> int:
        root = max(pointer.root.align, self.source.facts.aligned.get(pointer.root.text, 1))
        return max(pointer.address.align, min(root, pointer.offset & -pointer.offset or root))

    def align(self, pointer: Ptr, align: int) -> None:
        if self.alignment(pointer) >= align:
            return
        if pointer.offset % align:
            self.source.leave_if(f"{pointer.address.text} & {align - 1}")
        else:
            self.source.leave_if(f"{pointer.root.text} & {align - 1}")
            self.source.facts.aligned[pointer.root.text] = align

    def enforce(self, symbols: Symbols, type: Type, marks: ValueAttributes) -> Symbols:
        """Leaves unless the value keeps all that is claimed of it."""
        values = self.values
        if marks == NO_ATTRIBUTES:
            return symbols
        symbols = list(map(values.plain, symbols, leaf_types(type)))
        if type is not PTR:
            if marks.may_poison:
                symbols = [
                    values.kept(*each, "") for each in zip(symbols, leaf_types(type), strict=True)
                ]
                uphold(values, symbols, type, marks)
            return symbols
        pointer = symbols[0]
        assert isinstance(pointer, Ptr)
        if marks.dereferenceable:
            pointer = self.reach(pointer, marks.dereferenceable, writing=False)
        if marks.dereferenceable_or_null:
            with self.source.aside(f"if {pointer.address.text}:"):
                self.reach(pointer, marks.dereferenceable_or_null, writing=False)
        if marks.nonnull and not (
            pointer.address.low or self.source.facts.extents.get(pointer.key)
        ):
            self.source.leave_if(f"not {pointer.address.text}")
        self.align(pointer, marks.align)
        return [pointer]

    def getelementptr(self, instruction: Instruction) -> Symbols:
        """On unbounded integers. Where every partial sum is in bounds, no flag makes poison."""
        values, flags = self.values, instruction.flags
        if instruction.type is not PTR:
            raise NotCompiled
        pointer, steps = values.pointer(instruction.operands[0]), []
        try:
            scaled = strides(instruction, values.layout)
        except Unsupported:
            raise NotCompiled from None
        for operand, stride in scaled:
            if operand is None:
                steps.append(literal(stride))
                continue
            if not isinstance(operand.type, IntType) or not 1 < operand.type.bits <= 64:
                raise NotCompiled
            index = values.number(operand, signed=True)
            if "nuw" in flags:
                index = self.source.confine(index, 0, max(index.high, 0))
            steps.append(calc.multiply(index, literal(stride)))
        if not (steps := [step for step in steps if step.value != 0]):
            return [pointer]
        if "inbounds" in flags:
            return [self._within(values.inside(pointer), steps, instruction)]
        address = self._aligned_address(pointer)
        if flags:
            address = self.source.confine(address, 0, _FARTHEST)
        for step in steps:
            address = calc.add(address, step)
            if flags:
                address = self.source.confine(address, 0, _FARTHEST)
        address = self.source.atom(self.source.confine(address, 0, _FARTHEST))
        return [Ptr(pointer.region, address, inside=False, static=pointer.static)]

    def _aligned_address(self, pointer: Ptr) -> Int:
        root = self.source.facts.narrowed(pointer.root)
        return replace(replace(pointer, root=root).address, align=self.alignment(pointer))

    def _within(self, pointer: Ptr, steps: list[Int], instruction: Instruction) -> Ptr:
        source, region, static = self.source, pointer.region, pointer.static
        address = self._aligned_address(pointer)
        if static is not None:
            for step in steps:
                address = source.confine(calc.add(address, step), static.base, static.end)
            if any(step.value is None or step.value < 0 for step in steps):
                return Ptr(region, source.atom(address), static=static)
        if all(step.value is not None and step.value > 0 for step in steps):
            pointer = replace(pointer, offset=pointer.offset + sum(step.low for step in steps))
            if static or pointer.offset <= source.facts.extents.get(pointer.key, -1):
                return pointer
        else:
            has_risen = has_fallen = False  # since that bound was last checked
            for step in steps:
                if has_risen and step.low < 0:
                    address, has_risen = source.atom(address), False
                    source.leave_if(f"{address.text} > {region}.end")
                if has_fallen and step.high > 0:
                    address, has_fallen = source.atom(address), False
                    source.leave_if(f"{address.text} < {region}.base")
                address = calc.add(address, step)
                has_risen, has_fallen = has_risen or step.high > 0, has_fallen or step.low < 0
            root = Int(source.named(address.text), 0, self.values.world.arena.size, address.align)
            if has_fallen:
                source.leave_if(f"{root.text} < {region}.base")
            pointer = Ptr(region, root)
            if not has_risen:
                return pointer
        if self._ahead.get(instruction, (0,))[0]:
            return self.reach(pointer, *self._ahead[instruction])
        source.leave_if(f"{pointer.address.text} > {region}.end")
        source.facts.extents[pointer.key] = pointer.offset
        return pointer

    def to_integer(self, instruction: Instruction) -> Symbols:
        pointer = self.values.pointer(instruction.operands[0])
        if instruction.opcode == "ptrtoint":
            self.source.line(f"if not {pointer.region}.exposed: expose({pointer.region})")
        width = self.values.layout.bits(instruction.type)
        return [calc.wrapped(self.source, pointer.address, width, signed=False)]

    def from_integer(self, instruction: Instruction) -> Symbols:
        if instruction.type is not PTR:
            raise NotCompiled
        number = self.values.number(instruction.operands[0], signed=False)
        address = self.source.atom(calc.wrapped(self.source, number, 64, signed=False))
        is_load = self.values.world.is_pointer_load(self.values.profile.code, instruction)
        region = self.source.named(f"{'loaded_at' if is_load else 'exposed_at'}({address.text})")
        return [Ptr(region, address, inside=False)]
