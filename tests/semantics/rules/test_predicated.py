import pytest

from interp import run

V, M = "<4 x i8>", "<4 x i1>"
A = f"{V} <i8 8, i8 6, i8 0, i8 2>"
B = f"{V} <i8 2, i8 0, i8 3, i8 1>"
ODD = f"{M} <i1 true, i1 false, i1 true, i1 true>"
ALL = f"{M} splat (i1 true)"


def lanes(*numbers, type="i8"):
    return f"<4 x {type}> <" + ", ".join(f"{type} {each}" for each in numbers) + ">"


def outcome(type, call, *arguments):
    parameters = "ptr %p" * bool(arguments)
    result = run(
        f"define {type} @f({parameters}) {{\n%r = call {type} @llvm.{call}\nret {type} %r\n}}",
        *arguments,
    )
    return result.value or result.kind


@pytest.mark.parametrize(
    ("type", "call", "expected"),
    [
        (V, f"vp.add({A}, {B}, {ALL}, i32 4)", lanes(10, 6, 3, 3)),
        (V, f"vp.add({A}, {B}, {ALL}, i32 3)", "partly-poison"),
        (V, f"vp.add({A}, {B}, {ALL}, i32 5)", "ub"),
        (V, f"vp.udiv({A}, {B}, {ODD}, i32 4)", "partly-poison"),
        (V, f"vp.udiv({A}, {B}, {ALL}, i32 2)", "ub"),
        (V, f"vp.ctlz({B}, i1 false, {ALL}, i32 4)", lanes(6, 8, 6, 7)),
        (
            M,
            f'vp.icmp({A}, {B}, metadata !"ult", {ALL}, i32 4)',
            lanes("false", "false", "true", "false", type="i1"),
        ),
        ("i8", f"vp.reduce.add(i8 1, {A}, {ODD}, i32 3)", "i8 9"),
        ("i8", f"vp.reduce.umin(i8 9, {A}, {ALL}, i32 2)", "i8 6"),
        (V, f"vp.merge({ODD}, {A}, {B}, i32 3)", lanes(8, 0, 0, 1)),
        (V, f"vp.select({ODD}, {A}, {B}, i32 4)", lanes(8, 0, 0, 2)),
        (V, f"experimental.vp.reverse({A}, {ALL}, i32 4)", lanes(2, 0, 6, 8)),
        (V, f"experimental.vp.splice({A}, {B}, i32 1, {ALL}, i32 2, i32 4)", lanes(6, 2, 0, 3)),
        (V, f"experimental.vp.splice({A}, {B}, i32 -2, {ALL}, i32 3, i32 4)", lanes(6, 0, 2, 0)),
        ("i8", f"experimental.cttz.elts({lanes(0, 0, 5, 1)}, i1 true)", "i8 2"),
        ("i8", f"experimental.cttz.elts({V} zeroinitializer, i1 true)", "poison"),
        ("i8", f"vp.cttz.elts({lanes(0, 1, 0, 1)}, i1 false, {ODD}, i32 3)", "i8 3"),
        (V, f"experimental.vector.compress({A}, {ODD}, {B})", lanes(8, 0, 2, 1)),
        ("i8", f"experimental.vector.extract.last.active({A}, {ODD}, i8 1)", "i8 2"),
        ("<1 x i8>", f"vector.partial.reduce.add(<1 x i8> <i8 1>, {A})", "<1 x i8> splat (i8 17)"),
        ("<2 x i8>", f"vector.partial.reduce.add(<2 x i8> zeroinitializer, {A})", "arbitrary"),
        ("i32", "experimental.get.vector.length(i64 3, i32 4, i1 false)", "i32 3"),
        ("i32", "experimental.get.vector.length(i64 8, i32 4, i1 false)", "i32 4"),
        ("i32", "experimental.get.vector.length(i64 5, i32 4, i1 false)", "arbitrary"),
    ],
)
def test_result(type, call, expected):
    assert outcome(type, call) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (f"vp.load(ptr %p, {ALL}, i32 4)", lanes(1, 2, 3, 4)),
        (f"experimental.vp.strided.load(ptr %p, i64 2, {ALL}, i32 4)", lanes(1, 3, 5, 7)),
        (f"experimental.vp.strided.load(ptr %p, i64 3, {ALL}, i32 4)", "ub"),
        (f"experimental.vp.strided.load(ptr %p, i64 3, {ALL}, i32 3)", "partly-poison"),
    ],
)
def test_load(call, expected):
    assert outcome(V, call, "[01 02 03 04 05 06 07]") == expected


def test_a_histogram_counts_a_bucket_once_for_each_lane():
    text = f"""define i8 @f(ptr %p) {{
      %all = getelementptr i8, ptr %p, {V} zeroinitializer
      call void @llvm.experimental.vector.histogram.add(<4 x ptr> %all, i8 2, {ODD})
      %r = load i8, ptr %p
      ret i8 %r
    }}"""
    assert run(text, "[01]").value == "i8 7"
