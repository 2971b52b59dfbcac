"""Asking z3 in linear integer arithmetic, which suits counters, trip counts and addresses.

A SAT solver needs long to relate wide adders, and cannot divide by three. Here a bit vector is its
unsigned value. What is not linear is an unknown function, so a solution may be none of the goal.
"""

from __future__ import annotations

from collections.abc import Sequence

import z3

from semantics.errors import Undecided
from semantics.solver.budget import Budget
from semantics.terms.compare import greatest
from semantics.terms.linear import collect, split_constant
from semantics.terms.lowering import as_range
from semantics.terms.term import Term
from semantics.terms.walk import postorder

_MOST_WORK, _MOST_SECONDS = 150_000, 10
_FEW_WRAPS = 2
_LOGIC = {"and": "and", "or": "or", "xor": "xor", "not": "not", "ite": "ite"}
_EXACT = {"add_overflows": "+", "sub_overflows": "-", "mul_overflows": "*"}


def _number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def may_have_solution(goal: Term, budget: Budget) -> bool:
    """z3 is quick at this or never done, so it gets little work. Raises Undecided after that."""
    budget.check()
    solver = z3.SimpleSolver(ctx=z3.Context())
    solver.set("rlimit", min(budget.remaining_work or _MOST_WORK, _MOST_WORK))
    solver.set("ctrl_c", False)
    if (seconds := budget.remaining) is not None:
        solver.set("timeout", int(1000 * min(seconds, _MOST_SECONDS)) + 1)
    solver.from_string("\n".join(_Script(goal).lines))
    answer = solver.check()
    budget.record("integers", solver.statistics().get_key_value("rlimit count"))
    if answer == z3.unknown:
        raise Undecided(f"the solver gave up: {solver.reason_unknown()}")
    return bool(answer == z3.sat)


class _Script:
    """A goal in SMT-LIB."""

    def __init__(self, goal: Term) -> None:
        self.lines: list[str] = []
        self.names: dict[Term, str] = {}
        self._functions: dict[object, str] = {}
        self._quotients: dict[tuple[Term, int], str] = {}
        self.lines.append(f"(assert {self.of(goal)})")

    def of(self, root: Term) -> str:
        """A condition as a Boolean, and anything wider as an integer."""
        if root not in self.names:
            for term in postorder([root]):
                if term not in self.names and term.width == 1 or term is root:
                    self.names[term] = self._define(term)
        return self.names[root]

    def _define(self, term: Term) -> str:
        if term.value is not None:
            return str(term.value) if term.width > 1 else str(bool(term.value)).lower()
        text = self._condition(term) if term.width == 1 else self._integer(term)
        if not text.startswith("("):
            return text
        name = f"t{len(self.lines)}"
        self.lines.append(f"(define-const {name} {'Int' if term.width > 1 else 'Bool'} {text})")
        return name

    def _unsigned(self, term: Term) -> str:
        if term not in self.names:
            self.names[term] = self._define(term)
        return self.names[term] if term.width > 1 else f"(ite {self.names[term]} 1 0)"

    def _signed(self, term: Term) -> str:
        if term.value is not None:
            return _number(term.signed)
        if term.op == "sext":
            return self._signed(term.args[0])
        value = self._unsigned(term)
        if term.zeros >> term.width - 1:
            return value
        return f"(ite (<= {value} {term.mask >> 1}) {value} (- {value} {term.mask + 1}))"

    def _fresh(self, least: int, most: int) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(
            f"(declare-const {name} Int)(assert (<= {_number(least)} {name} {_number(most)}))"
        )
        return name

    def _quotient(self, term: Term, divisor: int) -> str:
        if divisor == 1:
            return self._unsigned(term)
        if (most := greatest(term) // divisor) == 0:
            return "0"
        value = self._unsigned(term)
        if most == 1:
            return f"(ite (< {value} {divisor}) 0 1)"
        if (term, divisor) not in self._quotients:
            self._quotients[term, divisor] = name = self._fresh(0, most)
            self.lines.append(f"(assert (<= 0 (- {value} (* {divisor} {name})) {divisor - 1}))")
        return self._quotients[term, divisor]

    def _unknown(self, term: Term, operands: Sequence[Term] = ()) -> str:
        key = term.op, term.param, term.width, *(each.width for each in term.args)
        args = [self._unsigned(each) for each in operands or term.args]
        if key not in self._functions:
            self._functions[key] = name = f"t{len(self.lines)}"
            sort = "Int" if term.width > 1 else "Bool"
            self.lines.append(f"(declare-fun {name} ({' Int' * len(args)}) {sort})")
        text = f"({self._functions[key]} {' '.join(args)})" if args else self._functions[key]
        if term.width > 1:
            self.lines.append(f"(assert (<= {term.ones} {text} {greatest(term)}))")
        return text

    def _condition(self, term: Term) -> str:
        op, args = term.op, term.args
        if op in _LOGIC:
            return f"({op} {' '.join(map(self.of, args))})"
        if op in ("ult", "eq") and (bounds := as_range(term)) not in (None, term):
            return self.of(bounds)
        if op in ("eq", "ult"):
            return f"({'=' if op == 'eq' else '<'} {' '.join(map(self._unsigned, args))})"
        if op == "slt":
            return f"(< {' '.join(map(self._signed, args))})"
        if op == "extract":
            return f"(= 1 {self._integer(term)})"
        if op in _EXACT and (op != "mul_overflows" or args[1].value is not None):
            value, most = self._signed if term.param else self._unsigned, args[0].mask >> term.param
            exact = f"({_EXACT[op]} {value(args[0])} {value(args[1])})"
            return f"(not (<= {_number(~most * term.param)} {exact} {most}))"
        return self._unknown(term)

    def _integer(self, term: Term) -> str:
        op, args = term.op, term.args
        if op == "ite":
            return f"(ite {self.of(args[0])} {self._unsigned(args[1])} {self._unsigned(args[2])})"
        if op == "not":
            return f"(- {term.mask} {self._unsigned(args[0])})"
        if op == "concat":
            parts = (
                f"(* {1 << at} {self._unsigned(e)})" for e, at in zip(args, term.param, strict=True)
            )
            return f"(+ {' '.join(parts)})"
        if op == "sext":
            value, top = self._unsigned(args[0]), args[0].mask >> 1
            return f"(ite (<= {value} {top}) {value} (+ {value} {term.mask - args[0].mask}))"
        if op == "extract":
            low, high = (self._quotient(args[0], 1 << term.param + at) for at in (0, term.width))
            return f"(- {low} (* {term.mask + 1} {high}))"
        if op in ("udiv", "urem") and args[1].value:
            quotient = self._quotient(args[0], args[1].value)
            return (
                quotient
                if op == "udiv"
                else f"(- {self._unsigned(args[0])} (* {args[1].value} {quotient}))"
            )
        if op == "add" or op == "mul" and args[1].value is not None:
            return self._sum(term)
        text = self._unknown(term)
        if op in ("and", "or", "xor", "mul"):
            self.lines.append(f"(assert (= {text} {self._unknown(term, args[::-1])}))")
        if op == "xor":
            a, b = map(self._unsigned, args)
            self.lines.append(
                f"(assert (and (= (= {text} {a}) (= {b} 0)) (= (= {text} {b}) (= {a} 0))))"
            )
        elif op in ("and", "or"):
            order = "<=" if op == "and" else ">="
            self.lines += [f"(assert ({order} {text} {self._unsigned(each)}))" for each in args]
        return text

    def _sum(self, term: Term) -> str:
        rest, constant = split_constant(term)
        atoms: dict[Term, int] = {}
        if constant and rest is not None:
            atoms[rest] = 1
        else:
            constant = collect(term, 1, atoms)
        size = term.mask + 1
        factors = {atom: (factor + size // 2) % size - size // 2 for atom, factor in atoms.items()}
        ends = [sorted((f * atom.ones, f * greatest(atom))) for atom, f in factors.items()]
        least, most = ((constant + sum(each[at] for each in ends)) // size for at in (0, 1))
        parts = " ".join(f"(* {_number(f)} {self._unsigned(atom)})" for atom, f in factors.items())
        total = f"(+ {_number(constant - least * size)} {parts})"
        if most - least > _FEW_WRAPS:
            text = f"(- {total} (* {size} {self._fresh(0, most - least)}))"
            self.lines.append(f"(assert (<= 0 {text} {term.mask}))")
            return text
        text = f"(- {total} {size * (most - least)})"
        for wraps in reversed(range(most - least)):
            text = f"(ite (< {total} {size * (wraps + 1)}) (- {total} {size * wraps}) {text})"
        return text
