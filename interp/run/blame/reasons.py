"""Why an instruction made poison of operands that had none."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir import Instruction
from semantics.types import IntType, lane_type
from semantics.value_attributes import POISON_ATTRIBUTES, POISON_FLAGS


def own_poison(instruction: Instruction, operands: Sequence[str]) -> str:
    """`operands` are as they were in the lane at fault."""
    opcode, lane = instruction.opcode, lane_type(instruction.type)
    listed = " and ".join(operands) if 0 < len(operands) <= 3 else "these operands"
    if opcode in ("shl", "lshr", "ashr") and isinstance(lane, IntType):
        amount = operands[-1]
        is_known = amount.removeprefix("-").isdigit()
        if is_known and not 0 <= int(amount) < lane.bits:
            return f"the amount, {amount}, is too large for a shift of {lane}"
        if not is_known:
            others = "".join(f", or break {flag}" for flag in sorted(instruction.flags))
            return f"the amount, {amount}, may be too large for a shift of {lane}{others}"
    if opcode == "getelementptr":
        if "inbounds" in instruction.flags:
            return "the address is outside its allocation, or wraps, against inbounds"
        return f"the address wraps, against {' or '.join(sorted(instruction.flags))}"
    if opcode in ("fptosi", "fptoui"):
        return f"{listed} does not fit in {lane}"
    if opcode in ("extractelement", "insertelement"):
        return "the index is out of range"
    if flags := [flag for flag in POISON_FLAGS if flag in instruction.flags]:
        return f"{' or '.join(flags)} does not hold for {listed}"
    if opcode == "ret":
        return "the value breaks an attribute of the result"
    return f"this gives poison for {listed}"


def spoiled_load(instruction: Instruction, has_padding: bool) -> str:
    faults = [
        f"the value breaks !{mark}" for mark in POISON_ATTRIBUTES if mark in instruction.metadata
    ]
    faults += ["a padding bit is not zero"] * has_padding
    return " or ".join(faults) or "an attribute, or a race, makes these bytes read as poison"
