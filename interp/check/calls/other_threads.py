"""The threads that `check` does not run: what they write, and what they can see.

They may write a location before each atomic read of it, and at an acquire all that the source does
not own. The target meets them only where the source does, so it may strengthen an ordering.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from interp.check.calls.environment import Environment
from interp.check.calls.escape import Escapes, join
from interp.check.calls.events import Event, ReadSet
from interp.check.calls.ownership import (
    COUNT_BITS,
    Clock,
    Ownership,
    PlainAccess,
    count,
    counted,
    covers,
    set_count,
)
from interp.check.calls.synchronising import Atomic, AtomicCode, AtomicLocation, Synchronisation
from interp.check.inputs.caller import is_among
from interp.check.inputs.unknowns import EITHER, RARELY, SOMETIMES
from interp.ir import Instruction
from interp.machine.approximations import Approximation
from interp.machine.invariants import is_invariant_load
from interp.machine.threads import ACQUIRING, RELEASING, thread_of
from interp.machine.watching import Scope, Watcher
from memory.access import Access
from memory.allocation import Allocation
from memory.contents import Place
from memory.footprint import Extent
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.terms import FALSE, TRUE, Term, any_of, concat, const, ite
from semantics.types import ByteType
from semantics.values import PROVENANCE_BITS, Bytes, Value

_REDUNDANT = Approximation("an atomic access that the target drops may be redundant")


@dataclass(slots=True)
class _Running:
    """The atomic instruction that has begun."""

    event: Event
    accesses: list[Access]
    location: AtomicLocation | None
    is_shared: Term
    counts: Term  # the source has it too
    data: list[Bytes] = field(default_factory=list)


class OtherThreads(Watcher):
    def __init__(
        self, environment: Environment, code: AtomicCode, source: OtherThreads | None
    ) -> None:
        self.environment, self.inputs = environment, environment.inputs
        self.machine, self.code = environment.machine, code
        self.source: OtherThreads = source or self
        self.is_source = source is None
        self.ownership: Ownership = source.ownership if source else Ownership()
        self.atomics: list[Atomic] = []
        self.synchronisations: list[Synchronisation] = []
        self.stores: list[tuple[Event, Access, Clock]] = []  # that the source may not have
        self._written: list[tuple[Extent, Clock]] = []  # by other threads, before an atomic read
        self._running: _Running | None = None

    # Plain accesses.

    def accessed(self, access: Access) -> None:
        allocation = access.allocation
        is_shared_write = access.writing and (not allocation.is_local or self._escaped(allocation))
        if access.is_external or not (is_shared_write or self.code.has_atomics):
            return
        if access.atomic and _is_ordered(self.machine.instruction):
            return
        if self.is_source:
            self.stored_back(access)
            self._exclude_races(access)
        elif access.writing and not access.frees:
            block = access.allocation.number.trunc(CALLER_BITS)
            self._needs_write(access, ~is_among(block, self.inputs.caller.sealed))

    def stored_back(self, access: Access) -> None:
        if self.is_source:
            number, machine = access.allocation.number, self.machine
            is_unshared = any_of(number.eq(each) for _, each in self._unshared())
            has_escaped = self._escaped(access.allocation)
            made = PlainAccess(
                access, machine.state.guard, Clock.of(machine), is_unshared, has_escaped
            )
            self.ownership.add(made)

    def _escaped(self, allocation: Allocation) -> bool:
        """The target may merge a slot of the source's with one that escaped and then ended."""
        if allocation.escaped is not FALSE or not (self.is_source and allocation.is_on_stack):
            return allocation.escaped is not FALSE
        if not self.environment.views:
            return False
        return any(
            each.is_on_stack
            and each.escaped is not FALSE
            and each.alive & each.in_lifetime is FALSE
            for each in self.machine.state.memory.allocations.values()
        )

    def poisoned_bits(self, access: Access, count: int) -> Term | None:
        """A read of the target's that races with another thread's write, as the source's do not."""
        machine, instruction = self.machine, self.machine.instruction
        if self.is_source or not self.code.has_atomics:
            return None
        if instruction is None or instruction.opcode != "load" or access.atomic or access.volatile:
            return None
        released = counted(machine, "has released", 1)
        if released is FALSE and not self.code.has_unordered:
            return None
        if is_invariant_load(instruction, machine.module):
            return None
        if access.allocation.is_local:
            is_owned = self.ownership.owns_a_local(machine, writing=False)
            races = self.races() & released & access.allocation.escaped & ~is_owned
            self._tell("writes bytes while only the target reads them plainly", races)
            return None if races is FALSE else races.sext(8 * count)
        block, clock, racy = access.allocation.number.trunc(CALLER_BITS), Clock.of(machine), []
        writes = self.inputs.get("another thread writes block", 1, [block], EITHER)
        writes &= access.allocation.writable
        for index in range(count):
            found = list(self.ownership.covering(access.place(count).byte(index), clock))
            plainly, atomically = (
                any_of(w for w, a in found if a.atomic is b) for b in (False, True)
            )
            racy.append(writes & ~plainly & (released | atomically))
        self._tell("writes bytes while only the target reads them plainly", any_of(racy))
        return concat([each.sext(8) for each in racy])

    def races(self) -> Term:
        """Whether another thread accesses what the source leaves to it."""
        return self.inputs.get("another thread races", 1, (), RARELY)

    def _needs_write(self, access: Access, when: Term) -> None:
        machine, clock = self.machine, Clock.of(self.machine)
        if access.allocation.is_local and (when := when & access.allocation.escaped) is not FALSE:
            when &= ~self.ownership.owns_a_local(machine, writing=True)
        if when is not FALSE and not self.ownership.plainly_writes(machine, access, clock):
            size = access.count.value
            name = "a write" + (f" of {size} byte{'s' * (size != 1)}" if size else "")
            name += f" to {access.allocation.name}"
            where = machine.state.guard & when, FALSE, (), machine.state.memory
            self.stores.append((Event(name, *where, ReadSet(), machine.site), access, clock))
            self._tell("accesses bytes that the source does not write then", self.races())

    def _exclude_races(self, access: Access) -> None:
        acquires, extent = counted(self.machine, "acquires"), access.extent(TRUE)
        self._exclude(any_of(e.meets(extent) & c.acquires.eq(acquires) for e, c in self._written))

    def _exclude(self, races: Term) -> None:
        if races is not FALSE:
            self.machine.host.out_of_range(races, "another thread would race with the source")

    # Atomic instructions.

    def fails_spuriously(self) -> Term | None:
        """Whether a weak `cmpxchg` does, if both sides have the same ones and so can fail alike."""
        if not self.code.has_same_weak:
            return None
        key = [counted(self.machine, "weak"), self._thread()]
        count(self.machine, "weak", TRUE)
        fails = self.inputs.get("a weak cmpxchg fails", 1, key, SOMETIMES)
        told = self.environment.side_effect("a weak cmpxchg", "fails spuriously", fails)
        self.environment.side_effects.append(told)
        return fails

    def before_atomic(
        self, instruction: Instruction, pointer: Value, accesses: list[Access]
    ) -> None:
        self._running = None
        if not _is_ordered(instruction):
            return
        is_fence = instruction.opcode == "fence"
        operands = () if is_fence else instruction.operands[instruction.opcode == "store" :]
        arguments = tuple((each.type, pointer) for each in operands[:1])
        event = self.environment.event(_name(instruction), arguments, ReadSet())
        if is_fence:
            self._running = _Running(event, [], None, TRUE, TRUE)
            return
        if (is_shared := self._is_shared(accesses)) is FALSE:
            return
        location, counts = self._location(accesses), is_shared
        reads, writes = instruction.opcode != "store", instruction.opcode != "load"
        sees = is_shared
        if not self.is_source:
            found = [pair for pair in self._counterparts(location) if pair[1].updates == writes]
            if not self.code.is_same:
                counts &= any_of(when for when, each in found if each.reads <= reads)
            if not (self.code.is_same and writes):  # a load may have been speculated
                sees &= any_of(when for when, each in found if each.reads)
        self._running = _Running(event, accesses, location, is_shared, counts)
        if reads:
            self._let_write_location(accesses, location, sees)
        if self.is_source and self.code.target_has_fewer:
            users = self.machine.state.frames[-1].code.users
            is_idle = not writes and instruction.orderings[0] == "monotonic"
            is_idle &= instruction.name not in users
            self.machine.approximate(_REDUNDANT, is_shared & (location.position.any() | is_idle))

    def storing(self, access: Access, data: Bytes, when: Term) -> None:
        if self._running is not None:
            self._running.data.append(data)
        elif access.atomic:
            self.ownership.unordered[id(access)] = access, data

    def after_atomic(self, instruction: Instruction, succeeds: Term) -> None:
        running, self._running = self._running, None
        if running is None:
            return
        machine, opcode = self.machine, instruction.opcode
        success, failure = instruction.orderings[0], instruction.orderings[-1]

        def has(orderings: frozenset[str]) -> Term:
            either = ite(succeeds, TRUE & (success in orderings), TRUE & (failure in orderings))
            return running.is_shared & either

        is_seq_cst = has(frozenset({"seq_cst"}))
        own = []
        if opcode != "load":
            own += self._synchronise(instruction, running, "release", has(RELEASING) & succeeds)
        if running.location is not None:
            self._record(instruction, running, succeeds, is_seq_cst, own)
        elif is_seq_cst is TRUE:
            own += self._synchronise(instruction, running, "seq_cst", TRUE)
        if opcode != "store":
            own += self._synchronise(instruction, running, "acquire", has(ACQUIRING))
        if not self.is_source and opcode not in ("load", "fence"):
            for access in running.accesses:
                if not access.allocation.is_local and not machine.state.warp:
                    self._needs_write(replace(access, writing=True), succeeds & ~running.counts)

    def _record(
        self,
        instruction: Instruction,
        running: _Running,
        succeeds: Term,
        is_seq_cst: Term,
        own: list[Synchronisation],
    ) -> None:
        machine, location, event = self.machine, running.location, running.event
        assert location is not None
        reads, updates = instruction.opcode != "store", instruction.opcode != "load"
        data = running.data[0] if running.data else None
        if data is not None:
            event = replace(event, arguments=(*event.arguments, (ByteType(data.bits.width), data)))
        self.atomics.append(
            Atomic(
                event,
                machine.state.guard,
                running.counts,
                location,
                running.accesses,
                reads,
                updates,
                succeeds & updates,
                data,
                instruction.syncscope or "",
                is_seq_cst,
                counted(machine, "seq_cst accesses"),
                Clock.of(machine),
                own,
            )
        )
        if not self.is_source and not self.code.is_same:
            is_seq_cst = any_of(w & each.is_seq_cst for w, each in self._counterparts(location))
        count(machine, "seq_cst accesses", running.counts & is_seq_cst)
        count(machine, "atomic reads", running.counts & reads)
        count(machine, "atomic writes", running.counts & updates)

    def _synchronise(
        self, instruction: Instruction, running: _Running, kind: str, when: Term
    ) -> list[Synchronisation]:
        """Those with no atomic access or call between them do no more than one does."""
        if when is FALSE:
            return []
        machine, environment = self.machine, self.environment
        reads, writes = counted(machine, "atomic reads"), counted(machine, "atomic writes")
        passed = {"acquire": reads, "release": writes, "seq_cst": reads + writes}[kind]
        gap = concat([passed, environment.index(), TRUE])
        event = replace(running.event, when=running.event.when & when)
        if kind == "release" and self.is_source:
            event = replace(event, reads=environment.seen_by_other_threads(when))
        clock, scope = Clock.of(machine), instruction.syncscope or ""
        made = Synchronisation(
            kind, event, gap, running.location, scope, clock, len(self.ownership.accesses)
        )
        self.synchronisations.append(made)
        if kind == "seq_cst":
            return [made]
        if not self.is_source and not self.code.is_same:
            when &= any_of(
                machine.state.given(each.event.when) & made.stands_for(each)
                for each in self.source.synchronisations
            )
        last = counted(machine, f"last {kind}", gap.width)
        set_count(machine, f"last {kind}", ite(when, gap, last))
        released = counted(machine, "has released", 1)
        set_count(
            machine, "has released", released | when if kind == "release" else released & ~when
        )
        if (when := when & last.ne(gap)) is not FALSE and kind == "acquire":
            key = [clock.acquires, self._thread()]
            environment.acquire(key, when, lambda place: self._is_spared(place, clock))
        count(machine, f"{kind}s", when)
        return [made]

    def _is_spared(self, place: Place, clock: Clock) -> Term:
        """The source owns the byte, or it is an atomic location, which changes at its reads."""
        return self.ownership.owns(place, clock) | any_of(
            covers(access.extent(each.guard), place) & each.clock.acquires.ule(clock.acquires)
            for each in self.source.atomics
            for access in each.accesses
            if each.clock.thread == clock.thread
        )

    def _let_write_location(
        self, accesses: list[Access], location: AtomicLocation, when: Term
    ) -> None:
        machine, key = self.machine, [*location.terms, self._thread()]
        when &= self.inputs.get("another thread stores first", 1, key, SOMETIMES)
        state, clock = machine.state, Clock.of(machine)
        for access in accesses:
            allocation, size = access.allocation, access.count.ones
            origin = allocation.number.zext(PROVENANCE_BITS)
            writes = when & access.when & allocation.writable
            write = replace(access, when=writes, provenance=origin, writing=True, is_external=True)
            if writes is FALSE:
                continue
            self._tell("stores to an atomic location before it is read", writes)
            for scope, _ in self._unshared():
                scope.accessed(write)
            if self.is_source:
                places = (access.place(size).byte(index) for index in range(size))
                self._exclude(writes & any_of(self.ownership.owns(each, clock) for each in places))
                self._written.append((write.extent(state.guard), clock))
            data = self.inputs.bytes("another thread stores", key, access.offset & 0, size)
            contents = state.memory.own(allocation).contents
            contents.write(access.place(size), data, writes, state.guard, machine.choices)

    def _is_shared(self, accesses: list[Access]) -> Term:
        escaped = {}
        if any(each.allocation.is_local for each in accesses):
            escapes = Escapes(self.machine, self.machine.state.memory)
            escaped = escapes.closure(join(escapes.kept_earlier(), escapes.in_callers_memory()))
        shared = [
            escaped.get(each.number.ones, FALSE)
            if each.is_local
            else TRUE & (each.writable is not FALSE)
            for each in (access.allocation for access in accesses)
        ]
        if shared and all(each is shared[0] for each in shared):
            return shared[0]
        return any_of(access.when & each for access, each in zip(accesses, shared, strict=True))

    def _location(self, accesses: list[Access]) -> AtomicLocation:
        """All the function's own allocations count as one, since each side has its own."""
        number, offset = const(NUMBER_BITS, 0), const(self.machine.offset_bits, 0)
        for access in accesses:
            if not access.allocation.is_local:
                when = TRUE if len(accesses) == 1 else access.when
                number = ite(when, access.allocation.number, number)
                offset = ite(when, access.offset, offset)
        position, thread = const(COUNT_BITS, 0), thread_of(self.machine)
        for each in self.atomics:
            if each.location.thread == thread:
                is_same = each.location.number.eq(number) & each.location.offset.eq(offset)
                is_same &= self.machine.state.given(each.guard) & each.counts
                position += is_same.zext(COUNT_BITS)
        return AtomicLocation(thread, number, offset, position)

    def _counterparts(self, location: AtomicLocation) -> list[tuple[Term, Atomic]]:
        given = self.machine.state.given
        return [
            (given(each.guard) & each.counts & is_same, each)
            for each in self.source.atomics
            if (is_same := each.location.is_same(location)) is not FALSE
        ]

    def _unshared(self) -> list[tuple[Scope, Term]]:
        scopes = (each for each in self.machine.watchers if isinstance(each, Scope))
        return [(each, found[1]) for each in scopes if (found := each.unshared_allocation())]

    def _thread(self) -> Term:
        return const(8, thread_of(self.machine))

    def _tell(self, what: str, when: Term) -> None:
        environment = self.environment
        environment.side_effects.append(environment.side_effect("another thread", what, when))


def _is_ordered(instruction: Instruction | None) -> bool:
    return instruction is not None and any(each != "unordered" for each in instruction.orderings)


def _name(instruction: Instruction) -> str:
    scope = f'syncscope("{instruction.syncscope}")' if instruction.syncscope else ""
    return " ".join(filter(None, (instruction.opcode, scope, *instruction.orderings)))
