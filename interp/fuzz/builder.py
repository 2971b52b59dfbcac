"""Writes one function as text, adding arguments and stack slots as they are wanted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from interp.fuzz.randomness import RandomSource

INTEGERS = {1: "i8", 2: "i16", 4: "i32", 8: "i64"}
SIZES = {type: size for size, type in INTEGERS.items()} | {"ptr": 8, "float": 4, "i1": 1}
SIZES |= {"<2 x i8>": 2, "<4 x i8>": 4, "<2 x i16>": 4, "<8 x i8>": 8, "<2 x i32>": 8}
SIZES |= {"b16": 2, "b32": 4, "b64": 8}
LAYOUT = "e-i64:64-n8:16:32:64"
ANYWHERE = ("plain", "plain", "stack", "stack", "known", "global")

# Each further pointer multiplies the ways in which the arguments can alias.
_MOST_POINTERS = 2
_MOST_SCALARS = 4
_DECLARATIONS = {
    "memcpy": "@llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)",
    "memmove": "@llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)",
    "memset": "@llvm.memset.p0.i64(ptr, i8, i64, i1)",
    "lifetime.start": "@llvm.lifetime.start.p0(ptr)",
    "lifetime.end": "@llvm.lifetime.end.p0(ptr)",
}


@dataclass(frozen=True, slots=True)
class Value:
    type: str
    text: str
    is_defined: bool = False  # certain to be neither undef nor poison

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


@dataclass(frozen=True, slots=True)
class MemoryObject:
    """Memory. Of a `plain` argument nothing is known; a `known` one is dereferenceable."""

    kind: str
    pointer: str
    size: int
    align: int


@dataclass(frozen=True, slots=True)
class Address:
    region: MemoryObject
    offset: int
    pointer: str

    @property
    def align(self) -> int:
        return min(self.region.align, self.offset & -self.offset or self.region.align)


class ProgramBuilder:
    """`proposals` allows what released LLVM lacks: the byte type, and new load metadata."""

    def __init__(self, rng: RandomSource, proposals: bool) -> None:
        self.rng = rng
        self.proposals = proposals
        self.block = "entry"
        self.regions: list[MemoryObject] = []
        self._owns: bool | None = None  # whether known arguments are `noalias writable`
        self._parameters: list[str] = []
        self._arguments: list[Value] = []
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._globals: dict[str, None] = {}
        self._values: list[Value] = []
        self._unused: list[Value] = []
        self._addresses: dict[tuple[MemoryObject, int], Address] = {}
        self._unread: dict[MemoryObject, tuple[int, int]] = {}
        self._count = 0

    def name(self, hint: str) -> str:
        self._count += 1
        return f"{hint}{self._count}"

    def line(self, text: str) -> None:
        self._lines.append(f"  {text}")

    def label(self, name: str) -> None:
        self._lines.append(f"{name}:")
        self.block = name

    def emit(self, type: str, text: str, *used: Value, is_defined: bool = False) -> Value:
        """A register, which reaches the function's result unless something uses it."""
        value = Value(type, f"%{self.name('v')}", is_defined)
        self.line(f"{value.text} = {text}")
        self.use(*used)
        self._values.append(value)
        self._unused.append(value)
        return value

    def use(self, *values: Value) -> None:
        self._unused = [value for value in self._unused if value not in values]

    def call(self, intrinsic: str, arguments: str) -> None:
        signature = _DECLARATIONS[intrinsic]
        self._globals[f"declare void {signature}"] = None
        self.line(f"call void {signature.partition('(')[0]}({arguments})")

    def integer_type(self, most: int = 8) -> str:
        return INTEGERS[self.rng.pick([size for size in (4, 2, 1, 4, 2, 8) if size <= most])]

    def any_type(self, most: int = 8) -> str:
        if not self.rng.chance(25):
            return self.integer_type(most)
        known = [type for type, size in SIZES.items() if size <= most]
        return self.rng.pick([type for type in known if self.proposals or type[0] != "b"])

    def constant(self, type: str) -> Value:
        if type == "i1":
            return Value(type, self.rng.pick(("false", "true")), True)
        if type[0] != "i":
            return Value(type, "null" if type == "ptr" else "zeroinitializer", True)
        half = 1 << 8 * SIZES[type] - 1
        number = self.rng.pick((0, 1, -1, 2, 3, 7, 42, 127, -16, half - 1, -half))
        return Value(type, str(number), True)

    def argument(self, type: str, is_defined: bool) -> Value:
        if type == "ptr":
            return Value(type, self.region(1, ("plain", "global")).pointer)
        fitting = [v for v in self._arguments if v.type == type and v.is_defined >= is_defined]
        if len(self._arguments) >= _MOST_SCALARS or fitting and self.rng.chance(40):
            return self.rng.pick(fitting) if fitting else self.constant(type)
        value = Value(type, f"%{self.name('c' if type == 'i1' else 'x')}", is_defined)
        self._parameters.append(f"{type}{' noundef' * is_defined} {value.text}")
        self._arguments.append(value)
        return value

    def variable(self, type: str) -> Value:
        fitting = [value for value in reversed(self._values) if value.type == type]
        if fitting and self.rng.chance(70):
            return self.rng.pick(fitting)
        return self.argument(type, self.rng.chance(35))

    def value(self, type: str) -> Value:
        if type[0] == "b" or not self.rng.chance(25):
            return self.variable(type)
        if self.rng.chance(10):
            return Value(type, self.rng.pick(("undef", "poison")))
        return self.constant(type)

    def condition(self) -> Value:
        """One that it is not UB to branch on, nearly always."""
        if not self.rng.chance(25):
            return self.argument("i1", is_defined=True)
        left = self.variable(self.integer_type())
        if not left.is_defined and not self.rng.chance(15):
            left = self.emit(left.type, f"freeze {left}", left, is_defined=True)
        predicate = self.rng.pick(("eq", "ne", "ult", "sgt"))
        test = self.emit("i1", f"icmp {predicate} {left}, {self.constant(left.type).text}", left)
        self.use(test)
        return test

    def region(
        self, size: int, kinds: Sequence[str] = ANYWHERE, *, new: bool = False
    ) -> MemoryObject:
        kind = self.rng.pick(kinds)
        fitting = [r for r in self.regions if r.kind == kind and r.size >= size]
        is_full = sum(r.kind != "stack" for r in self.regions) >= _MOST_POINTERS
        if kind != "stack" and is_full:
            return self.rng.pick(fitting) if fitting else self.region(size, ("stack",), new=new)
        if fitting and not new and self.rng.chance(60):
            return self.rng.pick(fitting)
        size = self.rng.pick([whole for whole in (4, 8, 16) if whole >= size][:2])
        if kind == "stack":
            return self.slot(self.rng.pick((f"[{size} x i8]", f"i{8 * size}")), size)
        align = min(size, 8)
        region = MemoryObject(
            kind, f"@g{size}" if kind == "global" else f"%{self.name('p')}", size, align
        )
        if kind == "global":
            self._globals[f"@g{size} = external global [{size} x i8], align {align}"] = None
        else:
            attributes = f"{self._ownership()}dereferenceable({size}) align {align} "
            self._parameters.append(f"ptr {attributes * (kind == 'known')}{region.pointer}")
        self.regions.append(region)
        return region

    def own(self, size: int) -> MemoryObject:
        """Memory that a compiler may write at will."""
        if self._owns is None:
            self._owns = True
        return self.region(size, ("known", "known", "known", "stack") if self._owns else ("stack",))

    def _ownership(self) -> str:
        if self._owns is None:
            self._owns = self.rng.chance(50)
        return "noalias writable " * self._owns

    def slot(self, type: str, size: int) -> MemoryObject:
        region = MemoryObject("stack", f"%{self.name('s')}", size, min(size & -size, 8))
        self._slots.append(f"  {region.pointer} = alloca {type}, align {region.align}")
        self.regions.append(region)
        return region

    def at(self, region: MemoryObject, offset: int) -> Address:
        if offset and (region, offset) not in self._addresses:
            pointer = f"%{self.name('a')}"
            flags = self.rng.pick(("", "inbounds ", "inbounds nuw "))
            self.line(f"{pointer} = getelementptr {flags}i8, ptr {region.pointer}, i64 {offset}")
            self._addresses[region, offset] = Address(region, offset, pointer)
        return self._addresses[region, offset] if offset else Address(region, 0, region.pointer)

    def within(self, region: MemoryObject, size: int) -> Address:
        """Mostly the start; else an aligned offset; now and then any."""
        if not self.rng.chance(35):
            return self.at(region, 0)
        step = 1 if self.rng.chance(15) else size & -size
        return self.at(region, self.rng.pick(range(0, region.size - size + 1, step)))

    def address(self, size: int, kinds: Sequence[str] = ANYWHERE) -> Address:
        return self.within(self.region(size, kinds), size)

    def load(self, type: str, address: Address, metadata: str | None = None) -> Value:
        self._unread.pop(address.region, None)
        metadata = self._metadata(type, address) if metadata is None else metadata
        align = min(address.align, SIZES.get(type, 1))
        return self.emit(type, f"load {type}, ptr {address.pointer}, align {align}{metadata}")

    def _metadata(self, type: str, address: Address) -> str:
        if type[0] == "b" or not self.rng.chance(20):
            return ""
        metadata = ["noundef !{}"] * 2 * (address.region.kind != "stack")
        if type == "ptr":
            metadata += ["nonnull !{}", "align !{i64 2}"]
        elif type in INTEGERS.values():
            metadata.append(f"range !{{{type} 0, {type} {self.rng.pick((2, 100, -1))}}}")
        metadata += ["freeze_bits !{}", "uninit_is_poison !{}"] * self.proposals
        return f", !{self.rng.pick(metadata)}" if metadata else ""

    def store(self, value: Value, address: Address) -> None:
        size = SIZES.get(value.type, 1)
        self.line(f"store {value}, ptr {address.pointer}, align {min(address.align, size)}")
        self.use(value)
        self.wrote(address, size)

    def wrote(self, address: Address, size: int) -> None:
        if address.region.kind == "stack":
            self._unread[address.region] = (address.offset, size)

    def copy(self, to: Address, source: Address, size: int) -> None:
        self._unread.pop(source.region, None)
        may_overlap = to.region == source.region or self.rng.chance(10)
        is_aligned = self.rng.chance(50)
        ends = (f"ptr {f'align {end.align} ' * is_aligned}{end.pointer}" for end in (to, source))
        self.call(
            "memmove" if may_overlap else "memcpy", f"{', '.join(ends)}, i64 {size}, i1 false"
        )
        self.wrote(to, size)

    def nested(self, label: str, body: Callable[[], object]) -> Value | None:
        """Writes a block whose registers are out of scope afterwards. Gives its last unused one."""
        values, addresses, unused = list(self._values), dict(self._addresses), list(self._unused)
        self.label(label)
        body()
        made = [value for value in self._unused if value not in unused]
        self._unused = [value for value in self._unused if value in unused]
        self._values, self._addresses = values, addresses
        return made[-1] if made else None

    def finish(self) -> str:
        """Reads back what the stack holds, and returns all that nothing has used."""
        for region, (offset, size) in list(self._unread.items()):
            widest = max(whole for whole in INTEGERS if whole <= region.size - offset)
            is_exact = size in INTEGERS and self.rng.chance(50)
            self.load(INTEGERS[size if is_exact else widest], self.at(region, offset), "")
        results = self._unused
        result = results[0] if len(results) == 1 else self._gather(results[-3:])
        self.line(f"ret {result}")
        heading = f"define {result.type} @src({', '.join(self._parameters)}) {{"
        layout = f'target datalayout = "{LAYOUT}"'
        lines = (layout, *self._globals, heading, "entry:", *self._slots, *self._lines, "}")
        return "\n".join(lines) + "\n"

    def _gather(self, results: list[Value]) -> Value:
        if not results:
            return Value("void", "")
        whole = Value(f"{{ {', '.join(value.type for value in results)} }}", "poison")
        for index, value in enumerate(results):
            whole = self.emit(whole.type, f"insertvalue {whole}, {value}, {index}")
        return whole
