"""Branches. Where the condition is a term, the path forks."""

from __future__ import annotations

from interp.analysis.usage import address_taken
from interp.ir import Instruction, Local, Number
from interp.machine.machine import Machine
from interp.machine.operands import block_address, value_of
from interp.machine.operations import rule_of
from interp.machine.state import State
from semantics.terms import FALSE, TRUE, Term, any_of


def br(machine: Machine, instruction: Instruction) -> None:
    if not instruction.operands:
        jump(machine, instruction.labels[0])
        return
    condition = machine.require_noundef(
        value_of(machine, instruction.operands[0]), "the branch condition"
    )
    if condition.bits.value is not None:
        jump(machine, instruction.labels[condition.bits is FALSE])
    else:
        _fan_out(
            machine, list(zip(instruction.labels, (condition.bits, ~condition.bits), strict=True))
        )


def switch(machine: Machine, instruction: Instruction) -> None:
    condition, *cases = instruction.operands
    bits = machine.require_noundef(value_of(machine, condition), "the switch condition").bits
    matches = [bits.eq(case.bits) for case in cases if isinstance(case, Number)]
    _fan_out(machine, list(zip(instruction.labels, [~any_of(matches), *matches], strict=True)))


def indirectbr(machine: Machine, instruction: Instruction) -> None:
    bits = machine.require_noundef(
        value_of(machine, instruction.operands[0]), "the branch target"
    ).bits
    function = machine.state.frames[-1].code.function.name
    labels = instruction.labels
    if bits.value is None:  # No input can guess an address that no `blockaddress` gives away.
        labels = [each for each in labels if each in address_taken(machine.module, function)]
    edges = [(to, bits.eq(block_address(function, to, bits.width))) for to in labels]
    strays = ~any_of([condition for _, condition in edges])
    machine.ub_if(strays, "indirectbr goes to none of its labels")
    _fan_out(machine, edges)


def unreachable(machine: Machine, instruction: Instruction) -> None:
    machine.stop("ub", "unreachable is reached")


def jump(machine: Machine, label: str) -> None:
    """Moves to a block and runs its phis, all at once."""
    frame = machine.state.frames[-1]
    origin, block = frame.block.name, frame.code.blocks[label]
    phis = []
    for instruction in block.instructions:
        if instruction.opcode != "phi":
            break
        incoming = instruction.operands[instruction.labels.index(origin)]
        # A phi only names a set again. Each use of it chooses, so it need not.
        value = (
            frame.registers[incoming.name]
            if type(incoming) is Local
            else value_of(machine, incoming)
        )
        if instruction.flags:
            rule = machine.rules.get(instruction) or rule_of(machine, instruction, "phi")
            assert rule is not None
            value = rule(machine, [value])
        phis.append((instruction, value))
    for watcher in machine.global_watchers:
        watcher.jumped(origin, label)
    if machine.observer is not None:
        machine.observer.jumped(origin, label, phis)
    for instruction, value in phis:
        frame.registers[instruction.name or ""] = value
    frame.block, frame.index = block, len(phis)
    if is_bounded := machine.loop_bound is not None:
        machine.outcome.visits.setdefault(block, {})[machine.state.guard] = None
    if is_bounded or machine.state.guard is not TRUE or machine.has_forked:
        if frame.code.ranks[label] <= frame.code.ranks[origin]:
            frame.came_back_from = origin
        else:
            frame.iterations[label] = 0, machine.state.guard
            if label in frame.snapshots:
                frame.snapshots = {h: s for h, s in frame.snapshots.items() if h != label}


def _fan_out(machine: Machine, edges: list[tuple[str, Term]]) -> None:
    origin: State = machine.state
    conditions: dict[str, Term] = {}
    for label, condition in edges:
        conditions[label] = conditions.get(label, FALSE) | condition
    open_edges = [
        (label, condition)
        for label, condition in conditions.items()
        if origin.guard & condition is not FALSE and ~condition not in origin.path
    ]
    if len(open_edges) > 1 and (is_wanted := machine.is_wanted) is not None:
        for label, condition in [e for e in open_edges if not is_wanted(origin.guard & e[1])]:
            open_edges.remove((label, condition))
            block = origin.frames[-1].code.blocks[label]
            machine.outcome.visits.setdefault(block, {})[origin.guard & condition] = None
    if not open_edges:
        machine.leave_if(TRUE)
    if len(open_edges) > 1:
        for label, condition in open_edges[1:]:
            with machine.forked(condition, narrows=False):
                jump(machine, label)
        origin.narrow(open_edges[0][1])
    jump(machine, open_edges[0][0])
