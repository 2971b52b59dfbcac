"""What follows from a proof's assumptions about counters and addresses, whatever memory holds.

That part is small, and it is where the two sides differ in form. Once its equal terms are merged,
most of the rest is the same term on both sides.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from random import Random

from interp.check.loops.conjuncts import PREFIX
from interp.check.loops.solving import CachingSolver
from semantics.choices import side_of
from semantics.errors import Undecided
from semantics.solver.pipeline import Budget
from semantics.terms import (
    CHOICE,
    FALSE,
    TRUE,
    UNDEF,
    Assignment,
    Term,
    all_of,
    any_of,
    const,
    evaluate,
    postorder,
    rebuild,
    same,
    variable,
    variables,
)
from semantics.terms.assignment import trace
from semantics.terms.linear import assemble, collect, split_constant
from semantics.terms.logic import conjuncts, disjuncts
from semantics.terms.walk import substitute_along

_MOST_ROUNDS, _MOST_CASES = 4, 150
_MUTATIONS = 12
_SHARE = 0.4


class Skeletons:
    """Puts a free condition in place of each that depends on undef or on what a loop loads."""

    def __init__(self) -> None:
        self._tables: dict[Term, frozenset[Term]] = {}
        self._varies: dict[Term, bool] = {}  # with the iteration
        self._of: dict[Term, Term | None] = {}  # None for data that is no condition

    def of(self, condition: Term) -> Term:
        """It holds wherever the condition does, for some values of the free conditions."""
        self._visit(condition)
        found = self._of[condition]
        assert found is not None
        return found

    def is_exact(self, term: Term) -> bool:
        self._visit(term)
        return self._of[term] is term

    def tables_in(self, term: Term) -> frozenset[Term]:
        """The unknown functions' values that it reads, such as the size of an allocation."""
        if term not in self._tables:
            self._tables[term] = frozenset(each for each in postorder([term]) if each.op == "apply")
        return self._tables[term]

    def choice_in(self, term: Term) -> Term | None:
        """A condition on counters or addresses that its data depends on, best one of an `ite`."""
        data = [each for each in postorder([term]) if not self.is_exact(each)]
        data.sort(key=lambda each: each.op != "ite")
        found = (arg for each in data for arg in each.args if arg.width == 1 and self.is_exact(arg))
        tests = [each for each in found if each.op not in ("var", "apply")]
        return min(tests, key=lambda e: not (self._varies[e] or e.kinds & CHOICE), default=None)

    def extends_counter(self, term: Term) -> bool:
        is_padded = term.op == "concat" and term.args[-1].value == 0
        if not (is_padded or term.op == "sext") or not self.is_exact(term):
            return False
        inner = term.args[-1 - is_padded]
        return self._varies[inner] and inner.width > 1

    def _visit(self, root: Term) -> None:
        pending = [root]
        while pending:
            term = pending[-1]
            if term in self._of:
                pending.pop()
            elif missing := [each for each in term.args if each not in self._of]:
                pending += missing
            else:
                self._of[term] = self._skeleton(pending.pop())

    def _skeleton(self, term: Term) -> Term | None:
        is_unknown = term.op in ("var", "apply")
        varies = is_unknown and term.name.startswith(PREFIX)
        self._varies[term] = varies = varies or any(self._varies[each] for each in term.args)
        args = [found for each in term.args if (found := self._of[each]) is not None]
        is_data = varies and term.op == "apply"
        is_data |= term.op == "var" and term.kinds == UNDEF and side_of(term) != "both"
        if not is_data and len(args) == len(term.args):
            if all(map(same, args, term.args)):
                return term
            if all(each.width == 1 for each in (term, *args)):
                return rebuild(term, args)
        return variable(f"{PREFIX}condition {len(self._of)}", 1) if term.width == 1 else None


class IndexFacts:
    """A skeleton that is known to hold, and the terms that it makes equal."""

    def __init__(self, known: Term, skeletons: Skeletons, solver: CachingSolver) -> None:
        self._skeletons, self._solver = skeletons, solver
        self._parts, self._rounds = conjuncts(known), list[dict[Term, Term]]()
        self._propagate()
        solved = _solved(self._parts, _is_argument)
        self._solved = all_of(a.eq(b) for a, b in solved.items())
        self._substitute(solved)
        simpler = all_of(self._parts)
        self._quotients: dict[Term, Term] | None = dict(_quotients(simpler)) if solved else {}
        self._solutions: list[Assignment] = []
        self._tried: set[Term] = set()
        self._random = Random(0)

    @property
    def known(self) -> Term:
        return all_of(self._parts) & self._solved

    def _propagate(self) -> None:
        """Each fact is simplified by the others, which may leave more that stand alone."""
        for _ in range(_MOST_ROUNDS):
            units = {
                e.args[0] if e.op == "not" else e: const(1, e.op != "not") for e in self._parts
            }
            self._rounds.append(units)
            changed = substitute_along(postorder(units), units)
            parts = conjuncts(
                all_of(
                    rebuild(atom, [changed.get(each, each) for each in atom.args]).eq(value)
                    if not changed.keys().isdisjoint(atom.args)
                    else atom.eq(value)
                    for atom, value in units.items()
                )
                if len(units) == len(self._parts)
                else FALSE
            )
            if set(parts) == set(self._parts):
                break
            self._parts = parts

    def _substitute(self, equalities: dict[Term, Term]) -> None:
        if equalities:
            self._rounds.append(equalities)
            self._parts = conjuncts(all_of(_replaced(self._parts, equalities)))
            self._propagate()

    def find(self, goal: Term, budget: Budget) -> Assignment | None:
        for near, way in self._ways(goal, budget):
            if self._solver.rule_out(near & way, budget):
                continue
            if (found := self._solver.find(self.known & way, budget)) is not None:
                return found
        return None

    def rule_out(self, goal: Term, budget: Budget) -> bool:
        """For a shortcut. False may also be that it was not shown soon."""
        return all(
            any(self._solver.rule_out(each & way, budget) for each in (near, self.known))
            for near, way in self._ways(goal, budget)
        )

    def rule_out_by_cases(self, goal: Term, budget: Budget) -> bool:
        """For data that is chosen by a few conditions on addresses. In each case it may fold."""
        is_exact, pending = self._skeletons.is_exact, [(TRUE, goal)]
        for _ in range(_MOST_CASES):
            if not pending:
                break
            case, rest = pending.pop()
            case &= all_of(filter(is_exact, parts := conjuncts(rest)))
            rest = all_of(each for each in parts if not is_exact(each))
            if len(ways := disjuncts(rest)) > 1 and self._skeletons.choice_in(rest) is not None:
                pending += [(case, each) for each in ways]
            elif self.rule_out(case, budget):
                continue
            elif (condition := self._skeletons.choice_in(rest)) is not None:
                cases = ((v, *_replaced([rest], {condition: v})) for v in (TRUE, FALSE))
                pending += [(case & condition.eq(v), e) for v, e in cases if e is not FALSE]
            elif not self._solver.rule_out(rest, budget):
                return False
        return not pending

    def _ways(self, goal: Term, budget: Budget) -> Iterator[tuple[Term, Term]]:
        """Ways to meet the goal, each with the facts that concern no other allocation."""
        ways: dict[frozenset[Term], Term] = {}
        self._divide(budget)
        for each in disjuncts(*self.simplified([goal])):
            tables = self._skeletons.tables_in(each)
            ways[tables] = ways.get(tables, FALSE) | each
        groups: dict[frozenset[Term], Term] = {}
        for tables in sorted(ways, key=len, reverse=True):
            wider = next((each for each in groups if tables and tables <= each), tables)
            groups[wider] = groups.get(wider, FALSE) | ways[tables]
        for tables, way in groups.items():
            near = (each for each in self._parts if self._skeletons.tables_in(each) <= tables)
            first, *others = (conjuncts(each) for each in disjuncts(way))
            yield all_of(near), way & all_of(e for e in first if all(e in o for o in others))

    def _divide(self, budget: Budget) -> None:
        """A trip count divides by the stride what the exit test has made a multiple of it."""
        if self._quotients is None:
            return
        quotients, self._quotients = self._quotients, None
        exact = {
            term: quotient
            for term, quotient in quotients.items()
            if self.rule_out(quotient.ugt(term.mask // term.args[1].ones), budget)
        }
        self._substitute(exact)
        self._rounds.append(_solved(self._parts, _is_rest))

    def learn(self, goal: Term, masks: set[Term], budget: Budget) -> None:
        """Which input flags are off, which counters do not wrap, and which offsets agree."""
        self._divide(budget)
        present = set(postorder([self.known])) - self._tried
        masks = set(map(switch_of, masks))
        flags = [e for e in postorder([goal]) if e in present and (e in masks or is_flag(e))]
        self._tried.update(flags)
        off = {each: each & 0 for each in flags if self.rule_out(each.any(), budget)}
        self._substitute(off)
        self._solved &= all_of(each.eq(0) for each in off)
        (goal,) = self.simplified([goal])
        extended = filter(self._skeletons.extends_counter, postorder([goal]))
        with suppress(Undecided):
            self._rounds.append(self._equalities(extended, budget.part(_SHARE)))
            (goal,) = _replaced([goal], self._rounds[-1])
            self._rounds.append(self._equalities(self._offsets(goal), budget.part(_SHARE)))

    def _offsets(self, goal: Term) -> list[Term]:
        """Those at which one table of memory is read, unless they are plainly in step."""
        read: dict[tuple[object, ...], dict[Term, None]] = {}
        for each in postorder([goal]):
            if each.op == "apply" and len(each.args) == 2 and not self._skeletons.is_exact(each):
                block, offset = each.args
                if self._skeletons.is_exact(offset):
                    read.setdefault((each.name, block.digest), {})[offset] = None
        apart = (e for e in read.values() if len({split_constant(at)[0] for at in e}) > 1)
        return list(dict.fromkeys(offset for each in apart for offset in each))

    def simplified(self, terms: Sequence[Term]) -> Sequence[Term]:
        """Terms that equal these wherever the facts hold."""
        order = postorder(terms)
        for equalities in self._rounds:
            if not equalities.keys().isdisjoint(order):
                changed = substitute_along(order, equalities)
                order = postorder(terms := [changed.get(each, each) for each in terms])
        return terms

    def _equalities(self, terms: Iterable[Term], budget: Budget) -> dict[Term, Term]:
        """Guessed from solutions of the facts, until no solution contradicts a guess."""
        candidates = sorted(terms, key=lambda each: (len(postorder([each])), each.digest))
        is_plain = all(each.op == "concat" and each.args[-2].op == "var" for each in candidates)
        if len(candidates) < 2 or is_plain or self._tried.issuperset(candidates):
            return {}
        if not self._solutions:
            if (found := self._solver.find(self.known, budget)) is None:
                return {}
            self._solutions.append(found)
        self._tried.update(candidates)
        order = postorder([self.known, *candidates])
        rows = [trace(order, each.look_up) for each in self._solutions]
        while guessed := _guess(candidates, rows):
            differs = any_of(term.ne(equal) for term, equal in guessed.items())
            found = self._nearby(differs) or self.find(differs, budget)
            if found is None:
                break
            self._solutions.append(found)
            rows.append(trace(order, found.look_up))
        return guessed

    def _nearby(self, goal: Term) -> Assignment | None:
        """A solution that is a few steps from the last one, which spares the solver."""
        unknowns, random = variables([goal]), self._random
        order, best = postorder([self.known]), self._solutions[-1]
        for each in random.sample(unknowns, min(len(unknowns), _MUTATIONS)):
            step = random.choice((1, -1, 16, random.getrandbits(each.width)))
            near = Assignment(best.values | {each.name: best.look_up(each) + step}, best.tables)
            if trace(order, near.look_up)[self.known]:
                best = near
        return best if evaluate([goal], best)[0] else None


def is_flag(term: Term) -> bool:
    return term.op == "var" and term.width == 1 and not term.name.startswith(PREFIX)


def switch_of(mask: Term) -> Term:
    """What is zero where a mask of undef bits is. A pointer's has all its bits or none."""
    return mask.args[0] if mask.op == "sext" else mask


def _solved(parts: Sequence[Term], is_wanted: Callable[[Term], bool]) -> dict[Term, Term]:
    """An exit test that says that two sums are equal, solved for an addend that is seldom used."""
    for part in (each for each in parts if each.op == "eq"):
        atoms: dict[Term, int] = {}
        offset = collect(part.args[0], 1, atoms) + collect(part.args[1], -1, atoms)
        if len(atoms) < 2 or not any(each.name.startswith(PREFIX) for each in variables([part])):
            continue
        uses = {e: sum(e in postorder([p]) for p in parts) for e in atoms if is_wanted(e)}
        for atom in sorted(uses, key=uses.__getitem__):
            others = {each: factor for each, factor in atoms.items() if each is not atom}
            if (sign := atoms[atom] & atom.mask) in (1, atom.mask) and atom not in postorder(
                others
            ):
                others = {each: -sign * factor for each, factor in others.items()}
                return {atom: assemble(atom.width, others, -sign * offset)}
    return {}


def _is_argument(term: Term) -> bool:
    return term.op == "var" and not term.name.startswith(PREFIX)


def _is_rest(term: Term) -> bool:
    """Such as what a trip count leaves over after the vector loop."""
    return (
        term.op in ("ite", "urem") or term.op == "concat" and term.args[0].op in ("extract", "add")
    )


def _quotients(root: Term) -> Iterator[tuple[Term, Term]]:
    """Each division of a multiple of its divisor, and its result unless that multiple wraps."""
    for term in postorder([root]):
        if term.op == "udiv" and (divisor := term.args[1].value):
            atoms: dict[Term, int] = {}
            offset = collect(term.args[0], 1, atoms)
            if not any(each % divisor for each in (offset, *atoms.values())):
                divided = {atom: factor // divisor for atom, factor in atoms.items()}
                yield term, assemble(term.width, divided, offset // divisor)


def _guess(terms: Sequence[Term], rows: Sequence[dict[Term, int]]) -> dict[Term, Term]:
    """Each term that has been constant, or at a constant distance from an earlier one."""
    guessed: dict[Term, Term] = {}
    leaders: dict[tuple[int, ...], Term] = {}
    first = rows[0]
    for term in terms:
        course = tuple(row[term] - first[term] & term.mask for row in rows)
        if not any(course):
            guessed[term] = const(term.width, first[term])
        elif (
            term.width > 1 and (lead := leaders.setdefault((term.width, *course), term)) is not term
        ):
            guessed[term] = lead + (first[term] - first[lead] & term.mask)
    return {term: equal for term, equal in guessed.items() if equal is not term}


def _replaced(terms: Sequence[Term], equalities: dict[Term, Term]) -> Sequence[Term]:
    if not equalities:
        return terms
    changed = substitute_along(postorder(terms), equalities)
    return [changed.get(each, each) for each in terms]
