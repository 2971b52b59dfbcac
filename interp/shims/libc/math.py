"""math.h, and the intrinsics for its inexact functions. An exact one is its intrinsic's rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from interp.machine.call_site import Call
from interp.machine.effects import Effect, permitted
from interp.machine.floats import environment_here
from interp.machine.machine import Machine
from interp.shims.files import Errno
from interp.shims.libc import floats
from interp.shims.libc.host_math import computed
from interp.shims.libc.transcendentals import BINARY, LAST_BITS, UNARY, is_plain_power, value_of
from interp.shims.library_call import LibraryCall
from interp.shims.registry import DEFINITIONS, define, in_process, process_of
from interp.shims.scanning import string
from semantics.rules import rule_for
from semantics.rules.fast_math import (
    format_of,
    is_infinite,
    is_zero,
    magnitude,
    unpacked,
)
from semantics.rules.float_operation import float_rule
from semantics.rules.lanes import as_members, as_scalar, lanewise
from semantics.rules.operation import Flags, RuleSite
from semantics.terms import FALSE, Term, all_of, any_of, concat, const, ite
from semantics.terms import floats as fp
from semantics.terms.floats import Format, is_nan
from semantics.terms.softfloat import decode
from semantics.types import I32, FloatType, IntType, PointerType, StructType, Type
from semantics.values import Scalar, Value

Kernel = Callable[..., Term]  # takes the format, and then the bits of each operand
Compute = Callable[[Machine, Call], Value]

_SUFFIXES = {"": "double", "f": "float", "l": "longdouble"}
_UNDERFLOWING = ("exp", "exp2", "exp10", "pow", "erfc", "tgamma", "atan2", "ldexp", "scalbn")
_INTRINSICS = """sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10"""


def _function(notation: str, names: str, compute: Compute) -> None:
    """Defines each name for the three types, for which F stands."""
    for name in names.split():
        run = partial(_setting_errno, name, compute) if "errno" in notation else compute
        for suffix, type in _SUFFIXES.items():
            define(notation.replace("F", type), name + suffix)(run)


def _setting_errno(name: str, compute: Compute, machine: Machine, call: Call) -> Value:
    """As glibc does, unless the attributes say that this libm leaves errno alone."""
    result = as_scalar(compute(machine, call))
    if Effect.WRITE_ERRNO not in permitted(*call.function_attributes):
        return result
    fmt, c = format_of(call.instruction.type), LibraryCall(machine, call, process_of(machine))
    # Poison may be refined to any argument, so errno may be that of any.
    frozen = replace(call, arguments=list(map(machine.choices.freeze, call.arguments)))
    exact = result if frozen.arguments == list(call.arguments) else compute(machine, frozen)
    floats = (a for at, a in enumerate(frozen.arguments) if isinstance(call.type_of(at), FloatType))
    *given, bits = (
        unpacked(fmt, as_scalar(each).bits)
        for each in (*floats, machine.choices.freeze(Scalar(as_scalar(exact).bits)))
    )
    outside_domain = is_nan(fmt, bits) & ~any_of([is_nan(fmt, x) for x in given])
    underflows = is_zero(bits) & ~is_zero(given[0]) & (name in _UNDERFLOWING)
    if name == "nextafter":
        is_tiny = magnitude(bits).ult(1 << fmt.fraction_bits)
        underflows = is_tiny & ~is_zero(given[0]) & ~fp.feq(fmt, *given)
    are_finite = all_of([magnitude(x).ult(fmt.infinity) for x in given])
    fails = outside_domain | are_finite & (is_infinite(fmt, bits) | underflows)
    if name == "pow" and (may_fold := fails & is_plain_power(fmt, given[1])) is not FALSE:
        fails &= ~(may_fold & machine.host.optimiser_choice(1, "errno"))
    c.set_errno(ite(outside_domain, const(32, Errno.EDOM), const(32, Errno.ERANGE)), fails)
    return result


def _by_rule(name: str, machine: Machine, call: Call, flags: Flags = frozenset()) -> Value:
    types = [each.type for each in call.instruction.operands]
    site = replace(_site(machine, name, call.instruction.type, types), flags=flags)
    return _by_site(machine, site, call.arguments)


def _site(machine: Machine, name: str, result: Type, types: Sequence[Type]) -> RuleSite:
    """Without the call's fast-math flags, which the machine applies."""
    machine.admit(result)
    return RuleSite(
        name,
        result,
        tuple(types),
        model=machine.model,
        layout=machine.layout,
        vscale=machine.module.vscale,
        floats=environment_here(machine),
    )


def _by_site(machine: Machine, site: RuleSite, operands: Sequence[Value]) -> Value:
    rule = rule_for(site, machine.model, machine.layout)
    assert rule is not None
    return rule(machine, operands)


def _by_kernel(kernel: Kernel, machine: Machine, call: Call) -> Value:
    """Of the arguments that are no pointers."""
    types = [
        each.type for each in call.instruction.operands if not isinstance(each.type, PointerType)
    ]
    site, fmt = _site(machine, call.name, types[0], types), format_of(types[0])
    site.require(all(each is types[0] or isinstance(each, IntType) for each in types))
    rule = float_rule(
        lambda _, *given: kernel(*given), site, fmt, fmt, floats=types.count(types[0])
    )
    return lanewise(site, rule)(machine, call.arguments[: len(types)])


def _inexact(name: str, machine: Machine, call: Call) -> Value:
    def kernel(fmt: Format, *operands: Term) -> Term:
        has_process = process_of(machine) is not None
        if has_process and name != "powi" and all(x.value is not None for x in operands):
            return computed(name, fmt, operands)  # as the native program would have it
        value, is_exact = value_of(name, fmt, *operands)
        if not has_process:
            machine.approximate(LAST_BITS, ~is_exact)
        return value

    return _by_kernel(kernel, machine, call)


for _name in UNARY:
    _function("F(F)" if _name == "logb" else "F(F) errno", _name, partial(_inexact, _name))
for _name in BINARY:
    _function("F(F, F) errno", _name, partial(_inexact, _name))
for _name in _INTRINSICS.split():
    define("fp(fp)", f"llvm.{_name}")(partial(_inexact, _name))
for _name in ("pow", "atan2"):
    define("fp(fp, fp)", f"llvm.{_name}")(partial(_inexact, _name))
define("fp(fp, iN)", "llvm.powi")(partial(_inexact, "powi"))

for _name in ("fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"):
    _function("F(F)", _name, partial(_by_rule, f"llvm.{_name}"))
for _name in ("lround", "llround", "lrint", "llrint"):
    _function("long(F)", _name, partial(_by_rule, f"llvm.{_name}"))
_function("F(F) errno", "sqrt", partial(_by_rule, "llvm.sqrt"))
_function("F(F, F)", "copysign", partial(_by_rule, "llvm.copysign"))
_function("F(F, F) errno", "fmod", partial(_by_rule, "frem"))
_function("F(F, F, F)", "fma", partial(_by_rule, "llvm.fma"))
_function("F(F, int) errno", "ldexp scalbn", partial(_by_rule, "llvm.ldexp"))
_function("F(F, F)", "fminimum_num", partial(_by_rule, "llvm.minimumnum"))
_function("F(F, F)", "fmaximum_num", partial(_by_rule, "llvm.maximumnum"))


def _fdim(fmt: Format, x: Term, y: Term) -> Term:
    return ite(fp.flt(fmt, x, y) | fp.feq(fmt, x, y), const(fmt.bits, 0), fp.fsub(fmt, x, y))


def _nextafter(fmt: Format, x: Term, y: Term) -> Term:
    step = ite(fp.flt(fmt, x, y) ^ x.sign(), x + 1, x - 1)
    moved = ite(is_zero(x), concat([const(fmt.bits - 1, 1), y.sign()]), step)
    nan = is_nan(fmt, x) | is_nan(fmt, y)
    return ite(nan, const(fmt.bits, fmt.nan), ite(fp.feq(fmt, x, y), y, moved))


def _whole_part(fmt: Format, x: Term) -> Term:
    return fp.fround(fmt, x, "zero")


def _fractional_part(fmt: Format, x: Term) -> Term:
    rest = ite(is_infinite(fmt, x), const(fmt.bits, 0), fp.fsub(fmt, x, _whole_part(fmt, x)))
    return concat([magnitude(rest), x.sign()])


# C leaves the order of opposite zeros open.
_function("F(F, F)", "fmin", partial(_by_rule, "llvm.minnum", flags=frozenset({"nsz"})))
_function("F(F, F)", "fmax", partial(_by_rule, "llvm.maxnum", flags=frozenset({"nsz"})))
_function("F(F, F) errno", "fdim", partial(_by_kernel, _fdim))
_function("F(F, F) errno", "nextafter", partial(_by_kernel, _nextafter))


@define("pair(fp)", "llvm.modf")
def _split(machine: Machine, call: Call) -> tuple[Value, ...]:
    return tuple(_by_kernel(part, machine, call) for part in (_fractional_part, _whole_part))


@define("pair(fp)", "llvm.sincos")
def _sine_and_cosine(machine: Machine, call: Call) -> tuple[Value, ...]:
    return tuple(_inexact(name, machine, call) for name in ("sin", "cos"))


def _fraction_and_exponent(machine: Machine, call: Call) -> tuple[Value, ...]:
    type = call.instruction.type
    pair = StructType((type, I32))
    fraction, exponent = as_members(
        _by_site(machine, _site(machine, "llvm.frexp", pair, [type]), call.arguments[:1])
    )
    if process_of(machine) is not None:  # glibc gives 0 where C leaves it open
        fmt = format_of(type)
        if magnitude(unpacked(fmt, as_scalar(fraction).bits)).ones >= fmt.infinity:
            exponent = Scalar(const(32, 0))
    return fraction, exponent


def _storing(
    both: Callable[[Machine, Call], tuple[Value, ...]],
    type: Type | None,
    machine: Machine,
    call: Call,
) -> Value:
    """The last results go through the pointers."""
    results, c = both(machine, call), LibraryCall(machine, call, None)
    returned = len(results) - len(call.arguments[1:])
    for pointer, value in zip(call.arguments[1:], results[returned:], strict=True):
        c.store_value(as_scalar(pointer), value, type or call.type_of(0))
    return results[0] if returned else ()


_function("F(F, ptr write)", "modf", partial(_storing, _split, None))
_function("F(F, ptr write)", "frexp", partial(_storing, _fraction_and_exponent, I32))
_function("void(F, ptr write, ptr write)", "sincos", partial(_storing, _sine_and_cosine, None))


@in_process("int(float|double|longdouble) errno", "ilogb", "ilogbf", "ilogbl")
def _ilogb(c: LibraryCall, bits: int) -> int:
    """With x86's results where there is no exponent."""
    type = c.call.type_of(0)
    fmt = format_of(type)
    size = magnitude(unpacked(fmt, const(c.machine.layout.bits(type), bits))).ones
    if not 0 < size < fmt.infinity:
        c.set_errno(Errno.EDOM)
        return (1 << 31) - (size == fmt.infinity)
    digits, exponent = decode(fmt, size)
    return digits.bit_length() + exponent - 1


@in_process("float|double|longdouble(ptr read)", "nan", "nanf", "nanl")
def _nan(c: LibraryCall, payload: Scalar) -> Term:
    found = floats.NUMBER.match(b"nan(%s)" % string(c, payload))
    assert found is not None
    return floats.parsed(c.call.instruction.type, found)[0]


@in_process("int() state", "fegetround")
def _fegetround(c: LibraryCall) -> int:
    """To nearest, which nothing can change."""
    return 0


DEFINITIONS |= dict.fromkeys(("__muldc3", "__divdc3", "cabs", "carg"), "libc/complex.ll")
