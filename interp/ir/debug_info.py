"""The lines of source that debug information names."""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir.nodes import (
    Function,
    GlobalRef,
    Instruction,
    Local,
    Metadata,
    MetadataRecord,
    Module,
    Operand,
)

_MOST_INLINED = 32


@dataclass(frozen=True, slots=True)
class SourceLine:
    """A place in the program that the IR was compiled from."""

    function: str
    file: str
    line: int
    column: int


def location_of(module: Module, function: Function, instruction: Instruction | None) -> Metadata:
    """A slot has none of its own, nor has the store of a parameter: that is their variable's."""
    if (attached := (instruction or function).metadata.get("dbg")) or instruction is None:
        return attached
    if instruction.opcode != "alloca":
        is_store = instruction.opcode == "store"
        return _declared(function, instruction.operands[1]) if is_store else None
    slot = Local(instruction.type, instruction.name or "")
    users = [each for each in function.instructions() if slot in each.operands]
    # A variable that is returned may be built in a temporary of the caller's.
    returned = [
        _declared(callee, Local(slot.type, callee.parameters[0].name))
        for each in users
        if each.call and isinstance(each.call.callee, GlobalRef) and each.operands[0] == slot
        if (callee := module.functions.get(each.call.callee.name)) and callee.parameters
        if "sret" in callee.parameters[0].attributes
    ]
    uses = (each.metadata.get("dbg") for each in users)
    found = _declared(function, slot), *returned[: len(returned) == 1], *uses
    return next(filter(None, found), None)


def _declared(function: Function, slot: Operand) -> Metadata:
    records = (record for each in function.instructions() for record in each.debug_records)
    return next((each.arguments[-1] for each in records if slot in each.arguments), None)


def source_lines(module: Module, location: Metadata) -> tuple[SourceLine, ...]:
    """That of a `!dbg` attachment, and then one for each place where it was inlined."""
    lines: list[SourceLine] = []
    while (fields := _fields(module, location)) and len(lines) < _MOST_INLINED:
        file = _fields(module, _inherited(module, fields, "file")).get("filename")
        function = _inherited(module, fields, "name")
        line, column = _number(fields.get("line")), _number(fields.get("column"))
        if isinstance(file, bytes) and line:
            name = function.decode(errors="replace") if isinstance(function, bytes) else ""
            lines.append(SourceLine(name, file.decode(errors="replace"), line, column))
        location = fields.get("inlinedAt")
    return tuple(lines)


def _fields(module: Module, node: Metadata) -> dict[str, Metadata]:
    record = module.resolve(node)
    return dict(record.fields) if isinstance(record, MetadataRecord) else {}


def _inherited(module: Module, fields: dict[str, Metadata], key: str) -> Metadata:
    """From the innermost scope that has it. Malformed scopes may form a cycle."""
    for _ in range(len(module.metadata)):
        if key in fields or not fields:
            break
        fields = _fields(module, fields.get("scope"))
    return fields.get(key)


def _number(field: Metadata) -> int:
    return int(field) if isinstance(field, str) and field.isdecimal() and len(field) < 20 else 0
