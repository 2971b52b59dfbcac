"""The verdict on a pair in its modules, from one or more checks of two bodies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from interp.analysis.linkage import is_local, symbols_of
from interp.check.calls.library import with_library_attributes
from interp.check.modules import variables
from interp.check.modules.callers import is_hidden, only_constructors_write, visible_callers
from interp.check.modules.idle_atomics import without_idle_atomics
from interp.check.modules.matching import OWN, Matching
from interp.check.modules.splitting import with_fields_split
from interp.check.modules.start_up import (
    PHASES,
    START_UP,
    after_start_up,
    priority_changes,
    set_by_constructors,
)
from interp.check.modules.symbols import SymbolChange, calling_changes, changes_in
from interp.check.refinement.opaque import opaque_change, variant_in_use
from interp.check.refinement.sameness import is_unchanged
from interp.check.verdict import CheckOptions, Globals, Pair, Verdict
from interp.ir import spell

# Each gives an equivalent pair, in which the two sides keep their variables more alike.
_NORMALISATIONS = without_idle_atomics, with_fields_split, variables.with_known_values
_LEAST_SHARE = 0.2  # of the time limit, for a check that others came before


class InModules:
    """`check_bodies` takes the globals as the pair says, and looks at no symbol."""

    def __init__(
        self,
        check_bodies: Callable[[Pair, CheckOptions], Verdict],
        options: CheckOptions,
        model: str,
    ) -> None:
        self._check_bodies, self.options, self.model = check_bodies, options, model
        self._start = monotonic()

    def verdict(self, pair: Pair) -> Verdict:
        return replace(self._through_callers(pair), seconds=monotonic() - self._start)

    def _through_callers(self, pair: Pair) -> Verdict:
        matching = Matching(pair)
        alone = self._with_symbols(pair, matching)
        is_reshaped = any(calling_changes(pair.source, pair.target, matching))
        is_given = self.options.arguments is not None
        if alone.verdict == "holds" or not (alone.verdict == "refuted" or is_reshaped) or is_given:
            return alone
        callers = visible_callers(pair, matching)
        bounds: list[str] = []
        for caller in callers:
            found = self._with_symbols(caller, Matching(caller))
            if found.verdict == alone.verdict == "refuted":
                return replace(
                    alone, warnings=(*alone.warnings, f"its caller {caller.name} is refuted too")
                )
            if found.verdict != "holds":
                reason = f"only its callers can tell, and {caller.name} is {found.verdict}"
                return _undecided(alone, reason)
            bounds += found.bounds
        if not callers:
            return alone
        names = ", ".join(each.name for each in callers)
        warning = f"it is internal, and holds only as {names} call{'s' * (len(callers) == 1)} it"
        kept = tuple(dict.fromkeys(bounds))
        return Verdict(pair.name, self.model, "holds", not kept, bounds=kept, warnings=(warning,))

    def _with_symbols(self, pair: Pair, matching: Matching) -> Verdict:
        for rewrite in () if is_unchanged(pair) else _NORMALISATIONS:
            if (same := rewrite(pair, matching)) is not pair:
                pair, matching = same, Matching(same)
        changes = _symbol_changes(pair, matching)
        if changes and changes[0].is_certain:
            return Verdict(
                pair.name, self.model, "refuted", counterexample=changes[0].counterexample()
            )
        found = self._with_globals(pair, matching)
        if changes and found.verdict != "refuted":
            return _undecided(found, changes[0].headline)
        if found.verdict == "holds" and (reason := opaque_change(with_library_attributes(pair))):
            return _undecided(found, reason)
        return found

    def _with_globals(self, pair: Pair, matching: Matching) -> Verdict:
        plan = variables.plan(matching)
        if pair.source.name == START_UP:
            plan = replace(plan, initialised=set_by_constructors(matching) - plan.isolated)
        pair = replace(pair, globals=plan)
        found = self._however_merged(pair, matching)
        if found.verdict != "refuted":
            return found
        if reason := variant_in_use(pair):
            return _undecided(found, reason)
        if name := _unmatched_function(matching):
            return _undecided(found, f"@{spell(name)} may have another name on the other side")
        if not (suspects := variables.possibly_constrained(matching, plan.isolated)):
            return found
        is_in_result = found.counterexample and found.counterexample.kind in ("value", "poison")
        if is_in_result and variables.are_only_lost(matching, suspects):
            return found
        if decided := self._without_comparing(pair, matching, suspects) or self._from_the_start(
            pair
        ):
            return decided
        names = ", ".join(dict.fromkeys(f"@{spell(each.removesuffix(OWN))}" for each in suspects))
        return _undecided(
            found, f"it fails only on contents of {names} that the module may rule out"
        )

    def _without_comparing(
        self, pair: Pair, matching: Matching, suspects: dict[str, bool]
    ) -> Verdict | None:
        """What a variable that the target does without is left holding need not be compared."""
        lone = variables.without_successor(matching, suspects) & pair.globals.private
        if not lone:
            return None
        plan = replace(pair.globals, uncompared=lone, initialised=pair.globals.initialised - lone)
        found = self._however_merged(replace(pair, globals=plan), matching)
        return found if found.verdict == "holds" else None

    def _from_the_start(self, pair: Pair) -> Verdict | None:
        """The state that the constructors leave is one that the program can be in.

        A variable that only they write stays in it, so then it also serves for a proof.
        """
        is_start_up = pair.source.name == START_UP
        first = pair if is_start_up else after_start_up(pair, later=False)
        matching = Matching(first)
        plan = variables.plan(matching)
        suspects = variables.possibly_constrained(matching, plan.isolated)
        lone = frozenset(label for label, is_kept in suspects.items() if not is_kept)
        if variables.escapes(matching, lone):
            return None

        def starting(start: Pair, fixed: frozenset[str]) -> Verdict:
            sealed, isolated = plan.isolated | fixed, plan.isolated | lone
            initialised = (set_by_constructors(matching) | fixed) - isolated
            known = Globals({}, plan.target, plan.private | sealed, sealed, isolated, initialised)
            return self._however_merged(replace(start, globals=known), matching)

        found = starting(first, frozenset(suspects))
        if (example := found.counterexample) and first is not pair:
            example = replace(example, answers=("the constructors have just run", *example.answers))
            return replace(found, counterexample=example)
        if found.verdict == "refuted":
            return found
        if lone & matching.renamed:  # Other pairs take the two to be equal.
            return None
        if is_start_up and lone == suspects.keys():
            return found
        if is_start_up or lone and only_constructors_write(Matching(pair), lone):
            found = starting(pair if is_start_up else after_start_up(pair, later=True), lone)
            return found if found.verdict == "holds" else None
        return None

    def _however_merged(self, pair: Pair, matching: Matching) -> Verdict:
        """Each way of merging the target's constants needs one of merging the source's."""
        verdicts = []
        for ways in matching.placements():
            tried = []
            for ours, theirs in ways:
                tried.append(
                    self._check(
                        replace(pair, globals=replace(pair.globals, source=ours, target=theirs))
                    )
                )
                if tried[-1].verdict == "holds":
                    break
            verdicts.append(
                max(tried, key=lambda e: (e.verdict == "holds", e.verdict != "refuted"))
            )
            if verdicts[-1].verdict == "refuted":
                if matching.may_be_swapped():
                    return _undecided(
                        verdicts[-1], "equal unnamed_addr constants may stand for each other"
                    )
                return verdicts[-1]
        return min(verdicts, key=lambda each: (each.verdict == "holds", each.complete))

    def _check(self, pair: Pair) -> Verdict:
        options = self.options
        if options.timeout is not None:
            left = options.timeout - (monotonic() - self._start)
            options = replace(options, timeout=max(left, options.timeout * _LEAST_SHARE))
        return self._check_bodies(pair, options)


def _symbol_changes(pair: Pair, matching: Matching) -> list[SymbolChange]:
    changes: list[SymbolChange] = []
    if not is_local(pair.source) or not is_hidden(pair.target, matching.target.usages):
        changes += calling_changes(pair.source, pair.target, matching)
    if matching.is_one_module:
        return changes
    names = [pair.source.name, *matching.source.reached, *matching.target.reached]
    if pair.source.name in PHASES:
        changes += priority_changes(pair)
        names += symbols_of(pair.source_module) if pair.source.name == START_UP else ()
    changes += changes_in(matching, dict.fromkeys(names))
    return sorted(changes, key=lambda each: not each.is_certain)


def _unmatched_function(matching: Matching) -> str:
    """A local one whose address the source passes on, if the target passes one like it instead."""
    source, target = matching.source, matching.target
    ours, theirs = (
        [e for e in map(side.module.functions.get, side.reached) if e and e.blocks]
        for side in (source, target)
    )
    for before in ours:
        is_gone = is_local(before) and before.name not in target.module.functions
        is_merged = before.unnamed_addr == "unnamed_addr" and before.name not in target.reached
        if (is_gone or is_merged) and source.usages.of(before.name).escapes:
            alike = (each for each in theirs if each.signature == before.signature)
            if any(target.usages.of(each.name).escapes for each in alike):
                return before.name
    return ""


def _undecided(found: Verdict, reason: str) -> Verdict:
    return replace(
        found, verdict="unknown", complete=False, reason=reason, bounds=(), counterexample=None
    )
