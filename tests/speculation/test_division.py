"""Speculated division, and instructions that take other operands. Answers are model-labelled."""

import pytest

import interp
from tests.speculation.pairs import HOLDS, METADATA, REFUTED, define, expect, guarded, pair

HEAD = "declare i32 @pure(i32) speculatable nounwind willreturn memory(none)\n"
X, SURE = "i32 %x", "i32 noundef %x"
P = "ptr dereferenceable(4) align 4 %p"
ASSUME = "%t = icmp ne i32 %x, 0; call void @llvm.assume(i1 %t)"
ODD = "%d = or i32 %x, 1"


def over(divisor, opcode="udiv", dividend="%y"):
    return f"%v = {opcode} i32 {dividend}, {divisor}"


def clamp(value):
    return f"%d = call i32 @llvm.umax.i32(i32 {value}, i32 1)"


def answer(parameters, above, inside, model="llvm"):
    """What `speculate` says of `%v`. `%c` is an argument unless `above` makes it."""
    parameters += ", i32 %y" + ", i1 %c" * ("%c =" not in above)
    text = HEAD + define("f", parameters, guarded(above, inside)) + METADATA
    (only,) = interp.speculate(text, only="%v", model=model, timeout=120)
    return only


@pytest.mark.parametrize("opcode", ["udiv", "urem", "sdiv", "srem"])
@pytest.mark.parametrize("divisor", ["0", "1", "7", "-1", "-2", "poison", "undef"])
def test_constant_divisors(opcode, divisor):
    is_safe = divisor in ("1", "7", "-2") or (divisor, opcode[0]) == ("-1", "u")
    found = answer(X, "", over(divisor, opcode))
    assert found.hoist == found.table == ("safe" if is_safe else "unsafe")


@pytest.mark.parametrize(
    ("parameters", "above", "inside", "wanted"),
    [
        # Not zero only by the branch.
        (SURE, "%c = icmp ne i32 %x, 0", over("%x"), "unsafe"),
        (SURE, "%c = icmp sgt i32 %x, 0", over("%x", "srem"), "unsafe"),
        ("i32 range(i32 1, 0) %x", "%c = icmp ne i32 %x, 5", over("%x"), "safe"),
        ("i32 range(i32 1, 0) %x", "", over("%x"), "unsafe"),
        ("i32 noundef range(i32 1, 0) %x", "", over("%x"), "safe"),
        # Only by an assume, which holds from where it stands.
        (SURE, "", f"{ASSUME}; {over('%x')}", "unsafe"),
        (SURE, ASSUME, over("%x"), "safe"),
        (X, ASSUME, over("%x"), "safe"),
        (SURE, ASSUME, over("%x", "sdiv"), "unsafe"),
        # Only by metadata or an attribute.
        (P, "", f"%d = load i32, ptr %p, !range !1, !noundef !0; {over('%d')}", "unsafe"),
        (P, "%d = load i32, ptr %p, !range !1, !noundef !0", over("%d"), "safe"),
        (P, "%d = load i32, ptr %p, !range !1", over("%d"), "unsafe"),
        (X, "", f"%d = call noundef range(i32 1, 9) i32 @pure(i32 %x); {over('%d')}", "unsafe"),
        (X, "%d = call noundef range(i32 1, 9) i32 @pure(i32 %x)", over("%d", "sdiv"), "safe"),
        # Never zero, but perhaps poison.
        (X, "", f"{ODD}; {over('%d')}", "unsafe"),
        (SURE, "", f"{ODD}; {over('%d', 'urem')}", "safe"),
        (X, "", f"%f = freeze i32 %x; %d = or i32 %f, 1; {over('%d')}", "safe"),
        (X, "", f"%o = or i32 %x, 1; %d = freeze i32 %o; {over('%d')}", "unsafe"),
        (X, "", f"{clamp('%x')}; {over('%d')}", "unsafe"),
        (SURE, "", f"{clamp('%x')}; {over('%d')}", "safe"),
        (SURE, "", f"%d = or disjoint i32 %x, 1; {over('%d')}", "unsafe"),
        (SURE, "", f"%d = add nuw i32 %x, 1; {over('%d')}", "unsafe"),
        (SURE, "", f"%d = shl i32 1, %x; {over('%d')}", "unsafe"),
        (SURE, "", f"%n = and i32 %x, 31; %d = shl i32 1, %n; {over('%d')}", "safe"),
        (
            X,
            "",
            f"%t = trunc i32 %x to i1; %d = select i1 %t, i32 3, i32 5; {over('%d')}",
            "unsafe",
        ),
        # The least number over -1.
        (SURE, "", f"{ODD}; {over('%d', 'sdiv')}", "unsafe"),
        (SURE, "", f"{ODD}; {over('%d', 'srem', '7')}", "safe"),
        (SURE, "", f"%n = and i32 %x, 255; %d = or i32 %n, 1; {over('%d', 'sdiv')}", "safe"),
        (SURE, "", f"%n = lshr i32 %x, 1; {over('-1', 'sdiv', '%n')}", "safe"),
        (X, "", f"%n = lshr i32 %x, 1; {over('-1', 'sdiv', '%n')}", "unsafe"),
        # An inexact division is poison, and no worse.
        (X, "", over("3", "udiv exact"), "safe"),
    ],
)
def test_hoisting_a_division(parameters, above, inside, wanted):
    found = answer(parameters, above, inside)
    assert found.hoist == wanted
    assert found.complete if wanted == "safe" else found.witness.kind == "ub"


@pytest.mark.parametrize(
    ("divisor", "wanted"),
    [("i32 3, i32 5", "safe"), ("i32 3, i32 0", "unsafe"), ("i32 3, i32 poison", "unsafe")],
)
def test_one_lane_is_enough(divisor, wanted):
    inside = f"%q = udiv <2 x i32> %x, <{divisor}>; %v = extractelement <2 x i32> %q, i32 0"
    found = answer("<2 x i32> %x", "", inside)
    assert found.hoist == found.table == wanted


def test_safe_one_at_a_time_but_not_together():
    load = "%d = load i32, ptr %p, !range !1, !noundef !0"
    assert answer(P, "", load.replace("%d", "%v")).hoist == "drop"
    assert answer(P, load, over("%d")).hoist == "safe"
    together = answer(P, "", f"{load}; {over('%d')}")
    assert (together.hoist, together.operands) == ("unsafe", ("%d",))


def test_a_flag_that_makes_the_divisor_poison_is_named():
    found = answer(SURE, "", f"%d = or disjoint i32 %x, 1; {over('%d')}")
    assert found.remedy == ("disjoint on %d",)


@pytest.mark.parametrize(("model", "wanted"), [("llvm", "unsafe"), ("freezing-load", "safe")])
def test_a_loaded_divisor_depends_on_the_model(model, wanted):
    inside = f"%l = load i32, ptr %p; %d = or i32 %l, 1; {over('%d')}"
    assert answer(P, "", inside, model).hoist == wanted


def with_operand(parameters, type, old, new, instruction):
    """`instruction` takes `new` for `old`, and its result is used only where they are equal."""
    same, used = f"%same = icmp eq {type} {old}, {new}", "%v = select i1 %same, i32 %i, i32 0"
    bodies = (f"{same}; %i = {instruction.format(each)}; {used}" for each in (old, new))
    return pair(HEAD, parameters, *bodies)


@pytest.mark.parametrize(
    ("other", "instruction", "wanted"),
    [
        ("i32 noundef %z", "udiv i32 %y, {}", REFUTED),
        ("i32 noundef range(i32 1, 0) %z", "udiv i32 %y, {}", HOLDS),
        ("i32 range(i32 1, 0) %z", "urem i32 %y, {}", REFUTED),
        ("i32 noundef range(i32 1, 0) %z", "sdiv i32 %y, {}", REFUTED),
        ("i32 noundef %z", "udiv i32 {}, 3", HOLDS),
        ("i32 noundef %z", "sdiv i32 {}, -1", REFUTED),
        ("i32 noundef %z", "add nsw i32 {}, 1", HOLDS),
        ("i32 noundef %z", "call i32 @pure(i32 {})", HOLDS),
        ("i32 noundef %z", "call noundef i32 @pure(i32 {})", REFUTED),
        ("i32 %z", "call i32 @pure(i32 noundef {})", REFUTED),
    ],
)
def test_an_equal_integer_operand(other, instruction, wanted):
    expect(with_operand(f"{SURE}, i32 %y, {other}", "i32", "%x", "%z", instruction), wanted)


@pytest.mark.parametrize("other", ["ptr noundef %q", "ptr dereferenceable(2) align 4 %q"])
def test_an_equal_pointer_need_not_be_readable(other):
    expect(with_operand(f"{P}, {other}", "ptr", "%p", "%q", "load i32, ptr {}"), REFUTED)


@pytest.mark.parametrize(
    ("parameters", "instruction", "wanted"),
    [
        ("i32 noundef range(i32 1, 9) %x", "udiv i32 9, %x", "unsafe"),
        (X, "udiv i32 %x, 9", "safe"),
        (SURE, "sdiv i32 %x, -1", "unsafe"),
        (X, "shl nuw i32 %x, %x", "safe"),
        (P, "load i32, ptr %p", "unsafe"),
        (X, "call i32 @pure(i32 %x)", "safe"),
        (SURE, "call i32 @pure(i32 noundef %x)", "drop"),
    ],
)
def test_in_place_with_any_operands(parameters, instruction, wanted):
    text = HEAD + define("f", parameters, f"%v = {instruction}")
    (found,) = interp.speculate(text, other_operands=True, timeout=120)
    assert found.hoist == found.table == wanted
