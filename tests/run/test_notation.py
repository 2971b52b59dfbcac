"""What is typed is what the function gets, and what is printed can be typed again."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interp import InputError, Settings, check_refinement, load, run
from tests.run.calls import answer, call

GLOBALS = '@g = global i32 7\n@"a b" = global ptr @g\n@outside = external global [4 x i8]'
SPELLINGS = [
    ("i8", "-2", "-2"),
    ("i8", "255", "-1"),
    ("i8", "-0x80", "-128"),
    ("i8", "i8 0x2A", "42"),
    ("i1", "1", "true"),
    ("i16", "0x00uu", "0x00uu"),
    ("i16", "0xuuuu", "undef"),
    ("i16", "0xpp01", "0xpp01"),
    ("i4", "0b01up", "0b01up"),
    ("i5", "0xpp", "poison"),
    ("i8", "0x?1", "0x?1"),
    ("i128", "0x1" + "0" * 20, str(1 << 80)),
    ("float", "2", "2.000000e+00"),
    ("float", "0x3f800000", "1.000000e+00"),
    ("float", "0x3FF0000000000000", "1.000000e+00"),
    ("float", "0x3f80uuuu", "0x3f80uuuu"),
    ("double", "-1e3", "-1.000000e+03"),
    ("half", "-inf", "0xHFC00"),
    ("b16", "0x__p1", "0x__p1"),
    ("b16", "[01 __]", "0x__01"),
    ("b64", "&@g+1", "[&@g+1]"),
    ("ptr", "null", "null"),
    ("ptr", "4096", "0x1000"),
    ("ptr", "&@g-4", "@g-4"),
    ("ptr", '@"a b"', '@"a b"'),
    ("ptr", "getelementptr (i8, ptr @g, i64 2)", "@g+2"),
    ("ptr", "inttoptr (i64 8 to ptr)", "inttoptr (i64 8 to ptr)"),
    ("<2 x i8>", "<1, poison>", "<i8 1, i8 poison>"),
    ("<2 x i8>", "<2 x i8> <i8 1, i8 0xu0>", "<i8 1, i8 0xu0>"),
    ("<2 x i8>", "<3, 3>", "splat (i8 3)"),
    ("<2 x i8>", "<0, 0>", "zeroinitializer"),
    ("[2 x i8]", "[104, 105]", 'c"hi"'),
    ("{ i8, [2 x i1] }", "{1, {1, undef}}", "{ i8 1, [2 x i1] [i1 true, i1 undef] }"),
    ("<{ i8, ptr }>", "<{1, &@g}>", "<{ i8 1, ptr @g }>"),
]


def identity(type, argument, **options):
    return call(f"{type} @f({type} %x)", f"ret {type} %x", argument, top=GLOBALS, **options)


@pytest.mark.parametrize(("type", "typed", "printed"), SPELLINGS)
def test_a_value_comes_back_and_can_be_typed_again(type, typed, printed):
    for text in (typed, f"{type} {printed}"):
        assert identity(type, text, model="bitwise-poison").values == (f"{type} {printed}",)


def test_partly_poison_is_wholly_poison_where_the_model_has_no_such_thing():
    result = identity("i16", "0xpp01")
    assert result.values == ("i16 poison",)
    assert "load=keep" in result.notes[0]


@pytest.mark.parametrize("top", ["", 'target datalayout = "E-p:32:32"'])
@pytest.mark.parametrize(
    "text",
    ["[]", "[01 pp uu __ ??]", "[0000ppuu 1p u_]", "[00*40 __*9 01]", "[2a@x.3 ff@*.0 &x+4 &@g-1]"],
)
def test_a_buffer_comes_back(text, top):
    result = call("void @f(ptr %x)", "ret void", text, top=f"{top}\n{GLOBALS}")
    assert result.memory[0].text == text


def test_a_stored_pointer_can_be_followed():
    body = "%q = load ptr, ptr %p; %v = load i8, ptr %q; ret i8 %v"
    assert answer(call("i8 @f(ptr %p)", body, "[&b+1]", memory=["b=[01 02]"])) == "i8 2"
    fragments = " ".join(f"{0x30 * (at == 1):02x}@b.{at}" for at in range(8))
    assert (
        answer(call("i8 @f(ptr %p)", body, f"[{fragments}]", memory=["b=[09]:at=0x3000"])) == "i8 9"
    )


def test_a_global_moves_with_all_that_points_at_it():
    body = '%p = load ptr, ptr @"a b"; %i = ptrtoint ptr %p to i64; ret i64 %i'
    assert answer(call("i64 @f()", body, top=GLOBALS, memory=["@g=[]:at=8192"])) == "i64 8192"


def test_globals_make_way_for_a_buffer():
    body = (
        "%a = ptrtoint ptr @g to i64; %d = sub i64 %a, 4096; %in = icmp ult i64 %d, 64; ret i1 %in"
    )
    assert answer(call("i1 @f(ptr %p)", body, "[00*64]:at=4096", top=GLOBALS)) == "i1 false"


@pytest.mark.parametrize(
    ("name", "entry", "expected"),
    [("g", "@g=[ff]", "i32 255"), ("outside", "@outside=[01 00*3]", "i32 1")],
)
def test_a_globals_bytes_can_be_given(name, entry, expected):
    body = f"%v = load i32, ptr @{name}, align 1; ret i32 %v"
    assert answer(call("i32 @f()", body, top=GLOBALS, memory=[entry])) == expected


def test_each_thread_has_its_own_argument():
    result = call("ptr @f(ptr %p)", "ret ptr %p", "[01]|[02]|&p+1", settings=Settings(threads=3))
    assert result.values == ("ptr &p", "ptr &p.1", "ptr &p+1")


@pytest.mark.parametrize(
    ("type", "text", "message"),
    [
        ("i8", "", "column 1: expected a value of type i8"),
        ("i8", "256", "column 1: 256 does not fit in i8"),
        ("i8", "0x1uu", "column 1: this has more than the 8 bits of i8"),
        ("i8", "0x0_", "column 4: only memory and the byte type have never-written bits"),
        ("i8", "[00]", "column 1: this is a pointer, but a value of type i8 is wanted"),
        ("i8", "1|2", "column 1: this is for 2 threads, but --threads is 1"),
        ("b16", "[00]", "column 1: this has 8 bits, but b16 has 16"),
        ("ptr", "[00 123]", "column 5: expected a byte"),
        ("ptr", "[00", "column 4: expected ] after the last byte"),
        ("ptr", "[00]:stack", "column 6: expected one of readonly"),
        ("ptr", "[00]:align=3", "column 6: an alignment is a power of two"),
        ("ptr", "[&y]", "column 3: no buffer is called y (there are: x)"),
        ("ptr", "&@h", "column 2: <text> has no @h"),
        ("ptr", "@g=[00*5]", "column 1: 5 bytes are given, but @g has 4"),
        ("<2 x i8>", "<1>", "column 1: <2 x i8> has 2 members, not 1"),
        ("<2 x i8>", "<1, 999>", "column 5: 999 does not fit in i8"),
    ],
)
def test_a_fault_is_located(type, text, message):
    with pytest.raises(InputError, match=re.escape(f"argument 1 (%x), {message}")):
        identity(type, text)


def test_a_buffer_may_be_as_large_as_a_counterexample_has_it():
    text = "define i8 @src(ptr %x) {\n%v = load i8, ptr %x\nret i8 %v\n}\n"
    text += "define i8 @tgt(ptr %x) {\nret i8 7\n}"
    size = (1 << 62) + 8
    for byte, verdict in ("07", "holds"), ("08", "refuted"):
        (found,) = check_refinement(text, arguments=[f"[00*{size} {byte}]:at=0x1000+{size}"])
        assert found.verdict == verdict


def test_buffers_may_not_overlap():
    with pytest.raises(InputError, match="%x at 0x11 overlaps %b"):
        identity("ptr", "[00]:at=0x11", memory=["b=[00 00]:at=0x10"])


SEEDS = [(type, text) for type, *texts in SPELLINGS for text in texts] + [
    ("ptr", "b=[00*4 0000ppuu 2a@b.3! &b:space=1+4]:heap:space=3:at=0x1004:align=2+4"),
    ("ptr addrspace(1)", '"q r"=[__ &@"a b"]:freed:readonly:exposed-1'),
    ("<2 x ptr>", "<[00], &x+1>"),
    ("ptr", "@g=[01]:at=0x2000"),
]
FRAGMENTS = [*'[]<>{}()&@*:=+-|,."%\\_?up019x \né\0', "9" * 30, ":at=", "0x", "@f", "*99999999999"]


@st.composite
def mutants(draw):
    type, text = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.integers(0, 2))
        text = text[:start] + draw(st.sampled_from(["", *FRAGMENTS])) + text[end:]
    return type, text


MODULES = {
    type: load(f"{GLOBALS}\ndefine {type} @f({type} %x) {{ ret {type} %x }}") for type, _ in SEEDS
}


@settings(max_examples=1000)
@given(mutants())
def test_any_text_gives_a_result_or_a_message(mutant):
    type, text = mutant
    try:
        assert run(MODULES[type], text).kind != "ub"
    except InputError as error:
        assert re.match(r"argument 1 \(%x\), column \d+: |\S+ at 0x", str(error))
