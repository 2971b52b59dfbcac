"""The `__*_chk` functions of fortified builds: the plain function, after a test of the size."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NoReturn

from interp.shims import memcpy  # noqa: F401
from interp.shims.console import STDERR
from interp.shims.libc import printf, unistd  # noqa: F401  (which define the plain functions)
from interp.shims.libc.signal import abort
from interp.shims.libc.string import strlen
from interp.shims.library_call import Declined, LibraryCall
from interp.shims.registry import SHIMS, call_library, in_process, over_terms
from semantics.terms import Term
from semantics.values import Scalar, Value

# Given the checked function's arguments, how many bytes it may write.
Need = Callable[..., Term]


@in_process("void() noreturn io", "__chk_fail")
def _chk_fail(c: LibraryCall) -> NoReturn:
    c.process.console.write(STDERR, b"*** buffer overflow detected ***: terminated\n")
    abort(c, "because a fortified function found a buffer too small")


def _plain(c: LibraryCall, name: str, kept: list[int]) -> Value | None:
    typed = [(c.call.type_of(index), c.call.arguments[index]) for index in kept]
    return call_library(c, name, c.call.instruction.type, *typed)


def _checked(
    name: str, added: dict[int, str], need: Need | None, c: LibraryCall, *given: Term
) -> Value | None:
    kept = [index for index in range(len(c.call.arguments)) if index not in added]
    room = given[max(added)]
    if "size" in added.values() and room.value != room.mask:
        if need is None:
            return _within_room(c, name, kept, room)
        if c.machine.decide(need(c, *given).resize(room.width).ugt(room)):
            if not c.has_process:  # An unknown `__chk_fail` could do more than the call may.
                raise Declined
            return _chk_fail(c)
    return _plain(c, name, kept)


def _within_room(c: LibraryCall, name: str, kept: list[int], room: Term) -> Value | None:
    """sprintf learns its length only by printing, so it prints with the room as its limit."""
    if not c.has_process:
        raise Declined
    length = _plain(c, name.replace("sprintf", "snprintf"), [0, 2, *kept[1:]])
    assert isinstance(length, Scalar)
    return _chk_fail(c) if length.bits.ones >= room.ones else length


def _define(names: str, added: dict[int, str], need: Need | None = None) -> None:
    """`added` has the places and types of the arguments that the plain function lacks."""
    for name in names.split():
        head, _, rest = SHIMS[name][0].notation.partition("(")
        listed, _, effects = rest.partition(")")
        parameters = listed.split(", ")
        for index, type in added.items():
            parameters.insert(index, type)
        notation = f"{head}({', '.join(parameters)}){effects}"
        over_terms(notation, f"__{name}_chk")(partial(_checked, name, added, need))


def _argument(index: int) -> Need:
    return lambda c, *given: given[index]


_define("memcpy memmove memset mempcpy strncpy stpncpy read", {3: "size"}, _argument(2))
_define("strlcpy strlcat", {3: "size"}, _argument(2))
_define("memccpy", {4: "size"}, _argument(3))
_define("explicit_bzero getcwd", {2: "size"}, _argument(1))
_define("strcpy stpcpy", {2: "size"}, lambda c, to, source, _: strlen(c, source) + 1)
_define("strcat", {2: "size"}, lambda c, to, source, _: strlen(c, to) + strlen(c, source) + 1)
_define("strncat", {3: "size"}, lambda c, to, s, most, _: strlen(c, to) + strlen(c, s, most) + 1)
_define("fgets fgets_unlocked", {1: "size"}, _argument(2))
_define("fread fread_unlocked", {1: "size"}, lambda c, to, _, size, count, file: size * count)
_define("printf vprintf", {0: "int"})
_define("fprintf vfprintf dprintf vdprintf asprintf vasprintf", {1: "int"})
_define("sprintf vsprintf", {1: "int", 2: "size"})
_define("snprintf vsnprintf", {2: "int", 3: "size"}, _argument(1))
