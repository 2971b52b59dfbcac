"""What `run` and `compare` answer, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field

from interp.ir import print_instruction, spell
from interp.machine.outcome import Site


@dataclass(frozen=True, slots=True)
class Location:
    """An instruction, or a function's entry. `line` is 0 in generated code."""

    function: str
    line: int
    text: str

    @classmethod
    def of(cls, site: Site) -> Location:
        name = site.function.name
        if site.instruction is None:
            return cls(name, site.line, f"define @{spell(name)}")
        text = print_instruction(site.instruction).partition(", !dbg ")[0]
        return cls(name, site.line, " ".join(part.strip() for part in text.split("\n")))


@dataclass(frozen=True, slots=True)
class Cause:
    """One link of the chain that led to a result. `reason` may be empty."""

    location: Location
    reason: str = ""


@dataclass(frozen=True, slots=True)
class MemoryDump:
    """A buffer or a global. `tokens` has one entry a byte from `start` on, and may stop short."""

    name: str
    size: int
    start: int
    tokens: tuple[str, ...]
    text: str  # the tokens as they would be typed
    freed: str = ""  # "freed", or "maybe freed" if only some executions free it


@dataclass(frozen=True, slots=True)
class Involved:
    """The allocation that an undefined access was to."""

    kind: str
    name: str
    size: int
    offset: int
    count: int
    contents: MemoryDump | None
    made_at: Location | None
    ended_at: Location | None


@dataclass(frozen=True, slots=True)
class Traced:
    """One executed instruction. `value` is empty if it has none and wrote nothing."""

    location: Location
    depth: int
    thread: int
    value: str


@dataclass(slots=True)
class RunResult:
    """Every execution of one call under one model.

    `kind` is the first that applies of unsupported, ub, limit, poison, partly-poison, undef,
    arbitrary and value. The first three come with `reason` and `stack`, innermost call first. The
    others come with `memory`, and with `values`, `kinds` and `alternatives` for each thread.
    """

    path: str
    function: str
    model: str
    target: str
    kind: str = "value"
    values: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    alternatives: tuple[tuple[str, ...], ...] = ()  # all that an undecided number may be, if few
    memory: tuple[MemoryDump, ...] = ()
    reason: str = ""
    stack: tuple[Location, ...] = ()
    depth: int = 0  # of the whole stack, of which `stack` may hold only the innermost calls
    involved: Involved | None = None
    causes: tuple[Cause, ...] = ()
    trace: tuple[Traced, ...] = ()
    notes: list[str] = field(default_factory=list)
    steps: int = 0
    warnings: tuple[str, ...] = ()  # from reading the IR

    @property
    def value(self) -> str | None:
        """As LLVM prints it, if the kind is `value`. Threads that differ are joined by ` | `."""
        if self.kind != "value":
            return None
        return self.values[0] if len(set(self.values)) == 1 else " | ".join(self.values)
