from pathlib import Path

import pytest

from interp.fuzz.generator import EVERYTHING, focus_on, generate
from interp.fuzz.mutation import mutate, read_corpus
from interp.fuzz.randomness import RandomSource
from interp.fuzz.reductions import reductions, renamed
from interp.fuzz.transformers import TransformFailure, _Command
from interp.ir import parse_module, print_module, verify
from interp.rewrites import BUILT_IN
from interp.rewrites.pairing import rewritten, size
from semantics.errors import InputError

CORPUS = Path(__file__).parent / "corpus"


@pytest.fixture(scope="module")
def sample():
    return [generate(RandomSource.seeded(0, index)) for index in range(300)]


def test_a_seed_fixes_the_program(sample):
    texts = [print_module(program) for program in sample]
    assert print_module(generate(RandomSource.seeded(0, 7))) == texts[7]
    assert len(set(texts)) > 280


def test_programs_have_what_matters(sample):
    text = "".join(map(print_module, sample))
    wanted = (
        *("alloca { i8, i16 }", "memcpy", "memmove", "memset", "store ptr", "load ptr", "freeze"),
        *("<4 x i8>", "shufflevector", "!noundef", "!range", " nsw ", "loop", "undef,", "poison"),
        *("lifetime.start", "noalias writable", "@g"),
    )
    assert [each for each in wanted if each not in text] == []
    assert not any(each in text for each in ("b32", "!freeze_bits", "!uninit_is_poison"))


def test_llvm_accepts_the_programs(sample, llvm_tool):
    results = _Command(f"{llvm_tool('opt')} -passes=verify", 60)(sample)
    assert [each for each in results if isinstance(each, TransformFailure)] == []
    assert list(map(size, results)) == list(map(size, sample))


def test_every_rewrite_leaves_any_program_valid_and_its_input_alone(sample):
    for program in sample[:60]:
        before = print_module(program)
        for transformation in BUILT_IN:
            verify(rewritten(program, transformation.rewrite))
        assert print_module(program) == before


def test_the_focus_is_on_what_a_rewrite_changes():
    focus = focus_on(lambda program: "memset" in print_module(program))
    assert max(focus, key=lambda each: each[1])[0] == "fill"
    assert all(weight > 0 for _, weight in focus)
    assert focus_on(lambda program: False) == EVERYTHING


def test_reductions_are_valid_and_no_larger(sample):
    for program in sample[:25]:
        smaller = [each for _, each in reductions(program)]
        assert min(map(size, smaller)) < size(program)
        assert max(map(size, smaller)) <= size(program)
        assert size(parse_module(print_module(renamed(program)))) == size(program)


def test_mutants_differ_and_llvm_accepts_them(llvm_tool):
    parents = [parse_module(parent.text) for parent in read_corpus(CORPUS, pytest.fail)]
    mutants = [mutate(RandomSource.seeded(i), parents[i % len(parents)]) for i in range(150)]
    assert len(set(map(print_module, mutants))) > 100
    results = _Command(f"{llvm_tool('opt')} -passes=verify", 60)(mutants)
    assert [each for each in results if isinstance(each, TransformFailure)] == []


def test_a_corpus_names_what_it_leaves_out(tmp_path):
    (tmp_path / "bad.ll").write_text("define oops")
    warnings = []
    with pytest.raises(InputError, match="no .ll file there has a function"):
        read_corpus(tmp_path, warnings.append)
    assert "bad.ll:1:8" in warnings[0]
