"""Calls between compiled functions. Arguments and results pass through the table's header.

The callee's prologue and the caller's continuation each check their own attributes. If one of
their guards fails, the machine makes the call, or the return, instead.
"""

from __future__ import annotations

from ctypes import addressof

from interp.analysis.code import callee_name
from interp.exec import table as t
from interp.exec.arena import WORD
from interp.exec.native import allocating, origins, strings
from interp.exec.native import plan as p
from interp.exec.native.bounds import (
    both,
    enforce,
    require_tail_call_safe,
    require_valid,
    row_of,
    word_in,
)
from interp.exec.native.builder import Builder, Leaves, address, shadow_in
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.plan import MOST_LEAVES, STACK_BYTES
from interp.exec.native.symbolic import Leaf
from interp.exec.native.tracker import kind_of
from interp.exec.origins.links import CALL_SITE
from interp.exec.proofs import Proof, Tracked, binds_callee
from interp.ir import Attributes, CallSite, Function, Instruction
from interp.machine.call_site import Call
from interp.machine.enforcing import of_argument, said_by_call, value_attributes
from interp.machine.floats import relaxes_floats
from memory.allocation import Allocation
from semantics.rules.fast_math import VALUE_FLAGS
from semantics.types import PTR, Type

_PASSED_WORD = 2 * WORD
_PLACE = 3 * WORD  # where a `byval` argument says at which call its copy is made
_LARGEST_COPY = 1 << 16  # bytes
_FOR_THE_MACHINE = frozenset({"inalloca", "preallocated", "swifterror"})


def call(b: Builder, instruction: Instruction, site: CallSite, callee: Function | None) -> None:
    """Of a function that has a body, or through a pointer."""
    program, signature = b.program, site.signature
    if (
        site.bundles
        or signature.variadic
        or "callees" in instruction.metadata
        or not VALUE_FLAGS.isdisjoint(instruction.flags)
        or relaxes_floats(instruction)
        or any(_FOR_THE_MACHINE & each.keys() for each in site.argument_attributes)
        or callee is not None
        and (callee.signature, callee.convention or "ccc") != (signature, site.convention or "ccc")
    ):
        raise NoFastPath
    asks_more = callee is not None and program.proofs.asks_more(site, callee)
    proof = program.proofs.of_call(callee, site) if callee and asks_more else Proof()
    if not proof.is_complete or any(each.rivals is None for each in proof.tracked):
        raise NoFastPath
    copies = _copies_of(b, instruction, callee)
    b.steps -= 1  # the prologue counts it
    b.commit()
    point = b.checkpoint(b.index)
    require_tail_call_safe(b, instruction)
    made, types = Call(instruction, site, None, []), [each.type for each in instruction.operands]
    arguments = [
        enforce(b, b.read(each), each.type, of_argument(b.machine, made, at))
        for at, each in enumerate(instruction.operands)
    ]
    _require_writable(b, proof, arguments)
    for each in proof.tracked:
        b.fail_if(_may_be_shared(b, each, arguments))
    if callee is not None:
        cell = address(program.prologue(program.plan_of(b.machine.code(callee))).cell)
    else:
        cell = _cell_of(b, instruction, site)
    _check_fits(b, types)
    b.settle()
    _pass(b, arguments, types)
    origins.send(b, instruction)
    for index, model in copies.items():
        b.store("i64", program.made_at(model), "%table", _places(b, types)[index][0][2] + _PLACE)
    frame = b.near("%frame", b.plan.frame_size)
    b.store("ptr", "%frame", frame, p.PARENT)
    b.store("i64", program.continuation(b.plan, b.block, b.index).cell, frame, p.CONTINUATION)
    b.say_where(point)
    b.jump(cell, frame)


def prologue(b: Builder) -> None:
    program, plan, function = b.program, b.plan, b.plan.function
    parameters, table = function.parameters, b.program.table
    proof = program.proofs.of_call(function, None)
    if (
        not proof.is_complete
        or function.variadic
        or any(_FOR_THE_MACHINE & each.attributes.keys() for each in parameters)
    ):
        raise NoFastPath
    parent = b.load("ptr", "%frame", p.PARENT)
    depth = b.fresh(f"add i64 {b.load('i64', parent, p.DEPTH)}, 1")
    b.fail_if(b.fresh(f"icmp ugt i64 {depth}, {min(b.machine.limits.depth, 1 << 62)}"))
    last = program.stack.address + STACK_BYTES - plan.frame_size - p.FRAME_HEADER
    b.fail_if(b.fresh(f"icmp ugt ptr %frame, {address(last)}"))
    slots_end = b.load("i64", parent, p.SLOTS_END)
    if plan.slots.length:
        slots_end = b.fresh(f"add i64 {slots_end}, {plan.slots.length}")
        b.fail_if(b.fresh(f"icmp ugt i64 {slots_end}, {table.stack_end}"))
    types, shadows = (
        [each.type for each in parameters],
        [b.shadow(each.name) for each in parameters],
    )
    made, arguments = Call.from_outside(function, []), []
    for at, value in enumerate(_take(b, types, any(shadows))):
        value = enforce(b, value, types[at], of_argument(b.machine, made, at))
        arguments.append(b.conform(value, types[at], shadows[at]))
    copied = {
        at: _byval(b, each.attributes)
        for at, each in enumerate(parameters)
        if "byval" in each.attributes
    }
    if any(each.index in copied for each in proof.tracked) or any(
        at in copied for at, _ in proof.writable
    ):
        raise NoFastPath
    for at, (size, align) in copied.items():
        (source,) = b.conform(arguments[at], PTR, 0)
        require_valid(b, None, source, size, writing=False)
        strings.require_copyable(b, source.bits, size, align)
    if len(copied) > 1:  # so that none fails once the first is made
        _require_room(b, [size for size, _ in copied.values()])
    _require_writable(b, proof, arguments)
    shared = [(each, _may_be_shared(b, each, arguments)) for each in proof.tracked]
    for each, condition in shared:
        if plan.meets_tracked:
            arguments[each.index] = _track(b, each, condition, arguments[each.index], depth)
        else:
            b.fail_if(condition)
    if any(each.name not in plan.fields for each in parameters):
        raise NoFastPath
    b.steps = 1
    b.commit()
    for offset, word in (
        (p.DEPTH, depth),
        (p.SLOTS_END, slots_end),
        (p.IS_MET, 0),
        (p.LAST_SLOT, 0),
    ):
        b.store("i64", word, "%frame", offset)
    for at, (size, align) in copied.items():
        place = b.load("i64", "%table", _places(b, types)[at][0][2] + _PLACE)
        own = allocating.new_slot(b, size, align, place)
        b.fresh(
            f"call i64 @copy(ptr %table, i64 {own.bits}, i64 {arguments[at][0].bits}, i64 {size})"
        )
        origins.copied(b, own.bits, arguments[at][0].bits, size, origins.passed(b, CALL_SITE))
        arguments[at] = (own,)
    for parameter, value in zip(parameters, arguments, strict=True):
        b.define(parameter.name, value)
    origins.receive(b, [each.name for each in parameters])
    b.checkpoint(0)


def ret(b: Builder, instruction: Instruction) -> None:
    function = b.plan.function
    if "noreturn" in function.attributes:
        raise NoFastPath
    type, value = (
        function.result_type,
        b.read(instruction.operands[0]) if instruction.operands else (),
    )
    _check_fits(b, [type])
    b.steps -= 1  # the continuation counts it
    b.commit()
    point = b.checkpoint(b.index)
    if b.plan.meets_tracked and b.program.proofs.of_call(function, None).tracked:
        depth = b.fresh(f"sub i64 {b.load('i64', '%frame', p.DEPTH)}, 1")
        b.do(f"call void @end_tracking(ptr %table, i64 {depth}, i64 {origins.site_of(b)})")
        b.table_changed()
    last = b.load("i64", "%frame", p.LAST_SLOT)
    if b.plan.has_rows:
        place = b.program.ended_at(b.plan.code, instruction)
        b.do(f"call void @release_slots(ptr %table, i64 {last}, i32 {place})")
        b.store("i64", 0, "%frame", p.LAST_SLOT)
        b.table_changed()
    else:
        b.fail_if(b.any(64, last))
    value = enforce(b, value, type, value_attributes(function.result_attributes))
    b.settle()
    _pass(b, [value], [type])
    origins.send(b, instruction)
    b.say_where(point)
    b.jump(b.load("ptr", "%frame", p.CONTINUATION), b.load("ptr", "%frame", p.PARENT))


def continuation(b: Builder, instruction: Instruction, site: CallSite) -> None:
    """Takes the result. Until the next checkpoint, the callee's frame is the current one."""
    if "noreturn" in site.attributes:
        raise NoFastPath
    type, shadow = instruction.type, b.shadow(instruction.name)
    attributes = value_attributes(*said_by_call(instruction, b.machine.module))
    [value] = _take(b, [type], bool(shadow))
    b.define(instruction.name, b.conform(enforce(b, value, type, attributes), type, shadow))
    origins.receive(b, [instruction.name])
    b.steps = 1
    b.commit()


def is_to_body(b: Builder, instruction: Instruction) -> bool:
    """Whether the callee has a body, or may have."""
    callee = b.machine.module.functions.get(callee_name(instruction))
    return instruction.call is not None and (callee is None or bool(callee.blocks))


def _byval(b: Builder, attributes: Attributes) -> tuple[int, int]:
    """The size and alignment of the copy."""
    type, align = attributes["byval"], attributes.get("align")
    assert isinstance(type, Type)
    size = b.layout.alloc_size(type)
    align = align if isinstance(align, int) else b.layout.alignment(type)
    if not size or size + align >= _LARGEST_COPY:
        raise NoFastPath
    return size, align


def _copies_of(b: Builder, call: Instruction, callee: Function | None) -> dict[int, Allocation]:
    """By `byval` argument, the copy that the machine made of it."""
    assert call.call is not None
    declared = [each.attributes for each in callee.parameters] if callee else []
    own, theirs = (
        {at: _byval(b, each) for at, each in enumerate(sets) if "byval" in each}
        for sets in (call.call.argument_attributes, declared)
    )
    made = b.program.host.made_by(call) if own else []
    if own != theirs or len(made) != len(own):
        raise NoFastPath
    return dict(zip(own, made, strict=True))


def _require_room(b: Builder, sizes: list[int]) -> None:
    room = 4 * _LARGEST_COPY * len(sizes)
    rows = b.fresh(f"shl i64 {b.fresh(f'add i64 {b.get(t.LIVE_ROWS)}, {len(sizes)}')}, 1")
    b.fail_if(b.fresh(f"icmp ugt i64 {rows}, {b.get(t.MASK)}"))
    b.fail_if(b.fresh(f"icmp ult i64 {b.get(t.SPARE)}, {room}"))
    b.fail_if(b.fresh(f"icmp ugt i64 {b.get(t.CURSOR)}, {b.program.table.words[t.END] - room}"))
    last = b.fresh(f"add i64 {b.get(t.NEXT_NUMBER)}, {b.get(t.MASK)}")
    b.fail_if(b.fresh(f"icmp uge i64 {last}, {t.FRAME_SLOT}"))


def _cell_of(b: Builder, call: Instruction, site: CallSite) -> str:
    if site.callee.type is not PTR:
        raise NoFastPath
    pointer = b.defined(site.callee)
    row, signature = (
        row_of(b, pointer.provenance),
        b.program.signature(site.signature, site.convention),
    )
    b.fail_if(b.op(f"icmp ne i64 {word_in(b, row, t.BASE)}, {pointer.bits}"))
    b.fail_if(b.op(f"icmp ne i64 {word_in(b, row, t.BLOCK)}, {signature}"))
    if binds_callee(site, None):
        b.settle()
        callees = address(addressof(b.plan.callees_of(call, b.program.host.last_static)))
        b.fail_if(b.fresh(f"icmp eq i8 {b.load('i8', callees, word_in(b, row, t.NUMBER))}, 0"))
    return b.load("ptr", row, t.MADE_AT)


def _require_writable(b: Builder, proof: Proof, arguments: list[Leaves]) -> None:
    for index, count in proof.writable:
        (pointer,) = b.conform(arguments[index], PTR, 0)
        require_valid(b, None, pointer, count, writing=True, is_made=False)


def _may_be_shared(b: Builder, tracked: Tracked, arguments: list[Leaves]) -> Word:
    """Whether the parameter has to be tracked. A wildcard is never held to `noalias`."""

    def number(index: int) -> str:
        provenance = b.conform(arguments[index], PTR, 0)[0].provenance
        return b.op(f"and i64 {provenance}, {t.NUMBER_MASK}")

    own = number(tracked.index)
    if tracked.rivals is None:
        return 1
    is_shared: Word = 0
    for other in tracked.rivals:
        is_shared = b.either(is_shared, b.op(f"icmp eq i64 {own}, {number(other)}"))
    if tracked.has_global_rivals:
        is_shared = b.either(is_shared, b.op(f"icmp ule i64 {own}, {b.program.host.last_static}"))
    return both(b, is_shared, b.any(64, own))


def _track(b: Builder, tracked: Tracked, when: Word, argument: Leaves, depth: str) -> Leaves:
    """If a later guard of the prologue fails, Python drops the record."""
    (pointer,) = argument
    if when == 0:
        return argument
    b.settle()
    before, begin, done = b.label, b.name("b"), b.name("b")
    b.do(f"br i1 {when}, label %{begin}, label %{done}")
    b.start(begin)
    details = b.program.watches.tracker().index_of(tracked), tracked.written, kind_of(tracked)
    given = ", ".join(f"i64 {each}" for each in (pointer.bits, pointer.provenance, depth, *details))
    tagged = b.fresh(f"call i64 @begin_tracking(ptr %table, {given})")
    b.do(f"br label %{done}")
    b.start(done)
    provenance = b.fresh(f"phi i64 [{pointer.provenance}, %{before}], [{tagged}, %{begin}]")
    b.table_changed()
    b.fail_if(b.fresh(f"icmp eq i64 {provenance}, -1"))
    return (pointer._replace(provenance=provenance),)


def _check_fits(b: Builder, types: list[Type]) -> None:
    if sum(len(b.widths(each)) for each in types) > MOST_LEAVES:
        raise NoFastPath


def _places(b: Builder, types: list[Type]) -> list[list[tuple[int, bool, int]]]:
    """For each leaf of each value: its width, whether it is a pointer, and where it is passed."""
    places: list[list[tuple[int, bool, int]]] = []
    at = WORD * t.PASSED
    for type in types:
        places.append([])
        for leaf, width in zip(p.native_leaves(type) or (), b.widths(type), strict=True):
            places[-1].append((width, leaf is PTR, at))
            at += 3 * _PASSED_WORD
    return places


def _pass(b: Builder, values: list[Leaves], types: list[Type]) -> None:
    has_masks: int | str = 0
    for value, places in zip(values, _places(b, types), strict=True):
        for leaf, (width, is_pointer, at) in zip(value, places, strict=True):
            b.store(f"i{width}", leaf.bits, "%table", at)
            if is_pointer:
                b.store("i64", leaf.provenance, "%table", at + WORD)
            if any(map(shadow_in, values)):
                b.store(f"i{b.poison_bits(width)}", leaf.poison, "%table", at + _PASSED_WORD)
                b.store(f"i{width}", leaf.undef, "%table", at + 2 * _PASSED_WORD)
                is_odd = b.either(
                    b.any(b.poison_bits(width), leaf.poison), b.any(width, leaf.undef)
                )
                has_masks = b.either(has_masks, is_odd)
    if any(values):
        b.store("i1", has_masks, "%table", WORD * t.HAS_MASKS)


def _take(b: Builder, types: list[Type], takes_masks: bool) -> list[Leaves]:
    _check_fits(b, types)
    everything = _places(b, types)
    has_masks = b.load("i1", "%table", WORD * t.HAS_MASKS) if any(everything) else 0
    if not takes_masks:
        b.fail_if(has_masks)

    def mask(width: int, at: int) -> int | str:
        if not takes_masks:
            return 0
        type = f"i{width}"
        return b.fresh(f"select i1 {has_masks}, {type} {b.load(type, '%table', at)}, {type} 0")

    return [
        tuple(
            Leaf(
                b.load(f"i{width}", "%table", at),
                b.load("i64", "%table", at + WORD) if is_pointer else 0,
                mask(b.poison_bits(width), at + _PASSED_WORD),
                mask(width, at + 2 * _PASSED_WORD),
            )
            for width, is_pointer, at in places
        )
        for places in everything
    ]
