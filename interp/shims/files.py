"""Files and folders in memory, and the descriptors that name them. None is the host's."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count

from interp.shims.console import STDERR, STDIN, STDOUT, Console, piece
from semantics.errors import InputError, LimitReached
from semantics.values import Bytes

O_WRONLY, O_RDWR, O_ACCMODE, O_CREAT, O_EXCL, O_TRUNC, O_APPEND = 1, 2, 3, 64, 128, 512, 1024
_MOST_DESCRIPTORS = 1024


class Errno(IntEnum):
    """Linux's numbers, whatever the host is."""

    ENOENT, EBADF, EEXIST, ENOTDIR, EISDIR, EINVAL, EMFILE, ENOTTY = 2, 9, 17, 20, 21, 22, 24, 25
    ENOMEM, EILSEQ, ENOTSUP = 12, 84, 95
    ESPIPE, EDOM, ERANGE, ENOSYS, ENOTEMPTY, EOVERFLOW = 29, 33, 34, 38, 39, 75


class Failure(Exception):
    """A function of the library fails, and sets errno."""

    def __init__(self, number: Errno) -> None:
        self.number = number


@dataclass(slots=True, eq=False)
class File:
    kind: str = "file"  # or folder, null, pipe or console
    data: bytearray = field(default_factory=bytearray)
    shadow: dict[int, Bytes] = field(default_factory=dict)  # the bytes that are not defined


@dataclass(slots=True, eq=False)
class OpenFile:
    file: File
    flags: int
    position: int = 0  # for the console, which of its streams


class FileSystem:
    """The working folder starts as the root, so a relative path means the same as on the host."""

    def __init__(self, console: Console, copied: Mapping[bytes, bytes | None], room: int) -> None:
        self.console, self._room, self._limit = console, room, room
        self.working_folder = b"/"
        self.entries = {b"/": File("folder"), b"/tmp": File("folder"), b"/dev": File("folder")}
        self.entries[b"/dev/null"] = File("null")
        for path, data in copied.items():
            path = self.absolute(path)
            self.entries[path] = File("folder") if data is None else File(data=bytearray(data))
            while (path := posixpath.dirname(path)) not in self.entries:
                self.entries[path] = File("folder")
        self.descriptors = {
            each: OpenFile(File("console"), O_WRONLY * (each != STDIN), each)
            for each in (STDIN, STDOUT, STDERR)
        }

    def absolute(self, path: bytes) -> bytes:
        return posixpath.normpath(b"/" + posixpath.join(self.working_folder, path).lstrip(b"/"))

    def folder(self, path: bytes) -> bytes:
        """Its absolute path."""
        if self.find(path).kind != "folder":
            raise Failure(Errno.ENOTDIR)
        return self.absolute(path)

    def listing(self, path: bytes) -> list[tuple[bytes, str]]:
        """The name and kind of each entry of a folder."""
        folder = self.folder(path)
        inside = (x for x in self._below(folder) if x != folder == posixpath.dirname(x))
        return sorted((posixpath.basename(each), self.entries[each].kind) for each in inside)

    def find(self, path: bytes) -> File:
        if (file := self.entries.get(self._within_folder(path))) is None:
            raise Failure(Errno.ENOENT)
        return file

    def open(self, path: bytes, flags: int) -> int:
        name = self._within_folder(path)
        if flags & O_CREAT and flags & O_EXCL and name in self.entries:
            raise Failure(Errno.EEXIST)
        file = self.entries.setdefault(name, File()) if flags & O_CREAT else self.find(path)
        if file.kind == "folder" and flags & O_ACCMODE:
            raise Failure(Errno.EISDIR)
        if flags & O_TRUNC:
            self.resize(file, 0)
        return self.add(OpenFile(file, flags))

    def add(self, opened: OpenFile, least: int = 0) -> int:
        descriptor = next(each for each in count(least) if each not in self.descriptors)
        if descriptor >= _MOST_DESCRIPTORS:
            raise Failure(Errno.EMFILE)
        self.descriptors[descriptor] = opened
        return descriptor

    def opened(self, descriptor: int) -> OpenFile:
        if descriptor not in self.descriptors:
            raise Failure(Errno.EBADF)
        return self.descriptors[descriptor]

    def keeps_shadow(self, descriptor: int) -> bool:
        """Whether bytes that are not defined may be written there, as padding is to a file."""
        opened = self.descriptors.get(descriptor)
        return opened is not None and opened.file.kind != "console"

    def close(self, descriptor: int) -> None:
        file = self.opened(descriptor).file
        del self.descriptors[descriptor]
        self._reclaim(file)

    def read(
        self, descriptor: int, most: int, until: int | None = None
    ) -> tuple[bytes, dict[int, Bytes]]:
        """With those of the bytes that are not defined, by index."""
        opened = self.opened(descriptor)
        file, start = opened.file, opened.position
        if opened.flags & O_ACCMODE == O_WRONLY:
            raise Failure(Errno.EBADF)
        if file.kind == "folder":
            raise Failure(Errno.EISDIR)
        if file.kind == "console":
            return self.console.read(most, until) if most else b"", {}
        if file.kind == "pipe" and most and start == len(file.data) and self._has_writer(file):
            raise LimitReached("the only process waits for a pipe that it has not written to")
        data = piece(file.data, start, most, until)
        opened.position += len(data)
        places = range(start, opened.position) if file.shadow else ()
        return data, {at - start: file.shadow[at] for at in places if at in file.shadow}

    def write(self, descriptor: int, data: bytes, shadow: Mapping[int, Bytes] = {}) -> int:
        opened = self.opened(descriptor)
        file = opened.file
        if not opened.flags & O_ACCMODE:
            raise Failure(Errno.EBADF)
        if file.kind == "console":
            self.console.write(opened.position, data)
        elif file.kind != "null" and data:
            start = len(file.data) if opened.flags & O_APPEND else opened.position
            opened.position = end = start + len(data)
            self.resize(file, max(end, len(file.data)))
            file.data[start:end] = data
            for at in range(start, end) if file.shadow else ():
                file.shadow.pop(at, None)
            file.shadow.update({start + at: byte for at, byte in shadow.items()})
        return len(data)

    def seek(self, descriptor: int, distance: int, whence: int) -> int:
        opened = self.opened(descriptor)
        if opened.file.kind in ("console", "pipe"):
            raise Failure(Errno.ESPIPE)
        origins = 0, opened.position, len(opened.file.data)
        if whence not in range(len(origins)) or origins[whence] + distance < 0:
            raise Failure(Errno.EINVAL)
        opened.position = origins[whence] + distance
        return opened.position

    def resize(self, file: File, size: int) -> None:
        if (growth := size - len(file.data)) > self._room:
            raise LimitReached(f"the files grow by more than {self._limit} bytes (--max-memory)")
        self._room -= growth
        file.data[size:] = bytes(max(growth, 0))
        if growth < 0:
            file.shadow = {at: byte for at, byte in file.shadow.items() if at < size}

    def make_folder(self, path: bytes) -> None:
        if (name := self._within_folder(path)) in self.entries:
            raise Failure(Errno.EEXIST)
        self.entries[name] = File("folder")

    def remove(self, path: bytes, is_folder: bool) -> None:
        file = self.find(path)
        if (file.kind == "folder") != is_folder:
            raise Failure(Errno.ENOTDIR if is_folder else Errno.EISDIR)
        if is_folder and self._below(self.absolute(path)):
            raise Failure(Errno.ENOTEMPTY)
        del self.entries[self.absolute(path)]
        self._reclaim(file)

    def rename(self, path: bytes, to: bytes) -> None:
        file, old, new = self.find(path), self.absolute(path), self._within_folder(to)
        if new in self._below(old) or old == b"/":
            raise Failure(Errno.EINVAL)
        if self.entries.get(new, file) is not file:
            self.remove(new, file.kind == "folder")
        for name in (old, *self._below(old)):
            self.entries[new + name.removeprefix(old)] = self.entries.pop(name)

    def _has_writer(self, file: File) -> bool:
        return any(
            each.file is file and each.flags & O_ACCMODE for each in self.descriptors.values()
        )

    def _below(self, folder: bytes) -> list[bytes]:
        return [name for name in self.entries if name.startswith(folder.rstrip(b"/") + b"/")]

    def _within_folder(self, path: bytes) -> bytes:
        folder = self.entries.get(posixpath.dirname(name := self.absolute(path)))
        if folder is None or not path:
            raise Failure(Errno.ENOENT)
        if folder.kind != "folder":
            raise Failure(Errno.ENOTDIR)
        return name

    def _reclaim(self, file: File) -> None:
        is_open = any(each.file is file for each in self.descriptors.values())
        if not is_open and file not in self.entries.values():
            self.resize(file, 0)


def copy_in(paths: Iterable[str | os.PathLike[str]], limit: int) -> dict[bytes, bytes | None]:
    """The contents of these files and folders of the host, with None for a folder."""
    copied: dict[bytes, bytes | None] = {}
    pending = [os.fsencode(path) for path in paths]
    try:
        for path in pending:
            name = path.replace(os.sep.encode(), b"/")
            if os.path.isdir(path):
                copied[name] = None
                # A link could lead out of the folder that the user named.
                pending += [
                    each.path
                    for each in os.scandir(path)
                    if each.is_file(follow_symlinks=False) or each.is_dir(follow_symlinks=False)
                ]
                continue
            with open(path, "rb") as file:
                copied[name] = data = file.read(limit + 1)
            if (limit := limit - len(data)) < 0:
                raise InputError(f"{os.fsdecode(path)}: the files to copy in pass --max-memory")
    except OSError as error:
        raise InputError(f"{os.fsdecode(path)}: {error.strerror}") from None
    return copied
