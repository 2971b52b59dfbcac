import os
import pty
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest

ESCAPE = "\x1b"
CHECK = ["llpoison", "check", "memcpy.ll", "--timeout", "300"]


def on_a_terminal(words, **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    with subprocess.Popen(words, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end is closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_colour_and_a_progress_bar():
    shown = on_a_terminal([*CHECK, "-m", "llvm", "-m", "freeze-poison"])
    assert f"{ESCAPE}[31m" in shown
    assert "0/2 checks" in shown


def test_no_color_is_honoured():
    shown = on_a_terminal(CHECK, NO_COLOR="1")
    assert "refuted" in shown
    assert ESCAPE not in shown


def test_a_closed_pipe_ends_the_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(["llpoison", "matrix"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_pipe_gets_no_colour_and_no_bar():
    done = subprocess.run([*CHECK, "-m", "llvm", "-m", "freeze-poison"], capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert ESCAPE.encode() not in done.stdout


def test_a_name_cannot_steer_the_terminal(llpoison):
    text = Path("poison-result.ll").read_text()
    for name in ("@src", "@tgt", "%x", "%r"):
        text = text.replace(name, f'{name[0]}"{name[1:]}\\1B[2J\\07"')
    Path("odd.ll").write_text(text)
    for words in (["check"], ["matrix", "-m", "llvm"], ["check", "--opt", "sed s/nsw/nuw/"]):
        output = llpoison(*words, "odd.ll").output
        assert "[2J" in output
        assert output.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "words",
    [
        ["check", "-m", "all"],
        ["check", "--opt", "sed s/i32/i16/"],
        ["matrix", "-m", "all", "-m", "uninit=frozen,load=keep,logic=bits", "--inputs", "uninit"],
    ],
    ids=["models", "listing", "matrix"],
)
def test_long_names_fit_100_columns(llpoison, words):
    text = Path("memcpy.ll").read_text()
    for name in ("@src", "@tgt", "%from", "%v"):
        text = text.replace(name, name + "_with_a_long_name" * 4)
    Path(file := "a_long_name_" * 5 + ".ll").write_text(text)
    lines = llpoison(*words, file).stdout.splitlines()
    assert len(lines) > 10
    to_be_typed = ("--show", ".tgt.ll")  # a word of a command is never broken
    assert [x for x in lines if len(x) > 100 and not any(map(x.count, to_be_typed))] == []
