"""What the target claims beyond the source, where running it would not show a false claim."""

from __future__ import annotations

from interp.analysis.code import callee_name, reachable_functions
from interp.check.refinement.encoding import Problem
from interp.check.refinement.opaque import opaque_change
from interp.check.verdict import Pair
from interp.ir import Function, Module, spell

_OF_PASSING = frozenset({"signext", "zeroext", "inreg", "sret"})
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
    if reason := opaque_change(pair):
        return reason
    names = []
    if "norecurse" in added and _may_recurse(pair.target_module, pair.target):
        names.append("norecurse")
    if names:
        return f"the target adds {names[0]}, which is not modelled"
    if pair.source.linkage not in ("internal", "private") and _abi(pair.source) != _abi(
        pair.target
    ):
        return "the target changes how it is called, and its callers would have to follow"
    if changed := problem.statics.changed_constants():
        return f"the target changes the constant @{spell(changed[0])}, which other code may read"
    return ""


def _abi(function: Function) -> list[object]:
    claims = function.result_attributes, *(each.attributes for each in function.parameters)
    return [function.convention or "ccc", *(_OF_PASSING.intersection(each) for each in claims)]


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
