"""Chains of links in words, and the first link at which models differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from interp.analysis.code import callee_name
from interp.exec.origins import links as o
from interp.exec.origins.links import Link
from interp.ir import Aggregate, Instruction, Keyword, Operand, Splat
from interp.machine.outcome import Site
from interp.run.blame.reasons import own_poison, spoiled_load
from semantics.rules import is_pure_intrinsic
from semantics.types import IntType
from semantics.value_attributes import POISON_ATTRIBUTES

_STATES = {
    o.IS_DEFINED: "defined",
    o.IS_UNWRITTEN: "never written",
    o.IS_UNDEF: "undef",
    o.IS_PARTLY_POISON: "partly poison",
    o.IS_POISON: "poison",
}
_FROM_FILES = ("fread", "fread_unlocked", "__fread_chk", "read", "__read_chk", "pread", "pread64")
_SHIFTS = ("shl", "lshr", "ashr")


@dataclass(frozen=True, slots=True)
class Trail:
    """All the links of one run, by number, and the origin of what it stopped for."""

    links: Sequence[Link | None]
    blamed: int = 0
    rival: int = 0  # of `blamed`

    def chain(self, origin: int) -> list[int]:
        """From its root on."""
        numbers, origin = [], origin & o.LINK_MASK
        while link := self.links[origin]:
            numbers.append(origin)
            origin = link.before
        return numbers[::-1]


def explained(trail: Trail) -> Iterator[tuple[Site, str]]:
    """The chain of what the run stopped for, and then the roots of other bits that joined it."""
    before, rivals = None, list[int]()
    for link in filter(None, (trail.links[each] for each in trail.chain(trail.blamed))):
        is_root = before is None or before.state == o.IS_ALLOCATED
        others = "; some bits of it have another origin" * bool(link.rival)
        yield link.site, (_made(link) if is_root or not before else _passed(link, before)) + others
        before, rivals = link, [*rivals, link.rival]
    for root in filter(None, (trail.links[each] for each in dict.fromkeys([*rivals, trail.rival]))):
        yield root.site, f"the other origin, which may be the cause instead: {_made(root)}"


def first_difference(trails: Sequence[Trail]) -> tuple[Site, list[str | None]] | None:
    """The first link that not all runs have, with what each has there, if it has any.

    Where a run was stopped for a value, only the links of that value count.
    """
    shared: dict[Link, int] = {}  # numbers that mean the same in all runs
    runs: list[dict[int, Link]] = []
    chains: list[list[int]] = []
    for trail in trails:
        numbers, own = [0], {}
        for site, state, before, _ in filter(None, trail.links):
            link = Link(site, state, numbers[before], 0)
            numbers.append(shared.setdefault(link, len(shared) + 1))
            own[numbers[-1]] = link
        runs.append(own)
        chains += [[numbers[each] for each in trail.chain(trail.blamed)]] * bool(trail.blamed)
    links = [None, *shared]
    for number in (each for order in chains or runs for each in order):
        if (odd := links[number]) and odd.before and not all(number in each for each in runs):
            odd = next(filter(None, (_detour(each, odd) for each in runs)), odd)
            return odd.site, [_outcome(each, odd) for each in runs]
    return None


def _detour(run: dict[int, Link], wanted: Link) -> Link | None:
    """If the run gets from the same link to the same site only through others, the first one."""
    alike = [each for each in run.values() if each.site == wanted.site]
    for link in () if any(each.before == wanted.before for each in alike) else alike:
        while link.before and link.before != wanted.before:
            link = run[link.before]
        if link.before:
            return link
    return None


def _outcome(run: dict[int, Link], odd: Link) -> str | None:
    states = [x.state for x in run.values() if (x.site, x.before) == (odd.site, odd.before)]
    return _result(odd.site, odd.state if odd.state in states else states[0]) if states else None


def _result(site: Site, state: int) -> str:
    instruction = site.instruction
    if instruction is None or instruction.name is None or _writes(instruction):
        return f"the value is {_STATES[state]}"
    is_chosen = state == o.IS_DEFINED and instruction.opcode in ("load", "freeze")
    return f"%{instruction.name} is {'arbitrary, but fixed' if is_chosen else _STATES[state]}"


def _writes(instruction: Instruction) -> bool:
    return (
        instruction.opcode == "store" or instruction.call is not None and not _is_rule(instruction)
    )


def _is_rule(call: Instruction) -> bool:
    return is_pure_intrinsic(callee_name(call))


def _passed(link: Link, before: Link) -> str:
    instruction = link.site.instruction
    assert instruction is not None
    if instruction.opcode == "store":
        is_changed = link.state == o.IS_UNDEF and before.state >= o.IS_PARTLY_POISON
        return "it is stored" + " as undef" * is_changed
    if _writes(instruction):
        return "it is copied" if link.state == before.state else f"it becomes {_STATES[link.state]}"
    if instruction.opcode == "load":
        verb = "was" if before.state == o.IS_UNWRITTEN else "is"
        return f"a byte {verb} {_STATES[before.state]}, so {_result(link.site, link.state)}"
    return _result(link.site, link.state)


def _made(link: Link) -> str:
    instruction, state = link.site.instruction, _STATES.get(link.state)
    if link.state == o.IS_ALLOCATED:
        return "the pointer is into this allocation"
    assert instruction is not None
    name, opcode = callee_name(instruction), instruction.opcode
    if link.state == o.IS_UNWRITTEN and name not in _FROM_FILES:
        what = "a lifetime starts" if name.startswith("llvm.lifetime") else "memory is allocated"
        return f"{what}, and these bytes are never written"
    if any(map(_has_keyword, instruction.operands)):
        return f"an operand is {state}"
    if opcode == "store":
        return "padding becomes undef"
    if name in _FROM_FILES:
        return f"the bytes were {state} when they were written to the file"
    if link.state == o.IS_UNDEF:
        is_read = opcode == "load" or name.startswith("llvm.mem")
        return "the bytes are undef in a global's initialiser" if is_read else "this leaves undef"
    if opcode == "load":
        if instruction.metadata.keys() & set(POISON_ATTRIBUTES) or _has_padding(instruction):
            return spoiled_load(instruction, _has_padding(instruction))
        return (
            "the bytes read as poison: their slot is outside its lifetime, or an attribute says so"
        )
    if opcode in ("ret", "resume") or _writes(instruction):
        return "an attribute of the call, or the function called, makes poison here"
    if opcode in _SHIFTS:
        return own_poison(instruction, ["its second operand"])
    return own_poison(instruction, ["the operand"] * (len(instruction.operands) == 1))


def _has_padding(load: Instruction) -> bool:
    return isinstance(load.type, IntType) and load.type.bits % 8 != 0


def _has_keyword(operand: Operand) -> bool:
    if isinstance(operand, Aggregate):
        return any(map(_has_keyword, operand.members))
    if isinstance(operand, Splat):
        return _has_keyword(operand.member)
    return isinstance(operand, Keyword) and operand.word in ("undef", "poison")
