"""The part of libc that test programs use. None of it reaches the host."""

from __future__ import annotations

from typing import TYPE_CHECKING

from interp.exec.process import Process
from interp.exec.regions import ProgramWorld
from interp.shims import STANDARD, Builtin, Library
from interp.shims.libc import (  # noqa: F401  (each defines its routines)
    characters,
    maths,
    scanning,
    stdio,
    stdlib,
    strings,
)
from interp.shims.libc.calling import library_for
from semantics.values import Scalar, Value

if TYPE_CHECKING:
    from interp.machine.calls import Call
    from interp.machine.machine import Machine

_CHANGE_ACCESS = (
    "llvm.lifetime.start",
    "llvm.lifetime.end",
    "mprotect",
    "munmap",
    "mmap",
    "mmap64",
)


def library(process: Process) -> Library:
    whole = Library(STANDARD, library_for(process))
    whole.update({name: _refreshing(STANDARD[name], process.world) for name in _CHANGE_ACCESS})
    return whole


def _refreshing(builtin: Builtin, world: ProgramWorld) -> Builtin:
    """The built-in function, followed by telling the regions what it changed."""

    def run(machine: Machine, call: Call) -> Value | None:
        result = builtin.run(machine, call)
        for each in (result, *call.arguments):
            if isinstance(each, Scalar) and each.provenance is not None:
                region = world.region_at(each.bits.ones) or world.by_number.get(
                    each.provenance.ones
                )
                if region is not None and region.allocation is not None:
                    region.refresh()
        return result

    return Builtin(run, builtin.shape, builtin.checks_arguments)
