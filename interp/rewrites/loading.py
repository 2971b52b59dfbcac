"""Finding a rewrite by its name, and running one that may be the user's own."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType

from interp.check.jobs.gathering import Transform, Transformed
from interp.ir import Function, Module, ParseError, copy_module, parse_module, print_module, verify
from interp.rewrites.catalogue import BUILT_IN
from interp.rewrites.editing import Rewrite
from semantics.errors import InputError


def by_rewrite(rewrite: Rewrite | str, seconds: float, function: str | None = None) -> Transform:
    """For `check`: the rewrite is applied to each function of a module, or to the one named."""
    found = find_rewrite(rewrite) if isinstance(rewrite, str) else rewrite
    return lambda module, _: [Transformed(_rewrite_module(module, found, seconds, function))]


def _rewrite_module(module: Module, rewrite: Rewrite, seconds: float, only: str | None) -> Module:
    target = copy_module(module)
    names = [name for name, each in module.functions.items() if each.blocks]
    for name in [n for n in names if only in (n, f"@{n}")] or names:
        where = f"{module.path}: on @{name}, the rewrite"
        try:
            with deadline(seconds), redirect_stdout(sys.stderr):
                returned = rewrite(target.functions[name], target)
        except RewriteHung:
            raise InputError(f"{where} did not finish in {seconds:g} s (--hang-after)") from None
        except (Exception, SystemExit) as error:
            raise InputError(f"{where} raised {describe(error)}") from None
        if isinstance(returned, Function):
            target.functions[name] = returned
    try:
        verify(target)
        made = parse_module(print_module(target), "<rewrite output>")
    except Exception as error:  # A Python function can build what no text could say.
        cause = error.cause if isinstance(error, ParseError) else describe(error)
        raise InputError(f"{module.path}: the rewrite made invalid IR: {cause}") from None
    made.unreadable |= module.unreadable
    return made


def rewrite_file(name: str) -> Path | None:
    place = name.rpartition(":")[0]
    return Path(place) if place.endswith(".py") else None


def find_rewrite(name: str, code: str | None = None) -> Rewrite:
    """By a built-in name, FILE.py:FUNCTION or MODULE:FUNCTION. `code` stands in for the file."""
    built_in = {each.name: each.rewrite for each in BUILT_IN}
    if name in built_in:
        return built_in[name]
    place, _, function = name.rpartition(":")
    if not place:
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, built_in, 1))
        raise InputError(
            f"unknown rewrite {name!r}.{hint} `llpoison fuzz --list` names the built-in ones; "
            "your own is FILE.py:FUNCTION or MODULE:FUNCTION"
        )
    path = rewrite_file(name)
    try:
        with redirect_stdout(sys.stderr):
            module = _load_file(path, code) if path else import_module(place)
    except Exception as error:
        raise InputError(f"cannot load {place}: {describe(error)}") from None
    found: Rewrite | None = getattr(module, function, None)
    if not callable(found):
        raise InputError(f"{place} has no function {function!r}")
    return found


def _load_file(path: Path, code: str | None) -> ModuleType:
    module = sys.modules["llpoison_rewrite"] = ModuleType("llpoison_rewrite")
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the files beside it
    exec(compile(path.read_bytes() if code is None else code, path, "exec"), vars(module))
    return module


def describe(error: BaseException) -> str:
    """With the last place outside this package, which is the user's to mend."""
    package = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if not f.filename.startswith((package, "<"))]
    place = f" ({os.path.basename(own[-1].filename)}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


class RewriteHung(BaseException):
    """Not an Exception, which the rewrite might catch."""


def deadline(seconds: float | None) -> AbstractContextManager[None]:
    if seconds is None:
        return nullcontext()
    is_main = threading.current_thread() is threading.main_thread()
    return _by_signal(seconds) if is_main and hasattr(signal, "SIGALRM") else _by_timer(seconds)


@contextmanager
def _by_timer(seconds: float) -> Iterator[None]:
    """Where there are no signals, as in a Dask worker's thread. It cannot end a call into C."""
    thread, late = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(RewriteHung)
    timer = threading.Timer(seconds, ctypes.pythonapi.PyThreadState_SetAsyncExc, (thread, late))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def _by_signal(seconds: float) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise RewriteHung

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
