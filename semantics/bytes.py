"""Cutting, joining and reading data bits.

Bits under the poison mask mean nothing, and those under the unwritten one only with `uninit=fixed`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from operator import attrgetter

from semantics.context import Chooser
from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.models import CUSTOM, Model
from semantics.terms import FALSE, TRUE, Term, all_of, concat, const, ite
from semantics.terms.slices import extract_from_arms
from semantics.types import ByteType, PointerType, Type, VectorType, lane_type
from semantics.values import (
    NO_FRAGMENT,
    NO_PROVENANCE,
    POSITION_BITS,
    PROVENANCE_BITS,
    Bytes,
    Scalar,
    Value,
    leaves,
)

_MOST_CASES = 100


def as_bytes(scalar: Scalar | Bytes) -> Bytes:
    """The bits of a value as they would be stored."""
    if isinstance(scalar, Bytes):
        return scalar
    width, provenance = scalar.bits.width, scalar.provenance
    fragments = None
    if provenance is not None and provenance.value != 0:
        fragments = tuple(_fragment(provenance, position) for position in range(width // 8))
    return Bytes(scalar.bits, scalar.poison_mask, const(width, 0), fragments)


def scalar_from_bytes(data: Bytes, type: Type, keep_mask: bool) -> Scalar:
    """One lane of an ordinary type, from bits that `read_uninit` has been applied to."""
    poison = narrow_mask(data.poison) if keep_mask else data.poison.any()
    return Scalar(data.bits, poison, provenance_of(data) if isinstance(type, PointerType) else None)


def narrow_mask(mask: Term) -> Term:
    """A poison mask, as a single bit if it is plainly empty or full."""
    if mask.value is None:
        return mask
    return FALSE if mask.value == 0 else TRUE if mask.signed == -1 else mask


def provenance_of(data: Bytes) -> Term:
    """The provenance of the pointer whose bytes these are, all of them and in order, or none."""
    if data.fragments is None:
        return NO_PROVENANCE
    values = [each.value for each in data.fragments]
    if None not in values and (first := values[0]) is not None:  # as in all that a program runs
        is_intact = first & (1 << POSITION_BITS) - 1 == 0 and values == [
            *range(first, first + len(values))
        ]
        return const(PROVENANCE_BITS, first >> POSITION_BITS) if is_intact else NO_PROVENANCE
    return _provenance_by_cases(data.fragments, {})


def _provenance_by_cases(fragments: tuple[Term, ...], known: dict[tuple[Term, ...], Term]) -> Term:
    """Where the bytes are one of several pointers, a choice between their provenances."""
    if any(fragment.value == 0 for fragment in fragments):
        return NO_PROVENANCE
    if fragments not in known:
        choices = [fragment for fragment in fragments if fragment.op == "ite"]
        if choices and len(known) < _MOST_CASES:
            known[fragments] = NO_PROVENANCE  # counts towards the limit
            condition = max(choices, key=attrgetter("size")).args[0]
            arms = (tuple(arm_of(each, condition, arm) for each in fragments) for arm in (1, 2))
            first, second = (_provenance_by_cases(each, known) for each in arms)
            known[fragments] = ite(condition, first, second)
        else:
            provenance = provenance_in(fragments[0])
            intact = all_of(
                [each.eq(_fragment(provenance, at)) for at, each in enumerate(fragments)]
            )
            known[fragments] = ite(intact, provenance, NO_PROVENANCE)
    return known[fragments]


def arm_of(term: Term, condition: Term, arm: int) -> Term:
    """The term where a condition holds (1) or fails (2), if it is a choice on that condition."""
    return term.args[arm] if term.op == "ite" and term.args[0] is condition else term


def provenance_in(fragment: Term) -> Term:
    return extract_from_arms(fragment, POSITION_BITS, PROVENANCE_BITS)


def fragments_of(data: Bytes) -> tuple[Term, ...]:
    return data.fragments or (NO_FRAGMENT,) * _bytes(data.bits.width)


def slice_bytes(data: Bytes, low_bit: int, width: int) -> Bytes:
    """Some of the bits. Only bytes that stay whole and aligned stay fragments of a pointer."""
    if width == data.bits.width:
        return data
    fragments = None
    if data.fragments is not None and low_bit % 8 == 0:
        whole = data.fragments[low_bit // 8 : (low_bit + width) // 8]
        fragments = _unless_empty(whole + (NO_FRAGMENT,) * (width % 8 != 0))
    return Bytes(
        data.bits.extract(low_bit, width),
        data.poison.extract(low_bit, width),
        data.unwritten.extract(low_bit, width),
        fragments,
    )


def slice_keeping_fragments(data: Bytes, low_bit: int, width: int) -> Bytes:
    """As `slice_bytes`, but it refuses where a byte-typed result would lose provenance."""
    end = low_bit + width
    if data.fragments is not None:
        first_cut = low_bit // 8 if low_bit % 8 else end // 8
        if _unless_empty(data.fragments[first_cut : _bytes(end)]):
            raise Unsupported("cutting a byte of a pointer into bits")
    return slice_bytes(data, low_bit, width)


def join_bytes(parts: Sequence[Bytes]) -> Bytes:
    """The parts side by side, least significant first."""
    if len(parts) == 1:
        return parts[0]
    return Bytes(
        concat([part.bits for part in parts]),
        concat([part.poison for part in parts]),
        concat([part.unwritten for part in parts]),
        _join_fragments(parts) if any(part.fragments for part in parts) else None,
    )


def read_uninit(data: Bytes, model: Model, ctx: Chooser, as_poison: bool = False) -> Bytes:
    """Applies the model's `uninit` switch. `as_poison` is the metadata `!uninit_is_poison`."""
    unwritten = data.unwritten
    if unwritten.value == 0:
        return data
    written = const(unwritten.width, 0)
    if model.uninit == "fixed":
        return Bytes(data.bits, data.poison, written, data.fragments)
    if model.uninit == "poison" or (as_poison and model.uninit == "frozen"):
        return Bytes(data.bits, data.poison | unwritten, written, data.fragments)

    def fresh(width: int) -> Scalar:
        if model.uninit == CUSTOM and model.hooks is not None:
            return model.hooks.never_written(width, ctx)
        return Scalar(ctx.undef(width) if model.uninit == "undef" else ctx.frozen(width, "uninit"))

    if unwritten.value is None:
        read = fresh(unwritten.width)
        bits, poison = data.bits & ~unwritten | read.bits & unwritten, read.poison_mask & unwritten
    else:
        # A variable for each unwritten run keeps the written bits plainly apart from them.
        runs = re.finditer("0+|1+", f"{unwritten.value:0{unwritten.width}b}"[::-1])
        parts = [
            fresh(len(r[0])) if "1" in r[0] else Scalar(data.bits.extract(r.start(), len(r[0])))
            for r in runs
        ]
        bits = concat([part.bits for part in parts])
        poison = concat([part.poison_mask for part in parts])
    return Bytes(bits, data.poison | poison, written, data.fragments)


def for_noundef(leaf: Scalar | Bytes, model: Model) -> Scalar | Bytes:
    """Under `uninit=fixed` a never-written bit is one value, which `noundef` accepts."""
    if isinstance(leaf, Bytes) and model.uninit == "fixed":
        return Bytes(leaf.bits, leaf.poison, const(leaf.bits.width, 0), leaf.fragments)
    return leaf


def pack(value: Value, type: Type, layout: DataLayout) -> Bytes:
    """A vector or a lone scalar as one integer's worth of bits, in LLVM's order."""
    lanes = [as_bytes(lane) for lane in leaves(value)]
    return join_bytes(lanes[::-1] if layout.big_endian else lanes)


def unpack(data: Bytes, type: Type, layout: DataLayout) -> list[Bytes]:
    """The inverse of `pack`: the lanes of a vector, or a lone scalar."""
    if not isinstance(type, VectorType):
        return [data]
    width = data.bits.width // type.count
    cut = slice_keeping_fragments if isinstance(lane_type(type), ByteType) else slice_bytes
    lanes = [cut(data, index * width, width) for index in range(type.count)]
    return lanes[::-1] if layout.big_endian else lanes


def _bytes(bits: int) -> int:
    return (bits + 7) // 8


def _fragment(provenance: Term, position: int) -> Term:
    if provenance.value is not None:
        return const(NO_FRAGMENT.width, provenance.value << POSITION_BITS | position)
    return concat([const(POSITION_BITS, position), provenance])


def _unless_empty(fragments: tuple[Term, ...]) -> tuple[Term, ...] | None:
    return fragments if any(fragment.value != 0 for fragment in fragments) else None


def _join_fragments(parts: Sequence[Bytes]) -> tuple[Term, ...]:
    fragments: list[Term] = []
    end = 0
    for part in parts:
        if part.fragments is not None and _unless_empty(part.fragments):
            if end % 8:
                raise Unsupported("moving a byte of a pointer off a byte boundary")
            fragments += part.fragments
        end += part.bits.width
        fragments += [NO_FRAGMENT] * (_bytes(end) - len(fragments))
    return tuple(fragments)
