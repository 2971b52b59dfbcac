"""The machine's values as plain numbers, and back."""

from __future__ import annotations

from interp.exec.native.symbolic import MAY_BE_POISON, MAY_BE_UNDEF, SHADOW_BITS, poison_bits
from interp.exec.table import Table
from interp.machine.machine import Machine
from memory.planes import with_undef
from semantics.bytes import narrow_mask
from semantics.terms import FALSE, UNDEF, const
from semantics.undef import constant_mask
from semantics.values import PROVENANCE_BITS, Bytes, Scalar, Value, leaves

Unboxed = tuple[int, int, int, int]  # the fields of a `Leaf`


def unbox(machine: Machine, table: Table, leaf: Scalar | Bytes) -> Unboxed | None:
    """None if it takes more than masks to say what it is."""
    if isinstance(leaf, Bytes) or (poison := leaf.poison.value) is None:
        return None
    bits, undef, provenance = leaf.bits, 0, 0
    if poison:
        whole = (1 << poison_bits(machine.model, bits.width)) - 1
        if poison == leaf.poison.mask:
            return 0, 0, whole, 0
        if whole == 1:
            return None
    if bits.value is None and not (undef := constant_mask(bits) or 0):
        return None
    if leaf.provenance is not None:
        if leaf.provenance.value is not None:
            provenance = table.native_provenance(leaf.provenance.value, bits.ones)
        elif undef != bits.mask:  # otherwise it is a wildcard unless it is null, and of no use
            return None
    return bits.ones, provenance, poison, undef


def box(machine: Machine, table: Table, width: int, is_pointer: bool, words: Unboxed) -> Scalar:
    bits, provenance, poison, undef = words
    value = Scalar(const(width, bits))
    if poison:
        value.poison = narrow_mask(const(poison_bits(machine.model, width), poison))
    if undef := undef & value.bits.mask:
        value.bits = with_undef(value.bits, undef, machine.choices)
    if is_pointer:
        value.provenance = const(PROVENANCE_BITS, table.machine_provenance(provenance))
    return value


def shadow_of(value: Value) -> int:
    shadow = 0
    for at, leaf in enumerate(leaves(value)):
        own = MAY_BE_POISON * (leaf.poison is not FALSE and leaf.poison.value != 0)
        shadow |= (own | MAY_BE_UNDEF * bool(leaf.bits.kinds & UNDEF)) << SHADOW_BITS * at
    return shadow
