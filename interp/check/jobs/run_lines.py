"""The `opt` invocations in the `RUN:` lines of LLVM's tests.

The file is not trusted. It chooses no program, and an option of its own is passed on only if it
can neither name a file nor ask for one.
"""

from __future__ import annotations

import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache

from interp.check.jobs.gathering import CannotStart, Gathered, Transform, Transformed, optimised
from interp.check.opt import command_words, run_raw
from interp.ir import Module
from semantics.errors import InputError

_RUN = re.compile(r"^[ \t]*;.*?\bRUN:(.*?)[ \t\r]*$", re.MULTILINE)
_OPTION = re.compile(r"^  --?([\w.+-]+)(?:\[?[= ]<([^>]*)>)?", re.MULTILINE)
_NUMBERS_AND_CHOICES = {"int", "uint", "long", "ulong", "number", "N", "value"}
_PIPELINE = re.compile(r"p|passes|passes-ep-[a-z-]+")
_TEXTS = {"mtriple", "march", "mcpu", "mattr", "data-layout", "aa-pipeline", "disable-builtin"}
# An option with one of these words in its name reports or saves something, and changes no IR.
_REPORTING = re.compile(
    r"(^|[-_])(o|S|f|output|files?|filename|dir|directory|path|dot|view\w*|show|graph|dump|print\w*"
    r"|debug|trace|time|stats|remarks?|log|save|export|write|emit|exec|bc|help|version)($|[-_])"
)
_WRITING_PASS = re.compile(r"[\w-]*(dot|view|show|gcov|dump|export)(?![a-z])[\w-]*")
_COPIES_INPUT = ("cat", "llvm-as")


class _Skipped(Exception):
    """Why a line is not followed."""


def by_run_lines(opt: str | None, seconds: float) -> Transform:
    """`opt` is the program that stands for `opt` in the lines."""
    program = _program(opt)

    def transform(module: Module, gathered: Gathered) -> Iterator[Transformed]:
        commands = _followed(module, program, seconds, gathered.notes)
        for options, number in commands.items():
            command, label = shlex.join([*program, *options]), f" ({' '.join(options)})"
            try:
                made = optimised(module, command, seconds)
            except CannotStart:
                raise
            except InputError as error:
                gathered.errors.append(str(error).replace(": ", f":{number}: ", 1))
            else:
                yield Transformed(made, command, label * (len(commands) > 1))

    return transform


def commands_of(module: Module, opt: str | None, seconds: float, notes: list[str]) -> list[str]:
    """One for each distinct line that can be followed. `notes` is told of the others."""
    program = _program(opt)
    return [shlex.join([*program, *each]) for each in _followed(module, program, seconds, notes)]


def _program(opt: str | None) -> list[str]:
    return shlex.split(opt) if opt and command_words(opt) else [_find_opt()]


def _followed(
    module: Module, program: list[str], seconds: float, notes: list[str]
) -> dict[tuple[str, ...], int]:
    commands: dict[tuple[str, ...], int] = {}
    for number, line in run_lines(module.text):
        try:
            commands.setdefault(options_in(line, _options_of(tuple(program), seconds)), number)
        except _Skipped as why:
            notes.append(f"{module.path}:{number}: this RUN line is skipped: {why}")
    if not commands:
        raise InputError(f"{module.path}: no RUN line runs opt on this file")
    return commands


def _find_opt() -> str:
    names = ("opt", *(f"opt-{version}" for version in range(30, 12, -1)))
    if (found := next(filter(shutil.which, names), None)) is None:
        raise CannotStart("--run-lines needs LLVM's opt: put it on PATH, or name it with --opt")
    return found


@cache
def _options_of(program: tuple[str, ...], seconds: float) -> dict[str, str]:
    """The kind of value that each of opt's options takes, by its own account."""
    try:
        listed = run_raw([*program, "--help-hidden"], b"", seconds).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CannotStart(f"cannot run {program[0]}: {getattr(error, 'strerror', error)}") from None
    return dict(_OPTION.findall(listed.decode(errors="replace"))) | {"p": "string"}


def run_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line. A backslash joins one to the next."""
    first, joined, number, at = 0, "", 1, 0
    for found in _RUN.finditer(text):
        number, at = number + text.count("\n", at, found.start()), found.start()
        first, joined = first or number, f"{joined} {found[1]}"
        if joined.endswith("\\"):
            joined = joined[:-1]
        else:
            yield first, joined
            first, joined = 0, ""


def options_in(line: str, kinds: dict[str, str]) -> tuple[str, ...]:
    """The options with which a line runs opt on its file, less those about output."""
    words, options = _invocation(line), []
    while words:
        word = words.pop(0)
        if word in ("%s", "-"):
            continue
        if not word.startswith("-"):
            raise _Skipped(f"it gives opt {word}")
        name, equals, value = word.lstrip("-").partition("=")
        if kinds.get(name) and not equals and words and _is_value(words[0], name):
            equals, value = "=", words.pop(0)
        if _is_passed_on(name, value, kinds):
            options.append(f"-{name}{equals}{value}")
    return tuple(options)


def _is_value(word: str, option: str) -> bool:
    """An option whose value may be left out is followed by another option, or by the file."""
    return option == "o" or word[1:].isdigit() or not word.startswith(("-", "%s"))


def _is_passed_on(name: str, value: str, kinds: dict[str, str]) -> bool:
    if name in ("load", "load-pass-plugin") or name.startswith("polly"):
        raise _Skipped("it needs a plug-in")
    if _REPORTING.search(name):
        return False
    if name not in kinds:
        raise _Skipped(f"this opt has no -{name}")
    if _PIPELINE.fullmatch(name):
        if writer := _WRITING_PASS.search(value):
            raise _Skipped(f"the pass {writer[0]} writes a file")
    elif kinds[name] and kinds[name] not in _NUMBERS_AND_CHOICES and name not in _TEXTS:
        raise _Skipped(f"the value of -{name} may name a file")
    if "%" in value or kinds[name] and not value:
        raise _Skipped(f"the value of -{name} is not given in it")
    return True


def _invocation(line: str) -> list[str]:
    """The words after the `opt` that reads the file, without redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        commands = list(_commands(list(lexer)))
    except ValueError as error:
        raise _Skipped(str(error).lower()) from None
    has_input = False
    for words, is_piped in commands:
        if words[:1] == ["opt"] and ("%s" in words or has_input):
            return words[1:]
        has_input = is_piped and "%s" in words and words[0] in _COPIES_INPUT
    raise _Skipped("it does not run opt on the file as it is")


def _commands(words: Sequence[str]) -> Iterator[tuple[list[str], bool]]:
    """Each simple command, and whether a pipe follows it."""
    command: list[str] = []
    rest = iter(words)
    for word in rest:
        if word in ("|", "|&", "||", "&&", ";", "&"):
            yield command, word[0] == "|" and word != "||"
            command = []
        elif word in (">", ">>", ">&", "&>"):
            command = command[:-1] if command[-1:] in (["1"], ["2"]) else command
            next(rest, None)
        elif word != "<":
            command.append(word)
    yield command, False
