"""Two rewrites of one's own. A rewrite edits a function in place."""

from interp import Editor
from interp.ir import Number


def multiply_by_two(function, module):
    """`mul %x, 2` becomes `shl %x, 1`."""
    for instruction in Editor(function, module).all("mul"):
        if instruction.operands[1] == Number(instruction.type, 2):
            instruction.opcode, instruction.flags = "shl", frozenset()
            instruction.operands[1] = Number(instruction.type, 1)


def drop_freeze(function, module):
    """`freeze %x` becomes `%x`, which is wrong unless `%x` is well defined."""
    editor = Editor(function, module)
    for freeze in editor.all("freeze"):
        editor.replace(freeze, freeze.operands[0])
