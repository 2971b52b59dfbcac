"""What the linker and other modules can see of a symbol, before and after."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from interp.analysis.annotations import Annotation, of_symbol
from interp.analysis.code import globals_in
from interp.analysis.linkage import (
    Symbol,
    is_declaration,
    is_discardable,
    is_exact,
    is_fixed,
    is_local,
    symbol_of,
)
from interp.analysis.offsets import place_of
from interp.analysis.usage import names_in
from interp.check.modules.matching import Matching
from interp.check.modules.variables import stands_alone
from interp.check.refinement.opaque import symbol_change
from interp.check.verdict import Counterexample, Difference
from interp.ir import Alias, Function, GlobalRef, GlobalVariable, Module, print_operand, spell
from interp.machine.statics import size_and_alignment
from semantics.langref import Section, Treatment
from semantics.types import PTR

# The linker has less freedom with the second.
_SAFE_LINKAGES = {("linkonce", "weak"), ("linkonce_odr", "weak_odr")}
_LONGEST_TEXT = 200


@dataclass(frozen=True, slots=True)
class SymbolChange:
    """One that is not certain to be a fault leaves the verdict unknown."""

    name: str
    what: str  # follows "the target", with {} for the name
    before: str = ""
    after: str = ""
    is_certain: bool = True

    @property
    def headline(self) -> str:
        return "the target " + self.what.replace("{}", f"@{spell(self.name)}")

    def counterexample(self) -> Counterexample:
        before, after = (
            text[:_LONGEST_TEXT] + "..." * (len(text) > _LONGEST_TEXT)
            for text in (self.before, self.after)
        )
        difference = Difference(f"@{spell(self.name)}", before, after)
        return Counterexample("symbol", self.headline, ("values",), differences=(difference,))


def changes_in(matching: Matching, names: Iterable[str]) -> list[SymbolChange]:
    """Of the source's symbols of these names. The certain ones come first."""
    found = [each for name in names for each in _changes(matching, name)]
    # Unnamed symbols are numbered afresh, so two of one number may be unrelated.
    found = [replace(e, is_certain=False) if e.name.isdigit() else e for e in found]
    return sorted(found, key=lambda each: not each.is_certain)


def calling_changes(
    before: Function, after: Function, matching: Matching
) -> Iterator[SymbolChange]:
    """For a definition whose callers stay as they are."""
    if before.signature != after.signature:
        if not matching.is_one_module:
            types = str(before.signature), str(after.signature)
            yield SymbolChange(after.name, "changes the type of {}", *types)
        return
    ours, theirs = _abi(before, matching.source.module), _abi(after, matching.target.module)
    if set(ours) != set(theirs):
        # A type or a numbered convention may be another spelling of the same.
        plain = [{(each.name, each.slot) for each in side} for side in (ours, theirs)]
        is_certain = plain[0] != plain[1] and not any(e.name[:2] == "cc" for e in ours + theirs)
        texts = [", ".join(map(str, side)) or "the default" for side in (ours, theirs)]
        yield SymbolChange(after.name, "changes how {} is called", texts[0], texts[1], is_certain)
    elif _copy_alignments(before) != _copy_alignments(after):
        yield SymbolChange(after.name, "realigns a byval argument of {}", is_certain=False)


def built_by_constructors(module: Module) -> list[str]:
    lists = [GlobalRef(PTR, name) for name in ["llvm.global_ctors"] if name in module.variables]
    return globals_in(module, lists)


def used_in(module: Module) -> set[str]:
    lists = map(module.variables.get, ("llvm.used", "llvm.compiler.used"))
    return {
        name for each in lists if each and each.initializer for name in names_in(each.initializer)
    }


def _abi(function: Function, module: Module) -> list[Annotation]:
    return [
        each
        for each in of_symbol(function, module)
        if each.treatment is Treatment.ABI and each.section is not Section.SYMBOL
    ]


def _copy_alignments(function: Function) -> list[object]:
    return [e.attributes.get("align") for e in function.parameters if "byval" in e.attributes]


def _changes(matching: Matching, name: str) -> Iterator[SymbolChange]:
    source, target = matching.source.module, matching.target.module
    before, after = symbol_of(source, name), symbol_of(target, name)
    if isinstance(before, GlobalVariable) and is_local(before):
        after = matching.counterpart(before)
    if before is None or name in source.unreadable or name in target.unreadable:
        return
    if name in used_in(source) and (after is None or after.name not in used_in(target)):
        yield SymbolChange(name, "lets the linker drop {}", "listed as used", "not listed")
    if after is None or is_declaration(after) and not is_declaration(before):
        yield from _lost(before, after)
        return
    if is_declaration(before) and not is_declaration(after):
        yield SymbolChange(name, "defines {}, which the source only declares", is_certain=False)
        return
    yield from _for_the_linker(before, after)
    is_only_called = isinstance(before, Function) and not before.blocks  # judged where it is
    if not is_only_called and (reason := symbol_change(before, source, after, target)):
        yield SymbolChange(name, f"{reason}, which is not modelled", is_certain=False)
    yield from _unnamed(before, after, matching)
    if isinstance(before, Alias) or isinstance(after, Alias):
        yield from _aliased(before, after, matching)
    elif type(before) is not type(after):
        yield SymbolChange(name, "makes {} another kind of symbol", is_certain=False)
    else:
        yield from _placed(before, after, source)
    if isinstance(before, GlobalVariable) and isinstance(after, GlobalVariable):
        yield from _stored(before, after, matching)


def _lost(before: Symbol, after: Symbol | None) -> Iterator[SymbolChange]:
    name = before.name
    if is_declaration(before) or before.linkage == "available_externally":
        return
    if not is_discardable(before):
        yield SymbolChange(
            name, "no longer defines {}, which other modules may use", "defined", "missing"
        )
    elif after is not None:
        what = "declares {}, which no other module need define"
        yield SymbolChange(name, what, "defined", "declared", is_local(before))


def _for_the_linker(before: Symbol, after: Symbol) -> Iterator[SymbolChange]:
    if is_local(before) and is_local(after):
        return
    ours, theirs = (each.linkage or "external" for each in (before, after))
    if ours != theirs and (ours, theirs) not in _SAFE_LINKAGES:
        # A copy of its own is as good, unless the address or the state has to be shared.
        is_certain = not (ours in ("linkonce_odr", "available_externally") and before.unnamed_addr)
        yield SymbolChange(before.name, "changes the linkage of {}", ours, theirs, is_certain)
    ours, theirs = (
        " ".join(word for word in each.qualifiers if word[:3] != "dso" and word != "default")
        for each in (before, after)
    )
    if ours != theirs:
        what = "changes who can link to {}"
        yield SymbolChange(before.name, what, ours or "default", theirs or "default")


def _unnamed(before: Symbol, after: Symbol, matching: Matching) -> Iterator[SymbolChange]:
    """Merging is tried on the constants that a function reaches. This is for all else."""
    ours, theirs = before.unnamed_addr, after.unnamed_addr
    if theirs in ("", ours) or ours == "unnamed_addr":
        return
    if isinstance(after, GlobalVariable) and not after.constant:
        return
    what = "lets {} share its address with an equal"
    if theirs == "unnamed_addr" and not is_local(before):
        yield SymbolChange(before.name, what, ours or "significant", theirs)
        return
    usages = matching.source.usages.of(before.name), matching.target.usages.of(after.name)
    if not ours and all(each.escapes or each.is_compared for each in usages):
        yield SymbolChange(before.name, f"{what}, though it uses the address", is_certain=False)


def _aliased(before: Symbol, after: Symbol, matching: Matching) -> Iterator[SymbolChange]:
    """Two function bodies are a pair of their own."""
    source, target = matching.source.module, matching.target.module
    if is_local(before) or body_of(source, before) and body_of(target, after):
        return
    ours, theirs = (
        f"{each.kind} {print_operand(each.target)}" if isinstance(each, Alias) else "itself"
        for each in (before, after)
    )
    places = [_aliasee(before, source), _aliasee(after, target)]
    if ours == theirs or places[0] and places[0] == places[1]:
        return
    objects = [place and source.variables.get(place[0]) for place in places]
    is_certain = all(e and is_exact(e) and not is_local(e) and not e.constant for e in objects)
    yield SymbolChange(before.name, "makes {} stand for something else", ours, theirs, is_certain)


def _aliasee(symbol: Symbol | None, module: Module) -> tuple[str, int] | None:
    if isinstance(symbol, Alias) and symbol.kind == "alias":
        return place_of(symbol.target, module.layout)
    return None


def body_of(module: Module, symbol: Symbol | None) -> Function | None:
    """The definition that it is, or is an alias of."""
    for _ in module.aliases:
        if (place := _aliasee(symbol, module)) and not place[1]:
            symbol = symbol_of(module, place[0])
    return symbol if isinstance(symbol, Function) and symbol.blocks else None


def _placed(
    before: Function | GlobalVariable, after: Function | GlobalVariable, module: Module
) -> Iterator[SymbolChange]:
    name, is_defined = before.name, not is_declaration(before)
    (size, align), (new_size, new_align) = (
        size_and_alignment(each, module.layout) for each in (before, after)
    )
    aligned = f"align {align}", f"align {new_align}"
    is_explicit = after.align is not None
    # A declaration keeps the source's alignment, so a function that relies on more is refuted.
    if new_align > align and is_explicit and is_defined and not is_exact(before):
        yield SymbolChange(name, "aligns {} more than its real definition need be", *aligned)
    elif new_align > align and is_explicit and is_defined and "section" in before.properties:
        yield SymbolChange(
            name, "aligns {} more, which changes the layout of its section", *aligned
        )
    if is_local(before):
        return
    if new_align < align and is_defined:
        what = "aligns {} less than other modules may assume"
        yield SymbolChange(name, what, *aligned, is_certain=before.align is not None)
    if size != new_size and (is_defined or new_size > size):
        sizes = f"{size} bytes", f"{new_size} bytes"
        yield SymbolChange(name, "changes the size of {}", *sizes, is_defined != (new_size > size))
    if before.space != after.space:
        spaces = f"addrspace({before.space})", f"addrspace({after.space})"
        yield SymbolChange(name, "moves {} to another address space", *spaces)


def _stored(
    before: GlobalVariable, after: GlobalVariable, matching: Matching
) -> Iterator[SymbolChange]:
    name, usages = before.name, matching.source.usages
    if bool(before.thread_local) != bool(after.thread_local):
        # Of a variable that never changes, no thread can tell whether it has its own.
        is_moot = usages.is_private(name) and not (usages.of(name).writes and usages.of(name).reads)
        texts = [each.thread_local or "one for all threads" for each in (before, after)]
        if not is_moot:
            what = "changes whether threads share {}"
            yield SymbolChange(name, what, texts[0], texts[1], not before.constant)
    if before.externally_initialized and not after.externally_initialized:
        what = "assumes that {} starts as its initialiser"
        yield SymbolChange(name, what, "externally_initialized", "not so")
    if after.constant and not before.constant and not is_local(before):
        yield SymbolChange(
            name, "makes {} constant, though others may write it", "global", "constant"
        )
    if is_local(before) and (is_fixed(before) or stands_alone(before, after, matching)):
        return  # Each side reads its own initialiser, if any.
    sides = matching.source, matching.target
    change = initialiser_change(before, after, matching)
    if change and not any(name in built_by_constructors(each.module) for each in sides):
        yield change


def initialiser_change(
    before: GlobalVariable, after: GlobalVariable, matching: Matching
) -> SymbolChange | None:
    if before.initializer is None or after.initializer is None:
        return None
    ours, theirs = matching.source.contents(before), matching.target.contents(after)
    assert ours is not None and theirs is not None
    if ours == theirs or (offset := ours.first_difference(theirs)) is None:
        return None
    source, target = matching.source.module, matching.target.module
    named = set(names_in(before.initializer)) ^ set(names_in(after.initializer))
    is_certain = ours.is_plain_at(offset) and theirs.is_plain_at(offset)
    is_certain &= all(_is_distinct(symbol_of(source, n), symbol_of(target, n)) for n in named)
    what = "starts {} with other bytes" + f", from offset {offset}" * bool(offset)
    return SymbolChange(
        before.name, what, _spelt(before, source), _spelt(after, target), is_certain
    )


def _is_distinct(*versions: Symbol | None) -> bool:
    """Whether a pointer to another symbol is sure to be another pointer."""
    if all(isinstance(e, GlobalVariable) and is_local(e) and is_fixed(e) for e in versions if e):
        return True  # They were compared by their contents.
    return all(
        e and not isinstance(e, Alias) and e.unnamed_addr != "unnamed_addr" for e in versions
    )


def _spelt(variable: GlobalVariable, module: Module) -> str:
    """Its initialiser, with those of the local constants that it points to."""
    assert variable.initializer is not None
    parts = [print_operand(variable.initializer)]
    for each in map(module.variables.get, dict.fromkeys(names_in(variable.initializer))):
        if each and each.initializer and is_local(each) and each.constant:
            parts.append(f"@{spell(each.name)} = {print_operand(each.initializer)}")
    return "; ".join(parts)
