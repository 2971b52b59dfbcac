"""Whole programs: starting, linking, calling, limits, and the two allowances."""

import subprocess
from pathlib import Path

import pytest

from interp import InputError, Limits, execute
from tests.exec.running import ROOT, in_both_tiers, lines, main, program, text

SAMPLES = sorted(Path(__file__).parent.glob("programs/*.c*"))
INPUT = b"the cat and The dog, and the bird\nsaw 2 cats; the end\n"
IR = ("-S", "-emit-llvm")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("source", SAMPLES, ids=lambda path: path.name)
def test_a_program_does_what_it_does_natively(source, level, clang):
    native = subprocess.run([clang(source, "-lm"), "a"], input=INPUT, capture_output=True)
    execution = execute(clang(source, level, *IR), "a", stdin=INPUT)
    assert (execution.reason, execution.status) == ("", native.returncode)
    assert execution.stdout.decode() == native.stdout.decode()


@pytest.mark.parametrize(
    "source", sorted(ROOT.glob("benchmarks/programs/*.c")), ids=lambda p: p.name
)
def test_a_benchmark_prints_what_it_does_natively(source, clang):
    native = subprocess.run([clang(source, "-lm"), "5"], capture_output=True)
    execution = execute(clang(source, "-O2", *IR), "5")
    assert execution.compiled and execution.stdout == native.stdout


def test_a_report_names_the_line_of_c(clang):
    source = """#include <stdlib.h>
    static int at(volatile int *items, int index) { return items[index]; }
    int main(int argc, char **argv) {
      int *items = calloc(1, sizeof *items);
      return at(items, argc);
    }"""
    execution = execute(clang(source, "-O2", "-g", *IR))
    places = [
        (Path(each.file).name, each.line, each.function) for each in execution.stack[0].source
    ]
    assert places == [("source.c", 2, "at"), ("source.c", 5, "main")]
    assert execution.involved.made_at.source[0].line == 4


def test_arguments_input_and_status():
    source = lines("""declare i32 @puts(ptr); declare i32 @getchar()
        define i32 @main(i32 %argc, ptr %argv) {
        %at = getelementptr ptr, ptr %argv, i64 2; %word = load ptr, ptr %at
        call i32 @puts(ptr %word); %c = call i32 @getchar()
        %r = add i32 %c, %argc; ret i32 %r; }""")
    execution = execute(source, "a", b"\xff b", stdin="A")
    assert (execution.stdout, execution.status) == (b"\xff b\n", 68)


@pytest.mark.parametrize(
    "source, message",
    [
        ("define void @f() { ret void }", "not defined"),
        ("define ptr @main() { ret ptr null }", "type"),
    ],
)
def test_a_module_that_is_no_program(source, message):
    with pytest.raises(InputError, match=message):
        execute(source)


def giving(name, number, linkage=""):
    return f"define {linkage} i32 @{name}() {{\nret i32 {number}\n}}\n"


def test_modules_are_linked_by_name():
    top = f"@shared = external global i32; declare i32 @other(); {giving('own', 1, 'internal')}"
    body = """%a = call i32 @own(); %b = call i32 @other(); %c = call i32 @either()
        %d = load i32, ptr @shared; %e = add i32 %a, %b; %f = add i32 %c, %d; %r = add i32 %e, %f
        ret i32 %r"""
    other = "@shared = global i32 8\ndefine i32 @other() {\n%r = call i32 @own()\nret i32 %r\n}\n"
    modules = [other + giving("own", 2, "internal"), giving("either", 4)]
    assert execute(program(body, top + giving("either", 64, "weak")), link=modules).status == 15


def test_what_cannot_be_linked():
    with pytest.raises(InputError, match="@f is defined in two modules"):
        main("", giving("f", 1), link=[giving("f", 2)])
    with pytest.raises(InputError, match="data layout"):
        main("", link=['target datalayout = "E"\n'])
    execution = main("load i32, ptr @missing", "@missing = external global i32")
    assert execution.kind == "unsupported" and "no module defines" in execution.reason


def test_constructors_and_destructors_of_all_modules_run_by_priority():
    def listed(kind, priority, letter):
        return lines(f"""@llvm.global_{kind} = appending global [1 x {{i32, ptr, ptr}}]
            [{{i32, ptr, ptr}} {{i32 {priority}, ptr @{kind}, ptr null}}]
            define internal void @{kind}() {{
            call i32 @putchar(i32 {ord(letter)}); ret void; }};""")

    other = listed("ctors", 1, "a") + listed("dtors", 1, "e") + "declare i32 @putchar(i32)"
    top = listed("ctors", 9, "b") + listed("dtors", 9, "d")
    assert main("call i32 @putchar(i32 99)", top, link=[other]).stdout == b"abcde"


@pytest.mark.parametrize("given, status", [("i32 3, double 4.0", 7), ("i32 3", 125)])
def test_variable_arguments(given, status):
    top = """define i32 @sum(...) {; %list = alloca [24 x i8], align 8
        call void @llvm.va_start.p0(ptr %list); %a = va_arg ptr %list, i32
        %b = va_arg ptr %list, double; %c = fptosi double %b to i32; %r = add i32 %a, %c
        ret i32 %r; }"""
    assert execute(program(f"%r = call i32 (...) @sum({given}); ret i32 %r", top)).status == status


def test_a_function_pointer_may_lead_into_libc_but_not_to_data():
    top = text("word", "hi") + "@good = global ptr @puts; @bad = global ptr @word"
    body = "%f = load ptr, ptr @{}; call i32 %f(ptr @word)"
    assert main(body.format("good"), top).stdout == b"hi\n"
    assert main(body.format("bad"), top).kind == "ub"


def descending(depth, bottom="ret i32 0"):
    top = f"""define i32 @down(i32 %n) {{; %end = icmp eq i32 %n, 0
        br i1 %end, label %bottom, label %more; bottom:; {bottom}
        more:; %m = sub i32 %n, 1; %r = call i32 @down(i32 %m)
        %s = add i32 %r, 1; ret i32 %s; }}"""
    return program(f"%r = call i32 @down(i32 {depth}); ret i32 %r", top)


def test_deep_recursion():
    assert execute(descending(300_007)).status == 300_007 % 256
    execution = execute(descending(100_000, "unreachable"))
    assert (execution.kind, execution.depth) == ("ub", 100_002)


def test_limits_are_stops_of_their_own():
    execution, compiled = in_both_tiers(descending(1000), depth=300)
    assert compiled and (execution.status, execution.depth) == (126, 300)
    assert "--max-depth" in execution.reason
    assert "--max-memory" in main("call ptr @malloc(i64 1000000000000)").reason
    assert (
        "--max-steps" in main("br label %a; a:; br label %a; b:", limits=Limits(steps=999)).reason
    )


def test_one_run_leaves_nothing_to_the_next():
    body = "%r = load i32, ptr @g; store i32 1, ptr @g; ret i32 %r"
    assert [execute(program(body, "@g = global i32 0")).status for _ in range(20)] == [0] * 20


@pytest.mark.parametrize(
    "copy",
    ["store i64 %bits, ptr %slot; %q = load ptr, ptr %slot", "%q = inttoptr i64 %bits to ptr"],
)
def test_a_pointer_may_be_copied_as_an_integer(copy):
    body = f"""%p = alloca i32; store i32 7, ptr %p; %slot = alloca ptr; store ptr %p, ptr %slot
        %bits = load i64, ptr %slot; {copy}; load i32, ptr %q; %r = load i32, ptr %q; ret i32 %r"""
    execution = execute(program(body))
    assert execution.status == 7 and ["wildcard" in note for note in execution.notes] == [True]
    assert execute(program(body), provenance="strict").kind == "ub"


def test_an_address_that_was_never_exposed_stays_out_of_reach():
    body = "%p = alloca i32; %a = ptrtoaddr ptr %p to i64; %q = inttoptr i64 %a to ptr"
    assert main(f"{body}; store i32 0, ptr %q").kind == "ub"
    assert main(f"{body.replace('ptrtoaddr', 'ptrtoint')}; store i32 0, ptr %q").notes == []


def test_alias_metadata_is_ignored_and_said_once():
    top = '!0 = !{!"root"}; !1 = !{!"int", !0, i64 0}; !2 = !{!1, !1, i64 0}'
    execution = main(
        "%p = alloca i32; store i32 1, ptr %p, !tbaa !2; load i32, ptr %p, !tbaa !2", top
    )
    assert execution.kind == "exit" and ["!tbaa" in note for note in execution.notes] == [True]
