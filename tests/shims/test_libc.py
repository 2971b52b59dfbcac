"""libc and the shadow state, and what a program cannot reach."""

import pytest

from interp import execute
from tests.exec.running import main, program, text

PREPARED = """%b = alloca i64; %out = alloca [64 x i8]; %file = load ptr, ptr @stdout
    store i64 0, ptr %b; store i16 16705, ptr %b; %second = getelementptr i8, ptr %b, i64 1"""
TOP = text("s", "%s") + text("d", "%d") + text("word", "AAA") + "@stdout = external global ptr\n"
# The declaration of each function that reads bytes, and arguments that make it read `%b`.
READERS = {
    "i32 @fputs(ptr, ptr)": "ptr %b, ptr %file",
    "i64 @fwrite(ptr, i64, i64, ptr)": "ptr %b, i64 1, i64 2, ptr %file",
    "i64 @write(i32, ptr, i64)": "i32 1, ptr %b, i64 2",
    "i32 @sprintf(ptr, ptr, ptr)": "ptr %out, ptr @s, ptr %b",
    "i64 @strlen(ptr)": "ptr %b",
    "i32 @strcmp(ptr, ptr)": "ptr @word, ptr %b",
    "i32 @strncmp(ptr, ptr, i64)": "ptr @word, ptr %b, i64 2",
    "ptr @strcpy(ptr, ptr)": "ptr %out, ptr %b",
    "ptr @strdup(ptr)": "ptr %b",
    "ptr @strchr(ptr, i32)": "ptr %b, i32 66",
    "ptr @memchr(ptr, i32, i64)": "ptr %b, i32 66, i64 2",
    "i64 @strtol(ptr, ptr, i32)": "ptr %b, ptr null, i32 16",
}


def calling(declaration, arguments, before=""):
    call = f"%r = call {declaration.partition('(')[0]}({arguments})"
    return main(f"{PREPARED}; {before}; {call}", f"{TOP}; declare {declaration}")


@pytest.mark.parametrize("declaration", READERS)
def test_reading_a_byte_that_is_not_defined_is_ub(declaration):
    assert calling(declaration, READERS[declaration]).kind == "exit"
    for odd in ("poison", "undef"):
        execution = calling(declaration, READERS[declaration], f"store i8 {odd}, ptr %second")
        assert (execution.kind, execution.status, execution.stdout) == ("ub", 125, b"")
        assert execution.reason.endswith(f"reads a byte that is {odd}")


@pytest.mark.parametrize(
    "declaration, arguments",
    [
        ("i32 @strncmp(ptr, ptr, i64)", "ptr @word, ptr %b, i64 1"),
        ("ptr @memchr(ptr, i32, i64)", "ptr %b, i32 65, i64 8"),
        ("ptr @memcpy(ptr, ptr, i64)", "ptr %out, ptr %b, i64 8"),
        ("i64 @fwrite(ptr, i64, i64, ptr)", "ptr %second, i64 1, i64 0, ptr %file"),
    ],
)
def test_a_poison_byte_that_is_not_looked_at_does_no_harm(declaration, arguments):
    assert calling(declaration, arguments, "store i8 poison, ptr %second").kind == "exit"


@pytest.mark.parametrize(
    "model, kind", [("llvm", "ub"), ("poison-on-uninit", "ub"), ("freeze-poison", "exit")]
)
def test_printing_a_never_written_byte(model, kind):
    body = """%b = alloca i16; %end = getelementptr i8, ptr %b, i64 1; store i8 0, ptr %end
        call i32 @puts(ptr %b)"""
    assert main(body, model=model).kind == kind


@pytest.mark.parametrize(
    "arguments, reason",
    [
        ("ptr @d, i32 poison", "poison"),
        ("ptr @d, i32 undef", "undef"),
        ("ptr @d", "fewer arguments"),
        ("ptr @d, double 1.0", "is given double where its format asks for i32"),
        ("ptr @s, ptr null", "null"),
    ],
)
def test_printf_with_a_bad_argument(arguments, reason):
    execution = main(f"call i32 (ptr, ...) @printf({arguments})", TOP)
    assert execution.kind == "ub" and reason in execution.reason


def test_undef_stays_a_set():
    masked = "%x = and i32 undef, 256; %y = trunc i32 %x to i8; %z = zext i8 %y to i32"
    assert main(f"{masked}; call i32 @putchar(i32 %z)").stdout == b"\0"
    assert (
        main(
            "%x = urem i32 undef, 3; %c = icmp ult i32 %x, 3; br i1 %c, label %a, label %a; a:"
        ).kind
        == "exit"
    )
    assert (
        main(
            "%x = urem i32 undef, 3; %c = icmp ult i32 %x, 2; br i1 %c, label %a, label %a; a:"
        ).kind
        == "ub"
    )


def test_the_seed_picks_frozen_values():
    body = "%x = freeze i32 poison; call i32 (ptr, ...) @printf(ptr @d, i32 %x)"
    first, again, other = (main(body, TOP, seed=seed).stdout for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    "body, reason",
    [
        ("call ptr @strcpy(ptr %p, ptr @word)", "bounds"),
        ("store i16 16705, ptr %p; call i32 @puts(ptr %p)", "bounds"),
        ("call void @free(ptr %p); load i8, ptr %p", "freed"),
        ("call void @free(ptr %p); call void @free(ptr %p)", "freed"),
        ("call void @_ZdlPv(ptr %p)", "another allocator"),
        ("call ptr @strcpy(ptr @word, ptr @d)", "read-only"),
    ],
)
def test_misuse_of_memory(body, reason):
    top = f"{TOP}; declare ptr @strcpy(ptr, ptr); declare void @_ZdlPv(ptr)"
    execution = main(f"%p = call ptr @malloc(i64 2); {body}", top)
    assert execution.kind == "ub" and reason in execution.reason


def test_qsort_moves_poison_and_keeps_equal_items_in_order():
    top = """@items = global [3 x [3 x i8]] [[3 x i8] [i8 2, i8 97, i8 poison],
        [3 x i8] [i8 2, i8 98, i8 poison], [3 x i8] [i8 1, i8 99, i8 0]]
        declare void @qsort(ptr, i64, i64, ptr)
        define i32 @order(ptr %a, ptr %b) {; %x = load i8, ptr %a; %y = load i8, ptr %b
        %d = call i32 @llvm.scmp.i32.i8(i8 %x, i8 %y); ret i32 %d; }"""
    body = """call void @qsort(ptr @items, i64 3, i64 3, ptr @order); call i32 @puts(ptr @items)
        %p = getelementptr i8, ptr @items, i64 4; %c = load i8, ptr %p; %w = zext i8 %c to i32
        call i32 @putchar(i32 %w); call i32 @puts(ptr %p)"""
    execution = main(body, top)
    assert execution.stdout == b"\x01c\na" and execution.reason.endswith("poison")


@pytest.mark.parametrize(
    "call, status, stdout",
    [("@exit(i32 259)", 3, b"!"), ("@_Exit(i32 4)", 4, b""), ("@abort()", 134, b"")],
)
def test_ways_to_end(call, status, stdout):
    top = """declare void @exit(i32); declare void @_Exit(i32); declare void @abort()
        declare i32 @atexit(ptr); define void @last() {; call i32 @putchar(i32 33); ret void; }"""
    execution = main(f"call i32 @atexit(ptr @last); call void {call}", top)
    assert (execution.kind, execution.status, execution.stdout) == ("exit", status, stdout)


def test_a_failed_assertion():
    top = f"{TOP}; declare void @__assert_fail(ptr, ptr, i32, ptr)"
    execution = main("call void @__assert_fail(ptr @word, ptr @s, i32 7, ptr @d)", top)
    assert (execution.status, execution.stderr) == (134, b"%s:7: %d: Assertion `AAA' failed.\n")


@pytest.mark.parametrize(
    "name",
    ["system", "popen", "fork", "execve", "socket", "dlopen"],
)
def test_the_host_is_out_of_reach(name, tmp_path):
    top = (
        text("path", str(tmp_path / "made")) + text("mode", "w") + f"declare i64 @{name}(ptr, ptr)"
    )
    execution = main(f"call i64 @{name}(ptr @path, ptr @mode)", top)
    assert (execution.kind, execution.status) == ("unsupported", 126)
    assert f"@{name}" in execution.reason and not list(tmp_path.iterdir())


def test_other_descriptors_and_the_environment_are_not_there(tmp_path, monkeypatch):
    monkeypatch.setenv("AAA", "set")
    top = f"{TOP}; declare i32 @write(i32, ptr, i64); declare ptr @getenv(ptr)"
    with open(tmp_path / "open", "wb") as file:
        body = f"%r = call i32 @write(i32 {file.fileno()}, ptr @word, i64 3); ret i32 %r"
        assert execute(program(body, top)).status == 255
    assert (tmp_path / "open").read_bytes() == b""
    body = "%p = call ptr @getenv(ptr @word); %r = ptrtoint ptr %p to i32; ret i32 %r"
    assert execute(program(body, top)).status == 0


def test_inline_assembly_is_not_run():
    assert main('call void asm sideeffect "nop", ""()').kind == "unsupported"


@pytest.mark.parametrize(
    "declaration, arguments",
    [
        ("ptr @strcat(ptr, ptr)", "ptr %b, ptr %b"),
        ("i32 @sprintf(ptr, ptr, ptr)", "ptr %b, ptr @s, ptr %b"),
    ],
)
def test_a_string_may_not_be_copied_onto_itself(declaration, arguments):
    assert calling(declaration, arguments).reason.endswith("is given ranges that overlap")


def test_a_closed_stream_may_not_be_used():
    body = "%file = load ptr, ptr @stdout; call i32 @fclose(ptr %file); call i32 @putchar(i32 65)"
    execution = main(body, f"{TOP}; declare i32 @fclose(ptr)")
    assert (execution.kind, execution.stdout) == ("ub", b"")
