"""Proving that a call keeps to its attributes, so that the machine need not watch it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from interp.analysis.code import Code, callee_name
from interp.analysis.offsets import constant_offset
from interp.exec.summaries import Summaries
from interp.ir import Attributes, CallSite, Function, Instruction, Local, Number
from interp.machine.calls import Call
from interp.machine.effects import Effect, Use, permitted, permitted_through
from interp.machine.machine import Machine
from interp.machine.value_attributes import of_argument
from interp.shims import Library
from semantics.rules import intrinsic_base
from semantics.types import PTR

# A closed program can break no other effect, or is held to it without being watched.
_WATCHED_EFFECTS = Effect.READ_ARGMEM | Effect.READ_OTHER | Effect.FREE
_WATCHED_EFFECTS |= Effect.WRITE_ARGMEM | Effect.WRITE_OTHER
_OF_POINTERS = frozenset({"noalias", "dead_on_return", "dead_on_unwind", "initializes", "writable"})
_OF_RESULTS = frozenset({"returned", "allocsize", "allocalign", "nocreateundeforpoison"})
_CHANGES = Use.WRITE | Use.FREE
_COPIES = ("llvm.memcpy", "llvm.memmove", "llvm.memset")
_LONGEST_RANGE = 1 << 16  # bytes of `initializes`


@dataclass(slots=True)
class Conditions:
    """What a proof needs of the pointer arguments, which go by number."""

    apart: list[tuple[int, int]] = field(default_factory=list)  # in different allocations
    not_global: list[int] = field(default_factory=list)
    writable: list[tuple[int, int]] = field(default_factory=list)  # for that many bytes


@dataclass(slots=True)
class Proof:
    """What is left to watch of one call."""

    conditions: Conditions = field(default_factory=Conditions)
    has_unproved_effects: bool = False  # so that every access has to be seen
    has_unproved_result: bool = False
    parameters: list[int] = field(default_factory=list)  # whose allocations have to be watched

    @property
    def is_complete(self) -> bool:
        return not (self.has_unproved_effects or self.has_unproved_result or self.parameters)


class Proofs:
    def __init__(self, machine: Machine, library: Library) -> None:
        self.machine, self.summaries = machine, Summaries(machine, library)
        self._proofs: dict[tuple[Function, int], Proof] = {}
        self._tail_calls: dict[Code, set[Instruction]] = {}
        self._acyclic: dict[Function, bool] = {}

    def of_call(self, function: Function, site: CallSite | None) -> Proof:
        """Without a site, for the function's own attributes."""
        site = site if site is not None and binds_callee(site) else None
        if (key := (function, id(site))) not in self._proofs:
            call = Call.from_outside(function, [])
            self._proofs[key] = self._prove(Call(call.instruction, site or call.site, function, []))
        return self._proofs[key]

    def is_kept_by_shim(self, call: Instruction) -> bool:
        """Whether a built-in function keeps to the call's attributes, `allocsize` apart."""
        site, signature = call.call, self.summaries.signature(call)
        assert site is not None
        effects = signature.effects if signature else Effect.NONE
        return effects & _WATCHED_EFFECTS in permitted(site.attributes) and all(
            (_OF_POINTERS | _OF_RESULTS).isdisjoint(each)
            and self._keeps(self.summaries.of_operand(call, at), [each])
            for at, each in enumerate(site.argument_attributes)
        )

    def unproved_tail_calls(self, code: Code) -> set[Instruction]:
        """Those marked `tail` that may access a stack slot of their caller."""
        if code not in self._tail_calls:
            self._tail_calls[code] = self._find_tail_calls(code)
        return self._tail_calls[code]

    def is_acyclic(self, function: Function) -> bool:
        """Whether no chain of calls leads from the function back to it."""
        if function not in self._acyclic:
            self._acyclic[function] = not self._may_lead_back(function)
        return self._acyclic[function]

    def _may_lead_back(self, function: Function) -> bool:
        reached, seen = [function], set()
        for caller in reached:
            for each in caller.instructions():
                if each.call is None:
                    continue
                callee = self.machine.module.functions.get(callee_name(each))
                if callee is None or callee is function:
                    return True
                if callee.blocks and callee not in seen:
                    seen.add(callee)
                    reached.append(callee)
        return False

    def _prove(self, call: Call) -> Proof:
        function, proof = call.callee, Proof()
        assert function is not None
        proof.has_unproved_effects = not self._keeps_effects(
            function, permitted(*call.function_attributes)
        )
        proof.has_unproved_result = any(
            _OF_RESULTS & each.keys() for each in call.function_attributes
        )
        for index, attributes in enumerate(call.site.argument_attributes):
            if index >= len(function.parameters):
                proof.parameters += [index] * _binds(attributes)
                continue
            parameter, merged = function.parameters[index], call.attributes_of(index)
            if (
                "allocalign" in merged
                or "returned" in merged
                and not self._returns(function, index)
            ):
                proof.has_unproved_result = True
            if (
                parameter.type is PTR
                and _binds(merged)
                and not self._prove_parameter(call, index, proof.conditions)
            ):
                proof.parameters.append(index)
        return proof

    def _returns(self, function: Function, index: int) -> bool:
        own = [Local(function.parameters[index].type, function.parameters[index].name)]
        ends = (block.terminator for block in function.blocks)
        return all(each.operands == own for each in ends if each.opcode == "ret")

    def _keeps_effects(self, function: Function, effects: Effect) -> bool:
        if _WATCHED_EFFECTS in effects:
            return True
        summary, to_arguments = self.summaries.of_function(function), Use.NONE
        for index in range(len(function.parameters)):
            to_arguments |= self._uses(function, index)
        to_others, needed = summary.to_globals | summary.to_loaded, Effect.NONE
        for uses, reading, writing in (
            (to_arguments, Effect.READ_ARGMEM, Effect.WRITE_ARGMEM),
            (to_others, Effect.READ_OTHER, Effect.WRITE_OTHER),
        ):
            for use, effect in ((Use.READ, reading), (Use.WRITE, writing), (Use.FREE, Effect.FREE)):
                needed |= effect if use in uses else Effect.NONE
        may_set_errno = effects & (Effect.WRITE_ERRNO | Effect.WRITE_OTHER)
        return needed in effects and (bool(may_set_errno) or not summary.sets_errno)

    def _uses(self, function: Function, index: int) -> Use:
        """Those through loaded copies included."""
        uses = self.summaries.of_parameter(function, index).uses
        return uses | self.summaries.of_function(function).to_loaded if uses & Use.CAPTURE else uses

    def _keeps(self, flow: Any, sets: list[Attributes]) -> bool:
        by_return = Use.CAPTURE if flow.is_returned else Use.NONE
        return flow.uses in permitted_through(*sets) and by_return in permitted_through(
            *sets, by_return=True
        )

    def _prove_parameter(self, call: Call, index: int, conditions: Conditions) -> bool:
        function, sets = call.callee, list(call.argument_attributes(index))
        assert function is not None
        flow, merged = self.summaries.of_parameter(function, index), call.attributes_of(index)
        if not self._keeps(flow, sets):
            return False
        uses = self._uses(function, index)
        if uses not in permitted_through(*sets) or "dead_on_return" in merged and Use.WRITE in uses:
            return False
        if "dead_on_unwind" in merged and Effect.UNWIND in permitted(*call.function_attributes):
            return False
        if "writable" in merged:
            known = of_argument(self.machine, call, index)
            if count := max(known.dereferenceable, known.dereferenceable_or_null):
                conditions.writable.append((index, count))
                uses |= Use.WRITE
        ranges: Any = [one for each in sets for one in each.get("initializes", ())]  # type: ignore[attr-defined]
        if ranges and not self._initializes(function, index, ranges):
            return False
        if "noalias" not in merged or not uses & Use.ACCESS:
            return True
        # An access through another pointer clashes with one through this if either writes.
        clashing, summary = (
            Use.ACCESS if uses & _CHANGES else _CHANGES,
            self.summaries.of_function(function),
        )
        rivals = [
            at
            for at in range(len(function.parameters))
            if at != index and self._uses(function, at) & clashing
        ]
        if summary.to_loaded & clashing or any(
            function.parameters[at].type is not PTR for at in rivals
        ):
            return False
        conditions.apart += [(index, at) for at in rivals]
        conditions.not_global += [index] * bool(
            (summary.to_globals | summary.to_constants) & clashing
        )
        return True

    def _initializes(self, function: Function, index: int, ranges: list[tuple[int, int]]) -> bool:
        """Whether every path writes all those bytes before it may read any, or returns."""
        if not all(0 <= low < high <= _LONGEST_RANGE for low, high in ranges):
            return False
        code, name = self.machine.code(function), function.parameters[index].name
        used: dict[Instruction, Use] = {}
        for user, use in self.summaries.uses(code, name):
            used[user] = used.get(user, Use.NONE) | use
        may_read_copy = Use.READ in self._uses(function, index)
        offsets, wanted = {name: 0}, 0
        for low, high in ranges:
            wanted |= (1 << high) - (1 << low)
        owed = {function.blocks[0].name: wanted}
        pending = list(owed)
        while pending:
            block = code.blocks[pending.pop()]
            missing = owed[block.name]
            for each in block.instructions:
                if each.opcode == "getelementptr" and isinstance(base := each.operands[0], Local):
                    offset = constant_offset(each, self.machine.layout)
                    if base.name in offsets and offset is not None and offset < _LONGEST_RANGE:
                        offsets[each.name or ""] = offsets[base.name] + offset
                span, use = self._covered(each, offsets), used.get(each, Use.NONE)
                if each.opcode == "load" and span is not None:
                    if span & missing:
                        return False
                    continue
                is_read = Use.READ in use or use & Use.CAPTURE and may_read_copy
                is_special = Use.WRITE in use and (each.orderings or "volatile" in each.flags)
                if missing and (is_read or is_special or each.opcode == "ret"):
                    return False
                missing &= ~(span or 0) & ~self._initialized_by(each, offsets)
            for target in block.terminator.labels:
                if missing & ~owed.get(target, 0):
                    owed[target] = owed.get(target, 0) | missing
                    pending.append(target)
        return True

    def _covered(self, access: Instruction, offsets: dict[str, int]) -> int | None:
        """A bit for each byte that it loads or stores, if they are known."""
        name, operands = (
            intrinsic_base(callee_name(access)).removesuffix(".inline"),
            access.operands,
        )
        if access.opcode in ("load", "store"):
            type = operands[0].type if access.opcode == "store" else access.type
            pointer, count = operands[-1], self.machine.layout.store_size(type)
        elif name in _COPIES and isinstance(operands[2], Number):
            pointer, count = operands[0], operands[2].bits
        else:
            return None
        start = offsets.get(pointer.name) if isinstance(pointer, Local) else None
        return None if start is None else (1 << min(count, _LONGEST_RANGE)) - 1 << start

    def _initialized_by(self, call: Instruction, offsets: dict[str, int]) -> int:
        """The bytes that a callee writes, since it is held to its own `initializes`."""
        callee, written = self.machine.module.functions.get(callee_name(call)), 0
        if call.opcode != "call" or callee is None or not callee.blocks:
            return 0
        for parameter, operand in zip(callee.parameters, call.operands, strict=False):
            if (
                isinstance(operand, Local)
                and operand.name in offsets
                and "byval" not in parameter.attributes
            ):
                ranges: Any = parameter.attributes.get("initializes", ())
                for low, high in ranges:
                    if 0 <= low < high <= _LONGEST_RANGE:
                        written |= (1 << high) - (1 << low) << offsets[operand.name]
        return written

    def _find_tail_calls(self, code: Code) -> set[Instruction]:
        function = code.function
        slots = [each.name for each in function.parameters if "byval" in each.attributes]
        slots += [i.name for i in function.instructions() if i.opcode == "alloca" and i.name]
        if not slots or not any(map(_is_tail_call, function.instructions())):
            return set()
        uses = [each for name in slots for each in self.summaries.uses(code, name)]
        found = {
            user for user, use in uses if _is_tail_call(user) and use & (Use.ACCESS | Use.CAPTURE)
        }
        escapes = {user for user, use in uses if use & Use.CAPTURE}
        pending = [(function.blocks[0].name, False)]
        visited = set(pending)
        while pending:
            name, has_escaped = pending.pop()
            for each in code.blocks[name].instructions:
                has_escaped |= each in escapes
                if has_escaped and _is_tail_call(each) and self._may_access_loaded(each):
                    found.add(each)
            fresh = {(to, has_escaped) for to in code.blocks[name].terminator.labels} - visited
            visited |= fresh
            pending += fresh
        return found

    def _may_access_loaded(self, call: Instruction) -> bool:
        given = (self.summaries.of_operand(call, at).uses for at in range(len(call.operands)))
        return any(each & Use.ACCESS for each in given) or bool(
            self.summaries.of_call(call).to_loaded
        )


def binds_callee(site: CallSite) -> bool:
    """Whether a call has attributes of its own that take a proof."""
    return (
        _WATCHED_EFFECTS not in permitted(site.attributes)
        or not _OF_RESULTS.isdisjoint(site.attributes)
        or any(_binds(each) or _OF_RESULTS & each.keys() for each in site.argument_attributes)
    )


def _binds(attributes: Attributes) -> bool:
    return permitted_through(attributes) != Use.ALL or not _OF_POINTERS.isdisjoint(attributes)


def _is_tail_call(instruction: Instruction) -> bool:
    return not instruction.flags.isdisjoint(("tail", "musttail"))
