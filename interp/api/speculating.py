"""`speculate` for Python."""

from __future__ import annotations

from collections.abc import Iterable

from interp.api.sources import Source, load, several
from interp.check import CLASSES, CheckOptions
from interp.machine.settings import Settings
from interp.speculation.analysis import Speculation
from interp.speculation.jobs import speculate_all
from interp.speculation.moves import find_moves
from semantics.models import DEFAULT_MODEL, ModelLike, parse_model


def speculate(
    source: Source,
    *,
    function: str | None = None,
    only: str | None = None,
    model: ModelLike = DEFAULT_MODEL,
    other_operands: bool = False,
    inputs: Iterable[str] = CLASSES,
    timeout: float | None = 10.0,
    settings: Settings | None = None,
) -> list[Speculation]:
    """Whether each instruction under a branch may be hoisted, in one function or in all.

    `only` picks one instruction, by its `%name` or its line. With `other_operands`: whether each
    instruction is safe in place, whatever its registers hold.
    """
    moves = find_moves(load(source, settings), function, other_operands, only)
    options = CheckOptions(several(inputs), timeout, settings=settings or Settings())
    return [row[0] for row in speculate_all(moves, [parse_model(model)], [options])]
