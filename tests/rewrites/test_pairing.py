from interp.ir import parse_module, print_module
from interp.rewrites.pairing import isolate, join

TEXT = """
@counter = internal global i32 0
@table = private constant [1 x ptr] [ptr @counter]
@unused = global i8 0

define internal i32 @helper() {
  ret i32 1
}

define i32 @f(ptr %p) {
  %a = load i32, ptr %p, !range !0, !tbaa !1
  %b = call i32 @helper()
  store ptr @table, ptr %p
  ret i32 %a
}

!0 = !{i32 0, i32 2}
!1 = !{!2, !2, i64 0}
!2 = !{!"int"}
"""
ALONE = """@counter = external global i32
@table = private constant [1 x ptr] [ptr @counter]

declare i32 @helper()

define i32 @src(ptr %p) {
  %a = load i32, ptr %p, !range !{i32 0, i32 2}
  %b = call i32 @helper()
  store ptr @table, ptr %p
  ret i32 %a
}
"""


def test_a_function_is_taken_out_with_just_what_it_needs():
    module = parse_module(TEXT)
    assert print_module(isolate(module, module.functions["f"])) == ALONE


def test_a_pair_has_the_declarations_of_both_sides():
    target = parse_module(
        "declare i32 @g()\ndefine i32 @src(ptr %p) {\n%v = call i32 @g()\nret i32 %v}"
    )
    both = parse_module(print_module(join(parse_module(ALONE), target)))
    assert set(both.functions) == {"g", "helper", "src", "tgt"}
