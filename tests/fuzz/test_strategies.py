import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings

from interp import InputError, assert_refines, mutants, programs

COPY = """
define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 2, i1 false)
  ret void
}
"""


def test_the_example_passes_and_shows_a_small_program(start):
    example = Path(__file__).parents[2] / "examples" / "pytest"
    options = ("--runxfail", "-p", "no:cacheprovider")
    tests = start("pytest", example, *options, stdout=subprocess.PIPE, text=True)
    printed = tests.communicate(timeout=240)[0]
    assert "1 failed, 1 passed" in printed
    assert "AssertionError: refuted under llvm" in printed and "= freeze" in printed


def test_the_assertion_takes_text_a_built_in_name_and_classes():
    assert_refines("memcpy-to-byte-type", COPY, "all")
    assert_refines("memcpy-to-integer", COPY, "llvm", inputs=["uninit"])
    with pytest.raises(AssertionError, match="(?s)refuted under poison-on-uninit.*__.*@tgt"):
        assert_refines("memcpy-to-integer", COPY, "poison-on-uninit", inputs=["uninit"])


def test_the_assertion_lets_the_rewrites_own_error_through():
    with pytest.raises(ZeroDivisionError):
        assert_refines(lambda function, module: 1 // 0, COPY)


@settings(max_examples=15)
@given(programs(motifs=["fill"]))
def test_a_named_motif_is_in_every_program(program):
    assert "llvm.memset" in repr(program)


def test_an_unknown_motif_is_refused():
    with pytest.raises(InputError, match="unknown motif 'loops'"):
        programs(motifs=["loops"])


@settings(max_examples=15)
@given(mutants(Path(__file__).parent / "corpus"))
def test_mutants_go_into_the_assertion(program):
    assert_refines("memcpy-to-byte-type", program)
