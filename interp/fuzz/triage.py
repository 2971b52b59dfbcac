"""From a shrunken failure to a finding: confirmed, with its pass, its cause and its evidence."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from interp.check import Pair
from interp.check.jobs.deciding import Checked, Culprit
from interp.check.jobs.passes import first_bad_pass
from interp.check.opt import llvm_program
from interp.check.pairs import as_read_for
from interp.fuzz.bug_report import crash_report, miscompilation_report
from interp.fuzz.edits import operation
from interp.fuzz.native import native_evidence
from interp.fuzz.oracle import Oracle, ProgramFailure, cause_of_edit, traits_of
from interp.fuzz.plan import CampaignPlan
from interp.ir import Module
from interp.rewrites.causes import on_input, with_cause
from interp.rewrites.pairing import isolate, subject
from semantics.errors import InputError, Unsupported
from semantics.models import parse_model


def triaged(
    oracle: Oracle, plan: CampaignPlan, failure: ProgramFailure, program: Module
) -> ProgramFailure | None:
    """None if it does not fail again, alone and as its file will have it, or if each pass holds."""
    if not failure.models:
        # A hang has been waited for often enough by now.
        again = failure if failure.kind == "hang" else oracle.still_fails(failure, program)
        if again is None or plan.opt is None:
            return again
        return replace(again, report=crash_report(plan, again.summary, program))
    if (confirmed := oracle.confirmed(failure, program)) is None:
        return None
    failure, whole = confirmed
    if plan.opt is None:
        return failure
    culprit = _culprit(whole, plan.opt) if llvm_program(plan.opt) else None
    if culprit and culprit.step is None:
        if culprit.held and not culprit.undecided:
            return None
        culprit = None
    step = culprit.checked if culprit and culprit.checked else whole
    model = parse_model(whole.verdict.model)
    cause = with_cause(step, model).verdict.cause or failure.cause
    name = culprit.step.name if culprit and culprit.step else ""
    assert step.verdict.counterexample is not None
    edit = cause_of_edit(step.pair.source, step.pair.target, operation)
    look = f"{step.verdict.counterexample.kind}: {edit}"
    classes = "+".join(failure.classes)
    native = native_evidence(whole, plan)
    return replace(
        failure,
        key=f"{model.name}: {cause or f'{look}: {classes}'}",
        culprit=name,
        cause=cause,
        traits=traits_of(program, failure.edit),
        native=native.summary,
        shows=native.shows,
        report=miscompilation_report(plan, whole, culprit, native.summary),
    )


def _culprit(whole: Checked, opt: str) -> Culprit | None:
    """Some pass must go wrong on the same input as the pipeline, which is quick to ask."""
    assert whole.verdict.counterexample is not None
    both, found = whole.pair.source_module, None
    with suppress(InputError, Unsupported):
        source, target = isolate(both, whole.pair.source), isolate(both, whole.pair.target)
        source = as_read_for(source, target)
        alone = Pair("src", source, subject(source), target, subject(target))
        for options in (on_input(whole.options, whole.verdict.counterexample), whole.options):
            found = first_bad_pass(replace(whole, pair=alone, options=options), opt)
            if found.step is not None:
                break
    return found
