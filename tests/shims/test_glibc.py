"""The library against the host's glibc, on generated arguments."""

import platform
import random
import subprocess

import pytest

from interp import execute

pytestmark = pytest.mark.skipif(
    (platform.libc_ver()[0], platform.machine()) != ("glibc", "x86_64"), reason="needs glibc"
)
HEADERS = "ctype errno math stdio stdlib string strings"
COUNT = 80


def text(draw, letters="abAB, ", most=6):
    return '"' + "".join(draw.choices(letters, k=draw.randint(0, most))) + '"'


def real(draw):
    special = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.5", "INFINITY", "-INFINITY", "NAN", "1e-320"]
    if draw.random() < 0.3:
        return draw.choice(special)
    return repr(draw.uniform(-9, 9) * 10.0 ** draw.choice((0, 0, 0, 1, 3, -4, 30, -300, 300)))


def printing(draw):
    flags = "".join(each for each in "-+ #0" if draw.random() < 0.25)
    field = f"%{flags}{draw.choice(['', '1', '12'])}{draw.choice(['', '.', '.0', '.2', '.19'])}"
    length, cast = draw.choice([("hh", "int"), ("h", "int"), ("", "int"), ("ll", "long long")])
    integer = draw.choice((0, -1, 255, draw.getrandbits(63)))
    conversion, value = draw.choice(
        [
            (length + draw.choice("diouxX"), f"({cast}){integer}"),
            (draw.choice("aAeEfgG"), real(draw)),
            ("L" + draw.choice("aefg"), f"{real(draw)} * 1.1L"),
            ("s", text(draw)),
        ]
    )
    return f'SHOW(snprintf(b, {draw.choice((0, 4, 64, 64, 64))}, "{field}{conversion}", {value}))'


def parsing(draw):
    pieces = " |-|+|0|0x|1|9|7f|.|.5|e|e-4|e309|e-323|p3|p-1074|inf|inity|nan|(7)|z|92233720368547"
    words = '"' + "".join(draw.choices(pieces.split("|"), k=draw.randint(1, 5))) + '"'
    base, field = draw.choice((0, 8, 10, 16, 36)), draw.choice(["", "3"]) + draw.choice("dixos")
    call = draw.choice(
        [
            f"SHOW({draw.choice(['strtol', 'strtoul'])}(s, &end, {base}))",
            f"REAL({draw.choice(['strtof', 'strtod', 'strtold'])}(s, &end))",
            f'end = s; SHOW(sscanf(s, "%{field}%c", b, b + 60))',
        ]
    )
    return f'{{ char *s = {words}, *end; {call}; printf("%td\\n", end - s); }}'


def searching(draw):
    one, other, count = text(draw), text(draw, most=2), draw.randint(0, 7)
    letter = draw.choice((0, 44, 97, 97 + 256))
    calls = [
        *(f"AT({name}(b, {letter}))" for name in ("strchr", "strrchr", "strchrnul")),
        *(f"AT({name}(b, {letter}, {count}))" for name in ("memchr", "memrchr")),
        *(f"AT({name}(b, {other}))" for name in ("strstr", "strpbrk", "stpcpy", "strtok")),
        *(f"AT({name}(b, {other}, {count}))" for name in ("stpncpy", "strncat")),
        *(f"SHOW({name}(b, {other}))" for name in ("strspn", "strcspn")),
        *(f"SIGN({name}(b, {other}))" for name in ("strcmp", "strcasecmp")),
        *(f"SIGN({name}(b, {other}, {count}))" for name in ("strncmp", "strncasecmp")),
        f"SIGN(memcmp(b, b + 1, {count}))",
        f'AT(memccpy(b, "ba,b ab", {letter}, {count}))',
        f"AT(strcat(b, {other}))",
        f"SHOW(strnlen(b, {count}))",
        f"SHOW(!!{draw.choice(['(isalnum)', '(ispunct)', 'isspace'])}({draw.randint(-1, 255)}))",
    ]
    return f"strcpy(b, {one}); {draw.choice(calls)}"


def computing(draw):
    unary = "sqrt floor round rint exp exp2 log log10 log1p sin acos cosh atanh fabs"
    binary = "fmod pow atan2 hypot copysign fdim nextafter remainder"
    x, y, suffix = real(draw), real(draw), draw.choice(["", "", "l"])
    calls = [f"{name}{suffix}({x})" for name in unary.split()]
    calls += [f"{name}({x}, {y})" for name in binary.split()]
    calls += [f"ldexp({x}, {draw.randint(-1100, 1100)})", f"logb({x})"]
    calls += [f"frexp({x}, (int *)b)", f"modf({x}, (double *)b)"]
    return f"REAL(positive_nan({draw.choice(calls)}))"


PRELUDE = """
static _Alignas(8) char b[64];
static long double positive_nan(long double x) { return x != x ? NAN : x; }
static void show(int line) {
    printf(" errno %d, line %d: ", errno, line);
    fwrite(b, 1, sizeof b, stdout), putchar(10), memset(b, errno = 0, sizeof b);
}
#define REPORT(type, format, x) do { type r = x; int e = errno; printf(format, r); errno = e; \\
    show(__LINE__); } while (0)
#define SHOW(x) REPORT(long, "%ld", x)
#define REAL(x) REPORT(long double, "%La", x)
#define SIGN(x) do { int order = x; SHOW((order > 0) - (order < 0)); } while (0)
#define AT(x) do { char *at = x; SHOW(at ? at - b : -1); } while (0)
"""


@pytest.mark.parametrize("statement", [printing, parsing, searching, computing])
def test_same_as_glibc(statement, clang):
    draw = random.Random(1)
    lines = ["#define _GNU_SOURCE", *(f"#include <{name}.h>" for name in HEADERS.split())]
    lines += [*PRELUDE.splitlines(), "int main(void) {"]
    lines += [*(f"{statement(draw)};" for _ in range(COUNT)), "}"]
    source = "\n".join(lines)
    native = subprocess.run([clang(source, "-fno-builtin", "-lm")], capture_output=True).stdout
    execution = execute(clang(source, "-fno-builtin", "-S", "-emit-llvm"), compiled=False)
    assert (execution.kind, execution.reason) == ("exit", "")
    pairs = zip(native.splitlines(), execution.stdout.splitlines(), strict=True)
    differences = [(want.strip(b"\0"), got.strip(b"\0")) for want, got in pairs if want != got]
    assert not differences, source
