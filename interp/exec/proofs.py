"""Proving that a call keeps to its attributes, so that the machine need not watch it."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from interp.analysis.code import Code, callee_name
from interp.analysis.offsets import constant_offset
from interp.exec.summaries import Flow, Summaries
from interp.ir import Attributes, CallSite, Function, Instruction, Local, Number
from interp.machine.call_site import Call
from interp.machine.effects import Effect, Use, permitted, permitted_through
from interp.machine.enforcing import of_argument
from interp.machine.machine import Machine
from interp.shims import Library
from semantics.rules import intrinsic_base, is_pure_intrinsic
from semantics.types import PTR, FloatType, IntType

# A closed program can break no other effect, or is held to it without being watched.
_WATCHED_EFFECTS = Effect.READ_ARGMEM | Effect.READ_OTHER | Effect.FREE
_WATCHED_EFFECTS |= Effect.WRITE | Effect.READ_INACCESSIBLE | Effect.SYNC
_OF_POINTERS = frozenset({"noalias", "dead_on_return", "dead_on_unwind", "initializes", "writable"})
_OF_RESULTS = frozenset({"returned", "allocsize", "allocalign", "nocreateundeforpoison"})
_ON_ARGUMENTS = Effect.READ_ARGMEM | Effect.WRITE_ARGMEM | Effect.FREE
_COPIED = Use.READ_PROVENANCE | Use.PROVENANCE
_CHANGES = Use.WRITE | Use.FREE
_COPIES = ("llvm.memcpy", "llvm.memmove", "llvm.memset")
_LONGEST_RANGE = 1 << 16  # bytes of `initializes`


@dataclass(frozen=True, slots=True)
class Tracked:
    """A pointer parameter, with what only running the call can tell of its attributes."""

    function: Function
    index: int
    allowed: Use  # all but what it may do against `readonly`, `nofree` or `captures`
    is_noalias: bool
    dies_on_return: bool
    dies_on_unwind: bool
    written: int  # the bytes that `writable` stores back
    stays_inside: bool  # no copy of it outlasts the call
    # It needs no tracking if these parameters are in other allocations; None if that is not enough.
    rivals: tuple[int, ...] | None
    has_global_rivals: bool

    @property
    def name(self) -> str:
        return f"%{self.function.parameters[self.index].name}"


@dataclass(slots=True)
class Proof:
    """What is left to check of one call. Arguments go by number."""

    tracked: list[Tracked] = field(default_factory=list)
    writable: list[tuple[int, int]] = field(default_factory=list)  # for that many bytes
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
        site = site if site is not None and binds_callee(site, function) else None
        if (key := (function, id(site))) not in self._proofs:
            call = Call.from_outside(function, [])
            self._proofs[key] = self._prove(Call(call.instruction, site or call.site, function, []))
        return self._proofs[key]

    def asks_more(self, site: CallSite, function: Function) -> bool:
        """Whether a call leaves more to check than the function's own attributes do."""
        return self.of_call(function, site) != self.of_call(function, None)

    def is_kept_by_shim(self, call: Instruction) -> bool:
        """Whether a built-in function keeps to the call's attributes, `allocsize` apart."""
        site, signature = call.call, self.summaries.signature(call)
        assert site is not None
        effects = self.summaries.of_call(call).effects
        effects |= signature.effects & _ON_ARGUMENTS if signature else Effect.NONE
        return effects & _WATCHED_EFFECTS in permitted(site.attributes) and all(
            (_OF_POINTERS | _OF_RESULTS).isdisjoint(each)
            and _keeps(self.summaries.of_operand(call, at), [each])
            for at, each in enumerate(site.argument_attributes)
        )

    def needs_no_scope(self, call: Instruction) -> bool:
        """Whether a call without a body is to a built-in function that keeps to all attributes."""
        assert call.call is not None
        if self.summaries.signature(call) is None and not is_pure_intrinsic(callee_name(call)):
            return False
        return _OF_RESULTS.isdisjoint(call.call.attributes) and self.is_kept_by_shim(call)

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
                and not self._prove_parameter(call, index, proof)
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
        if Effect.WRITE_OTHER in effects:  # the machine then does not tell errno apart
            effects |= Effect.WRITE_ERRNO
        return needed | summary.effects in effects

    def _uses(self, function: Function, index: int) -> Use:
        """Those through loaded copies included."""
        uses = self.summaries.of_parameter(function, index).uses
        return uses | self.summaries.of_function(function).to_loaded if uses & _COPIED else uses

    def _prove_parameter(self, call: Call, index: int, proof: Proof) -> bool:
        function, sets = call.callee, list(call.argument_attributes(index))
        assert function is not None
        flow, merged = self.summaries.of_parameter(function, index), call.attributes_of(index)
        uses, written = self._uses(function, index), 0
        if "writable" in merged:
            known = of_argument(self.machine, call, index)
            if written := max(known.dereferenceable, known.dereferenceable_or_null):
                proof.writable.append((index, written))
        allowed, ranges = permitted_through(*sets), [one for s in sets for one in _ranges(s)]
        changes = bool(written or uses & _CHANGES)
        may_unwind = Effect.UNWIND in permitted(*call.function_attributes)
        on_return = "dead_on_return" in merged and changes
        on_unwind = "dead_on_unwind" in merged and may_unwind and changes
        if (
            Use.READ in uses & ~allowed
            or not _can_track_copies(flow, sets)
            or (on_return or on_unwind)
            and merged.get("dead_on_return")
            or (ranges and not self._initializes(function, index, ranges))
        ):
            return False
        unproved = (uses | (Use.CAPTURE if flow.is_returned else Use.NONE)) & ~allowed
        if _keeps_captures(flow, sets):
            unproved &= Use.ACCESS
        is_noalias = "noalias" in merged and (changes or Use.READ in uses)
        # An access through another pointer clashes with one through this if either writes.
        clashing = Use.ACCESS if changes else _CHANGES
        if not (unproved or on_return or on_unwind or is_noalias):
            return True
        summary = self.summaries.of_function(function)
        others = (at for at in range(len(function.parameters)) if at != index)
        rivals = tuple(at for at in others if self._uses(function, at) & clashing)
        is_enough = not (unproved or on_return or on_unwind or summary.to_loaded & clashing)
        is_enough &= all(function.parameters[at].type is PTR for at in rivals)
        proof.tracked.append(
            Tracked(
                function,
                index,
                ~unproved,
                is_noalias,
                on_return,
                on_unwind,
                written,
                stays_inside=Use.PROVENANCE not in flow.uses and not flow.is_returned,
                rivals=rivals if is_enough else None,
                has_global_rivals=bool((summary.to_globals | summary.to_constants) & clashing),
            )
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
                is_read = Use.READ in use or use & _COPIED and may_read_copy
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
                for low, high in _ranges(parameter.attributes):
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
            user for user, use in uses if _is_tail_call(user) and use & (Use.ACCESS | _COPIED)
        } - {user for user, _ in uses if _passes_only_copies(user)}
        escapes = {user for user, use in uses if use & _COPIED}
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


def binds_callee(site: CallSite, callee: Function | None) -> bool:
    """Whether a call has attributes that take a proof, and that the callee does not have too."""
    declared = [each.attributes for each in callee.parameters] if callee else []
    function = callee.attributes if callee else {}
    for own, theirs in zip_longest(site.argument_attributes, declared, fillvalue=Attributes()):
        if _binds(added := _beyond(own, theirs)) or _OF_RESULTS & added.keys():
            return True
        if "writable" in theirs and any(name.startswith("deref") for name in added):
            return True
    added = _beyond(site.attributes, function)
    return _WATCHED_EFFECTS not in permitted(added) or not _OF_RESULTS.isdisjoint(added)


def _beyond(own: Attributes, theirs: Attributes) -> Attributes:
    return {name: value for name, value in own.items() if theirs.get(name, theirs) != value}


def _keeps(flow: Flow, sets: list[Attributes]) -> bool:
    return flow.uses & Use.ACCESS in permitted_through(*sets) and _keeps_captures(flow, sets)


def _keeps_captures(flow: Flow, sets: list[Attributes]) -> bool:
    by_return = Use.CAPTURE if flow.is_returned else Use.NONE
    allowed, returned = permitted_through(*sets), permitted_through(*sets, by_return=True)
    return flow.uses & Use.CAPTURE in allowed and by_return in returned


def _can_track_copies(flow: Flow, sets: list[Attributes]) -> bool:
    """Whether `captures` asks for no more than that the tag is revoked when the call ends."""
    allowed = permitted_through(*sets)
    is_only_exposed = flow.uses & _COPIED == Use.READ_PROVENANCE
    return _keeps_captures(flow, sets) or (
        Use.ADDRESS in allowed
        and not (flow.is_returned and permitted_through(*sets, by_return=True) != allowed)
        and not (is_only_exposed and Use.READ_PROVENANCE not in allowed)
    )


def _ranges(attributes: Attributes) -> list[tuple[int, int]]:
    ranges: Any = attributes.get("initializes", ())
    return list(ranges)


def _binds(attributes: Attributes) -> bool:
    return permitted_through(attributes) != Use.ALL or not _OF_POINTERS.isdisjoint(attributes)


def _passes_only_copies(call: Instruction) -> bool:
    """Whether every pointer that it passes is `byval`, which a tail call may do with a slot."""
    given = zip(call.operands, call.call.argument_attributes, strict=True) if call.call else ()
    return all("byval" in own or isinstance(each.type, IntType | FloatType) for each, own in given)


def _is_tail_call(instruction: Instruction) -> bool:
    return not instruction.flags.isdisjoint(("tail", "musttail"))
