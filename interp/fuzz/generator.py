"""Random functions, dense in what tells the load models apart."""

from __future__ import annotations

from collections.abc import Callable

from interp.fuzz.builder import ProgramBuilder
from interp.fuzz.motifs import MOTIFS
from interp.fuzz.randomness import RandomSource
from interp.ir import Module, parse_module

Focus = tuple[tuple[str, int], ...]
"""Motifs with their weights. One of them is in every program."""

EVERYTHING: Focus = tuple((name, 1) for name in MOTIFS)

_EXTRAS = ((0, 5), (1, 4), (2, 1))
_PROBES = 16


def generate(rng: RandomSource, focus: Focus = EVERYTHING, proposals: bool = False) -> Module:
    """A module that defines `@src`."""
    motifs = [MOTIFS[rng.weighted(focus)]]
    for _ in range(rng.weighted(_EXTRAS)):
        motifs.insert(rng.below(len(motifs) + 1), MOTIFS[rng.weighted(EVERYTHING)])
    builder = ProgramBuilder(rng, proposals)
    for motif in motifs:
        motif(builder)
    return parse_module(builder.finish(), "<generated>")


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
