"""Opaque names: what keeps a pair from holding, and what keeps it from being refuted."""

import pytest

from interp import execute, run
from interp.check import CheckOptions, check_pair
from interp.check.calls.library import with_library_attributes
from interp.check.pairs import namesakes, pairs_in
from interp.check.refinement.opaque import opaque_change
from interp.ir import parse_module
from semantics.models import MODELS

OPAQUE = ', !mmra !{!"as", !"5"}'
LOAD_P, LOAD_Q = "%a = load i8, ptr %p", "%b = load i8, ptr %q"
DECLARATIONS = """
declare void @g()
declare void @once() noduplicate
declare ptr @make() "alloc-variant-zeroed"="zeroed"
declare ptr @zeroed()
"""


def function(name, body, attributes=""):
    lines = "\n".join(body.split("; "))
    return f"define i8 @{name}(ptr %p, ptr %q, i1 noundef %c) {attributes} {{\n{lines}\n}}\n"


def check(source, target, attributes=""):
    text = DECLARATIONS + function("src", source, attributes) + function("tgt", target, attributes)
    return check_pair(pairs_in(parse_module(text))[0], MODELS["llvm"], CheckOptions(timeout=60))


def branches(first, second, before=""):
    return f"{before}br i1 %c, label %x, label %y; x:; {first}; y:; {second}"


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        (f"{LOAD_P}{OPAQUE}; {LOAD_Q}; ret i8 0", f"{LOAD_P}; {LOAD_Q}{OPAQUE}; ret i8 0", "adds"),
        (f"{LOAD_P}{OPAQUE}; ret i8 0", f"{LOAD_P}{OPAQUE.replace('5', '4')}; ret i8 0", "changes"),
        (
            branches(f"{LOAD_P}{OPAQUE}; ret i8 %a", "ret i8 0", "store i8 0, ptr %p; "),
            branches("ret i8 %a", "ret i8 0", f"store i8 0, ptr %p; {LOAD_P}{OPAQUE}; "),
            "!mmra",
        ),
        (
            f"{LOAD_P}{OPAQUE}; %s = alloca i8; ret i8 0",
            f"%s = alloca i8; {LOAD_P}{OPAQUE}; ret i8 0",
            "may move",
        ),
        (
            "notail call void @g(); call void @g(); ret i8 0",
            "call void @g(); notail call void @g(); ret i8 0",
            "drops notail",
        ),
        (
            "call void @once(); ret i8 0",
            branches("call void @once(); ret i8 0", "call void @once(); ret i8 0"),
            "duplicates",
        ),
    ],
)
def test_what_is_moved_or_changed_does_not_hold(source, target, reason):
    found = check(source, target)
    assert found.verdict == "unknown" and reason in found.reason


def test_what_stays_in_place_allows_other_changes():
    load = f"{LOAD_P}{OPAQUE}, !noundef !{{}}"
    found = check(f"{load}; %r = add i8 %a, %a; ret i8 %r", f"{load}; %r = shl i8 %a, 1; ret i8 %r")
    assert found.verdict == "holds"


@pytest.mark.parametrize(("results", "verdict"), [((1, 0), "unknown"), ((0, 1), "refuted")])
def test_it_touches_only_the_executions_that_reach_it(results, verdict):
    source = branches(f"{LOAD_P}{OPAQUE}; ret i8 0", "ret i8 0")
    assert check(source, branches(*(f"ret i8 {each}" for each in results))).verdict == verdict


@pytest.mark.parametrize(
    ("body", "verdict"), [("%f = fadd half 1.0, 1.0; ", "unknown"), ("", "refuted")]
)
def test_a_fast_math_attribute_touches_only_floats(body, verdict):
    assert check(f"{body}ret i8 0", "ret i8 1", '"no-nans-fp-math"="true"').verdict == verdict


@pytest.mark.parametrize(("callee", "verdict"), [("zeroed", "unknown"), ("make", "refuted")])
def test_a_variant_touches_only_a_target_that_calls_it(callee, verdict):
    found = check("%m = call ptr @make(); ret i8 0", f"%m = call ptr @{callee}(); ret i8 1")
    assert found.verdict == verdict


@pytest.mark.parametrize(("taken", "notes"), [("true", 1), ("false", 0)])
def test_run_says_once_what_it_met(taken, notes):
    body = branches(f"{LOAD_P}{OPAQUE}; {LOAD_Q}{OPAQUE}; ret i8 0", "ret i8 0")
    found = run(function("f", body), "[00]", "[00]", taken)
    assert found.notes == ["!mmra is not checked"] * notes


def test_exec_says_once_what_it_met():
    loads = f"%a = load i32, ptr @g{OPAQUE}\n%b = load i32, ptr @g{OPAQUE}"
    found = execute(f"@g = global i32 0\ndefine i32 @main() {{\n{loads}\nret i32 %b\n}}")
    assert found.notes == ["!mmra is not checked"]


def test_a_library_function_that_the_target_begins_to_call_has_its_attributes():
    head = "declare i32 @abs(i32) {}\ndefine i32 @f() {{\n{}\n}}"
    source = parse_module(head.format("", "ret i32 1"))
    target = parse_module(head.format("nocallback", "%r = call i32 @abs(i32 1)\nret i32 %r"))
    assert opaque_change(with_library_attributes(namesakes(source, target)[0])) == ""
