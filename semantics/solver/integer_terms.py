"""Terms as linear integer arithmetic with unknown functions, in SMT-LIB's syntax.

Sums, comparisons, extensions and choices are exact. Any other operator is first an unknown
function, so the text has a solution if the terms have.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from semantics.terms.linear import split_constant
from semantics.terms.logic import ite
from semantics.terms.lowering import LOWERINGS
from semantics.terms.term import Term
from semantics.terms.walk import rebuild

_LOGIC = frozenset({"and", "or", "xor", "not"})
_COMMUTATIVE = frozenset({"and", "or", "xor", "mul"})
_LOWERED = frozenset({"add_overflows", "sub_overflows"})
_ALIGNMENT_BITS = 6
_FEW_WRAPS = 3  # a sum that may wrap no more often is a choice, and needs no quotient


class IntegerTranslation:
    """A condition is a Boolean, and any other term its unsigned value.

    With `divides`, slices are exact too. A small goal about counters needs and can afford that.
    """

    def __init__(self, divides: bool = False) -> None:
        self._divides = divides
        self._quotients: dict[tuple[Term, int], str] = {}
        self._names: dict[Term, str] = {}
        self._spelled: dict[Term, Term] = {}  # those that stand for an equal term
        self._lines: list[str] = []
        self._functions: dict[tuple[object, ...], str] = {}
        self._count = 0

    def assume(self, condition: Term) -> None:
        self._assert(self._name(condition))

    def assume_any(self, conditions: Sequence[Term]) -> dict[Term, str]:
        """Gives for each a constant that is true only if it is. One of those is."""
        flags = {each: self._declare("", "Bool") for each in conditions}
        for condition, flag in flags.items():
            self._assert(f"(=> {flag} {self._name(condition)})")
        self._assert(f"(or {' '.join(flags.values())})")
        return flags

    def take_text(self) -> str:
        """What has been declared and asserted since the last call."""
        text, self._lines = "\n".join(self._lines), []
        return text

    def _assert(self, text: str) -> None:
        self._lines.append(f"(assert {text})")

    def _declare(self, domain: str, sort: str) -> str:
        self._lines.append(f"(declare-fun {(name := self._fresh())} ({domain}) {sort})")
        return name

    def _define(self, sort: str, text: str) -> str:
        self._lines.append(f"(define-fun {(name := self._fresh())} () {sort} {text})")
        return name

    def _fresh(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def _name(self, root: Term) -> str:
        names, pending = self._names, [root]
        while pending:
            term = pending[-1]
            if term not in names:
                if missing := [each for each in self._operands(term) if each not in names]:
                    pending += missing
                    continue
                names[term] = self._translate(term)
            pending.pop()
        return names[root]

    def _operands(self, term: Term) -> Sequence[Term]:
        if term.op == "add":
            return [atom for atom, _ in _addends(term)]
        if (same := _spelled_otherwise(term)) is not None:
            return [self._spelled.setdefault(term, same)]
        return term.args

    def _translate(self, term: Term) -> str:
        op, args, names = term.op, term.args, self._names
        if term.value is not None:
            return str(term.value) if term.width > 1 else ("false", "true")[term.value]
        if term in self._spelled:
            return names[self._spelled[term]]
        if op == "ite" or op in _LOGIC and term.width == 1:
            return self._define(_sort(term), f"({op} {' '.join([names[arg] for arg in args])})")
        if op == "add" or _is_scaled(term):
            return self._sum(term)
        if (exact := self._exactly(term)) is not None:
            return self._define(_sort(term), exact)
        return self._abstract(term)

    def _exactly(self, term: Term) -> str | None:
        op, args, number = term.op, term.args, self._number
        if op == "eq":
            return f"(= {number(args[0])} {number(args[1])})"
        if op in ("ult", "slt"):
            a, b = map(number if op == "ult" else self._signed, args)
            return f"(< {a} {b})"
        if op == "not":
            return f"(- {term.mask} {number(args[0])})"
        if op == "concat":
            return self._join(list(zip(args, term.param, strict=True)))
        if op == "sext":
            a, half = number(args[0]), 1 << args[0].width - 1
            return f"(ite (< {a} {half}) {a} (+ {a} {term.mask - args[0].mask}))"
        if op == "extract" and term.param == args[0].width - 1:
            return f"(>= {number(args[0])} {1 << term.param})"
        if op == "extract" and self._divides:
            low, high = (self._shifted(args[0], term.param + at) for at in (0, term.width))
            bits = f"(- {low} (* {term.mask + 1} {high}))"
            return bits if term.width > 1 else f"(= {bits} 1)"
        if op in ("udiv", "urem") and args[1].value:
            return f"({'div' if op == 'udiv' else 'mod'} {number(args[0])} {args[1].value})"
        if op == "mul_overflows" and args[1].value is not None:
            a, b = map(self._signed if term.param else number, args)
            least = -(1 << args[0].width - 1) if term.param else 0
            return f"(not (<= {_numeral(least)} (* {b} {a}) {least + args[0].mask}))"
        return None

    def _shifted(self, term: Term, amount: int) -> str:
        value, most = self._number(term), (term.mask ^ term.zeros) >> amount
        if not amount or not most:
            return value if not amount else "0"
        if (term, amount) not in self._quotients:
            self._quotients[term, amount] = name = self._declare("", "Int")
            self._assert(f"(<= 0 {name} {most})")
            self._assert(f"(<= 0 (- {value} (* {1 << amount} {name})) {(1 << amount) - 1})")
        return self._quotients[term, amount]

    def _sum(self, term: Term) -> str:
        parts, least, most = [], 0, 0
        for atom, factor in _addends(term):
            ends = (atom.ones, atom.mask ^ atom.zeros) if atom.value is None else (atom.signed,) * 2
            least += min(factor * each for each in ends)
            most += max(factor * each for each in ends)
            value = self._number(atom) if atom.value is None else _numeral(atom.signed)
            parts.append(value if factor == 1 else f"(* {_numeral(factor)} {value})")
        total, modulus = self._define(_sort(term), f"(+ 0 {' '.join(parts)})"), term.mask + 1
        least, most = least >> term.width, most >> term.width
        if most - least > _FEW_WRAPS:
            wraps = self._declare("", "Int")
            wrapped = self._define(_sort(term), f"(- {total} (* {modulus} {wraps}))")
            self._assert(f"(<= {_numeral(least)} {wraps} {_numeral(most)})")
            self._assert(f"(<= 0 {wrapped} {term.mask})")
            return wrapped
        text = f"(- {total} {_numeral(most * modulus)})"
        for wraps_ in range(most - 1, least - 1, -1):
            fits = f"(< {total} {_numeral((wraps_ + 1) * modulus)})"
            text = f"(ite {fits} (- {total} {_numeral(wraps_ * modulus)}) {text})"
        return self._define(_sort(term), text)

    def _abstract(self, term: Term) -> str:
        op, args = term.op, term.args
        name = self._declare("", _sort(term))
        if args:
            kind = term.name if op == "apply" else term.param
            signature = op, kind, term.width, *(arg.width for arg in args)
            if signature not in self._functions:
                self._functions[signature] = self._declare(" ".join(map(_sort, args)), _sort(term))
            operands = " ".join([self._names[arg] for arg in args])
            self._assert(f"(= {name} ({self._functions[signature]} {operands}))")
            if op in _COMMUTATIVE and self._divides:
                swapped = " ".join([self._names[arg] for arg in reversed(args)])
                self._assert(f"(= {name} ({self._functions[signature]} {swapped}))")
        if term.width > 1:
            self._assert(f"(<= {term.ones} {name} {term.mask ^ term.zeros})")
        result = name if term.width > 1 else f"(ite {name} 1 0)"
        for fact in _facts(term, result, *map(self._number, args)):
            self._assert(fact)
        return name

    def _number(self, term: Term) -> str:
        name = self._name(term)
        return name if term.width > 1 else f"(ite {name} 1 0)"

    def _signed(self, term: Term) -> str:
        if term.value is not None:
            return _numeral(term.signed)
        value, half = self._number(term), 1 << term.width - 1
        if term.zeros & half:
            return value
        return f"(ite (< {value} {half}) {value} (- {value} {2 * half}))"

    def _join(self, parts: Sequence[tuple[Term, int]]) -> str:
        return f"(+ {' '.join(f'(* {1 << low} {self._number(part)})' for part, low in parts)})"


def _facts(term: Term, result: str, a: str = "", b: str = "", *_: str) -> Iterator[str]:
    """What most proofs need to know of an operator."""
    if term.op == "extract":
        yield f"(=> (< {a} {1 << term.param}) (= {result} 0))"
        if not term.param:
            yield f"(=> (<= {a} {term.mask}) (= {result} {a}))"
    elif term.op == "xor":
        for zero, one, other in ((a, result, b), (b, result, a), (result, a, b)):
            yield f"(= (= {zero} 0) (= {one} {other}))"
    elif term.op == "and":
        yield f"(and (<= {result} {a}) (<= {result} {b}))"
        for ones, other in ((a, b), (b, a)):
            yield f"(=> (= {ones} {term.mask}) (= {result} {other}))"
    elif term.op == "or":
        yield f"(and (>= {result} {a}) (>= {result} {b}) (<= {result} (+ {a} {b})))"
    elif term.op in ("udiv", "lshr", "urem"):
        yield f"(or (= {b} 0) (<= {result} {a}))"
        if term.op == "urem":
            yield f"(or (= {b} 0) (< {result} {b}))"


def _addends(term: Term) -> list[tuple[Term, int]]:
    """A constant is added last, to a sum that other terms may share."""
    rest, constant = split_constant(term)
    if constant and rest is not None:
        return [(rest, 1), (term.args[-1], 1)]
    parts = term.args if term.op == "add" else (term,)
    return [(e.args[0], e.args[1].signed) if _is_scaled(e) else (e, 1) for e in parts]


def _is_scaled(term: Term) -> bool:
    return term.op == "mul" and term.args[1].value is not None


def _spelled_otherwise(term: Term) -> Term | None:
    if term.op in _LOWERED:
        return LOWERINGS[term.op](term, *term.args)
    if term.op in ("sdiv", "srem") and term.args[1].value and term.args[1].signed > 0:
        (a, b), divide = term.args, Term.udiv if term.op == "sdiv" else Term.urem
        return ite(a.sign(), -divide(-a, b), divide(a, b))
    if term.op != "extract":
        return None
    whole, low, width = term.args[0], term.param, term.width
    if whole.op == "ite":
        first, second = (arm.extract(low, width) for arm in whole.args[1:])
        return ite(whole.args[0], first, second)
    if whole.op in _LOGIC and low < whole.width - 1:
        return rebuild(whole, [arg.extract(low, width) for arg in whole.args])
    if not low and width <= _ALIGNMENT_BITS and (whole.op == "add" or _is_scaled(whole)):
        parts = [atom.trunc(width) * factor for atom, factor in _addends(whole)]
        return sum(parts[1:], parts[0])
    return None


def _numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _sort(term: Term) -> str:
    return "Int" if term.width > 1 else "Bool"
