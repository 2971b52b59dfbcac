"""The switches, the later models, one model against another, and models of the user's own."""

import json
import multiprocessing
import pickle
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from interp import MODELS, InputError, Model, check_refinement, compare, run
from interp.cli.models import command as models_command
from interp.model import Bytes, CustomModel, Scalar, check_laws, const, ite
from semantics.models import parse_model

ROOT = Path(__file__).parents[2]
ZERO = f"{ROOT / 'examples' / 'zero_model.py'}:Zero"
LOAD = "define i16 @f(ptr %p) {\n%v = load i16, ptr %p\nret i16 %v\n}"
ACROSS = [
    (path, *found)
    for path in sorted((ROOT / "tests" / "cases" / "across").glob("*.ll"))
    for found in re.findall(
        r"; EXPECT (\S+) --source-model (\S+)(?: --inputs (\S+))?: (\S+)", path.read_text()
    )
]


def outcome(body, model, *arguments, parameters="", type="i8"):
    text = f"define {type} @f({parameters}) {{\n{body.replace(';', chr(10))}\nret {type} %r\n}}"
    result = run(text, *arguments, model=model)
    return result.value or result.kind


@pytest.mark.parametrize(
    "switches",
    [{"uninit": "zero"}, {"uninit": "custom"}, {"load": ""}, {"store": "drop"}, {"logic": "bits"}],
)
def test_no_model_has_an_unknown_switch(switches):
    with pytest.raises(InputError, match=next(iter(switches))):
        Model(name="z", **switches)


def test_six_columns_unless_all_are_asked_for():
    assert len(compare(LOAD, "[01 02]")) == 6
    assert list(compare(LOAD, "[01 02]", models=["all"])) == list(MODELS)


@pytest.mark.parametrize(
    ("body", "forbidden", "as_undef"),
    [
        ("call void @llvm.memset(ptr %s, i8 poison, i64 1, i1 false)", "ub", "undef"),
        ("call void @llvm.memset(ptr %s, i8 poison, i64 0, i1 false)", "i8 1", "i8 1"),
        ("store b8 poison, ptr %s", "ub", "undef"),
        ("store i1 poison, ptr %s", "ub", "undef"),
        ("%x = cmpxchg ptr %s, i8 0, i8 poison monotonic monotonic", "i8 1", "i8 1"),
        ("%x = atomicrmw add ptr %s, i8 poison monotonic", "ub", "undef"),
        ("call void @llvm.masked.store(<1 x i8> poison, ptr %s, <1 x i1> <i1 0>)", "i8 1", "i8 1"),
        ("call void @llvm.masked.store(<1 x i8> poison, ptr %s, <1 x i1> <i1 1>)", "ub", "undef"),
    ],
)
def test_every_kind_of_store_follows_the_switch(body, forbidden, as_undef):
    body = f"%s = alloca i8; store i8 1, ptr %s; {body}; %r = load i8, ptr %s"
    assert [outcome(body, f"store={each}") for each in ("ub", "undef")] == [forbidden, as_undef]


@pytest.mark.parametrize("size", [1, 100_000])
@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("", "i8 0"),
        ("%c = load b8, ptr %s; %d = freeze b8 %c; store b8 %d, ptr %s", "i8 0"),
        ("%c = load i8, ptr %s, !noundef !{}", "i8 0"),
        ("call void @llvm.lifetime.start(ptr %s)", "arbitrary"),
    ],
)
def test_fixed_bits_last_as_long_as_the_lifetime(size, between, expected):
    body = (
        f"%s = alloca [{size} x i8]; call void @llvm.lifetime.start(ptr %s);"
        f"%a = load i8, ptr %s; {between}; %b = load i8, ptr %s; %r = xor i8 %a, %b"
    )
    assert outcome(body, "stable-uninit") == expected


def test_fixed_bits_are_the_same_at_an_offset_that_is_not_known():
    body = (
        "%s = alloca [9999 x i8]; %i = freeze i1 poison; %j = zext i1 %i to i64;"
        "%q = getelementptr i8, ptr %s, i64 %j; %a = load i8, ptr %q; %b = load i8, ptr %s;"
        "%x = xor i8 %a, %b; %r = select i1 %i, i8 0, i8 %x"
    )
    assert outcome(body, "stable-uninit") == "i8 0"


def test_a_never_written_argument_byte_is_arbitrary_but_fixed():
    assert run(LOAD, "[__ __]", model="stable-uninit").kind == "arbitrary"


@pytest.mark.parametrize(("path", "model", "source_model", "inputs", "expected"), ACROSS)
def test_one_model_against_another(path, model, source_model, inputs, expected):
    options = {"inputs": [inputs]} if inputs else {}
    (found,) = check_refinement(path, model=model, source_model=source_model, timeout=60, **options)
    assert (found.model, found.verdict) == (model, expected.replace("proved", "holds"))


@pytest.mark.parametrize(("source", "target"), [("llvm", ZERO), ("stable-uninit", "llvm")])
def test_untouched_bytes_are_no_difference(source, target):
    path = ROOT / "tests" / "cases" / "across" / "untouched-padding.ll"
    (found,) = check_refinement(path, model=target, source_model=source, timeout=60)
    assert found.verdict == "holds"


def test_the_example_reads_zero_in_run_and_in_check():
    assert run(LOAD, "[01 __]", model=ZERO).value == "i16 1"
    pair = """define i8 @src() { ret i8 0 }
    define i8 @tgt() { %s = alloca i8
      %v = load i8, ptr %s
      ret i8 %v }"""
    verdicts = [check_refinement(pair, model=each)[0].verdict for each in (ZERO, "llvm")]
    assert verdicts == ["holds", "refuted"]


def test_a_model_and_its_name_reach_a_process_that_lacks_the_file(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text((ROOT / "examples" / "zero_model.py").read_text())
    model = parse_model(f"{file}:Zero")
    file.unlink()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        runs = [pool.submit(run, LOAD, "[01 __]", model=m) for m in (model, model.name)]
        assert [each.result().value for each in runs] == ["i16 1"] * 2
    assert pickle.loads(pickle.dumps(model)) == model


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def load(self:", r"mine.py:3: "),
        ("base = 'lvm'", "in its base, unknown model 'lvm'"),
        ("x = 1 / 0", "mine.py:3: ZeroDivisionError"),
        (
            "def load(self, v, c):\n        return v if v.poison else v",
            "mine.py:4: TypeError: a term",
        ),
        ("def load(self, v, c): pass", "mine.py:3: load must return a Scalar, not NoneType"),
        ("def never_written(self, w, c): return Scalar(const(3, 0))", "mine.py:3: .* of 8 bits"),
    ],
)
def test_a_mistake_has_its_line_and_cause(tmp_path, body, message):
    file = tmp_path / "mine.py"
    file.write_text(f"from interp.model import *\nclass Mine(CustomModel):\n    {body}\n")
    pair = LOAD.replace("@f", "@src") + LOAD.replace("@f", "@tgt")
    with pytest.raises(InputError, match=message):
        run(LOAD, "[01 __]", model=f"{file}:Mine")
    with pytest.raises(
        InputError, match=message.replace("8 bits", "bits").replace("of bits", "bits")
    ):
        check_refinement(pair, model=f"{file}:Mine")


class PoisonLoadsAsZero(CustomModel):
    def load(self, value, choices):
        return Scalar(value.bits & ~value.poison_mask)


class PoisonIsStoredAsZero(CustomModel):
    def store(self, data, context):
        zero = const(data.bits.width, 0)
        return Bytes(data.bits & ~data.poison, zero, data.unwritten, data.fragments)


class SevenIsLost(CustomModel):
    def load(self, value, choices):
        return Scalar(ite(value.bits.eq(7), value.bits + 1, value.bits), value.poison)


class NoPoisonInMemory(CustomModel):
    def store(self, data, context):
        context.ub_if(data.poison.any(), "poison is stored")
        return data


def test_a_model_can_make_a_store_undefined():
    body = "%s = alloca i8; store i8 %x, ptr %s; %r = load i8, ptr %s"
    found = [outcome(body, NoPoisonInMemory, x, parameters="i8 %x") for x in ("poison", 7)]
    assert found == ["ub", "i8 7"]


@pytest.mark.parametrize(
    ("model", "broken"),
    [(name, []) for name in (*MODELS, ZERO)]
    + [
        (PoisonLoadsAsZero, ["monotonic load"]),
        (PoisonIsStoredAsZero, ["monotonic store"]),
        (SevenIsLost, ["round trip"]),
    ],
)
def test_which_laws_a_model_breaks(model, broken):
    found = {each.law: each.verdict for each in check_laws(model) if each.verdict != "holds"}
    assert found == dict.fromkeys(broken, "broken")


def test_the_command_names_a_broken_law(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "from interp.model import *\nclass Mine(CustomModel):\n"
        "    def load(self, v, c): return Scalar(v.bits & ~v.poison_mask)\n"
    )
    result = CliRunner().invoke(models_command, ["-m", f"{file}:Mine", "--json"])
    assert (result.exit_code, json.loads(result.output)["laws"]["monotonic load"]) == (1, "broken")


def test_a_cluster_needs_no_copy_of_the_file(tmp_path):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    (tmp_path / "mine.py").write_text((ROOT / "examples" / "zero_model.py").read_text())
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    # The worker runs in another folder, where that name is no file.
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:

        def llpoison(*words):
            words += ("-m", "mine.py:Zero", "--json", "--cluster", cluster.scheduler_address)
            command = [sys.executable, "-m", "interp.cli", *map(str, words)]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.stdout, done.stderr
            return json.loads(done.stdout.splitlines()[-1])

        checked = llpoison("check", ROOT / "examples" / "fold.ll", "--inputs", "uninit")
        assert (checked["model"], checked["verdict"]) == ("mine.py:Zero", "holds")
        for programs in (2, 4):  # the second resumes the first
            plan = "--rewrite", "forward-store", "--out", "campaign", "--programs", programs
            assert llpoison("fuzz", *plan)["programs"] == programs
