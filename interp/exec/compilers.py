"""The user's own compilers, for a program that is given as source and for its runtime."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from semantics.errors import InputError

_CLANGS = ("clang", *(f"clang-{version}" for version in range(30, 14, -1)))
_CXX = ("--driver-mode=g++", "-g")
_FLAGS = {".c": ("-g",), **dict.fromkeys((".cpp", ".cc", ".cxx"), _CXX)}


def clang() -> str | None:
    return next(filter(shutil.which, _CLANGS), None)


def output_of(command: list[str]) -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise InputError(f"{command[0]}: {error.strerror}") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").rstrip()
        raise InputError(f"{shlex.join(command)} failed:\n{complaint}")
    return done


def compiler_command(path: str, compiler: str | None = None) -> list[str] | None:
    """What turns a source file into IR on standard output. None for a file that is no source."""
    suffix = Path(path).suffix
    if suffix != ".rs" and suffix not in _FLAGS:
        return None
    try:
        given = shlex.split(compiler or "")
    except ValueError as error:
        raise InputError(f"--compiler: {error}") from None
    path = os.path.join(os.curdir, path) if path.startswith("-") else path
    if suffix == ".rs":
        return [*(given or ["rustc", "-O"]), "-Ccodegen-units=1", "--emit=llvm-ir=-", path]
    if not given and clang() is None:
        raise InputError(f"{path}: compiling it needs clang, which is not on PATH; see --compiler")
    name, *flags = given or [str(clang())]
    return [name, *_FLAGS[suffix], *flags, "-S", "-emit-llvm", "-o", "-", path]


def compiled(command: list[str]) -> str:
    if "--emit=llvm-ir=-" not in command:
        return output_of(command).stdout.decode(errors="surrogateescape")
    with TemporaryDirectory() as folder:  # rustc puts its intermediate files there
        return output_of([*command, "--out-dir", folder]).stdout.decode(errors="surrogateescape")
