"""The signatures of well-known intrinsics, and the names that LLVM gives their overloads."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from interp.ir.nodes import Function, Parameter, Span
from interp.ir.results import with_lanes_of
from semantics.types import (
    BFLOAT,
    I1,
    PPC_FP128,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    lane_type,
)

# The result and then the parameters. A capital letter is a type that the name spells out, in order
# of first appearance. `lane` and `mask` derive from the first of these, `{I}` is `{ I, mask }`, and
# `!` marks an argument that must be a literal.
_FAMILIES = {
    "I I": "bswap bitreverse ctpop",
    "I I i1!": "abs ctlz cttz",
    "I I I": "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat expect",
    "I I I I": "fshl fshr",
    "I I I double!": "expect.with.probability",
    "I J J": "scmp ucmp",
    "{I} I I": " ".join(f"{s}{op}.with.overflow" for s in "su" for op in ("add", "sub", "mul")),
    "F F": "fabs sqrt floor ceil trunc rint nearbyint round roundeven canonicalize sin cos tan "
    "asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10",
    "F F F": "copysign minnum maxnum minimum maximum minimumnum maximumnum pow atan2",
    "F F F F": "fma fmuladd",
    "F F I": "powi ldexp",
    "I F": "fptosi.sat fptoui.sat lround llround lrint llrint",
    "mask F i32!": "is.fpclass",
    "lane V": " ".join(
        f"vector.reduce.{op}"
        for op in ("add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin")
    ),
    "lane W": " ".join(f"vector.reduce.{op}" for op in ("fmax", "fmin", "fmaximum", "fminimum")),
    "lane lane W": "vector.reduce.fadd vector.reduce.fmul",
    "void P Q N i1!": "memcpy memmove memcpy.inline",
    "void P i8 N i1!": "memset memset.inline",
    "void P": "lifetime.start lifetime.end va_start va_end stackrestore",
    "void P P": "va_copy",
    "P": "stacksave",
    "P P": "threadlocal.address launder.invariant.group strip.invariant.group",
    "R R I": "ptrmask",
    "N P i1! i1! i1!": "objectsize",
    "void P i32! i32! i32!": "prefetch",
    "void i1": "assume",
    "void i8!": "ubsantrap",
    "void": "trap debugtrap donothing sideeffect",
}
PATTERNS = {
    f"llvm.{name}": pattern.split()
    for pattern, names in _FAMILIES.items()
    for name in names.split()
}
_KINDS: dict[str, Callable[[Type], bool]] = {
    **dict.fromkeys("IJ", lambda type: isinstance(lane_type(type), IntType)),
    **dict.fromkeys("PQ", lambda type: isinstance(type, PointerType)),
    "N": lambda type: isinstance(type, IntType),
    "F": lambda type: isinstance(lane_type(type), FloatType),
    "R": lambda type: isinstance(lane_type(type), PointerType),
    "V": lambda type: isinstance(type, VectorType) and isinstance(type.element, IntType),
    "W": lambda type: isinstance(type, VectorType) and isinstance(type.element, FloatType),
}
_SUFFIX = re.compile(r"\.(?:(?:nx)?v[0-9]|b?f[0-9]|[ibp][0-9]|ppcf128)")


def base_name(name: str) -> str:
    """An intrinsic's name without the types that end it."""
    return _SUFFIX.split(name, maxsplit=1)[0]


def declaration(name: str, signature: FunctionType, span: Span) -> Function:
    parameters = [Parameter(type, str(index)) for index, type in enumerate(signature.params)]
    return Function(name, signature.result, parameters, variadic=signature.variadic, span=span)


@lru_cache(maxsize=4096)
def overload_name(base: str, signature: FunctionType) -> str | None:
    """The full name of a well-known intrinsic, or None if it has no such signature."""
    pattern = [part.rstrip("!") for part in PATTERNS.get(base, ())]
    types = (signature.result, *signature.params)
    if len(pattern) != len(types) or signature.variadic:
        return None
    bound: dict[str, Type] = {}
    for part, type in zip(pattern, types, strict=True):
        if part in _KINDS and not (_KINDS[part](type) and bound.setdefault(part, type) is type):
            return None
    for part, type in zip(pattern, types, strict=True):
        if part not in _KINDS and not _fits(part, type, next(iter(bound.values()), I1)):
            return None
    return ".".join((base, *map(_mangle, bound.values())))


def _fits(part: str, type: Type, first: Type) -> bool:
    if part == "lane":
        return type is lane_type(first)
    if part == "mask":
        return type is with_lanes_of(first, I1)
    if part == "{I}":
        fields = (first, with_lanes_of(first, I1))
        return isinstance(type, StructType) and type.fields == fields and not type.packed
    return str(type) == part


def _mangle(type: Type) -> str:
    if isinstance(type, VectorType):
        return f"{'nx' * type.scalable}v{type.count}{_mangle(type.element)}"
    if isinstance(type, PointerType):
        return f"p{type.space}"
    if isinstance(type, FloatType):
        return {BFLOAT: "bf16", PPC_FP128: "ppcf128"}.get(type, f"f{type.bits}")
    return str(type)
