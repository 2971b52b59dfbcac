"""Convergent calls among threads in lockstep. Verdicts and results are model-labelled."""

import pytest

import interp
from tests.speculation.pairs import (
    AMDGPU,
    HOLDS,
    NVPTX,
    REFUTED,
    define,
    expect,
    guarded,
    pair,
    verdict,
)

PURE = "convergent nounwind willreturn memory(none)"
AMD_ID = "%id = call i32 @llvm.amdgcn.workitem.id.x()"
PTX_ID = "%id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"
X = "i1 noundef %c, i32 noundef %x"
BALLOT = "call i32 @llvm.amdgcn.ballot.i32(i1 true)"
FIRST = "call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)"
ACTIVE = "call i32 @llvm.nvvm.activemask()"
CALLS = pytest.mark.parametrize(
    ("head", "call"),
    [
        (AMDGPU, BALLOT),
        (AMDGPU, FIRST),
        (NVPTX, ACTIVE),
        (NVPTX, "call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)"),
        (f"declare i32 @f(i32) {PURE} speculatable", "call i32 @f(i32 %x)"),
    ],
    ids=["ballot", "readfirstlane", "activemask", "vote", "unknown"],
)


def register(name):
    return f"call i32 @llvm.nvvm.read.ptx.sreg.{name}()"


def hoisted(head, parameters, condition, call):
    bodies = guarded(condition, f"%v = {call}"), guarded(f"{condition}; %v = {call}", "")
    return pair(head, parameters, *bodies)


@CALLS
def test_hoisting_and_sinking(head, call):
    expect(hoisted(head, X, "", call), REFUTED)
    expect(hoisted(head, X, "", call), HOLDS, threads=1)
    expect(pair(head, X, guarded(f"%v = {call}", ""), guarded("", f"%v = {call}")), REFUTED)
    uniform = "%m = load i8, ptr @mode, !noundef !0; %c = icmp eq i8 %m, 0"
    expect(hoisted(head + "\n@mode = global i8 0", "i32 noundef %x", uniform, call), HOLDS)


@CALLS
def test_merging_both_arms(head, call):
    arms = f"br i1 %c, label %a, label %b; a:; %u = {call}; ret i32 %u; b:; %v = {call}"
    expect(pair(head, X, arms, f"%v = {call}"), REFUTED)
    flipped = f"%n = xor i1 %c, true; {arms.replace('%c,', '%n,')}"
    expect(pair(head, X, arms, flipped), HOLDS)


@CALLS
def test_reusing_an_earlier_call(head, call):
    source = guarded(f"%u = {call}", f"%v = {call}")
    expect(pair(head, X, source, guarded(f"%v = {call}", "")), REFUTED)
    again = guarded(f"%u = {call}", "%v = add i32 0, 0", f"%w = {call}").removesuffix("%r")
    expect(pair(head, X, again + "%w", again + "%u"), HOLDS)


@pytest.mark.parametrize(("bound", "enough"), [(2, 3), (3, 4)])
def test_a_branch_that_parts_only_many_threads(bound, enough):
    text = hoisted(AMDGPU, "", f"{AMD_ID}; %c = icmp ult i32 %id, {bound}", BALLOT)
    expect(text, HOLDS, threads=enough - 1)
    expect(text, REFUTED, threads=enough)


def test_the_first_lane_is_the_same_if_thread_zero_takes_the_branch():
    for predicate, wanted in (("ult", HOLDS), ("uge", REFUTED)):
        condition = f"{AMD_ID}; %c = icmp {predicate} i32 %id, 2"
        expect(hoisted(AMDGPU, "i32 noundef %x", condition, FIRST), wanted, threads=4)


def test_a_branch_on_the_first_lane_is_uniform():
    condition = f"%u = {FIRST}; %c = icmp eq i32 %u, 0"
    expect(hoisted(AMDGPU, "i32 noundef %x", condition, BALLOT), HOLDS, threads=3)


@pytest.mark.parametrize("block", ["nvvm.read.ptx.sreg.ctaid.y", "amdgcn.workgroup.id.x"])
def test_the_block_is_any_one_but_the_same_for_all_threads(block):
    condition = f"%b = call i32 @llvm.{block}(); %c = icmp eq i32 %b, 3"
    expect(hoisted(AMDGPU, "", condition, BALLOT), HOLDS)
    expect(pair(AMDGPU, "", f"%v = call i32 @llvm.{block}()", "ret i32 0"), REFUTED)


def test_a_block_lies_within_its_grid():
    body = f"%b = {register('ctaid.x')}; %n = {register('nctaid.x')}; %v = icmp ult i32 %b, %n"
    expect(pair(NVPTX, "", body, "ret i1 true", "i1"), HOLDS)
    expect(pair(NVPTX, "", f"%v = {register('nctaid.x')}", "ret i32 1"), REFUTED)


def test_the_number_of_threads_is_a_bound_where_it_matters():
    only_thread_zero = verdict(pair(NVPTX, "", PTX_ID.replace("%id", "%v"), "ret i32 0"))
    assert (only_thread_zero.verdict, only_thread_zero.complete) == (HOLDS, False)
    assert only_thread_zero.bounds == ("only 1 thread was run (--threads)",)
    assert not verdict(pair(AMDGPU, "", f"%v = {BALLOT}", "ret i32 3")).complete
    assert verdict(pair(AMDGPU, X, "%v = add i32 %x, 0", "ret i32 %x")).complete


def test_a_ballot_of_the_condition_is_the_active_mask():
    source = guarded("", f"%v = {BALLOT}")
    target = guarded("%v = call i32 @llvm.amdgcn.ballot.i32(i1 %c)", "")
    expect(pair(AMDGPU, X, source, target), HOLDS, threads=4)


def test_the_first_lane_is_not_ones_own():
    expect(pair(AMDGPU, X, f"%v = {FIRST}", "ret i32 %x"), REFUTED)
    twice = f"%u = {FIRST}; %v = {FIRST.replace('%x', '%u')}"
    expect(pair(AMDGPU, X, twice, f"%v = {FIRST}"), HOLDS, threads=3)


def shuffle(mode, value, lane):
    return f"call i32 @llvm.nvvm.shfl.sync.{mode}.i32(i32 -1, i32 {value}, i32 {lane}, i32 31)"


def test_shuffles():
    once = f"%v = {shuffle('bfly', '%x', 1)}"
    twice = f"%u = {shuffle('bfly', '%x', 1)}; %v = {shuffle('bfly', '%u', 1)}"
    expect(pair(NVPTX, X, twice, "ret i32 %x"), HOLDS, threads=4)
    expect(pair(NVPTX, X, once, "ret i32 %x"), REFUTED)
    by_index = f"{PTX_ID}; %l = xor i32 %id, 1; %v = {shuffle('idx', '%x', '%l')}"
    expect(pair(NVPTX, X, once, by_index), HOLDS, threads=4)
    expect(pair(NVPTX, X, guarded(once, ""), guarded("", once)), REFUTED)


def test_an_operand_that_is_equal_only_in_ones_own_thread():
    def body(operand):
        call = FIRST.replace("%x", operand)
        return f"%same = icmp eq i32 %x, 5; %u = {call}; %v = select i1 %same, i32 %u, i32 0"

    expect(pair(AMDGPU, X, body("%x"), body("5")), REFUTED)
    expect(pair(AMDGPU, X, body("%x"), body("5")), HOLDS, threads=1)


def loop(last, above="", inside="", below=""):
    return (
        f"entry:; {AMD_ID}; {above}; br label %loop; loop:;"
        f"%i = phi i32 [ 0, %entry ], [ %next, %loop ]; {inside}; %next = add i32 %i, 1;"
        f"%more = icmp ult i32 %i, {last}; br i1 %more, label %loop, label %exit; exit:; {below}"
    )


@pytest.mark.parametrize(("last", "wanted"), [("%id", REFUTED), ("2", HOLDS)])
def test_moving_a_ballot_out_of_a_loop(last, wanted):
    call = f"%v = {BALLOT}"
    expect(pair(AMDGPU, "", loop(last, inside=call), loop(last, above=call)), wanted, threads=3)
    expect(pair(AMDGPU, "", loop(last, inside=call), loop(last, below=call)), wanted, threads=3)
    expect(pair(AMDGPU, "", loop(last, below=call), loop(last, above=call)), HOLDS, threads=3)


def test_a_loop_whose_count_is_an_argument():
    call, n = f"%v = {BALLOT}", "i32 noundef range(i32 0, 3) %n"
    expect(pair(AMDGPU, n, loop("%n", inside=call), loop("%n", above=call)), REFUTED)
    expect(pair(AMDGPU, n, loop("%n", below=call), loop("%n", above=call)), HOLDS)


@pytest.mark.parametrize(
    ("head", "barrier"),
    [
        (AMDGPU, "call void @llvm.amdgcn.s.barrier()"),
        (NVPTX, "call void @llvm.nvvm.barrier0()"),
        ("declare void @sync() convergent", "call void @sync()"),
    ],
)
def test_barriers(head, barrier):
    arms = f"br i1 %c, label %a, label %b; a:; {barrier}; ret void; b:; {barrier}"
    expect(pair(head, X, barrier, arms, "void"), REFUTED)
    expect(pair(head, X, arms, barrier, "void"), REFUTED)
    expect(pair(head, X, arms, barrier, "void"), HOLDS, threads=1)
    expect(pair(head, X, barrier, "ret void", "void"), REFUTED)
    joined = f"br i1 %c, label %a, label %b; a:; br label %b; b:; {barrier}"
    expect(pair(head, X, joined, barrier, "void"), HOLDS, threads=3)


def test_inlining_keeps_the_threads_that_meet():
    head = AMDGPU + define("helper", "", f"%v = {BALLOT}", attributes="convergent")
    call = "%v = call i32 @helper()"
    expect(pair(head, X, guarded("", call), guarded("", f"%v = {BALLOT}")), HOLDS)
    expect(pair(head, X, guarded("", call), guarded(call, "")), REFUTED)


def test_a_switch_parts_threads_by_block_and_not_by_case():
    def switch(second):
        return (
            f"switch i32 %x, label %no [ i32 1, label %a i32 2, label {second} ]; no:; ret i32 0;"
            f"a:; %u = {BALLOT}; ret i32 %u; b:; %v = {BALLOT}"
        )

    tested = (
        "%d = sub i32 %x, 1; %t = icmp ult i32 %d, 2; br i1 %t, label %a, label %no;"
        f"no:; ret i32 0; a:; %v = {BALLOT}"
    )
    expect(pair(AMDGPU, X, switch("%a"), tested), HOLDS, threads=3)
    expect(pair(AMDGPU, X, switch("%a"), switch("%b")), REFUTED)


TILE = AMDGPU + "@tile = addrspace(3) global [4 x i32] undef\n"
BARRIER = "call void @llvm.amdgcn.s.barrier()"
PLACES = (
    f"{AMD_ID}; %peer = xor i32 %id, 1; %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id;"
    "%other = getelementptr i32, ptr addrspace(3) @tile, i32 %peer"
)
PUT, GET = "store i32 %x, ptr addrspace(3) %own", "%v = load i32, ptr addrspace(3) %other"


def test_an_exchange_through_shared_memory():
    exchange = f"{PLACES}; {PUT}; {BARRIER}; {GET}"
    expect(pair(TILE, X, exchange, f"{PLACES}; {GET}; {PUT}; {BARRIER}"), REFUTED)
    expect(pair(TILE, X, exchange, f"{PLACES}; {BARRIER}; {PUT}; {GET}"), REFUTED)
    expect(pair(TILE, X, exchange, exchange), HOLDS, threads=4)


def test_inputs_on_which_the_source_races_are_left_out():
    forwarded = "store i32 %x, ptr %p; ret i32 %x"
    text = pair("", "ptr %p, i32 %x", "store i32 %x, ptr %p; %v = load i32, ptr %p", forwarded)
    expect(text, HOLDS, threads=2)


def test_an_atomic_update_is_not_a_load_and_a_store():
    source = "%o = atomicrmw add ptr @n, i32 1 monotonic"
    target = (
        "%o = load atomic i32, ptr @n monotonic, align 4; %m = add i32 %o, 1;"
        "store atomic i32 %m, ptr @n monotonic, align 4"
    )
    expect(pair("@n = global i32 0", "", source, target, "void"), REFUTED, threads=2)


def test_a_speculated_store_overwrites_another_threads():
    head = AMDGPU + "@n = addrspace(1) global i32 0"
    start = f"{AMD_ID}; %c = icmp eq i32 %id, 0"
    store = "store i32 1, ptr addrspace(1) @n"
    source = f"{start}; br i1 %c, label %a, label %b; a:; {store}; br label %b; b:"
    target = (
        f"{start}; %o = load i32, ptr addrspace(1) @n; %m = select i1 %c, i32 1, i32 %o;"
        "store i32 %m, ptr addrspace(1) @n"
    )
    expect(pair(head, "", source, target, "void"), REFUTED, threads=2)
    expect(pair(head, "", source, target, "void"), HOLDS, threads=1)


IN_RANGE = (
    "%s = call { i32, i1 } @llvm.nvvm.shfl.sync.down.i32p(i32 -1, i32 %x, i32 2, i32 3);"
    "%b = extractvalue { i32, i1 } %s, 1; %v = zext i1 %b to i32"
)


@pytest.mark.parametrize(
    ("head", "body", "results"),
    [
        (AMDGPU, guarded("", f"%v = {BALLOT}"), (0, 10, 0, 10)),
        (AMDGPU, guarded("", f"%v = {FIRST}"), (0, 6, 0, 6)),
        (NVPTX, guarded("", f"%v = {ACTIVE}"), (0, 10, 0, 10)),
        (AMDGPU, loop("%id", inside=f"%v = {BALLOT}"), (15, 14, 12, 8)),
        (AMDGPU, loop("%id", below=f"%v = {BALLOT}"), (15, 15, 15, 15)),
        (NVPTX, f"%v = {shuffle('bfly', '%x', 2)}", (7, 8, 5, 6)),
        (NVPTX, f"%v = {shuffle('idx', '%x', 3)}", (8, 8, 8, 8)),
        (NVPTX, f"%v = {shuffle('up', '%x', 1).replace('i32 31', 'i32 0')}", (5, 5, 6, 7)),
        (NVPTX, IN_RANGE, (1, 1, 0, 0)),
        (NVPTX, f"%v = {register('lanemask.lt')}", (0, 1, 3, 7)),
        (NVPTX, f"%v = {register('lanemask.gt')}", (-2, -4, -8, -16)),
        (NVPTX, f"%v = {register('ntid.x')}", (4, 4, 4, 4)),
        (NVPTX, f"%v = {register('nctaid.x')}", (1, 1, 1, 1)),
        (NVPTX, f"%v = {register('warpsize')}", (32, 32, 32, 32)),
        (TILE, f"{PLACES}; {PUT}; {BARRIER}; {GET}", (6, 5, 8, 7)),
    ],
)
def test_a_result_for_each_thread(head, body, results):
    text, settings = head + define("f", X, body), interp.Settings(threads=4)
    run = interp.run(text, "false|true|false|true", "5|6|7|8", settings=settings)
    assert run.values == tuple(f"i32 {each}" for each in results)
