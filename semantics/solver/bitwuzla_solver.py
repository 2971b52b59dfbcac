"""Asking Bitwuzla, within a budget."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import Any, TypeAlias

from bitwuzla import (
    Bitwuzla,
    BitwuzlaException,
    Kind,
    Option,
    Options,
    Result,
    RoundingMode,
    TermManager,
)

from semantics.errors import Undecided
from semantics.solver.budget import Budget
from semantics.solver.congruence import congruences
from semantics.solver.sums import Association, Sum, addends, negated
from semantics.terms import softfloat
from semantics.terms.assignment import Assignment, read_model
from semantics.terms.lowering import LOWERINGS, as_range
from semantics.terms.term import Term
from semantics.terms.walk import postorder

Node: TypeAlias = Any

_MEGABYTES = 1500
_POLL_WORK = 200  # in the time between two, z3 does about this much
_VECTOR = {
    "add": Kind.BV_ADD,
    "mul": Kind.BV_MUL,
    "and": Kind.BV_AND,
    "or": Kind.BV_OR,
    "xor": Kind.BV_XOR,
    "not": Kind.BV_NOT,
    "shl": Kind.BV_SHL,
    "lshr": Kind.BV_SHR,
    "ashr": Kind.BV_ASHR,
    "udiv": Kind.BV_UDIV,
    "urem": Kind.BV_UREM,
    "sdiv": Kind.BV_SDIV,
    "srem": Kind.BV_SREM,
}
_LOGIC = {"and": Kind.AND, "or": Kind.OR, "xor": Kind.XOR, "not": Kind.NOT}
_COMPARISONS = {"eq": Kind.EQUAL, "ult": Kind.BV_ULT, "slt": Kind.BV_SLT}
_ROUNDED = {
    "fadd": Kind.FP_ADD,
    "fmul": Kind.FP_MUL,
    "fdiv": Kind.FP_DIV,
    "fma": Kind.FP_FMA,
    "fsqrt": Kind.FP_SQRT,
    "fround": Kind.FP_RTI,
}
_MODES = {
    "nearest-even": RoundingMode.RNE,
    "nearest-away": RoundingMode.RNA,
    "up": RoundingMode.RTP,
    "down": RoundingMode.RTN,
    "zero": RoundingMode.RTZ,
}


def solve(goal: Term, budget: Budget) -> Assignment | None:
    budget.record("bitwuzla")
    return _BitwuzlaCall(budget).solve(goal)


class _BitwuzlaCall:
    def __init__(self, budget: Budget) -> None:
        self._manager = TermManager()
        options = Options()
        options.set(Option.PRODUCE_MODELS, True)
        options.set(Option.MEMORY_LIMIT, _MEGABYTES)
        options.set(Option.PP_NORMALIZE, False)  # sums and products are in a normal form already
        self._solver = Bitwuzla(self._manager, options)
        self._budget = budget
        self._make = self._manager.mk_term
        self._nodes: dict[Term, Node] = {}
        self._bits: dict[Term, Node] = {}
        self._reals: dict[tuple[Term, softfloat.Format], Node] = {}
        self._functions: dict[tuple[object, ...], Node] = {}
        self._sums: dict[Sum, tuple[Node, bool]] = {}
        self._one, self._zero = self._numeral(1, 1), self._numeral(1, 0)

    def solve(self, goal: Term) -> Assignment | None:
        order = postorder([goal])
        self._association = Association(order)
        self._eager, lemmas = congruences(order)
        for condition in (goal, *lemmas):
            self._solver.assert_formula(self._node(condition))
        result = self._run()
        if result == Result.UNSAT:
            return None
        if result != Result.SAT:
            raise Undecided(f"the solver gave up: it may use {_MEGABYTES} MB")
        return read_model(order, self._value)

    def _run(self) -> Result:
        """Bitwuzla works on another thread, which leaves this one to the clock and to Ctrl-C."""
        unwanted, worker = Event(), ThreadPoolExecutor(1)
        polls, left = 0, self._budget.remaining_work

        def should_stop() -> bool:
            nonlocal polls
            polls += 1
            return unwanted.is_set() or left is not None and polls * _POLL_WORK > left

        self._solver.configure_terminator(unwanted.is_set if left is None else should_stop)
        try:
            # The thread keeps all of this alive, as no node may be freed while it runs.
            answer = worker.submit(lambda: self._solver.check_sat())
            while not wait([answer], min(self._budget.remaining or 0.01, 0.05)).done:
                self._budget.check()
            self._budget.record("bitwuzla", polls * _POLL_WORK)
            if answer.result() == Result.UNKNOWN:
                self._budget.check()
            return answer.result()
        except BitwuzlaException as error:
            raise Undecided(f"the solver gave up: {error}") from None
        finally:
            unwanted.set()
            worker.shutdown(wait=False)

    def _value(self, term: Term) -> int:
        value = self._solver.get_value(self._node(term))
        return int(value.value()) if term.width == 1 else int(value.value(16), 16)

    def _node(self, root: Term) -> Node:
        nodes, pending = self._nodes, [root]
        while pending:
            term = pending[-1]
            if term not in nodes:
                if missing := [arg for arg in term.args if arg not in nodes]:
                    pending += missing
                    continue
                if len(nodes) % 1024 == 0:
                    self._budget.check()
                nodes[term] = self._translate(term)
            pending.pop()
        return nodes[root]

    def _sort(self, width: int) -> Any:
        return self._manager.mk_bv_sort(width) if width > 1 else self._manager.mk_bool_sort()

    def _numeral(self, width: int, value: int) -> Node:
        return self._manager.mk_bv_value(self._manager.mk_bv_sort(width), f"{value:x}", 16)

    def _vector(self, term: Term) -> Node:
        if term.width > 1:
            return self._nodes[term]
        if term not in self._bits:
            self._bits[term] = self._make(Kind.ITE, [self._nodes[term], self._one, self._zero])
        return self._bits[term]

    def _translate(self, term: Term) -> Node:
        op, make = term.op, self._make
        if term.value is not None:
            if term.width > 1:
                return self._numeral(term.width, term.value)
            return self._manager.mk_true() if term.value else self._manager.mk_false()
        args = [self._nodes[arg] for arg in term.args]
        if term in self._eager:
            return self._manager.mk_const(self._sort(term.width))
        if op == "var" or op == "apply":
            return make(Kind.APPLY, [self._function(term), *args]) if args else self._function(term)
        if op == "ite":
            return make(Kind.ITE, args)
        if op in _LOGIC and term.width == 1:
            return make(_LOGIC[op], args)
        if op in LOWERINGS:
            return self._node(LOWERINGS[op](term, *term.args))
        if op in softfloat.OPERATIONS:
            return self._float(term)
        if op in ("ult", "eq") and (bounds := as_range(term)) not in (None, term):
            return self._node(bounds)
        if term.width > 1 and (op == "add" or op == "mul" and term.args[1].value is not None):
            return self._linear(term)
        args = [self._vector(arg) for arg in term.args]
        if op in _COMPARISONS:
            return make(_COMPARISONS[op], args)
        if op == "extract":
            bits = make(Kind.BV_EXTRACT, args, [term.param + term.width - 1, term.param])
        elif op == "sext":
            bits = make(Kind.BV_SIGN_EXTEND, args, [term.width - term.args[0].width])
        elif op == "concat":
            bits = make(Kind.BV_CONCAT, args[::-1])
        else:
            bits = make(_VECTOR[op], args)
        if term.width > 1:
            return bits
        self._bits[term] = bits
        return make(Kind.EQUAL, [bits, self._one])

    def _linear(self, term: Term) -> Node:
        total, is_negated = self._sum(addends(term))
        if term.op == "add" and term.args[-1].value is not None:
            kind = Kind.BV_SUB if is_negated else Kind.BV_ADD
            return self._make(kind, [self._nodes[term.args[-1]], total])
        return self._make(Kind.BV_NEG, [total]) if is_negated else total

    def _sum(self, total: Sum) -> tuple[Node, bool]:
        """The sum or, with the flag, its negation."""
        if total not in self._sums:
            rest, (atom, factor) = self._association.split(total)
            node, is_negated = self._times(atom, abs(factor)), factor < 0
            if rest:
                others, are_negated = self._sum(rest)
                kind = Kind.BV_ADD if is_negated == are_negated else Kind.BV_SUB
                node, is_negated = self._make(kind, [others, node]), are_negated
            self._sums[negated(total)] = node, not is_negated
            self._sums[total] = node, is_negated
        return self._sums[total]

    def _times(self, atom: Term, factor: int) -> Node:
        node = self._nodes[atom]
        if factor == 1:
            return node
        return self._make(Kind.BV_MUL, [node, self._numeral(atom.width, factor & atom.mask)])

    def _function(self, term: Term) -> Node:
        signature = (term.name, term.width, *(arg.width for arg in term.args))
        if signature not in self._functions:
            sort = self._sort(term.width)
            if term.args:
                sort = self._manager.mk_fun_sort([self._sort(a.width) for a in term.args], sort)
            self._functions[signature] = self._manager.mk_const(sort)
        return self._functions[signature]

    def _as_real(self, bits: Node, fmt: softfloat.Format) -> Node:
        return self._make(Kind.FP_TO_FP_FROM_BV, [bits], _shape(fmt))

    def _float(self, term: Term) -> Node:
        op, fmt, make = term.op, term.param[0], self._make
        rounding = _MODES[term.param[1] if op == "fround" else "nearest-even"]
        mode = self._manager.mk_rm_value(rounding)
        if op == "from_int":
            kind = Kind.FP_TO_FP_FROM_SBV if term.param[2] else Kind.FP_TO_FP_FROM_UBV
            real = make(kind, [mode, self._vector(term.args[0])], _shape(fmt))
        else:
            operands = [
                self._reals.get((arg, fmt)) or self._as_real(self._nodes[arg], fmt)
                for arg in term.args
            ]
            if op == "fconvert":
                fmt = term.param[1]
                real = make(Kind.FP_TO_FP_FROM_FP, [mode, *operands], _shape(fmt))
            else:
                real = make(_ROUNDED[op], [mode, *operands])
        self._reals[term, fmt] = real
        # SMT-LIB has no way from a float to its bits, but only NaN has more than one pattern.
        bits = self._manager.mk_const(self._sort(fmt.bits))
        self._solver.assert_formula(make(Kind.EQUAL, [self._as_real(bits, fmt), real]))
        is_nan = make(Kind.FP_IS_NAN, [real])
        return make(Kind.ITE, [is_nan, self._numeral(fmt.bits, fmt.nan), bits])


def _shape(fmt: softfloat.Format) -> list[int]:
    return [fmt.exponent_bits, fmt.fraction_bits + 1]
