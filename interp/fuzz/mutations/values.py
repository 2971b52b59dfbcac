"""Other constants, operands and operations, and more of them."""

from __future__ import annotations

from interp.fuzz.mutations.attributes import annotate_anew
from interp.fuzz.mutations.constants import integer, lanes_of, splat, undefined
from interp.fuzz.mutations.mutator import Mutator, declare, is_fixed, is_simple
from interp.fuzz.mutations.operations import PREDICATES, Expression, siblings, some_type
from interp.ir import Aggregate, Instruction, Keyword, Local, Number, copy_instruction, words
from interp.ir.results import with_lanes_of
from interp.rewrites.editing import intrinsic, result, substitute
from semantics.types import I1, I32, PTR, VOID, StructType, VectorType, lane_type

# Each predicate's twin for swapped operands, and its negation.
_MIRRORED = str.maketrans("gl", "lg")
_NEGATED = {"eq": "ne", "gt": "le", "ge": "lt"}
_NEGATED |= {value: key for key, value in _NEGATED.items()}


def change_constant(m: Mutator) -> bool:
    """Often wherever it occurs, since a fold may need two of them to be equal."""
    if m.rng.chance(10) and (call := m.some(_has_switch)):
        last = call.operands[-1]
        assert isinstance(last, Number)
        call.operands[-1] = Number(last.type, last.bits ^ 1 << m.rng.below(10) * (last.type is I32))
        return True
    if not (use := m.some_use(lambda each: isinstance(each, Number) or lanes_of(each))):
        return False
    old = use[0].operands[use[1]]
    new = use[0].operands[use[1]] = m.constant(old.type)
    for user in m.homes if m.rng.chance(40) else ():
        for index, operand in enumerate(user.operands):
            if operand == old and not is_fixed(user, index):
                user.operands[index] = new
    return True


def _has_switch(call: Instruction) -> bool:
    return intrinsic(call) in ("abs", "ctlz", "cttz", "is.fpclass")


def change_lane(m: Mutator) -> bool:
    """One lane of a constant or of a shuffle's mask, mostly to poison."""
    user = m.some(lambda each: each.opcode != "phi" and any(map(lanes_of, each.operands)))
    if user is None:
        return False
    index = m.rng.pick([at for at, each in enumerate(user.operands) if lanes_of(each)])
    lanes = lanes_of(user.operands[index]) or []
    new = undefined(m.rng, m.vocabulary, lanes[0].type)
    if m.rng.chance(30):
        new = m.constant(new.type)
        if is_fixed(user, index) and isinstance(shuffled := user.operands[0].type, VectorType):
            new = Number(new.type, m.rng.below(2 * shuffled.count))
    lanes[m.rng.below(len(lanes))] = new
    user.operands[index] = Aggregate(user.operands[index].type, tuple(lanes))
    return True


def change_operand(m: Mutator) -> bool:
    if use := m.some_use():
        user, index = use
        user.operands[index] = m.value(user, user.operands[index].type)
    return use is not None


def change_operation(m: Mutator) -> bool:
    def others(each: Instruction) -> list[str]:
        return PREDICATES.get(each.opcode) or siblings(intrinsic(each) or each.opcode)

    if (found := m.some(others)) is None:
        return False
    word = m.word(others(found))
    if found.opcode in PREDICATES:
        found.predicate = word
    elif found.call:
        found.call.callee = declare(m.module, f"llvm.{word}", found.call.signature)
    else:
        found.opcode, found.flags = word, found.flags.intersection(words.FLAGS.get(word, ()))
    return True


def swap_operands(m: Mutator) -> bool:
    """Often so that the function means the same, but takes another path through a fold."""

    def place(each: Instruction) -> int | None:
        at = int(each.opcode == "select")
        types = [operand.type for operand in each.operands[at : at + 2]]
        is_pair = len(types) == 2 and types[0] is types[1] and not is_fixed(each, at + 1)
        return at if is_pair and each.opcode != "phi" else None

    if (found := m.some(lambda each: place(each) is not None)) is None:
        return False
    at = place(found) or 0
    found.operands[at : at + 2] = found.operands[at : at + 2][::-1]
    test = m.definition(found.operands[0]) if found.opcode == "select" else None
    if found.opcode in PREDICATES and found.predicate != "false" and m.rng.chance(70):
        found.predicate = found.predicate.translate(_MIRRORED)
    elif test and test.opcode in PREDICATES and test.predicate[-2:] in _NEGATED:
        sign = test.predicate[:-2]
        sign = {"o": "u", "u": "o"}[sign] if test.opcode == "fcmp" else sign
        test.predicate = sign + _NEGATED[test.predicate[-2:]]
    return True


def short_circuit(m: Mutator) -> bool:
    """`and` and `or` become the selects that keep poison in the second operand out."""
    found = m.some(lambda each: each.opcode in ("and", "or") and lane_type(each.type) is I1)
    if found is None:
        return False
    first, second = found.operands[:: m.rng.pick((1, -1))]
    decided = splat(found.type, integer(I1, found.opcode == "or"))
    arms = [decided, second] if found.opcode == "or" else [second, decided]
    found.opcode, found.flags, found.operands = "select", frozenset(), [first, *arms]
    return True


def wrap_operand(m: Mutator) -> bool:
    if use := m.some_use(lambda each: isinstance(each, Local)):
        user, index = use
        old = user.operands[index]
        user.operands[index] = Expression(m, user, seed=old).of(old.type)
    return use is not None


def wrap_result(m: Mutator) -> bool:
    """What is computed from the result, often in another type, asks what is known of it."""
    ends, old = m.all("ret"), m.function.result_type
    if len(ends) != 1 or not is_simple(old):
        return False
    type = m.rng.pick(
        (old, old, with_lanes_of(old, I1), with_lanes_of(old, lane_type(some_type(m))))
    )
    made = Expression(m, ends[0], m.rng.below(2), ends[0].operands[0]).of(type)
    ends[0].operands = [made]
    _set_result(m)
    return True


def _set_result(m: Mutator) -> None:
    type = m.all("ret")[0].operands[0].type
    if type is not m.function.result_type:
        m.function.result_type, m.function.result_attributes = type, {}
        for parameter in m.function.parameters:
            parameter.attributes.pop("returned", None)


def grow_argument(m: Mutator) -> bool:
    """All uses of a parameter get something that is computed, of which more is known."""
    parameters = [each for each in m.function.parameters if is_simple(each.type)]
    if not parameters:
        return False
    parameter = m.rng.pick(parameters)
    old = Local(parameter.type, parameter.name)
    users, start = m.users(old), m.function.blocks[0].instructions[0]
    new = Expression(m, start, m.rng.below(2), old if m.rng.chance(70) else None).of(old.type)
    for user in users:
        substitute(user, old, new)
    return True


def insert_freeze(m: Mutator) -> bool:
    """For one use, or for all."""
    if m.rng.chance(50) and (made := m.some_value()):
        users = m.users(old := result(made))
        new = m.emit(m.following(made), "frozen", "freeze", old.type, old)
        for user in users:
            substitute(user, old, new)
        return True
    if use := m.some_use(lambda operand: isinstance(operand, Local)):
        user, index = use
        operand = user.operands[index]
        user.operands[index] = m.emit(user, "frozen", "freeze", operand.type, operand)
    return use is not None


def add_use(m: Mutator) -> bool:
    """A fold that edits an instruction in place must mind its other users."""
    if made := m.some_value():
        _observe(m, made)
    return made is not None


def duplicate(m: Mutator) -> bool:
    """A twin with other flags, attributes or metadata."""
    if (made := m.some_value()) is None or made.opcode in ("phi", "alloca", "landingpad"):
        return False
    twin = copy_instruction(made)
    twin.name = m.fresh("twin")
    annotate_anew(m, twin)
    m.insert(twin, m.rng.pick((made, m.following(made))))
    _observe(m, twin)
    return True


def _observe(m: Mutator, made: Instruction) -> None:
    value, after, ends = result(made), m.following(made), m.all("ret")
    is_plain = not any("sret" in each.attributes for each in m.function.parameters)
    if len(ends) == 1 and is_plain and value in m.available(ends[0]) and m.rng.chance(60):
        values = [*ends[0].operands, value]
        type = StructType(tuple(each.type for each in values))
        ends[0].operands = [Keyword(type, "poison")]
        for index, each in enumerate(values):
            whole = m.emit(ends[0], "both", "insertvalue", type, ends[0].operands[0], each)
            m.definitions[whole.name].indices, ends[0].operands = (index,), [whole]
        _set_result(m)
    elif m.rng.chance(70):
        m.call(after, "use", VOID, value)
    else:
        m.store(after, value, m.argument(PTR), 1)
