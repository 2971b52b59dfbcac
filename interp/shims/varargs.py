"""The intrinsics on a `va_list`. Its layout is the machine's, which `va_arg` needs too."""

from __future__ import annotations

from interp.machine.varargs import va_copy, va_start
from interp.shims.registry import Library

BUILTINS = Library()
BUILTINS.define("v:p", "llvm.va_start")(va_start)
BUILTINS.define("v:pp", "llvm.va_copy")(va_copy)
BUILTINS.define("v:p", "llvm.va_end")(lambda machine, call: ())
