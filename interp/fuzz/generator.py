"""Random functions: of motifs, which tell the load models apart, or of one expression."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from interp.fuzz.builder import LAYOUT, ProgramBuilder
from interp.fuzz.motifs import MOTIFS
from interp.fuzz.mutations import is_valid, mutate
from interp.fuzz.mutations.attributes import ALL_FLAGS, flag_one
from interp.fuzz.mutations.mutator import Mutator
from interp.fuzz.mutations.operations import FORMS, Expression, some_type
from interp.fuzz.randomness import RandomSource
from interp.fuzz.vocabulary import Vocabulary
from interp.ir import Block, Function, Instruction, Module, parse_module
from semantics.layout import DataLayout
from semantics.types import FLOAT, I8, VOID, Type

Focus = tuple[tuple[str, int], ...]
"""Motifs with their weights. One of them is in every program."""

EVERYTHING: Focus = tuple((name, 1) for name in MOTIFS)

_EXTRAS = ((0, 5), (1, 4), (2, 1))
_PROBES = 16
_DEPTHS = ((0, 1), (1, 6), (2, 2))
_LAYOUT = DataLayout(LAYOUT)
_FLOAT_ONLY = {"fcmp", *(name for name, f in FORMS.items() if f.gives(FLOAT) and not f.gives(I8))}


def generate(rng: RandomSource, focus: Focus = EVERYTHING, proposals: bool = False) -> Module:
    """A module that defines `@src`."""
    motifs = [MOTIFS[rng.weighted(focus)]]
    for _ in range(rng.weighted(_EXTRAS)):
        motifs.insert(rng.below(len(motifs) + 1), MOTIFS[rng.weighted(EVERYTHING)])
    builder = ProgramBuilder(rng, proposals)
    for motif in motifs:
        motif(builder)
    return parse_module(builder.finish(), "<generated>")


def expression(rng: RandomSource, vocabulary: Vocabulary) -> Module:
    """A few operations on the arguments. Mutations add the uses, calls, branches and loops."""
    while True:
        end = Instruction("ret")
        function = Function("src", VOID, [], [Block("entry", [end])])
        program = Module("<generated>", layout=_LAYOUT, functions={"src": function})
        mutator = Mutator(rng, program, frozenset(), vocabulary)
        named = vocabulary.among(list(FORMS))
        name = rng.pick(named) if named and rng.chance(90) else None
        function.result_type = some_type(mutator, name, named)
        end.operands = [
            Expression(mutator, end, rng.weighted(_DEPTHS)).of(function.result_type, name)
        ]
        is_lone = len(function.blocks[0].instructions) <= 2  # There are few such, so they recur.
        if rng.chance(40) and vocabulary.words.isdisjoint(ALL_FLAGS):
            flag_one(mutator)
        if not (is_lone and rng.chance(75)) and is_valid(program):
            return mutate(rng, program, vocabulary=vocabulary) if rng.chance(30) else program


def around(rng: RandomSource, traits: frozenset[str]) -> Vocabulary:
    """One of these operations, a few others that go with it, and the same kinds of operand."""
    operations = traits.intersection(FORMS)
    first = rng.pick(sorted(operations))
    is_float = not operations.isdisjoint(_FLOAT_ONLY)
    others = _on(FLOAT, "fcmp") if is_float else _on(I8, "icmp")
    words = [first, *(word for _ in range(3) for word in rng.weighted(others).split())]
    return Vocabulary(traits.difference(operations).union(words))


@cache
def _on(type: Type, comparison: str) -> tuple[tuple[str, int], ...]:
    own = [(name, form.weight) for name, form in FORMS.items() if form.gives(type)]
    return (*own, (comparison, 25), (f"logical {comparison}", 10))


def focus_on(changes: Callable[[Module], bool], proposals: bool = False) -> Focus:
    """Finds by trial the motifs that a transformation acts on, and favours them.

    The others keep a small share, since a fault may hide where the transformation seldom acts.
    """
    hits = {}
    for name, motif in MOTIFS.items():
        hits[name] = 0
        for probe in range(_PROBES):
            if probe == _PROBES // 2 and not hits[name]:
                break
            builder = ProgramBuilder(RandomSource.seeded(name, probe), proposals)
            motif(builder)
            hits[name] += changes(parse_module(builder.finish(), "<generated>"))
    best = max(hits.values())
    if not best:
        return EVERYTHING
    return tuple((name, 1 + 1500 * count**8 // best**8) for name, count in hits.items())
