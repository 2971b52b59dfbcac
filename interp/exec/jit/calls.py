"""Calls between compiled functions.

The caller holds the arguments to every mark, and makes the `byval` copies. It passes each lane or
field of a `noundef` parameter plain, with a pointer as its region and an address inside that.
Those of any other parameter are loose. A result is plain, or else it comes with `Returned`.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from interp.analysis.code import callee_name
from interp.exec.jit.builtins import Builtins
from interp.exec.jit.pointers import Pointers
from interp.exec.jit.symbols import NotCompiled, Opaque, Ptr, Symbols, packed
from interp.exec.plain import has_plain_form
from interp.exec.regions import Origin, Region
from interp.ir import Attributes, CallSite, Function, Instruction, Local, Parameter
from interp.machine.outcome import Site
from interp.machine.value_attributes import said_by_call, value_attributes
from semantics.encoding import leaf_types
from semantics.types import PTR, Type
from semantics.value_attributes import NO_ATTRIBUTES

if TYPE_CHECKING:
    from interp.exec.jit.tier import Tier

MOST_TARGETS = 32  # of one indirect call; any more are left to the machine
_UNSUPPORTED = frozenset({"inalloca", "preallocated", "swifterror"})


def is_strict(parameter: Parameter) -> bool:
    """Whether it is passed plain."""
    is_plain = all(map(has_plain_form, leaf_types(parameter.type)))
    return is_plain and value_attributes(parameter.attributes).needs_defined


def last_return(function: Function) -> Instruction | None:
    ends = (block.terminator for block in reversed(function.blocks))
    return next((each for each in ends if each.opcode == "ret"), None)


class Calls:
    def __init__(self, pointers: Pointers, tier: Tier) -> None:
        self.pointers, self.values, self.source = pointers, pointers.values, pointers.source
        self.tier, self.machine = tier, self.values.machine
        self.builtins = Builtins(pointers, tier)
        self.goes_deeper = False

    def watch_targets(self, instruction: Instruction) -> None:
        """Leaves if an indirect call goes to a function that it has not gone to before."""
        assert instruction.call is not None
        callee, known = instruction.call.callee, self.values.profile.targets.get(instruction, [])
        if isinstance(callee, Local) and len(known) < MOST_TARGETS:
            pointer = self.values.of(callee)[0]
            if isinstance(pointer, Ptr):
                regions = self.source.constant(frozenset(map(self._region, known)))
                with self.source.teaching(None):
                    region = pointer.region
                    self.source.leave_if(f"{region} not in {regions} and has_body({region})")

    def call(self, instruction: Instruction, detour: str | None) -> Symbols:
        """`detour` names the instruction for the machine, if a result may be a box."""
        site = instruction.call
        assert site is not None
        callee = self.machine.module.functions.get(callee_name(instruction))
        if callee is not None and not callee.blocks:
            return self.builtins.call(instruction, callee)
        result = self.source.fresh()
        if callee is not None:
            self._direct(instruction, callee, result, detour)
        elif isinstance(site.callee, Local):
            pointer, head = self.values.pointer(site.callee), "if"
            for target in self.values.profile.targets.get(instruction, []):
                if self._can_call(instruction, site, target):
                    region = self._region(target)
                    same = f"{pointer.region} is {self.source.constant(region)}"
                    with self.source.aside(
                        f"{head} {same} and {pointer.address.text} == {region.base}:"
                    ):
                        self._direct(instruction, target, result, detour)
                    head = "elif"
            if head == "if":
                raise NotCompiled
            self.source.line("else: raise Leave")
        else:
            raise NotCompiled
        self.source.facts.close()
        types = list(leaf_types(instruction.type))
        texts = [result] if len(types) == 1 else [f"{result}[{at}]" for at in range(len(types))]
        if detour is not None:
            return [Opaque(self.source.named(text)) for text in texts]
        return [self.values.unpacked(*each, inside=True) for each in zip(texts, types, strict=True)]

    def _region(self, function: Function) -> Region:
        provenance = self.machine.globals[function.name].provenance
        assert provenance is not None
        return self.values.world.by_number[provenance.ones]

    def _can_call(self, instruction: Instruction, site: CallSite, callee: Function) -> bool:
        declared = value_attributes(callee.result_attributes)
        claimed = value_attributes(*said_by_call(instruction, self.machine.module))
        claims = [*site.argument_attributes, *(each.attributes for each in callee.parameters)]
        return (
            site.signature == callee.signature
            and (site.convention or "ccc") == (callee.convention or "ccc")
            and not site.bundles
            and all(map(_UNSUPPORTED.isdisjoint, claims))
            and replace(claimed, noundef=False) in (NO_ATTRIBUTES, replace(declared, noundef=False))
            and self.tier.is_callable(callee)
            and self.tier.promises.conditions(callee, site) is not None
        )

    def _direct(
        self, instruction: Instruction, callee: Function, result: str, detour: str | None
    ) -> None:
        source, values, site = self.source, self.values, instruction.call
        assert site is not None
        if not self._can_call(instruction, site, callee):
            raise NotCompiled
        self.builtins.hold_to_flags(instruction)
        given, copied = [], {}
        for index, parameter in enumerate(callee.parameters):
            claims = parameter.attributes, site.argument_attributes[index]
            symbols = values.operand(instruction.operands[index])
            symbols = self.pointers.enforce(symbols, parameter.type, value_attributes(*claims))
            if "byval" in (merged := claims[0] | claims[1]):
                copied[index] = self._prepare_copy(instruction, callee, index, merged)
            elif is_strict(parameter):
                symbols = [values.inside(s) if isinstance(s, Ptr) else s for s in symbols]
            given.append(symbols)
        if conditions := self.tier.promises.conditions(callee, site):
            pointers = [packed(each[0]) if each else "None" for each in given]
            source.leave_if(f"not {source.constant(conditions)}.hold([{', '.join(pointers)}])")
        if copied and detour is None:
            raise NotCompiled
        copies = []
        for index, (original, origin, size) in copied.items():
            own = values.fresh_pointer()
            source.line(f"{own.region} = allocate({source.constant(origin)}, {size}, False)")
            source.line(f"{own.root.text} = {own.region}.base")
            ends = f"{own.region}, {own.root.text}, {original.region}, {original.address.text}"
            source.line(f"copy({ends}, {size})")
            given[index] = [own]
            copies.append(own.region)
        arguments = [
            text
            for each in zip(callee.parameters, given, strict=True)
            for text in self._passed(*each)
        ]
        call = f"{result} = {self.tier.name_of(callee)}({', '.join(['deeper', *arguments])})"
        self.goes_deeper = True
        if detour is None:
            source.line(call)
            return
        source.line(f"try: {call}")
        source.line(f"except Returned as returned: {result} = accept({detour}, returned)")
        for region in copies:
            source.line(f"end({region}, {source.constant(Site(callee, last_return(callee)))})")

    def _prepare_copy(
        self, instruction: Instruction, callee: Function, index: int, claims: Attributes
    ) -> tuple[Ptr, Origin, int]:
        type, layout = claims["byval"], self.values.layout
        assert isinstance(type, Type)
        if not (size := layout.alloc_size(type)):
            raise NotCompiled
        pointer = self.pointers.reach(self.values.pointer(instruction.operands[index]), size, False)
        align = max(
            value_attributes(claims).align, 1 if "align" in claims else layout.alignment(type)
        )
        site = Site(self.values.profile.code.function, instruction)
        name = f"argument {index + 1} of @{callee.name}"
        return pointer, Origin(self.values.world, "byval", name, align, site), size

    def _passed(self, parameter: Parameter, symbols: Symbols) -> list[str]:
        texts: list[str] = []
        for symbol, type in zip(symbols, leaf_types(parameter.type), strict=True):
            if type is PTR and is_strict(parameter):
                assert isinstance(symbol, Ptr)
                texts += symbol.region, symbol.address.text
            else:
                texts.append(self.values.loose(symbol, type))
        return texts
