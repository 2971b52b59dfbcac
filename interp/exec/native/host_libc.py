"""The functions of the host's libc whose results the shims give too."""

from __future__ import annotations

import ctypes
import locale
import platform
import sys
from functools import cache

# Python's `math` gives exactly what these do, and none has an effect but on the host's errno.
_FUNCTIONS = "sin cos tan asin acos atan atan2 sinh cosh tanh exp log log2 log10 pow"


def address_in_libm(name: str) -> int | None:
    """Of the function on doubles."""
    return _address_of(name) if name in _FUNCTIONS.split() and sys.platform != "win32" else None


def address_in_glibc(name: str) -> int | None:
    """Of a function on text. It is glibc in the C locale that the shims are tested against."""
    return (
        _address_of(name) if _is_glibc() and locale.localeconv()["decimal_point"] == "." else None
    )


@cache
def _is_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


@cache
def _address_of(name: str) -> int | None:
    function = getattr(ctypes.CDLL(None), name, None)
    return function and ctypes.cast(function, ctypes.c_void_p).value
