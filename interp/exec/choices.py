"""The choices of one execution, drawn so that native code can draw the same.

Arbitrary bits come from one stream of bytes. Each byte of a value that has any takes the next.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from interp.exec.table import DRAWS
from memory.planes import with_undef
from semantics.choices import AS_HARDWARE, Choices, V, terms_of
from semantics.terms import FALSE, UNDEF, Term, concat, const, variables
from semantics.undef import constant_mask
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value, leaves, map_leaves

# The stream is a linear congruential generator with Knuth's constants, read from the top.
MULTIPLIER, INCREMENT = 6364136223846793005, 1442695040888963407
_WORD_MASK = (1 << 64) - 1


class ExecChoices(Choices):
    """Undef stays a set. The generator's state is in the header of the table."""

    follows_one_execution = True

    def __init__(self, seed: int, words: memoryview, widen: Callable[[Scalar], Scalar]) -> None:
        """`widen` is given each computed set that no mask describes."""
        super().__init__()
        self._words, self._widen = words, widen
        words[DRAWS] = (seed + 1) * INCREMENT & _WORD_MASK

    def frozen(self, width: int, origin: str) -> Term:
        return const(width, 0 if origin in AS_HARDWARE else self._draw((1 << width) - 1))

    def use(self, value: V) -> V:
        """A mask of undef takes one form, which is the one that native code hands back."""
        if isinstance(value, Scalar) and value.provenance is None and not value.bits.kinds:
            return value if not value.poison.kinds else super().use(value)
        if not any(each.kinds for each in terms_of(value)):
            return value
        if not is_masked(value):
            return super().use(value)
        return map_leaves(self._use_leaf, value)  # type: ignore[return-value]

    def computed(self, value: Value) -> Value:
        return map_leaves(self._computed_leaf, super().computed(value))

    def _computed_leaf(self, leaf: Scalar | Bytes) -> Value:
        if isinstance(leaf, Bytes) or leaf.provenance is not None or is_masked(leaf):
            return leaf
        return self._widen(leaf)

    def _use_leaf(self, leaf: Scalar | Bytes) -> Value:
        bits = leaf.bits
        mask = bits.mask & ~(bits.zeros | bits.ones)
        return (
            replace(leaf, bits=with_undef(const(bits.width, bits.ones), mask, self))
            if mask
            else leaf
        )

    def freeze(self, value: V) -> V:
        if isinstance(value, tuple) and not has_independent_leaves(value):
            return super().freeze(value)
        return map_leaves(self._freeze_leaf, value)  # type: ignore[return-value]

    def _freeze_leaf(self, leaf: Scalar | Bytes) -> Value:
        """A set that a mask describes takes the same draws, whatever terms it is made of."""
        if isinstance(leaf, Bytes) or (poison := leaf.poison_mask.value) is None:
            return super().freeze(leaf)
        bits, provenance = leaf.bits, leaf.provenance
        undef = constant_mask(bits) if bits.value is None and poison != bits.mask else 0
        is_chosen = provenance is not None and provenance.kinds & UNDEF
        if undef is None or is_chosen and not poison and undef != bits.mask:
            return super().freeze(leaf)
        if provenance is not None and (poison or is_chosen):
            provenance = NO_PROVENANCE
        mask = poison | undef
        return Scalar(const(bits.width, bits.ones & ~mask | self._draw(mask)), FALSE, provenance)

    def _draw(self, mask: int) -> int:
        state, drawn = (
            self._words[DRAWS],
            bytearray(mask.to_bytes(-(-mask.bit_length() // 8), "little")),
        )
        for at, wanted in enumerate(drawn):
            if wanted:
                state = state * MULTIPLIER + INCREMENT & _WORD_MASK
                drawn[at] &= state >> 56
        self._words[DRAWS] = state
        return int.from_bytes(drawn, "little")


def is_masked(value: Value) -> bool:
    """Whether all that is open about a value is bits that are undef, each on its own."""
    bits = [each.bits for each in leaves(value) if each.bits.kinds]
    is_all = sum(bool(each.kinds) for each in terms_of(value)) == len(bits)
    return is_all and has_independent_leaves(value) and all(map(constant_mask, bits))


def has_independent_leaves(value: Value) -> bool:
    """False if two lanes or fields may share a bit of undef."""
    bits = [each.bits for each in leaves(value) if each.bits.kinds]
    found = [each for term in bits for each in variables([term], UNDEF)] if len(bits) > 1 else []
    return len(set(found)) == len(found) or constant_mask(concat(bits)) is not None
