"""Facts of arithmetic that a solver would take long to find out. Each is true of every input."""

from __future__ import annotations

from collections.abc import Iterator

from interp.check.inputs.caller import Caller, fits
from semantics.terms import Term, all_of, const, implies, postorder

_MOST_ARMS = 8


def not_null(goal: Term, caller: Caller) -> Term:
    """For each address that the goal compares with null: not if it is in bounds of its block."""
    blocks = {facts.base: facts for _, facts in caller.blocks.values()}
    lemmas = []
    for term in postorder([goal]) if blocks else ():
        if term.op == "eq" and term.args[1].value is not None:
            compared, constant = term.args
            for arm in _arms(compared) if compared.width == caller.address_bits else ():
                for facts in (blocks[each] for each in arm.args if each in blocks):
                    offset, nothing = arm - constant - facts.base, const(arm.width, 0)
                    is_inside = fits(facts.base, facts.size, arm.width) & facts.holds(
                        offset, nothing
                    )
                    lemmas.append(implies(is_inside, arm.ne(constant)))
    return all_of(lemmas)


def _arms(choice: Term) -> Iterator[Term]:
    """The sums among the first few terms that it may be."""
    found = [choice]
    for term in found:
        if term.op == "ite" and len(found) < 2 * _MOST_ARMS:
            found += term.args[1:]
        elif term.op == "add":
            yield term
