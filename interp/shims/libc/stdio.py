"""stdio.h's streams, on the files of the process. None has a buffer. Printing is in printf.py."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from interp.shims import files
from interp.shims.console import STDERR, STDIN, STDOUT
from interp.shims.files import Errno, Failure
from interp.shims.libc.errno import error_message
from interp.shims.libc.stdlib import duplicate, free
from interp.shims.library_call import LibraryCall, is_null
from interp.shims.process import Process
from interp.shims.registry import VARIABLES, in_process
from interp.shims.scanning import bytes_with_shadow, store_with_shadow, string
from semantics.errors import Unsupported
from semantics.terms import const
from semantics.values import Bytes, Scalar

EOF = -1
# Zeros tell the inline functions of glibc that a buffer is empty, so they call out for each byte.
_FILE = bytes(216)
_AT_END, _HAS_FAILED = 0x10, 0x20  # in its first field, which they read too
_MODES = {
    b"r": 0,
    b"w": files.O_WRONLY | files.O_CREAT | files.O_TRUNC,
    b"a": files.O_WRONLY | files.O_CREAT | files.O_APPEND,
}


@dataclass(slots=True)
class Stream:
    pointer: Scalar
    descriptor: int
    flags: int = 0
    pushed: bytearray = field(default_factory=bytearray)  # by ungetc; the last comes first
    is_open: bool = True
    sync: Callable[[LibraryCall], None] | None = None  # brings the memory behind it up to date


class _Streams:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.by_address: dict[int, Stream] = {}
        self.standard = [self.add(each) for each in (STDIN, STDOUT, STDERR)]

    def add(self, descriptor: int) -> Stream:
        stream = Stream(self.process.static("a FILE", _FILE), descriptor)
        self.by_address[stream.pointer.bits.ones] = stream
        return stream


def _standard_pointer(number: int, process: Process) -> Scalar:
    return process.kept(_Streams).standard[number].pointer


for _number, _name in enumerate(("stdin", "stdout", "stderr")):
    VARIABLES[_name] = VARIABLES[f"__{_name}p"] = partial(_standard_pointer, _number)


def standard_stream(c: LibraryCall, number: int) -> Stream:
    return stream_of(c, _standard_pointer(number, c.process))


def stream_of(c: LibraryCall, file: Scalar) -> Stream:
    stream = c.process.kept(_Streams).by_address.get(c.defined(file).bits.ones)
    if stream is None or not stream.is_open:
        c.undefined("is given a pointer that is no open stream")
    return stream


def _set_flags(c: LibraryCall, stream: Stream, flags: int) -> None:
    if flags != stream.flags:
        stream.flags = flags
        c.process.poke(stream.pointer, Scalar(const(32, flags)))


def _fail(c: LibraryCall, stream: Stream, failure: Failure) -> None:
    c.set_errno(failure.number)
    _set_flags(c, stream, stream.flags | _HAS_FAILED)


def put(c: LibraryCall, stream: Stream, data: bytes, shadow: Mapping[int, Bytes] = {}) -> bool:
    try:
        if stream.pushed and stream.descriptor != STDIN:
            _fseek(c, stream.pointer, 0, 1)
        c.process.files.write(stream.descriptor, data, shadow)
    except Failure as failure:
        _fail(c, stream, failure)
        return False
    return True


def _take_with_shadow(
    c: LibraryCall, stream: Stream, most: int, until: int | None = None
) -> tuple[bytes, dict[int, Bytes]]:
    data, shadow = bytearray(), dict[int, Bytes]()
    while len(data) < most and (not data or data[-1] != until):
        if stream.pushed:
            data.append(stream.pushed.pop())
            continue
        if stream.flags & _AT_END:
            break
        try:
            more, odd = c.process.files.read(stream.descriptor, most - len(data), until)
        except Failure as failure:
            _fail(c, stream, failure)
            break
        shadow |= {len(data) + at: byte for at, byte in odd.items()}
        data += more
        _set_flags(c, stream, stream.flags | _AT_END * (not more))
    return bytes(data), shadow


def take(c: LibraryCall, stream: Stream, most: int, until: int | None = None) -> bytes:
    data, shadow = _take_with_shadow(c, stream, most, until)
    if shadow:
        c.undefined("reads a byte that was not defined when it was written to the file")
    return data


# Opening and closing.


def _open(c: LibraryCall, path: bytes, mode: bytes) -> int:
    if (flags := _MODES.get(mode[:1])) is None:
        raise Failure(Errno.EINVAL)
    if b"+" in mode:
        flags = flags & ~files.O_ACCMODE | files.O_RDWR
    descriptor = c.process.files.open(path, flags | files.O_EXCL * (b"x" in mode))
    opened = c.process.files.opened(descriptor)
    if mode.startswith(b"a") and b"+" not in mode:
        opened.position = len(opened.file.data)
    return descriptor


@in_process("ptr(ptr read, ptr read) io", "fopen", "fopen64")
def _fopen(c: LibraryCall, path: Scalar, mode: Scalar) -> Scalar:
    return c.process.kept(_Streams).add(_open(c, string(c, path), string(c, mode))).pointer


@in_process("ptr(int, ptr read) io", "fdopen")
def _fdopen(c: LibraryCall, descriptor: int, mode: Scalar) -> Scalar:
    opened = c.process.files.opened(descriptor)
    opened.flags |= files.O_APPEND * string(c, mode).startswith(b"a")
    return c.process.kept(_Streams).add(descriptor).pointer


@in_process("ptr(ptr read, ptr read, ptr returned) io", "freopen", "freopen64")
def _freopen(c: LibraryCall, path: Scalar, mode: Scalar, file: Scalar) -> Scalar:
    stream, descriptors = stream_of(c, file), c.process.files.descriptors
    if not is_null(path):
        descriptors.pop(stream.descriptor, None)
        descriptors[stream.descriptor] = descriptors.pop(_open(c, string(c, path), string(c, mode)))
        stream.pushed.clear()
    _set_flags(c, stream, 0)
    return file


def _serials(process: Process) -> Iterator[int]:
    return count(1)


def fresh_name(c: LibraryCall, prefix: bytes) -> bytes:
    """With six more characters."""
    names = (b"%s%06d" % (prefix, each) for each in c.process.kept(_serials))
    return next(
        each for each in names if c.process.files.absolute(each) not in c.process.files.entries
    )


@in_process("ptr() io", "tmpfile", "tmpfile64")
def _tmpfile(c: LibraryCall) -> Scalar:
    descriptor = c.process.files.add(files.OpenFile(files.File(), files.O_RDWR))
    return c.process.kept(_Streams).add(descriptor).pointer


def _in_memory(
    c: LibraryCall, opened: files.OpenFile, sync: Callable[[LibraryCall], None]
) -> Scalar:
    stream = c.process.kept(_Streams).add(c.process.files.add(opened))
    stream.sync = sync
    return stream.pointer


@in_process("ptr(ptr read write captures, size, ptr read) io", "fmemopen")
def _fmemopen(c: LibraryCall, buffer: Scalar, size: int, mode: Scalar) -> Scalar:
    """It reads the bytes that were there when it was opened."""
    if (how := string(c, mode).replace(b"b", b"")) not in (b"r", b"w", b"w+") or is_null(buffer):
        raise Unsupported(f"@fmemopen without a buffer, or in the mode {how.decode('latin-1')!r}")
    file = files.File()
    if how == b"r":
        data, file.shadow = bytes_with_shadow(c, buffer, size, True)
        file.data += data

    def sync(c: LibraryCall) -> None:
        if how != b"r" and file.data:
            if len(file.data) >= size:
                raise Unsupported("a stream from @fmemopen that is written to its end")
            store_with_shadow(c, buffer, bytes(file.data) + b"\0", file.shadow)

    return _in_memory(c, files.OpenFile(file, files.O_RDWR * (how != b"r")), sync)


@in_process("ptr(ptr write captures, ptr write captures) io", "open_memstream")
def _open_memstream(c: LibraryCall, text: Scalar, length: Scalar) -> Scalar:
    opened, blocks = files.OpenFile(files.File(), files.O_WRONLY), [c.null]

    def sync(c: LibraryCall) -> None:
        free(c, blocks.pop())
        data = bytes(opened.file.data) + b"\0"
        blocks.append(duplicate(c, data))
        store_with_shadow(c, blocks[0], data, opened.file.shadow)
        c.store_value(text, blocks[0])
        c.store_integer(length, opened.position, c.word)

    return _in_memory(c, opened, sync)


@in_process("ptr(ptr write returned) io", "tmpnam")
def _tmpnam(c: LibraryCall, to: Scalar) -> Scalar:
    name = fresh_name(c, b"/tmp/file")
    if is_null(to):
        return c.process.text(name)
    c.store(to, name + b"\0")
    return to


@in_process("int(ptr) io", "fclose")
def _fclose(c: LibraryCall, file: Scalar) -> int:
    stream = stream_of(c, file)
    _fflush(c, file)
    stream.is_open = False
    c.process.files.close(stream.descriptor)
    return 0


@in_process("int(ptr read) io", "remove")
def _remove(c: LibraryCall, path: Scalar) -> int:
    name = string(c, path)
    c.process.files.remove(name, c.process.files.find(name).kind == "folder")
    return 0


@in_process("int(ptr read, ptr read) io", "rename")
def _rename(c: LibraryCall, old: Scalar, new: Scalar) -> int:
    c.process.files.rename(string(c, old), string(c, new))
    return 0


# The state of a stream.


@in_process("int(ptr) io", "fileno", "fileno_unlocked")
def _fileno(c: LibraryCall, file: Scalar) -> int:
    return stream_of(c, file).descriptor


@in_process("int(ptr) io", "fflush", "fflush_unlocked")
def _fflush(c: LibraryCall, file: Scalar) -> int:
    streams = (
        c.process.kept(_Streams).by_address.values() if is_null(file) else [stream_of(c, file)]
    )
    for each in streams:
        if each.is_open and each.sync is not None:
            each.sync(c)
    c.process.console.flush()
    return 0


@in_process("int(ptr, ptr, int, size) io", "setvbuf")
@in_process("void(ptr, ptr?) io", "setbuf", "setlinebuf", "flockfile", "funlockfile")
def _changes_nothing(c: LibraryCall, file: Scalar, *unused: object) -> int:
    stream_of(c, file)
    return 0


@in_process("int(ptr) io", "feof", "feof_unlocked", "ferror", "ferror_unlocked")
def _has_flag(c: LibraryCall, file: Scalar) -> bool:
    return bool(stream_of(c, file).flags & (_AT_END if "eof" in c.name else _HAS_FAILED))


@in_process("void(ptr) io", "clearerr", "clearerr_unlocked")
def _clearerr(c: LibraryCall, file: Scalar) -> None:
    _set_flags(c, stream_of(c, file), 0)


@in_process("long(ptr) io", "ftell", "ftello", "ftello64")
def _ftell(c: LibraryCall, file: Scalar) -> int:
    stream = stream_of(c, file)
    return c.process.files.seek(stream.descriptor, 0, 1) - len(stream.pushed)


@in_process("int(ptr, long, int) io", "fseek", "fseeko", "fseeko64")
def _fseek(c: LibraryCall, file: Scalar, distance: int, whence: int) -> int:
    stream = stream_of(c, file)
    c.process.files.seek(stream.descriptor, distance - len(stream.pushed) * (whence == 1), whence)
    stream.pushed.clear()
    _set_flags(c, stream, stream.flags & ~_AT_END)
    return 0


@in_process("void(ptr) io", "rewind")
def _rewind(c: LibraryCall, file: Scalar) -> None:
    _clearerr(c, file)
    _fseek(c, file, 0, 0)


@in_process("int(ptr, ptr write) io", "fgetpos", "fgetpos64")
def _fgetpos(c: LibraryCall, file: Scalar, to: Scalar) -> int:
    c.store_integer(to, _ftell(c, file), c.word)
    return 0


@in_process("int(ptr, ptr read) io", "fsetpos", "fsetpos64")
def _fsetpos(c: LibraryCall, file: Scalar, position: Scalar) -> int:
    return _fseek(c, file, c.load_integer(position, c.word), 0)


@in_process("void(ptr read) io", "perror")
def _perror(c: LibraryCall, topic: Scalar) -> None:
    parts = b"" if is_null(topic) else string(c, topic), error_message(c)
    put(c, standard_stream(c, STDERR), b": ".join(filter(None, parts)) + b"\n")


# Reading.


@in_process("int() io", "getchar", "getchar_unlocked")
@in_process(
    "int(ptr) io", "fgetc", "getc", "_IO_getc", "fgetc_unlocked", "getc_unlocked", "__uflow"
)
def _fgetc(c: LibraryCall, file: Scalar | None = None) -> int:
    data = take(c, standard_stream(c, STDIN) if file is None else stream_of(c, file), 1)
    return data[0] if data else EOF


@in_process("int(int, ptr) io", "ungetc")
def _ungetc(c: LibraryCall, character: int, file: Scalar) -> int:
    stream = stream_of(c, file)
    if character == EOF:
        return EOF
    stream.pushed.append(character & 0xFF)
    _set_flags(c, stream, stream.flags & ~_AT_END)
    return character & 0xFF


@in_process("ptr(ptr write returned, int, ptr) io", "fgets", "fgets_unlocked")
def _fgets(c: LibraryCall, to: Scalar, room: int, file: Scalar) -> Scalar | None:
    line = take(c, stream_of(c, file), room - 1, until=ord("\n"))
    if not line and room != 1:
        return None
    c.store(to, line + b"\0")
    return to


_LINE = "long(ptr read write, ptr read write, {}ptr) io indirect frees allocates"


@in_process(_LINE.format("int, "), "getdelim", "__getdelim")
def _getdelim(c: LibraryCall, line: Scalar, room: Scalar, last: int, file: Scalar) -> int:
    if not (text := take(c, stream_of(c, file), c.machine.limits.memory, last & 0xFF)):
        return EOF
    to = c.load(line)
    if not is_null(to) and len(text) < c.load_integer(room, c.word):
        c.store(to, text + b"\0")
    else:
        free(c, to)
        c.store_value(line, duplicate(c, text + b"\0"))
        c.store_integer(room, len(text) + 1, c.word)
    return len(text)


@in_process(_LINE.format(""), "getline")
def _getline(c: LibraryCall, line: Scalar, room: Scalar, file: Scalar) -> int:
    return _getdelim(c, line, room, ord("\n"), file)


@in_process("size(ptr write, size, size, ptr) io", "fread", "fread_unlocked")
def _fread(c: LibraryCall, to: Scalar, size: int, items: int, file: Scalar) -> int:
    data, shadow = _take_with_shadow(c, stream_of(c, file), size * items)
    store_with_shadow(c, to, data, shadow)
    return size and len(data) // size
