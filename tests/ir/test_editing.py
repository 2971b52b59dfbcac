import subprocess
from pathlib import Path

import pytest

from interp.ir import (
    Instruction,
    Keyword,
    Local,
    MetadataTuple,
    Number,
    ParseError,
    copy_module,
    parse_module,
    print_module,
    read_module,
    spell,
    verify,
)
from semantics.types import I8, PTR, StructType

TEXT = """@at = global ptr blockaddress(@f, %2)
define i8 @f(ptr %0) {
  br label %2
2:
  %3 = load i8, ptr %0
  ret i8 %3
}"""
EDITED = """%pair = type { i8, i8 }

@at = global ptr blockaddress(@f, %3)

define i8 @f(ptr %0) {
  %2 = load i8, ptr %0, !range !{i8 0, i8 2}
  br label %3

3:
  store %pair poison, ptr %0
  %4 = load i8, ptr %0
  ret i8 %4
}
"""


def edited():
    module = parse_module(TEXT)
    entry, last = module.functions["f"].blocks
    pointer, pair = Local(PTR, "0"), Keyword(StructType((I8, I8), name="pair"), "poison")
    marks = {"range": MetadataTuple((Number(I8, 0), Number(I8, 2)))}
    entry.instructions.insert(0, Instruction("load", I8, [pointer], "9", metadata=marks))
    last.instructions.insert(0, Instruction("store", operands=[pair, pointer]))
    return module


def test_an_edited_module_is_renumbered_and_gets_its_types():
    verify(edited())
    assert print_module(edited()) == EDITED


def test_llvm_accepts_an_edited_module(llvm_tool):
    command = [llvm_tool("llvm-as"), "--disable-output"]
    subprocess.run(command, input=print_module(edited()), text=True, check=True)


def test_a_fault_in_generated_code_has_no_line():
    module = edited()
    module.functions["f"].blocks[0].instructions[0].operands.clear()
    with pytest.raises(ParseError, match="^<text>: `load` cannot have 0 operands$"):
        verify(module)


def test_a_copy_is_equal_and_independent():
    module = read_module(Path(__file__).parent / "sources" / "rare.ll")
    before, copy = print_module(module), copy_module(module)
    assert print_module(copy) == before
    for function in copy.functions.values():
        function.attributes.clear()
        for instruction in function.instructions():
            for part in (instruction.operands, instruction.labels, instruction.metadata):
                part.clear()
            if instruction.call:
                instruction.call.attributes.clear()
        function.blocks.clear()
    assert print_module(module) == before


def test_names_are_quoted_only_where_needed():
    names = ["a.b-$", "12", "1a", "a b", 'a"\n']
    assert [spell(name) for name in names] == ["a.b-$", "12", '"1a"', '"a b"', '"a\\22\\0A"']
