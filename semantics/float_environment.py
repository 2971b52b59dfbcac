"""What float operations depend on besides their operands: the target's NaNs, and denormal modes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from semantics.errors import Unsupported
from semantics.terms import Term, const

MODE_BITS = 2
# Bit 0 says that subnormals count as zero, and bit 1 that the zero is positive.
IEEE, PRESERVE_SIGN, POSITIVE_ZERO = (const(MODE_BITS, mode) for mode in (0, 1, 3))
_MODES = {"ieee": IEEE, "preservesign": PRESERVE_SIGN, "positivezero": POSITIVE_ZERO}


@dataclass(frozen=True, slots=True, eq=False)
class DenormalMode:
    output: Term = IEEE
    input: Term = IEEE


DEFAULT_MODE = DenormalMode()


@dataclass(frozen=True, slots=True)
class FloatEnvironment:
    """`extra_payloads` names the architecture, if LangRef gives its NaNs more payloads."""

    extra_payloads: str = ""
    denormals: DenormalMode = DEFAULT_MODE
    f32_denormals: DenormalMode = DEFAULT_MODE


DEFAULT_ENVIRONMENT = FloatEnvironment()


def float_environment(
    triple: str, attributes: Mapping[str, object], dynamic: Callable[[], DenormalMode]
) -> FloatEnvironment:
    """That of a function. `dynamic` gives the state in which the program has left the hardware."""
    general, _, f32 = str(attributes.get("denormal_fpenv") or "").partition("float:")
    general = general or str(attributes.get('"denormal-fp-math"') or "")
    f32 = f32 or str(attributes.get('"denormal-fp-math-f32"') or "")
    extra = next((name for name in ("wasm", "sparc") if triple.startswith(name)), "")
    return FloatEnvironment(extra, _mode(general, dynamic), _mode(f32 or general, dynamic))


def _mode(text: str, dynamic: Callable[[], DenormalMode]) -> DenormalMode:
    words = re.findall(r"\w+", text.replace("-", ""))
    if not words:
        return DEFAULT_MODE
    if len(words) > 2 or not set(words) <= {*_MODES, "dynamic"}:
        raise Unsupported(f"the denormal mode {text}")
    ambient = dynamic() if "dynamic" in words else DEFAULT_MODE
    return DenormalMode(_MODES.get(words[0], ambient.output), _MODES.get(words[-1], ambient.input))
