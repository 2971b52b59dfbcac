"""The host of `run`. It picks addresses, and has nothing to stand in for code that is missing."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from interp.machine.approximations import EXACT_FLOATS, Approximation
from interp.machine.call_site import Call
from interp.machine.host import Host
from interp.machine.machine import Machine
from interp.run.external_calls import call_without_effects
from memory.address_space import AddressSpace
from memory.allocation import Allocation
from semantics.choices import Choices
from semantics.context import Latitude
from semantics.errors import Unsupported
from semantics.terms import Term, const
from semantics.values import Scalar, Value

TOMBSTONES = 4096  # dead allocations that are remembered, to say where they were freed
_RACE = Approximation("the threads race, and the result is that of running them in lockstep")


class RunHost(Host):
    machine: Machine
    checks_alias_metadata = True

    def __init__(self, choices: Choices) -> None:
        self.choices, self.addresses = choices, AddressSpace()
        self._tombstones: deque[int] = deque()

    def attach(self, machine: Machine) -> None:
        self.machine = machine

    def inexact(self, bits: Term, latitude: Latitude) -> Term:
        self.machine.approximate(EXACT_FLOATS)
        return bits

    def place(self, allocation: Allocation, address_bits: int) -> Term:
        size = allocation.size.value
        if size is None:
            size = min(allocation.size.mask & ~allocation.size.zeros, 1 << address_bits - 8)
            self.out_of_range(allocation.size.ugt(size), "an undecided size is too large")
        base = self.addresses.place(allocation.number.ones, size, allocation.align, address_bits)
        return const(self.machine.offset_bits, base)

    def vacate(self, allocation: Allocation) -> None:
        self.addresses.vacate(allocation.base.ones)
        if allocation.is_local and not self.machine.has_forked:
            self._tombstones.append(allocation.number.ones)
            if len(self._tombstones) > TOMBSTONES:
                del self.machine.state.memory.allocations[self._tombstones.popleft()]

    def allocations_at(self, address: Term) -> Iterable[Allocation]:
        memory = self.machine.state.memory
        if address.value is None:
            return memory.live()
        found = memory.allocations.get(self.addresses.number_before(address.value))
        return [found] if found else []

    def call_external(self, call: Call) -> Value | None:
        return call_without_effects(self.machine, call)

    def catches(self, exception: Scalar, type_info: Scalar) -> Term:
        raise Unsupported("matching an exception that no runtime has thrown")

    def uncaught(self, exception: Scalar) -> None:
        raise Unsupported("an exception that leaves the function, which then has no result")

    def race(self, races: Term, both_write: Term) -> None:
        if races.value:
            self.machine.approximate(_RACE)

    def out_of_range(self, when: Term, reason: str) -> None:
        self.machine.stop_if("limit", when, reason)

    def mismatched_call(self, reason: str, is_harmless: bool) -> None:
        if not is_harmless:
            self.machine.stop("ub", reason)
        allowance = f"{reason}; it uses no argument that differs, so the call is allowed"
        self.machine.approximate(Approximation(allowance))
