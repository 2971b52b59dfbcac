import subprocess
from collections import Counter

import pytest

from interp.exec.native.frames import NativeStack

pytest.register_assert_rewrite("tests.exec.running")


@pytest.fixture
def exits(monkeypatch):
    """Counts, by opcode, the instructions at which the machine has taken over from native code."""
    found, follow = Counter(), NativeStack.follow

    def counting(self, frames):
        point = follow(self, frames)
        found[point.block.instructions[point.index].opcode] += 1
        return point

    monkeypatch.setattr(NativeStack, "follow", counting)
    return found


@pytest.fixture
def clang(llvm_tool, tmp_path):
    """Compiles a C or C++ file, or C text, and gives the path of what it made."""

    def build(source, *flags):
        if isinstance(source, str):
            (tmp_path / "source.c").write_text(source)
            source = tmp_path / "source.c"
        made = tmp_path / "".join((source.stem, *flags, ".ll" * ("-emit-llvm" in flags)))
        language = ["clang++", "-std=c++17"] if source.suffix == ".cpp" else ["clang"]
        command = [llvm_tool(language[0]), *language[1:], "-w", source, *flags, "-o", made]
        subprocess.run(command, check=True)
        return made

    return build
