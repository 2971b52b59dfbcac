"""The proof by simulation, on small edits and against the plain search."""

from pathlib import Path

import pytest

from interp.check import CheckOptions, Pair, check_pair
from interp.check.opt import run_opt
from interp.check.refinement.lockstep import runs_in_lockstep
from interp.check.refinement.sameness import is_only_more_defined
from interp.check.simulation.proving import Simulator
from interp.fuzz.generator import EVERYTHING, generate
from interp.fuzz.mutations import mutate
from interp.fuzz.randomness import RandomSource
from interp.ir import parse_module, print_module
from interp.machine.settings import Settings
from semantics.models import DEFAULT_MODEL, MODELS

ALL, NONE = set(MODELS), set()
CHOOSING = {"freeze-poison", "freezing-load"}
CHANGING = {"freezing-load", "poison-store-undef"}
MASKED = {"bitwise-poison", "bitwise-logic"}
SEARCH = CheckOptions(timeout=None, work=100_000, explain=False, loop_bound=3, meters_terms=True)
REST = """
declare void @use(i8)
declare void @take(ptr noundef)
declare void @keep(ptr)
declare i32 @setjmp(ptr) returns_twice
define i8 @twice(i8 %x) {
  call void @use(i8 %x)
  %r = shl i8 %x, 1
  ret i8 %r
}
!0 = !{!"root"}
!1 = !{!"a", !0}
!2 = !{!"b", !0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5, !6}
!6 = !{!"llvm.loop.mustprogress"}
"""


def pair(source, target):
    return Pair("src", source, source.functions["src"], target, target.functions["src"])


def proved_under(both):
    simulator = Simulator(both, Settings(), None, 300_000)
    return {name for name, model in MODELS.items() if simulator.proves(model)}


def edited(text):
    """`{{old => new}}` is what the two sides have there, and `;` ends an instruction."""
    sides = ["", ""]
    for at, part in enumerate(text.replace("}}", "{{").split("{{")):
        options = part.split("=>") if at % 2 else [part, part]
        sides = [side + option for side, option in zip(sides, options, strict=True)]
    heads = (side.replace(";", "\n").partition("\n") for side in sides)
    return pair(*(parse_module(f"define {h} {{\n{body}\n}}{REST}") for h, _, body in heads))


F = "i8 @src(i8 %x, i8 noundef %n, ptr noundef %p, ptr noundef %q, i1 noundef %c);"
TWO_LOADS = F + "%a = load i8, ptr %p, !tbaa !3; BETWEEN;"
TWO_LOADS += "{{%b = load i8, ptr %p, !tbaa !3; => }} call void @use(i8 %a); ret i8 {{%b => %a}}"
COUNT = F + "e: br label %l; l: %i = phi i8 [START, %e], [%j, %l]; %z = zext {{ => nneg}} i8 %i "
COUNT += "to i16; store i16 %z, ptr %p; %j = add nsw i8 %i, 1; %go = icmp slt i8 %j, %n;"
COUNT += "br i1 %go, label %l, label %out; out: ret i8 %j"
HOIST = F + "e: {{ => %v = load i8, ptr %p, !tbaa !3;}} br label %l; l: FIRST;"
HOIST += "{{%v = load i8, ptr %p, !tbaa !3; => }} store i8 %v, ptr %q, !tbaa TAG;"
HOIST += "br i1 %c, label %l, label %out; out: ret i8 0"
SLOT = F + "{{%s = alloca i8; store i8 VALUE, ptr %s; %v = load i8, ptr %s; ret i8 %v =>"
SLOT += "ret i8 VALUE}}"
INLINE = F + "{{%r = call i8 @twice(i8 %n) => call void @use(i8 %n); %r = mul i8 %n, K}}; ret i8 %r"
NULL_TEST = "i1 @src(ptr {{ => captures(address_is_null)}} %p); %c = icmp FLAG eq ptr %p, null;"
NULL_TEST += "ret i1 %c"
EDITS = [
    (INLINE.replace("K", "2"), ALL),
    (INLINE.replace("K", "3"), NONE),
    (F + "%r = {{mul i8 %x, 2 => shl i8 %x, 1}}; ret i8 %r", ALL),
    (F + "%r = {{mul i8 %x, 2 => add i8 %x, %x}}; ret i8 %r", NONE),
    (F + "%r = {{mul i8 %n, 2 => add i8 %n, %n}}; ret i8 %r", ALL),
    (F + "%r = add {{nsw => }} i8 %x, %x; ret i8 %r", ALL),
    (F + "%r = add {{ => nsw}} i8 %x, %n; ret i8 %r", NONE),
    (F + "{{ret i8 %x => %r = add i8 %x, 0; ret i8 %r}}", ALL - MASKED),
    (F + "{{ret i8 %x => %r = xor i8 %x, 0; ret i8 %r}}", ALL - {"bitwise-poison"}),
    (F + "%d = or i8 %x, 1; {{ => %r = udiv i8 1, %d;}} ret i8 0", NONE),
    (F + "%d = or i8 %n, 1; {{ => %r = udiv i8 1, %d;}} ret i8 0", ALL),
    (TWO_LOADS.replace("BETWEEN", "store i8 0, ptr %q, !tbaa !4"), ALL),
    (TWO_LOADS.replace("BETWEEN", "store i8 0, ptr %q, !tbaa !3"), NONE),
    (TWO_LOADS.replace("BETWEEN", "call void @use(i8 0)"), NONE),
    (
        F + "%a = load i8, ptr %p; {{ => %b = load i8, ptr %p;}} call void @use(i8 %a);"
        "ret i8 {{%a => %b}}",
        ALL - CHOOSING,
    ),
    (F + "store i8 %x, ptr %p; {{%v = load i8, ptr %p; ret i8 %v => ret i8 %x}}", ALL - CHANGING),
    (SLOT.replace("VALUE", "%x"), ALL - CHANGING),
    (SLOT.replace("VALUE", "%n"), ALL),
    (F + "{{ => %v = load i8, ptr %p;}} ret i8 0", NONE),
    (F + "%v = load i16, ptr %p, align {{1 => 2}}; ret i8 0", NONE),
    (F + "%v = load i8, ptr %p {{ => , !tbaa !3}}; ret i8 %v", NONE),
    (F + "%v = load i8, ptr %p; call void @take(ptr {{ => nonnull}} %p); ret i8 %v", ALL),
    (F + "%v = load i8, ptr %q; call void @take(ptr {{ => nonnull}} %p); ret i8 %v", NONE),
    (F + "call void @use(i8 {{ => noundef}} %x); ret i8 0", NONE),
    (F + "call void @use(i8 0) {{ => nounwind}}; ret i8 0", NONE),
    (
        F + "%s = alloca i8; {{ => tail}} call void @use(i8 0); call void @keep(ptr %s); ret i8 0",
        ALL,
    ),
    (
        F + "%s = alloca i8; call void @keep(ptr %s); {{ => tail}} call void @use(i8 0); ret i8 0",
        NONE,
    ),
    (
        F + "%t = icmp ult i8 %x, 9; {{br i1 %t, label %a, label %b; a: ret i8 %x; b: ret i8 0 =>"
        "%r = select i1 %t, i8 %x, i8 0; ret i8 %r}}",
        ALL,
    ),
    (
        F + "%t = icmp ult i8 %x, 9; {{%r = select i1 %t, i8 1, i8 0; ret i8 %r =>"
        "br i1 %t, label %a, label %b; a: ret i8 1; b: ret i8 0}}",
        NONE,
    ),
    (
        F + "{{%t = icmp eq i8 %x, 9; br i1 %t, label %a, label %b =>"
        "switch i8 %x, label %b [i8 9, label %a]}}; a: ret i8 1; b: ret i8 0",
        NONE,
    ),
    (COUNT.replace("START", "0"), ALL),
    (COUNT.replace("START", "-1"), NONE),
    (HOIST.replace("FIRST", "").replace("TAG", "!4"), ALL),
    (HOIST.replace("FIRST", "store i8 1, ptr %q").replace("TAG", "!4"), NONE),
    (F + "br label %l; l: br i1 %c, label %l, label %o {{ => , !llvm.loop !5}}; o: ret i8 0", NONE),
    (F + "br label %l; l: br i1 %c, label %l, label %o {{, !llvm.loop !5 => }}; o: ret i8 0", ALL),
    (F + "{{ret i8 0 => br label %l; l: br i1 %c, label %l, label %o; o: ret i8 0}}", NONE),
    ("i8 @src(ptr {{ => readonly captures(none)}} %p); %v = load i8, ptr %p; ret i8 %v", ALL),
    ("i8 @src(ptr {{ => readonly}} %p); store i8 0, ptr %p; ret i8 0", NONE),
    ("ptr @src(ptr {{ => captures(none)}} %p); ret ptr %p", NONE),
    (NULL_TEST.replace("FLAG", ""), ALL),
    (NULL_TEST.replace("FLAG", "samesign"), NONE),
    (
        F + "%k = call ptr @llvm.stacksave.p0(); %s = alloca i8; call void @keep(ptr %s);"
        "call void @llvm.stackrestore.p0(ptr %k); {{ => %v = load i8, ptr %s;}} ret i8 0",
        NONE,
    ),
    (
        F + "{{%s = alloca i8; store i8 0, ptr %s; => }} %j = call i32 @setjmp(ptr %p);"
        "{{%v = load i8, ptr %s; store i8 1, ptr %s; => }} call void @use(i8 {{%v => 0}});"
        "ret i8 0",
        NONE,
    ),
    (
        "void @src(ptr captures(none) %p, ptr %q); store ptr {{poison => %p}}, ptr %q; ret void",
        NONE,
    ),
    ("void @src(ptr {{ => initializes((0, 2))}} %p); store i16 0, ptr %p; ret void", ALL),
    ("void @src(ptr {{ => initializes((0, 3))}} %p); store i16 0, ptr %p; ret void", NONE),
    (
        "i8 @src(ptr %p) {{ => willreturn memory(argmem: read)}}; %v = load i8, ptr %p; ret i8 %v",
        ALL,
    ),
    (
        "i8 @src(ptr %p) {{ => memory(argmem: read)}}; %q = load ptr, ptr %p;"
        "%v = load i8, ptr %q; ret i8 %v",
        NONE,
    ),
    ("void @src() {{ => willreturn}}; br label %l; l: br label %l", NONE),
    ("{{ => range(i8 0, 4)}} i8 @src(i8 noundef %x); %r = and i8 %x, 3; ret i8 %r", ALL),
    ("{{ => range(i8 0, 3)}} i8 @src(i8 noundef %x); %r = and i8 %x, 3; ret i8 %r", NONE),
]


@pytest.mark.parametrize(("text", "models"), EDITS)
def test_an_edit_is_proved_under_just_the_models_that_allow_it(text, models):
    assert proved_under(edited(text)) == models


def test_no_case_that_is_refuted_is_proved():
    tried = 0
    for path in sorted((Path(__file__).parents[1] / "cases").rglob("*.ll")):
        text = path.read_text(encoding="utf-8")
        if "EXPECT llvm: refuted" in text and "@tgt(" in text and "@src(" in text:
            source, target = parse_module(text), parse_module(text)
            del source.functions["tgt"]
            target.functions["src"] = target.functions.pop("tgt")
            target.functions["src"].name = "src"
            simulator = Simulator(pair(source, target), Settings(), None, 100_000)
            assert not simulator.proves(DEFAULT_MODEL), path
            tried += 1
    assert tried >= 20


@pytest.mark.parametrize("passes", ["sroa,simplifycfg", "early-cse,jump-threading", "gvn"])
def test_the_search_refutes_nothing_that_is_simulated(llvm_tool, passes):
    proved = 0
    for seed in range(6):
        rng = RandomSource.seeded(seed + len(passes))
        source = generate(rng, EVERYTHING, proposals=False)
        opt = f"{llvm_tool('opt')} -passes={passes}"
        moved = parse_module(print_module(run_opt(opt, source)))
        for target in (moved, mutate(rng, moved), mutate(rng, moved)):
            for both in pair(source, target), pair(target, source):
                if not runs_in_lockstep(both) and (names := sorted(proved_under(both))):
                    verdict = check_pair(both, MODELS[rng.pick(names)], SEARCH)
                    assert verdict.verdict != "refuted", print_module(target)
                    proved += 1
    assert proved >= 2


def test_the_search_refutes_no_change_of_model_that_only_defines_more():
    options = CheckOptions(timeout=None, work=60_000, solver=False, source_model=DEFAULT_MODEL)
    claimed = refuted = 0
    for seed in range(6):
        module = generate(RandomSource.seeded(seed), EVERYTHING)
        both = pair(module, module)
        for model in list(MODELS.values())[1:]:
            is_refuted = check_pair(both, model, options).verdict == "refuted"
            assert not (is_refuted and is_only_more_defined(both, model)), print_module(module)
            claimed, refuted = claimed + is_only_more_defined(both, model), refuted + is_refuted
    assert claimed >= 18 and refuted >= 2
