"""What libc works with: the program's memory as checked bytes, its streams, and static state."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from interp.exec.console import Console
from interp.exec.plain import pointer_value
from interp.exec.regions import Pointer, ProgramWorld
from interp.machine import access
from interp.machine.allocating import allocate, release
from interp.machine.loads import decoded, store_value
from interp.shims import Library
from memory.access import Access
from semantics.bytes import read_uninit
from semantics.encoding import encode, plain
from semantics.terms import const
from semantics.types import PTR
from semantics.undef import pin
from semantics.values import Scalar, Value

if TYPE_CHECKING:
    from interp.machine.machine import Machine

T = TypeVar("T")


class Exit(Exception):
    """The program ends itself. `cause` says how, if it is by a signal."""

    def __init__(self, status: int, runs_handlers: bool = False, cause: str = "") -> None:
        self.status, self.runs_handlers, self.cause = status, runs_handlers, cause


class Process:
    """Plain bytes are read and written directly. Any doubt goes to the machine, which reports."""

    def __init__(self, machine: Machine, world: ProgramWorld, console: Console) -> None:
        self.machine, self.world, self.console = machine, world, console
        self.data, self.flags = world.arena.data, world.arena.flags
        self.word = machine.layout.pointer_bits(0) // 8
        self.calling = ""  # the function of libc that is running, for messages
        self.library = Library()
        self.exit_handlers: list[tuple[Pointer, list[Pointer]]] = []
        self.state: dict[object, Any] = {}

    def kept(self, make: Callable[[Process], T]) -> T:
        """What `make` gave when it was first asked for: one of libc's static variables."""
        if make not in self.state:
            self.state[make] = make(self)
        made: T = self.state[make]
        return made

    def undefined(self, reason: str) -> NoReturn:
        self.machine.stop("ub", f"@{self.calling} {reason}")

    def pointer(self, value: Value, what: str) -> Pointer:
        scalar = self.machine.definite(value, what)
        assert scalar.provenance is not None
        address = scalar.bits.ones
        return self.world.region_of(scalar.provenance.ones, address), address

    def value(self, pointer: Pointer) -> Scalar:
        return pointer_value(pointer, 8 * self.word)

    def allocate(self, kind: str, name: str, size: int) -> Pointer:
        made = allocate(self.machine, kind, name, const(65, size), 2 * self.word)
        return self.world.by_number[made.number.ones], made.base.ones

    def static(self, name: str, data: bytes) -> Pointer:
        pointer = self.allocate("global", name, len(data))
        self.poke(pointer[1], data)
        return pointer

    def poke(self, address: int, data: bytes) -> None:
        """Writes to libc's own memory, which no promise of the program's is about."""
        self.data[address : address + len(data)] = data
        self.flags[address : address + len(data)] = bytes(len(data))

    def poke_pointer(self, at: Pointer, pointer: Pointer) -> None:
        region, address = at
        assert region.allocation is not None
        planes = region.allocation.contents.planes
        loaded = encode(self.value(pointer), PTR, self.machine.layout, self.machine.choices)
        assert planes is not None and loaded is not None
        planes.write(address - region.base, loaded)

    def plain_bytes(self, pointer: Pointer, count: int) -> bytes | None:
        region, start = pointer
        end = start + count
        if region.base <= start and end <= region.readable and not self.machine.listeners:
            flags = self.flags[start:end].tobytes()
            return self.data[start:end].tobytes() if flags.count(0) == count else None
        return None

    def plain_string(self, pointer: Pointer, most: int | None = None) -> bytes | None:
        region, start = pointer
        if not region.base <= start < region.readable:
            return None
        stop = region.readable if most is None else min(region.readable, start + most)
        end = self.world.arena.pages.find(b"\0", start, stop)
        if end < 0:
            return self.plain_bytes(pointer, most) if most is not None else None
        terminated = self.plain_bytes(pointer, end + 1 - start)
        return terminated and terminated[:-1]

    def read(self, pointer: Pointer, count: int) -> bytes:
        if not count:
            return b""
        if (data := self.plain_bytes(pointer, count)) is not None:
            return data
        self._reach(pointer, count, writing=False)
        return bytes(byte for _, byte in zip(range(count), self.bytes_from(pointer), strict=False))

    def string(self, pointer: Pointer, most: int | None = None) -> bytes:
        """Up to its terminator, or `most` bytes."""
        if (text := self.plain_string(pointer, most)) is not None:
            return text
        found, source = bytearray(), self.bytes_from(pointer)
        while len(found) != most and (byte := next(source)):
            found.append(byte)
        return bytes(found)

    def bytes_from(self, pointer: Pointer) -> Iterator[int]:
        """Each byte is checked only when it is taken."""
        machine, (region, address) = self.machine, pointer
        while True:
            if (data := self.plain_bytes((region, address), 1)) is not None:
                yield data[0]
            else:
                accesses = self._reach((region, address), 1, writing=False)
                loaded = read_uninit(
                    access.read(machine, accesses, 1), machine.model, machine.choices
                )
                faults = (
                    ("poison", loaded.poison.any()),
                    ("undef", machine.choices.may_be_undef(loaded.bits)),
                )
                for word, fault in faults:
                    reason = f"@{self.calling} reads a byte that is {word}"
                    machine.ub_if(fault, reason, accesses[0])
                yield pin([loaded.bits])[0].ones
            address += 1

    def write(self, pointer: Pointer, data: bytes) -> None:
        region, start = pointer
        if not data:
            return
        fits = region.base <= start and start + len(data) <= region.writable
        if fits and not self.machine.listeners:
            self.poke(start, data)
        else:
            bits = const(8 * len(data), int.from_bytes(data, "little"))
            access.write(self.machine, self._reach(pointer, len(data), writing=True), plain(bits))

    def write_apart(self, to: Pointer, data: bytes, *sources: tuple[Pointer, int]) -> None:
        """For bytes that were made of these ranges, which they may not overlap."""
        for (_, start), count in sources:
            if data and count and to[1] < start + count and start < to[1] + len(data):
                self.undefined("is given ranges that overlap")
        self.write(to, data)

    def require_writable(self, pointer: Pointer, count: int) -> None:
        """For a count from the program, before that many bytes are built."""
        if count and pointer[1] + count > pointer[0].writable:
            self._reach(pointer, count, writing=True)

    def write_integer(self, pointer: Pointer, number: int, size: int) -> None:
        self.write(pointer, self.encoded(number, size))

    def encoded(self, number: int, size: int) -> bytes:
        return self.ordered((number & (1 << 8 * size) - 1).to_bytes(size, "little"))

    def ordered(self, data: bytes) -> bytes:
        """From little-endian to the program's order, or back."""
        return data[::-1] if self.machine.layout.big_endian else data

    def read_integer(self, at: Pointer, size: int) -> int:
        return int.from_bytes(self.ordered(self.read(at, size)), "little")

    def read_pointer(self, at: Pointer) -> Pointer:
        machine = self.machine
        loaded = access.read(machine, self._reach(at, self.word, writing=False), self.word)
        return self.pointer(decoded(machine, loaded, PTR), f"a pointer that @{self.calling} reads")

    def duplicate(self, data: bytes) -> Pointer:
        """A block for the program to free."""
        copy = self.allocate("heap", f"@{self.calling}", len(data))
        self.poke(copy[1], data)
        return copy

    def free(self, pointer: Pointer) -> None:
        if not pointer[1]:
            return
        [block] = self._reach(pointer, 1, writing=True)
        if block.allocation.kind != "heap" or block.allocation.base.ones != pointer[1]:
            self.undefined("is given a buffer that does not come from malloc")
        release(self.machine, block.allocation)

    def write_pointer(self, at: Pointer, pointer: Pointer) -> None:
        what = f"the write of @{self.calling}"
        store_value(self.machine, self.value(at), self.value(pointer), PTR, what)

    def _reach(self, pointer: Pointer, count: int, writing: bool) -> list[Access]:
        what = f"the {'write' if writing else 'read'} of @{self.calling}"
        return access.check_access(self.machine, self.value(pointer), 0, count, what, writing)


def after(pointer: Pointer, distance: int) -> Pointer:
    return pointer[0], pointer[1] + distance
