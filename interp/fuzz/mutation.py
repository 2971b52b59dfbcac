"""A user's own functions, and small random changes to them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from interp.fuzz.randomness import RandomSource
from interp.ir import (
    Function,
    Instruction,
    Keyword,
    Local,
    Module,
    Number,
    Operand,
    ParseError,
    copy_instruction,
    parse_module,
    print_module,
    read_module,
    verify,
)
from interp.rewrites.editing import EMPTY_NODE, Editor, intrinsic, result
from interp.rewrites.pairing import copy_program, isolate, size, subject
from semantics.errors import InputError, Unsupported
from semantics.types import I8, IntType, PointerType

MOST_INSTRUCTIONS = 200

_ATTEMPTS = 12
_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), ("nsw", "nuw")),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), ("exact",)),
    "or": ("disjoint",),
    "zext": ("nneg",),
    "icmp": ("samesign",),
    "getelementptr": ("inbounds", "nuw"),
}
_BINARY = ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")
_PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")


@dataclass(frozen=True, slots=True)
class Parent:
    origin: str  # its file, below the folder, and its name
    text: str


def read_corpus(folder: Path, warn: Callable[[str], None]) -> list[Parent]:
    """Each function of each `.ll` file, on its own. What cannot be used is left out aloud."""
    if not folder.exists():
        raise InputError(f"{folder}: no such file or folder")
    parents = []
    for path in sorted(folder.rglob("*.ll")) if folder.is_dir() else [folder]:
        try:
            module = read_module(path)
        except InputError as error:
            warn(f"left out: {str(error).splitlines()[0]}")
            continue
        for function in (each for each in module.functions.values() if each.blocks):
            origin = (
                f"{path.relative_to(folder) if folder.is_dir() else path.name} @{function.name}"
            )
            try:
                parents.append(Parent(origin, _alone(module, function)))
            except (InputError, Unsupported) as error:
                warn(f"left out: {origin}: {getattr(error, 'cause', error)}")
    if not parents:
        raise InputError(f"{folder}: no .ll file there has a function that can be mutated")
    return parents


def _alone(module: Module, function: Function) -> str:
    program = isolate(module, function)
    if size(program) > MOST_INSTRUCTIONS:
        raise InputError(f"it has more than {MOST_INSTRUCTIONS} instructions")
    text = print_module(program)
    parse_module(text)
    return text


def mutate(rng: RandomSource, program: Module) -> Module:
    """Makes one to three changes. One that would leave the function invalid is not made."""
    wanted = 1 + rng.below(3)
    for _ in range(_ATTEMPTS):
        copy = copy_program(program)
        editor = Editor(subject(copy), copy)
        if rng.pick(_MUTATIONS)(rng, editor) and _is_valid(copy):
            program, wanted = copy, wanted - 1
            if not wanted:
                break
    return program


def _is_valid(program: Module) -> bool:
    try:
        verify(program)
    except ParseError:
        return False
    return True


def _some(rng: RandomSource, editor: Editor, *opcodes: str) -> Instruction | None:
    found = [i for i in editor.function.instructions() if i.opcode in opcodes]
    return rng.pick(found) if found else None


def _some_use(
    rng: RandomSource, editor: Editor, fits: Callable[[Operand], bool]
) -> tuple[Instruction, int] | None:
    uses = [
        (instruction, index)
        for instruction in editor.function.instructions()
        if instruction.opcode not in ("phi", "switch", "alloca")
        and not intrinsic(instruction).startswith("lifetime")
        for index, operand in enumerate(instruction.operands)
        if fits(operand)
    ]
    return rng.pick(uses) if uses else None


def _is_integer(operand: Operand) -> bool:
    return isinstance(operand.type, IntType)


def _change_constant(rng: RandomSource, editor: Editor) -> bool:
    if use := _some_use(rng, editor, _is_integer):
        user, index = use
        old = user.operands[index]
        width, near = editor.layout.bits(old.type), old.bits if isinstance(old, Number) else 2
        number = rng.pick((0, 1, near + 1, near - 1, near * 2, near // 2, -1, 1 << width - 1))
        user.operands[index] = Number(old.type, number % (1 << width))
        if rng.chance(10):
            user.operands[index] = Keyword(old.type, rng.pick(("undef", "poison")))
    return use is not None


def _change_operand(rng: RandomSource, editor: Editor) -> bool:
    if use := _some_use(rng, editor, lambda _: True):
        user, index = use
        old = user.operands[index]
        values = [Local(p.type, p.name) for p in editor.function.parameters]
        values += [result(i) for i in editor.definitions.values()]
        if others := [value for value in values if value.type is old.type and value != old]:
            user.operands[index] = rng.pick(others)
            return True
    return False


def _toggle_flag(rng: RandomSource, editor: Editor) -> bool:
    if instruction := _some(rng, editor, *_FLAGS):
        instruction.flags ^= {rng.pick(_FLAGS[instruction.opcode])}
    return instruction is not None


def _change_operation(rng: RandomSource, editor: Editor) -> bool:
    instruction = _some(rng, editor, "icmp", *_BINARY)
    if instruction and instruction.opcode == "icmp":
        instruction.predicate = rng.pick(_PREDICATES)
    elif instruction:
        instruction.opcode, instruction.flags = rng.pick(_BINARY), frozenset()
    return instruction is not None


def _toggle_noundef(rng: RandomSource, editor: Editor) -> bool:
    load, parameters = _some(rng, editor, "load"), editor.function.parameters
    if load and rng.chance(50):
        if load.metadata.pop("noundef", None) is None:
            load.metadata["noundef"] = EMPTY_NODE
    elif parameters:
        attributes = rng.pick(parameters).attributes
        if attributes.pop("noundef", True):
            attributes["noundef"] = None
    return bool(load or parameters)


def _insert_freeze(rng: RandomSource, editor: Editor) -> bool:
    if use := _some_use(rng, editor, lambda operand: isinstance(operand, Local)):
        user, index = use
        old = user.operands[index]
        user.operands[index] = editor.emit(user, "frozen", "freeze", old.type, old)
    return use is not None


def _through_stack(rng: RandomSource, editor: Editor) -> bool:
    if use := _some_use(rng, editor, lambda o: isinstance(o, Local) and _is_integer(o)):
        user, index = use
        old, space = user.operands[index], editor.layout.alloca_space
        slot = Instruction("alloca", PointerType(space), name=editor.fresh("slot"))
        slot.element_type, slot.align = old.type, editor.layout.alignment(old.type)
        editor.insert(slot, editor.function.blocks[0].instructions[0])
        editor.store(user, old, result(slot), slot.align)
        user.operands[index] = editor.load(user, "kept", old.type, result(slot), slot.align)
    return use is not None


def _weaken_store(rng: RandomSource, editor: Editor) -> bool:
    """Leaves some or all of its bytes unwritten."""
    store = _some(rng, editor, "store")
    if store and _is_integer(store.operands[0]) and rng.chance(60):
        store.operands[0] = editor.emit(store, "byte", "trunc", I8, store.operands[0])
    elif store:
        editor.remove(store)
    return store is not None


def _repeat_access(rng: RandomSource, editor: Editor) -> bool:
    if access := _some(rng, editor, "load", "store"):
        block, again = editor.homes[access], copy_instruction(access)
        later = rng.pick(block.instructions[block.instructions.index(access) + 1 :])
        again.name = access.name and editor.fresh("again")
        editor.insert(again, later)
        if access.opcode == "load":
            editor.store(later, result(again), access.operands[0], editor.alignment(access))
    return access is not None


def _swap_neighbours(rng: RandomSource, editor: Editor) -> bool:
    if access := _some(rng, editor, "load", "store", "call"):
        editor.move(editor.following(access), access)
    return access is not None


_MUTATIONS = (
    *(_change_constant, _change_operand, _toggle_flag, _change_operation, _toggle_noundef),
    *(_insert_freeze, _through_stack, _weaken_store, _repeat_access, _swap_neighbours),
)
