"""What the machine asks of whoever runs it. `run`, `check` and `exec` each implement this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from interp.ir import Instruction
from interp.machine.approximations import Approximation
from interp.machine.call_site import Call
from interp.machine.effects import Effect
from memory.access import Access
from memory.allocation import Allocation
from memory.provenance import EXPOSED
from semantics.choices import Choices
from semantics.context import Latitude
from semantics.errors import Unsupported
from semantics.terms import FALSE, TRUE, Term, any_of, const
from semantics.types import Type
from semantics.values import Bytes, Scalar, Value


@dataclass(frozen=True, slots=True)
class VolatileAccess:
    """A memory intrinsic makes accesses that have no `type`."""

    verb: str  # load, store, cmpxchg, or atomicrmw and its operation
    operands: tuple[tuple[Type, Value], ...]  # the pointer comes first
    count: Term
    parts: Sequence[Access]  # those that go to memory
    type: Type | None = None
    data: Bytes | None = None  # its other operands, or the byte of a long memset
    origin: Sequence[Access] = ()  # where a long copy takes its bytes from

    @property
    def is_to_slot(self) -> Term:
        return any_of(each.when for each in self.parts if each.allocation.is_on_stack)


class Host(ABC):
    """A host owns one machine. The defaults suit a program that has the world to itself."""

    has_external_code = True  # which may hand a pointer back without its tag

    # Where choices come from.

    choices: Choices

    @abstractmethod
    def inexact(self, bits: Term, latitude: Latitude) -> Term:
        """The result of a float operation that fast-math flags let vary, given the exact one."""

    def optimiser_choice(self, width: int, origin: str) -> Term:
        """Bits that the optimiser may choose, and that are zero if it leaves them alone."""
        return const(width, 0)

    def launch_parameter(self, name: str, width: int) -> Term:
        """A number that the launch of a kernel fixes for all its threads."""
        return const(width, 0)

    def allocation_fails(self, call: Call, size: Term) -> Term:
        return FALSE

    def bad_alloc(self) -> Scalar:
        """What `operator new` throws. It is asked only where `allocation_fails`."""
        raise Unsupported("an operator new that fails")

    def require_target(self, what: str) -> None:  # noqa: B027
        """Before something whose meaning only code generation fixes. May raise `Unsupported`."""

    def va_list_field(self, offset: int, type: Type) -> Value | None:
        """What `va_start` puts there in the outermost function. None if nothing more is passed."""
        return None

    # Where allocations lie.

    largest_dense = 1 << 64  # bytes; a larger allocation keeps a log of writes and no planes

    has_objects_at_null = False  # for the address spaces and functions in which that is valid

    @abstractmethod
    def place(self, allocation: Allocation, address_bits: int) -> Term:
        """The address of a new allocation."""

    @abstractmethod
    def vacate(self, allocation: Allocation) -> None:
        """The allocation has ended on every path."""

    def lifetime_starts(self, slot: Allocation) -> None:  # noqa: B027
        """Until now, the slot may have shared its address."""

    @abstractmethod
    def allocations_at(self, address: Term) -> Iterable[Allocation]:
        """At least those that may hold the address."""

    def provenance_of_cast(self, cast: Instruction, address: Term) -> int:
        """Which allocations the result of an `inttoptr` may access."""
        return EXPOSED

    def cast_provenance(self, pointer: Scalar, before: int, after: int, provenance: Term) -> Term:
        """The provenance of an `addrspacecast`'s result, given the one that its target gives."""
        return provenance

    def restores_high_bits(self, allocation: Allocation, provenance: Term, bits: int) -> Term:
        """Whether widening a pointer of that many bits takes the rest from its allocation."""
        return TRUE

    def is_errno(self, access: Access) -> Term:
        return access.count.ule(4) & (not access.allocation.is_defined_here)

    def errno_location(self, is_set: Term) -> Scalar | None:
        """None if the host has no errno. `is_set` says when the library is about to write it."""
        return None

    # What a call without a body does.

    @abstractmethod
    def call_external(self, call: Call) -> Value | None:
        """A call to what has no body and is not built in. None if it moved control itself."""

    def has_body(self, call: Call) -> bool:
        """Whether the callee's definition is the one that runs."""
        return call.callee is not None and bool(call.callee.blocks)

    def is_builtin(self, call: Call) -> bool:
        """Whether the name of a callee without a body says what it does."""
        return True

    def trap(self, call: Call) -> Value | None:
        return self.call_external(call)

    @abstractmethod
    def catches(self, exception: Scalar, type_info: Scalar) -> Term:
        """Whether the personality function finds that a clause's type, not null, matches."""

    @abstractmethod
    def uncaught(self, exception: Scalar) -> None:
        """An exception has left the outermost frame."""

    # What other threads and devices do.

    def fails_spuriously(self) -> Term:
        """Whether a weak `cmpxchg` does: one time in eight, where choices come from a seed."""
        return self.choices.frozen(3, "spurious failure").all()

    def barrier(self, call: Call, threads: tuple[int, ...]) -> None:  # noqa: B027
        """These threads have met at a barrier."""

    has_devices = False  # a volatile access needs no memory

    def volatile(self, access: VolatileAccess, loaded: Bytes | None) -> Bytes | None:
        """The bytes that the access reads, given those that are in memory."""
        return loaded

    @abstractmethod
    def race(self, races: Term, both_write: Term) -> None:
        """The current access races with another thread's, where `races` holds."""

    # What happens at UB, and where the machine is not exact.

    def resolve(self, condition: Term) -> Term:
        """The condition of a stop. A host that follows one path must make it true or false."""
        return condition

    def approximate(self, approximation: Approximation, when: Term) -> None:  # noqa: B027
        """The machine goes on without the exact meaning, where `when` holds."""

    @abstractmethod
    def out_of_range(self, when: Term, reason: str) -> None:
        """The machine cannot represent these executions."""

    @abstractmethod
    def mismatched_call(self, reason: str, is_harmless: bool) -> None:
        """A call has another type than its callee. No real target minds a harmless one."""

    checks_alias_metadata = False
    has_open_inputs = False  # the run covers many inputs, and a counterexample will be run again

    def needs_watching(self, call: Call) -> bool:
        """False if the call is sure to keep to its attributes."""
        return True

    def effects_of(self, call: Call) -> Effect:
        """All that a callee without a body can do, whatever the attributes here say."""
        return Effect.READ | Effect.WRITE | Effect.FREE

    def trusts_declaration(self, call: Call) -> bool:
        """Whether what the declaration of a callee without a body rules out cannot happen."""
        return True

    def must_justify(self, call: Call, index: int | None, attribute: str) -> bool:
        """Whether to hold an argument, or the result, to the strictest reading of an attribute.

        One execution cannot show that an address is captured or that a result is shared.
        """
        return False
