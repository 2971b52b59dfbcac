"""The term itself. Its methods fold constants, and hand all else to the simplifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import lru_cache
from types import MethodType
from typing import Any, NoReturn
from weakref import ref
from zlib import crc32

INPUT, CHOICE, UNDEF = 1, 2, 4
ANY_KIND = INPUT | CHOICE | UNDEF
# How many levels a rewrite may descend. It bounds the work for one node, and the Python stack.
FUEL = 4

_SIZE_CEILING = 1 << 60
_new = object.__new__


class TermBuilder:
    """The simplifying constructors of terms that are not constant.

    Their rules build terms in turn, with each other and with Term's operators. They meet in this
    table, which `simplifier` fills, so that no module has to import one that imports it.
    """

    add: Callable[[Term, Term], Term]
    subtract: Callable[[Term, Term], Term]
    multiply: Callable[[Term, Term], Term]
    product: Callable[[Term, Term], Term]
    shift: Callable[[str, Term, Term], Term]
    divide: Callable[[str, Term, Term], Term]
    count: Callable[[str, Term], Term]
    overflows: Callable[[str, Term, Term, bool], Term]
    not_: Callable[[Term], Term]
    bitwise: dict[str, Callable[[Term, Term, int], Term]]
    and_: Callable[[Term, Term], Term]
    or_: Callable[[Term, Term], Term]
    xor: Callable[[Term, Term], Term]
    ite: Callable[[Term, Term, Term, int], Term]
    eq: Callable[[Term, Term], Term]
    ult: Callable[[Term, Term], Term]
    slt: Callable[[Term, Term], Term]
    extract: Callable[[Term, int, int], Term]
    sext: Callable[[Term, int], Term]
    concat: Callable[[Iterable[Term]], Term]


build = TermBuilder()
# Called now and then while nodes are made. It may raise, which is how a time limit holds anywhere.
interrupt: ContextVar[Callable[[], None]] = ContextVar("interrupt", default=lambda: None)


class Term:
    """A bit vector. A condition is one bit wide.

    `size` is at least the term's depth, and at least the number of its nodes that hold undef,
    which is what each use has to copy. Only those nodes count again where they are shared.
    """

    __slots__ = ("mask", "value", "width")

    width: int
    mask: int  # all ones
    value: int | None
    op: str
    args: tuple[Term, ...]
    param: Any
    zeros: int
    ones: int
    kinds: int
    size: int
    digest: int  # a hash of the structure, the same in every process

    @property
    def signed(self) -> int:
        value = self.value
        assert value is not None
        return value - self.mask - 1 if value >> self.width - 1 else value

    @property
    def name(self) -> str:
        return str(self.param[0])

    @property
    def hint(self) -> tuple[int, ...] | None:
        return self.param[2] or None

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth value; compare it with TRUE or FALSE")

    def __repr__(self) -> str:
        return _show(self, 5)

    def __add__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            if self.value is not None:
                return _like(self, self.value + other)
            other = _like(self, other)
        elif self.value is not None and other.value is not None:
            return _like(self, self.value + other.value)
        return build.add(self, other)

    def __sub__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            other = _like(self, other)
        if self.value is not None and other.value is not None:
            return _like(self, self.value - other.value)
        return build.subtract(self, other)

    def __rsub__(self, other: int) -> Term:
        return _like(self, other) - self

    def __neg__(self) -> Term:
        return _like(self, 0) - self

    def __mul__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            other = _like(self, other)
        if self.value is not None and other.value is not None:
            return _like(self, self.value * other.value)
        return build.multiply(self, other)

    def __and__(self, other: Term | int) -> Term:
        if other is False or other is FALSE:
            return FALSE if self.width == 1 else _like(self, 0)
        if isinstance(other, int):
            other = _like(self, other)
        if self.value is not None and other.value is not None:
            return _like(self, self.value & other.value)
        return build.and_(self, other)

    def __or__(self, other: Term | int) -> Term:
        if other is FALSE or other is False:
            return self
        if isinstance(other, int):
            other = _like(self, other)
        if self.value is not None and other.value is not None:
            return _like(self, self.value | other.value)
        return build.or_(self, other)

    def __xor__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            other = _like(self, other)
        if self.value is not None and other.value is not None:
            return _like(self, self.value ^ other.value)
        return build.xor(self, other)

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __invert__(self) -> Term:
        return build.not_(self) if self.value is None else _like(self, ~self.value)

    def __lshift__(self, other: Term | int) -> Term:
        amount = other & self.mask if isinstance(other, int) else other.value
        if self.value is not None and amount is not None:
            return _like(self, self.value << amount if amount < self.width else 0)
        return build.shift("shl", self, _coerce(self, other))

    def __rlshift__(self, other: int) -> Term:
        return _like(self, other) << self

    def lshr(self, other: Term | int) -> Term:
        amount = other & self.mask if isinstance(other, int) else other.value
        if self.value is not None and amount is not None:
            return _like(self, self.value >> amount)
        return build.shift("lshr", self, _coerce(self, other))

    def ashr(self, other: Term | int) -> Term:
        amount = other & self.mask if isinstance(other, int) else other.value
        if self.value is not None and amount is not None:
            return _like(self, self.signed >> amount)
        return build.shift("ashr", self, _coerce(self, other))

    def udiv(self, other: Term | int) -> Term:
        return build.divide("udiv", self, _coerce(self, other))

    def sdiv(self, other: Term | int) -> Term:
        return build.divide("sdiv", self, _coerce(self, other))

    def urem(self, other: Term | int) -> Term:
        return build.divide("urem", self, _coerce(self, other))

    def srem(self, other: Term | int) -> Term:
        return build.divide("srem", self, _coerce(self, other))

    def eq(self, other: Term | int) -> Term:
        value = other & self.mask if isinstance(other, int) else other.value
        if self.value is not None and value is not None:
            return TRUE if self.value == value else FALSE
        return build.eq(self, _coerce(self, other))

    def ne(self, other: Term | int) -> Term:
        value = other & self.mask if isinstance(other, int) else other.value
        if self.value is not None and value is not None:
            return FALSE if self.value == value else TRUE
        return ~build.eq(self, _coerce(self, other))

    def ult(self, other: Term | int) -> Term:
        value = other & self.mask if isinstance(other, int) else other.value
        if self.value is not None and value is not None:
            return TRUE if self.value < value else FALSE
        return build.ult(self, _coerce(self, other))

    def ugt(self, other: Term | int) -> Term:
        value = other & self.mask if isinstance(other, int) else other.value
        if self.value is not None and value is not None:
            return TRUE if self.value > value else FALSE
        return build.ult(_coerce(self, other), self)

    def ule(self, other: Term | int) -> Term:
        above = self.ugt(other)
        return TRUE if above is FALSE else ~above

    def uge(self, other: Term | int) -> Term:
        below = self.ult(other)
        return FALSE if below is TRUE else ~below

    def slt(self, other: Term | int) -> Term:
        return build.slt(self, _coerce(self, other))

    def sgt(self, other: Term | int) -> Term:
        return build.slt(_coerce(self, other), self)

    def sle(self, other: Term | int) -> Term:
        return ~build.slt(_coerce(self, other), self)

    def sge(self, other: Term | int) -> Term:
        return ~build.slt(self, _coerce(self, other))

    def extract(self, low: int, width: int) -> Term:
        assert low >= 0 and 0 < width <= self.width - low
        if self.value is not None:
            return const(width, self.value >> low)
        return build.extract(self, low, width)

    def trunc(self, width: int) -> Term:
        return self if width == self.width else self.extract(0, width)

    def zext(self, width: int) -> Term:
        if width == self.width:
            return self
        assert width > self.width
        if self.value is not None:
            return const(width, self.value)
        if low := self._low_addend():
            return (self - low).zext(width) + low
        return build.concat((self, const(width - self.width, 0)))

    def sext(self, width: int) -> Term:
        if width == self.width:
            return self
        assert width > self.width
        if low := self._low_addend():
            return (self - low).sext(width) + low
        return build.sext(self, width) if self.value is None else const(width, self.signed)

    def _low_addend(self) -> int:
        """The constant of a sum, if it only fills low bits that are zero, as in `4 * i + 1`."""
        low = self.args[1].value if self.op == "add" and len(self.args) == 2 else None
        if not low or low.bit_length() >= self.width:
            return 0
        return 0 if ~self.args[0].zeros & (1 << low.bit_length()) - 1 else low

    def resize(self, width: int) -> Term:
        return self.zext(width) if width >= self.width else self.extract(0, width)

    def any(self) -> Term:
        return self if self.width == 1 else self.ne(0)

    def all(self) -> Term:
        return self if self.width == 1 else self.eq(-1)

    def sign(self) -> Term:
        return self.extract(self.width - 1, 1)

    def popcount(self) -> Term:
        return build.count("popcount", self)

    def leading_zeros(self) -> Term:
        return build.count("leading_zeros", self)

    def trailing_zeros(self) -> Term:
        return build.count("trailing_zeros", self)

    def add_overflows(self, other: Term | int, signed: bool) -> Term:
        return build.overflows("add_overflows", self, _coerce(self, other), signed)

    def sub_overflows(self, other: Term | int, signed: bool) -> Term:
        return build.overflows("sub_overflows", self, _coerce(self, other), signed)

    def mul_overflows(self, other: Term | int, signed: bool) -> Term:
        return build.overflows("mul_overflows", self, _coerce(self, other), signed)


class _Constant(Term):
    """Stores as little as it can, since running a program makes little else."""

    __slots__ = ()

    value: int
    op, args, param, kinds, size = "const", (), None, 0, 1

    @property
    def zeros(self) -> int:  # type: ignore[override]
        return self.value ^ self.mask

    @property
    def ones(self) -> int:  # type: ignore[override]
        return self.value

    @property
    def digest(self) -> int:  # type: ignore[override]
        return hash((self.width, self.value, self.value.bit_length()))

    def __reduce__(self) -> tuple[Callable[..., Term], tuple[object, ...]]:
        return const, (self.width, self.value)


class _Node(Term):
    __slots__ = ("__weakref__", "args", "digest", "kinds", "ones", "op", "param", "size", "zeros")

    def __reduce__(self) -> tuple[Callable[..., Term], tuple[object, ...]]:
        return node, (self.op, self.width, self.args, self.param, self.zeros, self.ones)


def _bit(value: int) -> Term:
    term = _new(_Constant)
    term.width, term.mask, term.value = 1, 1, value
    return term


FALSE, TRUE = _bit(0), _bit(1)


def const(width: int, value: int) -> Term:
    if width == 1:
        return TRUE if value & 1 else FALSE
    term = _new(_Constant)
    term.width = width
    term.mask = mask = (1 << width) - 1
    term.value = value & mask
    return term


def _like(model: Term, value: int) -> Term:
    mask = model.mask
    if mask == 1:
        return TRUE if value & 1 else FALSE
    term = _new(_Constant)
    term.width = model.width
    term.mask = mask
    term.value = value & mask
    return term


def _coerce(model: Term, other: Term | int) -> Term:
    if isinstance(other, int):
        return _like(model, other)
    assert model.width == other.width
    return other


def same(a: Term, b: Term) -> bool:
    return a is b or (a.value is not None and a.value == b.value and a.width == b.width)


_interned: dict[tuple[object, ...], ref[Term]] = {}
_forget = _interned.pop


@lru_cache(maxsize=1 << 13)
def _salt(op: str, param: object) -> int:
    """Python's own hashes of strings and of None differ from process to process."""
    return crc32(f"{op}{param[0] if isinstance(param, tuple) else param}".encode(errors="replace"))


def node(
    op: str, width: int, args: tuple[Term, ...], param: Any = None, zeros: int = 0, ones: int = 0
) -> Term:
    """The one node of this structure, or a constant if all its bits are known."""
    mask = (1 << width) - 1
    if zeros | ones == mask:
        return const(width, ones)
    key: tuple[object, ...] = (op, width, param, *args)
    for arg in args:
        if arg.value is not None:  # constants are not shared, so they go by value
            key = (op, width, param, *[a if a.value is None else (a.width, a.value) for a in args])
            break
    entry = _interned.get(key)
    if entry is not None and (found := entry()) is not None:
        return found
    kinds = param[1] if op == "var" or op == "apply" else 0
    digest = _salt(op, param) + width
    copied = deepest = 0
    for arg in args:
        kinds |= arg.kinds
        digest = hash((digest, arg.digest))
        if arg.kinds & UNDEF:
            copied += arg.size
        elif arg.size > deepest:
            deepest = arg.size
    if not digest & 0x3FF:
        interrupt.get()()
    term = _new(_Node)
    term.width, term.mask, term.value = width, mask, None
    term.op, term.args, term.param = op, args, param
    term.zeros, term.ones = zeros, ones
    term.kinds, term.digest = kinds, digest
    term.size = 1 + deepest + copied if copied < _SIZE_CEILING else _SIZE_CEILING
    # The callback runs no Python code, in which a Ctrl-C would be swallowed. A method is one
    # object for the collector to visit, where a partial is three.
    _interned[key] = ref(term, MethodType(_forget, key))
    return term


def variable(name: str, width: int, kind: int = INPUT, hint: tuple[int, ...] | None = None) -> Term:
    """An unknown. Within one question, a name must stand for one variable or one function.

    `hint` has the values that sampling should mostly draw from, simplest first.
    """
    return node("var", width, (), (name, kind, hint))


def apply(name: str, width: int, args: Iterable[Term], hint: tuple[int, ...] | None = None) -> Term:
    """The result of an unknown function, which is part of the input."""
    return node("apply", width, tuple(args), (name, INPUT, hint))


def _show(term: Term, depth: int) -> str:
    if term.value is not None:
        return f"{term.value:#x}:{term.width}"
    if term.op == "var":
        return term.name
    head = term.name if term.op == "apply" else term.op
    if term.op == "extract":
        head += f"[{term.param}+{term.width}]"
    inside = ", ".join(_show(arg, depth - 1) for arg in term.args[:8]) if depth else "..."
    return f"{head}({inside}{', ...' if depth and len(term.args) > 8 else ''})"
