"""Proving that a call keeps what its attributes promise, so that nothing need watch it.

Compiled code runs only where no promise is being watched. What cannot be proved here is checked
by the stepping machine, as it always is without the compiled tier.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from interp.analysis.code import callee_name
from interp.analysis.offsets import constant_offset
from interp.exec.jit.summaries import (
    ACCESSES,
    CONSTANT,
    GLOBAL,
    HEAP,
    LOADED,
    STACK,
    Deed,
    Summaries,
)
from interp.exec.plain import Loose, loosen
from interp.exec.regions import ProgramWorld
from interp.ir import Attributes, CallSite, Function, Instruction, Local, Number
from interp.machine.calls import Call
from interp.machine.effects import Effect, Use, permitted, permitted_through
from interp.machine.tail_calls import TailCalls, may_break_tail_marker
from interp.machine.watching import Scope
from interp.shims import Library
from semantics.rules import intrinsic_base
from semantics.types import PTR
from semantics.values import Scalar

_FREE_REIN = (
    Effect.READ | Effect.WRITE | Effect.FREE | Effect.RETURN
)  # nothing else can be broken in a closed program
_ALL_USES = permitted_through({})
_EFFECTS = {
    "reads": (Effect.READ_OTHER, Effect.READ_ARGMEM),
    "writes": (Effect.WRITE_OTHER, Effect.WRITE_ARGMEM),
    "frees": (Effect.FREE, Effect.FREE),
}
_USES = {"reads": Use.READ, "writes": Use.WRITE, "frees": Use.FREE}
_USES |= {"keeps": Use.CAPTURE, "returns": Use.CAPTURE}
_COPIES = ("llvm.memcpy", "llvm.memmove", "llvm.memset")
_LONGEST_RANGE = 1 << 16  # bytes of `initializes`


@dataclass(slots=True)
class Conditions:
    """What the proof needs of the pointer arguments, which go by number."""

    apart: list[tuple[int, int]] = field(default_factory=list)  # in different allocations
    not_global: list[int] = field(default_factory=list)
    writable: list[tuple[int, int]] = field(default_factory=list)  # for that many bytes

    def __bool__(self) -> bool:
        return bool(self.apart or self.not_global or self.writable)

    def hold(self, arguments: Sequence[Loose]) -> bool:
        def origin(index: int) -> Any:
            given = arguments[index]
            return given[0].origin if isinstance(given, tuple) else None

        return (
            all(
                origin(a) and origin(b) and arguments[a][0] is not arguments[b][0]
                for a, b in self.apart
            )
            and all(origin(at) and origin(at).kind != "global" for at in self.not_global)
            and all(
                origin(at)
                and arguments[at][0].base <= arguments[at][1] <= arguments[at][0].writable - count
                for at, count in self.writable
            )
        )


class _WatchedTailCalls(TailCalls, Scope):
    """In force only during the calls of a function that needs it."""


class Promises:
    def __init__(self, world: ProgramWorld, library: Library) -> None:
        self.world, self.machine = world, world.machine
        self.summaries = Summaries(self.machine.module, library)
        self._conditions: dict[tuple[Function, int], Conditions | None] = {}
        self._tails: dict[Function, bool] = {}
        self._watch = _WatchedTailCalls(self.machine)

    def vouch(self, call: Call) -> bool:
        frame = self.machine.state.frames[-1]
        function, site = frame.code.function, call.site if frame.caller else None
        if not self._keeps_tail_markers(function) and self._watch not in frame.scopes:
            frame.scopes += (self._watch,)
        if not (conditions := self.conditions(function, site)):
            return conditions is not None
        given = zip(call.arguments, function.signature.params, strict=False)
        return conditions.hold(
            [loosen(self.world, v, type) if isinstance(v, Scalar) else None for v, type in given]
        )

    def conditions(self, function: Function, site: CallSite | None) -> Conditions | None:
        """Those under which a call keeps every promise, or None if it has to be watched."""
        key = function, id(site)
        if key not in self._conditions:
            is_sound = self._keeps_tail_markers(function)
            self._conditions[key] = self._prove(function, site) if is_sound else None
        return self._conditions[key]

    def _prove(self, function: Function, site: CallSite | None) -> Conditions | None:
        effects = permitted(function.attributes) & permitted(site.attributes if site else {})
        if _FREE_REIN not in effects and not self._keeps_within(function, effects):
            return None
        conditions = Conditions()
        for index, parameter in enumerate(function.parameters):
            claims = parameter.attributes | (site.argument_attributes[index] if site else {})
            if "returned" in claims and not all(
                each.operands == [Local(parameter.type, parameter.name)]
                for each in _returns(function)
            ):
                return None
            is_free = permitted_through(claims) == _ALL_USES and _OTHER_PROMISES.isdisjoint(claims)
            if not is_free and not self._prove_parameter(function, index, claims, conditions):
                return None
        return conditions

    def _keeps_within(self, function: Function, effects: Effect) -> bool:
        needed = Effect.RETURN if _returns(function) else Effect.NONE
        for verb, root in self.summaries.of(function):
            if verb in ACCESSES and root not in (STACK, HEAP, CONSTANT):
                needed |= _EFFECTS[verb][root >= 0]
        return needed in effects

    def _prove_parameter(
        self, function: Function, index: int, claims: Attributes, conditions: Conditions
    ) -> bool:
        deeds = self.summaries.of(function)
        verbs = {verb for verb, root in deeds if root == index} - {"shows"}
        if (
            any(_USES[v] not in permitted_through(claims, by_return=v == "returns") for v in verbs)
            or "dead_on_return" in claims
            and "writes" in verbs
        ):
            return False
        if "writable" in claims and isinstance(count := claims.get("dereferenceable"), int):
            conditions.writable.append((index, count))
            verbs.add("writes")
        ranges: Any = claims.get("initializes")
        if ranges and not self._initialises(function, index, ranges):
            return False
        if "noalias" not in claims or verbs.isdisjoint(ACCESSES):
            return True
        # An access through another pointer clashes with one through this if either writes.
        clashing = ACCESSES if "writes" in verbs else ("writes",)
        rivals = {root for verb, root in deeds if verb in clashing} - {index, STACK, HEAP}
        conditions.apart += [(index, root) for root in rivals if root >= 0]
        conditions.not_global += [index] * (GLOBAL in rivals or CONSTANT in rivals)
        return LOADED not in rivals and all(
            function.parameters[root].type is PTR for root in rivals if root >= 0
        )

    def _initialises(self, function: Function, index: int, ranges: list[tuple[int, int]]) -> bool:
        """Whether every path writes all those bytes before it may read any, or returns."""
        if not all(0 <= low < high <= _LONGEST_RANGE for low, high in ranges):
            return False
        layout, blocks = self.machine.layout, self.machine.code(function).blocks
        offsets = {function.parameters[index].name: 0}

        def covered(each: Instruction) -> int | None:
            """A bit for each byte that it accesses, if they are known."""
            name = intrinsic_base(callee_name(each)).removesuffix(".inline")
            if each.opcode in ("load", "store"):
                pointer = each.operands[-1]
                count = layout.store_size(
                    each.operands[0].type if each.opcode == "store" else each.type
                )
            elif name in _COPIES and isinstance(each.operands[2], Number):
                pointer, count = each.operands[0], each.operands[2].bits
            else:
                return None
            start = offsets.get(pointer.name) if isinstance(pointer, Local) else None
            return None if start is None else (1 << min(count, _LONGEST_RANGE)) - 1 << start

        owed = {function.blocks[0].name: sum((1 << high) - (1 << low) for low, high in ranges)}
        pending = list(owed)
        while pending:
            block = blocks[pending.pop()]
            missing = owed[block.name]
            for each in block.instructions:
                if each.opcode == "getelementptr" and isinstance(base := each.operands[0], Local):
                    offset = constant_offset(each, layout)
                    if base.name in offsets and offset is not None and offset < _LONGEST_RANGE:
                        offsets[each.name or ""] = offsets[base.name] + offset
                span = covered(each)
                if each.opcode == "load" and span is not None:
                    if span & missing:
                        return False
                elif missing and self._may_observe(function, each, index):
                    return False
                if each.opcode != "load":
                    missing &= ~(span or 0)
            for target in block.terminator.labels:
                if missing & ~owed.get(target, 0):
                    owed[target] = owed.get(target, 0) | missing
                    pending.append(target)
        return True

    def _may_observe(self, function: Function, instruction: Instruction, index: int) -> bool:
        """Whether the bytes of that parameter may be read because of the instruction."""
        deeds = set(self.summaries.deeds(function, instruction))
        if instruction.opcode == "store":
            return ("keeps", index) in deeds and ("reads", LOADED) in self.summaries.of(function)
        return instruction.opcode == "ret" or bool(deeds & {("reads", index), ("keeps", index)})

    def _keeps_tail_markers(self, function: Function) -> bool:
        if function not in self._tails:
            self._tails[function] = not may_break_tail_marker(function) or self._prove_tails(
                function
            )
        return self._tails[function]

    def _prove_tails(self, function: Function) -> bool:
        """No call marked tail is given a stack slot, or may load a pointer to one."""
        self.summaries.of(function)
        blocks, parameters = self.machine.code(function).blocks, enumerate(function.parameters)
        slots = {STACK, *(index for index, each in parameters if "byval" in each.attributes)}
        pending = [(function.blocks[0].name, False)]
        visited = set(pending)
        while pending:
            name, has_escaped = pending.pop()
            for each in blocks[name].instructions:
                deeds: list[Deed] = list(self.summaries.deeds(function, each))
                has_escaped |= any(v in ("keeps", "shows") and root in slots for v, root in deeds)
                if not each.flags.isdisjoint(("tail", "musttail")) and any(
                    verb in ACCESSES and (root in slots or has_escaped and root == LOADED)
                    for verb, root in deeds
                ):
                    return False
            fresh = {(to, has_escaped) for to in blocks[name].terminator.labels} - visited
            visited |= fresh
            pending += fresh
        return True


_OTHER_PROMISES = frozenset({"noalias", "dead_on_return", "initializes", "writable"})


def _returns(function: Function) -> list[Instruction]:
    return [block.terminator for block in function.blocks if block.terminator.opcode == "ret"]
