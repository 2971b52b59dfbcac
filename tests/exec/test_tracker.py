"""Attributes that no proof settles are checked in native code, as the machine checks them."""

import pytest

from interp import execute
from interp.exec import tags
from tests.exec.running import in_both_tiers, loop

# `@f` hands its parameter on through a pointer, so nothing can be proved of it.
CALLEES = """@kept = global ptr null; @other = global [2 x i32] zeroinitializer
    define void @read(ptr %p) {; load i32, ptr %p; ret void; }
    define void @write(ptr %p) {; store i32 1, ptr %p; ret void; }
    define void @keep(ptr %p) {; store ptr %p, ptr @kept; ret void; }
    define void @write_kept(ptr %p) {; %q = load ptr, ptr @kept; store i32 1, ptr %q; ret void; }
    define void @both(ptr %p) {; store i32 1, ptr %p; load i32, ptr @other; ret void; }
    define void @use(i32 noundef %x) {; ret void; }"""


def calling(attributes, usual, late, then=""):
    top = f"""{CALLEES}
        define void @f(ptr {attributes} %p, ptr %g) {{; call void %g(ptr %p); ret void; }}"""
    body = f"""%g = select i1 %late, ptr @{late}, ptr @{usual}
        %at = select i1 %late, ptr @other, ptr %own; call void @f(ptr %at, ptr %g); {then}"""
    return loop(body, 200, "%own = alloca [2 x i32]; store i32 0, ptr %own", top)


AFTER = "%k = load ptr, ptr @kept; %q = select i1 %late, ptr %k, ptr %own;"


@pytest.mark.parametrize(
    "attributes, usual, late, then, reason",
    [
        ("readonly", "read", "write", "", "writes through %p"),
        ("noalias", "both", "both", "", "noalias %p"),
        ("captures(address)", "keep", "keep", f"{AFTER} load i32, ptr %q", "not captured"),
        ("captures(address, read_provenance)", "keep", "keep", f"{AFTER} load i32, ptr %q", ""),
        (
            "captures(address, read_provenance)",
            "keep",
            "keep",
            f"{AFTER} store i32 1, ptr %q",
            "not captured",
        ),
        ("readonly", "keep", "keep", f"{AFTER} store i32 1, ptr %q", ""),
        (
            "dead_on_return",
            "write",
            "write",
            "%x = load i32, ptr @other; call void @use(i32 %x)",
            "against noundef",
        ),
    ],
)
def test_a_late_fault_is_found_without_leaving_for_each_call(
    attributes, usual, late, then, reason, exits
):
    execution, _ = in_both_tiers(calling(attributes, usual, late, then))
    assert reason in execution.reason and (execution.kind == "ub") == bool(reason)
    assert exits.total() < 40


def test_a_copy_that_is_loaded_again_is_still_based_on_the_parameter():
    top = """define void @g(ptr noalias %p, i1 %late) {; call void @keep(ptr %p)
        call void @write_kept(ptr null); %q = select i1 %late, ptr @other, ptr %p
        load i32, ptr %q; ret void; }"""
    execution, _ = in_both_tiers(
        loop("call void @g(ptr @other, i1 %late)", top=f"{CALLEES}; {top}")
    )
    assert "noalias %p" in execution.reason and "%q" in execution.stack[0].text


def test_tags_are_used_again_but_for_those_that_are_kept(monkeypatch):
    def few(self, height):
        make(self, height)
        self._words[tags._HEADER + tags.INDEX_END] = 3 * tags.LEVELS

    make = tags.SharedTags.__init__
    monkeypatch.setattr(tags.SharedTags, "__init__", few)
    top = f"""{CALLEES}
        define void @f(ptr captures(address) %p, ptr %g) {{; call void %g(ptr %p); ret void; }}
        define void @h(ptr noalias %p, ptr %g) {{; call void %g(ptr %p); ret void; }}"""
    body = """%is_early = icmp ult i32 %i, 100; %g = select i1 %is_early, ptr @keep, ptr @read
        call void @f(ptr @other, ptr %g); call void @h(ptr @other, ptr @write)
        %k = load ptr, ptr @kept; %q = select i1 %late, ptr %k, ptr @other; load i32, ptr %q"""
    execution = execute(loop(body, 10 * tags.LEVELS, top=top))
    assert "not captured" in execution.reason


def test_a_function_that_calls_setjmp_is_compiled():
    top = "declare i32 @_setjmp(ptr) returns_twice; declare void @longjmp(ptr, i32)"
    body = """%before = mul i32 %i, 3; %again.0 = call i32 @_setjmp(ptr %buffer)
        %is_first = icmp eq i32 %again.0, 0; br i1 %is_first, label %jump, label %on
        jump:; call void @longjmp(ptr %buffer, i32 1); unreachable
        on:; call i32 @putchar(i32 %before)"""
    source = loop(body, before="%buffer = alloca [200 x i8], align 16", top=top)
    execution, compiled = in_both_tiers(source.replace("[%next, %loop]", "[%next, %on]"))
    assert compiled == ("main",) and execution.stdout == bytes(range(0, 120, 3))
