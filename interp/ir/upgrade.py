"""Turns the forms of older LLVM versions into today's, as LLVM's own reader does."""

from __future__ import annotations

from interp.ir import words
from interp.ir.intrinsics import base_name, declaration, overload_name
from interp.ir.nodes import (
    Attributes,
    CallSite,
    Function,
    GlobalRef,
    Instruction,
    Keyword,
    Local,
    MetadataOperand,
    MetadataTuple,
    Module,
    Number,
    Operand,
    is_parsed,
)
from semantics.types import I1, I32, VOID, FunctionType

# What each old attribute allows: of arguments' memory, of inaccessible memory, and of the rest.
_OLD_EFFECTS = {
    "readnone": (0, 0, 0),
    "readonly": (1, 1, 1),
    "writeonly": (2, 2, 2),
    "argmemonly": (3, 0, 0),
    "inaccessiblememonly": (0, 3, 0),
    "inaccessiblemem_or_argmemonly": (3, 3, 0),
}
_LIFETIME = ("llvm.lifetime.start", "llvm.lifetime.end")
# (name, old count of parameters) -> the position of the one that went.
_REMOVED = {
    **{(name, 2): 0 for name in _LIFETIME},
    **{(f"llvm.{name}", 5): 3 for name in ("memcpy", "memmove", "memset")},
}
# (name, old count of parameters) -> the arguments that came.
_ADDED = {
    ("llvm.ctlz", 1): (Number(I1, 0),),
    ("llvm.cttz", 1): (Number(I1, 0),),
    ("llvm.objectsize", 2): (Number(I1, 0), Number(I1, 0)),
    ("llvm.objectsize", 3): (Number(I1, 0),),
    ("llvm.prefetch", 3): (Number(I32, 1),),
}
_ORDERING_ON_FAILURE = {"acq_rel": "acquire", "release": "monotonic"}


def upgrade_function_attributes(attributes: Attributes) -> None:
    if old := _OLD_EFFECTS.keys() & attributes.keys():
        allowed = [3, 3, 3]
        for name in old:
            del attributes[name]
            allowed = [a & b for a, b in zip(allowed, _OLD_EFFECTS[name], strict=True)]
        kinds = [words.ACCESS_KINDS[bits] for bits in allowed]
        attributes["memory"] = dict(zip(("argmem", "inaccessiblemem", "other"), kinds, strict=True))
    if attributes.pop('"null-pointer-is-valid"', None) == "true":
        attributes["null_pointer_is_valid"] = None


def split_old_cmpxchg(exchange: Instruction) -> Instruction:
    """With one ordering it yielded only the old value. Returns what now extracts that."""
    (ordering,) = exchange.orderings
    exchange.orderings += (_ORDERING_ON_FAILURE.get(ordering, ordering),)
    name, exchange.name = exchange.name, f"cmpxchg.{exchange.span.line}.{exchange.span.column}"
    pair = Local(exchange.type, exchange.name)
    type = exchange.operands[1].type
    return Instruction("extractvalue", type, [pair], name, indices=(0,), span=exchange.span)


def upgrade_intrinsics(module: Module, calls: list[Instruction]) -> None:
    """Gives each intrinsic today's name and arguments, and a declaration.

    As in LLVM, the new declarations come last: first the missing ones, then the replaced ones.
    """
    functions = module.functions
    outdated = {
        name: functions.pop(name)
        for name, old in list(functions.items())
        if not old.blocks and _modern(name, old.signature) != (name, old.signature)
    }
    missing: list[tuple[str, Function]] = []
    old_markers = set()
    for call in calls:
        site, name = _site(call), _callee(call)
        if not name.startswith("llvm.") or name in functions or name in module.variables:
            continue
        if _is_old_marker(name, site.signature):
            old_markers.add(call)
        is_declared = name in outdated and outdated[name].signature is site.signature
        _upgrade_call(call)
        if not is_declared:
            function = declaration(_callee(call), site.signature, call.span)
            function.implicit = overload_name(base_name(function.name), site.signature) is None
            missing.append((name, function))
    markers = _point_markers_at_allocas(module, old_markers) if old_markers else {}
    added = [function for _, function in sorted(missing, key=lambda entry: entry[0])]
    for old in outdated.values():
        added += _replacements(old, markers)
    for function in (*added, *markers.values()):
        function.space = module.layout.program_space
        functions.setdefault(function.name, function)


def _site(call: Instruction) -> CallSite:
    assert call.call is not None
    return call.call


def _callee(call: Instruction) -> str:
    callee = _site(call).callee
    return callee.name if isinstance(callee, GlobalRef) else ""


def _is_old_marker(name: str, signature: FunctionType) -> bool:
    return base_name(name) in _LIFETIME and _modern(name, signature)[1] is not signature


def modern_marker(old: Function) -> Function | None:
    """Today's declaration, if this is a lifetime marker that takes a size."""
    if not _is_old_marker(old.name, old.signature):
        return None
    return declaration(*_modern(old.name, old.signature), old.span)


def _replacements(old: Function, markers: dict[str, Function]) -> list[Function]:
    name, signature = _modern(old.name, old.signature)
    if not _is_old_marker(old.name, old.signature):
        return [declaration(name, signature, old.span)]
    # LLVM 22 leaves behind an unused overload on the size, and we build the same module as it does.
    size = old.parameters[0].type
    leftover = declaration(f"{base_name(name)}.{size}", FunctionType(VOID, (size,)), old.span)
    return [leftover, markers[name]] if name in markers else [leftover]


def _upgrade_call(call: Instruction) -> None:
    site, name = _site(call), _callee(call)
    new_name, signature = _modern(name, site.signature)
    if signature is not site.signature and len(call.operands) == len(site.signature.params):
        _upgrade_arguments(call, base_name(name))
    site.callee, site.signature = GlobalRef(site.callee.type, new_name), signature


def _modern(name: str, signature: FunctionType) -> tuple[str, FunctionType]:
    if not name.startswith("llvm."):
        return name, signature
    base = base_name(name)
    params = list(signature.params)
    if (base, len(params)) in _REMOVED:
        del params[_REMOVED[base, len(params)]]
    else:
        params += [added.type for added in _ADDED.get((base, len(params)), ())]
    # The first fadd and fmul reductions treated their start value differently; `v2` is today's.
    if base.startswith("llvm.experimental.vector.reduce.") and not base.endswith(
        ("reduce.fadd", "reduce.fmul")
    ):
        base = base.replace("experimental.", "")
    if name.startswith("llvm.experimental.vector.reduce.v2."):
        base = base_name(name.replace("experimental.vector.reduce.v2", "vector.reduce"))
    modern = FunctionType(signature.result, tuple(params), signature.variadic)
    full = overload_name(base, modern)
    return (full, modern) if full else (name, signature)


def _upgrade_arguments(call: Instruction, base: str) -> None:
    site = _site(call)
    key = base, len(call.operands)
    if key in _ADDED:
        call.operands += _ADDED[key]
        site.argument_attributes += [{} for _ in _ADDED[key]]
        return
    removed = call.operands.pop(_REMOVED[key])
    del site.argument_attributes[_REMOVED[key]]
    if base in _LIFETIME:
        call.flags, site.argument_attributes = frozenset(), [{}]
        site.attributes = {}
    elif isinstance(removed, Number) and removed.bits:
        for attributes in site.argument_attributes[: 1 if base == "llvm.memset" else 2]:
            attributes["align"] = removed.bits


def _point_markers_at_allocas(module: Module, old: set[Instruction]) -> dict[str, Function]:
    """Today's markers take an alloca itself. Returns the declarations that they need."""
    needed = {}
    for function in module.functions.values():
        definitions = {i.name: i for i in function.instructions() if i.name is not None}
        roots: dict[str, Operand] = {}
        dropped = set()
        for marker in function.instructions():
            if marker not in old or marker.opcode != "call" or len(marker.operands) != 1:
                continue
            root = _strip_casts(marker.operands[0], definitions, roots)
            source = definitions.get(root.name) if isinstance(root, Local) else None
            if source is not None and source.opcode == "alloca":
                marker.operands, _site(marker).signature = [root], FunctionType(VOID, (root.type,))
                _upgrade_call(marker)
                name = _callee(marker)
                needed[name] = declaration(name, _site(marker).signature, marker.span)
            else:
                dropped.add(marker)
                module.warnings.append(
                    f"{module.path}:{marker.span.line}: a lifetime marker on something other than "
                    "an alloca is dropped, as LLVM does"
                )
        for block in function.blocks:
            block.instructions = [i for i in block.instructions if i not in dropped]
    return needed


def _strip_casts(
    pointer: Operand, definitions: dict[str, Instruction], roots: dict[str, Operand]
) -> Operand:
    seen: set[str] = set()
    while isinstance(pointer, Local) and pointer.name not in seen:
        if pointer.name in roots:
            pointer = roots[pointer.name]
            break
        seen.add(pointer.name)
        source = definitions.get(pointer.name)
        if source is None or source.opcode not in ("bitcast", "addrspacecast", "getelementptr"):
            break
        if not all(map(_is_zero, source.operands[1:])):
            break
        pointer = source.operands[0]
    roots.update(dict.fromkeys(seen, pointer))
    return pointer


def _is_zero(index: Operand) -> bool:
    return index in (Number(index.type, 0), Keyword(index.type, "zeroinitializer"))


def drop_old_debug_info(module: Module) -> None:
    """Until LLVM 3.7 debug info was made of plain tuples, which nothing reads any more."""

    def is_old(instruction: Instruction) -> bool:
        return (
            instruction.opcode == "call"
            and _callee(instruction) in ("llvm.dbg.declare", "llvm.dbg.value")
            and any(
                isinstance(operand, MetadataOperand)
                and isinstance(module.resolve(operand.metadata), MetadataTuple)
                for operand in instruction.operands[1:]
            )
        )

    for function in filter(is_parsed, module.functions.values()):
        for block in function.blocks:
            block.instructions = [i for i in block.instructions if not is_old(i)]
            for instruction in block.instructions:
                if isinstance(module.resolve(instruction.metadata.get("dbg")), MetadataTuple):
                    del instruction.metadata["dbg"]
