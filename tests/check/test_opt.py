import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from interp.check import opt as external
from interp.check.opt import command_words, run_opt
from interp.ir import parse_module, print_module

MODULE = parse_module("define i8 @f(i8 %x) {\n  %y = add i8 %x, 0\n  ret i8 %y\n}")
needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")


def python(code):
    return shlex.join([sys.executable, "-S", "-c", code])


def test_opt_is_told_to_print_text(llvm_tool):
    output = run_opt(f"{llvm_tool('opt')} -passes=instcombine", MODULE)
    assert "ret i8 %x" in print_module(output)


def test_only_opt_gets_a_flag_and_nothing_is_expanded():
    assert command_words("/llvm/bin/opt-22 -O2") == ["/llvm/bin/opt-22", "-O2", "-S"]
    assert command_words("opt -S '-passes=loop(licm)'") == ["opt", "-S", "-passes=loop(licm)"]
    assert command_words("adopt $HOME * ; x") == ["adopt", "$HOME", "*", ";", "x"]


@pytest.mark.parametrize(
    ("command", "error", "message"),
    [
        ("no-such-optimiser", external.OptNotFound, "cannot run no-such-optimiser"),
        ("", external.OptNotFound, "is empty"),
        ("opt 'a", external.OptNotFound, "no closing quotation"),
        (python("import sys; sys.exit('bad pass')"), external.OptCrashed, "status 1\n  bad pass"),
        (python("import os; os.kill(os.getpid(), 9)"), external.OptCrashed, "crashed: killed"),
        (python("print('hello')"), external.OptUnreadable, "not valid IR"),
        (python("pass"), external.OptUnreadable, "printed nothing"),
        (python("import os; os.write(1, b'BC\\xc0\\xde')"), external.OptUnreadable, "bitcode"),
    ],
)
def test_each_way_to_fail_has_its_error(command, error, message):
    with pytest.raises(error, match=message):
        run_opt(command, MODULE)


def test_endless_output_is_cut_off(monkeypatch):
    monkeypatch.setattr(external, "MOST_OUTPUT", 1 << 20)
    with pytest.raises(external.OptUnreadable, match="more than 1 MiB"):
        run_opt("yes", MODULE)


def ends_soon(pid):
    for _ in range(100):
        try:
            if "zombie" in Path(f"/proc/{pid}/status").read_text():
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.05)
    return False


@needs_proc
def test_a_hang_kills_the_children_too():
    with pytest.raises(external.OptHung, match="did not finish in 0.5 s") as caught:
        run_opt("sh -c 'sleep 60 & echo $! >&2; wait'", MODULE, timeout=0.5)
    assert ends_soon(int(caught.value.complaint))


@needs_proc
def test_a_hang_kills_the_children_where_the_output_is_taken_raw():
    with pytest.raises(subprocess.TimeoutExpired) as caught:
        external.run_raw(["sh", "-c", "sleep 60 & echo $!; wait"], b"", 0.5)
    assert ends_soon(int(caught.value.output))
