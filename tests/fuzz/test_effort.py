"""Where a campaign spends its effort: on which classes, first inputs and failures."""

from interp.check.verdict import CLASSES
from interp.fuzz import recording, tasks
from interp.fuzz.corpus import read_corpus
from interp.fuzz.folder import Finding
from interp.fuzz.oracle import ProgramFailure
from interp.fuzz.plan import CampaignPlan, Setup
from interp.fuzz.preparing import prepare
from interp.ir import parse_module

# The store is skipped only if %c is true, so all zeros do not show the fault.
SKIPS_WHEN_TRUE = """
define void @src(ptr noalias writable dereferenceable(2) %p, i1 noundef %c) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %latch, label %write
write:
  store i16 1, ptr %p, align 1
  br label %latch
latch:
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, 2
  br i1 %again, label %loop, label %done
done:
  ret void
}
"""


def test_every_class_is_tried_often_and_some_programs_get_all():
    plan = CampaignPlan(rewrite="forward-store")
    drawn = [tasks.classes(plan, index) for index in range(400)]
    assert 20 < drawn.count(CLASSES) < 60
    assert all(sum(name in each for each in drawn) > 140 for name in CLASSES)


def test_only_the_classes_that_break_a_rewrite_are_tried_first():
    def fixed_inputs(name):
        return set(prepare(CampaignPlan(rewrite=name), print).setup.fixed_inputs)

    assert fixed_inputs("memcpy-to-integer") == {"poison", "pointers"}
    assert fixed_inputs("memcpy-to-byte-type") == set()


def test_the_first_inputs_take_both_sides_of_a_branch():
    oracle = tasks.oracle_for(
        Setup(CampaignPlan(rewrite="promote-integer"), fixed_inputs=("poison",))
    )
    (result,) = oracle.without_search().results([parse_module(SKIPS_WHEN_TRUE)], [CLASSES])
    assert [(each.kind, each.classes) for each in result.failures] == [("memory", ("poison",))]


def test_look_alikes_are_shrunk_ever_more_seldom():
    def shrunk(models):
        failure = ProgramFailure("value", "key", "", "", "", 1, models)
        return [times for times in range(1, 300) if recording.deserves_shrinking(failure, times)]

    assert shrunk(("llvm",)) == [1, 2, 4, 16, 64, 256]
    assert shrunk(()) == [1]


def test_a_failure_with_all_that_a_finding_needs_resembles_it():
    def look(*traits, size=9):
        failure = ProgramFailure("value", "key", "", "", "", size, ("llvm",), traits=traits)
        return recording.look_of(failure, [finding])

    finding = Finding(7, "", "value", "", "", 0, 1, ("llvm",), traits=("-add", "add nsw"))
    assert look("-add", "add nsw", "mul") == "like finding 7"
    assert look("-add", "add nuw", "mul") == "key"
    assert look("-add", "add nsw", "mul", size=3) == "key"


def test_one_reason_for_not_checking_is_counted_once_whatever_its_line(fuzz):
    ran = fuzz("--rewrite promote-byte-type --programs 30 --work 1 --out c")
    grown = [reason for reason in ran.summary["unchecked"] if "term grew" in reason]
    assert grown == ["a term grew past _ nodes (--work)"]


def test_a_function_with_a_huge_aggregate_is_left_out_of_the_corpus(tmp_path):
    body = "(ptr %p) {{\n  store [{} x i8] zeroinitializer, ptr %p\n  ret void\n}}\n"
    text = "".join(f"define void @f{count}{body.format(count)}" for count in (4, 2000))
    (tmp_path / "a.ll").write_text(text)
    warnings = []
    assert [each.origin for each in read_corpus(tmp_path, warnings.append)] == ["a.ll @f4"]
    assert warnings == ["left out: a.ll @f2000: it has a value of more than 256 members"]


def test_a_type_that_is_named_as_a_block_is_leaves_the_block_alone(tmp_path):
    body = "%s = alloca %0\n br label %next\nnext:\n %v = phi ptr [%s, %0]\n ret ptr %v"
    for bits in (8, 16):
        text = f"%0 = type {{ i{bits} }}\ndefine ptr @f() {{\n{body}\n}}"
        (tmp_path / f"{bits}.ll").write_text(text)
    modules = [parse_module(each.text) for each in read_corpus(tmp_path, print)]
    assert [each.types["0"].body() for each in modules] == ["{ i16 }", "{ i8 }"]


def test_an_intrinsic_of_the_corpus_gives_a_literal_struct(tmp_path):
    call = "%r = call %pair @llvm.sadd.with.overflow.i8(i8 %x, i8 1)\nret %pair %r"
    text = f"%pair = type {{ i8, i1 }}\ndefine %pair @f(i8 %x) {{\n{call}\n}}"
    (tmp_path / "a.ll").write_text(text)
    (parent,) = read_corpus(tmp_path, print)
    assert str(parse_module(parent.text).functions["src"].result_type) == "{ i8, i1 }"


def test_a_function_of_the_corpus_spells_its_alignments(tmp_path):
    body = "%s = alloca i128\n  store i16 0, ptr %s\n  %v = load i32, ptr %s\n  ret i32 %v"
    (tmp_path / "a.ll").write_text(f"define i32 @f() {{\n  {body}\n}}\n")
    (parent,) = read_corpus(tmp_path, print)
    assert [line[-7:] for line in parent.text.splitlines() if "align" in line] == [
        "align 8",
        "align 2",
        "align 4",
    ]
