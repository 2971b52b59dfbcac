"""The programs that are one step simpler than a given one, the boldest steps first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count

from interp.fuzz.mutations.constants import lanes_of, splat, zero
from interp.fuzz.mutations.retyping import can_retype, retype
from interp.ir import (
    GlobalRef,
    Instruction,
    Keyword,
    Local,
    Module,
    Number,
    Operand,
    Parameter,
    ParseError,
    verify,
    words,
)
from interp.ir.flow import reverse_postorder
from interp.rewrites.editing import (
    HARMLESS,
    Editor,
    branch,
    intrinsic,
    operand_lists,
    phis,
    result,
    substitute,
)
from interp.rewrites.pairing import copy_program, isolate, subject
from semantics.types import I1, VOID, IntType, PointerType, Type, VectorType, lane_type

_Edit = Callable[[Editor, Instruction], object]
_REMOVABLE = HARMLESS | {"alloca", "phi"}


def reductions(program: Module, start: int = 0) -> Iterator[tuple[int, Module]]:
    """Each with its place in the list, which is cycled through once from `start`."""
    edits = list(enumerate(_edits(Editor(subject(program), program))))
    for place, (position, edit) in edits[start:] + edits[:start]:
        if smaller := _edited(program, position, edit):
            yield place, smaller


def _edits(editor: Editor) -> Iterator[tuple[int, _Edit]]:
    instructions = list(enumerate(editor.function.instructions()))
    for steps in (_cuts, _removals, _simplifications):
        for position, instruction in reversed(instructions):
            yield from ((position, edit) for edit in steps(editor, instruction))
    for index, parameter in enumerate(editor.function.parameters):
        yield from ((0, partial(_drop_attribute, index, name)) for name in parameter.attributes)
    if editor.function.attributes or editor.function.result_attributes:
        yield 0, _drop_function_attributes
    for name in editor.module.variables:
        yield 0, partial(_pass_global, name)
    if any(isinstance(each.type, VectorType) for each in editor.homes):
        yield from ((0, partial(_take_lane, lane)) for lane in range(2))
    if editor.function.constants:
        yield 0, _drop_personality


def _edited(program: Module, position: int, edit: _Edit) -> Module | None:
    copy = copy_program(program)
    editor = Editor(subject(copy), copy)
    edit(editor, list(editor.homes)[position])
    _tidy(editor)
    copy = isolate(copy, editor.function)
    try:
        verify(copy)
    except ParseError:
        return None
    return copy


def _cuts(editor: Editor, instruction: Instruction) -> Iterator[_Edit]:
    """Steps that drop much at once: ending early, or taking one way at a branch."""
    if instruction is not editor.homes[instruction].terminator:
        if not _is_last(editor, instruction):
            yield _return_after
    elif len(set(instruction.labels)) > 1 and instruction.opcode in ("br", "switch"):
        for label in dict.fromkeys(instruction.labels):
            yield partial(_jump, label)


def _is_last(editor: Editor, instruction: Instruction) -> bool:
    """Whether the function already returns straight after it, with its value."""
    end = editor.homes[instruction].terminator
    if end.opcode != "ret" or editor.following(instruction) is not end:
        return False
    return end.operands == ([result(instruction)] if instruction.name else [])


def _removals(editor: Editor, instruction: Instruction) -> Iterator[_Edit]:
    if instruction is editor.homes[instruction].terminator:
        if instruction.opcode == "ret" and instruction.operands:
            yield lambda editor, _: _set_result(editor, VOID)
    elif instruction.name is None or not editor.users(result(instruction)):
        yield Editor.remove
    else:
        for operand in dict.fromkeys(instruction.operands):
            if operand.type is instruction.type and operand != result(instruction):
                yield partial(_replace, operand)
        yield partial(_become_argument, {})
        yield partial(_become_argument, {"noundef": None})
        if not isinstance(instruction.type, PointerType):
            yield partial(_replace, zero(instruction.type))


def _simplifications(editor: Editor, instruction: Instruction) -> Iterator[_Edit]:
    if instruction.flags and not instruction.orderings:
        yield lambda _, each: setattr(each, "flags", frozenset())
        for flag in sorted(instruction.flags) * (len(instruction.flags) > 1):
            yield partial(_drop_flag, flag)
    if instruction.call and (instruction.call.result_attributes or instruction.call.attributes):
        yield _drop_result_attributes
    if instruction.opcode == "invoke":
        yield _only_call
    for kind in instruction.metadata:
        yield partial(_drop_metadata, kind)
    if instruction.call and any(instruction.call.argument_attributes):
        yield _drop_call_attributes
    if intrinsic(instruction) in ("memcpy", "memmove", "memset"):
        length = instruction.operands[2]
        if isinstance(length, Number) and length.bits > 2:
            yield partial(_set_operand, 2, Number(length.type, length.bits // 2))
    for index, operand in enumerate(instruction.operands):
        is_constant = isinstance(operand, Keyword) and operand.word in ("undef", "poison")
        is_free = isinstance(operand, Local) and not isinstance(operand.type, PointerType)
        is_large = isinstance(operand, Number) and operand.bits > 1 and not instruction.call
        if is_constant or is_free or is_large:
            yield partial(_set_operand, index, zero(operand.type))
        if is_large and isinstance(operand.type, IntType):
            yield partial(_set_operand, index, Number(operand.type, 1))
        lanes = dict.fromkeys(lanes_of(operand) or ())
        for lane in [each for each in lanes if isinstance(each, Number)][:2] * (len(lanes) > 1):
            yield partial(_set_operand, index, splat(operand.type, lane))


def _replace(value: Operand, editor: Editor, instruction: Instruction) -> None:
    editor.replace(instruction, value)


def _set_operand(index: int, value: Operand, _: Editor, instruction: Instruction) -> None:
    instruction.operands[index] = value


def _drop_flag(flag: str, _: Editor, instruction: Instruction) -> None:
    instruction.flags -= {flag}


def _drop_result_attributes(_: Editor, instruction: Instruction) -> None:
    assert instruction.call is not None
    instruction.call.result_attributes, instruction.call.attributes = {}, {}


def _only_call(editor: Editor, invoke: Instruction) -> None:
    jump = branch(invoke.labels[0])
    editor.homes[jump] = editor.homes[invoke]
    editor.homes[jump].instructions.append(jump)
    invoke.opcode, invoke.labels = "call", []


def _drop_personality(editor: Editor, _: Instruction) -> None:
    if not any(each.opcode in ("landingpad", "resume", *words.FUNCLETS) for each in editor.homes):
        editor.function.constants = {}


def _take_lane(lane: int, editor: Editor, _: Instruction) -> None:
    if can_retype(editor):
        retype(editor, lane_type, lane)


def _drop_metadata(kind: str, _: Editor, instruction: Instruction) -> None:
    del instruction.metadata[kind]


def _drop_call_attributes(_: Editor, instruction: Instruction) -> None:
    assert instruction.call is not None
    instruction.call.argument_attributes = [{} for _ in instruction.operands]


def _drop_attribute(index: int, name: str, editor: Editor, _: Instruction) -> None:
    del editor.function.parameters[index].attributes[name]


def _drop_function_attributes(editor: Editor, _: Instruction) -> None:
    editor.function.attributes, editor.function.result_attributes = {}, {}


def _pass_global(name: str, editor: Editor, _: Instruction) -> None:
    variable = editor.module.variables[name]
    type = PointerType(variable.space)
    parameter = Parameter(type, editor.fresh("p"), {})
    editor.function.parameters.append(parameter)
    for instruction in editor.homes:
        substitute(instruction, GlobalRef(type, name), Local(type, parameter.name))


def _become_argument(attributes: dict[str, object], editor: Editor, maker: Instruction) -> None:
    parameter = Parameter(maker.type, editor.fresh("x"), dict(attributes))
    editor.function.parameters.append(parameter)
    editor.replace(maker, Local(maker.type, parameter.name))


def _set_result(editor: Editor, type: Type) -> None:
    editor.function.result_type, editor.function.result_attributes = type, {}
    for end in editor.all("ret"):
        end.operands = [] if type is VOID else [zero(type)]


def _return_after(editor: Editor, instruction: Instruction) -> None:
    block = editor.homes[instruction]
    kept = max(block.instructions.index(instruction) + 1, len(phis(block)))
    if instruction.type is not editor.function.result_type:
        _set_result(editor, instruction.type)
    end = Instruction("ret", operands=[result(instruction)] if instruction.name else [])
    editor.insert(end, block.instructions[kept])
    for later in block.instructions[kept + 1 :]:
        editor.remove(later)


def _jump(label: str, editor: Editor, jump: Instruction) -> None:
    editor.insert(branch(label), jump)
    editor.remove(jump)


def _tidy(editor: Editor) -> None:
    """Removes what an edit has left unreachable or unused, and joins straight runs of blocks."""
    function = editor.function
    reachable = set(reverse_postorder(function))
    for block in [block for block in function.blocks if block.name not in reachable]:
        editor.remove_block(block)
    for phi in editor.all("phi"):
        arms, home = dict(zip(phi.labels, phi.operands, strict=True)), editor.homes[phi].name
        phi.labels = [b.name for b in function.blocks for x in b.terminator.labels if x == home]
        phi.operands = [arms[label] for label in phi.labels]
    for block in list(function.blocks):
        while block.name in editor.blocks and editor.absorb_successor(block):
            pass
    used = _used(editor)
    while dead := [i for i in editor.homes if i.opcode in _REMOVABLE and i.name not in used]:
        for instruction in dead:
            editor.remove(instruction)
        used = _used(editor)
    function.parameters = [parameter for parameter in function.parameters if parameter.name in used]


def _used(editor: Editor) -> set[str]:
    return {
        operand.name
        for instruction in editor.homes
        for operands in operand_lists(instruction)
        for operand in operands
        if isinstance(operand, Local)
    }


def renamed(program: Module) -> Module:
    """With short names in order, so that a reproducer reads well."""
    copy = copy_program(program)
    function, names = subject(copy), dict[str, str]()
    numbers = {stem: count(1) for stem in "pcxsvb"}

    def rename(old: str, stem: str) -> str:
        names[old] = f"{stem}{next(numbers[stem])}"
        return names[old]

    for parameter in function.parameters:
        is_pointer = isinstance(parameter.type, PointerType)
        stem = "p" if is_pointer else "c" if parameter.type is I1 else "x"
        parameter.name = rename(parameter.name, stem)
    names[function.blocks[0].name] = function.blocks[0].name = "entry"
    for block in function.blocks[1:]:
        block.name = rename(block.name, "b")
    for instruction in function.instructions():
        if instruction.name is not None:
            instruction.name = rename(
                instruction.name, "s" if instruction.opcode == "alloca" else "v"
            )

    def update(operand: Operand) -> Operand:
        return replace(operand, name=names[operand.name]) if isinstance(operand, Local) else operand

    for instruction in function.instructions():
        instruction.labels = [names[label] for label in instruction.labels]
        for operands in operand_lists(instruction):
            operands[:] = map(update, operands)
        if instruction.call:
            instruction.call.callee = update(instruction.call.callee)
    return copy
