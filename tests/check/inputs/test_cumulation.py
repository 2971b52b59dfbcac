"""The coarse memory and what a path rules out, held against plain bytes on random pairs."""

import random
from contextlib import suppress

from interp.check import CheckOptions
from interp.check.pairs import pairs_in
from interp.check.refinement import encoding
from interp.check.refinement.encoding import Encoding, InputSpace, Problem
from interp.check.refinement.query import RefinementQuery
from interp.ir import parse_module
from semantics.errors import Undecided
from semantics.models import MODELS
from semantics.solver.pipeline import Budget

CLASSES = frozenset({"values", "undef", "poison", "pointers"})


def statement(rng, n):
    type, pointer = rng.choice(["i8", "i16"]), rng.choice(["%p", "%q", "%next"])
    load = f"%v{n} = load {type}, ptr {pointer}, align 1\n"
    return rng.choice(
        [
            f"store {type} {rng.choice(['1', '2', 'undef'])}, ptr {pointer}, align 1",
            f"{load}store {type} %v{n}, ptr {rng.choice(['%p', '%q'])}, align 1",
            f"{load}call void @use.{type}({type} {rng.choice(['', 'noundef'])} %v{n})",
            f"call void @llvm.memset.p0.i64(ptr {pointer}, i8 1, i64 2, i1 false)",
            f"br i1 %c, label %t{n}, label %e{n}\nt{n}:\ncall void @f()\nbr label %e{n}\ne{n}:",
            "call void @f()",
        ]
    )


def random_pair(rng):
    before = [statement(rng, number) for number in range(3)]
    after, at = before.copy(), rng.randrange(2)
    after[at : at + 2] = rng.choice(
        [after[at : at + 2][::-1], [after[at]], [after[at + 1]], [after[at], statement(rng, 3)]]
    )
    return pair_of(before, after)


def pair_of(*bodies):
    functions = (
        f"define void @{name}(ptr %p, ptr %q, i1 noundef %c) {{\n"
        "%next = getelementptr i8, ptr %p, i64 1\n" + "\n".join(body) + "\nret void\n}\n"
        for name, body in zip(("src", "tgt"), bodies, strict=True)
    )
    callees = "declare void @f()\ndeclare void @use.i8(i8)\ndeclare void @use.i16(i16)\n"
    return pairs_in(parse_module(callees + "".join(functions)))[0]


def holds(pair, is_coarse):
    space, budget = InputSpace(CLASSES, 1, 1, by_word=is_coarse, is_coarse=is_coarse), Budget(2)
    with suppress(Undecided):
        both = Encoding(Problem(pair, CheckOptions()), (MODELS["llvm"],) * 2, space, budget).run()
        return RefinementQuery(both).find_failure(budget) is None
    return None


def test_nothing_is_proved_that_plain_bytes_refute(monkeypatch):
    pairs = [random_pair(random.Random(seed)) for seed in range(36)]
    proved = [pair for pair in pairs if holds(pair, is_coarse=True)]
    assert 1 < len(proved) < 30
    monkeypatch.setattr(encoding, "RuledOut", lambda: None)
    assert False not in [holds(pair, is_coarse=False) for pair in proved]


def test_a_load_does_not_move_over_a_call_nor_a_store_outlive_one():
    load, call, use = "%v = load i8, ptr %p", "call void @f()", "call void @use.i8(i8 %v)"
    assert holds(pair_of([call, load, call, use], [call, call, load, use]), True) is False
    store = "store i8 1, ptr %p"
    forwarded = [store, call, "call void @use.i8(i8 1)"]
    assert holds(pair_of([store, call, load, use], forwarded), True) is False


def test_only_the_path_that_used_a_value_knows_it_to_be_defined():
    checked = [
        "%v = load i8, ptr %p\nbr i1 %c, label %t, label %e",
        "t:\ncall void @use.i8(i8 noundef %v)\nbr label %e\ne:",
    ]
    doubled, added = "%w = mul i8 %v, 2", "%w = add i8 %v, %v"
    use, always = "call void @use.i8(i8 %w)", "call void @use.i8(i8 noundef %v)"
    assert holds(pair_of([*checked, doubled, use], [*checked, added, use]), True) is False
    assert holds(pair_of([*checked, always, doubled, use], [*checked, always, added, use]), True)
