"""The part of an invariant that relates the variables of a pair of loops.

Each guess says how to build a variable from unknowns that both sides share, so that what they
compute alike is the same term. The built value must refine the source's real one, and be refined
by the target's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial, reduce
from itertools import chain, cycle, product
from random import Random

from interp.check.inputs.unknowns import EITHER, OFFSETS, RARELY
from interp.check.loops.conjuncts import PREFIX, Conjunct, Evaluate, any_set
from interp.check.loops.pairing import NotInductive
from interp.check.loops.states import Arrival, Values, Variable
from interp.check.refinement.encoding import Encoding, Side
from memory.provenance import CALLER_BITS, number_in, tag_in
from semantics.choices import terms_of
from semantics.order import Order
from semantics.rules.lanes import as_scalar, select
from semantics.terms import (
    FALSE,
    INPUT,
    TRUE,
    UNDEF,
    Assignment,
    Term,
    all_of,
    const,
    evaluate,
    ite,
    postorder,
    same,
    variable,
    variables,
)
from semantics.types import PointerType
from semantics.undef import depends_on_undef, fill_undefs
from semantics.values import PROVENANCE_BITS, Scalar

_COUNTER_BITS = 64
_USUAL_BITS = 32  # of the widest variable that is ever extended
NO_ITERATIONS = const(_COUNTER_BITS, 0)
Operator = Callable[[Term, Term], Term]


class Provenance(IntEnum):
    """What a pointer may have, from the least to the most."""

    ON_ENTRY = 0
    OR_CALLERS = 1  # or that of a pointer in the caller's memory
    ANY = 2


@dataclass(eq=False)
class Equal:
    """Variables that all have one value. The target's come first."""

    members: list[Variable]
    name: str
    may_be_poison: bool = False
    may_be_undef: bool = False
    provenance: Provenance = Provenance.ON_ENTRY


class ValueInvariant:
    """A variable is affine in the iteration count, the reduction of some lanes, or in a class."""

    def __init__(self, name: str, variables: list[Variable], by_name: bool) -> None:
        self.name, self.variables = name, variables
        self._counter_widths = [_COUNTER_BITS]  # the first is the guess
        self._twins: dict[Variable, Variable] = {}  # affine ones that start as one of the target's
        self.widened: dict[Variable, Variable] = {}  # counters that are one number in two widths
        self.promoted: set[Variable] = set()  # the target's, for what the source has in memory
        self.strides: dict[Variable, Term] = {}
        self.reductions: dict[Variable, tuple[Operator, list[Variable]]] = {}
        self.apart: set[Variable] = set()  # those that another part of the invariant builds
        self.classes: list[Equal] = []
        self._unused: set[Variable] = set()  # lanes that start as poison, as a recurrence's do
        self._starts: dict[Variable, object] = {}  # what plainly starts alike on both sides
        self.holds_data = False  # then no class is guessed to be free of poison or undef
        self._serial = 0
        self._split_by: Evaluate | None = None
        self._partition(by_name)

    @property
    def counter(self) -> Term:
        """It is as narrow as can be, so that a variable and its widened copy are one term."""
        width = self._counter_widths[0]
        name = f"{self.name}: iterations in {width} bits"
        return variable(name, width, INPUT, (0, 0, 1, 2, 3)).zext(_COUNTER_BITS)

    def separate(self) -> None:
        """Assumes nothing, so that a run shows what each variable depends on."""
        self.classes = [Equal([each], self._fresh_name()) for each in self.variables]

    def look_for_strides(
        self, entry: Values, start: Values, end: Values, lanes: int, has_length: bool
    ) -> None:
        """From an iteration in which the source has run one of the target's `lanes`."""
        for each in (v for v in start if v in end and v not in self.promoted):
            before, after = fill_undefs([start[each].bits, end[each].bits])
            stride: Term | None = after - before
            if each.is_source != has_length:
                stride = (
                    _per_lane(after - before, lanes) if has_length else (after - before) * lanes
                )
            if stride is not None and _is_invariant(stride):
                self.strides[each] = stride
        steps = {v: stride.signed for v, stride in self.strides.items() if stride.value}
        widths = {self.strides[v].width - abs(n).bit_length() + 1 for v, n in steps.items()}
        widths = {each - signed for each in widths for signed in (0, 1) if 7 < each < _COUNTER_BITS}
        self._counter_widths = sorted({*widths, _COUNTER_BITS})
        for ours, theirs in product(steps, steps):
            is_alike = ours.type == theirs.type and steps[ours] == steps[theirs]
            if is_alike and ours.is_source and not theirs.is_source and not theirs.is_lane:
                first, other = entry[ours], entry[theirs]
                is_open = first.bits.value is None and other.bits.value is None
                if is_open and first.provenance is None and (first.bits - other.bits).value is None:
                    self._twins.setdefault(ours, theirs)
            elif steps[ours] == steps[theirs] > 0 and self._is_widened(ours, theirs, entry):
                self.widened |= {ours: theirs, theirs: theirs}
        self._unused = {v for v, first in entry.items() if v.is_lane and first.is_poison is TRUE}

    def _is_widened(self, ours: Variable, theirs: Variable, entry: Values) -> bool:
        """A loop for the rest starts where another stopped, so no count from zero relates them."""
        one, other = entry[ours].bits, entry[theirs].bits
        is_pair = ours.is_source and not (
            theirs.is_source or theirs.is_lane or theirs in self.widened
        )
        return is_pair and 1 < one.width < other.width and None is one.value is other.value

    def look_for_reductions(
        self, entry: Values, start: Values, end: Values, operators: list[Operator]
    ) -> None:
        """A vectoriser keeps the order of the phis. The classes are guessed afresh."""
        carried = [
            each
            for each in start
            if each in end and each not in self.strides and each not in self._unused
            if start[each].bits in postorder([end[each].bits])
            or each.is_lane
            and not any(v.name == each.name for v in self._unused)
        ]
        ours = [each for each in carried if each.is_source and not each.is_lane]
        for each, operator in zip(ours, chain(operators, cycle(operators[:1])), strict=False):
            alike = [v for v in ours if v.type == each.type]
            lanes = [v for v in carried if v.is_lane and not v.is_source and v.type == each.type]
            if (share := len(lanes) // len(alike)) and share * len(alike) == len(lanes):
                self.reductions[each] = operator, lanes[alike.index(each) * share :][:share]
        firsts = {
            v: (first.bits.width, fill_undefs([first.bits])[0].digest) for v, first in entry.items()
        }
        here, there = ({k for v, k in firsts.items() if v.is_source is s} for s in (True, False))
        if self.holds_data:
            self._starts = {v: key for v, key in firsts.items() if key in here & there}
        self._partition(by_name=False)

    def count_to(self, most: int) -> None:
        """The counter is known not to pass this. A narrower one may spare a variable a wrap."""
        width = most.bit_length() or 1
        narrower = (each for each in self._counter_widths if each < min(width, _USUAL_BITS))
        self._counter_widths = sorted({width, *narrower, _COUNTER_BITS})

    def allow_as_in(self, *states: Values) -> None:
        """Poison and undef, for each class in which one of these values might be so."""
        for equal in self.classes:
            for value in (state[v] for state in states for v in equal.members if v in state):
                equal.may_be_poison |= value.is_poison is not FALSE
                equal.may_be_undef |= bool(value.bits.kinds & UNDEF)

    def set_apart(self, variables: Iterable[Variable]) -> None:
        self.apart = set(variables)
        self._partition(by_name=False)

    def arbitrary(self, side: Side, entry: Arrival) -> Values:
        """This side's variables after any number of iterations."""
        shared: Values = {}
        for equal in self.classes:
            value = self._any_value(side, equal)
            for each in equal.members:
                shared[each] = value
                if each in entry.values and value.provenance is not None:
                    is_first = self._get(side, equal, "is as on entry", 1, EITHER)
                    shared[each] = _as_member(value, equal, is_first, entry.values[each])
        return self._built(entry.values, shared, self.counter, self._first)

    def promoted_values(self, side: Side) -> Values:
        """What those are after at least one iteration. The source needs them too."""
        classes = (each for each in self.classes if each.members[0] in self.promoted)
        return {each.members[0]: self._any_value(side, each) for each in classes}

    def assumed(self, entry: Values) -> Term:
        return all_of(
            self._first(each).eq(fill_undefs([entry[each].bits])[0])
            for each in self._twins.values()
        )

    def expected(self, entry: Values, now: Values, counter: Term) -> Values:
        """What the guesses make of both sides' variables, with each class as its first member."""
        shared: Values = {}
        for equal in self.classes:
            members = [each for each in equal.members if each in entry]
            for each in members:
                shared[each] = value = now[members[0]]
                if value.provenance is not None:
                    is_first = value.provenance.eq(_provenance(entry[members[0]]))
                    shared[each] = _as_member(value, equal, is_first, entry[each])
        if counter is NO_ITERATIONS:
            return self._built(
                entry, shared, counter, lambda twin: fill_undefs([entry[twin].bits])[0]
            )
        return self._built(entry, shared, counter, self._first)

    def conjuncts(
        self, encoding: Encoding, entry: Values, now: Values, counter: Term, first: list[Arrival]
    ) -> Iterator[Conjunct]:
        if entry.keys() != now.keys():
            raise NotInductive
        order = Order(encoding.models[0], encoding.source.choices, encoding.target.choices, Term.eq)
        for each, built in self.expected(entry, now, counter).items():
            real = now[each]
            if each in self.apart or all(map(same, terms_of(built), terms_of(real))):
                continue
            holds = order.value_refines(*((real, built) if each.is_source else (built, real)))
            yield Conjunct(holds, partial(self._weaken, each, now))
        if (width := self._counter_widths[0]) < _COUNTER_BITS:
            yield Conjunct(counter.ult(1 << width), self._widen_counter)
        for equal in self.classes:
            if (
                leader := next((each for each in equal.members if each in entry), None)
            ) is not None:
                yield from self._is_as_built(encoding, equal, entry[leader], now[leader], first)

    def _first(self, twin: Variable) -> Term:
        name = f"{self.name}: first %{twin.name}"
        return variable(name, self.strides[twin].width, INPUT)

    def _narrow(self, counter: Variable, entry: Values, iterations: Term) -> Term:
        """What it and its twin hold, neither of which is negative."""
        wide = self.widened[counter]
        width = min(self.strides[v].width for v, twin in self.widened.items() if twin == wide) - 1
        if iterations is NO_ITERATIONS:
            return fill_undefs([entry[wide].bits])[0].trunc(width)
        now = variable(f"{self.name}: %{wide.name} in {width} bits", width, INPUT)
        return now + (
            (iterations - self.counter) * self.strides[wide].resize(_COUNTER_BITS)
        ).resize(width)

    def _widen_counter(self, _: Evaluate) -> None:
        del self._counter_widths[0]

    def _built(
        self, entry: Values, shared: Values, counter: Term, first_of: Callable[[Variable], Term]
    ) -> Values:
        built = {}
        for each, first in entry.items():
            if each in self._twins or each in self._twins.values():
                first = Scalar(first_of(self._twins.get(each, each)))
            if each in self.widened:
                built[each] = Scalar(self._narrow(each, entry, counter).zext(first.bits.width))
            elif each in self.strides:
                distance = counter.resize(first.bits.width) * self.strides[each]
                built[each] = replace(first, bits=first.bits + distance)
            elif each in self.apart:
                built[each] = first
            elif each in self.reductions:
                operator, lanes = self.reductions[each]
                bits = reduce(operator, (shared[lane].bits for lane in lanes))
                built[each] = Scalar(
                    bits, reduce(Term.__or__, (shared[x].is_poison for x in lanes))
                )
            elif each in self.promoted:
                built[each] = as_scalar(select(counter.any(), shared[each], first))
            else:
                built[each] = shared[each]
        return built

    def _get(
        self, side: Side, equal: Equal, what: str, width: int, hint: tuple[int, ...] | None
    ) -> Term:
        return side.inputs.get(f"{equal.name} {what}", width, (), hint)

    def _any_value(self, side: Side, equal: Equal) -> Scalar:
        machine, type = side.machine, equal.members[0].type
        get, width = partial(self._get, side, equal), machine.layout.bits(type)
        is_pointer = isinstance(type, PointerType)
        bits, poison = get("bits", width, OFFSETS if is_pointer else None), FALSE
        if equal.may_be_undef:
            is_set = get("undef", 1, RARELY).sext(width)
            bits = any_set(bits ^ machine.choices.undef(width, equal.name) & is_set, equal.name)
        if equal.may_be_poison:
            poison = get("poison", width if machine.model.has_partial_poison else 1, RARELY)
        if not is_pointer:
            return Scalar(bits, poison)
        if equal.provenance is Provenance.ANY:
            return Scalar(bits, poison, get("provenance", PROVENANCE_BITS, (1, 2, 0)))
        return Scalar(bits, poison, get("block", CALLER_BITS, (1, 2, 0)).zext(PROVENANCE_BITS))

    def _is_as_built(
        self, encoding: Encoding, equal: Equal, entry: Scalar, now: Scalar, first: list[Arrival]
    ) -> Iterator[Conjunct]:
        """Whether `_any_value` can be this value."""
        choices = encoding.target.choices
        now = choices.use(now)
        if not equal.may_be_poison:
            yield Conjunct(~now.is_poison, partial(_allow, equal, "may_be_poison"), is_cheap=True)
        if not equal.may_be_undef:
            is_single = ~choices.may_be_undef(now.bits)
            yield Conjunct(is_single, partial(_allow, equal, "may_be_undef"), is_cheap=True)
        if (provenance := now.provenance) is None:
            return
        yield Conjunct(now.is_poison | ~choices.may_be_undef(provenance))
        fits = provenance.eq(fill_undefs([_provenance(entry)])[0])
        if equal.provenance is Provenance.ANY:
            # A later number would name something else in each iteration.
            exists = number_in(provenance).ult(min(each.allocations for each in first))
            exists &= tag_in(provenance).ule(min(each.tags for each in first))
            yield Conjunct(now.is_poison | exists)
            return
        if equal.provenance is Provenance.OR_CALLERS:
            fits |= provenance.ult(1 << CALLER_BITS)
        wider = Provenance(equal.provenance + 1)
        yield Conjunct(
            now.is_poison | fits, lambda _: setattr(equal, "provenance", wider), comes_first=True
        )

    def _partition(self, by_name: bool) -> None:
        """As few classes as can be, or one for each name that both sides have."""
        taken = {*self.strides, *self.reductions, *self.apart}
        free = [each for each in self.variables if each not in taken]
        names = [{v.name for v in free if v.is_source == side} for side in (True, False)]
        shared = {name for name in names[0] & names[1] if by_name and not name.isdigit()}
        reduced = (
            {lane for _, lanes in self.reductions.values() for lane in lanes}
            | self._unused
            | self.promoted
        )
        groups: dict[object, list[Variable]] = {}
        for each in sorted(free, key=lambda v: v.is_source):
            own = (
                (each.name, each.lane)
                if each.name in shared or each in reduced
                else self._starts.get(each)
            )
            groups.setdefault((each.type, own), []).append(each)
        self.classes = [Equal(members, self._fresh_name()) for members in groups.values()]
        for equal in self.classes:
            equal.may_be_poison = equal.may_be_undef = (
                self.holds_data or equal.members[0] in reduced
            )
            if equal.members[0] in self._unused:
                equal.provenance = Provenance.ANY

    def _fresh_name(self) -> str:
        self._serial += 1
        return f"{self.name}: class {self._serial}"

    def _weaken(self, faulty: Variable, now: Values, evaluate: Evaluate) -> None:
        if faulty in self.widened:
            self.widened, self._split_by = {}, evaluate
        if twins := [ours for ours, theirs in self._twins.items() if faulty in (ours, theirs)]:
            self._twins = {k: v for k, v in self._twins.items() if k not in twins}
            self._split_by = evaluate
        if self._split_by is evaluate and faulty in self.strides:
            return
        if faulty in self.strides or faulty in self.reductions:
            self.strides.pop(faulty, None)
            self.reductions.pop(faulty, None)
            self._partition(by_name=False)
            return
        equal = next(each for each in self.classes if faulty in each.members)
        members = [each for each in equal.members if each in now]
        groups: dict[object, list[Variable]] = {}
        for each in members:
            value = now[each]
            is_undef = evaluate(depends_on_undef([value.bits]))
            key: object = (
                "poison" if evaluate(value.is_poison) else (evaluate(value.bits), is_undef)
            )
            if each.is_source and key not in groups and (is_undef or key == "poison"):
                namesakes = (k for k, g in groups.items() if any(v.name == each.name for v in g))
                key = next(namesakes, next(iter(groups), key))
            groups.setdefault(key, []).append(each)
        parts = list(groups.values())
        if len(parts) == 1:
            if faulty == members[0] or self._split_by is evaluate:  # it has done its work
                return
            is_pointer_pair = now[faulty].provenance is not None and len(members) == 2
            if is_pointer_pair and equal.provenance is not Provenance.ANY:
                equal.provenance = Provenance.ANY
                return
            parts = [[each for each in members if each != faulty], [faulty]]
        self.classes.remove(equal)
        self.classes += [Equal(part, self._fresh_name()) for part in parts]
        self.classes += [Equal([v], self._fresh_name()) for v in equal.members if v not in now]
        self._split_by = evaluate


def _allow(equal: Equal, what: str, _: Evaluate) -> None:
    setattr(equal, what, True)


def _provenance(pointer: Scalar) -> Term:
    assert pointer.provenance is not None
    return pointer.provenance


def _as_member(value: Scalar, equal: Equal, is_first: Term, entry: Scalar) -> Scalar:
    """Each member that is as on entry has its own provenance, with its own side's tags."""
    if equal.provenance is Provenance.ANY:
        return value
    if equal.provenance is Provenance.ON_ENTRY:
        is_first = TRUE
    own = fill_undefs([_provenance(entry)])[0]
    return replace(value, provenance=ite(is_first, own, _provenance(value)))


def _per_lane(step: Term, lanes: int) -> Term | None:
    """While much is left to do, as on random values, the vector length is the greatest."""
    random = Random(0)
    samples = (
        Assignment({each.name: random.getrandbits(each.width) for each in variables([step])})
        for _ in range(2)
    )
    first, second = (const(step.width, evaluate([step], each)[0]).signed for each in samples)
    return const(step.width, first // lanes) if first == second and first % lanes == 0 else None


def _is_invariant(term: Term) -> bool:
    """Whether it is made of constants and arguments alone."""
    return term.kinds in (0, INPUT) and not any(
        node.op == "apply" or node.op == "var" and node.name.startswith(PREFIX)
        for node in postorder([term])
    )
