"""The host's libm, whose results the shims give too."""

from __future__ import annotations

import ctypes
import sys
from functools import cache

# Python's `math` gives exactly what these do, and none has an effect but on the host's errno.
_FUNCTIONS = "sin cos tan asin acos atan atan2 sinh cosh tanh exp log log2 log10 pow"


@cache
def address_in_libm(name: str) -> int | None:
    """Of the function on doubles."""
    if name not in _FUNCTIONS.split() or sys.platform == "win32":
        return None
    function = getattr(ctypes.CDLL(None), name, None)
    return function and ctypes.cast(function, ctypes.c_void_p).value
