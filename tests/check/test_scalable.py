import pytest

from interp import Settings, check_refinement, run

V = "<vscale x 2 x i8>"
VSCALE = "%n = call i8 @llvm.vscale.i8()"


def check(source, target, attributes="", **options):
    text = "".join(
        f"define i8 @{name}({V} noundef %v, ptr noundef %p) {attributes} {{\n"
        f"{body.replace(';', chr(10))}\nret i8 %r\n}}\n"
        for name, body in (("src", source), ("tgt", target))
    )
    (found,) = check_refinement(text, timeout=120, inputs=["values"], **options)
    return found


LANES = f"%r = call i8 @llvm.vector.reduce.add({V} splat (i8 1))"


@pytest.mark.parametrize(
    ("attributes", "bounds"),
    [("", ("vscale is at most 4",)), ("vscale_range(2,8)", ()), ("vscale_range(2)", ())]
    + [("vscale_range(2,0)", ("vscale is at most 8",))],
)
def test_a_proof_is_complete_only_within_a_range(attributes, bounds):
    found = check(LANES, f"{VSCALE}; %r = shl i8 %n, 1", attributes)
    assert (found.verdict, found.bounds, found.complete) == ("holds", bounds, not bounds)


FIRST = f"%i = insertelement {V} poison, i8 SCALAR, i32 0;"
SPLAT = FIRST + f"%w = shufflevector {V} %i, {V} poison, <vscale x 2 x i32> zeroinitializer"


@pytest.mark.parametrize(
    ("body", "is_complete"),
    [
        (f"%w = add {V} %v, splat (i8 3)", True),
        (f"%w = call {V} @llvm.umax({V} %v, {V} splat (i8 3))", True),
        (f"%w = insertelement {V} %v, i8 %x, i32 1", True),
        (SPLAT.replace("SCALAR", "%n"), True),
        (SPLAT.replace("SCALAR", "%x"), False),
        (f"%c = trunc i8 %x to i1; %w = select i1 %c, {V} %v, {V} zeroinitializer", False),
        (f"%w = insertelement {V} %v, i8 %x, i32 100", False),
        (f"%w = insertelement {V} %v, i8 %x, i8 %n", False),
        (f"%w = call {V} @llvm.vector.reverse({V} %v)", False),
        (f"%w = call {V} @llvm.stepvector()", False),
        (
            f"%b = bitcast {V} %v to <vscale x 1 x i16>; %w = bitcast <vscale x 1 x i16> %b to {V}",
            False,
        ),
        (f"%k = call i8 @llvm.vscale.i8(); %w = insertelement {V} %v, i8 %k, i32 0", False),
    ],
)
def test_lanewise_code_is_proved_for_every_vscale(body, is_complete):
    text = "".join(
        f"define {V} @{name}({V} %v, i8 %x, i8 noundef %n) {{\n{body.replace(';', chr(10))}\n"
        f"%r = {last}\nret {V} %r\n}}\n"
        for name, last in (
            ("src", f"mul {V} %w, splat (i8 2)"),
            ("tgt", f"shl {V} %w, splat (i8 1)"),
        )
    )
    (found,) = check_refinement(text, timeout=120)
    assert (found.verdict, found.complete) == ("holds", is_complete)


def test_a_fault_at_a_large_vscale_is_found_and_named():
    found = check(f"{VSCALE}; %r = and i8 %n, 8", "%r = add i8 0, 0", "vscale_range(1,16)")
    assert found.counterexample.replay_options[-2:] == ("--vscale", "8")


def test_one_vscale_can_be_asked_for():
    assert check(LANES, "%r = add i8 2, 2", settings=Settings(vscale=2)).bounds == ("vscale is 2",)


def test_a_narrower_range_in_the_target_does_not_hold():
    text = "".join(
        f"define i8 @{name}() vscale_range(1,{most}) {{\n{VSCALE}\nret i8 %n\n}}\n"
        for name, most in (("src", 4), ("tgt", 2))
    )
    assert [each.verdict for each in check_refinement(text)] == ["unknown"]


def test_the_place_of_a_scalable_subvector_is_scaled():
    source = (
        f"%h = call <vscale x 1 x i8> @llvm.vector.extract({V} %v, i64 1);"
        "%r = extractelement <vscale x 1 x i8> %h, i32 0"
    )
    assert check(source, f"{VSCALE}; %r = extractelement {V} %v, i8 %n").verdict == "holds"
    assert check(source, f"%r = extractelement {V} %v, i8 1").verdict == "refuted"


def test_a_predicated_store_writes_only_within_its_length():
    def store(length):
        mask = "<vscale x 2 x i1> splat (i1 true)"
        return f"call void @llvm.vp.store({V} %v, ptr align 1 %p, {mask}, i32 {length}); {LANES}"

    one = f"%e = extractelement {V} %v, i32 0; store i8 %e, ptr %p; {LANES}"
    assert check(one, store(1)).verdict == "holds"
    assert check(one, store(2)).verdict == "refuted"


def test_run_takes_the_least_vscale_unless_told():
    text = f"define i8 @f() vscale_range(2,8) {{\n{LANES}\nret i8 %r\n}}"
    assert run(text).value == "i8 4"
    assert run(text, settings=Settings(vscale=8)).value == "i8 16"
