"""A user's own optimiser: any command that reads IR and writes IR."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from time import monotonic
from typing import IO, Any

from interp.ir import Module, ParseError, parse_module, print_module
from interp.ir.downgrade import downgraded
from interp.pool.subprocesses import kill, started
from semantics.errors import InputError

MOST_OUTPUT = 1 << 28  # bytes
HANG_AFTER = 60.0  # seconds

_IS_OPT = re.compile(r"(.*-)?opt(-[0-9.]+)?(\.exe)?")
_IS_CLANG = re.compile(r"(.*-)?clang(\+\+)?(-[0-9.]+)?(\.exe)?")
_COMPLAINT_BYTES = 1 << 16
_COMPLAINT_LINES = 6
_CHUNK = 1 << 20  # bytes


class OptError(InputError):
    """The command gave no module. `complaint` is the start of its standard error."""

    def __init__(self, message: str, complaint: str = "") -> None:
        super().__init__(message, complaint)
        self.message = message
        self.complaint = complaint

    def __str__(self) -> str:
        lines = self.complaint.strip().splitlines()[:_COMPLAINT_LINES]
        shown = ("".join(c if c.isprintable() else " " for c in line[:200]) for line in lines)
        return "\n  ".join((self.message, *shown))


class OptNotFound(OptError):
    """It could not be started."""


class OptCrashed(OptError):
    """It died of a signal, or ended with a status other than zero."""


class OptHung(OptError):
    """It passed its time limit, and was killed."""


class OptUnreadable(OptError):
    """What it printed is not valid textual IR."""


def command_words(command: str) -> list[str]:
    """Split as a shell would, but expanded by none. LLVM's `opt` is told to print text."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise OptNotFound(f"cannot read the command {command!r}: {str(error).lower()}") from None
    if not words:
        raise OptNotFound("the command is empty: give one such as 'opt -passes=instcombine'")
    return [*words, "-S"] if _names_opt(words) and not {"-S", "--S"} & set(words) else words


def is_llvm_opt(command: str) -> bool:
    return _names_opt(command_words(command))


def llvm_program(command: str) -> str | None:
    """The word that names LLVM's opt, or a clang, which also takes IR."""
    words = command_words(command)
    return _named(_IS_OPT, words) or _named(_IS_CLANG, words)


def with_llvm_options(command: str, *options: str) -> list[str]:
    """The command's words, and options that opt takes as they are and clang after -mllvm."""
    words = command_words(command)
    before = ["-mllvm"] if _named(_IS_CLANG, words) and not _names_opt(words) else []
    return [*words, *(word for option in options for word in (*before, option))]


def _names_opt(words: list[str]) -> bool:
    return _named(_IS_OPT, words) is not None


def _named(program: re.Pattern[str], words: list[str]) -> str | None:
    return next((w for w in words if w[:1] != "-" and program.fullmatch(os.path.basename(w))), None)


def text_for(command: str, module: Module, timeout: float | None = HANG_AFTER) -> str:
    """The module, spelled so that the command's release of LLVM reads it."""
    return downgraded(print_module(module), lambda probe: reads(command, probe, timeout))


@lru_cache(maxsize=256)
def reads(command: str, text: str, timeout: float | None = HANG_AFTER) -> bool:
    try:
        _run(command_words(command), text.encode("utf-8", "surrogateescape"), timeout)
    except OptCrashed:
        return False
    return True


def run_opt(
    command: str, module: Module, timeout: float | None = HANG_AFTER, salvage: bool = False
) -> Module:
    """What the command makes of the module, which it gets on standard input."""
    return run_on_text(command, text_for(command, module, timeout), timeout, salvage)


def run_on_text(command: str, text: str, timeout: float | None, salvage: bool = False) -> Module:
    words = command_words(command)
    output = _run(words, text.encode("utf-8", "surrogateescape"), timeout)
    if output.startswith(b"BC\xc0\xde"):
        raise OptUnreadable(f"{words[0]} printed bitcode: have it print text, as with -S")
    if not output.strip():
        raise OptUnreadable(f"{words[0]} printed nothing: it must write IR to standard output")
    try:
        name = f"<{os.path.basename(words[0])} output>"
        return parse_module(output.decode("utf-8", "surrogateescape"), name, salvage=salvage)
    except ParseError as error:
        raise OptUnreadable(f"{words[0]} printed what is not valid IR", str(error)) from None


def run_raw(
    words: list[str], text: bytes, timeout: float | None
) -> subprocess.CompletedProcess[bytes]:
    """As `subprocess.run`, but what a wrapper script started ends with it."""
    pipe = subprocess.PIPE
    with started(words, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        printed = process.communicate(text, timeout)
    return subprocess.CompletedProcess(words, process.returncode, *printed)


def stream(
    words: list[str], text: bytes, output: IO[bytes], timeout: float | None
) -> Iterator[bytes]:
    """What the command writes to standard error, as it comes, in whole lines.

    The time that the reader takes over them does not count.
    """
    with _running(words, text, stdout=output, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        start, left = b"", timeout
        while True:
            began = monotonic()
            with _limited(process, left) as late:
                lines = process.stderr.read(_CHUNK) + process.stderr.readline()
                if not lines:
                    process.wait()
            if late.is_set():
                raise OptHung(f"{words[0]} did not finish in {timeout:g} s (--hang-after)")
            if not lines:
                break
            start, left = start or lines, left and left - (monotonic() - began)
            yield lines
    if process.returncode:
        complaint = start[:_COMPLAINT_BYTES].decode(errors="replace")
        raise OptCrashed(f"{words[0]} {_ending(process.returncode)}", complaint)


def _run(words: list[str], text: bytes, timeout: float | None) -> bytes:
    with tempfile.TemporaryFile() as complaints:
        with _running(words, text, stdout=subprocess.PIPE, stderr=complaints) as process:
            assert process.stdout is not None
            with _limited(process, timeout) as late:
                output = process.stdout.read(MOST_OUTPUT + 1)
                if len(output) <= MOST_OUTPUT:
                    process.wait()
        complaint = _start_of(complaints)
    if late.is_set():
        raise OptHung(f"{words[0]} did not finish in {timeout:g} s", complaint)
    if len(output) > MOST_OUTPUT:
        raise OptUnreadable(f"{words[0]} printed more than {MOST_OUTPUT >> 20} MiB", complaint)
    if process.returncode:
        raise OptCrashed(f"{words[0]} {_ending(process.returncode)}", complaint)
    return output


@contextmanager
def _running(words: list[str], text: bytes, **outputs: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Its input and one output are files, so that only one pipe has to be kept from filling up."""
    with tempfile.TemporaryFile() as given, ExitStack() as stack:
        given.write(text)
        given.seek(0)
        try:
            process = stack.enter_context(started(words, stdin=given, **outputs))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise OptNotFound(f"cannot run {words[0]}: {reason}") from None
        yield process


@contextmanager
def _limited(process: subprocess.Popen[bytes], seconds: float | None) -> Iterator[threading.Event]:
    """The event says that the time ran out, and that the process was killed."""
    late = threading.Event()

    def expire() -> None:
        late.set()
        kill(process)

    timer = threading.Timer(seconds or 0, expire)
    try:
        if seconds is not None:
            timer.start()
        yield late
    finally:
        timer.cancel()


def _start_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_COMPLAINT_BYTES).decode(errors="replace")


def _ending(status: int) -> str:
    if status > 0:
        return f"failed with status {status}"
    return f"crashed: {(signal.strsignal(-status) or f'signal {-status}').lower()}"
