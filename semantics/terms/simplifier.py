"""Puts the simplifier's rules behind the operators of Term. Each module uses those before it."""

from semantics.terms import slices, logic, linear, compare, arithmetic  # isort: skip
from semantics.terms.term import build


def install() -> None:
    build.extract, build.sext, build.concat = slices.extract, slices.sext, slices.concat
    build.not_, build.and_, build.or_, build.xor = logic.not_, logic.and_, logic.or_, logic.xor
    build.bitwise = {"and": logic.and_, "or": logic.or_, "xor": logic.xor}
    build.ite = logic.ite
    build.add, build.subtract = linear.add, linear.subtract
    build.multiply, build.product = linear.multiply, linear.product
    build.eq, build.ult, build.slt = compare.eq, compare.ult, compare.slt
    build.shift, build.divide = arithmetic.shift, arithmetic.divide
    build.count, build.overflows = arithmetic.count, arithmetic.overflows
