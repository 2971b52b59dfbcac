"""Run and check LLVM IR under switchable semantics for loads.

Names are imported when first used, so that the command line starts quickly.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interp.api.checking import check_refinement as check_refinement
    from interp.api.checking import matrix as matrix
    from interp.api.executing import execute as execute
    from interp.api.running import compare as compare
    from interp.api.running import run as run
    from interp.api.sources import load as load
    from interp.api.speculating import speculate as speculate
    from interp.api.strategies import assert_refines as assert_refines
    from interp.api.strategies import mutants as mutants
    from interp.api.strategies import programs as programs
    from interp.api.surveying import survey as survey
    from interp.check import Cell as Cell
    from interp.check import Counterexample as Counterexample
    from interp.check import Verdict as Verdict
    from interp.exec.results import Execution as Execution
    from interp.ir import Module as Module
    from interp.ir import ParseError as ParseError
    from interp.machine.settings import Limits as Limits
    from interp.machine.settings import Settings as Settings
    from interp.rewrites.editing import Editor as Editor
    from interp.run.results import RunResult as RunResult
    from interp.speculation.analysis import Speculation as Speculation
    from interp.survey.results import Survey as Survey
    from interp.survey.results import SurveyCause as SurveyCause
    from interp.survey.results import SurveyCell as SurveyCell
    from interp.survey.results import SurveyExample as SurveyExample
    from semantics.errors import InputError as InputError
    from semantics.models import MODELS as MODELS
    from semantics.models import Model as Model

# Each public name, and the module that defines it.
_HOMES = {
    "compare": "interp.api.running",
    "load": "interp.api.sources",
    "run": "interp.api.running",
    "execute": "interp.api.executing",
    "Execution": "interp.exec.results",
    "check_refinement": "interp.api.checking",
    "matrix": "interp.api.checking",
    "Cell": "interp.check",
    "Counterexample": "interp.check",
    "Verdict": "interp.check",
    "speculate": "interp.api.speculating",
    "Speculation": "interp.speculation.analysis",
    "survey": "interp.api.surveying",
    "Survey": "interp.survey.results",
    "SurveyCell": "interp.survey.results",
    "SurveyCause": "interp.survey.results",
    "SurveyExample": "interp.survey.results",
    "assert_refines": "interp.api.strategies",
    "mutants": "interp.api.strategies",
    "programs": "interp.api.strategies",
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

    class _Package(ModuleType):
        def __getattr__(self, name):
            if name not in _HOMES:
                raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
            return getattr(import_module(_HOMES[name]), name)

        def __setattr__(self, name, value):
            # Importing the package `interp.run` would otherwise hide the function of that name.
            if name not in _HOMES or not isinstance(value, ModuleType):
                super().__setattr__(name, value)

        def __dir__(self):
            return __all__

    sys.modules[__name__].__class__ = _Package
