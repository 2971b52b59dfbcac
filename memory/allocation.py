"""One allocated object, and the facts that decide whether an access to it is defined."""

from __future__ import annotations

from dataclasses import dataclass, replace
from operator import sub
from zlib import crc32

from memory.contents import Contents
from semantics.choices import Choices
from semantics.terms import FALSE, TRUE, Term, const, ite
from semantics.terms.cases import by_cases
from semantics.terms.linear import split_constant

PAGE = 4096
SPACE_BITS, FAMILY_BITS = 24, 32
GLOBAL_SPACE, SHARED_SPACE, CONSTANT_SPACE, PRIVATE_SPACE = 1, 3, 4, 5  # the same on both GPUs


_FAMILY_NAMES: dict[int, str] = {}


def family(name: str, align: Term | None = None) -> Term:
    """The `"alloc-family"` of that name. Only a deallocator of the same one may free a block.

    `align` is for one that has to be told the same alignment. A name may end in it, as `name/8`.
    """
    name, _, written = name.partition("/")
    number = crc32(name.encode())
    _FAMILY_NAMES[number] = name
    own = const(FAMILY_BITS, number ^ int(written or 0))
    return own if align is None else own ^ align.resize(FAMILY_BITS)


def name_of_family(own: int) -> str:
    for number, name in _FAMILY_NAMES.items():
        if (align := own ^ number).bit_count() <= 1:
            return f"{name}/{align}" if align else name
    return "other"


ANY_FAMILY = const(FAMILY_BITS, 0)  # where nothing says which allocator made a block
MALLOC = family("malloc")
CHANGING = (
    "alive",
    "in_lifetime",
    "exposed",
    "escaped",
    "escaped_for_write",
    "escaped_by_address",
)


@dataclass(slots=True, eq=False)
class Allocation:
    """Any fact may be a term, since paths merge and the caller's objects may be inputs.

    `kind` is stack, byval, heap, new, mapping, global, function or caller.
    """

    number: Term
    kind: str
    name: str
    base: Term
    size: Term
    space: Term
    contents: Contents
    align: int = 1
    alive: Term = TRUE
    in_lifetime: Term = TRUE  # false for a stack slot outside its lifetime markers
    writable: Term = TRUE
    freeable: Term = FALSE
    family: Term = MALLOC
    has_failed: Term = FALSE  # the allocator gave null in its place
    executable: Term = FALSE
    exposed: Term = FALSE  # by ptrtoint
    # Whether external code has kept a pointer to it, may write through that, and knows its address.
    escaped: Term = FALSE
    escaped_for_write: Term = FALSE
    escaped_by_address: Term = FALSE
    pages: tuple[Term, Term] | None = None  # of a mapping: a bit a page, readable and writable
    mapped: Term | None = None  # of a mapping: a bit for each page that is not unmapped
    is_symbolic: bool = False  # a non-local one whose number may be a term; see `Memory`
    chosen_by: Term = FALSE  # the choice of numbers that led to it, of which none was zero
    is_open_ended: bool = False  # only declared, so the real object may be larger
    made_at: object = None
    freed_at: object = None
    owner: object = None  # the memory that may change this record without copying it

    @property
    def is_local(self) -> bool:
        """Whether the running program made it, so that it is new to the caller."""
        return self.kind not in ("global", "function", "caller")

    @property
    def is_on_stack(self) -> bool:
        return self.kind in ("stack", "byval")

    @property
    def is_defined_here(self) -> bool:
        """Whether the program made it, or the module has its initialiser."""
        return self.is_local or getattr(self.made_at, "initializer", None) is not None

    def copy_for(self, owner: object) -> Allocation:
        return replace(self, contents=self.contents.copy(), owner=owner)

    def merged(self, condition: Term, other: Allocation, choices: Choices) -> Allocation:
        """This where the condition holds, and the other elsewhere."""
        if self.alive is FALSE or other.alive is FALSE:
            contents = (other if self.alive is FALSE else self).contents.copy()
        else:
            contents = self.contents.merged(condition, other.contents, choices)
        result = replace(self, contents=contents, freed_at=self.freed_at or other.freed_at)
        for fact in CHANGING:
            setattr(result, fact, ite(condition, getattr(self, fact), getattr(other, fact)))
        if self.pages and other.pages:
            readable, writable = (
                ite(condition, *two) for two in zip(self.pages, other.pages, strict=True)
            )
            result.pages = readable, writable
        if self.mapped is not None and other.mapped is not None:
            result.mapped = ite(condition, self.mapped, other.mapped)
        return result

    def offset_of(self, address: Term) -> Term:
        """The address may be narrower than this memory's, if it is in a small address space."""
        base = self.base.resize(address.width)
        if self.chosen_by.op != "ite":
            return (address - base).resize(self.base.width)
        step = split_constant(address)[1]
        offset = by_cases(self.chosen_by, [address - step, base], sub, skips_zero=True) + step
        return offset.resize(self.base.width)

    def is_in_bounds(self, address: Term) -> Term:
        """As `inbounds` has it, which allows the address just past the end."""
        if self.is_open_ended:
            return ~self.offset_of(address).sign()
        return self.holds(self.offset_of(address), const(self.size.width, 0))

    def holds(self, offset: Term, count: Term) -> Term:
        """Whether these bytes are in bounds."""
        start = None if offset.value is not None else split_constant(offset)[0]
        if start is None or start.op != "ite":
            return _holds(offset, count, self.size)
        return by_cases(start, [offset, count, self.size], _holds)

    def permits(self, offset: Term, count: Term, writing: bool) -> Term:
        """Whether the pages of a mapping allow the access, which is in bounds and not empty."""
        if self.pages is None:
            return TRUE
        allowed = self.pages[writing]
        width = max(allowed.width + 1, offset.width)
        first, last = (each.udiv(PAGE).zext(width) for each in (offset, offset + count - 1))
        one = TRUE.zext(width)
        touched = (one << last + 1) - (one << first)
        return ~(touched & ~allowed.zext(width)).any()


def _holds(offset: Term, count: Term, size: Term) -> Term:
    start, step = split_constant(offset)
    if start is not None and size.value is None and count.value is not None:
        end = step + count.value
        if size.sign() is FALSE and end < 1 << size.width - 2:
            # The same, in a form that a solver finds easy: all accesses near one unknown
            # offset compare the same two terms with constants.
            return ~start.slt(-step) & ~size.slt(start) & (size - start).uge(end)
    return count.ule(size) & offset.ule(size - count)
