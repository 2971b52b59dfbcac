"""Values and bytes that the caller or unknown code may supply, within the input classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from interp.check.inputs.caller import Caller
from interp.check.inputs.cumulation import Cumulation
from interp.check.inputs.spaces import stored_pointer_size, with_callers_bounds
from interp.check.inputs.unknowns import OFFSETS, POINTS_TO, RARELY, SOMETIMES
from interp.machine.machine import Machine
from interp.machine.pointers import is_capability, make_pointer
from memory.provenance import CALLER_BITS, CAPABILITY_TAG, NUMBER_BITS
from semantics.bytes import join_bytes, narrow_mask
from semantics.encoding import build, leaf_of
from semantics.models import AllowedInputs
from semantics.terms import FALSE, Term, concat, const, ite
from semantics.types import ByteType, PointerType, Type
from semantics.values import NO_FRAGMENT, POSITION_BITS, PROVENANCE_BITS, Bytes, Scalar, Value

Key = Sequence[Term]
# For a name and a key, a pointer to a local allocation to use instead: number or 0, and address.
Redirect = Callable[[str, Key], tuple[Term, Term]]

MASKS = (0,) * 9 + (-1, -1, 1)
_STORED_BLOCKS = (0, 0, 0, 9, 9, 1, 2)
TWISTS = (0,) * 15 + (1,)


@dataclass(slots=True)
class Seen:
    """What either side has asked of the inputs."""

    relevant: set[str] = field(default_factory=set)  # the classes that would have made a difference
    used: set[str] = field(default_factory=set)  # those that a fixed input turned out to have
    bytes: dict[tuple[object, ...], tuple[Bytes, Term]] = field(default_factory=dict)
    cumulation: Cumulation | None = None
    masks: dict[str, Term] = field(default_factory=dict)  # of undef bits, by their undefs' origin
    ordinals: dict[int, Term] = field(
        default_factory=dict
    )  # of the source's allocations, by number


class Arbitrary:
    """One side's view of the inputs: the same terms as the other's, with undefs of its own."""

    def __init__(
        self,
        machine: Machine,
        caller: Caller,
        classes: frozenset[str],
        seen: Seen,
        allowed: AllowedInputs,
    ) -> None:
        self.machine, self.caller, self.classes, self.seen = machine, caller, classes, seen
        self.allowed = allowed
        self.get = caller.unknowns.get
        self.pointers: dict[str, tuple[Term, Term]] = {}  # each argument's block and offset

    def value(
        self, type: Type, name: str, key: Key = (), is_defined: bool = False, block: int = 9
    ) -> Value:
        """`block` is where a pointer points unless there is a reason for it to go elsewhere."""
        self.machine.admit(type)
        numbers = count()

        def make(leaf: Type) -> Scalar | Bytes:
            leaf_name = f"{name}: {leaf} {next(numbers)}"
            if isinstance(leaf, ByteType) and leaf.bits % 8 == 0:
                offset = const(self.caller.offset_bits, 0)
                return self.bytes(leaf_name, key, offset, leaf.bits // 8, in_memory=False)
            if isinstance(leaf, PointerType):
                return self._pointer(leaf, leaf_name, key, is_defined, block)
            return self._number(leaf, leaf_name, key, is_defined)

        return build(type, make)

    def bytes(
        self,
        name: str,
        key: Key,
        offset: Term,
        length: int,
        redirect: Redirect | None = None,
        in_memory: bool = True,
    ) -> Bytes:
        return join_bytes(
            [self._byte(name, key, offset + index, redirect, in_memory) for index in range(length)]
        )

    def _allows(self, name: str) -> bool:
        self.seen.relevant.add(name)
        return name in self.classes

    def _state(self, kind: str, name: str, width: int, key: Key, hint: tuple[int, ...]) -> Term:
        if not self._allows(kind):
            return const(width, 0)
        term = self.get(f"{name} {kind}", width, key, hint)
        if term.value:
            self.seen.used.add(kind)
        return term

    def _poison(self, name: str, width: int, key: Key, hint: tuple[int, ...]) -> Term:
        if self.allowed.partial_poison and width > 1:
            return narrow_mask(self._state("poison", f"{name} mask of", width, key, MASKS))
        return self._state("poison", name, 1, key, hint)

    def _with_undef(self, bits: Term, mask: Term) -> Term:
        if mask.value is not None:
            return bits if mask.value == 0 else bits & ~mask | self.machine.undef(bits.width) & mask
        # The origin tells which undefs of the two sides stand for one input.
        origin = f"input {mask.digest:x}"
        self.seen.masks[origin] = mask
        # The same set, of which `bits` itself is then the member that an address uses.
        return bits ^ self.machine.choices.undef(mask.width, origin) & mask

    def _number(self, type: Type, name: str, key: Key, is_defined: bool) -> Scalar | Bytes:
        width = self.machine.layout.bits(type)
        bits = self.get(name, width, key)
        if is_defined:
            return leaf_of(type, bits)
        bits = self._with_undef(bits, self._state("undef", name, width, key, MASKS))
        return leaf_of(type, bits, self._poison(name, width, key, SOMETIMES))

    def _pointer(
        self, type: PointerType, name: str, key: Key, is_defined: bool, usual: int
    ) -> Scalar:
        caller, layout = self.caller, self.machine.layout
        blocks = (usual,) * 5 + (1, 2, 0, *list(caller.fixed)[:4])
        block = self.get(f"{name} block", CALLER_BITS, key, blocks)
        block = caller.public(block)
        width = layout.index_bits(type.space)
        offset = self.get(f"{name} offset", width, key, OFFSETS)
        if not key:
            self.pointers[name] = block, offset
        address = caller.facts(block).base.resize(width) + offset
        pointer = make_pointer(self.machine, address, block.zext(NUMBER_BITS), type.space)
        if (spare := pointer.bits.width - width) and not is_capability(self.machine, type.space):
            high = self.get(f"{name} non-address bits", spare, key, MASKS)
            pointer = replace(pointer, bits=concat([address, high]))
        if not key and is_capability(self.machine, type.space):
            is_cast = self.get(f"{name} has its own bounds", 1, key, RARELY)
            pointer = with_callers_bounds(self.machine, pointer, caller.facts(block).base, is_cast)
        if is_defined:
            return pointer
        is_undef = block.eq(0) & self._state("undef", name, 1, key, SOMETIMES)
        bits = self._with_undef(pointer.bits, is_undef.sext(pointer.bits.width))
        return Scalar(bits, self._poison(name, bits.width, key, RARELY), pointer.provenance)

    def _byte(
        self, name: str, table: Key, offset: Term, redirect: Redirect | None, in_memory: bool
    ) -> Bytes:
        known = self.seen.bytes if redirect is None else {}
        form = self.machine.target, in_memory
        place = name, *form, *(t if t.value is None else t.value for t in (*table, offset))
        if place not in known:
            known[place] = self._states(name, table, offset, redirect, in_memory)
        data, undefined = known[place]
        return Bytes(
            self._with_undef(data.bits, undefined), data.poison, data.unwritten, data.fragments
        )

    def _states(
        self, name: str, table: Key, offset: Term, redirect: Redirect | None, in_memory: bool
    ) -> tuple[Bytes, Term]:
        """A byte as every read sees it, and the bits that each read chooses anew."""
        key = [*table, offset]
        unwritten, poison = FALSE, const(8, 0)
        if self.allowed.never_written:
            unwritten = self._state("uninit", name, 1, key, RARELY)
        if self.allowed.poison_in_memory or not in_memory:
            poison = self._poison(name, 8, key, RARELY).sext(8) & ~unwritten.sext(8)
        undefined = self._state("undef", name, 8, key, MASKS)
        fragments, lift, own = None, const(8, 0), None
        if self._allows("pointers"):
            is_whole = ~(unwritten | poison.any() | undefined.any())
            backwards = in_memory and self.machine.layout.big_endian
            fragment, lift, own = self._fragment(name, table, offset, redirect, backwards)
            if (fragment := ite(is_whole, fragment, NO_FRAGMENT)).value != 0:
                fragments = (fragment,)
        bits = (self.get if fragments is None else self.caller.unknowns.usual)(name, 8, key) ^ lift
        if own is not None:
            bits = ite(is_whole & own[0], own[1], bits)
        return Bytes(bits, poison, unwritten.sext(8), fragments), undefined

    def _fragment(
        self, name: str, table: Key, offset: Term, redirect: Redirect | None, backwards: bool
    ) -> tuple[Term, Term, tuple[Term, Term] | None]:
        """A byte's fragment of a pointer, what to add to its data, and when which data replace it.

        Any byte can be any fragment, but with the twists at zero an aligned word is a whole, valid
        pointer, which is what lets sampling find one.
        """
        size = stored_pointer_size(self.machine)
        low = max(size - 1, 1).bit_length()
        word, key = [*table, offset.lshr(low)], [*table, offset]
        block = self.get(f"{name} {POINTS_TO}", CALLER_BITS, word, _STORED_BLOCKS)
        block ^= self.get(f"{name} block twist", CALLER_BITS, key, TWISTS)
        block = self.caller.public(block)
        position = (~offset if backwards else offset).trunc(low).zext(POSITION_BITS)
        position ^= self.get(f"{name} position twist", POSITION_BITS, key, TWISTS)
        base = self.caller.usual_base(block)
        lift = const(8, 0)
        for index in range(min(base.width, self.caller.shift + CALLER_BITS + 7) // 8):
            lift = ite(position.eq(index), base.extract(8 * index, 8), lift)
        number, own = block.zext(NUMBER_BITS), None
        if redirect is not None and (local := redirect(name, word))[0].value != 0:
            number = ite(local[0].any(), local[0], number)
            own = local[0].any(), local[1].lshr(position.zext(local[1].width) << 3).trunc(8)
        provenance = number.zext(PROVENANCE_BITS)
        is_fragment = number.any()
        if self.machine.target == "cheri":
            provenance |= is_fragment.sext(PROVENANCE_BITS) & CAPABILITY_TAG
        if is_fragment.value:
            self.seen.used.add("pointers")
        return (
            (
                NO_FRAGMENT
                if is_fragment is FALSE
                else _fragment_if(is_fragment, position, provenance)
            ),
            lift,
            own,
        )


def _fragment_if(condition: Term, position: Term, provenance: Term) -> Term:
    return concat([position & condition.sext(POSITION_BITS), provenance])
