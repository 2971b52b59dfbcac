"""A seeded part of benchmarks/langref_sweep.py."""

import random

import pytest

from benchmarks.langref.rows import all_probes
from benchmarks.langref_sweep import sweep
from semantics.langref import TABLE, Section

PROBES = all_probes()


def test_each_name_of_the_table_is_swept():
    names = {(section, n) for section, rows in TABLE.items() for row in rows for n in row.names}
    assert names - {(each.section, each.name) for each in PROBES} == {(Section.FLAG, "caller")}


@pytest.mark.parametrize(
    "probe", random.Random(13).sample(PROBES, 50), ids=lambda e: f"{e.name} {e.position.value}"
)
def test_adding_and_dropping_a_name(probe):
    assert [found for found in sweep(probe) if found[2] == "wrong"] == []
