"""Never-written bytes that hold fixed, arbitrary bits."""

from __future__ import annotations

from memory.contents import Place
from semantics.context import Chooser
from semantics.terms import Term, concat, const, ite
from semantics.values import Bytes


class Junk:
    """A byte source. Each byte is chosen when it is first read, so any size costs nothing."""

    def __init__(self, choices: Chooser) -> None:
        self._choices = choices
        self._known: dict[int, tuple[Term, Term]] = {}  # the offset and its byte, if it is constant
        self._open: dict[Term, Term] = {}

    def __call__(self, place: Place) -> Bytes:
        bits = concat([self._byte(place.offset + index) for index in range(place.count)])
        return Bytes(bits, const(bits.width, 0), const(bits.width, -1))

    def _byte(self, offset: Term) -> Term:
        if offset.value is not None and offset.value in self._known:
            return self._known[offset.value][1]
        if offset in self._open:
            return self._open[offset]
        byte = self._choices.frozen(8, "uninit")
        for other, earlier in self._open.items():
            byte = ite(offset.eq(other), earlier, byte)
        if offset.value is not None:
            self._known[offset.value] = offset, byte
            return byte
        for other, earlier in self._known.values():
            byte = ite(offset.eq(other), earlier, byte)
        self._open[offset] = byte
        return byte
