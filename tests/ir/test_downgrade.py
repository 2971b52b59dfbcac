from interp.ir import parse_module, print_function, print_module
from interp.ir.downgrade import downgraded

TODAY = """
@text = constant [15 x i8] c" captures(none)"
declare void @llvm.lifetime.start.p0(ptr captures(none))
define void @f(ptr captures(none) %p) {
  %s = alloca i8
  call void @llvm.lifetime.start.p0(ptr %s)
  ret void
}
"""


def test_the_older_spelling_means_the_same():
    module = parse_module(TODAY)
    old = downgraded(print_module(module), lambda _: False)
    assert "(i64, ptr nocapture)" in old and "(i64 -1, ptr %s)" in old
    assert 'c" captures(none)"' in old and old.count("captures") == 1
    again = parse_module(old)
    assert print_function(again.functions["f"], again) == print_function(
        module.functions["f"], module
    )


def test_a_release_is_asked_only_about_what_the_module_has():
    asked = []
    assert downgraded("declare void @f()", asked.append) == "declare void @f()" and not asked
    assert downgraded(TODAY, lambda _: True) == TODAY
