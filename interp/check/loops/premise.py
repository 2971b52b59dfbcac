"""Where poison and undef cannot be, because the source would have UB by the end of its first loop.

This rests on no invariant, so a run may be built on it.
"""

from __future__ import annotations

from interp.check.loops.facts import IndexFacts, Skeletons, is_flag, switch_of
from interp.check.loops.lookahead import Lookahead
from interp.check.loops.solving import CachingSolver
from interp.check.refinement.encoding import Encoding
from interp.check.refinement.instances import without_source_undef
from semantics.choices import origin_of
from semantics.terms import (
    FALSE,
    TRUE,
    UNDEF,
    Term,
    all_of,
    any_of,
    postorder,
    variables,
)
from semantics.terms.logic import conjuncts
from semantics.undef import fill_undefs
from semantics.values import Scalar, Value

_MOST_UNDEFS = 3


class Premise:
    def __init__(self, encoding: Encoding, ahead: Lookahead | None, solver: CachingSolver) -> None:
        self._encoding, self._solver, self.holds = encoding, solver, TRUE
        self.ahead = ahead
        if ahead is not None:
            stops = encoding.source.outcome.stops[: ahead.stops]
            self.holds = ahead.facts & ~any_of(each.when for each in stops if each.kind == "ub")
        self._origins = set(map(origin_of, variables([self.holds], UNDEF)))

    def defined_inputs(self) -> list[Term]:
        """The inputs' flags of poison and masks of undef that have to be zero."""
        (known,) = fill_undefs([self.holds])
        masks = set(map(switch_of, self._encoding.seen.masks.values()))
        facts, budget = IndexFacts(known, Skeletons(), self._solver), self._encoding.budget
        open_terms = (each for each in postorder([known]) if each in masks or is_flag(each))
        off = [each for each in open_terms if facts.rule_out(each.any(), budget)]
        # A pointer is undef if it has no block and a flag is set, which means nothing otherwise.
        flags = (arg for each in off if each.op == "and" for arg in each.args if is_flag(arg))
        return [*(each for each in off if each.op == "var"), *flags]

    def settle(self, value: Value) -> Value:
        """A value of the target's, such as a trip count, may have one member despite its undefs.

        Each use would copy its undefs, and the proof would have to meet every copy.
        """
        if not isinstance(value, Scalar) or value.provenance is not None:
            return value
        undefs, encoding = variables([value.bits, value.poison], UNDEF), self._encoding
        origins = set(map(origin_of, undefs))
        if not 0 < len(undefs) <= _MOST_UNDEFS or not origins <= self._origins:
            return value
        (usual,) = fill_undefs([value.bits])
        differs = encoding.target.machine.state.guard & (value.is_poison | value.bits.ne(usual))
        known = all_of(each for each in conjuncts(self.holds) if not _reads_tables(each))
        goal = without_source_undef(known & differs, encoding.seen.masks)
        return Scalar(usual, FALSE) if self._solver.rule_out(goal, encoding.budget) else value


def _reads_tables(term: Term) -> bool:
    return any(each.op == "apply" for each in postorder([term]))
