"""Slices of printed modules are valid IR, and mean what the function did."""

import subprocess
from pathlib import Path

import pytest

from interp.check.jobs.gathering import instruction_texts
from interp.ir import parse_module
from interp.ir.literals import read_name
from interp.survey.slicing import PrintedModule

SOURCES = Path(__file__).parents[1] / "ir" / "sources"
MODULE = """; ModuleID = 'm'
@text = private constant [27 x i8] c"@hidden !7 #1 , comdat !dbg"
@state = internal global i32 0, !dbg !3
@hidden = global i8 0

define internal i8 @f() #4 !dbg !3 {
  %v = load i8, ptr @text, !range !7, !dbg !3
  call void @g()
  ret i8 %v
}

define void @g() #1 personality ptr @f {
  store i32 1, ptr @state
  ret void
}

attributes #1 = { cold }
attributes #4 = { nounwind }

!3 = !DILocation(line: 1, scope: !3)
!7 = !{i8 0, i8 99}
"""


def test_a_slice_has_what_the_function_names_and_no_more():
    module = parse_module(PrintedModule(MODULE).extract("@f"))
    assert list(module.definitions()) == ["f"] and not module.functions["f"].linkage
    assert module.functions["g"].attributes == {"cold": None}
    assert list(module.variables) == ["text"]
    assert module.variables["text"].initializer.data == b"@hidden !7 #1 , comdat !dbg"
    assert len(module.metadata) == 1 and not module.warnings


def test_numbers_and_debug_information_do_not_count_but_contents_do():
    def own(text):
        return PrintedModule(text).own_text("@f")

    assert own(MODULE) == own(MODULE.replace("!7", "!9").replace("#4", "#0").replace("line: 1", ""))
    assert own(MODULE) == own(MODULE.replace("cold", "hot"))
    assert own(MODULE) != own(MODULE.replace("i8 99", "i8 98"))
    assert own(MODULE) != own(MODULE.replace("nounwind", "cold"))


@pytest.mark.parametrize("source", ["program.c", "program.cpp"])
def test_each_function_of_clangs_output_keeps_its_instructions(source, llvm_tool):
    words = [llvm_tool("clang"), "-S", "-emit-llvm", "-O1", "-g", "-o", "-", SOURCES / source]
    text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    whole, printed = parse_module(text), PrintedModule(text)
    assert len(printed.definitions()) == len(whole.definitions())
    for spelling in printed.definitions():
        name, sliced = read_name(spelling[1:]), parse_module(printed.extract(spelling))
        assert not sliced.warnings
        for each in whole.functions[name].instructions():
            each.metadata.pop("dbg", None), each.metadata.pop("DIAssignID", None)
        assert instruction_texts(sliced.functions[name]) == instruction_texts(whole.functions[name])


def test_fastcc_on_an_internal_function_is_no_change_unless_a_call_lacks_it():
    def caller(defined, called):
        text = f"define internal {defined}i8 @g() {{\n  ret i8 0\n}}\n\n"
        text += f"define i8 @f() {{\n  %1 = tail call {called}i8 @g()\n  ret i8 %1\n}}\n"
        return PrintedModule(text).extract("@f")

    assert caller("fastcc ", "fastcc ") == caller("", "")
    assert caller("fastcc ", "") == caller("", "fastcc ") != caller("", "")
