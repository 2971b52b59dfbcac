"""Run with `pytest examples/pytest`."""

import pytest
from hypothesis import given, settings
from my_rewrites import drop_freeze, multiply_by_two

from interp import assert_refines, programs


@settings(deadline=None, database=None, derandomize=True)
@given(programs(multiply_by_two))
def test_multiply_by_two(program):
    assert_refines(multiply_by_two, program, "llvm")


@pytest.mark.xfail(raises=AssertionError, strict=True, reason="this rewrite is wrong")
@settings(deadline=None, database=None, derandomize=True)
@given(programs(drop_freeze))
def test_drop_freeze(program):
    assert_refines(drop_freeze, program, "llvm")
