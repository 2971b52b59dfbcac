"""The intrinsics on a `va_list`. Its layout is the machine's, which `va_arg` needs too."""

from __future__ import annotations

from interp.machine.varargs import va_copy, va_end, va_start
from interp.shims.registry import define

define("void(ptr write)", "llvm.va_start")(va_start)
define("void(ptr write, ptr read)", "llvm.va_copy")(va_copy)
define("void(ptr write)", "llvm.va_end")(va_end)
