"""Copies that can be edited freely. Operands, types and metadata nodes are shared."""

from __future__ import annotations

from dataclasses import replace

from interp.ir.nodes import Block, CallSite, Function, Instruction, Module, Parameter


def copy_instruction(old: Instruction) -> Instruction:
    return Instruction(
        old.opcode,
        old.type,
        list(old.operands),
        old.name,
        old.flags,
        list(old.labels),
        old.predicate,
        old.element_type,
        old.indices,
        old.align,
        old.orderings,
        old.call and _copy_call_site(old.call),
        dict(old.metadata),
        old.span,
        old.syncscope,
        old.inrange,
        old.clauses,
        old.debug_records,
    )


def _copy_call_site(old: CallSite) -> CallSite:
    return replace(
        old,
        argument_attributes=[dict(attributes) for attributes in old.argument_attributes],
        result_attributes=dict(old.result_attributes),
        attributes=dict(old.attributes),
        bundles=[(tag, list(operands)) for tag, operands in old.bundles],
    )


def copy_function(old: Function) -> Function:
    return replace(
        old,
        parameters=[Parameter(p.type, p.name, dict(p.attributes)) for p in old.parameters],
        blocks=[Block(b.name, list(map(copy_instruction, b.instructions))) for b in old.blocks],
        attributes=dict(old.attributes),
        result_attributes=dict(old.result_attributes),
        metadata=dict(old.metadata),
        properties=dict(old.properties),
        constants=dict(old.constants),
    )


def copy_module(old: Module) -> Module:
    return replace(
        old,
        variables={
            name: replace(v, properties=dict(v.properties), attributes=dict(v.attributes))
            for name, v in old.variables.items()
        },
        aliases={n: replace(a, properties=dict(a.properties)) for n, a in old.aliases.items()},
        functions={name: copy_function(function) for name, function in old.functions.items()},
        metadata=dict(old.metadata),
        warnings=list(old.warnings),
        assembly=list(old.assembly),
        types=dict(old.types),
        comdats=dict(old.comdats),
        named_metadata=dict(old.named_metadata),
        summaries=list(old.summaries),
        unreadable=dict(old.unreadable),
    )
