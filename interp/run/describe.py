"""Values and bytes, over all executions or in one, as kinds and in the notation for inputs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from interp.ir import Number, String, print_operand
from interp.machine.machine import Machine
from interp.run.executions import Executions
from interp.run.notation.syntax import (
    ANY_EXPOSED,
    Pattern,
    join_tokens,
    spell_name,
    spell_reference,
)
from memory.allocation import Allocation
from memory.contents import Place
from memory.provenance import ANYWHERE, CAPABILITY_TAG, EXPOSED, NUMBER_BITS, number_in
from semantics.bytes import fragments_of, provenance_in, read_uninit, slice_bytes
from semantics.encoding import in_value_order
from semantics.solver.pipeline import Budget
from semantics.terms import TRUE, Assignment, Term, all_of, any_of, const
from semantics.types import (
    I8,
    VOID,
    ArrayType,
    PointerType,
    StructType,
    Type,
    VectorType,
    member_types,
)
from semantics.values import POSITION_BITS, Bytes, Scalar, Value, leaves

KINDS = ("unsupported", "ub", "limit", "poison", "partly-poison", "undef", "arbitrary", "value")
_MOST_ALTERNATIVES = 6
_CHUNK = 8  # bytes that are asked about at once


@contextmanager
def unnoticed(machine: Machine) -> Iterator[None]:
    """Reading undef memory numbers new variables, and an onlooker must not shift those numbers."""
    choices = machine.choices
    count, work = choices.count, choices.work
    try:
        yield
    finally:
        choices.count, choices.work = count, work


class Describer(Executions):
    """`names` may give the notation's name for an allocation's number, in place of its own."""

    def __init__(
        self, machine: Machine, condition: Term, budget: Budget, witness: Assignment | None = None
    ) -> None:
        super().__init__(condition, budget, witness)
        self.machine = machine
        self.names: dict[int, str] = {}
        self._pointed_at: dict[str, Allocation] = {}

    def kind(self, value: Value) -> tuple[str, Assignment | None]:
        """The first of KINDS that applies and, unless that is `value`, an execution to show it."""
        parts = [
            read_uninit(leaf, self.machine.model, self.machine) if isinstance(leaf, Bytes) else leaf
            for leaf in leaves(value)
        ]
        if (witness := self.find(any_of([part.poison.any() for part in parts]))) is not None:
            wholly = self.find(all_of([part.poison.all() for part in parts]))
            return ("partly-poison", witness) if wholly is None else ("poison", wholly)
        terms = [self.bound(term) for part in parts for term in _identity(part)]
        terms = [term for term in terms if term.value is None]
        if (witness := self.find(any_of([self.undef_bits(t).any() for t in terms]))) is not None:
            return "undef", witness
        if (witness := self.find(any_of([t.ne(self.sample(t)) for t in terms]))) is not None:
            return "arbitrary", witness
        return "value", None

    def value(self, value: Value, type: Type, typed: bool = True) -> str:
        """As LLVM prints it if it is one value, and otherwise with p, u, _ and ? for digits."""
        if type == VOID:
            return "void"
        text = self._text(value, type)
        return f"{type} {text}" if typed else text

    def alternatives(self, value: Value, type: Type) -> tuple[str, ...]:
        """Each number that a value without poison may be, if they are few."""
        if not isinstance(value, Scalar) or value.provenance is not None:
            return ()
        members = self.members(value.bits, _MOST_ALTERNATIVES) or ()
        return tuple(print_operand(Number(type, each), typed=False) for each in members)

    def tokens(self, allocation: Allocation, start: int, count: int) -> list[str]:
        """One for each byte. `join_tokens` puts them between brackets."""
        tokens: list[str] = []
        width, planes = self.machine.offset_bits, allocation.contents.planes
        for at in range(start, start + count, _CHUNK):
            end = min(at + _CHUNK, start + count)
            if planes is not None and end <= planes.size and not any(planes.flags[at:end]):
                tokens += planes.data[at:end].hex(" ").split()
                continue
            place = Place(allocation.number, const(width, at), end - at)
            tokens += self.byte_tokens(allocation.contents.read(place, self.machine.choices))
        return tokens

    def byte_tokens(self, data: Bytes) -> list[str]:
        """For whole bytes in address order."""
        tokens = []
        for low in range(0, data.bits.width, 8 * _CHUNK):
            chunk = slice_bytes(data, low, min(8 * _CHUNK, data.bits.width - low))
            pattern = self.pattern(chunk)
            for at, fragment in enumerate(fragments_of(chunk)):
                byte = pattern.cut(8 * at, 8)
                suffix = "" if byte.poison | byte.unwritten else self._fragment(fragment)
                tokens.append((byte.hexadecimal() or byte.binary()) + suffix)
        return tokens

    def with_pointers(self, tokens: list[str]) -> list[str]:
        """The same bytes, with `&name+4` for all those of an ordinary pointer."""
        layout = self.machine.layout
        size, words, at = layout.pointer_bits(0) // 8, [], 0
        while at < len(tokens):
            group = tokens[at : at + size] if "@" in tokens[at] else []
            pointer = self._whole_pointer(group[::-1] if layout.big_endian else group, size)
            words.append(pointer or tokens[at])
            at += size if pointer else 1
        return words

    def name_of(self, allocation: Allocation) -> str:
        number = self.sample(allocation.number)
        return self.names.get(number) or allocation.name.removeprefix("%")

    def _text(self, value: Value, type: Type) -> str:
        if isinstance(value, tuple):
            return self._composite(value, type)
        if isinstance(value, Bytes) and value.fragments and value.bits.width % 8 == 0:
            tokens = self.byte_tokens(in_value_order(value, self.machine.layout))
            if any("@" in token for token in tokens):
                return join_tokens(self.with_pointers(tokens))
        pattern = self.pattern(value)
        everything = (1 << pattern.width) - 1
        if everything in (pattern.poison, pattern.undef):
            return "poison" if pattern.poison else "undef"
        if not pattern.is_plain:
            digits = pattern.hexadecimal() if pattern.width >= 4 else None
            return f"0x{digits}" if digits else f"0b{pattern.binary()}"
        if isinstance(type, PointerType) and isinstance(value, Scalar):
            return self._pointer(value, pattern, type)
        return print_operand(Number(type, pattern.ones), typed=False)

    def _composite(self, members: tuple[Value, ...], type: Type) -> str:
        types = member_types(type)
        texts = list(map(self._text, members, types))
        distinct = set(texts)
        if distinct in ({"poison"}, {"undef"}):
            return texts[0]
        if distinct <= _ZEROS:
            return "zeroinitializer"
        are_numbers = all(text.removeprefix("-").isdigit() for text in distinct)
        if isinstance(type, ArrayType) and type.element is I8 and are_numbers:
            return print_operand(String(type, bytes(int(each) % 256 for each in texts)), False)
        parts = [f"{each} {text}" for each, text in zip(types, texts, strict=True)]
        if isinstance(type, StructType):
            return ("<{ %s }>" if type.packed else "{ %s }") % ", ".join(parts)
        if not isinstance(type, VectorType):
            return f"[{', '.join(parts)}]"
        is_splat = len(distinct) == 1 and not isinstance(type.element, PointerType)
        if is_splat and "[" not in texts[0] and self.pattern(next(leaves(members))).is_plain:
            return f"splat ({parts[0]})"
        return f"<{', '.join(parts)}>"

    def _pointer(self, pointer: Scalar, address: Pattern, type: PointerType) -> str:
        assert pointer.provenance is not None
        number = self.only_value(number_in(pointer.provenance))
        if number in (EXPOSED, ANYWHERE):
            return f"inttoptr (i{address.width} {address.ones} to {type})"
        if not number or (allocation := self._allocation(number)) is None:
            return f"{address.ones:#x}" if address.ones else "null"
        index = const(self.machine.layout.index_bits(type.space), address.ones)
        text = self._reference(allocation, index, address.ones - index.ones)
        return text.removeprefix("&") if text.startswith("&@") else text

    def _reference(self, allocation: Allocation, address: Term, high: int = 0) -> str:
        offset = address - self.sample(allocation.base)
        return spell_reference(self.name_of(allocation), offset.signed + high)

    def _fragment(self, fragment: Term) -> str:
        """Nothing unless the byte is the same part of the same pointer in every execution."""
        provenance = provenance_in(fragment)
        number = self.only_value(number_in(provenance))
        position = self.only_value(fragment.trunc(POSITION_BITS)) if number else None
        if not number or position is None:
            return ""
        tag = "!" * bool(self.sample(provenance) & CAPABILITY_TAG)
        if number in (EXPOSED, ANYWHERE):
            return f"@{ANY_EXPOSED}.{position}{tag}"
        if (allocation := self._allocation(number)) is None:
            return ""
        name = spell_name(self.name_of(allocation))
        self._pointed_at[name] = allocation
        return f"@{name}.{position}{tag}"

    def _whole_pointer(self, tokens: list[str], size: int) -> str | None:
        if len(tokens) != size or not tokens:
            return None
        name = tokens[0].partition("@")[2].rpartition(".")[0]
        if any(token[2:] != f"@{name}.{at}" for at, token in enumerate(tokens)):
            return None
        digits = "".join(token[:2] for token in reversed(tokens))
        if name not in self._pointed_at or digits.strip("0123456789abcdef"):
            return None
        return self._reference(self._pointed_at[name], const(8 * size, int(digits, 16)))

    def _allocation(self, number: int) -> Allocation | None:
        machine = self.machine
        for memory in (machine.outcome.memory, machine.state.memory):
            for when, allocation in memory.lookup(const(NUMBER_BITS, number)):
                if when is TRUE:
                    return allocation
        return None


_ZEROS = {"0", "false", "null", "zeroinitializer", "0.000000e+00", "0xH0000", "0xR0000"}


def _identity(leaf: Scalar | Bytes) -> list[Term]:
    """The terms that tell one value from another."""
    if isinstance(leaf, Bytes):
        origins = [provenance_in(fragment) for fragment in leaf.fragments or ()]
    else:
        origins = [] if leaf.provenance is None else [leaf.provenance]
    return [leaf.bits, *map(number_in, origins)]
