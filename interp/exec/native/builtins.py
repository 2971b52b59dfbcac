"""The functions without a body that are too common to leave to the machine.

The machine has run each of these instructions before, so only what may differ is checked.
"""

from __future__ import annotations

from collections.abc import Callable

from interp.analysis.code import callee_name
from interp.exec.native import allocating, numbers, strings
from interp.exec.native.accesses import load_through, store_through
from interp.exec.native.bounds import enforce, require_tail_call_safe
from interp.exec.native.builder import Builder, address
from interp.exec.native.computing import by_rule, wildcard
from interp.exec.native.host_libc import address_in_libm
from interp.exec.native.libcall import NativeCall
from interp.exec.native.lowering import NoFastPath
from interp.exec.native.symbolic import Leaf
from interp.ir import Instruction, Number
from interp.machine.call_site import Call
from interp.machine.enforcing import of_argument, said_by_call, value_attributes
from interp.machine.floats import relaxes_floats
from interp.machine.machine import Runnable
from interp.shims.cxx.abi import known_casts
from interp.shims.libc.ctype import CHARACTER_FUNCTIONS, CHARACTERS, TABLE_FUNCTIONS
from interp.shims.registry import plain_name, process_of
from semantics.rules import Operation, is_pure_intrinsic, rule_for
from semantics.rules.fast_math import VALUE_FLAGS
from semantics.rules.lanes import as_scalar
from semantics.terms import const
from semantics.types import DOUBLE, FLOAT, I32, PTR
from semantics.values import Scalar

# The rule of an intrinsic runs these. They set errno only where the result is NaN.
_BY_RULE = {
    "fmod": "frem",
    **{name: f"llvm.{name}" for name in ("sqrt", "fabs", "copysign", "floor", "ceil", "trunc")},
    **{name: f"llvm.{name}" for name in ("round", "rint", "nearbyint")},
}
_MOST_VTABLES = 32
_ALLOCATION_SIZES = {  # what `allocsize` may say of each
    **dict.fromkeys(("malloc", "_Znwm", "_Znam", "__rust_alloc", "__rdl_alloc"), (0, None)),
    "calloc": (0, 1),
    "realloc": (1, None),
}


def call(b: Builder, instruction: Instruction) -> None:
    site, callee = instruction.call, b.machine.module.functions[callee_name(instruction)]
    assert site is not None
    name, proofs = plain_name(callee.name), b.program.proofs
    if name in _NOTHING:
        return
    if (
        not proofs.is_kept_by_shim(instruction)
        or "noreturn" in site.attributes
        or "nocreateundeforpoison" in site.attributes
        or site.bundles
        and name != "llvm.assume"
        or site.attributes.get("allocsize") not in (None, _ALLOCATION_SIZES.get(name))
        or not is_pure_intrinsic(name)
        and not VALUE_FLAGS.isdisjoint(instruction.flags)
    ):
        raise NoFastPath
    if not is_pure_intrinsic(name) and (
        relaxes_floats(instruction) or b.plan.denormal_modes and instruction.type in (FLOAT, DOUBLE)
    ):
        raise NoFastPath
    require_tail_call_safe(b, instruction)
    made = Call(instruction, site, callee, [])
    arguments = [
        enforce(b, b.read(each), each.type, of_argument(b.machine, made, at), each)
        for at, each in enumerate(instruction.operands)
    ]
    result = value_attributes(
        callee.result_attributes, *said_by_call(instruction, b.machine.module)
    )
    c = NativeCall(b, instruction, name, arguments, result)
    if is_pure_intrinsic(name):
        c.give(by_rule(b, instruction, arguments, b.shadow(instruction.name)))
    elif base := _BY_RULE.get(name) or _BY_RULE.get(name.removesuffix("f")):
        types = tuple(each.type for each in instruction.operands)
        rule = rule_for(Operation(base, instruction.type, types), b.machine.model, b.layout)
        c.give(by_rule(b, instruction, [(c.scalar(at),) for at in range(len(types))], 0, rule))
    else:
        (_EMITTERS.get(name) or _in_libm)(c)


def _assume(c: NativeCall) -> None:
    b = c.b
    assert c.instruction.call is not None
    b.fail_if(b.op(f"xor i1 {c.scalar(0).bits}, 1"))
    for name, operands in c.instruction.call.bundles:
        if name == "nonnull":
            b.fail_if(b.op(f"icmp eq i64 {b.defined(operands[0]).bits}, 0"))
        elif name == "align" and len(operands) == 2 and isinstance(operands[1], Number):
            if operands[1].bits.bit_count() != 1:
                raise NoFastPath
            b.fail_if(
                b.any(64, b.op(f"and i64 {b.defined(operands[0]).bits}, {operands[1].bits - 1}"))
            )
        elif name not in ("ignore", "cold"):
            raise NoFastPath


def _first_argument(c: NativeCall) -> None:
    c.give(c.arguments[0])


def _same_pointer(c: NativeCall) -> None:
    """That of one of libc's variables, which the machine has made by now."""
    machine, site = c.b.machine, c.instruction.call
    assert site is not None
    call = Call(c.instruction, site, machine.module.functions[callee_name(c.instruction)], [])
    pointer = _shim_of(c, call).run(machine, call)
    assert isinstance(pointer, Scalar) and pointer.provenance is not None
    c.give((Leaf(pointer.bits.ones, pointer.provenance.ones),))


def _by_character(c: NativeCall) -> None:
    """From a table of what the shim gives."""
    b, site = c.b, c.instruction.call
    if site is None or not c.instruction.type is c.operand(0).type is I32:
        raise NoFastPath
    callee = b.machine.module.functions[callee_name(c.instruction)]
    if (table := b.program.tabulated.get(callee)) is None:
        calls = [Call(c.instruction, site, callee, [Scalar(const(32, at))]) for at in CHARACTERS]
        results = [as_scalar(_shim_of(c, each).run(b.machine, each) or ()) for each in calls]
        table = b.program.constant_table([each.bits.ones for each in results])
        b.program.tabulated[callee] = table
    index = b.op(f"sub i32 {c.scalar(0).bits}, {CHARACTERS.start}")
    b.fail_if(b.op(f"icmp uge i32 {index}, {len(CHARACTERS)}"))
    b.settle()
    place = b.fresh(f"getelementptr i64, ptr {address(table)}, i32 {index}")
    c.give((Leaf(b.load("i32", place, 0)),))


def _shim_of(c: NativeCall, call: Call) -> Runnable:
    if (shim := c.b.machine.library.find(call)) is None:
        raise NoFastPath
    return shim


def _dynamic_cast(c: NativeCall) -> None:
    """For the vtables that the machine has met with these two types."""
    b, part, process = c.b, c.pointer(0), process_of(c.b.machine)
    assert process is not None
    types, table = (c.pointer(1).bits, c.pointer(2).bits), load_through(b, c.operand(0), part, PTR)
    known = [(key[0], to) for key, to in process.kept(known_casts).items() if key[1:] == types]
    result, is_known = Leaf(0), b.op("or i1 0, 0")
    for address_of_table, distance in known[:_MOST_VTABLES]:
        is_it = b.op(f"icmp eq i64 {table.bits}, {address_of_table}")
        is_known = b.op(f"or i1 {is_known}, {is_it}")
        if distance is not None:
            moved = b.op(f"add i64 {part.bits}, {distance}"), part.provenance
            pairs = zip(moved, result, strict=False)
            result = Leaf(*(b.op(f"select i1 {is_it}, i64 {x}, i64 {y}") for x, y in pairs))
    b.fail_if(b.op(f"xor i1 {is_known}, 1"))
    c.give((result,))


def _load_relative(c: NativeCall) -> None:
    b, table, (width,) = c.b, c.pointer(0), c.b.widths(c.operand(1).type)
    if width > 64:
        raise NoFastPath
    offset = c.scalar(1).bits if width == 64 else b.op(f"sext i{width} {c.scalar(1).bits} to i64")
    entry = table._replace(bits=b.op(f"add i64 {table.bits}, {offset}"))
    distance = b.op(f"sext i32 {load_through(b, c.operand(0), entry, I32).bits} to i64")
    target = b.op(f"add i64 {table.bits}, {distance}")
    c.give((Leaf(target, wildcard(b, target)),))


def _frexp(c: NativeCall) -> None:
    """Of a normal number."""
    b, to = c.b, c.pointer(1)
    if c.instruction.type is not DOUBLE:
        raise NoFastPath
    bits = c.scalar(0).bits
    biased = b.op(f"trunc i64 {b.op(f'lshr i64 {bits}, 52')} to i11")
    b.fail_if(b.op(f"icmp ult i11 {b.op(f'add i11 {biased}, 1')}, 2"))
    rest = b.op(f"and i64 {bits}, {~(0x7FF << 52)}")
    c.give((Leaf(b.op(f"or i64 {rest}, {1022 << 52}")),))
    exponent = b.op(f"sub i32 {b.op(f'zext i11 {biased} to i32')}, 1022")
    store_through(b, c.operand(1), to, (Leaf(exponent),), I32)
    c.give_after_effect(None)


def _in_libm(c: NativeCall) -> None:
    """Where the result is a normal number, errno is left alone."""
    b, type, name = c.b, c.instruction.type, c.name.removeprefix("llvm.")
    if type is FLOAT and name == c.name:
        name = name.removesuffix("f")
    is_real = type in (FLOAT, DOUBLE) and all(each.type is type for each in c.instruction.operands)
    if not is_real or c.instruction.flags - {"tail"} or not (code := address_in_libm(name)):
        raise NoFastPath
    width, given = b.widths(type)[0], []
    for index in range(len(c.arguments)):
        given.append(b.op(f"bitcast i{width} {c.scalar(index).bits} to {type}"))
        if type is FLOAT:
            given[-1] = b.op(f"fpext float {given[-1]} to double")
    value = b.fresh(f"call double {address(code)}({', '.join(f'double {each}' for each in given)})")
    if type is FLOAT:
        value = b.fresh(f"fptrunc double {value} to float")
    finite = 0b111111000 if name in ("log", "log2", "log10", "sin", "acos") else 0b100001000
    is_usual = b.fresh(f"call i1 @llvm.is.fpclass.f{width}({type} {value}, i32 {finite})")
    b.fail_if(b.fresh(f"xor i1 {is_usual}, 1"))
    c.give((Leaf(b.fresh(f"bitcast {type} {value} to i{width}")),))


_NOTHING = frozenset(
    {f"llvm.dbg.{name}" for name in ("declare", "value", "assign", "label")}
    | {"llvm.experimental.noalias.scope.decl", "llvm.sideeffect", "llvm.donothing"}
    | {"__rust_no_alloc_shim_is_unstable_v2"}
)
_EMITTERS: dict[str, Callable[[NativeCall], None]] = {
    **allocating.EMITTERS,
    **strings.EMITTERS,
    **numbers.EMITTERS,
    **dict.fromkeys(("__errno_location", *TABLE_FUNCTIONS), _same_pointer),
    **dict.fromkeys(CHARACTER_FUNCTIONS, _by_character),
    "frexp": _frexp,
    "llvm.load.relative": _load_relative,
    "__dynamic_cast": _dynamic_cast,
    "llvm.assume": _assume,
    "llvm.is.constant": lambda c: c.give((Leaf(0),)),
    "llvm.prefetch": lambda c: None,
    "llvm.threadlocal.address": _first_argument,
}
