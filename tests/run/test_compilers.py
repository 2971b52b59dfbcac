"""What clang and rustc emit gives here what their machine code gives."""

import ctypes
import subprocess
from pathlib import Path

import pytest

from interp import load, run

SOURCES = Path(__file__).parent / "sources"
ARGUMENT = 43
# The compiler, and its options for a shared library and for IR.
COMPILERS = {
    "kernels.c": ("clang", "-shared -fPIC", "-S -emit-llvm"),
    "kernels.cpp": ("clang++", "-std=c++17 -shared -fPIC", "-std=c++17 -S -emit-llvm"),
    "kernels.rs": ("rustc", "--crate-type=cdylib", "--crate-type=lib --emit=llvm-ir"),
}


@pytest.mark.parametrize(
    ("source", "levels"),
    [
        ("kernels.c", ["-O0", "-O2 -g", "-O3 -ffp-contract=off -mllvm -force-vector-width=4"]),
        ("kernels.cpp", ["-O0", "-O2 -g"]),
        ("kernels.rs", ["-Copt-level=0", "-O -g"]),
    ],
)
def test_results_agree(source, levels, llvm_tool, tmp_path):
    compiler, for_library, for_ir = COMPILERS[source]

    def build(options, name):
        command = [llvm_tool(compiler), *options.split(), SOURCES / source, "-o", tmp_path / name]
        subprocess.run(command, check=True)
        return tmp_path / name

    native = ctypes.CDLL(build(for_library, "native.so"))
    for level in levels:
        module = load(build(f"{for_ir} {level}", "out.ll"))
        kernels = [name for name in module.functions if name.startswith("k_")]
        assert len(kernels) >= 4
        for name in kernels:
            function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)((name, native))
            result = run(module, ARGUMENT, function=name)
            assert result.value == f"i64 {function(ARGUMENT)}", (level, name, result.reason)
