"""Functions that are built in: intrinsics that need the machine, and part of libc."""

from interp.machine.library import gpu, heap, intrinsics, strings
from interp.machine.library.registry import Builtin, Library

STANDARD = Library(gpu.BUILTINS, heap.BUILTINS, intrinsics.BUILTINS, strings.BUILTINS)

__all__ = ["STANDARD", "Builtin", "Library"]
