"""A survey from start to end: compile, split into steps, check each, and make the examples."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from interp.check import CheckOptions, Pair
from interp.check.jobs.deciding import Checked, check_one
from interp.check.jobs.gathering import CannotStart
from interp.check.jobs.replaying import Replays
from interp.check.verdict import Verdict
from interp.ir import read_module, spell
from interp.pool import Jobs, Lost, Pool, cores, in_parallel, open_pool
from interp.survey.cache import Cache, open_cache
from interp.survey.examples import locate, shrink_step
from interp.survey.results import NEW, Survey, SurveyExample
from interp.survey.sources import SourceFile, Toolchain, ir_of
from interp.survey.steps import SurveyStep, changes_in
from interp.survey.tally import BrokenStep, tally
from interp.survey.verdicts import StepVerdict, check_change, options_for
from semantics.errors import InputError
from semantics.models import DEFAULT_MODEL, Model

# Given how many there are of what, it gives the function to call as each is done.
Phase = Callable[[int, str], AbstractContextManager[Callable[[], object]]]

_PATIENCE = 120.0  # seconds for one check, beyond its timeout, before its worker is killed
_SHRINKING_PATIENCE = 900.0


@dataclass(frozen=True, slots=True)
class SurveyPlan:
    tools: Toolchain
    models: tuple[Model, ...]
    options: CheckOptions
    folder: Path  # for the cache and the examples
    shrinks: bool = True


def run_survey(
    files: Sequence[SourceFile],
    plan: SurveyPlan,
    jobs: Jobs = 0,
    phase: Phase = lambda *_: nullcontext(lambda: None),
) -> Survey:
    """Nothing in the result depends on the workers, or on what the cache held."""
    survey = Survey(plan.tools.opt, tuple(each.name for each in plan.models), len(files))
    # The files are on this machine, and a cluster's workers need not see them.
    local = cores() if isinstance(jobs, str) else jobs
    with open_cache(plan.folder) as cache:
        texts = _compile(survey, files, plan.tools, local, phase)
        with open_pool(jobs) as pool:
            surveyor = _Surveyor(survey, plan, cache, pool, phase)
            changes = surveyor.split(texts)
            steps = tally(survey, zip(changes, surveyor.check(changes), strict=True))
            examples = surveyor.examples(steps)
    places = in_parallel([partial(locate, step, plan.tools) for step in steps], local)
    for cause, step, shown, place in zip(survey.causes, steps, examples, places, strict=True):
        location = step.change.file.path if isinstance(place, Lost) else place
        cause.example = SurveyExample(step.change.function, location, *shown)
    return survey


def _compile(
    survey: Survey, files: Sequence[SourceFile], tools: Toolchain, jobs: Jobs, phase: Phase
) -> dict[SourceFile, str]:
    texts = {}
    with phase(len(files), "files compiled") as advance:
        results = in_parallel([partial(_read, each, tools) for each in files], jobs, None, advance)
        for file, result in zip(files, results, strict=True):
            if isinstance(result, tuple):
                texts[file], warnings = result
                survey.warnings += warnings
                if re.search(r"^attributes .* optnone|^define .* optnone", texts[file], re.M):
                    survey.warnings.append(f"{file.path}: most passes skip its optnone functions")
            else:
                survey.unreadable.append(
                    f"{file.path}: {result.reason}" if isinstance(result, Lost) else result
                )
    return texts


def _read(file: SourceFile, tools: Toolchain) -> tuple[str, list[str]] | str:
    try:
        return ir_of(file, tools)
    except CannotStart:
        raise
    except InputError as error:
        return str(error).partition("\n")[0]


class _Surveyor:
    def __init__(self, survey: Survey, plan: SurveyPlan, cache: Cache, pool: Pool, phase: Phase):
        self._survey, self._plan, self._cache = survey, plan, cache
        self._pool, self._phase = pool, phase
        # Today's model is always asked, since every other is compared with it.
        self._models = {each.name: each for each in (DEFAULT_MODEL, *plan.models)}
        self._question = replace(plan.options, hang_after=0)

    def split(self, texts: dict[SourceFile, str]) -> list[SurveyStep]:
        longest_first = sorted(texts, key=lambda file: -len(texts[file]))
        tasks = ((f, partial(changes_in, f, texts[f], self._plan.tools)) for f in longest_first)
        found = {}
        with self._phase(len(texts), "files optimised") as advance:
            for file, result in self._pool.as_completed(tasks):
                lost: list[SurveyStep] = []
                found[file] = (
                    (lost, f"{file.path}: {result.reason}") if isinstance(result, Lost) else result
                )
                advance()
        self._survey.crashes = [found[file][1] for file in texts if found[file][1]]
        return [change for file in texts for change in found[file][0]]

    def check(self, changes: Sequence[SurveyStep]) -> list[dict[str, StepVerdict]]:
        """Equal steps are checked once."""
        distinct = {each.digest: each for each in changes}
        known = {digest: self._cached(digest) for digest in distinct}
        missing = {
            digest: models
            for digest in sorted(distinct, key=lambda digest: -distinct[digest].size)
            if (models := [m for name, m in self._models.items() if name not in known[digest]])
        }
        options = self._plan.options
        tasks = (
            (d, partial(check_change, distinct[d], ms, options, dict(known[d])))
            for d, ms in missing.items()
        )
        patience = len(self._models) * (_PATIENCE + (options.timeout or 0))
        with self._phase(len(missing), "steps") as advance:
            for digest, result in self._pool.as_completed(tasks, patience):
                for at, model in enumerate(missing[digest]):
                    if isinstance(result, Lost):
                        known[digest][model.name] = StepVerdict("unknown", reason=result.reason)
                    else:
                        known[digest][model.name] = result[at]
                        self._cache.put(asdict(result[at]), digest, model, self._question)
                self._survey.checked += len(missing[digest])
                advance()
        return [known[each.digest] for each in changes]

    def _cached(self, digest: str) -> dict[str, StepVerdict]:
        found = {n: self._cache.get(digest, m, self._question) for n, m in self._models.items()}
        return {name: StepVerdict(**record) for name, record in found.items() if record}

    def examples(self, steps: Sequence[BrokenStep]) -> list[tuple[bool, Checked]]:
        """For each cause, whether its example is shrunk, and that example's verdict."""
        shrunk = self._shrunk(steps) if self._plan.shrinks else [None] * len(steps)
        pairs = list(map(self._saved, steps, shrunk))
        ways = [(self._models[s.model], options_for(s.change, self._plan.options)) for s in steps]
        tasks = enumerate(partial(check_one, p, *way) for p, way in zip(pairs, ways, strict=True))
        verdicts, replays, shown = dict(self._pool.as_completed(tasks)), Replays(), []
        for at, (pair, (model, options)) in enumerate(zip(pairs, ways, strict=True)):
            if isinstance(verdict := verdicts[at], Lost):
                verdict = Verdict(pair.name, model.name, "unknown", reason=verdict.reason)
            shown.append((shrunk[at] is not None, replays.attach(Checked(pair, options, verdict))))
        return shown

    def _shrunk(self, steps: Sequence[BrokenStep]) -> list[str | None]:
        tools, questions, tasks = self._plan.tools, [], {}
        found: dict[int, str | None] = {}
        for at, (step, cause) in enumerate(zip(steps, self._survey.causes, strict=True)):
            way = self._models[step.model], cause.standing == NEW
            questions.append(
                (
                    "shrunk",
                    step.change.digest,
                    step.change.step.name,
                    *way,
                    tools.opt,
                    self._question,
                )
            )
            if record := self._cache.get(*questions[at]):
                found[at] = record["text"]
            else:
                options = options_for(step.change, self._plan.options)
                tasks[at] = partial(shrink_step, step, *way, tools, options)
        with self._phase(len(tasks), "examples") as advance:
            for at, text in self._pool.as_completed(tasks.items(), _SHRINKING_PATIENCE):
                if not isinstance(text, Lost):
                    found[at] = text
                    self._cache.put({"text": text}, *questions[at])
                advance()
        return [found.get(at) for at in range(len(steps))]

    def _saved(self, step: BrokenStep, shrunk: str | None) -> Pair:
        """Files are named by their content, so that an older report's replays stay true."""
        texts = [shrunk] if shrunk else step.change.texts()
        data = [text.encode("utf-8", "surrogateescape") for text in texts]
        stem = re.sub(r"[^\w-]+", "-", step.change.step.name)[:40]
        stem += "-" + hashlib.sha256(b"".join(data)).hexdigest()[:8]
        ends = (".src.ll", ".tgt.ll") if data[1:] else (".ll",)
        paths = [self._plan.folder / "examples" / (stem + end) for end in ends]
        try:
            paths[0].parent.mkdir(exist_ok=True)
            for path, content in zip(paths, data, strict=True):
                path.write_bytes(content)
        except OSError as error:
            raise InputError(f"cannot write {paths[0]}: {error.strerror}") from None
        modules = list(map(read_module, paths))
        source, target, name = modules[0], modules[-1], "src" if shrunk else step.change.function
        twin = "tgt" if shrunk and not step.change.is_front_end else name
        label = f"@{spell(step.change.function)}"
        return Pair(label, source, source.functions[name], target, target.functions[twin])
