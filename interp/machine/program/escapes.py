"""Which stack slots keep their address to themselves."""

from __future__ import annotations

from interp.ir import Instruction, Local
from interp.machine.code import Code, callee_name

_ONLY_ACCESS = ("llvm.memcpy.", "llvm.memmove.", "llvm.memset.", "llvm.lifetime.")


class Escapes:
    def __init__(self) -> None:
        self._private: dict[Code, frozenset[Instruction]] = {}

    def private(self, code: Code) -> frozenset[Instruction]:
        """The allocas that are only ever read and written, so that any address does for them."""
        if (found := self._private.get(code)) is None:
            allocas = (each for each in code.function.instructions() if each.opcode == "alloca")
            found = self._private[code] = frozenset(a for a in allocas if _stays(code, a))
        return found


def _stays(code: Code, alloca: Instruction) -> bool:
    pending = [alloca.name or ""]
    seen = set(pending)  # unreachable code may define a pointer from itself
    while pending:
        name = pending.pop()
        for user in code.users.get(name, ()):
            if user.opcode == "getelementptr":
                if user.name is not None and user.name not in seen:
                    seen.add(user.name)
                    pending.append(user.name)
            elif user.opcode == "store":
                if isinstance(stored := user.operands[0], Local) and stored.name == name:
                    return False
            elif user.opcode != "load" and not callee_name(user).startswith(_ONLY_ACCESS):
                return False
    return True
