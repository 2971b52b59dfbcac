"""Short ways to write a pair. In a body, `;` ends a line, and `%v` is returned by default."""

from interp import Settings
from interp.check import CLASSES, CheckOptions, check_pair
from interp.check.pairs import pairs_in
from interp.ir import parse_module
from semantics.models import parse_model

HOLDS, REFUTED = "holds", "refuted"
AMDGPU = """target triple = "amdgcn-amd-amdhsa"
target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64-S32-A5-G1"
"""
NVPTX = 'target triple = "nvptx64-nvidia-cuda"\n'
NARROW_NVPTX = NVPTX + 'target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-i64:64-n16:32:64"\n'
CHERI = 'target datalayout = "e-pe200:128:128:128:64-i64:64-i128:128"\n'
METADATA = "!0 = !{}\n!1 = !{i32 1, i32 10}\n!2 = !{i64 4}\n"


def define(name, parameters, body, result="i32", attributes=""):
    lines = [line.strip() for line in body.split(";") if line.strip()]
    if not lines[-1].startswith(("ret ", "br ", "unreachable")):
        lines.append("ret void" if result == "void" else f"ret {result} %v")
    text = "\n  ".join(lines)
    return f"define {result} @{name}({parameters}) {attributes} {{\n  {text}\n}}\n"


def pair(head, parameters, source, target, result="i32", attributes=""):
    sides = {"src": source, "tgt": target}
    functions = [define(name, parameters, body, result, attributes) for name, body in sides.items()]
    return "\n".join([head, *functions, METADATA])


def swap(head, parameters, first, second, before="", after="", **more):
    """The target does `second` first."""
    bodies = (f"{before}; {a}; {b}; {after}" for a, b in ((first, second), (second, first)))
    return pair(head, parameters, *bodies, **more)


def guarded(above, inside, below=""):
    """Under `%c`, `inside` makes the result `%v`, which is otherwise 0."""
    return (
        f"entry:; {above}; br i1 %c, label %then, label %exit; then:; {inside}; br label %exit;"
        f"exit:; %r = phi i32 [ 0, %entry ], [ %v, %then ]; {below}; ret i32 %r"
    )


def verdict(text, model="llvm", inputs=CLASSES, **settings):
    options = CheckOptions(inputs, timeout=120, explain=False, settings=Settings(**settings))
    (only,) = pairs_in(parse_module(text))
    return check_pair(only, parse_model(model), options)


def expect(text, wanted, **settings):
    found = verdict(text, **settings)
    assert found.verdict == wanted, f"{found}\n{text}"
    assert found.source_defined is not False, f"the source is never defined\n{text}"
