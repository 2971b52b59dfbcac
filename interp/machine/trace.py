"""Looking on while a function runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from interp.ir import Function, Instruction
from semantics.values import Value

if TYPE_CHECKING:
    from interp.machine.machine import Machine


class Observer:
    """Is told of each step, before its value is put in a register. It changes nothing."""

    def executed(self, machine: Machine, instruction: Instruction, result: Value) -> None:
        """Any instruction but a phi, a branch, a return or a call to a body."""

    def jumped(
        self, machine: Machine, origin: str, phis: Sequence[tuple[Instruction, Value]]
    ) -> None:
        """Control leaves the block `origin`, and the phis of the next get these values."""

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
