"""The example of a cause: a broken step made small, and the line of source that it came from."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from interp.check import CheckOptions
from interp.check.jobs.deciding import check_one
from interp.check.opt import command_words, run_raw
from interp.check.pipeline.steps import commands_for_pass, stopping_after
from interp.fuzz.oracle import Oracle, ProgramFailure
from interp.fuzz.plan import CampaignPlan, Setup
from interp.fuzz.shrinking import shrink
from interp.fuzz.transformers import transformer
from interp.ir import Module, parse_module, read_module
from interp.ir.debug_info import source_lines
from interp.rewrites.causes import KNOWN_CAUSES
from interp.rewrites.pairing import isolate, pair_in
from interp.survey.sources import Toolchain, ir_of
from interp.survey.tally import BrokenStep
from interp.survey.verdicts import edit_of, telling_inputs, what_changes
from semantics.errors import InputError, Unsupported
from semantics.models import DEFAULT_MODEL, Model

_CANDIDATES_PER_CALL = 16
_TRIES = 400
_KEYWORD = re.compile(r"\b(?:undef|poison)\b")


def shrink_step(
    step: BrokenStep, model: Model, is_new: bool, tools: Toolchain, options: CheckOptions
) -> str | None:
    """None if the pass does not go wrong in the same way on the function alone."""
    change, verdict = step.change, step.verdict
    inputs = tuple(dict.fromkeys(("values", *verdict.inputs.split("+"))))
    models = [DEFAULT_MODEL, model] if change.is_front_end else [model]
    names = tuple(each.name for each in models)
    known = ProgramFailure(
        "", "", "", "", "", 0, names, searched=inputs, input=verdict.assignment()
    )
    with suppress(InputError, Unsupported):
        pair = change.pair()
        # Alias metadata is long, so it is kept only where the pass needs it.
        programs = [
            isolate(pair.source_module, pair.source, with_tbaa=each) for each in (False, True)
        ]
        commands: Sequence[str | None] = [None]
        if not change.is_front_end:
            commands = commands_for_pass(tools.opt, change.step.name, tools.hang_after)
        # Sampling is much the quicker, where it is enough.
        for solver, program, opt in product((False, True), programs, commands):
            plan = CampaignPlan(
                None if opt else "", opt, inputs=inputs, solver=solver, hang_after=tools.hang_after
            )
            quick = replace(plan.check_options(), settings=options.settings)
            transform = transformer(Setup(plan)) if opt else list
            oracle = _SameCause(transform, models, quick, compares=change.is_front_end)
            oracle.step, oracle.keywords = step, set(_KEYWORD.findall("".join(change.texts())))
            oracle.today = Oracle(transform, [DEFAULT_MODEL], quick) if is_new and opt else None
            if failure := oracle.still_fails(known, program):
                text = shrink(oracle, failure, _CANDIDATES_PER_CALL, _TRIES).reproducer
                return text if _shows(text, step, model, is_new, options) else None
    return None


class _SameCause(Oracle):
    """Shrinking must not slip to another class of input, to another kind of difference in the front
    end, or from what a model newly breaks to what is broken today.
    """

    step: BrokenStep
    keywords: set[str]  # of `undef` and `poison`, those that the step has as constants
    today: Oracle | None

    def failures_like(
        self, old: ProgramFailure, programs: Sequence[Module]
    ) -> Iterator[ProgramFailure | None]:
        for program, found in zip(programs, super().failures_like(old, programs), strict=True):
            yield found if found and self._is_alike(found, program) else None

    def _is_alike(self, found: ProgramFailure, program: Module) -> bool:
        change, verdict = self.step.change, self.step.verdict
        if telling_inputs("+".join(found.classes)) != telling_inputs(verdict.inputs):
            return False
        if not self.keywords.issuperset(_KEYWORD.findall(found.reproducer)):
            return False
        if change.is_front_end:
            return what_changes(found.kind) == verdict.edit
        as_today = replace(found, models=(DEFAULT_MODEL.name,))
        return not (self.today and self.today.still_fails(as_today, program))


def _shows(text: str, step: BrokenStep, model: Model, is_new: bool, options: CheckOptions) -> bool:
    module = parse_module(text)
    if step.change.is_front_end:
        module.functions["tgt"] = module.functions["src"]
    elif is_new and check_one(pair_in(module, ""), DEFAULT_MODEL, options).verdict != "holds":
        return False
    verdict = check_one(pair := pair_in(module, ""), model, options)
    found, inputs = verdict.counterexample, telling_inputs(step.verdict.inputs)
    if found is None or telling_inputs("+".join(found.classes)) != inputs:
        return False
    is_named = step.change.is_front_end or step.verdict.edit in KNOWN_CAUSES
    return not is_named or edit_of(pair, model, options, verdict) == step.verdict.edit


def locate(step: BrokenStep, tools: Toolchain) -> str:
    """FILE:LINE of the instruction to blame, or else of its function.

    Line tables would make every dump three times as dear, so the pipeline is run once more with
    them, as far as the step.
    """
    change, verdict = step.change, step.verdict
    with suppress(InputError, subprocess.TimeoutExpired):
        text, _ = ir_of(change.file, tools, with_lines=True)
        if not change.is_front_end:
            last = replace(change.step, number=change.step.number - (not verdict.blames_target))
            words = command_words(stopping_after(tools.opt, last))
            printed = run_raw(words, text.encode("utf-8", "surrogateescape"), tools.hang_after)
            text = printed.stdout.decode("utf-8", "surrogateescape")
        module = parse_module(text, lazy=True)
        if function := module.functions.get(change.function):
            at = verdict.position
            blamed = list(function.instructions())[at : at + 1] if at is not None else []
            for attached in (*(each.metadata for each in blamed), function.metadata):
                for line in source_lines(module, attached.get("dbg")):
                    return f"{line.file}:{line.line}"
        if change.file.is_ir and (
            function := read_module(change.file.path).functions.get(change.function)
        ):
            instructions = list(function.instructions())
            is_as_read = change.is_front_end and verdict.position is not None
            span = instructions[verdict.position or 0].span if is_as_read else function.span
            return f"{change.file.path}:{span.line}"
    return change.file.path
