"""Functions that are built in: intrinsics that need the machine, and part of libc."""

from interp.machine.library import gpu, heap, intrinsics, lanes, strings, varargs
from interp.machine.library.registry import Builtin, Library

STANDARD = Library(*(each.BUILTINS for each in (gpu, heap, intrinsics, lanes, strings, varargs)))

__all__ = ["STANDARD", "Builtin", "Library"]
