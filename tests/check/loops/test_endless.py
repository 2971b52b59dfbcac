"""Running for ever is an outcome, unless it is UB. The verdicts are model-labelled."""

import pytest

from interp import check_refinement

PROGRESS = '!0 = distinct !{!0, !1}\n!1 = !{!"llvm.loop.mustprogress"}\n'
RETURNS = "ret i8 0"


def spin(body="", phis="", condition="%c", metadata=""):
    return (
        f"entry:\nbr label %loop\nloop:\n{phis}\n{body}\n"
        f"br i1 {condition}, label %loop, label %exit{metadata}\nexit:\nret i8 0"
    )


def verdict(source, target, attributes=("", ""), more=""):
    text = "\n".join(
        f"define i8 @{name}(i1 noundef %c, ptr noundef %p) {own} {{\n{body}\n}}"
        for name, body, own in zip(("src", "tgt"), (source, target), attributes, strict=True)
    )
    (found,) = check_refinement(f"{text}\n{PROGRESS}{more}", inputs=[], timeout=60, loop_bound=4)
    return found


SILENT = {
    "empty": spin(),
    "counting": spin("%j = add i64 %i, 1", "%i = phi i64 [ 0, %entry ], [ %j, %loop ]"),
    "cycle of three": spin(
        "%k = add i8 %i, 1\n%j = urem i8 %k, 3", "%i = phi i8 [ 0, %entry ], [ %j, %loop ]"
    ),
    "storing": spin(
        "%j = add i32 %i, 1\nstore i32 %i, ptr %p", "%i = phi i32 [ 0, %entry ], [ %j, %loop ]"
    ),
    "flipping a byte": spin("%v = load i8, ptr %p\n%w = xor i8 %v, 1\nstore i8 %w, ptr %p"),
    "polling": spin("%v = load i8, ptr %p\n%go = icmp eq i8 %v, 0", condition="%go"),
    "circular list": spin(
        "%to = getelementptr i8, ptr %p, i8 %at\n%next = load i8, ptr %to\n"
        "%go = icmp ne i8 %next, 0",
        "%at = phi i8 [ 0, %entry ], [ %next, %loop ]",
        "%go",
    ),
}


@pytest.mark.parametrize("name", SILENT)
def test_a_loop_that_may_never_end_must_stay(name):
    found = verdict(
        SILENT[name],
        SILENT[name]
        .replace("label %loop, label", "label %exit, label")
        .replace(", [ %j, %loop ]", "")
        .replace(", [ %next, %loop ]", ""),
    )
    assert found.verdict == "refuted"


@pytest.mark.parametrize("name", SILENT)
@pytest.mark.parametrize("attribute", ["mustprogress", "willreturn"])
def test_an_attribute_makes_it_ub(name, attribute):
    found = verdict(SILENT[name], SILENT[name], ("", attribute))
    assert (found.verdict, found.counterexample.kind) == ("refuted", "ub")


def test_with_mustprogress_the_loop_may_go():
    for found in (
        verdict(spin(), RETURNS, ("mustprogress", "")),
        verdict(spin(metadata=", !llvm.loop !0"), RETURNS),
    ):
        assert (found.verdict, found.complete) == ("holds", True)


@pytest.mark.parametrize(
    "progress",
    [
        "call void @llvm.sideeffect()",
        "store volatile i8 0, ptr %p",
        "%v = load volatile i8, ptr %p",
    ],
)
def test_a_loop_that_makes_progress_may_not(progress):
    assert verdict(spin(progress), RETURNS, ("mustprogress",) * 2).verdict == "refuted"


def test_an_atomic_access_is_progress_too():
    """It is not refuted, since an atomic load whose result is unused may be redundant."""
    atomic, plain = (
        spin(f"%v = load {each}, align 1", condition="true")
        for each in ("atomic i8, ptr %p monotonic", "i8, ptr %p")
    )
    assert verdict(plain, RETURNS, ("mustprogress",) * 2).verdict == "holds"
    assert verdict(atomic, RETURNS, ("mustprogress",) * 2).verdict == "unknown"


def test_a_loop_that_spins_on_an_atomic_meets_the_bound():
    spinning = spin("%v = load atomic i8, ptr %p monotonic, align 1")
    found = verdict(spinning, spinning.replace("ret i8 0", "%r = and i8 1, 2\nret i8 %r"))
    assert found.verdict == "holds"


def test_two_endless_loops_refine_each_other():
    found = verdict(spin(), SILENT["cycle of three"])
    assert (found.verdict, found.complete) == ("holds", True)


def test_willreturn_covers_a_callee_and_mustprogress_does_not():
    callee = f"define i8 @spin(i1 %c) {{\n{spin()}\n}}"
    call = "%v = call i8 @spin(i1 %c) ATTRIBUTE\nret i8 %v"
    plain = call.replace("ATTRIBUTE", "")
    assert verdict(plain, call.replace("ATTRIBUTE", "willreturn"), more=callee).verdict == "refuted"
    assert verdict(plain, plain, ("", "mustprogress"), callee).verdict == "holds"


def test_a_loop_that_leaves_by_choice_keeps_its_later_results():
    counting = spin(
        "%j = add i8 %i, 1\n%go = freeze i1 poison",
        "%i = phi i8 [ 0, %entry ], [ %j, %loop ]",
        "%go",
    ).replace("ret i8 0", "ret i8 %i")
    assert verdict(counting, "ret i8 3").verdict != "refuted"
