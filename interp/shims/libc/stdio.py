"""stdio.h, on standard input, output and error. There are no other files."""

from __future__ import annotations

from interp.exec.console import STDERR, STDIN, STDOUT
from interp.exec.process import Process
from interp.exec.regions import NULL_POINTER, Pointer
from interp.shims.libc.calling import Arguments, ListedArguments, define
from interp.shims.libc.formatting import formatted

EOF = -1
STREAM_VARIABLES = {
    "stdin": STDIN,
    "stdout": STDOUT,
    "stderr": STDERR,
    "__stdinp": STDIN,
    "__stdoutp": STDOUT,
    "__stderrp": STDERR,
}
# Zeros tell the inline functions of glibc that a buffer is empty, so they call out for each byte.
_FILE = bytes(216)


def streams(process: Process) -> list[Pointer]:
    return [process.static(f"the FILE of {name}", _FILE) for name in ("stdin", "stdout", "stderr")]


def stream_of(process: Process, file: Pointer) -> int:
    addresses = [address for _, address in process.kept(streams)]
    if file[1] not in addresses:
        process.undefined("is given a pointer that is no open stream")
    return _open(process, addresses.index(file[1]))


def _open(process: Process, stream: int) -> int:
    if stream in process.console.closed:
        process.undefined("uses a stream that was closed")
    return stream


def _put(process: Process, stream: int, data: bytes) -> int:
    if _open(process, stream) == STDIN:
        return EOF
    process.console.write(stream, data)
    return len(data)


@define("i:i", "putchar", "putchar_unlocked")
def _putchar(process: Process, character: int) -> int:
    process.console.write(_open(process, STDOUT), bytes([character & 0xFF]))
    return character & 0xFF


@define("i:ip", "fputc", "putc", "_IO_putc", "fputc_unlocked", "putc_unlocked")
def _fputc(process: Process, character: int, file: Pointer) -> int:
    written = _put(process, stream_of(process, file), bytes([character & 0xFF]))
    return EOF if written == EOF else character & 0xFF


@define("i:pi", "__overflow")
def _overflow(process: Process, file: Pointer, character: int) -> int:
    return _fputc(process, character, file)


@define("i:r", "puts")
def _puts(process: Process, text: Pointer) -> int:
    return _put(process, STDOUT, process.string(text) + b"\n")


@define("i:rp", "fputs", "fputs_unlocked")
def _fputs(process: Process, text: Pointer, file: Pointer) -> int:
    return EOF if _put(process, stream_of(process, file), process.string(text)) == EOF else 1


@define("i:ruup", "fwrite", "fwrite_unlocked")
def _fwrite(process: Process, items: Pointer, size: int, count: int, file: Pointer) -> int:
    written = _put(process, stream_of(process, file), process.read(items, size * count))
    return count if written > 0 else 0


@define("i:iru", "write")
def _write(process: Process, stream: int, data: Pointer, count: int) -> int:
    is_open = stream in (STDOUT, STDERR) and stream not in process.console.closed
    return _put(process, stream, process.read(data, count)) if is_open else -1


@define("i:r...r", "printf")
def _printf(process: Process, template: Pointer, rest: Arguments) -> int:
    return _put(process, STDOUT, formatted(process, process.string(template), rest))


@define("i:pr...r", "fprintf")
def _fprintf(process: Process, file: Pointer, template: Pointer, rest: Arguments) -> int:
    stream = stream_of(process, file)
    return _put(process, stream, formatted(process, process.string(template), rest))


@define("i:wur...r", "snprintf")
def _snprintf(process: Process, to: Pointer, room: int, template: Pointer, rest: Arguments) -> int:
    text = formatted(process, process.string(template), rest)
    if room:
        process.write_apart(to, text[: room - 1] + b"\0", *rest.strings)
    return len(text)


@define("i:wr...r", "sprintf")
def _sprintf(process: Process, to: Pointer, template: Pointer, rest: Arguments) -> int:
    return _snprintf(process, to, 1 << 62, template, rest)


@define("i:wr...r", "asprintf")
def _asprintf(process: Process, to: Pointer, template: Pointer, rest: Arguments) -> int:
    text = formatted(process, process.string(template), rest)
    process.write_pointer(to, process.duplicate(text + b"\0"))
    return len(text)


@define("i:ra", "vprintf")
def _vprintf(process: Process, template: Pointer, list: Pointer) -> int:
    return _printf(process, template, ListedArguments(process, list))


@define("i:pra", "vfprintf")
def _vfprintf(process: Process, file: Pointer, template: Pointer, list: Pointer) -> int:
    return _fprintf(process, file, template, ListedArguments(process, list))


@define("i:wura", "vsnprintf")
def _vsnprintf(process: Process, to: Pointer, room: int, template: Pointer, list: Pointer) -> int:
    return _snprintf(process, to, room, template, ListedArguments(process, list))


@define("i:wra", "vsprintf")
def _vsprintf(process: Process, to: Pointer, template: Pointer, list: Pointer) -> int:
    return _sprintf(process, to, template, ListedArguments(process, list))


@define("i:wra", "vasprintf")
def _vasprintf(process: Process, to: Pointer, template: Pointer, list: Pointer) -> int:
    return _asprintf(process, to, template, ListedArguments(process, list))


@define("i:p", "fileno")
def _fileno(process: Process, file: Pointer) -> int:
    return stream_of(process, file)


@define("i:p", "fclose")
def _fclose(process: Process, file: Pointer) -> int:
    process.console.closed.add(stream_of(process, file))
    return _fflush(process, file)


@define("i:p", "fflush")
def _fflush(process: Process, file: Pointer) -> int:
    process.console.flush()
    return 0


@define("i:ppiu", "setvbuf")
@define("v:pp", "setbuf")
@define("i:p", "ferror")
def _succeeds(process: Process, file: Pointer, *ignored: object) -> int:
    stream_of(process, file)
    return 0


@define("i:", "getchar", "getchar_unlocked")
def _getchar(process: Process) -> int:
    _open(process, STDIN)
    return process.console.take()


@define("i:p", "fgetc", "getc", "_IO_getc", "fgetc_unlocked", "getc_unlocked", "__uflow")
def _fgetc(process: Process, file: Pointer) -> int:
    return process.console.take() if stream_of(process, file) == STDIN else EOF


@define("i:ip", "ungetc")
def _ungetc(process: Process, character: int, file: Pointer) -> int:
    if stream_of(process, file) != STDIN or character == EOF:
        return EOF
    process.console.put_back(character & 0xFF)
    return character & 0xFF


@define("p:wip", "fgets")
def _fgets(process: Process, to: Pointer, room: int, file: Pointer) -> Pointer:
    if stream_of(process, file) != STDIN or room < 1:
        return NULL_POINTER
    line = process.console.read(room - 1, until=ord("\n"))
    if not line and room > 1:
        return NULL_POINTER
    process.write(to, line + b"\0")
    return to


@define("i:amip", "getdelim", "__getdelim")
def _getdelim(process: Process, line: Pointer, room: Pointer, last: int, file: Pointer) -> int:
    if stream_of(process, file) != STDIN or process.console.peek() == EOF:
        return EOF
    text = process.console.read(process.machine.limits.memory, until=last & 0xFF) + b"\0"
    to = process.read_pointer(line)
    if to[1] and len(text) <= process.read_integer(room, process.word):
        process.write(to, text)
    else:
        process.free(to)
        process.write_pointer(line, process.duplicate(text))
        process.write_integer(room, len(text), process.word)
    return len(text) - 1


@define("i:amp", "getline")
def _getline(process: Process, line: Pointer, room: Pointer, file: Pointer) -> int:
    return _getdelim(process, line, room, ord("\n"), file)


@define("i:wuup", "fread", "fread_unlocked")
def _fread(process: Process, to: Pointer, size: int, count: int, file: Pointer) -> int:
    if stream_of(process, file) != STDIN or not size:
        return 0
    return _read(process, STDIN, to, size * count) // size


@define("i:iwu", "read")
def _read(process: Process, stream: int, to: Pointer, count: int) -> int:
    if stream != STDIN:
        return -1
    data = process.console.read(count)
    process.write(to, data)
    return len(data)


@define("i:p", "feof")
def _feof(process: Process, file: Pointer) -> int:
    console = process.console
    return stream_of(process, file) == STDIN and console.at_end and console.peek() == EOF
