import pickle
import re
import subprocess
import weakref

import pytest

from interp.ir import parse_module
from semantics.errors import InputError, Unsupported
from semantics.layout import DataLayout
from semantics.types import I1, I8, I64, PTR, VOID, PointerType, StructType, VectorType

TYPES = [
    *("i1", "i24", "i64", "i65", "i256", "half", "double", "x86_fp80", "fp128", "ptr"),
    *("ptr addrspace(1)", "<3 x i1>", "<3 x i32>", "<2 x ptr>", "[3 x i24]", "{}"),
    *("{ i8, i64, i8 }", "<{ i8, i64 }>", "{ i8, [0 x i32] }", "[2 x { i8 }]"),
]


@pytest.mark.parametrize(
    "text", ["e", "E-p:32:32-p1:16:16-i64:64-f80:32-a:32", "e-p:40:64:64:32-i128:128-v96:32-f16:32"]
)
def test_sizes_and_alignments_are_llvms(text, llvm_tool):
    source = f'target datalayout = "{text}"\n' + "".join(
        f"define ptr @f{n}(ptr %p) {{ %v = load volatile {type}, ptr %p\n"
        f"%q = getelementptr {type}, ptr null, i32 1\n ret ptr %q }}\n"
        for n, type in enumerate(TYPES)
    )
    command = [llvm_tool("opt"), "-S", "-passes=instsimplify"]
    folded = subprocess.run(
        command, input=source, capture_output=True, text=True, check=True
    ).stdout
    found = re.findall(r"align (\d+)\n  ret ptr (?:null|inttoptr \(i\d+ (\d+))", folded)
    module = parse_module(source)
    types = [next(function.instructions()).type for function in module.functions.values()]
    assert [(module.layout.alignment(t), module.layout.alloc_size(t)) for t in types] == [
        (int(alignment), int(size or 0)) for alignment, size in found
    ]


def test_defaults():
    layout = DataLayout()
    assert layout.field_offsets(StructType((I8, I64, PTR))) == (0, 4, 16)
    assert (layout.alignment(I64), layout.preferred_alignment(I64)) == (4, 8)
    assert (layout.bits(VectorType(9, I1)), layout.store_size(VectorType(9, I1))) == (9, 2)


def test_address_spaces():
    layout = DataLayout("E-pe200:128:128:128:64-ni:7-A200-G1-P2")
    assert (layout.alloca_space, layout.global_space, layout.program_space) == (200, 1, 2)
    assert (layout.store_size(PointerType(200)), layout.index_bits(200)) == (16, 64)
    assert [layout.is_non_integral(space) for space in (0, 7, 200)] == [False, True, True]


@pytest.mark.parametrize("type", [VOID, VectorType(2, I8, True), StructType((), opaque=True)])
def test_unsized_types(type):
    with pytest.raises(Unsupported):
        DataLayout().alloc_size(type)


def test_equal_types_are_one_object():
    type = StructType((PointerType(space=0),))
    assert pickle.loads(pickle.dumps(type)) is StructType((PTR,), False) is type


def test_types_out_of_use_are_let_go_and_the_rest_stay_one_object():
    kept = StructType((VectorType(7001, I8),))
    member = VectorType(7002, I8)
    StructType((member,))
    dropped = weakref.ref(member)
    del member
    for count in range(10_000, 60_000):
        VectorType(count, I1)
    assert dropped() is None
    assert StructType(fields=(VectorType(7001, I8, False),)) is kept


def test_the_flags_for_null_leave_a_space_integral():
    layout = DataLayout("pz1:64:64-po3:32:32")
    assert [layout.null_is_zero(space) for space in (0, 1, 3)] == [True, True, False]
    assert layout.pointer_bits(3) == 32
    assert not layout.is_non_integral(1) and not layout.is_non_integral(3)
    with pytest.raises(InputError, match="both"):
        DataLayout("pzo1:64:64")


def test_a_null_of_all_ones_is_not_taken_for_zero():
    from interp import run

    text = """target datalayout = "po3:32:32"
    define i32 @f() {
      %v = ptrtoint ptr addrspace(3) null to i32
      ret i32 %v
    }"""
    assert run(text).kind == "unsupported"
    assert run(text.replace("po3", "pz3")).value == "i32 0"
