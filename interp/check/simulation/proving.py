"""Whether a simulation proves a pair, for one model after another. It never refutes.

Both sides keep one memory: where the target stores or passes a more defined value, the source is
taken to do so too. That is sound since the models are monotonic, which one of a user's need not be.
"""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property

from interp.analysis.code import reachable_functions
from interp.check.refinement.attributes import mismatch
from interp.check.refinement.lockstep import HINTS, heading, is_plain
from interp.check.refinement.sameness import are_alike
from interp.check.simulation.accesses import MemoryAccesses
from interp.check.simulation.cuts import CutInvariant
from interp.check.simulation.effects import PairedEffects, without_value_attributes
from interp.check.simulation.evaluating import Evaluator, Question
from interp.check.simulation.facts import NoSimulation, Prover
from interp.check.simulation.inference import keeps_captures, safe_tail_calls, without_inferred
from interp.check.simulation.inlining import with_calls_inlined
from interp.check.simulation.members import require
from interp.check.simulation.program import SideCode
from interp.check.simulation.stepping import Simulation
from interp.check.verdict import Pair
from interp.ir import Function, Instruction, Module
from interp.machine.settings import Settings
from semantics.errors import Undecided, Unsupported
from semantics.models import DEFAULT_MODEL, Model
from semantics.solver.pipeline import Budget

_SHORT, _LONG = 100, 400  # instructions


class Simulator:
    """An attempt's outcome is that for every model that answers its questions alike."""

    def __init__(
        self, pair: Pair, settings: Settings, seconds: float | None, work: int | None
    ) -> None:
        """`seconds` are for all attempts together, and `work` is for the solver in each."""
        self.pair, self.settings, self.prover = pair, settings, Prover()
        self._time, self._work = Budget(seconds), work
        self._invariants: dict[Hashable, CutInvariant] = {}
        self.obstacle = ""  # what stopped the last attempt
        self._outcomes: list[tuple[bool, dict[Question, bool], bool]] = []

    def proves(self, model: Model) -> bool:
        if model.hooks is not None or not self._codes:
            return False
        size = len(self._codes[0].kinds)
        # What stops a long proof under `llvm` nearly always stops it under the other models.
        is_hopeful = self._succeeds(DEFAULT_MODEL, thorough=False)
        if (is_hopeful or size < _SHORT) and self._succeeds(model, thorough=False):
            return True
        if size < _LONG and not is_hopeful and self._succeeds(DEFAULT_MODEL, thorough=True):
            return self._succeeds(model, thorough=True)
        return size < (_LONG if is_hopeful else _SHORT) and self._succeeds(model, thorough=True)

    def _succeeds(self, model: Model, thorough: bool) -> bool:
        for tried, answers, outcome in self._outcomes:
            if tried == thorough and all(ask(model) == answer for ask, answer in answers.items()):
                return outcome
        evaluator = Evaluator(self._codes, self.prover, model, thorough)
        effects = PairedEffects(MemoryAccesses(evaluator), self._safe_tail_calls)
        # The first attempt is always the same, and the others begin where it ended.
        invariants = deepcopy(self._invariants) if self._outcomes else self._invariants
        self.prover.start(Budget(self._time.remaining, self._work))
        try:
            with self.prover.budget.enforced():
                Simulation(effects, invariants).run()
            constants = ((each, each) for each in evaluator.constants.values())
            require(are_alike(self.pair, [*effects.residues.values(), *constants]), "attributes")
            outcome = True
        except (NoSimulation, Undecided, Unsupported) as cause:
            outcome, self.obstacle = False, str(cause)
        self._outcomes.append((thorough, evaluator.answers, outcome))
        return outcome

    @cached_property
    def _safe_tail_calls(self) -> set[Instruction]:
        return safe_tail_calls(self._codes[1])

    @cached_property
    def _codes(self) -> tuple[SideCode, ...]:
        """Empty if the pair is not of the kind for this proof."""
        pair = self.pair
        sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
        layout = pair.source_module.layout
        if (
            pair.source_module is pair.target_module
            or mismatch(pair)
            or not all(_is_plain(*each) for each in sides)
            or self.settings.target_for(pair.source_module) != "flat"
            or self.settings.threads not in (None, 1)
            or self.settings.provenance == "wildcard"
            or layout.index_bits() != layout.pointer_bits()
            or "null_pointer_is_valid" in pair.source.attributes
        ):
            return ()
        inlined = with_calls_inlined(pair.source_module, pair.source, pair.target)
        source, target = codes = SideCode(pair.source_module, inlined), SideCode(*sides[1])
        target.types.numbers = source.types.numbers
        if any(
            e.opcode == "phi" and e.metadata.keys() - HINTS
            for c in codes
            for e in c.definitions.values()
        ):
            return ()
        if source.calls_returns_twice:  # The second return is an edge that the graph lacks.
            return ()
        if len(source.allocas) > len(target.allocas):
            source.promote_slots()
        callees = [each for each in reachable_functions(*sides[1])[1:] if each.blocks]
        bodies = target, *(SideCode(pair.target_module, each) for each in callees)
        opcodes = {each.opcode for code in (source, *bodies) for each in code.definitions.values()}
        source.observes_exposure = target.observes_exposure = "inttoptr" in opcodes
        if not all(map(keeps_captures, bodies)):
            return ()
        with suppress(Unsupported):
            headings = _heading(pair.source), _heading(without_inferred(target, pair.source))
            if all(each.loops.is_reducible for each in codes) and are_alike(pair, [headings]):
                return codes
        return ()


def _is_plain(module: Module, function: Function) -> bool:
    bodies = [each for each in reachable_functions(module, function) if each.blocks]
    return function in bodies and all(is_plain(module, each) for each in bodies)


def _heading(function: Function) -> Function:
    bare = without_value_attributes(function.result_attributes, function.result_type)
    return replace(heading(function), result_attributes=bare)
