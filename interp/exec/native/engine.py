"""LLVM text to machine code in this process. Nothing else imports llvmlite."""

from __future__ import annotations

import re
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_uint64
from functools import cache
from importlib.resources import files
from itertools import count
from string import Template

from llvmlite import binding as llvm

from interp.exec import arena, choices, table, tags
from interp.exec.native import formats, tracker
from interp.exec.origins import links
from interp.machine.allocating import OVERHEAD
from memory import planes

UNIT = "unit"  # the function that `Engine.compile` looks for
_IN_WORDS = {
    table: """MASK NEXT_NUMBER LIVE_ROWS CURSOR END SPARE COMPARED_BITS PLANES STRIDE WATCHED_TAGS
        WANTED TRACKER TRACKER_END TRACKED TAGS ORIGINS SOUGHT FREE_LISTS HEADER ROW
        NUMBER BASE SIZE READABLE WRITABLE BLOCK""",
    tracker: """OF START CAN_READ CAN_WRITE MAP MAP_END AT_DEPTH TAG OUTER KIND LOW HIGH LOGGED
        PARAMETER POINTER LOG RECORD""",
    tags: "NEXT_INDEX INDEX_END",
}
_RUNTIME_CALL = re.compile(r"@(?!llvm\.|unit\()(\w+)")


class Engine:
    """Its code lasts as long as it does."""

    def __init__(self) -> None:
        self._runtime, self.addresses = _runtime()
        signature = CFUNCTYPE(None, c_uint64, c_uint64, c_uint64)
        self.enter: Callable[[int, int, int], None] = signature(self.addresses["enter"])
        self._context = llvm.create_context()
        self._engines: dict[bool, llvm.ExecutionEngine] = {}
        self._serials = count()

    def compile(self, text: str, optimises: bool) -> int:
        """The address of the function `UNIT`, which may call those of runtime.ll."""
        text = _RUNTIME_CALL.sub(lambda m: f"inttoptr (i64 {self.addresses[m[1]]} to ptr)", text)
        name = f"{UNIT}{next(self._serials)}"
        module = llvm.parse_assembly(text.replace(f"@{UNIT}(", f"@{name}(", 1), self._context)
        module.verify()
        if optimises:
            passes = llvm.create_new_module_pass_manager()
            passes.add_instruction_combine_pass()
            _run(passes, module)
        if (engine := self._engines.get(optimises)) is None:
            engine = llvm.create_mcjit_compiler(module, _target(optimises))
            self._engines[optimises] = engine
        else:
            engine.add_module(module)
        engine.finalize_object()
        address: int = engine.get_function_address(name)
        engine.remove_module(module)
        module.close()
        return address

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()
        self._context.close()


def _run(passes: llvm.ModulePassManager, module: llvm.ModuleRef) -> None:
    options = llvm.create_pipeline_tuning_options(1)
    passes.run(module, llvm.create_pass_builder(_target(optimises=True), options))


def _target(optimises: bool) -> llvm.TargetMachine:
    target, features = llvm.Target.from_triple(llvm.get_process_triple()), _features()
    return target.create_target_machine(
        llvm.get_host_cpu_name(), features, opt=int(optimises), jit=True
    )


@cache
def _features() -> str:
    return str(llvm.get_host_cpu_features().flatten())


@cache
def _runtime() -> tuple[llvm.ExecutionEngine, dict[str, int]]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    source = "".join(
        files(__package__).joinpath(f"{n}.ll").read_text()
        for n in ("runtime", "tracker", "origins")
    )
    module = llvm.parse_assembly(Template(source).substitute(_constants()), llvm.create_context())
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    _run(passes, module)
    engine = llvm.create_mcjit_compiler(module, _target(optimises=True))
    engine.finalize_object()
    names = re.findall(r"^define (?!internal).*?@(\w+)", source, re.MULTILINE)
    return engine, {name: engine.get_function_address(name) for name in names}


def _constants() -> dict[str, object]:
    return {
        **vars(planes),
        **vars(arena),
        **vars(choices),
        **vars(table),
        **vars(tags),
        **vars(links),
        **vars(tracker),
        **{
            name: arena.WORD * getattr(module, name)
            for module, names in _IN_WORDS.items()
            for name in names.split()
        },
        "FORMAT_BYTES": formats.FORMAT_BYTES,
        "OVERHEAD": OVERHEAD,
        "HALF_GRANULE": arena.GRANULE // 2,
        "SIZE_CLASS_SHIFT": 8 * (table.SIZE_CLASS - table.STATUS),
    }
