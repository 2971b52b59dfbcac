"""What the examples for other tools must reject. docs/tools.md runs them as they are."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def llpoison_on_path(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


def test_lit_fails_a_fold_that_only_looks_right(llvm_tool, tmp_path):
    llvm_tool("opt"), llvm_tool("FileCheck")
    shutil.copy(EXAMPLES / "lit/lit.cfg.py", tmp_path)
    sound = (EXAMPLES / "lit/fold-is-sound.ll").read_text()
    unsound = sound.replace("'opt -passes=instcombine'", "'sed s/urem/srem/'")
    (tmp_path / "unsound.ll").write_text(unsound)
    done = subprocess.run([llvm_tool("lit"), "-v", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    assert "FAIL: llpoison-example :: unsound.ll" in done.stdout
    assert "@low_bits: refuted" in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "is_interesting"),
    [
        ("store i32 %new,", "store i32 0,", True),
        ("  store ptr %counter, ptr %first\n", "", False),  # the source has UB too
        ("load i32, ptr %at", "load i32, ptr null", False),
        ("i64 8", "i64 9", False),
        ("define i32 @bump", "junk", False),
    ],
)
def test_llvm_reduce_may_not_give_the_source_ub(llvm_tool, tmp_path, old, new, is_interesting):
    text = (EXAMPLES / "reduce/cursor.ll").read_text()
    assert old in text
    (candidate := tmp_path / "candidate.ll").write_text(text.replace(old, new))
    environment = {**os.environ, "OPT": llvm_tool("opt")}
    done = subprocess.run([EXAMPLES / "reduce/still-broken.sh", candidate], env=environment)
    assert (done.returncode == 0) == is_interesting
