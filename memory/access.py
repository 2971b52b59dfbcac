"""An access to one allocation, and when it is undefined behaviour."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memory.allocation import ANY_FAMILY, Allocation
from memory.contents import AliasClass, Place
from memory.footprint import Extent
from memory.memory import Memory
from memory.provenance import is_wildcard, number_in, tag_in
from semantics.terms import TRUE, Term, any_of, const

# A condition under which an operation is UB, and the rest of a sentence that says why.
Fault = tuple[Term, str]


@dataclass(frozen=True, slots=True)
class Access:
    """The part of an access that falls on one allocation, where `when` holds."""

    when: Term
    allocation: Allocation
    offset: Term
    count: Term
    provenance: Term
    writing: bool
    align: int = 1
    atomic: bool = False
    volatile: bool = False
    is_external: bool = False  # made by code without a body, somewhere in these bytes
    frees: bool = False
    alias_class: AliasClass | None = None

    def place(self, count: int) -> Place:
        return Place(self.allocation.number, self.offset, count, self.align, self.alias_class)

    def extent(self, when: Term) -> Extent:
        return Extent(self.when & when, self.allocation.number, self.offset, self.count)

    def in_memory(self, memory: Memory, when: Term = TRUE) -> Access:
        """The same bytes as that memory has them now, where `when` holds too."""
        return replace(self, allocation=memory.current(self.allocation), when=self.when & when)

    @property
    def is_wildcard(self) -> Term:
        return is_wildcard(number_in(self.provenance))

    @property
    def is_untagged(self) -> Term:
        """Whether the pointer is based on no parameter, as when external code gave it."""
        return tag_in(self.provenance).eq(0)

    def faults(self, space: int = 0) -> Iterator[Fault]:
        """`space` is the address space that the allocation must be in, or 0 for any."""
        allocation = self.allocation
        if allocation.alive is not TRUE:
            ended = "whose frame has ended" if allocation.is_on_stack else "that was freed"
            yield ~allocation.alive, f"is to an allocation {ended}"
        yield ~allocation.holds(self.offset, self.count), "is out of bounds"
        if self.writing:
            yield ~allocation.writable, "writes to read-only memory"
            yield ~allocation.in_lifetime, "writes to a stack slot outside its lifetime"
        if allocation.pages is not None:
            allowed = allocation.permits(self.offset, self.count, self.writing)
            yield ~allowed, "is to a page whose protection forbids it"
        if space:
            reason = f"goes through address space {space}, which the object is not in"
            yield allocation.space.ne(space), reason

    def is_valid(self, space: int = 0) -> Term:
        return ~any_of([fault for fault, _ in self.faults(space)])


def whole(allocation: Allocation, when: Term, provenance: Term, writing: bool) -> Access:
    """An access to all the bytes of an allocation."""
    start = const(allocation.size.width, 0)
    return Access(when, allocation, start, allocation.size, provenance, writing)


def faults_of_free(
    allocation: Allocation, address: Term, family: Term = ANY_FAMILY, size: Term | None = None
) -> Iterator[Fault]:
    """`family` is that of the deallocator, and `size` is what it is told of the block."""
    yield ~allocation.alive, "memory that was already freed"
    yield ~allocation.freeable, "memory that is not on the heap"
    is_other = allocation.family.ne(family) & allocation.family.any() & family.any()
    yield is_other, "memory from another allocator, or with another alignment"
    yield allocation.offset_of(address).any(), "a pointer that is not its allocation's start"
    if size is not None:
        yield (
            allocation.size.ne(size.resize(allocation.size.width)),
            "another size than the block's",
        )
