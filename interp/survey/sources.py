"""The files of a survey, and the IR that the user's clang makes of them."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from interp.check.jobs.gathering import CannotStart, files_below
from interp.check.opt import command_words, run_raw
from interp.ir import print_module, read_module
from semantics.errors import InputError

HANG_AFTER = 3600.0  # seconds; opt prints the whole module around every pass

_IR = (".ll", ".bc")
_C_FAMILY = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
# The IR that the pipeline of -O2 is given: with its metadata, and without optnone.
_UNOPTIMISED = ("-O2", "-Xclang", "-disable-llvm-passes", "-g0", "-w", "-S", "-emit-llvm")
_WITH_VALUE = re.compile(r"-([IDUx]|isystem|iquote|idirafter|isysroot|include|target|-sysroot)")
_KEPT = re.compile(
    r"-([IDUfm]|i(system|quote|dirafter|sysroot)|std|nostd|ansi|pthread|-(target|sysroot|std))"
)
_DROPPED = re.compile(
    r"-(mllvm|f\S*(plugin|lto|profile|coverage|sanitize|trace|record|dump|module|diag|stack-usage))"
)


@dataclass(frozen=True, slots=True)
class SourceFile:
    """`flags` are for clang, and their paths are relative to `directory`."""

    path: str
    flags: tuple[str, ...] = ()
    directory: str = ""

    @property
    def is_ir(self) -> bool:
        return not self.path.endswith(_C_FAMILY)


@dataclass(frozen=True, slots=True)
class Toolchain:
    opt: str
    clang: str | None  # None for the one that goes with `opt`
    flags: tuple[str, ...]  # for clang, after each file's own
    hang_after: float


def find_files(paths: Sequence[str]) -> list[SourceFile]:
    files: list[SourceFile] = []
    for path in paths:
        if os.path.isdir(path):
            files += map(SourceFile, files_below(path, (*_IR, *_C_FAMILY)))
        elif path.endswith(".json"):
            files += _compilation_database(path)
        else:
            files.append(SourceFile(path))
    return list(dict.fromkeys(files))


def _compilation_database(path: str) -> list[SourceFile]:
    """Of each command only the flags count that say what the code means. None of them is run."""
    files = []
    try:
        with open(path, "rb") as file:
            entries = json.load(file)
        for entry in entries:
            words = entry.get("arguments") or shlex.split(entry["command"])
            directory = os.path.join(os.path.dirname(os.path.abspath(path)), entry["directory"])
            name = os.path.relpath(os.path.join(directory, entry["file"]))
            files.append(SourceFile(name, tuple(_meaningful(words[1:])), directory))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}:{error.colno}: {error.msg}") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: this is not a compilation database ({error!r})") from None
    if not (files := [each for each in files if not each.is_ir]):
        raise InputError(f"{path}: it names no C or C++ file")
    return files


def _meaningful(words: Sequence[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        if _WITH_VALUE.fullmatch(word):
            yield from (word, next(rest, ""))
        elif word in ("-Xclang", "-mllvm"):
            next(rest, None)
        elif _KEPT.match(word) and not _DROPPED.match(word):
            yield word


def ir_of(file: SourceFile, tools: Toolchain, with_lines: bool = False) -> tuple[str, list[str]]:
    """Its text, and the warnings from reading it."""
    if file.is_ir:
        module = read_module(file.path)
        return print_module(module), module.warnings
    words = command_words(tools.clang or _find_clang(tools.opt))
    words += [f"-working-directory={file.directory}"] * bool(file.directory)
    words += [*file.flags, *_UNOPTIMISED, *tools.flags, *["-gline-tables-only"] * with_lines]
    path = os.path.abspath(file.path) if file.directory or file.path[0] == "-" else file.path
    try:
        done = run_raw([*words, "-o", "-", path], b"", tools.hang_after)
    except OSError as error:
        raise CannotStart(f"cannot run {words[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        late = f"did not finish in {tools.hang_after:g} s (--hang-after)"
        raise InputError(f"{file.path}: {words[0]} {late}") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines() or [f"{words[0]} failed"]
        cause = next((line for line in lines if "error" in line), lines[0])
        raise InputError(f"{file.path} does not compile: {cause}")
    return done.stdout.decode("utf-8", "surrogateescape"), []


def _find_clang(opt: str) -> str:
    """`opt` cannot read the IR of a newer clang, so the one of its own release comes first."""
    folder, name = os.path.split(command_words(opt)[0])
    beside = [os.path.join(folder, name.replace("opt", "clang", 1))] * name.startswith("opt")
    names = (*beside, "clang", *(f"clang-{version}" for version in range(30, 12, -1)))
    if (found := next(filter(shutil.which, names), None)) is None:
        raise CannotStart("C and C++ files need clang: put it on PATH, or name it with --clang")
    return found
