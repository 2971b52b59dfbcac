import pickle
import random
import re
from pathlib import Path

import pytest

from interp.ir import ParseError, parse_module, print_module

SOURCES = Path(__file__).parent / "sources"


def refusal(text, **options):
    with pytest.raises(ParseError) as caught:
        parse_module(text, "m.ll", **options)
    return caught.value


def test_a_message_shows_the_line_and_a_caret():
    error = refusal("define i8 @f(i16 %x) {\n\t%y = add i8 1, %x\n  ret i8 %y\n}")
    assert str(pickle.loads(pickle.dumps(error))).splitlines() == [
        "m.ll:2:17: %x has the type i16, not i8",
        "   %y = add i8 1, %x",
        "                  ^",
    ]


def test_a_message_is_short_and_has_no_control_characters():
    message = str(refusal(" " * 5000 + "\x1b[2J" + "x" * 5000))
    assert len(message) < 300 and "\x1b" not in message


# `»` marks where the caret belongs.
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("%a = »ad i8 1, 2", "expected an instruction"),
        ("%a = add i8 »%b, 1", "%b is not defined"),
        ("%a = add i8 »%a, 1", "does not dominate"),
        ("%a = add i8 1, »1.0", "expected a value of type i8"),
        ("»%a = fadd i8 1, 1", "takes floats"),
        ("»%c = add i8 1, 1", "defined twice"),
        ("%2 = add i8 1, 1 »%1 = add i8 1, 1", "numbers must rise"),
        ("»%a = store i8 1, ptr %p", "cannot have a name"),
        ("»%a = zext i8 1 to i8", "cannot turn i8 into i8"),
        ("»%a = bitcast ptr %p to i64", "cannot turn ptr into i64"),
        ("»%a = ptrtoaddr ptr %p to i32", "must have the type i64"),
        ("»%a = select i8 1, i8 1, i8 1", "the condition"),
        ("»%a = getelementptr {i8}, ptr %p, i32 0, i32 1", "no field"),
        ("»%a = getelementptr i8, ptr %p, i32 0, i32 1", "an index too many"),
        ("%a = load i8, ptr %p, align »3", "power of two"),
        ("%a = load i8, ptr %p, »!range !{i16 0, i16 1}", "pairs of i8"),
        ("%a = load atomic i8, ptr %p »release, align 1", "cannot be `release`"),
        ("»%a = bitextract i64, b32 0, i32 0", "wider than"),
        ("store [2 x i8] »[i8 1], ptr %p", "has 2 members, not 1"),
        ("store ptr »@g, ptr %p", "@g is not defined"),
        ("»call void (i8) %p(i16 1)", "argument 1"),
        ("call void %p(i8 »nonnull 1)", "cannot describe"),
        ("%a = call i8 »@llvm.smax(i8 1, i16 1)", "cannot have the type"),
        ("»%a = call i8 @llvm.abs(i8 1, i1 %c)", "must be a literal"),
        ("»ret i8 1", "returns void, not i8"),
        ("br label »%entry", "entry block"),
        ("br label »%nowhere", "not a block"),
        ("%a = add i8 1, 1 »next:", "does not end with a terminator"),
        ("»switch i8 1, label %x [i8 1, label %x i8 1, label %x] x:", "listed twice"),
        ("br i1 %c, label %x, label %y x: %a = add i8 1, 1 br label %y y: freeze i8 »%a", "domin"),
        ("br i1 %c, label %x, label %y x: br label %y y: »phi i8 [1, %x]", "predecessor %entry"),
        ("br label %x x: phi i8 [1, %entry], [1, »%x]", "not a predecessor"),
        ("br label %x x: freeze i8 1 »phi i8 [1, %entry]", "must come first"),
        ("%a = invoke i8 %p() to label %x unwind label %y y: landingpad i8 cleanup "
         "br label %x x: freeze i8 »%a", "does not dominate"),
        ("%a = add »i8388609 1, 1", "limit of 8388608 bits"),
        ('store [1 x i8] »c"ab", ptr %p', "has the type [2 x i8]"),
    ],
)  # fmt: skip
def test_ill_formed_functions(body, cause):
    error = refusal(
        f"define void @f(ptr %p, i1 %c) {{ entry:\n{body.replace('»', '')}\nret void }}"
    )
    assert cause in error.cause
    assert (error.line, error.column) == (2, body.index("»") + 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("%a = type { %b } %b = type { [1 x %a] }", "contains itself"),
        ("@g = global %a zeroinitializer", "%a is not defined"),
        ("@a = alias i8, ptr @b @b = alias i8, ptr @a", "cycle"),
        ("declare void @f() declare void @f()", "defined twice"),
        ('target datalayout = "p:0:8"', "impossible pointer"),
        ("@g = global half 65520.0", "too large"),
        ("@g = global float 0x3FB999999999999A", "cannot hold exactly"),
        ("define void @f() { ret void", "the end of the text"),
        ("%x = add i8 1, 1", "inside `define"),
        ("/* open", "never closed"),
    ],
)
def test_ill_formed_modules(text, cause):
    assert cause in refusal(text).cause


NESTED = {
    "arrays": lambda n: f"@g = external global {'[1 x ' * n}i8{']' * n}",
    "structs": lambda n: f"@g = external global {'{' * n}i8{'}' * n}",
    "names": lambda n: (
        "%t1 = type {i8}\n" + "".join(f"%t{i + 1} = type {{%t{i}, %t{i}}}\n" for i in range(1, n))
    ),
    "expressions": lambda n: f"@g = global {'i8 add (' * n}i8 1{', i8 1)' * n}",
    "addresses": lambda n: f"@g = global {'ptr getelementptr (i8, ' * n}ptr null{', i8 1)' * n}",
    "metadata": lambda n: f"!0 = {'!{' * n}{'}' * n}",
}


@pytest.mark.parametrize("shape", NESTED)
def test_nesting_is_limited(shape):
    text = print_module(parse_module(NESTED[shape](200)))
    assert print_module(parse_module(text)) == text
    assert "limit of 200 levels" in refusal(NESTED[shape](10_000)).cause
    assert "limit of 5 levels" in refusal(NESTED[shape](6), max_nesting=5).cause


def test_type_aliases_cannot_explode():
    lines = "".join(f"%t{i + 1} = type [1 x {{%t{i}, %t{i}}}]\n" for i in range(60))
    assert "characters" in refusal(f"%t0 = type i8\n{lines}").cause


def mutate(text, rng):
    pieces = re.findall(r'\s+|[%@!#]?[-\w.]+|"[^"\n]*"|.', text)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at = rng.randrange(len(pieces))
        similar = [p for p in pieces if p[:1] == pieces[at][:1]]
        junk = rng.choice(
            ['"', "\0", "é", "²", "\ud800", "9" * 5000, "-", "%", "!", "0", "void", "*"]
        )
        new = rng.choice(["", junk, rng.choice(pieces), rng.choice(similar), rng.choice(similar)])
        pieces[at] = rng.choice([new, new, f"{new} {pieces[at]}"])
    return "".join(pieces[: rng.randrange(len(pieces))] if rng.random() < 0.05 else pieces)


@pytest.mark.parametrize("name", ["rare.ll", "llvm3.ll"])
def test_mutants_give_a_module_or_a_located_error(name):
    original = (SOURCES / name).read_text(encoding="utf-8")
    rng = random.Random(0)
    accepted = 0
    for _ in range(500):
        text = mutate(original, rng)
        try:
            module = parse_module(text)
        except ParseError as error:
            assert 1 <= error.line <= text.count("\n") + 1 and error.column >= 1
            assert str(error).encode()
            continue
        accepted += 1
        printed = print_module(module)
        assert print_module(parse_module(printed)) == printed
    assert 50 < accepted < 450
