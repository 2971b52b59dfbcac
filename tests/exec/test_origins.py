"""Where a bad value came from, whichever tier made and carried it."""

import json
from io import BytesIO

import pytest
from click.testing import CliRunner

from interp import MODELS, execute, load
from interp.cli import main as cli
from interp.exec import running
from semantics.models import parse_model
from tests.exec import generated
from tests.exec.running import ROOT, in_both_tiers, loop, main

USE = "define void @use(i32 noundef %x) {; ret void; }"
# Each round has a poison value from one place. The last but one has it from another, and uses it.
MAKE = """%usual = shl i32 1, 40; %odd = add nuw i32 -1, 1
    %v = select i1 %late, i32 %odd, i32 %usual"""
TAKE = "%z = select i1 %late, i32 %w, i32 0; call void @use(i32 %z)"
SLOTS = "%a = alloca [4 x i32]; %b = alloca [4 x i32]"
CALLEES = """define i32 @same(i32 %x) {; ret i32 %x; }
    define i32 @first(ptr byval([4 x i32]) %p) {; %x = load i32, ptr %p; ret i32 %x; }
    declare ptr @realloc(ptr, i64)"""


def opcodes(execution):
    texts = (each.location.text.rpartition(" = ")[2].split() for each in execution.origin)
    return [
        next((x for x in each if x.startswith("@")), each[0]).partition("(")[0] for each in texts
    ]


@pytest.mark.parametrize(
    "carry, links",
    [
        ("%w = call i32 @same(i32 %v)", []),
        ("store i32 %v, ptr %a; %w = load i32, ptr %a", ["store"]),
        (
            """store i32 %v, ptr %a; %c = getelementptr i8, ptr %a, i32 4; store i32 %usual, ptr %c
            call void @llvm.memmove(ptr %c, ptr %a, i64 8, i1 0); %w = load i32, ptr %c""",
            ["store", "@llvm.memmove"],
        ),
        (
            "store i32 %v, ptr %a; %w = call i32 @first(ptr byval([4 x i32]) %a)",
            ["store", "@first"],
        ),
        (
            """%h = call ptr @malloc(i64 4); store i32 %v, ptr %h
            %g = call ptr @realloc(ptr %h, i64 64); %w = load i32, ptr %g""",
            ["store", "@realloc"],
        ),
        (
            """%x = insertelement <2 x i32> poison, i32 %usual, i32 0
            %y = insertelement <2 x i32> %x, i32 %v, i32 1
            %s = shufflevector <2 x i32> %y, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
            store <2 x i32> %s, ptr %a, align 4; %w = load i32, ptr %a""",
            ["store"],
        ),
        (
            """%x = insertvalue {i32, i32} poison, i32 %usual, 0
            %y = insertvalue {i32, i32} %x, i32 %v, 1; %w = extractvalue {i32, i32} %y, 1""",
            [],
        ),
    ],
)
def test_poison_is_followed_to_the_instruction_that_made_it(carry, links):
    source = loop(f"{MAKE}; {carry}; {TAKE}", before=SLOTS, top=f"{USE}; {CALLEES}")
    execution, compiled = in_both_tiers(source)
    assert compiled and [x.partition(".p0")[0] for x in opcodes(execution)] == ["add", *links]
    assert "nuw" in execution.origin[0].reason


@pytest.mark.parametrize(
    "body, root",
    [
        ("%h = call ptr @malloc(i64 4); %w = load i32, ptr %h", "@malloc"),
        ("%s = alloca i32; %w = load i32, ptr %s", "alloca"),
        (
            "call void @llvm.lifetime.start(ptr %a); %w = load i32, ptr %a",
            "@llvm.lifetime.start",
        ),
        ("store {i8, i64} zeroinitializer, ptr %a, align 4; %w = load i32, ptr %a", "store"),
    ],
)
def test_undef_is_followed_to_where_its_bytes_came_from(body, root):
    execution, _ = in_both_tiers(loop(f"{body}; {TAKE}", before=SLOTS, top=USE))
    assert opcodes(execution)[0].startswith(root)


def test_a_loop_adds_no_links_and_stays_in_native_code(exits):
    body = f"%old = load i32, ptr %a; %w = mul nsw i32 %old, 3; store i32 %w, ptr %a; {TAKE}"
    execution = execute(loop(body, 100_000, f"{SLOTS}; store i32 1, ptr %a", USE))
    assert opcodes(execution) == ["mul", "store"] and exits.total() < 100


def test_the_bytes_that_a_library_function_reads():
    execution = main("%p = call ptr @malloc(i64 9); store i8 65, ptr %p; call i32 @puts(ptr %p)")
    assert execution.kind == "ub" and opcodes(execution) == ["@malloc"]


@pytest.mark.parametrize(
    "fault",
    ["store i32 %p, ptr null", "udiv i32 %p, %zero", "call void @two(i32 %p, ptr null)"],
)
def test_a_value_that_is_not_at_fault_is_not_blamed(fault):
    top = "define void @two(i32 %x, ptr noundef nonnull %y) {; ret void; }"
    execution = main(f"%p = shl i32 1, 40; %zero = add i32 0, 0; {fault}", top)
    assert execution.kind == "ub" and not execution.origin


def test_a_value_with_two_origins_says_so():
    body = f"%a = shl i32 1, 40; %b = add nuw i32 -1, 1; %w = or i32 %a, %b; {TAKE}"
    execution, _ = in_both_tiers(loop(body, top=USE))
    assert (
        opcodes(execution) == ["shl", "or", "add"] and "other origin" in execution.origin[-1].reason
    )


def test_a_pointer_that_leaves_its_allocation():
    body = """%h = call ptr @malloc(i64 4); %n = select i1 %late, i32 9, i32 0
        %p = getelementptr inbounds i8, ptr %h, i32 %n; store i8 0, ptr %p"""
    assert opcodes(in_both_tiers(loop(body))[0]) == ["@malloc", "getelementptr"]


@pytest.mark.parametrize("use", ["load i8, ptr %q", "call void @free(ptr %q)"])
def test_an_allocation_that_was_freed_long_ago(use, monkeypatch):
    monkeypatch.setattr("interp.exec.table._FIRST_LENGTH", 16)
    before = "%first = call ptr @malloc(i64 4); call void @free(ptr %first)"
    body = f"""%p = call ptr @malloc(i64 1); %q = select i1 %late, ptr %first, ptr %p; {use}
        {"call void @free(ptr %p)" * ("load" in use)}"""
    involved = in_both_tiers(loop(body, 100, before))[0].involved
    assert "%first = " in involved.made_at.text and "@free(ptr %first)" in involved.ended_at.text


def test_the_input_is_read_again_and_the_output_is_written_once():
    body = """%c = call i32 @getchar(); call i32 @putchar(i32 %c); %w = shl i32 1, %c
        call void @use(i32 %w)"""
    execution = main(body, f"{USE}; declare i32 @getchar()", stdin="x")
    assert execution.stdout == b"x" and opcodes(execution) == ["shl"]


def test_a_variable_is_named_by_the_line_that_declares_it(clang):
    source = "int main(void) {\n  int unset;\n  int copy = unset;\n  return copy;\n}"
    execution = execute(clang(source, "-g", "-S", "-emit-llvm"))
    assert [each.location.source[0].line for each in execution.origin] == [2, 3, 3]


def test_a_variable_that_is_built_in_its_callers_slot(clang):
    source = """struct big { long a[4]; };
        struct big make(void) {
            struct big unset;
            return unset; }
        int main(void) { return make().a[0]; }"""
    assert execute(clang(source, "-g", "-S", "-emit-llvm")).origin[0].location.source[0].line == 3


def differences(path, *models):
    words = ["exec", str(path), "--json", *(f"-m{each}" for each in models)]
    records = map(json.loads, CliRunner().invoke(cli, words).stdout.splitlines())
    return [(x["difference"]["location"]["text"], x["difference"]["reason"]) for x in records]


def test_where_models_first_differ():
    path = ROOT / "examples/exec/flags.ll"
    (text, one), (_, other) = differences(path, "llvm", "poison-on-uninit")
    assert "load" in text and one.endswith("is undef") and other.endswith("is poison")
    (text, one), (_, other) = differences(path, "bitwise-poison", "bitwise-logic")
    assert " and " in text and not one and other.endswith("is partly poison")


def test_both_tiers_make_the_same_chains():
    def chains(program, model, warmth):
        options = running.Options(warmth=warmth)
        console = running.Console(running.Recording(BytesIO(), True), None, None)
        first = running._ProgramRun(program, model, console, options).result([b"p"])
        again = running._ProgramRun(program, model, console, options)
        trail = again.explain([b"p"], first, running._Suspicion())
        links = ([trail.links[x] for x in trail.chain(at)] for at in range(1, len(trail.links)))
        return {tuple((x.site, x.state) for x in each) for each in links}

    longest = 0
    for seed in range(4):
        program = running.load_program([load(generated.program(seed))])
        model = parse_model(list(MODELS)[seed % len(MODELS)])
        stepped, compiled = (chains(program, model, each) for each in (None, 0))
        assert stepped == compiled, seed
        longest = max(longest, *map(len, stepped))
    assert longest > 2


@pytest.mark.parametrize("flags", ["nsw", ""])
@pytest.mark.parametrize("first, addend", [("%short", "1"), ("1", "%whole")])
def test_a_long_sum_of_undef(flags, first, addend, exits):
    before = (
        f"{SLOTS}; %h = load i16, ptr %b; %short = sext i16 %h to i32; store i32 {first}, ptr %a"
    )
    body = f"""%whole = load i32, ptr %b; %old = load i32, ptr %a
        %w = add {flags} i32 %old, {addend}; store i32 %w, ptr %a; {TAKE}"""
    execution = execute(loop(body, 100_000, before, USE))
    assert execution.origin[0].location.text.startswith("%b = alloca") and exits.total() < 1000
