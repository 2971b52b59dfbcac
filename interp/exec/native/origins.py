"""Native code's part in following origins, which does as `Follower` does. Most runs have none.

A register's origins are in its frame, as its masks are.
"""

from __future__ import annotations

from functools import partial, reduce

from interp.exec.arena import WORD
from interp.exec.native.bounds import both
from interp.exec.native.builder import Builder, Leaves, address
from interp.exec.native.lowering import Word
from interp.exec.native.plan import ORIGINS
from interp.exec.native.symbolic import Leaf
from interp.exec.origins import links as o
from interp.ir import Instruction, Local, Operand
from interp.run.blame.lanes import byte_ranges, lane_sources
from semantics.types import Type

_NONE: Word = 0


def executed(b: Builder, instruction: Instruction) -> None:
    """After the code of any instruction but a terminator or a call to a body."""
    if b.program.links is None or instruction.name is None:
        return
    result = b.read(Local(instruction.type, instruction.name))
    if instruction.opcode == "load":
        if instruction.name not in b.plan.masked_loads:
            return
        b.settle()
        start = b.read(instruction.operands[0])[0].bits
        before: list[Word] = [
            _call(b, "origin_at", b.op(f"add i64 {start}, {each.start}"), len(each))
            for each in byte_ranges(instruction.type, b.layout)
        ]
    else:
        before = _from_operands(b, instruction, result)
    keep(b, instruction.name, _derived(b, instruction, instruction.type, result, before))


def of_use(b: Builder, user: Instruction, operand: Operand) -> list[Word]:
    """For a phi, a call or a `ret`, which hand the operand on."""
    if b.program.links is None:
        return []
    return _derived(b, user, operand.type, b.read(operand), _of(b, operand))


def keep(b: Builder, name: str | None, origins: list[Word]) -> None:
    if origins and b.shadow(name):
        for field, origin in zip(b.plan.fields[name or ""], origins, strict=True):
            b.store("i64", origin, "%frame", field.offset + ORIGINS)


def send(b: Builder, user: Instruction) -> None:
    """Those of a call's arguments, or of the result."""
    if (links := b.program.links) is not None:
        given = [origin for each in user.operands for origin in of_use(b, user, each)]
        for at, origin in enumerate([site_of(b, user), *given], o.CALL_SITE):
            b.store("i64", origin, address(links.pages.address), WORD * at)


def receive(b: Builder, names: list[str | None]) -> None:
    at = o.PASSED_ORIGINS
    for name in names if b.program.links is not None else ():
        count = len(b.plan.fields.get(name or "", ()))
        keep(b, name, [passed(b, at + each) for each in range(count if b.shadow(name) else 0)])
        at += count


def passed(b: Builder, index: int) -> Word:
    links = b.program.links
    return 0 if links is None else b.load("i64", address(links.pages.address), WORD * index)


def site_of(b: Builder, instruction: Instruction | None = None) -> int:
    links = b.program.links
    instruction = instruction or b.block.instructions[b.index]
    return 0 if links is None else links.site(b.plan.function, instruction)


def made(b: Builder, start: Word, count: Word) -> None:
    if b.program.links is not None:
        _call(b, "give_origin", start, count, _call(b, "link", site_of(b), o.IS_UNWRITTEN, 0))


def stored(
    b: Builder, operand: Operand, to: Word, places: list[tuple[int, int, int | None]]
) -> None:
    """Each place has its offset, its size and the leaf that is there, or None if it is padding."""
    if b.program.links is not None:
        origins, value = _of(b, operand), b.read(operand)
        for offset, size, at in places:
            if at is None or value[at].poison != 0 or value[at].undef != 0:
                start = b.op(f"add i64 {to}, {offset}")
                _call(b, "stored", start, size, site_of(b), 0 if at is None else origins[at])


def copied(b: Builder, to: Word, source: Word, count: Word, site: Word | None = None) -> None:
    if b.program.links is not None:
        _call(b, "copied", to, source, count, site or site_of(b))


def _from_operands(b: Builder, instruction: Instruction, result: Leaves) -> list[Word]:
    given = [each for each in instruction.operands if type(each) is Local and b.shadow(each.name)]
    operands = [_of(b, each) if each in given else [] for each in instruction.operands]
    is_flawed = reduce(b.either, [b.any(64, x) for each in operands for x in each], _NONE)
    opcode, counts = instruction.opcode, list(map(len, operands))
    if opcode == "getelementptr":  # only the machine can say which allocation it leaves
        for leaf in result:
            is_new = both(b, b.any(b.poison_bits(64), leaf.poison), b.op(f"xor i1 {is_flawed}, 1"))
            b.fail_if(is_new)

    def number(at: int, lane: int) -> int:
        value = b.read(instruction.operands[at])
        if isinstance(bits := value[min(lane, len(value) - 1)].bits, str):
            b.fail_if(is_flawed)
        return bits if isinstance(bits, int) else 0

    def picked(index: int, known: int | None = None) -> Word:
        how = number if known is None else lambda at, lane: known
        lanes = lane_sources(instruction, index, len(result), counts, how)
        return reduce(partial(_pick, b), [operands[at][lane] for at, lane in lanes], _NONE)

    if not given or opcode != "select":
        return [picked(index) if given else 0 for index in range(len(result))]
    conditions = b.read(instruction.operands[0])
    arms = [
        (conditions[at % len(conditions)], picked(at, 1), picked(at, 0))
        for at in range(len(result))
    ]
    return [b.op(f"select i1 {when.bits}, i64 {one}, i64 {other}") for when, one, other in arms]


def _derived(
    b: Builder, user: Instruction, type: Type, value: Leaves, before: list[Word]
) -> list[Word]:
    states = [_state(b, *each) for each in zip(value, b.widths(type), strict=True)]
    if any(each != 0 for each in (*states, *before)):
        b.settle()
    return [
        0 if state == origin == 0 else _call(b, "derive", site_of(b, user), state, origin)
        for state, origin in zip(states, before, strict=True)
    ]


def _of(b: Builder, operand: Operand) -> list[Word]:
    origins: list[Word] = []
    for at, (leaf, width) in enumerate(zip(b.read(operand), b.widths(operand.type), strict=True)):
        if type(operand) is not Local or (state := _state(b, leaf, width)) == 0:
            origins.append(0)
            continue
        kept = b.load("i64", "%frame", b.plan.fields[operand.name][at].offset + ORIGINS)
        origins.append(b.op(f"select i1 {b.any(64, state)}, i64 {kept}, i64 0"))
    return origins


def _state(b: Builder, leaf: Leaf, width: int) -> Word:
    state: Word = 0
    bits = b.poison_bits(width)
    is_whole = leaf.poison != 0 and b.op(f"icmp eq i{bits} {leaf.poison}, -1")
    for when, then in (
        (b.any(width, leaf.undef), o.IS_UNDEF),
        (b.any(bits, leaf.poison), o.IS_PARTLY_POISON),
        (is_whole, o.IS_POISON),
    ):
        state = b.op(f"select i1 {when}, i64 {then}, i64 {state}") if when else state
    return state


def _pick(b: Builder, one: Word, other: Word) -> Word:
    return _call(b, "pick", one, other) if one != 0 and other != 0 else one or other


def _call(b: Builder, name: str, *words: Word) -> str:
    return b.fresh(f"call i64 @{name}(ptr %table, {', '.join(f'i64 {each}' for each in words)})")
