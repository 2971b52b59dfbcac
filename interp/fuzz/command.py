"""An external command as the transformation. One call of it takes a whole batch of functions."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten

from interp.check import opt as external
from interp.fuzz.comparable import OUTLINED, TransformFailure, comparable
from interp.fuzz.corpus import target_of
from interp.ir import Module, print_module
from interp.rewrites.pairing import isolate, subject
from semantics.errors import Unsupported

_MEMBER = "src."
_MOST_CAUSE = 240  # characters
_FAULTS = {external.OptCrashed: "crash", external.OptHung: "hang"}
# How LLVM's reader and its verifier refuse an input, also from behind a script.
_SYNTAX_ERROR = re.compile(r"(?:<stdin>|-):(\d+):\d+: error: (.*)")
_BROKEN_INPUT = re.compile(
    "input module is broken|invalid LLVM IR input|is not a recognized processor for this target"
)

Made = Module | TransformFailure


class Command:
    def __init__(self, command: str, seconds: float) -> None:
        self._command, self._seconds = command, seconds
        self._llvm = external.llvm_program(command)

    def __call__(self, programs: Sequence[Module]) -> list[Made]:
        results: dict[int, Made] = {}
        for group in _compatible(programs):
            results.update(zip(group, self._apply([programs[i] for i in group]), strict=True))
        return [results[index] for index in range(len(programs))]

    def _apply(self, programs: list[Module]) -> list[Made]:
        """A batch that fails is bisected, unless the command names the line that it refuses."""
        names = [f"{_MEMBER}{n}" for n in range(len(programs))] if programs[1:] else ["src"]
        whole = Module(layout=programs[0].layout, triple=programs[0].triple)
        for name, program in zip(names, programs, strict=True):
            whole.variables |= program.variables
            whole.functions |= {n: f for n, f in program.functions.items() if not f.blocks}
            whole.functions[name] = replace(subject(program), name=name)
        text = external.text_for(self._command, whole, self._seconds)
        try:
            output = external.run_on_text(self._command, text, self._seconds, bool(self._llvm))
        except external.OptNotFound:
            raise
        except external.OptError as error:
            if len(programs) == 1:
                return [self._failure(error, text)]
            if (refused := _refused_member(error, text)) is not None:
                rest = self._apply(programs[:refused] + programs[refused + 1 :])
                return [*rest[:refused], self._failure(error, text), *rest[refused:]]
            half = len(programs) // 2
            return self._apply(programs[:half]) + self._apply(programs[half:])
        made = [_extract(output, name, p) for name, p in zip(names, programs, strict=True)]
        return [
            each if len(programs) == 1 or _stands_alone(each) else self._apply([program])[0]
            for each, program in zip(made, programs, strict=True)
        ]

    def _failure(self, error: external.OptError, text: str) -> TransformFailure:
        cause = _cause(error)
        if isinstance(error, external.OptCrashed) and self._refuses(error, text):
            found = _SYNTAX_ERROR.search(error.complaint)
            return TransformFailure("refused", found[2] if found else cause)
        if (
            isinstance(error, external.OptUnreadable) and self._llvm
        ):  # which verifies what it prints
            return TransformFailure("unchecked", f"llpoison cannot read the output: {cause}")
        message = f"{error.message}: {cause}" if cause else error.message
        return TransformFailure(_FAULTS.get(type(error), "invalid"), message, message)

    def _refuses(self, error: external.OptError, text: str) -> bool:
        """Whether the input is at fault: it fails before any pass has run."""
        if _SYNTAX_ERROR.search(error.complaint) or _BROKEN_INPUT.search(error.complaint):
            return True
        if self._llvm is None:
            return False
        words = [self._llvm, "-disable-output"]
        if not external.is_llvm_opt(self._command):
            words = [*external.command_words(self._command), "-Xclang", "-disable-llvm-passes"]
        try:
            return not external.reads(shlex.join(words), text, self._seconds)
        except external.OptError:
            return False


def _refused_member(error: external.OptError, text: str) -> int | None:
    if not isinstance(error, external.OptCrashed):
        return None
    if found := _SYNTAX_ERROR.search(error.complaint):
        paragraph = "\n".join(text.split("\n")[: int(found[1])]).rpartition("\n}\n")[2]
        if member := re.search(rf"^define .*@{re.escape(_MEMBER)}(\d+)\(", paragraph, re.MULTILINE):
            return int(member[1])
    return None


def _stands_alone(made: Made) -> bool:
    """A pass such as mergefunc has one function of a batch call another."""
    return isinstance(made, Module) and not any(n.startswith(_MEMBER) for n in made.functions)


def _extract(output: Module, name: str, program: Module) -> Made:
    if name in output.unreadable:
        cause = getattr(output.unreadable[name], "cause", "")
        return TransformFailure("unchecked", f"llpoison cannot read the output: {cause}")
    if name not in output.functions:
        return TransformFailure("invalid", "the function is gone")
    try:
        target = isolate(output, output.functions[name])
    except Unsupported as cause:
        return TransformFailure("unchecked", f"the output cannot be checked: {cause}")
    if any(not each.blocks and output.functions[n].blocks for n, each in target.functions.items()):
        return OUTLINED
    return comparable(program, target)


def _cause(error: external.OptError) -> str:
    lines = [line.strip() for line in error.complaint.splitlines()]
    # LLVM starts every crash report with the same plea, and then names its arguments.
    telling = [x for x in lines if x and not x.startswith(("PLEASE", "Stack dump", "0."))]
    if telling and telling[0].startswith("1."):  # No assertion spoke: name the innermost pass.
        telling = [x[2:].strip() for x in reversed(telling) if "Running pass" in x] or telling
    return shorten(telling[0], _MOST_CAUSE, placeholder=" ...") if telling else ""


def _compatible(programs: Sequence[Module]) -> list[list[int]]:
    """Groups whose members agree on the target, and on each global that they share."""
    groups: list[tuple[dict[str, str], list[int]]] = []
    for index, program in enumerate(programs):
        needs = {"": target_of(program)}
        for name, variable in program.variables.items():
            needs[name] = print_module(Module(variables={name: variable}))
        for name, function in program.functions.items():
            if name.startswith("llvm."):  # LLVM gives an intrinsic its own attributes.
                needs[name] = str(function.signature)
            elif not function.blocks:
                needs[name] = print_module(Module(functions={name: function}))
        needs |= {f"%{name}": struct.body() for name, struct in program.types.items()}
        for held, members in groups:
            if all(held.get(name, text) == text for name, text in needs.items()):
                held |= needs
                members.append(index)
                break
        else:
            groups.append((needs, [index]))
    return [members for _, members in groups]
