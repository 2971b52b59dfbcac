"""The three standard streams, which are all that a program has of the world outside."""

from __future__ import annotations

from typing import BinaryIO
from zlib import crc32

STDIN, STDOUT, STDERR = range(3)
_CHUNK = 1 << 16


class Recording:
    """Standard input, read only when asked for. `keeps` it if another run will want the same."""

    def __init__(self, source: BinaryIO, keeps: bool) -> None:
        self._read = getattr(source, "read1", source.read)
        self._keeps = keeps
        self._chunks: list[bytes] = []

    def chunk(self, index: int) -> bytes:
        if index < len(self._chunks):
            return self._chunks[index]
        data: bytes = self._read(_CHUNK)
        if self._keeps:
            self._chunks.append(data)
        return data


class Console:
    def __init__(self, input: Recording, output: BinaryIO | None, errors: BinaryIO | None) -> None:
        self._input, self._chunks_read, self._is_at_end = input, 0, False
        self._pending = bytearray()
        self._output, self._errors = output, errors
        self._is_watched = output is not None and output.isatty()
        self.digest = 0  # of standard output

    def write(self, stream: int, data: bytes) -> None:
        if stream == STDOUT:
            self.digest = crc32(data, self.digest)
            if self._output is not None:
                self._output.write(data)
                if self._is_watched and b"\n" in data:
                    self._output.flush()
        elif self._errors is not None:
            self.flush()
            self._errors.write(data)
            self._errors.flush()

    def flush(self) -> None:
        if self._output is not None:
            self._output.flush()

    def read(self, most: int, until: int | None = None) -> bytes:
        """Waits only if no input is at hand. Nothing means the end."""
        if not self._pending and not self._is_at_end:
            self.flush()  # a prompt must be seen before its answer is awaited
            self._pending += self._input.chunk(self._chunks_read)
            self._chunks_read += 1
            self._is_at_end = not self._pending
        data = piece(self._pending, 0, most, until)
        del self._pending[: len(data)]
        return data


def piece(data: bytearray, start: int, most: int, until: int | None) -> bytes:
    """At most so many bytes, and none after the first that is `until`."""
    end = min(start + most, len(data))
    if until is not None:
        end = data.find(until, start, end) + 1 or end
    return bytes(data[start:end])
