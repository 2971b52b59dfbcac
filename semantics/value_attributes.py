"""ValueAttributes that make a value poison, whether they come as attributes or as metadata."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from semantics.rules import fp_class_test
from semantics.terms import FALSE, TRUE, Term, any_of
from semantics.types import FloatType, Type, lane_type, member_types
from semantics.values import Bytes, Scalar, Value


@dataclass(frozen=True, slots=True)
class ValueAttributes:
    """What is claimed of one value. A value lies in one range of each group of `ranges`."""

    ranges: tuple[Sequence[tuple[int, int]], ...] = ()
    nonnull: bool = False
    align: int = 1
    nofpclass: int = 0
    spoilt: Term = FALSE  # a claim about something else, whose breach poisons this value
    # These three are undefined behaviour to violate, so whoever has the memory checks them.
    noundef: bool = False
    dereferenceable: int = 0
    dereferenceable_or_null: int = 0

    @property
    def may_poison(self) -> bool:
        is_claimed = bool(self.ranges or self.nonnull or self.align > 1 or self.nofpclass)
        return is_claimed or self.spoilt is not FALSE

    @property
    def needs_defined(self) -> bool:
        return bool(self.noundef or self.dereferenceable or self.dereferenceable_or_null)


NO_ATTRIBUTES = ValueAttributes()


def excluded_classes(flags: Container[str]) -> int:
    """`nnan` and `ninf`, as a mask of `nofpclass`."""
    return 0b11 * ("nnan" in flags) | 0b1000000100 * ("ninf" in flags)


def apply_attributes(value: Value, type: Type, marks: ValueAttributes) -> Value:
    """The value, with poison in each lane that breaks a claim."""
    if isinstance(value, tuple):
        members = zip(value, member_types(type), strict=True)
        return tuple(
            apply_attributes(member, member_type, marks) for member, member_type in members
        )
    broken = _breaks(value, lane_type(type), marks)
    if isinstance(value, Bytes):
        poison = value.poison | broken.sext(value.bits.width)
        return Bytes(value.bits, poison, value.unwritten, value.fragments)
    # A mark uses the value, so a partly poison one counts as wholly poison.
    return Scalar(value.bits, value.is_poison | broken, value.provenance)


def is_aligned(address: Term, align: int) -> Term:
    low = min(align.bit_length() - 1, address.width)
    return address.trunc(low).eq(0) if low else TRUE


def _breaks(leaf: Scalar | Bytes, type: Type, marks: ValueAttributes) -> Term:
    bits, broken = leaf.bits, marks.spoilt
    for group in marks.ranges:
        broken |= ~any_of([(bits - low).ult(high - low) for low, high in group])
    if marks.nonnull:
        broken |= bits.eq(0)
    if marks.align > 1:
        broken |= ~is_aligned(bits, marks.align)
    if marks.nofpclass and isinstance(type, FloatType):
        broken |= fp_class_test(bits, type, marks.nofpclass)
    return broken
