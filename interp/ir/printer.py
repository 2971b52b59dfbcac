"""Writes IR in the syntax of LLVM 22, with attribute groups spelled out where they are used."""

from __future__ import annotations

from collections.abc import Iterable

from interp.ir.literals import is_number, quote_text, spell
from interp.ir.nodes import (
    Alias,
    Function,
    GlobalVariable,
    Instruction,
    Keyword,
    Local,
    Module,
    Operand,
)
from interp.ir.print_instructions import InstructionPrinter, join
from semantics.types import VOID


def print_module(module: Module) -> str:
    return _ModulePrinter(module, _renumbering(_global_names(module))).module_text()


def print_function(function: Function, module: Module) -> str:
    """The function alone, without the types, globals and metadata that it names."""
    return _ModulePrinter(module, {}).function(function)


def print_instruction(instruction: Instruction) -> str:
    return InstructionPrinter().instruction(instruction)


def print_operand(operand: Operand, typed: bool = True) -> str:
    printer = InstructionPrinter()
    return printer.operand(operand) if typed else printer.value(operand)


def _global_names(module: Module) -> list[str]:
    return [item.name for items in _globals(module) for item in items]


def _globals(module: Module) -> list[Iterable[GlobalVariable | Alias | Function]]:
    return [module.variables.values(), module.aliases.values(), module.functions.values()]


def _local_names(function: Function) -> list[str | None]:
    """In the order of definition. None is a value that takes a number without showing it."""
    names: list[str | None] = [parameter.name or None for parameter in function.parameters]
    for block in function.blocks:
        names.append(block.name)
        names += [i.name for i in block.instructions if i.type is not VOID]
    return names


def _renumbering(names: Iterable[str | None]) -> dict[str, str]:
    """New numbers, if an edit has left the old ones in an order that LLVM refuses."""
    numbered = [name for name in names if name is None or is_number(name)]
    least = 0
    for name in numbered:
        if name is not None and int(name) < least:
            return {old: str(new) for new, old in enumerate(numbered) if old is not None}
        least = (least if name is None else int(name)) + 1
    return {}


class _ModulePrinter(InstructionPrinter):
    def __init__(self, module: Module, global_numbers: dict[str, str]) -> None:
        super().__init__(module.layout.program_space)
        self._module = module
        self._global_numbers = global_numbers
        self._locals: dict[str | None, str] = {}
        self._block_numbers: dict[str, dict[str, str]] = {}

    def local(self, name: str) -> str:
        return self._locals.get(name) or f"%{spell(name)}"

    def global_name(self, name: str) -> str:
        return f"@{self._global_numbers.get(name) or spell(name)}"

    def block_of(self, function: str, block: str) -> str:
        if function not in self._block_numbers and function in self._module.functions:
            names = _local_names(self._module.functions[function])
            self._block_numbers[function] = _renumbering(names)
        return f"%{spell(self._block_numbers.get(function, {}).get(block, block))}"

    def described(self, operand: Operand) -> Operand:
        """Debug info outlives a deleted value, as poison."""
        if isinstance(operand, Local) and operand.name not in self._locals:
            return Keyword(operand.type, "poison")
        return operand

    def module_text(self) -> str:
        module = self._module
        variables = [*map(self._variable, module.variables.values())]
        aliases = [*map(self._alias, module.aliases.values())]
        functions = [
            self.function(f).rstrip("\n") for f in module.functions.values() if not f.implicit
        ]
        metadata = [
            f"!{name} = !{{{', '.join(map(self.metadata, members))}}}"
            for name, members in module.named_metadata.items()
        ] + [f"!{name} = {self.metadata(node)}" for name, node in module.metadata.items()]
        types = (module.types | self.named_types).values()
        sections = [
            self._settings(),
            [f"{type} = type {type.body()}" for type in types],
            [f"${spell(name)} = comdat {kind}" for name, kind in module.comdats.items()],
            variables,
            aliases,
            *([text] for text in functions),
            metadata,
            module.summaries,
        ]
        return "\n".join("\n".join(lines) + "\n" for lines in sections if lines)

    def _settings(self) -> list[str]:
        module = self._module
        settings = {
            "source_filename": module.source_filename,
            "target datalayout": module.layout.text or None,
            "target triple": module.triple or None,
        }
        lines = [f"{k} = {quote_text(text)}" for k, text in settings.items() if text is not None]
        return lines + module.assembly

    def _global(self, item: GlobalVariable | Alias, linkage: str, rest: str) -> str:
        head = join(linkage, *item.qualifiers, item.thread_local, item.unnamed_addr, rest)
        parts = [head, *(word + text for word, text in item.properties.items())]
        if isinstance(item, GlobalVariable) and item.align is not None:
            parts.append(f"align {item.align}")
        parts += self.attachments(item.attachments)
        return f"{self.global_name(item.name)} = {', '.join(parts)}"

    def _variable(self, variable: GlobalVariable) -> str:
        value = variable.initializer
        linkage = variable.linkage or "external"
        rest = join(
            f"addrspace({variable.space})" if variable.space else "",
            "externally_initialized" * variable.externally_initialized,
            "constant" if variable.constant else "global",
            self.type(variable.value_type),
            self.value(value) if value else "",
        )
        text = self._global(variable, "" if value and linkage == "external" else linkage, rest)
        return join(text, self.attributes(variable.attributes))

    def _alias(self, alias: Alias) -> str:
        target = self.value(alias.target)
        # LLVM refuses a type in front of these, and needs one in front of the rest.
        if not target.startswith(("bitcast", "getelementptr", "addrspacecast", "inttoptr")):
            target = self.operand(alias.target)
        return self._global(
            alias, alias.linkage, f"{alias.kind} {self.type(alias.value_type)}, {target}"
        )

    def function(self, function: Function) -> str:
        names = _local_names(function)
        numbers = _renumbering(names)
        self._locals = {n: f"%{numbers.get(n) or spell(n)}" for n in names if n is not None}
        attachments = self.attachments((*function.metadata.items(), *function.repeated_metadata))
        if not function.blocks:
            return join("declare", *attachments, self._heading(function)) + "\n"
        lines = [join("define", self._heading(function), *attachments, "{")]
        for block in function.blocks:
            label = self.local(block.name)[1:]
            if block is not function.blocks[0]:
                lines.append(f"\n{label}:")
            elif label != self._implied_entry(function):
                lines.append(f"{label}:")
            for instruction in block.instructions:
                for record in instruction.debug_records:
                    lines.append(
                        f"    #{record.kind}({', '.join(map(self.metadata, record.arguments))})"
                    )
                lines.append(f"  {self.instruction(instruction)}")
        return "\n".join(lines) + "\n}\n"

    def _implied_entry(self, function: Function) -> str:
        number = 0
        for parameter in function.parameters:
            name = self.local(parameter.name)[1:] if parameter.name else str(number)
            number = int(name) + 1 if is_number(name) else number
        return str(number)

    def _heading(self, function: Function) -> str:
        parameters = [
            join(
                self.type(p.type),
                self.attributes(p.attributes, p.type),
                self.local(p.name) if p.name and (function.blocks or not is_number(p.name)) else "",
            )
            for p in function.parameters
        ] + ["..."] * function.variadic
        properties = {word: word + text for word, text in function.properties.items()}
        if function.align is not None:
            properties["align"] = f"align {function.align}"
        order = ("section", "partition", "comdat", "align", "prefalign", "gc")
        return join(
            function.linkage,
            *function.qualifiers,
            function.convention,
            self.attributes(function.result_attributes, function.result_type),
            self.type(function.result_type),
            f"{self.global_name(function.name)}({', '.join(parameters)})",
            function.unnamed_addr,
            self.space(function.space),
            self.attributes(function.attributes),
            *(properties.get(word, "") for word in order),
            *(
                f"{word} {self.operand(function.constants[word])}"
                for word in ("prefix", "prologue", "personality")
                if word in function.constants
            ),
        )
