"""The example of a cause: a broken step made small, and the line of source that it came from."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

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
from interp.survey.verdicts import edit_of
from semantics.errors import InputError, Unsupported
from semantics.models import DEFAULT_MODEL, Model

_CANDIDATES_PER_CALL = 16
_TRIES = 400


def shrink_step(
    step: BrokenStep, model: Model, is_new: bool, tools: Toolchain, options: CheckOptions
) -> str | None:
    """None if the pass does not go wrong in the same way on the function alone."""
    change, inputs = step.change, tuple(dict.fromkeys(("values", *step.verdict.inputs.split("+"))))
    with suppress(InputError, Unsupported):
        pair = change.pair()
        program = isolate(pair.source_module, pair.source)
        commands: Sequence[str | None] = [None]
        if not change.is_front_end:
            commands = commands_for_pass(tools.opt, change.step.name, tools.hang_after)
        for opt in commands:
            for oracle in _oracles(opt, model, inputs, is_new, tools, options):
                results = oracle.results([program], [inputs])[0]
                for failure in (f for f in results.failures if f.models[-1:] == (model.name,)):
                    text = shrink(oracle, failure, _CANDIDATES_PER_CALL, _TRIES).reproducer
                    return text if _shows(text, step, model, is_new, options) else None
    return None


def _oracles(
    opt: str | None,
    model: Model,
    inputs: tuple[str, ...],
    is_new: bool,
    tools: Toolchain,
    options: CheckOptions,
) -> Iterator[Oracle]:
    """One that only samples is much the quicker, where it is enough."""
    for solver in (False, True):
        plan = CampaignPlan(
            None if opt else "", opt, inputs=inputs, solver=solver, hang_after=tools.hang_after
        )
        quick = replace(plan.check_options(), settings=options.settings)
        if opt is None:
            yield _SameKind(list, [DEFAULT_MODEL, model], quick, compares=True)
            continue
        transform = transformer(Setup(plan))
        oracle = _OnlyNew(transform, [model], quick)
        oracle.today = Oracle(transform, [DEFAULT_MODEL], quick) if is_new else None
        yield oracle


class _SameKind(Oracle):
    """Shrinking must not slip to another kind of difference."""

    def failures_like(
        self, old: ProgramFailure, programs: Sequence[Module]
    ) -> Iterator[ProgramFailure | None]:
        for found in super().failures_like(old, programs):
            yield found if found and found.kind == old.kind else None


class _OnlyNew(Oracle):
    """Shrinking must not slip from what a model newly breaks to what is broken today."""

    today: Oracle | None

    def failures_like(
        self, old: ProgramFailure, programs: Sequence[Module]
    ) -> Iterator[ProgramFailure | None]:
        for program, found in zip(programs, super().failures_like(old, programs), strict=True):
            as_today = found and replace(found, models=(DEFAULT_MODEL.name,))
            is_old = as_today and self.today and self.today.still_fails(as_today, program)
            yield None if is_old else found


def _shows(text: str, step: BrokenStep, model: Model, is_new: bool, options: CheckOptions) -> bool:
    module = parse_module(text)
    if step.change.is_front_end:
        module.functions["tgt"] = module.functions["src"]
    elif is_new and check_one(pair_in(module, ""), DEFAULT_MODEL, options).verdict != "holds":
        return False
    verdict = check_one(pair := pair_in(module, ""), model, options)
    if not (found := verdict.counterexample) or "+".join(found.classes) != step.verdict.inputs:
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
