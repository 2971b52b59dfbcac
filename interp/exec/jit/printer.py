"""Terms as Python expressions. This knows the term operators, and nothing of LLVM."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import partial, reduce

from interp.exec.jit import arithmetic as calc
from interp.exec.jit import reals
from interp.exec.jit.source import Source, between, negation
from interp.exec.jit.symbols import SMALL, Int, NotCompiled, Real, literal, range_of
from semantics.terms import FALSE, TRUE, Term, postorder, variable
from semantics.terms.concrete import EXACT, MEANING

_LONGEST = 240  # characters of one expression, which keeps it inside the limits of Python's parser
_EXACT = {"add_overflows": calc.add, "sub_overflows": calc.subtract, "mul_overflows": calc.multiply}
_SYMBOLS = {"and": "&", "or": "|", "xor": "^"}


class Printer:
    """For the terms of one instruction. It may add lines, which compute locals and nothing else."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.numbers: dict[Term, Int] = {}
        self.reals: dict[Term, str] = {}
        self.settled: dict[Term, bool] = {}  # conditions that the code has checked
        self.expects_small = False  # so an exact result is held to a range that is quick to test
        self._mentions: Counter[Term] = Counter()

    def variable(self, symbol: Int | Real, width: int) -> Term:
        term = variable(str(len(self.numbers) + len(self.reals)), width)
        if isinstance(symbol, Real):
            self.reals[term] = symbol.text
        else:
            self.numbers[term] = symbol
        return term

    def prepare(self, roots: Iterable[Term]) -> None:
        """Gives a local to each operand that these terms mention more than once."""
        roots = list(roots)
        self._mentions.update(roots)
        self._mentions.update(arg for term in postorder(roots) for arg in term.args)
        for term, number in self.numbers.items():
            if self._mentions[term] > 1:
                self.numbers[term] = self.source.atom(number)
        for term, text in self.reals.items():
            if self._mentions[term] > 1:
                self.reals[term] = self.source.named(text)

    def forbid(self, condition: Term) -> None:
        """Leaves where the condition holds."""
        if condition is FALSE or self.settled.get(condition) is False:
            return
        if condition.op == "or":
            for part in sorted(condition.args, key=_checks_sign, reverse=True):
                self.forbid(part)
        elif condition.op in EXACT:
            # The exact result is in range from here on, so the wrapped one needs no wrapping.
            a, b = condition.args
            exact, (low, high) = self._exact(condition), range_of(a.width, condition.param)
            if self.expects_small and not exact.lies_in(low, high):
                low, high = 0, min(high, SMALL)
            exact = self.source.confine(exact, low, high)
            result = EXACT[condition.op](a, b)  # type: ignore[arg-type]
            if isinstance(result, Term):
                self.numbers.setdefault(result, exact)
        else:
            self.source.forbid(self.number(condition))
        self.settled[condition], self.settled[~condition] = False, True

    def number(self, term: Term) -> Int:
        if term.value is not None:
            return literal(term.value if term.width == 1 else term.signed)
        if (found := self.numbers.get(term)) is None:
            found = self._condition(term) if term.width == 1 else self._wide(term)
            if found.high - found.low >> 2 * term.width + 2:
                found = calc.wrapped(self.source, found, term.width, signed=False)
            if self._mentions[term] > 1 or len(found.text) > _LONGEST:
                found = self.source.atom(found)
            self.numbers[term] = found
        return self.source.facts.narrowed(found)

    def form(self, term: Term, signed: bool) -> Int:
        return calc.wrapped(self.source, self.number(term), term.width, signed)

    def generic(self, term: Term) -> Int:
        """By the definition that every back end is held to."""
        if term.op not in MEANING:
            raise NotCompiled
        meaning = self.source.constant(partial(MEANING[term.op], term))
        operands = ", ".join(self.form(arg, signed=False).text for arg in term.args)
        return Int(f"({meaning}({operands}) & {literal(term.mask).text})", 0, term.mask)

    def _condition(self, term: Term) -> Int:
        op, args = term.op, term.args
        if term in self.settled:
            return literal(self.settled[term] & 1)
        if (found := reals.condition(self, term)) is not None:
            return found
        if op == "not":
            return negation(self.number(args[0]))
        if op in ("and", "or"):
            return (calc.both if op == "and" else calc.either)(*map(self.number, args))
        if op == "xor":
            return negation(calc.equal(*map(self.number, args)))
        if op == "ite":
            return calc.choose(*map(self.number, args))
        if op == "eq":
            return self._fits(*args) or self._fits(*args[::-1]) or calc.equal(*self._alike(*args))
        if op in ("ult", "slt"):
            return self._less(args[0], args[1], signed=op == "slt")
        if op == "extract":
            return self._bit(args[0], term.param)
        if op in EXACT:
            exact = self.source.atom(self._exact(term))
            return negation(between(exact, *range_of(args[0].width, term.param)))
        return self.generic(term)

    def _wide(self, term: Term) -> Int:
        op, args = term.op, term.args
        if (found := reals.number(self, term)) is not None:
            return found
        if op == "add":
            return self._sum(args)
        if op == "mul":
            return calc.multiply(*(self._modest(arg) for arg in args))
        if op in _SYMBOLS:
            return calc.bitwise(_SYMBOLS[op], *self._beside(*args))
        if op == "not":
            return calc.invert(self.number(args[0]))
        if op == "ite":
            return calc.choose(self.number(args[0]), *self._beside(*args[1:]))
        if op == "extract":
            return calc.shift_right(self.number(args[0]), literal(term.param))
        if op == "sext":
            inner = self.form(args[0], signed=True)
            return calc.subtract(literal(0), inner) if args[0].width == 1 else inner
        if op == "concat":
            return self._joined(term)
        if op in ("shl", "lshr", "ashr"):
            return self._shifted(term)
        if op in ("udiv", "urem", "sdiv", "srem") and self._is_never_zero(args[1]):
            return self._divided(term)
        if op == "popcount":
            return Int(f"({self.form(args[0], False).text}).bit_count()", 0, term.width)
        return self.generic(term)

    def _exact(self, overflow: Term) -> Int:
        a, b = overflow.args
        if a.width == 1:
            raise NotCompiled
        return _EXACT[overflow.op](self.form(a, overflow.param), self.form(b, overflow.param))

    def _sum(self, parts: tuple[Term, ...]) -> Int:
        total = literal(0)
        for part in sorted(parts, key=_is_negation):
            if _is_negation(part):
                total = calc.subtract(total, self.number(part.args[0]))
            else:
                total = calc.add(total, self.number(part))
        return total

    def _modest(self, term: Term) -> Int:
        number = self.number(term)
        return self.form(term, False) if number.high - number.low >> term.width + 2 else number

    def _beside(self, a: Term, b: Term) -> tuple[Int, Int]:
        """Both, with a constant in the form that the other has."""
        first, second = self.number(a), self.number(b)
        if b.value is not None and first.low >= 0 and first.high >> a.width - 1:
            return first, literal(b.value)
        if a.value is not None and second.low >= 0 and second.high >> b.width - 1:
            return literal(a.value), second
        return first, second

    def _alike(self, a: Term, b: Term) -> tuple[Int, Int]:
        """Both in one form, with as few conversions as will do."""
        numbers = [self.number(each) for each in (a, b) if each.value is None]
        signed = all(each.lies_in(*range_of(a.width, True)) for each in numbers)
        return self.form(a, signed), self.form(b, signed)

    def _fits(self, extended: Term, whole: Term) -> Int | None:
        """Whether a number is the extension of its own low bits, as a test of its range."""
        is_zext = (
            extended.op == "concat" and len(extended.args) == 2 and extended.args[1].value == 0
        )
        if not is_zext and extended.op != "sext":
            return None
        low = extended.args[0]
        if low.op != "extract" or low.param or low.args[0] is not whole or low.width == 1:
            return None
        signed = not is_zext or self.number(whole).lies_in(*range_of(whole.width, True))
        return between(
            self.source.atom(self.form(whole, signed)), *range_of(low.width, not is_zext)
        )

    def _less(self, a: Term, b: Term, signed: bool) -> Int:
        positive = 0, a.mask >> 1
        if not signed and b.value is not None and self.number(b).lies_in(*positive):
            number = self.number(a)
            if number.lies_in(*range_of(a.width, True)):
                return between(self.source.atom(number), 0, b.value - 1)
        return calc.less(self.form(a, signed), self.form(b, signed))

    def _bit(self, whole: Term, position: int) -> Int:
        number = self.number(whole)
        if number.lies_in(-1 << position, (1 << position) - 1):
            return calc.less(number, literal(0))
        if number.lies_in(0, (2 << position) - 1):
            return calc.less(literal((1 << position) - 1), number)
        return calc.bitwise("&", calc.shift_right(number, literal(position)), literal(1))

    def _joined(self, term: Term) -> Int:
        parts = []
        for part, start in zip(term.args, term.param, strict=True):
            is_top = part is term.args[-1]
            if part.op == "extract" and part.param == start > 0:  # these bits stay where they are
                mask = literal((-1 if is_top else part.mask) << start)
                parts.append(calc.bitwise("&", self.number(part.args[0]), mask))
            else:
                number = self.number(part) if is_top else self.form(part, signed=False)
                parts.append(calc.multiply(number, literal(1 << start)))
        return reduce(lambda a, b: self._short(calc.add(a, b)), parts)

    def _short(self, number: Int) -> Int:
        return self.source.atom(number) if len(number.text) > _LONGEST else number

    def _shifted(self, term: Term) -> Int:
        shifted, by = term.args
        amount = self.form(by, signed=False)
        if amount.high >= term.width and not self.settled.get(by.ult(term.width)):
            amount = self.source.atom(amount)
            text = f"({amount.text} if {amount.text} < {term.width} else {term.width})"
            amount = Int(text, min(amount.low, term.width), term.width)
        elif amount.high >= term.width:
            amount = Int(amount.text, 0, term.width)
        if term.op == "shl":
            return calc.shift_left(self._modest(shifted), amount)
        return calc.shift_right(self.form(shifted, signed=term.op == "ashr"), amount)

    def _is_never_zero(self, divisor: Term) -> bool:
        is_zero = divisor.eq(0)
        return is_zero is FALSE or is_zero is not TRUE and self.settled.get(is_zero) is False

    def _divided(self, term: Term) -> Int:
        a, b = (self.form(arg, signed=term.op[0] == "s") for arg in term.args)
        if b.value == 0:  # the check of the divisor always leaves
            return literal(0)
        is_quotient = term.op.endswith("div")
        if a.low >= 0 and b.low >= 0:
            return calc.floor_divide(a, b) if is_quotient else calc.remainder(a, b)
        return calc.towards_zero(self.source.atom(a), self.source.atom(b), is_quotient)


def _is_negation(term: Term) -> bool:
    return term.op == "mul" and term.args[1].value == term.mask


def _checks_sign(condition: Term) -> bool:
    """Such a check comes first, since it often leaves the others nothing to do."""
    return condition.op == "extract" or condition.op in EXACT and bool(condition.param)
