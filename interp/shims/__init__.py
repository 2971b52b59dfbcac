"""Functions that are built in: intrinsics that need the machine, and part of libc."""

from interp.shims import gpu, heap, intrinsics, strings, varargs
from interp.shims import masked as lanes
from interp.shims.registry import Builtin, Library

STANDARD = Library(*(each.BUILTINS for each in (gpu, heap, intrinsics, lanes, strings, varargs)))

__all__ = ["STANDARD", "Builtin", "Library"]
