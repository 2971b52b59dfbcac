"""Short ways to write a program and run it."""

import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from interp import execute, load
from interp.exec.running import Options, load_program, run_under_each
from interp.exec.settings import PROGRAM_SETTINGS
from semantics.models import parse_model

ROOT = Path(__file__).parents[2]
DECLARATIONS = """
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare i32 @putchar(i32)
"""


def lines(text):
    """Instructions may stand between semicolons."""
    return "\n".join(part.strip() for part in text.split(";"))


def program(body, top=""):
    return lines(f"{top};define i32 @main() {{;{body};}};{DECLARATIONS}")


def loop(body, rounds=40, before="", top=""):
    """A main in which `%i` counts the rounds, and `%late` is true on the last but one."""
    return program(
        f"""entry:; {before}; br label %loop
        loop:; %i = phi i32 [0, %entry], [%next, %loop]; %late = icmp eq i32 %i, {rounds - 2}
        {body}
        %next = add i32 %i, 1; %again = icmp ult i32 %next, {rounds}
        br i1 %again, label %loop, label %done
        done:; ret i32 0""",
        top,
    )


def text(name, words):
    return f'@{name} = constant [{len(words) + 1} x i8] c"{words}\\00"\n'


def main(body, top="", **options):
    return execute(program(f"{body}; ret i32 0", top), **options)


def in_both_tiers(source, model="llvm", warmth=0, **limits):
    """The stepped execution, which the compiled one must equal, and what was compiled."""
    linked, limits = load_program([load(source)]), replace(PROGRAM_SETTINGS.limits, **limits)
    settings, models = replace(PROGRAM_SETTINGS, limits=limits), [parse_model(model)]
    [stepped], [compiled] = (
        run_under_each(linked, [b"program"], models, Options(settings, 1, each), BytesIO())
        for each in (None, warmth)
    )
    assert replace(compiled, compiled=()) == stepped
    return stepped, compiled.compiled


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, timeout=300, **options)
