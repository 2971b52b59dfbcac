"""Terms as z3 expressions, made through its C interface since the Python classes are slow."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import z3

from semantics.errors import Undecided
from semantics.solver.budget import Budget
from semantics.terms import softfloat
from semantics.terms.lowering import LOWERINGS, as_range
from semantics.terms.term import Term

Ast: TypeAlias = Any

# z3's memory grows with the square of the widest vector.
MAX_WIDTH = 1 << 15
_NUMERAL_BITS = 1 << 12

_VECTOR = {
    "add": z3.Z3_mk_bvadd,
    "mul": z3.Z3_mk_bvmul,
    "and": z3.Z3_mk_bvand,
    "or": z3.Z3_mk_bvor,
    "xor": z3.Z3_mk_bvxor,
    "shl": z3.Z3_mk_bvshl,
    "lshr": z3.Z3_mk_bvlshr,
    "ashr": z3.Z3_mk_bvashr,
    "udiv": z3.Z3_mk_bvudiv,
    "urem": z3.Z3_mk_bvurem,
    "sdiv": z3.Z3_mk_bvsdiv,
    "srem": z3.Z3_mk_bvsrem,
}
_COMPARISONS = {"eq": z3.Z3_mk_eq, "ult": z3.Z3_mk_bvult, "slt": z3.Z3_mk_bvslt}
_ROUNDED = {
    "fadd": z3.Z3_mk_fpa_add,
    "fmul": z3.Z3_mk_fpa_mul,
    "fdiv": z3.Z3_mk_fpa_div,
    "fma": z3.Z3_mk_fpa_fma,
    "fsqrt": z3.Z3_mk_fpa_sqrt,
}
_MODES = {
    "nearest-even": z3.Z3_mk_fpa_rne,
    "nearest-away": z3.Z3_mk_fpa_rna,
    "up": z3.Z3_mk_fpa_rtp,
    "down": z3.Z3_mk_fpa_rtn,
    "zero": z3.Z3_mk_fpa_rtz,
}


def array(items: list[Any], kind: Any = z3.Ast) -> tuple[int, Any]:
    return len(items), (kind * len(items))(*items)


class Translation:
    """Conditions become Booleans. The context must keep every expression alive by itself."""

    def __init__(self, context: Any, budget: Budget) -> None:
        self._context, self._budget = context, budget
        self._asts: dict[Term, Ast] = {}
        self._bits: dict[Term, Ast] = {}
        self._reals: dict[tuple[Term, softfloat.Format], Ast] = {}
        self._functions: dict[tuple[object, ...], Any] = {}
        self._sorts: dict[int, Any] = {}
        self.uses_floats = False

    @property
    def uses_functions(self) -> bool:
        return any(len(signature) > 2 for signature in self._functions)

    def __call__(self, root: Term) -> Ast:
        asts, pending = self._asts, [root]
        while pending:
            term = pending[-1]
            if term not in asts:
                if missing := [arg for arg in term.args if arg not in asts]:
                    pending += missing
                    continue
                if len(asts) % 256 == 0:
                    self._budget.check()
                if term.width > MAX_WIDTH:
                    raise Undecided(f"the solver takes no value of over {MAX_WIDTH} bits")
                asts[term] = self._translate(term)
            pending.pop()
        return asts[root]

    def _sort(self, width: int) -> Any:
        if width not in self._sorts:
            self._sorts[width] = z3.Z3_mk_bv_sort(self._context, width)
        return self._sorts[width]

    def _numeral(self, width: int, value: int) -> Ast:
        if width <= _NUMERAL_BITS:
            return z3.Z3_mk_numeral(self._context, str(value), self._sort(width))
        high, low = divmod(value, 1 << _NUMERAL_BITS)
        parts = self._numeral(width - _NUMERAL_BITS, high), self._numeral(_NUMERAL_BITS, low)
        return z3.Z3_mk_concat(self._context, *parts)

    def _vector(self, term: Term) -> Ast:
        if term.width > 1:
            return self._asts[term]
        if term not in self._bits:
            arms = self._numeral(1, 1), self._numeral(1, 0)
            self._bits[term] = z3.Z3_mk_ite(self._context, self._asts[term], *arms)
        return self._bits[term]

    def _translate(self, term: Term) -> Ast:
        context, op = self._context, term.op
        args = [self._asts[arg] for arg in term.args]
        if op == "var" or op == "apply":
            return z3.Z3_mk_app(context, self._function(term), *array(args))
        if op == "ite":
            return z3.Z3_mk_ite(context, *args)
        if op in LOWERINGS:
            return self(LOWERINGS[op](term, *term.args))
        if op in softfloat.OPERATIONS:
            return self._float(term)
        if op in ("ult", "eq") and (bounds := as_range(term)) not in (None, term):
            return self(bounds)
        if op in _COMPARISONS:
            return _COMPARISONS[op](context, *map(self._vector, term.args))
        if term.width > 1:
            return self._arithmetic(term)
        if term.value is not None:
            return z3.Z3_mk_true(context) if term.value else z3.Z3_mk_false(context)
        if op == "not":
            return z3.Z3_mk_not(context, *args)
        if op == "xor":
            return z3.Z3_mk_xor(context, *args)
        if op in ("and", "or"):
            return (z3.Z3_mk_and if op == "and" else z3.Z3_mk_or)(context, *array(args))
        self._bits[term] = self._arithmetic(term)
        return z3.Z3_mk_eq(context, self._bits[term], self._numeral(1, 1))

    def _arithmetic(self, term: Term) -> Ast:
        context, op = self._context, term.op
        if term.value is not None:
            return self._numeral(term.width, term.value)
        args = [self._vector(arg) for arg in term.args]
        if op == "not":
            return z3.Z3_mk_bvnot(context, *args)
        if op == "extract":
            return z3.Z3_mk_extract(context, term.param + term.width - 1, term.param, *args)
        if op == "sext":
            return z3.Z3_mk_sign_ext(context, term.width - term.args[0].width, *args)
        if op == "concat":
            return reduce(lambda low, high: z3.Z3_mk_concat(context, high, low), args)
        make: Callable[..., Ast] = _VECTOR[op]
        return reduce(lambda a, b: make(context, a, b), args)

    def _function(self, term: Term) -> Any:
        widths = [term.width, *(arg.width for arg in term.args)]
        signature = (term.name, *widths)
        if signature not in self._functions:
            context = self._context
            sorts = [self._sort(w) if w > 1 else z3.Z3_mk_bool_sort(context) for w in widths]
            symbol = z3.Z3_mk_int_symbol(context, len(self._functions))
            domain = array(sorts[1:], z3.Sort)
            self._functions[signature] = z3.Z3_mk_func_decl(context, symbol, *domain, sorts[0])
        return self._functions[signature]

    def _float_sort(self, fmt: softfloat.Format) -> Any:
        return z3.Z3_mk_fpa_sort(self._context, fmt.exponent_bits, fmt.fraction_bits + 1)

    def _real(self, term: Term, fmt: softfloat.Format) -> Ast:
        known = self._reals.get((term, fmt))
        if known is not None:
            return known
        return z3.Z3_mk_fpa_to_fp_bv(self._context, self._asts[term], self._float_sort(fmt))

    def _float(self, term: Term) -> Ast:
        self.uses_floats = True
        context, op, fmt = self._context, term.op, term.param[0]
        mode = _MODES[term.param[1] if op == "fround" else "nearest-even"](context)
        if op == "from_int":
            convert = z3.Z3_mk_fpa_to_fp_signed if term.param[2] else z3.Z3_mk_fpa_to_fp_unsigned
            real = convert(context, mode, self._vector(term.args[0]), self._float_sort(fmt))
        else:
            operands = [self._real(arg, fmt) for arg in term.args]
            if op == "fconvert":
                fmt = term.param[1]
                real = z3.Z3_mk_fpa_to_fp_float(context, mode, *operands, self._float_sort(fmt))
            else:
                real = _ROUNDED.get(op, z3.Z3_mk_fpa_round_to_integral)(context, mode, *operands)
        self._reals[term, fmt] = real
        is_nan, bits = z3.Z3_mk_fpa_is_nan(context, real), z3.Z3_mk_fpa_to_ieee_bv(context, real)
        return z3.Z3_mk_ite(context, is_nan, self._numeral(fmt.bits, fmt.nan), bits)
