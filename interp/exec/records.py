"""The machine's record of each allocation, made from its row when the machine meets it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from interp.exec import table as t
from interp.exec.arena import WORD
from interp.exec.planes import ArenaContents, ArenaPlanes
from interp.exec.table import Table
from memory.allocation import MALLOC, Allocation
from memory.contents import Contents, blank
from memory.provenance import NUMBER_BITS
from semantics.terms import FALSE, TRUE, const

_FREED = Contents(blank)


class Records(dict[int, Allocation]):
    """`Memory.allocations` for a program. The dict itself has those met since native code ran.

    Native code names where it made or ended an allocation by an index into `places`. Where it
    made one, that is a record which the machine made at the same instruction.
    """

    def __init__(self, table: Table, frame_slot: Callable[[int], Allocation | None]) -> None:
        super().__init__()
        self.table, self._frame_slot = table, frame_slot
        self.places: list[Any] = [None]
        self.closed: Counter[int] = Counter()  # the machine has to see every access to these
        self.redirect: Callable[[int, int, int], bool] | None = None  # may take a row's limits
        self.sought: Allocation | None = None  # the one that SOUGHT names, as it was forgotten
        self.were_shared = False  # with native code
        self._by_row: dict[int, Allocation] = {}
        self._families = {MALLOC.ones: t.FROM_MALLOC}

    def __missing__(self, number: int) -> Allocation:
        if (record := self._find(number)) is None:
            raise KeyError(number)
        return record

    def get(self, number: int, default: Any = None) -> Any:
        return super().get(number) or self._find(number) or default

    def __contains__(self, number: Any) -> bool:
        return self.get(number) is not None

    def __iter__(self) -> Iterator[int]:
        return iter(self.table.numbers())

    def __setitem__(self, number: int, record: Allocation) -> None:
        if (row := self.table.row_of(number)) is not None:
            super().__setitem__(number, record)
            self._by_row[row] = record

    def setdefault(self, number: int, record: Allocation) -> Allocation:
        raise NotImplementedError("the paths of a program never merge")

    def values(self) -> Any:
        return [self[number] for number in self]

    def items(self) -> Any:
        return [(number, self[number]) for number in self]

    def allocate(self, size: int, align: int, zero: bool) -> int:
        """A row, in place of a dead allocation's if need be."""
        table = self.table
        if table.is_full():
            table.grow()
            rows = ((table.row_of(each.number.ones), each) for each in self._by_row.values())
            self._by_row = {row: each for row, each in rows if row is not None}
        forgotten = table.words[table.next_row()[1] + t.NUMBER]
        if forgotten == table.words[t.SOUGHT]:
            self.sought = self[forgotten]
        row = table.allocate(size, align, zero)
        self.pop(forgotten, None)
        return row

    def made_like(self, model: Allocation, number: int, base: int, size: int) -> Allocation:
        width = model.base.width
        return replace(
            model,
            number=const(NUMBER_BITS, number),
            base=const(width, base),
            size=const(width, size),
            contents=ArenaContents(ArenaPlanes(self.table, base, size)),
            alive=TRUE,
            in_lifetime=TRUE,
            exposed=FALSE,
            escaped=FALSE,
            freed_at=None,
        )

    def family_of(self, record: Allocation) -> int:
        """A small number for the deallocators that may free it, or 0."""
        if record.freeable is not TRUE or record.family.value is None:
            return 0
        code = self._families.setdefault(record.family.value, len(self._families) + 1)
        return code if code < 1 << 8 else 0

    def write_back(self) -> None:
        """Tells the table what the machine has done, before native code runs."""
        words, bytes = self.table.words, self.table.bytes
        mask, self.were_shared = words[t.MASK], True
        for number, record in super().items():
            row = t.HEADER + t.ROW * (number & mask)
            at = WORD * row
            bytes[at + t.IS_EXPOSED] = record.exposed is TRUE
            may_read = record.in_lifetime is TRUE and type(record.contents) is ArenaContents
            may_read &= number not in self.closed
            may_write = may_read and record.writable is TRUE
            if record.pages is not None:
                may_read &= record.pages[False].all() is TRUE
                may_write &= record.pages[True].all() is TRUE
            size = words[row + t.SIZE] * (is_alive := bytes[at + t.STATUS] != t.DEAD)
            if self.redirect is not None and self.redirect(
                number, size * may_read, size * may_write
            ):
                size = 0
            words[row + t.READABLE], words[row + t.WRITABLE] = size * may_read, size * may_write
            if is_alive:
                bytes[at + t.STATUS] = t.LIVE if record.in_lifetime is TRUE else t.DORMANT
                bytes[at + t.FAMILY] = self.family_of(record)
        self.clear()

    def _find(self, number: int) -> Allocation | None:
        if number >= t.FRAME_SLOT:
            return self._frame_slot(number)
        table = self.table
        if (row := table.row_of(number)) is None:
            return None
        words, record = table.words, self._by_row.get(row)
        if record is None or record.number.value != number:
            model = self.places[table.halves[(WORD * row + t.MADE_AT) // 4]]
            record = self.made_like(model, number, words[row + t.BASE], words[row + t.SIZE])
        status, ended_at = table.status(row), (WORD * row + t.ENDED_AT) // 4
        if status == t.DEAD:
            record.alive, record.contents = FALSE, _FREED
        else:
            record.in_lifetime = TRUE if status == t.LIVE else FALSE
        if table.bytes[WORD * row + t.IS_EXPOSED]:
            record.exposed = TRUE
        if place := table.halves[ended_at]:
            record.freed_at, table.halves[ended_at] = self.places[place], 0
        self[number] = record
        return record
