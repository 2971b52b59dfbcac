"""Origins as chains of links, in memory that native code shares. `native/origins.ll` does the same.

An origin is the number of its last link. A link says at which site a value came to be in a state,
or was carried in it, and names the link before. No chain has a link twice, so a loop adds no more.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interp.exec.arena import NOT_DEFINED, WORD, Arena, Pages
from interp.ir import Function, Instruction
from interp.machine.outcome import Site
from memory.planes import FLAGS, MASKED, POISON, SYMBOLIC

# The states, of which a later one is the likelier cause. Only a pointer comes from ALLOCATED.
IS_DEFINED, IS_ALLOCATED, IS_UNWRITTEN, IS_UNDEF, IS_PARTLY_POISON, IS_POISON = range(6)
# Set in an origin that was picked from several with different roots. One that lost is its rival.
IS_MIXED = 1 << 31
LINK_MASK = IS_MIXED - 1
# A link's key is its site, its state and the origin before it.
SITE_SHIFT, STATE_SHIFT, STATE_MASK = 36, 32, 15
SLOT_BITS = 20
SLOT_MASK, MOST_LINKS = (1 << SLOT_BITS) - 1, 1 << SLOT_BITS - 1
MOST_CARRIED, MOST_ROOTS = MOST_LINKS // 2, MOST_LINKS - 1  # slots in use, for one more to be made
HASH = 0x9E3779B97F4A7C15

# In words. CALL_SITE and PASSED_ORIGINS go with the arguments of a native call.
LINK_COUNT, SLOT_COUNT, LAST_RIVAL, CALL_SITE, PASSED_ORIGINS = range(5)
KEYS = 128
ROOTS, RIVALS, SLOTS = (KEYS + MOST_LINKS * at for at in (1, 2, 3))  # a slot is a key and its link
BYTE_ORIGINS = SLOTS + (2 << SLOT_BITS)  # half a word for each byte of the arena


class Link(NamedTuple):
    site: Site
    state: int
    before: int
    rival: int  # the root of other bits, if `before` was mixed


class Links:
    def __init__(self, arena: Arena) -> None:
        self.arena, self.pages = arena, Pages(WORD * BYTE_ORIGINS + 4 * arena.size)
        self.words = self.pages.words
        self.words[LINK_COUNT] = 1
        self.of_bytes = self.pages.array[WORD * BYTE_ORIGINS :].view(np.uint32)
        self._sites: list[Site] = []
        self._numbers: dict[tuple[Function, Instruction | None], int] = {}

    def __getitem__(self, origin: int) -> Link:
        key = self.words[KEYS + (origin & LINK_MASK)]
        state, site = key >> STATE_SHIFT & STATE_MASK, self._sites[(key >> SITE_SHIFT) - 1]
        return Link(site, state, key & LINK_MASK, self.rival(key, RIVALS + (origin & LINK_MASK)))

    def __iter__(self) -> Iterator[Link]:
        """In the order in which they were made, from number 1."""
        return map(self.__getitem__, range(1, self.words[LINK_COUNT]))

    def rival(self, origin: int, at: int = LAST_RIVAL) -> int:
        return self.words[at] if origin & IS_MIXED else 0

    def site(self, function: Function, instruction: Instruction | None) -> int:
        if (number := self._numbers.get((function, instruction))) is None:
            self._sites.append(Site(function, instruction))
            number = self._numbers[function, instruction] = len(self._sites)
        return number

    def state(self, origin: int) -> int:
        return self.words[KEYS + (origin & LINK_MASK)] >> STATE_SHIFT & STATE_MASK

    def link(self, site: int, state: int, before: int) -> int:
        """When there is no more room it gives `before`, so a chain keeps at least its root."""
        words, key = self.words, site << SITE_SHIFT | state << STATE_SHIFT | before
        slot = (key * HASH & (1 << 64) - 1) >> 64 - SLOT_BITS
        while found := words[SLOTS + 2 * slot]:
            if found == key:
                return words[SLOTS + 2 * slot + 1]
            slot = slot + 1 & SLOT_MASK
        link = before = before & LINK_MASK
        if words[SLOT_COUNT] >= (MOST_CARRIED if before else MOST_ROOTS):
            return before
        while link and words[KEYS + link] >> STATE_SHIFT != key >> STATE_SHIFT:
            link = words[KEYS + link] & LINK_MASK
        if not link:
            link = words[LINK_COUNT]
            words[LINK_COUNT], words[KEYS + link] = link + 1, key
            words[ROOTS + link] = words[ROOTS + before] or link
            words[RIVALS + link] = words[LAST_RIVAL]
        words[SLOT_COUNT] += 1
        words[SLOTS + 2 * slot], words[SLOTS + 2 * slot + 1] = key, link
        return link

    def derive(self, site: int, state: int, before: int) -> int:
        """For a result in that state. It needs a link only where something changes."""
        is_same = state == self.state(before) and not before & IS_MIXED
        return before if is_same else self.link(site, state, before)

    def pick(self, one: int, other: int) -> int:
        """The likelier cause of two."""
        if not one or not other:
            return one or other
        mine, theirs = self.state(one), self.state(other)
        roots = [self.words[ROOTS + (each & LINK_MASK)] for each in (one, other)]
        if mine < IS_PARTLY_POISON <= theirs or theirs < IS_PARTLY_POISON <= mine:
            return one if mine > theirs else other  # poison spreads, whatever the rest is
        if roots[0] != roots[1]:
            self.words[LAST_RIVAL] = roots[theirs <= mine]
        mixed = IS_MIXED if roots[0] != roots[1] else (one | other) & IS_MIXED
        return (other if theirs > mine else one) | mixed

    def each_at(self, address: int, count: int) -> list[int]:
        """Those of these bytes, with 0 for one that is defined."""
        found: list[int] = (
            self.of_bytes[address : address + count] * self._flawed(address, count)
        ).tolist()
        return found

    def stored(self, address: int, count: int, site: int, before: int) -> None:
        """After these bytes were written."""
        rows = self.arena.rows[:, address : address + count]
        if (flags := np.bitwise_or.reduce(rows[FLAGS])) & NOT_DEFINED:
            state = IS_UNDEF if flags & (MASKED | SYMBOLIC) else IS_UNWRITTEN
            is_known = flags & SYMBOLIC and self.state(before) >= IS_PARTLY_POISON
            if is_known or rows[POISON][rows[FLAGS] & MASKED != 0].any():
                state = IS_POISON
            self.of_bytes[address : address + count] = self.link(site, state, before)

    def copied(self, to: int, source: int, count: int, site: int) -> None:
        """After these bytes were."""
        if (flawed := self._flawed(to, count)).any():
            old, places = np.unique(
                self.of_bytes[source : source + count][flawed], return_inverse=True
            )
            new = [self.link(site, self.state(each) or IS_UNDEF, each) for each in old.tolist()]
            self.of_bytes[to : to + count][flawed] = np.array(new, np.uint32)[places]

    def _flawed(self, address: int, count: int) -> np.ndarray:
        return (self.arena.rows[FLAGS, address : address + count] & NOT_DEFINED).astype(bool)
