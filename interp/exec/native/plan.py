"""What is known of one function: where its registers are in a frame, and how it has behaved."""

from __future__ import annotations

from collections import defaultdict
from ctypes import Array, c_bool
from dataclasses import dataclass
from functools import cached_property, lru_cache

from interp.analysis.code import Code, all_operands
from interp.exec.arena import WORD
from interp.exec.native.formats import Formats
from interp.exec.slots import FrameSlots
from interp.ir import Block, Instruction, Local, Operand
from interp.ir.flow import natural_loops, reverse_postorder
from semantics.layout import DataLayout
from semantics.types import PTR, VOID, ArrayType, FloatType, IntType, StructType, Type, VectorType

# The header of a native frame, by byte. IS_MET says whether the machine has a frame for it.
PARENT, CONTINUATION, POINT, DEPTH, IS_MET, SLOTS_END, LAST_SLOT, FRAME_HEADER = range(0, 64, WORD)
STACK_BYTES = 1 << 28  # each mask of a register is this much further on
ORIGINS = 3 * STACK_BYTES  # and its origins this much
MOST_LEAVES, MOST_BITS = 64, 128


@dataclass(frozen=True, slots=True)
class Field:
    """A leaf of a register. A pointer's provenance is in the word after its address."""

    type: Type
    width: int
    offset: int


@dataclass(slots=True, eq=False)
class Point:
    """Where the machine and native code may hand over: just before an instruction.

    Its cell holds the address of its code, and the number by which that code knows it.
    """

    plan: Plan
    block: Block
    index: int
    number: int
    cell: int
    has_code: bool = False
    live: frozenset[str] | None = None


class Plan:
    def __init__(self, code: Code, slots: FrameSlots, layout: DataLayout) -> None:
        self.code, self.function, self.slots, self.layout = code, code.function, slots, layout
        self.points: dict[tuple[Block, int], Point] = {}
        self.continuations: dict[Instruction, Point] = {}
        self.prologue: Point | None = None
        self._formats: dict[Instruction, Formats] = defaultdict(Formats)
        self._callees: dict[Instruction, Array[c_bool]] = {}
        self.calls = 0  # by the machine
        self.takes_calls = True  # from native code
        # The profile. Code is compiled for `shadows`, which catches up with `seen` now and then.
        self.ran: set[Instruction] = set()
        self.seen: dict[str, int] = {}
        self.shadows: dict[str, int] = {}
        self.is_stale = False
        self.masked_loads: set[str] = set()  # those that have met a byte that is not defined
        self.loads_wildcards = False
        self.meets_tracked = False  # it has run under a tracked parameter, or met a restricted tag
        self.slow: set[Instruction] = set()  # those that the machine always runs
        self.wanted: dict[Point, None] = {}
        self.heat = 0  # steps of the machine since it was last compiled
        self.compiled = self.optimised = 0  # how many instructions had run by then
        self.seconds = 0.0  # in its code that is not optimised

    def formats_of(self, call: Instruction) -> Formats:
        return self._formats[call]

    def callees_of(self, call: Instruction, last: int) -> Array[c_bool]:
        """By number, the functions that native code may call there, through a pointer."""
        if call not in self._callees:
            self._callees[call] = (c_bool * (last + 1))()
        return self._callees[call]

    @cached_property
    def definitions(self) -> dict[str, Instruction]:
        return {each.name: each for each in self.function.instructions() if each.name is not None}

    @cached_property
    def types(self) -> dict[str, Type]:
        types = {each.name: each.type for each in self.function.parameters}
        return types | {name: each.type for name, each in self.definitions.items()}

    @cached_property
    def homes(self) -> dict[str, Block]:
        homes = {each.name: self.function.blocks[0] for each in self.function.parameters}
        return homes | {i.name: b for b in self.function.blocks for i in b.instructions if i.name}

    @cached_property
    def has_rows(self) -> bool:
        """Whether it has stack slots that are in the table."""
        allocas = (each for each in self.function.instructions() if each.opcode == "alloca")
        has_copies = any("byval" in each.attributes for each in self.function.parameters)
        return has_copies or any(each.name not in self.slots.by_name for each in allocas)

    @cached_property
    def denormal_modes(self) -> str:
        return "".join(f"{k}={v}" for k, v in self.function.attributes.items() if "denormal" in k)

    @cached_property
    def unfit(self) -> list[str]:
        """The registers that only the machine can hold."""
        return [name for name in self.types if name not in self.fields]

    @cached_property
    def order(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(reverse_postorder(self.function))}

    @cached_property
    def headers(self) -> set[str]:
        """Every cycle goes through one of these blocks."""
        order, blocks = self.order, self.code.blocks
        return {to for at in order for to in blocks[at].terminator.labels if order[to] <= order[at]}

    @cached_property
    def loops(self) -> dict[str, set[str]]:
        return natural_loops(self.function)

    @cached_property
    def roots(self) -> dict[str, Operand]:
        """For the result of a getelementptr, the pointer whose provenance it shares."""
        roots: dict[str, Operand] = {}
        for name in self.order:
            for each in self.code.blocks[name].instructions:
                if each.opcode == "getelementptr" and each.type is PTR and each.name is not None:
                    base = each.operands[0]
                    roots[each.name] = roots.get(base.name, base) if type(base) is Local else base
        return roots

    @cached_property
    def fields(self) -> dict[str, tuple[Field, ...]]:
        """Of each register that native code can hold."""
        return self._frame[0]

    @cached_property
    def frame_size(self) -> int:
        return self._frame[1]

    @cached_property
    def _frame(self) -> tuple[dict[str, tuple[Field, ...]], int]:
        fields, end = {}, FRAME_HEADER
        for name, type in self.types.items():
            if (members := native_leaves(type)) is None:
                continue
            own = []
            for leaf in members:
                own.append(Field(leaf, width := self.layout.bits(leaf), end))
                is_double = width > 8 * WORD or leaf is PTR and name not in self.roots
                end += WORD * (1 + is_double) * (name not in self.slots.by_name)
            fields[name] = tuple(own)
        return fields, end

    @cached_property
    def last_uses(self) -> dict[str, float]:
        """The last index in its own block at which a register is needed, or inf if it is later."""
        homes = self.homes
        last: dict[str, float] = {}
        for block in self.function.blocks:
            for index, each in enumerate(block.instructions):
                for name in self._needs(each):
                    is_near = homes[name] is block and each.opcode != "phi"
                    last[name] = max(last.get(name, 0), index if is_near else float("inf"))
        return last

    def live_at(self, point: Point) -> frozenset[str]:
        """The registers that may still be used."""
        if point.live is None:
            block, live = point.block, set()
            for label in dict.fromkeys(block.terminator.labels):
                phis = phis_of(self.code.blocks[label])
                live |= self.code.live[label] - {each.name for each in phis}
                incoming = (each.operands[each.labels.index(block.name)] for each in phis)
                live.update(each.name for each in incoming if type(each) is Local)
            for each in reversed(block.instructions[point.index :]):
                live.discard(each.name or "")
                live.update(o.name for o in all_operands(each) if type(o) is Local)
            point.live = frozenset(live)
        return point.live

    def _needs(self, instruction: Instruction) -> list[str]:
        names = [each.name for each in all_operands(instruction) if type(each) is Local]
        roots = map(self.roots.get, names)
        return names + [each.name for each in roots if type(each) is Local]


@lru_cache(maxsize=1024)
def native_leaves(type: Type) -> list[Type] | None:
    """None if native code cannot hold a value of the type."""
    if type is PTR or isinstance(type, IntType | FloatType) and type.bits <= MOST_BITS:
        return [type]
    if isinstance(type, StructType):
        members = type.fields
    elif isinstance(type, ArrayType) or isinstance(type, VectorType) and not type.scalable:
        members = (type.element,) * min(type.count, MOST_LEAVES + 1)
    else:
        return [] if type is VOID else None
    found: list[Type] = []
    for member in members or ():
        if (own := native_leaves(member)) is None or len(found := found + own) > MOST_LEAVES:
            return None
    return found if len(members or ()) <= MOST_LEAVES else None


def phis_of(block: Block) -> list[Instruction]:
    count = next(at for at, each in enumerate(block.instructions) if each.opcode != "phi")
    return block.instructions[:count]
