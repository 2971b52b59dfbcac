"""What the parser had to guess reaches every kind of output."""

from pathlib import Path

import pytest

import interp

FILTERED = """
define i32 @src(i32 %x, i1 %c) #3 {
  br i1 %c, label %a, label %b
a:
  %v = add i32 %x, 1
  ret i32 %v
b:
  ret i32 0
}
define i32 @tgt(i32 %x, i1 %c) #3 {
  %v = add i32 %x, 1
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}
define i32 @main() {
  ret i32 0
}
"""
WARNING = "count as empty: #3"


@pytest.fixture(autouse=True)
def file(workplace):
    Path("f.ll").write_text(FILTERED)


@pytest.mark.parametrize("command", ["run", "compare", "check", "matrix", "speculate", "exec"])
def test_json(command, llpoison):
    records = llpoison(command, "f.ll", "-m", "llvm", "--json").records
    assert records and all(WARNING in " ".join(each["warnings"]) for each in records)


@pytest.mark.parametrize("command", ["compare", "check", "matrix"])
def test_html(command, llpoison):
    llpoison(command, "f.ll", "-m", "llvm", "--html", "page.html")
    assert WARNING in Path("page.html").read_text()


def test_a_terminal_is_told_once(llpoison):
    assert llpoison("check", "f.ll").output.count(WARNING) == 1


def test_python():
    results = [
        interp.run("f.ll"),
        interp.execute("f.ll"),
        *interp.check_refinement("f.ll"),
        *interp.speculate("f.ll"),
        *interp.matrix("f.ll", models="llvm")[0].verdicts,
    ]
    assert all(WARNING in " ".join(each.warnings) for each in results)
