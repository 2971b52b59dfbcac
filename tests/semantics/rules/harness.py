"""Runs a rule and LLVM's own tools on the same operands. None stands for poison."""

import re
import subprocess
from itertools import product

from hypothesis import strategies as st

from semantics.layout import DataLayout
from semantics.models import parse_model
from semantics.rules import Operation, rule_for
from semantics.terms import CHOICE, FALSE, TRUE, const, substitute, variable
from semantics.types import FloatType, IntType, StructType, VectorType, member_types
from semantics.values import Scalar, leaves, map_leaves

CASTS = {"trunc", "zext", "sext", "bitcast", "fptrunc", "fpext"}
CASTS |= {"fptosi", "fptoui", "sitofp", "uitofp"}


class Recorder:
    def __init__(self):
        self.ub, self.choices, self.origins = FALSE, [], []

    def ub_if(self, condition, reason):
        self.ub |= condition

    def frozen(self, width, origin):
        self.origins.append(origin)
        self.choices.append(variable(f"choice{len(self.choices)}", width, CHOICE))
        return self.choices[-1]

    def undef(self, width, origin="undef"):
        return self.frozen(width, "undef")

    def inexact(self, bits, latitude):
        self.origins.append("inexact")
        return bits


def operation(text, type, *operand_types, predicate="", indices=()):
    name, *flags = text.split()
    return Operation(name, type, operand_types, frozenset(flags), predicate, indices)


def apply(op, operands, model="llvm", layout=""):
    ctx = Recorder()
    return rule_for(op, parse_model(model), DataLayout(layout))(ctx, operands), ctx


def value_of(type, number):
    if isinstance(type, VectorType):
        return tuple(value_of(type.element, lane) for lane in number)
    return Scalar(const(type.bits, number or 0), TRUE if number is None else FALSE)


def outcomes(op, numbers, layout="", symbolic=False):
    """Every result as a flat tuple of lanes, or "ub". `symbolic` builds on variables first."""
    operands, known = tuple(map(value_of, op.operand_types, numbers)), {}

    def hide(term):
        unknown = variable(f"input{len(known)}", term.width)
        known[unknown] = term
        return unknown

    if symbolic:
        operands = map_leaves(lambda lane: Scalar(hide(lane.bits), hide(lane.poison)), operands)
    result, ctx = apply(op, operands, layout=layout)
    terms = [ctx.ub, *(term for lane in leaves(result) for term in (lane.bits, lane.is_poison))]
    terms, found = substitute(terms, known), set()
    if all(term.value is not None for term in terms):
        ctx.choices.clear()
    for picks in product(*([const(c.width, n) for n in range(1 << c.width)] for c in ctx.choices)):
        ub, *flat = (t.value for t in substitute(terms, dict(zip(ctx.choices, picks, strict=True))))
        pairs = zip(flat[::2], flat[1::2], strict=True)
        found.add("ub" if ub else tuple(None if poison else bits for bits, poison in pairs))
    return found


def numbers(type):
    """Mostly the values at which rules have their edges."""
    if isinstance(type, VectorType):
        return st.tuples(*[numbers(type.element)] * type.count)
    return st.sampled_from(edges(type)) | st.integers(0, (1 << type.bits) - 1)


def edges(type):
    top = 1 << (type.bits - 1)
    if isinstance(type, IntType):
        near = (0, 1, 2, 3, -1, -2, top, top - 1, top + 1, type.bits, type.bits - 1)
        return sorted({n % (2 * top) for n in near})
    unit = 1 << (type.bits - 1 - type.exponent_bits)
    one, infinity = top // 2 - unit, top - unit
    sizes = (0, 1, unit - 1, unit, one - unit, one, one + unit // 2, one + unit + unit // 4)
    sizes += (one + 7 * unit, one + 8 * unit, infinity - 1, infinity, infinity + unit // 2)
    return [sign | size for size in sizes for sign in (0, top)]


def sample(rng, type):
    if isinstance(type, VectorType):
        return tuple(sample(rng, type.element) for _ in range(type.count))
    return rng.choice(edges(type)) if rng.random() < 0.6 else rng.getrandbits(type.bits)


def literal(type, number):
    if isinstance(type, VectorType):
        return f"{type} <{', '.join(literal(type.element, lane) for lane in number)}>"
    if number is None:
        return f"{type} poison"
    if isinstance(type, FloatType):
        return f"{type} bitcast (i{type.bits} {number} to {type})"
    return f"{type} {number}"


def instruction(op, numbers):
    texts, flags = list(map(literal, op.operand_types, numbers)), " ".join(sorted(op.flags))
    if op.name.startswith("llvm."):
        return f"call {flags} {op.type} @{op.name}({', '.join(texts)})"
    if op.name in CASTS:
        return f"{op.name} {flags} {texts[0]} to {op.type}"
    if len(texts) == 2 and op.name != "extractelement":
        texts[1] = texts[1].removeprefix(str(op.operand_types[1]))
    return f"{op.name} {flags} {op.predicate} {', '.join(texts)}"


def _lanes(name, type, lines):
    """Adds instructions that give each lane as an integer, and yields their names and widths."""
    if isinstance(type, StructType | VectorType):
        verb, index = ("value", "") if isinstance(type, StructType) else ("element", "i32")
        for at, member in enumerate(member_types(type)):
            lines.append(f"{name}.{at} = extract{verb} {type} {name}, {index} {at}")
            yield from _lanes(f"{name}.{at}", member, lines)
    else:
        lines.append(f"{name}.bits = bitcast {type} {name} to i{type.bits}")
        yield f"i{type.bits} {name}.bits", type.bits


def folded(opt, cases, layout=""):
    """What `opt` makes of each (operation, numbers), as a flat tuple of lanes."""
    lines, widths = [f'target datalayout = "{layout}"', "declare void @see(...)"], []
    for at, (op, operands) in enumerate(cases):
        lines += [f"define void @f{at}() {{", f"%r = {instruction(op, operands)}"]
        names, sizes = zip(*_lanes("%r", op.type, lines), strict=True)
        lines += [f"call void (...) @see({', '.join(names)})", "ret void }"]
        widths.append(sizes)
    output = run([opt, "-S", "-passes=instsimplify"], lines)
    seen = re.findall(r"call void \(\.\.\.\) @see\((.*)\)", output)
    words = {"true": 1, "false": 0, "poison": None}
    return [
        tuple(
            int(word) % (1 << width) if word.lstrip("-").isdigit() else words.get(word, "unfolded")
            for word, width in zip(re.findall(r"i\d+ ([^,]+)", call), sizes, strict=True)
        )
        for call, sizes in zip(seen, widths, strict=True)
    ]


def executed(lli, cases):
    """What this machine computes for each (operation, numbers), for lanes of up to 64 bits."""
    lines = ['@text = constant [6 x i8] c"%llu \\00"', "declare i32 @printf(ptr, ...)"]
    counts = []
    for at, (op, operands) in enumerate(cases):
        lines += [f"define void @f{at}() {{", f"%r = {instruction(op, operands)}"]
        lanes = list(_lanes("%r", op.type, lines))
        for index, (lane, width) in enumerate(lanes):
            lines.append(f"%w{index} = {'zext' if width < 64 else 'bitcast'} {lane} to i64")
            lines.append(f"call i32 (ptr, ...) @printf(ptr @text, i64 %w{index})")
        lines.append("ret void }")
        counts.append(len(lanes))
    lines += ["define i32 @main() {", *(f"call void @f{at}()" for at in range(len(cases)))]
    printed = map(int, run([lli, "-O0"], [*lines, "ret i32 0 }"]).split())
    return [tuple(next(printed) for _ in range(count)) for count in counts]


def run(command, lines):
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout


def disagreements(cases, judged, layout=""):
    """The cases in which LLVM's answer is not among the rule's, or the rule's isn't unique."""
    wrong = []
    for (op, operands), theirs in zip(cases, judged, strict=True):
        ours = outcomes(op, operands, layout)
        if ours != {theirs}:
            wrong.append((instruction(op, operands), theirs, ours))
    return wrong
