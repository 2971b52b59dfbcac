"""ctype.h in the C locale, as functions and as the tables that glibc's macros read."""

from __future__ import annotations

import string
from collections.abc import Callable, Iterable
from functools import partial

from interp.exec.process import Process, after
from interp.exec.regions import Pointer
from interp.shims.libc.calling import define

_VISIBLE = string.ascii_letters + string.digits + string.punctuation
# In the order of their bits in glibc's table.
_CLASSES = {
    "isupper": string.ascii_uppercase,
    "islower": string.ascii_lowercase,
    "isalpha": string.ascii_letters,
    "isdigit": string.digits,
    "isxdigit": string.hexdigits,
    "isspace": string.whitespace,
    "isprint": _VISIBLE + " ",
    "isgraph": _VISIBLE,
    "isblank": " \t",
    "iscntrl": "".join(map(chr, [*range(32), 127])),
    "ispunct": string.punctuation,
    "isalnum": string.ascii_letters + string.digits,
}
_DOMAIN = range(-128, 256)  # glibc takes a signed char too


def _checked(process: Process, character: int) -> int:
    if character not in _DOMAIN:
        process.undefined(f"is given {character}, which is neither a character nor EOF")
    return character


def _is_in(members: frozenset[int], process: Process, character: int) -> int:
    return _checked(process, character) in members


for _name, _members in _CLASSES.items():
    define("i:i", _name)(partial(_is_in, frozenset(_members.encode())))


@define("i:i", "isascii", pure=True)
def _isascii(character: int) -> int:
    return 0 <= character < 128


@define("i:i", "tolower", pure=True)
def _tolower(character: int) -> int:
    return character + 32 if ord("A") <= character <= ord("Z") else _unsigned(character)


@define("i:i", "toupper", pure=True)
def _toupper(character: int) -> int:
    return character - 32 if ord("a") <= character <= ord("z") else _unsigned(character)


def _unsigned(character: int) -> int:
    return character & 0xFF if -128 <= character < -1 else character


def _table(process: Process, entries: Iterable[bytes]) -> Pointer:
    """A pointer to a pointer to the entry of character 0."""
    data = b"".join(entries)
    table = process.static(f"the table of @{process.calling}", data)
    handle = process.static(f"the result of @{process.calling}", bytes(process.word))
    process.poke_pointer(handle, after(table, len(data) // len(_DOMAIN) * -_DOMAIN.start))
    return handle


def _class_table(process: Process) -> Pointer:
    def bits(character: int) -> int:
        letter = chr(character % 256)
        return sum(1 << at for at, each in enumerate(_CLASSES.values()) if letter in each)

    return _table(process, (bits(each).to_bytes(2, "big") for each in _DOMAIN))


def _case_table(change: Callable[[int], int], process: Process) -> Pointer:
    return _table(process, (process.encoded(change(each), 4) for each in _DOMAIN))


def _locate(make: Callable[[Process], Pointer], process: Process) -> Pointer:
    return process.kept(make)


define("p:", "__ctype_b_loc")(partial(_locate, _class_table))
define("p:", "__ctype_tolower_loc")(partial(_locate, partial(_case_table, _tolower)))
define("p:", "__ctype_toupper_loc")(partial(_locate, partial(_case_table, _toupper)))
