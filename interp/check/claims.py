"""What the target claims beyond the source, where running it would not show a false claim."""

from __future__ import annotations

from interp.check.sides import Problem
from interp.check.verdict import Pair
from interp.ir import Function, Instruction, Module
from interp.machine.code import callee_name, reachable_functions

_INEXACT = frozenset({"reassoc", "arcp", "contract", "afn"})
_OF_TERMINATION = ("willreturn", "mustprogress")


def mismatch(pair: Pair) -> str:
    """Why the two functions cannot be compared at all, if so."""
    before, after = pair.source.signature, pair.target.signature
    if before != after:
        return f"the source has type {before} and the target {after}"
    if pair.source_module.layout != pair.target_module.layout:
        return "the source and the target have different data layouts"
    for index, (ours, theirs) in enumerate(
        zip(pair.source.parameters, pair.target.parameters, strict=True)
    ):
        if ("byval" in ours.attributes) != ("byval" in theirs.attributes):
            return f"only one side passes argument {index + 1} byval"
    return ""


def termination_claims(pair: Pair) -> list[str]:
    """Those that the target adds. They hold wherever it was seen to return."""
    added = pair.target.attributes.keys() - pair.source.attributes.keys()
    return [name for name in _OF_TERMINATION if name in added]


def claims_fresh_result(pair: Pair) -> bool:
    return "noalias" in pair.target.result_attributes.keys() - pair.source.result_attributes.keys()


def unchecked_claim(problem: Problem) -> str:
    pair = problem.pair
    added = pair.target.attributes.keys() - pair.source.attributes.keys()
    names = ["speculatable"] * ("speculatable" in added)
    if "norecurse" in added and _may_recurse(pair.target_module, pair.target):
        names.append("norecurse")
    before, after = (_flags(side) for side in problem.code)
    names += sorted(after - before)
    return f"the target adds {names[0]}, which is not modelled" if names else ""


def _flags(instructions: list[Instruction]) -> frozenset[str]:
    return _INEXACT & frozenset().union(*(each.flags for each in instructions))


def _may_recurse(module: Module, root: Function) -> bool:
    for function in reachable_functions(module, root):
        for instruction in function.instructions():
            callee = module.functions.get(callee_name(instruction))
            if instruction.call is None or callee and callee.name.startswith("llvm."):
                continue
            if callee is None or callee is root:
                return True
            if not callee.blocks and callee.attributes.keys().isdisjoint(
                {"norecurse", "nocallback"}
            ):
                return True
    return False
