"""What a rule is asked for, and the check that the types are ones it is written for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from semantics.context import Context
from semantics.errors import Unsupported
from semantics.float_environment import DEFAULT_ENVIRONMENT, FloatEnvironment
from semantics.layout import DataLayout
from semantics.models import Model
from semantics.terms import Term
from semantics.types import FloatType, IntType, PointerType, Type, VectorType, lane_type
from semantics.values import Scalar, Value

Flags: TypeAlias = frozenset[str]
Rule: TypeAlias = Callable[[Context, Sequence[Value]], Value]
LaneRule: TypeAlias = Callable[[Context, Sequence[Scalar]], Value]
Result: TypeAlias = tuple[Term, Term]  # the bits, and when the operation itself makes poison

_LANE_KINDS: dict[str, type[Type]] = {
    "I": IntType,
    "J": IntType,
    "F": FloatType,
    "G": FloatType,
    "P": PointerType,
    "B": IntType,
    "T": Type,
}


@dataclass(frozen=True, slots=True)
class Operation:
    """An instruction without its operands. `name` is an opcode, or an intrinsic as called."""

    name: str
    type: Type
    operand_types: tuple[Type, ...]
    flags: Flags = frozenset()
    predicate: str = ""
    indices: tuple[int, ...] = ()
    ulps: float = 0.0  # the error that `!fpmath` allows
    vscale: int = 0  # if it is known
    floats: FloatEnvironment = DEFAULT_ENVIRONMENT


@dataclass(frozen=True, slots=True)
class RuleSite(Operation):
    """An operation with all else that its rule may depend on."""

    model: Model = Model("llvm")
    layout: DataLayout = DataLayout()

    def refusal(self) -> Unsupported:
        operands = ", ".join(map(str, self.operand_types))
        return Unsupported(f"{self.name} with the type {self.type} ({operands})")

    def require(self, condition: object) -> None:
        if not condition:
            raise self.refusal()

    def match(self, signature: str, result: Type | None = None) -> None:
        """Requires types like `I I i1`: the result's, then the operands'.

        A capital stands for one type throughout: I and J are integers, F and G floats, P pointers,
        B is i1 and T anything. The capitals are all scalars, or all vectors of one length.
        """
        types = (result or self.type, *self.operand_types)
        self.require(len(types) == len(signature.split()))
        bound: dict[str, Type] = {}
        for word, type in zip(signature.split(), types, strict=True):
            if word in _LANE_KINDS:
                self.require(isinstance(lane_type(type), _LANE_KINDS[word]))
                self.require(bound.setdefault(word, type) == type)
                self.require(word != "B" or lane_type(type) == IntType(1))
            else:
                self.require(str(type) == word)
        self.require(len({lane_count(type) for type in bound.values()}) <= 1)

    def vector(self, type: Type) -> VectorType:
        if not isinstance(type, VectorType):
            raise self.refusal()
        return type

    def lane_bits(self, type: Type) -> int:
        return self.layout.bits(lane_type(type))

    def immediate(self, operand: Value) -> Term:
        """An operand that LLVM requires to be a constant."""
        if (
            not isinstance(operand, Scalar)
            or operand.bits.value is None
            or operand.poison.value != 0
        ):
            raise Unsupported(f"{self.name} with an immediate operand that is not a constant")
        return operand.bits


Builder: TypeAlias = Callable[[RuleSite], Rule]


def lane_count(type: Type) -> int | None:
    return type.count if isinstance(type, VectorType) else None
