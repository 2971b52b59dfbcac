"""string.h, but for the copying of data memory, which is the machine's own."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from itertools import islice

from interp.exec.plain import Leave
from interp.exec.process import Process, after
from interp.exec.regions import NULL_POINTER, Pointer
from interp.shims.libc.calling import define


def _found(start: Pointer, index: int) -> Pointer:
    return after(start, index) if index >= 0 else NULL_POINTER


def _difference(left: Iterable[int], right: Iterable[int]) -> int:
    """Of the first bytes that differ, up to a terminator."""
    return next((a - b for a, b in zip(left, right, strict=False) if a != b or not a), 0)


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
    process.write_apart(to, text, (source, len(text)))
    return after(to, len(text) - 1)


@define("p:wr", "strcpy")
def _strcpy(process: Process, to: Pointer, source: Pointer) -> Pointer:
    _stpcpy(process, to, source)
    return to


@define("p:wru", "strncpy")
def _strncpy(process: Process, to: Pointer, source: Pointer, count: int) -> Pointer:
    text = process.string(source, count)
    process.require_writable(to, count)
    process.write_apart(to, text.ljust(count, b"\0"), (source, min(len(text) + 1, count)))
    return to


@define("p:wru", "stpncpy")
def _stpncpy(process: Process, to: Pointer, source: Pointer, count: int) -> Pointer:
    return after(_strncpy(process, to, source, count), _strnlen(process, source, count))


@define("p:mr", "strcat")
@define("p:mru", "strncat")
def _strcat(process: Process, to: Pointer, source: Pointer, most: int | None = None) -> Pointer:
    text = process.string(source, most)
    read = source, len(text) + (len(text) != most)
    process.write_apart(after(to, len(process.string(to))), text + b"\0", read)
    return to


@define("p:r", "strdup", "__strdup")
@define("p:ru", "strndup")
def _strdup(process: Process, source: Pointer, most: int | None = None) -> Pointer:
    return process.duplicate(process.string(source, most) + b"\0")


@define("p:ri", "strchr", "index")
def _strchr(process: Process, text: Pointer, character: int) -> Pointer:
    return _found(text, (process.string(text) + b"\0").find(character & 0xFF))


@define("p:ri", "strchrnul")
def _strchrnul(process: Process, text: Pointer, character: int) -> Pointer:
    found = _strchr(process, text, character)
    return found if found[1] else after(text, _strlen(process, text))


@define("p:ri", "strrchr", "rindex")
def _strrchr(process: Process, text: Pointer, character: int) -> Pointer:
    return _found(text, (process.string(text) + b"\0").rfind(character & 0xFF))


@define("p:riu", "memchr")
def _memchr(process: Process, start: Pointer, character: int, count: int) -> Pointer:
    if (data := process.plain_bytes(start, count)) is not None:
        return _found(start, data.find(character & 0xFF))
    read = zip(range(count), process.bytes_from(start), strict=False)
    return _found(start, next((at for at, byte in read if byte == character & 0xFF), -1))


@define("p:riu", "memrchr")
def _memrchr(process: Process, start: Pointer, character: int, count: int) -> Pointer:
    wanted, places = bytes([character & 0xFF]), reversed(range(count))
    found = (at for at in places if process.read(after(start, at), 1) == wanted)
    return _found(start, next(found, -1))


@define("p:ruru", "memmem")
def _memmem(process: Process, start: Pointer, count: int, wanted: Pointer, length: int) -> Pointer:
    return _found(start, process.read(start, count).find(process.read(wanted, length)))


@define("p:wriu", "memccpy")
def _memccpy(process: Process, to: Pointer, source: Pointer, last: int, most: int) -> Pointer:
    found = _memchr(process, source, last, most)[1]
    count = found + 1 - source[1] if found else most
    process.write_apart(to, process.read(source, count), (source, count))
    return after(to, count) if found else NULL_POINTER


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


def _cut(process: Process, text: Pointer, separators: Pointer) -> Pointer | None:
    """Ends the text at its first separator, and gives what follows that."""
    end = _strpbrk(process, text, separators)
    if not end[1]:
        return None
    process.write(end, b"\0")
    return after(end, 1)


def _token(process: Process, text: Pointer, separators: Pointer) -> tuple[Pointer, Pointer]:
    """The first, or null, and where to go on."""
    start = after(text, _strspn(process, text, separators))
    length = _strcspn(process, start, separators)
    rest = _cut(process, start, separators) or after(start, length)
    return start if length else NULL_POINTER, rest


@define("p:ar", "strtok")
def _strtok(process: Process, text: Pointer, separators: Pointer) -> Pointer:
    text = text if text[1] else process.state.get(_strtok, NULL_POINTER)
    token, process.state[_strtok] = _token(process, text, separators)
    return token


@define("p:ara", "strtok_r")
def _strtok_r(process: Process, text: Pointer, separators: Pointer, saved: Pointer) -> Pointer:
    token, rest = _token(process, text if text[1] else process.read_pointer(saved), separators)
    process.write_pointer(saved, rest)
    return token


@define("p:ar", "strsep")
def _strsep(process: Process, saved: Pointer, separators: Pointer) -> Pointer:
    if (text := process.read_pointer(saved))[1]:
        process.write_pointer(saved, _cut(process, text, separators) or NULL_POINTER)
    return text


@define("v:wu", "bzero", "explicit_bzero")
def _bzero(process: Process, to: Pointer, count: int) -> None:
    process.require_writable(to, count)
    process.write(to, bytes(count))
