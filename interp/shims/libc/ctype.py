"""ctype.h and locale.h for the C locale, as functions and as tables for glibc's macros."""

from __future__ import annotations

import string
from collections.abc import Callable, Iterable
from functools import partial

from interp.shims import scanning
from interp.shims.library_call import LibraryCall, after, is_null
from interp.shims.process import Process
from interp.shims.registry import in_process, over_terms
from semantics.terms import Term
from semantics.values import Scalar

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
CHARACTERS = range(-128, 256)  # glibc takes a signed char too
CHARACTER_FUNCTIONS = (*_CLASSES, "tolower", "toupper")
TABLE_FUNCTIONS = ("__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc")
_LCONV_STRINGS, _LCONV_NUMBERS = 10, 14


# These three are the same in every locale, and LLVM folds them for any int.


@over_terms("int(int)", "isdigit")
def _isdigit(c: LibraryCall, character: Term) -> Term:
    return (character - ord("0")).ult(10)


@over_terms("int(int)", "isascii")
def _isascii(c: LibraryCall, character: Term) -> Term:
    return character.ult(128)


@over_terms("int(int)", "toascii")
def _toascii(c: LibraryCall, character: Term) -> Term:
    return character & 127


@in_process("int(int) state", *(name for name in _CLASSES if name != "isdigit"))
def _is_in_class(c: LibraryCall, character: int) -> int:
    if character not in CHARACTERS:
        c.undefined(f"is given {character}, which is neither a character nor EOF")
    bit = 1 << list(_CLASSES).index(c.name) if chr(character % 256) in _CLASSES[c.name] else 0
    return int.from_bytes(bit.to_bytes(2, "big"), "little")  # as glibc's table has it


def _in_case(change: Callable[[bytes], bytes], character: int) -> int:
    return (
        change(bytes([character % 256]))[0]
        if character in CHARACTERS and character != -1
        else character
    )


@in_process("int(int) state", "tolower", "toupper")
def _change_case(c: LibraryCall, character: int) -> int:
    return _in_case(bytes.lower if c.name == "tolower" else bytes.upper, character)


def _table(c: LibraryCall, entries: Iterable[bytes]) -> Scalar:
    """A pointer to a pointer to the entry of character 0."""
    process = c.process
    if c.name not in process.state:
        data = b"".join(entries)
        table = process.static(f"the table of @{c.name}", data)
        process.state[c.name] = process.static(f"the result of @{c.name}", bytes(c.word))
        process.poke(
            process.state[c.name], after(table, len(data) // len(CHARACTERS) * -CHARACTERS.start)
        )
    handle: Scalar = process.state[c.name]
    return handle


@in_process("ptr()", "__ctype_b_loc")
def _class_table(c: LibraryCall) -> Scalar:
    def bits(character: int) -> int:
        letter = chr(character % 256)
        return sum(1 << at for at, each in enumerate(_CLASSES.values()) if letter in each)

    return _table(c, (bits(each).to_bytes(2, "big") for each in CHARACTERS))


@in_process("ptr()", "__ctype_tolower_loc", "__ctype_toupper_loc")
def _case_table(c: LibraryCall) -> Scalar:
    change = partial(_in_case, bytes.lower if "lower" in c.name else bytes.upper)
    return _table(c, (c.encoded(change(each), 4) for each in CHARACTERS))


@in_process("ptr(int, ptr read) state", "setlocale")
def _setlocale(c: LibraryCall, category: int, name: Scalar) -> Scalar | None:
    is_there = is_null(name) or scanning.string(c, name) in (b"", b"C", b"POSIX")
    return c.process.text(b"C") if is_there else None


def _conventions(process: Process) -> Scalar:
    unavailable = b"\x7f" * _LCONV_NUMBERS + bytes(2)
    table = process.static("the lconv", bytes(_LCONV_STRINGS * process.word) + unavailable)
    for index in range(_LCONV_STRINGS):
        process.poke(after(table, index * process.word), process.text(b"" if index else b"."))
    return table


@in_process("ptr() state", "localeconv")
def _localeconv(c: LibraryCall) -> Scalar:
    return c.process.kept(_conventions)
