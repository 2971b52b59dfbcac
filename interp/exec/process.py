"""What a host gains with a process: traps that end it, and a runtime to match exceptions."""

from __future__ import annotations

from interp.machine.call_site import Call
from interp.run.host import RunHost
from interp.shims.cxx.abi import catches
from interp.shims.process import SIGNALLED, Exit
from semantics.terms import Term, const
from semantics.values import Scalar, Value

_SIGILL, _SIGTRAP = 4, 5


class ProcessHost(RunHost):
    checks_alias_metadata = False
    has_external_code = False

    def trap(self, call: Call) -> Value | None:
        signal = _SIGTRAP if call.name == "llvm.debugtrap" else _SIGILL
        raise Exit(SIGNALLED + signal, cause=f"the program traps, by calling @{call.name}")

    def catches(self, exception: Scalar, type_info: Scalar) -> Term:
        return const(1, catches(self.machine, exception, type_info))
