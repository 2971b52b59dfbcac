"""Prints the table as the manual's page: `python -m semantics.langref.manual`."""

from __future__ import annotations

from semantics.langref import OTHERS, TABLE, Position, Row, Section

_HEAD = """\
# What is modelled

Each attribute, flag, ordering, bundle, metadata kind and linkage of LangRef is modelled, has no
meaning, or is opaque.

If the target changes or moves something opaque, or adds or drops it against its row, `check` does
not answer `holds`. Nor does it answer `refuted` on what an opaque name in the source touches. `run`
and `exec` say once that a name which touches the run is not checked.

A row holds on a definition, a declaration, a call site and a built-in (a call of an intrinsic)
alike, unless it says otherwise. "Must match" means that a change which other modules could see is
refuted. What stands on the declaration of an intrinsic has no meaning, since LLVM replaces it.

`python -m semantics.langref.manual` prints this page from the table in `semantics/langref/`.
`python -m benchmarks.langref_sweep` adds each name to a target and drops it from one, where it
matters and where it does not, and lists each verdict that is not the expected one.
"""


def page() -> str:
    lines = [_HEAD]
    for section, rows in TABLE.items():
        lines += [f"## {section.value}", "", "| name | state | meaning |", "|---|---|---|"]
        lines += [_line(section, row) for row in (*rows, OTHERS.get(section)) if row]
        lines.append("")
    return "\n".join(lines)


def _line(section: Section, row: Row) -> str:
    sigil = "!" * (section is Section.METADATA)
    names = " ".join(f"`{sigil}{name}`" for name in row.names)
    states = [row.treatment.value]
    for treatment in dict.fromkeys(map(row.at, Position)):
        if treatment is not row.treatment:
            places = ", ".join(each.value for each in Position if row.at(each) is treatment)
            states.append(f"{places}: {treatment.value}")
    meaning = row.meaning + (row.touches.value and f" Touches {row.touches.value}.")
    others = "any other" if TABLE[section] else "any"
    return f"| {names or others} | {'; '.join(states)} | {meaning} |"


if __name__ == "__main__":
    print(page(), end="")
