"""Deciding a pair within one space: some classes of input, and a bound on loops."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

from interp.check.counterexamples.confirming import confirm, describe, fault_in, replay
from interp.check.inputs.cumulation import NotCumulative
from interp.check.inputs.unknowns import Stripes, Unknowns
from interp.check.loops.coverage import (
    Gap,
    aim_at,
    is_always_poison,
    left_out_by_bound,
    only_undefined,
    only_undefined_pass_bound,
)
from interp.check.loops.induction import is_proved_by_induction
from interp.check.refinement.attributes import added_termination_attributes
from interp.check.refinement.encoding import Encoding, InputSpace, Problem
from interp.check.refinement.query import RefinementQuery, completed
from interp.check.verdict import CLASSES, Counterexample
from interp.machine.approximations import FAST_MATH
from interp.machine.outcome import Stop
from semantics.errors import OnlySampled, Undecided
from semantics.models import Model
from semantics.solver.pipeline import Budget
from semantics.terms import FALSE, Assignment, Term, any_of


@dataclass(frozen=True, slots=True)
class Conclusion:
    verdict: str
    reason: str = ""
    counterexample: Counterexample | None = None
    bounds: tuple[str, ...] = ()
    is_open: bool = False  # more time might decide it
    goes_further: bool = False  # a higher bound would cover more inputs
    only_sampled: bool = False
    is_vacuous: bool = False  # the bound leaves out every input that reaches some instruction

    @property
    def is_final(self) -> bool:
        return self.verdict == "refuted"


_TOO_COARSE = Conclusion("unknown", "a counterexample did not survive being run")
_FEW_ACCESSES = 8  # on both sides together; for so few, bytes cost no more than words


class Attempts:
    """Remembers each encoding, so that coming back to one with more time does not run it again."""

    def __init__(self, problem: Problem, models: tuple[Model, Model], budget: Budget) -> None:
        self.problem, self.models, self.whole_budget = problem, models, budget
        self.relevant = frozenset(CLASSES)  # the classes that can make a difference
        self.warnings: tuple[str, ...] = ()
        self.source_defined: bool | None = None
        self._queries: dict[InputSpace, RefinementQuery] = {}
        self._ran_out = False  # whether some attempt did
        self._too_coarse: set[InputSpace] = set()

    def within(self, space: InputSpace, budget: Budget) -> Conclusion:
        spaces = [*self._for_proofs(space), space]
        try:
            for rough in spaces[:-1]:
                with suppress(NotCumulative):
                    if (found := self._decide(rough, budget)) is not _TOO_COARSE:
                        return found
                self._too_coarse.add(rough)
            return self._decide(space, budget)
        except Undecided as cause:
            self._ran_out = True
            query = next(filter(None, map(self._queries.get, reversed(spaces))), None)
            loops = (
                query is not None and query.encoding.source.outcome.stopped("bound") is not FALSE
            )
            return Conclusion(
                "unknown",
                str(cause),
                is_open=True,
                goes_further=loops,
                only_sampled=isinstance(cause, OnlySampled),
            )

    def follow_lead(self, space: InputSpace, budget: Budget) -> Conclusion | None:
        lead, exact = self.problem.lead, replace(space, exact_constants=True, approximates=True)
        leads = [Stripes(lead.stripes, number) for number in (0, 1) if lead.stripes]
        with suppress(Undecided):
            for given in leads if lead.input is None else [Unknowns(lead.input)]:
                query = RefinementQuery(
                    Encoding(self.problem, self.models, exact, budget, given).run()
                )
                if fault := fault_in(query, budget):
                    conclusion = self.refutation(query.encoding, describe(query, *fault, budget))
                    if conclusion.is_final:
                        lead.input = given.assignment
                        return conclusion
                if query.can_return(budget):
                    self.source_defined = True
                if lead.stripes not in query.encoding.seen.used:
                    break  # Other arguments are worth a run only where the stripes are read.
        return Conclusion("unknown", "one input alone was tried") if lead.is_all else None

    def by_induction(self, space: InputSpace, budget: Budget) -> Conclusion | None:
        def conclude(query: RefinementQuery, share: Budget) -> bool:
            return self._without_counterexample(query, share) == Conclusion("holds")

        space = self._by_word(space) or space
        if is_proved_by_induction(self.problem, self.models, space, budget, conclude):
            return Conclusion("holds")
        return None

    def warn_of_vacuity(self, space: InputSpace, budget: Budget) -> None:
        """For a pair that holds in this space."""
        with suppress(Undecided):
            known = (each for each in self._for_proofs(space) if each in self._queries)
            query = self._query(next(known, space), budget)
            if self.source_defined and is_always_poison(query, budget):
                self.warnings += ("the source's result is poison on every input",)
            if "pointers" in self.relevant - space.classes:  # no other class takes UB away
                wide = self._query(replace(space, classes=space.classes | {"pointers"}), budget)
                if block := only_undefined(query, wide, budget):
                    self.warnings += (
                        "without the input class pointers, the source has undefined behaviour on"
                        f" every path through line {block.instructions[0].span.line}",
                    )

    def refutation(self, encoding: Encoding, counterexample: Counterexample) -> Conclusion:
        if reason := self._approximation(encoding, counterexample.kind):
            return Conclusion("unknown", reason)
        return Conclusion("refuted", counterexample=counterexample)

    def _for_proofs(self, space: InputSpace) -> list[InputSpace]:
        """Cheaper spaces that are still worth trying, the cheapest first."""
        if (words := self._by_word(space)) is None:
            return []
        is_large = "pointers" in space.classes and self.problem.threads == 1
        spaces = [replace(words, is_coarse=True)] * is_large + [words]
        if lane := self.problem.narrow_lane:  # the other side is likely to read lane by lane
            spaces = [replace(each, word=lane) for each in spaces]
        return [each for each in spaces if each not in self._too_coarse]

    def _by_word(self, space: InputSpace) -> InputSpace | None:
        """A cheaper space, of which a proof carries over to this one."""
        problem, (model, other) = self.problem, self.models
        opcodes = Counter(each.opcode for each in problem.instructions)
        calls = opcodes["call"] + opcodes["invoke"]  # each of which may access all of a slot
        accesses = opcodes["load"] + opcodes["store"] + calls * (4 if opcodes["alloca"] else 1)
        accesses *= space.iterations if problem.has_loops else 1
        if accesses <= (0 if self._ran_out or problem.options.only_proves else _FEW_ACCESSES):
            return None
        if not self.whole_budget.solver or problem.given or problem.settings.target == "cheri":
            return None
        is_covered = model == other and model.class_like_uninit in space.classes
        classes = space.classes - {"uninit"} if is_covered else space.classes
        return replace(space, classes=classes, by_word=True)

    def _query(self, space: InputSpace, budget: Budget) -> RefinementQuery:
        if space not in self._queries:
            # The next attempt at all classes would only have to run both sides again.
            is_needed = "pointers" in space.classes and space.by_word and not self.problem.has_loops
            is_timed = is_needed and budget.remaining_work is None
            share = self.whole_budget.part(0.7) if is_timed else budget
            with share.enforced():
                encoding = Encoding(self.problem, self.models, space, share).run()
                self._queries[space] = RefinementQuery(encoding)
            if len(self._queries) == 1:
                self.relevant = frozenset(encoding.seen.relevant)
        self._queries[space].encoding.budget = budget
        return self._queries[space]

    def _decide(self, space: InputSpace, budget: Budget) -> Conclusion:
        query = self._query(space, budget)
        is_wanted = not self.source_defined and not self.problem.options.only_proves
        if is_wanted and not space.is_coarse:
            self._look_for_defined_input(query, budget.part(0.2))
        with budget.enforced():
            solution = query.find_failure(budget)
        if solution is None:
            with budget.enforced():
                found = self._without_counterexample(query, budget)
            if is_wanted and space.is_coarse:  # where that takes as long as the proof
                self._look_for_defined_input(query, budget.part(0.3))
            return found
        if query.encoding.can_only_prove:
            loose = self._decide(replace(space, approximates=True), budget)
            return loose if loose.is_final else Conclusion("unknown", FAST_MATH.description)
        if approximations := query.approximations():
            solution = query.solve(query.failure() & ~any_of(approximations.values()), budget)
            if solution is None and space.by_word:
                return _TOO_COARSE
            if solution is None:
                return Conclusion(
                    "unknown", f"it fails only where {next(iter(approximations)).description}"
                )
        if space.by_word:
            return self._in_bytes(query.encoding, solution[1])
        counterexample = confirm(query, *solution, self.whole_budget)
        if counterexample is not None:
            return self.refutation(query.encoding, counterexample)
        if not space.exact_constants:
            return self._decide(replace(space, exact_constants=True), budget)
        return _TOO_COARSE

    def _in_bytes(self, words: Encoding, found: Assignment) -> Conclusion:
        """What a solution by word comes to in real memory."""
        space, real = words.space.in_bytes, words.real_input(found)
        exact = replace(space, exact_constants=True)
        run = Encoding(self.problem, self.models, exact, self.whole_budget, Unknowns(real)).run()
        if not fault_in(RefinementQuery(run), self.whole_budget):
            return _TOO_COARSE
        counterexample = None
        with suppress(Undecided):
            query = self._query(exact, self.whole_budget.part(0.2))
            caller = query.encoding.caller
            formula = query.formula(query.failure() & caller.validity() & caller.separation())
            start = completed(formula, real, self.whole_budget.part(0.2))
            counterexample = start and confirm(query, formula, start, self.whole_budget)
        counterexample = counterexample or replay(run, real, self.whole_budget)
        return _TOO_COARSE if counterexample is None else self.refutation(run, counterexample)

    def _approximation(self, encoding: Encoding, kind: str) -> str:
        if kind == "undef" and any("nsz" in each.flags for each in self.problem.code[0]):
            return "LangRef does not say whether nsz gives the same zero to every use"
        if encoding.can_only_prove:
            return FAST_MATH.description
        return self.problem.callees.approximation(kind)

    def _without_counterexample(self, query: RefinementQuery, budget: Budget) -> Conclusion:
        """It holds, unless some input takes either side where nothing was compared."""
        source, target = query.encoding.source.outcome, query.encoding.target.outcome
        defined = ~query.source_ub
        loops = bool(_of_kind(source.stops + target.stops, "bound"))
        for outcome, given in ((source, defined), (target, query.counts)):
            stops = _of_kind(outcome.stops, "unsupported", "limit")
            if stop := query.first_possible(stops, given, budget):
                verdict = "unsupported" if stop.kind == "unsupported" else "unknown"
                return Conclusion(verdict, _located(stop), goes_further=loops)
        if reason := self._open_question(query, budget):
            return Conclusion("unknown", reason, goes_further=loops)
        if query.solve(query.counts & ~source.stopped("endless") & target.stopped("bound"), budget):
            reason = f"in the target alone, {_located(_of_kind(target.stops, 'bound')[0])}"
            return Conclusion("unknown", reason, goes_further=loops)
        bounds = self._bounds(query, defined, budget)
        if bounds and (gap := left_out_by_bound(query, budget)):
            if only_undefined_pass_bound(query, budget):
                return Conclusion("holds")
            vacuous = Conclusion("unknown", gap.reason, goes_further=True, is_vacuous=True)
            return self._refute_in(gap, query, budget.part(0.7)) or vacuous
        if bounds and (added := added_termination_attributes(self.problem.pair)):
            bounds += (f"beyond that, the target's new {added[0]} is not checked",)
        return Conclusion("holds", bounds=bounds, goes_further=loops and bool(bounds))

    def _refute_in(self, gap: Gap, query: RefinementQuery, budget: Budget) -> Conclusion | None:
        with suppress(Undecided):
            if (fixed := aim_at(gap, query, budget)) is None:
                return None
            space = replace(query.encoding.space.in_bytes, classes=frozenset({"values"}))
            aimed = RefinementQuery(Encoding(self.problem, self.models, space, budget, fixed).run())
            if solution := aimed.find_failure(budget):
                found = Assignment(solution[1].values | fixed.values, solution[1].tables)
                if counterexample := replay(aimed.encoding, found, self.whole_budget):
                    return self.refutation(aimed.encoding, counterexample)
        return None

    def _open_question(self, query: RefinementQuery, budget: Budget) -> str:
        inexact = query.approximations().items()
        exact = query.counts & ~any_of(when for each, when in inexact if not each.only_widens)
        stops = _of_kind(query.encoding.target.outcome.stops, "approximation", "race")
        stops = [each for each in stops if not each.only_widens]
        if stop := query.first_possible(stops, exact, budget):
            return f"in the target alone, {_located(stop)}"
        for reason, differs in query.comparison.open_questions():
            if query.solve(differs & exact & query.target_ends, budget):
                return reason
        return ""

    def _bounds(self, query: RefinementQuery, defined: Term, budget: Budget) -> tuple[str, ...]:
        source, target = query.encoding.source.outcome, query.encoding.target.outcome
        stops, endless = _of_kind(source.stops, "bound"), source.stopped("endless")
        if endless is not FALSE:
            stops += [replace(e, when=e.when & endless) for e in _of_kind(target.stops, "bound")]
        try:
            share = 0.1 if query.encoding.space.is_coarse else 0.5
            stop = query.first_possible(stops, defined, budget.part(share))
        except Undecided:
            stop = stops[0]
        return () if stop is None else (f"inputs are left out on which {_located(stop)}",)

    def _look_for_defined_input(self, query: RefinementQuery, budget: Budget) -> None:
        """Warns of a pass that would be empty. Each wider space may take the warning back."""
        outcome = query.encoding.source.outcome
        self.warnings, self.source_defined = (), None
        with suppress(Undecided):
            if (found := query.returning_input(budget)) is not None:
                self.source_defined = self._returns_on(query.encoding, found, budget) or None
            elif not query.solve(~query.source_ub, budget):
                self.source_defined = False
                self.warnings = ("the source has undefined behaviour on every input",)
            elif outcome.stopped("race") is not FALSE:
                self.warnings = ("the source's threads race on every input on which they return",)
            elif outcome.stopped("unsupported", "limit") is FALSE:
                within = " within the bound" * (outcome.stopped("bound") is not FALSE)
                self.warnings = (f"the source never returns{within}",)

    def _returns_on(self, encoding: Encoding, found: Assignment, budget: Budget) -> bool:
        if not encoding.space.by_word:
            return True
        space, given = encoding.space.in_bytes, Unknowns(encoding.real_input(found))
        run = Encoding(self.problem, self.models, space, budget, given).run()
        return RefinementQuery(run).can_return(budget)


def _of_kind(stops: list[Stop], *kinds: str) -> list[Stop]:
    return [stop for stop in stops if stop.kind in kinds]


def _located(stop: Stop) -> str:
    return f"{stop.reason} (line {stop.site.line})" if stop.site.line else stop.reason
