"""What each opcode demands of its operands and its result."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache

from interp.ir import words
from interp.ir.errors import Fault
from interp.ir.nodes import Aggregate, Instruction, Keyword, Number, Operand, Splat
from interp.ir.results import indexed_type, result_type, with_lanes_of
from semantics.layout import DataLayout
from semantics.types import (
    I1,
    I32,
    LABEL,
    METADATA,
    ArrayType,
    ByteType,
    FloatType,
    IntType,
    OtherType,
    PointerType,
    StructType,
    Type,
    VectorType,
    lane_type,
)

_Rule = Callable[[Instruction, DataLayout], None]
_Kind = type[Type] | tuple[type[Type], ...]
_SCALARS = (IntType, ByteType, FloatType, PointerType)
_NAMES = {IntType: "integers", ByteType: "bytes", FloatType: "floats", PointerType: "pointers"}
# Opcode -> the kinds of its source and result, and the sign of the change in width.
_CASTS: dict[str, tuple[type[Type], type[Type], int]] = {
    "trunc": (IntType, IntType, -1),
    **dict.fromkeys(("zext", "sext"), (IntType, IntType, 1)),
    "fptrunc": (FloatType, FloatType, -1),
    "fpext": (FloatType, FloatType, 1),
    **dict.fromkeys(("fptoui", "fptosi"), (FloatType, IntType, 0)),
    **dict.fromkeys(("uitofp", "sitofp"), (IntType, FloatType, 0)),
    **dict.fromkeys(("ptrtoint", "ptrtoaddr"), (PointerType, IntType, 0)),
    "inttoptr": (IntType, PointerType, 0),
    "addrspacecast": (PointerType, PointerType, 0),
}
_OTHER_FLAGS = {
    "call": (*words.TAIL_KINDS, "..."),
    "landingpad": ("cleanup",),
    **dict.fromkeys(("catchswitch", "cleanupret"), ("caller",)),
}
_BARRED_ORDERINGS: dict[str, list[tuple[str, ...]]] = {
    "load": [("release", "acq_rel")],
    "store": [("acquire", "acq_rel")],
    "fence": [("unordered", "monotonic")],
    "atomicrmw": [("unordered",)],
    "cmpxchg": [("unordered",), ("unordered", "release", "acq_rel")],
}


def check_types(instruction: Instruction, layout: DataLayout) -> None:
    opcode = instruction.opcode
    if opcode not in _RULES:
        raise Fault(f"`{opcode}` is not an instruction")
    least, most, rule = _RULES[opcode]
    if not least <= len(instruction.operands) <= most:
        raise Fault(f"`{opcode}` cannot have {len(instruction.operands)} operands")
    if instruction.flags and (stray := _stray_flag(opcode, frozenset(instruction.flags))):
        raise Fault(f"`{opcode}` cannot have the flag `{stray}`")
    if opcode in words.PREDICATES and instruction.predicate not in words.PREDICATES[opcode]:
        raise Fault(f"`{instruction.predicate}` is not an operation of {opcode}")
    rule(instruction, layout)


@lru_cache(maxsize=1024)
def _stray_flag(opcode: str, flags: frozenset[str]) -> str:
    return min(
        flags.difference(words.FLAGS.get(opcode, ()), _OTHER_FLAGS.get(opcode, ())), default=""
    )


def is_sized(type: Type) -> bool:
    return isinstance(type, _SCALARS) or _is_sized_composite(type)


@cache
def _is_sized_composite(type: Type) -> bool:
    if isinstance(type, StructType):
        for field in type.fields:
            if not _is_sized_composite(field):
                return False
        return not type.opaque
    if isinstance(type, ArrayType | VectorType):
        return _is_sized_composite(type.element)
    if isinstance(type, OtherType):
        return type.text.startswith(("target", "x86_amx"))
    return isinstance(type, _SCALARS)


def holds_floats(type: Type) -> bool:
    """Whether fast-math flags and `nofpclass` can describe it."""
    if isinstance(type, StructType) and len(set(type.fields)) == 1:
        type = type.fields[0]
    while isinstance(type, ArrayType):
        type = type.element
    return isinstance(lane_type(type), FloatType)


def _same(type: Type, wanted: Type, what: str) -> None:
    if type is not wanted:
        raise Fault(f"{what} must have the type {wanted}, not {type}")


def _lanes(instruction: Instruction, type: Type, *kinds: type[Type]) -> None:
    if not isinstance(lane_type(type), kinds):
        names = " or ".join(_NAMES[kind] for kind in kinds)
        raise Fault(f"`{instruction.opcode}` takes {names}, not {type}")


def _kind(type: Type, kind: _Kind, what: str) -> None:
    if not isinstance(type, kind):
        raise Fault(f"{what}, not {type}")


def _sized(instruction: Instruction, type: Type | None) -> None:
    if type is None or not is_sized(type):
        raise Fault(f"`{instruction.opcode}` needs a type that has a size, not {type}")


def _derived(instruction: Instruction) -> None:
    _same(instruction.type, result_type(instruction), "the result")


def _fast_math(instruction: Instruction) -> None:
    if not instruction.flags.isdisjoint(words.FAST_MATH) and not holds_floats(instruction.type):
        raise Fault(f"fast-math flags need a result made of floats, not {instruction.type}")


def _arithmetic(instruction: Instruction, layout: DataLayout) -> None:
    kind = IntType if instruction.opcode in words.INTEGER_BINARY else FloatType
    _lanes(instruction, instruction.type, kind)
    for operand in instruction.operands:
        _same(operand.type, instruction.type, "each operand")


def _compare(instruction: Instruction, layout: DataLayout) -> None:
    left, right = instruction.operands
    kinds = (IntType, PointerType) if instruction.opcode == "icmp" else (FloatType,)
    _lanes(instruction, left.type, *kinds)
    _same(right.type, left.type, "the second operand")
    _derived(instruction)


def _cast(instruction: Instruction, layout: DataLayout) -> None:
    opcode, source, result = instruction.opcode, instruction.operands[0].type, instruction.type
    before, after = lane_type(source), lane_type(result)
    source_kind, result_kind, growth = _CASTS[opcode]
    valid = isinstance(before, source_kind) and isinstance(after, result_kind)
    valid = valid and with_lanes_of(source, after) is result
    if valid and growth:
        valid = (layout.bits(after) - layout.bits(before)) * growth > 0
    elif valid and opcode == "addrspacecast":
        valid = before is not after
    elif valid and opcode == "ptrtoaddr" and isinstance(before, PointerType):
        _same(after, IntType(layout.index_bits(before.space)), "an address")
    if not valid:
        raise Fault(f"`{opcode}` cannot turn {source} into {result}")


def _bitcast(instruction: Instruction, layout: DataLayout) -> None:
    source, result = instruction.operands[0].type, instruction.type
    before, after = lane_type(source), lane_type(result)
    if isinstance(before, OtherType) or isinstance(after, OtherType):
        valid = is_sized(before) and is_sized(after)
    elif not (isinstance(before, _SCALARS) and isinstance(after, _SCALARS)):
        valid = False
    else:
        has_pointers = isinstance(before, PointerType) or isinstance(after, PointerType)
        has_bytes = isinstance(before, ByteType) or isinstance(after, ByteType)
        valid = _extent(source, layout) == _extent(result, layout)
        valid = valid and (before is after or has_bytes or not has_pointers)
    if not valid:
        raise Fault(f"`bitcast` cannot turn {source} into {result}")


def _extent(type: Type, layout: DataLayout) -> tuple[int, bool]:
    if isinstance(type, VectorType):
        return type.count * layout.bits(type.element), type.scalable
    return layout.bits(type), False


def _select(instruction: Instruction, layout: DataLayout) -> None:
    condition, chosen, other = instruction.operands
    if condition.type is not I1:
        _same(condition.type, with_lanes_of(chosen.type, I1), "the condition")
    _same(other.type, chosen.type, "the third operand")
    _derived(instruction)
    _fast_math(instruction)


def _passes_through(instruction: Instruction, layout: DataLayout) -> None:
    if isinstance(instruction.type, OtherType):
        _sized(instruction, instruction.type)
    for operand in instruction.operands:
        _same(operand.type, instruction.type, "each value")
    _fast_math(instruction)


def _element(instruction: Instruction, layout: DataLayout) -> None:
    vector, *inserted, index = instruction.operands
    _kind(vector.type, VectorType, f"`{instruction.opcode}` takes a vector")
    _kind(index.type, IntType, "the index must be an integer")
    for value in inserted:
        _same(value.type, lane_type(vector.type), "the new element")
    _derived(instruction)


def _shuffle(instruction: Instruction, layout: DataLayout) -> None:
    left, right, mask = instruction.operands
    if not (isinstance(left.type, VectorType) and isinstance(mask.type, VectorType)):
        raise Fault("`shufflevector` takes three vectors")
    _same(right.type, left.type, "the second vector")
    _same(mask.type, VectorType(mask.type.count, I32, left.type.scalable), "the mask")
    for lane in _distinct_lanes(mask):
        in_range = isinstance(lane, Number) and lane.bits < 2 * left.type.count
        if not (in_range or isinstance(lane, Keyword)):
            raise Fault(f"the mask must be a constant with lanes below {2 * left.type.count}")
    _derived(instruction)


def _distinct_lanes(value: Operand) -> set[Operand]:
    if isinstance(value, Aggregate):
        return set(value.members)
    return {value.member if isinstance(value, Splat) else value}


def _member(instruction: Instruction, layout: DataLayout) -> None:
    aggregate, *inserted = instruction.operands
    member = indexed_type(aggregate.type, instruction.indices)
    for value in inserted:
        _same(value.type, member, "the new member")
    _derived(instruction)


def _bit_range(instruction: Instruction, layout: DataLayout) -> None:
    source, *inserted, offset = instruction.operands
    part = inserted[0].type if inserted else instruction.type
    _kind(source.type, ByteType, f"`{instruction.opcode}` takes a byte type")
    _kind(lane_type(part), _SCALARS, "the part must be an integer, byte, float or pointer")
    _same(offset.type, I32, "the offset")
    if _extent(part, layout)[0] > layout.bits(source.type):
        raise Fault(f"{part} is wider than {source.type}")
    if inserted:
        _derived(instruction)


def _address(instruction: Instruction, layout: DataLayout) -> None:
    base, *indices = instruction.operands
    _lanes(instruction, base.type, PointerType)
    _derived(instruction)
    type = instruction.element_type
    if indices or type is None:
        _sized(instruction, type)
    for index in indices:
        _kind(lane_type(index.type), IntType, "an index must be an integer")
        if isinstance(index.type, VectorType):
            _same(index.type, with_lanes_of(instruction.type, index.type.element), "this index")
    for index in indices[1:]:
        if isinstance(type, StructType):
            type = indexed_type(type, (_field_number(index),))
        elif isinstance(type, ArrayType | VectorType):
            type = type.element
        else:
            raise Fault(f"there is an index too many: {type} has no members")


def _field_number(index: Operand) -> int:
    lane, *others = _distinct_lanes(index)
    if lane_type(index.type) is I32 and not others:
        if isinstance(lane, Number):
            return lane.bits
        if isinstance(lane, Keyword) and lane.word == "zeroinitializer":
            return 0
    raise Fault("the index of a struct's field must be a constant i32")


def _alloca(instruction: Instruction, layout: DataLayout) -> None:
    _sized(instruction, instruction.element_type)
    _kind(instruction.type, PointerType, "`alloca` yields a pointer")
    for count in instruction.operands:
        _kind(count.type, IntType, "the count must be an integer")


def _access(instruction: Instruction, layout: DataLayout) -> None:
    opcode, operands = instruction.opcode, instruction.operands
    type = instruction.type if opcode == "load" else operands[opcode != "store"].type
    _kind(operands[opcode == "store"].type, PointerType, f"`{opcode}` needs a pointer")
    _sized(instruction, type)
    if opcode in ("load", "store"):
        if not instruction.orderings and "atomic" not in instruction.flags:
            return
    else:
        _same(operands[-1].type, type, "the new value")
        _derived(instruction)
    _ordered(instruction, layout)
    if instruction.predicate not in ("", "xchg"):
        _lanes(instruction, type, FloatType if instruction.predicate[0] == "f" else IntType)
    _lanes(instruction, type, *_SCALARS)
    bits = _extent(type, layout)[0]
    if bits < 8 or bits.bit_count() != 1:
        raise Fault(f"an atomic access needs a power of two of bytes, not {type}")


def _ordered(instruction: Instruction, layout: DataLayout) -> None:
    barred = _BARRED_ORDERINGS[instruction.opcode]
    if len(instruction.orderings) != len(barred):
        raise Fault(f"`{instruction.opcode}` needs {len(barred)} atomic ordering(s)")
    for ordering, choices in zip(instruction.orderings, barred, strict=True):
        if ordering in choices or ordering not in words.ORDERINGS:
            raise Fault(f"`{instruction.opcode}` cannot be `{ordering}`", ordering)


def _call(instruction: Instruction, layout: DataLayout) -> None:
    site = instruction.call
    if site is None:
        raise Fault(f"`{instruction.opcode}` needs a callee")
    params, given = site.signature.params, len(instruction.operands)
    _kind(site.callee.type, PointerType, "the callee must be a pointer")
    if given < len(params) or given > len(params) and not site.signature.variadic:
        raise Fault(f"{site.signature} takes {len(params)} arguments, not {given}")
    for number, (operand, type) in enumerate(zip(instruction.operands, params, strict=False), 1):
        if operand.type is not type:
            _same(operand.type, type, f"argument {number}")
    _same(instruction.type, site.signature.result, "the result")
    if instruction.type in (LABEL, METADATA):
        raise Fault(f"a call cannot yield {instruction.type}")
    if instruction.opcode != "callbr":
        _label_count(instruction, 2 * (instruction.opcode == "invoke"))
    _fast_math(instruction)


def _label_count(instruction: Instruction, count: int) -> None:
    if len(instruction.labels) != count:
        raise Fault(f"this `{instruction.opcode}` needs {count} labels")


def _br(instruction: Instruction, layout: DataLayout) -> None:
    _label_count(instruction, 1 + len(instruction.operands))
    for condition in instruction.operands:
        _same(condition.type, I1, "the condition")


def _switch(instruction: Instruction, layout: DataLayout) -> None:
    condition, *cases = instruction.operands
    _label_count(instruction, len(instruction.operands))
    _kind(condition.type, IntType, "`switch` takes an integer")
    seen = set()
    for case in cases:
        _same(case.type, condition.type, "each case")
        if not isinstance(case, Number):
            raise Fault("each case must be an integer literal")
        if case.bits in seen:
            raise Fault(f"the case {case.bits:#x} is listed twice")
        seen.add(case.bits)


def _takes_pointer(instruction: Instruction, layout: DataLayout) -> None:
    _kind(instruction.operands[0].type, PointerType, f"`{instruction.opcode}` needs a pointer")


def _anything(instruction: Instruction, layout: DataLayout) -> None:
    """The count of operands is all there is to check."""


_MANY = 1 << 62
# Opcode -> its least and greatest count of operands, and its rule.
_RULES: dict[str, tuple[int, int, _Rule]] = {
    **dict.fromkeys(words.BINARY, (2, 2, _arithmetic)),
    **dict.fromkeys(("icmp", "fcmp"), (2, 2, _compare)),
    **dict.fromkeys(_CASTS, (1, 1, _cast)),
    **dict.fromkeys(words.CALLS, (0, _MANY, _call)),
    **dict.fromkeys(words.FUNCLETS, (1, _MANY, _anything)),
    **dict.fromkeys(("store", "atomicrmw"), (2, 2, _access)),
    **dict.fromkeys(("indirectbr", "va_arg"), (1, 1, _takes_pointer)),
    "fneg": (1, 1, _arithmetic),
    "bitcast": (1, 1, _bitcast),
    "select": (3, 3, _select),
    "freeze": (1, 1, _passes_through),
    "phi": (0, _MANY, _passes_through),
    "extractelement": (2, 2, _element),
    "insertelement": (3, 3, _element),
    "shufflevector": (3, 3, _shuffle),
    "extractvalue": (1, 1, _member),
    "insertvalue": (2, 2, _member),
    "bitextract": (2, 2, _bit_range),
    "bitinsert": (3, 3, _bit_range),
    "getelementptr": (1, _MANY, _address),
    "alloca": (0, 1, _alloca),
    "load": (1, 1, _access),
    "cmpxchg": (3, 3, _access),
    "fence": (0, 0, _ordered),
    "br": (0, 1, _br),
    "switch": (1, _MANY, _switch),
    "ret": (0, 1, _anything),
    "resume": (1, 1, _anything),
    "unreachable": (0, 0, _anything),
    "landingpad": (0, _MANY, _anything),
}
