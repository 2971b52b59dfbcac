"""Rewrites that read constants and callees."""

from interp import Editor
from interp.ir import GlobalRef, Number


def halve_by_shifting(function, module):
    """`sdiv %x, 2` becomes `ashr %x, 1`, which rounds a negative `%x` the other way."""
    for division in Editor(function, module).all("sdiv"):
        if division.operands[1] == Number(division.type, 2):
            division.opcode, division.operands[1] = "ashr", Number(division.type, 1)


def drop_abs(function, module):
    """`llvm.abs(%x)` becomes `%x`."""
    editor = Editor(function, module)
    for call in editor.all("call"):
        callee = call.call.callee
        if isinstance(callee, GlobalRef) and callee.name.startswith("llvm.abs."):
            editor.replace(call, call.operands[0])
