"""What a run may cost, and the machine that it runs on."""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir import DEFAULT_MAX_NESTING, Module
from semantics.errors import InputError

TARGETS = ("flat", "gpu", "cheri")
PROVENANCE_MODES = ("strict", "wildcard")
MOST_THREADS = 32


@dataclass(frozen=True, slots=True)
class Limits:
    steps: int = 2_000_000
    depth: int = 100_000
    memory: int = 1 << 30  # bytes of live allocations, as the program counts them
    width: int = 1 << 16  # bits of one integer
    nesting: int = DEFAULT_MAX_NESTING  # levels of a type, a constant or metadata
    term_size: int = 100_000
    seconds: float = 20.0  # for running, and again for each question about the result


@dataclass(frozen=True, slots=True)
class Settings:
    """`target`, `threads` and `vscale` follow from the module where they are None."""

    target: str | None = None
    threads: int | None = None
    provenance: str = "strict"
    limits: Limits = Limits()
    vscale: int | None = None

    def __post_init__(self) -> None:
        if self.target not in (None, *TARGETS):
            raise InputError(f"unknown target {self.target!r}: use {', '.join(TARGETS)}")
        if self.provenance not in PROVENANCE_MODES:
            raise InputError(f"provenance is strict or wildcard, not {self.provenance!r}")
        if self.threads is not None and not 1 <= self.threads <= MOST_THREADS:
            raise InputError(f"the number of threads is from 1 to {MOST_THREADS}")
        if self.vscale is not None and (self.vscale < 1 or self.vscale.bit_count() != 1):
            raise InputError(f"vscale is a power of two, not {self.vscale}")

    def target_for(self, module: Module) -> str:
        if self.target is not None:
            return self.target
        if module.triple.startswith(("nvptx", "amdgcn")):
            return "gpu"
        is_cheri = any(word in module.triple for word in ("cheri", "purecap", "morello"))
        has_capabilities = any(word in module.layout.text for word in ("pe200", "pf200"))
        return "cheri" if is_cheri or has_capabilities else "flat"
