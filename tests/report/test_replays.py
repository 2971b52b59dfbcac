"""A replay command, typed into a shell, shows what its counterexample says."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from interp.ir.literals import quote_text

TESTS = Path(__file__).parents[1]
MESSAGES = [
    file.with_suffix(".ll")
    for file in sorted(TESTS.glob("report/messages/*.out"))
    if "replay:" in file.read_text()
]
REPORTS = [file for file in sorted(TESTS.glob("cases/reports/*.ll")) if ".fixed" not in file.name]


def words_of(command):
    """As bash passes them on."""
    script = f"llpoison() {{ printf '%s\\0' \"$@\"; }}; {command}"
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    return done.stdout.split("\0")[:-1]


def printed_replay(output):
    return re.search(r"replay: ((?:.*\\\n)*.*)", output)[1]


def assert_replays(llpoison, record):
    example = record["counterexample"]
    words = words_of(example["replay"])
    again = json.loads(llpoison(*words, "--json").stdout)
    if words[0] == "check":
        assert again["counterexample"]["headline"] == example["headline"]
        return
    words[words.index("-f") + 1] = record["function"]
    before = json.loads(llpoison(*words, "--json").stdout)
    assert before["kind"] not in ("ub", "unsupported", "limit")
    first = example["differences"][0]
    if example["kind"] == "ub":
        assert again["kind"] == "ub"
        return
    for side, run in (("source", before), ("target", again)):
        if example["kind"] == "memory":
            tokens = run["memory"][first["label"].removeprefix("%")]
            assert tokens == first[side] or "&" in tokens and "@" in first[side]
        else:
            assert [each["text"] for each in run["results"]] == [first[side]]


@pytest.mark.parametrize("file", MESSAGES + REPORTS, ids=lambda file: file.stem)
def test_replay(file, llpoison):
    inputs = ["--inputs", "pointers"] * (file.stem == "pointer-as-integer")
    assert_replays(llpoison, json.loads(llpoison("check", file, *inputs, "--json").stdout))


def test_a_replay_that_is_folded_to_fit_is_the_same_command(llpoison):
    words = "check", "pointer-as-integer.ll", "--inputs", "pointers"
    folded = printed_replay(llpoison(*words).stdout)
    whole = json.loads(llpoison(*words, "--json").stdout)["counterexample"]["replay"]
    assert "\\\n" in folded
    assert words_of(folded) == words_of(whole)


def test_names_reach_the_command_unchanged(llpoison, odd_file, odd_name):
    words = words_of(printed_replay(llpoison("check", odd_file).stdout))
    assert words[:4] == ["run", odd_file, "-f", f"tgt{odd_name}"]
    assert "[pp pp pp pp]" in llpoison(*words).stdout
    assert not Path("made").exists()


def test_standard_input_is_saved_for_the_replay(llpoison):
    result = llpoison("check", "-", "--json", stdin=Path("wrong-value.ll").read_text())
    assert_replays(llpoison, json.loads(result.stdout))


def test_the_output_of_opt_is_piped_from_it(llpoison, shell, llvm_tool):
    opt = f"{llvm_tool('opt')} -passes=instcombine"
    replay = printed_replay(llpoison("check", "memcpy.ll", "-f", "src", "--opt", opt).stdout)
    assert replay.startswith(f"{opt} -S < memcpy.ll")
    assert "[pp pp pp pp]" in shell(replay).stdout


def test_output_that_a_pipe_would_not_repeat_is_saved(llpoison):
    once = "sh -c 'mkdir used && sed s/urem/srem/'"
    output = llpoison("check", "proved.ll", "-f", "src", "--opt", once).stdout
    shown = re.search(r"target +result +(.*)", output)[1]
    assert shown in llpoison(*words_of(printed_replay(output))).stdout


def test_a_built_in_pair_is_piped_from_matrix(llpoison, shell):
    output = llpoison("matrix", "--show", "memcpy-to-integer", "-m", "llvm").stdout
    assert "[pp pp pp pp]" in shell(printed_replay(output)).stdout


ODD = [
    "@x",
    "@",
    "%x",
    "x",
    "g",
    "@g",
    "other",
    "7",
    "-x",
    "x.1",
    "a b",
    "a=[",
    "&x",
    "x|y",
    "'",
    '"',
]
NAMES = st.sampled_from([*ODD, "é", "\n", "x+1", "\\", "[00]", "null"])
# The target forgets that its pointers may be equal, or may point to the global.
ALIASING = """
@g = global i8 0
define i8 @{f}(ptr %{p}, ptr %{q}) {{
  store i8 1, ptr %{p}
  store i8 2, ptr {other}
  %.v = load i8, ptr %{p}
  %.w = load i8, ptr %{q}
  ret i8 {result}
}}"""


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(st.lists(NAMES, min_size=3, max_size=3, unique=True), st.sampled_from(["@g", "%{q}"]))
@example(["f", "@x", "x"], "%{q}")
@example(["@f", "@g", "g"], "@g")
def test_a_replay_shows_the_difference_whatever_things_are_called(llpoison, names, other):
    f, p, q = map(quote_text, [f"{names[0]}f", *names[1:]])
    for file, result in ("src.ll", "%.v"), ("tgt.ll", "1"):
        text = ALIASING.format(f=f, p=p, q=q, other=other.format(q=q), result=result)
        Path(file).write_text(text)
    found = json.loads(llpoison("check", "src.ll", "tgt.ll", "--json").stdout)["counterexample"]
    words = words_of(found["replay"])
    assert words[:2] == ["run", "tgt.ll"]
    assert json.loads(llpoison(*words, "--json").stdout)["value"] == "i8 1"
    assert json.loads(llpoison("run", "src.ll", *words[2:], "--json").stdout)["value"] == "i8 2"
