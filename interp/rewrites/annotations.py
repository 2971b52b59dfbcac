"""The flags, attributes and metadata of an instruction, which may hold only under its guard."""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir import Attributes, Instruction, print_instruction, spell
from semantics.value_attributes import POISON_ATTRIBUTES, POISON_FLAGS, UB_ATTRIBUTES

_UB_METADATA = (
    *UB_ATTRIBUTES,
    *("invariant.load", "invariant.group", "callees"),
    *("tbaa", "tbaa.struct", "alias.scope", "noalias", "noalias.addrspace"),
)
POISON_FLAGS_OF_GEP = ("inbounds", "nusw")


@dataclass(frozen=True, slots=True)
class InstructionAnnotation:
    """`kind` is metadata, attribute or flag. An attribute is on an argument or on the result."""

    owner: Instruction
    kind: str
    name: str
    argument: int | None = None

    def __str__(self) -> str:
        where = label(self.owner)
        if self.kind == "attribute":
            part = "the result" if self.argument is None else f"argument {self.argument + 1}"
            where = f"{part} of {where}" if self.owner.name else part
        return f"{'!' * (self.kind == 'metadata')}{self.name} on {where}"

    def remove_from(self, copy: Instruction) -> None:
        if self.kind == "metadata":
            del copy.metadata[self.name]
        elif self.kind == "flag":
            copy.flags -= {self.name}
        else:
            del _attribute_lists(copy)[self.argument][self.name]


def label(instruction: Instruction) -> str:
    """Its register, or its text if it has no result."""
    name = instruction.name
    return print_instruction(instruction) if name is None else f"%{spell(name)}"


def ub_annotations(instruction: Instruction) -> list[InstructionAnnotation]:
    """Those whose violation is undefined behaviour, even if the result goes unused."""
    return _annotations(instruction, _UB_METADATA, UB_ATTRIBUTES)


def poison_annotations(instruction: Instruction) -> list[InstructionAnnotation]:
    """Those whose violation gives poison, which harms only a user that is hoisted as well."""
    flags = [name for name in POISON_FLAGS + POISON_FLAGS_OF_GEP if name in instruction.flags]
    return [
        *(InstructionAnnotation(instruction, "flag", name) for name in flags),
        *_annotations(instruction, POISON_ATTRIBUTES, POISON_ATTRIBUTES),
    ]


def _annotations(
    owner: Instruction, kinds: tuple[str, ...], names: tuple[str, ...]
) -> list[InstructionAnnotation]:
    return [
        *(
            InstructionAnnotation(owner, "metadata", kind)
            for kind in kinds
            if kind in owner.metadata
        ),
        *(
            InstructionAnnotation(owner, "attribute", name, argument)
            for argument, attributes in _attribute_lists(owner).items()
            for name in names
            if name in attributes
        ),
    ]


def _attribute_lists(instruction: Instruction) -> dict[int | None, Attributes]:
    site = instruction.call
    if site is None:
        return {}
    return {None: site.result_attributes, **dict(enumerate(site.argument_attributes))}
