"""What the two sides together say of each function without a body."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from operator import or_

from interp.analysis.code import callee_name, reachable_functions
from interp.analysis.linkage import is_final
from interp.check.calls.dropped import calls_on_slots, writes_only_arguments
from interp.check.calls.library import is_nobuiltin, lost_declarations
from interp.check.verdict import Pair
from interp.ir import (
    Attributes,
    CallSite,
    Function,
    Instruction,
    Module,
    Number,
    Verbatim,
    print_operand,
)
from interp.machine.call_site import Call
from interp.machine.effects import Effect, Use, is_observable, permitted, permitted_through
from interp.shims import is_provided
from interp.shims.registry import SHIMS, plain_name
from semantics.layout import DataLayout
from semantics.types import Type

_OF_PASSING = ("zeroext", "signext", "inreg", "nest", "swiftself", "swiftasync", "alignstack")
_OF_POINTEE = ("byval", "byref", "sret")
_OF_CALLEE = frozenset(
    {"allockind", '"alloc-family"', "allocsize", "allocalign", "allocptr"}
    | {"nocallback", "nosync", "returned"}
)
_ADDRESS = Use.ADDRESS | Use.ADDRESS_IS_NULL

Sites = list[tuple[str, Module, CallSite]]


class Callees:
    """A callee is known by its `callee_key`. All indirect calls share the empty one."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.external: set[str] = set()  # those that some call has gone to without a shim
        self._declarations: dict[str, Function | None] = {}

    @cached_property
    def _sites(self) -> tuple[Sites, ...]:
        pair = self.pair
        sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
        return tuple(list(_calls(*side)) for side in sides)

    def declaration(self, name: str) -> Function | None:
        """The source's is the truth, and whatever the target's adds has to be shown."""
        if name not in self._declarations:
            found = self._as_written(name)
            self._declarations[name] = found and self._with_shared_attributes(found)
        return self._declarations[name]

    def _as_written(self, name: str) -> Function | None:
        pair = self.pair
        return pair.source_module.functions.get(name) or pair.target_module.functions.get(name)

    def _with_shared_attributes(self, callee: Function) -> Function:
        """Those that say what a callee is count alike if all the source's calls to it have them."""
        sites = self._source_sites(callee.name)
        if not sites or callee.blocks:
            return callee
        parameters = [
            replace(each, attributes=_shared(_of_argument(sites, at)) | each.attributes)
            for at, each in enumerate(callee.parameters)
        ]
        attributes = _shared([site.attributes for site in sites]) | callee.attributes
        return replace(callee, parameters=parameters, attributes=attributes)

    def _source_sites(self, name: str) -> list[CallSite]:
        return [site for other, _, site in self._sites[0] if other == name]

    def returns_argument(self, name: str, index: int) -> bool:
        declaration = self.declaration(name)
        if declaration is None or index >= len(declaration.parameters):
            return "returned" in _shared(_of_argument(self._source_sites(name), index))
        return "returned" in declaration.parameters[index].attributes

    def is_declared_alike(self, name: str) -> bool:
        truth, own = self._as_written(name), self.pair.target_module.functions.get(name)
        return truth is own or bool(truth and own and _attributes(truth) == _attributes(own))

    def is_builtin(self, call: Call, caller: Function) -> bool:
        declared, own = call.function_attributes
        if call.is_intrinsic or "builtin" in own:
            return True
        is_own = call.callee is not None and bool(call.callee.blocks)
        return not (is_own or "nobuiltin" in declared or is_nobuiltin(call.instruction, caller))

    def possible(self, name: str) -> Effect:
        """What its declaration allows."""
        declaration = self.declaration(name)
        effects = permitted(declaration.attributes if declaration else {})
        if declaration and not effects & Effect.WRITE and not self._is_convergent(declaration):
            effects &= ~Effect.SYNC
        if declaration and "nocallback" in declaration.attributes:
            effects &= ~Effect.RECURSE
        if name.startswith("asm "):  # which runs to its end, unless it says otherwise
            words = name.partition('"')[0].split()
            effects &= ~Effect.RECURSE if "unwind" in words else ~(Effect.RECURSE | Effect.UNWIND)
        return effects

    def effects(self, name: str) -> Effect:
        """All that any call to it allows, so that both sides treat its calls in one way."""
        found = [*self._effects.get(name, ()), *self._effects.get("", ())]  # which may reach it
        allowed: Effect = reduce(or_, found or [Effect.ALL])
        return self.possible(name) & allowed

    def source_has(
        self, name: str, index: int | None, attribute: str, like: Sequence[Attributes] = ()
    ) -> bool:
        """Whether the source gives that argument or result the attribute, anywhere.

        `captures` counts if it allows no more of the address than the attributes `like` do.
        """
        callee, sites = self.pair.source_module.functions.get(name), self._sites[0]
        lists = [_attributes(callee)[1:]] if callee else []
        lists += [[s.result_attributes, *s.argument_attributes] for n, _, s in sites if n == name]
        at = 0 if index is None else index + 1
        found = [each[at] for each in lists if at < len(each) and attribute in each[at]]
        if attribute != "captures":
            return bool(found)
        return any(permitted_through(each) & _ADDRESS in permitted_through(*like) for each in found)

    @cached_property
    def tells_errno_apart(self) -> bool:
        """Whether a call site or a body may access errno, but not other memory in that way."""
        pair = self.pair
        sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
        bodies = (f.attributes for side in sides for f in reachable_functions(*side) if f.blocks)
        sites = (site.attributes for side in self._sites for *_, site in side)
        kinds = (Effect.READ_ERRNO, Effect.READ_OTHER), (Effect.WRITE_ERRNO, Effect.WRITE_OTHER)
        return any(
            errno in effects and other not in effects
            for effects in map(permitted, (*bodies, *sites))
            for errno, other in kinds
        )

    @cached_property
    def makes_pointers(self) -> bool:
        """Whether the source has an `inttoptr`, without which no number leads to an object."""
        functions = reachable_functions(self.pair.source_module, self.pair.source)
        return any(each.opcode == "inttoptr" for f in functions for each in f.instructions())

    def sees_address(self, name: str, index: int) -> bool:
        """Whether any call of the source's to it may capture the address of that argument."""
        declaration = self.declaration(name)
        declared = [each.attributes for each in declaration.parameters] if declaration else []
        sites = [site.argument_attributes for site in self._source_sites(name)]
        return any(
            Use.ADDRESS
            in permitted_through(*declared[index:][:1], *own[index:][:1], by_return=True)
            for own in sites or [[]]
        )

    def is_dropped(self, name: str) -> bool:
        """Whether the target has fewer calls to it, or to any other function of its family."""

        def family(other: str) -> object:
            declaration = self.declaration(other)
            return declaration and declaration.attributes.get('"alloc-family"', other)

        ours, theirs = (sum(family(n) == family(name) for n, *_ in side) for side in self._sites)
        return theirs < ours

    @cached_property
    def dropped_on_slots(self) -> dict[Instruction, bool]:
        """The source's calls that the target may have done without, and whether it surely has."""
        found: dict[Instruction, bool] = {}
        for name in dict.fromkeys(name for name, *_ in self._sites[0]):
            callee = self.declaration(name)
            if callee and writes_only_arguments(self.effects(name)) and self.is_dropped(name):
                ours, others = calls_on_slots(self.pair.source, callee)
                theirs, rest = calls_on_slots(self.pair.target, callee)
                found |= dict.fromkeys(ours, not theirs and rest <= others)
        return found

    @cached_property
    def allocations(self) -> tuple[list[str], ...]:
        """For each side, the constant arguments of each call that allocates."""
        pair = self.pair
        sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
        return tuple(
            [
                " ".join(print_operand(each) for each in call.operands if isinstance(each, Number))
                for function in reachable_functions(*side)
                for call in function.instructions()
                if call.call is not None and self._allocates(callee_name(call))
            ]
            for side in sides
        )

    def _allocates(self, name: str) -> bool:
        declaration = self.declaration(name)
        if declaration is None or declaration.blocks:
            return False
        shims = SHIMS.get(plain_name(name), ())
        is_listed = any("allocates" in each.signature.words for each in shims)
        return is_listed or bool(allocation_kinds(declaration.attributes) & {"alloc", "realloc"})

    def _is_convergent(self, callee: Function) -> bool:
        sites = (site for side in self._sites for name, _, site in side if name == callee.name)
        return "convergent" in callee.attributes or any("convergent" in s.attributes for s in sites)

    @cached_property
    def _effects(self) -> dict[str, list[Effect]]:
        found: dict[str, list[Effect]] = {}
        for name, module, site in (each for side in self._sites for each in side):
            callee = module.functions.get(name)
            if callee is None or not is_final(callee):
                found.setdefault(name, []).append(self._permitted_at(name, site))
        return found

    def _permitted_at(self, name: str, site: CallSite) -> Effect:
        declaration = self.declaration(name)
        declared = declaration.attributes if declaration else {}
        effects = self.possible(name) & permitted(declared, site.attributes)
        # A way to end that is the source's UB is nothing to observe.
        ends = Effect.DIVERGE if id(site) in self._may_be_caught else Effect.DIVERGE | Effect.UNWIND
        undefined = ends & ~permitted(self.pair.source.attributes)
        return effects & ~undefined if Effect.RETURN in effects else effects

    @cached_property
    def _may_be_caught(self) -> set[int]:
        """The `id` of each call site whose exception may reach a landing pad."""
        pair = self.pair
        sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
        code = [
            (each, f is top)
            for module, top in sides
            for f in reachable_functions(module, top)
            for each in f.instructions()
        ]
        if all(each.opcode != "invoke" for each, _ in code):
            return set()
        return {id(each.call) for each, is_top in code if each.opcode == "invoke" or not is_top}

    def approximation(self, kind: str) -> str:
        """Why a counterexample of this kind may be no fault of the transformation, if so."""
        source, target = (Counter(self._special_calls(side)) for side in self._sites)
        for name, *_ in (*(source - target), *(target - source)):
            return f"LLVM knows what @{name} does, and here it could do anything"
        for name in lost_declarations(self.pair):
            return f"LLVM may have inferred attributes of @{name}, whose declaration is gone"
        names = [name for name, *_ in self._sites[0]]
        forbidden = permitted(self.pair.source.attributes) & ~permitted(self.pair.target.attributes)
        if kind == "ub" and Effect.SYNC in forbidden:
            for name in filter(is_provided, self.external.intersection(names)):
                if Effect.SYNC in self.possible(name):
                    return f"LLVM may know that @{name} does not synchronise"
        if any(name.startswith("llvm.objectsize") for name in names):
            for name in self.external.intersection(names):
                if (callee := self.declaration(name)) and "allocsize" in callee.attributes:
                    return f"LLVM takes the allocsize of @{name} for the size of the whole object"
        for call, is_sure in self.dropped_on_slots.items() if kind == "call" else ():
            if not is_sure:
                return f"a call to @{callee_name(call)} on a stack slot may have been dropped"
        for name, effects in self._effects.items():
            is_mixed = len(set(map(is_observable, [*effects, self.effects(name)]))) > 1
            # After a dropped call, the two sides' later ones no longer get the same answers.
            if is_mixed and (kind == "call" or self.is_dropped(name)):
                return f"only some calls to @{name} have attributes that let them move"
        return ""

    def _special_calls(self, side: Sites) -> Iterator[tuple[str, ...]]:
        for name, module, site in side:
            callee = module.functions.get(name)
            if callee is None or callee.blocks:
                continue
            if name in self.external and (is_provided(name) or "allockind" in callee.attributes):
                yield name, repr((_attributes(callee), site.argument_attributes))


def allocation_kinds(attributes: Attributes) -> set[str]:
    return set(str(attributes.get("allockind", "")).strip('"()').split(","))


def callee_key(call: Instruction, callee: Function | None) -> str:
    """The name that it is called by, or the text of inline assembly."""
    assert call.call is not None
    if isinstance(call.call.callee, Verbatim) and callee is None:
        return " ".join(re.findall(r'"[^"]*"|\w+', call.call.callee.text))
    return callee.name if callee else ""


def is_replaceable(call: Instruction, callee: Function | None, module: Module) -> bool:
    """Whether the linker may put another body in the place of the callee's."""
    alias = module.aliases.get(callee_name(call))
    return any(each is not None and not is_final(each) for each in (callee, alias))


def convention_of(call: Call, layout: DataLayout) -> Iterator[str]:
    """All that decides how the arguments and the result are passed."""
    yield call.site.convention or "ccc"
    slots = [call.result_attributes, *map(call.argument_attributes, range(len(call.arguments)))]
    for index, (declared, own) in enumerate(slots):
        attributes, where = declared | own, f"argument {index}" if index else "the result"
        yield from (f"{name} on {where}" for name in _OF_PASSING if name in attributes)
        for name in _OF_POINTEE:
            if isinstance(type := attributes.get(name), Type):
                yield f"{name} of {layout.alloc_size(type)} bytes on {where}"
    for tag, operands in call.site.bundles if call.callee is None else ():
        yield f'the bundle "{tag}"({", ".join(map(print_operand, operands))})'


def _of_argument(sites: Sequence[CallSite], index: int) -> list[Attributes]:
    return [(site.argument_attributes[index:] or [{}])[0] for site in sites]


def _shared(sets: Sequence[Attributes]) -> Attributes:
    first = {name: value for each in sets[:1] for name, value in each.items() if name in _OF_CALLEE}
    return {n: v for n, v in first.items() if all(n in each and each[n] == v for each in sets)}


def _attributes(function: Function) -> list[Attributes]:
    parameters = (each.attributes for each in function.parameters)
    return [function.attributes, function.result_attributes, *parameters]


def _calls(module: Module, root: Function) -> Iterator[tuple[str, Module, CallSite]]:
    for function in reachable_functions(module, root):
        for instruction in function.instructions():
            if instruction.call is not None:
                callee = module.functions.get(callee_name(instruction))
                yield callee_key(instruction, callee), module, instruction.call
