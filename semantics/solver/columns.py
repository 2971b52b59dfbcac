"""The values of one term on many inputs.

A column is bool for a condition, uint64 for up to 64 bits, and holds Python integers above.
A constant's has one row.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

# numpy's stubs lose track of an array whose element type is known only at run time.
Column: TypeAlias = Any

U64 = np.uint64


def column(values: Sequence[int] | Column, width: int) -> Column:
    return np.asarray(values, bool if width == 1 else U64 if width <= 64 else object)


def as_signed(a: Column, width: int) -> Column:
    return (a << 64 - width).view(np.int64) >> 64 - width
