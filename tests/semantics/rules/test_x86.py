import random
from pathlib import Path

import pytest

from semantics.types import I32, IntType, VectorType
from tests.semantics.rules.harness import disagreements, executed, operation, outcomes, sample

BITS = {"b": 8, "w": 16, "d": 32, "q": 64}
# The name, then the lanes of the result and of the operands.
AVX2 = [f"{n}.{s} {s}{s}" for n in ("phadd", "phsub", "psign") for s in "wd"]
AVX2 += ["phadd.sw ww", "phsub.sw ww", "psign.b bb", "pavg.b bb", "pavg.w ww", "pshuf.b bb"]
AVX2 += ["pmadd.wd dw", "pmadd.ub.sw wb", "pmulh.w ww", "pmulhu.w ww", "pmul.hr.sw ww"]
AVX2 += ["packsswb bw", "packuswb bw", "packssdw wd", "packusdw wd", "psad.bw qb"]
AVX2 += ["psllv.d.256 dd", "psrlv.q.256 qq", "psrav.d.256 dd"]
SHIFTS = [(n, s) for n in ("psll", "psrl", "psra") for s in "wdq" if n + s != "psraq"]


def register(size, bits=256):
    return VectorType(bits // BITS[size], IntType(BITS[size]))


def test_results_agree_with_the_processor(llvm_tool):
    processor = Path("/proc/cpuinfo")
    if not processor.exists() or "avx2" not in processor.read_text():
        pytest.skip("the processor is not known to have AVX2")
    rng, cases = random.Random(0), []
    for name, (new, old) in map(str.split, AVX2 * 4):
        op = operation(f"llvm.x86.avx2.{name}", register(new), register(old), register(old))
        cases.append((op, [sample(rng, type) for type in op.operand_types]))
    for name, size in SHIFTS:
        vector, counts = register(size), register(size, 128)
        for count in (3, BITS[size] - 1, BITS[size], 1 << 31):
            by = [(count | 5 << 64) >> at * BITS[size] for at in range(counts.count)]
            by = [lane % (1 << BITS[size]) for lane in by]
            for form, type, amount in (("", counts, by), ("i", I32, count)):
                op = operation(f"llvm.x86.avx2.{name}{form}.{size}", vector, vector, type)
                cases.append((op, [sample(rng, vector), amount]))
    assert disagreements(cases, executed(llvm_tool("lli"), cases)) == []


def test_only_the_low_half_of_a_count_can_spread_poison():
    op = operation("llvm.x86.sse2.psrl.q", *[register("q", 128)] * 3)
    assert outcomes(op, [(8, None), (1, None)]) == {(4, None)}
    assert outcomes(op, [(8, 8), (None, 1)]) == {(None, None)}
