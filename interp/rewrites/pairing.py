"""A program is one function with the declarations that it needs. Two of them make a pair."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from interp.check.pairs import as_read_for
from interp.check.verdict import Pair
from interp.ir import (
    Aggregate,
    Expression,
    Function,
    GlobalRef,
    GlobalVariable,
    Instruction,
    Metadata,
    MetadataOperand,
    MetadataTuple,
    Module,
    Operand,
    Splat,
    copy_function,
)
from interp.rewrites.editing import Rewrite, intrinsic, operand_lists
from semantics.errors import Unsupported

# The rest has no meaning, or only takes behaviours away, as `!tbaa` does.
_TBAA_DEPTH = 12
_KEPT_METADATA = frozenset(
    {"noundef", "range", "nonnull", "align", "nofpclass", "invariant.load"}
    | {"dereferenceable", "dereferenceable_or_null", "freeze_bits", "uninit_is_poison"}
)


def subject(program: Module) -> Function:
    """The one function that a program defines."""
    return next(function for function in program.functions.values() if function.blocks)


def size(program: Module) -> int:
    return sum(len(block.instructions) for block in subject(program).blocks)


def copy_program(program: Module) -> Module:
    """Only the function is copied deeply. Declarations may be added to the copy."""
    functions = {n: copy_function(f) if f.blocks else f for n, f in program.functions.items()}
    return replace(program, functions=functions, variables=dict(program.variables))


def rewritten(program: Module, rewrite: Rewrite) -> Module:
    target = copy_program(program)
    name = subject(target).name
    returned = rewrite(target.functions[name], target)
    if isinstance(returned, Function):
        target.functions[name] = returned
    return target


def isolate(
    module: Module, function: Function, name: str = "src", with_tbaa: bool = False
) -> Module:
    """The function as a program: its callees are only declared, and its metadata is inline."""
    copy = _bare(copy_function(function), name)
    for block in copy.blocks:
        block.instructions = [i for i in block.instructions if not _only_describes(i)]
    for instruction in copy.instructions():
        instruction.debug_records = ()
        instruction.metadata = {
            kind: _inline(module, node, _TBAA_DEPTH * (kind == "tbaa"))
            for kind, node in instruction.metadata.items()
            if kind in _KEPT_METADATA or with_tbaa and kind == "tbaa"
        }
    program = Module(module.path, layout=module.layout, triple=module.triple)
    pending = [o for i in copy.instructions() for operands in operand_lists(i) for o in operands]
    # A landing pad is invalid without the one, and a call of `llvm.gcroot` without the other.
    copy.constants = {k: v for k, v in function.constants.items() if k == "personality"}
    copy.properties = {k: v for k, v in function.properties.items() if k == "gc"}
    pending += copy.constants.values()
    while pending:
        for used in _globals_in(pending.pop()):
            if used in ("src", "tgt", name) or used in module.aliases:
                raise Unsupported(f"the use of @{used} in a function that stands alone")
            if used in module.functions:
                program.functions[used] = _bare(replace(module.functions[used], blocks=[]), used)
            elif used not in program.variables:
                variable = program.variables[used] = _bare_variable(module.variables[used])
                pending += filter(None, [variable.initializer])
    program.functions = dict(sorted(program.functions.items())) | {name: copy}
    program.variables = dict(sorted(program.variables.items()))
    return program


def _bare(function: Function, name: str) -> Function:
    return replace(
        function,
        name=name,
        linkage="",
        unnamed_addr="",
        qualifiers=(),
        metadata={},
        repeated_metadata=(),
        properties={},
        constants={},
    )


def _bare_variable(variable: GlobalVariable) -> GlobalVariable:
    """One that may change is only declared, so that no pass can count on its uses."""
    bare = replace(variable, properties={}, attachments=())
    if variable.constant:
        return bare
    return replace(bare, initializer=None, linkage="", qualifiers=(), unnamed_addr="")


def _only_describes(instruction: Instruction) -> bool:
    is_about_metadata = any(isinstance(o, MetadataOperand) for o in instruction.operands)
    return is_about_metadata and intrinsic(instruction).startswith(("dbg.", "experimental.noalias"))


def _inline(module: Module, node: Metadata, depth: int) -> Metadata:
    """Its constants, and down to that depth its strings and nodes too."""
    found = module.resolve(node)
    members = found.members if isinstance(found, MetadataTuple) else ()
    return MetadataTuple(
        tuple(
            each if isinstance(each, Operand | bytes) else _inline(module, each, depth - 1)
            for each in members
            if depth or isinstance(each, Operand)
        )
    )


def _globals_in(operand: Operand) -> Iterator[str]:
    pending = [operand]
    while pending:
        match pending.pop():
            case GlobalRef(name=name):
                yield name
            case Aggregate(members=members):
                pending += members
            case Splat(member=member):
                pending.append(member)
            case Expression(instruction=instruction):
                pending += instruction.operands


def join(source: Module, target: Module) -> Module:
    """One module with `@src` and `@tgt`. Where both declare a function, the source has its way."""
    declarations = {
        name: function
        for program in (target, source)
        for name, function in program.functions.items()
        if not function.blocks
    }
    sides = {"src": source, "tgt": target}
    return replace(
        as_read_for(source, target),
        variables=source.variables | target.variables,
        functions=declarations | {n: replace(subject(p), name=n) for n, p in sides.items()},
        metadata=source.metadata | target.metadata,
    )


def pair_in(module: Module, name: str) -> Pair:
    return Pair(name, module, module.functions["src"], module, module.functions["tgt"])
