import random

from interp.ir import Block, Function, Instruction, flow
from semantics.types import VOID


def graph(edges):
    blocks = [
        Block(name, [Instruction("indirectbr", labels=list(to))]) for name, to in edges.items()
    ]
    return Function("f", VOID, [], blocks)


def reachable(edges, without=None):
    found = ["0"] if without != "0" else []
    for name in found:
        found += [to for to in dict.fromkeys(edges[name]) if to not in found and to != without]
    return set(found)


def test_dominators_match_their_definition():
    rng = random.Random(0)
    for _ in range(300):
        names = [str(n) for n in range(rng.randint(2, 12))]
        edges = {name: rng.choices(names[1:], k=rng.randint(1, 3)) for name in names}
        dominance, live = flow.Dominance(graph(edges)), reachable(edges)
        assert set(dominance.parents) == live
        for above in live:
            below = {name for name in live if dominance.holds(above, name)}
            assert below == live - reachable(edges, without=above)


def test_nested_loops():
    edges = {"a": "b", "b": "cf", "c": "dd", "d": "ce", "e": "b", "f": "gh", "g": "", "h": "h"}
    function = graph(edges | {"x": "d"})
    assert flow.successors(function.blocks[2]) == ["d"]
    assert flow.predecessors(function)["d"] == ["c", "x"]
    assert flow.reverse_postorder(function) == list("abfhgcde")
    assert flow.natural_loops(function) == {"b": set("bcde"), "c": set("cd"), "h": {"h"}}
    assert flow.immediate_post_dominators(function) == {
        **dict(zip("abcdefx", "bfdebgd", strict=True)),
        "g": None,
        "h": None,
    }


def test_a_long_chain_needs_no_recursion():
    function = graph({str(n): [str(n + 1), "1"] for n in range(5000)} | {"5000": []})
    assert flow.immediate_dominators(function)["5000"] == "4999"
    assert len(flow.natural_loops(function)["1"]) == 4999
