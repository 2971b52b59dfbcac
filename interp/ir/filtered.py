"""Mends what Compiler Explorer's filters do to a module, and warns of each guess."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from interp.ir.intrinsics import declaration
from interp.ir.literals import quote_text, spell
from interp.ir.nodes import (
    GlobalRef,
    Instruction,
    Metadata,
    MetadataOperand,
    MetadataRef,
    MetadataTuple,
    Module,
)

# These say all that they mean by being there.
MARKERS = ("noundef", "nonnull", "invariant.load", "freeze_bits", "uninit_is_poison")
_DEBUG_ONLY = ("llvm.dbg.", "llvm.experimental.noalias.scope.decl")
_DEMANGLED = re.compile(
    r'^(?:define|declare) [^@\n]*+@([^"\n]{1,2000}\)(?: const| volatile| &&?){0,3})\(', re.MULTILINE
)


def quote_demangled_names(text: str) -> str:
    """Compiler Explorer may show `@_Z1fi` as `@f(int)`, without the quotes that this needs."""
    names = sorted(set(_DEMANGLED.findall(text)), key=len, reverse=True)
    if not names:
        return text
    return re.sub(f"@({'|'.join(map(re.escape, names))})", lambda m: f"@{quote_text(m[1])}", text)


def drop_missing_metadata(module: Module, missing: set[str]) -> None:
    def is_missing(node: Metadata) -> bool:
        return isinstance(node, MetadataRef) and node.name in missing

    lost: set[str] = set()

    def kept(attachments: Iterable[tuple[str, Metadata]]) -> tuple[tuple[str, Metadata], ...]:
        result = []
        for kind, node in attachments:
            if not is_missing(node):
                result.append((kind, node))
            elif kind in MARKERS:
                result.append((kind, MetadataTuple()))
            else:
                lost.add(f"!{kind}")
        return tuple(result)

    for variable in module.variables.values():
        variable.attachments = kept(variable.attachments)
    for function in module.functions.values():
        function.metadata = dict(kept(function.metadata.items()))
        function.repeated_metadata = kept(function.repeated_metadata)
        for block in function.blocks:
            block.instructions = [i for i in block.instructions if not _describes(i, is_missing)]
            for instruction in block.instructions:
                instruction.metadata = dict(kept(instruction.metadata.items()))
                instruction.debug_records = tuple(
                    r for r in instruction.debug_records if not any(map(is_missing, r.arguments))
                )
    for name, members in module.named_metadata.items():
        module.named_metadata[name] = tuple(node for node in members if not is_missing(node))
    # Other nodes may still refer to them.
    module.metadata.update(dict.fromkeys(sorted(missing, key=int), MetadataTuple()))
    effect = f", so {', '.join(sorted(lost))} will be ignored" if lost else ""
    first = min(missing, key=int)
    module.warnings.append(f"{module.path}: metadata such as !{first} is not defined{effect}")


def _describes(instruction: Instruction, is_missing: Callable[[Metadata], bool]) -> bool:
    """Whether this call does nothing but point at missing metadata."""
    callee = instruction.call.callee if instruction.call else None
    return (
        isinstance(callee, GlobalRef)
        and instruction.opcode == "call"
        and callee.name.startswith(_DEBUG_ONLY)
        and any(
            isinstance(operand, MetadataOperand) and is_missing(operand.metadata)
            for operand in instruction.operands
        )
    )


def declare_missing_callees(module: Module, calls: list[Instruction]) -> None:
    for call in calls:
        assert call.call is not None and isinstance(call.call.callee, GlobalRef)
        name = call.call.callee.name
        if not (name in module.functions or name in module.variables or name in module.aliases):
            module.functions[name] = declaration(name, call.call.signature, call.span)
            module.warnings.append(
                f"{module.path}:{call.span.line}: @{spell(name)} is not declared, "
                "so its type is taken from this call"
            )
