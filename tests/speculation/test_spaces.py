"""Address spaces on the gpu and cheri targets. Verdicts are model-labelled."""

import pytest

import interp
from tests.speculation.pairs import (
    AMDGPU,
    CHERI,
    HOLDS,
    NARROW_NVPTX,
    NVPTX,
    REFUTED,
    define,
    expect,
    pair,
    swap,
)

GPUS = pytest.mark.parametrize(
    "gpu", [AMDGPU, NVPTX, NARROW_NVPTX], ids=["amdgpu", "nvptx", "narrow-nvptx"]
)
GLOBAL, SHARED, CAP = (f"ptr addrspace({space})" for space in (1, 3, 200))
TILE = "@tile = addrspace(3) global [4 x i32] undef\n@far = addrspace(1) global i32 0\n"


def is_shared(gpu, pointer, name="%v"):
    test = "amdgcn.is.shared" if gpu == AMDGPU else "nvvm.isspacep.shared"
    return f"{name} = call i1 @llvm.{test}(ptr {pointer})"


def is_private(gpu, pointer, name="%v"):
    test = "amdgcn.is.private" if gpu == AMDGPU else "nvvm.isspacep.local"
    return f"{name} = call i1 @llvm.{test}(ptr {pointer})"


def slot(gpu):
    if gpu != AMDGPU:
        return "%g = alloca i32"
    return "%s = alloca i32, addrspace(5); %g = addrspacecast ptr addrspace(5) %s to ptr"


def through(old, new):
    return f"%c = addrspacecast {old} %p to {new}; %v = load i32, {new} %c"


@GPUS
def test_an_access_may_become_generic_but_not_specific(gpu):
    expect(pair(gpu, f"{SHARED} %p", f"%v = load i32, {SHARED} %p", through(SHARED, "ptr")), HOLDS)
    for space in (GLOBAL, SHARED):
        expect(pair(gpu, "ptr %p", "%v = load i32, ptr %p", through("ptr", space)), REFUTED)
        expect(pair(gpu, "ptr %p", through("ptr", space), "%v = load i32, ptr %p"), HOLDS)


@GPUS
@pytest.mark.parametrize("space", [GLOBAL, SHARED])
def test_inferring_the_space_of_an_argument(gpu, space):
    parameter = f"{space} dereferenceable(4) %p"
    expect(pair(gpu, parameter, through(space, "ptr"), f"%v = load i32, {space} %p"), HOLDS)
    other = GLOBAL if space == SHARED else SHARED
    expect(pair(gpu, parameter, f"%v = load i32, {space} %p", through(space, other)), REFUTED)


@GPUS
def test_a_guarded_access_may_become_specific(gpu):
    def guarded(test, load):
        return f"{test}; br i1 %t, label %yes, label %no; no:; ret i32 0; yes:; {load}"

    for test, wanted in ((is_shared, HOLDS), (is_private, REFUTED)):
        loads = "%v = load i32, ptr %p", through("ptr", SHARED)
        expect(pair(gpu, "ptr %p", *(guarded(test(gpu, "%p", "%t"), x) for x in loads)), wanted)


@GPUS
def test_folding_the_space_tests(gpu):
    def folds(parameters, body, truth):
        for answer in ("true", "false"):
            text = pair(gpu + TILE, parameters, body, f"ret i1 {answer}", "i1")
            expect(text, HOLDS if answer == truth else REFUTED)

    folds("", f"%g = addrspacecast {SHARED} @tile to ptr; {is_shared(gpu, '%g')}", "true")
    folds("", f"%g = addrspacecast {GLOBAL} @far to ptr; {is_shared(gpu, '%g')}", "false")
    folds("", f"{slot(gpu)}; {is_private(gpu, '%g')}", "true")
    folds("", f"{slot(gpu)}; {is_shared(gpu, '%g')}", "false")
    folds("ptr %p", is_shared(gpu, "%p"), None)
    folds("ptr %p", is_private(gpu, "%p"), None)
    both = f"{is_shared(gpu, '%p', '%a')}; {is_private(gpu, '%p', '%b')}; %v = and i1 %a, %b"
    folds("ptr noundef %p", both, "false")
    cast = f"%g = addrspacecast {SHARED} %p to ptr; {is_shared(gpu, '%g')}"
    folds(f"{SHARED} dereferenceable(4) %p", cast, "true")


@GPUS
def test_spaces_keep_pointers_apart(gpu):
    def over(space):
        load = f"%v = load i32, {SHARED} %p"
        return swap(gpu, f"{SHARED} %p, {space} %q", f"store i32 1, {space} %q", load)

    expect(over(GLOBAL), HOLDS)
    expect(over(GLOBAL), REFUTED, target="flat")
    expect(over("ptr"), REFUTED)
    expect(over(SHARED), REFUTED)


@GPUS
def test_a_generic_pointer_may_reach_a_shared_global(gpu):
    load = f"%v = load i32, {SHARED} @tile"
    expect(swap(gpu + TILE, "ptr %q", "store i32 1, ptr %q", load), REFUTED)
    expect(swap(gpu + TILE, f"{GLOBAL} %q", f"store i32 1, {GLOBAL} %q", load), HOLDS)


@GPUS
def test_getelementptr_commutes_with_a_cast_on_a_gpu(gpu):
    late = (
        f"%g = addrspacecast {SHARED} @tile to ptr; %a = getelementptr inbounds i32, ptr %g, i32 %i"
    )
    early = f"%s = getelementptr inbounds i32, {SHARED} @tile, i32 %i"
    bodies = f"{late}; %v = load i32, ptr %a", f"{early}; %v = load i32, {SHARED} %s"
    expect(pair(gpu + TILE, "i32 %i", *bodies), HOLDS)


@pytest.mark.parametrize(
    ("gpu", "wanted"), [(AMDGPU, HOLDS), (NARROW_NVPTX, HOLDS), (NVPTX, REFUTED)]
)
def test_narrow_pointers(gpu, wanted):
    high = f"%i = ptrtoint {SHARED} %p to i64; %v = lshr i64 %i, 32"
    expect(pair(gpu, f"{SHARED} %p", high, "ret i64 0", "i64"), wanted)
    wraps = f"%v = getelementptr i8, {SHARED} %p, i64 4294967296"
    expect(pair(gpu, f"{SHARED} %p", wraps, f"ret {SHARED} %p", SHARED), wanted)
    beside = "%q = getelementptr i8, ptr %p, i64 4"
    store = f"store {SHARED} null, ptr %p, align 4"
    expect(swap(gpu, "ptr %p", store, "%v = load i32, ptr %q", beside), wanted)


@GPUS
def test_running_a_cast_into_the_wrong_space(gpu):
    text = gpu + define("f", "ptr %p", through("ptr", SHARED))
    assert interp.run(text, "[07 00 00 00]:space=3").value == "i32 7"
    assert interp.run(text, "[07 00 00 00]:space=1").kind == "ub"
    flat = interp.Settings(target="flat")
    assert interp.run(text, "[07 00 00 00]", settings=flat).value == "i32 7"


def copy(type, to="%to", source="%from"):
    if type == "memcpy":
        return f"call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {source}, i64 16, i1 false)"
    return f"%x = load {type}, ptr {source}, align 16; store {type} %x, ptr {to}, align 16"


COPIES = [(CAP, HOLDS), ("memcpy", HOLDS), *((t, REFUTED) for t in ("i128", "b128", "<2 x i64>"))]


@pytest.mark.parametrize(("type", "wanted"), COPIES)
def test_only_pointer_copies_and_memcpy_keep_the_tag(type, wanted):
    def body(type):
        return (
            f"%from = alloca {CAP}; %to = alloca {CAP}; %n = alloca i32; store i32 7, ptr %n;"
            f"%c = addrspacecast ptr %n to {CAP}; store {CAP} %c, ptr %from; {copy(type)};"
            f"%d = load {CAP}, ptr %to; %v = load i32, {CAP} %d"
        )

    expect(pair(CHERI, "", body(CAP), body(type)), wanted)
    kind = interp.run(CHERI + define("f", "", body(type))).kind
    assert kind == ("value" if wanted == HOLDS else "ub")


@pytest.mark.parametrize(("type", "wanted"), COPIES)
def test_copying_the_callers_capability(type, wanted):
    text = pair(CHERI, "ptr noalias %to, ptr %from", copy(CAP), copy(type), "void")
    expect(text, wanted, inputs=("pointers",))


def test_a_byte_copy_is_memcpy_only_where_there_are_no_tags():
    parameters = "ptr align 16 %to, ptr align 16 %from"
    text = pair(CHERI, parameters, copy("memcpy"), copy("b128"), "void")
    expect(text, REFUTED)
    expect(text, HOLDS, target="flat")


def test_an_integer_makes_no_capability():
    direct = f"%v = load i32, {CAP} %p"
    detour = (
        f"%i = ptrtoint {CAP} %p to i128; %q = inttoptr i128 %i to {CAP}; %v = load i32, {CAP} %q"
    )
    expect(pair(CHERI, f"{CAP} noundef %p", direct, detour), REFUTED)
    expect(pair("", f"{CAP} noundef %p", direct, detour), HOLDS, inputs=())


@pytest.mark.parametrize(("index", "wanted"), [("i8 %i", REFUTED), ("i8 %up", HOLDS)])
def test_a_cast_sets_the_lower_bound(index, wanted):
    start = "%up = and i8 %i, 3"
    inside = f"%a = getelementptr i32, ptr %p, {index}; %c = addrspacecast ptr %a to {CAP}"
    outside = f"%b = addrspacecast ptr %p to {CAP}; %c = getelementptr i32, {CAP} %b, {index}"
    bodies = [f"{start}; {way}; %v = load i32, {CAP} %c" for way in (inside, outside)]
    expect(pair(CHERI, "ptr %p, i8 %i", *bodies), wanted)
    expect(pair(CHERI, "ptr %p, i8 %i", *bodies), HOLDS, target="flat")
    expect(pair(CHERI, "ptr %p, i8 %i", *reversed(bodies)), HOLDS)


def test_narrower_bounds_show_in_a_result_and_in_memory():
    wide = f"%b = addrspacecast ptr %p to {CAP}; %v = getelementptr i8, {CAP} %b, i64 4"
    narrow = f"%a = getelementptr i8, ptr %p, i64 4; %v = addrspacecast ptr %a to {CAP}"
    parameters = "ptr dereferenceable(8) %p, ptr %q"
    for after, result in (("", CAP), (f"; store {CAP} %v, ptr %q", "void")):
        text = pair(CHERI, parameters, wide + after, narrow + after, result)
        expect(text, REFUTED)
        expect(text, HOLDS, target="flat")
        expect(pair(CHERI, parameters, narrow + after, wide + after, result), HOLDS)


def test_narrower_bounds_show_to_a_callee():
    head, call = CHERI + f"declare void @use({CAP})", f"; call void @use({CAP} %v)"
    wide = f"%b = addrspacecast ptr %p to {CAP}; %v = getelementptr i8, {CAP} %b, i64 4"
    narrow = f"%a = getelementptr i8, ptr %p, i64 4; %v = addrspacecast ptr %a to {CAP}"
    text = pair(head, "ptr dereferenceable(8) %p", wide + call, narrow + call, "void")
    expect(text, REFUTED)
    expect(text, HOLDS, target="flat")


def test_a_round_trip_through_space_zero_narrows_a_capability():
    trip = f"%g = addrspacecast {CAP} %p to ptr; %c = addrspacecast ptr %g to {CAP}"
    for offset, wanted in ((-4, REFUTED), (4, HOLDS)):
        direct, detour = (
            f"{trip}; %a = getelementptr i8, {CAP} {base}, i64 {offset}; %v = load i32, {CAP} %a"
            for base in ("%p", "%c")
        )
        expect(pair(CHERI, f"{CAP} %p", direct, detour), wanted)
