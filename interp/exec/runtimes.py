"""Linking in what a program needs of C++'s and Rust's libraries, and of libc's parts in IR.

The C++ runtime is compiled against the user's own headers, and Rust's `std` is the bitcode that
comes with the user's rustc. So their layouts are the ones that the program was compiled for.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from interp.exec.compilers import clang, output_of
from interp.exec.linking import Program, undefined_symbols
from interp.ir import Module, parse_module
from interp.shims import DEFINITIONS, is_provided
from semantics.errors import InputError
from semantics.rules import is_pure_intrinsic

_CXX = re.compile(r"_Z|__cxa_|__dynamic_cast|__once_proxy")
_RUST = re.compile(r"_R[A-Z]|_ZN.*17h[0-9a-f]{16}E$")
_CXX_FILES = (
    *(
        (name, 17)
        for name in (
            "exceptions",
            "errors",
            "numbers",
            "strings",
            "containers",
            "clocks",
            "streams",
            "sstream",
            "fstream",
        )
    ),
    ("sstream", 20),
)
# Only their addresses are used.
_NEVER_CALLED = (
    "__dso_handle",
    "__gxx_personality_v0",
    "__gcc_personality_v0",
    "rust_eh_personality",
)
# llvmlite shows no aliases, so it could not drop those of constructors.
_CXX_FLAGS = (
    *("-O1", "-w", "-fno-access-control", "-Xclang", "-mno-constructor-aliases"),
    *("-c", "-emit-llvm", "-o", "-"),
)
_CRATES = ("std", "core", "alloc", "panic_unwind", "unwind", "hashbrown", "libc", "std_detect")
_CACHE_FORMAT = 1


def with_runtimes(program: Program) -> Program:
    wanted = {name for name in undefined_symbols(program.module) if not is_provided(name)}
    rust = set(filter(_RUST.match, wanted))
    if rust:
        program = _with_needed(program, "<Rust's std>", _rust_bitcode(program.module), rust)
    if cxx := set(filter(_CXX.match, wanted - rust)):
        program = _with_needed(program, "<the C++ runtime>", _cxx_bitcode(program.module), cxx)
    needed = {DEFINITIONS.get(name) for name in undefined_symbols(program.module)}
    for name in sorted(filter(None, needed)):
        layout, text = program.module.layout, files("interp.shims").joinpath(name).read_text()
        text = text.replace("SIZE", f"i{layout.index_bits(0)}")
        program = program.with_module(
            parse_module(f'target datalayout = "{layout.text}" {text}', "<libc>")
        )
    return program


def missing_symbols(program: Program) -> list[str]:
    """Those that the program's own modules declare, and that nothing defines."""
    module = program.module
    return sorted(
        name
        for name, symbol in undefined_symbols(module).items()
        if not (is_provided(name) or is_pure_intrinsic(name) or name in _NEVER_CALLED)
        and symbol.linkage != "extern_weak"
        and not program.source_of(symbol).path.startswith(("<Rust", "<the C++"))
    )


def _with_needed(program: Program, path: str, parts: list[bytes], wanted: set[str]) -> Program:
    """Links as an archive would be, and then drops all that the wanted symbols do not lead to."""
    from llvmlite import binding as llvm

    context = llvm.create_context()
    whole = llvm.parse_assembly("", context)
    try:
        modules = [llvm.parse_bitcode(each, context) for each in parts]
        owners = {s.name: each for each in reversed(modules) for s in _definitions(each)}
        pending, linked = sorted(wanted), set()
        for name in pending:
            if (owner := owners.get(name)) is not None and id(owner) not in linked:
                linked.add(id(owner))
                pending += [each.name for each in _symbols(owner) if each.is_declaration]
                whole.link_in(owner)
    except RuntimeError as error:
        raise InputError(f"{path} could not be read by llvmlite: {error}") from None
    if not linked:
        return program
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()

    def run(add_pass: Callable[[Any], None] | None, linkage: str) -> None:
        for symbol in _definitions(whole):
            symbol.linkage = "weak_odr" if symbol.name in wanted else linkage
        if add_pass is not None:
            add_pass(passes := llvm.create_new_module_pass_manager())
            passes.run(whole, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))

    run(llvm.ModulePassManager.add_global_dead_code_eliminate_pass, "internal")
    run(llvm.ModulePassManager.add_strip_symbols_pass, "external")  # which keeps these names
    run(None, "internal")
    return program.with_module(parse_module(str(whole), path, lazy=True))


def _symbols(module: Any) -> list[Any]:
    found = *module.functions, *module.global_variables
    return [each for each in found if not each.name.startswith("llvm.")]


def _definitions(module: Any) -> list[Any]:
    return [each for each in _symbols(module) if not each.is_declaration]


def _cxx_bitcode(module: Module) -> list[bytes]:
    """Compiled once for each compiler and target, and kept in the user's cache."""
    from platformdirs import user_cache_path

    if (compiler := clang()) is None:
        return []
    command = [compiler, *_CXX_FLAGS, *[f"--target={module.triple}"] * bool(module.triple)]
    identity, parts = output_of([*command[:1], "-v"]).stderr + repr(command).encode(), []
    for name, standard in _CXX_FILES:
        source = files("interp.shims").joinpath("cxx", f"{name}.cpp")
        digest = hashlib.sha256(b"%d" % standard + identity + source.read_bytes()).hexdigest()[:32]
        kept = user_cache_path("llpoison") / f"runtime-{_CACHE_FORMAT}" / f"{digest}.bc"
        if kept.is_file():
            parts.append(kept.read_bytes())
            continue
        parts.append(output_of([*command, f"-std=c++{standard}", str(source)]).stdout)
        with suppress(OSError):  # then it is compiled again next time
            kept.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=kept.parent, delete=False) as file:
                file.write(parts[-1])
            os.replace(file.name, kept)
    return parts


def _rust_bitcode(module: Module) -> list[bytes]:
    from llvmlite import binding as llvm

    if shutil.which("rustc") is None:
        return []
    folder = output_of(["rustc", "--print=target-libdir", f"--target={module.triple}"]).stdout
    archives = [
        path
        for crate in _CRATES
        for path in sorted(Path(os.fsdecode(folder.strip())).glob(f"lib{crate}-*.rlib"))
    ]
    return [
        section.data()
        for path in archives
        for member in _members(path.read_bytes())
        if b".llvmbc" in member
        for section in llvm.ObjectFileRef.from_data(member).sections()
        if section.name() == b".llvmbc"
    ]


def _members(archive: bytes) -> Iterator[bytes]:
    """Of an ar file, in which each has a header of 60 bytes with its size in decimal."""
    at = len(b"!<arch>\n")
    while at < len(archive):
        size = int(archive[at + 48 : at + 58])
        yield archive[at + 60 : at + 60 + size]
        at += 60 + size + size % 2
