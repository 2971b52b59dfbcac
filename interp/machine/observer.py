"""Looking on while a function runs, for traces and blame."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir import Function, Instruction
from interp.machine.outcome import Stop
from memory.access import Access
from semantics.values import Value


class Observer:
    """Is told of each step, before its value is put in a register. It changes nothing."""

    def executed(self, instruction: Instruction, result: Value) -> None:
        """Any instruction but a phi, a branch, a return or a call to a body."""

    def jumped(self, origin: str, label: str, phis: Sequence[tuple[Instruction, Value]]) -> None:
        """Control goes from the block `origin` to `label`, whose phis get these values."""

    def entered(
        self, function: Function, call: Instruction | None, arguments: Sequence[Value]
    ) -> None:
        """Before the callee's frame is pushed."""

    def returned(self, instruction: Instruction, value: Value) -> None:
        """Before the callee's frame is popped."""

    def accessed(self, access: Access) -> None:
        """Before the current instruction reads or writes these bytes."""

    def stopped(self, stop: Stop) -> None:
        """The current instruction may stop some executions."""
