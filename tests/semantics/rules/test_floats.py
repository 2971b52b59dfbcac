import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semantics.types import BFLOAT, DOUBLE, FLOAT, FP128, HALF, I1, I8, I32, StructType, VectorType
from tests.semantics.rules.harness import (
    apply,
    edges,
    folded,
    instruction,
    numbers,
    operation,
    outcomes,
    sample,
    value_of,
)

PREDICATES = [o + n for o in "ou" for n in ("eq", "ne", "lt", "le", "gt", "ge")] + ["ord", "uno"]
EXTREMA = [m + n for m in ("min", "max") for n in ("num", "imum", "imumnum")]
ONE, TWO, INFINITY, QUIET, MINUS = 0x3C00, 0x4000, 0x7C00, 0x7E00, 0x8000


def operations(t):
    yield from (operation(n, t, t, t) for n in ("fadd", "fsub", "fmul", "fdiv", "frem"))
    yield from (operation(f"llvm.{n}", t, t, t) for n in ("copysign", *EXTREMA))
    yield from (operation("fcmp", I1, t, t, predicate=p) for p in PREDICATES)
    for name in ("fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"):
        yield operation(f"llvm.{name}", t, t)
    yield from (operation(n, I8, t) for n in ("fptosi", "fptoui"))
    yield from (operation(n, I8, t) for n in ("llvm.fptosi.sat", "llvm.fptoui.sat"))
    yield from (operation(n, t, I32) for n in ("sitofp", "uitofp"))
    yield operation("fneg", t, t)
    yield operation("llvm.fma", t, t, t, t)
    yield operation("llvm.ldexp", t, t, I8)
    if t.bits > 16:
        yield operation("fptrunc", HALF, t)
    if t.bits < 64:
        yield operation("fpext", DOUBLE, t)


@pytest.mark.parametrize("type", [HALF, BFLOAT, FLOAT, DOUBLE, FP128], ids=str)
def test_the_constant_folder_gives_one_of_our_results(llvm_tool, type):
    rng = random.Random(type.name)
    ops = [op for op in operations(type) for _ in range(20)]
    ops += [operation("llvm.ldexp", type, type, I32)] * 20
    cases = [(op, [sample(rng, t) for t in op.operand_types]) for op in ops]
    for x in edges(type):
        cases += [(operation("llvm.is.fpclass", I1, type, I32), (x, 1 << n)) for n in range(10)]
    cases += [
        (operation("llvm.frexp", StructType((type, I32)), type), [x]) for x in edges(type)[:22]
    ]
    judged = [
        (case, theirs)
        for case, theirs in zip(cases, folded(llvm_tool("opt"), cases), strict=True)
        if "unfolded" not in theirs
    ]
    assert len(judged) > 0.8 * len(cases)
    wrong = [
        (instruction(*case), theirs) for case, theirs in judged if theirs not in outcomes(*case)
    ]
    assert wrong == []


def either_sign(*sizes):
    return {sign | size for size in sizes for sign in (0, MINUS)}


@pytest.mark.parametrize(
    ("text", "operands", "expected"),
    [
        ("fdiv", (0, 0), either_sign(QUIET)),
        ("fadd", (QUIET + 1, ONE), either_sign(QUIET, QUIET + 1)),
        ("fadd", (INFINITY + 2, QUIET + 1), either_sign(QUIET, QUIET + 1, QUIET + 2, INFINITY + 2)),
        ("fneg", (INFINITY + 2,), {MINUS + INFINITY + 2}),
        ("llvm.canonicalize", (INFINITY + 2,), either_sign(QUIET, QUIET + 2)),
        ("llvm.sqrt", (MINUS + ONE,), either_sign(QUIET)),
        ("llvm.sqrt", (0x4400,), {TWO}),
        ("fdiv nnan", (0, 0), {None}),
        ("fdiv ninf", (ONE, 0), {None}),
        ("fdiv ninf", (ONE, INFINITY), {None}),
        ("fdiv nsz", (ONE, 0), either_sign(INFINITY)),
        ("fsub nsz", (ONE, ONE), {0}),
        ("phi nsz", (0,), either_sign(0)),
        ("llvm.minnum", (0, MINUS), {MINUS}),
        ("llvm.maximum", (MINUS, 0), {0}),
        ("llvm.minnum nsz", (0, MINUS), either_sign(0)),
        ("llvm.minnum nsz", (0, 0), {0}),
        ("llvm.minnum", (QUIET, ONE), {ONE}),
        ("llvm.minnum", (INFINITY + 1, ONE), {ONE} | either_sign(QUIET, QUIET + 1, INFINITY + 1)),
        ("llvm.minimumnum", (INFINITY + 1, ONE), {ONE}),
        ("llvm.minimum", (ONE, QUIET), either_sign(QUIET)),
        ("llvm.fmuladd", (ONE + 1, ONE + 1, MINUS + ONE + 2), {0, 0x0010}),
    ],
)
def test_all_results(text, operands, expected):
    op = operation(text, HALF, *[HALF] * len(operands))
    assert outcomes(op, operands) == {(bits,) for bits in expected}


def test_a_signalling_nan_that_loses_its_payload_is_quieted():
    results = outcomes(operation("fptrunc", HALF, FLOAT), [0x7F800001])
    assert results == {(bits,) for bits in either_sign(QUIET)}


def test_select_minds_only_the_arm_it_takes():
    op = operation("select nnan", HALF, I1, HALF, HALF)
    assert [outcomes(op, (c, ONE, QUIET)) for c in (1, 0)] == [{(ONE,)}, {(None,)}]


def test_rounding_out_of_range_gives_any_number():
    op = operation("llvm.lround", I8, HALF)
    assert outcomes(op, [0x4100]) == {(3,)}
    assert outcomes(op, [INFINITY]) == {(n,) for n in range(256)}


def test_a_sum_of_lanes_rounds_at_each_step():
    op = operation("llvm.vector.reduce.fadd", HALF, HALF, VectorType(2, HALF))
    assert outcomes(op, [0x6800, (ONE, ONE)]) == {(0x6800,)}


@pytest.mark.parametrize(
    ("text", "operands", "asked"),
    [
        ("fadd nsz", (0, ONE), []),
        ("llvm.fmuladd", (ONE, TWO, ONE), []),
        ("llvm.maxnum nsz", (0, ONE), []),
        ("fmul reassoc", (ONE, TWO), ["inexact", "inexact"]),
    ],
)
def test_no_choice_is_asked_for_in_vain(text, operands, asked):
    op = operation(text, HALF, *[HALF] * len(operands))
    assert apply(op, [value_of(HALF, x) for x in operands])[1].origins == asked


@given(st.data())
def test_a_rule_built_on_variables_agrees_with_one_run_on_constants(data):
    op = data.draw(st.sampled_from(list(operations(HALF))))
    operands = [data.draw(numbers(type)) for type in op.operand_types]
    assert outcomes(op, operands, symbolic=True) == outcomes(op, operands)
