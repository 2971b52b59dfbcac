"""The arithmetic of getelementptr."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.terms import FALSE, Term, all_of, any_of, concat, const
from semantics.types import ArrayType, StructType, Type, VectorType
from semantics.values import Scalar

# Whether all these addresses are in bounds of the object that the pointer may reach.
InBounds = Callable[[Scalar, Sequence[Term]], Term]


def getelementptr(
    pointer: Scalar,
    indices: Sequence[Scalar],
    element: Type,
    flags: frozenset[str],
    width: int,
    layout: DataLayout,
    in_bounds: InBounds,
) -> Scalar:
    """One lane. `width` is the index width; any higher bits of the pointer stay as they are."""
    signed, unsigned = "inbounds" in flags or "nusw" in flags, "nuw" in flags
    poison = pointer.is_poison
    address = pointer.bits.trunc(width)
    visited, total = [address], const(width, 0)
    for index, stride in index_steps(indices, element, layout):
        poison |= index.is_poison
        if index.bits.value == 0:
            continue
        count = index.bits.sext(width) if index.bits.width < width else index.bits.trunc(width)
        scale = const(width, stride)
        offset = count * scale
        if signed:
            poison |= _loses_bits(index.bits, count, Term.sext)
            poison |= count.mul_overflows(scale, True) | total.add_overflows(offset, True)
            if "inbounds" not in flags:  # staying inside one object already rules this out
                poison |= (address + offset).ult(address).ne(offset.sign())
        if unsigned:
            poison |= _loses_bits(index.bits, count, Term.zext)
            poison |= count.mul_overflows(scale, False)
            # No object wraps, so inside one only a step down does.
            poison |= offset.sign() if "inbounds" in flags else address.add_overflows(offset, False)
        total, address = total + offset, address + offset
        visited.append(address)
    if "inbounds" in flags and len(visited) > 1:
        moves = any_of([each.ne(visited[0]) for each in visited[1:]])
        poison |= moves & ~in_bounds(pointer, visited)
    if width < pointer.bits.width:
        address = concat([address, pointer.bits.extract(width, pointer.bits.width - width)])
    return Scalar(address, poison, pointer.provenance)


def stays_in_address_space(addresses: Sequence[Term], null_is_valid: bool) -> Term:
    """What `inbounds` still says of an unknown object: no wrapping, and no invalid null."""
    steps = zip(addresses, addresses[1:], strict=False)
    wraps = [after.ult(before).ne((after - before).sign()) for before, after in steps]
    return all_of([address.ne(0) for address in addresses if not null_is_valid]) & ~any_of(wraps)


def index_steps(
    indices: Sequence[Scalar], type: Type, layout: DataLayout
) -> list[tuple[Scalar, int]]:
    """Each index with the bytes that one unit of it covers. A field counts in bytes."""
    steps = [(index, layout.alloc_size(type)) for index in indices[:1]]
    for index in indices[1:]:
        if isinstance(type, StructType):
            field = index.bits.value
            assert field is not None
            steps.append((Scalar(const(64, layout.field_offsets(type)[field]), index.poison), 1))
            type = type.fields[field]
        else:
            assert isinstance(type, ArrayType | VectorType)
            steps.append((index, _stride(type, layout)))
            type = type.element
    return steps


def _stride(type: ArrayType | VectorType, layout: DataLayout) -> int:
    """Lanes are packed, whatever their alignment."""
    if isinstance(type, ArrayType):
        return layout.alloc_size(type.element)
    if layout.bits(type.element) % 8:
        raise Unsupported("getelementptr into a vector whose lanes are not whole bytes")
    return layout.store_size(type.element)


def _loses_bits(index: Term, count: Term, extend: Callable[[Term, int], Term]) -> Term:
    return extend(count, index.width).ne(index) if index.width > count.width else FALSE
