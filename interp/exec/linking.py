"""Joining modules by name, as a linker joins object files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from interp.ir import (
    Aggregate,
    Alias,
    Block,
    BlockAddress,
    Expression,
    Function,
    GlobalRef,
    GlobalVariable,
    Instruction,
    Module,
    Operand,
    Splat,
    copy_function,
    copy_instruction,
)
from interp.ir.lazy import LazyBlocks
from semantics.errors import InputError

Symbol = Function | GlobalVariable | Alias

_LOCAL = ("internal", "private", "appending")  # each list of constructors is kept by itself
_YIELDING = ("weak", "weak_odr", "linkonce", "linkonce_odr", "common")
_DECLARED_WEAKLY, _DECLARED, _BORROWED, _WEAK, _STRONG = range(5)


@dataclass(frozen=True, slots=True)
class Program:
    module: Module
    first: Module
    sources: dict[str, Module]  # of the symbols that the other modules gave

    def source_of(self, symbol: Symbol) -> Module:
        """The module in which its lines and debug information are."""
        return self.sources.get(symbol.name, self.first)

    def with_module(self, other: Module) -> Program:
        module = _shallow(self.module)
        if other.layout != module.layout and other.layout.text:
            raise InputError(f"{other.path} has another data layout than {module.path}")
        other, sources = _renamed_module(other, _fresh_names(other, module)), dict(self.sources)
        if clashes := _fresh_names(module, other):
            sources = {clashes.get(name, name): source for name, source in sources.items()}
            module = _renamed_module(module, clashes)
        for symbol in _symbols(other).values():
            if _wins(module, symbol, other.path):
                _put(module, symbol)
                sources[symbol.name] = other
        return Program(module, self.first, sources)


def link(modules: Sequence[Module]) -> Program:
    first, *others = modules
    program = Program(first, first, {})
    for other in others:
        program = program.with_module(other)
    return program


def _shallow(module: Module) -> Module:
    return replace(
        module,
        functions=dict(module.functions),
        variables=dict(module.variables),
        aliases=dict(module.aliases),
    )


def _symbols(module: Module) -> dict[str, Symbol]:
    return {**module.variables, **module.aliases, **module.functions}


def undefined_symbols(module: Module) -> dict[str, Symbol]:
    return {name: each for name, each in _symbols(module).items() if _strength(each) < _BORROWED}


def _strength(symbol: Symbol) -> int:
    if isinstance(symbol, Function):
        is_defined = bool(symbol.blocks)
    else:
        is_defined = isinstance(symbol, Alias) or symbol.initializer is not None
    if not is_defined:
        return _DECLARED_WEAKLY if symbol.linkage == "extern_weak" else _DECLARED
    if symbol.linkage == "available_externally":
        return _BORROWED
    return _WEAK if symbol.linkage in _YIELDING else _STRONG


def _wins(module: Module, symbol: Symbol, path: str) -> bool:
    name = symbol.name
    present = module.functions.get(name) or module.variables.get(name) or module.aliases.get(name)
    if present is None:
        return True
    if _strength(present) == _strength(symbol) == _STRONG:
        raise InputError(f"{path}:{symbol.span.line}: @{name} is defined in two modules")
    return _rank(module, symbol) > _rank(module, present)


def _put(module: Module, symbol: Symbol) -> None:
    name = symbol.name
    for table in (module.functions, module.variables, module.aliases):
        table.pop(name, None)
    if isinstance(symbol, Function):
        module.functions[name] = symbol
    elif isinstance(symbol, Alias):
        module.aliases[name] = symbol
    else:
        module.variables[name] = symbol


def _rank(module: Module, symbol: Symbol) -> tuple[int, int]:
    """Of two tentative definitions, the larger wins."""
    if isinstance(symbol, GlobalVariable) and symbol.linkage == "common":
        return _WEAK, module.layout.alloc_size(symbol.value_type)
    return _strength(symbol), 0


def _fresh_names(module: Module, other: Module) -> dict[str, str]:
    """For the local symbols of `module` that would be mistaken for one of `other`."""
    mine, theirs = _symbols(module), _symbols(other)
    names = {}
    for name, symbol in mine.items():
        if symbol.linkage in _LOCAL and name in theirs:
            suffix = 1
            while (fresh := f"{name}.{suffix}") in mine or fresh in theirs:
                suffix += 1
            names[name] = fresh
    return names


def _renamed_module(old: Module, names: dict[str, str]) -> Module:
    """A copy whose instructions hold their own metadata. No body is read until it is used."""

    def read(function: Function, copy: Function) -> list[Block]:
        copy.blocks = copy_function(function).blocks
        for instruction in copy.instructions():
            attached = _rename_within(instruction, names).metadata
            attached.update({kind: old.resolve(node) for kind, node in attached.items()})
        return copy.blocks

    module = replace(old, functions={}, variables={}, aliases={})
    for name, symbol in _symbols(old).items():
        copy = replace(symbol, name=names.get(name, name))
        if isinstance(copy, Alias):
            copy.target = _renamed(copy.target, names)
        elif isinstance(copy, GlobalVariable):
            copy.initializer = copy.initializer and _renamed(copy.initializer, names)
        elif copy.blocks:
            copy.blocks = cast(list[Block], LazyBlocks(partial(read, old.functions[name], copy)))
        _put(module, copy)
    return module


def _rename_within(instruction: Instruction, names: dict[str, str]) -> Instruction:
    instruction.operands = [_renamed(each, names) for each in instruction.operands]
    if site := instruction.call:
        site.callee = _renamed(site.callee, names)
        site.bundles = [(tag, [_renamed(o, names) for o in each]) for tag, each in site.bundles]
    return instruction


def _renamed(operand: Operand, names: dict[str, str]) -> Operand:
    match operand:
        case GlobalRef(type, name) if name in names:
            return GlobalRef(type, names[name])
        case BlockAddress(type, function, block) if function in names:
            return BlockAddress(type, names[function], block)
        case Aggregate(type, members):
            return Aggregate(type, tuple(_renamed(each, names) for each in members))
        case Splat(type, member):
            return Splat(type, _renamed(member, names))
        case Expression(type, instruction):
            return Expression(type, _rename_within(copy_instruction(instruction), names))
    return operand
