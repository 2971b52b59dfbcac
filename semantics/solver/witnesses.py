"""Guessing terms for universal variables that make a goal false.

Any guess is sound, since it only picks an instance. A good one makes the instance fold away.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from semantics.terms.logic import ite
from semantics.terms.term import INPUT, UNDEF, Term, const
from semantics.terms.walk import postorder, substitute

Witness: TypeAlias = dict[Term, Term]
Pair: TypeAlias = tuple[Term, Term]

_COMMUTATIVE = frozenset(
    {
        "add",
        "mul",
        "and",
        "or",
        "xor",
        "eq",
        "fadd",
        "fmul",
        "feq",
        "add_overflows",
        "mul_overflows",
    }
)
_MOST_INVERSIONS = 200


class Matcher:
    """What can be learnt of a goal, given as its postorder, before any guess."""

    def __init__(self, order: list[Term], universals: Sequence[Term]) -> None:
        self.order = order
        self.universals = universals
        self.dependent = set(universals)  # the nodes that hold one
        self.shapes: dict[Term, int] = {}  # equal for terms that differ only in their choices
        for term in self.order:
            if not self.dependent.isdisjoint(term.args):
                self.dependent.add(term)
            if term.kinds <= INPUT:
                self.shapes[term] = term.digest
            else:
                below = sorted(self.shapes[arg] for arg in term.args)
                self.shapes[term] = hash((len(term.op), ord(term.op[0]), term.width, *below))
        self.equations = self._equations(order[-1])
        self.partners = self._partners()

    def _equations(self, goal: Term) -> list[Pair]:
        """The equalities whose truth works against the goal, those with a varying side first."""
        found: list[Pair] = []
        pending, seen = [(goal, True)], set()
        for term, wanted in pending:
            if (term, wanted) in seen or term not in self.dependent:
                continue
            seen.add((term, wanted))
            if term.op == "not":
                pending.append((term.args[0], not wanted))
            elif term.op in ("and", "or", "ite"):
                pending += [(arg, wanted) for arg in term.args]
            elif term.op == "xor" or (term.op == "eq" and not wanted):
                a, b = term.args if term.args[0] in self.dependent else term.args[::-1]
                found.append((a, ~b if term.op == "xor" and not wanted else b))
        return sorted(found, key=lambda pair: (pair[1] in self.dependent, not pair[1].kinds))

    def _partners(self) -> dict[Term, list[Term]]:
        """For each universal, the other side's choices that are used as it is.

        Where the source has a choice for a use of an undef input, these are the target's for that
        same input. Choices that are merely as wide come next.
        """
        uses: dict[Term, list[int]] = {}
        for term in self.order:
            if term.op == "var" and (term.kinds != INPUT or term in self.dependent):
                uses[term] = []
            for arg in term.args:
                if arg in uses and term.kinds & INPUT:
                    uses[arg].append(self.shapes[term])
        by_use: dict[tuple[int, int | None], list[Term]] = {}
        for choice in sorted(uses, key=_seniority):
            if choice not in self.dependent:
                for shape in (None, *dict.fromkeys(uses[choice])):
                    by_use.setdefault((choice.width, shape), []).append(choice)
        partners = {}
        for variable in sorted(self.universals, key=_seniority):
            keys = [(variable.width, shape) for shape in (*uses.get(variable, ()), None)]
            partners[variable] = next((by_use[key] for key in keys if key in by_use), [])
        return partners

    def first_guesses(self) -> Iterator[Witness]:
        """Partial witnesses, likeliest first."""
        paired = self._paired()
        # A fixed choice often steers a branch, where no equation says what it should be.
        fixed = {v: partner for v, partner in paired.items() if not v.kinds & UNDEF}
        if fixed:
            yield paired | _Unifier(self, paired.get, None, fixed).solve()
        yield self.unify(lambda variable: None)
        yield _Unifier(self, lambda variable: None, None).route()
        yield paired
        for turn in range(min(3, max(map(len, self.partners.values()), default=0))):
            yield {v: each[turn % len(each)] for v, each in self.partners.items() if each}
        yield {}

    def _paired(self) -> Witness:
        """The universals that have the same partners take them in turn."""
        paired: Witness = {}
        taken: dict[Term, int] = {}
        for variable, partners in self.partners.items():
            if partners:
                turn = taken[partners[0]] = taken.get(partners[0], -1) + 1
                paired[variable] = partners[turn % len(partners)]
        return paired

    def unify(
        self, fallback: Callable[[Term], Term | None], values: Mapping[Term, int] | None = None
    ) -> Witness:
        """Solves the equations as far as it can. With `values`, only the ones true under them."""
        return _Unifier(self, fallback, values).solve()

    def lookalikes(self, values: Mapping[Term, int], barred: set[Term]) -> Witness:
        """For each universal, a term that has its value, and preferably no constant."""
        by_value: dict[tuple[int, int], Term] = {}
        for term in self.order:
            if term.kinds and term not in self.dependent and term not in barred:
                by_value.setdefault((term.width, values[term]), term)
        found = {}
        for variable in self.universals:
            width, value = variable.width, values.get(variable, 0)
            alike = [p for p in self.partners[variable] if values[p] == value and p not in barred]
            found[variable] = alike[0] if alike else _near(by_value, const(width, value))
        return found


def _seniority(choice: Term) -> tuple[int, str]:
    """Choices of one origin are numbered as they are made, in the same order by similar code."""
    return len(choice.name), choice.name


def _near(by_value: Mapping[tuple[int, int], Term], wanted: Term) -> Term:
    changes: tuple[tuple[Callable[[Term], Term], Callable[[Term], Term]], ...] = (
        (lambda x: x, lambda x: x),
        (lambda x: ~x, lambda x: ~x),
        (lambda x: -x, lambda x: -x),
        (lambda x: x - 1, lambda x: x + 1),
        (lambda x: x + 1, lambda x: x - 1),
    )
    if wanted.width > 1:
        for undo, change in changes:
            if (term := by_value.get((wanted.width, undo(wanted).ones))) is not None:
                return change(term)
    return wanted


class _Unifier:
    """Works through pairs of a term that holds universals and what it should equal."""

    def __init__(
        self,
        matcher: Matcher,
        fallback: Callable[[Term], Term | None],
        values: Mapping[Term, int] | None,
        given: Witness | None = None,
    ) -> None:
        self._matcher, self._fallback, self._values = matcher, fallback, values
        self._dependent = matcher.dependent
        self._bound = dict(given or {})
        self._settled = {v: v.mask for v in self._bound}  # the bits that are spoken for

    def solve(self) -> Witness:
        values, seen, inversions = self._values, set(), 0
        for equation in self._matcher.equations:
            if values and values.get(equation[1], values[equation[0]]) != values[equation[0]]:
                continue
            pairs, unlike = deque([equation]), deque[Pair]()
            while pairs or (unlike and inversions < _MOST_INVERSIONS):
                if not pairs:
                    inversions += 1
                    pairs.extend(self._invert(*unlike.popleft()))
                    continue
                term, target = pairs.popleft()
                if term in seen or term not in self._dependent or term is target:
                    continue
                seen.add(term)
                if term.op == "var":
                    self._bind(term, 0, target)
                elif term.op == "extract" and term.args[0].op == "var":
                    self._bind(term.args[0], term.param, target)
                elif (matched := self._match(term, target)) is not None:
                    pairs.extend(matched)
                else:
                    unlike.append((term, target))
        return self._bound

    def route(self) -> Witness:
        """Gives each bit that is only masked and moved the value wanted where it ends up."""
        seen = set()
        for equation in self._matcher.equations:
            pending = [(equation[0], 0, equation[1])]
            for term, low, target in pending:
                if term not in self._dependent or (term, low, target.width) in seen:
                    continue
                seen.add((term, low, target.width))
                if term.op == "var":
                    self._bind(term, low, target)
                else:
                    pending += _sources(term, low, target)
        return self._bound

    def _bind(self, variable: Term, low: int, target: Term) -> None:
        if target in self._dependent:
            target = self._close(target)
        settled = self._settled.get(variable, 0)
        bits = target.mask << low & ~settled
        if bits:
            if target.op == "extract" and (target.param, target.args[0].width) == (
                low,
                variable.width,
            ):
                placed = target.args[0]
            else:
                placed = target.zext(variable.width) << low
            before = self._bound.get(variable, placed)
            self._bound[variable] = before if before is placed else before & ~bits | placed & bits
            self._settled[variable] = settled | bits

    def _close(self, term: Term) -> Term:
        """The term without universals. Those that were still open are settled now."""
        if term not in self._dependent:
            return term
        inside = [
            v for v in postorder([term], term.kinds) if v.op == "var" and v in self._dependent
        ]
        for variable in inside:
            if variable not in self._bound:
                guess = self._fallback(variable)
                if guess is None:
                    guess = (self._matcher.partners[variable] or [const(variable.width, 0)])[0]
                self._bound[variable] = guess
            self._settled[variable] = variable.mask
        return substitute([term], {variable: self._bound[variable] for variable in inside})[0]

    def _match(self, term: Term, target: Term) -> list[Pair] | None:
        """Operand for operand, if the two could become one term that way."""
        if (term.op, term.param, len(term.args)) != (target.op, target.param, len(target.args)):
            return None
        shapes, others, pairs = self._matcher.shapes, list(target.args), []
        ours = list(term.args)
        if term.op in _COMMUTATIVE:
            for arg in term.args:
                twins = [other for other in others if other is arg]
                twins += [other for other in others if shapes.get(other) == shapes[arg]]
                if twins:
                    pairs.append((arg, twins[0]))
                    ours.remove(arg)
                    others.remove(twins[0])
        pairs += zip(ours, others, strict=True)
        for index, (a, b) in enumerate(pairs):
            differ = a not in self._dependent and a.digest != b.digest
            if a.width != b.width or (differ and (term.op != "ite" or index == 0)):
                return None
        return pairs

    def _is_open(self, term: Term) -> bool:
        return term in self._dependent and self._settled.get(term) != term.mask

    def _invert(self, term: Term, target: Term) -> list[Pair]:
        op, args, target = term.op, term.args, self._close(target)
        if op == "not":
            return [(args[0], ~target)]
        if op == "concat":
            return [
                (a, target.extract(low, a.width)) for a, low in zip(args, term.param, strict=True)
            ]
        if op == "extract":
            return [(args[0], target.zext(args[0].width) << term.param)]
        if op == "sext":
            return [(args[0], target.trunc(args[0].width))]
        if op == "ite":
            return self._invert_choice(term, target)
        if op in ("and", "or"):
            return [(arg, target) for arg in args]
        # The shallowest operand is the likeliest to reach every value.
        open_ = sorted((arg.size, i) for i, arg in enumerate(args) if self._is_open(arg))
        if not open_ or op not in _INVERSES:
            return [(arg, target) for arg in args[:1] if arg.width == target.width]
        index = open_[0][1]
        rest = [self._close(arg) for i, arg in enumerate(args) if i != index]
        return [(args[index], _INVERSES[op](target, sum(rest[1:], rest[0]), index == 0))]

    def _invert_choice(self, term: Term, target: Term) -> list[Pair]:
        condition, a, b = term.args
        if condition not in self._dependent:
            return [(a, target), (b, target)]
        if self._values:
            taken = const(1, self._values[condition])
        else:
            taken = const(1, a is target or (b is not target and a in self._dependent))
        if a not in self._dependent and b not in self._dependent:
            taken = a.eq(target)
        return [(a, target), (b, target), (condition, taken)]


def _sources(term: Term, low: int, target: Term) -> Iterator[tuple[Term, int, Term]]:
    """The operands' bits that may become the term's bits from `low` on, and their wanted values."""
    if term.op == "not":
        yield term.args[0], low, ~target
    elif term.op == "extract":
        yield term.args[0], low + term.param, target
    elif term.op in ("and", "or", "ite"):
        yield from ((arg, low, target) for arg in term.args[-2:])
    elif term.op == "concat":
        for part, start in zip(term.args, term.param, strict=True):
            first, end = max(low, start), min(low + target.width, start + part.width)
            if first < end:
                yield part, first - start, target.extract(first - low, end - first)


def _unmultiply(product: Term, factor: Term, first: bool) -> Term:
    if not factor.value:
        return product.udiv(factor)
    twos = factor.trailing_zeros().ones
    return product.lshr(twos) * pow(factor.value >> twos, -1, 1 << factor.width)


def _extreme(low: Term, other: Term, bias: int) -> Term:
    return ite(low, const(other.width, bias), const(other.width, bias - 1))


# From a wanted result, the other operand, and whether the open one comes first, to its value.
_INVERSES: dict[str, Callable[[Term, Term, bool], Term]] = {
    "add": lambda t, other, first: t - other,
    "xor": lambda t, other, first: t ^ other,
    "mul": _unmultiply,
    "shl": lambda t, other, first: (
        t.lshr(other) if first else t.trailing_zeros() - other.trailing_zeros()
    ),
    "lshr": lambda t, other, first: (
        t << other if first else t.leading_zeros() - other.leading_zeros()
    ),
    "ashr": lambda t, other, first: t << other if first else const(t.width, 0),
    "udiv": lambda t, other, first: t * other if first else other.udiv(t),
    "sdiv": lambda t, other, first: t * other if first else other.sdiv(t),
    "urem": lambda t, other, first: t if first else other - t,
    "eq": lambda t, other, first: ite(t, other, ~other),
    "ult": lambda t, other, first: _extreme(t if first else ~t, other, 0),
    "slt": lambda t, other, first: _extreme(t if first else ~t, other, 1 << other.width - 1),
}
