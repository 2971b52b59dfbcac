"""Short ways to write a function and see what it gives."""

from interp import run

DECLARATIONS = """
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64)
declare void @_ZdlPv(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i64 @strlen(ptr)
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @mprotect(ptr, i64, i32)
declare i32 @munmap(ptr, i64)
"""


def call(heading, body, *arguments, top="", **options):
    """Runs `define heading { body }`, whose instructions stand between semicolons, one a line."""
    lines = "\n".join(part.strip() for part in body.split(";"))
    text = f"{top}\ndefine {heading} {{\n{lines}\n}}\n{DECLARATIONS}"
    return run(text, *arguments, function="f", **options)


def answer(result):
    """The value, or the kind with any reason."""
    return result.value or f"{result.kind}: {result.reason}".removesuffix(": ")
