"""What attributes or metadata say of one value, and the poison that violating it gives."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from semantics.rules import fp_class_test
from semantics.terms import FALSE, TRUE, Term, any_of
from semantics.types import FloatType, Type, lane_type, member_types
from semantics.values import Bytes, Scalar, Value


@dataclass(frozen=True, slots=True)
class ValueAttributes:
    """A value lies in one range of each group of `ranges`."""

    ranges: tuple[Sequence[tuple[int, int]], ...] = ()
    nonnull: bool = False
    address_bits: int = 0  # of a pointer that has other bits too, which `nonnull` ignores
    align: int = 1
    nofpclass: int = 0
    extra_poison: Term = FALSE  # a violation elsewhere that poisons this value
    # These three are undefined behaviour to violate, so whoever has the memory checks them.
    noundef: bool = False
    dereferenceable: int = 0
    dereferenceable_or_null: int = 0

    @property
    def may_poison(self) -> bool:
        is_constrained = bool(self.ranges or self.nonnull or self.align > 1 or self.nofpclass)
        return is_constrained or self.extra_poison is not FALSE

    @property
    def needs_defined(self) -> bool:
        return bool(self.noundef or self.dereferenceable or self.dereferenceable_or_null)


NO_ATTRIBUTES = ValueAttributes()
# By what a violation gives. Each is also a kind of metadata, and the last are flags.
UB_ATTRIBUTES = ("noundef", "dereferenceable", "dereferenceable_or_null")
POISON_ATTRIBUTES = ("range", "nonnull", "align", "nofpclass")
POISON_FLAGS = ("nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "nnan", "ninf")


def excluded_classes(flags: Container[str]) -> int:
    """`nnan` and `ninf`, as a mask of `nofpclass`."""
    return 0b11 * ("nnan" in flags) | 0b1000000100 * ("ninf" in flags)


def apply_attributes(value: Value, type: Type, attributes: ValueAttributes) -> Value:
    """The value, with poison in each lane that violates an attribute."""
    if isinstance(value, tuple):
        members = zip(value, member_types(type), strict=True)
        return tuple(
            apply_attributes(member, member_type, attributes) for member, member_type in members
        )
    broken = _violates(value, lane_type(type), attributes)
    if isinstance(value, Bytes):
        poison = value.poison | broken.sext(value.bits.width)
        return Bytes(value.bits, poison, value.unwritten, value.fragments)
    # An attribute uses the value, so a partly poison one counts as wholly poison.
    return Scalar(value.bits, value.is_poison | broken, value.provenance)


def is_aligned(address: Term, align: int) -> Term:
    low = min(align.bit_length() - 1, address.width)
    return address.trunc(low).eq(0) if low else TRUE


def _violates(leaf: Scalar | Bytes, type: Type, attributes: ValueAttributes) -> Term:
    bits, broken = leaf.bits, attributes.extra_poison
    for group in attributes.ranges:
        broken |= ~any_of([(bits - low).ult(high - low) for low, high in group])
    if attributes.nonnull:
        broken |= bits.trunc(attributes.address_bits or bits.width).eq(0)
    if attributes.align > 1:
        broken |= ~is_aligned(bits, attributes.align)
    if attributes.nofpclass and isinstance(type, FloatType):
        broken |= fp_class_test(bits, type, attributes.nofpclass)
    return broken
