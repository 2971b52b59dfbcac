"""The ways in: text, a file, or one constant."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from dataclasses import replace

from interp.ir.errors import ParseError
from interp.ir.filtered import quote_demangled_names
from interp.ir.lazy import parse_lazily
from interp.ir.lexer import DEFAULT_MAX_NESTING, parsing
from interp.ir.nodes import Module, Operand
from interp.ir.parse_module import ModuleParser
from interp.ir.parse_operands import OperandParser
from interp.ir.salvage import SalvagingParser
from interp.ir.snapshots import has_snapshots, read_snapshots
from interp.ir.verifier import verify, verify_constant
from semantics.errors import InputError
from semantics.types import Type

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
# The newest reads the bitcode of all the others.
_DISASSEMBLERS = ("llvm-dis", *(f"llvm-dis-{version}" for version in range(30, 10, -1)))


def parse_module(
    text: str,
    path: str = "<text>",
    *,
    max_nesting: int = DEFAULT_MAX_NESTING,
    salvage: bool = False,
    lazy: bool = False,
) -> Module:
    """Parses and verifies. Types, constants and metadata may nest `max_nesting` levels deep.

    With `salvage`, a fault within a function goes into `Module.unreadable` and is not raised.
    With `lazy`, a body that LLVM printed is read, and may raise, when its blocks are first used.
    Of several dumps by `opt`, this is the last, with the others in its `history`.
    """
    text = text.removeprefix("\ufeff")
    if has_snapshots(text):
        *earlier, last = read_snapshots(text, path, max_nesting)
        return replace(last, history=tuple(earlier))
    if lazy and (module := parse_lazily(text, Module(path, text), max_nesting)):
        return module
    try:
        return _parse_mending(text, path, max_nesting)
    except ParseError:
        if salvage:
            with suppress(ParseError):
                return _parse(SalvagingParser(text, Module(path, text), max_nesting))
        raise


def _parse_mending(text: str, path: str, max_nesting: int) -> Module:
    try:
        return _parse(ModuleParser(text, Module(path, text), max_nesting))
    except ParseError:
        mended = quote_demangled_names(text)
        if mended == text:
            raise
    module = _parse(ModuleParser(mended, Module(path, mended), max_nesting))
    module.warnings.append(f"{path}: demangled names are read as if they were quoted")
    return module


def _parse(parser: ModuleParser) -> Module:
    with parsing(parser):
        module = parser.parse()
        verify(module)
    return module


def read_module(
    path: str | os.PathLike[str],
    *,
    max_nesting: int = DEFAULT_MAX_NESTING,
    salvage: bool = False,
    lazy: bool = False,
) -> Module:
    """Reads text or bitcode from a file, or from standard input if the path is `-`."""
    name, text = read_text(path)
    return parse_module(text, name, max_nesting=max_nesting, salvage=salvage, lazy=lazy)


def read_text(path: str | os.PathLike[str]) -> tuple[str, str]:
    """The name by which messages call a file, and its IR."""
    name = os.fspath(path)
    try:
        if name != "-":
            with open(name, "rb") as file:
                data = file.read()
        elif sys.stdin is None:
            raise InputError("standard input is closed")
        else:
            name = "<stdin>"
            data = sys.stdin.buffer.read()
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    if data.startswith(_BITCODE_MAGIC):
        data = _disassemble(data, name)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # What PowerShell's `>` writes.
        return name, data.decode("utf-16", "replace")
    return name, data.decode("utf-8", "surrogateescape")


def parse_constant(
    text: str, type: Type, module: Module, *, max_nesting: int = DEFAULT_MAX_NESTING
) -> Operand:
    """A constant of the given type, which the text may repeat in front of it."""
    parser = OperandParser(text, module, "<argument>", max_nesting)
    parser.refuses_overflow = True
    with parsing(parser):
        _skip_leading_type(parser, type)
        constant = parser.value(type)
        if parser.peek():
            raise parser.expected("the end of the constant")
        parser.at = 1
        verify_constant(constant, module)
    return constant


def _skip_leading_type(parser: OperandParser, wanted: Type) -> None:
    """A bracket may open either a type or a value, so only trying tells."""
    is_bracket = parser.peek() in ("[", "{", "<")
    if not parser.starts_type():
        return
    try:
        found: Type | None = parser.type()
    except ParseError:
        if not is_bracket:
            raise
        found = None
    if is_bracket and (found is None or not parser.peek()):
        parser.at = parser.depth = 0
    elif found is not wanted:
        raise parser.error(f"expected a constant of type {wanted}, not {found}", 0)


def _disassemble(bitcode: bytes, name: str) -> bytes:
    import shutil
    import subprocess

    complaint = b""
    for tool in filter(None, map(shutil.which, _DISASSEMBLERS)):
        done = subprocess.run([tool, "-o", "-", "-"], input=bitcode, capture_output=True)
        if done.returncode == 0:
            return done.stdout
        complaint = complaint or done.stderr.strip().split(b"\n")[0] or b"no reason given"
    if complaint:
        reason = complaint.decode(errors="replace")
        raise InputError(f"{name}: llvm-dis could not read this bitcode: {reason}")
    raise InputError(
        f"{name}: this is bitcode, and reading it needs llvm-dis, which is not on PATH; "
        "install it, or give textual IR (clang -S -emit-llvm)"
    )
