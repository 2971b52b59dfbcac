"""Names, strings and integers, to and from their spelling."""

from __future__ import annotations

import re

from interp.ir.errors import Fault

MAX_INTEGER_BITS = 1 << 23

_BARE_NAME = re.compile(r'[-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+|"[0-9]+"')
_LONE_BACKSLASH = re.compile(rb"\\(?![0-9a-fA-F]{2})")
_INTEGER = re.compile(r"-?[0-9]+|[us]0x[0-9a-fA-F]+")
_BYTE_SPELLINGS = [
    chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in range(256)
]
# Python converts at least 640 digits at once, however it is configured.
_SAFE_DIGITS = 600
_SAFE_BITS = 1990


def is_number(name: str) -> bool:
    return name.isdigit() and name.isascii()


def spell(name: str) -> str:
    """A name as it stands after its sigil, quoted if it has to be."""
    return name if _BARE_NAME.fullmatch(name) else quote_text(name)


def read_name(spelling: str) -> str:
    """The inverse of `spell`."""
    if spelling[:1] != '"':
        if not spelling or len(spelling) > 10 and spelling.isdigit():
            raise Fault("expected a name, or a number of at most ten digits")
        return str(int(spelling)) if spelling[0] == "0" and spelling.isdigit() else spelling
    name = unquote_text(spelling)
    if not name or "\0" in name:
        raise Fault("a name cannot be empty or hold a null byte")
    return f'"{name}"' if is_number(name) else name


def quote(data: bytes) -> str:
    return f'"{data.decode("latin-1").translate(_BYTE_SPELLINGS)}"'


def quote_text(text: str) -> str:
    """Like `quote`, but letters beyond ASCII stay readable."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return quote(text.encode("utf-8", "surrogateescape"))


def unquote(token: str) -> bytes:
    if len(token) < 2 or token[0] != '"' or token[-1] != '"':
        raise Fault("expected a string between quotes")
    try:
        data = token[1:-1].encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise Fault("this string is not valid Unicode") from None
    if "\\" not in token:
        return data
    # In whole passes, since an object for each escape would take 50 times the string's size.
    data = _LONE_BACKSLASH.sub(rb"\\5C", data.replace(b"\\\\", b"\\5C"))
    return data.replace(b"\\", b"\\x").decode("unicode_escape").encode("latin-1")


def unquote_text(token: str) -> str:
    return unquote(token).decode("utf-8", "surrogateescape")


def read_integer(token: str) -> int | None:
    """The value of an integer literal, or None if the token is not one."""
    if not _INTEGER.fullmatch(token):
        return None
    if token[0] in "us":
        value = int(token[3:], 16)
        # LLVM takes the highest set bit of an `s0x` literal for its sign.
        return value - (1 << value.bit_length()) if token[0] == "s" and value else value
    if len(token) > MAX_INTEGER_BITS // 3:
        raise Fault(f"this literal is wider than the limit of {MAX_INTEGER_BITS} bits")
    return -read_digits(token[1:]) if token[0] == "-" else read_digits(token)


def read_digits(digits: str) -> int:
    if len(digits) <= _SAFE_DIGITS:
        return int(digits)
    low = len(digits) // 2
    scale: int = 5**low
    return (read_digits(digits[:-low]) * scale << low) + read_digits(digits[-low:])


def spell_integer(bits: int, width: int) -> str:
    """Signed decimal, or hexadecimal where decimal would take quadratic time."""
    value = bits - (1 << width) if bits >> (width - 1) == 1 else bits
    return str(value) if value.bit_length() <= _SAFE_BITS else f"u0x{bits:X}"
