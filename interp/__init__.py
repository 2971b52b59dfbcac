"""Run and check LLVM IR under switchable semantics for loads.

Names are imported when first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interp.api import compare as compare
    from interp.api import load as load
    from interp.api import run as run
    from interp.batch.executing import execute as execute
    from interp.batch.questions import check_refinement as check_refinement
    from interp.batch.questions import matrix as matrix
    from interp.batch.speculating import speculate as speculate
    from interp.check import Cell as Cell
    from interp.check import Counterexample as Counterexample
    from interp.check import Verdict as Verdict
    from interp.exec.results import Execution as Execution
    from interp.fuzz.strategies import assert_refines as assert_refines
    from interp.fuzz.strategies import mutants as mutants
    from interp.fuzz.strategies import programs as programs
    from interp.ir import Module as Module
    from interp.ir import ParseError as ParseError
    from interp.machine.settings import Limits as Limits
    from interp.machine.settings import Settings as Settings
    from interp.rewrites.editing import Editor as Editor
    from interp.rewrites.speculation.analysis import Speculation as Speculation
    from interp.run.results import RunResult as RunResult
    from semantics.errors import InputError as InputError
    from semantics.models import MODELS as MODELS
    from semantics.models import Model as Model

# Each public name, and the module that defines it.
_HOMES = {
    "compare": "interp.api",
    "load": "interp.api",
    "run": "interp.api",
    "execute": "interp.batch.executing",
    "Execution": "interp.exec.results",
    "check_refinement": "interp.batch.questions",
    "matrix": "interp.batch.questions",
    "Cell": "interp.check",
    "Counterexample": "interp.check",
    "Verdict": "interp.check",
    "speculate": "interp.batch.speculating",
    "Speculation": "interp.rewrites.speculation.analysis",
    "assert_refines": "interp.fuzz.strategies",
    "mutants": "interp.fuzz.strategies",
    "programs": "interp.fuzz.strategies",
    "Editor": "interp.rewrites.editing",
    "Module": "interp.ir",
    "ParseError": "interp.ir",
    "RunResult": "interp.run.results",
    "Limits": "interp.machine.settings",
    "Settings": "interp.machine.settings",
    "InputError": "semantics.errors",
    "MODELS": "semantics.models",
    "Model": "semantics.models",
}

if not TYPE_CHECKING:  # which would otherwise take any misspelt name for a real one
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return __all__
