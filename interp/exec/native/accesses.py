"""Loads and stores, straight on the planes. `decode` and `encode` say what the bytes mean."""

from __future__ import annotations

from collections.abc import Iterator

from interp.analysis.code import alignment_of
from interp.exec import table as t
from interp.exec.arena import LINKS, NOT_DEFINED, WORD
from interp.exec.native import origins
from interp.exec.native.bounds import (
    both,
    enforce,
    frame_slot_of,
    owner_at,
    require_aligned,
    require_constant,
    require_unwatched,
    require_valid,
)
from interp.exec.native.builder import Builder, Leaves, address, leaves_of, words_of
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.symbolic import SHADOW_BITS, Leaf, Symbolic
from interp.ir import Instruction, Local, Operand
from interp.machine.enforcing import metadata_attributes, value_attributes
from memory.planes import LINKED, MASKED, POISON, SYMBOLIC, UNDEFINED, UNWRITTEN
from semantics.encoding import LoadMetadata, decode, encode, members_at, stored
from semantics.rules import atomic_update
from semantics.terms import Term, const
from semantics.types import PTR, ArrayType, IntType, StructType, Type, VectorType
from semantics.values import Bytes

_ONE_SHADOW = (1 << SHADOW_BITS) - 1
_FOR_THE_MACHINE = frozenset({"captures"})  # metadata of a store


def load(b: Builder, instruction: Instruction) -> None:
    type, pointer, metadata = instruction.type, instruction.operands[0], instruction.metadata
    name, attributes = (
        instruction.name,
        value_attributes(metadata_attributes(instruction, b.machine.module)),
    )
    leaf, pieces = b.defined(pointer), list(_pieces(b, type))
    _check(b, instruction, pointer, leaf, type, writing=False)
    if "invariant.load" in metadata:  # of a constant, which nothing can change
        require_constant(b, pointer, leaf)
    shadow = 0 if attributes.needs_defined else b.shadow(name)
    is_masked = not attributes.needs_defined and (name or "") in b.plan.masked_loads
    draws: Word = b.get(t.DRAWS) if is_masked else 0
    after = draws
    if (value := _forwarded(b, pointer, type)) is None:
        b.settle()
        proposed, loaded = (
            LoadMetadata("uninit_is_poison" in metadata, "freeze_bits" in metadata),
            [],
        )
        for at, (member, offset) in enumerate(pieces):
            place, own = _plus(b, leaf.bits, offset), shadow >> SHADOW_BITS * at & _ONE_SHADOW
            if is_masked:
                one, after = _load_masked(b, place, member, proposed, own, after)
            else:
                one = _load_defined(b, place, member, own)
            loaded.append(one)
        value = tuple(loaded)
        if not is_masked:
            _remember(b, pointer, type, value)
    b.define(name, enforce(b, value, type, attributes))
    keep_draws(b, draws, after)


def store(b: Builder, instruction: Instruction) -> None:
    if not _FOR_THE_MACHINE.isdisjoint(instruction.metadata):
        raise NoFastPath
    given, pointer = instruction.operands
    value, leaf = b.read(given), b.defined(pointer)
    _check(b, instruction, pointer, leaf, given.type, writing=True)
    _write(b, pointer, leaf, value, given.type)
    if b.program.links is not None:
        pieces = enumerate(_pieces(b, given.type))
        places = [(offset, b.layout.store_size(each), at) for at, (each, offset) in pieces]
        origins.stored(
            b, given, leaf.bits, [*places, *((*each, None) for each in _padding(b, given.type))]
        )
    b.checkpoint(b.index + 1)


def load_through(b: Builder, pointer: Operand, leaf: Leaf, type: Type) -> Leaf:
    """A plain load of a defined scalar by a library function, at or after `pointer`."""
    b.fail_if(b.any(64, b.op(f"and i64 {leaf.bits}, {b.layout.alignment(type) - 1}")))
    require_valid(b, pointer, leaf, b.layout.store_size(type), writing=False)
    b.settle()
    return _load_defined(b, leaf.bits, type, 0)


def store_through(b: Builder, pointer: Operand, leaf: Leaf, value: Leaves, type: Type) -> None:
    """A plain store by a library function."""
    require_aligned(b, pointer, leaf, b.layout.alignment(type))
    require_valid(b, pointer, leaf, b.layout.store_size(type), writing=True)
    _write(b, pointer, leaf, value, type)


def atomicrmw(b: Builder, instruction: Instruction) -> None:
    pointer, operand = instruction.operands
    type, leaf, old = _read_for_update(b, instruction)
    update = atomic_update(instruction.predicate, type, b.machine.model, b.layout)
    new = b.apply(
        ("atomicrmw", instruction.predicate, type),
        words_of(old, b.read(operand)),
        lambda s: s.give(update(s, [s.take_value(type), s.take_value(type)]), type, 0),
    )
    b.define(instruction.name, old)
    _write(b, pointer, leaf, leaves_of(new), type)
    b.checkpoint(b.index + 1)


def cmpxchg(b: Builder, instruction: Instruction) -> None:
    pointer, expected, given = instruction.operands
    if "weak" in instruction.flags:  # whether it fails is drawn
        raise NoFastPath
    type, leaf, old = _read_for_update(b, instruction)
    new = b.defined(given)
    succeeds = b.op(f"icmp eq i{b.layout.bits(type)} {old[0].bits}, {b.defined(expected).bits}")
    b.fail_if(b.op(f"xor i1 {succeeds}, 1"))  # with one thread, that is rare
    b.define(instruction.name, (*old, Leaf(1)))
    _write(b, pointer, leaf, (new,), type)
    b.checkpoint(b.index + 1)


def keep_draws(b: Builder, before: Word, after: Word) -> None:
    """Ends an instruction that may have drawn bits."""
    if after != before:
        b.commit()
        b.set(t.DRAWS, after)
        b.checkpoint(b.index + 1)


def forget_slot(b: Builder, pointer: Operand) -> None:
    """The bytes that it points to are being written."""
    if (slot := frame_slot_of(b, pointer)) is not None:
        b.known.pop(("slot", slot.alloca.name), None)


def repeated(byte: int, size: int) -> int:
    return int.from_bytes(bytes([byte]) * size, "little")


def plane(b: Builder, row: int) -> str:
    return address(b.program.table.arena.address_of(row))


def _read_for_update(b: Builder, instruction: Instruction) -> tuple[Type, Leaf, Leaves]:
    pointer, type = instruction.operands[0], instruction.operands[1].type
    if len(b.widths(type)) != 1 or isinstance(type, VectorType):
        raise NoFastPath
    leaf = b.defined(pointer)
    for writing in (False, True):
        _check(b, instruction, pointer, leaf, type, writing)
    b.settle()
    return type, leaf, (_load_defined(b, leaf.bits, type, 0),)


def _check(
    b: Builder, instruction: Instruction, pointer: Operand, leaf: Leaf, type: Type, writing: bool
) -> None:
    if not (count := b.layout.store_size(type)):
        raise NoFastPath
    align = alignment_of(instruction, b.layout)
    if any(each is PTR for each, _ in _pieces(b, type)):
        align = max(align, WORD)  # only then can it be a link
    require_aligned(b, pointer, leaf, align)
    require_valid(b, pointer, leaf, count, writing)


def _pieces(b: Builder, type: Type, start: int = 0) -> Iterator[tuple[Type, int]]:
    """The leaves of a type, each with its offset."""
    b.widths(type)
    if isinstance(type, ArrayType | StructType):
        for member, offset in members_at(type, b.layout):
            yield from _pieces(b, member, start + offset)
    elif isinstance(type, VectorType):
        size, spare = divmod(b.layout.bits(type.element), 8)
        if spare:
            raise NoFastPath
        for lane in range(type.count):
            yield from _pieces(b, type.element, start + lane * size)
    elif type is PTR and start % WORD:
        raise NoFastPath
    else:
        yield type, start


def _padding(b: Builder, type: Type) -> list[tuple[int, int]]:
    """The offset and size of each stretch that a store leaves undef."""
    pieces = list(_pieces(b, type))
    ends = [0, *(offset + b.layout.store_size(each) for each, offset in pieces)]
    starts = [*(offset for _, offset in pieces), b.layout.store_size(type)]
    return [(end, start - end) for end, start in zip(ends, starts, strict=True) if start > end]


def _plus(b: Builder, bits: Word, offset: int) -> Word:
    if isinstance(bits, int):
        return bits + offset
    return b.op(f"add i64 {bits}, {offset}") if offset else bits


def _as_number(type: Type) -> Type:
    return IntType(8 * WORD) if type is PTR else type


def _load_defined(b: Builder, place: Word, type: Type, shadow: int) -> Leaf:
    size = b.layout.store_size(type)
    whole = f"i{8 * size}"
    bits, flags = b.load(whole, "%data", place), b.load(whole, "%flags", place)
    if type is PTR:
        return Leaf(bits, _provenance(b, place, flags, bits))
    b.fail_if(b.any(8 * size, b.fresh(f"and {whole} {flags}, {repeated(NOT_DEFINED, size)}")))
    if b.layout.bits(type) == 8 * size:
        return Leaf(bits)

    def rule(s: Symbolic) -> list[Term]:
        none = const(8 * size, 0)
        data = Bytes(s.take(8 * size), none, none)
        return s.give(decode(data, type, s.layout, s.model, s), type, shadow)

    return Leaf(*b.apply(("load", type, shadow), [bits], rule))


def _provenance(b: Builder, place: Word, flags: str, bits: Word, is_defined: Word = 1) -> Word:
    """That of a loaded pointer, whose bytes are all its own or have no flags."""
    is_link = b.fresh(f"icmp eq i64 {flags}, {repeated(LINKED, WORD)}")
    link = b.load("i64", plane(b, LINKS), place)
    other: Word = 0
    if b.machine.settings.provenance == "wildcard":
        if b.plan.loads_wildcards:
            found = b.op(f"or i64 {owner_at(b, bits)}, {t.IS_ANYWHERE}")
            is_wild = both(b, b.any(64, bits), is_defined)
            other = b.op(f"select i1 {is_wild}, i64 {found}, i64 0")
        elif is_defined == 1:
            flags = b.fresh(f"or i64 {flags}, {bits}")
        else:
            b.fail_if(both(b, b.op(f"xor i1 {is_link}, 1"), both(b, b.any(64, bits), is_defined)))
    b.fail_if(both(b, b.op(f"xor i1 {is_link}, 1"), b.any(64, flags)))
    return b.op(f"select i1 {is_link}, i64 {link}, i64 {other}")


def _load_masked(
    b: Builder, place: Word, type: Type, metadata: LoadMetadata, shadow: int, draws: Word
) -> tuple[Leaf, Word]:
    """With the generator's state afterwards."""
    size, number = b.layout.store_size(type), _as_number(type)
    width = 8 * size
    planes = "%data", "%flags", plane(b, POISON), plane(b, UNDEFINED)
    words: list[Word] = [b.load(f"i{width}", each, place) for each in planes]

    def rule(s: Symbolic) -> list[Term]:
        bits, flags, poison, undef = (s.take(width) for _ in planes)
        s.draws = s.take(64)
        s.guards.append((flags & repeated(SYMBOLIC, size)).any())
        s.unwritten, masked = (
            (flags.lshr(each.bit_length() - 1) & repeated(1, size)) * 0xFF
            for each in (UNWRITTEN, MASKED)
        )
        bits &= ~s.unwritten  # as the planes read them
        data = Bytes(s.with_undef(bits, undef & masked), poison & masked, s.unwritten)
        value = decode(data, number, s.layout, s.model, s, metadata)
        return [*s.give(value, number, shadow), s.draws]

    *fields, draws = b.apply(("masked load", number, metadata, shadow), [*words, draws], rule)
    leaf = Leaf(*fields)
    if type is PTR:
        # A pointer is followed where it is wholly defined, or not at all.
        flags = b.fresh(f"and i64 {words[1]}, {repeated(~(UNWRITTEN | MASKED) & 0xFF, WORD)}")
        for mask, bits in ((leaf.poison, b.poison_bits(64)), (leaf.undef, 64)):
            if mask != 0 and bits > 1:
                b.fail_if(both(b, b.any(64, mask), b.op(f"icmp ne i64 {mask}, -1")))
        is_odd = b.either(b.any(b.poison_bits(64), leaf.poison), b.any(64, leaf.undef))
        is_defined = b.op(f"xor i1 {is_odd}, 1")
        leaf = leaf._replace(provenance=_provenance(b, place, flags, leaf.bits, is_defined))
    return leaf, draws


def _write(b: Builder, pointer: Operand, leaf: Leaf, value: Leaves, type: Type) -> None:
    pieces = list(_pieces(b, type))
    if not _is_register(b, pointer):
        for one in value:
            require_unwatched(b, one.provenance)
    encoded = [_encode(b, one, member) for one, (member, _) in zip(value, pieces, strict=True)]
    b.commit()
    for one, (member, offset), words in zip(value, pieces, encoded, strict=True):
        place, whole = _plus(b, leaf.bits, offset), f"i{8 * b.layout.store_size(member)}"
        bits, flags, poison, undef = words
        if flags != 0:
            b.store(whole, poison, plane(b, POISON), place)
            b.store(whole, undef, plane(b, UNDEFINED), place)
        if member is PTR and one.provenance != 0:
            b.store("i64", one.provenance, plane(b, LINKS), place)
            is_link = both(b, b.any(64, one.provenance), 1 if flags == 0 else _is_zero(b, flags))
            flags = b.op(f"select i1 {is_link}, i64 {repeated(LINKED, WORD)}, i64 {flags}")
        b.store(whole, bits, "%data", place)
        b.store(whole, flags, "%flags", place)
    for offset, size in _padding(b, type):
        place, whole = _plus(b, leaf.bits, offset), f"i{8 * size}"
        planes = "%data", "%flags", plane(b, POISON), plane(b, UNDEFINED)
        for each, byte in zip(planes, (0, MASKED, 0, 0xFF), strict=True):
            b.store(whole, repeated(byte, size), each, place)
    forget_slot(b, pointer)
    _remember(b, pointer, type, value)


def _is_register(b: Builder, pointer: Operand) -> bool:
    """Whether it is a frame slot that is only loaded and stored, by which nothing escapes."""
    names = b.program.proofs.summaries.private_slots(b.plan.code)
    return type(pointer) is Local and pointer.name in names and pointer.name in b.plan.slots.by_name


def _is_zero(b: Builder, word: Word) -> str:
    return b.op(f"icmp eq i64 {word}, 0")


def _encode(b: Builder, leaf: Leaf, type: Type) -> list[Word]:
    """The bytes, their flags, and their two masks."""
    size, number = b.layout.store_size(type), _as_number(type)
    if leaf.poison == 0 and leaf.undef == 0 and b.layout.bits(type) == 8 * size:
        return [leaf.bits, 0, 0, 0]
    if type is PTR:  # its fragments would have to be kept beside the masks
        is_partial = b.any(64, leaf.undef)
        if leaf.poison != 0 and b.poison_bits(64) > 1:
            is_partly = both(b, b.any(64, leaf.poison), b.op(f"icmp ne i64 {leaf.poison}, -1"))
            is_partial = b.either(is_partial, is_partly)
        b.fail_if(both(b, is_partial, b.any(64, leaf.provenance)))

    def rule(s: Symbolic) -> list[Term]:
        data = encode(stored(s.take_value(number), s.model, s), number, s.layout, s)
        assert data is not None
        s.guards.append(s.masks.defined(data.unwritten).any())
        (bits, undef), poison = s.masks.split(data.bits), s.masks.defined(data.poison)
        low, either = repeated(0x7F, size), poison | undef
        is_masked = ((either & low) + low | either).lshr(7) & repeated(1, size)
        return [bits & ~undef, is_masked * MASKED, poison, undef]

    return b.apply(("store", number), list(leaf._replace(provenance=0)), rule)


def _remember(b: Builder, pointer: Operand, type: Type, value: Leaves) -> None:
    """Nothing else can write a frame slot, so it holds this until the next store to it."""
    is_defined = all(each.poison == 0 and each.undef == 0 for each in value)
    if is_defined and isinstance(pointer, Local) and pointer.name in b.plan.slots.by_name:
        b.known["slot", pointer.name] = type, value


def _forwarded(b: Builder, pointer: Operand, type: Type) -> Leaves | None:
    held = b.known.get(("slot", pointer.name)) if isinstance(pointer, Local) else None
    if held is None or held[0] != type:
        return None
    value: Leaves = held[1]
    for leaf, (member, _) in zip(value, _pieces(b, type), strict=True):
        if member is PTR and b.machine.settings.provenance == "wildcard":
            if leaf.provenance == 0 and leaf.bits != 0:
                return None
            b.fail_if(both(b, _is_zero(b, leaf.provenance), b.any(64, leaf.bits)))
    return value
