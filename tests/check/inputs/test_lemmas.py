from interp.check.inputs.caller import Caller
from interp.check.inputs.lemmas import not_null
from interp.check.inputs.spaces import Windows
from interp.check.inputs.unknowns import Unknowns
from semantics.layout import DataLayout
from semantics.solver.pipeline import Budget, find
from semantics.terms import TRUE, variable


def test_that_no_address_in_bounds_is_null_is_a_tautology():
    caller = Caller(Unknowns(), 64, Windows.of([], DataLayout(), "flat"))
    address = caller.facts(variable("block", 8)).base + variable("offset", 64) + 16
    lemma = not_null(address.eq(0), caller)
    assert lemma is not TRUE
    assert find(~lemma, Budget(work=50_000_000)) is None
