"""One call, with the attributes of both its call site and its callee."""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir import Attributes, CallSite, Function, GlobalRef, Instruction, Local, Operand
from semantics.types import PTR, Type
from semantics.values import Scalar, Value


@dataclass(frozen=True, slots=True)
class Call:
    """`callee` is None if only its address is known, or if it is inline assembly."""

    instruction: Instruction
    site: CallSite
    callee: Function | None
    arguments: list[Value]
    address: Scalar | None = None

    @classmethod
    def from_outside(cls, function: Function, arguments: list[Value]) -> Call:
        """The call that starts a run, which has no attributes of its own."""
        operands: list[Operand] = [Local(each.type, each.name) for each in function.parameters]
        site = CallSite(GlobalRef(PTR, function.name), function.signature, [{} for _ in operands])
        instruction = Instruction("call", function.result_type, operands, call=site)
        return cls(instruction, site, function, arguments)

    @property
    def name(self) -> str:
        return self.callee.name if self.callee else ""

    @property
    def label(self) -> str:
        """The callee, for messages."""
        if self.callee is not None:
            return f"@{self.callee.name}"
        return "inline assembly" if self.address is None else "an indirect call"

    @property
    def is_intrinsic(self) -> bool:
        return self.name.startswith("llvm.")

    @property
    def function_attributes(self) -> tuple[Attributes, Attributes]:
        """The callee's, and the call site's."""
        return self.callee.attributes if self.callee else {}, self.site.attributes

    @property
    def result_attributes(self) -> tuple[Attributes, Attributes]:
        return self.callee.result_attributes if self.callee else {}, self.site.result_attributes

    def argument_attributes(self, index: int) -> tuple[Attributes, Attributes]:
        parameters = self.callee.parameters if self.callee else []
        declared = parameters[index].attributes if index < len(parameters) else {}
        return declared, self.site.argument_attributes[index]

    def attributes_of(self, index: int) -> Attributes:
        """An argument's attributes in one set. The call site's value of one hides the callee's."""
        declared, own = self.argument_attributes(index)
        return declared | own

    def type_of(self, index: int) -> Type:
        return self.instruction.operands[index].type
