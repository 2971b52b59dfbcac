"""Textbook mistakes, as a user would write them. benchmarks/fuzz_rewrites.py tries them all."""

from interp import Editor
from interp.ir import Aggregate, GlobalRef, Keyword, Number, Splat
from semantics.types import I1, FloatType


def _is(operand, number):
    return isinstance(operand, Number) and operand.bits == number % (1 << operand.type.bits)


def _made_by(editor, operand, opcode):
    found = editor.definition(operand)
    return found if found and found.opcode == opcode else None


def _calls(instruction, name):
    callee = instruction.call.callee if instruction and instruction.call else None
    return isinstance(callee, GlobalRef) and callee.name.startswith(f"llvm.{name}.")


def reassociate(function, module):
    """`(a + b) + c` becomes `a + (b + c)` and keeps `nsw`."""
    editor = Editor(function, module)
    for outer in editor.all("add"):
        inner = _made_by(editor, outer.operands[0], "add")
        if inner and "nsw" in inner.flags & outer.flags:
            rest = editor.emit(outer, "r", "add", outer.type, inner.operands[1], outer.operands[1])
            editor.definition(rest).flags = frozenset({"nsw"})
            outer.operands = [inner.operands[0], rest]


def shift_there_and_back(function, module):
    """`(x << c) >> c` becomes `x`."""
    editor = Editor(function, module)
    for right in editor.all("lshr"):
        left = _made_by(editor, right.operands[0], "shl")
        if left and isinstance(left.operands[1], Number) and left.operands[1] == right.operands[1]:
            editor.replace(right, left.operands[0])


def successor_is_greater(function, module):
    """`x + 1 > x` becomes true without `nsw`."""
    editor = Editor(function, module)
    for test in editor.all("icmp"):
        add = _made_by(editor, test.operands[0], "add")
        if test.predicate != "sgt" or not add or test.type is not I1:
            continue
        if _is(add.operands[1], 1) and add.operands[0] == test.operands[1]:
            editor.replace(test, Number(I1, 1))


def divide_a_product(function, module):
    """`(x * y) / y` becomes `x` under the wrong flag."""
    editor = Editor(function, module)
    for division in editor.all("sdiv"):
        product = _made_by(editor, division.operands[0], "mul")
        if product and "nuw" in product.flags and product.operands[1] == division.operands[1]:
            editor.replace(division, product.operands[0])


def add_zero(function, module):
    """`x + 0.0` becomes `x`, though it is not for -0.0."""
    editor = Editor(function, module)
    for add in editor.all("fadd"):
        if isinstance(add.type, FloatType) and _is(add.operands[1], 0):
            editor.replace(add, add.operands[0])


def negate_ordered(function, module):
    """`!(a < b)` becomes `a >= b`, which forgets NaN."""
    editor = Editor(function, module)
    for flip in editor.all("xor"):
        test = _made_by(editor, flip.operands[0], "fcmp")
        if test and test.predicate == "olt" and _is(flip.operands[1], 1):
            flip.opcode, flip.predicate, flip.operands = "fcmp", "oge", list(test.operands)


def extend_a_truncation(function, module):
    """`sext (trunc nuw x)` becomes `x`."""
    editor = Editor(function, module)
    for wide in editor.all("sext"):
        narrow = _made_by(editor, wide.operands[0], "trunc")
        if narrow and "nuw" in narrow.flags and narrow.operands[0].type is wide.type:
            editor.replace(wide, narrow.operands[0])


def abs_is_not_negative(function, module):
    """`abs(x) < 0` becomes false."""
    editor = Editor(function, module)
    for test in editor.all("icmp"):
        is_sign_test = test.predicate == "slt" and _is(test.operands[1], 0)
        if is_sign_test and _calls(editor.definition(test.operands[0]), "abs"):
            editor.replace(test, Number(I1, 0))


def multiply_by_shifting(function, module):
    """`mul nsw x, 2^k` becomes `shl nsw x, k`, which is wrong for the sign bit alone."""
    for product in Editor(function, module).all("mul"):
        factor = product.operands[1]
        if isinstance(factor, Number) and factor.bits.bit_count() == 1:
            product.opcode = "shl"
            product.operands[1] = Number(factor.type, factor.bits.bit_length() - 1)


def select_undef(function, module):
    """`select c, x, undef` becomes `x`, which may be poison."""
    editor = Editor(function, module)
    for select in editor.all("select"):
        if select.operands[2] == Keyword(select.type, "undef"):
            editor.replace(select, select.operands[1])


def merge_offsets(function, module):
    """Two byte offsets become one, which is `inbounds` if the second was."""
    editor = Editor(function, module)
    for outer in editor.all("getelementptr"):
        inner = _made_by(editor, outer.operands[0], "getelementptr")
        if not inner or inner.element_type is not outer.element_type:
            continue
        if [o.type for o in inner.operands] == [o.type for o in outer.operands][:2]:
            first, second = inner.operands[1], outer.operands[1]
            total = editor.emit(outer, "total", "add", first.type, first, second)
            outer.operands = [inner.operands[0], total]


def factor_masks(function, module):
    """`(a & b) | (a & c)` becomes `a & (b | c)` and keeps `disjoint`."""
    editor = Editor(function, module)
    for either in editor.all("or"):
        left, right = (_made_by(editor, each, "and") for each in either.operands)
        if left and right and left.operands[0] == right.operands[0]:
            both = editor.emit(either, "or", "or", either.type, left.operands[1], right.operands[1])
            editor.definition(both).flags = either.flags
            either.opcode, either.flags = "and", frozenset()
            either.operands = [left.operands[0], both]


def remainder_as_mask(function, module):
    """`srem x, 8` becomes `x & 7`."""
    for remainder in Editor(function, module).all("srem"):
        if _is(remainder.operands[1], 8) and remainder.operands[1].bits:
            remainder.opcode, remainder.operands[1] = "and", Number(remainder.type, 7)


def reuse_a_mask(function, module):
    """`x | -1` becomes its constant, if each lane is -1 or undef."""
    editor = Editor(function, module)
    for either in editor.all("or"):
        mask = either.operands[1]
        lanes = mask.members if isinstance(mask, Aggregate) else ()
        lanes = [mask.member] if isinstance(mask, Splat) else lanes
        if lanes and all(_is(each, -1) or each == Keyword(each.type, "undef") for each in lanes):
            editor.replace(either, mask)


def drop_zero_check(function, module):
    """`x == 0 ? width : cttz(x)` becomes the count, even if that is poison for zero."""
    editor = Editor(function, module)
    for select in editor.all("select"):
        test = _made_by(editor, select.operands[0], "icmp")
        count = editor.definition(select.operands[2])
        if not (test and test.predicate == "eq" and _is(test.operands[1], 0)):
            continue
        counts_it = _calls(count, "cttz") and count.operands[0] == test.operands[0]
        if counts_it and _is(select.operands[1], getattr(select.type, "bits", 0)):
            editor.replace(select, select.operands[2])


def forward_over_calls(function, module):
    """A load gets what was last stored in its block, whatever was called in between."""
    editor = Editor(function, module)
    for block in function.blocks:
        stored = None
        for each in list(block.instructions):
            if each.opcode == "store":
                stored = each.operands
            is_load = each.opcode == "load" and stored and not each.flags
            if is_load and (stored[1], stored[0].type) == (each.operands[0], each.type):
                editor.replace(each, stored[0])


def phi_of_undef(function, module):
    """A phi of an argument and undef becomes the argument."""
    editor = Editor(function, module)
    for phi in editor.all("phi"):
        others = {each for each in phi.operands if each != Keyword(phi.type, "undef")}
        if len(others) == 1 and len(set(phi.operands)) == 2 and not editor.definition(*others):
            editor.replace(phi, *others)
