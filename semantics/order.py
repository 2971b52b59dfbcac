"""The order of definedness: poison, then undef, then one value.

Each function gives the condition under which one member of the target's set is matched by one
member of the source's. Quantifying over the members is the caller's job.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from semantics.bytes import arm_of, fragments_of, provenance_in, read_uninit, slice_bytes
from semantics.choices import Choices, number_of, terms_of
from semantics.models import CUSTOM, Model
from semantics.terms import TRUE, UNDEF, Term, all_of, const, same, substitute, variables
from semantics.values import POSITION_BITS, Bytes, Scalar, Value, leaves

# Whether the second provenance, the target's, allows all that the first does.
Covers = Callable[[Term, Term], Term]


class Order:
    def __init__(
        self,
        model: Model,
        source: Choices,
        target: Choices,
        covers: Covers,
        target_model: Model | None = None,
        by_word: bool = False,
    ) -> None:
        """`by_word` has the source choose once for all the bytes of a word, which asks more."""
        self.by_word = by_word
        self.model, self.target_model = model, target_model or model
        self.source = source
        self.target = target
        self.covers = covers

    def value_refines(self, source: Value, target: Value) -> Term:
        if self._is_copy(source, target):
            return TRUE
        pairs = zip(leaves(self.source.use(source)), leaves(self.target.use(target)), strict=True)
        return all_of([self._leaf_refines(before, after) for before, after in pairs])

    def bytes_refine(self, source: Bytes, target: Bytes) -> Term:
        """Where both sides branch alike, an arm on which they agree is left out of the question."""
        if self._is_copy(source, target):
            return TRUE
        if (branch := _shared_branch(source.bits, target.bits)) is not None:
            yes, no = ((_arm(source, branch, arm), _arm(target, branch, arm)) for arm in (1, 2))
            for when, one, other in ((branch, yes, no), (~branch, no, yes)):
                if self._is_copy(*one):
                    return when | self._each_byte_refines(*other)
        return self._each_byte_refines(source, target)

    def _is_copy(self, source: Value, target: Value) -> bool:
        """Whether the source can choose its undefs so as to be the target, term for term."""
        ours, theirs = terms_of(source), terms_of(target)
        if _outline(source) != _outline(target):
            return False
        if not all(same(a, b) or a.kinds & UNDEF for a, b in zip(ours, theirs, strict=True)):
            return False
        own, other = (sorted(variables(each, UNDEF), key=number_of) for each in (ours, theirs))
        if [each.width for each in own] != [each.width for each in other]:
            return False
        renamed = substitute(ours, dict(zip(own, other, strict=True)))
        return all(map(same, renamed, theirs)) and all(
            self.covers(each, each) is TRUE for each in _provenances(target)
        )

    def _each_byte_refines(self, source: Bytes, target: Bytes) -> Term:
        """Memory is judged byte by byte, so each byte of the source may choose for itself."""
        target = self.target.use(target)
        if not (source.bits.kinds | source.poison.kinds) & UNDEF:
            return self._bytes_refine(source, target)
        if self.by_word:
            return self._bytes_refine(self.source.use(source), target)
        return all_of(
            [
                self._bytes_refine(
                    self.source.use(slice_bytes(source, low, 8)), slice_bytes(target, low, 8)
                )
                for low in range(0, source.bits.width, 8)
            ]
        )

    def _leaf_refines(self, source: Scalar | Bytes, target: Scalar | Bytes) -> Term:
        if isinstance(source, Bytes):
            assert isinstance(target, Bytes)
            return self._bytes_refine(source, target)
        assert isinstance(target, Scalar)
        return scalar_refines(source, target, self.covers)

    def _bytes_refine(self, source: Bytes, target: Bytes) -> Term:
        if self.model != self.target_model or self.model.uninit in ("fixed", CUSTOM):
            source, target = self._as_each_reads(source, target)
        exactly = self._bits_refine(source, target)
        if not self.by_word or source.poison.value is not None or source.poison.op == "sext":
            return exactly
        # A special case, which a solver can see without looking at single bits.
        none = const(source.poison.width, 0)
        is_no_worse = target.poison.eq(none) | target.poison.eq(source.poison)
        rest = self._bits_refine(replace(source, poison=none), replace(target, poison=none))
        return source.poison.all() | is_no_worse & rest | exactly

    def _bits_refine(self, source: Bytes, target: Bytes) -> Term:
        care = ~(source.poison | source.unwritten)
        open_bits = source.unwritten & ~source.poison
        if self.model.uninit == "frozen":
            # Never-written is above poison and below one value, and apart from undef.
            unsteady = self.target.may_be_undef(target.bits & open_bits & ~target.unwritten)
            fits = ~unsteady & ~(open_bits & target.poison).any()
            loose = target.poison | target.unwritten
        else:
            if (care & target.unwritten).value != 0:
                target = read_uninit(target, self.model, self.target)
            loose = target.poison
            fits = ~(open_bits & target.poison).any() if self.model.uninit == "undef" else TRUE
        fits &= _agrees(source.bits, target.bits, care, loose)
        return (
            fits
            if source.fragments is None
            else fits & self._fragments_refine(source, target, care)
        )

    def _as_each_reads(self, source: Bytes, target: Bytes) -> tuple[Bytes, Bytes]:
        """A bit that neither side wrote is no difference, and any other is what it reads as.

        The source's stays never-written if the order already knows its place.
        """
        ignored = source.unwritten & target.unwritten
        if self.model.uninit == self.target_model.uninit == "fixed":
            ignored &= 0
        source = replace(
            source, poison=source.poison | ignored, unwritten=source.unwritten & ~ignored
        )
        if self.model.uninit in ("fixed", CUSTOM):
            source = read_uninit(source, self.model, self.source)
        target = replace(target, unwritten=target.unwritten & ~ignored)
        return source, read_uninit(target, self.target_model, self.target)

    def _fragments_refine(self, source: Bytes, target: Bytes, care: Term) -> Term:
        conditions = []
        for at, (before, after) in enumerate(
            zip(fragments_of(source), fragments_of(target), strict=True)
        ):
            provenance = provenance_in(before)
            matters = care.extract(8 * at, min(8, care.width - 8 * at)).all() & provenance.any()
            if matters.value != 0:
                in_place = before.trunc(POSITION_BITS).eq(after.trunc(POSITION_BITS))
                covered = self.covers(provenance, provenance_in(after))
                conditions.append(~matters | in_place & covered)
        return all_of(conditions)


def scalar_refines(source: Scalar, target: Scalar, covers: Covers) -> Term:
    covered = TRUE
    if source.provenance is not None and target.provenance is not None:
        covered = covers(source.provenance, target.provenance)
    if source.poison.width == target.poison.width == 1:
        return source.poison | ~target.poison & source.bits.eq(target.bits) & covered
    agrees = _agrees(source.bits, target.bits, ~source.poison_mask, target.poison_mask)
    return agrees & (source.is_poison | covered)


def _outline(value: Value) -> list[tuple[type, int]]:
    return [(type(leaf), len(terms_of(leaf))) for leaf in leaves(value)]


def _provenances(value: Value) -> Iterator[Term]:
    for leaf in leaves(value):
        if isinstance(leaf, Bytes):
            yield from map(provenance_in, leaf.fragments or ())
        elif leaf.provenance is not None:
            yield leaf.provenance


def _shared_branch(source: Term, target: Term) -> Term | None:
    if source.op == target.op == "ite" and source.args[0] is target.args[0]:
        return None if source.args[0].kinds & UNDEF else source.args[0]
    return None


def _arm(data: Bytes, branch: Term, taken: int) -> Bytes:
    """The bytes where a condition holds (1) or fails (2)."""
    bits, poison, unwritten, *fragments = (arm_of(term, branch, taken) for term in terms_of(data))
    return Bytes(bits, poison, unwritten, tuple(fragments) or None)


def _agrees(source: Term, target: Term, care: Term, loose: Term) -> Term:
    return ~(loose & care).any() & (source & care).eq(target & care)
