"""The module after each pass that changed it, from one run of `opt`."""

from __future__ import annotations

import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from interp.analysis.code import reachable_functions
from interp.check.opt import OptError, OptHung, OptUnreadable, command_words, run_raw
from interp.check.verdict import Pair, Step
from interp.ir import Module, ParseError, parse_module, print_module

_RUNNING = re.compile(r"BISECT: running pass \((\d+)\) (.*?) on (.*)")
_DUMP = re.compile(r"\*\*\* IR Dump After (.*?) on (.*) \*\*\*")
_BANNER = re.compile(r"^(BISECT: .*|\*\*\* IR .*)\n", re.MULTILINE)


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
    words = [*command_words(opt), "-opt-bisect-limit=-1", "-print-changed=quiet"]
    words.append("-print-module-scope")
    if functions and not any("," in name for name in functions):
        words.append(f"-filter-print-funcs={','.join(functions)}")
    try:
        done = run_raw(words, print_module(module).encode("utf-8", "surrogateescape"), seconds)
    except subprocess.TimeoutExpired:
        raise OptHung(f"{words[0]} did not list its passes in {seconds:g} s") from None
    _, *parts = _BANNER.split(done.stderr.decode("utf-8", "surrogateescape").replace("\r\n", "\n"))
    found: list[Snapshot] = []
    running, number = None, 0
    for banner, text in zip(parts[::2], parts[1::2], strict=True):
        if match := _RUNNING.fullmatch(banner):
            running = Step(number := int(match[1]), match[2], match[3])
        elif match := _DUMP.fullmatch(banner):
            # opt does not number a pass that it never skips.
            found.append(Snapshot(running or Step(number, match[1], match[2]), text))
            running = None
    if done.returncode or not (found or running):
        raise OptError(
            f"{words[0]} named no pass: going pass by pass needs LLVM's opt, or a command that "
            "takes its -opt-bisect-limit and -print-changed"
        )
    return found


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
    return shlex.join([*command_words(opt), *limit])
