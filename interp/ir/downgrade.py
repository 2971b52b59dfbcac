"""What `upgrade` respelled, in the form that an older LLVM reads. The meaning is the same."""

from __future__ import annotations

import re
from collections.abc import Callable

_STRING = r'"[^"]*"'
# A module in today's form, what marks that form, and the older one.
_RESPELLINGS: tuple[tuple[str, str, Callable[[re.Match[str]], str]], ...] = (
    ("declare void @f(ptr captures(none))", r"(?<= )captures\(none\)", lambda _: "nocapture"),
    (
        "declare void @llvm.lifetime.end.p0(ptr)\ndefine void @f() {\n  %s = alloca i8\n"
        "  call void @llvm.lifetime.end.p0(ptr %s)\n  ret void\n}",
        r"(^declare [^@\n]*)?@llvm\.lifetime\.(?:start|end)\.p\d+\(",
        lambda found: found[0] + ("i64, " if found[1] else "i64 -1, "),
    ),
)


def downgraded(text: str, reads: Callable[[str], bool]) -> str:
    """`text` is as we print it. `reads` is asked only about the forms that it has."""
    for probe, pattern, older in _RESPELLINGS:
        if re.search(pattern, text, re.MULTILINE) and not reads(probe):
            text = _outside_strings(pattern, older, text)
    return text


def _outside_strings(pattern: str, older: Callable[[re.Match[str]], str], text: str) -> str:
    return re.sub(
        f"{pattern}|{_STRING}",
        lambda found: found[0] if found[0][0] == '"' else older(found),
        text,
        flags=re.MULTILINE,
    )
