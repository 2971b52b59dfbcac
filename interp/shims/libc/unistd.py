"""The POSIX calls on descriptors and paths, with Linux's numbers and layouts."""

from __future__ import annotations

from interp.shims import files
from interp.shims.files import Errno, Failure, File
from interp.shims.libc.formatting import VariadicArguments
from interp.shims.libc.stdio import fresh_name
from interp.shims.libc.stdlib import duplicate
from interp.shims.library_call import LibraryCall, after, is_null
from interp.shims.process import PROCESS_ID
from interp.shims.registry import in_process
from interp.shims.scanning import bytes_with_shadow, store_with_shadow, string
from memory.allocation import PAGE
from semantics.errors import Unsupported
from semantics.types import I32
from semantics.values import Scalar

_MODES = {"file": 0o100644, "folder": 0o40755, "null": 0o20666, "console": 0o10600, "pipe": 0o10600}
# The size of struct stat, and the offsets of st_mode and st_nlink.
_STAT = {"x86_64": (144, 24, 16), "aarch64": (128, 16, 20), "riscv64": (128, 16, 20)}
_F_DUPFD, _F_GETFD, _F_SETFD, _F_GETFL, _F_SETFL, _F_DUPFD_CLOEXEC = 0, 1, 2, 3, 4, 1030
_SYSCONF = {2: 100, 4: 1024, 30: PAGE, 83: 1, 84: 1}  # ticks, descriptors, page size, processors


@in_process("int(ptr read, int, ...) io", "open", "open64", "__open_2", "__open64_2")
def _open(c: LibraryCall, path: Scalar, flags: int) -> int:
    return c.process.files.open(string(c, path), flags)


@in_process("int(ptr read, int) io", "creat", "creat64")
def _creat(c: LibraryCall, path: Scalar, mode: int) -> int:
    return _open(c, path, files.O_WRONLY | files.O_CREAT | files.O_TRUNC)


@in_process("int(ptr read write) io", "mkstemp", "mkstemp64")
def _mkstemp(c: LibraryCall, template: Scalar) -> int:
    if not (name := string(c, template)).endswith(b"X" * 6):
        raise Failure(Errno.EINVAL)
    c.store(template, fresh_name(c, name[:-6]))
    return _open(c, template, files.O_RDWR | files.O_CREAT)


@in_process("int(int) io", "close")
def _close(c: LibraryCall, descriptor: int) -> int:
    c.process.files.close(descriptor)
    return 0


@in_process("long(int, ptr write, size) io", "read")
def _read(c: LibraryCall, descriptor: int, to: Scalar, count: int) -> int:
    data, shadow = c.process.files.read(descriptor, count)
    store_with_shadow(c, to, data, shadow)
    return len(data)


@in_process("long(int, ptr read, size) io", "write")
def _write(c: LibraryCall, descriptor: int, data: Scalar, count: int) -> int:
    system = c.process.files
    return system.write(
        descriptor, *bytes_with_shadow(c, data, count, system.keeps_shadow(descriptor))
    )


@in_process("long(int, ptr read, int) io indirect", "writev")
def _writev(c: LibraryCall, descriptor: int, vector: Scalar, count: int) -> int:
    entries = (after(vector, 2 * c.word * index) for index in range(count))
    return sum(
        _write(c, descriptor, c.load(each), c.load_integer(after(each, c.word), c.word))
        for each in entries
    )


@in_process("long(int, ptr write, size, long) io", "pread", "pread64")
@in_process("long(int, ptr read, size, long) io", "pwrite", "pwrite64")
def _at_position(c: LibraryCall, descriptor: int, data: Scalar, count: int, position: int) -> int:
    before = _lseek(c, descriptor, 0, 1)
    _lseek(c, descriptor, position, 0)
    try:
        return (_read if "read" in c.name else _write)(c, descriptor, data, count)
    finally:
        _lseek(c, descriptor, before, 0)


@in_process("long(int, long, int) io", "lseek", "lseek64")
def _lseek(c: LibraryCall, descriptor: int, distance: int, whence: int) -> int:
    return c.process.files.seek(descriptor, distance, whence)


@in_process("int(int, long) io", "ftruncate", "ftruncate64")
def _ftruncate(c: LibraryCall, descriptor: int, size: int) -> int:
    opened = c.process.files.opened(descriptor)
    if size < 0 or opened.file.kind != "file" or not opened.flags & files.O_ACCMODE:
        raise Failure(Errno.EINVAL)
    c.process.files.resize(opened.file, size)
    return 0


@in_process("int(ptr read, long) io", "truncate", "truncate64")
def _truncate(c: LibraryCall, path: Scalar, size: int) -> int:
    descriptor = _open(c, path, files.O_WRONLY)
    try:
        return _ftruncate(c, descriptor, size)
    finally:
        _close(c, descriptor)


@in_process("int(ptr write) io", "pipe")
def _pipe(c: LibraryCall, ends: Scalar) -> int:
    pipe = File("pipe")
    for index, flags in enumerate((0, files.O_WRONLY)):
        c.store_integer(after(ends, 4 * index), c.process.files.add(files.OpenFile(pipe, flags)), 4)
    return 0


@in_process("int(int) io", "dup")
def _dup(c: LibraryCall, descriptor: int, least: int = 0) -> int:
    return c.process.files.add(c.process.files.opened(descriptor), max(least, 0))


@in_process("int(int, int) io", "dup2")
def _dup2(c: LibraryCall, descriptor: int, to: int) -> int:
    if to < 0:
        raise Failure(Errno.EBADF)
    c.process.files.descriptors[to] = c.process.files.opened(descriptor)
    return to


@in_process("int(int, int, ...) io", "fcntl", "fcntl64")
def _fcntl(c: LibraryCall, descriptor: int, command: int) -> int:
    opened = c.process.files.opened(descriptor)
    if command in (_F_DUPFD, _F_DUPFD_CLOEXEC):
        return _dup(c, descriptor, VariadicArguments(c, 2).take(I32).bits.signed)
    if command == _F_SETFL:
        wanted = VariadicArguments(c, 2).take(I32).bits.ones
        opened.flags = opened.flags & ~files.O_APPEND | wanted & files.O_APPEND
    elif command == _F_GETFL:
        return opened.flags & (files.O_ACCMODE | files.O_APPEND)
    elif command not in (_F_GETFD, _F_SETFD):
        raise Unsupported(f"the command {command} of @{c.name}")
    return 0


@in_process("int(int) io", "fsync", "fdatasync")
def _fsync(c: LibraryCall, descriptor: int) -> int:
    c.process.files.opened(descriptor)
    return 0


@in_process("int(int) io", "isatty")
def _isatty(c: LibraryCall, descriptor: int) -> int:
    """Never, so that a run does not depend on where its output goes."""
    c.set_errno(Errno.ENOTTY if descriptor in c.process.files.descriptors else Errno.EBADF)
    return 0


@in_process("int(ptr read write, size, int) io", "poll")
def _poll(c: LibraryCall, entries: Scalar, count: int, timeout: int) -> int:
    """Every open descriptor is ready to read and to write."""
    ready, readable_or_writable, invalid = 0, 0x5, 0x20
    for entry in (after(entries, 8 * index) for index in range(count)):
        descriptor, wanted = c.load_integer(entry, 4), c.load_integer(after(entry, 4), 2)
        is_open = descriptor in c.process.files.descriptors
        events = wanted & readable_or_writable if is_open else invalid * (descriptor >= 0)
        c.store_integer(after(entry, 6), events, 2)
        ready += events != 0
    return ready


@in_process("int(ptr read) io", "unlink", "rmdir")
def _unlink(c: LibraryCall, path: Scalar) -> int:
    c.process.files.remove(string(c, path), is_folder=c.name == "rmdir")
    return 0


@in_process("int(ptr read, int) io", "mkdir")
def _mkdir(c: LibraryCall, path: Scalar, mode: int) -> int:
    c.process.files.make_folder(string(c, path))
    return 0


@in_process("int(ptr read, int) io", "access")
def _access(c: LibraryCall, path: Scalar, mode: int) -> int:
    c.process.files.find(string(c, path))
    return 0


@in_process("ptr(ptr write returned, size) io allocates", "getcwd")
def _getcwd(c: LibraryCall, to: Scalar, room: int) -> Scalar:
    name = c.process.files.working_folder + b"\0"
    if is_null(to):
        return duplicate(c, name)
    if room < len(name):
        raise Failure(Errno.ERANGE)
    c.store(to, name)
    return to


@in_process("int(ptr read) io", "chdir")
def _chdir(c: LibraryCall, path: Scalar) -> int:
    c.process.files.working_folder = c.process.files.folder(string(c, path))
    return 0


def _describe(c: LibraryCall, file: File, to: Scalar) -> int:
    architecture = c.machine.module.triple.partition("-")[0] or "x86_64"
    if architecture not in _STAT:
        raise Unsupported(f"the struct stat of {architecture}")
    size, mode, links = _STAT[architecture]
    c.store(to, bytes(size))
    c.store_integer(after(to, mode), _MODES[file.kind], 4)
    c.store_integer(after(to, links), 1, 4)
    for offset, number in (48, len(file.data)), (56, PAGE), (64, -(-len(file.data) // 512)):
        c.store_integer(after(to, offset), number, 8)
    return 0


@in_process("int(ptr read, ptr write) io", "stat", "stat64", "lstat", "lstat64")
def _stat(c: LibraryCall, path: Scalar, to: Scalar) -> int:
    return _describe(c, c.process.files.find(string(c, path)), to)


@in_process("int(int, ptr write) io", "fstat", "fstat64")
def _fstat(c: LibraryCall, descriptor: int, to: Scalar) -> int:
    return _describe(c, c.process.files.opened(descriptor).file, to)


@in_process("int()", "getpid", "gettid")
def _getpid(c: LibraryCall) -> int:
    return PROCESS_ID


@in_process("long(int)", "sysconf")
def _sysconf(c: LibraryCall, name: int) -> int:
    if name not in _SYSCONF:
        raise Unsupported(f"the name {name} of @sysconf")
    return _SYSCONF[name]


@in_process("int()", "getpagesize")
def _getpagesize(c: LibraryCall) -> int:
    return PAGE
