"""Deciding what is hot, compiling it, and entering it from the stepping machine."""

from __future__ import annotations

import sys
from functools import cache
from typing import TYPE_CHECKING

from interp.analysis.code import Code, callee_name
from interp.exec import table as t
from interp.exec.host import ExecHost
from interp.exec.native.formats import FORMAT_AT
from interp.exec.native.plan import Plan, phis_of
from interp.exec.native.tracker import Ending
from interp.exec.native.values import shadow_of
from interp.exec.native.watches import Watches
from interp.exec.proofs import Proofs, binds_callee
from interp.ir import Function, Instruction
from interp.machine.call_site import Call
from interp.machine.frame import Frame
from interp.shims import Library
from memory.provenance import ANYWHERE
from semantics.terms import FALSE
from semantics.values import Scalar, Value, leaves

if TYPE_CHECKING:
    from interp.exec.native.running import Runner

# In instructions that take as long to compile.
_UNIT_COST, _FIRST_COST = 60, 1200


class Tier:
    """Code is compiled once stepping through it has cost as much as compiling it will."""

    def __init__(self, host: ExecHost, library: Library, warmth: int) -> None:
        self.host, self.machine, self.warmth = host, host.machine, warmth
        self.proofs = Proofs(self.machine, library)
        self.watches = Watches(host, self.proofs)
        self.compiled: dict[str, None] = {}  # the functions of which some part has been
        self._plans: dict[Code, Plan] = {}
        self._runner: Runner | None = None
        self._is_kept_by_shim = cache(self.proofs.needs_no_scope)
        host.watches, self.machine.tags = self._needs_watching, host.table.tags

    @staticmethod
    def for_host(host: ExecHost, library: Library, warmth: int | None) -> Tier | None:
        """None where memory is not flat, 64-bit and little-endian."""
        machine, layout = host.machine, host.machine.layout
        is_usual = layout.pointer_bits(0) == layout.index_bits(0) == 64 and not layout.big_endian
        is_usual &= machine.target == "flat" and not layout.is_non_integral(0)
        if warmth is None or not is_usual or sys.byteorder != "little" or sys.maxsize < 1 << 32:
            return None
        return Tier(host, library, warmth)

    def plan_of(self, code: Code) -> Plan:
        if (plan := self._plans.get(code)) is None:
            plan = self._plans[code] = Plan(code, self.host.slots_of(code), self.machine.layout)
        return plan

    def stepped(self, frame: Frame, instruction: Instruction, went_on: bool) -> bool:
        """Keeps the profile. True if native code may be able to take over now."""
        plan, table, name = self.plan_of(frame.code), self.host.table, instruction.name
        plan.heat += 1
        plan.ran.add(instruction)
        if table.has_read_undefined:
            table.has_read_undefined = False
            if instruction.opcode == "load" and (name or "") not in plan.masked_loads:
                plan.masked_loads.add(name or "")
                plan.is_stale = True
        if (table.words[t.TRACKED] or table.has_met_restricted) and not plan.meets_tracked:
            plan.meets_tracked = plan.is_stale = True
        table.has_met_restricted = False
        if went_on:
            if name is not None:
                self._observe(plan, name, frame.registers[name])
            return instruction.call is not None or instruction in plan.slow
        frames = self.machine.state.frames
        if table.words[t.TRACKED]:
            self.watches.calls_ended(len(frames), _ending_by(instruction))
        if frames:
            self._observe_arrival(frames[-1], instruction)
        return True

    def arrive(self, frames: list[Frame]) -> None:
        """Runs native code if there is any, until it needs the machine for an instruction."""
        frame = frames[-1]
        plan = self.plan_of(frame.code)
        if self._runner is None:
            if self.machine.steps < self.warmth * _FIRST_COST or not self._is_hot(plan):
                return
            from interp.exec.native.running import Runner  # only now is llvmlite imported

            self._runner = Runner(self.host, self.watches, self.plan_of)
        if not self.watches.allows_native_code(frames):
            return
        runner = self._runner
        point = runner.program.point(plan, frame.block, frame.index)
        is_lacking = plan.is_stale or plan.wanted or not point.has_code
        if (
            is_lacking
            and self._is_hot(plan)
            and "null_pointer_is_valid" not in plan.function.attributes
        ):
            runner.compile(plan, point, frames)
            self.compiled[plan.function.name] = None
        if point.has_code and frame.block.instructions[frame.index] not in plan.slow:
            runner.run(frames, point)

    def close(self) -> None:
        if self._runner is not None:
            self._runner.close()

    def _is_hot(self, plan: Plan) -> bool:
        new = len(plan.ran) - (0 if plan.is_stale else plan.compiled)
        return plan.heat > self.warmth * (_UNIT_COST + new)

    def _needs_watching(self, call: Call) -> bool:
        frame, function = self.machine.state.frames[-1], call.callee
        if function is None or not function.blocks:
            if call.name in FORMAT_AT:
                self.plan_of(frame.code).formats_of(call.instruction).admit(
                    call, self.host.table.arena
                )
            return not self._is_kept_by_shim(call.instruction)
        plan = self.plan_of(frame.code)
        plan.calls += 1
        if "norecurse" in function.attributes and not self.proofs.is_acyclic(function):
            for each in (function, *frame.callers):  # to call one of these again may be UB
                self._leave_calls_to_machine(each)
        if call.address is not None and binds_callee(call.site, None):
            self._admit_callee(call, function)
        return self.watches.needs_watching(call)

    def _admit_callee(self, call: Call, function: Function) -> None:
        """Native code may call it from there too, if its prologue checks all that the site asks."""
        provenance = self.machine.globals[function.name].provenance
        if provenance is not None and not self.proofs.asks_more(call.site, function):
            caller = self.plan_of(self.machine.state.frames[-2].code)
            caller.callees_of(call.instruction, self.host.last_static)[provenance.ones] = True

    def _leave_calls_to_machine(self, function: Function) -> None:
        plan = self.plan_of(self.machine.code(function))
        plan.takes_calls = False
        if self._runner is not None and plan.prologue is not None:
            self._runner.program.link(plan.prologue, None)

    def _observe_arrival(self, frame: Frame, cause: Instruction) -> None:
        plan, block, registers = self.plan_of(frame.code), frame.block, frame.registers
        names = [each.name for each in phis_of(block)]
        if frame.index > len(names):
            names = [block.instructions[frame.index - 1].name]
        elif block is plan.function.blocks[0]:
            names = list(registers)
        elif not cause.labels or cause.call is not None:
            names = list(registers)  # an invoke has given its result
        for name in names:
            if name is not None and name in registers:
                self._observe(plan, name, registers[name])

    def _observe(self, plan: Plan, name: str, value: Value) -> None:
        if type(value) is Scalar and value.poison is FALSE and value.bits.value is not None:
            if value.provenance is None or plan.loads_wildcards:
                return
        elif (shadow := shadow_of(value)) & ~plan.seen.get(name, 0):
            plan.seen[name], plan.is_stale = shadow | plan.seen.get(name, 0), True
        made = plan.definitions.get(name)
        if made is not None and made.opcode == "load" and not plan.loads_wildcards:
            origins = (getattr(each, "provenance", None) for each in leaves(value))
            if any(each is not None and each.value == ANYWHERE for each in origins):
                plan.loads_wildcards = plan.is_stale = True


def _ending_by(instruction: Instruction) -> Ending:
    if instruction.opcode == "ret":
        return Ending.RETURNED
    return Ending.ABANDONED if "longjmp" in callee_name(instruction) else Ending.UNWOUND
