"""Undef as a mask of bits, wherever a mask says exactly which set a term stands for."""

from __future__ import annotations

from interp.exec.native.lowering import NoFastPath
from semantics.terms import UNDEF, Term, const, ite, rebuild, variables
from semantics.undef import has_independent_bits

_MOST_NODES = 2000


class UndefMasks:
    """Splits terms into known bits and a mask. Where that is not exact, it adds a guard."""

    def __init__(self, guards: list[Term]) -> None:
        self.guards = guards
        self.unknown: set[Term] = set()  # variables for choices that only the machine can make
        self._split: dict[Term, tuple[Term, Term]] = {}

    def defined(self, term: Term) -> Term:
        """The one value of a term, under the guard that it has no other."""
        bits, mask = self._of(term)
        self.guards.append(mask.any())
        return bits

    def split(self, term: Term) -> tuple[Term, Term]:
        """The bits, which mean nothing where the mask is set, and the mask."""
        if not self.unknown.isdisjoint(variables([term], UNDEF)):
            return self.defined(term), const(term.width, 0)
        if not has_independent_bits(term, lambda x: [x.args[at] for at in _moved_operands(x)]):
            raise NoFastPath
        return self._of(term)

    def _of(self, term: Term) -> tuple[Term, Term]:
        if not term.kinds & UNDEF:
            return term, const(term.width, 0)
        if term.size > _MOST_NODES:
            raise NoFastPath
        if term not in self._split:
            self._split[term] = self._transfer(term)
        return self._split[term]

    def _transfer(self, term: Term) -> tuple[Term, Term]:
        op, args = term.op, term.args
        if op == "var":
            return const(term.width, 0), const(term.width, -1)
        moved = _moved_operands(term)
        parts = [
            self._of(arg) if at in moved else (self.defined(arg), const(arg.width, 0))
            for at, arg in enumerate(args)
        ]
        bits, masks = [each[0] for each in parts], [each[1] for each in parts]
        if op in ("and", "or"):  # a defined 0 wins in one, and a defined 1 in the other
            a, b = bits if op == "and" else (~bits[0], ~bits[1])
            mask = masks[0] & (masks[1] | b) | masks[1] & a
        elif op == "xor":
            mask = masks[0] | masks[1]
        elif op == "not":
            mask = masks[0]
        elif op == "ite":
            mask = ite(bits[0], masks[1], masks[2])
        elif op in ("shl", "lshr"):
            mask = rebuild(term, [masks[0], bits[1]])
        else:
            mask = rebuild(term, masks) if moved else const(term.width, 0)
        return rebuild(term, bits), mask


def _moved_operands(term: Term) -> range:
    """Those of which each bit bears on one bit of the result at most."""
    if term.op in ("and", "or", "xor", "not", "extract", "concat"):
        return range(len(term.args))
    return range(1, 3) if term.op == "ite" else range(term.op in ("shl", "lshr"))
