"""The module after each pass that changed it, from one run of `opt`."""

from __future__ import annotations

import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from tempfile import TemporaryFile

from interp.analysis.code import reachable_functions
from interp.check.opt import (
    OptCrashed,
    OptError,
    OptUnreadable,
    command_words,
    run_raw,
    stream,
    text_for,
    with_llvm_options,
)
from interp.check.verdict import Pair, Step
from interp.ir import Module, ParseError, parse_module

_RUNNING = re.compile(r"BISECT: running pass \((\d+)\) (.*?) on (.*)")
_DUMP = re.compile(r"\*\*\* IR Dump After (.*?) on (.*) \*\*\*")
_BEFORE_BANNER = re.compile(r"\n(?=BISECT: |\*\*\* IR )")
_PIPELINE = re.compile(r"--?(O[0-3sz]|(?:p|passes)(=.*)?)")
_PASS = re.compile(r"([\w-]+)(?:<[^<>]*>)?(?![\w<(-])")
_OUTPUT = "output"
_NAMED_NONE = (
    "named no pass: going pass by pass needs LLVM's opt, or a command that takes its "
    "-opt-bisect-limit and -print-changed"
)

START = Step(0, "", "[module]")


@dataclass(frozen=True)
class Snapshot:
    step: Step
    text: str

    @cached_property
    def module(self) -> Module:
        try:
            return parse_module(self.text, "<after the pass>", salvage=True)
        except ParseError as error:
            raise OptUnreadable(f"{self.step.name} left what is not valid IR", str(error)) from None


def snapshots_of(
    opt: str, module: Module, seconds: float | None, functions: Sequence[str] = ()
) -> list[Snapshot]:
    """With `functions`, a pass that runs on another function gives no snapshot."""
    printed = stream_snapshots(opt, text_for(opt, module, seconds), seconds, functions)
    return [each for each in printed if each.step is not START]


def stream_snapshots(
    opt: str, text: str, seconds: float | None, functions: Sequence[str] = ()
) -> Iterator[Snapshot]:
    """As opt prints them, since a large module's would not fit in memory. The first is `START`.

    A pass that deletes its loop gets no dump, so it takes the next that is made before a pass.
    """
    options = ["-opt-bisect-limit=-1", "-print-changed"]
    options += ["-print-before-changed", "-print-module-scope"]
    if functions and not any("," in name for name in functions):
        options.append(f"-filter-print-funcs={','.join(functions)}")
    words = with_llvm_options(opt, *options)
    running, last, undumped = None, None, dict[str, Step]()
    try:
        for banner, printed in _sections(words, text, seconds):
            if match := _RUNNING.fullmatch(banner):
                running = last = Step(int(match[1]), match[2], match[3])
            elif banner == "*** IR Dump At Start ***":
                yield Snapshot(START, printed)
            elif banner == _OUTPUT or banner.startswith("*** IR Dump Before "):
                yield from (Snapshot(each, printed) for each in undumped.values() if printed)
                undumped.clear()
            else:
                if banner.endswith(" invalidated ***") and running:
                    undumped[running.function] = running
                elif (match := _DUMP.fullmatch(banner)) and printed.startswith("; ModuleID"):
                    # opt does not number a pass that it never skips.
                    number = last.number if last else 0
                    yield Snapshot(running or Step(number, match[1], match[2]), printed)
                running = None
    except OptCrashed as error:
        if last is not None:
            raise OptCrashed(f"{error.message}, at {last.name} on {last.unit}") from None
        raise OptCrashed(f"{error.message}, and {_NAMED_NONE}", error.complaint) from None
    if last is None:
        raise OptError(f"{words[0]} {_NAMED_NONE}")


def _sections(words: list[str], text: str, seconds: float | None) -> Iterator[tuple[str, str]]:
    """Each banner on standard error with what follows it, and then the output."""
    rest = ""
    with TemporaryFile() as output:
        try:
            for lines in stream(words, text.encode("utf-8", "surrogateescape"), output, seconds):
                rest += _decoded(lines)
                if b"*** IR " in lines:
                    *whole, rest = _BEFORE_BANNER.split(rest)
                    yield from map(_section, whole)
        except OptCrashed:
            *done, cut_short = map(_section, _BEFORE_BANNER.split(rest))
            yield from (*done, (cut_short[0], ""))
            raise
        yield from map(_section, _BEFORE_BANNER.split(rest))
        output.seek(0)
        yield _OUTPUT, _decoded(output.read())


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape").replace("\r\n", "\n")


def _section(text: str) -> tuple[str, str]:
    banner, _, printed = text.partition("\n")
    return banner, printed + "\n" * bool(printed)


def changes(
    source: Module, name: str, snapshots: Sequence[Snapshot], label: str = ""
) -> Iterator[tuple[Step, Pair]]:
    """A function before and after each pass that ran on it or on one that it calls.

    Each target is the next pair's source. They end where a pass deletes the function.
    """
    before = source
    reached = {each.name for each in reachable_functions(source, source.functions[name])}
    for snapshot in snapshots:
        if snapshot.step.function in before.functions and snapshot.step.function not in reached:
            continue
        after = snapshot.module
        if name not in after.definitions():
            return
        function = after.functions[name]
        yield snapshot.step, Pair(label or name, before, before.functions[name], after, function)
        before = replace(after, path="<before the pass>")
        reached = {each.name for each in reachable_functions(after, function)}


def stopping_after(opt: str, step: Step) -> str:
    """The command that runs no pass after this one, except those that opt never skips."""
    limit = [f"-opt-bisect-limit={step.number}", "-opt-bisect-verbose=0"]
    return shlex.join(with_llvm_options(opt, *limit))


def commands_for_pass(opt: str, name: str, seconds: float | None) -> list[str]:
    """Those that run this pass alone, with each set of parameters that the pipeline gives it."""
    words, others = command_words(opt), []
    try:
        listed = run_raw([*words, "-print-pipeline-passes"], b"", seconds).stdout
    except subprocess.TimeoutExpired:
        return []
    rest = iter(words)
    for word in rest:
        if not (found := _PIPELINE.fullmatch(word)):
            others.append(word)
        elif found[1] in ("p", "passes"):
            next(rest, None)
    # Before LLVM 22, a step has the name of its pass's class.
    names = name, name.removesuffix("Pass").lower()
    passes = _PASS.finditer(listed.decode(errors="replace"))
    own = (each[0] for each in passes if each[1] in names or each[1].replace("-", "") in names)
    return [shlex.join([*others, f"-passes={each}"]) for each in dict.fromkeys(own)]
