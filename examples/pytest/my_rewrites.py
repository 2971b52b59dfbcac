"""Two rewrites of one's own. A rewrite edits a function in place."""

from interp import Editor
from interp.ir import Keyword


def cancel(function, module):
    """`sub %x, %x` and `xor %x, %x` become 0."""
    editor = Editor(function, module)
    for instruction in editor.all("sub") + editor.all("xor"):
        left, right = instruction.operands
        if left == right:
            editor.replace(instruction, Keyword(instruction.type, "zeroinitializer"))


def drop_freeze(function, module):
    """`freeze %x` becomes `%x`, which is wrong unless `%x` is well defined."""
    editor = Editor(function, module)
    for freeze in editor.all("freeze"):
        editor.replace(freeze, freeze.operands[0])
