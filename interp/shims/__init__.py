"""Intrinsics and library functions that are built in. Importing a file registers its own."""

from interp.shims import gpu, heap, intrinsics, masked, memcpy, mmap, varargs  # noqa: F401
from interp.shims.cxx import abi  # noqa: F401
from interp.shims.libc import (  # noqa: F401
    ctype,
    dirent,
    errno,
    fortify,
    getopt,
    libgen,
    math,
    numbers,
    printf,
    pthread,
    scanf,
    setjmp,
    signal,
    stdio,
    stdlib,
    string,
    time,
    unistd,
    wchar,
)
from interp.shims.registry import DEFINITIONS, VARIABLES, Library, Shim, is_provided

STANDARD = Library()  # for a host without a process

__all__ = ["DEFINITIONS", "STANDARD", "VARIABLES", "Library", "Shim", "is_provided"]
