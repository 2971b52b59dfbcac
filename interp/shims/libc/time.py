"""time.h, in UTC. The clock starts at the epoch, and each look at it takes a microsecond."""

from __future__ import annotations

import re
from datetime import date
from typing import NamedTuple

from interp.shims.files import Errno, Failure
from interp.shims.library_call import LibraryCall, after, is_null
from interp.shims.process import Process
from interp.shims.registry import in_process
from interp.shims.scanning import string
from semantics.terms import Term, const
from semantics.terms.floats import from_int
from semantics.terms.softfloat import DOUBLE
from semantics.values import Scalar

_SECOND, _MICROSECOND, _DAY = 10**9, 10**3, 86_400
_EPOCH, _DAYS_IN_400_YEARS = date(1970, 1, 1).toordinal(), 146_097
_WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split()  # noqa: SIM905
_MONTHS = """January February March April May June July August September October November
December""".split()  # noqa: SIM905
_COMPOUND = {
    "c": "%a %b %e %T %Y",
    "D": "%m/%d/%y",
    "x": "%D",
    "F": "%Y-%m-%d",
    "h": "%b",
    "X": "%T",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "T": "%H:%M:%S",
    "n": "\n",
    "t": "\t",
    "z": "+0000",
}


class _Tm(NamedTuple):
    second: int
    minute: int
    hour: int
    day: int
    month: int
    year: int  # since 1900
    weekday: int = 0
    yearday: int = 0


def _now(c: LibraryCall, waits: int = _MICROSECOND) -> int:
    """In nanoseconds."""
    now: int = c.process.state.get(_now, 0)
    c.process.state[_now] = now + waits
    return now


@in_process("long(ptr write) state", "time")
def _time(c: LibraryCall, to: Scalar) -> int:
    seconds = _now(c, 0) // _SECOND
    if not is_null(to):
        c.store_integer(to, seconds, c.word)
    return seconds


@in_process("long() state", "clock")
def _clock(c: LibraryCall) -> int:
    return _now(c) // _MICROSECOND


def _store_time(c: LibraryCall, to: Scalar, unit: int) -> int:
    seconds, rest = divmod(_now(c), _SECOND)
    c.store(to, c.encoded(seconds, c.word) + c.encoded(rest // unit, c.word))
    return 0


@in_process("int(int, ptr write) state", "clock_gettime")
def _clock_gettime(c: LibraryCall, clock: int, to: Scalar) -> int:
    return _store_time(c, to, 1)


@in_process("int(ptr write, int) state", "timespec_get")
def _timespec_get(c: LibraryCall, to: Scalar, base: int) -> int:
    return _store_time(c, to, 1) or base


@in_process("int(ptr write, ptr) state", "gettimeofday")
def _gettimeofday(c: LibraryCall, to: Scalar, zone: Scalar) -> int:
    return _store_time(c, to, _MICROSECOND)


@in_process("int(unsigned) state", "sleep", "usleep")
def _sleep(c: LibraryCall, count: int) -> int:
    _now(c, count * (_SECOND if c.name == "sleep" else _MICROSECOND))
    return 0


@in_process("int(ptr read, ptr) state", "nanosleep")
def _nanosleep(c: LibraryCall, span: Scalar, left: Scalar) -> int:
    _now(c, c.load_integer(span, c.word) * _SECOND + c.load_integer(after(span, c.word), c.word))
    return 0


@in_process("int(int, int, ptr read, ptr) state", "clock_nanosleep")
def _clock_nanosleep(
    c: LibraryCall, clock: int, is_absolute: int, span: Scalar, left: Scalar
) -> int:
    start = _now(c, 0)
    _nanosleep(c, span, left)
    if is_absolute:
        c.process.state[_now] = max(start, _now(c, 0) - start)
    return 0


@in_process("double(long, long)", "difftime")
def _difftime(c: LibraryCall, later: int, earlier: int) -> Term:
    return from_int(DOUBLE, const(65, later - earlier), signed=True)


def _broken_down(seconds: int) -> _Tm:
    days, rest = divmod(seconds, _DAY)
    eras, ordinal = divmod(days + _EPOCH - 1, _DAYS_IN_400_YEARS)
    day = date.fromordinal(ordinal + 1)
    year = day.year + 400 * eras - 1900
    if not -(1 << 31) <= year < 1 << 31:
        raise Failure(Errno.EOVERFLOW)
    clock = rest % 60, rest // 60 % 60, rest // 3600
    return _Tm(*clock, day.day, day.month - 1, year, (days + 4) % 7, day.timetuple().tm_yday - 1)


def _seconds(tm: _Tm) -> int:
    eras, year = divmod(tm.year + 1899 + tm.month // 12, 400)
    days = date(year + 1, tm.month % 12 + 1, 1).toordinal() + eras * _DAYS_IN_400_YEARS - _EPOCH
    return (days + tm.day - 1) * _DAY + tm.hour * 3600 + tm.minute * 60 + tm.second


def _zone_at(c: LibraryCall) -> int:
    """Where tm_zone is, after nine ints and a long."""
    return -(-36 // c.word) * c.word + c.word


def _store_tm(c: LibraryCall, to: Scalar, tm: _Tm) -> None:
    c.store(to, b"".join(c.encoded(each, 4) for each in tm).ljust(_zone_at(c), b"\0"))
    zone = b"GMT" if "gm" in c.name else b"UTC"
    c.store_value(after(to, _zone_at(c)), c.process.text(zone))


def _shared_tm(process: Process) -> Scalar:
    return process.static("the result of @gmtime or @localtime", bytes(56))


@in_process("ptr(ptr read) state errno indirect", "gmtime", "localtime")
@in_process("ptr(ptr read, ptr write returned) errno", "gmtime_r", "localtime_r")
def _gmtime(c: LibraryCall, seconds: Scalar, to: Scalar | None = None) -> Scalar:
    to = to or c.process.kept(_shared_tm)
    _store_tm(c, to, _broken_down(c.load_integer(seconds, c.word)))
    return to


@in_process("long(ptr read write) errno", "mktime", "timegm")
def _mktime(c: LibraryCall, at: Scalar) -> int:
    seconds = _seconds(_Tm(*(c.load_integer(after(at, 4 * index), 4) for index in range(6))))
    _store_tm(c, at, _broken_down(seconds))
    return seconds


class _Writer:
    """Reads only the fields of the struct tm that a conversion needs."""

    def __init__(self, c: LibraryCall, at: Scalar) -> None:
        self.c, self.at = c, at

    def __getattr__(self, field: str) -> int:
        return self.c.load_integer(after(self.at, 4 * _Tm._fields.index(field)), 4)

    def text(self, template: str) -> str:
        return re.sub("(?s)%([-_0^]*)[EO]?(.)", self._converted, template)

    def _converted(self, found: re.Match[str]) -> str:
        flags, kind = found.groups()
        if (number := self._number(kind)) is None:
            word = self._word(kind)
            return found[0] if word is None else word.upper() if "^" in flags else word
        pad = flags.replace("^", "")[-1:] or ("_" if kind in "ekl" else "0")
        width = 1 if pad == "-" or kind in "uwYGs" else 3 if kind == "j" else 2
        return f"{number:{'0' * (pad == '0')}{width}}"

    def _word(self, kind: str) -> str | None:
        if kind in _COMPOUND:
            return self.text(_COMPOUND[kind])
        if kind in "aAbB":
            names, index = (_WEEKDAYS, self.weekday) if kind in "aA" else (_MONTHS, self.month)
            return names[index][: 3 if kind.islower() else None] if 0 <= index < len(names) else "?"
        if kind in "pP":
            half = "PM" if self.hour > 11 else "AM"
            return half if kind == "p" else half.lower()
        if kind == "Z":
            zone = self.c.load(after(self.at, _zone_at(self.c)))
            return "UTC" if is_null(zone) else string(self.c, zone).decode("latin-1")
        return "%" if kind == "%" else None

    def _number(self, kind: str) -> int | None:
        numbers = {
            "S": lambda: self.second,
            "M": lambda: self.minute,
            **dict.fromkeys("Hk", lambda: self.hour),
            **dict.fromkeys("Il", lambda: self.hour % 12 or 12),
            **dict.fromkeys("de", lambda: self.day),
            "m": lambda: self.month + 1,
            "Y": lambda: self.year + 1900,
            "y": lambda: self.year % 100,
            "C": lambda: self.year // 100 + 19,
            "j": lambda: self.yearday + 1,
            "w": lambda: self.weekday,
            "u": lambda: self.weekday or 7,
            "U": lambda: (self.yearday + 7 - self.weekday) // 7,
            "W": lambda: (self.yearday + 7 - (self.weekday + 6) % 7) // 7,
            "V": lambda: self._thursday().yearday // 7 + 1,
            "G": lambda: self._thursday().year + 1900,
            "g": lambda: self._thursday().year % 100,
            "s": lambda: _seconds(_Tm(*(getattr(self, each) for each in _Tm._fields[:6]))),
        }
        return numbers[kind]() if kind in numbers else None

    def _thursday(self) -> _Tm:
        """That of the same week, which decides ISO 8601's year."""
        day = self.yearday + 4 - (self.weekday + 6) % 7
        return _broken_down(_seconds(_Tm(0, 0, 0, day, 0, self.year)))


@in_process("size(ptr write, size, ptr read, ptr read) indirect", "strftime")
def _strftime(c: LibraryCall, to: Scalar, room: int, template: Scalar, at: Scalar) -> int:
    text = _Writer(c, at).text(string(c, template).decode("latin-1")).encode("latin-1")
    if len(text) >= room:
        return 0
    c.store(to, text + b"\0")
    return len(text)


@in_process("ptr(ptr read) state indirect", "asctime", "ctime")
@in_process("ptr(ptr read, ptr write returned) state indirect", "asctime_r", "ctime_r")
def _asctime(c: LibraryCall, at: Scalar, to: Scalar | None = None) -> Scalar:
    text = _Writer(c, _gmtime(c, at) if c.name.startswith("ctime") else at).text("%c\n").encode()
    if to is None:
        return c.process.text(text)
    c.store(to, text + b"\0")
    return to


@in_process("void()", "tzset")
def _tzset(c: LibraryCall) -> None:
    """There is one zone."""
