"""wchar.h, where a `wchar_t` has four bytes. In the C locale only ASCII has a multibyte form."""

from __future__ import annotations

from itertools import count, islice, takewhile

from interp.machine.access import copy
from interp.shims.files import Errno, Failure
from interp.shims.library_call import LibraryCall, after, is_null
from interp.shims.registry import in_process
from interp.shims.scanning import string
from semantics.values import Scalar

_WIDE = 4


def wide_string(c: LibraryCall, start: Scalar, most: int | None = None) -> list[int]:
    characters = (c.load_integer(after(start, at), _WIDE) for at in count(0, _WIDE))
    return list(islice(takewhile(bool, characters), most))


def narrowed(characters: list[int]) -> bytes:
    if not all(0 <= each < 128 for each in characters):
        raise Failure(Errno.EILSEQ)
    return bytes(characters)


def _store(c: LibraryCall, to: Scalar, characters: list[int]) -> None:
    c.store(to, b"".join(c.encoded(each, _WIDE) for each in characters))


@in_process("size(ptr read, size?)", "wcslen", "wcsnlen")
def _wcslen(c: LibraryCall, text: Scalar, most: int | None = None) -> int:
    return len(wide_string(c, text, most))


@in_process("ptr(ptr write returned, ptr read, size)", "wmemcpy", "wmemmove")
def _wmemcpy(c: LibraryCall, to: Scalar, source: Scalar, length: int) -> Scalar:
    read, written = c.access(source, _WIDE * length), c.access(to, _WIDE * length, writing=True)
    if c.name != "wmemmove":
        c.require_apart(written, read)
    copy(c.machine, written, read)
    return to


@in_process("ptr(ptr write returned, int, size)", "wmemset")
def _wmemset(c: LibraryCall, to: Scalar, character: int, length: int) -> Scalar:
    c.access(to, _WIDE * length, writing=True)
    _store(c, to, [character] * length)
    return to


@in_process("ptr(ptr read write returned, ptr read)", "wcscpy", "wcscat")
def _wcscpy(c: LibraryCall, to: Scalar, source: Scalar) -> Scalar:
    end = after(to, _WIDE * _wcslen(c, to)) if c.name == "wcscat" else to
    _wmemcpy(c, end, source, _wcslen(c, source) + 1)
    return to


@in_process("int(ptr read, ptr read, size?)", "wcscmp", "wcsncmp", "wmemcmp")
def _wcscmp(c: LibraryCall, left: Scalar, right: Scalar, most: int | None = None) -> int:
    for at in islice(count(0, _WIDE), most):
        one, other = (c.load_integer(after(each, at), _WIDE) for each in (left, right))
        if one != other or not one and c.name != "wmemcmp":
            return (one > other) - (one < other)
    return 0


@in_process("ptr(ptr read returned, int, size?)", "wcschr", "wmemchr")
def _wcschr(c: LibraryCall, text: Scalar, wanted: int, most: int | None = None) -> Scalar | None:
    for at in islice(count(0, _WIDE), most):
        if (found := c.load_integer(after(text, at), _WIDE)) == wanted:
            return after(text, at)
        if not found and c.name == "wcschr":
            break
    return None


@in_process("size(ptr write, ptr read, size) errno", "mbstowcs", "wcstombs")
def _convert(c: LibraryCall, to: Scalar, source: Scalar, room: int) -> int:
    most = None if is_null(to) else room
    widens = c.name == "mbstowcs"
    text = narrowed(list(string(c, source, most)) if widens else wide_string(c, source, most))
    if not is_null(to):
        ended = (text + b"\0")[:room]
        c.store(to, b"".join(c.encoded(each, _WIDE if widens else 1) for each in ended))
    return len(text)


@in_process("size() state", "__ctype_get_mb_cur_max")
def _longest_character(c: LibraryCall) -> int:
    return 1
