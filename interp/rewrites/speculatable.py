"""The static predicate: one rule for each opcode, and whatever has no rule is unsafe.

A rule looks at constants and declarations alone. It never asks what is known of a register, since
that may rest on the guard, on metadata that has to go, or on an operand about to be replaced.
"""

from __future__ import annotations

from collections.abc import Callable

from interp.analysis.code import callee_name
from interp.ir import Aggregate, Block, Instruction, Module, Number, Operand, Splat, words
from interp.machine.effects import Effect, permitted
from interp.machine.threads import is_convergent
from interp.rewrites.aliasing import Aliasing
from interp.rewrites.annotations import ub_annotations
from interp.rewrites.editing import HARMLESS, Editor, is_plain
from semantics.rules import is_pure_intrinsic
from semantics.types import IntType
from semantics.value_attributes import POISON_ATTRIBUTES, UB_ATTRIBUTES

Rule = Callable[[Instruction, Module], bool]

_NEVER_UB = frozenset({*POISON_ATTRIBUTES, "immarg", "inreg", "signext", "zeroext"})


def _always(instruction: Instruction, module: Module) -> bool:
    return True


def _never(instruction: Instruction, module: Module) -> bool:
    return False


def _division(instruction: Instruction, module: Module) -> bool:
    is_signed = instruction.opcode in ("sdiv", "srem")
    return all(
        isinstance(lane, Number)
        and isinstance(lane.type, IntType)
        and lane.bits != 0
        and not (is_signed and lane.bits.bit_count() == lane.type.bits)
        for lane in _lanes(instruction.operands[1])
    )


def _lanes(operand: Operand) -> tuple[Operand, ...]:
    if isinstance(operand, Splat):
        return (operand.member,)
    return operand.members if isinstance(operand, Aggregate) else (operand,)


def _call(instruction: Instruction, module: Module) -> bool:
    """`speculatable` says nothing of memory, of threads, or of the callee's own `noundef`."""
    site, callee = instruction.call, module.functions.get(callee_name(instruction))
    if site is None or callee is None or callee.blocks or is_convergent(instruction, module):
        return False
    if site.bundles or "musttail" in instruction.flags:
        return False
    declared = [callee.result_attributes, *(each.attributes for each in callee.parameters)]
    written = [site.result_attributes, *site.argument_attributes]
    if not set().union(*declared) <= _NEVER_UB:
        return False
    if not set().union(*written) <= _NEVER_UB.union(UB_ATTRIBUTES):
        return False
    effects = permitted(callee.attributes)
    if Effect.RETURN not in effects & permitted(site.attributes):
        return False
    return is_pure_intrinsic(callee.name) or (
        "speculatable" in callee.attributes
        and not effects & (Effect.READ | Effect.WRITE)
        and (site.signature, site.convention) == (callee.signature, callee.convention)
    )


RULES: dict[str, Rule] = {
    **dict.fromkeys(HARMLESS | words.FLOAT_BINARY | words.CASTS, _always),
    **dict.fromkeys(("bitinsert", "bitextract"), _always),
    **dict.fromkeys(("udiv", "sdiv", "urem", "srem"), _division),
    "call": _call,
    # It exposes its pointer, which `captures(none)` may forbid on the other path.
    "ptrtoint": _never,
    # A load depends on where it stands, so only `may_hoist` can allow one.
    **dict.fromkeys(("load", "store", "alloca", "fence", "cmpxchg", "atomicrmw", "va_arg"), _never),
    **dict.fromkeys(words.TERMINATORS | words.FUNCLETS | {"phi", "landingpad"}, _never),
}


def is_speculatable(instruction: Instruction, module: Module) -> bool:
    """Whether it may run anywhere, whatever its registers hold, with its annotations."""
    return not ub_annotations(instruction) and is_speculatable_if_stripped(instruction, module)


def is_speculatable_if_stripped(instruction: Instruction, module: Module) -> bool:
    """The same, once its `ub_annotations` are gone."""
    return RULES.get(instruction.opcode, _never)(instruction, module)


def may_hoist(editor: Editor, instruction: Instruction, destination: Block) -> bool:
    """Whether it may move to the end of a dominating block, once its `ub_annotations` are gone.

    The operands that have to move with it must each pass as well.
    """
    if not is_plain(instruction, "load"):
        return is_speculatable_if_stripped(instruction, editor.module)
    aliasing, end = Aliasing(editor), destination.terminator
    place = aliasing.accessed(instruction)
    if not aliasing.is_readable(place, editor.alignment(instruction)):
        return False
    latest = aliasing.latest(instruction, lambda i: i is end or aliasing.may_write(i, place))
    return latest == {end} and not aliasing.may_write(end, place)
