"""The attributes that a library function has by its name, whatever its declaration leaves out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from interp.analysis.code import callee_name, reachable_functions
from interp.check.verdict import Pair
from interp.ir import Attributes, Function, Instruction, Module, parse_module
from semantics.types import FunctionType, PointerType, Type


def with_library_attributes(pair: Pair) -> Pair:
    sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
    names = {each.name for side in sides for each in reachable_functions(*side)}
    names = (names & declarations().keys()) - _called_as_ordinary(pair)
    source = _completed(pair.source_module, names)
    is_shared = pair.target_module is pair.source_module
    target = source if is_shared else _completed(pair.target_module, names)
    return replace(pair, source_module=source, target_module=target)


@cache
def declarations() -> dict[str, str]:
    """By name, the text of a declaration without that name."""
    text = files(__package__).joinpath("library.txt").read_text(encoding="utf-8")
    entries = re.findall(r"\n\n([^;]+?)\n  (.+)", text)
    return {name: declaration for names, declaration in entries for name in names.split()}


def _called_as_ordinary(pair: Pair) -> set[str]:
    """Those that the source calls as `nobuiltin`, unless a pass has given them attributes."""
    found = set()
    for function in reachable_functions(pair.source_module, pair.source):
        for call in (each for each in function.instructions() if each.call is not None):
            name = callee_name(call)
            ours, theirs = (m.functions.get(name) for m in (pair.source_module, pair.target_module))
            is_inferred = ours and theirs and ours.attributes != theirs.attributes
            if not is_inferred and is_nobuiltin(call, function):
                found.add(name)
    return found


def lost_declarations(pair: Pair) -> Iterator[str]:
    """Those of them that a pass may have given attributes, before another deleted them."""
    lost = pair.source_module.functions.keys() - pair.target_module.functions.keys()
    for name in sorted(lost & declarations().keys() & _called_as_ordinary(pair)):
        callee = pair.source_module.functions[name]
        if not (callee.blocks or "nobuiltin" in callee.attributes or _turns_off(callee, name)):
            yield name


def is_nobuiltin(call: Instruction, caller: Function) -> bool:
    """By what the call site and its function say."""
    assert call.call is not None
    own = call.call.attributes
    return ("nobuiltin" in own or _turns_off(caller, callee_name(call))) and "builtin" not in own


def _turns_off(function: Function, name: str) -> bool:
    return not function.attributes.keys().isdisjoint(('"no-builtins"', f'"no-builtin-{name}"'))


def _completed(module: Module, names: set[str]) -> Module:
    found = {}
    for each in (module.functions[name] for name in names if name in module.functions):
        if not each.blocks and "nobuiltin" not in each.attributes:
            known = _parsed(declarations()[each.name])
            if _shape(known.signature) == _shape(each.signature):
                found[each.name] = _with_attributes(each, known)
    return replace(module, functions=module.functions | found) if found else module


@cache
def _parsed(text: str) -> Function:
    text = re.sub(r"\bfp\b", "double", text.replace("iN", "i64")).replace("@", "@f")
    return parse_module(f"declare {text}\n").functions["f"]


def _shape(signature: FunctionType) -> list[object]:
    def kind(type: Type) -> object:
        return type if isinstance(type, PointerType) else type.__class__

    return [signature.variadic, *map(kind, (signature.result, *signature.params))]


def _with_attributes(function: Function, known: Function) -> Function:
    parameters = [
        replace(own, attributes=_both(own.attributes, other.attributes))
        for own, other in zip(function.parameters, known.parameters, strict=True)
    ]
    return replace(
        function,
        parameters=parameters,
        attributes=_both(function.attributes, known.attributes),
        result_attributes=_both(function.result_attributes, known.result_attributes),
    )


def _both(own: Attributes, known: Attributes) -> Attributes:
    merged = known | own
    if "memory" in own and "memory" in known:
        sides: Any = own["memory"], known["memory"]
        modes = {
            location: [each.get(location, each["other"]) for each in sides]
            for location in sides[0] | sides[1]
        }
        merged["memory"] = {
            location: "".join(v for v in ("read", "write") if all(v in each for each in two))
            or "none"
            for location, two in modes.items()
        }
    return merged
