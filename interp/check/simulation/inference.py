"""The attributes and `tail` markers that a function keeps to by its text alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from interp.analysis.code import all_operands, callee_name, reachable_globals
from interp.analysis.offsets import constant_offset
from interp.check.simulation.program import SideCode, is_lifetime_marker
from interp.ir import (
    Attributes,
    Expression,
    Function,
    GlobalRef,
    Instruction,
    Keyword,
    Local,
    Operand,
)
from interp.machine.effects import Effect, Use, permitted, permitted_through
from semantics.types import PTR

_OF_FUNCTIONS = frozenset(
    {"memory", "nofree", "nosync", "norecurse", "nounwind", "willreturn", "mustprogress"}
)
_OF_POINTERS = frozenset({"captures", "readonly", "writeonly", "readnone", "nofree"})
_DERIVING = ("getelementptr", "phi", "select")
_COPIED = Use.READ_PROVENANCE | Use.PROVENANCE
_ARGMEM = Effect.READ_ARGMEM | Effect.WRITE_ARGMEM
_OTHER = Effect.READ_OTHER | Effect.WRITE_OTHER
_ERRNO = Effect.READ_ERRNO | Effect.WRITE_ERRNO
_WITHOUT_EFFECT = frozenset(
    {"alloca", "phi", "br", "switch", "unreachable", "freeze", "inttoptr", "ptrtoint", "bitcast"}
    | {"fadd", "fsub", "fmul", "fdiv", "fneg", "fcmp", "fpext", "fptrunc", "select"}
    | {"sitofp", "uitofp", "fptosi", "fptoui", "extractvalue", "insertvalue"}
)
_LONGEST_RANGE = 1 << 16


def without_inferred(code: SideCode, source: Function) -> Function:
    """The target with the source's attributes, wherever it plainly keeps to its own."""
    target = code.function
    if target.name in reachable_globals(code.module, [target]):
        return target  # Its new attributes would justify themselves.
    attributes = target.attributes
    if attributes != source.attributes and _keeps_effects(code, source.attributes):
        attributes = _reverted(attributes, source.attributes, _OF_FUNCTIONS)
    parameters = []
    for old, new in zip(source.parameters, target.parameters, strict=True):
        own = new.attributes
        if new.type is PTR and own != old.attributes and _keeps_uses(code, new.name, own):
            own = _reverted(own, old.attributes, _OF_POINTERS)
        is_new = "initializes" in own.keys() - old.attributes.keys()
        if is_new and _initializes(code, new.name, own["initializes"]):
            own = _reverted(own, old.attributes, frozenset({"initializes"}))
        parameters.append(replace(new, attributes=own))
    return replace(target, attributes=attributes, parameters=parameters)


def keeps_captures(code: SideCode) -> bool:
    """If it does not, a more defined value may be UB to store: a pointer in place of poison."""
    return all(
        _keeps_uses(code, each.name, {"captures": each.attributes["captures"]})
        for each in code.function.parameters
        if "captures" in each.attributes
    )


def safe_tail_calls(code: SideCode) -> set[Instruction]:
    """Those that are given no stack slot, and come before any has escaped."""
    function = code.function
    if function.variadic:
        return set()
    slots = [str(each.name) for each in code.allocas]
    slots += [each.name for each in function.parameters if "byval" in each.attributes]
    uses = [each for slot in slots for each in _uses(code, slot)]
    escapes = {user for user, use in uses if use & _COPIED}
    unsafe = {user for user, _ in uses}
    pending = [(function.blocks[0].name, False)]
    for name, has_escaped in pending:
        for each in code.blocks[name].instructions:
            has_escaped |= each in escapes
            if has_escaped and each.call and effects_of(code, each) & (Effect.READ | Effect.WRITE):
                unsafe.add(each)
        after = ((to, has_escaped) for to in dict.fromkeys(code.blocks[name].terminator.labels))
        pending += [each for each in after if each not in pending]
    return {each for each in function.instructions() if each.call} - unsafe


def effects_of(code: SideCode, call: Instruction) -> Effect:
    assert call.call is not None
    callee = code.callee_of(call)
    if call.call.bundles or _is_volatile_copy(call):
        return Effect.ALL
    sets = call.call.attributes, callee.attributes if callee else {}
    effects = permitted(*sets)
    is_closed = callee is not None and not callee.blocks and "nocallback" in callee.attributes
    return effects & ~Effect.RECURSE if is_closed else effects


def _is_volatile_copy(call: Instruction) -> bool:
    return callee_name(call).startswith("llvm.mem") and getattr(call.operands[-1], "bits", 1) != 0


def _reverted(own: Attributes, old: Attributes, names: frozenset[str]) -> Attributes:
    kept = {name: each for name, each in own.items() if name not in names}
    return kept | {name: each for name, each in old.items() if name in names}


def _keeps_effects(code: SideCode, old: Attributes) -> bool:
    own, needed = code.function.attributes, Effect.DIVERGE if code.headers else Effect.NONE
    for each in code.function.instructions():
        needed |= _needs(code, each)
    if Effect.DIVERGE in needed and "mustprogress" in own.keys() - old.keys():
        return False
    # A forbidden read may give poison, but all else that the source forbids is its UB already.
    return needed & (permitted(old) | Effect.READ) in permitted(own)


def _needs(code: SideCode, instruction: Instruction) -> Effect:
    opcode = instruction.opcode
    if opcode in ("load", "store"):
        if instruction.flags or instruction.orderings:
            return Effect.ALL
        use = Use.READ if opcode == "load" else Use.WRITE
        return _through(code, instruction.operands[-1], use)
    if opcode == "call":
        effects = effects_of(code, instruction)
        needed = effects & ~_ARGMEM & ~Effect.RETURN
        for at, operand in enumerate(instruction.operands):
            if operand.type is PTR:
                needed |= _through(code, operand, _accesses(code, instruction, at))
            elif effects & _ARGMEM and "ptr" in str(operand.type):
                return Effect.ALL
        return needed
    if opcode == "ret":
        return Effect.RETURN
    is_inert = opcode in _WITHOUT_EFFECT or code.kinds[instruction] == "compute"
    return Effect.NONE if is_inert else Effect.ALL


def _argument_attributes(code: SideCode, call: Instruction, at: int) -> list[Attributes]:
    assert call.call is not None
    declared = callee.parameters[at : at + 1] if (callee := code.callee_of(call)) else []
    return [call.call.argument_attributes[at], *(each.attributes for each in declared)]


def _accesses(code: SideCode, call: Instruction, at: int) -> Use:
    """Those that the callee may make through one argument."""
    effects, sets = effects_of(code, call), _argument_attributes(code, call, at)
    if any("byval" in each or "writable" in each or "sret" in each for each in sets):
        return Use.ACCESS
    pairs = (Effect.READ_ARGMEM, Use.READ), (Effect.WRITE_ARGMEM, Use.WRITE)
    uses = Use.FREE if Effect.FREE in effects and Effect.WRITE_ARGMEM in effects else Use.NONE
    for effect, use in pairs:
        uses |= use if effect in effects else Use.NONE
    return uses & permitted_through(*sets)


def _through(code: SideCode, pointer: Operand, uses: Use) -> Effect:
    """The effects of those uses, by the objects that the pointer may be based on."""
    modes = Effect.READ if Use.READ in uses else Effect.NONE
    modes |= Effect.WRITE if uses & (Use.WRITE | Use.FREE) else Effect.NONE
    places, pending = Effect.NONE, [pointer]
    for each in pending:
        made = each.instruction if isinstance(each, Expression) else None
        made = code.definitions.get(each.name) if isinstance(each, Local) else made
        if made is not None and made.opcode in _DERIVING:
            bases = (operand for operand in made.operands if operand.type is PTR)
            pending += [base for base in bases if base not in pending]
        elif isinstance(each, GlobalRef) and each.name in code.module.variables:
            is_constant = code.module.variables[each.name].constant
            places |= Effect.WRITE_OTHER if is_constant else _OTHER
            places |= _ERRNO if each.name == "errno" else Effect.NONE
        elif isinstance(each, Local) and made is None:
            places |= _ARGMEM
        elif not isinstance(each, Keyword) and (made is None or made.opcode != "alloca"):
            places |= _ARGMEM | _OTHER | _ERRNO
    return modes & places


def _uses(code: SideCode, root: str) -> Iterator[tuple[Instruction, Use]]:
    """Of the pointers that are based on a register. One that is copied may be used in any way."""
    pending = [(root, True)]  # with whether it is null only if the root is
    for name, keeps_null in pending:
        for user in dict.fromkeys(code.users.get(name, ())):
            places = [at for at, o in enumerate(all_operands(user)) if o == Local(PTR, name)]
            use, is_derived = _use(code, user, places, keeps_null)
            yield user, Use.ALL if use & _COPIED else use
            derived = str(user.name), keeps_null and user.opcode != "call"
            if user.opcode == "getelementptr" and "inbounds" not in user.flags:
                derived = str(user.name), False
            if is_derived and derived not in pending:
                pending.append(derived)


def _use(
    code: SideCode, user: Instruction, places: list[int], keeps_null: bool
) -> tuple[Use, bool]:
    """What one instruction does with the pointer, and whether its result may be based on it."""
    if user.opcode in _DERIVING and user.type is PTR:
        return Use.NONE, True
    if user.opcode in ("load", "store") and not user.flags and not user.orderings:
        is_address = places == [len(user.operands) - 1]
        return Use.READ if user.opcode == "load" else Use.WRITE if is_address else Use.ALL, False
    if user.opcode == "icmp":
        is_test = Keyword(PTR, "null") in user.operands and user.predicate in ("eq", "ne")
        is_test &= not user.flags  # `samesign` tells the sign of the address
        return Use.ADDRESS_IS_NULL | (Use.NONE if is_test and keeps_null else Use.ADDRESS), False
    if user.opcode == "ret" or is_lifetime_marker(user):
        return Use.NONE if user.opcode == "ret" else Use.WRITE, False
    if user.opcode == "call" and places == [len(user.operands)]:  # the callee
        return Use.READ, False
    if user.opcode != "call" or max(places) >= len(user.operands) or _is_volatile_copy(user):
        return Use.ALL, False
    use, is_returned = Use.NONE, False
    for at in places:
        sets = _argument_attributes(code, user, at)
        use |= _accesses(code, user, at) | permitted_through(*sets) & Use.CAPTURE
        by_return = permitted_through(*sets, by_return=True) & Use.CAPTURE
        is_returned |= bool(by_return) and user.name is not None
        if is_returned and user.type is not PTR:
            use |= by_return
    return use, is_returned and user.type is PTR


def _keeps_uses(code: SideCode, name: str, attributes: Attributes) -> bool:
    by_return = permitted_through(attributes, by_return=True)
    return all(
        use in permitted_through(attributes) and (user.opcode != "ret" or Use.CAPTURE in by_return)
        for user, use in _uses(code, name)
    )


def _initializes(code: SideCode, name: str, ranges: object) -> bool:
    """Whether plain stores write those bytes on every path, before anything may read them."""
    assert isinstance(ranges, tuple)
    if not all(0 <= low < high <= _LONGEST_RANGE for low, high in ranges):
        return False
    layout, offsets, wanted = code.module.layout, {name: 0}, 0
    for low, high in ranges:
        wanted |= (1 << high) - (1 << low)
    users = {user for user, use in _uses(code, name) if use or user.opcode == "ret"}
    owed = {code.function.blocks[0].name: wanted}
    for block in sorted(code.ranks, key=code.ranks.__getitem__):
        missing = owed.get(block, 0)
        for each in code.blocks[block].instructions:
            base = each.operands[-(each.opcode == "store")] if each.operands else None
            start = offsets.get(base.name) if isinstance(base, Local) else None
            if each.opcode == "getelementptr" and start is not None:
                step = constant_offset(each, layout)
                if step is not None and start + step < _LONGEST_RANGE:
                    offsets[str(each.name)] = start + step
            elif each.opcode in ("load", "store") and start is not None:
                is_store = each.opcode == "store"
                size = layout.store_size(each.operands[0].type if is_store else each.type)
                touched = (1 << min(size, _LONGEST_RANGE)) - 1 << start
                is_copied = is_store and any(
                    u is each and use & _COPIED for u, use in _uses(code, name)
                )
                if missing and (not code.is_plain_access(each) or is_copied):
                    return False
                if touched & missing and not is_store:
                    return False
                missing &= ~touched
            elif missing and (each in users or each.opcode in ("ret", "resume", "invoke")):
                return False
        for to in code.blocks[block].terminator.labels:
            if code.is_back_edge(block, to) and missing & ~owed.get(to, 0):
                return False
            owed[to] = owed.get(to, 0) | missing
    return True
