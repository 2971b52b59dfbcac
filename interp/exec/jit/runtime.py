"""The names that compiled code uses: views of the planes, and what is too long to write inline."""

from __future__ import annotations

import math
from array import array
from struct import Struct
from typing import Any

from interp.exec.arena import LINKED, LINKED_WORD, WORD
from interp.exec.jit.reals import divided_by_zero
from interp.exec.plain import Box, Leave, bits_of, float_of
from interp.exec.regions import DORMANT, LIVE, NULL, Origin, ProgramWorld, Region
from interp.machine.outcome import Site
from memory.planes import DATA, FLAGS, FRAGMENT, MASKED, UNWRITTEN, Planes
from memory.provenance import ANYWHERE, EXPOSED, NUMBER_BITS
from semantics.terms import FALSE, TRUE
from semantics.values import POSITION_BITS

# For each size, the formats of a signed integer, an unsigned one and a float.
CODECS = {1: "bB", 2: "hH", 4: "iIf", 8: "qQd"}
# Python compares floats faster than integers as wide as this.
LINKED_REAL = float_of(LINKED_WORD, 64)

_FRAGMENT_WORD = int.from_bytes(bytes([FRAGMENT]) * WORD, "little")
_SIMPLE = bytes([0, UNWRITTEN])  # flags under which no other row counts
_SHORT = 4096  # bytes; for more, numpy is the faster


class Runtime:
    def __init__(self, world: ProgramWorld) -> None:
        self.world, self.arena = world, world.arena
        self.pages, self.size, self.links = self.arena.pages, self.arena.size, self.arena.links
        self.words, self.word_flags = self.arena.data.cast("Q"), self.arena.flags.cast("Q")

    def names(self) -> dict[str, Any]:
        data: Any = self.arena.data
        flags: Any = self.arena.flags
        names = {
            "Box": Box,
            "Leave": Leave,
            "inf": math.inf,
            "nan": math.nan,
            "sqrt": math.sqrt,
            "bits_of": bits_of,
            "float_of": float_of,
            "divided_by_zero": divided_by_zero,
            "pages": self.pages,
            "links": self.links,
            "linked": flags.cast("d"),
            "create": self.world.create,
            "end": self.world.end,
            "single": array("f", [0]),
        }
        for size, formats in CODECS.items():
            names[f"z{size}"] = flags.cast(formats[1])
            for letter, format in zip("sur", formats, strict=False):
                codec, name = Struct(f"<{format}"), f"{letter}{size}"
                names[name] = data.cast(format)
                names[f"get_{name}"], names[f"put_{name}"] = codec.unpack_from, codec.pack_into
        helpers = (
            *(self.get_bytes, self.put_bytes, self.link, self.copy, self.fill, self.expose),
            *(self.exposed_at, self.loaded_at, self.allocate, self.free, self.wake, self.suspend),
        )
        return names | {helper.__name__: helper for helper in helpers}

    def get_bytes(self, at: int, count: int) -> int:
        return int.from_bytes(self.pages[at : at + count], "little")

    def put_bytes(self, at: int, count: int, number: int) -> None:
        self.pages[at : at + count] = number.to_bytes(count, "little")
        self.arena.flags[at : at + count] = bytes(count)

    def link(self, holder: Region, word: int) -> Region:
        """The region of a pointer that the machine stored. It is linked for the next time."""
        flags, address, world = self.word_flags[word], self.words[word], self.world
        if flags == _FRAGMENT_WORD:
            planes, start = self._planes(holder, word * WORD)
            fragments = planes.pointer_plane()[start : start + WORD].tolist()
            origin = fragments[0] >> POSITION_BITS
            if fragments != [origin << POSITION_BITS | position for position in range(WORD)]:
                raise Leave
            region = world.region_of(origin & (1 << NUMBER_BITS) - 1, address)
        elif flags or address and world.machine.settings.provenance != "wildcard":
            raise Leave
        else:
            region = world.region_of(ANYWHERE, address) if address else NULL
        if not region.base <= address <= region.end:
            raise Leave
        if flags or not address:  # integer bytes must stay integer bytes
            self.links[word], self.word_flags[word] = region, LINKED_WORD
        return region

    def copy(self, target: Region, to: int, origin: Region, start: int, count: int) -> None:
        """memmove, of bytes that are known to be in bounds."""
        pages, row = self.pages, self.size
        flags = pages[row + start : row + start + count]
        if special := flags.strip(_SIMPLE):
            present = set(special).difference(_SIMPLE)
            is_in_step = not (to | start | count) % WORD
            if present - {MASKED, LINKED} or LINKED in present and not is_in_step:
                planes, offset = self._planes(target, to)
                choices = self.world.machine.choices
                planes.copy_from(offset, *self._planes(origin, start), count, choices)
                return
            if LINKED in present:
                links, first, shift = self.links, start // WORD, (to - start) // WORD
                words = range(first, first + count // WORD)
                links.update([(word + shift, links[word]) for word in words if word in links])
            if MASKED in present:
                pages.move(2 * row + to, 2 * row + start, count)
                pages.move(3 * row + to, 3 * row + start, count)
        pages[to : to + count] = pages[start : start + count]
        pages[row + to : row + to + count] = flags

    def fill(self, to: int, byte: int, count: int) -> None:
        if count > _SHORT:
            self.arena.rows[DATA, to : to + count] = byte
            self.arena.rows[FLAGS, to : to + count] = 0
        else:
            self.pages[to : to + count] = bytes([byte]) * count
            self.pages[self.size + to : self.size + to + count] = bytes(count)

    def expose(self, region: Region) -> None:
        if region.origin is not None:
            region.exposed = True
            if region.allocation is not None:
                region.allocation.exposed = TRUE

    def exposed_at(self, address: int) -> Region:
        return self.world.region_of(EXPOSED, address) if address else NULL

    def loaded_at(self, address: int) -> Region:
        world = self.world
        return world.region_of(world.reach_of_loaded(address), address) if address else NULL

    def allocate(self, origin: Origin, size: int, zero: bool) -> Region:
        world = self.world
        region = world.create(origin, size, world.pool_for(origin, size))
        if zero:
            world.zero(region)
        return region

    def free(self, region: Region, address: int, kind: str, site: Site) -> None:
        origin = region.origin
        if origin and origin.kind == kind and address == region.base and region.status == LIVE:
            self.world.end(region, site)
        elif address:
            raise Leave

    def wake(self, region: Region) -> None:
        """Starts the lifetime of a stack slot."""
        region.status = LIVE
        region.open(region.end, region.end)
        self.world.erase(region)
        if region.allocation is not None:
            region.allocation.in_lifetime = TRUE

    def suspend(self, region: Region, site: Site | None) -> None:
        region.status, region.freed_at = DORMANT, site
        region.open(0, 0)
        if region.allocation is not None:
            region.allocation.in_lifetime, region.allocation.freed_at = FALSE, site

    def _planes(self, region: Region, address: int) -> tuple[Planes, int]:
        """The machine's planes for a region or its twin, and the offset of an address in them."""
        owner = region if region.origin is not None else self.world.by_base[region.base]
        planes = (owner.allocation or self.world.publish(owner)).contents.planes
        assert planes is not None
        return planes, address - owner.base
