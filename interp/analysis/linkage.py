"""What a symbol's linkage says of its definition."""

from __future__ import annotations

from interp.ir import Alias, Function, GlobalVariable, Module

Symbol = Function | GlobalVariable | Alias

_LOCAL = ("private", "internal")
_REPLACEABLE = ("weak", "linkonce", "common", "extern_weak")
_DISCARDABLE = (*_LOCAL, "linkonce", "linkonce_odr", "available_externally")


def symbol_of(module: Module, name: str) -> Symbol | None:
    return module.functions.get(name) or module.variables.get(name) or module.aliases.get(name)


def symbols_of(module: Module) -> dict[str, Symbol]:
    """Without intrinsics and the lists that LLVM gives a meaning."""
    symbols: dict[str, Symbol] = {**module.variables, **module.aliases, **module.functions}
    return {name: each for name, each in symbols.items() if not name.startswith("llvm.")}


def is_declaration(symbol: Symbol) -> bool:
    if isinstance(symbol, Function):
        return not symbol.blocks
    return isinstance(symbol, GlobalVariable) and symbol.initializer is None


def is_local(symbol: Symbol) -> bool:
    return symbol.linkage in _LOCAL


def is_discardable(symbol: Symbol) -> bool:
    return symbol.linkage in _DISCARDABLE


def is_final(symbol: Symbol) -> bool:
    """Whether the linker keeps this definition, or an equivalent one."""
    return not is_declaration(symbol) and symbol.linkage not in _REPLACEABLE


def is_exact(symbol: Symbol) -> bool:
    """Whether the linker keeps this very definition."""
    return not is_declaration(symbol) and symbol.linkage in ("", "external", *_LOCAL)


def is_fixed(variable: GlobalVariable) -> bool:
    """Whether it holds its initialiser for good."""
    return variable.constant and is_final(variable) and not variable.externally_initialized
