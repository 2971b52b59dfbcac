"""What a transformation did to a function, in words that do not depend on its names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

from interp.analysis.code import callee_name
from interp.check.calls import library
from interp.fuzz.mutations.constants import lanes_of
from interp.fuzz.mutations.mutator import SMALL
from interp.ir import Function, Instruction, Keyword, words
from interp.ir.flow import natural_loops
from interp.ir.intrinsics import PATTERNS
from interp.rewrites.editing import intrinsic
from semantics.types import PointerType, VectorType

OPERAND_TRAITS = frozenset({"vector", "ptr", "undef", "poison"})

_TARGETS = {"x86", "aarch64", "arm", "amdgcn", "nvvm", "ppc", "riscv", "wasm"}
_NO_NEWS = frozenset(words.TAIL_KINDS)
_ON_ANY_TYPE = ("icmp", "select", "phi", "freeze")
_MOST_CHANGED = 8  # kinds of instruction; a larger edit is many folds, each seen better alone
_COSTS = dict.fromkeys(("load", "store", "alloca", "getelementptr", "atomicrmw", "cmpxchg"), 4)
_COSTS |= dict.fromkeys(("sdiv", "srem", "udiv", "urem", "fdiv", "frem"), 2)
_CALL_COST, _LOOP_FACTOR, _FREE = 8, 4, 6
_LARGEST_FOLD = 4  # instructions

Look = tuple[str, str, str]  # an operation, its predicate and its flags


@dataclass(frozen=True, slots=True)
class Edit:
    near: tuple[str, ...]  # the source's registers that went or changed
    topics: tuple[str, ...]  # their operations
    folds: tuple[str, ...]  # what a small edit is called, and once more for each flag that it kept
    features: tuple[int, ...]  # a hash of each pair of something that went and something that came


def operation(instruction: Instruction) -> str:
    if instruction.call is None:
        return instruction.opcode
    name, family = callee_name(instruction), intrinsic(instruction).partition(".")[0]
    if family in _TARGETS:  # Each has one fold for dozens of its intrinsics.
        return family
    return intrinsic(instruction) or (name if name in library.declarations() else "call")


def topic(name: str) -> str:
    """An operation, or one word for all of a library or all rare intrinsics, which are so many."""
    if name in library.declarations() and f"llvm.{name}" not in PATTERNS:
        return "library"
    return "intrinsic" if "." in name and f"llvm.{name}" not in PATTERNS else name


def cheapness(*functions: Function) -> int:
    """In percent: about how many checks of these take as long as a hundred of the smallest."""
    cost = 0
    for function in functions:
        own = 0
        for each in function.instructions():
            is_pure = each.call is None or each.name and f"llvm.{intrinsic(each)}" in PATTERNS
            lanes = each.type.count if isinstance(each.type, VectorType) else 1
            own += (1 + lanes // 2) * (_COSTS.get(each.opcode, 1) if is_pure else _CALL_COST)
        has_loop = len(function.blocks) > 1 and natural_loops(function)
        cost += own * (_LOOP_FACTOR if has_loop else 1)
    return max(1, min(100, 100 * _FREE * len(functions) // cost))


def _look(instruction: Instruction) -> Look:
    flags = " ".join(sorted(instruction.flags - _NO_NEWS))
    return operation(instruction), instruction.predicate, flags


def edit_between(source: Function, target: Function) -> Edit:
    kept = {(each.name, _look(each), *each.operands) for each in target.instructions()}
    changed = [
        each
        for each in source.instructions()
        if (each.name, _look(each), *each.operands) not in kept and each.opcode != "ret"
    ]
    before, after = (Counter(map(_look, side.instructions())) for side in (source, target))
    went = sorted(before - after) or sorted(set(map(_look, changed)))
    came = sorted(after - before) or [("", "", "")]
    pairs = set()
    for old in went if len(went) + len(came) <= _MOST_CHANGED else ():
        for new in came:
            pairs.add(f"{old[:2]} {new}")
            pairs.update(f"{old[0]} {flag} {new[0]}" for flag in old[2].split())
            pairs.update(f"{old[0]} {other[0]} > {new[0]}" for other in went if other < old)
    folds = _folds(went, came) if len(changed) <= _LARGEST_FOLD else ()
    if (size := sum(1 for _ in source.instructions())) <= SMALL:
        pairs.update(f"{fold} in {size}" for fold in folds)
    return Edit(
        tuple(each.name for each in changed if each.name is not None),
        tuple(sorted({topic(look[0]) for look in went})),
        folds,
        tuple(sorted(crc32(pair.encode(errors="replace")) for pair in pairs)),
    )


def _folds(went: Sequence[Look], came: Sequence[Look]) -> tuple[str, ...]:
    old, new = (sorted({topic(look[0]) for look in side}) for side in (went, came))
    had, has = ({flag for look in side for flag in look[2].split()} for side in (went, came))
    name = f"{' '.join(old)} > {' '.join(new)}"
    is_dead_code = len(old) > 2 and new == [""]
    kept = (f"{name} {flag}" for flag in sorted(had & has))
    return (name, *kept) if went and not is_dead_code else ()


def traits(function: Function) -> Iterator[str]:
    """What a fault may depend on. Shrinking leaves only those that it does depend on."""
    for parameter in function.parameters:
        yield from parameter.attributes
    for each in function.instructions():
        name = operation(each)
        yield name
        yield from (f"{name} {word}" for word in (*(each.flags - _NO_NEWS), *each.metadata))
        if each.call:
            described = (each.call.result_attributes, *each.call.argument_attributes)
            yield from (f"{name} {word}" for attributes in described for word in attributes)
        for operand in each.operands:
            yield from ["vector"] * isinstance(operand.type, VectorType)
            yield from ["ptr"] * (isinstance(operand.type, PointerType) and name in _ON_ANY_TYPE)
            for lane in lanes_of(operand) or [operand]:
                if isinstance(lane, Keyword) and lane.word in ("undef", "poison"):
                    yield lane.word
