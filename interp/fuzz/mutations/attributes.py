"""Flags, attributes and metadata, which a fold may keep where it should drop them."""

from __future__ import annotations

from interp.fuzz.mutations.constants import integer
from interp.fuzz.mutations.mutator import Mutator, is_fixed, is_simple
from interp.ir import Attributes, Instruction, MetadataTuple, Module, Number, words
from interp.ir.verify_types import holds_floats
from interp.rewrites.editing import EMPTY_NODE, intrinsic
from interp.rewrites.pairing import subject
from semantics.types import I64, FloatType, IntType, PointerType, Type, lane_type

# The other fast-math flags allow so much that nothing can be refuted.
_FAST_MATH = ("nnan", "ninf", "nsz")
_LOOSE = frozenset(words.FAST_MATH).difference(_FAST_MATH)
_FLAGS = {
    opcode: tuple(flag for flag in flags if flag not in _LOOSE)
    for opcode, flags in words.FLAGS.items()
    if opcode not in ("load", "store", "alloca", "cmpxchg", "atomicrmw", "sitofp")
} | {"uitofp": ("nneg",)}
ALL_FLAGS = frozenset().union(*_FLAGS.values())
_OF_FUNCTIONS = ("mustprogress", "willreturn", "nounwind", "null_pointer_is_valid", "optsize")
_OF_CALLS = ("nounwind", "willreturn", "noreturn", "nofree", "nosync")


def _flags_for(instruction: Instruction) -> tuple[str, ...]:
    if instruction.opcode in ("phi", "select", "call") and not holds_floats(instruction.type):
        return ()
    return _FLAGS.get(instruction.opcode, ())


def takes_flags(program: Module) -> bool:
    return any(map(_flags_for, subject(program).instructions()))


def some_flags(m: Mutator, instruction: Instruction, percent: int) -> frozenset[str]:
    named = m.vocabulary.among(flags := _flags_for(instruction))
    return _tidy(frozenset(f for f in flags if m.rng.chance(60 if f in named else percent)))


def _tidy(flags: frozenset[str]) -> frozenset[str]:
    return flags - _LOOSE - ({"nusw"} if "inbounds" in flags else set())


def toggle_flag(m: Mutator) -> bool:
    if instruction := m.some(_flags_for):
        instruction.flags = _tidy(instruction.flags ^ {m.word(_flags_for(instruction))})
    return instruction is not None


def scatter_flags(m: Mutator) -> bool:
    """Many folds need several flags before they act at all."""
    found = [each for each in m.function.instructions() if _flags_for(each)]
    for instruction in found:
        if m.rng.chance(60):
            kept = instruction.flags.difference(_flags_for(instruction))
            instruction.flags = _tidy(kept | some_flags(m, instruction, 50))
    return bool(found)


def flag_one(m: Mutator) -> bool:
    """One instruction has flags and the others have none, so it shows where they end up."""
    chosen = m.some(_flags_for)
    for instruction in m.function.instructions():
        instruction.flags = instruction.flags.difference(_flags_for(instruction))
    if chosen:
        own = some_flags(m, chosen, 40) or {m.word(_flags_for(chosen))}
        chosen.flags = _tidy(chosen.flags.union(own))
    return chosen is not None


def _some_range(m: Mutator, lane: IntType) -> tuple[int, int]:
    ends = [m.constant(lane) for _ in range(2)]
    low, high = (each.bits if isinstance(each, Number) else 0 for each in ends)
    if m.rng.chance(50):  # What counts bits, or gives a sign, has small bounds.
        low, high = m.rng.pick((0, 0, 1, 1, -1)), m.rng.pick((lane.bits, lane.bits + 1, 2, high))
    low, high = integer(lane, low).bits, integer(lane, high).bits
    return low, high if high != low else integer(lane, low - 1).bits


def _toggle_attribute(m: Mutator, attributes: Attributes, type: Type) -> None:
    lane, options = lane_type(type), dict[str, object]()
    if isinstance(lane, IntType):
        options["range"] = _some_range(m, lane)
    elif isinstance(lane, FloatType):
        classes = list(words.FLOAT_CLASSES.values())[1:]
        options["nofpclass"] = m.rng.pick(classes) | m.rng.pick((0, 0, 3))
    elif isinstance(type, PointerType):
        size = m.rng.pick((1, 2, 4, 8, 16))
        options = {"nonnull": None, "align": size, "dereferenceable": size}
    name = m.word((*options, *options, *options, "noundef"))
    if attributes.pop(name, m) is m:
        attributes[name] = options.get(name)


def annotate_call(m: Mutator) -> bool:
    call = m.some(lambda each: each.call and (each.name is not None or not intrinsic(each)))
    if call is None or call.call is None:
        return False
    site = call.call
    places = [
        (attributes, operand.type)
        for index, (attributes, operand) in enumerate(
            zip(site.argument_attributes, call.operands, strict=False)
        )
        if is_simple(operand.type) and not is_fixed(call, index)
    ]
    if is_simple(call.type) and (not places or m.rng.chance(75)):
        _toggle_attribute(m, site.result_attributes, call.type)
    elif places and (intrinsic(call) or m.rng.chance(60)):
        _toggle_attribute(m, *m.rng.pick(places))
    else:
        _toggle_word(site.attributes, m.word(_OF_CALLS))
    return True


def annotate_parameter(m: Mutator) -> bool:
    function = m.function
    places = [(each.attributes, each.type) for each in function.parameters]
    places.append((function.result_attributes, function.result_type))
    if not (places := [place for place in places if is_simple(place[1])]):
        return False
    attributes, type = m.rng.pick(places)
    if isinstance(type, PointerType) and m.rng.chance(20) and attributes is not places[-1][0]:
        _toggle_word(attributes, "noalias")
    else:
        _toggle_attribute(m, attributes, type)
    return True


def annotate_function(m: Mutator) -> bool:
    if "optnone" in m.function.attributes:
        return False
    _toggle_word(m.function.attributes, m.word(_OF_FUNCTIONS))
    return True


def _toggle_word(attributes: Attributes, word: str) -> None:
    if attributes.pop(word, attributes) is attributes:
        attributes[word] = None


def annotate_load(m: Mutator) -> bool:
    if load := m.some(lambda each: each.opcode == "load"):
        _toggle_metadata(m, load)
    return load is not None


def annotate_anew(m: Mutator, twin: Instruction) -> None:
    """What merges it with the instruction that it copies may keep only what both have."""
    twin.metadata = {}
    if twin.opcode == "load":
        if m.rng.chance(60):
            _toggle_metadata(m, twin)
    elif twin.opcode != "atomicrmw":
        twin.flags = some_flags(m, twin, 50)
    if twin.call and is_simple(twin.type) and m.rng.chance(70):
        twin.call.result_attributes = {}
        if m.rng.chance(70):
            _toggle_attribute(m, twin.call.result_attributes, twin.type)


def _toggle_metadata(m: Mutator, load: Instruction) -> None:
    options = {"noundef": EMPTY_NODE}
    if isinstance(lane := lane_type(load.type), IntType):
        options["range"] = MetadataTuple(tuple(Number(lane, n) for n in _some_range(m, lane)))
    elif isinstance(load.type, PointerType):
        size = MetadataTuple((Number(I64, m.rng.pick((2, 4, 8))),))
        options |= {"nonnull": EMPTY_NODE, "align": size, "dereferenceable": size}
    kind = m.word(list(options))
    if load.metadata.pop(kind, None) is None:
        load.metadata[kind] = options[kind]
