"""Loads and stores of plain values, straight on the planes. All models agree on those."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from interp.exec.arena import LINKED, WORD
from interp.exec.jit.arithmetic import wrapped
from interp.exec.jit.computing import require_note
from interp.exec.jit.pointers import Pointers
from interp.exec.jit.runtime import CODECS, LINKED_REAL
from interp.exec.jit.symbols import (
    Int,
    NotCompiled,
    Ptr,
    Real,
    Symbol,
    Symbols,
    literal,
    range_of,
)
from interp.exec.plain import has_plain_form, is_real
from interp.ir import Instruction
from interp.machine.approximations import ALIAS_METADATA, unchecked
from interp.machine.value_attributes import metadata_attributes, value_attributes
from memory.planes import FRAGMENT
from semantics.encoding import members_at
from semantics.layout import DataLayout
from semantics.types import PTR, ArrayType, StructType, Type, VectorType

_ALIAS_METADATA = frozenset({"tbaa", "alias.scope", "noalias"})


class Accesses:
    def __init__(self, pointers: Pointers) -> None:
        self.pointers, self.values, self.source = pointers, pointers.values, pointers.source
        self.layout = self.values.layout
        self.flags = self.values.world.arena.size  # where that row starts in `pages`

    def load(self, instruction: Instruction) -> Symbols:
        type, module = instruction.type, self.values.machine.module
        pointer = self._reach(instruction, type, writing=False)
        symbols = [
            self._read(replace(pointer, offset=pointer.offset + offset), leaf, instruction)
            for leaf, offset in _placed(type, self.layout)
        ]
        return self.pointers.enforce(
            symbols, type, value_attributes(metadata_attributes(instruction, module))
        )

    def store(self, instruction: Instruction) -> Symbols:
        values, type = self.values, instruction.operands[0].type
        placed = list(_placed(type, self.layout))
        if sum(self.layout.store_size(leaf) for leaf, _ in placed) < self.layout.store_size(type):
            raise NotCompiled  # the padding becomes undef
        pointer, writes = self._reach(instruction, type, writing=True), []
        for given, (leaf, offset) in zip(
            values.operand(instruction.operands[0]), placed, strict=True
        ):
            to, symbol = replace(pointer, offset=pointer.offset + offset), values.plain(given, leaf)
            if isinstance(symbol, Ptr):
                self.pointers.align(to, WORD)
                symbol = values.inside(symbol)
            writes.append((to, symbol, leaf))
        for write in writes:  # only now can nothing leave
            self._write(*write)
        return []

    def require_notes(self, instruction: Instruction) -> None:
        if not _ALIAS_METADATA.isdisjoint(instruction.metadata):
            require_note(self.values, ALIAS_METADATA)
        if "invariant.group" in instruction.metadata:
            require_note(self.values, unchecked("!invariant.group"))

    def _reach(self, instruction: Instruction, type: Type, writing: bool) -> Ptr:
        self.require_notes(instruction)
        if not (count := self.layout.store_size(type)):
            raise NotCompiled
        pointer = self.values.pointer(instruction.operands[-1])
        natural = count if instruction.orderings else self.layout.alignment(type)
        self.pointers.align(pointer, instruction.align or natural)
        return self.pointers.reach(pointer, count, writing, instruction)

    def _index(self, pointer: Ptr, size: int) -> str | None:
        """In a view whose items have that size, if there is one and the address is in step."""
        if size not in CODECS or self.pointers.alignment(pointer) < size:
            return None
        root, shift, forms = pointer.root, size.bit_length() - 1, self.source.facts.forms
        if root.value is not None:
            return str(root.value + pointer.offset >> shift)
        if not (shift or pointer.offset):
            return root.text
        if (known := forms.get((root.text, pointer.offset, shift))) is None:
            text = f"{pointer.address.text} >> {shift}" if shift else pointer.address.text
            known = forms[root.text, pointer.offset, shift] = Int(
                self.source.named(text), 0, self.flags
            )
        assert isinstance(known, Int)
        return known.text

    def _read(self, pointer: Ptr, type: Type, instruction: Instruction) -> Symbol:
        source, profile = self.source, self.values.profile
        if type is PTR:
            return self._read_pointer(pointer)
        size, width = self.layout.store_size(type), self.layout.bits(type)
        signed = width == 8 * size and size in CODECS and instruction.name not in profile.unsigned
        letter = "r" if is_real(type) else "s" if signed else "u"
        if (index := self._index(pointer, size)) is not None:
            flags, data = f"z{size}[{index}]", f"{letter}{size}[{index}]"
        else:
            at = source.named(pointer.address.text)
            flags, data = (
                _unaligned("u", size, f"{at} + {self.flags}"),
                _unaligned(letter, size, at),
            )
        if instruction in profile.failed:  # the bytes of a pointer give its address
            mask = int.from_bytes(bytes([0xFF & ~(LINKED | FRAGMENT)]) * size, "little")
            flags += f" & {literal(mask).text}"
        source.leave_if(flags)
        name = source.named(data)
        if is_real(type):
            source.leave_if(f"{name} != {name}")
            return Real(name)
        number = Int(name, *range_of(8 * size, signed))
        return number if signed else source.confine(number, 0, (1 << width) - 1)

    def _read_pointer(self, at: Ptr) -> Ptr:
        source, pointer = self.source, self.values.fresh_pointer()
        self.pointers.align(at, WORD)
        if (index := self._index(at, WORD)) is None:
            raise NotCompiled
        with source.indented(f"if linked[{index}] == {LINKED_REAL!r}:"):
            source.line(f"{pointer.region} = links[{index}]")
        with source.indented("else:"):
            source.line(f"{pointer.region} = link({at.region}, {index})")
        source.line(f"{pointer.root.text} = u8[{index}]")
        return pointer

    def _write(self, to: Ptr, symbol: Int | Real | Ptr, type: Type) -> None:
        source, size = self.source, self.layout.store_size(type)
        if isinstance(symbol, Ptr):
            word = self._index(to, WORD) or source.named(f"{to.address.text} >> 3")
            source.line(f"u8[{word}] = {symbol.address.text}")
            source.line(f"linked[{word}] = {LINKED_REAL!r}")
            source.line(f"links[{word}] = {symbol.region}")
            return
        if isinstance(symbol, Real):
            name = source.named(symbol.text)
            letter, text = "r", f"{name} if {name} == {name} else nan"
        else:
            width = self.layout.bits(type)
            fills = width == 8 * size and size in CODECS
            signed = fills and symbol.lies_in(*range_of(width, True))
            letter, text = "us"[signed], wrapped(source, symbol, width, signed).text
        if (index := self._index(to, size)) is not None:
            source.line(f"{letter}{size}[{index}] = {text}")
            source.line(f"z{size}[{index}] = 0")
            return
        at = source.named(to.address.text)
        if size in CODECS:
            source.line(f"put_{letter}{size}(pages, {at}, {text})")
            source.line(f"put_u{size}(pages, {at} + {self.flags}, 0)")
        else:
            source.line(f"put_bytes({at}, {size}, {text})")


def _unaligned(letter: str, size: int, at: str) -> str:
    return f"get_{letter}{size}(pages, {at})[0]" if size in CODECS else f"get_bytes({at}, {size})"


def _placed(type: Type, layout: DataLayout, start: int = 0) -> Iterator[tuple[Type, int]]:
    """Each lane or field, with its offset."""
    if isinstance(type, ArrayType | StructType):
        for member, offset in members_at(type, layout):
            yield from _placed(member, layout, start + offset)
    elif isinstance(type, VectorType) and not layout.bits(type.element) % 8:
        for lane in range(type.count):
            yield from _placed(type.element, layout, start + lane * layout.store_size(type.element))
    elif has_plain_form(type):
        yield type, start
    else:
        raise NotCompiled
