"""Runs a campaign: hands out batches, and takes in their results in the order of the programs.

Workers finish in any order, but nothing is decided or recorded except in this one. So the
findings do not depend on the workers, and the record is always a point to resume from.
"""

from __future__ import annotations

import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from interp.fuzz import recording, tasks
from interp.fuzz.feedback import Digests, Journal, Queue, Recipe
from interp.fuzz.folder import Campaign, Finding, Folder
from interp.fuzz.oracle import ProgramFailure, ProgramResult
from interp.fuzz.preparing import Prepared
from interp.fuzz.tasks import Trial
from interp.pool import Jobs, Lost, Pool, open_pool
from semantics.errors import InputError

_BATCH, _OPT_BATCH = 20, 200
# What a batch teaches is used this many batches later, and an eighth of all so far on top.
_LEAST_LAG = 4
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
    is_known: Callable[[Finding], bool] = lambda _: False  # and so does not count


class Listener:
    def advanced(self, campaign: Campaign) -> None:
        """More programs are dealt with."""

    def found(self, campaign: Campaign, finding: Finding) -> None:
        """A new finding is on disk."""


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


@dataclass(slots=True)
class _InProgress:
    """A program that has been tried, with the look of each failure and the task that shrinks it."""

    recipe: Recipe
    trial: Trial
    is_repeat: bool
    looks: list[str] = field(default_factory=list)
    shrinking: list[Future[ProgramFailure | None] | None] = field(default_factory=list)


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
        self._size = _OPT_BATCH if self._setup.plan.opt else _BATCH
        self._queue = Queue(self._parents, self._setup.plan.seed)
        self._new = sum(not stop_at.is_known(each) for each in campaign.findings)
        self._began = self._saved = time.monotonic()

    def has_enough(self) -> bool:
        stop_at, campaign = self._stop_at, self._campaign
        if stop_at.findings is not None and self._new >= stop_at.findings:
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
            if self._queue.journal.digests or self._queue.journal.lessons:
                self._folder.append(self._queue.journal, self._campaign.totals.programs)
                self._queue.journal = Journal()
            self._folder.save(self._campaign)

    def drive(self, workers: Pool) -> None:
        """A program is first tried, then sifted for what to shrink, then entered.

        When the time is up, what has been tried is still entered, since it may have failed.
        """
        self.save()
        self._queue = Queue(self._parents, self._setup.plan.seed)  # It may have run ahead.
        for journal in self._folder.journals(self._campaign.totals.programs):
            self._queue.replay(journal)
        batches: deque[tuple[list[Recipe], Future[list[Trial]]]] = deque()
        tried: deque[tuple[Recipe, Trial]] = deque()
        sifted: deque[_InProgress] = deque()
        seen = {key: times for key, (times, _) in self._campaign.seen.items()}
        digests = self._queue.digests.copy()  # which is ahead of the record, as `seen` is
        start, ahead = self._campaign.totals.programs, workers.capacity()
        running: set[Future[Any]] = set()
        while not self.has_enough():
            running = {future for future in running if not future.done()}
            waiting, is_late = len(batches) + len(sifted) // self._size, self.is_late()
            has_room = len(running) < ahead and waiting < _MOST_WAITING * ahead and not is_late
            if sifted and all(task is None or task.done() for task in sifted[0].shrinking):
                self._enter(workers, sifted.popleft())
            elif tried:
                sifted.append(self._sift(workers, *tried.popleft(), seen, digests))
                running.update(filter(None, sifted[-1].shrinking))
            elif batches and batches[0][1].done():
                recipes, task = batches.popleft()
                tried += zip(recipes, _result(workers, task), strict=True)
            elif is_late and not sifted:
                break
            elif has_room and (recipes := self._batch(start)):
                task = workers.submit(partial(tasks.try_batch, self._setup, recipes))
                batches.append((recipes, task))
                running.add(task)
                start += len(recipes)
            elif not wait(running, _SAVE_SECONDS, FIRST_COMPLETED).done:
                ahead = workers.capacity()

    def _learnt_by(self, index: int) -> int:
        """How many programs are sure to have been entered when this one is made."""
        batch = index // self._size
        return max(batch - _LEAST_LAG - batch // 8, 0) * self._size * self._setup.plan.learns

    def _batch(self, start: int) -> list[Recipe]:
        """It is empty at the goal, and while the lessons that it depends on are not in."""
        stop, goal = (start // self._size + 1) * self._size, self._stop_at.programs
        if self._campaign.totals.programs < self._learnt_by(start):
            return []
        self._queue.catch_up(self._learnt_by(start))
        indices = range(start, stop if goal is None else min(stop, goal))
        suspects = recording.suspects(self._findings_by(start))
        return [self._queue.recipe(index, suspects) for index in indices]

    def _findings_by(self, index: int) -> list[Finding]:
        learnt = self._learnt_by(index)
        return [each for each in self._campaign.findings if each.program < learnt]

    def _sift(
        self, workers: Pool, recipe: Recipe, trial: Trial, seen: dict[str, int], digests: Digests
    ) -> _InProgress:
        own = _InProgress(recipe, trial, bool(trial.digest) and not digests.add(trial.digest))
        for place, failure in enumerate(() if own.is_repeat else trial.result.failures):
            look = recording.look_of(failure, self._findings_by(recipe.index))
            seen[look], task = seen.get(look, 0) + 1, None
            if recording.deserves_shrinking(failure, seen[look], look != failure.key):
                self._folder.write(_pending(recipe.index, place), failure.reproducer)
                task = workers.submit(partial(tasks.shrink_failure, self._setup, failure))
            own.looks.append(look)
            own.shrinking.append(task)
        return own

    def _enter(self, workers: Pool, own: _InProgress) -> None:
        campaign, index = self._campaign, own.recipe.index
        sifted = [
            recording.Sifted(look, task is not None, _result(workers, task) if task else None)
            for look, task in zip(own.looks, own.shrinking, strict=True)
        ]
        origin = own.recipe.parent.origin if own.recipe.parent else ""
        result = ProgramResult() if own.is_repeat else own.trial.result
        with _uninterrupted():
            campaign.totals.repeated += own.is_repeat
            if lesson := own.trial.lesson:
                self._queue.enter(index, origin, own.trial.digest, lesson)
            new = recording.enter(campaign, self._folder, result, sifted, origin)
            self._new += sum(not self._stop_at.is_known(each) for each in new)
            if new or time.monotonic() - self._saved >= _SAVE_SECONDS:
                self.save()
            for place in (place for place, each in enumerate(sifted) if each.was_shrunk):
                self._folder.drop_pending(_pending(index, place))
            for finding in new:
                self._listener.found(campaign, finding)
        self._listener.advanced(campaign)


def _pending(index: int, place: int) -> str:
    return f"pending/{index}-{place}.ll"
