import io
from pathlib import Path

import pytest

from interp.ir import (
    Aggregate,
    Local,
    MetadataTuple,
    Number,
    ParseError,
    Span,
    parse_constant,
    parse_module,
    print_function,
    print_instruction,
    print_module,
    print_operand,
    read_module,
)
from semantics import types
from semantics.errors import InputError
from semantics.types import I8, I32, PTR, ArrayType, ByteType, IntType, StructType

SOURCES = Path(__file__).parent / "sources"
EMPTY = parse_module("")


def instructions(text):
    return list(parse_module(text).functions["f"].instructions())


def test_unnamed_values_get_numbers_and_everything_a_span():
    module = parse_module("\n define i8 @f(i8) {\n  add i8 %0, -1\n  br label %3\n  ret i8 %2\n}")
    function = module.functions["f"]
    add, _, ret = function.instructions()
    assert [block.name for block in function.blocks] == ["1", "3"]
    assert (add.name, add.operands) == ("2", [Local(I8, "0"), Number(I8, 255)])
    assert (function.span, add.span, ret.span) == (Span(2, 2), Span(3, 3), Span(5, 3))


def test_attributes_are_decoded():
    functions = read_module(SOURCES / "rare.ll").functions
    pointer, number, *_ = functions["marks"].parameters
    assert functions["marks"].result_attributes == {"range": (253, 4)}
    assert pointer.attributes == {
        "captures": ({"address_is_null"}, {"address", "provenance"}),
        "initializes": ((-4, 0), (8, 12)),
    }
    assert number.attributes == {"nofpclass": 0b1010110011}
    assert functions["old_a"].attributes == {
        "memory": {"argmem": "read", "inaccessiblemem": "none", "other": "none"}
    }
    assert functions["resolver"].align == 16


def test_llvm3_is_upgraded():
    module = read_module(SOURCES / "llvm3.ll")
    assert print_function(module.functions["walk"], module).splitlines() == [
        "define i32 @walk(ptr byval(%list) %head, ptr addrspace(1) %far) {",
        "  %1 = alloca %list",
        "  %2 = bitcast ptr %1 to ptr",
        "  call void @llvm.lifetime.start.p0(ptr %1)",
        "  %3 = bitcast ptr %head to ptr",
        "  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %2, ptr align 8 %3, i64 24, i1 false)",
        "  br label %4",
        "",
        "4:",
        "  %5 = getelementptr inbounds %list, ptr %1, i64 0, i32 2",
        "  %6 = load i32, ptr %5, align 4, !range !0",
        "  %cmpxchg.30.3 = cmpxchg ptr addrspace(1) %far, i32 %6, i32 0 acq_rel acquire",
        "  %7 = extractvalue { i32, i1 } %cmpxchg.30.3, 0",
        "  %8 = call i32 @llvm.ctlz.i32(i32 %7, i1 false)",
        "  %9 = call i64 @llvm.objectsize.i64.p0(ptr %2, i1 true, i1 false, i1 false)",
        "  %10 = call i32 (ptr, ...) @printf(ptr getelementptr inbounds "
        "([3 x i8], ptr @text, i32 0, i32 0), i32 %8)",
        "  ret i32 %10",
        "}",
    ]


@pytest.mark.parametrize(("declared", "type"), [("i32", I32), ("i32 ()*", PTR)])
def test_a_function_pointer_type_in_a_call_is_settled_by_the_callee(declared, type):
    text = f"define void @f() {{ %r = call i32 ()* @g() ret void }} declare {declared} @g()"
    assert instructions(text)[0].type is type


@pytest.mark.parametrize(
    "text",
    [
        "udiv exact (i8 4, i8 2)",
        "select (i1 icmp ult (i8 1, i8 2), i8 1, i8 zext (i1 true to i8))",
        "extractvalue ({ i8 } { i8 1 }, 0)",
        "fptoui (float fadd (float 1.000000e+00, float 2.000000e+00) to i8)",
    ],
)
def test_removed_constant_expressions_are_kept(text):
    assert print_operand(parse_constant(text, I8, EMPTY), typed=False) == text


def test_byte_type():
    insert, extract, _ = instructions("""define i8 @f(b32 %b, ptr %p) {
        b1: %i = bitinsert b32 %b, i8 1, i32 8
        %e = bitextract i8, b32 %i, i32 16
        ret i8 %e }""")
    assert (insert.type, extract.type) == (ByteType(32), I8)
    assert print_instruction(insert) == "%i = bitinsert b32 %b, i8 1, i32 8"
    assert print_instruction(extract) == "%e = bitextract i8, b32 %i, i32 16"


@pytest.mark.parametrize(
    ("type", "text", "bits"),
    [
        (types.FLOAT, "f0x3f800000", 0x3F800000),
        (types.FLOAT, "+inf", 0x7F800000),
        (types.FLOAT, "-qnan", 0xFFC00000),
        (types.FLOAT, "+nan(0x1)", 0x7FC00001),
        (types.FLOAT, "+snan(0x1)", 0x7F800001),
        (types.FLOAT, "0.1", 0x3DCCCCCD),
        (types.FLOAT, "16777217.0", 0x4B800000),
        (types.FLOAT, "16777217.00000000001", 0x4B800001),
        (types.FLOAT, "-0x1.8p+1", 0xC0400000),
        (types.HALF, "6.0e-8", 1),
        (types.HALF, "2047.9", 0x6800),
        (types.DOUBLE, "1.0e-999999999", 0),
        (types.X86_FP80, "-1.0", 0xBFFF8000000000000000),
        (types.FP128, "1.0", 0x3FFF << 112),
        (types.FP128, "0xL00000000000000003FFF000000000000", 0x3FFF << 112),
    ],
)
def test_floats(type, text, bits):
    assert parse_constant(text, type, EMPTY) == Number(type, bits)
    assert parse_constant(print_operand(Number(type, bits)), type, EMPTY).bits == bits


def test_huge_integers():
    type = IntType(1 << 23)
    number = parse_constant("1" + "0" * 20_000, type, EMPTY)
    assert number.bits == 10**20_000
    assert parse_constant(print_operand(number), type, EMPTY) == number


@pytest.mark.parametrize(
    ("type", "text"),
    [
        (ArrayType(1, I8), "[i8 1]"),
        (ArrayType(1, I8), "[1 x i8] [i8 1]"),
        (StructType((I8,)), "{ i8 1 }"),
        (StructType((I8,)), "{ i8 } { i8 1 }"),
    ],
)
def test_a_constant_may_repeat_its_type(type, text):
    assert parse_constant(text, type, EMPTY) == Aggregate(type, (Number(I8, 1),))


@pytest.mark.parametrize("text", ["256", "-129", "i16 1", "1 2", "%x", "", "null", "1.0"])
def test_bad_constants(text):
    with pytest.raises(ParseError):
        parse_constant(text, I8, EMPTY)


def test_intrinsics_need_no_declaration_or_suffix():
    module = parse_module("define i8 @f() { %r = call i8 @llvm.smax(i8 1, i8 2) ret i8 %r }")
    assert list(module.functions) == ["f", "llvm.smax.i8"]


def test_compiler_explorer_output():
    module = parse_module(
        "define dso_local i32 @get(int const*)(ptr %p) #0 !dbg !9 {\n"
        "    #dbg_value(ptr %p, !15, !DIExpression(), !16)\n"
        "  %v = load i32, ptr %p, !dbg !17, !range !18, !noundef !19\n"
        "  call void @g(i32 %v) #2\n"
        "  ret i32 %v\n}"
    )
    load = module.functions["get(int const*)"].blocks[0].instructions[0]
    assert (load.metadata, load.debug_records) == ({"noundef": MetadataTuple()}, ())
    assert module.warnings == [
        "<text>:1: attribute groups that are not defined count as empty: #0, #2",
        "<text>: metadata such as !9 is not defined, so !dbg, !range will be ignored",
        "<text>:4: @g is not declared, so its type is taken from this call",
        "<text>: demangled names are read as if they were quoted",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_line_ends(encoding, tmp_path):
    text = '; RUN: opt < %s "\r\n@"größe" =\xa0global i8 1\r\n'
    (tmp_path / "m.ll").write_bytes(text.encode(encoding))
    assert print_module(read_module(tmp_path / "m.ll")) == '@"größe" = global i8 1\n'


def test_colour_codes_count_as_space_outside_strings():
    text = '\x1b[1;32m@g\x1b[0m = global [3 x i8] c"\x1b[m"\x1b[K'
    assert print_module(parse_module(text)) == '@g = global [3 x i8] c"\\1B[m"\n'


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"declare void @f()")))
    assert list(read_module("-").functions) == ["f"]


def test_unreadable_files(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="m.bc: No such file"):
        read_module(tmp_path / "m.bc")
    (tmp_path / "m.bc").write_bytes(b"BC\xc0\xde")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="needs llvm-dis"):
        read_module(tmp_path / "m.bc")
