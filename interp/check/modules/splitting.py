"""Splitting a variable into its fields, as `globalopt` did in the target."""

from __future__ import annotations

import re
from dataclasses import replace

from interp.analysis.offsets import place_of
from interp.check.modules.matching import Matching
from interp.check.verdict import Pair
from interp.ir import (
    GlobalRef,
    GlobalVariable,
    Instruction,
    Keyword,
    Number,
    copy_module,
)
from semantics.layout import DataLayout
from semantics.types import FloatType, IntType, PointerType, Type

Field = tuple[int, Type]  # its offset


def with_fields_split(pair: Pair, matching: Matching) -> Pair:
    """The same source. A field that is both read and written takes a name from the target."""
    gone = [e for e in matching.in_play() if e.name not in pair.target_module.variables]
    plans = [(each, fields) for each in gone if (fields := _fields(each, matching))]
    if not plans:
        return pair
    module = copy_module(pair.source_module)
    for variable, fields in plans:
        del module.variables[variable.name]
        module.variables |= {each.name: each for each in fields.values()}
        for each in (each for f in module.functions.values() for each in f.instructions()):
            if each.opcode in ("load", "store"):
                pointer = each.operands[-1]
                if (field := _field(each, variable.name, module.layout)) is not None:
                    each.operands[-1] = GlobalRef(pointer.type, fields[field].name)
                    each.align = min(each.align or 1, fields[field].align or 1)
    return replace(pair, source_module=module, source=module.functions[pair.source.name])


def _fields(variable: GlobalVariable, matching: Matching) -> dict[Field, GlobalVariable]:
    """Nothing, unless every use is a load or store of one of some fields that lie apart."""
    side, name, layout = matching.source, variable.name, matching.source.module.layout
    if not side.usages.is_private(name) or variable.externally_initialized:
        return {}
    usage, image = side.usages.of(name), side.contents(variable)
    reads, writes = (
        {_field(each, name, layout) for _, each in sites} for sites in (usage.reads, usage.writes)
    )
    fields = sorted(filter(None, reads | writes), key=lambda each: each[0])
    if image is None or image.others or image.undefined or None in reads | writes:
        return {}
    ends = [0, *(start + layout.store_size(type) for start, type in fields)]
    starts = [*(start for start, _ in fields), image.size]
    if (
        usage.is_direct
        or usage.derives
        or usage.is_compared
        or any(a > b for a, b in zip(ends, starts, strict=True))
    ):
        return {}
    numbered = {
        int(found[1]): each
        for each in matching.target.module.variables.values()
        if (found := re.fullmatch(rf"{re.escape(name)}\.([0-9]+)", each.name))
        and each.name not in side.module.variables
    }
    live = [each for each in fields if each in reads and each in writes]
    if len(live) != len(numbered):
        return {}
    twins = {field: numbered[n] for field, n in zip(live, sorted(numbered), strict=True)}
    found_fields, data = {}, dict(image.numbers)
    for (start, type), end in zip(fields, ends[1:], strict=True):
        twin = twins.get((start, type))
        own = bytes(data.get(at, 0) for at in range(start, end))
        bits = int.from_bytes(own, "big" if layout.big_endian else "little")
        if (
            isinstance(type, PointerType)
            and bits
            or twin
            and twin.value_type not in (type, IntType(1))
        ):
            return {}
        found_fields[start, type] = replace(
            variable,
            name=twin.name if twin else f"{name} at {start}",
            value_type=type,
            initializer=Keyword(type, "null")
            if isinstance(type, PointerType)
            else Number(type, bits),
            align=twin.align if twin else 1,
        )
    return found_fields


def _field(access: Instruction, name: str, layout: DataLayout) -> Field | None:
    if access.opcode not in ("load", "store") or access.orderings:
        return None
    type = access.type if access.opcode == "load" else access.operands[0].type
    place = place_of(access.operands[-1], layout)
    is_plain = isinstance(type, IntType | FloatType | PointerType) and layout.bits(type) % 8 == 0
    return (place[1], type) if is_plain and place and place[0] == name else None
