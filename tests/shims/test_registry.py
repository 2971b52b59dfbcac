"""The table itself, and how the work of a search grows."""

import pytest

from interp import execute, run
from interp.machine.effects import Use
from interp.shims.library_call import LibraryCall
from interp.shims.registry import SHIMS
from interp.shims.signatures import Signature
from semantics.terms import TRUE
from semantics.types import I32, I64, PTR, VOID
from tests.exec.running import main, text
from tests.shims.test_programs import PROGRAMS


def test_every_signature_can_be_read():
    for name, shims in SHIMS.items():
        assert all(each.signature.effects for each in shims), name


def test_what_fits_a_signature():
    signature = Signature.parse("void(ptr read, size?, int)")
    assert signature.fits(VOID, [PTR, I64, I32]) and signature.fits(VOID, [PTR, I32])
    assert not any(signature.fits(VOID, each) for each in ([PTR], [PTR, I64], [PTR, I32, I32, I32]))
    assert not signature.fits(I32, [PTR, I32])


@pytest.mark.parametrize("name", ["files.c", "process.c"])
def test_each_access_through_an_argument_is_declared(name, clang, monkeypatch):
    access, seen = LibraryCall.access, set()

    def watching(c, pointer, count, writing=False, when=TRUE):
        if shim := c.machine.library.find(c.call):
            uses, given = Use.NONE, c.call.arguments
            for at, each in enumerate(given):
                if each.provenance is not None and each.provenance.ones == pointer.provenance.ones:
                    uses |= shim.signature.parameter(at, len(given)).uses | Use.ADDRESS
            if uses:
                seen.add(c.name)
                assert (Use.WRITE if writing else Use.READ) in uses, c.name
        return access(c, pointer, count, writing, when)

    monkeypatch.setattr(LibraryCall, "access", watching)
    assert execute(clang(PROGRAMS / name, "-S", "-emit-llvm"), compiled=False).status == 0
    assert len(seen) > 8


@pytest.mark.parametrize(
    "call",
    [
        "ptr @strchr(ptr @long, i32 44)",
        "i64 @strtol(ptr @long, ptr null, i32 10)",
        "ptr @strtok(ptr @long, ptr @comma)",
    ],
)
def test_a_search_reads_no_further_than_its_answer(call):
    """So a loop over a long text is linear. This one has no terminator."""
    top = f"""@long = global [4 x i8] c"12,3"; {text("comma", ",")}
        declare ptr @strchr(ptr, i32); declare ptr @strtok(ptr, ptr)
        declare i64 @strtol(ptr, ptr, i32)"""
    assert main(f"call {call}", top).kind == "exit"


def test_memcmp_has_one_value_however_its_bytes_are_held():
    top = f"{text('word', 'ab')}declare i32 @memcmp(ptr, ptr, i64)"
    for byte in ("i8 100", "i8 %hidden"):
        body = f"""%b = alloca i16; %u = and i8 undef, 1; %z = udiv i8 %u, 2
            %hidden = add i8 %z, 100; store {byte}, ptr %b
            %r = call i32 @memcmp(ptr %b, ptr @word, i64 2); ret i32 %r"""
        assert {main(body, top, seed=seed).status for seed in range(3)} == {3}


@pytest.mark.parametrize(
    "call, kind",
    [
        ("i32 @puts(ptr @word)", "unsupported"),
        ("i32 @rand()", "unsupported"),
        ("i32 @atoi(ptr @word)", "value"),
        ("i32 @abs(i32 -2147483648)", "ub"),
        ("i32 @strcmp(ptr @word, ptr getelementptr (i8, ptr @word, i64 1))", "arbitrary"),
    ],
)
def test_without_a_process(call, kind):
    declared = "declare i32 @puts(ptr)\ndeclare i32 @rand()\ndeclare i32 @atoi(ptr)\n"
    declared += "declare i32 @abs(i32)\ndeclare i32 @strcmp(ptr, ptr)\n"
    result = run(
        f"{text('word', '12')}{declared}define i32 @f() {{\n%r = call {call}\nret i32 %r\n}}"
    )
    assert result.kind == kind
    assert kind != "unsupported" or call[4 : call.index("(")] in result.reason
