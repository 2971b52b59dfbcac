"""Looking on while a function runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from interp.ir import Function, Instruction
from semantics.values import Value

if TYPE_CHECKING:
    from interp.machine.access import Access
    from interp.machine.machine import Machine
    from interp.machine.outcome import Stop


class Observer:
    """Is told of each step, before its value is put in a register. It changes nothing."""

    def executed(self, machine: Machine, instruction: Instruction, result: Value) -> None:
        """Any instruction but a phi, a branch, a return or a call to a body."""

    def jumped(
        self, machine: Machine, origin: str, label: str, phis: Sequence[tuple[Instruction, Value]]
    ) -> None:
        """Control goes from the block `origin` to `label`, whose phis get these values."""

    def entered(
        self,
        machine: Machine,
        function: Function,
        call: Instruction | None,
        arguments: Sequence[Value],
    ) -> None:
        """Before the callee's frame is pushed."""

    def returned(self, machine: Machine, instruction: Instruction, value: Value) -> None:
        """Before the callee's frame is popped."""

    def accessed(self, machine: Machine, access: Access) -> None:
        """Before the current instruction reads or writes these bytes."""

    def stopped(self, machine: Machine, stop: Stop) -> None:
        """The current instruction may stop some executions."""
