"""What the address spaces and threads of a pair mean for its inputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from interp.analysis.code import callee_name
from interp.check.verdict import Pair
from interp.ir import Function, Instruction
from interp.machine.approximations import Approximation
from interp.machine.machine import Machine
from interp.machine.pointers import CAPABILITY_SPACE, space_of
from interp.machine.threads import makes_convergent_calls
from interp.shims.gpu import tells_threads_apart
from semantics.layout import DataLayout
from semantics.terms import Term, ite
from semantics.types import PointerType, lane_type
from semantics.values import Scalar


@dataclass(frozen=True, slots=True)
class Windows:
    """The stretches of memory that narrow pointers reach."""

    bits: dict[int | None, int]  # by the space whose allocations lie in it; None is every space
    # They start at 0, so that a cast keeps the order of all pointers, even those out of bounds.
    are_low: bool
    null_is_valid: bool  # somewhere in the code, so that an allocation may lie at address 0

    @classmethod
    def of(cls, functions: Sequence[Function], layout: DataLayout, target: str) -> Windows:
        """On a gpu each narrow space has its own allocations. Elsewhere a cast keeps everything."""
        code = [each for function in functions for each in function.instructions()]
        types = {
            lane_type(type)
            for each in code
            if target == "gpu" or each.opcode == "addrspacecast"
            for type in (each.type, *(operand.type for operand in each.operands))
        }
        spaces = sorted(space_of(each) for each in types if isinstance(each, PointerType))
        usual = layout.index_bits(0)
        bits: dict[int | None, int] = {s: n for s in spaces if (n := layout.index_bits(s)) < usual}
        if target != "gpu":
            bits = {None: min(bits.values())} if bits else {}
        sees_window = any(each.opcode in ("ptrtoint", "ptrtoaddr") for each in code)
        used = {lane_type(operand.type) for each in code for operand in each.operands}
        valid = {each.space for each in used if isinstance(each, PointerType)} - {0}
        null_is_valid = bool(valid - {CAPABILITY_SPACE} if target == "cheri" else valid) or any(
            "null_pointer_is_valid" in each.attributes for each in functions
        )
        # Null need not stay null in a cast, and what it then is differs from target to target.
        null_is_valid &= all(each.opcode != "addrspacecast" for each in code)
        return cls(bits, not sees_window and any(map(_compares_pointers, code)), null_is_valid)


def _compares_pointers(instruction: Instruction) -> bool:
    is_comparison = instruction.opcode == "icmp"
    return is_comparison and isinstance(lane_type(instruction.operands[0].type), PointerType)


def stored_pointer_size(machine: Machine) -> int:
    """The bytes of the pointers that are most worth trying in the caller's memory."""
    return max(machine.layout.pointer_bits(CAPABILITY_SPACE * (machine.target == "cheri")) // 8, 1)


def with_callers_bounds(machine: Machine, pointer: Scalar, base: Term, is_cast: Term) -> Scalar:
    """A capability that the caller may have cast just where it points. `run` has no such input."""
    reason = "a capability from the caller has narrower bounds than its allocation"
    machine.approximate(Approximation(reason), is_cast)
    return machine.tags.derive(pointer, ite(is_cast, pointer.bits.resize(base.width), base))[0]


def thread_bounds(pair: Pair, instructions: Sequence[Instruction], count: int) -> tuple[str, ...]:
    """What holds of some threads need not hold of more, if the code can tell them apart."""
    matters = (
        any(tells_threads_apart(callee_name(each)) for each in instructions)
        or makes_convergent_calls(pair.source_module, pair.source)
        or makes_convergent_calls(pair.target_module, pair.target)
    )
    if count == 1 and not matters:
        return ()
    ran = "1 thread was run" if count == 1 else f"{count} threads were run in lockstep"
    return (f"only {ran} (--threads)",)
