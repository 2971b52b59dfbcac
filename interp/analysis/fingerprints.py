"""Recognising an instruction in another version of its function."""

from __future__ import annotations

from collections.abc import Collection
from hashlib import blake2b

from interp.analysis.code import all_operands
from interp.ir import Function, Instruction, Local, print_operand
from interp.ir.flow import reverse_postorder
from interp.ir.words import TERMINATORS

_ORDERED = TERMINATORS | {"phi", "alloca", "load", "store", "call", "atomicrmw", "cmpxchg", "fence"}


def fingerprints(function: Function, pinned: Collection[Instruction]) -> dict[Instruction, bytes]:
    """Equal for instructions that have the same operands, after the same branches and effects.

    Flags, attributes and metadata are left out. `pinned` instructions count as effects.
    """
    order = {name: number for number, name in enumerate(reverse_postorder(function))}
    blocks = sorted((b for b in function.blocks if b.name in order), key=lambda b: order[b.name])
    values = {each.name: _digest(index) for index, each in enumerate(function.parameters)}
    found = dict.fromkeys(function.instructions(), b"")  # for those that are never reached
    past, loops = b"", False

    def operands(instruction: Instruction) -> list[object]:
        return [
            (
                str(each.type),
                values.get(each.name) if isinstance(each, Local) else print_operand(each),
            )
            for each in all_operands(instruction)
        ]

    for block in blocks:
        loops |= any(order[label] <= order[block.name] for label in block.terminator.labels)
        for each in block.instructions:
            is_ordered = each.opcode in _ORDERED or each in pinned
            shape = (
                each.opcode,
                each.predicate,
                str(each.type),
                str(each.element_type),
                each.indices,
            )
            labels = [order.get(label) for label in each.labels]
            found[each] = _digest((shape, operands(each), labels, is_ordered and past))
            past = found[each] if is_ordered else past
            values[each.name or ""] = found[each]
    if loops:  # Then what follows an instruction may also precede it.
        whole = _digest([past, *(operands(each) for each in found if each.opcode == "phi")])
        return {each: own + whole for each, own in found.items()}
    return found


def _digest(parts: object) -> bytes:
    return blake2b(repr(parts).encode(), digest_size=16).digest()
