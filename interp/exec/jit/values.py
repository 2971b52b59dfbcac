"""The symbols of operands, and the forms that a value takes where paths meet."""

from __future__ import annotations

from dataclasses import replace

from interp.exec.jit.arithmetic import wrapped
from interp.exec.jit.profile import Profile
from interp.exec.jit.reals import text_of
from interp.exec.jit.source import Source
from interp.exec.jit.symbols import (
    SMALL,
    Int,
    NotCompiled,
    Opaque,
    Ptr,
    Real,
    Symbol,
    Symbols,
    literal,
    packed,
    range_of,
)
from interp.exec.plain import UNDEF, Box, Loose, has_plain_form, is_real, loosen
from interp.ir import Aggregate, Expression, Keyword, Local, Operand, Splat
from interp.machine.operands import value_of
from semantics.encoding import leaf_types
from semantics.errors import LimitReached, Unsupported
from semantics.types import PTR, IntType, Type, member_types
from semantics.values import leaves

LAST_ADDRESS = (1 << 64) - 1


class Values:
    def __init__(self, source: Source, profile: Profile) -> None:
        self.source, self.profile = source, profile
        self.world, self.machine, self.layout = profile.world, profile.world.machine, profile.layout
        self.registers: dict[str, Symbols] = {}

    def of(self, operand: Operand, has_run: bool = False) -> Symbols:
        """`has_run` says that the machine has evaluated it, so doing that again has no effect."""
        if isinstance(operand, Local):
            return self.registers[operand.name]
        if isinstance(operand, Aggregate):
            return [leaf for member in operand.members for leaf in self.of(member, has_run)]
        if isinstance(operand, Splat):
            return self.of(operand.member, has_run) * len(member_types(operand.type))
        types = list(leaf_types(operand.type))
        if isinstance(operand, Keyword) and operand.word == "undef":
            return [self.boxed(UNDEF)] * len(types)
        if not has_run and _has_effects(operand):
            raise NotCompiled
        try:
            found = list(leaves(value_of(self.machine, operand)))
        except (Unsupported, LimitReached):
            raise NotCompiled from None
        if any(leaf.bits.value is None for leaf in found):
            raise NotCompiled
        return [
            self._constant(loosen(self.world, leaf, type), leaf.bits.ones)
            for leaf, type in zip(found, types, strict=True)
        ]

    def operand(self, operand: Operand) -> Symbols:
        """Of the instruction that is being compiled."""
        return self.of(operand, self.source.point.block.name in self.profile.finished)

    def boxed(self, box: Box) -> Opaque:
        return Opaque(self.source.constant(box), box)

    def plain(self, symbol: Symbol, type: Type) -> Int | Real | Ptr:
        """Leaves if it is a box."""
        source = self.source
        if not isinstance(symbol, Opaque):
            return source.facts.narrowed(symbol) if isinstance(symbol, Int) else symbol
        if symbol.box is not None or not has_plain_form(type):
            raise NotCompiled
        known = source.facts.forms.get(symbol)
        if known is None or isinstance(known, Opaque):
            source.leave_if(f"type({symbol.text}) is Box")
            known = source.facts.forms[symbol] = self.unpacked(symbol.text, type, inside=False)
        return known

    def number(self, operand: Operand, signed: bool) -> Int:
        number = self.plain(self.operand(operand)[0], operand.type)
        if not isinstance(number, Int) or not isinstance(operand.type, IntType):
            raise NotCompiled
        return wrapped(self.source, number, operand.type.bits, signed)

    def pointer(self, operand: Operand) -> Ptr:
        if operand.type is not PTR:
            raise NotCompiled
        pointer = self.plain(self.operand(operand)[0], PTR)
        assert isinstance(pointer, Ptr)
        return pointer

    def unpacked(self, text: str, type: Type, inside: bool) -> Int | Real | Ptr:
        """From an expression for a plain value."""
        if type is PTR:
            pointer = self.fresh_pointer(inside)
            self.source.line(f"{pointer.region}, {pointer.root.text} = {text}")
            return pointer
        name = self.source.named(text)
        return Real(name) if is_real(type) else Int(name, *range_of(self.layout.bits(type), True))

    def fresh_pointer(self, inside: bool = True) -> Ptr:
        last = self.world.arena.size if inside else LAST_ADDRESS
        return Ptr(self.source.fresh(), Int(self.source.fresh(), 0, last), inside=inside)

    def loose(self, symbol: Symbol, type: Type) -> str:
        if isinstance(symbol, Int):
            return wrapped(self.source, symbol, self.layout.bits(type), signed=True).text
        return packed(symbol)

    def inside(self, pointer: Ptr) -> Ptr:
        """Leaves unless it lies from its region's base to its end."""
        if pointer.inside:
            return pointer
        if pointer.key not in self.source.facts.extents:
            region = pointer.region
            self.source.leave_if(f"not {region}.base <= {pointer.root.text} <= {region}.end")
            self.source.facts.extents[pointer.key] = 0
        return replace(pointer, inside=True)

    def kept(self, symbol: Symbol, type: Type, name: str) -> Symbol:
        """In a local, and in the range that the users of a register want."""
        if isinstance(symbol, Real):
            return symbol if symbol.bits is not None else Real(self.source.named(symbol.text))
        if not isinstance(symbol, Int):
            return symbol
        width = self.layout.bits(type)
        if not (symbol.lies_in(*range_of(width, True)) or symbol.lies_in(*range_of(width, False))):
            symbol = wrapped(self.source, symbol, width, name not in self.profile.unsigned)
        return self.source.atom(symbol)

    def variable(self, name: str, type: Type) -> Symbol:
        """Fresh locals for one lane of a register or slot, in the form that has done so far."""
        profile = self.profile
        if name in profile.odd or not has_plain_form(type):
            return Opaque(self.source.fresh())
        if type is PTR:
            return self.fresh_pointer(inside=name not in profile.wide)
        if is_real(type):
            return Real(self.source.fresh())
        width = self.layout.bits(type)
        if width > SMALL.bit_length() and profile.is_small(name):
            return Int(self.source.fresh(), 0, SMALL)
        return Int(self.source.fresh(), *range_of(width, name not in profile.unsigned))

    def moves(self, name: str, type: Type, given: Symbol, to: Symbol) -> list[tuple[str, str]]:
        """What to assign to a variable's locals. Leaves if the value does not fit their form."""
        source, profile = self.source, self.profile
        if isinstance(to, Opaque):
            return [(to.text, self.loose(given, type))]
        with source.teaching((profile.odd, name)):
            if isinstance(given, Opaque) and given.box is not None:
                source.line("raise Leave")
                return []
            given = self.plain(given, type)
        with source.teaching((profile.wide, name)):
            if isinstance(to, Ptr):
                assert isinstance(given, Ptr)
                given = self.inside(given) if to.inside else given
                return [(to.region, given.region), (to.root.text, given.address.text)]
            if isinstance(to, Int):
                assert isinstance(given, Int)
                given = self._fitted(given, self.layout.bits(type), to)
        return [(to.text, packed(given))]

    def settled(self, name: str, type: Type, given: Symbol) -> Symbol:
        """A loose value that is no longer tested at each use, unless it has been a box before."""
        if name in self.profile.odd or not has_plain_form(type) or not isinstance(given, Opaque):
            return given
        with self.source.teaching((self.profile.odd, name)):
            return self.plain(given, type)

    def _fitted(self, number: Int, width: int, to: Int) -> Int:
        if (to.low, to.high) in (range_of(width, True), range_of(width, False)):
            return wrapped(self.source, number, width, to.low < 0, keeps=False)
        if not number.lies_in(-1 << width - 1, (1 << width) - 1):
            number = wrapped(self.source, number, width, signed=False)
        return self.source.confine(number, to.low, to.high)

    def _constant(self, loose: Loose, bits: int) -> Symbol:
        if isinstance(loose, Box):
            return self.boxed(loose)
        if isinstance(loose, float):
            return Real(text_of(loose), bits)
        if isinstance(loose, int):
            return literal(loose)
        region, address = loose
        is_static = region.origin is not None and region.origin.kind in ("global", "function")
        inside, name = region.base <= address <= region.end, self.source.constant(region)
        return Ptr(name, literal(address), 0, inside, region if is_static else None)


def _has_effects(operand: Operand) -> bool:
    """Whether evaluating a constant may expose an allocation, or give a note."""
    if not isinstance(operand, Expression):
        return False
    inner = operand.instruction
    is_quiet = inner.opcode in ("getelementptr", "inttoptr") and inner.inrange is None
    return not is_quiet or any(map(_has_effects, inner.operands))
