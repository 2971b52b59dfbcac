"""libgen.h. Both functions may write to the path, as glibc's do."""

from __future__ import annotations

from interp.shims.library_call import LibraryCall, after, is_null
from interp.shims.registry import in_process
from interp.shims.scanning import string
from semantics.values import Scalar


def _cut_at(c: LibraryCall, path: Scalar, text: bytes, end: int) -> None:
    if end < len(text):
        c.store(after(path, end), b"\0")


@in_process("ptr(ptr read write returned) state indirect", "__xpg_basename")
def _basename(c: LibraryCall, path: Scalar) -> Scalar:
    if is_null(path) or not (text := string(c, path)):
        return c.process.text(b".")
    if not (name := text.rstrip(b"/")):
        return after(path, len(text) - 1)
    _cut_at(c, path, text, len(name))
    return after(path, name.rfind(b"/") + 1)


@in_process("ptr(ptr read write returned) state indirect", "dirname")
def _dirname(c: LibraryCall, path: Scalar) -> Scalar:
    text = b"" if is_null(path) else string(c, path)
    if not (folder := text[: (text.rstrip(b"/") or text).rfind(b"/") + 1]):
        return c.process.text(b".")
    _cut_at(c, path, text, len(folder.rstrip(b"/")) or (2 if folder == b"//" else 1))
    return path
