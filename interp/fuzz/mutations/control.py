"""Branches, loops, and calls that may unwind or never return."""

from __future__ import annotations

from interp.fuzz.mutations.attributes import annotate_anew, some_flags
from interp.fuzz.mutations.constants import integer, zero
from interp.fuzz.mutations.mutator import Mutator, declare, is_fixed, is_simple
from interp.fuzz.mutations.operations import Expression
from interp.ir import Block, Instruction, Local, Operand, copy_instruction
from interp.rewrites.editing import HARMLESS, branch, intrinsic, result, substitute
from semantics.types import I1, I8, I32, PTR, VOID, FloatType, FunctionType, IntType, StructType

_NO_MEMORY = dict.fromkeys(("argmem", "inaccessiblemem", "other"), "none")


def _condition(m: Mutator, before: Instruction) -> Operand:
    """Mostly about a value that is used there."""
    used = [each for each in before.operands if isinstance(each, Local)]
    used = [each for each in used if isinstance(each.type, IntType | FloatType)]
    if not used or m.rng.chance(25):
        return m.variable(before, I1)
    seed = m.rng.pick(used)
    name = "fcmp" if isinstance(seed.type, FloatType) else "icmp"
    return Expression(m, before, m.rng.chance(20), seed).of(I1, name if m.rng.chance(85) else None)


def _return(m: Mutator) -> Instruction:
    type = m.function.result_type
    return Instruction("ret", operands=[] if type is VOID else [zero(type)])


def _fork(head: Block, test: Operand, *arms: Block) -> None:
    head.terminator.operands, head.terminator.labels = [test], [each.name for each in arms]


def _phi(m: Mutator, block: Block, *arms: tuple[Operand, Block]) -> Instruction:
    phi = Instruction("phi", arms[0][0].type, [value for value, _ in arms], m.fresh("phi"))
    phi.labels = [source.name for _, source in arms]
    m.insert(phi, block.instructions[0])
    return phi


def insert_call(m: Mutator) -> bool:
    """Nothing that follows it is sure to run, unless it is both `nounwind` and `willreturn`."""
    if (place := m.some_place()) is None:
        return False
    site = m.call(place, "effect", VOID).call
    assert site is not None
    site.attributes = {word: None for word in ("nounwind", "willreturn") if m.rng.chance(40)}
    if m.rng.chance(50):
        site.attributes["memory"] = _NO_MEMORY
    return True


def invoke(m: Mutator) -> bool:
    """A call gets a landing pad, which returns or goes on unwinding."""
    call = m.some(lambda each: each.opcode == "call" and not intrinsic(each))
    if call is None or "personality" in m.function.constants:
        return False
    m.function.constants["personality"] = declare(m.module, "personality", FunctionType(I32, ()))
    head, tail = m.split(m.following(call))
    pad = Instruction("landingpad", StructType((PTR, I32)), [], m.fresh("exception"))
    pad.flags = frozenset({"cleanup"})
    end = Instruction("resume", operands=[result(pad)]) if m.rng.chance(50) else _return(m)
    landing = m.add_block("pad", tail, end)
    m.insert(pad, end)
    m.remove(head.terminator)
    call.opcode, call.flags, call.labels = "invoke", frozenset(), [tail.name, landing.name]
    return True


def guard(m: Mutator) -> bool:
    """What follows knows a condition, from a branch, a switch or an assumption."""
    if (place := m.some_place()) is None:
        return False
    test = _condition(m, place)
    if m.rng.chance(35):
        m.call(place, "llvm.assume", VOID, test)
        return True
    head, tail = m.split(place)
    other = m.add_block(
        "exit", tail, Instruction("unreachable") if m.rng.chance(10) else _return(m)
    )
    _fork(head, test, *(tail, other)[:: m.rng.pick((1, -1))])
    numbers = [each for each in place.operands if isinstance(each, Local)]
    numbers = [each for each in numbers if isinstance(each.type, IntType)]
    if numbers and m.rng.chance(70 if "switch" in m.vocabulary.words else 20):
        number = m.rng.pick(numbers)
        cases = list(dict.fromkeys(m.constant(number.type) for _ in range(3)))
        jump = head.terminator
        jump.opcode, jump.operands = "switch", [number, *cases]
        jump.labels = [*jump.labels, *(m.rng.pick(jump.labels) for _ in cases[1:])]
    return True


def select_to_branch(m: Mutator) -> bool:
    select = m.some(lambda each: each.opcode == "select" and each.operands[0].type is I1)
    if select is None:
        return False
    test, chosen, other = select.operands
    head, tail = m.split(select)
    arm = m.add_block("then", head, branch(tail.name))
    _fork(head, test, arm, tail)
    select.opcode, select.operands, select.labels = "phi", [chosen, other], [arm.name, head.name]
    made = m.definition(chosen)
    if made and made.opcode != "phi" and m.homes[made] is head and len(m.users(chosen)) == 1:
        m.move(made, arm.terminator)
    return True


def merge_operand(m: Mutator) -> bool:
    """An operand comes through a phi, from twins with other flags or beside another value."""
    if (use := m.some_use()) is None:
        return False
    user, index = use
    old, test = user.operands[index], _condition(m, user)
    made = m.definition(old)
    has_twins = made is not None and made.opcode in HARMLESS | {"load", "call"} and m.rng.chance(60)
    head, tail = m.split(user)
    arms = [m.add_block("arm", head, branch(tail.name)) for _ in range(2)]
    _fork(head, test, *arms)
    values = [old, m.value(arms[1].terminator, old.type)]
    for side, arm in enumerate(arms if made and has_twins else ()):
        assert made is not None
        twin = copy_instruction(made)
        twin.name = m.fresh("twin")
        m.insert(twin, arm.terminator)
        annotate_anew(m, twin)
        places = [at for at, each in enumerate(twin.operands) if not is_fixed(twin, at)]
        if side and places and m.rng.chance(60):
            at = m.rng.pick(places)
            twin.operands[at] = m.value(twin, twin.operands[at].type)
        values[side] = result(twin)
    user.operands[index] = result(_phi(m, tail, *zip(values, arms, strict=True)))
    return True


def change_incoming(m: Mutator) -> bool:
    if (phi := m.some(lambda each: each.opcode == "phi" and is_simple(each.type))) is None:
        return False
    source = m.rng.pick(phi.labels)
    new = m.value(m.blocks[source].terminator, phi.type)
    arms = zip(phi.labels, phi.operands, strict=True)
    phi.operands = [new if label == source else old for label, old in arms]
    return True


def loop(m: Mutator) -> bool:
    """Some instructions run a few times, and one of their inputs is carried round."""
    first = m.some_place()
    if first is None or first is m.homes[first].terminator:
        return False
    rest = m.homes[first].instructions
    after = m.rng.pick(rest[rest.index(first) + 1 :])
    counted = m.rng.pick([I8, *(o.type for o in first.operands if isinstance(o.type, IntType))])
    counted = counted if isinstance(counted, IntType) and counted.bits > 2 else I8
    rounds: Operand = integer(counted, 2 + m.rng.below(2))
    if m.rng.chance(50):
        rounds = m.emit(first, "rounds", "and", counted, m.argument(counted), integer(counted, 3))
    head, body = m.split(first)
    inside = body.instructions[: body.instructions.index(after)]
    _, done = m.split(after)
    counter = _phi(m, body, (zero(counted), head), (zero(counted), body))
    step = m.emit(body.terminator, "next", "add", counted, result(counter), integer(counted, 1))
    counter.operands[1], m.definitions[step.name].flags = (
        step,
        some_flags(m, m.definitions[step.name], 50),
    )
    again = m.emit(body.terminator, "again", "icmp", I1, step, rounds)
    m.definitions[again.name].predicate = m.rng.pick(("ult", "slt"))
    _fork(body, again, body, done)
    made = [result(each) for each in inside if each.name is not None]
    inputs = [o for each in inside for o in each.operands if isinstance(o, Local) and o not in made]
    old = m.rng.pick(inputs) if inputs else None
    if old and (carried := [each for each in (*made, step) if each.type is old.type]):
        new = result(_phi(m, body, (old, head), (m.rng.pick(carried), body)))
        for each in inside:
            substitute(each, old, new)
    return True
