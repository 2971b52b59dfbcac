"""Two modules: their symbols, what they start with, and their internal parts."""

import pytest

from interp.check import CheckOptions, check_pair
from interp.check.pairs import namesakes
from interp.ir import parse_module
from semantics.models import MODELS

WORST_FIRST = ("refuted", "unsupported", "unknown", "holds")
OPTIONS = CheckOptions(timeout=60)

GET = "define i32 @get() {\n %v = load i32, ptr @g\n ret i32 %v\n}\n"
SET = "define void @set(i32 %x) {\n store i32 %x, ptr @g\n ret void\n}\n"
ARM = "define void @arm() {\n store i32 6, ptr @g\n ret void\n}\n"
IDLE = "define void @idle() {\n ret void\n}\n"
SHOW = "declare void @show(ptr)\ndefine void @f() {\n call void @show(ptr @a)\n ret void\n}\n"
SAME = "define i1 @same() {\n %c = icmp eq ptr @a, @b\n ret i1 %c\n}\n"
RESET = "define internal void @reset() {\n store i32 7, ptr @g\n ret void\n}\n"
INTERNAL = "@g = internal global i32 0\n"


def gives(name, value, type="i32", parameters=""):
    return f"define {type} @{name}({parameters}) {{\n ret {type} {value}\n}}\n"


def runs(function, kind="ctors", priority=200):
    entry = f"{{ i32, ptr, ptr }} {{ i32 {priority}, ptr @{function}, ptr null }}"
    return f"@llvm.global_{kind} = appending global [1 x {{ i32, ptr, ptr }}] [{entry}]\n"


def verdicts(source, target):
    pairs = namesakes(parse_module(source), parse_module(target))
    return {pair.name: check_pair(pair, MODELS["llvm"], OPTIONS) for pair in pairs}


def worst(source, target):
    return min((each.verdict for each in verdicts(source, target).values()), key=WORST_FIRST.index)


DEFINITIONS = [
    ("global i32 1", "global i32 2", "refuted"),
    ("global i32 1", 'global [4 x i8] c"\\01\\00\\00\\00", align 4', "holds"),
    ("global i32 undef", "global i32 2", "holds"),
    ("global i32 0", "global i32 undef", "refuted"),
    ("global i32 undef", "global i32 poison", "refuted"),
    ("constant i32 1", "constant i32 2", "refuted"),
    ("global i32 1", "constant i32 1", "refuted"),
    ("constant i32 1", "global i32 1", "holds"),
    ("global i32 1", "internal global i32 1", "refuted"),
    ("global i32 1", "weak global i32 1", "refuted"),
    ("weak_odr global i32 1", "linkonce_odr global i32 1", "refuted"),
    ("linkonce_odr global i32 1", "weak_odr global i32 1", "holds"),
    ("global i32 1", "external global i32", "refuted"),
    ("global i32 1", "hidden global i32 1", "refuted"),
    ("global i32 1", "dso_local global i32 1", "unknown"),
    ("dso_local global i32 1", "global i32 1", "holds"),
    ("thread_local global i32 1", "global i32 1", "refuted"),
    ("thread_local global i32 1", "thread_local(localexec) global i32 1", "unknown"),
    ("global i32 1, align 4", "global i32 1, align 16", "holds"),
    ("global i32 1, align 16", "global i32 1, align 4", "refuted"),
    ("weak global i32 1, align 4", "weak global i32 1, align 16", "refuted"),
    ('global i32 1, section "s", align 4', 'global i32 1, section "s", align 8', "refuted"),
    ('global i32 1, section "s"', 'global i32 1, section "t"', "unknown"),
    ("global i64 1", "global i32 1, align 8", "refuted"),
    ("externally_initialized global i32 1", "global i32 1", "refuted"),
    ("constant i32 1", "unnamed_addr constant i32 1", "refuted"),
    ("constant i32 1", "local_unnamed_addr constant i32 1", "holds"),
]


@pytest.mark.parametrize("user", [GET, IDLE], ids=["used", "unused"])
@pytest.mark.parametrize(("before", "after", "verdict"), DEFINITIONS)
def test_an_exported_variable(before, after, verdict, user):
    assert worst(f"@g = {before}\n{user}", f"@g = {after}\n{user}") == verdict


def with_constants(a, b, rest):
    return f"@a = {a}\n@b = {b}\n{rest}"


ONE, MERGED = "internal constant i8 1", "private unnamed_addr constant i8 1"
HALF = "define internal i32 @half(i32 %x, i32 %y) {\n %r = lshr i32 %x, %y\n ret i32 %r\n}\n"
CALLS = "define i32 @f(i32 %x) {\n %r = call i32 @half(i32 %x, i32 1)\n ret i32 %r\n}\n"
FOLDED = HALF.replace("%x, %y\n", "%x, 1\n")
SHORTER = (FOLDED.replace(", i32 %y", "") + CALLS.replace(", i32 1", "")).replace(
    "i32 @half", "fastcc i32 @half"
)
BOOLEAN = """@g = internal global i1 false
define void @arm() {\n store i1 true, ptr @g\n ret void\n}
define i32 @get() {\n %b = load i1, ptr @g\n %v = select i1 %b, i32 6, i32 0\n ret i32 %v\n}"""
AROUND = """declare void @ext() nosync nocallback
define i32 @f(ptr %p) {\n store i32 1, ptr @g\n BETWEEN\n %v = load i32, ptr @g\n ret i32 %v\n}\n"""
MASKED = SET.replace("store i32 %x", "%m = and i32 %x, 7\n store i32 %m")
BOTH = """define void @set(i32 %x, i32 %y) {
 store i32 %x, ptr FIRST\n store i32 %y, ptr SECOND\n ret void\n}
define i32 @first() {\n %v = load i32, ptr FIRST\n ret i32 %v\n}
define i32 @second() {\n %v = load i32, ptr SECOND\n ret i32 %v\n}"""
STRUCT = "@s = internal global [3 x i32] [i32 1, i32 0, i32 2]\n" + BOTH.replace(
    "FIRST", "@s"
).replace("SECOND", "getelementptr ([3 x i32], ptr @s, i64 0, i64 2)")
FIELDS = (
    "@s.0 = internal global i32 1, align 4\n@s.1 = internal global i32 2, align 4\n"
    + BOTH.replace("FIRST", "@s.0").replace("SECOND", "@s.1")
)
COUNT = ARM.replace("store i32 6", "%n = load i32, ptr @g\n %m = add nsw i32 %n, 1\n store i32 %m")
WRAP, FALL = COUNT.replace("nsw", ""), COUNT.replace("add", "sub")
TESTED = SET.replace(
    "store i32 %x", "%c = icmp ult i32 %x, 9\n %m = select i1 %c, i32 %x, i32 0\n store i32 %m"
)
POSITIVE = GET.replace("ptr @g", "ptr @g, !range !{i32 0, i32 -2147483648}")
ALIAS = "@c = constant i32 1\n@g = {} alias i32, ptr @c\n"
EMPTY = "@a = global [0 x i8] zeroinitializer\n@b = global [0 x i8] zeroinitializer\n"
USED = "@llvm.used = appending global [1 x ptr] [ptr @g]\n"
GROUPED = "@g = linkonce_odr global i8 0, comdat\n" + IDLE
BUILD = """define linkonce_odr void @fill(ptr %p, i32 %x) {\n store i32 %x, ptr %p\n ret void\n}
define internal void @build() {\n call void @fill(ptr @g, i32 7)\n ret void\n}\n"""
AGAIN = IDLE.replace("ret", "call void @fill(ptr @g, i32 8)\n ret")
UNRELATED = "@other = internal global i32 0\n"
NARROW = (INTERNAL + SET + GET).replace("@g ", "@h ").replace("@g\n", "@h\n")
WIDE = (INTERNAL.replace("i32", "i64") + SET + GET).replace("i64 0", "i64 0, align 4")
INSIDE = "@g = global i64 0\n@p = global ptr getelementptr ({}, ptr @g, i64 {})\n"
INSIDE += IDLE.replace("{", "{{").replace("}", "}}")
ACQUIRE = GET.replace("load i32, ptr @g", "load atomic i32, ptr @g acquire, align 4")
RELEASE = SET.replace("i32 %x, ptr @g", "atomic i32 %x, ptr @g release, align 4")
DECLARED = "@g = external global i32, align {}\n"
WEAK = "@g = extern_weak global i32\n"
IS_NULL = "define i1 @f() {\n %c = icmp eq ptr @g, null\n ret i1 %c\n}\n"
LOW = "define i64 @f() {\n %a = ptrtoint ptr @g to i64\n %l = and i64 %a, MASK\n ret i64 %l\n}\n"
ABSOLUTE = "@g = external global i8, !absolute_symbol !{i64 0, i64 256}\n"


def forwarded(declaration, between):
    before = declaration + AROUND.replace("BETWEEN", between)
    return before, before.replace("ret i32 %v", "ret i32 1")


PAIRS = {
    "function vanishes": (IDLE + gives("f", 1), IDLE, "refuted"),
    "linkonce function vanishes": (
        IDLE + gives("f", 1).replace("define", "define linkonce_odr"),
        IDLE,
        "holds",
    ),
    "used variable vanishes": (
        INTERNAL + "@llvm.used = appending global [1 x ptr] [ptr @g]\n" + IDLE,
        IDLE,
        "refuted",
    ),
    "no longer listed as used": (INTERNAL + USED + IDLE, INTERNAL + IDLE, "refuted"),
    "comdat changes its kind": (
        "$g = comdat any\n" + GROUPED,
        "$g = comdat largest\n" + GROUPED,
        "unknown",
    ),
    "constructed through a callee": (
        INTERNAL + runs("build") + BUILD + GET,
        gives("get", 7),
        "holds",
    ),
    "constructed, and built again": (
        INTERNAL + runs("build") + BUILD + AGAIN + GET,
        gives("get", 7) + IDLE,
        "unknown",
    ),
    "an unrelated variable looks renamed": (UNRELATED + WIDE, NARROW, "unknown"),
    "pointer spelt in bytes": (INSIDE.format("i32", 1), INSIDE.format("i8", 4), "holds"),
    "pointer moved": (INSIDE.format("i32", 1), INSIDE.format("i8", 1), "refuted"),
    "read, but to no effect": (
        INTERNAL + SET + GET.replace("ret i32 %v", "ret i32 0"),
        gives("set", "", "void", "i32 %x") + gives("get", 0),
        "holds",
    ),
    "renamed, and no longer stored": (
        INTERNAL + SET + GET,
        NARROW.replace("store i32 %x, ptr @h", ""),
        "unknown",
    ),
    "a field is stored only in the target": (
        STRUCT + IDLE,
        FIELDS + IDLE.replace("ret", "store i32 0, ptr @s.1\n ret"),
        "refuted",
    ),
    "a boolean is stored only in the target": (
        INTERNAL + ARM + GET + IDLE,
        BOOLEAN + IDLE.replace("ret", "store i1 true, ptr @g\n ret"),
        "refuted",
    ),
    "atomic, never stored": (INTERNAL + ACQUIRE, gives("get", 0), "holds"),
    "atomic, never read": (INTERNAL + RELEASE, gives("set", "", "void", "i32 %x"), "holds"),
    "atomic, stored and read": (INTERNAL + RELEASE + ACQUIRE, INTERNAL + SET + ACQUIRE, "refuted"),
    "declaration aligned more": (DECLARED.format(4) + GET, DECLARED.format(8) + GET, "holds"),
    "declaration aligned more, and relied on": (
        DECLARED.format(4) + GET,
        DECLARED.format(8) + GET.replace("ptr @g", "ptr @g, align 8"),
        "refuted",
    ),
    "type changes": (gives("f", 1), gives("f", 1, "i64"), "refuted"),
    "convention changes": (IDLE, IDLE.replace("void @", "fastcc void @"), "refuted"),
    "extension changes": (
        gives("f", 1, parameters="i8 zeroext %x"),
        gives("f", 1, parameters="i8 signext %x"),
        "refuted",
    ),
    "module asm is dropped": ('module asm "nop"\n' + IDLE, IDLE, "unknown"),
    "alias becomes its function": (
        "@a = alias i32 (), ptr @f\n" + gives("f", 1).replace("define", "define internal"),
        gives("a", 1),
        "holds",
    ),
    "alias becomes another function": (
        "@a = alias i32 (), ptr @f\n" + gives("f", 1),
        gives("f", 1) + gives("a", 2),
        "refuted",
    ),
    "alias names another variable": (
        with_constants("global i8 0", "global i8 0", "@c = alias i8, ptr @a\n" + IDLE),
        with_constants("global i8 0", "global i8 0", "@c = alias i8, ptr @b\n" + IDLE),
        "refuted",
    ),
    "constant renamed": (
        f"@a = {MERGED}\n{SHOW}",
        f"@z = {MERGED}\n{SHOW.replace('@a', '@z')}",
        "holds",
    ),
    "constant changed": (f"@a = {MERGED}\n{SHOW}", f"@a = {MERGED[:-1]}2\n{SHOW}", "refuted"),
    "constants swap names": (
        with_constants(MERGED, MERGED[:-1] + "2", SHOW),
        with_constants(MERGED[:-1] + "2", MERGED, SHOW.replace("@a", "@b")),
        "holds",
    ),
    "constants merged": (
        with_constants(MERGED, MERGED, SAME),
        gives("same", "true", "i1"),
        "holds",
    ),
    "constants kept apart": (
        with_constants(MERGED, MERGED, SAME),
        gives("same", "false", "i1"),
        "holds",
    ),
    "significant constants merged": (
        with_constants(ONE, ONE, SAME),
        gives("same", "true", "i1"),
        "refuted",
    ),
    "constants may now merge": (
        with_constants(ONE, ONE, SAME),
        with_constants(MERGED, MERGED, SAME),
        "refuted",
    ),
    "pointer to a changed constant": (
        f"@a = {MERGED}\n@p = global ptr @a\n{IDLE}",
        f"@a = {MERGED[:-1]}2\n@p = global ptr @a\n{IDLE}",
        "refuted",
    ),
    "pointer to a renamed constant": (
        f"@a = {MERGED}\n@p = global ptr @a\n{IDLE}",
        f"@z = {MERGED}\n@p = global ptr @z\n{IDLE}",
        "holds",
    ),
    "constructor evaluated": (
        "@g = global i32 0\n" + runs("reset") + RESET + GET,
        "@g = global i32 7\n" + GET,
        "holds",
    ),
    "constructor dropped": (
        "@g = global i32 0\n" + runs("reset") + RESET + GET,
        "@g = global i32 0\n" + GET,
        "refuted",
    ),
    "constructor overwrites the change": (
        "@g = global i32 0\n" + runs("reset") + RESET,
        "@g = global i32 1\n" + runs("reset") + RESET,
        "holds",
    ),
    "constructor runs later": (
        INTERNAL + runs("reset") + RESET,
        INTERNAL + runs("reset", priority=300) + RESET,
        "refuted",
    ),
    "destructor dropped": (
        "@g = global i32 7\n" + runs("reset", "dtors") + RESET + GET,
        "@g = global i32 7\n" + GET,
        "refuted",
    ),
    "empty destructor dropped": (runs("idle", "dtors") + IDLE, IDLE, "holds"),
    "constructed value folded wrongly": (
        INTERNAL + runs("reset") + RESET + GET,
        gives("get", 0),
        "refuted",
    ),
    "constructed value folded": (INTERNAL + runs("reset") + RESET + GET, gives("get", 7), "holds"),
    "constructed value folded, but set later": (
        INTERNAL + runs("reset") + RESET + GET + SET,
        gives("get", 7) + gives("set", "", "void", "i32 %x"),
        "refuted",
    ),
    "split into fields": (STRUCT, FIELDS, "holds"),
    "split into the wrong fields": (
        STRUCT,
        FIELDS.replace("ptr @s.1\n ret i32", "ptr @s.0\n ret i32"),
        "refuted",
    ),
    "split with the wrong start": (
        STRUCT,
        FIELDS.replace("global i32 2", "global i32 3"),
        "refuted",
    ),
    "never stored": (INTERNAL + GET, gives("get", 0), "holds"),
    "never stored, folded wrongly": (INTERNAL + GET, gives("get", 1), "refuted"),
    "never stored, but exported": (
        "@g = global i32 0\n" + GET,
        "@g = global i32 0\n" + gives("get", 0),
        "refuted",
    ),
    "never stored, but escapes": (
        INTERNAL + "@p = global ptr @g\n" + GET,
        INTERNAL + "@p = global ptr @g\n" + gives("get", 0),
        "refuted",
    ),
    "never read": (INTERNAL + SET, gives("set", "", "void", "i32 %x"), "holds"),
    "store dropped": (
        INTERNAL + SET + GET,
        INTERNAL + gives("set", "", "void", "i32 %x") + GET,
        "refuted",
    ),
    "stored and folded": (INTERNAL + ARM + GET, INTERNAL + ARM + gives("get", 0), "refuted"),
    "internal initialiser changed": (
        INTERNAL + SET + GET,
        INTERNAL.replace("0", "1") + SET + GET,
        "refuted",
    ),
    "variable renamed": (
        INTERNAL + SET + GET,
        (INTERNAL + SET + GET).replace("@g ", "@h ").replace("@g\n", "@h\n"),
        "holds",
    ),
    "range of the stores": (
        INTERNAL + ARM + GET,
        INTERNAL + ARM + GET.replace("ptr @g", "ptr @g, !range !{i32 0, i32 7}"),
        "holds",
    ),
    "range too narrow": (
        INTERNAL + ARM + GET,
        INTERNAL + ARM + GET.replace("ptr @g", "ptr @g, !range !{i32 0, i32 6}"),
        "refuted",
    ),
    "range of masked stores": (
        INTERNAL + MASKED + GET,
        INTERNAL + MASKED + GET.replace("ptr @g", "ptr @g, !range !{i32 0, i32 8}"),
        "holds",
    ),
    "range of a counter": (INTERNAL + COUNT + GET, INTERNAL + COUNT + POSITIVE, "holds"),
    "range of a counter that wraps": (INTERNAL + WRAP + GET, INTERNAL + WRAP + POSITIVE, "unknown"),
    "range of a falling counter": (INTERNAL + FALL + GET, INTERNAL + FALL + POSITIVE, "unknown"),
    "range of tested stores": (INTERNAL + TESTED + GET, INTERNAL + TESTED + POSITIVE, "unknown"),
    "range of any store": (INTERNAL + SET + GET, INTERNAL + SET + POSITIVE, "refuted"),
    "weak alias": (ALIAS.format("weak") + GET, ALIAS.format("weak") + gives("get", 1), "refuted"),
    "final alias": (ALIAS.format("") + GET, ALIAS.format("") + gives("get", 1), "holds"),
    "objects of no bytes": (EMPTY + SAME, EMPTY + gives("same", "false", "i1"), "refuted"),
    "shrunk to a boolean": (INTERNAL + ARM + GET, BOOLEAN, "holds"),
    "shrunk wrongly": (INTERNAL + ARM + GET, BOOLEAN.replace("i32 6", "i32 5"), "refuted"),
    "no argument points to it": (*forwarded(INTERNAL, "store i32 2, ptr %p"), "holds"),
    "an argument may point to it": (
        *forwarded("@g = global i32 0\n", "store i32 2, ptr %p"),
        "refuted",
    ),
    "no callback reaches it": (*forwarded(INTERNAL + SET, "call void @ext()"), "holds"),
    "a callback may reach it": (
        *(
            each.replace(" nocallback", "")
            for each in forwarded(INTERNAL + SET, "call void @ext()")
        ),
        "refuted",
    ),
    "argument propagated": (HALF + CALLS, FOLDED + CALLS, "holds"),
    "argument propagated wrongly": (
        HALF + CALLS,
        FOLDED.replace("%x, 1", "%x, 2") + CALLS,
        "refuted",
    ),
    "argument propagated into an exported function": (
        (HALF + CALLS).replace("internal ", ""),
        (FOLDED + CALLS).replace("internal ", ""),
        "refuted",
    ),
    "argument propagated, address taken": (
        HALF + CALLS + "@p = global ptr @half",
        FOLDED + CALLS + "@p = global ptr @half",
        "refuted",
    ),
    "argument removed": (HALF + CALLS, SHORTER, "holds"),
    "argument removed wrongly": (HALF + CALLS, SHORTER.replace("%x, 1", "%x, 2"), "refuted"),
    "weak symbol may be null": (WEAK + IS_NULL, WEAK + gives("f", "false", "i1"), "refuted"),
    "weak symbol may be there": (WEAK + IS_NULL, WEAK + gives("f", "true", "i1"), "refuted"),
    "weak symbol loaded": (WEAK + GET, WEAK + GET.replace("ptr @g", "ptr @g, align 1"), "holds"),
    "absolute symbol": (
        ABSOLUTE + LOW.replace("MASK", "256"),
        ABSOLUTE + gives("f", 0, "i64"),
        "holds",
    ),
    "absolute symbol narrowed": (
        ABSOLUTE + LOW.replace("MASK", "128"),
        ABSOLUTE + gives("f", 0, "i64"),
        "refuted",
    ),
    "absolute symbol may be null": (
        ABSOLUTE + IS_NULL,
        ABSOLUTE + gives("f", "false", "i1"),
        "refuted",
    ),
}
for layout, align, verdict in ("Fi32", 1, "holds"), ("Fi8", 4, "refuted"), ("Fn8", 4, "holds"):
    head = f'target datalayout = "{layout}"\ndeclare void @g() align {align}\n'
    PAIRS[f"function pointers {layout}"] = (
        head + LOW.replace("MASK", "3"),
        head + gives("f", 0, "i64"),
        verdict,
    )


@pytest.mark.parametrize("name", PAIRS)
def test_two_modules(name):
    source, target, verdict = PAIRS[name]
    assert worst(source, target) == verdict, verdicts(source, target)


def test_a_changed_symbol_is_shown_on_both_sides():
    found = verdicts("@g = global i32 1\n" + GET, "@g = global i32 257\n" + GET)
    example = found.pop("@get").counterexample
    assert not found
    assert example.headline == "the target starts @g with other bytes, from offset 1"
    assert [(e.label, e.source, e.target) for e in example.differences] == [
        ("@g", "i32 1", "i32 257")
    ]


def test_what_no_function_uses_is_judged_once_at_start_up():
    found = verdicts("@g = global i32 1\n" + IDLE, "@g = global i32 2\n" + IDLE)
    assert {name: each.verdict for name, each in found.items()} == {
        "@idle": "holds",
        "start-up": "refuted",
    }


def test_a_counterexample_says_that_it_needs_the_constructors():
    found = verdicts(INTERNAL + runs("reset") + RESET + GET, gives("get", 0))["@get"]
    assert found.counterexample.answers == ("the constructors have just run",)
    assert [(e.source, e.target) for e in found.counterexample.differences] == [("i32 7", "i32 0")]


def test_a_counterexample_says_what_the_linker_did():
    found = verdicts(*PAIRS["weak symbol may be null"][:2])["@f"]
    assert found.counterexample.answers == ("the linker makes @g null",)
