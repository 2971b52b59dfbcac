"""Where addresses go in a function: which slots keep theirs, and which pass through integers."""

from __future__ import annotations

from interp.analysis.code import Code, callee_name
from interp.ir import Instruction, Local

_ONLY_ACCESS = ("llvm.memcpy.", "llvm.memmove.", "llvm.memset.", "llvm.lifetime.")
_MOVES = ("phi", "select", "freeze", "extractelement", "extractvalue")


def private_slots(code: Code) -> frozenset[Instruction]:
    """The allocas that are only ever read and written, so that any address does for them."""
    allocas = (each for each in code.function.instructions() if each.opcode == "alloca")
    return frozenset(each for each in allocas if _stays(code, each))


def split_loads(code: Code) -> frozenset[Instruction]:
    """Each `inttoptr` of an integer just as it was loaded: an optimiser's load of a pointer."""
    if "optnone" in code.function.attributes:
        return frozenset()
    pending = [each for each in code.function.instructions() if each.opcode == "load"]
    found = set(pending)
    for each in pending:
        for user in code.users.get(each.name or "", ()):
            if user not in found:
                found.add(user)
                pending += [user] * (user.opcode in _MOVES)
    return frozenset(each for each in found if each.opcode == "inttoptr")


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
