"""What the library keeps from one call to the next: files, handlers and static variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from interp.machine.allocating import allocate
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id, pointer_to
from interp.shims.console import Console
from interp.shims.files import FileSystem
from semantics.encoding import encode
from semantics.terms import const
from semantics.types import PTR, IntType
from semantics.values import Bytes, Scalar, Value

T = TypeVar("T")
PROCESS_ID = 1000
SIGNALLED = 128  # a shell adds this to the number of the signal that ended a program


class Exit(Exception):
    """The program ends itself. `cause` says how, if it is by a signal."""

    def __init__(self, status: int, runs_handlers: bool = False, cause: str = "") -> None:
        self.status, self.runs_handlers, self.cause = status, runs_handlers, cause


class Process:
    """A host that has one follows one execution, in which every defined value is a constant."""

    def __init__(
        self, machine: Machine, console: Console, files: Mapping[bytes, bytes | None]
    ) -> None:
        self.machine, self.console = machine, console
        self.files = FileSystem(console, files, machine.limits.memory)
        self.word = machine.layout.pointer_bits(0) // 8
        self.exit_handlers: list[tuple[Scalar, list[Scalar]]] = []
        self.thread_exit_handlers: list[tuple[Scalar, list[Scalar]]] = []  # which run first
        self.state: dict[object, Any] = {}

    def kept(self, make: Callable[[Process], T]) -> T:
        """What `make` gave when it was first asked for: one of libc's static variables."""
        if make not in self.state:
            self.state[make] = make(self)
        made: T = self.state[make]
        return made

    def static(self, name: str, data: bytes) -> Scalar:
        made = allocate(self.machine, "global", name, const(65, len(data)), 2 * self.word)
        pointer = pointer_to(self.machine, made)
        self.poke(pointer, data)
        return pointer

    def text(self, data: bytes) -> Scalar:
        """A string that lasts as long as the process."""
        if (key := (Process.text, data)) not in self.state:
            self.state[key] = self.static("a string of the C library", data + b"\0")
        pointer: Scalar = self.state[key]
        return pointer

    def poke(self, at: Scalar, data: bytes | Value) -> None:
        """Writes to the library's own memory, which no attribute of the program's is about."""
        memory = self.machine.state.memory
        [(_, allocation)] = memory.lookup(allocation_id(at))
        planes = memory.own(allocation).contents.writable_planes()
        start = at.bits.ones - allocation.base.ones
        assert planes is not None
        if isinstance(data, bytes):
            planes.write_bytes(start, data)
        else:
            planes.write(start, self._in_memory(data))

    def _in_memory(self, value: Value) -> Bytes:
        assert isinstance(value, Scalar)
        machine = self.machine
        type = IntType(value.bits.width) if value.provenance is None else PTR
        data = encode(value, type, machine.layout, machine.choices)
        assert data is not None
        return data
