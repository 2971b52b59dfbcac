"""The laws that a model must keep for optimisations to compose, decided on its own rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product

from semantics.bytes import join_bytes
from semantics.choices import Choices, side_of
from semantics.encoding import decode, encode, leaf_of, stored
from semantics.errors import Undecided
from semantics.layout import DataLayout
from semantics.models import Model
from semantics.order import Order
from semantics.solver.pipeline import Budget, Formula, find_solution
from semantics.terms import CHOICE, FALSE, TRUE, UNDEF, Term, const, variable, variables
from semantics.types import DOUBLE, I1, I8, I16, I32, I64, PTR, Type
from semantics.values import PROVENANCE_BITS, Bytes, Scalar, Value

_LAYOUT = DataLayout()
_SECONDS = 10.0  # for one instance of a law
_CHAIN = ("poison", "undef", "a value")  # from least to most defined


@dataclass(frozen=True, slots=True)
class LawVerdict:
    """`verdict` is holds, broken or unknown. `instance` says where, unless it holds."""

    law: str
    verdict: str
    instance: str = ""


class _Side(Choices):
    def __init__(self, side: str, model: Model) -> None:
        super().__init__(side)
        self.model, self.ub = model, FALSE

    def ub_if(self, condition: Term, reason: str) -> None:
        self.ub |= condition

    def store(self, value: Value, type: Type) -> Bytes:
        data = encode(stored(value, self.model, self), type, _LAYOUT, self)
        assert data is not None
        return data

    def load(self, data: Bytes, type: Type) -> Value:
        return decode(data, type, _LAYOUT, self.model, self)

    def scalar(self, state: str, name: str, width: int) -> Scalar:
        bits = self.undef(width) if state == "undef" else variable(name, width)
        return Scalar(bits, TRUE if state == "poison" else FALSE)

    def byte(self, state: str, name: str) -> Bytes:
        value = self.scalar(state, name, 8)
        return Bytes(value.bits, value.poison_mask, const(8, -(state == "never written")))


# An instance of a law: its description, and when the second side fails to refine the first.
_Instance = tuple[str, Term]


def check_laws(model: Model) -> list[LawVerdict]:
    return [_decide(law, instances(model)) for law, instances in _LAWS.items()]


def _round_trip(model: Model) -> Iterator[_Instance]:
    for type in (I1, I8, I32, I64, DOUBLE, PTR):
        source, target, order = _sides(model)
        value = leaf_of(type, variable("x", _LAYOUT.bits(type)))
        if type is PTR:
            value = Scalar(value.bits, FALSE, const(PROVENANCE_BITS, 1))
        back = target.load(target.store(value, type), type)
        failure = _failure(source, target, order.value_refines(value, back))
        yield f"a defined {type} that is stored does not load as itself", failure


def _monotonic_load(model: Model) -> Iterator[_Instance]:
    for (less, more), beside in product(pairwise(_CHAIN), (*_CHAIN, "never written")):
        source, target, order = _sides(model)
        before, after = (
            side.load(join_bytes([side.byte(state, "x"), side.byte(beside, "y")]), I16)
            for side, state in ((source, less), (target, more))
        )
        yield (
            f"an i16 loaded from [{more}, {beside}] does not refine one from [{less}, {beside}]",
            _failure(source, target, order.value_refines(before, after)),
        )


def _monotonic_store(model: Model) -> Iterator[_Instance]:
    for less, more in pairwise(_CHAIN):
        source, target, order = _sides(model)
        before = source.store(source.scalar(less, "x", 16), I16)
        after = target.store(target.scalar(more, "x", 16), I16)
        failure = _failure(source, target, order.bytes_refine(before, after))
        yield f"storing {more} does not refine storing {less}", failure


_LAWS: dict[str, Callable[[Model], Iterator[_Instance]]] = {
    "round trip": _round_trip,
    "monotonic load": _monotonic_load,
    "monotonic store": _monotonic_store,
}


def _sides(model: Model) -> tuple[_Side, _Side, Order]:
    source, target = _Side("source", model), _Side("target", model)
    return source, target, Order(model, source, target, Term.eq)


def _failure(source: _Side, target: _Side, refines: Term) -> Term:
    return ~source.ub & (target.ub | ~refines)


def _decide(law: str, instances: Iterator[_Instance]) -> LawVerdict:
    verdict = LawVerdict(law, "holds")
    for text, failure in instances:
        blocks = [
            [each for each in variables([failure], kind) if side_of(each) == side]
            for side, kind in (("source", CHOICE), ("target", UNDEF), ("source", UNDEF))
        ]
        formula = Formula(failure, blocks[0], blocks[1] if blocks[0] else (), blocks[2])
        try:
            if find_solution(formula, Budget(_SECONDS)) is not None:
                return LawVerdict(law, "broken", text)
        except Undecided:
            verdict = LawVerdict(law, "unknown", f"not decided whether {text}")
    return verdict
