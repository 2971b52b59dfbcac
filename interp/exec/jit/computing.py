"""Instructions that only compute: each one's own rule is run on variables, and printed."""

from __future__ import annotations

from interp.exec.jit import arithmetic as calc
from interp.exec.jit import reals
from interp.exec.jit.printer import Printer
from interp.exec.jit.symbols import Int, NotCompiled, Opaque, Ptr, Real, Symbol, Symbols
from interp.exec.jit.values import Values
from interp.exec.plain import POISON, UNDEF, assemble, has_plain_form, is_real
from interp.ir import Instruction, Number
from interp.machine.approximations import EXACT_FLOATS, Approximation
from interp.machine.operations import rule_of
from interp.machine.pointers import POINTER_OPERATIONS
from semantics.choices import AS_HARDWARE
from semantics.context import Latitude
from semantics.encoding import leaf_of, leaf_types
from semantics.errors import LimitReached, Unsupported
from semantics.terms import FALSE, TRUE, Term, any_of, const, variable
from semantics.types import I1, Type
from semantics.value_attributes import ValueAttributes, apply_attributes
from semantics.values import Bytes, Scalar, Value, leaves

# These only move lanes and fields about, so those may as well be undef.
_MOVING = frozenset(
    {"extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector"}
)


class _Terms:
    """Stands between symbols and one application of a rule, of which it is the context."""

    def __init__(self, values: Values) -> None:
        self.values, self.printer = values, Printer(values.source)
        self.faults: list[Term] = []
        self.origins: dict[Scalar | Bytes, Symbol] = {}
        self._variables: dict[tuple[Symbol, int], Term] = {}

    def frozen(self, width: int, origin: str) -> Term:
        if origin not in AS_HARDWARE:
            raise NotCompiled  # only the machine draws from the seed
        return const(width, 0)

    def undef(self, width: int) -> Term:
        raise NotCompiled

    def ub_if(self, condition: Term, reason: str) -> None:
        self.faults.append(condition)

    def inexact(self, bits: Term, latitude: Latitude) -> Term:
        require_note(self.values, EXACT_FLOATS)
        return bits

    def value(self, symbols: Symbols, type: Type, moves: bool = False) -> Value:
        pairs = zip(symbols, leaf_types(type), strict=True)
        return assemble(type, [self._leaf(symbol, each, moves) for symbol, each in pairs])

    def symbols(self, result: Value, type: Type, expects_poison: bool) -> Symbols:
        """Leaves where the rule finds undefined behaviour, or makes poison that is not expected."""
        found = list(leaves(result))
        made = [each for each in found if each not in self.origins and each.poison is not TRUE]
        if any(isinstance(each, Bytes) or each.provenance is not None for each in made):
            raise NotCompiled
        poisons = [each.poison.any() for each in made]
        self.printer.prepare([*self.faults, *poisons, *(each.bits for each in made)])
        boxes = expects_poison and all(each.poison.width == 1 for each in made)
        for fault in self.faults if boxes else [*self.faults, *poisons]:
            self.printer.forbid(fault)
        symbols: Symbols = []
        for leaf, each in zip(found, leaf_types(type), strict=True):
            symbol = self._symbol(leaf, each)
            if boxes and leaf not in self.origins and leaf.poison.value is None:
                poison, loose = self.printer.number(leaf.poison), self.values.loose(symbol, each)
                text = f"{self.values.boxed(POISON).text} if {poison.text} else {loose}"
                symbol = Opaque(self.values.source.named(text))
            symbols.append(symbol)
        return symbols

    def _leaf(self, symbol: Symbol, type: Type, moves: bool) -> Scalar | Bytes:
        width = self.values.layout.bits(type)
        if isinstance(symbol, Opaque) and (symbol.box is POISON or moves and symbol.box is UNDEF):
            leaf = leaf_of(type, const(width, 0), TRUE)
        else:
            symbol = self.values.plain(symbol, type)
            bits = symbol.address if isinstance(symbol, Ptr) else symbol
            known = bits.bits if isinstance(bits, Real) else bits.value
            if known is None and (bits, width) not in self._variables:
                self._variables[bits, width] = self.printer.variable(bits, width)
            leaf = leaf_of(
                type, self._variables[bits, width] if known is None else const(width, known)
            )
        self.origins[leaf] = symbol
        return leaf

    def _symbol(self, leaf: Scalar | Bytes, type: Type) -> Symbol:
        if leaf in self.origins:
            return self.origins[leaf]
        if leaf.poison is TRUE:
            return self.values.boxed(POISON)
        if is_real(type):
            return Real(reals.exactly(self.printer, leaf.bits), leaf.bits.value)
        return self.printer.number(leaf.bits)


def require_note(values: Values, approximation: Approximation) -> None:
    """An allowance is announced by the machine, so its first use must be the machine's."""
    if approximation not in values.machine.outcome.approximations:
        raise NotCompiled


def compute(values: Values, instruction: Instruction, name: str) -> Symbols:
    """`name` is the opcode, or that of an intrinsic."""
    profile, terms = values.profile, _Terms(values)
    given = [values.operand(each) for each in instruction.operands]
    if name == "freeze":
        return list(map(values.plain, given[0], leaf_types(instruction.type)))
    if name == "select" and instruction.operands[0].type is I1 and not instruction.flags:
        return _select(values, instruction, given)
    is_indexed = name in ("extractelement", "insertelement")
    index = given[-1][0] if is_indexed else None
    moves = name in _MOVING and (
        index is None or isinstance(index, Int) and index.low == index.high
    )
    operands = [
        terms.value(symbols, operand.type, moves)
        for symbols, operand in zip(given, instruction.operands, strict=True)
    ]
    result, register = _apply(terms, instruction, name, operands), instruction.name or ""
    is_odd = register in profile.odd
    if name in ("add", "sub", "mul") and profile.is_small(register) and not is_odd:
        terms.printer.expects_small = True
        with values.source.teaching((profile.wide, register)):
            return terms.symbols(result, instruction.type, is_odd)
    return terms.symbols(result, instruction.type, is_odd)


def spreads_poison(values: Values, instruction: Instruction, name: str, index: int) -> bool:
    """Whether the rule gives just poison when that operand is poison, whatever the others are."""
    types = [instruction.type, *(each.type for each in instruction.operands)]
    if name == "freeze" or not all(map(has_plain_form, types)):
        return False
    terms, operands = _Terms(values), list[Value]()
    for at, each in enumerate(instruction.operands):
        width = values.layout.bits(each.type)
        bits = const(width, each.bits) if isinstance(each, Number) else variable(str(at), width)
        operands.append(leaf_of(each.type, bits, TRUE if at == index else FALSE))
    try:
        result = _apply(terms, instruction, name, operands)
    except NotCompiled:
        return False
    return isinstance(result, Scalar) and result.poison is TRUE and any_of(terms.faults) is FALSE


def _apply(terms: _Terms, instruction: Instruction, name: str, operands: list[Value]) -> Value:
    machine = terms.values.machine
    try:
        rule = machine.rules.get(instruction) or rule_of(machine, instruction, name)
        if rule is None or name in POINTER_OPERATIONS:
            raise NotCompiled
        return rule(terms, operands)
    except (Unsupported, LimitReached):
        raise NotCompiled from None


def uphold(values: Values, symbols: Symbols, type: Type, marks: ValueAttributes) -> None:
    """Leaves where the marks would make poison."""
    terms = _Terms(values)
    value = terms.value(symbols, type)
    broken = [leaf.poison.any() for leaf in leaves(apply_attributes(value, type, marks))]
    terms.printer.prepare(broken)
    for condition in broken:
        if condition is not FALSE:
            terms.printer.forbid(condition)


def _select(values: Values, instruction: Instruction, given: list[Symbols]) -> Symbols:
    """The arm that is not chosen may be anything, so neither is looked at."""
    source, condition = values.source, values.number(instruction.operands[0], signed=False)
    if condition.value is not None:
        return given[2 - condition.value]
    types = list(leaf_types(instruction.type))
    if len(types) > 1:
        condition = source.atom(condition)
    chosen: Symbols = []
    for a, b, type in zip(given[1], given[2], types, strict=True):
        if isinstance(a, Ptr) and isinstance(b, Ptr):
            pointer = values.fresh_pointer(a.inside and b.inside)
            for head, arm in ((f"if {condition.text}:", a), ("else:", b)):
                with source.indented(head):
                    source.line(f"{pointer.region} = {arm.region}")
                    source.line(f"{pointer.root.text} = {arm.address.text}")
            chosen.append(pointer)
        elif isinstance(a, Opaque) or isinstance(b, Opaque):
            first, second = values.loose(a, type), values.loose(b, type)
            chosen.append(Opaque(source.named(f"{first} if {condition.text} else {second}")))
        else:
            chosen.append(_either(condition, a, b, type))
    return chosen


def _either(condition: Int, a: Symbol, b: Symbol, type: Type) -> Symbol:
    if isinstance(a, Real) and isinstance(b, Real):
        return Real(f"({a.text} if {condition.text} else {b.text})")
    assert isinstance(a, Int) and isinstance(b, Int)
    if type is I1 and b.value == 0:
        return calc.both(condition, a)
    if type is I1 and a.value == 1:
        return calc.either(condition, b)
    return calc.choose(condition, a, b)
