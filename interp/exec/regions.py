"""Allocations as plain numbers, for code that has no time for terms.

The machine's own record of an allocation is made only when the machine first meets it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, TypeAlias

from interp.analysis.escapes import private_slots, split_loads
from interp.exec.arena import Area, Arena, ArenaContents
from interp.exec.process import ProcessHost
from interp.ir import Instruction
from interp.machine.allocating import OVERHEAD
from interp.machine.approximations import WILDCARD_PROVENANCE
from interp.run.external_calls import without_name
from interp.run.host import TOMBSTONES
from interp.shims import Library, Shim
from memory.allocation import GLOBAL_SPACE, MALLOC, PRIVATE_SPACE, SPACE_BITS, Allocation, family
from memory.contents import Contents, blank, zeroed
from memory.planes import DATA, FLAGS, UNWRITTEN
from memory.provenance import ANYWHERE, EXPOSED, NUMBER_BITS
from semantics.errors import LimitReached, Unsupported
from semantics.solver.pipeline import find
from semantics.terms import FALSE, TRUE, Term, const
from semantics.values import Scalar

if TYPE_CHECKING:
    from interp.analysis.code import Code
    from interp.machine.calls import Call
    from interp.machine.machine import Machine
    from semantics.values import Value

Pointer: TypeAlias = "tuple[Region, int]"

LIVE, DORMANT, DEAD, FORGOTTEN = range(4)  # dormant: a stack slot outside its lifetime
_CHANGE_ACCESS = ("llvm.lifetime.", "mprotect", "munmap", "mmap")
_SMALL = 512  # bytes; the address of such a block is not reused while its tombstone stands
_BLANKS = [bytes([UNWRITTEN]) * size for size in range(_SMALL + 1)]
_PRIVATE_BYTES = 1 << 28  # below 2**30, Python's integers are at their fastest


@dataclass(frozen=True, slots=True)
class Origin:
    """What all the allocations of one instruction have in common."""

    world: ProgramWorld
    kind: str
    name: str
    align: int
    made_at: object
    is_private: bool = False  # no address in it is ever seen, so it takes none from the others


class Region:
    """What one provenance reaches. `readable` and `writable` are `end`, or 0 if in doubt.

    A pointer made from an integer has a twin of the region at its address. One that reaches
    nothing for certain has a stray region, which is empty.
    """

    __slots__ = (
        *("allocation", "base", "end", "exposed", "freed_at", "origin", "pool"),
        *("provenance", "readable", "status", "twins", "writable"),
    )

    pool: list[int]  # where its address goes to be used again
    freed_at: object

    def __init__(self, provenance: int, base: int, end: int, origin: Origin | None) -> None:
        self.provenance, self.base, self.origin = provenance, base, origin
        self.end = self.readable = self.writable = end
        self.status, self.exposed = LIVE, False
        self.allocation: Allocation | None = None
        self.twins: dict[int, Region] | None = None

    def published(self) -> int:
        """The provenance, once the machine can follow it."""
        if self.allocation is None and self.origin is not None and self.status != FORGOTTEN:
            self.origin.world.publish(self)
        return self.provenance

    def is_exposed(self) -> bool:
        return self.exposed or self.allocation is not None and self.allocation.exposed is TRUE

    def refresh(self) -> None:
        """Takes over what the machine has done to the allocation."""
        allocation = self.allocation
        assert allocation is not None
        if self.status < DEAD:
            self.status = LIVE if allocation.in_lifetime is TRUE else DORMANT
        readable, writable = allocation.pages or (TRUE, TRUE)
        is_in_arena = isinstance(allocation.contents, ArenaContents)
        may_read = self.status == LIVE and is_in_arena and readable.all() is TRUE
        may_write = may_read and allocation.writable is TRUE and writable.all() is TRUE
        self.open(self.end * may_read, self.end * may_write)

    def open(self, readable: int, writable: int) -> None:
        self.readable, self.writable = readable, writable
        if self.twins:
            for twin in self.twins.values():
                twin.readable, twin.writable = readable, writable

    def twin(self, provenance: int) -> Region:
        self.twins = self.twins or {}
        if (twin := self.twins.get(provenance)) is None:
            twin = self.twins[provenance] = Region(provenance, self.base, self.end, None)
            twin.readable, twin.writable = self.readable, self.writable
        return twin


def stray(provenance: int) -> Region:
    return Region(provenance, 1, 0, None)


NULL = Region(0, 0, 0, None)
NULL_POINTER: Pointer = NULL, 0


class ProgramWorld(ProcessHost):
    largest_dense = -1  # so the machine makes no planes of its own: `place` gives the arena's

    def attach(self, machine: Machine) -> None:
        self.machine = machine
        self.private_slots, self._split_loads = cache(private_slots), cache(split_loads)
        space = 1 << machine.layout.index_bits(0)
        self.arena = Arena(min(_PRIVATE_BYTES + 4 * machine.limits.memory, space))
        size = min(self.arena.size, space)
        border = min(_PRIVATE_BYTES, size // 4)
        self.private, self.public = Area(border >> 12, border), Area(border, size)
        self.voucher: Callable[[Call], bool] | None = None
        self.spare = machine.limits.memory
        self.by_number: dict[int, Region] = {}  # those that the machine has met
        self.by_base: dict[int, Region] = {}  # those that are public and alive
        self.tombstones: deque[Region] = deque()

    def create(self, origin: Origin, size: int, pool: list[int]) -> Region:
        """A region of never-written bytes. The pool is the one that `pool_for` gives."""
        machine = self.machine
        number = machine.next_number
        if number >> NUMBER_BITS:
            raise LimitReached(f"more than {1 << NUMBER_BITS} allocations were made")
        region = self._reserve(number, origin, size, pool)
        machine.next_number = number + 1
        self.erase(region)
        return region

    def pool_for(self, origin: Origin, size: int) -> list[int]:
        return (self.private if origin.is_private else self.public).pool(size, origin.align)

    def erase(self, region: Region) -> None:
        base, end = region.base, region.end
        if end - base <= _SMALL:
            self.arena.flags[base:end] = _BLANKS[end - base]
        else:
            self.arena.rows[FLAGS, base:end] = UNWRITTEN

    def zero(self, region: Region) -> None:
        base, end = region.base, region.end
        if end - base <= _SMALL:
            self.arena.flags[base:end] = self.arena.data[base:end] = bytes(end - base)
        else:
            self.arena.rows[DATA : FLAGS + 1, base:end] = 0

    def end(self, region: Region, where: object) -> None:
        """Frees a region, or pops it from the stack."""
        region.status, region.freed_at = DEAD, where
        region.open(0, 0)
        size = region.end - region.base
        self.spare += size + OVERHEAD
        if (allocation := region.allocation) is not None:
            allocation.alive, allocation.freed_at = FALSE, where
            allocation.contents = Contents(blank)
        assert region.origin is not None
        if region.origin.is_private:
            region.pool.append(region.base)
            self._forget(region)
            return
        del self.by_base[region.base]
        if size > _SMALL:
            self.arena.discard(region.base, region.end)
            region.pool.append(region.base)
        self.tombstones.append(region)
        if len(self.tombstones) > TOMBSTONES:
            oldest = self.tombstones.popleft()
            if oldest.end - oldest.base <= _SMALL:
                oldest.pool.append(oldest.base)
            self._forget(oldest)

    def publish(self, region: Region) -> Allocation:
        """Makes the machine's record of a region."""
        origin, width = region.origin, self.machine.offset_bits
        assert origin is not None
        on_stack = origin.kind in ("stack", "byval")
        allocation = Allocation(
            const(NUMBER_BITS, region.provenance),
            origin.kind,
            origin.name,
            const(width, region.base),
            const(width, region.end - region.base),
            const(SPACE_BITS, PRIVATE_SPACE if on_stack else GLOBAL_SPACE),
            Contents(blank) if region.status == DEAD else ArenaContents(self.arena, region),
            origin.align,
            alive=FALSE if region.status == DEAD else TRUE,
            in_lifetime=FALSE if region.status == DORMANT else TRUE,
            freeable=FALSE if on_stack else TRUE,
            family=family("_Znwm") if origin.kind == "new" else MALLOC,
            exposed=TRUE if region.exposed else FALSE,
            made_at=origin.made_at,
            freed_at=getattr(region, "freed_at", None),
        )
        region.allocation, self.by_number[region.provenance] = allocation, region
        self.machine.state.memory.add(allocation)
        return allocation

    def region_of(self, provenance: int, address: int) -> Region:
        if (region := self.by_number.get(provenance)) is not None:
            return region
        if provenance in (EXPOSED, ANYWHERE) and (region := self.region_at(address)):
            reaches = self._has_noted_wildcards() if provenance == ANYWHERE else region.is_exposed()
            if reaches:
                return region.twin(provenance)
        return stray(provenance) if provenance or address else NULL

    def region_at(self, address: int) -> Region | None:
        region = self.by_base.get(self.public.base_before(address))
        return region if region is not None and address <= region.end else None

    def resolve(self, condition: Term) -> Term:
        return FALSE if find(condition, self.machine.budget) is None else TRUE

    def place(self, allocation: Allocation, address_bits: int) -> Term:
        machine = self.machine
        size = allocation.size.value
        assert size is not None
        is_private = allocation.kind == "stack" and machine.instruction in self.private_slots(
            machine.state.frames[-1].code
        )
        origin = Origin(self, allocation.kind, allocation.name, allocation.align, None, is_private)
        fresh = (self.private if is_private else self.public).cursor
        region = self._reserve(allocation.number.ones, origin, size, self.pool_for(origin, size))
        if region.end >> address_bits:
            raise Unsupported(f"an allocation in a {address_bits}-bit address space")
        if allocation.contents.ground is not zeroed:
            self.erase(region)
        elif region.base < fresh:  # pages that were never touched are zero already
            self.zero(region)
        allocation.contents = ArenaContents(self.arena, region)
        region.allocation, self.by_number[region.provenance] = allocation, region
        if allocation.kind == "stack":
            self._follow_lifetime(machine, allocation, region)
        return const(machine.offset_bits, region.base)

    def vacate(self, allocation: Allocation) -> None:
        self.end(self.by_number[allocation.number.ones], allocation.freed_at)

    def allocations_at(self, address: Term) -> Iterable[Allocation]:
        if address.value is None:
            return [each.allocation or self.publish(each) for each in self.by_base.values()]
        region = self.region_at(address.value)
        return [region.allocation or self.publish(region)] if region else []

    def provenance_of_cast(self, cast: Instruction, address: Term) -> int:
        frames = self.machine.state.frames
        if frames and address.value is not None and self.is_pointer_load(frames[-1].code, cast):
            return self.reach_of_loaded(address.value)
        return EXPOSED

    def is_pointer_load(self, code: Code, cast: Instruction) -> bool:
        """Whether an `inttoptr` counts as the load of integer bytes as a pointer."""
        return self.machine.settings.provenance == "wildcard" and cast in self._split_loads(code)

    def reach_of_loaded(self, address: int) -> int:
        region = self.region_at(address)
        return EXPOSED if region is None or region.is_exposed() else ANYWHERE

    def needs_watching(self, call: Call) -> bool:
        return self.voucher is None or not self.voucher(call)

    def call_external(self, call: Call) -> Value | None:
        if call.callee is None:
            raise Unsupported(without_name(call))
        raise Unsupported(f"a call to @{call.name}, which has no body and is not built in")

    def _reserve(self, number: int, origin: Origin, size: int, pool: list[int]) -> Region:
        if size + OVERHEAD > self.spare:
            limit = self.machine.limits.memory
            raise LimitReached(
                f"allocating {size} bytes passes the limit of {limit} (--max-memory)"
            )
        area = self.private if origin.is_private else self.public
        base = pool.pop() if pool else area.extend(size, origin.align)
        self.spare -= size + OVERHEAD
        region = Region(number, base, base + size, origin)
        region.pool = pool
        if not origin.is_private:
            self.by_base[base] = region
        return region

    def _follow_lifetime(self, machine: Machine, slot: Allocation, region: Region) -> None:
        if machine.instruction in machine.state.frames[-1].code.starts_dead:
            slot.in_lifetime = FALSE
            region.refresh()

    def _forget(self, region: Region) -> None:
        region.status = FORGOTTEN
        if region.allocation is not None:
            region.allocation = None
            del self.by_number[region.provenance]
            del self.machine.state.memory.allocations[region.provenance]

    def _has_noted_wildcards(self) -> bool:
        """The first access through such a pointer is the machine's, which says so."""
        return WILDCARD_PROVENANCE in self.machine.outcome.approximations


class RefreshingLibrary(Library):
    """Tells the regions what a shim has changed about the allocations that it was given."""

    def __init__(self, world: ProgramWorld) -> None:
        super().__init__()
        self.world = world

    def find(self, call: Call) -> Shim | None:
        shim = super().find(call)
        if shim is None or not call.name.startswith(_CHANGE_ACCESS):
            return shim
        return replace(shim, run=partial(self._run, shim))

    def _run(self, shim: Shim, machine: Machine, call: Call) -> Value | None:
        result, world = shim.run(machine, call), self.world
        for each in (result, *call.arguments):
            if isinstance(each, Scalar) and each.provenance is not None:
                region = world.region_at(each.bits.ones) or world.by_number.get(
                    each.provenance.ones
                )
                if region is not None and region.allocation is not None:
                    region.refresh()
        return result
