"""Loops that became `memset` or `memmove`. The verdicts are model-labelled."""

import pytest

from tests.check.loops.test_induction import AT, SOON, is_proved, loop

COUNT = "%some = call i8 @llvm.umax.i8(i8 %n, i8 1)\n%count = zext i8 %some to i64\n"
FILL = loop(AT + "store i8 7, ptr %at")
MEMSET = COUNT + "call void @llvm.memset.p0.i64(ptr %a, i8 7, i64 %count, i1 false)\n"
NEXT = AT + "%next = getelementptr inbounds i8, ptr %at, i64 1\n"
UP, DOWN = (
    loop(NEXT + f"%v = load i8, ptr {one}\nstore i8 %v, ptr {other}")
    for one, other in (("%at", "%next"), ("%next", "%at"))
)


def moved(to, origin, function="memmove"):
    call = f"call void @llvm.{function}.p0.p0.i64(ptr {to}, ptr {origin}, i64 %count, i1 false)"
    return f"{COUNT}%b = getelementptr i8, ptr %a, i64 1\n{call}\nret i8 0"


RIGHT = {
    "memset": (FILL, MEMSET + "ret i8 0"),
    "memset before a loop that is left": (FILL, loop("", MEMSET)),
    "memmove": (DOWN, moved("%a", "%b")),
}
WRONG = {
    "a byte too few": (FILL, MEMSET.replace("umax.i8(i8 %n, i8 1", "umin.i8(i8 %n, i8 254")),
    "another byte, late": (
        loop(
            AT
            + "%late = icmp eq i8 %i, 200\n%v = select i1 %late, i8 0, i8 7\nstore i8 %v, ptr %at"
        ),
        MEMSET,
    ),
    "a loop that reads what it wrote": (UP, moved("%b", "%a")),
    "memcpy of ranges that overlap": (DOWN, moved("%a", "%b", "memcpy")),
}


@pytest.mark.parametrize("name", RIGHT)
def test_an_idiom_is_proved(name):
    assert is_proved(*RIGHT[name])


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_idiom_is_not(name):
    source, target = WRONG[name]
    target += "ret i8 0" * ("ret" not in target)
    assert not is_proved(source, target, seconds=SOON / 3)
