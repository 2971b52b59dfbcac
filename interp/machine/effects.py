"""What a function's attributes let it do."""

from __future__ import annotations

from typing import Any

from interp.ir import Attributes

REGIONS = {"argmem": "arguments", "other": "elsewhere", "inaccessiblemem": "hidden"}
READS = frozenset(f"reads {region}" for region in REGIONS.values())
WRITES = frozenset(f"writes {region}" for region in REGIONS.values())
EVERYTHING = READS | WRITES | {"frees", "hangs", "unwinds", "returns", "synchronises"}
_FORBIDDEN_BY = {
    "nofree": "frees",
    "willreturn": "hangs",
    "nounwind": "unwinds",
    "noreturn": "returns",
    "nosync": "synchronises",
}


def permitted(attributes: Attributes) -> frozenset[str]:
    """The members of EVERYTHING that a function or a call with these attributes may do."""
    forbidden = {effect for name, effect in _FORBIDDEN_BY.items() if name in attributes}
    memory: Any = attributes.get("memory")
    if memory is not None:
        for location, region in REGIONS.items():
            # errno and a target's own locations count with the region that they were split from.
            modes = memory[location] + "".join(
                mode
                for other, mode in memory.items()
                if other not in REGIONS and (other == "errnomem") == (location == "other")
                if location != "argmem"
            )
            forbidden |= {f"{verb}s {region}" for verb in ("read", "write") if verb not in modes}
    if "speculatable" in attributes:
        forbidden |= {"hangs", "unwinds"}
    if {"writes arguments", "writes elsewhere"} <= forbidden:
        forbidden.add("frees")
    return EVERYTHING - forbidden


def permitted_through(attributes: Attributes) -> frozenset[str]:
    """Which of reads, writes, frees, keeps and returns a pointer parameter allows."""
    allowed = {"reads", "writes", "frees", "keeps", "returns"}
    if "readnone" in attributes or "writeonly" in attributes:
        allowed.discard("reads")
    if "readnone" in attributes or "readonly" in attributes:
        allowed -= {"writes", "frees"}
    if "nofree" in attributes:
        allowed.discard("frees")
    captures: Any = attributes.get("captures")
    if captures is not None:
        kept, returned = ({"provenance", "read_provenance"} & set(each) for each in captures)
        allowed -= set() if kept else {"keeps"} if returned else {"keeps", "returns"}
    return frozenset(allowed)


def is_observable(effects: frozenset[str]) -> bool:
    return bool(effects & (WRITES | {"hangs", "unwinds"})) or "returns" not in effects
