"""Programs go where the transformation acts."""

import re
import shlex
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from interp.fuzz.corpus import Parent
from interp.fuzz.edits import edit_between
from interp.fuzz.feedback import LARGE_CORPUS, Lesson, Queue
from interp.fuzz.generator import around, expression
from interp.fuzz.randomness import RandomSource
from interp.fuzz.recording import suspects
from interp.fuzz.vocabulary import vocabulary_of
from interp.ir import parse_module, print_module

WRONG = Path(__file__).with_name("wrong_rewrites.py")
_TABLE = {"udiv": ("llvm.ctpop.i8", 77)}


def _helper(instruction):
    """Prose is no word."""
    return instruction.predicate == "ult" and _TABLE


def test_the_words_of_a_rewrite_come_from_its_helpers_and_tables_too():
    found = vocabulary_of(partial(lambda flag, function, module: _helper(function) or 0.5, "nsw"))
    assert found.words >= {"nsw", "ult", "udiv", "ctpop"} and "prose" not in found.words
    assert 77 in found.integers and found.floats == (0.5,)


@pytest.mark.parametrize("name", ["successor_is_greater", "negate_ordered"])
def test_a_wrong_rewrite_is_soon_refuted(fuzz, llpoison, name):
    ran = fuzz(f"--rewrite {shlex.quote(f'{WRONG}:{name}')} --programs 500 --max-findings 1")
    (finding,) = ran.findings
    assert finding["model"] == "llvm" and llpoison(finding["replay"]).exit_code == 1


def edit(before, after):
    functions = (
        f"define i8 @f(i8 %x) {{\n%k = xor i8 %x, 5\n{each}\nret i8 %y\n}}"
        for each in (before, after)
    )
    return edit_between(*(parse_module(text).functions["f"] for text in functions))


def test_an_edit_is_told_by_its_operations_and_flags_and_not_by_its_constants():
    plain = edit("%y = mul i8 %k, 2", "%y = shl i8 %k, 1")
    assert (plain.near, plain.topics, plain.folds) == (("y",), ("mul",), ("mul > shl",))
    assert edit("%y = mul i8 %k, 4", "%y = shl i8 %k, 2") == plain
    assert set(edit("%y = mul nsw i8 %k, 4", "%y = shl nsw i8 %k, 2").features) - set(
        plain.features
    )
    assert not edit("%y = mul i8 %k, 3", "%y = mul i8 %k, 3").features


def drawn(queue):
    return Counter(queue.recipe(index).parent.text for index in range(100, 500))


def test_only_a_mutant_with_news_is_kept_and_only_once_it_is_due():
    queue = Queue([Parent("a", "original")], seed=0)
    for program, (text, features) in enumerate(
        [("original", (1,)), ("old", (1,)), ("new", (1, 2))]
    ):
        queue.enter(program, "a", text, Lesson(Parent("", text), features))
    queue.catch_up(2)
    assert drawn(queue).keys() == {"original"}
    queue.catch_up(3)
    assert drawn(queue).keys() == {"original", "new"}


def test_what_cannot_be_checked_or_keeps_failing_is_seldom_drawn():
    queue = Queue([Parent(name, name) for name in ("fine", "unchecked", "failing")], seed=0)
    queue.enter(1, "unchecked", "1", Lesson(Parent("", "unchecked", weight=0)))
    for program in range(3, 13):
        queue.enter(program, "failing", str(program), Lesson(Parent("", "mutant"), fails=True))
    queue.catch_up(13)
    counts = drawn(queue)
    assert counts["fine"] > 5 * counts["failing"] > 0 and counts["unchecked"] < 15


def test_the_operations_of_a_finding_are_favoured():
    names = ("add", "fneg", "mul", "xor")
    queue = Queue([Parent(name, name, topics=(name,)) for name in names], seed=0)
    counts = Counter(queue.recipe(index, [["fneg"]]).parent.text for index in range(100, 500))
    assert counts["fneg"] > 4 * counts["add"] > 0
    generated = [Queue([], seed=0).recipe(index, [["fneg"]]).words for index in range(40)]
    assert set(generated) == {frozenset(), frozenset({"fneg"})}


def test_a_rare_fold_is_drawn_as_often_as_a_common_one():
    queue = Queue([Parent("a", "original")], seed=0)
    for program in range(1, 41):
        text, fold = ("rare", "ctlz > sub") if program == 40 else (f"{program}", "mul > shl")
        queue.enter(
            program, "a", text, Lesson(Parent("", text, folds=(fold,), is_small=True), (program,))
        )
    queue.catch_up(41)
    counts = drawn(queue)
    assert counts["rare"] > 10 * counts["1"] > 0


def test_a_fold_is_news_again_in_a_smaller_function():
    def features(*rest):
        sides = ([line, *rest] for line in ("%r = mul i8 %x, 2", "%r = shl i8 %x, 1"))
        texts = ("define i8 @f(i8 %x) {{\n{}\nret i8 %r\n}}".format("\n".join(s)) for s in sides)
        return set(edit_between(*(parse_module(text).functions["f"] for text in texts)).features)

    padding = [f"%u{n} = xor i8 %x, {n}" for n in range(5)]
    assert features() > features(*padding) == features(*padding[1:])


def test_a_large_corpus_gives_way_to_the_generator_where_its_functions_are_dear():
    def mutants(weight):
        queue = Queue([Parent(str(n), "", weight=weight) for n in range(LARGE_CORPUS + 1)], seed=0)
        recipes = (queue.recipe(index) for index in range(4000))
        return sum(each.parent is not None and not each.is_first for each in recipes)

    assert mutants(100) > 5 * mutants(1) > 0


def test_the_kin_of_a_finding_have_its_kinds_of_operand():
    def pointer_tests(*traits):
        (words,) = suspects([SimpleNamespace(traits=("-select", "icmp", "icmp samesign", *traits))])
        sources = (RandomSource.seeded(seed) for seed in range(150))
        programs = (expression(rng, around(rng, frozenset(words))) for rng in sources)
        return sum(bool(re.search(r"icmp[a-z ]* ptr ", print_module(each))) for each in programs)

    assert pointer_tests("ptr") > 3 * pointer_tests() > 0
