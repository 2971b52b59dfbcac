"""Finding the pairs to check: in files, in folders, or by running the user's optimiser."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from interp.analysis.linkage import is_discardable
from interp.check.jobs.deciding import reading_fault
from interp.check.opt import (
    HANG_AFTER,
    OptError,
    OptHung,
    OptNotFound,
    is_llvm_opt,
    llvm_program,
    run_opt,
)
from interp.check.pairs import (
    as_read_for,
    has_pairs,
    namesakes,
    pairs_in,
    snapshot_pairs,
    with_alignments,
)
from interp.check.verdict import Pair
from interp.ir import Function, Module, print_instruction, spell
from semantics.errors import InputError

Reader = Callable[[str], Module]
Files = tuple[str, str | None]  # the source's, and the target's if that is another

_SOURCE, _TARGET = ".src.ll", ".tgt.ll"
_MOST_LISTED = 8
_NUMBERED = re.compile(r"[!#][0-9]+")


class CannotStart(InputError):
    """The user's command, which would fare no better on the next file."""


@dataclass(frozen=True, slots=True)
class Transformed:
    """What was made of a module. `label` tells it from the others that were."""

    module: Module
    opt: str | None = None
    label: str = ""


@dataclass(slots=True)
class Gathered:
    pairs: list[Pair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # of functions that were left out, or left alone
    errors: list[str] = field(default_factory=list)  # one for each file that gave no pair
    faults: list[str] = field(default_factory=list)  # one for each function that cannot be read
    across_models: bool = False  # whether a module without pairs is held against itself

    @property
    def has_bad_input(self) -> bool:
        return bool(self.errors or self.faults)

    def add(self, source: Module, target: Module | Transform | None, function: str | None) -> None:
        """The pairs of one module: within it, against another, or against what is made of it."""
        if not source.definitions() and not source.unreadable:
            raise InputError(f"{source.path} defines no function")
        if target is None and self.across_models and not has_pairs(source):
            target = source
        if target is None or isinstance(target, Module):
            pairs, notes = pairs_of(source, target, function)
            self._keep(pairs, notes + _mistaken(pairs))
            return
        source = replace(source, history=())
        for made in target(source, self):
            is_clang = made.opt and llvm_program(made.opt) and not is_llvm_opt(made.opt)
            read = as_read_for(with_alignments(source) if is_clang else source, made.module)
            pairs, notes = pairs_of(read, made.module, function)
            pairs = [
                replace(each, name=each.name + made.label, opt=made.opt, step=made.label.strip())
                for each in pairs
            ]
            self._keep(pairs, notes + _left_alone(pairs, made.label))

    def _keep(self, pairs: list[Pair], notes: list[str]) -> None:
        self.pairs += pairs
        self.notes += notes
        self.faults += dict.fromkeys(str(fault) for fault in map(reading_fault, pairs) if fault)


# It may add notes and errors about targets that it could not make.
Transform = Callable[[Module, Gathered], Iterable[Transformed]]


def files_of(paths: Sequence[str], alone: bool = False) -> list[Files]:
    """Folders are searched to any depth, and unless `alone`, `X.src.ll` goes with `X.tgt.ll`."""
    files = [
        file for path in paths for file in (files_below(path) if os.path.isdir(path) else [path])
    ]
    if alone:
        return [(file, None) for file in files]
    twins = {file: _twin(file) for file in files}
    targets = set(twins.values())
    return [(file, twin) for file, twin in twins.items() if file not in targets]


def files_below(folder: str, endings: tuple[str, ...] = (".ll",)) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    found = [
        os.path.join(parent, name)
        for parent, _, names in os.walk(folder, onerror=refuse)
        for name in names
        if name.endswith(endings) and not name.startswith(".")
    ]
    if not found:
        raise InputError(f"{folder}: there is no {' or '.join(endings)} file in this folder")
    return sorted(found)


def _twin(path: str) -> str | None:
    twin = path.removesuffix(_SOURCE) + _TARGET
    return twin if path.endswith(_SOURCE) and os.path.exists(twin) else None


def files_against(source: str, target: str) -> tuple[list[Files], list[str]]:
    """Two files, or those at the same place in two folders. Also a note for each odd one."""
    if os.path.isdir(source) != os.path.isdir(target):
        raise InputError(f"give two files or two folders, not {source} and {target}")
    if not os.path.isdir(source):
        return [(source, target)], []
    ours, theirs = (
        {os.path.relpath(f, root): f for f in files_below(root)} for root in (source, target)
    )
    odd = [file for name, file in (ours | theirs).items() if name not in ours or name not in theirs]
    files: list[Files] = [(file, theirs[name]) for name, file in ours.items() if name in theirs]
    if not files:
        raise InputError(f"{source} and {target} have no .ll file of the same name")
    return files, [f"{file} is not checked, as the other folder lacks it" for file in odd]


def gather(
    files: Iterable[Files],
    read: Reader,
    transform: Transform | None = None,
    function: str | None = None,
    across_models: bool = False,
) -> Gathered:
    """A file that gives no pair is recorded, and does not stop the others."""
    gathered = Gathered(across_models=across_models)
    for path, twin in files:
        try:
            gathered.add(read(path), read(twin) if twin else transform, function)
        except CannotStart:
            raise
        except InputError as error:
            gathered.errors.append(str(error))
    return gathered


def by_opt(opt: str, seconds: float = HANG_AFTER) -> Transform:
    return lambda module, _: [Transformed(optimised(module, opt, seconds), opt)]


def optimised(module: Module, opt: str, seconds: float = HANG_AFTER) -> Module:
    try:
        made = run_opt(opt, module, seconds, salvage=True)
    except OptNotFound as error:
        raise CannotStart(str(error)) from None
    except OptHung as error:
        raise InputError(f"{module.path}: {error.message} (--hang-after)") from None
    except OptError as error:
        raise InputError(f"{module.path}: {error}") from None
    for name, fault in module.unreadable.items():
        made.functions.setdefault(name, module.functions[name])
        made.unreadable[name] = fault
    return made


def _mistaken(pairs: Sequence[Pair]) -> list[str]:
    """`check *.ll` may give two files that each hold a pair."""
    source, target = pairs[0].source_module, pairs[0].target_module
    if (
        source.dump
        or source is target
        or not {"src", "tgt"} <= {pair.source.name for pair in pairs}
    ):
        return []
    return [f"{target.path} is taken for the target of {source.path}; check a pair's file alone"]


def _left_alone(pairs: Sequence[Pair], label: str) -> list[str]:
    """That a function refines itself says nothing about the command."""
    notes = []
    if all(instruction_texts(pair.source) == instruction_texts(pair.target) for pair in pairs):
        notes.append("the command changed no instruction")
    if any("optnone" in pair.source.attributes for pair in pairs):
        notes.append("most passes skip optnone: give clang -O2 -Xclang -disable-llvm-passes")
    return [f"{pairs[0].source_module.path}{label}: {note}" for note in notes]


def instruction_texts(function: Function) -> list[str]:
    """Without the numbers of attribute groups and metadata, which `opt` may change."""
    return [_NUMBERED.sub("", print_instruction(each)) for each in function.instructions()]


def pairs_of(
    source: Module, target: Module | None = None, function: str | None = None
) -> tuple[list[Pair], list[str]]:
    """The pairs, and a note for each function that was left without a counterpart."""
    try:
        if target is not None:
            pairs = namesakes(replace(source, history=()), replace(target, history=()))
        else:
            pairs = snapshot_pairs(source) if source.dump else pairs_in(source)
    except InputError as error:
        raise next(iter(source.unreadable.values()), error) from None
    if function is None:
        return pairs, list(_unpaired(source, target))
    wanted = {function, function.removeprefix("@"), function.removeprefix("@").strip('"')}
    chosen = [pair for pair in pairs if wanted & {pair.source.name, pair.target.name}]
    if not chosen:
        listed = ", ".join(f"@{spell(pair.source.name)}" for pair in pairs[:_MOST_LISTED])
        more = f" and {len(pairs) - _MOST_LISTED} more" * (len(pairs) > _MOST_LISTED)
        name = function.removeprefix("@")
        raise InputError(f"{source.path}: no pair has @{name}; there are {listed}{more}")
    return chosen, []


def _unpaired(source: Module, target: Module | None) -> Iterator[str]:
    ours = source.definitions()
    if target is None and source.dump:
        if not any(each.dump and each.dump.changed for each in (*source.history, source)):
            yield f"{source.path}: no function changes after its first dump"
        return
    if target is None:
        for name in ours:
            other = {"src": "tgt", "tgt": "src"}.get(name[:3])
            if other and (twin := other + name[3:]) not in ours:
                yield f"{source.path}: @{spell(name)} is not checked, as there is no @{spell(twin)}"
        return
    theirs = target.definitions()
    for side, names, others in (("source", ours, theirs), ("target", theirs, ours)):
        # One that may be discarded, as after inlining, is checked as part of its callers.
        for name in (n for n, each in names.items() if not is_discardable(each)):
            if name not in others:
                yield f"{source.path}: @{spell(name)} is not checked, as only the {side} defines it"


def named_by_file(pairs: Sequence[Pair], root: str = "") -> list[Pair]:
    """Names that tell pairs from several files apart, as in `sub/fold` and `loop:@sum`."""

    def rename(pair: Pair) -> Pair:
        path = pair.source_module.path
        stem = (os.path.relpath(path, root) if root else path).removesuffix(".ll")
        if pair.source_module is not pair.target_module:
            return replace(pair, name=f"{stem.removesuffix('.src')}:{pair.name}")
        return replace(pair, name=stem + f":{pair.source.name}" * (pair.source.name != "src"))

    return [rename(pair) for pair in pairs]
