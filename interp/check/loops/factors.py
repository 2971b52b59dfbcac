"""Guessing how many of the source's iterations one of the target's stands for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from interp.analysis.code import callee_name
from interp.analysis.loops import Loop
from interp.ir import Instruction, Local, Number, Operand
from semantics.types import IntType, VectorType

_BOOKKEEPING = frozenset({"br", "phi", "icmp", "add", "getelementptr", "zext", "sext", "trunc"})
_DEEPEST = 6  # instructions that compute a step from `vscale`


def factors(source: Loop, target: Loop, vscale: int, is_last: bool) -> list[int]:
    """The likeliest first. Behind the last of the target's loops there is no loop for the rest."""
    if (length := vector_length(target)) is not None:
        lanes, scales = (_constant(each, {}, vscale) for each in length.operands[1:3])
        return [max(lanes * vscale if scales else lanes, 1)]
    ours, theirs = _work(source), _work(target)
    shared = ours.keys() & theirs.keys()
    kinds = shared - _BOOKKEEPING
    by_work = min((theirs[each] // ours[each] for each in kinds), default=1)
    step = _least_step(target, vscale)
    by_step = step // _least_step(source, vscale)
    if is_vectorised(source, target):
        found = [step, by_work]  # a vectoriser's index counts the source's iterations
    elif not is_last:
        found = [by_work, by_step, step] if by_step != 1 or step == 1 else [by_work]
    else:
        accesses_more = theirs["load"] + theirs["store"] > ours["load"] + ours["store"]
        found = [by_work, by_step * (accesses_more or not kinds)]
    return [each for each in found if each > 1] or [1]


def vector_length(loop: Loop) -> Instruction | None:
    """The call that says how many lanes an iteration takes."""
    header = loop.code.blocks[loop.header].instructions
    calls = (e for e in header if callee_name(e).startswith("llvm.experimental.get.vector.length"))
    return next((each for each in calls if each.name and len(each.operands) == 3), None)


def is_vectorised(source: Loop, target: Loop) -> bool:
    return max(map(_lanes, target.instructions)) > max(map(_lanes, source.instructions))


def _lanes(instruction: Instruction) -> int:
    types = instruction.type, *(each.type for each in instruction.operands)
    return max(each.count if isinstance(each, VectorType) else 1 for each in types)


def _work(loop: Loop) -> Counter[str]:
    """What one iteration does, lane by lane."""
    work: Counter[str] = Counter()
    for each in loop.instructions:
        work[callee_name(each).partition(".v")[0] or each.opcode] += _lanes(each)
    return work


def _least_step(loop: Loop, vscale: int) -> int:
    """The least constant that it adds to an integer phi for the next iteration."""
    definitions = {each.name: each for each in loop.code.function.instructions()}
    steps = []
    for phi in (e for e in loop.code.blocks[loop.header].instructions if e.opcode == "phi"):
        for each in (definitions.get(o.name) for o in phi.operands if isinstance(o, Local)):
            match each and each.opcode == "add" and each.operands:
                case [Local(name=phi.name, type=IntType(bits=width)), added]:
                    if step := _constant(added, definitions, vscale) % (1 << width):
                        steps.append(min(step, (1 << width) - step))
    return min(steps, default=1)


def _constant(
    operand: Operand, definitions: Mapping[str | None, Instruction], vscale: int, depth: int = 0
) -> int:
    """Its value if it is a number or a multiple of `vscale`, and otherwise 0."""
    if isinstance(operand, Number):
        return operand.bits
    source = definitions.get(operand.name) if isinstance(operand, Local) else None
    if source is None or depth > _DEEPEST:
        return 0
    if callee_name(source).startswith("llvm.vscale"):
        return vscale
    if source.opcode not in ("mul", "shl"):
        return 0
    a, b = (_constant(each, definitions, vscale, depth + 1) for each in source.operands)
    return a * b if source.opcode == "mul" else a << min(b, 64)
