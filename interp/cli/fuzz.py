"""`llpoison fuzz`."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from interp.check.jobs.baseline import Baseline
from interp.check.verdict import CLASSES
from interp.cli import FOUND, UNDECIDED
from interp.cli.options import (
    Amount,
    Decorator,
    Duration,
    html_option,
    jobs_options,
    json_option,
    models_option,
    write_page,
)
from interp.fuzz.campaign import StopCondition, run_campaign
from interp.fuzz.folder import Campaign, Finding, open_folder, read_campaign
from interp.fuzz.plan import OPT_WORK, CampaignPlan
from interp.fuzz.preparing import open_campaign, prepare
from interp.fuzz.recording import is_in_baseline
from interp.machine.settings import MOST_THREADS, PROVENANCE_MODES, TARGETS
from interp.pool import Jobs
from interp.pool.cluster import ClusterGone
from interp.report import fuzz as report
from interp.report.text import count, harmless
from interp.rewrites.loading import rewrite_file

_DEFAULT_PROGRAMS = 1000
_DEFAULTS = {each.name: each.default for each in fields(CampaignPlan)}


def _planned(flag: str, **more: Any) -> Decorator:
    """An option that sets the field of `CampaignPlan` with its name."""
    default = _DEFAULTS[flag.removeprefix("--").replace("-", "_")]
    return click.option(flag, default=default, show_default=True, **more)


@click.command("fuzz")
@_planned("--rewrite", metavar="NAME", help="Built in, FILE.py:FUNCTION or MODULE:FUNCTION.")
@_planned("--opt", metavar="COMMAND", help="Reads IR and writes IR. It runs without a shell.")
@click.option("--list", "lists", is_flag=True, help="List the built-in rewrites.")
@models_option()
@click.option("--programs", type=Amount(), help=f"How many.  [default: {_DEFAULT_PROGRAMS}]")
@click.option("--time", "seconds", type=Duration(), help="How long, as in 90s, 10m or 8h.")
@click.option("--max-findings", type=Amount(), help="Stop at this many distinct findings.")
@_planned("--seed", type=int, metavar="N", help="A seed gives the same findings for any --jobs.")
@_planned("--corpus", metavar="DIR", help="Mutate the .ll files here, and generate nothing.")
@click.option("--run-lines", is_flag=True, help="Take opt's options from the corpus's one file.")
@click.option(
    "--baseline", metavar="FILE", help="Fail only on what is not recorded here, or record it."
)
@click.option("--out", metavar="DIR", help="The campaign's folder.  [default: llpoison-fuzz/N]")
@click.option("--resume", metavar="DIR", help="Go on with the campaign in this folder.")
@click.option("--report", "shown", metavar="DIR", help="Show this campaign, and run nothing.")
@jobs_options
@click.option("--inputs", metavar="CLASS,...", help=f"Of {', '.join(CLASSES)}.  [default: all]")
@_planned("--every-class", is_flag=True, help="On each program. Most otherwise get three of five.")
@_planned("--provenance", type=click.Choice(PROVENANCE_MODES), help="As for check.")
@_planned("--target", type=click.Choice(TARGETS), help="As for check.")
@_planned("--threads", type=Amount(most=MOST_THREADS), help="As for check.")
@_planned("--samples", type=Amount(most=1 << 20), help="Inputs to try on each program.")
@click.option(
    "--work",
    type=Amount(),
    help=f"The effort for one check.  [default: {_DEFAULTS['work']}, or {OPT_WORK} with --opt]",
)
@click.option(
    "--solver/--no-solver",
    default=None,
    help="Ask a solver what samples leave open.  [default: on, but for a built-in rewrite]",
)
@_planned("--lli", metavar="COMMAND", help="Runs both sides of a finding.  [default: beside opt]")
@_planned("--hang-after", type=Duration(), help="One call of the transformation may take this.")
@json_option
@html_option
def command(
    lists: bool,
    programs: int | None,
    seconds: float | None,
    max_findings: int | None,
    run_lines: bool,
    baseline: str | None,
    out: str | None,
    resume: str | None,
    shown: str | None,
    jobs: Jobs,
    as_json: bool,
    html: str | None,
    **settings: Any,
) -> None:
    """Search random programs for one that a transformation breaks.

    With neither --rewrite nor --opt, search for programs on which the given models differ.
    Each finding is shrunk and saved at once. An interrupted campaign goes on with --resume.

    \b
      llpoison fuzz --rewrite memcpy-to-integer -m poison-on-uninit
      llpoison fuzz --opt 'opt -passes=instcombine' --time 10m
      llpoison fuzz --corpus test.ll --run-lines --opt build/bin/opt
      llpoison fuzz -m llvm -m freeze-poison
    """
    if lists:
        click.echo(report.list_rewrites())
        return
    known = None if baseline is None else Baseline(baseline)
    if shown is not None:
        _show(Path(shown), known, as_json, html)
        return
    if resume is None:
        if run_lines:
            settings["opt"] = _from_run_line(settings)
        plan, goal = _plan(settings), _DEFAULT_PROGRAMS
    else:
        stored = _stored(resume, [*settings, "out", "run_lines"])
        plan, goal, out = stored.plan, stored.goal or 0, resume
    if programs is None and seconds is None:
        if not goal:
            raise click.UsageError("this campaign ran by time: give --time or --programs")
        programs = goal
    stop_at = StopCondition(programs, seconds, max_findings, _recorded_in(known))
    _run(plan, Path(out) if out else None, stop_at, known, 0 if jobs == 1 else jobs, as_json, html)


def _from_run_line(settings: dict[str, Any]) -> str:
    from interp.check.jobs.run_lines import commands_of
    from interp.ir import read_module

    if settings["corpus"] is None or os.path.isdir(settings["corpus"]):
        raise click.UsageError("--run-lines needs --corpus FILE, a test with a RUN line")
    notes: list[str] = []
    module = read_module(Path(settings["corpus"]))
    first, *others = commands_of(module, settings["opt"], settings["hang_after"], notes)
    notes += [f"fuzzing {first}", *(f"for another RUN line, give --opt {x!r}" for x in others)]
    for note in notes:
        _note(f"note: {note}")
    return first


def _recorded_in(baseline: Baseline | None) -> Callable[[Finding], bool]:
    if baseline is None or baseline.is_new:
        return lambda _: False
    return partial(is_in_baseline, baseline)


def _record(baseline: Baseline | None, campaign: Campaign) -> bool:
    """Whether the findings went into a new baseline."""
    if baseline is None or not baseline.is_new:
        return False
    for finding in campaign.findings:
        is_in_baseline(baseline, finding)
    baseline.save()
    _note(f"note: recorded {count(len(baseline), 'failure')} in {baseline.path}")
    return True


def _plan(settings: dict[str, Any]) -> CampaignPlan:
    """Its paths are absolute, so that it can be resumed from anywhere."""
    given = [name.strip() for name in (settings["inputs"] or "").split(",") if name.strip()]
    named = {"values", *given} if given and "all" not in given else set(CLASSES)
    settings["inputs"] = (*(x for x in CLASSES if x in named), *sorted(named - set(CLASSES)))
    settings["models"] = tuple(model.name for model in settings["models"])
    if settings["corpus"] is not None:
        settings["corpus"] = os.path.abspath(settings["corpus"])
    if path := rewrite_file(settings["rewrite"] or ""):
        settings["rewrite"] = f"{os.path.abspath(path)}:{settings['rewrite'].rpartition(':')[2]}"
    if settings["work"] is None:
        settings["work"] = _DEFAULTS["work"] if settings["opt"] is None else OPT_WORK
    if settings["solver"] is None:
        settings["solver"] = settings["opt"] is not None or ":" in (settings["rewrite"] or "")
    return CampaignPlan(**settings)


def _stored(folder: str, fixed: list[str]) -> Campaign:
    context = click.get_current_context()
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if parameter.name in fixed and source is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"with --resume, {parameter.opts[-1]} comes from the folder")
    campaign = read_campaign(folder)
    what = campaign.plan.rewrite or campaign.plan.opt or " against ".join(campaign.plan.models)
    _note(f"resuming after {campaign.totals.programs:,} programs: {what}")
    return campaign


def _note(message: str) -> None:
    click.echo(harmless(message), err=True)


def _show(folder: Path, baseline: Baseline | None, as_json: bool, html: str | None) -> None:
    campaign = read_campaign(folder)
    describe = report.finding_json if as_json else report.finding_text
    summary = report.summary_json if as_json else report.summary_text
    is_known = _recorded_in(baseline)
    for finding in sorted(filterfalse(is_known, campaign.findings), key=lambda f: bool(f.cause)):
        click.echo(describe(campaign, finding, folder))
    click.echo(
        summary(campaign, folder, campaign.totals.programs >= (campaign.goal or 0), is_known)
    )
    _record(baseline, campaign)
    _write_html(html, campaign, folder)


def _write_html(html: str | None, campaign: Campaign, folder: Path) -> None:
    if html is not None:
        from interp.fuzz.review import review
        from interp.report.html import fuzz_page

        write_page(html, fuzz_page(campaign, review(campaign, folder)))


def _run(
    plan: CampaignPlan,
    out: Path | None,
    stop_at: StopCondition,
    baseline: Baseline | None,
    jobs: Jobs,
    as_json: bool,
    html: str | None,
) -> None:
    prepared = prepare(plan, lambda message: _note(f"warning: {message}"))
    summary = report.summary_json if as_json else report.summary_text
    with open_folder(out) as folder:
        campaign = open_campaign(prepared, folder)
        progress = report.CampaignPrinter(campaign, folder.path, stop_at, as_json)
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            for finding in campaign.findings:
                progress.found(campaign, finding)
            run_campaign(prepared, campaign, folder, stop_at, progress, jobs)
        except ClusterGone as error:
            raise ClusterGone(f"{error}: go on with --resume") from None
        except KeyboardInterrupt:
            progress.close()
            click.echo(summary(campaign, folder.path, False, stop_at.is_known))
            raise
        finally:
            progress.close()
            signal.signal(signal.SIGTERM, previous)
    click.echo(summary(campaign, folder.path, True, stop_at.is_known))
    _write_html(html, campaign, folder.path)
    if emptiness := report.emptiness(campaign):
        _note(f"warning: {emptiness}")
    fails = not _record(baseline, campaign) and not all(map(stop_at.is_known, campaign.findings))
    sys.exit(FOUND if fails else UNDECIDED if emptiness else 0)
