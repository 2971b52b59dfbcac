"""What is read and tried before a campaign starts, or goes on."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from importlib.util import decode_source
from pathlib import Path

from interp.fuzz import tasks
from interp.fuzz.aiming import find_triggers
from interp.fuzz.comparable import TransformFailure
from interp.fuzz.corpus import Parent, corpus_files, read_corpus, texts_of_format_1
from interp.fuzz.dialect import dialect_of
from interp.fuzz.folder import FORMAT, Campaign, Folder, read_campaign
from interp.fuzz.generator import EVERYTHING, focus_on
from interp.fuzz.oracle import differs
from interp.fuzz.plan import CampaignPlan, Setup
from interp.fuzz.vocabulary import vocabulary_of
from interp.ir import Module
from interp.rewrites.loading import find_rewrite, rewrite_file
from semantics.errors import InputError


@dataclass(frozen=True, slots=True)
class Prepared:
    setup: Setup
    parents: list[Parent]
    fingerprint: str


def prepare(plan: CampaignPlan, warn: Callable[[str], None]) -> Prepared:
    """Reads and tries all that the plan names, so that a mistake shows before any work is done."""
    path, code = rewrite_file(plan.rewrite or ""), None
    if path is not None:
        try:
            code = decode_source(path.read_bytes())
        except (OSError, SyntaxError, UnicodeError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    setup = Setup(plan, code=code)
    if plan.opt is not None:
        setup = replace(setup, dialect=dialect_of(plan.opt, plan.hang_after))
    elif plan.rewrite is not None and plan.learns:
        setup = replace(setup, vocabulary=vocabulary_of(find_rewrite(plan.rewrite, code)))
    if plan.corpus is None:
        return Prepared(_aimed(setup) if plan.rewrite else setup, [], _fingerprint(code, []))
    parents = read_corpus(Path(plan.corpus), warn)
    files = [path for path in corpus_files(Path(plan.corpus)).values() if path.is_file()]
    texts = [path.read_text(encoding="latin-1") for path in files]
    return Prepared(setup, parents, _fingerprint(code, texts))


def _aimed(setup: Setup) -> Setup:
    transform, hangs = tasks.oracle_for(setup).transform, list[TransformFailure]()

    def changes(program: Module) -> bool:
        target = hangs[0] if hangs else transform([program])[0]
        if isinstance(target, TransformFailure):
            hangs.extend([target] * (target.kind == "hang" and not hangs))  # One wait is enough.
            return not hangs
        return differs(program, target)

    setup = replace(setup, focus=focus_on(changes, proposals=True))
    if setup.plan.learns and not hangs:
        triggers = find_triggers(changes, setup.vocabulary, lambda: bool(hangs))
        share = 100 if not triggers and setup.focus != EVERYTHING else setup.motif_share
        setup = replace(setup, triggers=triggers, motif_share=share)
    return setup if hangs else tasks.with_fixed_inputs(setup)


def _fingerprint(code: str | None, texts: list[str]) -> str:
    return hashlib.sha256(ascii((code, texts)).encode()).hexdigest()[:16] if code or texts else ""


def open_campaign(prepared: Prepared, folder: Folder) -> Campaign:
    """The one in the folder, if it has the same plan, or else a new one."""
    plan = prepared.setup.plan
    if not folder.has_campaign():
        return Campaign(plan, prepared.fingerprint)
    campaign = read_campaign(folder.path)
    for name in (each.name for each in fields(CampaignPlan)):
        if (old := getattr(campaign.plan, name)) != getattr(plan, name):
            shown = ",".join(old) if isinstance(old, tuple) else old
            raise InputError(
                f"{folder.path} holds a campaign whose `{name}` is {shown}: "
                "continue it with --resume, or give --out a new folder"
            )
    fingerprint = prepared.fingerprint
    if campaign.format == 1 and plan.corpus is not None:
        fingerprint = _fingerprint(prepared.setup.code, texts_of_format_1(Path(plan.corpus)))
    if campaign.fingerprint != fingerprint:
        raise InputError(
            f"the rewrite's file or the corpus has changed since the campaign in {folder.path} "
            "began: give --out a new folder"
        )
    return replace(campaign, fingerprint=prepared.fingerprint, format=FORMAT)
