import csv
import json
import re
import shlex
from pathlib import Path

import pytest

from interp import MODELS, matrix

FILES = "memcpy.ll", "proved.ll", "wrong-value.ll"
TWO_MODELS = "-m", "llvm", "-m", "poison-on-uninit"

# Only an undef %a with a poison %b lets the target pick the poison.
NEEDS_BOTH = """
define i1 @src(i1 %a, i1 %b) {
  ret i1 %a
}

define i1 @tgt(i1 %a, i1 %b) {
  %never = xor i1 %a, %a
  %zero = and i1 %b, false
  %one = freeze i1 %never
  %extra = select i1 %one, i1 %zero, i1 false
  %r = or i1 %a, %extra
  ret i1 %r
}
"""


def test_terminal(llpoison):
    result = llpoison("matrix", *FILES, *TWO_MODELS)
    assert result.stdout.splitlines() == [
        "The inputs that break each transformation, under each model of a load",
        "",
        "                         poison-",
        "               llvm      on-uninit",
        "-------------  --------  ---------",
        "memcpy         poison    uninit",
        "               pointers  poison",
        "                         pointers",
        "proved         ok        ok",
        "wrong-value    values    values",
        "-------------  --------  ---------",
        "holds, of 3    1         1",
        "",
        "  ok        holds for every input",
        "  values    broken by plain, defined inputs",
        "  uninit    broken by never-written bytes, such as a struct's padding",
        "  poison    broken by a poison argument or byte",
        "  pointers  broken by a pointer that is stored in memory",
        "",
        "To see why, run: llpoison matrix memcpy.ll proved.ll wrong-value.ll --show memcpy -m llvm "
        "--timeout 300.0",
    ]
    assert result.exit_code == 0


def test_csv(llpoison):
    result = llpoison("matrix", *FILES, *TWO_MODELS, "--format", "csv")
    assert list(csv.reader(result.stdout.splitlines())) == [
        ["group", "transformation", "llvm", "poison-on-uninit"],
        ["", "memcpy", "poison, pointers", "uninit, poison, pointers"],
        ["", "proved", "holds", "holds"],
        ["", "wrong-value", "values", "values"],
    ]


def test_markdown_of_one_row_has_its_counterexample(llpoison):
    output = llpoison("matrix", "--show", "widen-load", "-m", "llvm", "--format", "markdown").stdout
    table, opened, rest = output.split("```")
    assert table.splitlines()[:4] == [
        "| transformation | llvm |",
        "| --- | --- |",
        "| **widening** |  |",
        "| `widen-load` | poison |",
    ]
    assert "refuted under llvm, by poison" in opened
    assert rest == "\n"


@pytest.mark.parametrize(
    ("words", "breaks", "mark", "status"),
    [
        (["proved.ll"], [], "ok", 0),
        (["bounded-loop.ll", "--loop-bound", "2", "--inputs", "values"], [], "ok*", 0),
        (["wrong-value.ll"], ["values"], "values", 0),
        (["needs-both.ll"], ["undef+poison"], "a+b", 0),
        (["inline-assembly.ll"], None, "?", 3),
    ],
)
def test_each_sort_of_cell_in_json_and_in_the_legend(llpoison, words, breaks, mark, status):
    Path("needs-both.ll").write_text(NEEDS_BOTH)
    result = llpoison("matrix", *words, "-m", "llvm", "--json")
    record = json.loads(result.stdout)
    assert (record["name"], record["model"]) == (words[0].removesuffix(".ll"), "llvm")
    assert (record["breaks"], result.exit_code) == (breaks, status)
    assert f"\n  {mark} " in llpoison("matrix", *words, "-m", "llvm").stdout


@pytest.mark.parametrize("form", ["terminal", "markdown"])
def test_holding_for_some_classes_is_not_shown_as_holding_for_all(llpoison, form):
    result = llpoison("matrix", "memcpy.ll", "-m", "llvm", "--inputs", "undef", "--format", form)
    assert "every input made of values, undef" in result.stdout


def test_the_python_api_gives_the_same_cells():
    cells = matrix(Path("proved.ll"), Path("wrong-value.ll"), timeout=None)
    assert [(each.name, each.model, each.breaks) for each in cells] == [
        (name, model, breaks)
        for name, breaks in (("proved", ()), ("wrong-value", ("values",)))
        for model in list(MODELS)[:6]
    ]


def test_an_unknown_row_gets_suggestions(llpoison):
    result = llpoison("matrix", "--show", "memcpy")
    assert result.exit_code == 2
    assert "memcpy-to-integer" in result.stderr


def test_a_name_is_no_formula_in_csv(llpoison, odd_file, odd_name):
    output = llpoison("matrix", odd_file, "-m", "llvm", "--format", "csv").stdout
    _, (_, name, _) = csv.reader(output.splitlines())
    assert name == f"'{odd_name}:src{odd_name}"


def test_a_name_is_one_span_of_code_in_markdown(llpoison, odd_file, odd_name):
    output = llpoison("matrix", odd_file, "-m", "llvm", "--format", "markdown").stdout
    _, name, cell, _ = re.split(r"(?<!\\)\|", output.splitlines()[2])
    assert name.replace(r"\|", "|") == f" `` {odd_name}:src{odd_name} `` "
    assert cell == " poison, pointers "


def test_the_advice_asks_the_same_question(llpoison, odd_file):
    output = llpoison("matrix", odd_file, "--inputs", "uninit,undef", "--target", "gpu").stdout
    words = shlex.split(output.rpartition("To see why, run: llpoison ")[2])
    shown = llpoison(*words).stdout
    assert "refuted under poison-on-uninit, by uninit" in shown and "--target gpu" in shown
