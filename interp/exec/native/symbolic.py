"""Running a rule on variables, once for each shape of operands, to get a template of its code."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from interp.exec.native.lowering import NoFastPath, Template, Word, lower
from interp.exec.native.masks import UndefMasks
from semantics.choices import AS_HARDWARE, Choices, V
from semantics.context import Latitude
from semantics.encoding import build, leaf_types
from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.models import Model
from semantics.terms import FALSE, Term, apply, concat, const, ite, variable
from semantics.types import PointerType, Type
from semantics.values import Bytes, Scalar, Value, leaves, map_leaves

# What a register may hold besides a defined value. A vector or struct has two bits for each leaf.
MAY_BE_POISON, MAY_BE_UNDEF, SHADOW_BITS = 1, 2, 2
ANY_SHADOW = -1
WORD_BITS = 64


class Leaf(NamedTuple):
    """A lane or field in native code. Its bits mean nothing under either mask."""

    bits: Word
    provenance: Word = 0
    poison: Word = 0
    undef: Word = 0


def poison_bits(model: Model, width: int) -> int:
    """Only `load=keep` makes values that are partly poison."""
    return width if model.has_partial_poison else 1


class Symbolic(Choices):
    """The `Context` and the `Choices` of a rule. What it cannot follow exactly fails a guard."""

    def __init__(self, model: Model, layout: DataLayout, words: Sequence[Word]) -> None:
        super().__init__("native")
        self.model, self.layout = model, layout
        self._words = iter(words)
        self.inputs: list[Term] = []
        self.guards: list[Term] = []
        self.masks = UndefMasks(self.guards)
        self.draws: Term | None = None  # the generator's state, for a rule that may draw
        self.unwritten: Term | None = None  # of the bytes that are being loaded

    def take(self, width: int) -> Term:
        """The next of the words that the template is given."""
        if isinstance(word := next(self._words), int):
            return const(width, word)
        self.inputs.append(variable(f"word{len(self.inputs)}", width))
        return self.inputs[-1]

    def take_value(self, type: Type) -> Value:
        """From the words of its leaves."""
        return build(type, self._take_leaf)

    def with_undef(self, bits: Term, mask: Term) -> Term:
        return bits if mask.value == 0 else bits & ~mask | self.undef(bits.width) & mask

    def give(self, value: Value, type: Type, shadow: int) -> list[Term]:
        """The words of its leaves, under the guard that it has no more of a shadow than that."""
        words: list[Term] = []
        for leaf, _ in zip(leaves(value), leaf_types(type), strict=True):
            if isinstance(leaf, Bytes):
                raise NoFastPath
            width = leaf.bits.width
            poison = self.masks.defined(leaf.poison)
            if not shadow & MAY_BE_POISON:
                self.guards.append(poison.any())
                poison = FALSE
            elif poison.width > poison_bits(self.model, width):
                self.guards.append(poison.any() & ~poison.all())
                poison = poison.any()
            if shadow & MAY_BE_UNDEF:
                bits, undef = self.masks.split(leaf.bits)
            else:
                bits, undef = self.masks.defined(leaf.bits), FALSE
            provenance = FALSE if leaf.provenance is None else self.masks.defined(leaf.provenance)
            words += [bits, provenance, poison.sext(poison_bits(self.model, width)), undef]
            shadow >>= SHADOW_BITS
        return words

    def ub_if(self, condition: Term, reason: str) -> None:
        self.guards.append(self.masks.defined(condition))

    def inexact(self, bits: Term, latitude: Latitude) -> Term:
        """The machine has said so already, since only code that has run is compiled."""
        return bits

    def frozen(self, width: int, origin: str) -> Term:
        if origin in AS_HARDWARE:
            return const(width, 0)
        if origin == "uninit" and self.unwritten is not None:
            return self._draw(self.unwritten.trunc(width))
        unknown = self.undef(width)
        self.masks.unknown.add(unknown)
        return unknown

    def freeze(self, value: V) -> V:
        return map_leaves(self._freeze_leaf, value)  # type: ignore[return-value]

    def _freeze_leaf(self, leaf: Scalar | Bytes) -> Value:
        if isinstance(leaf, Bytes):
            raise NoFastPath
        bits, undef = self.masks.split(leaf.bits)
        mask, provenance = self.masks.defined(leaf.poison_mask) | undef, leaf.provenance
        if provenance is not None:
            provenance = ite(leaf.is_poison, const(provenance.width, 0), provenance)
        return Scalar(bits & ~mask | self._draw(mask), FALSE, provenance)

    def _draw(self, mask: Term) -> Term:
        if mask.value == 0:
            return mask
        if self.draws is None:
            raise NoFastPath
        parts = []
        for part in _words_of(mask):
            given = self.draws, part.zext(WORD_BITS)
            parts.append(apply("draw", WORD_BITS, given).trunc(part.width))
            self.draws = apply("advance", WORD_BITS, given)
        return concat(parts)

    def _take_leaf(self, type: Type) -> Scalar:
        width = self.layout.bits(type)
        bits, provenance = self.take(width), self.take(WORD_BITS)
        poison, undef = self.take(poison_bits(self.model, width)), self.take(width)
        return Scalar(
            self.with_undef(bits, undef),
            FALSE if poison.value == 0 else poison,
            provenance if isinstance(type, PointerType) else None,
        )


class Templates:
    def __init__(self, model: Model, layout: DataLayout) -> None:
        self.model, self.layout = model, layout
        self._made: dict[object, Template | None] = {}

    def get(
        self, key: object, words: Sequence[Word], rule: Callable[[Symbolic], Sequence[Term]]
    ) -> Template:
        """The key stands for all that the rule depends on, other than the words that it takes."""
        key = key, *[each if isinstance(each, int) else None for each in words]
        if key not in self._made:
            symbolic = Symbolic(self.model, self.layout, words)
            try:
                results = rule(symbolic)
                self._made[key] = lower(symbolic.inputs, results, symbolic.guards)
            except (NoFastPath, Unsupported):
                self._made[key] = None
        if (template := self._made[key]) is None:
            raise NoFastPath
        return template


def _words_of(term: Term) -> Iterator[Term]:
    for low in range(0, term.width, WORD_BITS):
        yield term.extract(low, min(WORD_BITS, term.width - low))
