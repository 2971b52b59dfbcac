"""Run with `pytest examples/pytest`."""

import pytest
from hypothesis import given, settings
from my_rewrites import cancel, drop_freeze

from interp import assert_refines, programs


@settings(max_examples=50, deadline=None, derandomize=True)
@given(programs(cancel))
def test_cancel(program):
    assert_refines(cancel, program, "llvm")


@pytest.mark.xfail(raises=AssertionError, strict=True, reason="this rewrite is wrong")
@settings(max_examples=50, deadline=None, derandomize=True)
@given(programs(drop_freeze))
def test_drop_freeze(program):
    assert_refines(drop_freeze, program, "llvm")
