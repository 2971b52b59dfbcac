"""Cutting, joining and reading raw bits. Bits under a poison or unwritten mask are meaningless."""

from __future__ import annotations

import re
from collections.abc import Sequence

from semantics.context import Chooser
from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.models import Model
from semantics.terms import FALSE, TRUE, Term, all_of, concat, const, ite
from semantics.types import ByteType, PointerType, Type, VectorType, lane_type
from semantics.values import (
    NO_PIECE,
    NO_PROVENANCE,
    POSITION_BITS,
    PROVENANCE_BITS,
    Raw,
    Scalar,
    Value,
    leaves,
)


def to_raw(scalar: Scalar | Raw) -> Raw:
    """The bits of a value as they would be stored."""
    if isinstance(scalar, Raw):
        return scalar
    width, provenance = scalar.bits.width, scalar.provenance
    pieces = None
    if provenance is not None and provenance.value != 0:
        pieces = tuple(_piece(provenance, position) for position in range(width // 8))
    return Raw(scalar.bits, scalar.poison_mask, const(width, 0), pieces)


def from_raw(raw: Raw, type: Type, keep_mask: bool) -> Scalar:
    """One lane of an ordinary type, from bits that `read_uninit` has been applied to."""
    poison = narrow_mask(raw.poison) if keep_mask else raw.poison.any()
    return Scalar(raw.bits, poison, provenance_of(raw) if isinstance(type, PointerType) else None)


def narrow_mask(mask: Term) -> Term:
    """A poison mask, as a single bit if it is plainly empty or full."""
    if mask.value is None:
        return mask
    return FALSE if mask.value == 0 else TRUE if mask.signed == -1 else mask


def provenance_of(raw: Raw) -> Term:
    """The provenance of the pointer whose bytes these are, all of them and in order, or none."""
    if raw.pieces is None:
        return NO_PROVENANCE
    provenance = provenance_in(raw.pieces[0])
    intact = all_of([piece.eq(_piece(provenance, at)) for at, piece in enumerate(raw.pieces)])
    return ite(intact, provenance, NO_PROVENANCE)


def provenance_in(piece: Term) -> Term:
    return piece.extract(POSITION_BITS, PROVENANCE_BITS)


def pieces_of(raw: Raw) -> tuple[Term, ...]:
    return raw.pieces or (NO_PIECE,) * _bytes(raw.bits.width)


def slice_raw(raw: Raw, low_bit: int, width: int) -> Raw:
    """Some of the bits. Only bytes that stay whole and aligned stay pieces of a pointer."""
    if width == raw.bits.width:
        return raw
    pieces = None
    if raw.pieces is not None and low_bit % 8 == 0:
        whole = raw.pieces[low_bit // 8 : (low_bit + width) // 8]
        pieces = _unless_empty(whole + (NO_PIECE,) * (width % 8 != 0))
    return Raw(
        raw.bits.extract(low_bit, width),
        raw.poison.extract(low_bit, width),
        raw.unwritten.extract(low_bit, width),
        pieces,
    )


def slice_keeping_pieces(raw: Raw, low_bit: int, width: int) -> Raw:
    """As `slice_raw`, but it refuses where a byte-typed result would lose provenance."""
    end = low_bit + width
    if raw.pieces is not None:
        first_cut = low_bit // 8 if low_bit % 8 else end // 8
        if _unless_empty(raw.pieces[first_cut : _bytes(end)]):
            raise Unsupported("cutting a byte of a pointer into bits")
    return slice_raw(raw, low_bit, width)


def join_raw(parts: Sequence[Raw]) -> Raw:
    """The parts side by side, least significant first."""
    if len(parts) == 1:
        return parts[0]
    return Raw(
        concat([part.bits for part in parts]),
        concat([part.poison for part in parts]),
        concat([part.unwritten for part in parts]),
        _join_pieces(parts) if any(part.pieces for part in parts) else None,
    )


def read_uninit(raw: Raw, model: Model, ctx: Chooser, as_poison: bool = False) -> Raw:
    """Applies the model's `uninit` switch. `as_poison` is the mark `!uninit_is_poison`."""
    unwritten = raw.unwritten
    if unwritten.value == 0:
        return raw
    written = const(unwritten.width, 0)
    if model.uninit == "poison" or (as_poison and model.uninit == "frozen"):
        return Raw(raw.bits, raw.poison | unwritten, written, raw.pieces)

    def fresh(width: int) -> Term:
        return ctx.undef(width) if model.uninit == "undef" else ctx.frozen(width, "uninit")

    if unwritten.value is None:
        bits = raw.bits & ~unwritten | fresh(unwritten.width) & unwritten
    else:
        # A variable for each unwritten run keeps the written bits plainly apart from them.
        runs = re.finditer("0+|1+", f"{unwritten.value:0{unwritten.width}b}"[::-1])
        bits = concat(
            [
                fresh(len(run[0])) if "1" in run[0] else raw.bits.extract(run.start(), len(run[0]))
                for run in runs
            ]
        )
    return Raw(bits, raw.poison, written, raw.pieces)


def pack(value: Value, type: Type, layout: DataLayout) -> Raw:
    """A vector or a lone scalar as one integer's worth of bits, in LLVM's order."""
    lanes = [to_raw(lane) for lane in leaves(value)]
    return join_raw(lanes[::-1] if layout.big_endian else lanes)


def unpack(raw: Raw, type: Type, layout: DataLayout) -> list[Raw]:
    """The inverse of `pack`: the lanes of a vector, or a lone scalar."""
    if not isinstance(type, VectorType):
        return [raw]
    width = raw.bits.width // type.count
    cut = slice_keeping_pieces if isinstance(lane_type(type), ByteType) else slice_raw
    lanes = [cut(raw, index * width, width) for index in range(type.count)]
    return lanes[::-1] if layout.big_endian else lanes


def _bytes(bits: int) -> int:
    return (bits + 7) // 8


def _piece(provenance: Term, position: int) -> Term:
    return concat([const(POSITION_BITS, position), provenance])


def _unless_empty(pieces: tuple[Term, ...]) -> tuple[Term, ...] | None:
    return pieces if any(piece.value != 0 for piece in pieces) else None


def _join_pieces(parts: Sequence[Raw]) -> tuple[Term, ...]:
    pieces: list[Term] = []
    end = 0
    for part in parts:
        if part.pieces is not None and _unless_empty(part.pieces):
            if end % 8:
                raise Unsupported("moving a byte of a pointer off a byte boundary")
            pieces += part.pieces
        end += part.bits.width
        pieces += [NO_PIECE] * (_bytes(end) - len(pieces))
    return tuple(pieces)
