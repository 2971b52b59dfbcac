"""A user's own functions, each made to stand alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from interp.check.calls import library
from interp.check.pairs import with_alignments
from interp.fuzz.edits import cheapness, operation, topic
from interp.ir import (
    Expression,
    Instruction,
    Module,
    Operand,
    copy_instruction,
    parse_module,
    print_module,
    read_module,
    verify,
)
from interp.rewrites.editing import Editor, result
from interp.rewrites.pairing import isolate, size, subject
from semantics.errors import InputError, Unsupported
from semantics.types import ArrayType, StructType, Type, VectorType

MOST_INSTRUCTIONS = 200
_MOST_MEMBERS = 256  # Each costs as much as an instruction.

# The constant expressions that LLVM still reads.
_CONSTANT = {"getelementptr", "bitcast", "addrspacecast", "ptrtoint", "ptrtoaddr", "inttoptr"}
_CONSTANT |= {"trunc", "add", "sub", "xor", "extractelement", "insertelement", "shufflevector"}
_NAME = r"[-\w.$]+"
_DEFINITION = re.compile(rf"^(?:([%@]{_NAME}) = |declare [^@\n]*(@{_NAME})\().*", re.MULTILINE)
_NAMED_RESULT = re.compile(rf"^declare (%(?!\d){_NAME}) @llvm\.", re.MULTILINE)
_MENTION = re.compile(rf'"[^"]*"|[%@]{_NAME}')


@dataclass(frozen=True, slots=True)
class Parent:
    """A function to mutate."""

    origin: str  # the file, below the folder, and the name of the function that it stems from
    text: str
    target: str = ""  # its data layout and triple
    near: tuple[str, ...] = ()  # the registers that the transformation matched
    weight: int = 100  # how likely it is to be taken once it is drawn, in percent
    topics: tuple[str, ...] = ()  # the operations that it is about
    folds: tuple[str, ...] = ()  # see `Edit`
    is_small: bool = False


def target_of(program: Module) -> str:
    return f"{program.layout.text} {program.triple}"


def corpus_files(folder: Path) -> dict[str, Path]:
    if not folder.exists():
        raise InputError(f"{folder}: no such file or folder")
    if not folder.is_dir():
        return {folder.name: folder}
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.ll"))}


def read_corpus(folder: Path, warn: Callable[[str], None]) -> list[Parent]:
    """Each function of each `.ll` file, on its own. What cannot be used is left out aloud."""
    parents, variants = [], dict[str, dict[str, int]]()
    for origin, program in _programs(folder, warn):
        _expand_expressions(Editor(subject(program), program))
        try:
            verify(program)
        except InputError as error:
            warn(f"left out: {origin}: {getattr(error, 'cause', error)}")
            continue
        function = subject(program)
        code = list(function.instructions())
        types = {each.type for each in code} | {o.type for each in code for o in each.operands}
        if any(_members(each) > _MOST_MEMBERS for each in types):
            warn(f"left out: {origin}: it has a value of more than {_MOST_MEMBERS} members")
            continue
        labels = {f"%{block.name}" for block in function.blocks}
        text = _with_literal_results(print_module(with_alignments(program)))
        text = _apart(text, labels, variants)
        topics = tuple(sorted({topic(operation(each)) for each in function.instructions()}))
        parents.append(Parent(origin, text, target_of(program), (), cheapness(function), topics))
    if not parents:
        raise InputError(f"{folder}: no .ll file there has a function that can be mutated")
    return parents


def _with_literal_results(text: str) -> str:
    """`opt` declares an intrinsic with a literal struct, and a finding has one declaration."""
    bodies = {}
    for name in _NAMED_RESULT.findall(text):
        if found := re.search(rf"^{re.escape(name)} = type (.*)\n", text, re.MULTILINE):
            bodies[name], text = found[1], text.replace(found[0], "")
    return _MENTION.sub(lambda found: bodies.get(found[0], found[0]), text) if bodies else text


def _members(type: Type) -> int:
    if isinstance(type, ArrayType | VectorType):
        return type.count * _members(type.element)
    return sum(map(_members, type.fields or ())) if isinstance(type, StructType) else 1


def _programs(folder: Path, warn: Callable[[str], None]) -> Iterator[tuple[str, Module]]:
    for name, path in corpus_files(folder).items():
        try:
            module = read_module(path)
        except InputError as error:
            warn(f"left out: {str(error).splitlines()[0]}")
            continue
        for function in (each for each in module.functions.values() if each.blocks):
            origin = f"{name} @{function.name}"
            try:
                program = isolate(module, function)
            except Unsupported as error:
                warn(f"left out: {origin}: {error}")
                continue
            if size(program) > MOST_INSTRUCTIONS:
                warn(f"left out: {origin}: it has more than {MOST_INSTRUCTIONS} instructions")
            else:
                yield origin, program


def texts_of_format_1(folder: Path) -> list[str]:
    """What a campaign of that format took the fingerprint of."""
    texts = []
    for _, program in _programs(folder, lambda _: None):
        bare = replace(subject(program), constants={}, properties={})
        with suppress(InputError):
            parse_module(text := print_module(isolate(program, bare)))
            texts.append(text)
    return texts


def _expand_expressions(editor: Editor) -> None:
    """Constant expressions that LLVM has dropped become instructions."""

    def expanded(operand: Operand, before: Instruction) -> Operand:
        if not isinstance(operand, Expression):
            return operand
        made = copy_instruction(operand.instruction)
        made.operands = [expanded(each, before) for each in made.operands]
        if made.opcode == "bitcast" and made.operands[0].type is made.type:
            return made.operands[0]
        if made.opcode in _CONSTANT and made.operands == operand.instruction.operands:
            return operand
        made.name, made.inrange = editor.fresh("constant"), None
        editor.insert(made, before)
        return result(made)

    constants = editor.function.constants
    for name, value in constants.items():
        if isinstance(value, Expression) and value.instruction.operands[0].type is value.type:
            constants[name] = value.instruction.operands[0]  # a cast between typed pointers
    for user in list(editor.homes):
        places = [user] * len(user.operands)
        if user.opcode == "phi":
            places = [editor.blocks[label].terminator for label in user.labels]
        user.operands = list(map(expanded, user.operands, places))


def _apart(text: str, labels: set[str], variants: dict[str, dict[str, int]]) -> str:
    """Renames what another function of the corpus declares otherwise, so both fit in one batch."""
    names = {}
    for found in _DEFINITION.finditer(text):
        name = found[1] or found[2]
        is_known = name.startswith("@llvm.") or name[1:] in library.declarations()
        if not is_known and name not in labels and f"personality ptr {name} " not in text:
            known = variants.setdefault(name, {})
            number = known.setdefault(found[0], len(known))
            if number or re.fullmatch(r"@\d+", name):
                names[name] = f"{name[0]}{'g' * name[1].isdigit()}{name[1:]}.{number}"
    return _MENTION.sub(lambda found: names.get(found[0], found[0]), text) if names else text
