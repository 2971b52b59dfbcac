"""Moving a read over what may change, free or map its memory. Verdicts are model-labelled."""

import pytest

from tests.speculation.pairs import AMDGPU, HOLDS, NVPTX, REFUTED, expect, pair, swap

HEAD = """@data = global i32 0
@flag = global i32 0
@kept = global ptr null
@table = external constant i32
declare void @free(ptr)
declare ptr @realloc(ptr, i64)
declare void @work()
declare void @brief() willreturn nounwind
declare void @keep(ptr)
declare void @look(ptr captures(none))
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @mprotect(ptr, i64, i32)
declare i32 @munmap(ptr, i64)
"""
P = "ptr dereferenceable(4) align 4 %p"
LOAD = "%v = load i32, ptr %p"
SLOT = "%p = alloca i32; store i32 7, ptr %p"


def memset(length):
    return f"call void @llvm.memset.p0.i64(ptr %q, i8 0, i64 {length}, i1 false)"


def memcpy(to, source):
    return f"call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {source}, i64 4, i1 false)"


@pytest.mark.parametrize(
    ("parameters", "before", "write", "wanted"),
    [
        (P, "%q = getelementptr i8, ptr %p, i64 3", "store i8 1, ptr %q", REFUTED),
        (P, "%q = getelementptr i8, ptr %p, i64 4", "store i8 1, ptr %q", HOLDS),
        (f"{P}, i8 %i", "%q = getelementptr i32, ptr %p, i8 %i", "store i32 1, ptr %q", REFUTED),
        (
            f"{P}, i8 %i",
            "%j = or i8 %i, 1; %q = getelementptr i32, ptr %p, i8 %j",
            "store i32 1, ptr %q",
            HOLDS,
        ),
        (P, "", "store i32 1, ptr @data", REFUTED),
        (P, "%q = alloca i32", "store i32 1, ptr %q", HOLDS),
        ("ptr readonly %p, ptr %q", "", "store i32 1, ptr %q", REFUTED),
        ("ptr %p, ptr noalias %q", "", "store i32 1, ptr %q", HOLDS),
        ("ptr noalias %p", "%q = getelementptr i8, ptr %p, i64 1", "store i8 1, ptr %q", REFUTED),
        (f"{P}, ptr %q, i64 %n", "", memset("%n"), REFUTED),
        (f"{P}, ptr %q", "", memset(0), HOLDS),
        (f"{P}, ptr %q, ptr %r", "", memcpy("%q", "%r"), REFUTED),
        (f"{P}, ptr %q", "", memcpy("%q", "%p"), HOLDS),
        (f"{P}, ptr %q", "", "%o = atomicrmw add ptr %q, i32 1 monotonic", REFUTED),
        (f"{P}, ptr noalias %q", "", "%o = atomicrmw add ptr %q, i32 1 monotonic", HOLDS),
        (f"{P}, ptr %q", "", "%o = cmpxchg ptr %q, i32 5, i32 6 monotonic monotonic", REFUTED),
        (f"{P}, ptr %q", "", "%o = cmpxchg ptr %q, i32 5, i32 5 monotonic monotonic", HOLDS),
        ("", SLOT, "call void @work()", HOLDS),
        ("", f"{SLOT}; call void @keep(ptr %p)", "call void @work()", REFUTED),
        ("", f"{SLOT}; call void @look(ptr %p)", "call void @work()", HOLDS),
        ("", f"{SLOT}; store ptr %p, ptr @kept", "call void @work()", REFUTED),
        ("ptr %q", f"{SLOT}; store ptr %p, ptr %q", "call void @work()", REFUTED),
        ("ptr noalias dereferenceable(4) align 4 %p", "", "call void @brief()", HOLDS),
        # If the call writes those bytes and never returns, only the target breaks the promise.
        ("ptr noalias dereferenceable(4) align 4 %p", "", "call void @work()", REFUTED),
        ("ptr noalias dereferenceable(4) align 4 %p", "", "call void @look(ptr %p)", REFUTED),
        ("", "%p = getelementptr i8, ptr @table, i64 0", "call void @work()", HOLDS),
        ("", "%p = getelementptr i8, ptr @data, i64 0", "call void @work()", REFUTED),
        ("", SLOT, "call void @llvm.lifetime.end.p0(ptr %p)", HOLDS),
        ("", "%p = alloca i32", "call void @llvm.lifetime.start.p0(ptr %p)", REFUTED),
        ("ptr %p, ptr %q", "", "%o = load volatile i32, ptr %q", HOLDS),
    ],
)
def test_load_over_a_write(parameters, before, write, wanted):
    expect(swap(HEAD, parameters, write, LOAD, before), wanted)


@pytest.mark.parametrize(
    "release", ["call void @free(ptr %q)", "%n = call ptr @realloc(ptr %q, i64 8)"]
)
def test_a_load_may_rise_over_a_free_but_not_sink(release):
    expect(swap(HEAD, f"{P}, ptr %q", release, LOAD), HOLDS)
    expect(swap(HEAD, f"{P}, ptr %q", LOAD, release), REFUTED)


@pytest.mark.parametrize(
    ("callee", "own", "wanted"),
    [
        ("", "", REFUTED),
        ("nosync", "", REFUTED),
        ("nofree nosync", "", HOLDS),
        ("memory(read)", "", HOLDS),
        ("memory(argmem: readwrite)", "", HOLDS),
        ("", "nofree nosync", HOLDS),
    ],
)
def test_dereferenceable_is_about_the_entry(callee, own, wanted):
    call = "call void @f()"
    bodies = f"{call}; ret i32 0", f"{call}; {LOAD}; ret i32 0"
    expect(pair(f"declare void @f() {callee}", P, *bodies, attributes=own), wanted)


# What the call is given and may touch -> whether that lets it write %p.
REACH = {
    ("", "none"): False,
    ("", "read"): False,
    ("", "write"): True,
    ("", "inaccessiblemem: readwrite"): False,
    ("", "argmem: readwrite"): False,
    ("ptr %q", "argmem: write"): True,
    ("ptr %p", "argmem: read"): False,
    ("ptr readonly %p", "argmem: readwrite"): False,
    ("ptr readonly %p", "readwrite"): True,
}


@pytest.mark.parametrize("reach", REACH)
@pytest.mark.parametrize("ending", ["willreturn nounwind", "willreturn", "nounwind"])
@pytest.mark.parametrize(("others", "p"), [("nosync nofree", P), ("", P), ("", "ptr %p")])
def test_load_over_a_call(reach, ending, others, p):
    argument, memory = reach
    head = f"declare void @f({argument[:-3]}) memory({memory}) {ending} {others}"
    is_wrong = REACH[reach] or p != P and ending != "willreturn nounwind"
    text = swap(head, f"{p}, ptr %q", f"call void @f({argument})", LOAD)
    expect(text, REFUTED if is_wrong else HOLDS)


@pytest.mark.parametrize(
    ("synchronisation", "wanted"),
    [
        ("fence acquire", REFUTED),
        ("fence acq_rel", REFUTED),
        ("fence seq_cst", REFUTED),
        ('fence syncscope("workgroup") acquire', REFUTED),
        ("call void @llvm.nvvm.membar.gl()", REFUTED),
        ("fence release", HOLDS),
        ("%o = load atomic i32, ptr @flag seq_cst, align 4", REFUTED),
        ("%o = load atomic i32, ptr @flag unordered, align 4", HOLDS),
        ("store atomic i32 1, ptr @flag release, align 4", HOLDS),
        ("store atomic i32 1, ptr @flag seq_cst, align 4", HOLDS),
        ("%o = atomicrmw xchg ptr @flag, i32 1 acquire", REFUTED),
        ("%o = atomicrmw add ptr @flag, i32 1 seq_cst", REFUTED),
        ("%o = atomicrmw add ptr @flag, i32 1 release", HOLDS),
        ("%o = cmpxchg ptr @flag, i32 0, i32 1 acq_rel monotonic", REFUTED),
        ("%o = cmpxchg ptr @flag, i32 0, i32 1 monotonic acquire", REFUTED),
        ("%o = cmpxchg weak ptr @flag, i32 0, i32 1 release monotonic", HOLDS),
    ],
)
def test_load_over_synchronisation(synchronisation, wanted):
    expect(swap(HEAD, "", synchronisation, "%v = load i32, ptr @data"), wanted)


@pytest.mark.parametrize(
    ("parameters", "before", "wanted"),
    [
        ("", SLOT, HOLDS),
        ("ptr %q", f"{SLOT}; store atomic ptr %p, ptr %q release, align 8", REFUTED),
        ("", "%p = getelementptr i8, ptr @table, i64 0", HOLDS),
        ("ptr noalias %p", "", HOLDS),
    ],
)
def test_other_threads_write_only_what_they_reach(parameters, before, wanted):
    expect(swap(HEAD, parameters, "fence acquire", LOAD, before), wanted)


def test_a_spin_lock_keeps_the_load_below_it():
    def spin(ordering):
        return (
            f"br label %spin; spin:; %o = load atomic i32, ptr @flag {ordering}, align 4;"
            "%c = icmp eq i32 %o, 0; br i1 %c, label %spin, label %done; done:"
        )

    expect(swap(HEAD, "", spin("acquire"), "%v = load i32, ptr @data"), REFUTED)


@pytest.mark.parametrize(
    ("head", "barrier", "space"),
    [
        (NVPTX, "call void @llvm.nvvm.barrier0()", 0),
        (NVPTX, "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)", 0),
        (AMDGPU, "call void @llvm.amdgcn.s.barrier()", 5),
    ],
)
def test_load_over_a_barrier(head, barrier, space):
    head += "@tile = addrspace(3) global i32 undef"
    for threads in (1, 2):
        shared = swap(head, "", barrier, "%v = load i32, ptr addrspace(3) @tile")
        expect(shared, REFUTED, threads=threads)
    slot = f"%p = alloca i32, addrspace({space}); store i32 %x, ptr addrspace({space}) %p"
    expect(swap(head, "i32 %x", barrier, f"%v = load i32, ptr addrspace({space}) %p", slot), HOLDS)


def pages(protection):
    return (
        f"%m = call ptr @mmap(ptr null, i64 8192, i32 {protection}, i32 34, i32 -1, i64 0);"
        "%second = getelementptr i8, ptr %m, i64 4096; %last = getelementptr i8, ptr %m, i64 4092"
    )


def protect(start, length, protection):
    return f"%s = call i32 @mprotect(ptr {start}, i64 {length}, i32 {protection})"


UNMAP = "%s = call i32 @munmap(ptr %second, i64 4096)"
ZERO = "ret i32 0"


@pytest.mark.parametrize(
    ("protection", "first", "second", "after", "wanted"),
    [
        (3, UNMAP, "%v = load i32, ptr %last", "", HOLDS),
        (3, "%v = load i32, ptr %last", UNMAP, "", HOLDS),
        (3, "%v = load i32, ptr %second", UNMAP, "", REFUTED),
        (3, "%v = load i64, ptr %last, align 4", UNMAP, ZERO, REFUTED),
        (3, "%v = load i32, ptr %m", protect("%m", 4096, 0), "", REFUTED),
        (3, "%v = load i32, ptr %m", protect("%m", 4096, 1), "", HOLDS),
        (3, "%v = load i32, ptr %last", protect("%m", 1, 0), "", REFUTED),
        (3, "%v = load i32, ptr %second", protect("%m", 1, 0), "", HOLDS),
        (1, protect("%m", 4096, 3), "store i32 1, ptr %m", ZERO, REFUTED),
        (3, protect("%m", 4096, 3), "store i32 1, ptr %m", ZERO, HOLDS),
        (0, protect("%second", 4096, 1), "%v = load i32, ptr %second", "", REFUTED),
        ("%x", protect("%m", 4096, 1), "%v = load i32, ptr %m", "", REFUTED),
    ],
)
def test_access_over_a_change_of_mapping(protection, first, second, after, wanted):
    parameters = "i32 noundef range(i32 0, 4) %x"
    expect(swap(HEAD, parameters, first, second, pages(protection), after), wanted)


def remap(start, protection):
    return f"%n = call ptr @mmap(ptr {start}, i64 4096, i32 {protection}, i32 50, i32 -1, i64 0)"


@pytest.mark.parametrize(
    ("protection", "before", "pointer", "wanted"),
    [
        (0, "", "%second", REFUTED),
        (1, "", "%second", HOLDS),
        (3, "store i32 1, ptr %second", "%second", REFUTED),
        (3, "store i32 1, ptr %last", "%last", HOLDS),
    ],
)
def test_load_over_the_mmap_that_fills_a_reservation(protection, before, pointer, wanted):
    load = f"%v = load i32, ptr {pointer}"
    expect(swap(HEAD, "", remap("%second", 3), load, f"{pages(protection)}; {before}"), wanted)


def test_fresh_pages_are_zero():
    load = f"{pages(1)}; %v = load i32, ptr %last"
    expect(pair(HEAD, "", ZERO, load), HOLDS)
    expect(pair(HEAD, "", load, "ret i32 1"), REFUTED)


@pytest.mark.parametrize(
    ("attributes", "add", "remove", "merge"),
    [
        ("memory(none) willreturn nounwind speculatable", HOLDS, HOLDS, HOLDS),
        ("memory(none) willreturn nounwind", REFUTED, HOLDS, HOLDS),
        ("memory(read) willreturn nounwind", REFUTED, HOLDS, HOLDS),
        ("memory(read) nounwind", REFUTED, REFUTED, HOLDS),
        ("memory(none) willreturn", REFUTED, REFUTED, HOLDS),
        ("memory(inaccessiblemem: write) willreturn nounwind", REFUTED, REFUTED, REFUTED),
    ],
)
def test_adding_removing_and_merging_calls(attributes, add, remove, merge):
    head, call = f"declare i32 @f(i32) {attributes}", "call i32 @f(i32 %x)"
    unused = f"%o = {call}; {ZERO}"
    expect(pair(head, "i32 %x", ZERO, unused), add)
    expect(pair(head, "i32 %x", unused, ZERO), remove)
    twice = f"%a = {call}; %b = {call}; %v = add i32 %a, %b"
    expect(pair(head, "i32 noundef %x", twice, f"%a = {call}; %v = add i32 %a, %a"), merge)


@pytest.mark.parametrize(
    ("memory", "wanted"),
    [("none", HOLDS), ("read", REFUTED), ("argmem: read", HOLDS), ("inaccessiblemem: read", HOLDS)],
)
def test_speculatable_call_over_a_store(memory, wanted):
    head = f"declare i32 @f() speculatable willreturn nounwind memory({memory})"
    expect(swap(head, "ptr %q", "store i32 1, ptr %q", "%v = call i32 @f()"), wanted)


@pytest.mark.parametrize(
    ("attributes", "wanted"), [("nounwind", REFUTED), ("nounwind willreturn", HOLDS)]
)
def test_division_over_a_call(attributes, wanted):
    head = f"declare void @f() {attributes}"
    expect(swap(head, "i32 %x", "call void @f()", "%v = udiv i32 1, %x"), wanted)
