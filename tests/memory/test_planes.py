"""Planes against a list of bytes, and what a byte costs."""

import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp import load, run
from memory.planes import Planes
from semantics.choices import Choices
from tests.memory.test_encoding import bytes_of, digit_strings, digits_of

SIZE = 12
SPANS = st.integers(1, 6).flatmap(lambda n: st.tuples(st.integers(0, SIZE - n), st.just(n)))


@given(st.data())
def test_planes_hold_what_a_list_would(data):
    planes, expected, choices = Planes(SIZE), ["_" * 8] * SIZE, Choices()
    for action in data.draw(st.lists(st.sampled_from(["write", "fill", "move"]), max_size=6)):
        start, count = data.draw(SPANS)
        if action == "write":
            new = data.draw(st.lists(digit_strings(1), min_size=count, max_size=count))
            planes.write(start, bytes_of("".join(reversed(new)), choices))
        elif action == "fill":
            new = [data.draw(digit_strings(1))] * count
            planes.fill(start, count, bytes_of(new[0], choices), choices)
        else:
            source = data.draw(st.integers(0, SIZE - count))
            new = expected[source : source + count]
            planes.copy_from(start, planes, source, count, choices)
        expected[start : start + count] = new
    assert digits_of(planes.read(0, SIZE, choices)) == ["".join(reversed(expected))]


def peak_of(module, size):
    tracemalloc.start()
    try:
        assert run(module, size).value == "void"
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("byte", "stored", "bound"),
    [("7", "i64 1", 4), ("poison", "i64 1", 4), ("undef", "i64 1", 4), ("7", "ptr %p", 12)],
)
def test_a_byte_costs_four_or_with_pointers_twelve(byte, stored, bound):
    module = load(f"""
    define void @f(i64 %size) {{
      %p = alloca i8, i64 %size, align 8
      call void @llvm.memset(ptr %p, i8 {byte}, i64 %size, i1 false)
      store {stored}, ptr %p
      ret void
    }}""")
    peak_of(module, 8)
    small, large = 1 << 20, 5 << 20
    cost = (peak_of(module, large) - peak_of(module, small)) / (large - small)
    assert 1 <= cost <= bound + 0.01
