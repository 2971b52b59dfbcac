"""What external code does to memory in one call, or other threads do at one acquire.

Whether it has each side effect is a bit of the input. One that the callee's declaration forbids
never happens. Any other is told to the scopes in force, which make UB of what they forbid.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from interp.check.calls.escape import Reachable, join
from interp.check.calls.events import ReadSet
from interp.check.calls.objects import OwnObjects, Window, is_lent
from interp.check.inputs.arbitrary import Arbitrary, Key, Redirect
from interp.check.inputs.caller import is_among
from interp.check.inputs.unknowns import EITHER, OFFSETS, RARELY, SOMETIMES
from interp.machine.allocating import release
from interp.machine.approximations import of_source
from interp.machine.effects import IN_WORDS, USE_IN_WORDS, Effect, Use
from interp.machine.enforcing import is_undef_or_poison
from interp.machine.outcome import Site
from interp.machine.pointers import allocation_id, pointees
from interp.machine.scopes.function import FunctionScope
from interp.machine.scopes.write_only import WriteOnlyScope
from interp.machine.tail_calls import is_in_tail_call
from memory.access import Access, faults_of_free, whole
from memory.allocation import Allocation
from memory.contents import Place, Store, Sweep
from memory.footprint import Extent
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.undef import fill_undefs
from semantics.values import PROVENANCE_BITS, Bytes, Scalar

_LONGEST_STORE = 64  # bytes
_LIKELIHOOD = {
    Effect.FREE: RARELY,
    Effect.DIVERGE: SOMETIMES,
    Effect.UNWIND: RARELY,
    Effect.RECURSE: RARELY,
}
_UNTOLD = Effect.READ_ERRNO | Effect.WRITE_ERRNO | Effect.RECURSE  # the UB that they cause says it
_VARYING = of_source("undef decides which allocation a callee is given")
_NEEDS = {
    Use.READ: Effect.READ_ARGMEM,
    Use.WRITE: Effect.WRITE_ARGMEM,
    Use.FREE: Effect.WRITE_ARGMEM | Effect.FREE,
}


@dataclass(frozen=True, slots=True)
class SideEffect:
    """For telling the user what a counterexample needs of external code."""

    who: str
    what: str
    when: Term
    site: Site
    kind: Effect | Use = Effect.NONE


class SideEffects:
    """`label` and `key` name the bits of the input, so that both sides get the same ones."""

    def __init__(
        self,
        inputs: Arbitrary,
        objects: OwnObjects,
        who: str,
        label: str,
        possible: Effect,
        log: list[SideEffect],
        is_callee: bool = True,
    ) -> None:
        self.inputs, self.machine = inputs, inputs.machine
        self.objects, self.view = objects, objects.view
        self.who, self.label, self.key = who, label, objects.view.key
        self.possible, self.log = possible, log
        self.is_callee = is_callee  # the function's attributes do not bind other threads
        self.may_be_barrier = False
        self.tells_errno_apart = False  # from other memory, which otherwise includes it
        self.enters_module = True  # by a callback, or on another thread
        self.read_through: dict[str, list[Access]] = {}  # by the argument's name
        self.changes_memory = FALSE
        # What it does through arguments: to non-local allocations, and to windows.
        self._through: dict[Use, list[Access]] = {use: [] for use in _NEEDS}
        self._lent: dict[Use, list[tuple[Term, Window]]] = {use: [] for use in _NEEDS}
        self._kept: list[tuple[Window, Term, Term]] = []  # when for reading, and for writing
        self.reads = ReadSet()
        self.when = TRUE  # elsewhere it has no effect
        self.may_write: Callable[[Place], Term] | None = None  # only these bytes, if it is given
        self.writes_elsewhere = self.synchronises = self._sets_errno = FALSE

    def flag(self, name: str, *more: Term, hint: tuple[int, ...] = EITHER) -> Term:
        return self.inputs.get(f"{self.label} {name}", 1, [*self.key, *more], hint)

    def effect(self, effect: Effect, does: Term | None = None) -> Term:
        """Whether it has one effect, other than through an argument."""
        if effect not in self.possible:
            return FALSE
        if does is None:
            does = self.flag(IN_WORDS[effect], hint=_LIKELIHOOD.get(effect, EITHER))
        does &= self.when
        if effect not in _UNTOLD:
            self._log(does, IN_WORDS[effect], effect)
        for watcher in self.machine.watchers if self.is_callee else ():
            watcher.had_effect(effect, does)
        return does

    def use_pointer(
        self, name: str, pointer: Scalar, space: int, uses: Use, may_fault: bool
    ) -> None:
        """`uses` are those that the callee's declaration leaves open for this argument."""
        machine = self.machine
        assert pointer.provenance is not None
        address, provenance = fill_undefs(
            [pointer.bits.resize(machine.offset_bits), pointer.provenance]
        )
        pinned, space = Scalar(address, FALSE, provenance), space * (machine.target == "gpu")
        cases = pointees(machine, allocation_id(pinned), address)
        is_value = ~fill_undefs([pointer.is_poison])[0]  # Poison lends nothing.
        windows = self.objects.lend(name, pinned, [(when & is_value, a) for when, a in cases])
        if (is_local := any_of(when for when, each in cases if each.is_local)) is not FALSE:
            is_varying = machine.choices.may_be_undef(pointer.provenance)
            machine.approximate(_VARYING, is_local & is_varying)
        is_own = ~is_lent(self.view, name)
        others = [whole(each, when & is_own, provenance, False) for when, each in cases]
        others = [replace(each, is_external=True) for each in others if each.when is not FALSE]
        for use, needs in _NEEDS.items():
            if use not in uses or needs not in self.possible:
                continue
            what = f"{USE_IN_WORDS[use]} {name}"
            does = self.flag(what, hint=RARELY if use is Use.FREE else EITHER)
            if use is Use.WRITE and name in self.view.results and Use.READ in uses:
                does |= ~is_own
            self._log(does, what, use)
            parts = [*others, *(each.access(TRUE, False) for each in windows)]
            parts = [_as_use(each, use, address, space) for each in parts]
            if may_fault:
                unable = is_undef_or_poison(machine, pointer) | ~any_of(each.when for each in parts)
                machine.ub_if(does & unable, f"{self.who} {what}, which does not allow it")
            parts = [replace(each, when=does & each.when) for each in parts]
            if use is Use.READ:
                self.read_through[name] = parts
            for each in parts:
                if use is not Use.READ or name not in self.view.results:
                    self._announce(each)
            self._through[use] += [e for e in parts[: len(others)] if not e.allocation.is_local]
            self._lent[use] += zip((e.when for e in parts[len(others) :]), windows, strict=True)
        self._capture(name, Scalar(pointer.bits, ~is_value, provenance), uses, windows)

    def require_write(self, name: str) -> None:
        """A callee that initializes an argument has written through it when it returns."""
        if Effect.WRITE_ARGMEM in self.possible:
            what = f"{USE_IN_WORDS[Use.WRITE]} {name}"
            self.machine.ub_if(~self.flag(what), f"{self.who} does not initialize {name}")

    def look(self, given: Reachable) -> ReadSet:
        """What it reads. `given` are the allocations whose addresses it gets as numbers."""
        view, elsewhere = self.view, self.effect(Effect.READ_OTHER)
        self.effect(Effect.READ_INACCESSIBLE)
        pointed_at = [(each.when, each.allocation.number) for each in self._through[Use.READ]]
        reads_non_local = elsewhere | any_of(when for when, _ in pointed_at)
        if Effect.READ_OTHER not in self.possible or self.tells_errno_apart:
            pointed_at.append((self.effect(Effect.READ_ERRNO), self.inputs.caller.errno))
        lent = self._lent[Use.READ]
        direct = join(
            *({w.allocation.number.ones: when} for when, w in lent if w.allocation.is_local)
        )
        self.objects.find(given, direct, reads_non_local)
        view.reads = join(
            *({window.owner.number.ones: when} for when, window in lent),
            {
                n: elsewhere & each.readable & each.owner.in_lifetime & self._peeks_at_own(n)
                for n, each in view.known.items()
            },
        )
        private = () if self.enters_module else self.inputs.caller.private
        hidden = [(TRUE, const(NUMBER_BITS, each)) for each in private]
        for allocation in self._unshared():
            if not allocation.is_local:
                peeks = elsewhere & self._for_block(allocation, "peeks")
                self._announce(_anywhere_in(allocation, peeks, False))
                hidden.append((~peeks, allocation.number))
        pointed = tuple(each for each in pointed_at if each[0] is not FALSE)
        self.reads = ReadSet(view.reads, pointed, elsewhere, tuple(hidden))
        if self.inputs.caller.is_exact:
            self.reads = replace(self.reads, among=self._peeks_at)
        return self.reads

    def change(self) -> None:
        """Writes, frees and keeps. `look` comes first."""
        writes = self.writes_elsewhere = self.effect(Effect.WRITE_OTHER)
        sets_errno = self.effect(Effect.WRITE_ERRNO)
        through = [each.when for each in self._through[Use.WRITE] + self._through[Use.FREE]]
        through += [when for when, _ in self._lent[Use.WRITE] + self._lent[Use.FREE]]
        acts = any_of([writes, self.effect(Effect.WRITE_INACCESSIBLE), *through])
        # An ordered atomic counts as a write, so only a barrier synchronises without one.
        synchronises = self.flag("synchronises") & (acts | self.may_be_barrier)
        self.synchronises = self.effect(Effect.SYNC, synchronises)
        frees = writes & self.effect(Effect.FREE) if Effect.WRITE_OTHER in self.possible else FALSE
        for allocation in self._unshared():
            if not allocation.is_local:
                hit = writes & self._for_block(allocation, "overwrites") & allocation.writable
                self._announce(_anywhere_in(allocation, hit, True))
        self._change_non_local(writes, frees)
        is_apart = Effect.WRITE_OTHER not in self.possible or self.tells_errno_apart
        if is_apart and sets_errno is not FALSE:
            self._set_errno(sets_errno)
        self._change_own(writes, frees)
        self.changes_memory = writes | any_of(through)

    def writes_to(self, extent: Extent) -> Term:
        """After `change`, whether it wrote the allocation, if that is one of the caller's."""
        if (is_callers := extent.number.ult(1 << CALLER_BITS)) is FALSE:
            return FALSE
        caller, block = self.inputs.caller, self._block(extent.number)
        hit = self._is_hit(Use.WRITE, block, self.writes_elsewhere) & block.writable
        is_errno = caller.is_errno(Place(extent.number, extent.offset, 1))
        return is_callers & (hit | self._sets_errno & is_errno)

    def _block(self, number: Term) -> Allocation:
        return self.inputs.caller.describe(number.trunc(CALLER_BITS).zext(NUMBER_BITS))

    def _peeks_at(self, number: Term) -> Term:
        return self.flag("peeks block", number.trunc(CALLER_BITS))

    def _peeks_at_own(self, number: int) -> Term:
        return self.flag("peeks local", self.inputs.seen.ordinals[number], hint=(1, 1, 0))

    def _narrowed(self, sweep: Sweep, window: Window | None = None) -> Sweep:
        if (may_write := self.may_write) is None:
            return sweep

        def covers(place: Place) -> Term:
            if (hit := sweep.covers(place)) is FALSE or window is None:
                return hit if hit is FALSE else hit & may_write(place)
            return hit & may_write(Place(window.owner.number, place.offset - window.start, 1))

        return Sweep(covers, sweep.source, sweep.extent)

    def own_pointer(self, name: str, key: Key) -> tuple[Term, Term]:
        """A pointer that it makes to an object: the allocation's number, or 0, and the address."""
        width, get = self.machine.offset_bits, self.inputs.get
        number, address = const(NUMBER_BITS, 0), const(width, 0)
        for when, window in self._handles():
            is_it = (
                when & window.when & get(f"{name} is local", 1, [*key, self._id(window)], EITHER)
            )
            number, address = (
                ite(is_it, window.allocation.number, number),
                ite(is_it, window.address, address),
            )
        if number.value == 0:
            return number, address
        return number, address + get(f"{name} local offset", width, key, OFFSETS)

    def _handles(self) -> Iterator[tuple[Term, Window]]:
        """The windows that it may hand on a pointer to."""
        for number, known in self.view.known.items():
            for window in self.view.windows[number]:
                yield known.writable & known.owner.in_lifetime & known.owner.alive, window
        yield from ((for_write, window) for window, _, for_write in self._kept)

    def _capture(self, name: str, pointer: Scalar, uses: Use, lent: list[Window]) -> None:
        keeps, when = FALSE, ~pointer.is_poison
        has_room = bool(self.possible & (Effect.WRITE | Effect.UNWIND))
        components: dict[Use, Term] = {}
        for use in (Use.ADDRESS_IS_NULL, Use.ADDRESS):
            if use in uses and self.is_callee:
                components[use] = self.flag(f"{USE_IN_WORDS[use]} {name}")
        if Use.READ_PROVENANCE in uses and has_room:
            keeps = components[Use.READ_PROVENANCE] = self.flag(f"keeps {name}")
            if Use.PROVENANCE in uses:
                components[Use.PROVENANCE] = keeps & ~self.flag(
                    f"only reads {name} later", hint=RARELY
                )
        # The source's slot ends before the caller could use what was kept of it.
        is_callers = any_of(each.when for each in lent if not each.allocation.is_local)
        callee = self.machine.callee
        for use, does in components.items():
            for watcher in self.machine.watchers:
                is_own = callee is not None and watcher in callee.own_scopes
                watcher.captured(pointer, use, does & (TRUE if is_own else ~is_callers))
        # Without a write, a copy can only leave in the result or in an exception.
        for window in lent if keeps is not FALSE and self.possible & Effect.WRITE else ():
            if callee is not None and not callee.effects & Effect.WRITE:
                reason = f"{self.who} keeps {name}, though this call may not write"
                self.machine.ub_if(keeps & when & window.when, reason)
            self.objects.keep(window, keeps & when)
            self._kept.append((window, keeps & when, components.get(Use.PROVENANCE, FALSE) & when))

    def _change_own(self, writes: Term, frees: Term) -> None:
        state, view = self.machine.state, self.view
        written, freed = list(self._lent[Use.WRITE]), list(self._lent[Use.FREE])
        for number, known in view.known.items():
            owner = known.owner
            for window in view.windows[number]:
                may = known.writable & window.when & owner.alive & owner.in_lifetime
                ordinal = self._id(window)
                written.append((writes & may & self.flag("overwrites local", ordinal), window))
                if owner.freeable is not FALSE:
                    ends = frees & may & owner.freeable & self.flag("disposes of local", ordinal)
                    freed.append((ends, window))
                self._announce_known(window, known.readable & self.reads.elsewhere, written[-1][0])
                self._escape(window, known.readable, known.writable, known.by_address)
        for window, for_read, for_write in self._kept:
            self._escape(window, for_read, for_write, FALSE)
        view.writes = join(*({w.owner.number.ones: when} for when, w in written + freed))
        for when, window in _by_place(written):
            contents = state.memory.own(window.allocation).contents
            contents.append(self._overwriting(window, when), state.guard)
        for when, window in freed:
            if when is not FALSE:
                release(self.machine, state.memory.current(window.allocation), when)
        for window in view.all_windows():
            if not window.allocation.is_local:
                view.conflicts |= window.when & self._also_accesses(window, writes)

    def _announce_known(self, window: Window, reads: Term, writes: Term) -> None:
        """Only `noalias` and `tail` have to hear of what is not accessed through an argument."""
        number = window.allocation.number
        is_unshared = any(each.number.eq(number) is not FALSE for each in self._unshared())
        if is_unshared or self.is_callee and is_in_tail_call(self.machine):
            peeks = self._peeks_at_own(window.owner.number.ones)
            self._announce(window.access(reads & peeks & window.owner.in_lifetime, False))
            self._announce(window.access(writes, True))

    def _escape(self, window: Window, for_read: Term, for_write: Term, by_address: Term) -> None:
        if window.allocation.is_local and (window.when & for_read) is not FALSE:
            record = self.machine.state.memory.own(window.allocation)
            record.escaped |= window.when & for_read
            record.escaped_for_write |= window.when & for_write
            record.escaped_by_address |= window.when & by_address

    def _also_accesses(self, window: Window, writes: Term) -> Term:
        """Whether it matters that the source's own object is the caller's memory in the target."""
        number, block = window.owner.number.ones, window.allocation
        is_read, is_written = (
            each.get(number, FALSE) for each in (self.view.reads, self.view.writes)
        )
        is_changed = self._is_hit(Use.WRITE, block, writes) & block.writable
        return (is_read | is_written) & is_changed | is_written & self.reads.includes(block.number)

    def _overwriting(self, window: Window, when: Term) -> Store | Sweep:
        allocation, start, size = window.allocation, window.start, window.owner.size
        name, key = f"{self.label} leaves in local", [*self.key, self._id(window)]
        is_whole = allocation.is_local and start.value == 0 and size.eq(allocation.size) is TRUE

        def covers(place: Place) -> Term:
            if is_whole:
                return when
            return when & place.number.eq(allocation.number) & (place.offset - start).ult(size)

        def source(place: Place) -> Bytes:
            return self.inputs.bytes(name, key, place.offset - start, place.count, self._redirect)

        if not is_whole and self.may_write is None and 0 < (size.value or 0) <= _LONGEST_STORE:
            place = Place(allocation.number, start, size.ones)  # so that reads of it stay whole
            return Store(place, source(place), when)
        extent = None if allocation.is_local else window.access(when, True).extent(TRUE)
        return self._narrowed(Sweep(covers, source, extent, is_whole), window)

    @property
    def _redirect(self) -> Redirect | None:
        return self.own_pointer if self.view.known or self._kept else None

    def _change_non_local(self, writes: Term, frees: Term) -> None:
        machine, block = self.machine, self._block
        state, memory = machine.state, machine.state.memory

        def is_written(place: Place) -> Term:
            allocation = block(place.number)
            return self._is_hit(Use.WRITE, allocation, writes) & allocation.writable

        def is_freed(number: Term) -> Term:
            allocation = block(number)
            return self._is_hit(Use.FREE, allocation, frees) & allocation.freeable

        for each in [each for each in memory.live() if not each.is_local]:
            if (hit := self._is_hit(Use.WRITE, each, writes) & each.writable) is not FALSE:
                sweep = Sweep(lambda _, hit=hit: hit, self._callers_bytes, None, True)  # type: ignore[misc]
                memory.own(each).contents.append(self._narrowed(sweep), state.guard)
            if (ends := self._is_hit(Use.FREE, each, frees) & each.freeable) is not FALSE:
                release(machine, memory.current(each), ends)
        if writes is not FALSE or self._through[Use.WRITE]:
            sweep = Sweep(is_written, self._callers_bytes, is_whole=True)
            if self._is_cumulative():
                sweep = replace(sweep, source=self._all_callees_bytes, is_cumulative=True)
            memory.non_local.append(self._narrowed(sweep), state.guard)
        if frees is not FALSE or self._through[Use.FREE]:
            memory.change_non_local("freed", is_freed, state.guard, machine.site)

    def _is_cumulative(self) -> bool:
        callee, cumulation = self.machine.callee, self.inputs.seen.cumulation
        if cumulation is None or callee is None or not self.is_callee:
            return False
        if self.machine.choices.side == "source":
            through = (each.when for each in self._through[Use.WRITE])
            cumulation.require_fixed(self.machine.state.guard, *self.key, *through)
        if Effect.WRITE_OTHER not in self.possible & callee.effects:
            return False
        return self.may_write is None and self._redirect is None

    def _all_callees_bytes(self, place: Place) -> Bytes:
        cumulation = self.inputs.seen.cumulation
        assert cumulation is not None
        overwrites = self.flag("overwrites block", place.number.trunc(CALLER_BITS))
        cumulation.writes |= dict.fromkeys([overwrites, self.flag(IN_WORDS[Effect.WRITE_OTHER])])
        return self._callers_bytes(place)

    def _set_errno(self, when: Term) -> None:
        caller, state = self.inputs.caller, self.machine.state
        sweep = Sweep(lambda place: when & caller.is_errno(place), self._callers_bytes)
        state.memory.non_local.append(self._narrowed(sweep), state.guard)
        self._sets_errno = when

    def _callers_bytes(self, place: Place) -> Bytes:
        name, key = f"{self.label} leaves in block", [*self.key, place.number.trunc(CALLER_BITS)]
        return self.inputs.bytes(name, key, place.offset, place.count, self._redirect)

    def _is_hit(self, use: Use, allocation: Allocation, elsewhere: Term) -> Term:
        """Whether it writes, or frees, a non-local allocation."""
        direct = any_of(
            each.when & each.allocation.number.eq(allocation.number) for each in self._through[use]
        )
        if elsewhere is FALSE:
            return direct
        name = "overwrites" if use is Use.WRITE else "disposes of"
        return direct | elsewhere & self._for_block(allocation, name)

    def _for_block(self, allocation: Allocation, name: str) -> Term:
        caller, block = self.inputs.caller, allocation.number.trunc(CALLER_BITS)
        is_safe = is_among(block, caller.sealed if self.enters_module else caller.private)
        return self.flag(f"{name} block", block) & ~is_safe

    def _id(self, window: Window) -> Term:
        return self.inputs.seen.ordinals[window.owner.number.ones]

    def _unshared(self) -> list[Allocation]:
        """Those that a `noalias` parameter points to, whose scope must hear of each access."""
        machine = self.machine
        scopes = (machine.callee or machine.state.frames[-1]).scopes
        numbers = [found[1] for scope in scopes if (found := scope.unshared_allocation())]
        return [
            each
            for number in fill_undefs(numbers)
            for _, each in machine.state.memory.lookup(number)
        ]

    def _announce(self, access: Access) -> None:
        for watcher in self.machine.watchers if access.when is not FALSE else ():
            if self.is_callee or not isinstance(watcher, FunctionScope | WriteOnlyScope):
                watcher.accessed(access)

    def _log(self, does: Term, what: str, kind: Effect | Use) -> None:
        machine = self.machine
        self.log.append(SideEffect(self.who, what, machine.state.guard & does, machine.site, kind))


def _as_use(access: Access, use: Use, address: Term, space: int) -> Access:
    """The access as that use makes it, where it is defined."""
    access = replace(access, writing=use is not Use.READ, frees=use is Use.FREE)
    if use is Use.FREE:
        is_valid = ~any_of(fault for fault, _ in faults_of_free(access.allocation, address))
    else:
        is_valid = access.is_valid(space)
    return replace(access, when=access.when & is_valid)


def _anywhere_in(allocation: Allocation, when: Term, writing: bool) -> Access:
    access = whole(allocation, when, allocation.number.zext(PROVENANCE_BITS), writing)
    return replace(access, is_external=True)


def _by_place(writes: list[tuple[Term, Window]]) -> list[tuple[Term, Window]]:
    merged: list[tuple[Term, Window]] = []
    for when, window in writes:
        for index, (other, same) in enumerate(merged):
            if (
                same.owner.number.ones == window.owner.number.ones
                and same.is_same_place(window) is TRUE
            ):
                merged[index] = other | when, same
                break
        else:
            merged += [(when, window)] * (when is not FALSE)
    return merged
