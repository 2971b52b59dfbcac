"""What the two sides together say of each function without a body."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from interp.analysis.code import callee_name, reachable_functions
from interp.check.verdict import Pair
from interp.ir import CallSite, Function, Module
from interp.machine.effects import WRITES, is_observable, permitted

_MATHS = """acos asin atan atan2 cbrt ceil copysign cos cosh exp exp10 exp2 expm1 fabs floor fmax
fmin fmod frexp hypot ldexp log log10 log1p log2 logb modf nearbyint pow remainder rint round
roundeven sin sincos sinh sqrt tan tanh trunc"""
_LIBRARY = """abs labs llabs atoi atol atoll bcopy bzero exit ffs ffsl ffsll fls flsl flsll fprintf
fputc fputs fwrite getchar isascii isdigit memccpy memchr mempcpy memrchr printf putc putchar puts
snprintf sprintf stpcpy stpncpy strcat strchr strcmp strcpy strcspn strdup strlcat strlcpy strncat
strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtod strtol strtoll strtoul strtoull
toascii vprintf vsnprintf vsprintf wcslen"""
# LLVM knows what these do and rewrites calls to them, while here they could do anything.
KNOWN_TO_LLVM = frozenset(
    [name + suffix for name in _MATHS.split() for suffix in ("", "f", "l")] + _LIBRARY.split()
)


class Callees:
    """A callee is known by its name. All indirect calls share the empty one."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair

    @cached_property
    def _sites(self) -> tuple[list[tuple[str, Module, CallSite]], ...]:
        pair = self.pair
        sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
        return tuple(list(_calls_without_body(*side)) for side in sides)

    def declaration(self, name: str) -> Function | None:
        """The source's is the truth, and whatever the target's adds is only a claim."""
        pair = self.pair
        return pair.source_module.functions.get(name) or pair.target_module.functions.get(name)

    def possible(self, name: str) -> frozenset[str]:
        """What its declaration allows."""
        declaration = self.declaration(name)
        effects = permitted(declaration.attributes if declaration else {})
        if declaration and effects.isdisjoint(WRITES) and not self._is_convergent(declaration):
            return effects - {"synchronises"}
        return effects

    def effects(self, name: str) -> frozenset[str]:
        """All that any call to it allows, so that both sides treat its calls in one way."""
        found = self._effects.get(name)
        # It may also be what an indirect call reaches.
        if not found or "" in self._effects:
            return self.possible(name)
        return frozenset().union(*found)

    def _is_convergent(self, callee: Function) -> bool:
        sites = (site for side in self._sites for name, _, site in side if name == callee.name)
        return "convergent" in callee.attributes or any("convergent" in s.attributes for s in sites)

    @cached_property
    def _effects(self) -> dict[str, list[frozenset[str]]]:
        found: dict[str, list[frozenset[str]]] = {}
        for name, _, site in (each for side in self._sites for each in side):
            found.setdefault(name, []).append(self.possible(name) & permitted(site.attributes))
        return found

    def doubt(self, kind: str) -> str:
        """Why a counterexample of this kind may be no fault of the transformation, if so."""
        source, target = (Counter(self._special_calls(side)) for side in self._sites)
        for name, *_ in (*(source - target), *(target - source)):
            return f"LLVM knows what @{name} does, and here it could do anything"
        for name, effects in self._effects.items():
            if kind == "call" and len(set(map(is_observable, effects))) > 1:
                return f"only some calls to @{name} have attributes that let them move"
        return ""

    def _special_calls(self, side: list[tuple[str, Module, CallSite]]) -> Iterator[tuple[str, ...]]:
        for name, module, site in side:
            callee = module.functions.get(name)
            is_checked = name.startswith("__") and name.endswith("_chk")
            if callee and (name in KNOWN_TO_LLVM or is_checked or "allockind" in callee.attributes):
                own = [each.attributes for each in callee.parameters]
                claims = callee.attributes, callee.result_attributes, own, site.argument_attributes
                yield name, repr(claims)


def _calls_without_body(module: Module, root: Function) -> Iterator[tuple[str, Module, CallSite]]:
    for function in reachable_functions(module, root):
        for instruction in function.instructions():
            callee = module.functions.get(callee_name(instruction))
            if instruction.call and not (callee and callee.blocks):
                yield callee.name if callee else "", module, instruction.call
