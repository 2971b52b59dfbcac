"""The caller's allocations. A block is one of them, named by a byte that may be a term."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, count
from typing import Any

from interp.check.inputs.spaces import Windows
from interp.check.inputs.unknowns import EITHER, RARELY, Unknowns
from memory.allocation import FAMILY_BITS, MALLOC, SPACE_BITS, Allocation, family
from memory.contents import Contents, Place, blank
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.terms import FALSE, TRUE, Assignment, Term, all_of, any_of, const, implies, ite

SIZE, ADDRESS = "size of block", "address of block"
_SIZES = (256,) * 8 + (1 << 13, 0, 1, 2, 4, 8)
_NUDGES = (0,) * 10 + (16, 16, 1, 2, 4, 8)
_SPACES = (1, 3, 5, 4)
_MOST_ARMS = 48  # a larger choice between blocks is described as one block


_FACTS = (
    "base",
    "size",
    "space",
    "alive",
    "writable",
    "freeable",
    "family",
    "executable",
    "exposed",
)
_FAMILIES = (0, 0, MALLOC.ones, family("_Znwm").ones)
_USUAL_ERRNO = 54  # a block that no global has


class Caller:
    """Both sides of a check share one. Each fact is a table by block; block 0 is no allocation."""

    def __init__(self, unknowns: Unknowns, address_bits: int, windows: Windows) -> None:
        self.unknowns, self.address_bits, self.windows = unknowns, address_bits, windows
        self.offset_bits = max(64, address_bits)
        self.shift = max(min(16, address_bits - CALLER_BITS), 0)
        self.fixed: dict[int, Allocation] = {}  # globals, functions and the user's own buffers
        self.open_ended: set[int] = set()  # declarations, whose definitions may be larger
        self.private: set[int] = set()  # globals that no other code has a pointer to
        self.sealed: set[int] = set()  # those of them that no call back into the module changes
        self.is_exact = False  # external code accesses some bytes of some blocks, not all of each
        self.has_usual_bases = True  # which help sampling, and hinder a solver
        self.names: dict[int, str] = {}
        self.taken: set[str] = set()  # names that no other block may have
        self.blocks: dict[Term | int, tuple[Term, Allocation]] = {}
        self._choices: dict[Term, Allocation] = {}
        self._owners: dict[Term, Term] = {}
        self._separation = (0, 0), TRUE  # as it was for that many blocks and owners

    def describe(self, number: Term) -> Allocation:
        """A record of its own, for one path to add its contents and its changes to."""
        known = -1 if number.value is None else number.value
        fixed = self.fixed.get(known)
        name = fixed.name if fixed else self.name_of(known) if known > 0 else "the caller's memory"
        facts = self.facts(number.trunc(CALLER_BITS))
        return replace(facts, number=number, kind=fixed.kind if fixed else "caller", name=name)

    @property
    def errno(self) -> Term:
        """The number of the allocation that starts with errno. The module does not define it."""
        block = self.unknowns.get("block of errno", CALLER_BITS, (), (_USUAL_ERRNO, 1, 255))
        is_own = any_of(block.eq(n) for n, each in self.fixed.items() if each.is_defined_here)
        return ite(is_own | block.eq(0), const(CALLER_BITS, _USUAL_ERRNO), block).zext(NUMBER_BITS)

    def is_errno(self, place: Place) -> Term:
        return place.number.eq(self.errno) & place.offset.ult(4)

    def public(self, block: Term) -> Term:
        """The block that a pointer from other code names. Private ones have the highest numbers."""
        return ite(is_among(block, self.private), const(block.width, 0), block)

    def name(self, block: Term, name: str) -> None:
        """A buffer takes the name of the first parameter that points to it.

        In the notation a name that starts with `@` is a global's, so no buffer takes one.
        """
        if block.value and not name.startswith("%@") and name not in self.names.values():
            self.names.setdefault(block.value, name)

    def name_of(self, block: int) -> str:
        if block in self.fixed:
            return self.fixed[block].name
        if block not in self.names:
            unused = (f"%other{number or ''}" for number in count())
            self.names[block] = next(
                n for n in unused if n not in {*self.taken, *self.names.values()}
            )
        return self.names[block]

    def facts(self, block: Term) -> Allocation:
        if block in self._choices or block.op == "ite" and _has_few_arms(block):
            if block not in self._choices:
                condition, first, second = block.args
                yes, no = self.facts(first), self.facts(second)
                either = {n: ite(condition, getattr(yes, n), getattr(no, n)) for n in _FACTS}
                self._choices[block] = _record(block, either)
            return self._choices[block]
        key = block if block.value is None else block.value
        if key not in self.blocks:
            self.blocks[key] = block, self._look_up(block)
        return self.blocks[key][1]

    def usual_base(self, block: Term) -> Term:
        """Where a block lies unless it is nudged. These are apart, and aligned as in `run`."""
        width = self.address_bits
        return block.resize(width) << self.shift | block.any().zext(width) << min(4, self.shift)

    def origin(self, block: Term) -> Term:
        """What the tables' addresses in a block are counted from."""
        return self.usual_base(block) if self.has_usual_bases else const(self.address_bits, 0)

    def from_usual_bases(self, found: Assignment) -> Assignment:
        """The same addresses, for a caller that has usual bases."""
        found, addresses = found.copy(), found.tables.get(ADDRESS, {}).items()
        found.tables[ADDRESS] = {
            key: base ^ self.usual_base(const(CALLER_BITS, key[0])).ones for key, base in addresses
        }
        return found

    def owner(self, address: Term) -> Term:
        """The block that an address lies in, if there is one."""
        bits, address = address.width, address.resize(self.offset_bits)
        if bits in self.windows.bits.values():
            address |= self._window(bits)
        usual = address.extract(self.shift, CALLER_BITS)
        block = usual ^ self.unknowns.get("block at address", CALLER_BITS, [address], (0,))
        return self._owners.setdefault(address, block)

    def validity(self) -> Term:
        """What is true of each block alone."""
        return all_of(
            implies(block.any(), self._fits(block, facts)) for block, facts in self.blocks.values()
        )

    def _fits(self, block: Term, facts: Allocation) -> Term:
        may_be_null = FALSE
        if self.windows.null_is_valid:  # but never for a global of address space 0
            usual = (n for n, each in self.fixed.items() if not getattr(each.made_at, "space", 0))
            may_be_null = ~any_of(map(block.eq, usual))
        is_placed = fits(facts.base, facts.size, self.address_bits, may_be_null)
        return is_placed & self._near(facts, may_be_null)

    def _near(self, facts: Allocation, may_be_null: Term) -> Term:
        """Narrow pointers reach all of it, and tell it from every other block that they reach."""
        conditions = []
        for space, bits in self.windows.bits.items():
            low = facts.base & (1 << bits) - 1
            inside = (facts.base ^ low).eq(self._window(bits)) & fits(
                low, facts.size, bits, may_be_null
            )
            inside &= facts.size.ult(1 << bits - 1)
            conditions.append(inside if space is None else implies(facts.space.eq(space), inside))
        return all_of(conditions)

    def _window(self, bits: int) -> Term:
        """What a narrow address leaves out."""
        if self.windows.are_low:
            return const(self.offset_bits, 0)
        return self.unknowns.get(f"window of {bits} bits", self.offset_bits, (), (0,)) << bits

    def separation(self) -> Term:
        """What is true between blocks. Most proofs do without it."""
        if self._separation[0] != (counts := (len(self.blocks), len(self._owners))):
            self._separation = counts, self._separate()
        return self._separation[1]

    def _separate(self) -> Term:
        live = self.live()
        # An object of no bytes may lie anywhere.
        distinct = [(alive & (e.size.any() | e.executable), block, e) for alive, block, e in live]
        apart = [
            implies(here & there & block.ne(other), disjoint(a.base, a.size, b.base, b.size))
            for (here, block, a), (there, other, b) in combinations(distinct, 2)
        ]
        owned = [
            implies(alive & (address - facts.base).ult(facts.size), owner.eq(block))
            for address, owner in self._owners.items()
            for alive, block, facts in live
        ]
        return all_of(apart + owned)

    def live(self) -> list[tuple[Term, Term, Allocation]]:
        return [(block.any() & facts.alive, block, facts) for block, facts in self.blocks.values()]

    def _look_up(self, block: Term) -> Allocation:
        get, width, key = self.unknowns.get, self.address_bits, [block]
        base = self.origin(block) ^ get(ADDRESS, width, key, _NUDGES)
        alive = ~get("block is freed", 1, key, RARELY)
        facts = {
            "size": get(SIZE, width - 1, key, _SIZES).zext(self.offset_bits),
            "space": get("space of block", SPACE_BITS, key, _SPACES),
            "alive": alive,
            "writable": ~get("block is read-only", 1, key, RARELY),
            "freeable": get("block is on the heap", 1, key, EITHER),
            "family": get("family of block", FAMILY_BITS, key, _FAMILIES),
            "executable": alive & get("block is code", 1, key, EITHER),
            "exposed": get("block is exposed", 1, key, EITHER),
        }
        loose = const(self.offset_bits, 0)
        for number, fixed in self.fixed.items():
            if (is_it := block.eq(number)) is not FALSE:
                loose = ite(is_it, const(self.offset_bits, fixed.align - 1), loose)
                known = {n: getattr(fixed, n) for n in ("size", "space", "writable", "executable")}
                known |= {"alive": TRUE, "freeable": FALSE}
                known |= {"exposed": FALSE} if number in self.private else {}
                if number in self.open_ended:
                    more = get("more bytes", min(32, width - 3), key, (0, 64))
                    known["size"] += more.zext(self.offset_bits)
                facts |= {name: ite(is_it, fact, facts[name]) for name, fact in known.items()}
        return _record(block, facts | {"base": base.zext(self.offset_bits) & ~loose})


def _record(block: Term, facts: dict[str, Any]) -> Allocation:
    return Allocation(block.zext(NUMBER_BITS), "caller", "", contents=Contents(blank), **facts)


def is_among(number: Term, highest: set[int]) -> Term:
    """Whether it is one of these blocks, above which there is none."""
    return number.uge(min(highest)) if highest else FALSE


def _has_few_arms(choice: Term) -> bool:
    found = [choice]
    for term in found:
        if term.op == "ite":
            found += [arm for arm in term.args[1:] if arm.value is None and arm not in found]
        if len(found) > _MOST_ARMS:
            return False
    return True


def fits(base: Term, size: Term, address_bits: int, may_be_null: Term = FALSE) -> Term:
    """Not at null, and with an address for its end."""
    return (base.any() | may_be_null) & size.ule(~base & (1 << address_bits) - 1)


def disjoint(base: Term, size: Term, other_base: Term, other_size: Term) -> Term:
    """A function has no bytes, but has its address to itself."""
    return (other_base - base).uge(size) & (base - other_base).uge(other_size) & base.ne(other_base)
