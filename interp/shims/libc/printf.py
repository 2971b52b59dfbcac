"""The functions of stdio.h that write text, to a stream or to memory.

Without a process, output is an external call that is given the text alone. So two calls are the
same event if they write the same, whichever function each goes to.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from interp.machine.call_site import Call
from interp.shims.console import STDOUT
from interp.shims.libc.formatting import (
    ListedArguments,
    Piece,
    Unknown,
    VariadicArguments,
    character_piece,
    formatted,
    joined,
    length_of,
    string_piece,
)
from interp.shims.libc.stdio import EOF, put, standard_stream, stream_of
from interp.shims.libc.stdlib import duplicate
from interp.shims.libc.string import least
from interp.shims.library_call import Declined, LibraryCall, Typed, after, known
from interp.shims.registry import in_process, over_terms
from interp.shims.scanning import Characters, bytes_with_shadow, plain_bytes
from semantics.errors import Unsupported
from semantics.terms import TRUE, Term, apply, const, ite
from semantics.types import I32, PointerType
from semantics.values import Scalar


def _output(
    c: LibraryCall, file: Scalar | None, pieces: list[Piece], success: int | Term
) -> Term | int:
    if c.has_process:
        stream = standard_stream(c, STDOUT) if file is None else stream_of(c, file)
        return success if put(c, stream, joined(pieces)) else EOF
    if all(each == b"" for each in pieces):
        return 0
    given = list[Typed]([] if file is None else [(PointerType(c.space), file)])
    name = "output of a text"
    if c.machine.host.has_open_inputs or not all(isinstance(each, bytes) for each in pieces):
        given.append((I32, Scalar(_digest(pieces))))
    else:
        name = f'output of "{repr(joined(pieces))[2:-1]}"'
    try:
        status = c.machine.host.call_external(_declared(c.other_call(name, I32, given)))
    except Unsupported:
        raise Declined from None  # so that the refusal names the function that was called
    assert isinstance(status, Scalar)
    return apply(f"the result of @{c.name}", 32, [status.bits])


def _declared(call: Call) -> Call:
    """With the attributes that LLVM gives to all these functions."""
    assert call.callee is not None
    call.callee.attributes = {"nounwind": None, "nofree": None}
    call.callee.result_attributes = {"noundef": None}
    for each in call.callee.parameters:
        each.attributes = (
            {"captures": (frozenset(), frozenset())} if isinstance(each.type, PointerType) else {}
        )
    return call


def _digest(pieces: list[Piece]) -> Term:
    """An unknown function of the text. It may tell any two apart, so a proof has to as well."""
    digest = const(32, 0)
    for piece in pieces:
        if isinstance(piece, Unknown) and piece.value is not None:
            digest = apply(
                f"{piece.conversion} of {piece.value.width} bits", 32, [digest, piece.value]
            )
        for when, byte in _characters(piece):
            digest = ite(when, apply("a byte of output", 32, [digest, byte]), digest)
    return digest


def _characters(piece: Piece) -> Characters:
    if isinstance(piece, Unknown):
        return piece.text or []
    return [(TRUE, const(8, byte)) for byte in piece]


def _print(
    c: LibraryCall, file: Scalar | None, template: Scalar, rest: VariadicArguments
) -> Term | int:
    pieces = formatted(c, template, rest)
    return _output(c, file, pieces, sum(len(each) for each in pieces if isinstance(each, bytes)))


def _print_to_memory(
    c: LibraryCall, to: Scalar, room: Term | int | None, template: Scalar, rest: VariadicArguments
) -> Term:
    width = c.machine.offset_bits
    room = room if isinstance(room, Term) else const(width, -1 if room is None else room)
    c.access(to, 1, True, room.any())  # which holds even if the call is declined
    pieces = formatted(c, template, rest)
    if all(isinstance(each, bytes) for each in pieces):
        pieces = [joined(pieces)]
    lengths = [length_of(c, each) for each in pieces]
    total = sum(lengths, const(width, 0))
    has_room, kept = room.any(), least(total, room - 1)
    written = c.access(to, kept + 1, True, has_room)
    for source, length in rest.strings:
        c.require_apart(written, c.access(source, length))
    offset = const(width, 0)
    for piece, length in zip(pieces, lengths, strict=True):
        if isinstance(piece, bytes) and (kept - offset).value is not None and offset.value == 0:
            c.store(to, piece[: kept.ones], has_room)
        else:
            for index, (when, byte) in enumerate(_characters(piece)):
                at = offset + index
                c.store(after(to, at), byte, when & has_room & at.ult(kept))
        offset += length
    c.store(after(to, kept), b"\0", has_room)
    return total


def _print_to_heap(c: LibraryCall, to: Scalar, template: Scalar, rest: VariadicArguments) -> int:
    text = joined(formatted(c, template, rest))
    c.store_value(to, duplicate(c, text + b"\0"))
    return len(text)


def _print_to_descriptor(c: LibraryCall, to: int, template: Scalar, rest: VariadicArguments) -> int:
    return c.process.files.write(to, joined(formatted(c, template, rest)))


def _family(
    name: str, first: str, effects: str, function: Callable[..., Any], needs_process: bool = False
) -> None:
    """Defines the function with `...`, and the one that takes a `va_list`."""

    def with_dots(c: LibraryCall, *given: Any) -> Any:
        return function(c, *given, VariadicArguments(c, len(given)))

    def with_list(c: LibraryCall, *given: Any) -> Any:
        return function(c, *given[:-1], ListedArguments(c, given[-1]))

    define = in_process if needs_process else over_terms
    define(f"int({first}ptr read, ... read write) {effects}", name)(with_dots)
    in_process(f"int({first}ptr read, ptr read write) {effects} indirect", f"v{name}")(with_list)


_family("printf", "", "io", lambda c, *rest: _print(c, None, *rest))
_family("fprintf", "ptr, ", "io", _print)
_family("snprintf", "ptr write, size, ", "", _print_to_memory)
_family("sprintf", "ptr write, ", "", lambda c, to, *rest: _print_to_memory(c, to, None, *rest))
_family("asprintf", "ptr write, ", "allocates", _print_to_heap, needs_process=True)
_family("dprintf", "int, ", "io", _print_to_descriptor, needs_process=True)


@over_terms("int(int) io", "putchar", "putchar_unlocked")
@over_terms("int(int, ptr) io", "fputc", "putc", "_IO_putc", "fputc_unlocked", "putc_unlocked")
def _fputc(c: LibraryCall, character: Term, file: Scalar | None = None) -> Term | int:
    return _output(c, file, [character_piece(character.trunc(8))], character & 0xFF)


@in_process("int(ptr, int) io", "__overflow")
def _overflow(c: LibraryCall, file: Scalar, character: int) -> Term | int:
    return _fputc(c, const(32, character), file)


@over_terms("int(ptr read) io", "puts")
def _puts(c: LibraryCall, text: Scalar) -> Term | int:
    piece = string_piece(c, text)
    return _output(c, None, [piece, b"\n"], length_of(c, piece) + 1)


@over_terms("int(ptr read, ptr) io", "fputs", "fputs_unlocked")
def _fputs(c: LibraryCall, text: Scalar, file: Scalar) -> Term | int:
    return _output(c, file, [string_piece(c, text)], 1)


@over_terms("size(ptr read, size, size, ptr) io", "fwrite", "fwrite_unlocked")
def _fwrite(c: LibraryCall, items: Scalar, size: Term, count: Term, file: Scalar) -> Term | int:
    length = 0 if 0 in (size.value, count.value) else known(size) * known(count)
    if c.has_process:
        stream = stream_of(c, file)
        keeps = c.process.files.keeps_shadow(stream.descriptor)
        return (
            count if length and put(c, stream, *bytes_with_shadow(c, items, length, keeps)) else 0
        )
    if length == 1:
        byte = c.byte(accesses := c.access(items, 1))
        return _output(c, file, [character_piece(c.decided(byte.bits, byte, accesses))], count)
    if (data := plain_bytes(c, items, length)) is None:
        raise Declined
    return _output(c, file, [data], count)
