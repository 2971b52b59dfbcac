"""Whole programs in C, C++ and Rust print what their native builds do."""

import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from interp import execute
from interp.cli import main as cli

PROGRAMS = Path(__file__).parent / "programs"


def native(program, folder):
    done = subprocess.run([program], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode, done.stdout


def run(*words):
    return CliRunner().invoke(cli, ["exec", *map(str, words)])


@pytest.mark.parametrize(
    "name, flags",
    [
        ("files.c", "-O0"),
        ("process.c", "-O2 -D_FORTIFY_SOURCE=2"),
        ("posix.c", "-O1"),
        ("too-large.c", "-O0"),
        ("errors.cpp", "-O1"),
        ("runtime.cpp", "-O1"),
        ("streams.cpp", "-O1 -std=c++20"),
    ],
)
def test_c_and_cxx(name, flags, clang, tmp_path):
    execution = execute(clang(PROGRAMS / name, *flags.split(), "-S", "-emit-llvm"), compiled=False)
    expected = native(clang(PROGRAMS / name, *flags.split(), "-lm"), tmp_path)
    assert (execution.reason, execution.status, execution.stdout) == ("", *expected)


def test_rust(llvm_tool, tmp_path):
    source, command = PROGRAMS / "panics.rs", [llvm_tool("rustc"), "-O"]
    subprocess.run([*command, source, "-o", tmp_path / "native"], check=True)
    done = run("--no-compile", source)
    assert (done.exit_code, done.stdout_bytes) == native(tmp_path / "native", tmp_path)
    assert "compiling with rustc -O" in done.stderr


def test_files_are_copied_in_and_never_out(llvm_tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("data/a").write_text("x")
    Path("secret").write_text("y")
    Path("data/link").symlink_to("../secret")
    Path("p.c").write_text("""#include <stdio.h>
        int main(void) { FILE *f = fopen("data/a", "r+"); putchar(getc(f)); fputs("more", f);
          fclose(f); fopen("made", "w"); remove("data/a");
          return !fopen("secret", "r") + !fopen("data/link", "r"); }""")
    done = run("p.c", "--compiler", llvm_tool("clang"), "--copy-in", "data")
    assert (done.exit_code, done.stdout) == (2, "x")
    assert Path("data/a").read_text() == "x" and not Path("made").exists()
    absent = run("p.c", "--compiler", llvm_tool("clang"), "--copy-in", "absent")
    assert absent.exit_code == 2 and "absent: No such file" in absent.stderr


def test_a_source_that_does_not_compile(llvm_tool, tmp_path):
    (tmp_path / "p.c").write_text("int main(void) { return }")
    done = run(tmp_path / "p.c", "--compiler", llvm_tool("clang"))
    assert done.exit_code == 2 and "p.c:1:25: error" in done.stderr


def test_all_that_is_missing_is_listed(tmp_path):
    (tmp_path / "p.ll").write_text(
        "@daylight = external global i32\n@stdin = external global ptr\ndeclare i32 @fork()\n"
        "declare i32 @raise(i32)\ndeclare i32 @puts(ptr)\ndeclare extern_weak void @maybe()\n"
        "define i32 @main() {\n  ret i32 0\n}\n"
    )
    assert run(tmp_path / "p.ll").exit_code == 0
    done = run("--missing", tmp_path / "p.ll")
    assert (done.exit_code, done.stdout) == (126, "daylight\nfork\n")


PRELUDE = "".join(f"#include <{name}.h>\n" for name in ("setjmp", "stdio", "string"))


@pytest.mark.parametrize(
    "body, status, reason",
    [
        ("set(); longjmp(place, 1);", 125, "no function which is still running"),
        ("if (!setjmp(place)) leak(); return *slot;", 125, "whose frame has ended"),
        ("char b[4]; __builtin___strcpy_chk(b, argv[0], 4);", 134, "buffer too small"),
        ('char b[4]; __builtin___sprintf_chk(b, 0, 4, "%d", 999 + argc);', 134, "buffer too small"),
        (
            "char b[1]; FILE *f = tmpfile(); fwrite(b, 1, 1, f); rewind(f); fread(b, 1, 1, f);"
            "if (*b) return 1;",
            125,
            "undef",
        ),
    ],
)
def test_misuse(body, status, reason, clang):
    helpers = """jmp_buf place; int *slot; void set(void) { setjmp(place); }
        void leak(void) { int own = 1; slot = &own; longjmp(place, 1); }"""
    source = f"{PRELUDE}{helpers} int main(int argc, char **argv) {{ {body} }}"
    execution = execute(clang(source, "-S", "-emit-llvm"))
    assert execution.status == status and reason in execution.reason
