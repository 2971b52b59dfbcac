import random
from itertools import product

import pytest

from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.models import DEFAULT_MODEL
from semantics.rules import atomic_update, intrinsic_base, is_pure_intrinsic, rule_for
from semantics.terms import FALSE, const, substitute, variable
from semantics.types import I1, I8, I16, I32, I64, PPC_FP128, PTR, ByteType, IntType, VectorType
from semantics.values import PROVENANCE_BITS, Bytes, Scalar
from tests.semantics.rules.harness import (
    Recorder,
    apply,
    disagreements,
    folded,
    operation,
    outcomes,
    sample,
    value_of,
)

I3, B8, B16, B64 = IntType(3), ByteType(8), ByteType(16), ByteType(64)
POINTER = Scalar(const(64, 0x1234), FALSE, const(PROVENANCE_BITS, 7))


def partly(bits, mask, width=3):
    return Scalar(const(width, bits), const(width, mask))


def seen(scalar):
    mask = scalar.poison_mask.value
    return scalar.bits.value & ~mask, mask


def members(bits, mask):
    return [n for n in range(8) if n & ~mask == bits & ~mask]


@pytest.mark.parametrize("name", ["and", "or", "xor", "shl", "lshr", "ashr"])
def test_a_bit_is_poison_just_if_poison_bits_can_change_it(name):
    op = operation(name, I3, I3, I3)
    plain = {pair: outcomes(op, pair).pop()[0] for pair in product(range(8), repeat=2)}
    for a, in_a, b, in_b in product(range(8), repeat=4):
        results = [plain[pair] for pair in product(members(a, in_a), members(b, in_b))]
        if None in results or ("sh" in name and in_b):
            expected = 0, 7
        else:
            mask = sum(bit for bit in (1, 2, 4) if len({n & bit for n in results}) > 1)
            expected = results[0] & ~mask, mask
        result, _ = apply(op, [partly(a, in_a), partly(b, in_b)], "bitwise-logic")
        assert seen(result) == expected, (a, in_a, b, in_b)


@pytest.mark.parametrize(
    ("op", "model", "expected"),
    [
        (operation("zext", I8, I3), "bitwise-logic", (1, 4)),
        (operation("sext", I8, I3), "bitwise-logic", (1, 0xFC)),
        (operation("trunc", I1, I3), "bitwise-logic", (1, 0)),
        (operation("bitcast", I3, I3), "bitwise-logic", (1, 4)),
        (operation("trunc nuw", I1, I3), "bitwise-logic", (0, 1)),
        (operation("llvm.ctpop", I3, I3), "bitwise-logic", (0, 7)),
        (operation("zext", I8, I3), "bitwise-poison", (0, 255)),
        (operation("bitcast", I3, I3), "bitwise-poison", (0, 7)),
        (operation("phi", I3, I3), "bitwise-poison", (1, 4)),
    ],
)
def test_what_becomes_of_one_poison_bit(op, model, expected):
    assert seen(apply(op, [partly(1, 4)], model)[0]) == expected


@pytest.mark.parametrize("layout", ["e", "E"])
def test_bitcast_orders_lanes_as_llvm_does(llvm_tool, layout):
    rng = random.Random(0)
    types = [VectorType(2, I32), VectorType(8, I8), VectorType(16, IntType(4))]
    pairs = [*product(types, repeat=2), *((t, I64) for t in types), *((I64, t) for t in types)]
    cases = [(operation("bitcast", new, old), [sample(rng, old)]) for old, new in pairs * 3]
    assert disagreements(cases, folded(llvm_tool("opt"), cases, layout), layout) == []


def test_bitcast_poisons_the_lanes_that_overlap_poison():
    op = operation("bitcast", VectorType(3, I16), VectorType(2, IntType(24)))
    assert outcomes(op, [(0x010203, None)]) == {(0x0203, None, None)}
    assert outcomes(op, [(0x010203, None)], "E") == {(0x0102, None, None)}


@pytest.mark.parametrize("layout", ["e", "E"])
@pytest.mark.parametrize(("step", "provenance"), [(1, 7), (-1, 0)])
def test_a_pointer_keeps_provenance_only_with_its_bytes_in_order(layout, step, provenance):
    bytes_ = VectorType(8, B8)
    lanes, _ = apply(operation("bitcast", bytes_, PTR), [POINTER], layout=layout)
    back, _ = apply(operation("bitcast", PTR, bytes_), [lanes[::step]], layout=layout)
    assert back.provenance.value == provenance


@pytest.mark.parametrize(
    ("model", "asked", "poison"),
    [("llvm", ["undef"], 0), ("freeze-poison", ["uninit"], 0), ("freezing-load", [], 1)],
)
def test_unwritten_bytes_are_read_by_the_uninit_switch(model, asked, poison):
    data = Bytes(const(16, 5), const(16, 0), const(16, 0xFF00))
    (low, high), ctx = apply(operation("bitcast", VectorType(2, I8), B16), [data], model)
    assert (seen(low), high.poison.value, ctx.origins) == ((5, 0), poison, asked)


@pytest.mark.parametrize("at", range(10))
def test_bitinsert_and_bitextract_at_constant_and_unknown_offsets(at):
    whole, unknown = Bytes(const(16, 0xFFFF), const(16, 1), const(16, 0)), variable("at", 32)
    for offset in (const(32, at), unknown):
        operands = [whole, value_of(I8, 0x5A), Scalar(offset)]
        data, _ = apply(operation("bitinsert", B16, B16, I8, I32), operands)
        field, _ = apply(operation("bitextract", I8, B16, I32), [data, Scalar(offset)])
        terms = [data.bits & ~data.poison, field.bits & ~field.poison_mask, field.poison]
        expected = [0xFFFE ^ 0xFF << at & 0xFFFE | 0x5A << at, 0x5A, 0] if at <= 8 else [0, 0, 1]
        assert [t.value for t in substitute(terms, {unknown: const(32, at)})] == expected


def test_cutting_a_pointer_byte_is_refused_unless_provenance_is_dropped_anyway():
    data, _ = apply(operation("bitcast", B64, PTR), [POINTER])
    operands = [data, value_of(I32, 4)]
    assert seen(apply(operation("bitextract", I8, B64, I32), operands)[0]) == (0x23, 0)
    with pytest.raises(Unsupported):
        apply(operation("bitextract", B8, B64, I32), operands)


def test_fat_pointers_are_compared_and_masked_by_address():
    tagged = Scalar(const(64, 0x500001234), FALSE, POINTER.provenance)
    equal = operation("icmp", I1, PTR, PTR, predicate="eq")
    assert apply(equal, [POINTER, tagged], layout="p:64:64:64:32")[0].bits.value == 1
    ptrmask = operation("llvm.ptrmask", PTR, PTR, I32)
    masked, _ = apply(ptrmask, [tagged, value_of(I32, 0xFF)], layout="p:64:64:64:32")
    assert (masked.bits.value, masked.provenance.value) == (0x500000034, 7)


V2, V4 = VectorType(2, I8), VectorType(4, I8)


@pytest.mark.parametrize(
    ("op", "operands", "expected"),
    [
        (operation("shufflevector", V2, V2, V2, V2), [(1, 2), (3, 4), (2, None)], (3, None)),
        (
            operation("select", V2, VectorType(2, I1), V2, V2),
            [(1, None), (1, 2), (3, 4)],
            (1, None),
        ),
        (operation("llvm.vector.splice", V2, V2, V2, I32), [(1, 2), (3, 4), -1], (2, 3)),
        (operation("llvm.vector.splice.right", V2, V2, V2, I32), [(1, 2), (3, 4), 0], (3, 4)),
        (operation("llvm.vector.interleave2", V4, V2, V2), [(1, 2), (3, 4)], (1, 3, 2, 4)),
        (operation("llvm.vector.insert", V4, V4, V2, I64), [(1, 2, 3, 4), (5, 6), 2], (1, 2, 5, 6)),
        (operation("llvm.vector.extract", V2, V4, I64), [(1, 2, 3, 4), 2], (3, 4)),
        (operation("llvm.stepvector", V4), [], (0, 1, 2, 3)),
        (operation("llvm.get.active.lane.mask", VectorType(3, I1), I8, I8), [254, 255], (1, 0, 0)),
    ],
)
def test_moving_lanes(op, operands, expected):
    assert outcomes(op, operands) == {expected}


@pytest.mark.parametrize(
    ("name", "expected"),
    [("nand", 254), ("uinc_wrap", 0), ("udec_wrap", 3), ("usub_cond", 2), ("max", 5), ("xchg", 3)],
)
def test_atomic_updates(name, expected):
    rule = atomic_update(name, I8, DEFAULT_MODEL, DataLayout())
    assert seen(rule(Recorder(), [value_of(I8, 5), value_of(I8, 3)])) == (expected, 0)


@pytest.mark.parametrize(
    "op",
    [
        operation("fadd", PPC_FP128, PPC_FP128, PPC_FP128),
        operation("add", *[VectorType(2, I8, scalable=True)] * 3),
        operation("llvm.bswap.i8", I8, I8),
        operation("llvm.fshl.i8", I8, I8, I8),
        operation("llvm.umax.i8", I8, I8, I16),
        operation("llvm.x86.sse2.pavg.b", V4, V4, V4),
    ],
)
def test_what_cannot_be_done_exactly_is_refused(op):
    with pytest.raises(Unsupported):
        rule_for(op, DEFAULT_MODEL, DataLayout())


def test_names_of_intrinsics():
    assert intrinsic_base("llvm.memcpy.p0i8.p1s_struct.As.i64") == "llvm.memcpy"
    assert intrinsic_base("llvm.fptosi.sat.v2i8.v2bf16") == "llvm.fptosi.sat"
    assert is_pure_intrinsic("llvm.x86.ssse3.pshuf.b.128")
    assert not is_pure_intrinsic("add") and not is_pure_intrinsic("llvm.assume")
    assert rule_for(operation("load", I8, PTR), DEFAULT_MODEL, DataLayout()) is None
