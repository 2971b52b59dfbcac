"""Proving a pair by induction over its loops. Guesses are dropped until the rest is inductive."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress

from interp.analysis.code import Code, callee_name
from interp.analysis.loops import Loops
from interp.check.loops.conjuncts import Conjunct
from interp.check.loops.coverage import SomeFixed
from interp.check.loops.cutting import source_cuts, target_cuts
from interp.check.loops.history import history_conditions, scope_conflicts
from interp.check.loops.invariant import MOST_PAIRS, Invariant, Iterations
from interp.check.loops.leads import failing_input
from interp.check.loops.pairing import LoopPair, NotInductive, Sides, all_schedules, pair_loops
from interp.check.loops.product import Product
from interp.check.loops.query import InductiveQuery
from interp.check.loops.solving import CachingSolver
from interp.check.loops.streams import is_idiom
from interp.check.loops.sunk import has_sunk_stores
from interp.check.loops.termination import has_to_end, keeps_progress, rankings, will_return
from interp.check.loops.values import Operator
from interp.check.refinement.encoding import Encoding, InputSpace, Problem
from interp.check.refinement.query import RefinementQuery
from interp.machine.outcome import Stop
from semantics.errors import Undecided
from semantics.models import Model
from semantics.solver.pipeline import Budget
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, evaluate, implies, ite

_MOST_RUNS = 80
_LATER_TRIES = 0.6  # of what is left of the budget
_REDUCTIONS: dict[str, Operator] = {
    "add": Term.__add__,
    "mul": Term.__mul__,
    "and": Term.__and__,
    "or": Term.__or__,
    "xor": Term.__xor__,
    "smax": lambda a, b: ite(a.slt(b), b, a),
    "smin": lambda a, b: ite(a.slt(b), a, b),
    "umax": lambda a, b: ite(a.ult(b), b, a),
    "umin": lambda a, b: ite(a.ult(b), a, b),
}

# For a query that has no failure: whether nothing else stands in the way of a proof.
Conclude = Callable[[RefinementQuery, Budget], bool]


class Mismatch(Exception):
    """Something fails for which no guess at an invariant is to blame."""

    def __init__(self, pair: LoopPair | None = None) -> None:
        self.pair = pair


def is_proved_by_induction(
    problem: Problem,
    models: tuple[Model, Model],
    space: InputSpace,
    budget: Budget,
    conclude: Conclude,
) -> bool:
    model = models[0]
    if not problem.has_loops or problem.given or problem.threads > 1 or not budget.solver:
        return False
    if models[1] != model or model.hooks or problem.settings.target == "cheri":
        return False
    if any(each.orderings for each in problem.instructions):
        return False
    with suppress(Undecided, NotInductive), budget.enforced():
        return Induction(problem, models, space, budget, conclude).prove()
    return False


def is_unrolled(problem: Problem) -> bool:
    """Whether an iteration of one of the target's loops seems to stand for several."""
    with suppress(NotInductive):
        schedules = all_schedules(pair_loops(_sides(problem))) if problem.has_loops else ()
        return any(pair.factor > 1 for each in schedules for pair in each.pairs)
    return False


def _sides(problem: Problem) -> Sides:
    pair = problem.pair
    ours, theirs = (Loops(problem.codes.setdefault(f, Code(f))) for f in (pair.source, pair.target))
    if not (ours.is_reducible and theirs.is_reducible):
        raise NotInductive
    vscale = pair.target_module.vscale or 1
    return Sides(ours, theirs, vscale, pair.source_module, will_return(pair.source))


class Induction:
    """Each way of lining the loops up is tried with equalities alone, and then with all guesses."""

    def __init__(
        self,
        problem: Problem,
        models: tuple[Model, Model],
        space: InputSpace,
        budget: Budget,
        conclude: Conclude,
    ) -> None:
        self.problem, self.models, self.space = problem, models, space
        self.budget, self.conclude = budget, conclude
        sides = _sides(problem)
        self.loops, self.schedules = (sides.source, sides.target), pair_loops(sides)
        self.invariants: dict[LoopPair, Invariant] = {}
        self.cuts_unpaired = True  # otherwise a loop that the target lacks is unrolled
        self._hard: set[LoopPair] = set()  # those for which equalities were not enough
        self._runs, self._is_first_try = 0, True
        self._solver = CachingSolver()
        self._inputs = SomeFixed({})  # those that have to be defined are

    def prove(self) -> bool:
        self.budget.record("induction")
        while True:
            try:
                self._try_alignment()
            except Mismatch as mismatch:
                if self._is_first_try and any(each.factor > 1 for each in self._pairs()):
                    self.budget = self.budget.part(_LATER_TRIES)  # a refutation gets likelier
                self._is_first_try = False
                if not (self._guess_more(mismatch.pair) or self._realign(mismatch.pair)):
                    return False
            else:
                return True

    def _pairs(self) -> list[LoopPair]:
        return [pair for each in all_schedules(self.schedules) for pair in each.pairs]

    def _is_idiom(self, pair: LoopPair) -> bool:
        return is_idiom(pair, self.problem.code[1])

    def _is_stylised(self, pair: LoopPair) -> bool:
        """Whether the target is as a vectoriser, `loop-idiom` or `licm` leaves it."""
        return (
            pair.is_strict or pair.is_changed_rest or self._is_idiom(pair) or has_sunk_stores(pair)
        )

    def _needs_guesses(self, pair: LoopPair) -> bool:
        if pair.target and self._is_idiom(pair) or has_sunk_stores(pair):
            return True
        return (
            pair in self._hard
            or pair.factor > 1
            or pair.is_changed_rest
            or self.cuts_unpaired
            and not pair.target
        )

    def _guess_more(self, faulty: LoopPair | None) -> bool:
        """The loop for the rest comes after an unrolled one, and is not to blame for its faults."""
        pairs = self._pairs()
        if faulty is not None and faulty.factor > 1:
            pairs = pairs[: pairs.index(faulty) + 1]
        plain = [each for each in pairs if self._is_stylised(each) or not self._needs_guesses(each)]
        plain = [each for each in plain if each not in self._hard]
        plain = [each for each in plain if not self._is_stylised(each)] or plain
        self._hard.update(plain)
        return bool(plain)

    def _realign(self, faulty: LoopPair | None) -> bool:
        self._hard.clear()
        schedules = list(all_schedules(self.schedules))
        has_unpaired = any(each.pairs[0].target is None for each in schedules)
        if self.cuts_unpaired and has_unpaired and (faulty is None or faulty.target is None):
            self.cuts_unpaired = False
            return True
        suspects = [each for each in schedules if faulty is None or faulty in each.pairs]
        return any(each.try_another() for each in suspects)

    def _try_alignment(self) -> None:
        if len(pairs := self._pairs()) > MOST_PAIRS:
            raise NotInductive
        self.invariants = {
            pair: Invariant(pair, n, self._is_idiom(pair)) for n, pair in enumerate(pairs, 1)
        }
        if probed := [self.invariants[each] for each in pairs if self._needs_guesses(each)]:
            for invariant in probed:
                invariant.probe()
            first = self._run(until_stable=False)
            if self._runs == 1 and (failing := failing_input(first)) is not None:
                self.problem.lead.input = failing
                raise NotInductive
            self._inputs.values |= {each.name: 0 for each in first.premise.defined_inputs()}
            for pair, invariant in self.invariants.items():
                iterations = first.iterations.get(pair, Iterations())
                if invariant in probed:
                    invariant.guesses_little = self._is_stylised(pair) and pair not in self._hard
                    invariant.guess_more(iterations, self._reductions())
                    if ahead := first.lookaheads.get(pair):
                        invariant.values.count_to(ahead.most // (1 if pair.length else pair.factor))
                else:
                    invariant.values.allow_as_in(
                        iterations.values("entry"), iterations.values("end")
                    )
        while not self._is_proof(self._run(), self.budget):
            pass

    def _reductions(self) -> list[Operator]:
        names = (callee_name(each).split(".") for each in self.problem.code[1])
        kinds = (name[3] for name in names if name[:3] == ["llvm", "vector", "reduce"])
        return [_REDUCTIONS[each] for each in kinds if each in _REDUCTIONS]

    def _run(self, until_stable: bool = True) -> Product:
        """Until all that the loops change is arbitrary."""
        cuts = source_cuts(self.schedules, self.cuts_unpaired), target_cuts(self.schedules)
        while True:
            self._runs += 1
            if self._runs > _MOST_RUNS:
                raise NotInductive
            encoding = Encoding(self.problem, self.models, self.space, self.budget, self._inputs)
            product = Product(encoding, self.invariants, self._solver).run(self.loops, cuts)
            widened = [self.invariants[p].widen(each) for p, each in product.iterations.items()]
            if not (until_stable and any(widened)):
                return product

    def _is_proof(self, product: Product, budget: Budget) -> bool:
        """False if a guess was dropped that the run was built on."""
        encoding, model = product.encoding, self.models[0]
        writes_slots = any(each.memory.listed for each in self.invariants.values())
        if writes_slots and (model.fills_new_memory or model.store != "keep"):
            raise NotInductive  # a slot may then hold what no input can
        points = list(self._points(product))
        owed = {(pair, point): self._conjuncts(product, pair, point) for pair, point in points}
        plain = (each for (pair, _), each in owed.items() if not self._needs_guesses(pair))
        if cheap := [c for each in plain for c in each if c.is_cheap and c.holds is not TRUE]:
            for each in cheap:
                assert each.weaken is not None
                each.weaken(lambda _: 0)
            return False
        query = InductiveQuery(product, lambda: self._assumed(product, None))
        history = list(history_conditions(encoding, *product.histories))
        conflicts = list(scope_conflicts(product.histories[1], self.invariants.values()))
        terms = [query.failure(), *history, *(c.holds for each in owed.values() for c in each)]
        terms += [each.guard for i in product.iterations.values() for each in i.at("end")]
        terms += [each.holds for each in product.side_conditions]
        placed = query.fix_choices([*terms, *(each.facts for each in product.lookaheads.values())])
        if not self._drop_guesses(query, owed, budget):
            return False
        for pair, point in points:
            self._check_control(query, pair, point, budget)
            if point == "end" and not self._are_met(query, pair, True, budget):
                self.invariants[pair].has_independent_lanes = False
                return False
        for (pair, point), conjuncts in owed.items():
            given = self._given(product, pair, point) & _reached(product, pair, point)
            for each in conjuncts:
                if each.weaken is None and query.counterexample(given, ~each.holds, budget):
                    raise Mismatch(pair)
        stops = [s for s in encoding.source.outcome.stops if s.kind == "bound"]
        if query.first_possible(stops, ~query.source_ub, budget):
            raise Mismatch
        if query.find_failure(budget) is not None:
            raise Mismatch
        if any(query.solve(query.counts & ~each, budget) for each in (placed, *history)):
            raise Mismatch
        if any(query.can_both_be(*each, budget) for each in conflicts):
            raise NotInductive
        if not self.conclude(query, budget):
            raise NotInductive
        return True

    def _points(self, product: Product) -> Iterator[tuple[LoopPair, str]]:
        for pair in product.iterations:
            yield from ((pair, "entry"), (pair, "end"))

    def _conjuncts(self, product: Product, pair: LoopPair, point: str) -> list[Conjunct]:
        iterations = product.iterations[pair]
        if len(iterations.at(point)) < 1 + (pair.target is not None):
            return []  # then `_check_control` shows that no side gets there
        return list(
            self.invariants[pair].conjuncts(product.encoding, iterations, point, product.havocs)
        )

    def _drop_guesses(
        self,
        query: InductiveQuery,
        owed: dict[tuple[LoopPair, str], list[Conjunct]],
        budget: Budget,
    ) -> bool:
        """Houdini's loop. What is only assumed is dropped here; for the rest the run is redone."""
        is_stable, needs_run = False, False
        while not is_stable and not needs_run:
            is_stable = True
            for (pair, point), conjuncts in owed.items():
                while failing := self._failing(query, pair, point, conjuncts, budget):
                    conjuncts[:] = [each for each in conjuncts if each not in failing]
                    is_stable = False
                    if not all(each.is_assumed for each in failing):
                        needs_run = True
                        break
                if needs_run and point == "end":
                    break
        return not needs_run

    def _failing(
        self,
        query: InductiveQuery,
        pair: LoopPair,
        point: str,
        conjuncts: list[Conjunct],
        budget: Budget,
    ) -> list[Conjunct]:
        """Some guesses that fail in one counterexample, which has weakened them."""
        given = self._given(query.product, pair, point) & _reached(query.product, pair, point)
        groups: dict[tuple[bool, bool], list[Conjunct]] = {}
        for each in conjuncts:
            if each.weaken is not None and each.holds is not TRUE:
                groups.setdefault((not each.is_assumed, query.needs_data(each.holds)), []).append(
                    each
                )
        for _, group in sorted(groups.items()):
            fails = any_of(~each.holds for each in group)
            if (found := query.counterexample(given, fails, budget)) is None:
                continue
            instances = [query.instance(query.fixed(~each.holds)) for each in group]
            failing = list(compress(group, evaluate(instances, found)))
            if len(group) == 1:
                failing = group
            elif not failing:  # Asked alone, each has other instances of undef.
                for each in group:
                    if found := query.counterexample(given, ~each.holds, budget):
                        failing = [each]
                        break
            if found is None:
                continue
            failing = [each for each in failing if each.comes_first] or failing
            value = partial(query.value_in, found)
            for each in failing:
                assert each.weaken is not None
                each.weaken(value)
            return failing
        return []

    def _are_met(
        self, query: InductiveQuery, pair: LoopPair, about_memory: bool, budget: Budget
    ) -> bool:
        """Each obligation from what came before it, since the run was right up to there."""
        product = query.product
        own = [
            e
            for e in product.side_conditions
            if e.pair is pair and e.is_about_memory == about_memory
        ]
        fails, given = FALSE, self._given(product, pair, "end")
        if query.counterexample(given, any_of(~e.holds for e in own if e.stops is None), budget):
            return False
        if not (own := [each for each in own if each.stops is not None]):
            return True
        reached = self._assumed(product, pair) & _reached(product, pair, "entry")
        before = _is_defined(product.encoding.source.outcome.stops[: own[0].stops]) & reached
        if query.rule_out(before, any_of(~each.holds for each in own), budget):
            return True
        stops, last = product.encoding.source.outcome.stops, own[-1].stops
        for each in reversed(own):
            fails = ~each.holds | _is_defined(stops[each.stops : last]) & fails
            last = each.stops
        return query.rule_out(before, fails, budget) or not query.counterexample(
            before, fails, budget
        )

    def _check_control(
        self, query: InductiveQuery, pair: LoopPair, point: str, budget: Budget
    ) -> None:
        """Both sides get to the point on the same inputs, and the loop ends if it has to."""
        product, encoding = query.product, query.encoding
        iterations = product.iterations[pair]
        given, ours = self._given(product, pair, point), iterations.guard(True, point)

        def holds(condition: Term) -> bool:
            return query.counterexample(given, ~condition, budget) is None

        if point == "end" and not self._are_met(query, pair, False, budget):
            raise Mismatch(pair)
        if pair.target is not None and not holds(ours.eq(iterations.guard(False, point))):
            raise Mismatch(pair)
        if point == "end" and len(iterations.at("end")) > (pair.target is not None):
            if not holds(implies(ours, keeps_progress(encoding, self.loops, iterations))):
                raise Mismatch(pair)
            if has_to_end(encoding, self.loops, pair):
                measures = rankings(self.invariants[pair], iterations)
                if not any(holds(implies(ours, each)) for each in measures):
                    raise Mismatch(pair)

    def _given(self, product: Product, pair: LoopPair, point: str) -> Term:
        """All that is known by then. Later UB comes of states that are still to be justified."""
        iteration = product.iterations[pair].sides.get(True)
        if iteration is None:
            return TRUE
        reached = iteration.end if point == "end" and iteration.end else iteration.entry
        stops = product.encoding.source.outcome.stops[: reached.stops]
        return _is_defined(stops) & self._assumed(product, pair, point == "end")

    def _assumed(self, product: Product, last: LoopPair | None, with_body: bool = True) -> Term:
        """What is known in all loops, or in those entered before the entry or the end of one."""
        inside = {p for s in all_schedules(last.inner) for p in s.pairs} if last else set()
        found, is_past = [], False
        for pair, iterations in product.iterations.items():
            is_past |= pair is last
            is_known = not is_past or with_body and (pair is last or pair in inside)
            ahead, invariant = product.lookaheads.get(pair), self.invariants[pair]
            if ahead is not None and (is_known or pair is last):
                found.append(ahead.facts)
            if is_known and len(iterations.sides) > (pair.target is not None):
                found.append(invariant.assumed(iterations))
                if ahead is not None:
                    made = ahead.has_made(
                        invariant.values.counter, 1 if pair.length else pair.factor
                    )
                    found.append(implies(_reached(product, pair, "entry"), made))
        return all_of(found)


def _reached(product: Product, pair: LoopPair, point: str) -> Term:
    return all_of(each.guard for each in product.iterations[pair].at(point))


def _is_defined(stops: Sequence[Stop]) -> Term:
    return ~any_of(each.when for each in stops if each.kind in ("ub", "excluded"))
