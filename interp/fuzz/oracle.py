"""Puts programs through the transformation, and says which of them it breaks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import permutations

from interp.check import CheckOptions, Verdict, check_pair
from interp.check.jobs.deciding import Checked
from interp.check.refinement.encoding import Lead
from interp.fuzz.comparable import TransformFailure
from interp.fuzz.edits import traits
from interp.fuzz.transformers import Transformer
from interp.ir import (
    Function,
    Instruction,
    Module,
    ParseError,
    parse_module,
    print_function,
    print_instruction,
    print_module,
)
from interp.ir.lexer import collector_paused
from interp.rewrites.causes import with_cause
from interp.rewrites.editing import intrinsic
from interp.rewrites.pairing import join, pair_in, size, subject
from semantics.models import Model
from semantics.terms import Assignment
from semantics.types import PointerType

# Names, addresses and sizes, which differ between two reports of one fault.
_INCIDENTAL = re.compile(r'[%@][-\w.$"]+|0x[0-9a-f]+|\bi?\d+\b(?!\))')
_SET_BY_WORK = re.compile(r"--max-steps|--max-term-size")
_LINE = re.compile(r" \(line \d+\)")  # of a program that is not kept
_WORK_TO_EXPLAIN = 20  # times that of one check
_PLUMBING = {"getelementptr", "insertvalue", "ret", ""}


@dataclass(frozen=True, slots=True)
class ProgramFailure:
    """`kind` is a counterexample's or a crash or hang's. Equal `key`s mean the same fault."""

    kind: str
    key: str
    summary: str
    program: str
    reproducer: str  # `@src` and `@tgt`, where there are both
    instructions: int  # of the source
    models: tuple[str, ...] = ()  # none for a crash or hang; two for a difference between them
    edit: str = ""
    classes: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()  # of `run` or `compare`, options first
    searched: tuple[str, ...] = ()  # the classes among which the input was found
    input: Assignment | None = None  # which a smaller program is likely to fail on too
    cause: str = ""  # a known one
    traits: tuple[str, ...] = ()  # of the source and of the edit
    # What only a finding has.
    culprit: str = ""  # the pass
    native: str = ""
    shows: bool | None = None
    report: str = ""


@dataclass(frozen=True, slots=True)
class ProgramResult:
    """What became of one program."""

    changed: bool = False
    decided: bool = False  # refuted, or held for every input, under each model
    defined: bool = False  # the source has an input without UB, under some model
    unchecked: str = ""  # why it was neither decided nor seen to hold on as many inputs as asked
    failures: tuple[ProgramFailure, ...] = ()
    refused: str = ""  # why the transformation does not take it


class Oracle:
    """With `compares`, each model is held against each other on the unchanged program."""

    def __init__(
        self,
        transform: Transformer,
        models: Sequence[Model],
        options: CheckOptions,
        compares: bool = False,
        fixed_inputs: tuple[str, ...] = (),
    ) -> None:
        self.transform = transform
        self.names_causes = False
        self._options = options
        self._compares = compares
        self._fixed_inputs, self._skips_search = fixed_inputs, False
        self._questions = list(permutations(models, 2 if compares else 1))

    def results(
        self, programs: Sequence[Module], inputs: Sequence[tuple[str, ...]]
    ) -> list[ProgramResult]:
        """Each program has its own classes of input."""
        return list(map(self.result, programs, self.transform(programs), inputs))

    def failures_like(
        self, old: ProgramFailure, programs: Sequence[Module]
    ) -> Iterator[ProgramFailure | None]:
        """For each program, how it fails under the same models or breaks down in the same way."""
        for program, target in zip(programs, self.transform(programs), strict=True):
            if isinstance(target, TransformFailure):
                failure = _from_transform(program, target)
                yield failure if failure.key == old.key else None
            elif old.models and (self._compares or differs(program, target)):
                options = replace(self._options, inputs=old.searched)
                lead = Lead(old.input, is_all=self._skips_search)
                found = self._ask(program, target, self._question(old), options, lead)[1]
                # A new fault must not shrink into a known one that stood beside it.
                yield None if found and found.cause and not old.cause else found
            else:
                yield None

    def still_fails(self, old: ProgramFailure, program: Module) -> ProgramFailure | None:
        return next(self.failures_like(old, [program]))

    def within_steps(self, steps: int) -> Oracle:
        """The same, but giving up on a program that runs more instructions than this."""
        settings, other = self._options.settings, copy(self)
        limits = replace(settings.limits, steps=min(steps, settings.limits.steps))
        other._options = replace(self._options, settings=replace(settings, limits=limits))
        return other

    def without_solver(self) -> Oracle:
        other = copy(self)
        other._options = replace(self._options, solver=False)
        return other

    def without_search(self) -> Oracle:
        """The same, but asking only whether a program fails on the input that is tried first."""
        other = copy(self)
        other._skips_search = True
        return other

    def explained(self, old: ProgramFailure, program: Module) -> ProgramFailure:
        found = self.confirmed(old, program)
        return found[0] if found else old

    def confirmed(
        self, old: ProgramFailure, program: Module
    ) -> tuple[ProgramFailure, Checked] | None:
        """What `check` says of its file. The classes of the mildest counterexample join the key."""
        target = self.transform([program])[0] if old.models else None
        if not isinstance(target, Module):
            return None
        try:
            both = parse_module(print_module(join(program, target)), "<finding>")
        except ParseError:
            return None
        work, models = _WORK_TO_EXPLAIN * (self._options.work or 0), self._question(old)
        for inputs in dict.fromkeys((self._options.inputs, old.searched)):
            options = replace(self._options, inputs=inputs, explain=True, work=work)
            options = replace(options, one_attempt=False)
            verdict, found = self._ask(program, target, models, options, both=both)
            if found:
                found = replace(found, key=f"{found.key}: {'+'.join(found.classes)}")
                return found, Checked(pair_in(both, "src"), options, verdict)
        return None

    def _question(self, failure: ProgramFailure) -> tuple[Model, ...]:
        return next(q for q in self._questions if tuple(m.name for m in q) == failure.models)

    def result(
        self, program: Module, target: Module | TransformFailure, inputs: tuple[str, ...]
    ) -> ProgramResult:
        if isinstance(target, TransformFailure) and target.kind == "unchecked":
            return ProgramResult(changed=True, unchecked=target.message)
        if isinstance(target, TransformFailure) and target.kind == "refused":
            return ProgramResult(refused=general_reason(target.message))
        if isinstance(target, TransformFailure):
            return ProgramResult(failures=(_from_transform(program, target),))
        if not self._compares and not differs(program, target):
            return ProgramResult()
        options = replace(self._options, inputs=inputs)
        readable = inputs if reaches_memory(program) else {"values"}.intersection(inputs)
        fixed_inputs = next((name for name in self._fixed_inputs if name in readable), "")
        answers = [
            self._ask(
                program, target, models, options, Lead(None, fixed_inputs, self._skips_search)
            )
            for models in self._questions
        ]
        verdicts = [verdict for verdict, _ in answers]
        unchecked = next(filter(None, map(self._why_unchecked, verdicts)), "")
        return ProgramResult(
            changed=True,
            decided=not unchecked and all(v.verdict in ("holds", "refuted") for v in verdicts),
            defined=any(v.source_defined or v.verdict == "refuted" for v in verdicts),
            unchecked=general_reason(_SET_BY_WORK.sub("--work", unchecked)),
            failures=tuple(failure for _, failure in answers if failure),
        )

    def _why_unchecked(self, verdict: Verdict) -> str:
        if verdict.verdict == "holds" and verdict.bounds and not verdict.source_defined:
            return "the source does not return within the bounds"
        if verdict.verdict in ("holds", "refuted"):
            return ""
        was_solved = not {"z3", "bitwuzla"}.isdisjoint(verdict.tried)
        solver_gave_up = was_solved and verdict.sampled >= self._options.samples
        if not (verdict.only_sampled or verdict.is_open and solver_gave_up):
            return verdict.reason or verdict.verdict
        return "" if verdict.sampled >= self._options.samples else "too large for so many samples"

    def _ask(
        self,
        program: Module,
        target: Module,
        models: tuple[Model, ...],
        options: CheckOptions,
        lead: Lead | None = None,
        both: Module | None = None,
    ) -> tuple[Verdict, ProgramFailure | None]:
        both, lead = both or join(program, target), lead or Lead()
        other = models[1] if self._compares else None
        try:
            with collector_paused():  # It would look over thousands of short-lived terms.
                verdict = check_pair(pair_in(both, "src"), models[0], options, other, lead)
                if verdict.counterexample and self.names_causes:
                    checked = Checked(pair_in(both, "src"), options, verdict)
                    verdict = with_cause(checked, models[0]).verdict
        except Exception as error:  # One odd program must not end a night's campaign.
            reason = f"llpoison itself failed, with {error!r}"
            return Verdict("src", models[0].name, "unsupported", reason=reason), None
        found = verdict.counterexample
        if verdict.verdict != "refuted" or found is None:
            return verdict, None
        names = tuple(model.name for model in models)
        edit = describe_edit(subject(program), None if self._compares else subject(target))
        look = edit if self._compares else cause_of_edit(subject(program), subject(target))
        memory = (word for buffer in found.memory for word in ("--memory", buffer))
        return verdict, ProgramFailure(
            found.kind,
            f"{' '.join(names)}: {found.kind}: {verdict.cause or look}",
            found.headline,
            print_module(program),
            print_module(program if self._compares else both),
            size(program),
            names,
            edit,
            found.classes,
            (*found.replay_options, *memory, *(text for _, text in found.arguments)),
            options.inputs,
            lead.input,
            verdict.cause,
            traits_of(program, edit),
        )


def acts_on(transform: Transformer, program: Module) -> bool:
    target = transform([program])[0]
    return isinstance(target, TransformFailure) or differs(program, target)


def traits_of(program: Module, edit: str) -> tuple[str, ...]:
    went_or_came = (word for word in edit.split() if word[0] != "~")
    return tuple(sorted({*traits(subject(program)), *went_or_came}))


def differs(program: Module, target: Module) -> bool:
    if size(program) != size(target):
        return True
    return print_function(subject(program), program) != print_function(subject(target), target)


def reaches_memory(program: Module) -> bool:
    """That of its caller."""
    types = (each.type for each in subject(program).parameters)
    return bool(program.variables) or any(isinstance(each, PointerType) for each in types)


def _from_transform(program: Module, broken: TransformFailure) -> ProgramFailure:
    key, text = f"{broken.kind}: {_general(broken.cause)}", print_module(program)
    return ProgramFailure(broken.kind, key, broken.message, text, text, size(program))


def general_reason(reason: str) -> str:
    """Without what is particular to one program, so that like reasons can be counted."""
    return _general(_LINE.sub("", reason))


def _general(message: str) -> str:
    return _INCIDENTAL.sub("_", message)


def opcode_or_intrinsic(instruction: Instruction) -> str:
    return (intrinsic(instruction) or instruction.opcode).replace("memmove", "memcpy")


def cause_of_edit(
    source: Function, target: Function, name_of: Callable[[Instruction], str] = opcode_or_intrinsic
) -> str:
    """The edit, for grouping. A call that needs its `range` or `nofpclass` could be of anything."""
    sites = ((name_of(each), each.call) for each in source.instructions() if each.call)
    annotated = {
        name
        for name, site in sites
        for attributes in (site.result_attributes, *site.argument_attributes)
        if "range" in attributes or "nofpclass" in attributes
    }
    return describe_edit(
        source, target, lambda i: "call" if name_of(i) in annotated else name_of(i)
    )


def describe_edit(
    source: Function,
    target: Function | None,
    name_of: Callable[[Instruction], str] = opcode_or_intrinsic,
) -> str:
    """The kinds of instruction that went and came, or with no target, those that there are.

    One that `name_of` gives no name is passed over.
    """
    before = Counter(map(name_of, source.instructions()))
    if target is None:
        return " ".join(sorted(before.keys() - _PLUMBING))
    after = Counter(map(name_of, target.instructions()))
    parts = [f"-{word}" for word in sorted((before - after).keys() - _PLUMBING)]
    parts += [f"+{word}" for word in sorted((after - before).keys() - _PLUMBING)]
    if not parts:
        kept = set(map(print_instruction, source.instructions()))
        edited = {name_of(i) for i in target.instructions() if print_instruction(i) not in kept}
        parts = [f"~{word}" for word in sorted(edited - {""})]
    return " ".join(parts) or "~order"
