"""Making each move for real, and asking `check` what comes of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from interp.check import CheckOptions, Counterexample, Pair, Verdict, check_pair
from interp.ir import print_instruction, spell
from interp.rewrites.annotations import InstructionAnnotation, label, poison_annotations
from interp.speculation.moves import Move
from semantics.models import Model

Checker = Callable[[Pair, Model, CheckOptions], Verdict]


@dataclass(frozen=True, slots=True)
class Speculation:
    """One instruction under one model. `hoist` is safe, drop, unsafe or unknown."""

    function: str
    instruction: str  # its register, or its text if it has no result
    text: str
    line: int
    model: str
    target: str
    table: str  # the static predicate's answer: safe, drop or unsafe
    destination: str | None  # the block; None where it stays and its operands change
    operands: tuple[str, ...]  # those that move with it
    hoist: str = "unknown"
    drop: tuple[str, ...] = ()  # if it is drop, the annotations that must go
    remedy: tuple[str, ...] = ()  # if it is unsafe, annotations without which it would not be
    reason: str = ""
    complete: bool = False  # whether it is safe, or safe after the drop, with no bound
    bounds: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    witness: Counterexample | None = None  # with every annotation that implies UB already dropped


def undecided_move(move: Move, model: Model, options: CheckOptions) -> Speculation:
    return Speculation(
        move.function.name,
        label(move.instruction),
        print_instruction(move.instruction),
        move.instruction.span.line,
        model.name,
        options.settings.target_for(move.module),
        table=("drop" if move.annotations else "safe") if move.passes_table() else "unsafe",
        destination=f"%{spell(move.destination.name)}" if move.destination else None,
        operands=tuple(map(label, move.operands)),
        warnings=tuple(move.module.warnings),
    )


def decide(
    move: Move, model: Model, options: CheckOptions, check: Checker = check_pair
) -> Speculation:
    answer = undecided_move(move, model, options)
    if move.obstacle:
        return replace(answer, hoist="unsafe", reason=move.obstacle)
    variants = _Variants(move, model, options, check)
    verdict = variants.without(move.annotations, explain=True)
    if verdict.verdict == "refuted":
        remedy = tuple(map(str, variants.remedy()))
        return replace(answer, hoist="unsafe", witness=verdict.counterexample, remedy=remedy)
    if verdict.verdict != "holds":
        unsupported = "unsupported: " * (verdict.verdict == "unsupported")
        return replace(answer, reason=unsupported + verdict.reason)
    needed, undecided = variants.fewest(move.annotations)
    verdict = variants.without(needed)
    return replace(
        answer,
        hoist="drop" if needed else "safe",
        drop=tuple(map(str, needed)),
        reason=undecided and f"fewer might do, but {undecided}",
        complete=verdict.complete,
        bounds=verdict.bounds,
        warnings=verdict.warnings,
    )


class _Variants:
    """One move, checked with different annotations dropped. Dropping more never makes it worse."""

    def __init__(self, move: Move, model: Model, options: CheckOptions, check: Checker) -> None:
        self.move, self.model, self.options, self.check = move, model, options, check
        self._verdicts: dict[frozenset[InstructionAnnotation], Verdict] = {}

    def without(
        self, annotations: Sequence[InstructionAnnotation], explain: bool = False
    ) -> Verdict:
        if (key := frozenset(annotations)) not in self._verdicts:
            options = replace(self.options, explain=explain and self.options.explain)
            self._verdicts[key] = self.check(self.move.pair(annotations), self.model, options)
        return self._verdicts[key]

    def fewest(
        self, enough: Sequence[InstructionAnnotation]
    ) -> tuple[list[InstructionAnnotation], str]:
        """A subset that is enough too, and why one of those might be spared, if it might."""
        if self.without([]).verdict == "holds":
            return [], ""
        needed, undecided = list(enough), ""
        # From the last, so that `noundef` is named sooner than an annotation that it makes fatal.
        for annotation in reversed(enough):
            rest = [each for each in needed if each != annotation]
            verdict = self.without(rest)
            if verdict.verdict == "holds":
                needed = rest
            elif verdict.verdict != "refuted":
                undecided = verdict.reason
        return needed, undecided

    def remedy(self) -> list[InstructionAnnotation]:
        """An operand's poison may be all that makes the instruction undefined."""
        further = [
            annotation for each in self.move.operands for annotation in poison_annotations(each)
        ]
        if not further or self.without([*self.move.annotations, *further]).verdict != "holds":
            return []
        return self.fewest([*self.move.annotations, *further])[0]
