"""Asking z3, within a budget."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
# Compiling a pattern takes time exponential in its sharing, and heeds no interrupt.
_SWITCHED_OFF = {"quantifiers": ("ematching",), "integers": ("auto_config",)}


def solve(goal: Term, budget: Budget, blocks: Sequence[Sequence[Term]] = ()) -> Assignment | None:
    """`blocks` are variables under alternating quantifiers, the first of which is universal."""
    with Z3Call(budget, "quantifiers" if blocks else "z3") as call:
        return call.solve(goal, blocks)


class Z3Call:
    """Has a context of its own, so that no answer depends on what was asked before."""

    def __init__(self, budget: Budget, stage: str) -> None:
        budget.record(stage, _SETUP_WORK)
        budget.check()
        self._budget, self._stage, self._charged = budget, stage, 0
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

    def __enter__(self) -> Z3Call:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._release()
        if isinstance(error, z3.Z3Exception):
            self._budget.check()
            raise Undecided(f"the solver gave up: {error}") from None

    def is_satisfiable(self, text: str) -> bool:
        """Adds SMT-LIB commands to those given before."""
        if self._solver is None:
            self._use(z3.Z3_mk_simple_solver(self._context))
        return self._check(lambda: z3.Z3_solver_from_string(self._context, self._solver, text))

    def is_true(self, name: str) -> bool:
        """Of a Boolean constant of those commands, in the last solution."""
        context = self._context
        symbol, sort = z3.Z3_mk_string_symbol(context, name), z3.Z3_mk_bool_sort(context)
        value = self._evaluate(z3.Z3_mk_const(context, symbol, sort))
        return bool(z3.Z3_get_bool_value(context, value) == z3.Z3_L_TRUE)

    def solve(self, goal: Term, blocks: Sequence[Sequence[Term]]) -> Assignment | None:
        context, formula = self._context, self._translate(goal)
        for depth, block in reversed(list(enumerate(blocks))):
            if block:
                bound = array([self._translate(variable) for variable in block])
                quantify = z3.Z3_mk_exists_const if depth % 2 else z3.Z3_mk_forall_const
                formula = quantify(context, 0, *bound, 0, None, formula)
        self._make_solver(bool(blocks))
        if not self._check(lambda: z3.Z3_solver_assert(context, self._solver, formula)):
            return None
        return self._read_model(goal, {variable for block in blocks for variable in block})

    def _check(self, assume: Callable[[], object]) -> bool:
        self._limit()
        self._run(assume)
        work = self._work_done()
        self._budget.record(self._stage, (work - self._charged) * self._weight)
        self._charged = work
        if self._answer == z3.Z3_L_TRUE:
            self._drop_model()
            self._model = z3.Z3_solver_get_model(self._context, self._solver)
            z3.Z3_model_inc_ref(self._context, self._model)
        if self._answer != z3.Z3_L_UNDEF:
            return bool(self._answer == z3.Z3_L_TRUE)
        self._budget.check()
        reason = z3.Z3_solver_get_reason_unknown(self._context, self._solver)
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
        self._use(z3.Z3_mk_solver_from_tactic(context, tactic))
        z3.Z3_tactic_dec_ref(context, tactic)

    def _use(self, solver: Any) -> None:
        self._solver = solver
        z3.Z3_solver_inc_ref(self._context, solver)

    def _limit(self) -> None:
        context = self._context
        params = z3.Z3_mk_params(context)
        z3.Z3_params_inc_ref(context, params)
        left = self._budget.remaining_work
        work = 0 if left is None else min(left // self._weight + 1, (1 << 32) - 1)
        for name, value in (("rlimit", work), ("max_memory", _MEGABYTES)):
            z3.Z3_params_set_uint(context, params, z3.Z3_mk_string_symbol(context, name), value)
        for name in ("ctrl_c", *_SWITCHED_OFF.get(self._stage, ())):
            z3.Z3_params_set_bool(context, params, z3.Z3_mk_string_symbol(context, name), False)
        if self._stage == "integers":  # which then follows the formula's structure, path by path
            z3.Z3_params_set_uint(context, params, z3.Z3_mk_string_symbol(context, "case_split"), 3)
        z3.Z3_solver_set_params(context, self._solver, params)
        z3.Z3_params_dec_ref(context, params)

    def _run(self, assume: Callable[[], object]) -> None:
        """z3 works on another thread, which leaves this one to the clock and to Ctrl-C."""
        self._idle.clear()
        self._worker = Thread(target=self._work, args=(assume,), daemon=True)
        self._worker.start()
        while not self._idle.wait(min(self._budget.remaining or 0.05, 0.05)):
            self._budget.check()
        if isinstance(self._answer, z3.Z3Exception):
            raise self._answer

    def _work(self, assume: Callable[[], object]) -> None:
        try:
            assume()
            self._answer = z3.Z3_solver_check(self._context, self._solver)
        except z3.Z3Exception as error:
            self._answer = error
        finally:
            self._idle.set()

    def _release(self) -> None:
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

    def _drop_model(self) -> None:
        if self._model is not None:
            z3.Z3_model_dec_ref(self._context, self._model)
        self._model = None

    def _free(self) -> None:
        self._drop_model()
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
        order = []
        for term in postorder([goal]):
            if term in inner or not inner.isdisjoint(term.args):
                inner.add(term)
            else:
                order.append(term)
        return read_model(order, self._value)

    def _value(self, term: Term) -> int:
        value = self._evaluate(self._translate(term))
        if term.width == 1:
            return int(z3.Z3_get_bool_value(self._context, value) == z3.Z3_L_TRUE)
        return int(z3.Z3_get_numeral_binary_string(self._context, value), 2)

    def _evaluate(self, expression: Ast) -> Ast:
        self._budget.check()
        result = (z3.Ast * 1)()
        if not z3.Z3_model_eval(self._context, self._model, expression, True, result):
            raise Undecided("the solver's model could not be read")
        return result[0]
