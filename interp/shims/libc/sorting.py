"""qsort and bsearch. They call back into the program, so they are written in IR and linked in."""

from __future__ import annotations

from importlib.resources import files

from interp.ir import Module, parse_module


def sorting_for(module: Module) -> Module | None:
    """The definitions, if the module needs one of them."""
    wanted = (module.functions.get(name) for name in ("qsort", "bsearch"))
    if not any(each is not None and not each.blocks for each in wanted):
        return None
    text = files(__package__).joinpath("sorting.ll").read_text()
    text = text.replace("SIZE", f"i{module.layout.index_bits(0)}")
    return parse_module(f'target datalayout = "{module.layout.text}" {text}', "<libc>")
