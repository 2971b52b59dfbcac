"""A module as data. Operands refer to registers, blocks and globals by name.

Names carry no sigil, quotes or escapes. An unnamed value's name is its number, so a name of
digits alone, as in `%"7"`, is the one kind that keeps its quotes.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from semantics.errors import InputError
from semantics.layout import DataLayout
from semantics.types import VOID, FunctionType, StructType, Type

# Attribute name -> its argument, None for a bare one such as `noundef`:
#   align, dereferenceable, dereferenceable_or_null: int      byval, sret, elementtype...: Type
#   range: (low, high), unsigned      nofpclass: the int mask of llvm.is.fpclass
#   initializes: ((low, high), ...)   allocsize: (index, index or None)
#   memory: {"argmem" | "inaccessiblemem" | "other" | ...: "none" | "read" | "write" | "readwrite"},
#       with those three keys always present
#   captures: (frozenset of components, frozenset of components through the return value)
#   "key"="value": under '"key"', a str       anything else: the text between its parentheses
# Groups (#0) are merged in, and old spellings (nocapture, argmemonly, ...) are upgraded.
Attributes = dict[str, object]


@dataclass(frozen=True, slots=True)
class Span:
    """Where something starts in its file, counted from 1. Line 0 means that it was generated."""

    line: int = 0
    column: int = 0


@dataclass(frozen=True, slots=True)
class Operand:
    type: Type


@dataclass(frozen=True, slots=True)
class Local(Operand):
    name: str


@dataclass(frozen=True, slots=True)
class GlobalRef(Operand):
    name: str


@dataclass(frozen=True, slots=True)
class Number(Operand):
    """An integer, byte or float constant, as its unsigned bit pattern."""

    bits: int


@dataclass(frozen=True, slots=True)
class Keyword(Operand):
    """`poison`, `undef`, `null`, `zeroinitializer` or `none`."""

    word: str


@dataclass(frozen=True, slots=True)
class Aggregate(Operand):
    """A vector, array or struct constant."""

    members: tuple[Operand, ...]


@dataclass(frozen=True, slots=True)
class Splat(Operand):
    member: Operand


@dataclass(frozen=True, slots=True)
class String(Operand):
    data: bytes


@dataclass(frozen=True, slots=True)
class Expression(Operand):
    """A constant expression: an unnamed instruction whose operands are constants."""

    instruction: Instruction


@dataclass(frozen=True, slots=True)
class BlockAddress(Operand):
    function: str
    block: str


@dataclass(frozen=True, slots=True)
class Verbatim(Operand):
    """An operand that is printed back but never run, such as inline assembly."""

    what: str
    text: str


@dataclass(frozen=True, slots=True)
class MetadataOperand(Operand):
    metadata: Metadata


@dataclass(frozen=True, slots=True)
class MetadataRef:
    """`!7`, a key of `Module.metadata`."""

    name: str


@dataclass(frozen=True, slots=True)
class MetadataTuple:
    members: tuple[Metadata, ...] = ()
    distinct: bool = False


@dataclass(frozen=True, slots=True)
class MetadataRecord:
    """A specialised node such as `!DILocation(line: 3)`. Positional fields have an empty key."""

    kind: str
    fields: tuple[tuple[str, Metadata], ...]
    distinct: bool = False


# bytes is a string, str is any other word or number as written, and None is `null`.
Metadata = MetadataRef | MetadataTuple | MetadataRecord | Operand | bytes | str | None


@dataclass(frozen=True, slots=True)
class DebugRecord:
    """`#dbg_value(...)` and its kin. The kind has no `#`."""

    kind: str
    arguments: tuple[Metadata, ...]


@dataclass(slots=True)
class CallSite:
    """What `call` and `invoke` have besides their arguments."""

    callee: Operand
    signature: FunctionType
    argument_attributes: list[Attributes]
    result_attributes: Attributes = field(default_factory=dict)
    attributes: Attributes = field(default_factory=dict)
    bundles: list[tuple[str, list[Operand]]] = field(default_factory=list)
    convention: str = ""


@dataclass(slots=True, eq=False)
class Instruction:
    """Operands and labels come in the order of the text.

    So `store` has (value, pointer); `phi` pairs operands with labels; `switch` has the condition
    and then the cases, beside the default label and then theirs; `alloca` has its count, if any;
    and a call has its arguments.
    """

    opcode: str
    type: Type = VOID
    operands: list[Operand] = field(default_factory=list)
    name: str | None = None
    # nsw, inbounds, volatile, atomic, weak, tail, ...; `fast` is spelled out as its seven flags.
    flags: frozenset[str] = frozenset()
    labels: list[str] = field(default_factory=list)
    predicate: str = ""  # of icmp and fcmp; the operation of atomicrmw
    element_type: Type | None = None  # of alloca and getelementptr
    indices: tuple[int, ...] = ()  # of extractvalue and insertvalue
    align: int | None = None  # None where the text gave none, so that the layout decides
    orderings: tuple[str, ...] = ()
    call: CallSite | None = None
    metadata: dict[str, Metadata] = field(default_factory=dict)  # keys have no `!`
    span: Span = Span()
    syncscope: str = ""  # empty for the whole system
    inrange: tuple[int, int] | None = None  # of a constant getelementptr
    clauses: tuple[str, ...] = ()  # of landingpad: `catch` or `filter` for each operand
    debug_records: tuple[DebugRecord, ...] = ()  # those that stand before it


@dataclass(slots=True, eq=False)
class Block:
    name: str
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]


@dataclass(slots=True)
class Parameter:
    type: Type
    name: str
    attributes: Attributes = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Function:
    """A definition, or a declaration if it has no blocks."""

    name: str
    result_type: Type
    parameters: list[Parameter]
    blocks: list[Block] = field(default_factory=list)
    variadic: bool = False
    attributes: Attributes = field(default_factory=dict)
    result_attributes: Attributes = field(default_factory=dict)
    linkage: str = ""
    convention: str = ""
    unnamed_addr: str = ""
    align: int | None = None
    space: int = 0
    metadata: dict[str, Metadata] = field(default_factory=dict)
    span: Span = Span()
    qualifiers: tuple[str, ...] = ()  # dso_local, visibility and DLL storage
    # section, comdat, gc, ... -> the text that follows the word
    properties: dict[str, str] = field(default_factory=dict)
    # prefix, prologue and personality
    constants: dict[str, Operand] = field(default_factory=dict)
    # Further attachments of a kind that `metadata` already has.
    repeated_metadata: tuple[tuple[str, Metadata], ...] = ()
    # An intrinsic that the text left undeclared, and whose calls may differ in signature.
    implicit: bool = False

    @property
    def signature(self) -> FunctionType:
        return FunctionType(self.result_type, tuple(p.type for p in self.parameters), self.variadic)

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions


def is_parsed(function: Function) -> bool:
    """False while the body of a lazily read function has not been used."""
    return isinstance(function.blocks, list)


@dataclass(slots=True, eq=False)
class GlobalVariable:
    name: str
    value_type: Type
    initializer: Operand | None = None
    constant: bool = False
    linkage: str = ""
    unnamed_addr: str = ""
    thread_local: str = ""
    externally_initialized: bool = False
    align: int | None = None
    space: int = 0
    span: Span = Span()
    qualifiers: tuple[str, ...] = ()
    properties: dict[str, str] = field(default_factory=dict)
    attributes: Attributes = field(default_factory=dict)
    attachments: tuple[tuple[str, Metadata], ...] = ()


@dataclass(slots=True, eq=False)
class Alias:
    name: str
    kind: str  # alias or ifunc
    value_type: Type
    target: Operand
    linkage: str = ""
    span: Span = Span()
    qualifiers: tuple[str, ...] = ()
    thread_local: str = ""
    unnamed_addr: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    attachments: tuple[tuple[str, Metadata], ...] = ()


@dataclass(frozen=True, slots=True)
class PassDump:
    """How a module came to be in a file of `opt`'s dumps."""

    passes: str  # those that ran since the snapshot before
    changed: tuple[str, ...] = ()  # the functions that differ from that snapshot's
    omitted: dict[str, str] = field(default_factory=dict)  # function -> what its dump lacks


@dataclass(slots=True, eq=False)
class Module:
    path: str = "<text>"
    text: str = ""
    layout: DataLayout = field(default_factory=DataLayout)
    triple: str = ""
    variables: dict[str, GlobalVariable] = field(default_factory=dict)
    aliases: dict[str, Alias] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    metadata: dict[str, Metadata] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    source_filename: str | None = None
    assembly: list[str] = field(default_factory=list)  # each `module asm`, as written
    types: dict[str, StructType] = field(default_factory=dict)  # by `StructType.name`
    comdats: dict[str, str] = field(default_factory=dict)  # name -> selection kind
    named_metadata: dict[str, tuple[Metadata, ...]] = field(default_factory=dict)
    summaries: list[str] = field(default_factory=list)  # ThinLTO's `^0 = ...`, as written
    # The functions that `salvage` left only declared, and the fault in each.
    unreadable: dict[str, InputError] = field(default_factory=dict)
    dump: PassDump | None = None  # if it is one snapshot of several in its `text`
    vscale: int = 0  # in a copy whose scalable vectors were made fixed: for which value
    history: tuple[Module, ...] = ()  # of the last snapshot: those before it

    def definitions(self) -> dict[str, Function]:
        """The functions that the text defines, readable or not."""
        return {n: f for n, f in self.functions.items() if f.blocks or n in self.unreadable}

    def resolve(self, metadata: Metadata) -> Metadata:
        return self.metadata.get(metadata.name) if isinstance(metadata, MetadataRef) else metadata
