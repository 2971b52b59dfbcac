"""The three streams, which are all that a program has of the world outside."""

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
        self._input, self._chunks_read, self._bytes_read = input, 0, 0
        self._pending = bytearray()
        self._output, self._errors = output, errors
        self._is_watched = output is not None and output.isatty()
        self.at_end = False
        self.closed: set[int] = set()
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

    @property
    def position(self) -> int:
        """How many bytes of input have been taken."""
        return self._bytes_read - len(self._pending)

    def peek(self) -> int:
        """The next byte of input, or -1 at its end."""
        if not self._pending and not self.at_end:
            self.flush()  # a prompt must be seen before its answer is awaited
            self._pending += self._input.chunk(self._chunks_read)
            self._chunks_read += 1
            self._bytes_read += len(self._pending)
            self.at_end = not self._pending
        return self._pending[0] if self._pending else -1

    def take(self) -> int:
        byte = self.peek()
        del self._pending[:1]
        return byte

    def put_back(self, byte: int) -> None:
        self._pending.insert(0, byte)

    def read(self, most: int, until: int | None = None) -> bytes:
        data = bytearray()
        while len(data) < most and (not data or data[-1] != until) and self.peek() >= 0:
            count = most - len(data)
            if until is not None:
                count = self._pending.find(until, 0, count) + 1 or count
            data += self._pending[:count]
            del self._pending[:count]
        return bytes(data)
