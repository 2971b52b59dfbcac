"""Runs a campaign: hands out batches, and takes in their results in the order of the programs.

Workers finish in any order, but nothing is decided or recorded except in this one. So the
findings do not depend on the workers, and the record is always a point to resume from.
"""

from __future__ import annotations

import hashlib
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from typing import Any, TypeVar

from interp.fuzz import recording, tasks
from interp.fuzz.folder import Campaign, Finding, Folder, read_campaign
from interp.fuzz.generator import focus_on
from interp.fuzz.mutation import Parent, read_corpus
from interp.fuzz.oracle import ProgramFailure, ProgramResult, differs
from interp.fuzz.plan import CampaignPlan, Setup
from interp.fuzz.transformers import TransformFailure, try_command
from interp.ir import Module
from interp.pool import Jobs, Lost, Pool, open_pool
from interp.rewrites.loading import rewrite_file
from semantics.errors import InputError

_BATCH, _OPT_BATCH = 20, 50
_MOST_WAITING = 25  # batches for each task in flight, behind one that is slow
_SAVE_SECONDS = 1.0
_MOST_RESTARTS = 3
_Result = TypeVar("_Result")


class _WorkerDied(Exception):
    """The campaign starts again from its record."""


def _result(workers: Pool, task: Future[_Result]) -> _Result:
    if isinstance(result := workers.result(task), Lost):
        raise _WorkerDied
    return result


@dataclass(frozen=True, slots=True)
class StopCondition:
    """When to stop, whichever comes first. The counts include what earlier runs have done."""

    programs: int | None = None
    seconds: float | None = None
    findings: int | None = None


class Listener:
    def advanced(self, campaign: Campaign) -> None:
        """More programs are dealt with."""

    def found(self, campaign: Campaign, finding: Finding) -> None:
        """A new finding is on disk."""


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
    parents = read_corpus(Path(plan.corpus), warn) if plan.corpus is not None else []
    setup = Setup(plan, code=code)
    transform = tasks.oracle_for(setup).transform
    if plan.opt is not None:
        try_command(plan.opt, plan.hang_after)
    elif plan.rewrite is not None and not parents:
        hangs: list[TransformFailure] = []

        def changes(program: Module) -> bool:
            target = hangs[0] if hangs else transform([program])[0]
            if isinstance(target, TransformFailure):
                hangs.extend([target] * (target.kind == "hang"))  # One wait is enough.
                return not hangs
            return differs(program, target)

        setup = replace(setup, focus=focus_on(changes, proposals=True))
        setup = setup if hangs else tasks.with_fixed_inputs(setup)
    digest = hashlib.sha256(ascii((code, [parent.text for parent in parents])).encode())
    return Prepared(setup, parents, digest.hexdigest()[:16] if code or parents else "")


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
    if campaign.fingerprint != prepared.fingerprint:
        raise InputError(
            f"the rewrite's file or the corpus has changed since the campaign in {folder.path} "
            "began: give --out a new folder"
        )
    return campaign


def run_campaign(
    prepared: Prepared,
    campaign: Campaign,
    folder: Folder,
    stop_at: StopCondition,
    listener: Listener,
    jobs: Jobs = 0,
) -> None:
    """Brings the campaign up to `stop_at`. However this ends, the folder is up to date."""
    campaign.goal = stop_at.programs
    run = _CampaignRunner(prepared, campaign, folder, stop_at, listener)
    run.save()
    restarts, reached = 0, campaign.totals.programs
    try:
        while not (run.has_enough() or run.is_late()):
            try:
                with open_pool(jobs) as workers:
                    run.drive(workers)
            except _WorkerDied:
                restarts = 1 if campaign.totals.programs > reached else restarts + 1
                reached = campaign.totals.programs
                if restarts > _MOST_RESTARTS:
                    raise InputError(
                        f"a worker process dies each time, soon after program {reached}"
                    ) from None
        folder.drop_pending()
    finally:
        run.save()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C waits, so that the record never holds half of a program."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(each, lambda number, _: caught.append(number)) for each in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
    if caught:
        signal.raise_signal(caught[0])


class _CampaignRunner:
    def __init__(
        self,
        prepared: Prepared,
        campaign: Campaign,
        folder: Folder,
        stop_at: StopCondition,
        listener: Listener,
    ) -> None:
        self._setup, self._parents = prepared.setup, prepared.parents
        self._campaign, self._folder = campaign, folder
        self._stop_at, self._listener = stop_at, listener
        self._began = self._saved = time.monotonic()

    def has_enough(self) -> bool:
        stop_at, campaign = self._stop_at, self._campaign
        if stop_at.findings is not None and len(campaign.findings) >= stop_at.findings:
            return True
        return stop_at.programs is not None and campaign.totals.programs >= stop_at.programs

    def is_late(self) -> bool:
        seconds = self._stop_at.seconds
        return seconds is not None and time.monotonic() - self._began >= seconds

    def save(self) -> None:
        with _uninterrupted():
            now = time.monotonic()
            self._campaign.totals.seconds += now - self._saved
            self._saved = now
            self._folder.save(self._campaign)

    def drive(self, workers: Pool) -> None:
        """A program is first tried, then sifted for what to shrink, then entered.

        When the time is up, what has been tried is still entered, since it may have failed.
        """
        batches: deque[Future[list[ProgramResult]]] = deque()
        tried: deque[ProgramResult] = deque()
        sifted: deque[tuple[ProgramResult, list[Future[ProgramFailure] | None]]] = deque()
        seen = {key: times for key, (times, _) in self._campaign.seen.items()}
        recipes, ahead = self._batches(), workers.capacity()
        running: set[Future[Any]] = set()
        while not self.has_enough():
            running = {future for future in running if not future.done()}
            waiting, is_late = len(batches) + len(sifted) // _BATCH, self.is_late()
            has_room = len(running) < ahead and waiting < _MOST_WAITING * ahead and not is_late
            if sifted and all(task is None or task.done() for task in sifted[0][1]):
                self._enter(workers, *sifted.popleft())
            elif tried:
                result, index = tried.popleft(), self._campaign.totals.programs + len(sifted)
                sifted.append((result, self._sift(workers, result, index, seen)))
                running.update(filter(None, sifted[-1][1]))
            elif batches and batches[0].done():
                tried += _result(workers, batches.popleft())
            elif is_late and not sifted:
                break
            elif has_room and (batch := next(recipes, None)):
                batches.append(workers.submit(partial(tasks.try_batch, self._setup, batch)))
                running.add(batches[-1])
            elif not wait(running, _SAVE_SECONDS, FIRST_COMPLETED).done:
                ahead = workers.capacity()

    def _batches(self) -> Iterator[list[tuple[int, str | None, bool]]]:
        size = _OPT_BATCH if self._setup.plan.opt else _BATCH
        start, goal = self._campaign.totals.programs, self._stop_at.programs
        while goal is None or start < goal:
            stop = (start // size + 1) * size
            stop = stop if goal is None else min(stop, goal)
            parents = ((index, self._parent(index)) for index in range(start, stop))
            yield [(i, p.text if p else None, i < len(self._parents)) for i, p in parents]
            start = stop

    def _parent(self, index: int) -> Parent | None:
        return self._parents[index % len(self._parents)] if self._parents else None

    def _sift(
        self, workers: Pool, result: ProgramResult, index: int, seen: dict[str, int]
    ) -> list[Future[ProgramFailure] | None]:
        shrinking: list[Future[ProgramFailure] | None] = []
        for place, failure in enumerate(result.failures):
            seen[failure.key] = seen.get(failure.key, 0) + 1
            task = None
            if recording.deserves_shrinking(failure, seen[failure.key]):
                self._folder.write(_pending(index, place), failure.reproducer)
                task = workers.submit(partial(tasks.shrink_failure, self._setup, failure))
            shrinking.append(task)
        return shrinking

    def _enter(
        self, workers: Pool, result: ProgramResult, shrinking: list[Future[ProgramFailure] | None]
    ) -> None:
        campaign, index = self._campaign, self._campaign.totals.programs
        shrunk = [_result(workers, task) if task else None for task in shrinking]
        parent = self._parent(index)
        with _uninterrupted():
            new = recording.enter(
                campaign, self._folder, result, shrunk, parent.origin if parent else ""
            )
            if new or time.monotonic() - self._saved >= _SAVE_SECONDS:
                self.save()
            for place in range(len(shrunk)):
                self._folder.drop_pending(_pending(index, place))
            for finding in new:
                self._listener.found(campaign, finding)
        self._listener.advanced(campaign)


def _pending(index: int, place: int) -> str:
    return f"pending/{index}-{place}.ll"
