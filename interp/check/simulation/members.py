"""Values in a simulation. What comes from outside may be any set, and a variable is any member.

Each use of a set chooses again, so an operation renames the variables that its operands share.
What is shown of all values of the variables then holds of all members. The source may make every
use choose alike, and `one` is the value if it does.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from interp.check.simulation.facts import COPY, Facts, NoSimulation, Prover
from semantics.choices import terms_of
from semantics.layout import DataLayout
from semantics.order import scalar_refines
from semantics.terms import FALSE, INPUT, UNDEF, Term, const, ite, same, substitute, variable
from semantics.types import PTR, IntType, Type
from semantics.values import NO_PROVENANCE, Scalar

NO_UNDEFS: frozenset[Term] = frozenset()
_PROVENANCE_BITS = 16  # A proof meets fewer provenances than that can tell apart.
_TOKEN_BITS = 16
_MOST_UNDEFS = 64
NONE = const(_PROVENANCE_BITS, NO_PROVENANCE.ones)


@dataclass(frozen=True, slots=True, eq=False)
class Members:
    """A value of any other type than an integer or `ptr` is a token, which is only compared."""

    type: Type
    one: Scalar
    each: Scalar
    undefs: frozenset[Term] = NO_UNDEFS  # the variables of `each` that may have several members

    @staticmethod
    def plain(type: Type, value: Scalar) -> Members:
        return Members(type, value, value)

    def changed(self, change: Callable[[Scalar], Scalar], type: Type | None = None) -> Members:
        one = change(self.one)
        each = one if self.each is self.one else change(self.each)
        return Members(type or self.type, one, each, self.undefs)

    def is_identical(self, other: Members) -> bool:
        return self is other or self.type is other.type and key_of(self.each) == key_of(other.each)

    def is_single(self, facts: Facts) -> bool:
        if not is_interpreted(self.type):
            return False
        is_known = facts.is_single(self.each.bits) and facts.is_single(self.each.provenance)
        return is_known or self.undefs <= facts.single


def is_interpreted(type: Type) -> bool:
    return type is PTR or type.__class__ is IntType


def term_key(term: Term | None) -> Hashable:
    return term if term is None or term.value is None else (term.width, term.value)


def key_of(value: Scalar) -> Hashable:
    return term_key(value.bits), term_key(value.poison), term_key(value.provenance)


def unknown(
    name: str, type: Type, layout: DataLayout, undef: bool, poison: bool, mask: bool = False
) -> Members:
    if not is_interpreted(type):
        return Members.plain(type, Scalar(variable(name, _TOKEN_BITS)))
    kind, width = UNDEF if undef else INPUT, layout.bits(type)
    bits = variable(f"{name} {width}", width, kind)
    provenance = variable(f"{name} provenance", _PROVENANCE_BITS, kind) if type is PTR else None
    spread = width if mask else 1
    poisoned = variable(f"{name} poison {spread}", spread) if poison else FALSE
    value = Scalar(bits, poisoned, provenance)
    undefs = frozenset(each for each in (bits, provenance) if each is not None and undef)
    return Members(type, value, value, undefs)


def computed(
    type: Type,
    rule: Callable[[Sequence[Scalar]], Scalar],
    operands: Sequence[Members],
    facts: Facts,
    alternatives: int = 1,
) -> Members:
    """Of the first `alternatives` operands only one is used, so those may share variables."""
    ones, eaches, undefs = [], [], NO_UNDEFS
    for at, operand in enumerate(operands):
        value, own = operand.each, operand.undefs
        if own and facts.is_single(value.poison) and operand.is_single(facts):
            own = NO_UNDEFS
        if own and at >= alternatives and (shared := (own & undefs) - facts.single):
            value, own = _renamed(value, own, shared, own | undefs)
        ones.append(operand.one)
        eaches.append(value)
        undefs = undefs | own if undefs else own
    one = rule(ones)
    each = one if all(a is b for a, b in zip(ones, eaches, strict=True)) else rule(eaches)
    if not any(term.kinds & UNDEF for term in terms_of(each)):
        undefs = NO_UNDEFS
    return Members(type, one, each, undefs)


def is_too_large(value: Members) -> bool:
    return len(value.undefs) > _MOST_UNDEFS and value.each is not value.one


def _renamed(
    value: Scalar, own: frozenset[Term], shared: frozenset[Term], taken: frozenset[Term]
) -> tuple[Scalar, frozenset[Term]]:
    """The same code gets the same names, so that both sides come to the same terms."""
    names, copies = {each.name for each in taken}, {}
    for each in sorted(shared, key=lambda each: each.name):
        name = each.name
        while name in names:
            name += COPY
        names.add(name)
        copies[each] = variable(name, each.width, UNDEF)
    return Scalar(*substitute(terms_of(value), copies)), own - shared | frozenset(copies.values())


def chosen(is_first: Term, first: Members, second: Members, facts: tuple[Facts, Facts]) -> Members:
    """The value after a join."""

    def choose(a: Scalar, b: Scalar) -> Scalar:
        ours, theirs = facts[0].unless_known(a.poison), facts[1].unless_known(b.poison)
        width = max(ours.width, theirs.width)
        provenance = None
        if a.provenance is not None and b.provenance is not None:
            provenance = ite(is_first, a.provenance, b.provenance)
        poison = ite(is_first, ours.sext(width), theirs.sext(width))
        return Scalar(ite(is_first, a.bits, b.bits), poison, provenance)

    if first.is_identical(second):
        return first
    one = choose(first.one, second.one)
    is_linear = first.one is first.each and second.one is second.each
    each = one if is_linear else choose(first.each, second.each)
    return Members(first.type, one, each, first.undefs | second.undefs)


def assume_defined(value: Members, facts: Facts) -> None:
    if is_interpreted(value.type):
        facts.add(~value.one.is_poison & ~value.each.is_poison)
        facts.add_single(value.each.bits)
        if value.each.provenance is not None:
            facts.add_single(value.each.provenance)


def is_defined(value: Members, facts: Facts, prover: Prover) -> bool:
    return value.is_single(facts) and prover.proves(facts, ~value.each.is_poison)


def refines(source: Members, target: Members, facts: Facts, prover: Prover) -> bool:
    if source.type is not target.type:
        return False
    if source.is_identical(target):
        return True
    ways = (source.one,) if source.one is source.each else (source.each, source.one)
    ways = ways[::-1] if target.one is target.each else ways
    return any(_refines(way, target.each, facts, prover) for way in ways)


def _refines(source: Scalar, target: Scalar, facts: Facts, prover: Prover) -> bool:
    if source.poison.width > 1 and not facts.has(~source.is_poison):
        return prover.proves(facts, scalar_refines(source, target, _covers))
    is_equal = source.bits.eq(target.bits)
    if source.provenance is not None and target.provenance is not None:
        is_equal &= _covers(source.provenance, target.provenance)
    return prover.proves(facts, ~target.is_poison & is_equal, source.is_poison)


def _covers(source: Term, target: Term) -> Term:
    return source.eq(target) if same(source, target) else source.eq(target) | source.eq(NONE)


def require(condition: object, what: str) -> None:
    if not condition:
        raise NoSimulation(what)
