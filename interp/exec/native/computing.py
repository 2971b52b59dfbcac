"""Instructions that only compute. Their code is lowered from the rule that the machine ran."""

from __future__ import annotations

from collections.abc import Sequence

from interp.analysis.code import callee_name
from interp.exec import table as t
from interp.exec.native.accesses import keep_draws
from interp.exec.native.bounds import (
    both,
    bounds,
    frame_slot_of,
    owner_at,
    require_unwatched,
    row_of,
    word_in,
)
from interp.exec.native.builder import Builder, Leaves, leaves_of, shadow_in, words_of
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.symbolic import MAY_BE_POISON, MAY_BE_UNDEF, SHADOW_BITS, Leaf, Symbolic
from interp.ir import Instruction, Operand
from interp.machine.enforcing import metadata_attributes
from semantics.addressing import getelementptr
from semantics.encoding import leaf_types
from semantics.rules import Rule
from semantics.terms import UNDEF, Term, all_of
from semantics.types import PTR, IntType, lane_type
from semantics.values import Scalar, Value

# Their code is the same for any constant, so that one template serves.
_ANY_CONSTANT = frozenset({"add", "sub", "icmp", "and", "or", "xor", "select"})
_ARITHMETIC = ("add", "sub", "mul")
_NEAR = 32  # bits
_ONE_SHADOW = (1 << SHADOW_BITS) - 1


def compute(b: Builder, instruction: Instruction) -> None:
    operands = [b.read(each) for each in instruction.operands]
    shadow = b.shadow(instruction.name)
    is_arithmetic = instruction.opcode in _ARITHMETIC and isinstance(instruction.type, IntType)
    how = _with_undef if is_arithmetic and any(x.undef != 0 for (x,) in operands) else by_rule
    b.define(instruction.name, how(b, instruction, operands, shadow))


def _with_undef(
    b: Builder, instruction: Instruction, operands: list[Leaves], shadow: int
) -> Leaves:
    """Undef does not matter beside poison, and a sum with any value at all is any value."""
    (width,), (one,), (other,) = b.widths(instruction.type), *operands
    is_poison = b.either(*(b.any(b.poison_bits(width), each.poison) for each in (one, other)))
    is_any: Word = 0
    if instruction.opcode != "mul" and not instruction.flags and shadow & MAY_BE_UNDEF:
        is_any = b.either(*(b.op(f"icmp eq i{width} {each.undef}, -1") for each in (one, other)))
    if (is_moot := b.either(is_poison, is_any)) != 0:
        masks = (b.op(f"select i1 {is_moot}, i{width} 0, i{width} {x.undef}") for x in (one, other))
        operands = [(x._replace(undef=mask),) for x, mask in zip((one, other), masks, strict=True)]
    (result,) = by_rule(b, instruction, operands, shadow)
    if is_any == 0:
        return (result,)
    is_any = both(b, is_any, b.op(f"xor i1 {is_poison}, 1"))
    bits, undef = (
        b.op(f"select i1 {is_any}, i{width} {then}, i{width} {otherwise}")
        for then, otherwise in ((0, result.bits), (-1, result.undef))
    )
    return (result._replace(bits=bits, undef=undef),)


def by_rule(
    b: Builder,
    instruction: Instruction,
    operands: list[Leaves],
    shadow: int,
    rule: Rule | None = None,
) -> Leaves:
    type, name = instruction.type, callee_name(instruction) or instruction.opcode
    types = tuple(each.type for each in instruction.operands[: len(operands)])
    if name == "bitcast" and lane_type(type) is PTR:
        return b.conform(operands[0], type, shadow)
    if (rule := rule or b.machine.rules.get(instruction)) is None:
        raise NoFastPath
    b.widths(type)
    has_masks = any(map(shadow_in, operands))
    if name in _ANY_CONSTANT and not has_masks:
        operands = [tuple(_opaque(leaf) for leaf in each) for each in operands]
    details = instruction.flags, instruction.predicate, instruction.indices
    key = name, type, types, details, shadow, b.plan.denormal_modes

    def run(s: Symbolic) -> list[Term]:
        return s.give(rule(s, [s.take_value(each) for each in types]), type, shadow)

    try:
        return leaves_of(b.apply(key, words_of(*operands), run))
    except NoFastPath:
        if not has_masks:
            raise
    # No mask is exact for the result, so there must be no undef in the operands.
    poison_only = sum(MAY_BE_POISON << SHADOW_BITS * at for at in range(max(map(len, operands))))
    operands = [b.conform(*each, poison_only) for each in zip(operands, types, strict=True)]
    return leaves_of(b.apply(key, words_of(*operands), run))


def freeze(b: Builder, instruction: Instruction) -> None:
    type, value = instruction.type, b.read(instruction.operands[0])
    if not shadow_in(value):
        b.define(instruction.name, value)
        return

    def run(s: Symbolic) -> list[Term]:
        given, s.draws = s.take_value(type), s.take(64)
        return [*s.give(s.freeze(given), type, 0), s.draws]

    draws = b.get(t.DRAWS)
    *words, after = b.apply(("freeze", type), [*words_of(value), draws], run)
    b.define(instruction.name, leaves_of(words))
    keep_draws(b, draws, after)


def element_pointer(b: Builder, instruction: Instruction) -> None:
    """A vector of pointers is taken lane by lane."""
    operands, shadow = [b.read(each) for each in instruction.operands], b.shadow(instruction.name)
    pointer = instruction.operands[0] if instruction.operands[0].type is PTR else None
    lanes = []
    for lane in range(len(b.widths(instruction.type))):
        given = [each[lane % len(each)] for each in operands]
        own = shadow >> SHADOW_BITS * lane & _ONE_SHADOW
        lanes.append(_element_pointer(b, instruction, pointer, given, own))
    b.define(instruction.name, tuple(lanes))


def _element_pointer(
    b: Builder, instruction: Instruction, pointer: Operand | None, given: list[Leaf], shadow: int
) -> Leaf:
    element, flags = instruction.element_type, instruction.flags
    types = [lane_type(each.type) for each in instruction.operands]
    assert element is not None
    start = given[0]
    base, size = bounds(b, pointer, start, t.SIZE) if "inbounds" in flags else (0, 0)
    if is_fixed := all(isinstance(word, int) for word in (*words_of(tuple(given)), base)):
        limits = [base, size]
    else:
        limits = [str(base), str(size)]
    is_near = "inbounds" in flags and not shadow and b.machine.limits.memory <= 1 << _NEAR - 1
    first = start._replace(provenance=0)

    def run(s: Symbolic) -> list[Term]:
        own, *indices = (_scalar(s.take_value(each)) for each in types)
        low, length = s.take(64), s.take(64)
        if is_near:
            indices = [_narrowed(s, each, "nuw" not in flags) for each in indices]

        def in_bounds(_: Scalar, addresses: Sequence[Term]) -> Term:
            return all_of([(each - low).ule(length) for each in addresses])

        moved = getelementptr(own, indices, element, flags, 64, s.layout, in_bounds)
        return s.give(moved, PTR, shadow)

    words = [*(first if is_fixed else _opaque(first)), *words_of(tuple(given[1:])), *limits]
    result = Leaf(*b.apply(("getelementptr", element, flags, *types, shadow), words, run))
    is_slot = pointer is not None and frame_slot_of(b, pointer) is not None
    if result.poison != 0 and "inbounds" in flags and not is_slot:
        # Outside the bounds of the row it is poison only if the row is certain to be its own.
        is_unsure = b.op(f"icmp eq i64 {bounds(b, pointer, start, t.READABLE)[1]}, 0")
        is_unsure = b.op(f"or i1 {is_unsure}, {_is_wildcard(b, start.provenance)}")
        is_poison = b.any(b.poison_bits(64), result.poison)
        b.fail_if(both(b, is_poison, both(b, is_unsure, b.any(64, start.provenance))))
    return result._replace(provenance=start.provenance)


def pointer_to_integer(b: Builder, instruction: Instruction) -> None:
    pointers = b.read(instruction.operands[0])
    b.define(instruction.name, _resized(b, instruction, pointers))
    if instruction.opcode == "ptrtoaddr":
        return
    for leaf in pointers:
        require_unwatched(b, leaf.provenance)
    b.commit()
    for leaf in pointers:
        provenance = leaf.provenance
        if leaf.poison != 0:
            is_poison = b.any(b.poison_bits(64), leaf.poison)
            provenance = b.op(f"select i1 {is_poison}, i64 0, i64 {provenance}")
        row = row_of(b, provenance, t.NUMBER_MASK | t.IS_ANYWHERE | t.IS_FROM_INTEGER)
        b.store("i8", 1, row, t.IS_EXPOSED)
    b.checkpoint(b.index + 1)


def integer_to_pointer(b: Builder, instruction: Instruction) -> None:
    if metadata_attributes(instruction, b.machine.module):
        raise NoFastPath
    given, lanes = instruction.operands[0], []
    poison_only = sum(MAY_BE_POISON << SHADOW_BITS * at for at in range(len(b.widths(given.type))))
    for leaf in _resized(b, instruction, b.conform(b.read(given), given.type, poison_only)):
        provenance = wildcard(
            b, leaf.bits, b.program.host.is_pointer_load(b.plan.code, instruction)
        )
        provenance = b.op(f"select i1 {b.any(64, leaf.bits)}, i64 {provenance}, i64 0")
        lanes.append(leaf._replace(provenance=provenance))
    b.define(instruction.name, tuple(lanes))


def wildcard(b: Builder, bits: Word, is_loaded: bool = False) -> str:
    """The provenance of an address. One that `is_loaded` may be that of a hidden allocation."""
    number = owner_at(b, bits)
    row = row_of(b, number)
    is_exposed = b.any(8, b.load("i8", row, t.IS_EXPOSED))
    found = b.op(f"or i64 {number}, {t.IS_FROM_INTEGER}")
    provenance = b.op(f"select i1 {is_exposed}, i64 {found}, i64 {t.IS_FROM_INTEGER}")
    if not is_loaded:
        return provenance
    offset = b.op(f"sub i64 {bits}, {word_in(b, row, t.BASE)}")
    is_inside = b.op(f"icmp ule i64 {offset}, {word_in(b, row, t.SIZE)}")
    is_live = b.op(f"icmp uge i8 {b.load('i8', row, t.STATUS)}, {t.LIVE}")
    is_hidden = both(b, both(b, is_inside, is_live), b.op(f"xor i1 {is_exposed}, 1"))
    anywhere = b.op(f"or i64 {number}, {t.IS_ANYWHERE}")
    return b.op(f"select i1 {is_hidden}, i64 {anywhere}, i64 {provenance}")


def _resized(b: Builder, cast: Instruction, value: Leaves) -> Leaves:
    """The bits of a cast between a pointer and an integer."""
    before, after, shadow = cast.operands[0].type, cast.type, b.shadow(cast.name)
    width = b.widths(after)[0]

    def run(s: Symbolic) -> list[Term]:
        given = [_scalar(s.take_value(each)) for each in leaf_types(before)]
        lanes = tuple(Scalar(each.bits.resize(width), each.is_poison) for each in given)
        return s.give(lanes, after, shadow)

    return leaves_of(b.apply(("cast", before, after, shadow), words_of(value), run))


def _narrowed(s: Symbolic, index: Scalar, is_signed: bool) -> Scalar:
    """An index that stays in bounds is small, so under that guard nothing can overflow."""
    bits = index.bits
    if bits.value is not None or bits.kinds & UNDEF or bits.width <= _NEAR:
        return index
    low = bits.trunc(_NEAR)
    narrow = low.sext(bits.width) if is_signed else low.zext(bits.width)
    s.guards.append(narrow.ne(bits))
    return Scalar(narrow, index.poison)


def _is_wildcard(b: Builder, provenance: Word) -> str:
    return b.op(f"icmp uge i64 {provenance}, {t.IS_FROM_INTEGER}")


def _opaque(leaf: Leaf) -> Leaf:
    return leaf._replace(bits=str(leaf.bits))


def _scalar(value: Value) -> Scalar:
    assert isinstance(value, Scalar)
    return value
