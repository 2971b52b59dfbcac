"""Proving a whole pipeline by proving each pass, since refinement is transitive."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from time import monotonic

from interp.analysis.code import reachable_functions
from interp.check.opt import OptError, is_llvm_opt
from interp.check.pipeline.steps import changes, snapshots_of
from interp.check.refinement.encoding import Lead
from interp.check.refinement.sameness import is_unchanged
from interp.check.search import check_pair
from interp.check.simulation.proving import Simulator
from interp.check.verdict import CheckOptions, Pair, Verdict
from semantics.models import Model

PASS_BY_PASS = "pass by pass"  # in `Verdict.tried`
_AT_ONCE = 0.75  # the share of the limit in which the pipeline is first checked as a whole
_ONE_PASS = 0.6  # of what is left, unless it is the last
_SIMULATION = 0.5  # of that

# Is told which pass is checked now.
on_pass: ContextVar[Callable[[str], object]] = ContextVar("on_pass", default=lambda _: None)


def check_pipeline(pair: Pair, model: Model, options: CheckOptions) -> Verdict:
    """As `check_pair`, but what an `opt` command made is also tried pass by pass."""
    is_plain = options.arguments is None and options.source_model in (None, model)
    if (
        pair.opt is None
        or not is_llvm_opt(pair.opt)
        or options.timeout is None
        or not is_plain
        or not options.solver
    ):
        return check_pair(pair, model, options)
    return _Chain(pair, model, options, options.timeout).verdict()


class _Chain:
    def __init__(self, pair: Pair, model: Model, options: CheckOptions, seconds: float) -> None:
        self.pair, self.model, self.options = pair, model, options
        self.start = monotonic()
        self.deadline = self.start + seconds

    def verdict(self) -> Verdict:
        # Most pairs are decided at once, and need no second run of opt.
        found = self._check(self.pair, _AT_ONCE)
        if found.verdict == "unknown":
            links = self._links()
            if len(links) > 1:
                found = self._by_links(found, links)
        return replace(found, seconds=monotonic() - self.start)

    def _links(self) -> list[tuple[str, Pair]]:
        """Each target is the next source. The last is the pair's own, whatever opt printed."""
        pair = self.pair
        assert pair.opt is not None
        module = pair.source_module
        reached = [each.name for each in reachable_functions(module, pair.source) if each.blocks]
        try:
            snapshots = snapshots_of(pair.opt, module, self._left(), reached)
            steps = changes(module, pair.source.name, snapshots, pair.name)
            links = [(f"{step.name} (number {step.number})", link) for step, link in steps]
        except OptError:  # the command is not LLVM's opt, or is too slow
            return []
        if links:
            last = links[-1][1]
            rest = replace(pair, source_module=last.target_module, source=last.target)
            links.append(("the end of the pipeline", rest))
        return [(name, link) for name, link in links if not is_unchanged(link)]

    def _by_links(self, whole: Verdict, links: list[tuple[str, Pair]]) -> Verdict:
        whole = replace(whole, tried=(*whole.tried, PASS_BY_PASS))
        bounds: dict[str, None] = {}
        for number, (name, link) in enumerate(links, 1):
            on_pass.get()(f"{self.pair.name}: pass {number} of {len(links)}, {name}")
            lead, share = Lead(), 1 if number == len(links) else _ONE_PASS
            found = self._check(link, share, lead, is_link=True)
            if found.verdict == "refuted" and lead.input is not None:
                # A later pass may undo the fault, so only the whole pipeline can be refuted.
                again = self._check(self.pair, 1, replace(lead, is_all=True))
                if again.verdict == "refuted":
                    return again
            # A warning says that it holds only as its callers call it, which does not chain.
            if found.verdict != "holds" or found.warnings:
                problem = "is refuted alone" if found.verdict == "refuted" else "is undecided"
                held = f"{number - 1} of {len(links)} passes hold"
                reason = f"{whole.reason}; {held}, and {name} {problem}"
                return replace(whole, reason=reason)
            if not bounds:
                bounds = dict.fromkeys(f"before {name}, {each}" for each in found.bounds)
            elif found.bounds:
                bounds["bounds of that kind applied to later passes too"] = None
        return replace(whole, verdict="holds", complete=not bounds, reason="", bounds=tuple(bounds))

    def _check(
        self, pair: Pair, share: float, lead: Lead | None = None, is_link: bool = False
    ) -> Verdict:
        if is_link:
            limits = self._left() * share * _SIMULATION, self.options.work
            if Simulator(pair, self.options.settings, *limits).proves(self.model):
                return Verdict(pair.name, self.model.name, "holds", complete=True)
        options = replace(self.options, timeout=self._left() * share)
        if is_link:
            options = replace(options, only_proves=True, explain=False)
        return check_pair(pair, self.model, options, lead=lead)

    def _left(self) -> float:
        return max(0.0, self.deadline - monotonic())
