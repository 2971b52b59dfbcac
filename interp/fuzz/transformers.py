"""The transformation under test, be it a Python function or a command, and how it may fail."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from textwrap import shorten

from interp.check import opt as external
from interp.fuzz.plan import Setup
from interp.ir import (
    GlobalVariable,
    Module,
    ParseError,
    parse_module,
    print_module,
    print_operand,
    verify,
)
from interp.rewrites import Rewrite
from interp.rewrites.loading import RewriteHung, deadline, describe, find_rewrite
from interp.rewrites.pairing import isolate, rewritten, subject
from semantics.errors import Unsupported

_MEMBER = "src."
_MOST_CAUSE = 240  # characters
_FAULTS = {external.OptCrashed: "crash", external.OptHung: "hang"}


@dataclass(frozen=True, slots=True)
class TransformFailure:
    """No program came out. `kind` is crash, hang or invalid, or unchecked, which is no fault."""

    kind: str
    message: str
    cause: str = ""  # the line that tells this failure from others


_OUTLINED = TransformFailure("unchecked", "the transformation moves code to another function")

Transformer = Callable[[Sequence[Module]], list[Module | TransformFailure]]


def transformer(setup: Setup) -> Transformer:
    plan = setup.plan
    if plan.opt is not None:
        return _Command(plan.opt, plan.hang_after)
    if plan.rewrite is None:
        return list
    return from_function(find_rewrite(plan.rewrite, setup.code), plan.hang_after)


def from_function(rewrite: Rewrite, seconds: float | None = None) -> Transformer:
    def apply(program: Module) -> Module | TransformFailure:
        try:
            with deadline(seconds), redirect_stdout(sys.stderr):
                target = rewritten(program, rewrite)
        except RewriteHung:
            return TransformFailure("hang", f"the rewrite did not finish in {seconds:g} s")
        except (Exception, SystemExit) as error:
            what = describe(error)
            cause = f"{type(error).__name__} {what.rpartition(' (')[2]}"
            return TransformFailure("crash", f"the rewrite raised {what}", cause)
        try:
            verify(target)
        except Exception as error:  # A Python function can build what no text could say.
            cause = error.cause if isinstance(error, ParseError) else describe(error)
            return TransformFailure("invalid", f"the rewrite made invalid IR: {cause}", cause)
        return _comparable(program, target)

    return lambda programs: [apply(program) for program in programs]


def _comparable(program: Module, target: Module) -> Module | TransformFailure:
    if not any(function.blocks for function in target.functions.values()):
        return TransformFailure("invalid", "the function is gone")
    if subject(target).signature is not subject(program).signature:
        return TransformFailure("invalid", "the function's type has changed")
    if sum(bool(function.blocks) for function in target.functions.values()) > 1:
        return _OUTLINED
    for name, before in program.variables.items():
        after = target.variables.get(name, before)
        if after is not before and _initialiser(after) != _initialiser(before):
            return TransformFailure("unchecked", "the transformation changes a constant")
    return target


def _initialiser(variable: GlobalVariable) -> str | None:
    return print_operand(variable.initializer) if variable.initializer else None


class _Command:
    """Gives the command many functions at a time, and one at a time if that fails."""

    def __init__(self, command: str, seconds: float) -> None:
        self._command = command
        self._seconds = seconds

    def __call__(self, programs: Sequence[Module]) -> list[Module | TransformFailure]:
        results: dict[int, Module | TransformFailure] = {}
        for group in _compatible(programs):
            made = self._apply([programs[index] for index in group])
            if len(group) > 1 and not all(map(_stands_alone, made)):
                made = [self._apply([programs[index]])[0] for index in group]
            results.update(zip(group, made, strict=True))
        return [results[index] for index in range(len(programs))]

    def _apply(self, programs: list[Module]) -> list[Module | TransformFailure]:
        names = [f"{_MEMBER}{n}" for n in range(len(programs))] if programs[1:] else ["src"]
        whole = Module(layout=programs[0].layout, triple=programs[0].triple)
        for name, program in zip(names, programs, strict=True):
            whole.variables |= program.variables
            whole.functions |= {n: f for n, f in program.functions.items() if not f.blocks}
            whole.functions[name] = replace(subject(program), name=name)
        try:
            output = external.run_opt(self._command, whole, self._seconds)
        except external.OptNotFound:
            raise
        except external.OptError as error:
            return [_command_failure(error)] * len(programs)
        return [_extract(output, name, p) for name, p in zip(names, programs, strict=True)]


def _stands_alone(made: Module | TransformFailure) -> bool:
    """A pass such as mergefunc has one function of a batch call another."""
    return isinstance(made, Module) and not any(n.startswith(_MEMBER) for n in made.functions)


def _extract(output: Module, name: str, program: Module) -> Module | TransformFailure:
    if name not in output.functions:
        return TransformFailure("invalid", "the function is gone")
    try:
        target = isolate(output, output.functions[name])
    except Unsupported as cause:
        return TransformFailure("invalid", f"the output cannot be checked: {cause}")
    if any(not each.blocks and output.functions[n].blocks for n, each in target.functions.items()):
        return _OUTLINED
    return _comparable(program, target)


def _command_failure(error: external.OptError) -> TransformFailure:
    lines = [line.strip() for line in error.complaint.splitlines()]
    # LLVM starts every crash report with the same plea, and then names its arguments.
    telling = [x for x in lines if x and not x.startswith(("PLEASE", "Stack dump", "0."))]
    if telling and telling[0].startswith("1."):  # No assertion spoke: name the innermost pass.
        telling = [x[2:].strip() for x in reversed(telling) if "Running pass" in x] or telling
    cause = shorten(telling[0], _MOST_CAUSE, placeholder=" ...") if telling else ""
    message = f"{error.message}: {cause}" if cause else error.message
    return TransformFailure(_FAULTS.get(type(error), "invalid"), message, message)


def _compatible(programs: Sequence[Module]) -> list[list[int]]:
    """Groups whose members agree on the target, and on each global that they share."""
    groups: list[tuple[dict[str, str], list[int]]] = []
    for index, program in enumerate(programs):
        needs = {"": f"{program.layout.text} {program.triple}"}
        for name, variable in program.variables.items():
            needs[name] = print_module(Module(variables={name: variable}))
        for name, function in program.functions.items():
            if not function.blocks:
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


def try_command(command: str, seconds: float) -> None:
    """A command that fails on anything is a mistake of usage, not a finding."""
    external.run_opt(command, parse_module("define void @src() {\n  ret void\n}"), seconds)
