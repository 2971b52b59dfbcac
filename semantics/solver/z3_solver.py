"""Asking z3, within a budget."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Event, Thread
from typing import Any

import z3

from semantics.errors import Undecided
from semantics.solver.budget import Budget
from semantics.solver.z3_terms import Ast, Translation, array
from semantics.terms.assignment import Assignment, read_model
from semantics.terms.term import Term
from semantics.terms.walk import postorder

_MEGABYTES = 1500
_PATIENCE_SECONDS = 0.25
_SETUP_WORK = 5000
# z3 counts little of what it does for quantifiers.
_QUANTIFIER_WEIGHT = 100
_TACTICS = {
    "vectors": "qfbv",
    "functions": "qfufbv",
    "floats": "default",
    "quantifiers": "default",
}


def solve(goal: Term, budget: Budget, blocks: Sequence[Sequence[Term]] = ()) -> Assignment | None:
    """`blocks` are variables under alternating quantifiers, the first of which is universal."""
    stage = "quantifiers" if blocks else "z3"
    budget.record(stage, _SETUP_WORK)
    budget.check()
    call = _Call(budget, stage)
    try:
        return call.solve(goal, blocks)
    except z3.Z3Exception as error:
        budget.check()
        raise Undecided(f"the solver gave up: {error}") from None
    finally:
        call.release()


class _Call:
    """Has a context of its own, so that no answer depends on what was asked before."""

    def __init__(self, budget: Budget, stage: str) -> None:
        self._budget, self._stage = budget, stage
        self._weight = _QUANTIFIER_WEIGHT if stage == "quantifiers" else 1
        config = z3.Z3_mk_config()
        self._context = z3.Z3_mk_context(config)
        z3.Z3_del_config(config)
        self._handler = z3.Z3_set_error_handler(self._context, z3.z3_error_handler)
        self._translate = Translation(self._context, budget)
        self._solver: Any = None
        self._model: Any = None
        self._answer: Any = z3.Z3_L_UNDEF
        self._idle = Event()
        self._worker: Thread | None = None

    def solve(self, goal: Term, blocks: Sequence[Sequence[Term]]) -> Assignment | None:
        context, formula = self._context, self._translate(goal)
        for depth, block in reversed(list(enumerate(blocks))):
            if block:
                bound = array([self._translate(variable) for variable in block])
                quantify = z3.Z3_mk_exists_const if depth % 2 else z3.Z3_mk_forall_const
                formula = quantify(context, 0, *bound, 0, None, formula)
        self._make_solver(bool(blocks))
        self._run(formula)
        self._budget.record(self._stage, self._work_done() * self._weight)
        if self._answer == z3.Z3_L_FALSE:
            return None
        if self._answer == z3.Z3_L_TRUE:
            return self._read_model(goal, {variable for block in blocks for variable in block})
        self._budget.check()
        reason = z3.Z3_solver_get_reason_unknown(context, self._solver)
        raise Undecided(f"the solver gave up: {reason}")

    def _make_solver(self, quantified: bool) -> None:
        context = self._context
        if quantified:
            theory = "quantifiers"
        elif self._translate.uses_floats:
            theory = "floats"
        else:
            theory = "functions" if self._translate.uses_functions else "vectors"
        tactic = z3.Z3_mk_tactic(context, _TACTICS[theory])
        z3.Z3_tactic_inc_ref(context, tactic)
        self._solver = z3.Z3_mk_solver_from_tactic(context, tactic)
        z3.Z3_solver_inc_ref(context, self._solver)
        z3.Z3_tactic_dec_ref(context, tactic)
        params = z3.Z3_mk_params(context)
        z3.Z3_params_inc_ref(context, params)
        left = self._budget.remaining_work
        work = 0 if left is None else min(left // self._weight + 1, (1 << 32) - 1)
        for name, value in (("rlimit", work), ("max_memory", _MEGABYTES)):
            z3.Z3_params_set_uint(context, params, z3.Z3_mk_string_symbol(context, name), value)
        z3.Z3_params_set_bool(context, params, z3.Z3_mk_string_symbol(context, "ctrl_c"), False)
        z3.Z3_solver_set_params(context, self._solver, params)
        z3.Z3_params_dec_ref(context, params)

    def _run(self, formula: Ast) -> None:
        """z3 works on another thread, which leaves this one to the clock and to Ctrl-C."""
        self._worker = Thread(target=self._work, args=(formula,), daemon=True)
        self._worker.start()
        while not self._idle.wait(min(self._budget.remaining or 0.05, 0.05)):
            self._budget.check()
        if isinstance(self._answer, z3.Z3Exception):
            raise self._answer

    def _work(self, formula: Ast) -> None:
        try:
            z3.Z3_solver_assert(self._context, self._solver, formula)
            self._answer = z3.Z3_solver_check(self._context, self._solver)
        except z3.Z3Exception as error:
            self._answer = error
        finally:
            self._idle.set()

    def release(self) -> None:
        """Stops z3 and frees its memory, without waiting long for either."""
        if self._worker is None or self._idle.is_set():
            self._free()
            return
        # It is no daemon, so the process does not exit while z3 is still running.
        reaper = Thread(target=self._stop_and_free, daemon=False)
        reaper.start()
        reaper.join(_PATIENCE_SECONDS)

    def _stop_and_free(self) -> None:
        # An interrupt that comes before the search has begun is lost.
        while not self._idle.is_set():
            z3.Z3_solver_interrupt(self._context, self._solver)
            self._idle.wait(0.01)
        self._free()

    def _free(self) -> None:
        if self._model is not None:
            z3.Z3_model_dec_ref(self._context, self._model)
        if self._solver is not None:
            z3.Z3_solver_dec_ref(self._context, self._solver)
        z3.Z3_del_context(self._context)

    def _work_done(self) -> int:
        context = self._context
        statistics = z3.Z3_solver_get_statistics(context, self._solver)
        z3.Z3_stats_inc_ref(context, statistics)
        work = 0
        for index in range(z3.Z3_stats_size(context, statistics)):
            if z3.Z3_stats_get_key(context, statistics, index) == "rlimit count":
                whole = z3.Z3_stats_is_uint(context, statistics, index)
                read = z3.Z3_stats_get_uint_value if whole else z3.Z3_stats_get_double_value
                work = int(read(context, statistics, index))
        z3.Z3_stats_dec_ref(context, statistics)
        return work

    def _read_model(self, goal: Term, inner: set[Term]) -> Assignment:
        self._model = z3.Z3_solver_get_model(self._context, self._solver)
        z3.Z3_model_inc_ref(self._context, self._model)
        order = []
        for term in postorder([goal]):
            if term in inner or not inner.isdisjoint(term.args):
                inner.add(term)
            else:
                order.append(term)
        return read_model(order, self._value)

    def _value(self, term: Term) -> int:
        self._budget.check()
        context, result = self._context, (z3.Ast * 1)()
        if not z3.Z3_model_eval(context, self._model, self._translate(term), True, result):
            raise Undecided("the solver's model could not be read")
        if term.width == 1:
            return int(z3.Z3_get_bool_value(context, result[0]) == z3.Z3_L_TRUE)
        return int(z3.Z3_get_numeral_binary_string(context, result[0]), 2)
