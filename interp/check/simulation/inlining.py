"""The source with the calls inlined that the target no longer makes.

The attributes of those calls and callees are dropped, which only takes UB and poison away.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import count

from interp.analysis.code import callee_name
from interp.analysis.linkage import is_final
from interp.ir import Block, Function, Instruction, Local, Module, Operand, copy_function
from semantics.types import VOID, Type

_MOST_CALLS = 200
# What depends on the function that it is in.
_OF_A_FRAME = ("alloca", "invoke", "resume", "va_arg", "indirectbr", "callbr")
_OF_SCOPES = frozenset({"alias.scope", "noalias"})
_SAME_ON_BOTH = ("null_pointer_is_valid", "strictfp", '"denormal-fp-math"', "denormal_fpenv")
_OF_THE_FRAME = ("llvm.returnaddress", "llvm.frameaddress", "llvm.stack", "llvm.va_")


def with_calls_inlined(module: Module, source: Function, target: Function) -> Function:
    kept = {callee_name(each) for each in target.instructions()} | {source.name}
    if not any(_callee(module, source, each, kept) for each in source.instructions()):
        return source
    function, numbers = copy_function(source), count()
    for block in function.blocks:  # which grow meanwhile
        for at, each in enumerate(block.instructions):
            if callee := _callee(module, source, each, kept):
                if (number := next(numbers)) == _MOST_CALLS:
                    return source
                _inline(function, block, at, callee, f"\0{number} ")
                break
    return function


def _callee(module: Module, caller: Function, call: Instruction, kept: set[str]) -> Function | None:
    callee, site = module.functions.get(callee_name(call)), call.call
    if callee is None or site is None or callee.name in kept or not is_final(callee):
        return None
    sets = (*site.argument_attributes, *(each.attributes for each in callee.parameters))
    is_plain = (
        call.opcode == "call"
        and (site.signature, site.convention) == (callee.signature, callee.convention)
        and not (callee.variadic or site.bundles)
        and not any(isinstance(value, Type) for each in sets for value in each.values())
        and all(callee.attributes.get(n, 0) == caller.attributes.get(n, 0) for n in _SAME_ON_BOTH)
    )
    is_movable = not any(
        each.opcode in _OF_A_FRAME
        or callee_name(each).startswith(_OF_THE_FRAME)
        or not _OF_SCOPES.isdisjoint(each.metadata)
        for each in callee.instructions()
    )
    return callee if is_plain and is_movable else None


def _inline(function: Function, block: Block, at: int, callee: Function, prefix: str) -> None:
    call, rest = block.instructions[at], Block(prefix, block.instructions[at + 1 :])
    given = dict(zip((each.name for each in callee.parameters), call.operands, strict=True))

    def renamed(operand: Operand) -> Operand:
        if not isinstance(operand, Local):
            return operand
        return given.get(operand.name) or replace(operand, name=prefix + operand.name)

    result, blocks = Instruction("phi", call.type, name=call.name), copy_function(callee).blocks
    for each in blocks:
        each.name = prefix + each.name
        for made in each.instructions:
            made.name = made.name and prefix + made.name
            made.operands = list(map(renamed, made.operands))
            made.labels = [prefix + label for label in made.labels]
            made.flags -= {"tail", "musttail"}
            if site := made.call:
                site.callee = renamed(site.callee)
                site.bundles = [(tag, list(map(renamed, own))) for tag, own in site.bundles]
        if each.terminator.opcode == "ret":
            result.operands += each.terminator.operands
            result.labels.append(each.name)
            each.instructions[-1] = Instruction("br", labels=[rest.name])
    for other in function.blocks:
        for phi in (each for each in other.instructions if each.opcode == "phi"):
            phi.labels = [rest.name if label == block.name else label for label in phi.labels]
    rest.instructions[:0] = [result] * (call.type is not VOID)
    block.instructions[at:] = [Instruction("br", labels=[blocks[0].name])]
    function.blocks += [*blocks, rest]
