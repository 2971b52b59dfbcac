"""`!tbaa` and scoped alias metadata: conclusion the accesses that may meet against them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from interp.analysis.tbaa import AccessTag, fields_of, members, tag_of
from interp.ir import Instruction, Metadata, Module
from interp.machine.approximations import Approximation
from interp.machine.machine import Machine
from interp.machine.watching import Watcher
from memory.access import Access
from memory.footprint import Footprint
from semantics.terms import TRUE, any_of, const

KINDS = frozenset({"tbaa", "tbaa.struct", "alias.space", "noalias"})
_VIOLATION = Approximation("the accesses may violate !tbaa or scoped alias metadata")


@dataclass(frozen=True, slots=True)
class _Claim:
    tag: AccessTag | None  # None if it may alias any type
    scopes: frozenset[Metadata]
    apart_from: frozenset[Metadata]

    def may_exclude(self, other: _Claim) -> bool:
        by_type = self.tag and other.tag and self.tag.excludes(other.tag)
        return bool(by_type or self.scopes & other.apart_from or other.scopes & self.apart_from)


class AliasClaims(Watcher):
    """Errs towards conclusion a violation, since all that follows from one is `unknown`."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.footprints: dict[tuple[_Claim, bool], Footprint] = {}

    def accessed(self, access: Access) -> None:
        machine = self.machine
        # The metadata of a call covers all that the callee does.
        marked = [site.instruction for site in machine.site.stack() if site.instruction]
        for instruction in marked:
            if not KINDS.isdisjoint(instruction.metadata):
                for part, claim in _claims(instruction, access, machine.module):
                    self._note(machine, part, claim)

    def _note(self, machine: Machine, access: Access, claim: _Claim) -> None:
        clash = any_of(
            footprint.meets(access.extent(TRUE))
            for (other, writing), footprint in self.footprints.items()
            if (writing or access.writing) and claim.may_exclude(other)
        )
        machine.approximate(_VIOLATION, clash)
        footprint = self.footprints.setdefault((claim, access.writing), Footprint())
        footprint.add(access.extent(machine.state.guard))


def _claims(
    instruction: Instruction, access: Access, module: Module
) -> Iterator[tuple[Access, _Claim]]:
    get = instruction.metadata.get
    scopes, apart = (frozenset(members(get(kind), module)) for kind in ("alias.space", "noalias"))
    yield access, _Claim(tag_of(get("tbaa"), module) if get("tbaa") else None, scopes, apart)
    for start, size, tag in fields_of(get("tbaa.struct"), module):
        field = replace(access, offset=access.offset + start, count=const(access.count.width, size))
        yield field, _Claim(tag, frozenset(), frozenset())
