"""Having the source choose as the target did, which leaves a goal without quantifiers.

A goal must hold whatever the source chooses. Any instance of those choices gives a weaker goal,
so if that has no solution then neither has the goal. A poor guess can only lose a proof.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from semantics.choices import number_of, origin_of, side_of
from semantics.terms import (
    CHOICE,
    TRUE,
    UNDEF,
    Term,
    all_of,
    any_of,
    const,
    ite,
    postorder,
    substitute,
    variable,
    variables,
)
from semantics.terms.logic import conjuncts, disjuncts
from semantics.terms.walk import substitute_along

Context = frozenset[Term]
Origin = tuple[str, int]  # and width
ByOrigin = dict[Origin, list[Term]]
_DEEPEST = 6  # alternations of `and` and `or` that are taken apart
_MOST_COPIES = 3
_MOST_ALIASES = 12


def by_origin(choices: Iterable[Term], side: str) -> ByOrigin:
    """One side's choices, each list in the order of its making."""
    found: ByOrigin = {}
    for choice in sorted((each for each in choices if side_of(each) == side), key=number_of):
        found.setdefault((origin_of(choice), choice.width), []).append(choice)
    return found


def paired_choices(goal: Term, addresses: Iterable[Term]) -> dict[Term, Term]:
    """For each fixed choice of the source but its addresses, the target's of the same origin."""
    choices = set(variables([goal], CHOICE)).difference(addresses)
    theirs = by_origin(choices, "target")
    return {
        choice: _nth(theirs.get(origin, [const(choice.width, 0)]), index)
        for origin, ours in by_origin(choices, "source").items()
        for index, choice in enumerate(ours)
    }


def with_either_sign(goal: Term) -> Term:
    """The same goal, spelt out for each sign of the NaNs and zeros that the source makes of undef.

    A sign that has moved past an operation is not the one that the target chose there.
    """
    own = (each for each in variables([goal], UNDEF) if side_of(each) == "source")
    if not (signs := [each for each in own if origin_of(each) in ("nan", "nsz")]):
        return goal
    instances = (substitute([goal], {v: v & ~1 | bit for v in signs})[0] for bit in (0, 1))
    return goal & all_of(instances)


def without_source_undef(goal: Term, masks: Mapping[str, Term]) -> Term:
    """`masks` are those of `Seen`."""
    return _Undefs(goal, masks).weaken_all(goal, 0) if goal.kinds & UNDEF else goal


class _Undefs:
    """Takes the goal apart as far as its quantifiers distribute, and names undefs in each part.

    The n-th undef of one origin has the same name in every part and on both sides, so that what
    the two sides compute alike becomes one term. A set of undefs is a mask over `_all`.
    """

    def __init__(self, goal: Term, masks: Mapping[str, Term]) -> None:
        self._masks = masks
        self._all: list[Term] = []
        self._held: dict[Term, int] = {}
        self._sources = 0
        for term in postorder([goal], UNDEF):
            held = 0
            if term.op == "var":
                held = 1 << len(self._all)
                self._all.append(term)
                self._sources |= held * (side_of(term) == "source")
            for arg in term.args:
                held |= self._held.get(arg, 0)
            self._held[term] = held
        self._copies: Counter[Origin] = Counter()
        self._targets = by_origin(self._all, "target")
        self._frozen = by_origin(variables([goal], CHOICE), "target")

    def weaken_all(self, goal: Term, depth: int) -> Term:
        """Conjuncts with target undefs must hold together, so they are named together."""
        # The target's come first, to show how many undefs of an origin the others have to meet.
        parts = sorted(conjuncts(goal), key=lambda each: not self._of(each) & ~self._sources)
        joint = [each for each in parts if self._of(each) & ~self._sources]
        if depth:
            related = self._of(*joint)
            joint = [each for each in parts if self._of(each) & related]
        if len(joint) < 2:
            joint = []
        together, taken = self._instances(all_of(joint)), set(joint)
        return together & all_of(self._weaken_any(c, depth) for c in parts if c not in taken)

    def _weaken_any(self, goal: Term, depth: int) -> Term:
        """Disjuncts that share a source undef must have one instance of it."""
        parts = disjuncts(goal) if goal.kinds & UNDEF and depth < _DEEPEST else [goal]
        if len(parts) == 1:
            return self._instances(goal)
        seen = shared = 0
        for part in parts:
            shared |= seen & self._of(part) & self._sources
            seen |= self._of(part)
        joint = any_of(each for each in parts if self._of(each) & shared)
        apart = (
            self.weaken_all(each, depth + 1) if each.kinds & UNDEF else each
            for each in parts
            if not self._of(each) & shared
        )
        return any_of(apart) | self._instances(joint)

    def _of(self, *terms: Term) -> int:
        held = 0
        for term in terms:
            held |= self._held.get(term.args[0] if term.op == "not" else term, 0)
        return held

    def _instances(self, part: Term) -> Term:
        if not part.kinds & UNDEF:
            return part
        order = postorder([part], UNDEF)
        choices = [each for each in order if each.op == "var"]
        ours, theirs = by_origin(choices, "source"), by_origin(choices, "target")
        has_copies = any(len(each) > 1 for each in (*ours.values(), *theirs.values()))
        contexts = _contexts(order) if has_copies else {}
        named: dict[Term, Term] = {}
        for origin, undefs in theirs.items():
            named |= {undef: _shared(origin, n) for undef, n in _numbered(undefs, contexts)}
            theirs[origin] = list(dict.fromkeys(named[undef] for undef in undefs))
            self._copies[origin] = max(self._copies[origin], len(theirs[origin]))
        instances = []
        for guess in self._guesses(ours, theirs, contexts):
            instances.append(substitute_along(order, named | guess)[part])
            if instances[-1].value == 0:
                break
        return all_of(instances)

    def _guesses(
        self, ours: ByOrigin, theirs: ByOrigin, contexts: Mapping[Term, Context]
    ) -> Iterator[dict[Term, Term]]:
        in_turn: dict[Term, Term] = {}
        alike: dict[Term, Term] = {}
        for origin, undefs in ours.items():
            partners = theirs.get(origin)
            if partners is None and origin in self._targets:
                partners = [_shared(origin, index) for index in range(len(undefs))]
            partners = partners or self._frozen.get(origin) or [self._by_alias(origin, theirs)]
            for undef, index in _numbered(undefs, contexts):
                in_turn[undef] = _nth(partners, index)
                alike[undef] = self._frozen.get(origin, partners)[0]
        yield in_turn
        if any(alike[undef] is not partner for undef, partner in in_turn.items()):
            yield alike
        if not theirs:
            for index in range(
                1, min(max(map(self._copies.__getitem__, ours), default=0), _MOST_COPIES)
            ):
                yield alike | {
                    undef: _shared(origin, index)
                    for origin, undefs in ours.items()
                    for undef in undefs
                    if index < self._copies[origin]
                }
            # A value that must be defined is then read with its undefs at one of the extremes.
            for filler in (0, -1):
                yield {undef: const(undef.width, filler) for undef in in_turn}

    def _by_alias(self, origin: Origin, near: Iterable[Origin]) -> Term:
        """The target's undef for the same input, where the two name that input differently."""
        found, ours = _shared(origin, 0), _entry(self._masks.get(origin[0]))
        if ours is None:
            return found
        others = [
            (other, entry)
            for other in near or self._targets
            if (entry := _entry(self._masks.get(other[0]))) is not None
            and (entry.name, other[1]) == (ours.name, origin[1])
        ]
        for other, entry in others[:_MOST_ALIASES]:
            keys = zip(ours.args, entry.args, strict=True)
            found = ite(all_of(a.eq(b) for a, b in keys), _shared(other, 0), found)
        return found


def _contexts(order: Sequence[Term]) -> dict[Term, Context]:
    """For each node of a postorder, conditions without undef outside which it has no effect."""
    found: dict[Term, Context] = {order[-1]: frozenset()}
    for term in reversed(order):
        conditions = [TRUE] * len(term.args)
        if term.op == "ite":
            conditions[1:] = term.args[0], ~term.args[0]
        elif term.op in ("and", "or") and term.width == 1:
            conditions = [each if term.op == "and" else ~each for each in term.args[::-1]]
        for arg, condition in zip(term.args, conditions, strict=True):
            if arg.kinds & UNDEF:
                context = found[term]
                if condition is not TRUE and not condition.kinds & UNDEF:
                    context = context.union((condition, *conjuncts(condition)))
                found[arg] = found[arg] & context if arg in found else context
    return found


def _numbered(
    undefs: Sequence[Term], contexts: Mapping[Term, Context]
) -> Iterator[tuple[Term, int]]:
    """Undefs that never both have an effect can be one."""
    groups: list[list[Term]] = []
    for undef in undefs:
        opposed = {~each for each in contexts.get(undef, ())}
        fitting = (g for g in groups if not any(opposed.isdisjoint(contexts[each]) for each in g))
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(undef)
        yield undef, next(index for index, each in enumerate(groups) if each is group)


def _shared(origin: Origin, index: int) -> Term:
    return variable(f"both:{origin[0]} of {origin[1]} bits#{index}", origin[1], UNDEF)


def _nth(choices: Sequence[Term], index: int) -> Term:
    return choices[min(index, len(choices) - 1)]


def _entry(mask: Term | None) -> Term | None:
    """The mask, if it is an entry of an unknown table."""
    return mask if mask is not None and mask.op == "apply" else None
