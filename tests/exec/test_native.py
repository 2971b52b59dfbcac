"""Native code against the stepping machine, which is the reference."""

import subprocess
import tracemalloc
from _thread import interrupt_main
from collections import Counter
from threading import Timer

import pytest

from interp import MODELS, execute
from interp.exec.native import running
from interp.exec.native.engine import Engine
from tests.exec import generated, generated_calls
from tests.exec.running import ROOT, in_both_tiers, lines, loop, program, text

SEEDS = 4


@pytest.mark.parametrize("generator", [generated, generated_calls], ids=["values", "calls"])
def test_generated_programs_do_the_same_in_both(generator, exits, monkeypatch):
    kinds = Counter()
    for seed, model in enumerate(list(MODELS) * SEEDS):
        print("seed", seed, model)
        monkeypatch.setattr(running, "OPTIMISING", (0, 0) if seed % 4 == 1 else (1, 1))
        limits = {"steps": 700 + seed} if seed % 7 == 0 else {}
        execution, compiled = in_both_tiers(generator.program(seed), model, **limits)
        kinds[execution.kind] += bool(compiled)
    assert kinds["exit"] > kinds.total() / 3 and kinds["ub"] > 2 and kinds["limit"]
    assert len(exits.keys() - {"br", "switch", "ret", "call"}) > 3


@pytest.mark.parametrize("model", MODELS)
def test_poison_that_appears_late_is_left_to_the_machine(model, exits):
    body = """%big = select i1 %late, i32 2147483647, i32 0; %sum = add nsw i32 %i, %big
        call i32 @putchar(i32 46); call i32 @putchar(i32 %sum)"""
    execution, compiled = in_both_tiers(loop(body), model)
    assert compiled == ("main",) and exits.total()
    assert (execution.kind, len(execution.stdout)) == ("ub", 2 * 38 + 1)
    assert "%sum" in execution.stack[0].text


@pytest.mark.parametrize(
    "model, kind",
    [("llvm", "exit"), ("poison-on-uninit", "ub"), ("freeze-poison", "exit")]
    + [("bitwise-poison", "ub"), ("freezing-load", "exit"), ("bitwise-logic", "exit")],
)
def test_a_late_load_of_an_unwritten_byte_follows_the_model(model, kind, exits):
    before = """%whole = alloca i32; store i32 65, ptr %whole
        %part = alloca i32; store i8 66, ptr %part"""
    body = """%from = select i1 %late, ptr %part, ptr %whole; %word = load i32, ptr %from
        %low = and i32 %word, 255; call i32 @putchar(i32 %low)"""
    execution, _ = in_both_tiers(loop(body, before=before), model)
    assert 0 < exits["select"] + exits["icmp"] < 5
    assert (execution.kind, execution.stdout) == (kind, b"A" * 38 + b"BA" * (kind == "exit"))


@pytest.mark.parametrize(
    "attribute, effects, reason",
    [
        ("noalias", "", "noalias"),
        ("", "memory(argmem: readwrite)", "writes memory"),
        ("readonly", "", "writes through"),
    ],
)
def test_an_attribute_that_is_broken_late_is_found(attribute, effects, reason):
    top = f"""@g = global i32 0; @h = global i32 0
        define void @f(ptr {attribute} %p, i1 %late) {effects} {{
        br i1 %late, label %break, label %keep
        break:; store i32 1, ptr %p; store i32 2, ptr @g; ret void
        keep:; load i32, ptr %p; ret void; }}"""
    body = "%p = select i1 %late, ptr @g, ptr @h; call void @f(ptr %p, i1 %late)"
    execution, compiled = in_both_tiers(loop(body, top=top))
    assert compiled and execution.kind == "ub" and reason in execution.reason


@pytest.mark.parametrize(
    "top, body, reason",
    [
        (
            """define void @f(ptr %p, i1 %late) nofree {; br i1 %late, label %a, label %b
            a:; call void @free(ptr %p); br label %b; b:; ret void; }""",
            "call void @f(ptr %block, i1 %late)",
            "frees memory",
        ),
        (
            """@g = global i8 0
            define void @f(ptr %p, i1 %late) memory(argmem: readwrite) {
            %v = call <1 x ptr> @llvm.masked.load(ptr %p, <1 x i1> <i1 true>, <1 x ptr> poison)
            %q = extractelement <1 x ptr> %v, i32 0; br i1 %late, label %a, label %b
            a:; store i8 1, ptr %q; br label %b; b:; ret void; }""",
            "store ptr @g, ptr %block; call void @f(ptr %block, i1 %late)",
            "writes memory",
        ),
        *(
            (
                """declare double @sqrt(double)
                define double @one(double %x) {; ret double 1.0; }
                define void @use(double noundef %x) {; ret void; }""",
                f"""%x = select i1 %late, double {odd}, double 2.0
                %y = call nnan double @{callee}(double %x); call void @use(double %y)""",
                "against noundef",
            )
            for callee, odd in [("sqrt", -1.0), ("llvm.log", -1.0), ("one", "0x7FF8000000000000")]
        ),
    ],
)
def test_a_call_that_breaks_an_attribute_late_is_found(top, body, reason):
    source = loop(body, before="%block = call ptr @malloc(i64 8)", top=top)
    execution, _ = in_both_tiers(source, warmth=8)
    assert execution.kind == "ub" and reason in execution.reason


@pytest.mark.parametrize("compiled", [False, True])
def test_getline_frees_a_buffer_that_is_too_short(compiled):
    top = "@stdin = external global ptr; declare i64 @getline(ptr, ptr, ptr)"
    before = """%line = alloca ptr; %room = alloca i64; %old = call ptr @malloc(i64 8)
        store ptr %old, ptr %line; store i64 8, ptr %room; %file = load ptr, ptr @stdin"""
    body = """store i8 1, ptr %old; call i64 @getline(ptr %line, ptr %room, ptr %file)
        store i8 2, ptr %old"""
    given = "a\n" * 999 + "a longer line\n"
    execution = execute(loop(body, 1000, before, top), stdin=given, compiled=compiled)
    assert bool(execution.compiled) == compiled
    assert execution.kind == "ub" and "freed" in execution.reason


@pytest.mark.parametrize("steps", range(200, 212))
def test_the_step_limit_is_met_at_the_same_instruction(steps):
    top = "define i32 @twice(i32 %x) {; %y = add i32 %x, %x; ret i32 %y; }"
    body = "%y = call i32 @twice(i32 %i); call i32 @putchar(i32 %y)"
    execution, compiled = in_both_tiers(loop(body, top=top), steps=steps)
    assert "twice" in compiled and (execution.kind, execution.status) == ("limit", 126)


def test_cold_code_is_never_compiled():
    top = "define void @hot() {; ret void; }; define void @cold() {; ret void; }"
    source = loop("call void @hot()", 5000, "call void @cold()", top)
    assert set(execute(source).compiled) == {"main", "hot"}
    assert execute(source, compiled=False).compiled == ()
    assert execute(loop("", rounds=3)).compiled == ()


def test_nothing_from_the_input_is_written_into_the_code(monkeypatch):
    sources = []

    def recording(self, source, optimises):
        sources.append(source)
        return compile(self, source, optimises)

    compile = Engine.compile
    monkeypatch.setattr(Engine, "compile", recording)
    name = '"MARK\'\\22)\\0Araise SystemExit #{0}\\5C"'
    top = f"""{text(name, "MARK %d ")}
        %{name} = type {{i32, i32}}
        define i32 @"MARK\\0A)"(i32 %{name}) {{
        %"MARK]" = alloca %{name}; br label %"MARK:"
        "MARK:":; %"MARK(" = getelementptr %{name}, ptr %"MARK]", i32 0, i32 1
        store i32 %{name}, ptr %"MARK("; %"MARK." = load i32, ptr %"MARK("
        %"MARK*" = call ptr @malloc(i64 1); call void @free(ptr %"MARK*")
        ret i32 %"MARK."; }}"""
    body = f"""%"MARK=" = call i32 @"MARK\\0A)"(i32 %i)
        call i32 (ptr, ...) @printf(ptr @{name}, i32 %"MARK=")"""
    execution, compiled = in_both_tiers(loop(body, top=top))
    assert execution.stdout.endswith(b"MARK 38 MARK 39 ") and len(compiled) == 2
    assert sources and not any("MARK" in source for source in sources)


def test_a_loop_with_two_ways_in():
    body = """entry:; %first = call i32 @putchar(i32 1); %c = trunc i32 %first to i1
        br label %outer
        outer:; %round = phi i32 [0, %entry], [%m, %b]; %odd = trunc i32 %round to i1
        br i1 %odd, label %a, label %b
        a:; %x = phi i32 [%round, %outer], [%m, %more]; %n = add i32 %x, 3; br label %b
        b:; %y = phi i32 [%round, %outer], [%n, %a]; %m = add i32 %y, 5; %r = urem i32 %m, 3
        switch i32 %r, label %outer [i32 0, label %more]
        more:; %on = icmp ult i32 %m, 200; br i1 %on, label %a, label %done
        done:; ret i32 %m"""
    execution, compiled = in_both_tiers(program(body))
    assert compiled and execution.kind == "exit" and execution.status >= 200


def test_memory_does_not_grow_with_steps_or_freed_blocks(monkeypatch):
    monkeypatch.setattr("interp.exec.table._FIRST_LENGTH", 128)
    top = lines("""define void @use(ptr %p) {; %slot = alloca ptr; store ptr %p, ptr %p
        call i32 @puts(ptr @empty); store ptr %slot, ptr %p; ret void; }""") + text("empty", "")
    body = "%p = call ptr @malloc(i64 8); call void @use(ptr %p); call void @free(ptr %p)"

    def peak(rounds):
        tracemalloc.start()
        try:
            assert len(execute(loop(body, rounds, top=top)).stdout) == rounds
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(400)
    assert peak(1000) - peak(400) < 600 * 48


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", ["restrict", "bit-fields", "padding"])
def test_these_stay_in_native_code(name, level, clang, exits):
    path = clang(ROOT / f"benchmarks/programs/twins/{name}.c", level, "-S", "-emit-llvm")
    assert execute(path, "500").kind == "exit"
    assert 0 < exits.total() < 300  # where a loop's body alone runs 50,000 times


@pytest.mark.parametrize("effects", ["", "nofree"])
def test_a_global_is_watched_for_a_parameter_that_is_not_proved(effects):
    top = f"""@g = global i32 0
        define void @write(i1 %late) {{; store i32 1, ptr @g; ret void; }}
        define void @f(ptr noalias %p, i1 %late) {effects} {{; %slot = alloca [2 x ptr]
        %to = getelementptr ptr, ptr %slot, i32 1; store ptr %p, ptr %to
        load i32, ptr %p; call void @write(i1 %late); ret void; }}"""
    body = "%p = select i1 %late, ptr @g, ptr %own; call void @f(ptr %p, i1 %late)"
    execution, compiled = in_both_tiers(loop(body, before="%own = alloca i32", top=top))
    assert "write" in compiled and "noalias %p" in execution.reason


def test_a_late_change_to_what_was_loaded_as_invariant():
    before = "%a = call ptr @calloc(i64 4, i64 1); %b = alloca i32"
    body = """load i32, ptr %a, !invariant.load !{}
        %to = select i1 %late, ptr %a, ptr %b; store i32 1, ptr %to"""
    execution, compiled = in_both_tiers(loop(body, before=before))
    assert compiled and execution.kind == "ub" and "invariant" in execution.reason


def test_a_late_recursion_against_norecurse():
    top = """define void @f(ptr %g) norecurse {; call void %g(ptr @idle); ret void; }
        define void @idle(ptr %g) {; ret void; }
        define void @again(ptr %g) {; call void @f(ptr %g); ret void; }"""
    body = """call void @again(ptr @idle)
        %g = select i1 %late, ptr @again, ptr @idle; call void @f(ptr %g)"""
    execution, compiled = in_both_tiers(loop(body, top=top))
    assert compiled and "norecurse" in execution.reason


def test_the_table_grows_and_forgets_alike(monkeypatch):
    monkeypatch.setattr("interp.exec.table._FIRST_LENGTH", 16)
    before = "%first = call ptr @malloc(i64 4); call void @free(ptr %first)"
    body = """%n = zext i32 %i to i64; %kept = call ptr @malloc(i64 %n); %size = mul i64 %n, 9
        %p = call ptr @malloc(i64 %size); call void @free(ptr %p); %at = ptrtoint ptr %p to i64
        call i32 (ptr, ...) @printf(ptr @format, i64 %at)
        %q = select i1 %late, ptr %first, ptr @format; load i8, ptr %q"""
    execution, compiled = in_both_tiers(loop(body, 200, before, text("format", "%lx ")))
    assert compiled and execution.kind == "ub" and len(execution.stdout.split()) == 199


def test_an_endless_loop_can_be_interrupted(monkeypatch):
    def compile_and_interrupt(self, source, optimises):
        if not timers:
            timers.append(Timer(0.05, interrupt_main))
            timers[0].start()
        return compile(self, source, optimises)

    compile, timers = Engine.compile, []
    monkeypatch.setattr(Engine, "compile", compile_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        execute(program("br label %spin; spin:; br label %spin"))


@pytest.mark.parametrize("rounds", range(30, 35))
def test_an_old_block_is_remembered_whenever_it_is_freed(rounds, monkeypatch):
    monkeypatch.setattr("interp.exec.table._FIRST_LENGTH", 64)
    body = """%other = call ptr @malloc(i64 1); %gone = select i1 %late, ptr %old, ptr %other
        call void @free(ptr %gone); %new = call ptr @malloc(i64 1); call void @free(ptr %new)
        load i8, ptr %old"""
    execution, _ = in_both_tiers(loop(body, rounds, "%old = call ptr @malloc(i64 1)"))
    assert "%gone" in execution.involved.ended_at.text


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_numbers_are_printed_and_read_in_native_code(level, clang, exits):
    source = ROOT / "tests/exec/programs/text.c"
    path, native = clang(source, level, "-S", "-emit-llvm"), clang(source, level, "-lm")
    expected = subprocess.run([native, "20000"], capture_output=True).stdout
    assert execute(path, "20000").stdout == expected and exits.total() < 300


@pytest.mark.parametrize(
    "usual, late, reason",
    [
        ("%s", "ab%hhn", "read-only"),
        ("%s", "%s%s", "fewer arguments"),
        ("%s", "%d", "where its format asks"),
        ("%7s", "%8s", "out of bounds"),
    ],
)
def test_a_late_format_is_left_to_the_machine(usual, late, reason):
    top = f"{text('usual', usual)}{text('late', late)}declare i32 @sprintf(ptr, ptr, ...)"
    body = """%format = select i1 %late, ptr @late, ptr @usual
        call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr %format, ptr @usual)"""
    execution, compiled = in_both_tiers(loop(body, before="%to = alloca i64", top=top))
    assert compiled and reason in execution.reason
