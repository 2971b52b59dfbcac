"""What a verdict says besides its word: bounds, warnings, and the counterexample."""

import pytest

from interp import check_refinement, run
from interp.check import CheckOptions, check_pair
from interp.check.pairs import pairs_in
from interp.ir import parse_module
from semantics.models import MODELS

COUNT = """
define i32 @NAME(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %c = icmp ult i32 %i, %n
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %i
}
"""
COPY = """
define void @src(ptr noalias %to, ptr noalias %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}
define void @tgt(ptr noalias %to, ptr noalias %from) {
  %v = load i32, ptr %from, align 1
  store i32 %v, ptr %to, align 1
  ret void
}
"""
WHOLE = (
    COUNT.replace("NAME", "count")
    + """
%pair = type { i8, i8 }
@table = constant i32 1
declare void @outside() nounwind

define i32 @f(i32 noundef %n, ptr %p) {
  %a = call i32 @count(i32 %n)
  call void @outside()
  %q = getelementptr %pair, ptr %p, i64 1
  %b = load i32, ptr %q, !range !0
  %c = load i32, ptr @table
  %d = add i32 %a, %b
  %e = add i32 %c, %d
  ret i32 %e
}
!0 = !{i32 0, i32 9}
"""
)


def pair(parameters, source, target, result="i32"):
    return "\n".join(
        f"define {result} @{name}({parameters}) {{\n{body}\n}}"
        for name, body in (("src", source), ("tgt", target))
    )


def only(*sources, **options):
    (verdict,) = check_refinement(*sources, **{"timeout": 30, **options})
    return verdict


def test_a_bound_that_applied_is_named():
    text = COUNT.replace("NAME", "src") + "define i32 @tgt(i32 %n) {\nret i32 %n\n}"
    found = only(text, loop_bound=3)
    assert (found.verdict, found.complete) == ("holds", False)
    assert "left out" in found.bounds[0]


def test_a_source_that_is_always_undefined_is_no_silent_pass():
    found = only(pair("i32 %x", "%v = udiv i32 %x, 0\nret i32 %v", "ret i32 7"))
    assert (found.verdict, found.source_defined) == ("holds", False)
    assert "every input" in found.warnings[0]


def test_nor_is_one_that_never_returns():
    endless = "br label %loop\nloop:\nbr label %loop"
    found = only(pair("", endless, endless))
    assert found.verdict == "holds"
    assert "never returns" in found.warnings[0]


def test_samples_alone_prove_nothing():
    source = "%m = mul i64 %x, 6364136223846793005\n%v = icmp eq i64 %m, 1442695040888963407"
    text = pair("i64 noundef %x", source + "\nret i1 %v", "ret i1 false", "i1")
    text = text.replace("mul i64 %x,", "mul i64 %y,").replace(
        "%m =", "%s = lshr i64 %x, 7\n%y = xor i64 %x, %s\n%m ="
    )
    (hard,) = pairs_in(parse_module(text))
    found = check_pair(hard, MODELS["llvm"], CheckOptions(timeout=None, solver=False))
    assert found.verdict == "unknown" and found.sampled > 1000


def test_the_counterexample_has_the_least_number():
    found = only(pair("i32 %x", "%v = icmp ugt i32 %x, 1000\nret i1 %v", "ret i1 false", "i1"))
    assert found.counterexample.arguments in [(("%x", "1001"),), (("%x", "-1"),)]
    assert found.counterexample.classes == ("values",)


@pytest.mark.parametrize(("model", "byte"), [("llvm", "pp"), ("poison-on-uninit", "__")])
def test_a_lone_special_byte_comes_last_as_padding_does(model, byte):
    text = COPY.replace("i64 4,", "i64 8,").replace("i32", "i64")
    assert only(text, model=model).counterexample.arguments[1][1] == f"[{'00 ' * 7}{byte}]"


@pytest.mark.parametrize(
    ("model", "mildest"),
    [("llvm", "poison"), ("poison-on-uninit", "uninit"), ("bitwise-poison", "pointers")],
)
def test_the_counterexample_has_the_mildest_class_and_replays(model, mildest):
    found = only(COPY, model=model).counterexample
    assert found.classes == (mildest,)
    arguments = [text for _, text in found.arguments]
    before, after = (
        run(COPY, *arguments, function=name, model=model, memory=found.memory)
        for name in ("src", "tgt")
    )
    assert before.kind == "value" and before.memory != after.memory


def test_classes_and_arguments_restrict_the_search():
    assert only(COPY, inputs=["uninit", "undef"]).complete
    assert only(COPY, arguments=["[00 00 00 00]", "[01 02 03 04]"]).verdict == "holds"
    assert only(COPY, arguments=["[00 00 00 00]", "[01 pp 03 04]"]).verdict == "refuted"


def test_an_unchanged_function_holds_whatever_its_loops():
    found = only(WHOLE, WHOLE.replace("!0", "!7"), function="f")
    assert found.complete and "same code" in found.tried


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("constant i32 1", "constant i32 2"),
        ("{ i8, i8 }", "{ i8, i16 }"),
        ("i32 9}", "i32 8}"),
        ("@outside() nounwind", "@outside() noreturn"),
        ("ret i32 %i", "ret i32 %j"),
        ("add i32 %a", "add nsw i32 %a"),
    ],
)
def test_a_change_to_anything_that_it_uses_counts(old, new):
    found = only(WHOLE, WHOLE.replace(old, new), function="f", inputs=[], loop_bound=1)
    assert "same code" not in found.tried and not found.complete


@pytest.mark.parametrize(
    ("source", "least"),
    [
        ("define i32 @src(i32 noundef %n) {\n ret i32 %n\n}", 10),
        ("define i32 @src(i32 noundef %n) {\n ret i32 %n\n}", 1000),
        (COUNT.replace("NAME", "src"), 10),
    ],
)
def test_a_counterexample_has_the_least_number(source, least):
    body = f"%c = icmp uge i32 %n, {least}\n %d = icmp ult i32 %n, {least + 9}\n %e = and i1 %c, %d"
    target = (
        f"define i32 @tgt(i32 %n) {{\n {body}\n %r = select i1 %e, i32 0, i32 %n\n ret i32 %r\n}}"
    )
    (verdict,) = check_refinement(f"{source}\n{target}", timeout=30)
    assert verdict.counterexample.arguments == (("%n", str(least)),)


def passing(constants, name):
    globals = "".join(
        f'@{n} = private unnamed_addr constant [1 x i8] c"{c}"\n' for n, c in constants
    )
    body = f"call void @use(ptr @{name})\nret void"
    return f"{globals}declare void @use(ptr)\ndefine void @f() {{\n{body}\n}}"


@pytest.mark.parametrize(
    ("constants", "name", "verdict"),
    [
        (["ax"], "a", "holds"),
        (["ay"], "a", "refuted"),
        (["bx"], "b", "holds"),
        (["by"], "b", "refuted"),
    ],
)
def test_constants_that_only_other_code_reads(constants, name, verdict):
    (found,) = check_refinement(passing(["ax"], "a"), passing(constants, name))
    assert found.verdict == verdict
