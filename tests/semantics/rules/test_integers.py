import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semantics.types import I1, I8, I32, IntType, StructType, VectorType
from tests.semantics.rules.harness import (
    disagreements,
    edges,
    folded,
    numbers,
    operation,
    outcomes,
    sample,
)

WIDTHS = (1, 3, 8, 13, 33, 64, 65)
BINARY = ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"]
BINARY += [f"llvm.{s}{n}" for s in "su" for n in ("min", "max", "add.sat", "sub.sat")]
PREDICATES = ["eq", "ne", *(s + n for s in "su" for n in ("lt", "le", "gt", "ge"))]


def operations(width):
    t = IntType(width)
    yield from (operation(name, t, t, t) for name in BINARY)
    yield from (operation("icmp", I1, t, t, predicate=p) for p in PREDICATES)
    yield from (operation(f"llvm.{name}", t, t) for name in ("ctpop", "bitreverse"))
    yield from (operation(f"llvm.{name}", t, t, I1) for name in ("abs", "ctlz", "cttz"))
    yield from (operation(f"llvm.{name}", t, t, t, t) for name in ("fshl", "fshr"))
    yield from (operation(f"llvm.{name}", IntType(3), t, t) for name in ("scmp", "ucmp"))
    yield from (operation(name, IntType(width + 2), t) for name in ("zext", "sext"))
    yield operation("trunc", t, IntType(width + 2))
    yield operation("llvm.bswap", IntType(16 * width), IntType(16 * width))
    for sign, name in product("su", ("add", "sub", "mul")):
        yield operation(f"llvm.{sign}{name}.with.overflow", StructType((t, I1)), t, t)
    for name in ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"):
        yield operation(f"llvm.vector.reduce.{name}", t, VectorType(3, t))
    yield operation("extractelement", t, VectorType(3, t), IntType(2))
    yield operation("insertelement", VectorType(3, t), VectorType(3, t), t, I1)
    yield operation("sub", *[VectorType(2, t)] * 3)


@pytest.mark.parametrize("width", WIDTHS)
def test_values_agree_with_the_constant_folder(llvm_tool, width):
    rng = random.Random(width)
    cases = [
        (op, [sample(rng, type) for type in op.operand_types])
        for op in operations(width)
        for _ in range(25)
    ]
    assert disagreements(cases, folded(llvm_tool("opt"), cases)) == []


@pytest.mark.parametrize("width", WIDTHS)
def test_division_is_undefined_just_where_the_folder_gives_poison(llvm_tool, width):
    t = IntType(width)
    names = ("udiv", "sdiv", "urem", "srem")
    cases = [(operation(n, t, t, t), pair) for n in names for pair in product(edges(t), repeat=2)]
    for (op, pair), theirs in zip(cases, folded(llvm_tool("opt"), cases), strict=True):
        if width == 1 and pair == (1, 1) and op.name[0] == "s":
            continue  # it overflows, but the folder first simplifies a division by one
        assert outcomes(op, pair) == {"ub" if theirs == (None,) else theirs}, (op, pair)


@pytest.mark.parametrize("name", ["add", "sub", "mul"])
@pytest.mark.parametrize("width", WIDTHS[1:4])
def test_wrapping_flags_agree_with_the_overflow_intrinsics(llvm_tool, name, width):
    t = IntType(width)
    cases = [
        (operation(f"llvm.{sign}{name}.with.overflow", StructType((t, I1)), t, t), pair)
        for sign in "su"
        for pair in product(edges(t), repeat=2)
    ]
    for (op, pair), (bits, wraps) in zip(cases, folded(llvm_tool("opt"), cases), strict=True):
        flagged = operation(f"{name} n{op.name[5]}w", t, t, t)
        assert outcomes(flagged, pair) == {(None if wraps else bits,)}


def signed(n):
    return n - 16 * (n > 7)


# LLVM's folder ignores these flags and does not fold these intrinsics.
DEFINITIONS = {
    "add nuw nsw": lambda a, b: a + b if a + b < 16 and -8 <= signed(a) + signed(b) < 8 else None,
    "shl nuw": lambda a, b: a << b if b < 4 and a << b < 16 else None,
    "shl nsw": lambda a, b: a << b if b < 4 and -8 <= signed(a) << b < 8 else None,
    "lshr exact": lambda a, b: a >> b if b < 4 and a % 2**b == 0 else None,
    "ashr exact": lambda a, b: signed(a) >> b if b < 4 and a % 2**b == 0 else None,
    "or disjoint": lambda a, b: a + b if a + b == a | b else None,
    "llvm.ushl.sat": lambda a, b: min(a << b, 15) if b < 4 else None,
    "llvm.sshl.sat": lambda a, b: max(-8, min(signed(a) << b, 7)) if b < 4 else None,
    "llvm.clmul": lambda a, b: a * (b & 1) ^ a * (b & 2) ^ a * (b & 4) ^ a * (b & 8),
}


@pytest.mark.parametrize("text", DEFINITIONS)
def test_every_four_bit_input_meets_the_definition(text):
    op = operation(text, *[IntType(4)] * 3)
    for pair in product(range(16), repeat=2):
        expected = DEFINITIONS[text](*pair)
        assert outcomes(op, pair) == {(expected and expected % 16,)}, pair


@pytest.mark.parametrize(
    ("op", "operands", "expected"),
    [
        (operation("udiv exact", I8, I8, I8), (7, 2), {(None,)}),
        (operation("sdiv exact", I8, I8, I8), (250, 3), {(254,)}),
        (operation("udiv", I8, I8, I8), (1, None), {"ub"}),
        (operation("udiv", I8, I8, I8), (None, 255), {(None,)}),
        (operation("srem", I8, I8, I8), (None, 255), {"ub"}),
        (operation("and", I8, I8, I8), (None, 0), {(None,)}),
        (operation("trunc nuw", I8, I32), (256,), {(None,)}),
        (operation("trunc nuw", I8, I32), (255,), {(255,)}),
        (operation("trunc nsw", I8, I32), (128,), {(None,)}),
        (operation("zext nneg", I32, I8), (128,), {(None,)}),
        (operation("icmp samesign", I1, I8, I8, predicate="ult"), (1, 128), {(None,)}),
        (operation("icmp samesign", I1, I8, I8, predicate="ult"), (128, 129), {(1,)}),
        (operation("llvm.smul.fix.sat", I8, I8, I8, I32), (3, 253, 1), {(251,), (252,)}),
        (operation("llvm.umul.fix.sat", I8, I8, I8, I32), (200, 8, 2), {(255,)}),
    ],
)
def test_corner(op, operands, expected):
    assert outcomes(op, operands) == expected


@settings(max_examples=400)
@given(st.data())
def test_a_rule_built_on_variables_agrees_with_one_run_on_constants(data):
    op = data.draw(st.sampled_from(list(operations(data.draw(st.sampled_from(WIDTHS[:5]))))))
    operands = [
        data.draw(numbers(t) if isinstance(t, VectorType) else numbers(t) | st.none())
        for t in op.operand_types
    ]
    assert outcomes(op, operands, symbolic=True) == outcomes(op, operands)
