"""Proving a pair by induction over its loops. Guesses are dropped until the rest is inductive."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from interp.analysis.code import Code, callee_name
from interp.analysis.loops import Loops
from interp.check.loops.conjuncts import Conjunct
from interp.check.loops.cutting import source_cuts, target_cuts
from interp.check.loops.history import history_conditions
from interp.check.loops.invariant import MOST_PAIRS, Invariant
from interp.check.loops.pairing import LoopPair, NotInductive, all_schedules, pair_loops
from interp.check.loops.product import InductiveQuery, Product
from interp.check.loops.termination import has_to_end, keeps_progress, rankings
from interp.check.loops.values import Operator
from interp.check.refinement.encoding import Encoding, InputSpace, Problem
from interp.check.refinement.query import RefinementQuery
from semantics.errors import Undecided
from semantics.models import Model
from semantics.solver.pipeline import Budget
from semantics.terms import TRUE, Term, all_of, any_of, evaluate, implies, ite

_MOST_RUNS = 80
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
        functions = problem.pair.source, problem.pair.target
        ours, theirs = (Loops(problem.codes.setdefault(f, Code(f))) for f in functions)
        if not (ours.is_reducible and theirs.is_reducible):
            raise NotInductive
        self.loops = ours, theirs
        self.schedules = pair_loops(self.loops)
        self.invariants: dict[LoopPair, Invariant] = {}
        self.cuts_unpaired = True  # otherwise a loop that the target lacks is unrolled
        self.is_first_try = True
        self._runs = 0
        self._shown: set[Term] = set()  # the formulas that have no solution

    def prove(self) -> bool:
        self.budget.record("induction")
        while True:
            try:
                self._try_alignment()
            except Mismatch as mismatch:
                if not self._realign(mismatch.pair):
                    return False
            else:
                return True

    def _realign(self, faulty: LoopPair | None) -> bool:
        schedules = list(all_schedules(self.schedules))
        has_unpaired = any(each.pairs[0].target is None for each in schedules)
        if self.cuts_unpaired and has_unpaired and (faulty is None or faulty.target is None):
            self.cuts_unpaired = False
            return True
        suspects = [each for each in schedules if faulty is None or faulty in each.pairs]
        return any(each.try_another() for each in suspects)

    def _try_alignment(self) -> None:
        pairs = [pair for each in all_schedules(self.schedules) for pair in each.pairs]
        if len(pairs) > MOST_PAIRS:
            raise NotInductive
        self.invariants = {pair: Invariant(pair, n) for n, pair in enumerate(pairs, 1)}
        self.is_first_try = True
        product = first = self._run()
        if all(pair.factor == 1 and (pair.target or not self.cuts_unpaired) for pair in pairs):
            with suppress(Mismatch):
                while not self._is_proof(product, self.budget):
                    product = self._run()
                return
        self.is_first_try = False
        for pair, iterations in first.iterations.items():
            self.invariants[pair].guess_more(iterations, self._reduction())
        while not self._is_proof(self._run(), self.budget):
            pass

    def _reduction(self) -> Operator | None:
        names = (callee_name(each).split(".") for each in self.problem.code[1])
        kinds = (name[3] for name in names if name[:3] == ["llvm", "vector", "reduce"])
        return _REDUCTIONS.get(next(kinds, ""))

    def _run(self) -> Product:
        """Until all that the loops change is arbitrary."""
        cuts = source_cuts(self.schedules, self.cuts_unpaired), target_cuts(self.schedules)
        while True:
            self._runs += 1
            if self._runs > _MOST_RUNS:
                raise NotInductive
            encoding = Encoding(self.problem, self.models, self.space, self.budget)
            product = Product(encoding, self.invariants).run(self.loops, cuts)
            widened = [self.invariants[p].widen(each) for p, each in product.iterations.items()]
            if not any(widened):
                return product

    def _is_proof(self, product: Product, budget: Budget) -> bool:
        """False if a guess was dropped that the run was built on."""
        encoding, model = product.encoding, self.models[0]
        writes_slots = any(each.memory.listed for each in self.invariants.values())
        if writes_slots and (model.fills_new_memory or model.store != "keep"):
            raise NotInductive  # a slot may then hold what no input can
        points = list(self._points(product))
        owed = {(pair, point): self._conjuncts(product, pair, point) for pair, point in points}
        cheap = [c for each in owed.values() for c in each if c.is_cheap and c.holds is not TRUE]
        if self.is_first_try and cheap:
            for each in cheap:
                assert each.weaken is not None
                each.weaken(lambda _: 0)
            return False
        query = InductiveQuery(product, lambda: self._assumed(product, None), self._shown)
        history = list(history_conditions(encoding, *product.histories))
        terms = [query.failure(), *history, *(c.holds for each in owed.values() for c in each)]
        terms += [each.guard for i in product.iterations.values() for each in i.at("end")]
        placed = query.fix_choices(terms)
        if not self._is_inductive(query, owed, budget):
            return False
        for pair, point in points:
            self._check_control(query, pair, point, budget)
        stops = [s for s in encoding.source.outcome.stops if s.kind == "bound"]
        if query.first_possible(stops, ~query.source_ub, budget):
            raise Mismatch
        if query.find_failure(budget) is not None:
            raise Mismatch
        if any(query.solve(query.counts & ~each, budget) for each in (placed, *history)):
            raise Mismatch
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
        return list(self.invariants[pair].conjuncts(product.encoding, iterations, point))

    def _is_inductive(
        self,
        query: InductiveQuery,
        owed: dict[tuple[LoopPair, str], list[Conjunct]],
        budget: Budget,
    ) -> bool:
        """Houdini's loop. What is only assumed is dropped here; for the rest the run is redone."""
        is_stable, needs_run, faulty = False, False, None
        while not is_stable and not needs_run:
            is_stable, faulty = True, None
            for (pair, point), conjuncts in owed.items():
                while failing := self._failing(query, pair, point, conjuncts, budget):
                    guesses = [each for each in failing if each.weaken is not None]
                    if not guesses:
                        faulty = faulty or pair
                        break
                    conjuncts[:] = [each for each in conjuncts if each not in guesses]
                    is_stable = False
                    if not all(each.is_assumed for each in guesses):
                        needs_run = True
                        break
                if needs_run and point == "end":
                    break
        if faulty and not needs_run:
            raise Mismatch(faulty)
        return not needs_run

    def _failing(
        self,
        query: InductiveQuery,
        pair: LoopPair,
        point: str,
        conjuncts: list[Conjunct],
        budget: Budget,
    ) -> list[Conjunct]:
        """Some that fail in one counterexample, which has weakened the guesses behind them."""
        iterations = query.product.iterations[pair]
        reached = all_of(each.guard for each in iterations.at(point))
        given = self._given(query.product, pair, point) & reached
        in_range = self._assumed(query.product, pair, point == "end") & reached
        assumed = [each for each in conjuncts if each.is_assumed]
        built = [each for each in conjuncts if each.weaken and not each.is_assumed]
        for group in (assumed, built, *([each] for each in conjuncts if not each.weaken)):
            fails = any_of(~each.holds for each in group)
            if group is assumed and query.counterexample(in_range & fails, budget) is None:
                continue  # Most ranges do not depend on what is UB, which is the larger part.
            if (found := query.counterexample(given & fails, budget)) is None:
                continue
            failing = [c for c in group if evaluate([query.instance(~c.holds)], found)[0]]
            if len(group) == 1:
                failing = group
            elif not failing:  # Asked alone, each has other instances of undef.
                for each in group:
                    if found := query.counterexample(given & ~each.holds, budget):
                        failing = [each]
                        break
            if found is None:
                continue
            failing = [each for each in failing if each.comes_first] or failing
            value = partial(query.value_in, found)
            for each in failing:
                if each.weaken is not None:
                    each.weaken(value)
            return failing
        return []

    def _check_control(
        self, query: InductiveQuery, pair: LoopPair, point: str, budget: Budget
    ) -> None:
        """Both sides get to the point on the same inputs, and the loop ends if it has to."""
        product, encoding = query.product, query.encoding
        iterations = product.iterations[pair]
        given, ours = self._given(product, pair, point), iterations.guard(True, point)

        def holds(condition: Term) -> bool:
            return query.counterexample(given & ~condition, budget) is None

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
        is_defined = ~any_of(each.when for each in stops if each.kind in ("ub", "excluded"))
        return is_defined & self._assumed(product, pair, point == "end")

    def _assumed(self, product: Product, last: LoopPair | None, with_body: bool = True) -> Term:
        """The ranges of all loops, or of those entered before the entry or the end of one."""
        inside = {p for s in all_schedules(last.inner) for p in s.pairs} if last else set()
        found, is_past = [], False
        for pair, iterations in product.iterations.items():
            is_past |= pair is last
            is_whole = len(iterations.sides) > (pair.target is not None)
            if is_whole and (not is_past or with_body and (pair is last or pair in inside)):
                found.append(self.invariants[pair].assumed(iterations))
        return all_of(found)
