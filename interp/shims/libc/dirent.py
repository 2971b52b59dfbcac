"""dirent.h, for 64-bit Linux. A folder is listed as it was when it was opened, by name."""

from __future__ import annotations

from interp.shims.files import Errno, Failure
from interp.shims.libc.stdlib import duplicate, free
from interp.shims.library_call import LibraryCall
from interp.shims.process import Process
from interp.shims.registry import in_process
from interp.shims.scanning import string
from semantics.errors import Unsupported
from semantics.values import Scalar

_ENTRY, _NAME = 280, 256  # bytes of a struct dirent, and of its last field
_TYPES = {"folder": 4, "file": 8, "null": 2}


def _listings(process: Process) -> dict[int, list[tuple[bytes, str]]]:
    """By the address of a DIR, which is the room for one entry, those that are still to come."""
    return {}


def _listing(c: LibraryCall, folder: Scalar) -> list[tuple[bytes, str]]:
    if (listing := c.process.kept(_listings).get(folder.bits.ones)) is None:
        c.undefined("is given a pointer that is no open folder")
    return listing


@in_process("ptr(ptr read) io allocates", "opendir")
def _opendir(c: LibraryCall, path: Scalar) -> Scalar:
    if c.word != 8:
        raise Unsupported("the struct dirent of a 32-bit target")
    names = [(b".", "folder"), (b"..", "folder"), *c.process.files.listing(string(c, path))]
    folder = duplicate(c, bytes(_ENTRY))
    c.process.kept(_listings)[folder.bits.ones] = names[::-1]
    return folder


@in_process("ptr(ptr returned) io", "readdir", "readdir64")
def _readdir(c: LibraryCall, folder: Scalar) -> Scalar | None:
    if not (listing := _listing(c, folder)):
        return None
    name, kind = listing.pop()
    fields = c.encoded(len(listing) + 1, 8), bytes(8), c.encoded(_ENTRY, 2), bytes([_TYPES[kind]])
    c.process.poke(folder, b"".join(fields) + name[: _NAME - 1] + b"\0")
    return folder


@in_process("int(ptr frees) io", "closedir")
def _closedir(c: LibraryCall, folder: Scalar) -> int:
    _listing(c, folder)
    del c.process.kept(_listings)[folder.bits.ones]
    free(c, folder)
    return 0


@in_process("int(ptr) io", "dirfd")
def _dirfd(c: LibraryCall, folder: Scalar) -> int:
    """A listing has no descriptor, which POSIX allows."""
    _listing(c, folder)
    raise Failure(Errno.ENOTSUP)
