"""Reading past a function that is at fault, so that the others can still be used."""

from __future__ import annotations

from interp.ir.errors import Fault, ParseError
from interp.ir.literals import read_name
from interp.ir.nodes import Function, Module
from interp.ir.parse_module import ModuleParser
from interp.ir.verifier import faulty_functions
from semantics.types import VOID


class SalvagingParser(ModuleParser):
    """A function that is at fault is only declared, and its fault is in `Module.unreadable`."""

    def parse(self) -> Module:
        module = super().parse()
        for function, error in list(faulty_functions(module)):
            module.functions[function.name] = self._stand_in(function.name, error)
        return module

    def function(self) -> Function:
        start = self.at
        try:
            return super().function()
        except Fault as fault:
            error = self.error(fault.cause, self.at - 1)
        except ParseError as caught:
            error = caught
        names = (at for at in range(start, len(self.tokens)) if self.tokens[at][:1] == "@")
        name = next(names, None)
        if self.tokens[start] != "define" or name is None:
            raise error
        self.at, self.depth = self._after_body(name), 0
        return self._stand_in(read_name(self.tokens[name][1:]), error)

    def _after_body(self, name: int) -> int:
        """A `}` in the heading closes a type, and more follows on its line."""
        depth = 0
        for at in range(name, len(self.tokens)):
            token = self.tokens[at]
            depth += (token == "{") - (token == "}")
            is_named_here = token[:1] in "@!$" and self.tokens[at + 1] == "="
            if is_named_here or token in ("define", "declare", "attributes", ""):
                return at
            if token == "}" and depth <= 0 and self.span(at + 1).line > self.span(at).line:
                return at + 1
        raise AssertionError("the tokens end with an empty one")

    def _stand_in(self, name: str, error: ParseError) -> Function:
        self.module.unreadable[name] = error
        return Function(name, VOID, [], variadic=True, space=self.module.layout.program_space)
