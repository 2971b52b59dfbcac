"""Based-on tags, in a table that native code shares. `native/tracker.ll` makes them likewise.

A tag is an index and two bits, by which native code knows when it has to look the tag up. Its
entry names the nearest tag that it is based on and whose call had not ended when it was made.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from interp.exec.arena import WORD, Pages
from memory.based_on import BasedOnTag, BasedOnTags
from memory.cases import possible_values
from memory.provenance import NUMBER_BITS, TAG_BITS, tag_in, with_tag
from semantics.errors import LimitReached, Unsupported
from semantics.terms import FALSE, TRUE, Term, const
from semantics.values import Scalar

# A restricted tag may forbid an access. A watched one is based on one that a `Scope` follows.
WATCHED, RESTRICTED = 1 << TAG_BITS - 1, 1 << TAG_BITS - 2
INDEX_MASK, TAG_MASK = RESTRICTED - 1, (1 << TAG_BITS) - 1
LEVELS = 4096  # of the tracker. Each has an index for a tag that does not outlast its call.

# The flags of an entry, above its parent and below its level. A free one is 0.
NO_READ, NO_WRITE, READ_ONLY, IN_FORCE, IS_TAKEN, IS_PINNED = (1 << bit for bit in range(32, 38))
REVOKED, LEVEL_SHIFT = NO_READ | NO_WRITE, 40
# The words before the entries. The first is the entry of no tag.
NEXT_INDEX, INDEX_END = -1, -2
_HEADER = 2


class SharedTags(BasedOnTags):
    """`height` is the tracker's, since no tag has a lower level than one that it is based on."""

    def __init__(self, height: memoryview) -> None:
        super().__init__()
        self._pages, self._height = Pages(WORD * (_HEADER + INDEX_MASK + 1)), height
        self._words, self.entries = self._pages.words, self._pages.words[_HEADER:]
        self.address = self._pages.address + WORD * _HEADER
        self._words[_HEADER + NEXT_INDEX] = LEVELS + 1
        self._words[_HEADER + INDEX_END] = INDEX_MASK
        self.has_revoked = True  # native code may have

    @property
    def are_used_up(self) -> bool:
        return self._words[_HEADER + NEXT_INDEX] + LEVELS >= self._words[_HEADER + INDEX_END]

    def make(self, parent: int, flags: int, kind: int, index: int = 0, apart_from: int = 0) -> int:
        """A tag based on `parent`. `kind` has the bits that it needs whatever its parent is."""
        entries = self.entries
        while parent and (not entries[parent & INDEX_MASK] & IN_FORCE or parent == apart_from):
            flags |= entries[parent & INDEX_MASK] & REVOKED
            parent = entries[parent & INDEX_MASK] & TAG_MASK
        if not index:
            index, end = (self._words[_HEADER + each] for each in (NEXT_INDEX, INDEX_END))
            while index < end and entries[index]:
                index += 1
            if index == end:
                raise LimitReached(f"more than {end} pointers were passed with attributes")
            self._words[_HEADER + NEXT_INDEX] = index + 1
        level = self._height[0] << LEVEL_SHIFT
        entries[index] = parent | flags | IN_FORCE | IS_TAKEN | IS_PINNED | level
        return index | kind | parent & ~INDEX_MASK | RESTRICTED * bool(flags & REVOKED)

    def end(self, tag: int, revoked: int = 0) -> None:
        index = tag & INDEX_MASK
        self.entries[index] = self.entries[index] & ~(IN_FORCE | READ_ONLY) | revoked

    def pin(self, tag: int) -> None:
        """The machine has seen it, and may keep it where `collect` does not look."""
        self.entries[tag & INDEX_MASK] |= IS_PINNED

    def collect(self, holders: list[NDArray[np.uint64]]) -> None:
        """Frees the entries that no provenance among these words leads to."""
        end = self._words[_HEADER + INDEX_END]
        entries = self._pages.array.view(np.uint64)[_HEADER : _HEADER + end + 1]
        is_kept = entries & np.uint64(IN_FORCE | IS_PINNED) != 0
        is_kept[: LEVELS + 1] = True
        for words in holders:
            is_kept[np.minimum(words >> np.uint64(NUMBER_BITS) & np.uint64(INDEX_MASK), end)] = True
        parents = np.flatnonzero(is_kept)
        while len(parents):
            parents = (entries[parents] & np.uint64(INDEX_MASK)).astype(np.intp)
            parents = parents[~is_kept[parents]]
            is_kept[parents] = True
        entries[~is_kept] = 0
        if np.count_nonzero(is_kept) > end - (end - LEVELS) // 8:
            raise LimitReached(f"about {end} pointers are kept that were passed with attributes")
        self._words[_HEADER + NEXT_INDEX] = LEVELS + 1

    def derive(
        self, pointer: Scalar, floor: Term | None = None, apart_from: int = 0
    ) -> tuple[Scalar, int]:
        assert pointer.provenance is not None and floor is None
        parent = tag_in(pointer.provenance).value or 0  # an undef choice is based on neither
        tag = self.make(parent, 0, WATCHED | RESTRICTED, apart_from=apart_from)
        provenance = with_tag(pointer.provenance, const(TAG_BITS, tag))
        return Scalar(pointer.bits, pointer.poison, provenance), tag

    def forget(self, number: int) -> None:
        self.end(number)

    def revoke(self, number: int, reading: Term, writing: Term) -> None:
        if reading.value is None or writing.value is None:
            raise Unsupported("a capture that depends on undef")
        self.end(number, NO_READ * reading.value | NO_WRITE * writing.value)

    def is_revoked(self, provenance: Term, writing: bool) -> Term:
        if provenance.value is None:
            return super().is_revoked(provenance, writing)
        flag = NO_WRITE if writing else NO_READ
        for each in self._ancestry(provenance.value >> NUMBER_BITS & TAG_MASK):
            if self.entries[each & INDEX_MASK] & flag:
                return TRUE
        return FALSE

    def is_based_on(self, provenance: Term, number: int) -> Term:
        if provenance.value is None:
            return super().is_based_on(provenance, number)
        is_based = number in self._ancestry(provenance.value >> NUMBER_BITS & TAG_MASK)
        return TRUE if is_based else FALSE

    def _ancestry(self, tag: int) -> Iterator[int]:
        while tag:
            yield tag
            tag = self.entries[tag & INDEX_MASK] & TAG_MASK

    def _cases(self, provenance: Term) -> list[tuple[Term, int, BasedOnTag]]:
        """For an undef choice between pointers, which is rare enough to copy their entries."""
        self._tags = {}
        for value, unknown in possible_values(tag_in(provenance)):
            for each in () if unknown else self._ancestry(value):
                entry = self.entries[each & INDEX_MASK]
                based_on = dict.fromkeys(self._ancestry(entry & TAG_MASK), TRUE)
                revoked = TRUE & bool(entry & NO_READ), TRUE & bool(entry & NO_WRITE)
                self._tags[each] = BasedOnTag(based_on, None, revoked)
        return super()._cases(provenance)
