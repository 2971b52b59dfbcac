import shutil
from pathlib import Path

import pytest

from interp.fuzz.command import Command, _compatible
from interp.fuzz.comparable import TransformFailure
from interp.fuzz.corpus import read_corpus
from interp.fuzz.dialect import conform, dialect_of
from interp.fuzz.generator import EVERYTHING, expression, focus_on, generate
from interp.fuzz.mutations import MUTATIONS, is_valid, mutate
from interp.fuzz.mutations.mutator import Mutator
from interp.fuzz.randomness import RandomSource
from interp.fuzz.reductions import reductions, renamed
from interp.fuzz.vocabulary import Vocabulary
from interp.ir import Module, parse_module, print_module, verify
from interp.rewrites import BUILT_IN
from interp.rewrites.pairing import copy_program, rewritten, size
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
    results = Command(f"{llvm_tool('opt')} -passes=verify", 60)(sample)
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
    results = Command(f"{llvm_tool('opt')} -passes=verify", 60)(mutants)
    assert [each for each in results if isinstance(each, TransformFailure)] == []


@pytest.fixture(scope="module")
def expressions():
    made = [expression(RandomSource.seeded(1, i), Vocabulary()) for i in range(250)]
    return made + [mutate(RandomSource.seeded(2, i), each) for i, each in enumerate(made)]


def test_expressions_and_their_mutants_have_what_real_bugs_need(expressions):
    text = "".join(map(print_module, expressions))
    wanted = (
        *(" i3 ", " i33 ", "half", "ninf", "nsz", "disjoint", "samesign", "range(", "nofpclass("),
        *(" poison>", "@use.", "@effect", "phi", "%again", "llvm.assume", "with.overflow"),
    )
    assert [each for each in wanted if each not in text] == []


@pytest.mark.parametrize("name", ["opt", "opt-19"])
def test_each_release_gets_only_what_it_reads(expressions, sample, llvm_tool, name):
    if name != "opt" and not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    command = f"{llvm_tool(name)} -passes=verify"
    dialect = dialect_of(command, 60)
    assert ("icmp samesign" in dialect) == (name == "opt-19")
    programs = [conform(copy_program(each), dialect) for each in (*expressions, *sample[:100])]
    assert [each for each in Command(command, 60)(programs) if not isinstance(each, Module)] == []


@pytest.mark.parametrize("mutation", [each for each, _ in MUTATIONS], ids=lambda f: f.__name__)
def test_every_mutation_can_make_another_valid_function(mutation, expressions, sample):
    for seed, program in enumerate((*expressions, *sample)):
        copy = copy_program(program)
        if mutation(Mutator(RandomSource.seeded(seed), copy, frozenset(), Vocabulary())):
            if is_valid(copy) and print_module(copy) != print_module(program):
                return
        else:
            assert print_module(copy) == print_module(program)
    pytest.fail("it never applies")


def test_mutations_are_mostly_near_what_was_matched():
    lines = "".join(f"%v{n + 1} = add i8 %v{n}, 1\n" for n in range(10))
    program = parse_module(f"define i8 @src(i8 %v0) {{\n{lines}ret i8 %v10\n}}")
    mutator = Mutator(RandomSource.seeded(0), program, frozenset({"v4"}), Vocabulary())
    assert 70 < [mutator.some_value().name for _ in range(100)].count("v4") < 95


def test_old_tests_become_valid_and_share_a_batch(tmp_path, llvm_tool):
    for n, type in enumerate(("i8", "i16")):
        (tmp_path / f"{n}.ll").write_text(
            f"@0 = global {type} 0\n@g = global {type} 0\ndeclare i32 @p(...)\n"
            f"declare void @f({type})\ndeclare void @llvm.gcroot(ptr, ptr)\n"
            'define i1 @old() gc "shadow-stack" personality ptr @p {\n'
            "%root = alloca ptr\ncall void @llvm.gcroot(ptr %root, ptr null)\n"
            f"invoke void @f({type} 1) to label %a unwind label %b\n"
            "a:\nret i1 icmp ult (ptr @g, ptr @0)\n"
            "b:\n%e = landingpad { ptr, i32 } cleanup\nresume { ptr, i32 } %e\n}"
        )
    programs = [parse_module(each.text) for each in read_corpus(tmp_path, pytest.fail)]
    assert _compatible(programs) == [[0, 1]]
    made = Command(f"{llvm_tool('opt')} -passes=verify", 60)(programs)
    assert [each for each in made if not isinstance(each, Module)] == []


def test_a_corpus_names_what_it_leaves_out(tmp_path):
    (tmp_path / "bad.ll").write_text("define oops")
    warnings = []
    with pytest.raises(InputError, match="no .ll file there has a function"):
        read_corpus(tmp_path, warnings.append)
    assert "bad.ll:1:8" in warnings[0]
