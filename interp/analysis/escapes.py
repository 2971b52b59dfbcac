"""Where addresses go in a function: which slots keep theirs, and which pass through integers."""

from __future__ import annotations

from interp.analysis.code import Code, callee_name
from interp.ir import Instruction, Local

_BULK_ACCESSES = ("llvm.memcpy.", "llvm.memmove.", "llvm.memset.")
_MOVES = ("phi", "select", "freeze", "extractelement", "extractvalue")


def is_private(code: Code, alloca: Instruction) -> bool:
    """Whether the slot is only ever read and written in its function, so that any address does."""
    pending = [alloca.name or ""]
    seen = set(pending)  # unreachable code may define a pointer from itself
    while pending:
        name = pending.pop()
        for user in code.users.get(name, ()):
            if user.opcode == "getelementptr" and user.type is alloca.type:
                if user.name is not None and user.name not in seen:
                    seen.add(user.name)
                    pending.append(user.name)
            elif user.opcode == "store":
                if isinstance(stored := user.operands[0], Local) and stored.name == name:
                    return False
            elif user.opcode != "load" and not _is_bulk_access(user):
                return False
    return True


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


def _is_bulk_access(user: Instruction) -> bool:
    is_tail = not user.flags.isdisjoint(("tail", "musttail"))
    return callee_name(user).startswith(_BULK_ACCESSES) and not is_tail
