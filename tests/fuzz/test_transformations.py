"""A user's own rewrite or command, working and failing."""

import json
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from interp.fuzz.transformers import from_function
from interp.ir import parse_module, read_module

CORPUS = shlex.quote(str(Path(__file__).parent / "corpus"))
EXAMPLES = Path(__file__).parents[2] / "examples" / "pytest"
TWO = """
define i8 @risky(i8 %x) {
  %a = add i8 %x, 1
  %b = udiv i8 %a, 3
  ret i8 %b
}
define i8 @wrong(i8 %x) {
  %a = xor i8 %x, 1
  ret i8 %a
}
"""


def fake_opt(on_division):
    """It turns `xor` into `or`, and counts its calls."""
    Path("two.ll").write_text(TWO)
    Path("opt.sh").write_text(
        f"""echo >> calls
        text=$(cat)
        case $text in *udiv*) {on_division};; esac
        printf '%s\\n' "$text" | sed 's/= xor /= or /'
        """
    )
    return "--opt 'sh opt.sh' --corpus two.ll --out c"


@pytest.mark.parametrize(
    ("action", "kind", "summary"),
    [
        ("kill -SEGV $$", "crash", "sh crashed: segmentation fault"),
        ("echo no >&2; exit 3", "crash", "sh failed with status 3: no"),
        ("echo nonsense; exit", "invalid", "sh printed what is not valid IR"),
        ("sleep 600", "hang", "sh did not finish in 3 s"),
    ],
)
def test_a_breakdown_of_opt_is_a_finding_and_the_campaign_goes_on(fuzz, action, kind, summary):
    ran = fuzz(f"{fake_opt(action)} --programs 2 --hang-after {3 if kind == 'hang' else 200}")
    breakdown, miscompilation = ran.findings
    assert (ran.status, ran.summary["programs"]) == (1, 2)
    assert breakdown["kind"] == kind and breakdown["summary"].startswith(summary)
    assert [i.opcode for i in read_module(breakdown["file"]).functions["src"].instructions()] == [
        "udiv",
        "ret",
    ]
    assert miscompilation["edit"] == "-xor +or"


def test_a_crash_is_reported_once_and_replays(fuzz, llpoison):
    ran = fuzz(f"{fake_opt('kill -ABRT $$')} --programs 12")
    (crash,) = [each for each in ran.findings if each["kind"] == "crash"]
    assert json.loads(Path("c/campaign.json").read_text())["findings"][0]["count"] > 1
    assert "sh crashed" in llpoison(crash["replay"]).output


def test_opt_gets_many_functions_to_a_call(fuzz):
    fake_opt(":")
    Path("opt.sh").write_text("echo >> calls; cat")
    ran = fuzz("--opt 'sh opt.sh' --programs 400")
    assert len(Path("calls").read_text()) <= 4 + 2  # The first calls learn what the command reads.
    assert (ran.status, ran.summary["changed"]) == (3, 0)
    assert "changed no program" in ran.errors


def test_instcombine_folds_a_memcpy_wrongly(fuzz, llpoison, llvm_tool):
    ran = fuzz(f"--opt '{llvm_tool('opt')} -passes=instcombine' --programs 60")
    (fold,) = [each for each in ran.findings if each["cause"] == "memcpy-to-integer"]
    assert fold["edit"] == "-memcpy +load +store" and fold["pass"] == "instcombine"
    assert llpoison(fold["replay"]).exit_code == 1


def test_a_python_rewrite_is_named_by_its_file(fuzz, llpoison):
    name = shlex.quote(f"{EXAMPLES / 'my_rewrites.py'}:drop_freeze")
    (finding,) = fuzz(f"--rewrite {name} --max-findings 1").findings
    assert finding["edit"] == "-freeze" and finding["instructions"] <= 3
    assert llpoison(finding["replay"]).exit_code == 1


@pytest.mark.parametrize(
    ("action", "kind", "summary"),
    [
        ("{}['oops']", "crash", "the rewrite raised KeyError: 'oops' (mine.py:5)"),
        ("raise SystemExit", "crash", "the rewrite raised SystemExit"),
        ("function.blocks[0].instructions.pop()", "invalid", "the rewrite made invalid IR"),
    ],
)
def test_a_breakdown_of_a_python_rewrite_is_a_finding(fuzz, action, kind, summary):
    Path("two.ll").write_text(TWO)
    Path("mine.py").write_text(
        "def rewrite(function, module):\n"
        "    print('this must not reach the JSON')\n"
        "    for each in list(function.instructions()):\n"
        "        if each.opcode == 'udiv':\n"
        f"            {action}\n"
    )
    (finding,) = fuzz("--rewrite mine.py:rewrite --corpus two.ll --programs 6").findings
    assert finding["kind"] == kind and finding["summary"].startswith(summary)
    assert fuzz(finding["replay"].removeprefix("llpoison fuzz")).findings[0]["kind"] == kind


def test_a_python_rewrite_that_hangs_is_stopped_in_any_thread():
    def endless(function, module):
        while True:
            time.sleep(0.01)

    transform, program = from_function(endless, 0.05), parse_module(TWO)
    with ThreadPoolExecutor(1) as thread:
        made = transform([program]) + thread.submit(transform, [program]).result()
    assert [each.kind for each in made] == ["hang", "hang"]


def test_a_corpus_is_tried_as_it_is_and_then_mutated(fuzz):
    Path("half.ll").write_text("define i8 @half(i8 %x) {\n  %y = lshr i8 %x, 1\n  ret i8 %y\n}")
    name = shlex.quote(f"{EXAMPLES / 'my_rewrites.py'}:drop_freeze")
    (finding,) = fuzz(f"--rewrite {name} --corpus . --max-findings 1").findings
    assert finding["program"] > 0
    assert "made from half.ll @half" in Path(finding["file"]).read_text()
    ran = fuzz(f"--rewrite memcpy-to-integer --corpus {CORPUS} --programs 2")
    assert [each["program"] for each in ran.findings] == [0]


def test_two_models_are_told_apart_with_no_transformation(fuzz, llpoison):
    (finding,) = fuzz("-m llvm -m poison-on-uninit --max-findings 1").findings
    assert (finding["model"], finding["target_model"]) == ("llvm", "poison-on-uninit")
    lines = llpoison(f"{finding['replay']} --json").stdout.splitlines()
    first, second = ({**json.loads(line), "model": ""} for line in lines)
    assert first != second


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give a transformation"),
        ("--rewrite widen-load --opt cat", "not both"),
        ("--rewrite widen-lod", "Did you mean widen-load?"),
        ("--rewrite absent.py:f", "No such file"),
        ("--rewrite json:absent", "json has no function 'absent'"),
        ("--opt ./absent", "cannot run ./absent"),
        ("--opt false", "failed with status 1"),
        ("--opt cat --time soon", "is not a time"),
        ("--opt cat --inputs undefined", "undefined"),
        ("--opt cat --corpus absent", "no such file or folder"),
        ("--opt cat --jobs 2 --cluster 127.0.0.1:1", "--jobs is for local cores"),
        ("--resume absent", "there is no campaign here"),
    ],
)
def test_a_mistake_is_refused_before_any_work(fuzz, words, message):
    ran = fuzz(words)
    assert ran.status == 2 and message in ran.errors
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ("s/i8 41/i8 42/", "changes a constant"),
        (
            "s/add i8 %x, %v/call i8 @sum(i8 %x, i8 %v)/; "
            "$a define i8 @sum(i8 %a, i8 %b) { %c = add i8 %a, %b ret i8 %c }",
            "moves code to another function",
        ),
    ],
)
def test_a_change_outside_the_function_is_neither_a_pass_nor_a_finding(fuzz, edit, reason):
    Path("one.ll").write_text(
        "@t = constant i8 41\n"
        "define i8 @f(i8 %x) {\n%v = load i8, ptr @t\n%r = add i8 %x, %v\nret i8 %r\n}"
    )
    command = shlex.quote(shlex.join(["sed", edit]))
    ran = fuzz(f"--opt {command} --corpus one.ll --programs 1 --inputs all --out c")
    assert (ran.status, ran.findings) == (3, [])
    assert ran.summary["unchecked"] == {f"the transformation {reason}": 1}


def test_a_fault_that_only_the_solver_can_confirm_is_not_counted_as_sampled(fuzz):
    Path("one.ll").write_text(
        "@g = external global i64\n"
        "define i64 @f() {\n%s = alloca i64\nstore i16 127, ptr %s\n%v = load i64, ptr %s\n"
        "store i64 %v, ptr @g\n%r = add i64 %v, 1\nret i64 %r\n}"
    )
    words = "--rewrite duplicate-load -m freeze-poison --corpus one.ll --programs 1"
    ran = fuzz(f"{words} --out without")
    assert (ran.status, ran.findings) == (3, [])
    assert ["--solver" in reason for reason in ran.summary["unchecked"]] == [True]
    assert fuzz(f"{words} --solver --out with").status == 1


def test_a_layout_that_opt_infers_holds_for_both_sides(fuzz, llvm_tool):
    Path("one.ll").write_text(
        'target triple = "x86_64-unknown-linux-gnu"\n'
        "define ptr @f(ptr %p) {\n"
        "%q = getelementptr { i32, i64 }, ptr %p, i64 0, i32 1\nret ptr %q\n}"
    )
    ran = fuzz(
        f"--opt '{llvm_tool('opt')} -passes=instcombine' --corpus one.ll --programs 1 --out c"
    )
    assert (ran.findings, ran.summary["decided"]) == ([], 1)


@pytest.mark.parametrize(("target", "status"), [("flat", 0), ("gpu", 1)])
def test_the_target_decides_and_is_replayed(fuzz, llpoison, target, status):
    Path("one.ll").write_text(
        "define i8 @f(ptr %p) {\n%q = addrspacecast ptr %p to ptr addrspace(3)\n"
        "%v = load i8, ptr %p\nret i8 %v\n}"
    )
    command = shlex.quote("sed 's/i8, ptr %p/i8, ptr addrspace(3) %q/'")
    ran = fuzz(f"--opt {command} --corpus one.ll --programs 1 --target {target} --out c")
    assert (ran.status, ran.summary["changed"]) == (status, 1)
    assert [llpoison(each["replay"]).exit_code for each in ran.findings] == [1] * status
