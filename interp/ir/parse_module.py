"""Reads what stands at the top level of a module."""

from __future__ import annotations

from interp.ir import upgrade
from interp.ir.filtered import declare_missing_callees, drop_missing_metadata
from interp.ir.literals import is_number, spell
from interp.ir.nodes import (
    Alias,
    Attributes,
    Function,
    GlobalRef,
    GlobalVariable,
    Metadata,
    MetadataRef,
    Module,
)
from interp.ir.parse_functions import UNNAMED_ADDR, FunctionParser
from interp.ir.parse_metadata import is_metadata_name
from semantics.errors import InputError
from semantics.layout import DataLayout

_SELECTION_KINDS = ("any", "exactmatch", "largest", "nodeduplicate", "noduplicates", "samesize")
_THREAD_MODELS = ("localdynamic", "initialexec", "localexec")


class ModuleParser(FunctionParser):
    def __init__(self, text: str, module: Module, max_nesting: int, first_line: int = 1) -> None:
        """It adds to `module`, whose text `text` is, or is a part of."""
        super().__init__(text, module, module.path, max_nesting)
        self.first_line = first_line
        self._groups: dict[str, Attributes] = {}
        self._global_names: set[str] = set()

    def parse(self) -> Module:
        self.find_type_definitions()
        self.parse_entities()
        self.resolve(self.module)
        return self.module

    def parse_entities(self) -> None:
        while self.peek():
            self._entity()

    def missing_metadata(self, module: Module) -> set[str]:
        return {ref.name for ref in self.metadata_refs.values() if ref.name not in module.metadata}

    def resolve(self, module: Module) -> None:
        """Completes what was read with what may stand after it, and upgrades it."""
        lacks_groups = self._merge_groups()
        self._settle_ambiguous_calls()
        missing = self.missing_metadata(module)
        upgrade.upgrade_intrinsics(module, self.direct_calls)
        if missing:
            drop_missing_metadata(module, missing)
        if missing or lacks_groups:
            declare_missing_callees(module, self.direct_calls)
        if "metadata" in self.tokens:
            upgrade.drop_old_debug_info(module)
        for function in module.functions.values():
            if isinstance(align := function.attributes.pop("align", None), int):
                function.align = align

    def _entity(self) -> None:
        token, start = self.peek(), self.at
        if token in ("define", "declare"):
            self._add(self.function(), start)
        elif token[0] == "@":
            self._add(self._global(), start)
        elif token[0] == "!":
            self._metadata_definition()
        elif token[0] == "%":
            self.type_definition()
        elif token[0] == "$":
            self._comdat()
        elif token[0] == "^":
            self._summary()
        elif token == "attributes":
            self._attribute_group()
        elif token in ("uselistorder", "uselistorder_bb"):
            self.skip_use_list_order()
        else:
            self._setting()

    def _add(self, item: Function | GlobalVariable | Alias, start: int) -> None:
        if item.name in self._global_names:
            raise self.error(f"@{spell(item.name)} is defined twice", start)
        self._global_names.add(item.name)
        if isinstance(item, Function):
            self.module.functions[item.name] = item
        elif isinstance(item, Alias):
            self.module.aliases[item.name] = item
        else:
            self.module.variables[item.name] = item

    def _setting(self) -> None:
        word = self.expect_any(
            ("target", "source_filename", "module", "deplibs"),
            "a function, global or other definition",
        )
        if word == "module":
            self._assembly()
            return
        if word == "target":
            word = self.expect_any(("triple", "datalayout"), "`triple` or `datalayout`")
        self.expect("=")
        if word == "deplibs":
            self.skip_brackets("[")
        elif word == "triple":
            self.module.triple = self.string()
        elif word == "source_filename":
            self.module.source_filename = self.string()
        else:
            text = self.string()
            try:
                self.module.layout = DataLayout(text)
            except InputError as error:
                raise self.error(str(error), self.at - 1) from None

    def _assembly(self) -> None:
        """Since LLVM 23, one heading may name a processor and stand for several lines."""
        start = self.at - 1
        self.expect("asm")
        if self.peek() == "(":
            self.skip_brackets("(")
        self.string()
        while self.peek().startswith('"'):
            self.string()
        self.module.assembly.append(self.text_since(start))

    def _comdat(self) -> None:
        name = self.name("$")
        self.expect("=")
        self.expect("comdat")
        kind = self.expect_any(_SELECTION_KINDS, "a selection kind, such as `any`")
        self.module.comdats[name] = kind.replace("noduplicates", "nodeduplicate")

    def _summary(self) -> None:
        start = self.at
        self.at += 1
        self.expect("=")
        if self.take()[-1:] != ":":
            raise self.error("expected the kind of a summary, such as `gv:`", self.at - 1)
        if self.peek() == "(":
            self.skip_brackets("(")
        else:
            self.natural()
        self.module.summaries.append(self.text_since(start))

    def _attribute_group(self) -> None:
        self.at += 1
        name = self.name("#")
        self.expect("=")
        self.expect("{")
        if nested := self.function_attributes(self._groups.setdefault(name, {})):
            raise self.error("an attribute group cannot name another", nested[0])
        if not self.accept("}"):
            raise self.expected("a function attribute or `}`")

    def _metadata_definition(self) -> None:
        start = self.at
        if is_metadata_name(self.peek()):
            name = self.take()[1:]
            self.expect("=")
            self.expect("!")
            members = tuple([self.node() for _ in self.items("{", "}")])
            self.module.named_metadata[name] = self.module.named_metadata.get(name, ()) + members
            return
        name = self.name("!")
        if not is_number(name) or name in self.module.metadata:
            raise self.error(f"!{spell(name)} must be a number that is not yet defined", start)
        self.expect("=")
        node = self.module.metadata[name] = self.node()
        if isinstance(node, MetadataRef):
            raise self.error("expected a node, such as `!{}`", self.at - 1)

    def _global(self) -> GlobalVariable | Alias:
        span = self.span(self.at)
        name = self.name("@")
        self.expect("=")
        linkage, qualifiers, thread_local = self.linkage(), self.qualifiers(), self._thread_local()
        unnamed_addr = self.accept_any(UNNAMED_ADDR)
        item: GlobalVariable | Alias
        if self.peek() in ("alias", "ifunc"):
            item = self._alias(name)
        else:
            item = self._variable(name, linkage in ("external", "extern_weak"))
        item.span, item.qualifiers, item.thread_local = span, qualifiers, thread_local
        item.linkage = item.linkage or linkage
        item.unnamed_addr = item.unnamed_addr or unnamed_addr
        attachments: list[tuple[str, Metadata]] = []
        while self.accept(","):
            if isinstance(item, GlobalVariable) and self.accept("align"):
                item.align = self.alignment()
            elif self.peek()[:1] == "!":
                attachments.append(self.attachment())
            elif not self.property(item.properties):
                raise self.expected("a property of a global, such as `align` or `section`")
        item.attachments = tuple(attachments)
        if isinstance(item, GlobalVariable):
            self.group_uses.append((item.attributes, self.function_attributes(item.attributes)))
        return item

    def _thread_local(self) -> str:
        if not self.accept("thread_local"):
            return ""
        if not self.accept("("):
            return "thread_local"
        model = self.expect_any(_THREAD_MODELS, "a model of thread-local storage")
        self.expect(")")
        return f"thread_local({model})"

    def _variable(self, name: str, is_declaration: bool) -> GlobalVariable:
        space = self.address_space()
        unnamed_addr = self.accept_any(UNNAMED_ADDR)  # Its place until LLVM 3.5.
        external = self.accept("externally_initialized")
        constant = self.expect_any(("global", "constant"), "`global` or `constant`") == "constant"
        type = self.value_type()
        initializer = None if is_declaration else self.value(type)
        variable = GlobalVariable(name, type, initializer, constant, space=space)
        variable.unnamed_addr, variable.externally_initialized = unnamed_addr, external
        return variable

    def _alias(self, name: str) -> Alias:
        kind = self.take()
        linkage = self.linkage()  # Its place until LLVM 3.6.
        if self.starts_expression():
            target = self.expression()
            return Alias(name, kind, self.pointee or target.type, target, linkage)
        type = self.type()
        if not self.accept(","):
            return Alias(name, kind, self.pointee or type, self.value(type), linkage)
        aliasee = self.expression() if self.starts_expression() else self.operand()
        return Alias(name, kind, type, aliasee, linkage)

    def _merge_groups(self) -> bool:
        """Returns whether any group was missing."""
        missing: dict[str, int] = {}
        for attributes, indices in self.group_uses:
            for index in indices:
                name = self.tokens[index][1:].lstrip("0") or "0"
                if name not in self._groups:
                    missing.setdefault(name, index)
                attributes.update(self._groups.get(name, ()))
            upgrade.upgrade_function_attributes(attributes)
        if missing:
            names = ", ".join(f"#{name}" for name in list(missing)[:8]) + ", ..." * (
                len(missing) > 8
            )
            message = f"attribute groups that are not defined count as empty: {names}"
            self.warn(message, min(missing.values()))
        return bool(missing)

    def _settle_ambiguous_calls(self) -> None:
        for call, modern in self.ambiguous_calls:
            assert call.call is not None
            callee = call.call.callee
            known = (
                self.module.functions.get(callee.name) if isinstance(callee, GlobalRef) else None
            )
            if known.signature is modern if known else self.saw_explicit_pointee:
                call.call.signature, call.type = modern, modern.result
