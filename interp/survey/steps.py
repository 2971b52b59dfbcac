"""The steps of a survey: each function as it was emitted, and each change a pass made to it."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from interp.check import Pair
from interp.check.opt import OptError, OptNotFound
from interp.check.pipeline.steps import START, stream_snapshots
from interp.check.verdict import Step
from interp.ir import parse_module, spell
from interp.ir.literals import read_name
from interp.survey.slicing import PrintedModule
from interp.survey.sources import SourceFile, Toolchain

FRONT_END = "front end"
BEFORE, AFTER = "<before the pass>", "<after the pass>"

_INLINERS = ("inline", "always-inline", "InlinerPass", "AlwaysInlinerPass")
_LOCAL = ("internal", "private")


@dataclass(frozen=True, slots=True)
class SurveyStep:
    """One function before and after one pass, or for the front end as it was emitted."""

    file: SourceFile
    function: str
    step: Step
    unseen: str  # what the pass could see and the check cannot, so that it may not refute
    size: int  # in lines
    digest: str
    callees: tuple[str, ...]  # those whose new attributes are checked in steps of their own
    packed: bytes = field(repr=False)  # A large project has very many.

    @property
    def is_front_end(self) -> bool:
        return self.step.name == FRONT_END

    def texts(self) -> list[str]:
        """The source, and the target if that is another."""
        return zlib.decompress(self.packed).decode("utf-8", "surrogateescape").split("\0")

    def pair(self) -> Pair:
        modules = list(map(parse_module, self.texts(), (BEFORE, AFTER)))
        source, target, name = modules[0], modules[-1], self.function
        for callee in self.callees:
            old, new = (each.functions.get(callee) for each in (source, target))
            if old and new and (old.signature, old.convention) == (new.signature, new.convention):
                old.attributes, old.result_attributes = new.attributes, new.result_attributes
                old.parameters = new.parameters
        return Pair(
            f"@{spell(name)}", source, source.functions[name], target, target.functions[name]
        )


def changes_in(file: SourceFile, text: str, tools: Toolchain) -> tuple[list[SurveyStep], str]:
    """In the order of the pipeline. If `opt` fails, those up to there, and what went wrong."""
    changes: list[SurveyStep] = []
    before = after = PrintedModule("")
    try:
        for snapshot in stream_snapshots(tools.opt, text, tools.hang_after):
            if snapshot.text != after.text:  # Several passes that deleted loops may share one.
                before, after = after, PrintedModule(snapshot.text)
            if snapshot.step is START:
                emitted = Step(0, FRONT_END, "[module]")
                changes += [
                    _change(file, n, emitted, [after.extract(n)]) for n in after.definitions()
                ]
            else:
                changes += _changes(file, snapshot.step, before, after)
    except OptNotFound:
        raise
    except OptError as error:
        return changes, f"{file.path}: {error}"
    return changes, ""


def _changes(
    file: SourceFile, step: Step, before: PrintedModule, after: PrintedModule
) -> Iterator[SurveyStep]:
    """A pass on one function or loop sees no other body, so neither does its check."""
    name = f"@{spell(step.function)}"
    is_local = before.defines(name) and not step.unit.startswith("(")
    for each in [name] if is_local else after.definitions():
        if not before.defines(each) or before.own_text(each) == after.own_text(each):
            continue
        is_inliner = step.name in _INLINERS
        if is_inliner and after.is_emptied(each):
            continue
        bodies = _inlined(each, before, after) if is_inliner else set()
        used = [n for f in (each, *bodies) for n in before.globals_used(f)]
        unseen = [f"every use of {n}" for n in used if before.is_local_variable(n)]
        callees: list[str] = []
        if not is_local and not is_inliner:
            callees += [n for n in used if n != each and before.defines(n)]
            unseen += [f"the callers of {each}"] * (before.linkage(each) in _LOCAL)
            unseen += [f"the body of {n}" for n in callees]
        # Both sides get the same globals, or one would seem to have lost an exported symbol.
        alone = (PrintedModule(side.extract(each, bodies)) for side in (before, after))
        named = [symbol for side in alone for symbol in side.globals()]
        texts = [side.extract(each, bodies, named) for side in (before, after)]
        yield _change(file, each, step, texts, unseen[0] if unseen else "", callees)


def _inlined(name: str, before: PrintedModule, after: PrintedModule) -> set[str]:
    """The callees that are called less often than they were, with those that came in with them."""
    calls, left, inlined = before.globals_used(name), after.globals_used(name), set[str]()
    while gone := [n for n in calls - left if before.defines(n) and n not in (name, *inlined)]:
        inlined.update(gone)
        for callee in gone:
            calls += before.globals_used(callee)
    return inlined


def _change(
    file: SourceFile,
    name: str,
    step: Step,
    texts: list[str],
    unseen: str = "",
    callees: Sequence[str] = (),
) -> SurveyStep:
    data = "\0".join(texts).encode("utf-8", "surrogateescape")
    digest = hashlib.sha256(ascii((name, unseen, callees)).encode() + data).hexdigest()
    function, *called = (read_name(each[1:]) for each in (name, *callees))
    size, packed = texts[0].count("\n  "), zlib.compress(data)
    return SurveyStep(file, function, step, unseen, size, digest, tuple(called), packed)
