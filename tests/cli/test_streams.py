"""Standard streams that are closed, or lead to a full disk."""

import subprocess
from pathlib import Path

import pytest

FOLD = Path(__file__).parents[2] / "examples" / "fold.ll"
HELLO = """@s = constant [3 x i8] c"hi\\00"
declare i32 @puts(ptr)
define i32 @main() {
  call i32 @puts(ptr @s)
  ret i32 0
}"""
needs_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def shell(words):
    Path("hello.ll").write_text(HELLO)
    return subprocess.run(["bash", "-c", f"llpoison {words}"], capture_output=True, text=True)


@needs_full
@pytest.mark.parametrize("words", [f"check {FOLD}", "--help", "models --json"])
def test_a_full_disk_is_no_refutation(words):
    done = shell(f"{words} > /dev/full")
    assert done.returncode == 2
    assert done.stderr == "error: cannot write the output: No space left on device\n"


@needs_full
def test_nor_is_it_where_the_message_cannot_be_written():
    assert shell("run absent.ll 2> /dev/full").returncode == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("check - <&-", "standard input is closed"),
        ("exec hello.ll >&-", "standard output is closed"),
    ],
)
def test_a_closed_stream_is_named(words, message):
    done = shell(words)
    assert (done.returncode, done.stderr) == (2, f"error: {message}\n")


def test_a_closed_stream_that_is_not_needed_does_no_harm():
    done = shell("exec hello.ll <&- 2>&-")
    assert (done.returncode, done.stdout) == (0, "hi\n")
