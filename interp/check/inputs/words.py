"""The caller's memory a word at a time: an over-approximation that makes proofs cheap.

Each length of read has tables of its own, which need not agree with those of any other read. Every
real memory gives such tables, so what holds for all of them holds. A solution may be no real
memory, so it refutes nothing until it has been turned into bytes and run.
"""

from __future__ import annotations

from dataclasses import dataclass

from interp.check.inputs.arbitrary import MASKS, TWISTS, Arbitrary, Key, Redirect, Seen
from interp.check.inputs.caller import Caller
from interp.check.inputs.unknowns import OFFSETS, POINTS_TO
from interp.machine.machine import Machine
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.bytes import fragments_of, join_bytes
from semantics.models import AllowedInputs
from semantics.terms import Assignment, Term, concat, const, ite, postorder
from semantics.terms.assignment import trace
from semantics.values import POSITION_BITS, PROVENANCE_BITS, Bytes

WORD = 8
_POINTEES = (0, 0, 9, 9, 1, 1, 2)
_FLAGS = (0,) * 15 + (1, -1)


@dataclass(frozen=True, slots=True)
class Word:
    """What one read finds, and the bits that each use of it chooses anew."""

    name: str
    key: Key  # the last part is the offset
    data: Bytes
    undefined: Term

    def terms(self) -> list[Term]:
        data = self.data
        planes = data.bits, data.poison, data.unwritten, self.undefined
        return [*self.key, *planes, *fragments_of(data)]


class ArbitraryWords(Arbitrary):
    def __init__(
        self,
        machine: Machine,
        caller: Caller,
        classes: frozenset[str],
        seen: Seen,
        allowed: AllowedInputs,
    ) -> None:
        super().__init__(machine, caller, classes, seen, allowed)
        self.word = WORD  # a longer read is made of several
        self.words: list[Word] = []
        self._known: dict[tuple[object, ...], Word] = {}

    def bytes(
        self,
        name: str,
        key: Key,
        offset: Term,
        length: int,
        redirect: Redirect | None = None,
        in_memory: bool = True,
    ) -> Bytes:
        if not in_memory:
            return super().bytes(name, key, offset, length, redirect, in_memory)
        parts = []
        for at in range(0, length, self.word):
            start, count = [*key, offset + at], min(self.word, length - at)
            place = name, count, redirect, *(t if t.value is None else t.value for t in start)
            if place not in self._known:
                self._known[place] = self._word(name, start, count, redirect)
                self.words.append(self._known[place])
            data, undefined = self._known[place].data, self._known[place].undefined
            bits = self._with_undef(data.bits, undefined)
            parts.append(Bytes(bits, data.poison, data.unwritten, data.fragments))
        return join_bytes(parts)

    def _word(self, table: str, key: Key, length: int, redirect: Redirect | None) -> Word:
        name, width = f"{table} in {length} bytes", 8 * length

        def plane(kind: str, is_bitwise: bool) -> Term:
            if is_bitwise:
                return self._state(kind, name, width, key, MASKS)
            flags = self._state(kind, name, length, key, _FLAGS)
            return concat([flags.extract(at, 1).sext(8) for at in range(length)])

        allowed, undefined = self.allowed, plane("undef", True)
        unwritten = plane("uninit", False) if allowed.never_written else const(width, 0)
        poison = const(width, 0)
        if allowed.poison_in_memory:
            poison = (
                plane("poison", allowed.partial_poison or self.seen.cumulation is not None)
                & ~unwritten
            )
        bits, fragments = self.get(name, width, key, OFFSETS if length == WORD else None), None
        if self._allows("pointers"):
            # As for bytes, the twists are zero in a whole pointer, so that sampling finds one.
            hint = _POINTEES if length == WORD else (0,)
            block = self.get(f"{name} {POINTS_TO}", CALLER_BITS, key, hint)
            twists = self.get(f"{name} block twist", CALLER_BITS * length, key, TWISTS)
            positions = self.get(f"{name} position twist", POSITION_BITS * length, key, TWISTS)
            if length == WORD:
                bits ^= self.caller.origin(block).resize(width)
            parts, data = [], []
            for at in range(length):
                number = block ^ twists.extract(at * CALLER_BITS, CALLER_BITS) if at else block
                position = positions.extract(at * POSITION_BITS, POSITION_BITS) ^ at
                number, byte = self.caller.public(number).zext(NUMBER_BITS), bits.extract(8 * at, 8)
                if redirect is not None:
                    local, address = redirect(f"{name} {at}", key)
                    is_whole = ~(unwritten | poison | undefined).extract(8 * at, 8).any()
                    number = ite(local.any() & is_whole, local, number)
                    own = address.lshr(position.zext(address.width) << 3).trunc(8)
                    byte = ite(local.any() & is_whole, own, byte)
                parts.append(concat([position, number.zext(PROVENANCE_BITS)]))
                data.append(byte)
            bits, fragments = bits if redirect is None else concat(data), tuple(parts)
        return Word(table, key, Bytes(bits, poison, unwritten, fragments), undefined)


def as_real_memory(found: Assignment, words: list[Word], caller: Caller) -> Assignment:
    """The tables of `Arbitrary` that hold these words. Where words disagree, the first wins."""
    values = trace(postorder(term for word in words for term in word.terms()), found.look_up)
    real = found.copy()

    def settle(name: str, key: tuple[int, ...], value: int) -> int:
        return real.tables.setdefault(name, {}).setdefault(key, value)

    for word in words:
        *table, start = (values[each] for each in word.key)
        data, name = word.data, word.name
        planes = [values[each] for each in (data.bits, data.poison, data.unwritten, word.undefined)]
        fragments = [values[each] for each in fragments_of(data)]
        if not any(planes) and not any(each >> POSITION_BITS for each in fragments):
            continue
        for at, fragment in enumerate(fragments):
            offset = start + at & word.key[-1].mask
            key = (*table, offset)
            bits, poison, unwritten, undefined = (plane >> 8 * at & 0xFF for plane in planes)
            block, position = divmod(fragment, 1 << POSITION_BITS)
            block &= (1 << CALLER_BITS) - 1
            usual = settle(f"{name} {POINTS_TO}", (*table, offset // WORD), block)
            settle(f"{name} block twist", key, block ^ usual)
            settle(f"{name} position twist", key, position ^ offset % WORD if block else 0)
            lift = caller.usual_base(const(CALLER_BITS, block)).ones >> 8 * position & 0xFF
            settle(name, key, bits ^ lift)
            settle(f"{name} uninit", key, unwritten & 1)
            settle(f"{name} undef", key, undefined)
            settle(f"{name} poison", key, int(poison != 0))
            settle(f"{name} mask of poison", key, poison)
    return real
