"""`llpoison exec` as a shell sees it."""

import json

import pytest
from click.testing import CliRunner

from interp.cli import main
from tests.exec.running import lines, python

ECHO = lines("""declare i32 @getchar(); declare i32 @putchar(i32); declare i32 @puts(ptr)
    define i32 @main(i32 %argc, ptr %argv) {
    %c = call i32 @getchar(); %slot = alloca i32; store i8 0, ptr %slot
    %word = load i32, ptr %slot; %low = and i32 %word, 255; %d = or i32 %c, %low
    call i32 @putchar(i32 %d)
    %at = getelementptr ptr, ptr %argv, i64 1; %first = load ptr, ptr %at
    call i32 @puts(ptr %first); ret i32 %argc; }""")


@pytest.fixture
def echo(tmp_path):
    (tmp_path / "echo.ll").write_text(ECHO)
    return str(tmp_path / "echo.ll")


def llpoison(*arguments):
    return CliRunner().invoke(main, ["exec", *arguments], input=b"x", catch_exceptions=False)


def imported(*arguments, **options):
    done = python("-X", "importtime", "-m", "interp.cli", *arguments, text=True, **options)
    return done, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["exec", "--help"]])
def test_help_imports_neither_numpy_nor_z3(arguments):
    done, modules = imported(*arguments)
    assert "Usage" in done.stdout and "click" in modules and not modules & {"numpy", "z3"}


def test_a_program_that_needs_no_solver_imports_neither_z3_nor_llvmlite(echo):
    done, modules = imported("exec", echo, "word", input="x")
    assert (done.stdout, done.returncode) == ("xword\n", 2)
    assert "numpy" in modules and not modules & {"z3", "hypothesis", "llvmlite"}


@pytest.mark.parametrize("words, first", [(["-x", "b"], "-x"), (["--", "-m", "b"], "-m")])
def test_arguments_that_look_like_options(echo, words, first):
    done = llpoison(echo, *words)
    assert (done.stdout, done.stderr, done.exit_code) == (f"x{first}\n", "", 3)


def test_a_report_goes_to_standard_error(echo):
    done = llpoison(echo, "-m", "poison-on-uninit", "a")
    assert (done.stdout, done.exit_code) == ("", 125)
    assert "undefined behaviour" in done.stderr and "echo.ll:11" in done.stderr
    assert llpoison(echo, "--max-steps", "3").exit_code == 126


def test_several_models_say_which_are_survived(echo):
    done = llpoison(echo, "-m", "all", "a")
    assert (done.stdout, done.exit_code) == ("xa\n", 125)
    rows = {
        words[0]: " ".join(words[1:])
        for words in map(str.split, done.stderr.splitlines()[:8])
        if words
    }
    assert rows["llvm"] == rows["freezing-load"] == rows["bitwise-logic"] == "survives, status 2"
    assert rows["poison-on-uninit"] == "undefined behaviour echo.ll:11 in @main"


def test_json_has_a_line_for_each_model_and_all_get_the_input(echo):
    done = llpoison(
        echo, "--json", "-m", "llvm", "-m", "bitwise-poison", "-m", "freezing-load", "a"
    )
    records = [json.loads(line) for line in done.stdout.splitlines()]
    found = [(each["kind"], each["status"], each["stdout"]) for each in records]
    assert found == [("exit", 2, "xa\n"), ("ub", 125, ""), ("exit", 2, "xa\n")]
    assert records[1]["stack"][0]["line"] == 11
