"""One table of LangRef's names: each is modelled, has no meaning, or is opaque."""

from __future__ import annotations

from enum import Enum

from semantics.langref import attributes, instructions, symbols
from semantics.langref.rows import (
    ABI,
    KEPT,
    NO_MEANING,
    Position,
    Row,
    Touches,
    Treatment,
)

__all__ = ["OTHERS", "TABLE", "Position", "Row", "Section", "Touches", "Treatment", "row_of"]


class Section(Enum):
    """The same name may stand in several. The value is the manual's heading."""

    PARAMETER = "Parameter and result attributes"
    FUNCTION = "Function attributes"
    CONVENTION = "Calling conventions"
    FLAG = "Flags and markers"
    ORDERING = "Orderings"
    BUNDLE = "Operand bundles"
    METADATA = "Metadata"
    LOOP = "Loop properties"
    LINKAGE = "Linkage"
    SYMBOL = "Properties of globals"
    MODULE = "Properties of modules"


TABLE: dict[Section, tuple[Row, ...]] = {
    Section.PARAMETER: attributes.PARAMETER_ATTRIBUTES,
    Section.FUNCTION: attributes.FUNCTION_ATTRIBUTES,
    Section.CONVENTION: (),
    Section.FLAG: instructions.FLAGS,
    Section.ORDERING: instructions.ORDERINGS,
    Section.BUNDLE: instructions.BUNDLES,
    Section.METADATA: instructions.METADATA,
    Section.LOOP: instructions.LOOP_PROPERTIES,
    Section.LINKAGE: symbols.LINKAGES,
    Section.SYMBOL: symbols.SYMBOL_PROPERTIES,
    Section.MODULE: symbols.MODULE_PROPERTIES,
}

_STRING = Row("", NO_MEANING, "A string attribute is for the code generator.")
_DROPPED = Row("", NO_MEANING, "LLVM itself may drop it.")
_UNKNOWN = Row("", KEPT, "LangRef does not have it.", Touches.PATH)

# For the sections in which IR may use names of its own.
OTHERS: dict[Section, Row] = {
    Section.PARAMETER: _STRING,
    Section.FUNCTION: _STRING,
    Section.CONVENTION: Row("", ABI, "UB if the call and the callee differ.", builtin=NO_MEANING),
    Section.BUNDLE: Row("", KEPT, "Making the call is unsupported."),
    Section.METADATA: _DROPPED,
    Section.LOOP: _DROPPED,
    Section.MODULE: _DROPPED,
}

_ROWS = {
    (section, name): row for section, rows in TABLE.items() for row in rows for name in row.names
}


def row_of(section: Section, name: str) -> Row:
    """A name without a row is opaque, unless its section is open to it."""
    if (row := _ROWS.get((section, name))) is not None:
        return row
    other = OTHERS.get(section, _UNKNOWN)
    return _UNKNOWN if other is _STRING and not name.startswith('"') else other
