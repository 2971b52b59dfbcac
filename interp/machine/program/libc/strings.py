"""string.h, but for the copying of raw memory, which is the machine's own."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from itertools import islice

from interp.machine.program.libc.calling import define
from interp.machine.program.plain import Leave
from interp.machine.program.process import Process, after
from interp.machine.program.regions import NULL_POINTER, Pointer


def _found(start: Pointer, index: int) -> Pointer:
    return after(start, index) if index >= 0 else NULL_POINTER


def _difference(left: Iterable[int], right: Iterable[int]) -> int:
    """Of the first bytes that differ, up to a terminator."""
    return next((a - b for a, b in zip(left, right, strict=False) if a != b or not a), 0)


def _copy(process: Process, to: Pointer, data: bytes, source: Pointer, read: int) -> None:
    if data and read and to[1] < source[1] + read and source[1] < to[1] + len(data):
        process.undefined("is given ranges that overlap")
    process.write(to, data)


@define("i:r", "strlen")
def _strlen(process: Process, text: Pointer) -> int:
    return len(process.string(text))


@define("i:ru", "strnlen")
def _strnlen(process: Process, text: Pointer, most: int) -> int:
    return len(process.string(text, most))


@define("i:rru", "memcmp", "bcmp")
def _memcmp(process: Process, left: Pointer, right: Pointer, count: int) -> int:
    first, second = process.plain_bytes(left, count), process.plain_bytes(right, count)
    if first is None or second is None:
        raise Leave
    return (
        0 if first == second else next(a - b for a, b in zip(first, second, strict=True) if a != b)
    )


@define("i:rr", "strcmp", "strcoll")
def _strcmp(process: Process, left: Pointer, right: Pointer) -> int:
    first, second = process.string(left), process.string(right)
    return 0 if first == second else _difference(first + b"\0", second + b"\0")


@define("i:rru", "strncmp")
def _strncmp(process: Process, left: Pointer, right: Pointer, most: int) -> int:
    first, second = process.plain_string(left, most), process.plain_string(right, most)
    if first is not None and second is not None:
        return _difference(first + b"\0", second + b"\0")
    return _difference(
        islice(process.bytes_from(left), min(most, sys.maxsize)), process.bytes_from(right)
    )


@define("i:rr", "strcasecmp")
@define("i:rru", "strncasecmp")
def _strcasecmp(process: Process, left: Pointer, right: Pointer, most: int | None = None) -> int:
    return _difference(*(process.string(each, most).lower() + b"\0" for each in (left, right)))


@define("p:wr", "stpcpy")
def _stpcpy(process: Process, to: Pointer, source: Pointer) -> Pointer:
    text = process.string(source) + b"\0"
    _copy(process, to, text, source, len(text))
    return after(to, len(text) - 1)


@define("p:wr", "strcpy")
def _strcpy(process: Process, to: Pointer, source: Pointer) -> Pointer:
    _stpcpy(process, to, source)
    return to


@define("p:wru", "strncpy")
def _strncpy(process: Process, to: Pointer, source: Pointer, count: int) -> Pointer:
    text = process.string(source, count)
    process.require_writable(to, count)
    _copy(process, to, text.ljust(count, b"\0"), source, min(len(text) + 1, count))
    return to


@define("p:mr", "strcat")
@define("p:mru", "strncat")
def _strcat(process: Process, to: Pointer, source: Pointer, most: int | None = None) -> Pointer:
    text = process.string(source, most)
    _copy(process, after(to, len(process.string(to))), text + b"\0", source, len(text))
    return to


@define("p:r", "strdup", "__strdup")
@define("p:ru", "strndup")
def _strdup(process: Process, source: Pointer, most: int | None = None) -> Pointer:
    text = process.string(source, most) + b"\0"
    copy = process.allocate("heap", f"@{process.calling}", len(text))
    process.poke(copy[1], text)
    return copy


@define("p:ri", "strchr", "index")
def _strchr(process: Process, text: Pointer, character: int) -> Pointer:
    return _found(text, (process.string(text) + b"\0").find(character & 0xFF))


@define("p:ri", "strrchr", "rindex")
def _strrchr(process: Process, text: Pointer, character: int) -> Pointer:
    return _found(text, (process.string(text) + b"\0").rfind(character & 0xFF))


@define("p:riu", "memchr")
def _memchr(process: Process, start: Pointer, character: int, count: int) -> Pointer:
    if (data := process.plain_bytes(start, count)) is not None:
        return _found(start, data.find(character & 0xFF))
    read = zip(range(count), process.bytes_from(start), strict=False)
    return _found(start, next((at for at, byte in read if byte == character & 0xFF), -1))


@define("p:rr", "strstr")
def _strstr(process: Process, text: Pointer, wanted: Pointer) -> Pointer:
    return _found(text, process.string(text).find(process.string(wanted)))


@define("i:rr", "strspn")
def _strspn(process: Process, text: Pointer, allowed: Pointer) -> int:
    whole = process.string(text)
    return len(whole) - len(whole.lstrip(process.string(allowed)))


@define("i:rr", "strcspn")
def _strcspn(process: Process, text: Pointer, stops: Pointer) -> int:
    whole = process.string(text)
    return min(
        [at for stop in process.string(stops) if (at := whole.find(stop)) >= 0] + [len(whole)]
    )


@define("p:rr", "strpbrk")
def _strpbrk(process: Process, text: Pointer, wanted: Pointer) -> Pointer:
    found = after(text, _strcspn(process, text, wanted))
    return found if process.read(found, 1) != b"\0" else NULL_POINTER


@define("p:ar", "strtok")
def _strtok(process: Process, text: Pointer, separators: Pointer) -> Pointer:
    if not text[1]:
        text = process.state.get(_strtok, NULL_POINTER)
    start = after(text, _strspn(process, text, separators))
    end = process.state[_strtok] = after(start, _strcspn(process, start, separators))
    if process.read(end, 1) != b"\0":
        process.write(end, b"\0")
        process.state[_strtok] = after(end, 1)
    return start if end[1] > start[1] else NULL_POINTER


@define("v:wu", "bzero", "explicit_bzero")
def _bzero(process: Process, to: Pointer, count: int) -> None:
    process.require_writable(to, count)
    process.write(to, bytes(count))
