"""Each rewrite acts where a compiler may, and holds back where it may not."""

import pytest

from interp.ir import parse_module, print_function, verify
from interp.rewrites import BUILT_IN
from interp.rewrites.pairing import rewritten, subject

REWRITES = {each.name: each.rewrite for each in BUILT_IN}
OWN = "ptr noalias writable dereferenceable(8) align 8 %p"
KNOWN = "ptr dereferenceable(4) align 4 %p"
STORE, LOAD = "store i32 1, ptr %p", "%v = load i32, ptr %p"
COPY = "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 {}, i1 {})"


def guarded(body):
    return f"br i1 %c, label %then, label %join; then:; {body}; br label %join; join:"


def loop(body):
    inner = f"{guarded(body)}; br i1 %c, label %loop, label %out"
    return f"br label %loop; loop:; {inner}; out:"


def after(name, first, body, layout=""):
    lines = body.replace("; ", "\n")
    source = parse_module(
        f'target datalayout = "{layout}"\ndeclare void @unknown(ptr)\n'
        f"define void @src({first}, ptr %q, i1 %c, i32 %x) {{\nentry:\n{lines}\nret void\n}}"
    )
    target = rewritten(source, REWRITES[name])
    verify(target)
    texts = [print_function(subject(each), each) for each in (source, target)]
    return None if texts[0] == texts[1] else texts[1]


ACTS = [
    ("memcpy-to-integer", "ptr %p", COPY.format(8, "false"), "load i64, ptr %q, align 1"),
    (
        "forward-store",
        OWN,
        f"{STORE}; store i8 0, ptr %q; {LOAD}; store i32 %v, ptr %q",
        "1, ptr %q",
    ),
    (
        "forward-store",
        "ptr %p",
        f"{STORE}; {guarded(LOAD + '; store i32 %v, ptr %q')}",
        "1, ptr %q",
    ),
    (
        "forward-store",
        "ptr %p",
        f"%n = getelementptr i32, ptr %p, i64 1; {STORE}; store i8 0, ptr %n; {LOAD}; "
        "store i32 %v, ptr %q",
        "1, ptr %q",
    ),
    (
        "merge-equal-loads",
        "ptr %p",
        f"{LOAD}, !range !{{i32 0, i32 2}}; %w = load i32, ptr %p",
        "load i32, ptr %p\n  ret",
    ),
    ("speculate-store", OWN, guarded(STORE), "select i1 %c, i32 1, i32 %old"),
    ("promote-byte-type", OWN, loop("store i32 %x, ptr %p"), "freeze i32 %x"),
    ("promote-integer", OWN, loop(f"{STORE}; store i8 0, ptr %q"), "out:\n  store i32 %kept"),
    ("hoist-load-drop-noundef", KNOWN, guarded(f"{LOAD}, !invariant.load !{{}}"), "%p\n  ret"),
    ("widen-load", OWN, "%v = load i8, ptr %p", "load i64"),
    ("shift-to-multiply", "ptr %p", "%v = shl nuw nsw i32 %x, 31", "mul nuw i32 %x, -2147483648"),
    ("shift-to-multiply", "ptr %p", "%v = shl nsw i32 %x, 3", "mul nsw i32 %x, 8"),
]
SLOT = "%p = alloca i32, align 4"
HOLDS_BACK = [
    ("memcpy-to-integer", "ptr %p", COPY.format(3, "false")),
    ("memcpy-to-integer", "ptr %p", COPY.format(4, "true")),
    ("forward-store", "ptr %p", f"{STORE}; store i8 0, ptr %q; {LOAD}"),
    ("forward-store", "ptr %p", f"{STORE}; call void @unknown(ptr %q); {LOAD}"),
    ("forward-store", "ptr %p", f"{guarded(STORE)}; {LOAD}"),
    ("forward-store", "ptr %p", f"{STORE}; %v = load volatile i32, ptr %p"),
    ("forward-store", "ptr %p", f"{STORE}; {LOAD}, !freeze_bits !{{}}"),
    ("forward-store", "ptr %p", f"{STORE}; %v = load i16, ptr %p"),
    (
        "forward-store",
        "i8 %unused",
        f"{SLOT}; store ptr %p, ptr %q; %r = load ptr, ptr %q, !freeze_bits !{{}}; {STORE}; "
        f"store i8 0, ptr %r; {LOAD}",
    ),
    ("merge-equal-loads", "ptr %p", f"{LOAD}; store i8 0, ptr %q; %w = load i32, ptr %p"),
    ("remove-load-store", "ptr %p", "%v = load {i8, i32}, ptr %p; store {i8, i32} %v, ptr %p"),
    ("remove-load-store", "ptr %p", f"{LOAD}; store i8 0, ptr %q; store i32 %v, ptr %p"),
    ("insert-load-store", KNOWN, LOAD),
    ("speculate-store", KNOWN, guarded(STORE)),
    ("speculate-store", OWN, f"store ptr %p, ptr %q; {guarded(STORE)}"),
    ("speculate-store", OWN, guarded(f"%d = udiv i32 1, %x; {STORE}")),
    ("promote-integer", "ptr %p", loop(STORE)),
    ("promote-integer", OWN, guarded(STORE)),
    ("promote-integer", OWN, loop(f"{STORE}; %v = load i8, ptr %p")),
    ("promote-integer", OWN, loop(f"{STORE}; call void @unknown(ptr %q)")),
    ("hoist-load-drop-noundef", "ptr %p", guarded(LOAD)),
    ("hoist-load-drop-noundef", "ptr dereferenceable(4) %p", guarded(LOAD)),
    ("hoist-load-drop-noundef", KNOWN, guarded(f"store i8 0, ptr %q; {LOAD}")),
    ("hoist-load-drop-noundef", KNOWN, f"call void @unknown(ptr %q); {guarded(LOAD)}"),
    ("widen-load", KNOWN, LOAD),
    ("widen-load", f"{KNOWN}, ptr noalias %r", "store i8 0, ptr %r; %v = load i8, ptr %p"),
    ("fresh-load-to-undef", "i8 %unused", f"{SLOT}; {loop(f'{LOAD}; {STORE}')}"),
    ("fresh-load-to-undef", "i8 %unused", f"{SLOT}; call void @unknown(ptr %p); {LOAD}"),
    (
        "drop-uninit-phi-arm",
        "i8 %unused",
        f"{SLOT}; {guarded('%y = add i32 %x, 1; store i32 %y, ptr %p')}; {LOAD}",
    ),
    ("mask-to-remainder", "ptr %p", "%v = and i32 %x, 6; %w = and i32 %x, -1"),
    ("lower-bit-field", "ptr %p", "store i32 256, ptr %p; store i32 %x, ptr %p"),
]


@pytest.mark.parametrize(("name", "first", "body", "expected"), ACTS)
def test_acts(name, first, body, expected):
    assert expected in after(name, first, body)


@pytest.mark.parametrize(("name", "first", "body"), HOLDS_BACK)
def test_holds_back(name, first, body):
    assert after(name, first, body) is None


def test_widening_takes_the_high_end_on_a_big_endian_target():
    assert "lshr i32 %wide, 24" in after("widen-load", KNOWN, "%v = load i8, ptr %p", layout="E")


def test_promotion_stores_on_each_way_out_and_on_no_other_path():
    body = (
        f"br i1 %c, label %loop, label %out; loop:; {STORE}; "
        "switch i32 %x, label %loop [ i32 0, label %out i32 1, label %out i32 2, label %far ]; "
        "far:; ret void; out:; %r = phi i8 [ 0, %entry ], [ 1, %loop ], [ 1, %loop ]"
    )
    text = after("promote-integer", OWN, body)
    assert "far:\n  store i32 1, ptr %p" in text
    assert "out.edge:\n  store i32 1, ptr %p" in text
    assert text.count("store") == 2
