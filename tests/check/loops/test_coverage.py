"""No proof is vacuous in silence."""

from interp import check_refinement

LATE = """
define i32 @NAME(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %next ]
  %late = icmp eq i32 %i, 40
  br i1 %late, label %exit, label %next
next:
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %loop, label %early
early:
  ret i32 0
exit:
  ret i32 RESULT
}
"""


def only(*sources, **options):
    (verdict,) = check_refinement(*sources, timeout=60, **options)
    return verdict


def late(source, target):
    sides = ("src", source), ("tgt", target)
    return "".join(LATE.replace("NAME", name).replace("RESULT", each) for name, each in sides)


def test_a_bound_that_never_reaches_an_instruction_proves_nothing():
    found = only(late("1", "2").replace("40", "4000000"), loop_bound=8)
    assert found.verdict == "unknown"
    assert "every input that reaches line 16 of the source" in found.reason


def test_without_a_fixed_bound_it_is_reached():
    assert only(late("1", "2")).verdict == "refuted"


def test_nor_does_one_that_leaves_out_every_input():
    text = late("1", "2").replace("40", "4000000").replace("ult i32 %j, %n", "ne i32 %j, %far")
    found = only(
        text.replace("entry:", "entry:\n%far = call i32 @llvm.umax.i32(i32 %n, i32 16)"),
        loop_bound=8,
    )
    assert (found.verdict, found.reason) == ("unknown", "the unroll bound leaves out every input")


def test_a_source_that_is_always_poison_has_a_warning():
    text = "define i8 @src(i8 %x) {\n%v = shl i8 %x, 9\nret i8 %v\n}\n"
    text += "define i8 @tgt(i8 %x) {\nret i8 1\n}"
    found = only(text)
    assert found.verdict == "holds" and "poison on every input" in found.warnings[0]
    assert not only(text.replace("shl i8 %x, 9", "or i8 1, 1")).warnings


def test_so_has_a_path_that_the_classes_leave_only_ub():
    body = """(i1 noundef %c, ptr %p) {
      br i1 %c, label %follow, label %exit
    follow:
      %q = load ptr, ptr %p
      store i8 STORED, ptr %q
      ret void
    exit:
      ret void
    }
    """
    text = "define void @src" + body.replace("STORED", "1")
    text += "define void @tgt" + body.replace("STORED", "2")
    found = only(text, inputs=["values"])
    assert found.verdict == "holds" and "every path through line 4" in found.warnings[0]
    assert only(text).verdict == "refuted"


def test_an_undef_count_that_is_ub_leaves_no_input_out():
    heading = "(i8 range(i8 2, 5) %n) {\nentry:\n"
    (found,) = check_refinement(
        f"""define i8 @src{heading} br label %loop
        loop:
          %i = phi i8 [ 0, %entry ], [ %j, %loop ]
          %j = add i8 %i, 1
          %done = icmp eq i8 %j, %n
          br i1 %done, label %exit, label %loop
        exit:
          ret i8 0
        }}
        define i8 @tgt{heading} %far = icmp eq i8 %n, 100
          br i1 %far, label %never, label %exit
        never:
          ret i8 1
        exit:
          ret i8 0
        }}""",
        loop_bound=8,
        timeout=600,
    )
    assert found.complete and "induction" not in found.tried
