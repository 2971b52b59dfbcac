"""Scalable vectors, made into fixed ones for one value of `vscale`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any, TypeVar

from interp.ir.nodes import (
    Block,
    CallSite,
    Function,
    GlobalRef,
    Instruction,
    Module,
    Number,
    Operand,
    Parameter,
    is_parsed,
)
from semantics.types import ArrayType, FunctionType, StructType, Type, VectorType

_T = TypeVar("_T")
_NODES = (Function, Parameter, Block, Instruction, CallSite, Operand)
_SUBVECTOR = re.compile(r"llvm\.(?:experimental\.)?vector\.(extract|insert)(?!\.last)\b")
_ASKS = ("llvm.vscale", "llvm.experimental.get.vector.length")


def uses_vscale(functions: Iterable[Function]) -> bool:
    for function in functions:
        types: set[Type] = {function.signature}
        for each in function.instructions():
            if _callee(each).startswith(_ASKS):
                return True
            types.update((each.type, each.element_type or each.type))
            types.update(operand.type for operand in each.operands)
        if any(map(has_scalable_part, types)):
            return True
    return False


def has_scalable_part(type: Type) -> bool:
    return _fixed_type(type, 1) is not type


def vscale_range(function: Function) -> tuple[int, int | None]:
    """The least and, if there is one, the greatest that the function allows."""
    numbers = [int(n) for n in re.findall(r"\d+", str(function.attributes.get("vscale_range")))]
    return (max(numbers[0], 1), numbers[-1] or None) if numbers else (1, None)


def with_vscale(module: Module, functions: Iterable[Function], vscale: int) -> Module:
    """A copy in which these functions, and all declarations, have only fixed vectors."""
    declared = [each for each in module.functions.values() if is_parsed(each) and not each.blocks]
    fixed = {each.name: _fixed(each, vscale) for each in (*declared, *functions)}
    return replace(module, functions=module.functions | fixed, vscale=vscale)


def _fixed(node: _T, vscale: int) -> _T:
    made: Any = node
    if isinstance(node, Type):
        made = _fixed_type(node, vscale)
    elif isinstance(node, list | tuple):
        made = type(node)(_fixed(each, vscale) for each in node)
    elif isinstance(node, dict):
        made = {key: _fixed(each, vscale) for key, each in node.items()}
    elif isinstance(node, _NODES):
        parts = {each.name: getattr(node, each.name) for each in fields(node)}
        if isinstance(node, Function):
            parts["blocks"] = list(node.blocks)
        made = replace(made, **_fixed(parts, vscale))
        if isinstance(node, Instruction):
            _scale_index(node, made, vscale)
    result: _T = made
    return result


def _scale_index(old: Instruction, new: Instruction, vscale: int) -> None:
    """The place of a scalable subvector is counted in multiples of `vscale`."""
    found = _SUBVECTOR.match(_callee(old))
    if found and len(old.operands) > 1 and isinstance(index := old.operands[-1], Number):
        part = old.type if found[1] == "extract" else old.operands[1].type
        if isinstance(part, VectorType) and part.scalable:
            new.operands[-1] = replace(index, bits=index.bits * vscale)


def _callee(instruction: Instruction) -> str:
    callee = instruction.call and instruction.call.callee
    return callee.name if isinstance(callee, GlobalRef) else ""


def _fixed_type(type: Type, vscale: int) -> Type:
    match type:
        case VectorType(count, element, scalable=True):
            return VectorType(count * vscale, element)
        case ArrayType(count, VectorType() as element):
            return ArrayType(count, _fixed_type(element, vscale))
        case StructType(members) if any(isinstance(each, VectorType) for each in members):
            return StructType(_fixed(members, vscale), type.packed, type.name, type.opaque)
        case FunctionType(result, params, variadic):
            return FunctionType(_fixed_type(result, vscale), _fixed(params, vscale), variadic)
    return type
