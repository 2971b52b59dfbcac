"""Reading memory up to some byte: what every string function is made of.

Each search tries the planes first, and looks no further than its answer. Where a byte is not a
defined constant it goes byte by byte over terms, and `check` bounds that like a loop.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

from interp.machine.access import read, write
from interp.shims.library_call import Declined, LibraryCall, after, known
from memory.access import Access
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, const, ite
from semantics.undef import fill_undefs
from semantics.values import Bytes, Scalar

_SHORT = 32  # bytes; a search with a limit up to this is never cut off by the loop bound
_FIRST_CHUNK = 64
Characters = list[tuple[Term, Term]]  # whether the string is that long, and its byte there


class Scan:
    """Goes through one or two ranges in step, for as long as `going` holds."""

    def __init__(
        self,
        c: LibraryCall,
        starts: Sequence[Scalar],
        limit: Term | None,
        whole: Sequence[list[Access]] = (),
    ) -> None:
        self.c, self.starts, self.limit = c, starts, limit
        self.whole = whole  # the accesses, if the function may read all the bytes up to the limit
        self.going, self.index, self.stride = TRUE, 0, 1
        self._accesses: list[list[Access]] = []
        self._bytes: list[Bytes] = []

    def __iter__(self) -> Iterator[list[Bytes]]:
        machine, limit, undecided = self.c.machine, self.limit, 0
        is_short = limit is not None and limit.value is not None
        is_short = is_short and (bool(self.whole) or limit is not None and limit.ones <= _SHORT)
        while True:
            if limit is not None:
                self.going &= limit.ugt(self.index)
            if self.going is FALSE:
                return
            if self.going is not TRUE and not is_short and not self._is_in_table():
                undecided += 1
                if not machine.may_iterate(undecided, f"@{self.c.name}", self.going):
                    return
            self._accesses = self._access()
            self._bytes = [self.c.byte(each) for each in self._accesses]
            yield self._bytes
            if all_of(map(_is_inside, self._accesses)) is FALSE:  # behaviour is already undefined
                return
            self.index += 1
            machine.spend(1)

    def defined(self, index: int = 0) -> Term:
        """The current byte of that range, which must be one value."""
        byte = self._bytes[index]
        return self.c.decided(byte.bits, byte, self._accesses[index], self.going)

    def is_in(self, members: ByteSet) -> Term:
        """A terminator is ruled out by any one bit, as in the loop that strlen may replace."""
        if members is not NUL:
            return members.has(self.defined())
        byte = self._bytes[0]
        return self.c.decided(byte.bits.eq(0), byte, self._accesses[0], self.going)

    def _access(self) -> list[list[Access]]:
        if not self.whole:
            distance = self.index * self.stride
            return [self.c.access(after(p, distance), 1, when=self.going) for p in self.starts]
        one = const(self.c.machine.offset_bits, 1)
        return [
            [replace(each, offset=each.offset + self.index, count=one) for each in accesses]
            for accesses in self.whole
        ]

    def _is_in_table(self) -> bool:
        """Whether the last byte was a constant in an object of known size, which ends the loop."""
        return any(
            byte.bits.value is not None
            and len(accesses) == 1
            and (accesses[0].allocation.size - accesses[0].offset).value is not None
            for byte, accesses in zip(self._bytes, self._accesses, strict=True)
        )


def _is_inside(accesses: list[Access]) -> Term:
    return any_of([each.allocation.holds(each.offset, each.count) for each in accesses])


@dataclass(frozen=True, slots=True)
class ByteSet:
    constants: bytes = b""
    others: Sequence[tuple[Term, Term]] = ()  # a condition, and a member where it holds
    is_inverted: bool = False

    @classmethod
    def of(cls, members: Characters, also: bytes = b"", is_inverted: bool = False) -> ByteSet:
        others = [each for each in members if each[0] is not TRUE or each[1].value is None]
        constants = [byte.ones for when, byte in members if when is TRUE and byte.value is not None]
        return cls(also + bytes(constants), others, is_inverted)

    def has(self, byte: Term) -> Term:
        listed = any_of([byte.eq(each) for each in self.constants])
        listed |= any_of([when & byte.eq(each) for when, each in self.others])
        return ~listed if self.is_inverted else listed


NUL = ByteSet(b"\0")


@lru_cache(maxsize=512)
def _pattern(members: bytes, is_inverted: bool) -> re.Pattern[bytes]:
    listed = b"".join(b"\\x%02x" % each for each in members)
    return re.compile(b"[%s%s]" % (b"^" * is_inverted, listed) if members else b"(?s).")


@dataclass(frozen=True, slots=True)
class Found:
    index: Term  # the limit, if there is no such byte
    is_there: Term
    byte: Term


def find(
    c: LibraryCall,
    start: Scalar,
    stops: ByteSet,
    limit: Term | None = None,
    backwards: bool = False,
) -> Found:
    """The first byte that is in the set, or the first from the limit down. No more need exist."""
    width = c.machine.offset_bits
    if (
        text := (_plain_back_to if backwards else _plain_until)(c, start, stops, limit)
    ) is not None:
        is_there = bool(text) and (text[-1] in stops.constants) != stops.is_inverted
        byte = const(8, text[-1] if is_there else 0)
        return Found(const(width, len(text) - is_there), const(1, is_there), byte)
    scan = Scan(c, [start], limit)
    if backwards and limit is not None:
        scan.starts, scan.stride = [after(start, limit - 1)], -1
    index, found, last = const(width, 0) if limit is None else limit, FALSE, const(8, 0)
    for (each,) in scan:
        stop = scan.is_in(stops)
        index = ite(scan.going & stop, const(width, scan.index), index)
        last = ite(scan.going & stop, fill_undefs([each.bits])[0], last)
        found |= scan.going & stop
        scan.going &= ~stop
    return Found(index, found, last)


def _plain_until(c: LibraryCall, start: Scalar, stops: ByteSet, limit: Term | None) -> bytes | None:
    """With the byte that stopped it."""
    is_known = not stops.others and (limit is None or limit.value is not None)
    if not is_known or (place := c.planes_at(start)) is None:
        return None
    planes, at = place
    end = planes.size + 1 if limit is None else at + limit.ones
    stop = _pattern(stops.constants, stops.is_inverted).search(
        planes.data, at, min(end, planes.size)
    )
    end = stop.end() if stop else end
    is_plain = end <= planes.size and c.has_read(start, planes, at, end - at)
    return planes.data[at:end].tobytes() if is_plain else None


def _plain_back_to(
    c: LibraryCall, start: Scalar, stops: ByteSet, limit: Term | None
) -> bytes | None:
    """The bytes in the order that they are met."""
    if limit is None or limit.value is None or len(stops.constants) != 1 or stops.others:
        return None
    if (place := c.planes_at(start)) is None:
        return None
    planes, at = place
    data = planes.data[at : at + limit.value].tobytes()
    first = max(data.rfind(stops.constants), 0)
    is_plain = c.has_read(after(start, first), planes, at + first, limit.value - first)
    return data[first:][::-1] if is_plain else None


def characters(c: LibraryCall, start: Scalar, limit: Term | None = None) -> Characters:
    """Those of a string, without its terminator."""
    if (text := _plain_until(c, start, NUL, limit)) is not None:
        return [(TRUE, const(8, byte)) for byte in text.removesuffix(b"\0")]
    scan, found = Scan(c, [start], limit), []
    for _ in scan:
        byte = scan.defined()
        scan.going &= byte.any()
        if scan.going is not FALSE:
            found.append((scan.going, byte))
    return found


def read_until(c: LibraryCall, start: Scalar, stops: ByteSet, most: int | None = None) -> bytes:
    """Constants, with the one that is in the set.

    Without a process they must lie in planes, so that a run on one input declines where the
    run on all of them did.
    """
    limit = None if most is None else const(c.machine.offset_bits, most)
    if (text := _plain_until(c, start, stops, limit)) is not None:
        return text
    if not c.has_process:
        c.access(start, 1 if most is None else min(most, 1))  # which LLVM takes for granted
        raise Declined
    scan, found = Scan(c, [start], limit), bytearray()
    for _ in scan:
        found.append(known(byte := scan.defined()))
        scan.going = ~stops.has(byte)
    return bytes(found)


def string(c: LibraryCall, start: Scalar, most: int | None = None) -> bytes:
    return read_until(c, start, NUL, most).removesuffix(b"\0")


def plain_bytes(c: LibraryCall, start: Scalar, count: int) -> bytes | None:
    if (place := c.planes_at(start)) is None or not c.has_read(start, *place, count):
        return None if count else b""
    return place[0].data[place[1] : place[1] + count].tobytes()


def constant_bytes(c: LibraryCall, start: Scalar, count: int) -> bytes:
    if (data := plain_bytes(c, start, count)) is not None:
        return data
    limit = const(c.machine.offset_bits, count)
    scan = Scan(c, [start], limit, [c.access(start, limit)])
    return bytes(known(scan.defined()) for _ in scan)


def first_difference(
    c: LibraryCall,
    starts: Sequence[Scalar],
    limit: Term | None,
    are_strings: bool,
    ignores_case: bool = False,
) -> Scalar:
    """Of the first bytes that differ, the left one less the right one, in nine bits.

    Strings end at a terminator, and their bytes must be defined. Other ranges must exist as a
    whole, and a poison byte makes the result poison.
    """
    whole = [] if are_strings or limit is None else [c.access(each, limit) for each in starts]
    if (quick := _plain_difference(c, starts, limit, are_strings, ignores_case)) is not None:
        return Scalar(const(9, quick))
    scan, difference, poison = Scan(c, starts, limit, whole), const(9, 0), FALSE
    for left, right in scan:
        if are_strings:
            a, b = (
                lower_case(each) if ignores_case else each for each in map(scan.defined, (0, 1))
            )
            is_poison, goes_on = FALSE, a.eq(b) & a.any() & b.any()
        else:
            a, b = left.bits, right.bits
            is_poison, goes_on = (left.poison | right.poison).any(), a.eq(b)
        poison |= scan.going & is_poison
        difference = ite(scan.going, a.zext(9) - b.zext(9), difference)
        scan.going &= goes_on & ~is_poison
    return Scalar(difference, poison)


def _plain_difference(
    c: LibraryCall,
    starts: Sequence[Scalar],
    limit: Term | None,
    are_strings: bool,
    ignores_case: bool,
) -> int | None:
    if limit is not None and limit.value is None:
        return None
    places = [place for each in starts if (place := c.planes_at(each))]
    if len(places) < 2:
        return None
    room = min(planes.size - at for planes, at in places)
    most, count, difference = room if limit is None else min(room, limit.ones), 0, None
    while difference is None and count < most:
        end = min(2 * count + _FIRST_CHUNK, most)
        left, right = (planes.data[at + count : at + end].tobytes() for planes, at in places)
        if ignores_case:
            left, right = left.lower(), right.lower()
        unequal = int.from_bytes(left, "little") ^ int.from_bytes(right, "little")
        stop = ((unequal & -unequal).bit_length() - 1) // 8 if unequal else len(left)
        if are_strings and (terminator := left.find(0, 0, stop)) >= 0:
            stop = terminator
        if stop < len(left):
            difference, end = left[stop] - right[stop], count + stop + 1
        count = end
    if difference is None and (limit is None or count < limit.ones):
        return None
    pairs = zip(starts, places, strict=True)
    return difference or 0 if all(c.has_read(p, *place, count) for p, place in pairs) else None


def lower_case(byte: Term) -> Term:
    return ite((byte - ord("A")).ult(26), byte + 32, byte)


def matched(c: LibraryCall, start: Scalar, pattern: re.Pattern[bytes]) -> re.Match[bytes]:
    """For a pattern that matches every prefix of what it matches, and no terminator."""
    if (place := c.planes_at(start)) and (found := pattern.match(place[0].data, place[1])):
        count = found.end() - place[1] + 1
        if c.has_read(start, *place, count):
            text = place[0].data[place[1] : found.end()].tobytes()
            return cast(re.Match[bytes], pattern.fullmatch(text))
    text = b""
    while (byte := string(c, after(start, len(text)), 1)) and pattern.fullmatch(text + byte):
        text += byte
    return cast(re.Match[bytes], pattern.fullmatch(text))


def bytes_with_shadow(
    c: LibraryCall, start: Scalar, count: int, keeps: bool
) -> tuple[bytes, dict[int, Bytes]]:
    """With the bytes that are not defined, by index. Unless it `keeps` them, they are UB."""
    if not keeps:
        return constant_bytes(c, start, count), {}
    if (data := plain_bytes(c, start, count)) is not None:
        return data, {}
    [access] = c.access(start, count)
    parts = [
        read(c.machine, [replace(access, offset=access.offset + at)], 1) for at in range(count)
    ]
    shadow = {
        index: replace(byte, fragments=None)
        for index, byte in enumerate(parts)
        if byte.bits.value is None or (byte.poison | byte.unwritten).value != 0
    }
    return bytes(byte.bits.ones for byte in parts), shadow


def store_with_shadow(c: LibraryCall, to: Scalar, data: bytes, shadow: dict[int, Bytes]) -> None:
    c.store(to, data)
    for index, byte in shadow.items():
        write(c.machine, c.access(after(to, index), 1, writing=True), c.machine.choices.use(byte))
