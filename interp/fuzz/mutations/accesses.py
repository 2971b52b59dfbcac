"""Other loads and stores, and other orders of them."""

from __future__ import annotations

from interp.fuzz.mutations.mutator import Mutator, is_simple
from interp.fuzz.mutations.operations import some_type
from interp.ir import Instruction, Local, copy_instruction
from interp.rewrites.editing import is_plain, result
from semantics.types import I8, IntType, PointerType


def _is_access(instruction: Instruction) -> bool:
    return instruction.opcode in ("load", "store")


def through_stack(m: Mutator) -> bool:
    if use := m.some_use(lambda each: isinstance(each, Local)):
        user, index = use
        old, space = user.operands[index], m.layout.alloca_space
        slot = Instruction("alloca", PointerType(space), name=m.fresh("slot"))
        slot.element_type, slot.align = old.type, m.layout.alignment(old.type)
        m.insert(slot, m.function.blocks[0].instructions[0])
        m.store(user, old, result(slot), slot.align)
        user.operands[index] = m.load(user, "kept", old.type, result(slot), slot.align)
    return use is not None


def weaken_store(m: Mutator) -> bool:
    """Leaves some or all of its bytes unwritten."""
    store = m.some(lambda each: each.opcode == "store")
    if store and isinstance(store.operands[0].type, IntType) and m.rng.chance(60):
        store.operands[0] = m.emit(store, "byte", "trunc", I8, store.operands[0])
    elif store:
        m.remove(store)
    return store is not None


def repeat_access(m: Mutator) -> bool:
    if access := m.some(_is_access):
        block, again = m.homes[access], copy_instruction(access)
        later = m.rng.pick(block.instructions[block.instructions.index(access) + 1 :])
        again.name = access.name and m.fresh("again")
        m.insert(again, later)
        if access.opcode == "load":
            m.store(later, result(again), access.operands[0], m.alignment(access))
    return access is not None


def swap_neighbours(m: Mutator) -> bool:
    if access := m.some(lambda each: _is_access(each) or each.opcode == "call"):
        m.move(m.following(access), access)
    return access is not None


def change_access(m: Mutator) -> bool:
    """Its alignment, whether it is volatile, or the type that is stored."""
    if (access := m.some(lambda each: _is_access(each) and not each.orderings)) is None:
        return False
    if is_plain(access, "store") and is_simple(access.operands[0].type) and m.rng.chance(40):
        access.align = m.alignment(access)
        access.operands[0] = m.value(access, some_type(m))
    elif m.rng.chance(75 if "volatile" not in m.vocabulary.words else 30):
        access.align = m.rng.pick((1, 2, 4, 8, 16))
    else:
        access.flags ^= {"volatile"}
    return True
