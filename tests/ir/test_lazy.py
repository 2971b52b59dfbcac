"""A body that is read when it is first used is the one that would have been read at once."""

import pickle
import subprocess
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp.ir import ParseError, parse_module, print_function, print_module
from interp.ir.literals import quote, unquote
from interp.ir.nodes import is_parsed

SOURCES = Path(__file__).with_name("sources")
PRINTED = """; ModuleID = 'm'

define i8 @good(i8 %0) #0 {
  %2 = alloca i8
  call void @llvm.lifetime.start.p0(i64 1, ptr %2) #0
  ret i8 %0
}

define i8 @bad() #0 {
  STATEMENT
}

declare void @llvm.lifetime.start.p0(i64, ptr)

attributes #0 = { nounwind }
"""


@pytest.mark.parametrize("source", ["program.c", "program.cpp"])
def test_clangs_output_reads_the_same(source, llvm_tool):
    words = [llvm_tool("clang"), "-S", "-emit-llvm", "-O1", "-g", "-o", "-", SOURCES / source]
    text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    lazy, whole = parse_module(text, lazy=True), parse_module(text)
    # One that takes the address of its own block may have been needed already.
    assert sum(map(is_parsed, lazy.definitions().values())) <= 1 < len(lazy.definitions())
    assert print_module(lazy) == print_module(whole)
    for name, function in whole.functions.items():
        spans = [each.span for each in lazy.functions[name].instructions()]
        assert spans == [each.span for each in function.instructions()]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("statement", ["ret i8 %missing", "ret i8 1 2", "ret i9 0", "%x = what"])
def test_a_fault_in_a_body_has_its_place_whenever_it_is_met(statement, ending):
    text = PRINTED.replace("STATEMENT", statement).replace("\n", ending)
    with pytest.raises(ParseError) as at_once:
        parse_module(text, "m.ll")
    module = parse_module(text, "m.ll", lazy=True)
    assert "lifetime.start.p0(ptr %2)" in print_function(module.functions["good"], module)
    for _ in range(2):
        with pytest.raises(ParseError) as later:
            module.functions["bad"].blocks[0]
        assert str(later.value) == str(at_once.value)


def test_a_body_that_ends_in_an_odd_place_hides_no_function():
    text = PRINTED.replace("ret i8 %0\n}", "ret i8 %0 }").replace("STATEMENT", "ret i8 0")
    assert list(parse_module(text, lazy=True).definitions()) == ["good", "bad"]


def test_a_lazy_module_can_go_to_a_worker():
    module = parse_module(PRINTED.replace("STATEMENT", "ret i8 0"), lazy=True)
    assert print_module(pickle.loads(pickle.dumps(module))) == print_module(module)


@given(st.binary())
def test_strings_round_trip(data):
    assert unquote(quote(data)) == data


def test_odd_backslashes_stay():
    assert unquote(r'"\\41\x41\4\\\41é\"') == b"\\41\\x41\\4\\A\xc3\xa9\\"


def test_a_string_of_escapes_takes_a_few_times_its_size():
    text = '@s = constant [200000 x i8] c"' + "\\01" * 200_000 + '"'
    tracemalloc.start()
    parse_module(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * len(text)


@pytest.mark.parametrize("attribute", ["noundef (i8 0, 1)", "nonnull(1)", "noalias()"])
def test_a_bare_attribute_takes_no_argument(attribute):
    with pytest.raises(ParseError, match="takes no argument"):
        parse_module(f"declare void @f(ptr {attribute})")
