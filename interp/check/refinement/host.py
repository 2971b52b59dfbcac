"""The host of one side of `check`. Addresses, external code and other threads are all terms."""

from __future__ import annotations

from collections.abc import Iterable

from interp.check.calls.allocators import Allocators
from interp.check.calls.callees import Callees, callee_key, is_replaceable
from interp.check.calls.devices import Devices
from interp.check.calls.environment import Environment
from interp.check.calls.external_call import ExternalCall
from interp.check.calls.other_threads import OtherThreads
from interp.check.inputs.addresses import Addresses
from interp.check.inputs.arbitrary import Arbitrary
from interp.check.inputs.unknowns import EITHER
from interp.check.refinement.licences import TargetLicences
from interp.machine.approximations import Approximation
from interp.machine.call_site import Call
from interp.machine.effects import Effect
from interp.machine.host import Host, VolatileAccess
from interp.machine.machine import Machine
from interp.machine.outcome import Stop
from interp.machine.pointers import pointer_to
from memory.access import Access
from memory.allocation import Allocation
from memory.provenance import CALLER_BITS, CAPABILITY_TAG, number_in
from semantics.approximation import varied_alike, varied_least, varied_most
from semantics.choices import Choices
from semantics.context import Latitude
from semantics.errors import Unsupported
from semantics.terms import TRUE, Term, any_of, const
from semantics.types import PTR, Type
from semantics.undef import fill_undefs
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value

_RACING_WRITES = Approximation("two threads race to write the same bytes")
_ANY_VA_LIST = Approximation("the va_list may be one that no caller makes", only_widens=True)
_SHARED_ERRNO = Approximation("another pointer may be to errno", only_widens=True)
_ORDINAL_BITS = 16


class CheckHost(Host):
    largest_dense = 1 << 16
    checks_alias_metadata = has_devices = True
    other_threads: OtherThreads

    def __init__(self, side: str, approximates: bool, licences: TargetLicences) -> None:
        self.choices, self.is_source = Choices(side), side == "source"
        self.approximates = approximates  # flagged results vary as a refutation needs, not a proof
        self.licences = licences
        self.met_inexact = False

    def attach(self, inputs: Arbitrary, callees: Callees, source: Environment | None) -> None:
        self.machine: Machine = inputs.machine
        self.inputs, self.callees = inputs, callees
        self.has_open_inputs = inputs.caller.unknowns.assignment is None
        self.has_objects_at_null = inputs.caller.windows.null_is_valid
        self.addresses = Addresses(self.machine, inputs.caller, self.choices.side)
        self.environment: Environment = Environment(inputs, callees, source)
        self.allocators = Allocators(self.environment)
        self.devices = Devices(self.environment)

    def inexact(self, bits: Term, latitude: Latitude) -> Term:
        self.met_inexact = True
        if self.approximates:
            return (varied_most if self.is_source else varied_least)(bits, latitude, self.choices)
        if not self.is_source:
            return varied_alike(bits, latitude, self.licences.used)
        likely = self.licences.likely_for(self.machine.instruction)
        return varied_alike(bits, latitude, self.licences.used, self.choices, likely)

    def optimiser_choice(self, width: int, origin: str) -> Term:
        return self.choices.frozen(width, origin)

    def launch_parameter(self, name: str, width: int) -> Term:
        return self.environment.launch_parameter(name, width)

    def allocation_fails(self, call: Call, size: Term) -> Term:
        return self.allocators.fails(call, size)

    def bad_alloc(self) -> Scalar:
        return self.allocators.bad_alloc()

    def require_target(self, what: str) -> None:
        raise Unsupported(what)

    def va_list_field(self, offset: int, type: Type) -> Value:
        self.machine.approximate(_ANY_VA_LIST)
        return self.inputs.value(type, f"byte {offset} of the va_list", (), is_defined=True)

    def place(self, allocation: Allocation, address_bits: int) -> Term:
        if self.is_source and allocation.is_local:
            # Its number depends on which other paths were run, so inputs name it by this count.
            ordinal = self.machine.state.count("allocations", _ORDINAL_BITS)
            self.inputs.seen.ordinals[allocation.number.ones] = ordinal
        return self.addresses.place(allocation, address_bits)

    def vacate(self, allocation: Allocation) -> None:
        """Each placement knows which others were live."""

    def lifetime_starts(self, slot: Allocation) -> None:
        self.addresses.keep_apart(slot)

    def allocations_at(self, address: Term) -> Iterable[Allocation]:
        return self.addresses.allocations_at(address)

    def cast_provenance(self, pointer: Scalar, before: int, after: int, provenance: Term) -> Term:
        """On a gpu, the tag shows what the function itself has cast into a named space."""
        machine = self.machine
        if machine.target != "gpu":
            return provenance
        assert pointer.provenance is not None
        origin, poison = fill_undefs([pointer.provenance, pointer.is_poison])
        for when, allocation in machine.state.memory.lookup(number_in(origin)) if before else ():
            if not allocation.is_local:  # only a cast could show that it is in another space
                strays = when & ~origin.sign() & ~poison & allocation.space.ne(before)
                self.out_of_range(strays, "a pointer is not into the space of its type")
        return provenance | CAPABILITY_TAG if after else provenance

    def restores_high_bits(self, allocation: Allocation, provenance: Term, bits: int) -> Term:
        if not self.inputs.caller.windows.are_low:
            return TRUE
        return allocation.base.lshr(bits).any() & (provenance.sign() | allocation.is_local)

    def is_errno(self, access: Access) -> Term:
        return access.count.ule(4) & self.inputs.caller.is_errno(access.place(1))

    def errno_location(self, is_set: Term) -> Scalar:
        machine, caller = self.machine, self.inputs.caller
        allocation = machine.state.memory.non_local_allocation(caller.errno)
        start, size = (const(machine.offset_bits, each) for each in (0, 4))
        is_there = Access(TRUE, allocation, start, size, NO_PROVENANCE, True).is_valid()
        is_there &= allocation.base.trunc(2).eq(0) & ~allocation.freeable & caller.errno.any()
        self.out_of_range(~is_there, "errno is no variable")
        blocks: list[Term | int] = [*caller.fixed, *(b for b, _ in self.inputs.pointers.values())]
        code = machine.site.function.instructions()
        loads_pointers = any(each.opcode == "load" and each.type is PTR for each in code)
        is_shared = any_of([caller.errno.trunc(CALLER_BITS).eq(b) for b in blocks])
        machine.approximate(_SHARED_ERRNO, is_set & (is_shared | loads_pointers))
        return pointer_to(machine, allocation)

    def call_external(self, call: Call) -> Value:
        if self.is_builtin(call):
            if (result := self.allocators.call(call)) is not None:
                return result
            self.callees.external.add(call.name)
        return ExternalCall(self.environment, call).run()

    def has_body(self, call: Call) -> bool:
        module = self.machine.module
        return super().has_body(call) and not is_replaceable(call.instruction, call.callee, module)

    def is_builtin(self, call: Call) -> bool:
        return self.callees.is_builtin(call, self.machine.state.frames[-1].code.function)

    def trap(self, call: Call) -> Value:
        return self.environment.trap(call)

    def catches(self, exception: Scalar, type_info: Scalar) -> Term:
        return self.inputs.get("has the type", 1, [exception.bits, type_info.bits], EITHER)

    def uncaught(self, exception: Scalar) -> None:
        self.environment.uncaught(exception)

    def fails_spuriously(self) -> Term:
        fails = self.other_threads.fails_spuriously()
        return super().fails_spuriously() if fails is None else fails

    def barrier(self, call: Call, threads: tuple[int, ...]) -> None:
        self.environment.barrier(call, threads)

    def volatile(self, access: VolatileAccess, loaded: Bytes | None) -> Bytes | None:
        return self.devices.volatile(access, loaded)

    def race(self, races: Term, both_write: Term) -> None:
        if self.is_source:
            self.machine.stop_if("race", races, "two threads race")
        else:
            # Lockstep is one way to run the target, so a fault that it shows is real. A racing
            # read is no fault by itself: that is what lets a load be speculated.
            self.machine.approximate(_RACING_WRITES, both_write)

    def approximate(self, approximation: Approximation, when: Term) -> None:
        machine = self.machine
        where = machine.state.guard & when, approximation.description, machine.site
        machine.record(Stop("approximation", *where, approximation=approximation))

    def out_of_range(self, when: Term, reason: str) -> None:
        self.machine.stop_if("excluded", when, reason)

    def mismatched_call(self, reason: str, is_harmless: bool) -> None:
        self.machine.stop("ub", reason)

    def effects_of(self, call: Call) -> Effect:
        if call.is_intrinsic:
            return super().effects_of(call)
        return Effect.ALL

    def trusts_declaration(self, call: Call) -> bool:
        """The source's declarations are the truth. What the target's add has to be shown."""
        return self.is_source or self.callees.is_declared_alike(call.name)

    def must_justify(self, call: Call, index: int | None, attribute: str) -> bool:
        if self.is_source:
            return False
        is_root = call.callee is self.callees.pair.target
        name = (
            self.callees.pair.source.name if is_root else callee_key(call.instruction, call.callee)
        )
        sets = call.result_attributes if index is None else call.argument_attributes(index)
        return not self.callees.source_has(name, index, attribute, sets)
