"""What unknown code does to memory in one call, or other threads do at one acquire.

Each is a bit of the input. One that the callee's declaration forbids never happens, and one
that only the call site or the enclosing function forbids is undefined behaviour.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from interp.check.calls.escape import Escapes, Reachable, join, under
from interp.check.inputs.arbitrary import Arbitrary, Key
from interp.check.inputs.unknowns import EITHER, RARELY, SOMETIMES
from interp.machine.access import Access
from interp.machine.allocating import release
from interp.machine.effects import WRITES, permitted_through
from interp.machine.outcome import ReadSet, Site
from interp.machine.pointers import number_of, targets
from interp.machine.scopes import FunctionScope
from interp.machine.value_attributes import is_indefinite
from interp.machine.write_only import WriteOnlyScope
from memory.allocation import Allocation
from memory.contents import Place, Sweep
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.undef import pin
from semantics.values import PROVENANCE_BITS, Bytes, Scalar

ALL_THROUGH = permitted_through({})
WRITES_ANYWHERE = "writes memory"
_LIKELIHOOD = {"frees": RARELY, "hangs": SOMETIMES, "unwinds": RARELY}
_IN_WORDS = {
    "hangs": "does not return",
    "unwinds": "unwinds",
    "frees": "frees memory",
    "synchronises": "synchronises",
    "reads elsewhere": "reads memory",
    "writes elsewhere": WRITES_ANYWHERE,
    "reads hidden": "reads inaccessible memory",
    "writes hidden": "writes inaccessible memory",
}


@dataclass(frozen=True, slots=True)
class SideEffect:
    """For telling the user what a counterexample needs of other code."""

    who: str
    what: str
    when: Term
    site: Site


@dataclass(frozen=True, slots=True)
class ModRef:
    """What can happen, and the part of it that this call allows."""

    possible: frozenset[str]
    allowed: frozenset[str]


class SideEffects:
    def __init__(
        self,
        inputs: Arbitrary,
        who: str,
        label: str,
        key: Key,
        mod_ref: ModRef,
        log: list[SideEffect],
        is_callee: bool = True,
    ) -> None:
        self.is_callee = is_callee  # the function's promises do not bind other threads
        self.read_through: dict[str, list[Access]] = {}
        self.inputs, self.machine = inputs, inputs.machine
        self.who, self.label, self.key, self.mod_ref, self.log = who, label, key, mod_ref, log
        self.escapes = Escapes(self.machine, self.machine.state.memory)
        self.through: dict[str, list[Access]] = {"reads": [], "writes": [], "frees": []}
        self.kept: Reachable = {}
        self.in_reach: Reachable = {}  # without going through an argument
        self.changes_memory = FALSE
        self.may_be_barrier = False

    def flag(self, name: str, *more: Term, hint: tuple[int, ...] = EITHER) -> Term:
        return self.inputs.get(f"{self.label} {name}", 1, [*self.key, *more], hint)

    def effect(self, effect: str, does: Term | None = None) -> Term:
        """Whether it does one of `effects.EVERYTHING`, other than through an argument."""
        if effect not in self.mod_ref.possible:
            return FALSE
        if does is None:
            does = self.flag(effect, hint=_LIKELIHOOD.get(effect, EITHER))
        self._happens(does, _IN_WORDS[effect], effect in self.mod_ref.allowed)
        for watcher in self.machine.listeners if self.is_callee else ():
            watcher.did(self.machine, effect, does)
        return does

    def use_pointer(
        self, name: str, pointer: Scalar, space: int, mod_ref: ModRef, may_fault: bool
    ) -> None:
        """`mod_ref` are those of the parameter; the function's own limit them further."""
        machine = self.machine
        assert pointer.provenance is not None
        address, provenance = pin([pointer.bits.resize(machine.offset_bits), pointer.provenance])
        pinned = Scalar(address, FALSE, provenance)
        cases = targets(machine, number_of(pinned), address)
        if space and machine.target == "gpu":
            cases = [(when & each.space.eq(space), each) for when, each in cases]
        for verb, accesses in self.through.items():
            needs = {"writes arguments", verb} if verb == "frees" else {f"{verb} arguments"}
            if verb not in mod_ref.possible or not needs <= self.mod_ref.possible:
                continue
            does = self.flag(f"{verb} {name}", hint=_LIKELIHOOD.get(verb, EITHER))
            is_allowed = verb in mod_ref.allowed and needs <= self.mod_ref.allowed
            self._happens(
                does, f"{verb} {name}" if verb == "frees" else f"{verb} through {name}", is_allowed
            )
            able = [(when & _can(verb, each, address), each) for when, each in cases]
            if may_fault:
                unable = is_indefinite(machine, pointer) | ~any_of(w for w, _ in able)
                machine.ub_if(does & unable, f"{self.who} {verb} {name}, which does not allow it")
            for when, allocation in able:
                access = self._whole(does & when, allocation, provenance, verb != "reads")
                if verb == "frees":
                    for watcher in machine.listeners:
                        watcher.freed(machine, access)
                accesses.append(access)
            if verb == "reads":
                self.read_through[name] = accesses[len(accesses) - len(able) :]
        if "keeps" in mod_ref.possible and not WRITES.isdisjoint(self.mod_ref.possible):
            keeps = self.flag(f"keeps {name}")
            has_room = not WRITES.isdisjoint(self.mod_ref.allowed)
            self._happens(keeps, f"keeps {name}", "keeps" in mod_ref.allowed and has_room)
            self.kept = join(self.kept, under(keeps, self.escapes.named_by([pointer])))
            for watcher in machine.listeners:
                watcher.kept(machine, pinned, keeps & ~pin([pointer.is_poison])[0])

    def look(self, given: Reachable, unwinds: Term = FALSE) -> ReadSet:
        """What it reads. `given` are the allocations whose addresses it gets as numbers."""
        escapes = self.escapes
        elsewhere = self.effect("reads elsewhere")
        self.effect("reads hidden")
        direct: Reachable = {}
        pointed_at = []
        for access in self.through["reads"]:
            if access.allocation.is_local:
                direct = join(direct, {access.allocation.number.ones: access.when})
            else:
                pointed_at.append((access.when, access.allocation.number))
        reads_callers = elsewhere | any_of(when for when, _ in pointed_at)
        found = under(reads_callers, escapes.in_callers_memory()), escapes.held_by(direct)
        self.in_reach = escapes.closure(join(escapes.kept_earlier(), given, *found))
        hidden = []
        for allocation in self._promised():
            peeks = elsewhere & self._reaches(allocation) & self._for(allocation, "peeks")
            self._whole(peeks, allocation, allocation.number.zext(PROVENANCE_BITS), False)
            hidden.append((~peeks, allocation.number))
        seen = join(direct, under(elsewhere, self.in_reach))
        return ReadSet(seen, tuple(pointed_at), elsewhere, tuple(hidden), unwinds)

    def change(self) -> None:
        """Writes, frees and keeps. `look` comes first."""
        machine, state = self.machine, self.machine.state
        memory = state.memory
        writes = self.effect("writes elsewhere")
        acts = any_of(
            [writes, self.effect("writes hidden"), *(a.when for a in self.through["writes"])]
        )
        # An ordered atomic counts as a write, so only a barrier synchronises without one.
        self.effect("synchronises", self.flag("synchronises") & (acts | self.may_be_barrier))
        frees = self.effect("frees") if "writes elsewhere" in self.mod_ref.possible else FALSE
        frees &= writes
        for allocation in self._promised():
            hit = writes & self._reaches(allocation) & self._for(allocation, "overwrites")
            self._whole(
                hit & allocation.writable, allocation, allocation.number.zext(PROVENANCE_BITS), True
            )
        self.in_reach = join(self.in_reach, self.kept)
        for allocation in list(memory.live()):
            reached = self._reaches(allocation)
            hit = self._hit("writes", allocation, writes & reached, "overwrites")
            if (hit := hit & allocation.writable) is not FALSE:
                memory.own(allocation).contents.append(self._sweep(allocation, hit), state.guard)
            if allocation.is_local and reached is not FALSE:
                memory.own(allocation).escaped |= reached
            if allocation.freeable is not FALSE:
                ends = self._hit("frees", allocation, frees & reached, "disposes of")
                if ends is not FALSE:
                    release(machine, memory.current(allocation), ends & allocation.freeable)
        self._change_non_local(writes, frees)
        direct = [each.when for verb in ("writes", "frees") for each in self.through[verb]]
        self.changes_memory = writes | any_of(direct)

    def redirect(self, name: str, key: Key, number: Term) -> Term:
        """Lets a pointer that it makes be to one of the function's own allocations."""
        if not self.in_reach:
            return number
        get = self.inputs.get
        is_local = get(f"{name} is local", 1, key, EITHER)
        anchor = get(f"{name} local", self.machine.offset_bits, key)
        for each, when in self.in_reach.items():
            local = self.escapes.locals[each]
            number = ite(is_local & when & local.base.eq(anchor), local.number, number)
        return number

    def _happens(self, does: Term, what: str, is_allowed: bool) -> None:
        machine = self.machine
        self.log.append(SideEffect(self.who, what, machine.state.guard & does, machine.site))
        if not is_allowed:
            machine.ub_if(does, f"{self.who} {what}, which the attributes of the call forbid")

    def _whole(self, when: Term, allocation: Allocation, provenance: Term, writing: bool) -> Access:
        start = const(self.machine.offset_bits, 0)
        access = Access(
            when, allocation, start, allocation.size, provenance, writing, is_external=True
        )
        if when is not FALSE:
            for watcher in self.machine.listeners:
                if self.is_callee or not isinstance(watcher, FunctionScope | WriteOnlyScope):
                    watcher.accessed(self.machine, access)
        return access

    def _promised(self) -> list[Allocation]:
        """Those that a `noalias` parameter points to, whose promise must hear of each access."""
        frames, memory = self.machine.state.frames, self.machine.state.memory
        numbers = [found[1] for scope in frames[-1].scopes if (found := scope.private())]
        return [each for number in pin(numbers) for _, each in memory.lookup(number)]

    def _reaches(self, allocation: Allocation) -> Term:
        return self.in_reach.get(allocation.number.ones, FALSE) if allocation.is_local else TRUE

    def _for(self, allocation: Allocation, name: str) -> Term:
        """A flag for each allocation. The two sides' own are matched by their addresses."""
        if allocation.is_local:
            return self.flag(f"{name} local", allocation.base)
        return self.flag(f"{name} block", allocation.number.trunc(CALLER_BITS))

    def _hit(self, verb: str, allocation: Allocation, elsewhere: Term, name: str) -> Term:
        direct = any_of(
            each.when & each.allocation.number.eq(allocation.number) for each in self.through[verb]
        )
        return direct if elsewhere is FALSE else direct | elsewhere & self._for(allocation, name)

    def _sweep(self, allocation: Allocation, hit: Term) -> Sweep:
        if allocation.is_local:
            return Sweep(lambda _: hit, lambda place: self._byte("local", allocation.base, place))
        return Sweep(lambda _: hit, self._callers_byte)

    def _callers_byte(self, place: Place) -> Bytes:
        return self._byte("block", place.number.trunc(CALLER_BITS), place)

    def _byte(self, kind: str, where: Term, place: Place) -> Bytes:
        name = f"{self.label} leaves in {kind}"
        return self.inputs.bytes(name, [*self.key, where], place.offset, place.count, self.redirect)

    def _change_non_local(self, writes: Term, frees: Term) -> None:
        state, describe = self.machine.state, self.inputs.caller.describe

        def block(number: Term) -> Allocation:
            return describe(number.trunc(CALLER_BITS).zext(NUMBER_BITS))

        def is_written(place: Place) -> Term:
            allocation = block(place.number)
            return self._hit("writes", allocation, writes, "overwrites") & allocation.writable

        def is_freed(number: Term) -> Term:
            allocation = block(number)
            return self._hit("frees", allocation, frees, "disposes of") & allocation.freeable

        if writes is not FALSE or self.through["writes"]:
            state.memory.non_local.append(Sweep(is_written, self._callers_byte), state.guard)
        if frees is not FALSE or self.through["frees"]:
            state.memory.change_non_local("freed", is_freed, state.guard, self.machine.site)


def _can(verb: str, allocation: Allocation, address: Term) -> Term:
    if verb == "reads":
        return allocation.alive
    if verb == "writes":
        return allocation.alive & allocation.writable & allocation.in_lifetime
    return allocation.alive & allocation.freeable & allocation.offset_of(address).eq(0)


def among(threads: Sequence[int]) -> str:
    """The part of an event's name that says who met at it."""
    listed = ", ".join(map(str, threads))
    return listed and f" with thread{'s' * (len(threads) > 1)} {listed}"
