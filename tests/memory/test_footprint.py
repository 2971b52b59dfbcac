from random import Random

from memory.footprint import Extent, Footprint
from semantics.terms import TRUE, Assignment, const, evaluate, variable


def test_extents_that_are_joined_cover_the_same_bytes():
    rng, base, number = Random(0), variable("base", 8), variable("number", 8)
    for _ in range(60):
        spans = [(rng.randrange(-6, 6), rng.randrange(4)) for _ in range(4)]
        footprint, at = Footprint(), rng.choice((0, 3, 254))
        for start, count in spans:
            footprint.add(Extent(TRUE, number, base + start, const(8, count)))
        covered = {(at + start + each) % 256 for start, count in spans for each in range(count)}
        for byte in (each % 256 for each in range(at - 8, at + 10)):
            met = footprint.meets(Extent(TRUE, number, const(8, byte), const(8, 1)))
            assert evaluate([met], Assignment({"base": at})) == [byte in covered]
