"""Operands, and the instructions that only compute, by the rules that the machine uses."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NoReturn

from interp.analysis.linkage import is_final, symbol_of
from interp.check.simulation.facts import Facts, NoSimulation, Prover
from interp.check.simulation.members import (
    NONE,
    Members,
    computed,
    is_interpreted,
    is_too_large,
    key_of,
    unknown,
)
from interp.check.simulation.program import SideCode, operation_name
from interp.check.simulation.state import SOURCE, JointState
from interp.ir import (
    Expression,
    GlobalRef,
    GlobalVariable,
    Instruction,
    Keyword,
    Local,
    Number,
    Operand,
    print_operand,
)
from semantics.addressing import getelementptr, stays_in_address_space
from semantics.models import MODELS, Model
from semantics.rules import Operation, rule_for
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, apply, const, ite
from semantics.types import PTR, Type
from semantics.values import Scalar

Question = Callable[[Model], bool]
_WITH_MASKS = {False: MODELS["bitwise-poison"], True: MODELS["bitwise-logic"]}
_WORK_AN_UNDEF = 10
_BITWISE = frozenset({"and", "or", "xor", "shl", "lshr", "ashr", "trunc", "zext", "sext"})


def _has_bitwise_logic(model: Model) -> bool:
    return model.logic == "bits"


def _has_masks(model: Model) -> bool:
    return model.has_partial_poison


def is_in_bounds(pointer: Scalar, addresses: Sequence[Term]) -> Term:
    """The bounds are unknown functions of the provenance. A wildcard's are the widest."""
    assert pointer.provenance is not None
    low, high = (apply(end, pointer.bits.width, [pointer.provenance]) for end in ("low", "high"))
    inside = all_of(low.ule(each) & each.ule(high) for each in addresses)
    return inside & stays_in_address_space(addresses, null_is_valid=False)


class _Faults:
    """The context of a rule, which keeps the conditions of its UB."""

    def __init__(self) -> None:
        self.found: list[Term] = []

    def ub_if(self, condition: Term, reason: str) -> None:
        self.found.append(condition)

    def frozen(self, *_: object) -> NoReturn:
        raise NoSimulation("an instruction chooses")

    undef = inexact = frozen


class Evaluator:
    """One attempt. It learns of the model only through `asks`, which keeps the answers.

    An attempt that is not `thorough` lets every input be partly poison, which covers more models.
    """

    def __init__(
        self, codes: Sequence[SideCode], prover: Prover, model: Model, thorough: bool
    ) -> None:
        self.codes, self.prover, self.thorough, self._model = codes, prover, thorough, model
        self._applied = codes[SOURCE].applied
        self.layout = codes[SOURCE].module.layout
        self.answers: dict[Question, bool] = {}
        self.constants: dict[str, Operand] = {}
        # By provenance, the stack slots and globals: their address, size and alignment.
        self.objects: dict[Term | None, tuple[Term, int, int]] = {}
        self.slots: set[Term | None] = set()
        self.older: set[Term | None] = set()  # provenances from before any slot was made
        self.count = 0
        self._results: dict[Hashable, Members] = {}

    def start_round(self) -> None:
        """The same names come again, so that the prover meets the questions that it knows."""
        self.count, self.objects, self.slots, self.older, self._results = 0, {}, set(), set(), {}

    def asks(self, question: Question) -> bool:
        return self.answers.setdefault(question, question(self._model))

    def fresh(self, type: Type, undef: bool = True, poison: bool = True) -> Members:
        self.count += 1
        mask = poison and (not self.thorough or self.asks(_has_masks))
        return unknown(f"v{self.count}", type, self.layout, undef, poison, mask)

    def new_object(self, pointer: Members, size: int, align: int, facts: Facts) -> None:
        address = pointer.one.bits
        self.objects[pointer.one.provenance] = address, size, align
        facts.add(is_in_bounds(pointer.one, [address, address + size]))

    def value(self, state: JointState, side: int, operand: Operand) -> Members:
        if type(operand) is Local:
            found = state.sides[side].registers.get(operand.name)
            if found is None:
                raise NoSimulation("a register is lost")
            return found
        if type(operand) is Number and is_interpreted(operand.type):
            bits = const(self.layout.bits(operand.type), operand.bits)
            return Members.plain(operand.type, Scalar(bits))
        return self._constant(state, side, operand)

    def _constant(self, state: JointState, side: int, operand: Operand) -> Members:
        type = operand.type
        if isinstance(operand, Keyword) and is_interpreted(type):
            if operand.word == "undef":
                return self.undef(type)
            poison = TRUE if operand.word == "poison" else FALSE
            zero = const(self.layout.bits(type), 0)
            return Members.plain(type, Scalar(zero, poison, NONE if type is PTR else None))
        if isinstance(operand, Expression) and type is PTR:
            made = operand.instruction
            if made.opcode == "getelementptr" and made.inrange is None:
                return self.compute(state, side, made)
        text = f"{type} {print_operand(operand)}"
        self.constants.setdefault(text, operand)
        symbol = isinstance(operand, GlobalRef) and symbol_of(self.codes[side].module, operand.name)
        value = unknown(text, type, self.layout, not symbol, not symbol)
        if symbol and type is PTR and symbol.linkage != "extern_weak":
            if isinstance(symbol, GlobalVariable):
                size = self.layout.alloc_size(symbol.value_type) if is_final(symbol) else 0
                self.new_object(value, size, 1, state.facts)
                self.older.add(value.one.provenance)
            elif symbol.name in self.codes[side].module.functions:
                state.facts.add(value.one.bits.ne(0))
        return value

    def undef(self, type: Type) -> Members:
        value = unknown(f"undef {type}", type, self.layout, True, False)
        return value.changed(lambda v: Scalar(v.bits, FALSE, NONE)) if type is PTR else value

    def compute(self, state: JointState, side: int, instruction: Instruction) -> Members:
        operands = [self.value(state, side, each) for each in instruction.operands]
        name, type = operation_name(instruction), instruction.type
        sees_mask = name in _BITWISE and any(each.one.poison.width > 1 for each in operands)
        by_bits = sees_mask and self.asks(_has_bitwise_logic)
        what = name, type, instruction.flags, instruction.predicate, instruction.element_type
        faults: list[Term] = []

        def rule(values: Sequence[Scalar]) -> Scalar:
            key = what, by_bits, *[(each.bits.width, key_of(each)) for each in values]
            if key not in self._applied:
                self._applied[key] = self._apply(name, instruction, by_bits, values)
            result, fault = self._applied[key]
            faults.append(fault)
            return result

        if name != "select":
            value = computed(type, rule, operands, state.facts)
        elif (arm := self._known_arm(state, operands)) is not None:
            return arm
        else:
            value = computed(type, lambda v: rule(v[::-1]), operands[::-1], state.facts, 2)
        if (fault := any_of(faults)) is not FALSE:
            if side == SOURCE:
                state.facts.add(~fault)
            elif not self.prover.proves(state.facts, ~fault):
                raise MayFault
        if value.each is not value.one:  # Undefs were renamed, which copies the operands.
            self.prover.budget.record("simulation", _WORK_AN_UNDEF * len(value.undefs))
        if is_too_large(value):  # Equal terms are equal sets, so they may share new variables.
            if (key := key_of(value.each)) not in self._results:
                self._results[key] = self.fresh(value.type)
            return self._results[key]
        return value

    def _known_arm(self, state: JointState, operands: list[Members]) -> Members | None:
        condition, facts = operands[0].each, state.facts
        if facts.has(~condition.is_poison):
            for when, arm in (condition.bits, operands[1]), (~condition.bits, operands[2]):
                if facts.has(when):
                    return arm
        return None

    def _apply(
        self, name: str, made: Instruction, by_bits: bool, values: Sequence[Scalar]
    ) -> tuple[Scalar, Term]:
        """The result, and the condition of its UB."""
        layout, first = self.layout, values[0]
        if made.element_type is not None:
            width, element = first.bits.width, made.element_type
            indices, flags = values[1:], made.flags
            return getelementptr(first, indices, element, flags, width, layout, is_in_bounds), FALSE
        if name == "ptrtoint":
            return Scalar(first.bits.resize(layout.bits(made.type)), first.is_poison), FALSE
        types, flags = tuple(each.type for each in made.operands), made.flags - {"tail", "notail"}
        operation = Operation(name, made.type, types, flags, made.predicate)
        rule, faults = rule_for(operation, _WITH_MASKS[by_bits], layout), _Faults()
        if rule is None or not isinstance(result := rule(faults, values), Scalar):
            raise NoSimulation(name)
        return result, any_of(faults.found)


class MayFault(NoSimulation):
    """The target divides, and the source has not yet shown that it may."""


def without_poison(value: Scalar) -> Scalar:
    """One of the values that poison may be frozen to."""
    if value.provenance is None:
        return Scalar(value.bits)
    return Scalar(value.bits, FALSE, ite(value.is_poison, NONE, value.provenance))
