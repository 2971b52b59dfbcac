"""What `check` supplies in place of the code and the threads that a function cannot see."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn, Protocol

from interp.ir import Instruction
from semantics.terms import Term
from semantics.values import Bytes, Value

if TYPE_CHECKING:
    from interp.machine.access import Access
    from interp.machine.calls import Call


class Environment(Protocol):
    @property
    def windows_are_low(self) -> bool:
        """Whether the caller's allocations that narrow pointers reach have narrow addresses."""

    def call(self, call: Call) -> Value:
        """A call to a function that has no body and is not built in."""

    def trap(self, call: Call) -> NoReturn: ...

    def barrier(self, call: Call, threads: tuple[int, ...]) -> None: ...

    def launched_with(self, name: str, width: int) -> Term:
        """A number that the launch of a kernel fixes for all its threads."""

    def synchronise(self, ordering: str) -> None:
        """An acquire or a release."""

    def volatile_load(
        self, instruction: Instruction, pointer: Value, accesses: Sequence[Access], data: Bytes
    ) -> Bytes:
        """The bytes that the load sees, given those that are in memory."""

    def volatile_access(self, instruction: Instruction, operands: Sequence[Value]) -> None: ...
