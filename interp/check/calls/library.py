"""The attributes that a library function has by its name, whatever its declaration leaves out."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from interp.analysis.code import reachable_functions
from interp.check.verdict import Pair
from interp.ir import Attributes, Function, Module, parse_module
from semantics.types import FunctionType, PointerType, Type


def with_library_attributes(pair: Pair) -> Pair:
    source = _completed(pair.source_module, pair.source)
    is_shared = pair.target_module is pair.source_module
    target = _completed(source if is_shared else pair.target_module, pair.target)
    return replace(pair, source_module=target if is_shared else source, target_module=target)


@cache
def declarations() -> dict[str, str]:
    """By name, the text of a declaration without that name."""
    text = files(__package__).joinpath("library.txt").read_text(encoding="utf-8")
    entries = re.findall(r"\n\n([^;]+?)\n  (.+)", text)
    return {name: declaration for names, declaration in entries for name in names.split()}


def _completed(module: Module, root: Function) -> Module:
    found = {}
    for each in reachable_functions(module, root):
        is_library = not each.blocks and "nobuiltin" not in each.attributes
        if is_library and (text := declarations().get(each.name)):
            known = _parsed(text)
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
