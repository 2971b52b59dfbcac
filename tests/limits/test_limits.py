"""Input past each stated limit gets a clear answer, in a process with capped memory and CPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from interp import Limits, Settings
from interp.cli.options import _LIMITS
from tests.run.calls import answer, call

resource = pytest.importorskip("resource", reason="this system cannot cap a process")

ROOT = Path(__file__).parents[2]
TIB = 1 << 40
MOST_BYTES, MOST_CPU_SECONDS = 2 << 30, 120


def function(body, result="void", top=""):
    return f"{top}\ndefine {result} @f() {{\nentry:\n" + body.replace("; ", "\n") + "\n}\n"


def loop(body, before=""):
    return function(f"{before}; br label %loop; loop:; {body}; br label %loop")


def chain(line, count):
    return "\n".join(line.format(n, n + 1) for n in range(count))


BRANCH = (
    "b{0}:; %c{0} = freeze i1 undef; br i1 %c{0}, label %t{0}, label %b{1}; t{0}:; "
    "%x{0} = load i32, ptr %p; %y{0} = add nsw i32 %x{0}, 1; store i32 %y{0}, ptr %p; "
    "br label %b{1}"
)
ROOM = "more room than 65536 lanes and fields"
# The IR, any options, and what the answer has in it. Defaults that take seconds are lowered.
CASES = {
    "widest integer": (function("%x = add i8388607 1, 2; ret void"), "", "65536 (--max-width)"),
    "too wide for LLVM": (function("%x = add i8388609 1, 2; ret void"), "", "8388608 bits"),
    "alloca": (function(f"%p = alloca [{TIB} x i8]; ret void"), "", "(--max-memory)"),
    "calloc": (
        function(
            f"call ptr @calloc(i64 {TIB}, i64 1); ret void", top="declare ptr @calloc(i64, i64)"
        ),
        "",
        "(--max-memory)",
    ),
    "global": (
        function("ret ptr @g", "ptr", f"@g = global [{TIB} x i8] zeroinitializer"),
        "",
        f"with @g, {TIB} more bytes",
    ),
    "buffer": ("define void @f(ptr %p) {\nret void\n}", f"[00*{TIB}]", "(--max-memory)"),
    "initializes": (
        f"define void @f(ptr initializes((0, {TIB})) %p) {{\nret void\n}}",
        "[00]",
        "(--max-memory)",
    ),
    "zeroinitializer": (function(f"ret [{TIB} x i8] zeroinitializer", f"[{TIB} x i8]"), "", ROOM),
    "empty members": (function(f"ret [{TIB} x {{}}] undef", f"[{TIB} x {{}}]"), "", ROOM),
    "wide lanes": (function("%x = freeze <60000 x i65536> undef; ret void"), "", ROOM),
    "doubling type": (
        function("ret %t0 undef", "%t0", chain("%t{0} = type {{ %t{1}, %t{1} }}", 150))
        + "%t150 = type { i8 }",
        "",
        ROOM,
    ),
    "nested type": (
        function(f"%p = alloca {'[1 x ' * 10_000}i8{']' * 10_000}; ret void"),
        "",
        "200 levels (--max-nesting)",
    ),
    "nested names": (
        chain("%t{0} = type {{ %t{1} }}", 10_000) + "\n%t10000 = type { i8 }",
        "",
        "200 levels (--max-nesting)",
    ),
    "nested constant": (
        function(f"ret i64 {'add (i64 1, i64 ' * 10_000}1{')' * 10_000}", "i64"),
        "",
        "200 levels (--max-nesting)",
    ),
    "aliases": (
        function("ret ptr @a0", "ptr", chain("@a{0} = alias i8, ptr @a{1}", 3000))
        + "@a3000 = global i8 0",
        "",
        "nested too deeply",
    ),
    "recursion": (
        function("call void @f(); ret void"),
        "--max-depth 5k",
        "5000 deep (--max-depth)",
    ),
    "loop": (loop(""), "--max-steps 20k", "20000 steps (--max-steps)"),
    "leak": (loop("%p = alloca [4096 x i8]"), "--max-memory 1M", "1048576 (--max-memory)"),
    "growing undef": (
        loop("%x = phi i32 [undef, %entry], [%y, %loop]; %y = mul i32 %x, %x"),
        "--max-term-size 500",
        "500 nodes (--max-term-size)",
    ),
    "growing lanes": (
        loop("%x = phi <2 x i8> [undef, %entry], [%y, %loop]; %y = mul <2 x i8> %x, %x"),
        "--max-term-size 500",
        "500 nodes (--max-term-size)",
    ),
    "undef in memory": (
        loop("%x = load i32, ptr %p; %y = add i32 %x, 1; store i32 %y, ptr %p", "%p = alloca i32"),
        "--max-steps 2k",
        "2000 steps (--max-steps)",
    ),
    "undecided loop": (
        function(
            "br label %l; l:; %c = freeze i1 undef; br i1 %c, label %l, label %x; x: ret void"
        ),
        "",
        "undecided after 1562 iterations (--max-term-size)",
    ),
    "slow steps": (
        loop(
            "call void @llvm.memset(ptr %p, i8 1, i64 20000000, i1 false)",
            "%p = alloca [20000000 x i8]",
        ),
        "--max-seconds 0.1",
        "(--max-seconds is 0.1)",
    ),
    "forty branches": (
        function(
            f"%p = alloca i32; store i32 0, ptr %p; br label %b0; {chain(BRANCH, 40)}; "
            "b40:; %r = load i32, ptr %p; %few = icmp ule i32 %r, 40; ret i1 %few",
            "i1",
        ),
        "",
        "result  i1 true",
    ),
}
DRIVER = f"""
import json, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, ({MOST_CPU_SECONDS},) * 2)
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, ({MOST_BYTES},) * 2)
from click.testing import CliRunner
from interp.cli import main
for name, (text, options, _) in json.load(sys.stdin).items():
    words = ["run", "-", "--max-seconds", "600", *options.split()]
    done = CliRunner().invoke(main, words, text, catch_exceptions=False)
    print(json.dumps([name, [done.exit_code, " ".join(done.output.split("\\n"))]]), flush=True)
"""


@pytest.fixture(scope="module")
def answers():
    done = subprocess.run(
        [sys.executable, "-c", DRIVER],
        input=json.dumps(CASES),
        capture_output=True,
        text=True,
        cwd=ROOT,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread would reserve memory
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


def test_each_limit_is_named(answers):
    for name, (_, _, expected) in CASES.items():
        status, output = answers[name]
        assert expected in output, (name, output)
        assert status == {"result": 0, "error:": 2, "limit:": 3}[output.split()[0]], name


def test_a_limit_can_be_raised():
    body = "%x = add i70000 1, 2; %y = trunc i70000 %x to i8; ret i8 %y"
    assert call("i8 @f()", body).kind == "limit"
    raised = Settings(limits=Limits(width=70_000))
    assert answer(call("i8 @f()", body, settings=raised)) == "i8 3"


def test_a_limit_counts_only_where_it_is_reached():
    body = "br i1 %c, label %a, label %b; a:; %x = add i70000 1, 2; ret i8 0; b:; ret i8 1"
    assert answer(call("i8 @f(i1 %c)", body, False)) == "i8 1"


def test_undefined_behaviour_on_another_path_comes_before_a_limit():
    body = "%c = freeze i1 undef; br i1 %c, label %a, label %b; a:; unreachable; b:; br label %b"
    assert call("void @f()", body, settings=Settings(limits=Limits(steps=500))).kind == "ub"


@pytest.mark.parametrize("field", _LIMITS)
def test_the_manual_states_each_default(field):
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    option, type, _ = _LIMITS[field]
    (row,) = (line for line in page.splitlines() if line.startswith(f"| `{option}` |"))
    assert type.convert(row.split("|")[2].partition(";")[0].strip(), None, None) == getattr(
        Limits(), field
    )
