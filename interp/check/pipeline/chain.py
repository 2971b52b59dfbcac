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
from interp.check.refinement.lockstep import runs_in_lockstep
from interp.check.refinement.sameness import is_unchanged
from interp.check.search import check_pair
from interp.check.simulation.proving import Simulator
from interp.check.verdict import CheckOptions, Pair, Verdict
from interp.ir.flow import natural_loops
from semantics.models import Model

PASS_BY_PASS = "pass by pass"  # in `Verdict.tried`
# Shares of the time that is left.
_GLANCE = 0.1  # at the whole pipeline
_SIMULATION = 0.1  # for one pass
_BOUNDED = 0.3  # for the whole pipeline, with its loops unrolled once
_ALONE = 0.65  # for a pass that no simulation proves
_TOGETHER = 0.85  # for all those, from the first that stays open to the last

Link = tuple[str, Pair]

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
        self._refutation: Verdict | None = None

    def verdict(self) -> Verdict:
        # Most pairs are decided at once, and need no second run of opt.
        found = self._check(_GLANCE)
        if _is_open(found) and len(links := self._links()) > 1:
            found = self._by_links(found, links)
        if _is_open(found) and self._left() > 2 * _GLANCE * (self.deadline - self.start):
            again = self._check(1)
            if again.verdict != "unknown" or found.reason and PASS_BY_PASS not in found.tried:
                found = again
        return replace(found, seconds=monotonic() - self.start)

    def _links(self) -> list[Link]:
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

    def _by_links(self, glance: Verdict, links: list[Link]) -> Verdict:
        """A pass that is refuted or undecided alone may hold together with those after it."""
        glance, hard = replace(glance, tried=(*glance.tried, PASS_BY_PASS)), []
        for number, (name, link) in enumerate(links, 1):
            on_pass.get()(f"{self.pair.name}: pass {number} of {len(links)}, {name}")
            hard += [] if self._is_simulated(link) else [(name, link)]
        if hard and glance.verdict == "unknown" and self.options.loop_bound is None:
            glance = self._unrolled_once(glance)
            if glance.verdict == "refuted":
                return glance
        bounds: dict[str, None] = {}
        for done, (name, link) in enumerate(hard):
            left, last = len(hard) - done, hard[-1][1]
            found = self._prove(link, _TOGETHER if left == 1 else _ALONE)
            problem = "is refuted alone" if found.verdict == "refuted" else "is undecided"
            if is_together := found.verdict != "holds" and left > 1 and not self._refutation:
                rest = replace(link, target_module=last.target_module, target=last.target)
                found = self._prove(rest, _TOGETHER)
            if self._refutation is not None:
                return self._refutation
            if found.verdict != "holds":
                held = f"{len(links) - left} of {len(links)} passes hold"
                reason = glance.reason and f"{glance.reason}; {held}, and {name} {problem}"
                return replace(glance, reason=reason)
            if not bounds:
                bounds = dict.fromkeys(f"before {name}, {each}" for each in found.bounds)
            elif found.bounds:
                bounds["bounds of that kind applied to later passes too"] = None
            if is_together:
                break
        if bounds and glance.verdict == "holds":
            return glance
        return replace(
            glance, verdict="holds", complete=not bounds, reason="", bounds=tuple(bounds)
        )

    def _unrolled_once(self, glance: Verdict) -> Verdict:
        """Something to fall back on, since a loop pass may take all the time there is."""
        if not natural_loops(self.pair.source):
            return glance
        options = replace(self.options, timeout=self._left() * _BOUNDED, loop_bound=1)
        found = check_pair(self.pair, self.model, replace(options, one_attempt=True), lead=Lead())
        is_decided = found.verdict in ("holds", "refuted")
        return replace(found, tried=glance.tried) if is_decided else glance

    def _is_simulated(self, link: Pair) -> bool:
        if runs_in_lockstep(link):
            return self._prove(link, _SIMULATION).complete
        limits = self._left() * _SIMULATION, self.options.work
        return Simulator(link, self.options.settings, *limits).proves(self.model)

    def _prove(self, link: Pair, share: float) -> Verdict:
        lead, options = Lead(), replace(self.options, only_proves=True, explain=False)
        found = check_pair(
            link, self.model, replace(options, timeout=self._left() * share), lead=lead
        )
        if found.verdict == "refuted" and lead.input is not None:
            # A later pass may undo the fault, so only the whole pipeline can be refuted.
            whole = self._check(1, replace(lead, is_all=True))
            self._refutation = whole if whole.verdict == "refuted" else None
        # A warning says that it holds only as its callers call it, which does not chain.
        is_conditional = found.verdict == "holds" and found.warnings
        return replace(found, verdict="unknown", complete=False) if is_conditional else found

    def _check(self, share: float, lead: Lead | None = None) -> Verdict:
        options = replace(self.options, timeout=self._left() * share)
        return check_pair(self.pair, self.model, options, lead=lead)

    def _left(self) -> float:
        return max(0.0, self.deadline - monotonic())


def _is_open(found: Verdict) -> bool:
    return found.verdict == "unknown" or found.verdict == "holds" and not found.complete
