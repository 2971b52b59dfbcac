"""What a campaign does. Two campaigns with one plan have the same findings."""

from __future__ import annotations

from dataclasses import dataclass

from interp.check.verdict import CLASSES, CheckOptions
from interp.fuzz.dialect import Dialect
from interp.fuzz.generator import EVERYTHING, Focus
from interp.fuzz.vocabulary import Vocabulary
from interp.machine.settings import Limits, Settings
from semantics.errors import InputError
from semantics.models import Model, parse_models

OPT_WORK = 60_000  # the default for a command, whose bugs take many programs to find

_WORK_PER_STEP = 400
_WORK_PER_NODE = 20  # about what sampling takes, so a larger term would only use up memory
# Work is what limits a check. The clock only saves a campaign from what the count overlooks.
_PATIENCE, _LEAST_WORK_A_SECOND = 30.0, 10_000
_LOOP_BOUND = 4  # one more than any generated loop needs


@dataclass(frozen=True, slots=True)
class CampaignPlan:
    """With neither `rewrite` nor `opt`, the models are held against one another."""

    rewrite: str | None = None  # a built-in name, FILE.py:FUNCTION or MODULE:FUNCTION
    opt: str | None = None
    models: tuple[str, ...] = ("llvm",)
    seed: int = 0
    corpus: str | None = None  # a folder to mutate, in place of generating
    inputs: tuple[str, ...] = CLASSES
    every_class: bool = False  # on each program
    provenance: str = "strict"
    samples: int = 1024
    work: int = 400_000
    solver: bool = False
    hang_after: float = 10.0  # seconds for one call of the transformation
    target: str | None = None
    threads: int | None = None
    lli: str | None = None  # None is the one beside opt, and an empty one is none

    def __post_init__(self) -> None:
        if self.rewrite is not None and self.opt is not None:
            raise InputError("give --rewrite or --opt, not both")
        if self.compares_models and len(set(self.parsed_models())) < 2:
            raise InputError(
                "give a transformation with --rewrite or --opt, "
                "or two different models to tell apart with -m"
            )
        self.check_options()

    @property
    def compares_models(self) -> bool:
        return self.rewrite is None and self.opt is None

    @property
    def learns(self) -> bool:
        """Whether programs are aimed and kept. The motifs are made for the built-in rewrites."""
        return self.opt is not None or self.corpus is not None or ":" in (self.rewrite or "")

    def parsed_models(self) -> list[Model]:
        return parse_models(self.models)

    def check_options(self) -> CheckOptions:
        steps, nodes = self.work // _WORK_PER_STEP + 1, self.work // _WORK_PER_NODE + 1
        limits = Limits(steps=steps, term_size=nodes)
        return CheckOptions(
            inputs=self.inputs,
            timeout=max(_PATIENCE, self.work / _LEAST_WORK_A_SECOND),
            work=self.work,
            samples=self.samples,
            solver=self.solver,
            explain=False,
            one_attempt=True,
            counts_polls=True,
            loop_bound=_LOOP_BOUND,
            settings=Settings(self.target, self.threads, self.provenance, limits),
        )


@dataclass(frozen=True, slots=True)
class Setup:
    """All that a worker needs, which may be on another machine."""

    plan: CampaignPlan
    focus: Focus = EVERYTHING
    code: str | None = None  # the text of the rewrite's file, if it is in one
    fixed_inputs: tuple[str, ...] = ()  # the classes of which one fixed input breaks many programs
    dialect: Dialect = frozenset()
    vocabulary: Vocabulary = Vocabulary()
    triggers: tuple[tuple[str, ...], ...] = ()  # see `aiming`
    motif_share: int = 30  # of the programs that a campaign which learns generates, in percent
