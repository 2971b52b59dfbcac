"""Which rewrite flags and `!fpmath` the target has, and where."""

from __future__ import annotations

from collections.abc import Iterable

from interp.analysis.code import callee_name
from interp.ir import Instruction
from semantics.context import FPMATH
from semantics.rules.fast_math import REWRITE_FLAGS


class TargetLicences:
    def __init__(self, code: Iterable[Instruction]) -> None:
        self.used = frozenset[str]()
        self._by_key: dict[tuple[str | None, ...], frozenset[str]] = {}
        for each in code:
            own = each.flags & REWRITE_FLAGS
            own = own | {FPMATH} if "fpmath" in each.metadata else own
            self.used |= own
            for key in _keys(each):
                self._by_key[key] = self._by_key.get(key, own) | own

    def likely_for(self, source: Instruction | None) -> frozenset[str]:
        """A guess at those that the instruction's counterpart has kept."""
        known = [key for key in (_keys(source) if source else ()) if key in self._by_key]
        return self._by_key[known[0]] if known else self.used


def _keys(instruction: Instruction) -> list[tuple[str | None, ...]]:
    kind = callee_name(instruction) or instruction.opcode
    return [(kind, instruction.name), (kind,)]
