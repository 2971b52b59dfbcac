"""Modules and arguments as Python gives them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TypeAlias, TypeVar

from interp.ir import Module, parse_module, read_module
from interp.machine.settings import Settings

Source: TypeAlias = Module | str | os.PathLike[str]
# A string is in the notation of the command line. bytes is a fresh buffer, and None is null.
Argument: TypeAlias = str | int | float | bool | bytes | None

_Item = TypeVar("_Item")


def load(source: Source, settings: Settings | None = None, *, lazy: bool = False) -> Module:
    """A module from a path or from IR. A string is IR if it has a line break or a `{`.

    With `lazy`, a body is read, and may raise, only when it is first used.
    """
    if isinstance(source, Module):
        return source
    nesting = (settings or Settings()).limits.nesting
    if isinstance(source, str) and ("\n" in source or "{" in source and not os.path.exists(source)):
        return parse_module(source, max_nesting=nesting, lazy=lazy)
    return read_module(source, max_nesting=nesting, lazy=lazy)


def several(given: str | Iterable[_Item]) -> tuple[str | _Item, ...]:
    """One string counts as a list of one, not as its letters."""
    return (given,) if isinstance(given, str) else tuple(given)


def spell_argument(argument: Argument) -> str:
    if isinstance(argument, bool):
        return str(argument).lower()
    if isinstance(argument, bytes):
        return f"[{argument.hex(' ')}]"
    if isinstance(argument, int) and argument.bit_length() > 1024:  # Python refuses long decimals
        return hex(argument)
    return "null" if argument is None else str(argument)
