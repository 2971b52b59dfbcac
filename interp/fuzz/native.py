"""Whether a miscompilation shows in machine code: both sides run under the user's `lli`."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

from interp.analysis.code import reachable_globals
from interp.check import Pair, check_pair
from interp.check.calls import library
from interp.check.jobs.deciding import Checked
from interp.check.opt import command_words, llvm_program, run_raw
from interp.fuzz.plan import CampaignPlan
from interp.ir import (
    Aggregate,
    Block,
    CallSite,
    Expression,
    Function,
    GlobalRef,
    GlobalVariable,
    Instruction,
    Keyword,
    Local,
    Module,
    Number,
    Operand,
    String,
    parse_module,
    print_module,
    print_operand,
)
from interp.ir.downgrade import downgraded
from interp.ir.intrinsics import PATTERNS
from interp.rewrites.causes import on_input
from interp.rewrites.editing import Editor, intrinsic, result
from interp.rewrites.pairing import isolate, subject
from interp.run.inputs import parse_inputs
from interp.run.notation.syntax import Argument, Buffer, Pattern, Reference
from semantics.errors import InputError, Unsupported
from semantics.models import parse_model
from semantics.types import (
    I8,
    I32,
    I64,
    PTR,
    VOID,
    ArrayType,
    FloatType,
    IntType,
    StructType,
    Type,
    VectorType,
    member_types,
)

_MOST_BYTES = 1 << 12  # of one buffer
_DRIVER = "declare i64 @write(i32, ptr, i64)\ndefine i32 @main() {\n  ret i32 0\n}"


@dataclass(frozen=True, slots=True)
class Evidence:
    shows: bool | None  # None if it was not run
    summary: str


class _NotRun(Exception):
    """Why not."""


@dataclass(frozen=True, slots=True)
class _Seen:
    result: Operand | None
    memory: dict[str, bytes]


def native_evidence(checked: Checked, plan: CampaignPlan) -> Evidence:
    """It shows if the source's machine code does what the source may, and the target's does not."""
    try:
        experiment = _Experiment(checked, lli := _lli(plan), plan.hang_after)
        source = experiment.run(checked.pair.source)
        if isinstance(source, str) or experiment.verdict_on(source) != "holds":
            raise _NotRun("the source's own machine code does not give what the source should")
        target = experiment.run(checked.pair.target)
    except (_NotRun, InputError, Unsupported) as why:
        return Evidence(None, f"not run: {why}")
    gives = experiment.described(source, target)
    if isinstance(target, str):
        return Evidence(
            True, f"shows under {lli}: the source gives {gives}, and the target {target}"
        )
    if target == source or experiment.verdict_on(target) != "refuted":
        return Evidence(False, f"does not show under {lli} on this input")
    other = experiment.described(target, source)
    return Evidence(True, f"shows under {lli}: the source gives {gives}, and the target {other}")


def _lli(plan: CampaignPlan) -> str:
    """The one that was named, or else the one beside opt: `lli-19` for `opt-19`."""
    if plan.lli is not None:
        if not plan.lli:
            raise _NotRun("--lli is empty")
        return plan.lli
    folder, name = os.path.split(llvm_program(plan.opt or "") or "")
    twin = os.path.join(folder, re.sub(r"opt|clang(\+\+)?", "lli", name))
    if not name or not shutil.which(twin):
        raise _NotRun("there is no lli beside the command: name one with --lli")
    return twin


class _Experiment:
    def __init__(self, checked: Checked, lli: str, seconds: float) -> None:
        pair, example = checked.pair, checked.verdict.counterexample
        assert example is not None
        if example.classes != ("values",) or example.kind in ("call", "termination", "threads"):
            raise _NotRun("the difference is not in plain values")
        layout = pair.source_module.layout
        if layout.big_endian != (sys.byteorder == "big") or layout.pointer_bits() != 64:
            raise _NotRun("the data layout is not this machine's")
        self._checked, self._lli, self._seconds = checked, lli, seconds
        self._options = on_input(checked.options, example)
        self._module = _with_stubs(pair.source_module)
        texts = [text for _, text in example.arguments]
        inputs = parse_inputs(pair.source_module, pair.source, texts, example.memory)
        self._arguments = inputs.threads[0]
        self._memory = {name: _bytes_of(each) for name, each in inputs.buffers.items()}

    def run(self, function: Function) -> _Seen | str:
        """What it gave, or else how it died."""
        text = downgraded(print_module(self._program(function)), lambda _: False)
        words = [*command_words(self._lli), "-O0"]
        try:
            done = run_raw(words, text.encode("utf-8", "surrogateescape"), self._seconds)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _NotRun(
                f"{words[0]}: {getattr(error, 'strerror', 'it did not finish')}"
            ) from None
        started, printed = done.stdout[:1], iter(done.stdout[1:])
        if done.returncode and not started:
            raise _NotRun(f"{words[0]} cannot compile it")
        if done.returncode:
            return f"dies of signal {abs(done.returncode)}"
        value = None if function.result_type is VOID else _read(function.result_type, printed)
        return _Seen(value, {n: _take(printed, len(data)) for n, data in self._memory.items()})

    def _program(self, function: Function) -> Module:
        """`main` writes a byte, makes the call, and writes the result and each buffer."""
        own = isolate(self._checked.pair.source_module, function)
        program, driver = _with_stubs(own), parse_module(_DRIVER)
        if not driver.functions.keys().isdisjoint([*program.functions, *program.variables]):
            raise _NotRun("it uses a name that the driver needs")
        program.functions |= driver.functions
        program.triple = ""
        for name, variable in program.variables.items():
            if variable.initializer is None:
                zeros = Keyword(variable.value_type, "zeroinitializer")
                program.variables[name] = replace(variable, initializer=zeros, thread_local="")
        for name, data in self._memory.items():
            type, label = ArrayType(len(data), I8), _label(name)
            program.variables[label] = GlobalVariable(label, type, String(type, data), align=4096)
        editor = Editor(program.functions["main"], program)
        end, callee = editor.all("ret")[0], subject(own)
        slot = editor.emit(end, "slot", "alloca", PTR)
        editor.definitions[slot.name].element_type = ArrayType(64, I64)

        def call(function: Function, *arguments: Operand) -> Instruction:
            attributes = [dict(each.attributes) for each in function.parameters]
            site = CallSite(GlobalRef(PTR, function.name), function.signature, attributes)
            site.convention, type = function.convention, function.result_type
            name = None if type is VOID else editor.fresh("result")
            editor.insert(made := Instruction("call", type, [*arguments], name, call=site), end)
            return made

        def write(pointer: Operand, size: int) -> None:
            call(program.functions["write"], Number(I32, 1), pointer, Number(I64, size))

        write(slot, 1)
        made = call(callee, *map(_constant, self._arguments, callee.signature.params))
        for leaf in _leaves(editor, end, result(made)) if made.name else ():
            size = _size(leaf.type)
            bits = editor.cast(end, "bits", leaf, IntType(editor.layout.bits(leaf.type)))
            wide = editor.emit(end, "wide", "zext", IntType(8 * size + 8), bits)
            editor.store(end, wide, slot, 1)
            write(slot, size)
        for name, data in self._memory.items():
            write(GlobalRef(PTR, _label(name)), len(data))
        return program

    def verdict_on(self, seen: _Seen) -> str:
        """On a function that does just what was seen, as the source's target."""
        source = self._checked.pair.source
        end = Instruction("ret", operands=[seen.result] if seen.result else [])
        twin = replace(source, name="tgt", blocks=[Block("entry", [end])], result_attributes={})
        module = replace(self._module, functions=self._module.functions | {"tgt": twin})
        editor = Editor(twin, module)
        starts: dict[str, tuple[Operand, int]] = {
            name: (GlobalRef(PTR, name[1:]), 0) for name in self._memory if name[0] == "@"
        }
        for parameter, argument in zip(source.parameters, self._arguments, strict=True):
            if isinstance(argument, Reference):
                starts.setdefault(argument.name, (Local(PTR, parameter.name), argument.offset))
        for name, (pointer, offset) in starts.items():
            both = zip(self._memory.get(name, b""), seen.memory.get(name, b""), strict=True)
            for at, (old, new) in enumerate(both):
                if old != new:
                    step = Number(I64, (at - offset) % 2**64)
                    place = editor.emit(end, "place", "getelementptr", PTR, pointer, step)
                    editor.definitions[place.name].element_type = I8
                    editor.store(end, Number(I8, new), place, 1)
        model = parse_model(self._checked.verdict.model)
        return check_pair(Pair("src", module, source, module, twin), model, self._options).verdict

    def described(self, seen: _Seen, other: _Seen | str) -> str:
        parts = [print_operand(seen.result)] if seen.result else []
        for name, data in seen.memory.items():
            if not isinstance(other, str) and data != other.memory[name]:
                parts.append(f"{name}=[{data.hex(' ')}]")
        return " and ".join(parts) or "void"


def _with_stubs(module: Module) -> Module:
    """Nothing outside the function may run, so an unknown callee without a result does nothing."""
    functions = dict(module.functions)
    for function in module.definitions().values():
        for each in (each for each in function.instructions() if each.call):
            assert each.call is not None
            is_direct = isinstance(each.call.callee, GlobalRef)
            if not is_direct or intrinsic(each) and f"llvm.{intrinsic(each)}" not in PATTERNS:
                raise _NotRun("it calls what may not be safe to run")
    for name in reachable_globals(module, module.definitions().values()):
        callee = module.functions.get(name)
        if callee and not callee.blocks and not name.startswith("llvm."):
            if callee.result_type is not VOID or name in library.declarations():
                raise _NotRun("it calls a function without a body")
            functions[name] = replace(callee, blocks=[Block("stub", [Instruction("ret")])])
    return replace(module, functions=functions, variables=dict(module.variables))


def _label(buffer: str) -> str:
    return buffer[1:] if buffer[0] == "@" else f"buffer.{buffer}"


def _bytes_of(buffer: Buffer) -> bytes:
    plain = [run for run in buffer.runs if isinstance(run.content, Pattern) and not run.fragment]
    if plain != buffer.runs or buffer.size > _MOST_BYTES or "freed" in buffer.flags:
        raise _NotRun("the input's memory is not a few plain bytes")
    return b"".join(
        run.content.ones.to_bytes(run.size, sys.byteorder) * run.repeats
        for run in plain
        if isinstance(run.content, Pattern)
    )


def _constant(argument: Argument, type: Type) -> Operand:
    if isinstance(argument, Operand):
        return argument
    if isinstance(argument, tuple):
        return Aggregate(type, tuple(map(_constant, argument, member_types(type))))
    if isinstance(argument, Pattern) and isinstance(type, IntType | FloatType):
        return Number(type, argument.ones)
    if isinstance(argument, Reference) and type is PTR:
        operands = [GlobalRef(PTR, _label(argument.name)), Number(I64, argument.offset % 2**64)]
        return Expression(PTR, Instruction("getelementptr", PTR, operands, element_type=I8))
    raise _NotRun("an argument is not a plain value")


def _leaves(editor: Editor, before: Instruction, value: Local) -> Iterator[Local]:
    type = value.type
    if not isinstance(type, StructType | ArrayType | VectorType):
        yield value
        return
    for index, member in enumerate(member_types(type)):
        if isinstance(type, VectorType):
            part = editor.emit(before, "lane", "extractelement", member, value, Number(I32, index))
        else:
            part = editor.emit(before, "field", "extractvalue", member, value)
            editor.definitions[part.name].indices = (index,)
        yield from _leaves(editor, before, part)


def _size(type: Type) -> int:
    if not isinstance(type, IntType | FloatType) or type.bits > 1024:
        raise _NotRun("the result is not a plain value")
    return -(-type.bits // 8)


def _take(printed: Iterator[int], count: int) -> bytes:
    data = bytes(byte for _, byte in zip(range(count), printed, strict=False))
    if len(data) < count:
        raise _NotRun("the program's output is cut short")
    return data


def _read(type: Type, printed: Iterator[int]) -> Operand:
    if isinstance(type, StructType | ArrayType | VectorType):
        return Aggregate(type, tuple(_read(member, printed) for member in member_types(type)))
    return Number(type, int.from_bytes(_take(printed, _size(type)), "little"))
