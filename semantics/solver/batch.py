"""The operators on columns, and so on many inputs at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from semantics.solver import batch_floats
from semantics.solver.budget import Budget
from semantics.solver.columns import U64, Column, as_signed, column
from semantics.terms.concrete import MEANING
from semantics.terms.term import Term

_STRETCH = 64  # nodes between two looks at the budget
_LONG_ORDER = 600  # below this, keeping every column is cheaper than finding the spent ones


def _magnitude(a: Column, width: int) -> Column:
    return np.abs(as_signed(a, width)).view(U64)


def _udiv(term: Term, a: Column, b: Column) -> Column:
    return np.where(b == 0, U64(term.mask), a // b)


def _urem(term: Term, a: Column, b: Column) -> Column:
    return np.where(b == 0, a, a % b)


def _sdiv(term: Term, a: Column, b: Column) -> Column:
    quotient = _udiv(term, _magnitude(a, term.width), _magnitude(b, term.width))
    return np.where((a ^ b) >> term.width - 1, -quotient, quotient)


def _srem(term: Term, a: Column, b: Column) -> Column:
    remainder = _urem(term, _magnitude(a, term.width), _magnitude(b, term.width))
    return np.where(a >> term.width - 1, -remainder, remainder)


def _leading_zeros(term: Term, a: Column) -> Column:
    for shift in (1, 2, 4, 8, 16, 32):
        a = a | a >> shift
    return term.width - np.bitwise_count(a)


def _add_overflows(term: Term, a: Column, b: Column) -> Column:
    operand = term.args[0]
    total = a + b & operand.mask
    return ((a ^ total) & (b ^ total)) >> operand.width - 1 if term.param else total < a


def _sub_overflows(term: Term, a: Column, b: Column) -> Column:
    return ((a ^ b) & (a ^ a - b)) >> term.args[0].width - 1 if term.param else a < b


def _mul_overflows(term: Term, a: Column, b: Column) -> Column:
    width, limit = term.args[0].width, column([term.args[0].mask], 64)
    if term.param:
        limit = (limit >> 1) + ((a ^ b) >> width - 1)
        a, b = _magnitude(a, width), _magnitude(b, width)
    return (b != 0) & (a > limit // b)


def _concat(term: Term, *parts: Column) -> Column:
    shifted = [
        column(part, term.width) << start
        for part, start, arg in zip(parts, term.param, term.args, strict=True)
        if arg.value != 0
    ]
    return reduce(np.bitwise_or, shifted)


# Most nodes are these, and their columns need no conversion.
_BITWISE: dict[str, np.ufunc] = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
_ANY_WIDTH: dict[str, Callable[..., Column]] = {
    "mul": lambda t, a, b: a * b,
    "not": lambda t, a: a ^ t.mask,
    "eq": lambda t, a, b: a == b,
    "ult": lambda t, a, b: a < b,
    "ite": lambda t, c, a, b: np.where(c, a, b),
    "extract": lambda t, a: a >> t.param,
    "add": lambda t, *parts: reduce(np.add, parts),
    "concat": _concat,
}
# numpy defines a shift by 64 or more as shifting everything out.
_NARROW: dict[str, Callable[..., Column]] = _ANY_WIDTH | {
    "shl": lambda t, a, b: a << b,
    "lshr": lambda t, a, b: a >> b,
    "ashr": lambda t, a, b: (as_signed(a, t.width) >> np.minimum(b, 63).view(np.int64)).view(U64),
    "slt": lambda t, a, b: as_signed(a, t.args[0].width) < as_signed(b, t.args[0].width),
    "sext": lambda t, a: as_signed(a, t.args[0].width).view(U64),
    "udiv": _udiv,
    "urem": _urem,
    "sdiv": _sdiv,
    "srem": _srem,
    "popcount": lambda t, a: np.bitwise_count(a),
    "leading_zeros": _leading_zeros,
    "trailing_zeros": lambda t, a: np.bitwise_count(~a & a - 1 & t.mask),
    "add_overflows": _add_overflows,
    "sub_overflows": _sub_overflows,
    "mul_overflows": _mul_overflows,
}
_IN_RANGE = frozenset({"not", "eq", "ult", "slt", "ite", "concat", "lshr"})
_TAKES_BOOLS = frozenset({"ite", "concat"})


def _row_by_row(term: Term, *operands: Column) -> Column:
    meaning, mask = MEANING[term.op], term.mask
    rows = zip(*(operand.tolist() for operand in np.broadcast_arrays(*operands)), strict=True)
    return column([meaning(term, *row) & mask for row in rows], term.width)


def _widest(term: Term) -> int:
    return max(term.width, term.args[0].width) if term.args else term.width


def _method(term: Term) -> Callable[..., Column]:
    if batch_floats.covers(term):
        return batch_floats.operate
    return (_NARROW if _widest(term) <= 64 else _ANY_WIDTH).get(term.op, _row_by_row)


def cost(order: Sequence[Term]) -> int:
    """Of one row, in operations on a machine word."""
    total = 0
    for term in order:
        if term.op in _BITWISE:
            total += 1 if term.width <= 64 else 30 + term.width // 32
        elif term.value is None:
            width = _widest(term)
            if term.op not in ("var", "apply") and _method(term) is _row_by_row:
                total += 500 + width // 8
            else:
                total += (1 if width <= 64 else 30 + width // 32) * max(1, len(term.args) - 1)
    return total


def _spent(order: Sequence[Term]) -> dict[int, list[Term]]:
    """The nodes that nothing reads any more, by the stretch of the order that first lacks them."""
    if len(order) < _LONG_ORDER:
        return {}
    last_reader = {arg: index for index, term in enumerate(order) for arg in term.args}
    for term in order:
        if term.op in ("var", "apply"):
            for kept in (term, *term.args):
                last_reader.pop(kept, None)
    spent = defaultdict(list)
    for term, index in last_reader.items():
        spent[index // _STRETCH + 1].append(term)
    return spent


def run(
    order: Sequence[Term], unknown: Callable[[Term, list[Column]], Column], budget: Budget
) -> dict[Term, Column]:
    """The columns of a postorder's roots, of its unknowns, and of their arguments.

    `unknown` gives those of variables and functions.
    """
    columns: dict[Term, Column] = {}
    spent = _spent(order)
    with np.errstate(all="ignore"):
        for index, term in enumerate(order):
            if index % _STRETCH == 0:
                budget.check()
                for each in spent.get(index // _STRETCH, ()):
                    del columns[each]
            op, args = term.op, term.args
            if op in _BITWISE:
                columns[term] = _BITWISE[op](columns[args[0]], columns[args[1]])
            elif op == "not" and term.width == 1:
                columns[term] = ~columns[args[0]]
            elif op == "const":
                columns[term] = column([term.ones], term.width)
            else:
                compute = unknown if op == "var" or op == "apply" else _operate
                columns[term] = column(compute(term, [columns[arg] for arg in args]), term.width)
    return columns


def _operate(term: Term, operands: list[Column]) -> Column:
    if term.args[0].width == 1 and term.op not in _TAKES_BOOLS:
        operands = [column(each, 64) for each in operands]
    result = _method(term)(term, *operands)
    return result if term.op in _IN_RANGE else column(result, max(_widest(term), 64)) & term.mask
