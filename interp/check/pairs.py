"""Finding the pairs in one module, or in two."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath

from interp.analysis.code import alignment_of
from interp.check.modules.start_up import phase_pairs
from interp.check.modules.symbols import body_of
from interp.check.verdict import Pair
from interp.ir import Function, Module, copy_module, spell
from semantics.errors import InputError, Unsupported


def has_pairs(module: Module) -> bool:
    names = module.definitions()
    twins = (f"tgt{name.removeprefix('src')}" for name in names if name.startswith("src"))
    return module.dump is not None or any(twin in names for twin in twins)


def pairs_in(module: Module) -> list[Pair]:
    """Each `@srcX` with its `@tgtX`. A lone `@src` takes the name of its file."""
    defined = module.definitions()
    stem, pairs = PurePath(module.path).name.removesuffix(".ll"), []
    for name, source in defined.items():
        suffix = name.removeprefix("src")
        if suffix != name and (target := defined.get(f"tgt{suffix}")):
            pairs.append(Pair(f"{stem}:{name}" if suffix else stem, module, source, module, target))
    if not pairs:
        raise InputError(
            f"{module.path}: no @src has a @tgt; add one, or use `llpoison check` with a second "
            "file or with --opt"
        )
    return pairs


def as_read_for(source: Module, made: Module) -> Module:
    """`opt` infers a missing data layout and upgrades an old one before its first pass."""
    return replace(source, layout=made.layout, triple=made.triple or source.triple)


def with_alignments(module: Module) -> Module:
    """Those that are missing, spelt out. clang replaces the data layout only after it has."""
    module, layout = copy_module(module), module.layout
    for each in (each for f in module.functions.values() for each in f.instructions()):
        with suppress(Unsupported):  # A scalable vector has no layout until `vscale` is chosen.
            if each.opcode in ("alloca", "load", "store"):
                each.align = alignment_of(each, layout)
    return module


def _has_inferred_layout(source: Module, target: Module) -> bool:
    """Whether the target's layout is what `opt` may have made of the source's, from a triple."""
    ours, theirs = (set(each.layout.text.split("-")) for each in (source, target))
    is_upgraded = source.triple == target.triple and ours < theirs
    return bool(target.triple) and (not source.layout.text or is_upgraded)


def namesakes(source: Module, target: Module) -> list[Pair]:
    """Each function that both modules define, and then what else differs between them."""
    if _has_inferred_layout(source, target):
        source = as_read_for(source, target)
    ours, twins = _bodies(source), _bodies(target)
    pairs = [
        Pair(f"@{spell(name)}", source, function, target, twin)
        for name, function in ours.items()
        if (twin := twins.get(name)) and (function.name != twin.name or function.name == name)
    ]
    if not pairs:
        raise InputError(f"{source.path} and {target.path} define no function of the same name")
    return pairs + phase_pairs(source, target, pairs)


def _bodies(module: Module) -> dict[str, Function]:
    aliases = {name: body_of(module, each) for name, each in module.aliases.items()}
    return module.definitions() | {name: body for name, body in aliases.items() if body}


def snapshot_pairs(last: Module) -> list[Pair]:
    """In a file of `opt`'s dumps, each function that a pass changed, against itself before."""
    pairs, modules = [], (*last.history, replace(last, history=()))
    for before, after in pairwise(modules):
        assert after.dump is not None
        for name in after.dump.changed:
            label = f"@{spell(name)} after {after.dump.passes}"
            sides = before, before.functions[name], after, after.functions[name]
            pairs.append(Pair(label, *sides, step=after.dump.passes))
    return pairs or namesakes(modules[-1], modules[-1])
