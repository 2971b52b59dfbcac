"""Calls to functions without a body, for those that programs make often."""

from __future__ import annotations

from typing import TYPE_CHECKING

from interp.exec.jit import arithmetic as calc
from interp.exec.jit.computing import compute
from interp.exec.jit.pointers import Pointers
from interp.exec.jit.source import negation
from interp.exec.jit.symbols import Int, NotCompiled, Ptr, Symbols, literal
from interp.exec.regions import Origin
from interp.ir import Function, Instruction, Local
from interp.machine.calls import Call
from interp.machine.outcome import Site
from interp.machine.value_attributes import of_argument, said_by_call, value_attributes
from semantics.rules import intrinsic_base
from semantics.types import PTR, VOID, FloatType
from semantics.value_attributes import ValueAttributes, excluded_classes

if TYPE_CHECKING:
    from interp.exec.jit.tier import Tier

_ALLOCATORS = {"malloc": "heap", "calloc": "heap", "_Znwm": "new", "_Znam": "new"}
_RELEASERS = {"free": "heap", **dict.fromkeys(("_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"), "new")}
_IDLE = ("llvm.dbg.", "llvm.experimental.noalias.scope.decl", "llvm.donothing", "llvm.sideeffect")
_HEAP_ALIGN, _LARGEST = 16, 1 << 40


class Builtins:
    def __init__(self, pointers: Pointers, tier: Tier) -> None:
        self.pointers, self.values, self.source = pointers, pointers.values, pointers.source
        self.machine, self.tier = self.values.machine, tier
        self.function = self.values.profile.code.function

    def call(self, instruction: Instruction, callee: Function) -> Symbols:
        site, name = instruction.call, intrinsic_base(callee.name)
        assert site is not None
        is_intrinsic = name.startswith("llvm.")
        agrees = site.signature == callee.signature and site.convention == callee.convention
        if site.bundles or "noreturn" in site.attributes or not (agrees or is_intrinsic):
            raise NotCompiled
        call = Call(instruction, site, callee, [])
        is_built_in = self.machine.library.find(call) is not None
        if is_built_in and name.startswith(_IDLE):
            return []
        for index, operand in enumerate(instruction.operands):
            if (marks := of_argument(self.machine, call, index)) != ValueAttributes():
                self.pointers.enforce(self.values.operand(operand), operand.type, marks)
        claims = said_by_call(instruction, self.machine.module)
        marks = value_attributes(callee.result_attributes, *claims)
        if is_built_in:
            self.hold_to_flags(instruction)
        if not is_built_in and is_intrinsic:
            result = compute(self.values, instruction, callee.name)
        elif not is_built_in:
            raise NotCompiled
        else:
            return self._with_effects(instruction, callee, marks)
        return self.pointers.enforce(result, instruction.type, marks)

    def hold_to_flags(self, call: Instruction) -> None:
        """Leaves if an argument is one that `nnan` or `ninf` excludes."""
        marks = ValueAttributes(nofpclass=excluded_classes(call.flags))
        for operand in call.operands:
            if marks.nofpclass and isinstance(operand.type, FloatType):
                self.pointers.enforce(self.values.operand(operand), operand.type, marks)

    def _with_effects(
        self,
        instruction: Instruction,
        callee: Function,
        marks: ValueAttributes,
    ) -> Symbols:
        """These cannot be taken back, so whatever is claimed of the result is checked before."""
        name, operands = intrinsic_base(callee.name), instruction.operands
        if name in _ALLOCATORS:
            return self._allocate(instruction, name, marks)
        if marks not in (ValueAttributes(), ValueAttributes(noundef=True)):
            raise NotCompiled
        if name in _RELEASERS:
            pointer, kind = self.values.pointer(operands[0]), self.source.constant(_RELEASERS[name])
            site = self.source.constant(Site(self.function, instruction))
            self.source.line(f"free({pointer.region}, {pointer.address.text}, {kind}, {site})")
            self.source.facts.close()
        elif name == "llvm.assume":
            self.source.forbid(negation(self.values.number(operands[0], signed=False)))
        elif name.startswith("llvm.lifetime."):
            self._lifetime(instruction, starts=name.endswith("start"))
        elif name.removeprefix("llvm.").removesuffix(".inline") in ("memcpy", "memmove", "memset"):
            return self._move(instruction, name)
        elif name == "llvm.threadlocal.address":
            return self.values.operand(operands[0])
        else:
            raise NotCompiled
        return []

    def _allocate(self, instruction: Instruction, name: str, marks: ValueAttributes) -> Symbols:
        source, size = self.source, literal(1)
        factors = instruction.operands[: 1 + (name == "calloc")]
        if instruction.type is not PTR or marks.align > _HEAP_ALIGN or marks.ranges:
            raise NotCompiled
        for operand in factors:
            size = calc.multiply(size, self.values.number(operand, signed=False))
        least = max(marks.dereferenceable, marks.dereferenceable_or_null)
        most = min(_LARGEST, (1 << self.values.layout.bits(factors[0].type)) - 1)
        size = source.confine(size, least, most)
        label = f"%{instruction.name}" if instruction.name else f"@{name}"
        site = Site(self.function, instruction)
        origin = Origin(self.values.world, _ALLOCATORS[name], label, _HEAP_ALIGN, site)
        region = source.named(
            f"allocate({source.constant(origin)}, {size.text}, {name == 'calloc'})"
        )
        root = Int(source.named(f"{region}.base"), 1, self.values.world.arena.size, _HEAP_ALIGN)
        source.facts.extents[region, root.text], source.facts.open[region] = size.low, True
        return [Ptr(region, root)]

    def _lifetime(self, instruction: Instruction, starts: bool) -> None:
        slot = instruction.operands[0]
        if not isinstance(slot, Local) or slot.name not in self.values.profile.allocas:
            raise NotCompiled
        region = self.values.pointer(slot).region
        if starts:
            self.source.line(f"wake({region})")
            self.source.facts.open[region] = True
        else:
            site = self.source.constant(Site(self.function, instruction))
            self.source.line(f"suspend({region}, {site})")
            self.source.facts.close()

    def _move(self, instruction: Instruction, name: str) -> Symbols:
        source, values, operands = self.source, self.values, instruction.operands
        count = source.atom(values.number(operands[2], signed=False))
        to = self._span(values.pointer(operands[0]), count, writing=True)
        target = source.atom(to.address).text
        if "memset" in name:
            byte = calc.wrapped(source, values.number(operands[1], signed=False), 8, signed=False)
            source.line(f"fill({target}, {byte.text}, {count.text})")
        else:
            origin = self._span(values.pointer(operands[1]), count, writing=False)
            start = source.atom(origin.address).text
            if "memcpy" in name:
                source.leave_if(
                    f"-{count.text} < {target} - {start} < {count.text} and {target} != {start}"
                )
            source.line(f"copy({to.region}, {target}, {origin.region}, {start}, {count.text})")
        return [] if instruction.type is VOID else [to]

    def _span(self, pointer: Ptr, count: Int, writing: bool) -> Ptr:
        if count.value:
            return self.pointers.reach(pointer, count.value, writing)
        pointer = self.values.inside(pointer)
        limit = f"{pointer.region}.{'writable' if writing else 'readable'}"
        self.source.leave_if(f"{pointer.address.text} + {count.text} > {limit}")
        return pointer
