"""The signed range of an internal integer, from all that is stored in it, as `ipsccp` finds it."""

from __future__ import annotations

from interp.check.modules.matching import ModuleSide
from interp.ir import Function, GlobalRef, GlobalVariable, Instruction, Local, Number, Operand
from semantics.types import IntType

Range = tuple[int, int]  # both ends included
_DEEPEST = 8  # instructions that are followed back from a store
_ROUNDS = 3  # each end can move once, and then goes as far as it can


def stored_range(variable: GlobalVariable, side: ModuleSide) -> Range | None:
    """None if it may hold anything. Only plain loads and stores of its type may use it."""
    assert isinstance(type := variable.value_type, IntType)
    whole, start = _whole(type.bits), variable.initializer
    if not isinstance(start, Number):
        return None
    held = _Bounds(side, variable.name, whole).of(None, start)
    for _ in range(_ROUNDS):
        bounds = _Bounds(side, variable.name, held)
        stores = side.usages.of(variable.name).writes
        low, high = _hull([held, *(bounds.of(f, each.operands[0]) for f, each in stores)])
        if (low, high) == held:
            return None if held == whole else held
        again = _Bounds(side, variable.name, (low, high))
        lower, higher = _hull([(low, high), *(again.of(f, each.operands[0]) for f, each in stores)])
        held = whole[0] if lower < low else low, whole[1] if higher > high else high
    return None


class _Bounds:
    def __init__(self, side: ModuleSide, name: str, held: Range) -> None:
        self.side, self.name, self.held = side, name, held

    def of(self, function: Function | None, value: Operand, depth: int = 0) -> Range:
        """Of its values that are not poison."""
        assert isinstance(value.type, IntType)
        whole = _whole(value.type.bits)
        if isinstance(value, Number):
            signed = (value.bits - whole[0]) % (1 << value.type.bits) + whole[0]
            return signed, signed
        if function is None or not isinstance(value, Local) or depth > _DEEPEST:
            return whole
        made = self.side.usages.code(function).definitions.get(value.name)
        low, high = made and self._made_by(function, made, depth + 1) or whole
        if made and "nsw" in made.flags and low <= whole[1] and whole[0] <= high:
            return max(low, whole[0]), min(high, whole[1])
        return (low, high) if whole[0] <= low <= high <= whole[1] else whole

    def _made_by(self, function: Function, made: Instruction, depth: int) -> Range | None:
        operands = made.operands[made.opcode == "select" :]
        if made.opcode == "load":
            return self.held if operands[0] == GlobalRef(operands[0].type, self.name) else None
        if not operands or not all(isinstance(each.type, IntType) for each in operands):
            return None
        ranges = [self.of(function, each, depth) for each in operands]
        (a, b), (c, d) = ranges[0], ranges[-1]
        match made.opcode:
            case "phi" | "select" | "sext" | "trunc":
                return _hull(ranges)
            case "zext":
                return (a, b) if a >= 0 else (0, (1 << getattr(operands[0].type, "bits", 0)) - 1)
            case "add":
                return a + c, b + d
            case "sub":
                return a - d, b - c
            case "and" if max(a, c) >= 0:
                return 0, min(high for low, high in ranges if low >= 0)
            case "urem" if c > 0:
                return 0, d - 1
            case "srem" if c > 0:
                return 0 if a >= 0 else 1 - d, d - 1
        return None


def _whole(bits: int) -> Range:
    return -(1 << bits - 1), (1 << bits - 1) - 1


def _hull(ranges: list[Range]) -> Range:
    return min(low for low, _ in ranges), max(high for _, high in ranges)
