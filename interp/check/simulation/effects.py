"""The instructions that both sides run together: calls, stores, returns and all that is not
interpreted. The target's operands must refine the source's, and both then get one result.
"""

from __future__ import annotations

from dataclasses import replace

from interp.analysis.code import all_operands, callee_name
from interp.check.calls.library import is_nobuiltin
from interp.check.refinement.lockstep import without_operands
from interp.check.simulation.accesses import MemoryAccesses
from interp.check.simulation.inference import effects_of
from interp.check.simulation.members import (
    Members,
    assume_defined,
    is_defined,
    is_interpreted,
    refines,
    require,
)
from interp.check.simulation.program import SideCode, is_lifetime_marker, operation_name
from interp.check.simulation.state import SOURCE, TARGET, JointState
from interp.ir import Attributes, Instruction, Number
from interp.machine.effects import Effect, is_observable
from interp.machine.enforcing import value_attributes
from semantics.types import PTR, VOID, IntType, Type
from semantics.value_attributes import ValueAttributes, apply_attributes
from semantics.values import Scalar

_OF_VALUES = frozenset({"noundef", "nonnull", "range", "align", "dereferenceable"})
_WRITING = ("store", "va_arg", "landingpad")
_BEYOND_ARGUMENTS = Effect.WRITE_OTHER | Effect.WRITE_ERRNO | Effect.FREE
# How many pointers each accesses, before the length.
_BULK = {"llvm.memcpy": 2, "llvm.memmove": 2, "llvm.memset": 1}


def without_value_attributes(attributes: Attributes, type: Type) -> Attributes:
    """Beside one that has a type, such as `byval`, an alignment is part of the convention."""
    if not is_interpreted(type) or any(isinstance(each, Type) for each in attributes.values()):
        return attributes
    return {name: each for name, each in attributes.items() if name not in _OF_VALUES}


class PairedEffects:
    def __init__(self, accesses: MemoryAccesses, safe_tail_calls: set[Instruction]) -> None:
        self.accesses, self.evaluator = accesses, accesses.evaluator
        self.source, self.target = self.evaluator.codes
        self._safe_tail_calls = safe_tail_calls
        # What is left of each pair once its operands are compared, which must be alike.
        self.residues: dict[tuple[Instruction, Instruction], tuple[object, object]] = {}

    def run(self, state: JointState, ours: Instruction, theirs: Instruction) -> None:
        require(ours.opcode == theirs.opcode, f"{ours.opcode} became {theirs.opcode}")
        if ours.opcode == "store" and self.source.is_plain_access(ours):
            require(self.target.is_plain_access(theirs), "a store is no longer plain")
            return self.accesses.store(state, ours, theirs)
        before, after = (
            [self.evaluator.value(state, side, each) for each in all_operands(instruction)]
            for side, instruction in enumerate((ours, theirs))
        )
        require(len(before) == len(after) and ours.type is theirs.type, "another signature")
        require(callee_name(ours) == callee_name(theirs), "another callee")
        if (ours, theirs) not in self.residues:
            self.residues[ours, theirs] = self._bare(ours, theirs), self._bare(theirs, ours)
        if not self._surely_goes_on(ours):
            state.require_nothing_owed()
        said = self._of_operands(self.source, ours), self._of_operands(self.target, theirs)
        self._pass(state, before, after, *said)
        self._change_memory(state, ours, before)
        if ours.type is not VOID:
            for side, value in enumerate(self._results(state, ours, theirs)):
                state.sides[side].registers[str((ours, theirs)[side].name)] = value
        return None

    def _bare(self, instruction: Instruction, other: Instruction) -> Instruction:
        theirs = instruction if instruction in self.target.kinds else other
        is_safe = "tail" not in theirs.flags or theirs in self._safe_tail_calls
        bare = without_operands(instruction, ignores_tail=is_safe)
        if (site := bare.call) is None:
            return bare
        arguments = zip(site.argument_attributes, instruction.operands, strict=True)
        site.argument_attributes = [without_value_attributes(a, o.type) for a, o in arguments]
        site.result_attributes = without_value_attributes(site.result_attributes, bare.type)
        if bare.opcode == "call" and "nounwind" in self.source.function.attributes:
            site.attributes = site.attributes | {"nounwind": None}
        return bare

    def _of_operands(self, code: SideCode, instruction: Instruction) -> list[ValueAttributes]:
        if instruction.opcode == "ret":
            return [value_attributes(code.function.result_attributes)]
        if instruction.call is None:
            return []
        callee = code.callee_of(instruction)
        sets = [[each] for each in instruction.call.argument_attributes]
        for own, parameter in zip(sets, callee.parameters if callee else (), strict=False):
            own.append(parameter.attributes)
        if size := _bulk_size(instruction):
            for own in sets[: _BULK[operation_name(instruction)]]:
                own.append({"dereferenceable": size})
        if callee and callee.name == "strlen" and callee.signature.params == (PTR,):
            is_ordinary = "nobuiltin" in callee.attributes or is_nobuiltin(
                instruction, code.function
            )
            sets[0] += [] if callee.blocks or is_ordinary else [{"dereferenceable": 1}]
        return [value_attributes(*each) for each in sets]

    def _pass(
        self,
        state: JointState,
        before: list[Members],
        after: list[Members],
        ours: list[ValueAttributes],
        theirs: list[ValueAttributes],
    ) -> None:
        facts, prover = state.facts, self.evaluator.prover
        for at, (old, new) in enumerate(zip(ours[: len(before)], theirs, strict=False)):
            if is_interpreted(before[at].type) and is_interpreted(after[at].type):
                before[at], after[at] = self.assumed(state, before[at], old), _with(after[at], new)
                require(new.dereferenceable <= old.dereferenceable, "dereferenceable is new")
        for at, (old_value, new_value) in enumerate(zip(before, after, strict=True)):
            require(refines(old_value, new_value, facts, prover), "an operand differs")
            if at < len(ours) and theirs[at].needs_defined and not ours[at].needs_defined:
                require(is_defined(new_value, facts, prover), "noundef is new")

    def assumed(self, state: JointState, value: Members, attributes: ValueAttributes) -> Members:
        """The source's value, and what its attributes show."""
        value = _with(value, attributes)
        if attributes.dereferenceable and value.type is PTR:
            self.accesses.assume_accessible(state, value, attributes.dereferenceable)
        elif attributes.needs_defined:
            assume_defined(value, state.facts)
        return value

    def _change_memory(self, state: JointState, ours: Instruction, operands: list[Members]) -> None:
        if is_lifetime_marker(ours):
            self.accesses.overwrite(state, operands[len(ours.operands) - 1], None)
        elif size := _bulk_size(ours):
            self.accesses.overwrite(state, operands[0], size)
        elif ours.call is None:
            if ours.orderings or "volatile" in ours.flags or ours.opcode in _WRITING:
                state.locations.clear()
        elif (effects := effects_of(self.source, ours)) & _BEYOND_ARGUMENTS:
            state.locations.clear()
        elif Effect.WRITE_ARGMEM in effects:
            for each in operands[: len(ours.operands)]:
                if each.type is PTR:
                    self.accesses.overwrite(state, each, None)
                elif not isinstance(each.type, IntType):
                    state.locations.clear()

    def _surely_goes_on(self, instruction: Instruction) -> bool:
        """Whether a load after it is sure to be reached, with memory as accessible as before."""
        if instruction.opcode == "call" and not is_lifetime_marker(instruction):
            return not is_observable(effects_of(self.source, instruction))
        return instruction.opcode in ("alloca", "call", "freeze")

    def _results(self, state: JointState, ours: Instruction, theirs: Instruction) -> list[Members]:
        evaluator = self.evaluator
        if ours.opcode in ("alloca", "freeze") and is_interpreted(ours.type):
            value = evaluator.fresh(ours.type, undef=False, poison=False)
            if ours.element_type is not None and ours in self.source.static_allocas:
                size = evaluator.layout.alloc_size(ours.element_type)
                evaluator.new_object(value, size, ours.align or 1, state.facts)
                evaluator.slots.add(value.one.provenance)
            return [value, value]
        if ours.call is None or theirs.call is None or not is_interpreted(ours.type):
            return [evaluator.fresh(ours.type)] * 2
        callee = self.source.callee_of(ours)
        declared = callee.result_attributes if callee else {}
        old, new = (
            value_attributes(declared, e.result_attributes) for e in (ours.call, theirs.call)
        )
        is_wild = not old.needs_defined
        value = evaluator.fresh(ours.type, is_wild, is_wild)
        results = [self.assumed(state, value, old), _with(value, new)]
        require(new.dereferenceable <= old.dereferenceable, "dereferenceable is new")
        if new.needs_defined:
            require(is_defined(results[TARGET], state.facts, evaluator.prover), "noundef is new")
        return results

    def arguments(self, state: JointState) -> None:
        parameters = self.source.function.parameters, self.target.function.parameters
        for ours, theirs in zip(*parameters, strict=True):
            attributes = value_attributes(ours.attributes)
            is_wild = not attributes.needs_defined
            value = self.evaluator.fresh(ours.type, is_wild, is_wild)
            if is_interpreted(ours.type):
                self.evaluator.older.add(value.one.provenance)
                value = self.assumed(state, value, attributes)
            state.sides[SOURCE].registers[ours.name] = value
            state.sides[TARGET].registers[theirs.name] = value


def _bulk_size(call: Instruction) -> int:
    """Of a memcpy or memset that is not volatile, if it is known."""
    if operation_name(call) not in _BULK or len(call.operands) != 4:
        return 0
    _, _, size, volatile = call.operands
    is_plain = isinstance(volatile, Number) and not volatile.bits
    return size.bits if is_plain and isinstance(size, Number) else 0


def _with(value: Members, attributes: ValueAttributes) -> Members:
    def applied(scalar: Scalar) -> Scalar:
        result = apply_attributes(scalar, value.type, replace(attributes, nofpclass=0))
        assert isinstance(result, Scalar)
        return result

    return value.changed(applied) if attributes.may_poison else value
