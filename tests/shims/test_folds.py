"""What LLVM makes of library calls is never refuted, and a wrong fold never holds."""

import subprocess
from functools import cache
from pathlib import Path

import pytest

from interp import check_refinement, load

FOLDS = Path(__file__).with_name("folds.ll")
TOP = FOLDS.read_text().partition("\ndefine")[0]


@cache
def folded(opt):
    done = subprocess.run([opt, "-S", "-passes=instcombine", FOLDS], capture_output=True, text=True)
    return load(FOLDS), load(done.stdout)


@pytest.mark.parametrize("name", [n for n, each in load(FOLDS).functions.items() if each.blocks])
def test_llvm_folds_hold(name, llvm_tool):
    [verdict] = check_refinement(
        *folded(llvm_tool("opt")), function=name, inputs="values", loop_bound=1, timeout=300
    )
    assert (verdict.verdict, verdict.source_defined) == ("holds", True), verdict.reason


def test_a_fortified_call_that_aborts_keeps_to_its_attributes():
    body = "{\ncall ptr @__memcpy_chk(ptr %p, ptr %q, i64 3, i64 2)\nret void\n}\n"
    [verdict] = check_refinement(
        f"{TOP}\ndefine void @src(ptr %p, ptr %q) {body}"
        f"define void @tgt(ptr %p, ptr %q) memory(argmem: readwrite) {body}",
        inputs="values",
        timeout=300,
    )
    assert verdict.verdict == "holds"


PRINTF, PUTS = "call i32 (ptr, ...) @printf", "call i32 @puts"
IS_7 = "%c = icmp eq i32 %i, 7\ncall void @llvm.assume(i1 %c)\n"
SELECT = "%c = icmp eq i32 %i, 7\n%text = select i1 %c, ptr @hello, ptr @line\n"
BRANCHES = f"""{SELECT}br i1 %c, label %a, label %b
    a:\n{PRINTF}(ptr @hello)\nret void\nb:\n{PRINTF}(ptr @line)"""
STRCMP, SQRT = "%r = call i32 @strcmp(ptr %p, ptr %q)", "%r = call float @sqrtf(float %x)"


@pytest.mark.parametrize(
    "type, before, after, expected",
    [
        ("void", f"{PRINTF}(ptr @s, ptr %p)", f"{PUTS}(ptr %p)", "refuted"),
        ("void", f"{PUTS}(ptr %p)", f"{PUTS}(ptr %q)", "refuted"),
        ("void", f"{PUTS}(ptr @hello)", "", "refuted"),
        ("void", f"{PRINTF}(ptr @d, i32 %i)", f"{PRINTF}(ptr @d, i32 0)", "refuted"),
        ("i32", f"%r = {PRINTF}(ptr @sline, ptr @ell)", f"%r = {PUTS}(ptr @ell)", "refuted"),
        ("void", f"{PRINTF}(ptr @d, i32 7)", f"{PRINTF}(ptr @d, i32 8)", "refuted"),
        ("void", f"{IS_7}{PRINTF}(ptr @d, i32 %i)", f"{PRINTF}(ptr @d, i32 7)", "holds"),
        ("void", BRANCHES, f"{SELECT}{PRINTF}(ptr %text)", "holds"),
        ("i32", STRCMP, "%r = call i32 @strncmp(ptr %p, ptr %q, i64 1)", "refuted"),
        (
            "i32",
            "%r = call i32 @strcmp(ptr %p, ptr @hello)",
            "%r = call i32 @memcmp(ptr %p, ptr @hello, i64 6)",
            "refuted",
        ),
        (
            "ptr",
            "%r = call ptr @strncpy(ptr %p, ptr @ell, i64 3)",
            "%r = call ptr @strcpy(ptr %p, ptr @ell)",
            "refuted",
        ),
        (
            "ptr",
            "%r = call ptr @__memcpy_chk(ptr %p, ptr %q, i64 3, i64 2)",
            "%r = call ptr @mempcpy(ptr %p, ptr %q, i64 0)",
            "unknown",
        ),
        ("float", SQRT, "%r = call float @llvm.sqrt.f32(float %x)", "refuted"),  # errno
        ("float", f"{SQRT} memory(none)", "%r = call float @llvm.sqrt.f32(float %x)", "holds"),
        (
            "float",
            "%r = call float @llvm.sin.f32(float %x)",
            "%r = call float @llvm.cos.f32(float %x)",
            "refuted",
        ),
        # It differs in the last bit at most, which libm is free in.
        (
            "float",
            "%r = call float @llvm.exp.f32(float 1.0)",
            "%r = bitcast i32 1076754517 to float",
            "unknown",
        ),
        (
            "i64",
            "%s = alloca i64\n%r = call i64 @llvm.objectsize(ptr %s, i1 0, i1 0, i1 0)",
            "%r = add i64 7, 0",
            "refuted",
        ),
        (
            "i64",
            "%s = alloca i64\n%r = call i64 @llvm.objectsize(ptr %s, i1 1, i1 0, i1 0)",
            "%r = add i64 7, 0",
            "holds",
        ),
    ],
)
def test_other_rewrites(type, before, after, expected):
    def function(name, body):
        result = "void" if type == "void" else f"{type} %r"
        head = f"define {type} @{name}(ptr %p, ptr %q, i32 %i, float %x)"
        return f"{head} {{\n{body}\nret {result}\n}}\n"

    text = TOP + function("src", before) + function("tgt", after)
    [verdict] = check_refinement(text, inputs="values", timeout=300)
    assert verdict.verdict == expected, verdict.reason


@pytest.mark.parametrize("addend, expected", [(0, "holds"), (8, "unknown")])
def test_a_variadic_definition(addend, expected):
    def function(name, step):
        return f"""define ptr @{name}(...) {{\n%list = alloca ptr
            call void @llvm.va_start(ptr %list)
            %next = load ptr, ptr %list\ncall void @llvm.va_end(ptr %list)
            %r = getelementptr i8, ptr %next, i64 {step}\nret ptr %r\n}}\n"""

    [verdict] = check_refinement(function("src", 0) + function("tgt", addend), timeout=300)
    assert (verdict.verdict, verdict.source_defined) == (expected, True)
