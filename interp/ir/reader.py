"""The ways in: text, a file, or one constant."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from interp.ir.errors import Fault, ParseError
from interp.ir.filtered import quote_demangled_names
from interp.ir.lexer import DEFAULT_MAX_NESTING, TokenCursor
from interp.ir.nodes import Module, Operand
from interp.ir.parse_module import ModuleParser
from interp.ir.parse_operands import OperandParser
from interp.ir.salvage import SalvagingParser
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
) -> Module:
    """Parses and verifies. Types, constants and metadata may nest `max_nesting` levels deep.

    With `salvage`, a fault within a function goes into `Module.unreadable` and is not raised.
    """
    text = text.removeprefix("\ufeff")
    try:
        return _parse_mending(text, path, max_nesting)
    except ParseError:
        if salvage:
            with suppress(ParseError):
                return _parse(SalvagingParser(text, path, max_nesting))
        raise


def _parse_mending(text: str, path: str, max_nesting: int) -> Module:
    try:
        return _parse(ModuleParser(text, path, max_nesting))
    except ParseError:
        mended = quote_demangled_names(text)
        if mended == text:
            raise
    module = _parse(ModuleParser(mended, path, max_nesting))
    module.warnings.append(f"{path}: demangled names are read as if they were quoted")
    return module


def _parse(parser: ModuleParser) -> Module:
    with collector_paused(), _located(parser):
        module = parser.parse()
        verify(module)
    return module


def read_module(
    path: str | os.PathLike[str], *, max_nesting: int = DEFAULT_MAX_NESTING, salvage: bool = False
) -> Module:
    """Reads text or bitcode from a file, or from standard input if the path is `-`."""
    name = os.fspath(path)
    try:
        if name == "-":
            name, data = "<stdin>", sys.stdin.buffer.read()
        else:
            with open(name, "rb") as file:
                data = file.read()
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    if data.startswith(_BITCODE_MAGIC):
        data = _disassemble(data, name)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # What PowerShell's `>` writes.
        text = data.decode("utf-16", "replace")
    else:
        text = data.decode("utf-8", "surrogateescape")
    return parse_module(text, name, max_nesting=max_nesting, salvage=salvage)


def parse_constant(
    text: str, type: Type, module: Module, *, max_nesting: int = DEFAULT_MAX_NESTING
) -> Operand:
    """A constant of the given type, which the text may repeat in front of it."""
    parser = OperandParser(text, module, "<argument>", max_nesting)
    parser.refuses_overflow = True
    with _located(parser):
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


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing makes no cycles, so the collector would only rescan the growing module."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _located(cursor: TokenCursor) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise cursor.error(fault.cause, max(cursor.at - 1, 0)) from None
    except RecursionError:
        raise cursor.error("this is nested deeper than Python's recursion limit allows") from None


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
