"""Deciding what is hot, compiling it, and entering it from the stepping machine."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from interp.analysis.code import Code, all_operands
from interp.exec.jit.calls import MOST_TARGETS, is_strict, last_return
from interp.exec.jit.compiler import compile_unit
from interp.exec.jit.handover import Handover, Returned, Unit, is_ordinary
from interp.exec.jit.profile import Profile
from interp.exec.jit.promises import Promises
from interp.exec.jit.runtime import Runtime
from interp.exec.jit.source import Namespace, Point
from interp.exec.plain import Loose
from interp.exec.regions import ProgramWorld, Region
from interp.ir import Function, Instruction, Local
from interp.ir.flow import natural_loops
from interp.machine.calling import ret
from interp.machine.frame import Frame
from interp.machine.tail_calls import TailCalls
from interp.shims import Library
from interp.shims.registry import SHIMS
from semantics.encoding import leaf_types
from semantics.errors import LimitReached, Unsupported
from semantics.types import PTR, VOID, OtherType

WARMTH = 8  # compiling an instruction costs about as much as stepping it this many times
_UNIT_COST, _HANDOVER_COST = 10, 12  # in instructions
_MOST_BLOCKS, _MOST_MEMBERS = 3000, 128


@dataclass(slots=True, eq=False)
class _Spot:
    """A function or a loop. It is compiled once stepping it has cost as much as that will."""

    blocks: set[str]
    size: int = _UNIT_COST  # the instructions in those of its blocks that have run
    heat: int = 0
    version: int = -1  # of the profile that the unit was made from
    unit: Unit | None = None


class _Plan:
    def __init__(self, profile: Profile) -> None:
        self.profile, code = profile, profile.code
        bodies = {code.function.blocks[0].name: set(code.blocks), **natural_loops(code.function)}
        self.spots = {entry: _Spot(blocks) for entry, blocks in bodies.items()}
        self.around: dict[str, list[_Spot]] = {name: [] for name in code.blocks}  # outermost first
        for spot in self.spots.values():
            for name in spot.blocks:
                self.around[name].append(spot)


class Tier:
    def __init__(self, world: ProgramWorld, library: Library, warmth: int) -> None:
        self.machine, self.world, self.warmth = world.machine, world, warmth
        self.handover, self.promises = (
            Handover(self, world),
            Promises(world, library),
        )
        self.namespace = Namespace()
        self.namespace.globals |= Runtime(self.world).names() | self.handover.names()
        self.namespace.globals["has_body"] = self._has_body
        self.compiled: dict[str, None] = {}  # the functions of which some part has been
        self._plans: dict[Code, _Plan] = {}
        self._names: dict[Function, str] = {}
        self._fit: dict[Function, bool] = {}

    @staticmethod
    def for_world(world: ProgramWorld, library: Library, warmth: int | None) -> Tier | None:
        """None where memory is not flat, 64-bit and little-endian, or has to be watched."""
        machine, layout = world.machine, world.machine.layout
        is_usual = layout.pointer_bits(0) == layout.index_bits(0) == 64 and not layout.big_endian
        if warmth is None or not is_usual or machine.target != "flat" or sys.byteorder != "little":
            return None
        if layout.is_non_integral(0) or not all(isinstance(w, TailCalls) for w in machine.watchers):
            return None
        shims = (each for name in machine.module.functions for each in SHIMS.get(name, ()))
        if any("jumps" in each.signature.words for each in shims):  # compiled code keeps no frames
            return None
        tier = Tier(world, library, warmth)
        machine.watchers.clear()  # the voucher watches just the tail calls that it cannot prove
        world.voucher = tier.promises.vouch
        return tier

    def profile(self, code: Code) -> Profile:
        return self._plan(code).profile

    def arrive(self, frames: list[Frame], room: int) -> bool:
        """Called after each jump, call and return. True if the top frame has now returned."""
        frame = frames[-1]
        block, index = frame.block, frame.index
        if index and block.instructions[index - 1].opcode != "phi":
            return False
        is_entry = block is frame.code.function.blocks[0]
        if is_entry:
            self._observe_call(frame)
        if frame.scopes:
            return False
        plan, size = self._plan(frame.code), len(block.instructions)
        profile, around = plan.profile, plan.around[block.name]
        if block.name not in profile.begun:
            profile.begun.add(block.name)
            for each in around:
                each.size += size
        if (spot := plan.spots.get(block.name)) is not None:
            if spot.heat > self.warmth * spot.size:
                self._compile(profile, block.name, spot)
            if spot.unit is not None and is_entry:
                if (arguments := self._arguments(frame)) is not None:
                    return self._run_function(spot.unit, frames, room, arguments)
            elif spot.unit is not None:
                for each in around[:-1]:
                    each.heat += _HANDOVER_COST + len(spot.unit.inputs)
                self._run_loop(spot.unit, frames, room)
                return False
        for each in around:
            each.heat += size
        return False

    def finish_block(self, frame: Frame) -> None:
        if frame.scopes:
            return
        profile, registers = self._plan(frame.code).profile, frame.registers
        profile.finished.add(frame.block.name)
        for each in frame.block.instructions:
            if each.name is not None and (value := registers.get(each.name)) is not None:
                profile.observe(each.name, value)

    def count_handover(self, unit: Unit, point: Point) -> None:
        profile = unit.profile
        whole, *_ = around = self._plan(profile.code).around[point.block.name]
        for spot in around:
            spot.heat += _HANDOVER_COST
        is_stale = whole.unit is unit and whole.version != profile.version
        if is_stale and whole.heat > self.warmth * whole.size:
            self._route_through_machine(profile.code.function)  # which compiles it again

    def is_callable(self, function: Function) -> bool:
        """Whether compiled code may call it without the machine."""
        return not function.variadic and self._is_fit(function)

    def name_of(self, function: Function) -> str:
        """The global that compiled code calls. Until the function is compiled, that steps it."""
        if function not in self._names:
            self._names[function] = f"f{len(self._names)}"
            self._route_through_machine(function)
        return self._names[function]

    def _route_through_machine(self, function: Function) -> None:
        code, handover = self.machine.code(function), self.handover

        def step_through(room: int, *given: Any) -> Loose:
            looses = self._regrouped(function, iter(given))
            registers = {p.name: handover.tightened(looses, p.type) for p in function.parameters}
            frames = [Frame(code, function.blocks[0], registers, None)]
            return handover.finish_call(frames, room, resumes=False)

        self.namespace.globals[self._names[function]] = step_through

    def _plan(self, code: Code) -> _Plan:
        if (plan := self._plans.get(code)) is None:
            plan = self._plans[code] = _Plan(Profile(code, self.world))
        return plan

    def _has_body(self, region: Region) -> bool:
        function = region.allocation and region.allocation.made_at
        return isinstance(function, Function) and bool(function.blocks)

    def _observe_call(self, frame: Frame) -> None:
        function, caller = frame.code.function, frame.caller
        profile = self.profile(frame.code)
        for name, value in frame.registers.items():
            profile.observe(name, value)
        call = caller and caller.instruction
        if caller and call and call.call and isinstance(call.call.callee, Local):
            targets = self.profile(self.machine.code(caller.function)).targets.setdefault(call, [])
            if function not in targets and len(targets) < MOST_TARGETS:
                targets.append(function)

    def _is_fit(self, function: Function) -> bool:
        if function not in self._fit:
            types = {function.result_type, *(each.type for each in function.parameters)}
            sized = set()
            for each in function.instructions():
                types |= {each.type, *(o.type for o in all_operands(each) if isinstance(o, Local))}
                types |= {each.operands[0].type} if each.opcode == "store" else set()
                sized |= {each.element_type} if each.opcode == "alloca" else set()
            try:
                for type in filter(None, sized):
                    self.machine.layout.alloc_size(type)
                fits = all(self.machine.admit(type) <= _MOST_MEMBERS for type in types) and all(
                    self.machine.layout.bits(leaf) and not isinstance(leaf, OtherType)
                    for type in types
                    for leaf in leaf_types(type)
                )
            except (LimitReached, Unsupported):
                fits = False
            is_special = not {"naked", "null_pointer_is_valid"}.isdisjoint(function.attributes)
            scalable = any(getattr(type, "scalable", False) for type in types)
            self._fit[function] = fits and not is_special and not scalable
        return self._fit[function]

    def _compile(self, profile: Profile, entry: str, spot: _Spot) -> None:
        function = profile.code.function
        is_whole, spot.heat = entry == function.blocks[0].name, 0
        if spot.version == profile.version or not self._is_fit(function):
            return
        blocks = spot.blocks & profile.expected()
        if len(blocks) > _MOST_BLOCKS or is_whole and function.variadic:
            return
        spot.version = profile.version
        spot.unit = unit = compile_unit(self, profile, entry, blocks)
        self.handover.units[id(unit.run.__code__)] = unit
        self.compiled[function.name] = None
        if is_whole:
            self.namespace.globals[self.name_of(function)] = unit.run

    def _arguments(self, frame: Frame) -> list[Any] | None:
        arguments: list[Any] = []
        for parameter in frame.code.function.parameters:
            for loose in self.handover.loosened(frame.registers[parameter.name], parameter.type):
                if is_strict(parameter) and not is_ordinary(loose):
                    return None
                arguments += loose if is_strict(parameter) and isinstance(loose, tuple) else [loose]
        return arguments

    def _regrouped(self, function: Function, given: Iterator[Any]) -> Iterator[Loose]:
        for parameter in function.parameters:
            for type in leaf_types(parameter.type):
                is_split = type is PTR and is_strict(parameter)
                yield (next(given), next(given)) if is_split else next(given)

    def _run_function(self, unit: Unit, frames: list[Frame], room: int, given: list[Any]) -> bool:
        machine, frame = self.machine, frames[-1]
        function, type = frame.code.function, frame.code.function.result_type
        try:
            result = unit.enter(room, given)
        except Returned as returned:
            done = returned.frame
            frame.block, frame.index, frame.registers = done.block, done.index, done.registers
            machine.steps -= 1
            return False
        except Exception:
            frames.pop()  # the unit has told of its own place
            raise
        looses = [result] if len(list(leaf_types(type))) == 1 else result
        frame.registers[""] = self.handover.tightened(iter(looses), type)
        machine.instruction = last_return(function)
        ret(machine, Instruction("ret", operands=[] if type is VOID else [Local(type, "")]))
        return True

    def _run_loop(self, unit: Unit, frames: list[Frame], room: int) -> None:
        try:
            left, variables = unit.enter(room, self.handover.inputs(unit, frames[-1]))
        except Exception:
            frames.pop()
            raise
        self.handover.restore(left, variables, frames, is_new=False)
