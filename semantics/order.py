"""The order of definedness: poison, then undef, then one value.

Each function gives the condition under which one member of the target's set is matched by one
member of the source's. Quantifying over the members is the caller's job.
"""

from __future__ import annotations

from collections.abc import Callable

from semantics.choices import Choices
from semantics.models import Model
from semantics.raw import pieces_of, provenance_in, read_uninit, slice_raw
from semantics.terms import TRUE, UNDEF, Term, all_of
from semantics.values import POSITION_BITS, Raw, Scalar, Value, leaves

# Whether the second provenance, the target's, allows all that the first does.
Covers = Callable[[Term, Term], Term]


class Order:
    def __init__(self, model: Model, source: Choices, target: Choices, covers: Covers) -> None:
        self.model = model
        self.source = source
        self.target = target
        self.covers = covers

    def value_refines(self, source: Value, target: Value) -> Term:
        pairs = zip(leaves(self.source.use(source)), leaves(self.target.use(target)), strict=True)
        return all_of([self._leaf_refines(before, after) for before, after in pairs])

    def bytes_refine(self, source: Raw, target: Raw) -> Term:
        """Memory is judged byte by byte, so each byte of the source may choose for itself."""
        target = self.target.use(target)
        if not (source.bits.kinds | source.poison.kinds) & UNDEF:
            return self._raw_refines(source, target)
        return all_of(
            [
                self._raw_refines(
                    self.source.use(slice_raw(source, low, 8)), slice_raw(target, low, 8)
                )
                for low in range(0, source.bits.width, 8)
            ]
        )

    def _leaf_refines(self, source: Scalar | Raw, target: Scalar | Raw) -> Term:
        if isinstance(source, Raw):
            assert isinstance(target, Raw)
            return self._raw_refines(source, target)
        assert isinstance(target, Scalar)
        covered = TRUE
        if source.provenance is not None and target.provenance is not None:
            covered = self.covers(source.provenance, target.provenance)
        if source.poison.width == target.poison.width == 1:
            return source.poison | ~target.poison & source.bits.eq(target.bits) & covered
        agrees = _agrees(source.bits, target.bits, ~source.poison_mask, target.poison_mask)
        return agrees & (source.is_poison | covered)

    def _raw_refines(self, source: Raw, target: Raw) -> Term:
        if self.model.uninit == "frozen":
            # Never-written is above poison and below one value, and apart from undef.
            open_bits = source.unwritten & ~source.poison
            unsteady = self.target.wavers(target.bits & open_bits & ~target.unwritten)
            fits = ~unsteady & ~(open_bits & target.poison).any()
            care = ~(source.poison | source.unwritten)
            loose = target.poison | target.unwritten
        else:
            target = read_uninit(target, self.model, self.target)
            care, loose = ~(source.poison | source.unwritten), target.poison
            fits = TRUE
            if self.model.uninit == "undef":
                fits = ~(source.unwritten & ~source.poison & target.poison).any()
        fits &= _agrees(source.bits, target.bits, care, loose)
        return fits if source.pieces is None else fits & self._pieces_refine(source, target, care)

    def _pieces_refine(self, source: Raw, target: Raw, care: Term) -> Term:
        conditions = []
        for at, (before, after) in enumerate(
            zip(pieces_of(source), pieces_of(target), strict=True)
        ):
            provenance = provenance_in(before)
            matters = care.extract(8 * at, min(8, care.width - 8 * at)).all() & provenance.any()
            if matters.value != 0:
                in_place = before.trunc(POSITION_BITS).eq(after.trunc(POSITION_BITS))
                covered = self.covers(provenance, provenance_in(after))
                conditions.append(~matters | in_place & covered)
        return all_of(conditions)


def _agrees(source: Term, target: Term, care: Term, loose: Term) -> Term:
    return ~(loose & care).any() & (source & care).eq(target & care)
