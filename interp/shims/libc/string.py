"""string.h and strings.h. memcpy, memmove and memset are with their intrinsics."""

from __future__ import annotations

import re

from interp.machine.access import copy, fill
from interp.shims.libc.stdlib import duplicate
from interp.shims.library_call import LibraryCall, after, is_null
from interp.shims.registry import in_process, over_terms
from interp.shims.scanning import (
    NUL,
    ByteSet,
    Found,
    characters,
    constant_bytes,
    find,
    first_difference,
    string,
)
from semantics.encoding import plain
from semantics.rules import select
from semantics.terms import FALSE, TRUE, Term, all_of, const, implies, ite
from semantics.values import Scalar, Value

_SEARCH = "ptr(ptr read returned, int)"


def _pointer_if(c: LibraryCall, condition: Term, start: Scalar, index: Term) -> Value:
    return select(condition, after(start, index), c.null)


def least(a: Term, b: Term) -> Term:
    return ite(a.ult(b), a, b)


# Searching.


@over_terms("size(ptr read)", "strlen")
@over_terms("size(ptr read, size)", "strnlen")
def strlen(c: LibraryCall, text: Scalar, most: Term | None = None) -> Term:
    return find(c, text, NUL, most).index


@in_process("size(ptr read)", "wcslen")
def _wcslen(c: LibraryCall, text: Scalar) -> int:
    size, length = 2 if "windows" in c.machine.module.triple else 4, 0
    while any(constant_bytes(c, after(text, size * length), size)):
        length += 1
    return length


def _byte_or_end(c: LibraryCall, text: Scalar, character: Term) -> Found:
    return find(c, text, ByteSet.of([(TRUE, character.trunc(8))], b"\0"))


@over_terms(_SEARCH, "strchr", "index")
def _strchr(c: LibraryCall, text: Scalar, character: Term) -> Value:
    found = _byte_or_end(c, text, character)
    return _pointer_if(c, found.byte.eq(character.trunc(8)), text, found.index)


@over_terms(_SEARCH, "strchrnul")
def _strchrnul(c: LibraryCall, text: Scalar, character: Term) -> Scalar:
    return after(text, _byte_or_end(c, text, character).index)


@over_terms(_SEARCH, "rawmemchr")
@over_terms("ptr(ptr read returned, int, size)", "memchr")
def _memchr(c: LibraryCall, start: Scalar, character: Term, most: Term | None = None) -> Value:
    found = find(c, start, ByteSet.of([(TRUE, character.trunc(8))]), most)
    return _pointer_if(c, found.is_there, start, found.index)


@over_terms(_SEARCH, "strrchr", "rindex")
def _strrchr(c: LibraryCall, text: Scalar, character: Term) -> Value:
    return _memrchr(c, text, character, strlen(c, text) + 1)


@over_terms("ptr(ptr read returned, int, size)", "memrchr")
def _memrchr(c: LibraryCall, start: Scalar, character: Term, count: Term) -> Value:
    found = find(c, start, ByteSet.of([(TRUE, character.trunc(8))]), count, backwards=True)
    return _pointer_if(c, found.is_there, start, count - 1 - found.index)


@over_terms("size(ptr read, ptr read)", "strspn")
def _strspn(c: LibraryCall, text: Scalar, allowed: Scalar) -> Term:
    return find(c, text, ByteSet.of(characters(c, allowed), is_inverted=True)).index


def _first_of(c: LibraryCall, text: Scalar, stops: Scalar) -> Found:
    return find(c, text, ByteSet.of(characters(c, stops), b"\0"))


@over_terms("size(ptr read, ptr read)", "strcspn")
def _strcspn(c: LibraryCall, text: Scalar, stops: Scalar) -> Term:
    return _first_of(c, text, stops).index


@over_terms("ptr(ptr read returned, ptr read)", "strpbrk")
def _strpbrk(c: LibraryCall, text: Scalar, stops: Scalar) -> Value:
    found = _first_of(c, text, stops)
    return _pointer_if(c, found.byte.any(), text, found.index)


@over_terms("ptr(ptr read returned, ptr read)", "strstr")
def _strstr(c: LibraryCall, text: Scalar, wanted: Scalar) -> Value:
    needle = characters(c, wanted)
    sought = ByteSet.of(needle)
    if not sought.others and (place := c.planes_at(text)):
        planes, start = place
        found = re.compile(b"(%s)|\0" % re.escape(sought.constants)).search(planes.data, start)
        if found and c.has_read(text, planes, start, found.end() - start):
            return c.null if found[1] is None else after(text, found.start() - start)
    stack = characters(c, text)
    padded = stack + [(FALSE, const(8, 0))] * len(needle)
    result: Value = c.null
    for at in reversed(range(len(stack) + 1)):
        pairs = zip(needle, padded[at : at + len(needle)], strict=True)
        matches = all_of(implies(needed, there & a.eq(b)) for (needed, a), (there, b) in pairs)
        result = select(matches, after(text, at), result)
        c.machine.spend(len(needle))
    return result


@in_process("ptr(ptr read returned, size, ptr read, size)", "memmem")
def _memmem(c: LibraryCall, start: Scalar, count: int, wanted: Scalar, length: int) -> Value | None:
    index = constant_bytes(c, start, count).find(constant_bytes(c, wanted, length))
    return after(start, index) if index >= 0 else None


# Comparing.


def _ordering(c: LibraryCall, difference: Scalar, is_ordered: bool = True) -> Scalar:
    """Only the sign is fixed, or for bcmp zero or not. The usual choice is glibc's difference."""
    bits = difference.bits.sext(c.machine.layout.bits(c.call.instruction.type))
    if bits.value != 0 and difference.poison is not TRUE:
        other = c.machine.frozen(bits.width, "difference")
        would_do = other.any() & bits.any() & (other.sign().eq(bits.sign()) | (not is_ordered))
        bits = ite(would_do, other, bits)
    return Scalar(bits, difference.poison)


@over_terms("int|long(ptr read, ptr read, size)", "memcmp", "bcmp")
def _memcmp(c: LibraryCall, left: Scalar, right: Scalar, count: Term) -> Scalar:
    difference = first_difference(c, [left, right], count, are_strings=False)
    return _ordering(c, difference, is_ordered=c.name == "memcmp")


@over_terms("int(ptr read, ptr read)", "strcmp")
@over_terms("int(ptr read, ptr read, size)", "strncmp")
def _strcmp(c: LibraryCall, left: Scalar, right: Scalar, most: Term | None = None) -> Scalar:
    return _ordering(c, first_difference(c, [left, right], most, are_strings=True))


@in_process("int(ptr read, ptr read) state", "strcoll")
@in_process("int(ptr read, ptr read) state", "strcasecmp")
@in_process("int(ptr read, ptr read, size) state", "strncasecmp")
def _in_c_locale(c: LibraryCall, left: Scalar, right: Scalar, most: int | None = None) -> Scalar:
    limit = None if most is None else const(c.machine.offset_bits, most)
    return _ordering(c, first_difference(c, [left, right], limit, True, "case" in c.name))


@in_process("size(ptr write, ptr read, size) state", "strxfrm")
def _strxfrm(c: LibraryCall, to: Scalar, source: Scalar, room: int) -> int:
    text = string(c, source)
    c.store(to, (text + b"\0")[:room])
    return len(text)


# Copying.


def copy_apart(c: LibraryCall, to: Scalar, source: Scalar, count: Term) -> None:
    origin, target = c.access(source, count), c.access(to, count, writing=True)
    c.require_apart(target, origin)
    copy(c.machine, target, origin)


@over_terms("void(ptr write, size)", "bzero", "explicit_bzero")
def _bzero(c: LibraryCall, to: Scalar, count: Term) -> None:
    fill(c.machine, c.access(to, count, writing=True), plain(const(8, 0)))


@over_terms("void(ptr read, ptr write, size)", "bcopy")
def _bcopy(c: LibraryCall, source: Scalar, to: Scalar, count: Term) -> None:
    origin = c.access(source, count)
    copy(c.machine, c.access(to, count, writing=True), origin)


@over_terms("ptr(ptr write returned, ptr read, size)", "mempcpy", "__mempcpy")
def _mempcpy(c: LibraryCall, to: Scalar, source: Scalar, count: Term) -> Scalar:
    copy_apart(c, to, source, count)
    return after(to, count)


@over_terms("ptr(ptr write returned, ptr read, int, size)", "memccpy")
def _memccpy(c: LibraryCall, to: Scalar, source: Scalar, last: Term, most: Term) -> Value:
    found = find(c, source, ByteSet.of([(TRUE, last.trunc(8))]), most)
    count = found.index + found.is_there.zext(most.width)
    copy_apart(c, to, source, count)
    return _pointer_if(c, found.is_there, to, count)


@over_terms("ptr(ptr write returned, ptr read)", "strcpy", "stpcpy")
def _strcpy(c: LibraryCall, to: Scalar, source: Scalar) -> Scalar:
    length = strlen(c, source)
    copy_apart(c, to, source, length + 1)
    return after(to, length) if c.name == "stpcpy" else to


@over_terms("ptr(ptr write returned, ptr read, size)", "strncpy", "stpncpy")
def _strncpy(c: LibraryCall, to: Scalar, source: Scalar, count: Term) -> Scalar:
    length = strlen(c, source, count)
    c.access(to, count, writing=True)
    copy_apart(c, to, source, length)
    _bzero(c, after(to, length), count - length)
    return after(to, length) if c.name == "stpncpy" else to


@over_terms("ptr(ptr read write returned, ptr read)", "strcat")
@over_terms("ptr(ptr read write returned, ptr read, size)", "strncat")
def _strcat(c: LibraryCall, to: Scalar, source: Scalar, most: Term | None = None) -> Scalar:
    end = after(to, strlen(c, to))
    found = find(c, source, NUL, most)
    read = c.access(source, found.index + found.is_there.zext(found.index.width))
    c.require_apart(c.access(end, found.index + 1, writing=True), read)
    copy_apart(c, end, source, found.index)
    c.store(after(end, found.index), b"\0")
    return to


@over_terms("size(ptr write, ptr read, size)", "strlcpy")
def _strlcpy(c: LibraryCall, to: Scalar, source: Scalar, room: Term) -> Term:
    length = strlen(c, source)
    count = ite(room.any(), least(length, room - 1), room)
    copy_apart(c, to, source, count)
    c.store(after(to, count), b"\0", room.any())
    return length


@over_terms("size(ptr read write, ptr read, size)", "strlcat")
def _strlcat(c: LibraryCall, to: Scalar, source: Scalar, room: Term) -> Term:
    length = strlen(c, to, room)
    return length + _strlcpy(c, after(to, length), source, room - length)


@in_process("ptr(ptr read) allocates", "strdup", "__strdup")
@in_process("ptr(ptr read, size) allocates", "strndup")
def _strdup(c: LibraryCall, source: Scalar, most: int | None = None) -> Scalar:
    return duplicate(c, string(c, source, most) + b"\0")


@in_process("ptr(ptr read returned, ptr read)", "strcasestr")
def _strcasestr(c: LibraryCall, text: Scalar, wanted: Scalar) -> Scalar | None:
    index = string(c, text).lower().find(string(c, wanted).lower())
    return None if index < 0 else after(text, index)


# Splitting.


def _cut(c: LibraryCall, text: Scalar, separators: Scalar) -> tuple[Scalar, bool]:
    """Ends the text at its first separator, if it has one. Gives what is left."""
    found = _first_of(c, text, separators)
    end = after(text, found.index)
    if found.byte.ones:
        c.store(end, b"\0")
    return after(end, bool(found.byte.ones)), bool(found.byte.ones)


def _token(c: LibraryCall, text: Scalar, separators: Scalar) -> tuple[Scalar, Scalar]:
    """The first, or null, and where to go on."""
    start = after(text, _strspn(c, text, separators))
    rest, _ = _cut(c, start, separators)
    return start if rest.bits.ones != start.bits.ones else c.null, rest


@in_process("ptr(ptr read write captures returned, ptr read) state indirect", "strtok")
def _strtok(c: LibraryCall, text: Scalar, separators: Scalar) -> Scalar:
    state = c.process.state
    token, state[_strtok] = _token(
        c, state.get(_strtok, text) if is_null(text) else text, separators
    )
    return token


@in_process("ptr(ptr read write captures returned, ptr read, ptr read write) indirect", "strtok_r")
def _strtok_r(c: LibraryCall, text: Scalar, separators: Scalar, saved: Scalar) -> Scalar:
    token, rest = _token(c, c.load(saved) if is_null(text) else text, separators)
    c.store_value(saved, rest)
    return token


@in_process("ptr(ptr read write, ptr read) indirect", "strsep")
def _strsep(c: LibraryCall, saved: Scalar, separators: Scalar) -> Scalar:
    if not is_null(text := c.load(saved)):
        rest, was_cut = _cut(c, text, separators)
        c.store_value(saved, rest if was_cut else c.null)
    return text


@over_terms("int(int)", "ffs")
@over_terms("int(long)", "ffsl", "ffsll")
def _ffs(c: LibraryCall, number: Term) -> Term:
    return ite(number.any(), number.trailing_zeros() + 1, number)


@over_terms("int(int)", "fls")
@over_terms("int(long)", "flsl", "flsll")
def _fls(c: LibraryCall, number: Term) -> Term:
    return number.width - number.leading_zeros()
