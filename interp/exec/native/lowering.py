"""Terms as LLVM instructions. None of them has UB or makes poison, whatever its operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from semantics.terms import FALSE, Term
from semantics.terms.floats import is_nan
from semantics.terms.lowering import LOWERINGS
from semantics.terms.softfloat import DOUBLE, FLOAT, Format

Word: TypeAlias = int | str  # a constant, or the name of an LLVM value

_FLOAT_TYPES = {FLOAT: "float", DOUBLE: "double"}
_MACHINE_BITS = 64  # LLVM divides and converts anything wider by calling a library
_COUNTS = {"popcount": "ctpop", "leading_zeros": "ctlz", "trailing_zeros": "cttz"}
_ROUNDINGS = {
    "nearest-even": "rint",
    "nearest-away": "round",
    "up": "ceil",
    "down": "floor",
    "zero": "trunc",
}


class NoFastPath(Exception):
    """Native code leaves this instruction to the stepping machine."""


@dataclass(frozen=True, slots=True)
class Template:
    """Straight-line code. `{n}` in it is the nth of the inputs followed by the lines' results.

    The results are right unless one of the guards is true.
    """

    lines: tuple[str, ...]
    results: tuple[Word, ...]
    guards: tuple[Word, ...]


def lower(inputs: Sequence[Term], results: Sequence[Term], guards: Sequence[Term]) -> Template:
    """`inputs` are the variables. An applied function is the runtime's function of that name."""
    lowering = _Lowering(inputs)
    words = tuple(lowering.word(each) for each in results)
    lowering.guards += [lowering.word(each) for each in guards if each is not FALSE]
    return Template(tuple(lowering.lines), words, tuple(lowering.guards))


class _Lowering:
    def __init__(self, inputs: Sequence[Term]) -> None:
        self.words: dict[Term, Word] = {each: f"{{{at}}}" for at, each in enumerate(inputs)}
        self.first = len(inputs)
        self.lines: list[str] = []
        self.guards: list[Word] = []
        self.floats: dict[Word, str] = {}  # the float that some bits were cast from

    def word(self, root: Term) -> Word:
        pending = [root]
        while pending:
            term = pending[-1]
            if term.value is None and term not in self.words:
                args = term.args
                if missing := [a for a in args if a.value is None and a not in self.words]:
                    pending += missing
                    continue
                self.words[term] = self._node(term, *map(self._known, args))
            pending.pop()
        return self._known(root)

    def _known(self, term: Term) -> Word:
        return self.words[term] if term.value is None else term.value

    def line(self, text: str) -> str:
        self.lines.append(text)
        return f"{{{self.first + len(self.lines) - 1}}}"

    def _node(self, term: Term, *args: Word) -> Word:
        method: Callable[..., Word] | None = getattr(self, f"_{term.op}", None)
        if method is not None:
            return method(term, *args)
        if term.op in LOWERINGS:
            return self.word(LOWERINGS[term.op](term, *term.args))
        raise NoFastPath

    def _binary(self, term: Term, first: Word, *rest: Word) -> Word:
        for each in rest:
            first = self.line(f"{term.op} i{term.width} {first}, {each}")
        return first

    _mul = _and = _or = _xor = _binary

    def _add(self, term: Term, *args: Word) -> Word:
        total, subtracted = None, []
        for arg, word in zip(term.args, args, strict=True):
            if arg.op == "mul" and arg.args[1].value == arg.mask:
                subtracted.append(self._known(arg.args[0]))
            else:
                total = word if total is None else self.line(f"add i{term.width} {total}, {word}")
        for word in subtracted:
            total = self.line(f"sub i{term.width} {total or 0}, {word}")
        assert total is not None
        return total

    def _not(self, term: Term, a: Word) -> Word:
        return self.line(f"xor i{term.width} {a}, -1")

    def _shift(self, term: Term, a: Word, amount: Word) -> Word:
        type, width, by = f"i{term.width}", term.width, term.args[1]
        if by.mask & ~by.zeros < width:
            return self.line(f"{term.op} {type} {a}, {amount}")
        fits = self.line(f"icmp ult {type} {amount}, {width}")
        if term.op == "ashr":
            amount = self.line(f"select i1 {fits}, {type} {amount}, {type} {width - 1}")
            return self.line(f"ashr {type} {a}, {amount}")
        shifted = self.line(f"{term.op} {type} {a}, {amount}")
        return self.line(f"select i1 {fits}, {type} {shifted}, {type} 0")

    _shl = _lshr = _ashr = _shift

    def _compare(self, term: Term, a: Word, b: Word) -> Word:
        return self.line(f"icmp {term.op} i{term.args[0].width} {a}, {b}")

    _eq = _ult = _slt = _compare

    def _ite(self, term: Term, condition: Word, a: Word, b: Word) -> Word:
        if isinstance(condition, int):
            return a if condition else b
        return self.line(f"select i1 {condition}, i{term.width} {a}, i{term.width} {b}")

    def _extract(self, term: Term, a: Word) -> Word:
        type = f"i{term.args[0].width}"
        if term.param:
            a = self.line(f"lshr {type} {a}, {term.param}")
        return self.line(f"trunc {type} {a} to i{term.width}")

    def _sext(self, term: Term, a: Word) -> Word:
        return self.line(f"sext i{term.args[0].width} {a} to i{term.width}")

    def _concat(self, term: Term, *parts: Word) -> Word:
        type, joined, fixed = f"i{term.width}", None, 0
        for part, word, start in zip(term.args, parts, term.param, strict=True):
            if isinstance(word, int):
                fixed |= word << start
                continue
            if part.op == "extract" and part.args[0].width == term.width:
                word, distance = self._known(part.args[0]), start - part.param
                if distance:
                    shift = "shl" if distance > 0 else "lshr"
                    word = self.line(f"{shift} {type} {word}, {abs(distance)}")
                kept = term.mask << distance & term.mask if distance > 0 else term.mask >> -distance
                if kept != part.mask << start:
                    word = self.line(f"and {type} {word}, {part.mask << start}")
            else:
                word = self.line(f"zext i{part.width} {word} to {type}")
                word = self.line(f"shl {type} {word}, {start}") if start else word
            joined = word if joined is None else self.line(f"or {type} {joined}, {word}")
        if joined is None:
            return fixed
        return self.line(f"or {type} {joined}, {fixed}") if fixed else joined

    def _divide(self, term: Term, a: Word, b: Word) -> Word:
        type, signed = f"i{term.width}", term.op[0] == "s"
        if term.width > _MACHINE_BITS:
            raise NoFastPath
        if not isinstance(b, int) or b == 0 or signed and b == term.mask:
            traps = self.line(f"icmp eq {type} {b}, 0")
            if signed:
                dividend, divisor = term.args
                overflows = self.word(dividend.eq(1 << term.width - 1) & divisor.all())
                traps = self.line(f"or i1 {traps}, {overflows}")
            self.guards.append(traps)
            if term.width == 1:  # the only divisor is -1
                return a if term.op.endswith("div") else 0
            b = self.line(f"select i1 {traps}, {type} 1, {type} {b}")
        return self.line(f"{term.op} {type} {a}, {b}")

    _udiv = _urem = _sdiv = _srem = _divide

    def _count(self, term: Term, a: Word) -> Word:
        type, rest = f"i{term.width}", "" if term.op == "popcount" else ", i1 0"
        return self.line(f"call {type} @llvm.{_COUNTS[term.op]}.{type}({type} {a}{rest})")

    _popcount = _leading_zeros = _trailing_zeros = _count

    def _overflows(self, term: Term, a: Word, b: Word) -> Word:
        width, (x, y) = term.args[0].width, term.args
        type = f"i{width}"
        if term.op == "mul_overflows" and y.value is not None and y.signed > 0:
            top = (1 << width - bool(term.param)) - 1
            low = (top + 1) // y.value if term.param else 0
            return self.word((x + low).ugt(top // y.value + low))
        if width not in (8, 16, 32, 64):
            return self.word(LOWERINGS[term.op](term, x, y))
        name, pair = f"{'s' if term.param else 'u'}{term.op[:3]}", f"{{{{{type}, i1}}}}"
        both = self.line(f"call {pair} @llvm.{name}.with.overflow.{type}({type} {a}, {type} {b})")
        return self.line(f"extractvalue {pair} {both}, 1")

    _add_overflows = _sub_overflows = _mul_overflows = _overflows

    def _apply(self, term: Term, *args: Word) -> Word:
        given = ", ".join(f"i{a.width} {word}" for a, word in zip(term.args, args, strict=True))
        return self.line(f"call i{term.width} @{term.name}({given})")

    def _as_float(self, fmt: Format, bits: Word) -> str:
        """With its type."""
        type = _float_type(fmt)
        return (
            f"{type} {self.floats.get(bits) or self.line(f'bitcast i{fmt.bits} {bits} to {type}')}"
        )

    def _as_bits(self, term: Term, fmt: Format, text: str, may_be_nan: bool = True) -> Word:
        """Which NaN hardware gives is not the rules' choice, so a NaN fails a guard."""
        type, value = _float_type(fmt), self.line(text)
        if may_be_nan:
            self.guards.append(self.line(f"fcmp uno {type} {value}, {value}"))
        if (test := is_nan(fmt, term)).value is None:
            self.words[test] = 0
        bits = self.line(f"bitcast {type} {value} to i{fmt.bits}")
        self.floats[bits] = value
        return bits

    def _float_binary(self, term: Term, a: Word, b: Word) -> Word:
        fmt = term.param[0]
        left, right = self._as_float(fmt, a), self._as_float(fmt, b).split()[1]
        return self._as_bits(term, fmt, f"{term.op} {left}, {right}")

    _fadd = _fmul = _fdiv = _frem = _float_binary

    def _float_call(self, term: Term, *args: Word) -> Word:
        fmt = term.param[0]
        name = {"fma": "fma", "fsqrt": "sqrt"}.get(term.op) or _ROUNDINGS[term.param[1]]
        given = ", ".join(self._as_float(fmt, each) for each in args)
        return self._as_bits(
            term, fmt, f"call {_float_type(fmt)} @llvm.{name}.f{fmt.bits}({given})"
        )

    _fma = _fsqrt = _fround = _float_call

    def _fconvert(self, term: Term, a: Word) -> Word:
        source, target = term.param
        if source == target:
            raise NoFastPath
        cast = "fpext" if source.bits < target.bits else "fptrunc"
        text = f"{cast} {self._as_float(source, a)} to {_float_type(target)}"
        return self._as_bits(term, target, text)

    def _from_int(self, term: Term, a: Word) -> Word:
        fmt, width, signed = term.param
        if width > _MACHINE_BITS:
            raise NoFastPath
        text = f"{'s' if signed else 'u'}itofp i{width} {a} to {_float_type(fmt)}"
        return self._as_bits(term, fmt, text, may_be_nan=False)

    def _to_int(self, term: Term, a: Word) -> Word:
        fmt, width, signed = term.param
        if width > _MACHINE_BITS:
            raise NoFastPath
        fits = self.word(LOWERINGS["fits_int"](term, *term.args))
        whole = self.line(f"fpto{'s' if signed else 'u'}i {self._as_float(fmt, a)} to i{width}")
        return self.line(f"select i1 {fits}, i{width} {whole}, i{width} 0")

    def _float_compare(self, term: Term, a: Word, b: Word) -> Word:
        fmt = term.param[0]
        if fmt not in _FLOAT_TYPES:
            return self.word(LOWERINGS[term.op](term, *term.args))
        left, right = self._as_float(fmt, a), self._as_float(fmt, b).split()[1]
        return self.line(f"fcmp o{term.op[1:]} {left}, {right}")

    _feq = _flt = _float_compare


def _float_type(fmt: Format) -> str:
    if fmt not in _FLOAT_TYPES:
        raise NoFastPath
    return _FLOAT_TYPES[fmt]
