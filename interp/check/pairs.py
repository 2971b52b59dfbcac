"""Finding the pairs in one module, or in two."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath

from interp.check.verdict import Pair
from interp.ir import Module, spell
from semantics.errors import InputError


def pairs_in(module: Module) -> list[Pair]:
    """Each `@srcX` with its `@tgtX`. A lone `@src` takes the name of its file."""
    defined = module.definitions()
    stem, pairs = PurePath(module.path).name.removesuffix(".ll"), []
    for name, source in defined.items():
        suffix = name.removeprefix("src")
        if suffix != name and (target := defined.get(f"tgt{suffix}")):
            pairs.append(Pair(f"{stem}:{name}" if suffix else stem, module, source, module, target))
    if not pairs:
        raise InputError(f"{module.path}: no @src has a @tgt; give a second file, or --opt")
    return pairs


def as_read_for(source: Module, made: Module) -> Module:
    """`opt` infers a missing data layout and upgrades an old one before its first pass."""
    return replace(source, layout=made.layout, triple=source.triple or made.triple)


def namesakes(source: Module, target: Module) -> list[Pair]:
    """Each function that both modules define."""
    if source.triple and source.triple == target.triple and not source.layout.text:
        source = as_read_for(source, target)
    twins = target.definitions()
    pairs = [
        Pair(f"@{spell(name)}", source, function, target, twin)
        for name, function in source.definitions().items()
        if (twin := twins.get(name))
    ]
    if not pairs:
        raise InputError(f"{source.path} and {target.path} define no function of the same name")
    return pairs
