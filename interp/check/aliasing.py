"""`!tbaa` and scoped alias metadata: finding the accesses that may meet against them."""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir import Instruction, Metadata, MetadataTuple, Module
from interp.machine.access import Access
from interp.machine.machine import Machine
from interp.machine.watching import Watcher
from memory.footprint import Footprint
from semantics.terms import TRUE, any_of

KINDS = frozenset({"tbaa", "tbaa.struct", "alias.scope", "noalias"})
_REASON = "the accesses may violate !tbaa or scoped alias metadata"


@dataclass(frozen=True, slots=True)
class _Claim:
    tag: Metadata  # None if it may alias any type
    scopes: frozenset[Metadata]
    apart_from: frozenset[Metadata]

    def may_exclude(self, other: _Claim) -> bool:
        by_type = None not in (self.tag, other.tag) and self.tag != other.tag
        return by_type or bool(self.scopes & other.apart_from or other.scopes & self.apart_from)


class AliasClaims(Watcher):
    """Errs towards finding a violation, since all that follows from one is `unknown`."""

    def __init__(self) -> None:
        self.footprints: dict[tuple[_Claim, bool], Footprint] = {}

    def accessed(self, machine: Machine, access: Access) -> None:
        # The metadata of a call covers all that the callee does.
        marked = [site.instruction for site in machine.site.stack() if site.instruction]
        for instruction in marked:
            if not KINDS.isdisjoint(instruction.metadata):
                self._note(machine, access, _claim_of(instruction, machine.module))

    def _note(self, machine: Machine, access: Access, claim: _Claim) -> None:
        clash = any_of(
            footprint.meets(access.extent(TRUE))
            for (other, writing), footprint in self.footprints.items()
            if (writing or access.writing) and claim.may_exclude(other)
        )
        machine.stop_if("excuse", clash, _REASON)
        footprint = self.footprints.setdefault((claim, access.writing), Footprint())
        footprint.add(access.extent(machine.state.guard))


def _claim_of(instruction: Instruction, module: Module) -> _Claim:
    def members(metadata: Metadata) -> tuple[Metadata, ...]:
        node = module.resolve(metadata)
        return node.members if isinstance(node, MetadataTuple) else ()

    get = instruction.metadata.get
    tag = get("tbaa") or get("tbaa.struct")
    if any(b"omnipotent char" in members(type) for type in members(get("tbaa"))[:1]):
        tag = None
    return _Claim(tag, frozenset(members(get("alias.scope"))), frozenset(members(get("noalias"))))
