"""LLVM must read the same module from our text as from the original."""

import subprocess
from pathlib import Path

import pytest

from interp.ir import parse_module, print_module, read_module

SOURCES = Path(__file__).parent / "sources"


def output(*command, given=b""):
    done = subprocess.run(command, input=given, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.fixture
def as_llvm_reads(llvm_tool):
    def canonical(text):
        bitcode = output(llvm_tool("llvm-as"), "-o", "-", given=text.encode())
        return output(llvm_tool("llvm-dis"), given=bitcode).decode().splitlines()

    return canonical


@pytest.fixture
def assert_round_trip(as_llvm_reads):
    def check(text):
        module = parse_module(text)
        assert as_llvm_reads(print_module(module)) == as_llvm_reads(text)
        assert module.warnings == []

    return check


@pytest.mark.parametrize("options", ["-O0", "-O2", "-O0 -g", "-O2 -g"])
@pytest.mark.parametrize("source", ["program.c", "program.cpp"])
def test_clang(source, options, llvm_tool, assert_round_trip):
    flags = ["--target=x86_64-linux-gnu", "-S", "-emit-llvm", "-o", "-", *options.split()]
    assert_round_trip(output(llvm_tool("clang"), *flags, SOURCES / source).decode())


@pytest.mark.parametrize(
    "options",
    [
        "--target=x86_64-windows-msvc -O1 -g",
        "--target=aarch64-linux-gnu -O2 -flto=thin -fwhole-program-vtables -fvisibility=hidden",
        "--target=arm64e-apple-macos14 -O1 -fsanitize=address,undefined",
        "--target=avr -mmcu=atmega328 -O1 -Dthread_local=",
    ],
)
def test_other_targets(options, llvm_tool, assert_round_trip):
    flags = ["-S", "-emit-llvm", "-o", "-", *options.split()]
    assert_round_trip(output(llvm_tool("clang"), *flags, SOURCES / "program.cpp").decode())


@pytest.mark.parametrize("options", ["-Copt-level=0", "-O", "-O -g"])
def test_rustc(options, llvm_tool, assert_round_trip, tmp_path):
    flags = ["--crate-type=lib", "--emit=llvm-ir", "-o", tmp_path / "out.ll", *options.split()]
    output(llvm_tool("rustc"), *flags, SOURCES / "program.rs")
    assert_round_trip((tmp_path / "out.ll").read_text(encoding="utf-8"))


def test_rare_syntax(assert_round_trip):
    assert_round_trip((SOURCES / "rare.ll").read_text(encoding="utf-8"))


def test_old_intrinsics_are_upgraded_as_llvm_does(assert_round_trip):
    assert_round_trip("""
        declare void @llvm.lifetime.end.p0i8(i64, i8* nocapture)
        declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i32, i1)
        declare void @llvm.lifetime.start.p0i8(i64, i8* nocapture)
        declare i8 @llvm.experimental.vector.reduce.add.i8.v2i8(<2 x i8>)
        declare i8 @llvm.cttz.i8(i8)
        define i8 @f(<2 x i8> %v) {
          %a = alloca i32
          %p = bitcast i32* %a to i8*
          call void @llvm.lifetime.start.p0i8(i64 4, i8* nonnull %p) nounwind
          call void @llvm.memset.p0i8.i32(i8* %p, i8 0, i32 4, i32 4, i1 false)
          %sum = call i8 @llvm.experimental.vector.reduce.add.i8.v2i8(<2 x i8> %v)
          %zeros = call i8 @llvm.cttz.i8(i8 %sum)
          ret i8 %zeros
        }""")


def test_llvm_accepts_upgraded_llvm3(as_llvm_reads):
    lines = as_llvm_reads(print_module(read_module(SOURCES / "llvm3.ll")))
    assert "%list = type { ptr, ptr, i32 }" in lines


def test_bitcode_is_disassembled(llvm_tool, tmp_path):
    llvm_tool("llvm-dis")
    output(llvm_tool("llvm-as"), "-o", tmp_path / "m.bc", given=b"@g = global i8 7")
    assert read_module(tmp_path / "m.bc").variables["g"].initializer.bits == 7
