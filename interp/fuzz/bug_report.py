"""A finding as Markdown, to be pasted into LLVM's tracker."""

from __future__ import annotations

import re
import subprocess
from contextlib import suppress
from functools import cache

from interp.check.jobs.deciding import Checked, Culprit, check_one
from interp.check.opt import is_llvm_opt, llvm_program, run_opt, run_raw, text_for
from interp.check.pairs import as_read_for
from interp.check.pipeline.steps import commands_for_pass
from interp.check.verdict import CheckOptions, Counterexample
from interp.fuzz.plan import CampaignPlan
from interp.ir import Module, print_function
from interp.rewrites.pairing import isolate, join, pair_in, subject
from semantics.errors import InputError, Unsupported
from semantics.models import parse_model


def crash_report(plan: CampaignPlan, summary: str, program: Module) -> str:
    assert plan.opt is not None
    return _paragraphs(f"# {summary}", *_given(plan, plan.opt, program))


def miscompilation_report(
    plan: CampaignPlan, whole: Checked, culprit: Culprit | None, native: str
) -> str:
    """It is about the pass alone, if that alone goes wrong on what it was given."""
    assert plan.opt is not None
    command, checked = (culprit and _alone(plan, culprit, whole.options)) or (plan.opt, whole)
    pair, example = checked.pair, checked.verdict.counterexample
    assert example is not None
    source, target = (isolate(pair.source_module, each) for each in (pair.source, pair.target))
    name = f"[{culprit.step.name.removesuffix('Pass')}] " if culprit and culprit.step else ""
    pipeline = "" if checked is whole else f"For all of {_code(plan.opt)}, on the reproducer. "
    return _paragraphs(
        f"# {name}Miscompilation: {example.headline}",
        *_given(plan, command, source),
        "The function becomes:",
        _fenced(print_function(subject(target), target), "llvm"),
        "That is no refinement of it:",
        _fenced("\n".join(_example_lines(example))),
        f"{pipeline}Machine code: {native}.",
        f"Found by llpoison, under its model {_code(checked.verdict.model)}.",
    )


def _alone(
    plan: CampaignPlan, culprit: Culprit, options: CheckOptions
) -> tuple[str, Checked] | None:
    step, opt = culprit.checked, plan.opt or ""
    if step is None or culprit.step is None or not is_llvm_opt(opt):
        return None
    with suppress(InputError, Unsupported):
        source = isolate(step.pair.source_module, step.pair.source)
        for command in commands_for_pass(opt, culprit.step.name, plan.hang_after):
            made = run_opt(command, source, plan.hang_after)
            both = join(as_read_for(source, made), isolate(made, made.functions["src"]))
            verdict = check_one(
                pair := pair_in(both, "src"), parse_model(step.verdict.model), options
            )
            if verdict.verdict == "refuted":
                return command, Checked(pair, options, verdict)
    return None


def _given(plan: CampaignPlan, command: str, program: Module) -> tuple[str, ...]:
    version = _version(llvm_program(command), plan.hang_after)
    return (
        f"With {version or 'this command'}, and this on standard input:",
        _fenced(command, "sh"),
        _fenced(text_for(command, program, plan.hang_after), "llvm"),
    )


@cache
def _version(program: str | None, seconds: float) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        printed = run_raw([program, "--version"], b"", seconds).stdout if program else b""
        if found := re.search(rb"(?:LLVM|clang) version [\w.+-]+", printed):
            return found[0].decode()
    return ""


def _example_lines(example: Counterexample) -> list[str]:
    lines = [f"input   {name} = {text}" for name, text in example.arguments]
    lines += [f"input   {text}" for text in example.memory]
    lines += [f"where   {text}" for text in example.answers]
    for each in example.differences:
        lines += [f"source  {each.label}: {each.source}", f"target  {each.label}: {each.target}"]
    return lines + [f"; {each.instruction}: {each.text}" for each in example.blame if each.text]


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, space = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}"


def _fenced(text: str, language: str = "") -> str:
    return f"{_ticks(text, 3)}{language}\n{text.strip()}\n{_ticks(text, 3)}"


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(parts) + "\n"
