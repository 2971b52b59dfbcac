"""The first pass of an `opt` pipeline that breaks a function.

One run tells which passes change the IR. `-opt-bisect-limit` then gives the module after each of
those, to be checked against the one before. A binary search would miss a fault that a later pass
hides.
"""

from __future__ import annotations

import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache

from interp.analysis.code import reachable_functions
from interp.check import Pair
from interp.check.jobs.deciding import Checked, Culprit, Step, check_all
from interp.check.jobs.gathering import optimised
from interp.check.opt import command_words, run_raw
from interp.ir import Module, print_module
from semantics.errors import InputError
from semantics.models import parse_model

_OPT_SECONDS = 120
_RUNNING = re.compile(r"BISECT: running pass \((\d+)\) (.*?) on (.*)")
_CHANGED = ("*** IR Dump After ", "*** IR Deleted After ")
_UNSKIPPABLE = Step(0, "a pass that opt never skips", "[module]")


def first_bad_pass(whole: Checked, opt: str, jobs: int = 0) -> Culprit:
    """`whole` is the verdict on all that `opt` does to the function."""
    pipeline = _pipeline(opt, whole.pair.source_module)
    changes = dict(pipeline.changes(whole.pair))
    model, held = parse_model(whole.verdict.model), 0
    undecided: list[Step] = []
    with closing(check_all([*changes.values()], [model], [whole.options], jobs)) as rows:
        for step, (checked,) in zip(changes, rows, strict=True):
            if checked.verdict.verdict == "refuted":
                return Culprit(held, tuple(undecided), step, checked, pipeline.up_to(step))
            if checked.verdict.verdict == "holds":
                held += step is not _UNSKIPPABLE
            else:
                undecided.append(step)
    return Culprit(held, tuple(undecided))


@lru_cache(maxsize=1)
def _pipeline(opt: str, module: Module) -> _Pipeline:
    return _Pipeline(opt, module)


class _Pipeline:
    def __init__(self, opt: str, module: Module) -> None:
        self._opt, self._module = opt, module
        self._steps = [_UNSKIPPABLE, *_changing_steps(opt, module)]
        self._snapshots: dict[int, Module] = {}

    def changes(self, whole: Pair) -> Iterator[tuple[Step, Pair]]:
        reached = {each.name for each in reachable_functions(self._module, whole.source)}
        name, before = whole.source.name, self._module
        for step in self._steps:
            if step.function in self._module.functions and step.function not in reached:
                continue
            after = self._after(step)
            if name not in after.functions or not after.functions[name].blocks:
                return
            yield (
                step,
                Pair(whole.name, before, before.functions[name], after, after.functions[name]),
            )
            before = replace(after, path="<before the pass>")

    def _after(self, step: Step) -> Module:
        if step.number not in self._snapshots:
            made = optimised(self._module, self.up_to(step))
            self._snapshots[step.number] = replace(made, path="<after the pass>")
        return self._snapshots[step.number]

    def up_to(self, step: Step) -> str:
        limit = [f"-opt-bisect-limit={step.number}", "-opt-bisect-verbose=0"]
        return shlex.join([*command_words(self._opt), *limit])


def _changing_steps(opt: str, module: Module) -> list[Step]:
    words = [*command_words(opt), "-opt-bisect-limit=-1", "-print-changed=quiet"]
    text = print_module(module).encode("utf-8", "surrogateescape")
    try:
        done = run_raw(words, text, _OPT_SECONDS)
    except subprocess.TimeoutExpired:
        raise InputError(f"{words[0]} did not list its passes in {_OPT_SECONDS} s") from None
    last, changing = None, {}
    for line in done.stderr.decode("utf-8", "surrogateescape").split("\n"):
        if found := _RUNNING.fullmatch(line):
            last = Step(int(found[1]), found[2], found[3])
        elif last is not None and line.startswith(_CHANGED):
            changing[last.number] = last
    if done.returncode or last is None:
        raise InputError(
            f"{words[0]} named no pass: finding the first bad one needs LLVM's opt, or a command "
            "that takes its -opt-bisect-limit and -print-changed"
        )
    return list(changing.values())
