"""NaN bits, fast-math flags, `!fpmath`, denormal modes and `x86_fp80`, as `check` sees them."""

import pytest

from interp import check_refinement

SAME = "%r = bitcast T %x to T"


def verdict(source, target, type="half", attributes="", header="", result=None, inputs=None):
    """Each side is instructions, apart by `;`, that make %r from %x, %y, %z and %p."""
    text = header + "".join(
        f"\ndefine {result or 'T'} @{name}(T %x, T %y, T %z, ptr %p) {attributes} {{\n"
        f"{body.replace(';', chr(10))}\nret {result or 'T'} %r\n}}"
        for name, body in (("src", source), ("tgt", target))
    )
    options = {"inputs": inputs} if inputs else {}
    (found,) = check_refinement(text.replace("T", type), timeout=20, **options)
    return found.verdict


def on_values(*arguments, **options):
    return verdict(*arguments, inputs=["values"], **options)


@pytest.mark.parametrize("type", ["half", "double"])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%r = fmul T %x, 1.0", SAME),
        ("%r = fadd T %x, -0.0", SAME),
        ("%r = fadd nsz T %x, 0.0", SAME),
        ("%r = fsub T -0.0, %x", "%r = fneg T %x"),
        ("%r = fdiv T %x, 4.0", "%r = fmul T %x, 0.25"),
        ("%n = fneg T %x; %r = fdiv T %n, 3.0", "%r = fdiv T %x, -3.0"),
    ],
)
def test_an_identity_holds_also_for_undef(source, target, type):
    assert verdict(source, target, type) == "holds"


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (SAME, "%r = fmul T %x, 1.0"),
        ("%r = fadd T %x, 0.0", SAME),
        ("%r = fneg T %x", "%r = fsub T -0.0, %x"),
        ("%r = call T @llvm.canonicalize(T %x)", SAME),
    ],
)
def test_what_only_looks_like_one_is_refuted(source, target):
    assert on_values(source, target) == "refuted"


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (
            "%s = call nsz T @llvm.copysign(T %y, T %z);%r = call nsz T @llvm.copysign(T %x, T %s)",
            "%r = call nsz T @llvm.copysign(T %x, T %z)",
        ),
        (
            "a: %c = fcmp oeq T %y, 0.0; br i1 %c, label %b, label %e; b: br label %e;"
            "e: %r = phi nsz T [%x, %a], [%y, %b]",
            "%c = fcmp oeq T %y, 0.0; %r = select nsz i1 %c, T %y, T %x",
        ),
    ],
)
def test_an_undef_elsewhere_does_not_make_the_sign_of_a_zero_undef(source, target):
    assert verdict(source, target) == "holds"


def test_a_nan_from_single_values_is_not_undef():
    body = "%a = fdiv T %x, %y; %r = freeze T %a"
    assert on_values(body, "%r = fdiv T %x, %y") == "holds"


@pytest.mark.parametrize(
    ("triple", "operand", "expected"),
    [
        ("x86_64", "0xH7E01", "holds"),
        ("wasm32", "0xH7E01", "refuted"),
        ("wasm32", "0xH7E00", "holds"),
        ("sparcv9", "0xH7E00", "refuted"),
    ],
)
def test_extra_payloads_depend_on_the_target(triple, operand, expected):
    target = f"%a = fadd T {operand}, 1.0; %b = bitcast T %a to i16; %r = and i16 %b, 2"
    header = f'target triple = "{triple}"'
    assert on_values("%r = add i16 0, 0", target, header=header, result="i16") == expected


def test_nsz_on_a_call_frees_the_sign_of_a_zero():
    header = "declare T @f(T) memory(none) nounwind willreturn"
    plain, free = "%r = call T @f(T %x)", "%r = call nsz T @f(T %x)"
    assert on_values(free, plain, header=header) == "holds"
    assert on_values(free, free, header=header) == "holds"
    assert on_values(plain, free, header=header) == "refuted"


def chain(first, second):
    return f"%a = fmul {first} T %x, %y; %r = fadd {second} T %a, %z"


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (chain("fast", "fast"), chain("fast", "fast"), "holds"),
        (chain("reassoc", "reassoc"), chain("", "reassoc"), "holds"),
        (chain("reassoc arcp", "contract"), chain("arcp", ""), "holds"),
        (chain("", ""), chain("", "contract"), "refuted"),
        (chain("", ""), chain("afn", ""), "refuted"),
        (chain("", "arcp"), chain("", "reassoc"), "unknown"),
        ("%d = fdiv arcp T %x, %z;" + chain("", ""), chain("", "arcp"), "refuted"),
        (chain("", ""), "%d = fdiv arcp T %x, %z;" + chain("", ""), "holds"),
    ],
)
def test_a_rewrite_flag_may_be_kept_or_dropped(source, target, expected):
    assert on_values(source, target) == expected


@pytest.mark.parametrize("flags", ["reassoc", "fast"])
def test_a_reassociation_is_not_refuted(flags):
    source = f"%a = fadd {flags} T %x, %y; %r = fadd {flags} T %a, %z"
    target = f"%a = fadd {flags} T %y, %z; %r = fadd {flags} T %x, %a"
    assert on_values(source, target) == "unknown"


@pytest.mark.parametrize("flags", ["contract", "fast"])
def test_a_flag_hides_no_lost_store(flags):
    body = chain(flags, flags)
    source = (
        f"store i8 1, ptr %p; {body}; %c = fcmp olt T %r, 0.0; br i1 %c, label %l, label %l; l:"
    )
    assert on_values(source, body) == "refuted"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [(2.5, 2.5, "holds"), (2.5, 1.0, "holds"), (2.5, None, "holds"), (1.0, 100.0, "refuted")]
    + [(None, 2.5, "refuted"), (1.0, 2.5, "unknown")],
)
def test_fpmath_may_only_be_tightened(before, after, expected):
    source, target = (
        "%r = fdiv T %x, %y" + f", !fpmath !{{float {ulps}}}" * (ulps is not None)
        for ulps in (before, after)
    )
    assert on_values(source, target) == expected


@pytest.mark.parametrize(
    ("attribute", "classes", "expected"),
    [
        ("", 96, "holds"),
        ('"denormal-fp-math"="preserve-sign"', 96, "refuted"),
        ('"denormal-fp-math"="preserve-sign"', 240, "holds"),
        ('"denormal-fp-math"="preserve-sign,ieee"', 96, "holds"),
        ('"denormal-fp-math"="dynamic"', 96, "refuted"),
        ('"denormal-fp-math"="dynamic"', 240, "refuted"),
        ('"denormal-fp-math"="positive-zero" "denormal-fp-math-f32"="ieee"', 96, "holds"),
        ("denormal_fpenv(ieee|positivezero)", 240, "holds"),
        ("denormal_fpenv(float: preservesign)", 240, "holds"),
    ],
)
def test_a_subnormal_operand_compares_as_its_mode_says(attribute, classes, expected):
    source, target = (
        "%r = fcmp oeq T %x, 0.0",
        f"%r = call i1 @llvm.is.fpclass(T %x, i32 {classes})",
    )
    assert on_values(source, target, "float", attribute, result="i1") == expected


@pytest.mark.parametrize(
    ("result", "expected"), [("0xH8200", "holds"), ("0xH8000", "holds"), ("0xH0000", "refuted")]
)
def test_a_subnormal_result_may_be_flushed(result, expected):
    source, target = "%r = fmul T 0xH8400, 0.5", f"%r = bitcast T {result} to T"
    mode = '"denormal-fp-math"="preserve-sign,ieee"'
    assert on_values(source, target, attributes=mode) == expected


def test_promoted_arithmetic_may_be_narrowed():
    wide = "%a = fpext T %x to double; %b = fmul double %a, {}; %r = fptrunc double %b to T"
    assert on_values(wide.format("3.0"), "%r = fmul T %x, 3.0", "float") == "holds"
    tenth = "%r = fmul T %x, 0x3FB99999A0000000"
    assert on_values(wide.format("0.1"), tenth, "float") == "refuted"


@pytest.mark.parametrize("flag", ["", "ninf", "nsz"])
def test_fneg_moves_across_a_conversion_even_of_undef(flag):
    source = f"%n = fneg {flag} T %x; %r = fptrunc T %n to half"
    target = "%t = fptrunc T %x to half; %r = fneg half %t"
    assert verdict(source, target, "float", result="half") == "holds"
    dropped = "%r = fptrunc T %x to half"
    assert verdict(source, dropped, "float", result="half") == "refuted"


def test_fabs_moves_across_a_conversion_even_of_undef():
    source = "%n = call T @llvm.fabs(T %x); %r = fptrunc T %n to float"
    target = "%t = fptrunc T %x to float; %r = call float @llvm.fabs(float %t)"
    assert verdict(source, target, "double", result="float") == "holds"
    assert verdict(target, source, "double", result="float") == "refuted"


def test_long_double_has_its_own_precision():
    one = "0xK3FFF8000000000000000"
    assert on_values(f"%r = fmul T %x, {one}", SAME, "x86_fp80") == "holds"
    narrowed = "%d = fptrunc T %x to double; %r = fpext double %d to T"
    assert on_values(f"%r = fmul T %x, {one}", narrowed, "x86_fp80") == "refuted"
