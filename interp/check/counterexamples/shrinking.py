"""Making a counterexample's input plain: separate, short buffers and small numbers."""

from __future__ import annotations

from contextlib import suppress
from itertools import combinations

from interp.check.inputs.caller import SIZE
from interp.check.inputs.unknowns import POINTS_TO
from interp.check.refinement.encoding import MEMORY, Encoding
from interp.machine.effects import Effect
from semantics.errors import Undecided
from semantics.solver.pipeline import Budget, Formula, is_solution, simplest
from semantics.terms import CHOICE, INPUT, UNDEF, Assignment, Term, evaluate

_SHORT = 256
_MOST_MOVE = 16  # bytes


def simplify(
    encoding: Encoding, question: Formula, found: Assignment, budget: Budget
) -> Assignment:
    best = simplest(question, found, _preferences(encoding), budget.part(0.7))
    with suppress(Undecided):
        for block in _blocks_in_use(encoding, best):
            best = _shortest(question, best, block, budget)
        for name in [each for each in best.tables if each.startswith(f"{MEMORY} ")]:
            if name.endswith(("uninit", "undef", "poison")):
                best = _as_padding(question, best, name, budget)
    return best


def trimmed(encoding: Encoding, found: Assignment) -> Assignment | None:
    """The input of a finished encoding without the bytes past all that it used, if it has any."""
    shorter = found.copy()
    used = encoding.source.bytes_used(), encoding.target.bytes_used()
    for block, (_, facts) in encoding.caller.blocks.items():
        if isinstance(block, int) and block and block not in encoding.caller.fixed:
            end = max(each.get(block, 0) for each in used)
            if end < facts.size.ones:
                shorter.tables.setdefault(SIZE, {})[block,] = end
    return None if shorter == found else shorter


def _preferences(encoding: Encoding) -> list[Term]:
    caller, pointers = encoding.caller, list(encoding.source.inputs.pointers.values())
    wishes = [block.any() for block, _ in pointers]
    wishes += [first.ne(second) for (first, _), (second, _) in combinations(pointers[:6], 2)]
    wishes += [offset.eq(0) for _, offset in pointers]
    for block, _ in pointers:
        facts = caller.facts(block)
        is_usual = facts.base.eq(caller.usual_base(block).zext(facts.base.width))
        wishes += [facts.alive & facts.writable, facts.size.ule(_SHORT), is_usual]
    # A write through an argument is the plainer story.
    vague = [
        each.when
        for each in encoding.source.environment.side_effects
        if each.kind is Effect.WRITE_OTHER
    ]
    return wishes + [~when for when in vague[:3] if when.kinds == INPUT]


def _blocks_in_use(encoding: Encoding, assignment: Assignment) -> list[int]:
    blocks = [b for b, _ in encoding.caller.blocks.values() if not b.kinds & (CHOICE | UNDEF)]
    numbers = evaluate(blocks, assignment)
    for name, table in assignment.tables.items():
        numbers += table.values() if name.endswith(POINTS_TO) else ()
    return [each for each in dict.fromkeys(numbers) if each and each not in encoding.caller.fixed]


def _shortest(question: Formula, best: Assignment, block: int, budget: Budget) -> Assignment:
    low, high = 0, best.tables.get(SIZE, {}).get((block,), _SHORT)
    while low < high:
        budget.check()
        size = min((low + high) // 2, 2 * low + 8)
        shorter = best.copy()
        shorter.tables.setdefault(SIZE, {})[block,] = size
        if is_solution(question, shorter, budget):
            best, high = shorter, size
        else:
            low = size + 1
    return best


def _as_padding(question: Formula, best: Assignment, table: str, budget: Budget) -> Assignment:
    """A lone special byte goes as far back as it can, wherever the search happened to put it."""
    special = [(key, state) for key, state in best.tables[table].items() if state]
    if len(special) != 1:
        return best
    (block, offset), state = special[0]
    size = best.tables.get(SIZE, {}).get((block,), _SHORT)
    for later in range(min(size - 1, offset + _MOST_MOVE), offset, -1):
        budget.check()
        moved = best.copy()
        moved.tables[table] = {(block, later): state}
        if is_solution(question, moved, budget):
            return moved
    return best
