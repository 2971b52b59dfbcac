"""For the names of the LangRef table, modules with a § where the name may stand."""

from dataclasses import dataclass

from semantics.langref import Position, Section

DEFINITION, DECLARATION, CALL, BUILTIN = Position


@dataclass(frozen=True)
class Probe:
    section: Section
    name: str
    position: Position
    module: str
    text: str  # what § becomes
    adding: str  # the verdicts that are right, between spaces
    dropping: str = "holds"
    without: str = ""  # what § is on the other side


def define(body, parameters="ptr %p", result="void", name="f", after="", head=""):
    lines = body.split("; ") if body else []
    lines += ["ret void"] * (result.endswith("void") and not body.endswith(("void", "unreachable")))
    return f"define {head} {result} @{name}({parameters}) {after} {{\n" + "\n".join(lines) + "\n}\n"


def unreached(call):
    return f"br i1 false, label %a, label %b; a:; {call}; br label %b; b:"


LOAD = "%v = load i8, ptr %p; store i8 %v, ptr @x"
STORE, KEEP = "store i8 1, ptr %p", "store ptr %p, ptr @y"
FREE, SPIN = "call void @free(ptr %p)", "br label %l; l:; br i1 true, label %l, label %e; e:"
WORLD = """@x = global i8 0
@y = global ptr null
declare void @free(ptr)
declare ptr @malloc(i64)
declare void @ext()
"""
COPY = "call void @llvm.memcpy.p0.p0.i64(ptr {} %p, ptr {} @x, i64 1, i1 false) {}"

NODES = """
!0 = !{!"root"}
!1 = !{!"int", !0}
!2 = !{!"float", !0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}
!8 = distinct !{}
!9 = distinct !{!9, !{!"llvm.loop.parallel_accesses", !8}}
!10 = distinct !{!10, !{!"llvm.loop.mustprogress"}}
"""


def pair_of(section, name, position, text, matters, harmless=None, **verdicts):
    verdicts.setdefault("adding", "refuted")
    if name == "initializes" and "declare void @g" not in matters:
        verdicts["dropping"] = "refuted"  # it writes undef over a byte that may be poison
    yield Probe(section, name, position, matters, text, **verdicts)
    if harmless is not None:
        yield Probe(
            section, name, position, harmless, text, "holds", without=verdicts.get("without", "")
        )
