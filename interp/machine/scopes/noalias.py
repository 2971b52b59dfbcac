"""`noalias` on a parameter: bytes that are written are accessed through it alone, or not at all."""

from __future__ import annotations

from interp.machine.pointers import allocation_id
from interp.machine.scopes.copies import CopyingScope
from interp.machine.scopes.parameter import PointerParameter
from memory.access import Access
from memory.footprint import Footprint
from semantics.terms import FALSE, Term


class NoAliasScope(CopyingScope):
    def __init__(self, parameter: PointerParameter, is_read_only: bool = False) -> None:
        super().__init__(parameter)
        self.is_read_only = is_read_only
        both = (False, True)
        self.footprints = {(based, writing): Footprint() for based in both for writing in both}

    def accessed(self, access: Access) -> None:
        parameter, machine = self.parameter, self.machine
        if not parameter.may_share_allocation(access):
            return
        based = parameter.is_base_of(access.provenance)
        # A pointer made from an integer, or handed back by other code, may or may not be based.
        unsure = access.is_wildcard
        if machine.host.has_external_code:
            unsure |= self.has_escaped & access.is_untagged
        if access.writing and self.is_read_only:  # if it were based, that would be UB as well
            unsure = FALSE
        for is_based, when in ((True, based), (False, ~based & ~unsure)):
            if when is FALSE:
                continue
            extent = access.extent(when)
            clash = self.footprints[not is_based, True].meets(extent)
            if access.writing:
                clash |= self.footprints[not is_based, False].meets(extent)
            reason = f"bytes that are written are accessed both through noalias {parameter.name}"
            machine.ub_if(clash, f"{reason} and not", access)
            self.footprints[is_based, access.writing].add(access.extent(when & machine.state.guard))

    def unshared_allocation(self) -> tuple[Term, Term] | None:
        return ~self.has_escaped, allocation_id(self.parameter.pointer)
