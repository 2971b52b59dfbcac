"""Between compiled code and the stepping machine: for one instruction, or the rest of a call."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from types import CodeType
from typing import TYPE_CHECKING, Any

from interp.analysis.code import Code
from interp.exec.jit.profile import Profile
from interp.exec.jit.source import Point
from interp.exec.jit.symbols import Symbols, packed
from interp.exec.plain import (
    UNDEF,
    UNSET,
    Box,
    Leave,
    Loose,
    assemble,
    loosen,
    pointer_value,
    tighten,
)
from interp.exec.regions import Origin, ProgramWorld, Region
from interp.exec.stepper import run_frames
from interp.ir import Block, Instruction, Local
from interp.machine.control import jump
from interp.machine.explorer import step
from interp.machine.frame import Frame
from interp.machine.loads import decoded
from interp.machine.outcome import Site
from interp.machine.value_attributes import said_by_call, value_attributes
from memory.planes import Planes
from semantics.encoding import encode, leaf_of, leaf_types
from semantics.types import Type
from semantics.values import Bytes, Scalar, Value, leaves

if TYPE_CHECKING:
    from interp.exec.jit.tier import Tier


class Returned(Leave):
    """A call is over, but its result is not plain. The frame is at its `ret`, to run that again."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame


@dataclass(frozen=True, slots=True)
class Detour:
    """An instruction for the machine, and the registers or the one slot that it takes."""

    code: Code
    instruction: Instruction
    inputs: tuple[Local, ...]
    slot: str | None = None


@dataclass(slots=True, eq=False)
class Unit:
    """`run` takes how many more calls may nest, then the inputs. `enter` takes them as a list."""

    profile: Profile
    run: Callable[..., Any]
    enter: Callable[..., Any]
    inputs: list[Local]
    points: list[Point]  # one for each line
    registers: dict[str, Symbols]
    readers: dict[int, tuple[list[str], CodeType]] = field(default_factory=dict)  # by line


@dataclass(frozen=True, slots=True)
class Left:
    unit: Unit
    line: int
    returned: Frame | None


class Handover:
    def __init__(self, tier: Tier, world: ProgramWorld) -> None:
        self.tier = tier
        self.machine, self.world = world.machine, world
        self.units: dict[int, Unit] = {}  # by the identity of the Python code
        self.unwound: list[Site] = []  # the calls that an error has ended, innermost first
        self._origins: dict[Instruction, tuple[Origin, int]] = {}

    def names(self) -> dict[str, Any]:
        return {
            "Returned": Returned,
            "machine": self.machine,
            "unwind": self._unwind_unit,
            "notice": self._notice,
            "resume": self._resume,
            "detour": self._detour,
            "accept": self._accept,
        }

    def loosened(self, value: Value, type: Type) -> list[Loose]:
        pairs = zip(leaves(value), leaf_types(type), strict=True)
        return [loosen(self.world, leaf, each) for leaf, each in pairs]

    def tightened(self, looses: Iterator[Loose], type: Type) -> Value:
        """Takes as many as the type has lanes and fields."""
        return assemble(type, [self._leaf(next(looses), each) for each in leaf_types(type)])

    def origin_of(self, code: Code, alloca: Instruction) -> tuple[Origin, int]:
        """With the size."""
        if alloca not in self._origins:
            type, layout = alloca.element_type, self.machine.layout
            assert type is not None
            align, site = (
                alloca.align or layout.preferred_alignment(type),
                Site(code.function, alloca),
            )
            is_private = alloca in self.world.private_slots(code)
            origin = Origin(self.world, "stack", f"%{alloca.name}", align, site, is_private)
            self._origins[alloca] = origin, layout.alloc_size(type)
        return self._origins[alloca]

    def inputs(self, unit: Unit, frame: Frame) -> list[Loose]:
        """For a loop, from the frame that is at its header."""
        found = []
        for each in unit.inputs:
            value, slot = frame.registers[each.name], unit.profile.slots.get(each.name)
            if slot is None:
                found += self.loosened(value, each.type)
                continue
            machine, type = self.machine, slot.element_type
            assert type is not None
            data = self._planes(value).read(0, machine.layout.store_size(type), machine.choices)
            is_plain = data.bits.value is not None and (data.poison | data.unwritten).value == 0
            found += self.loosened(decoded(machine, data, type), type) if is_plain else [Box(data)]
        return found

    def restore(
        self, left: Left, variables: dict[str, Any], frames: list[Frame], is_new: bool
    ) -> None:
        """Brings the top frame to where compiled code left. A new one gets its stack slots too."""
        unit, machine, frame = left.unit, self.machine, frames[-1]
        point, profile = unit.points[left.line], unit.profile
        names, reader = unit.readers.get(left.line) or self._reader(unit, left.line)
        looses = iter(eval(reader, self.tier.namespace.globals, variables))
        for name in names:
            frame.registers[name] = self.tightened(looses, profile.types[name])
        frame.block, frame.index = point.block, point.index
        if is_new:
            self._adopt_slots(profile, frame)
        for name, loose in zip(point.slots, looses, strict=True):
            self._write_slot(frame.registers[name], profile.slots[name], loose)
        machine.steps -= point.prepaid
        if left.returned is not None:
            machine.steps += point.prepaid
            frames.append(
                self.returning(left.returned, Site(frame.code.function, point.instruction))
            )
        elif point.index == len(point.block.instructions):
            outer, machine.state.frames = machine.state.frames, frames
            jump(machine, point.instruction.labels[0])
            machine.state.frames = outer

    def returning(self, frame: Frame, caller: Site) -> Frame:
        """The frame of a call that is over, ready to return once more under the call's marks."""
        call = caller.instruction
        assert call is not None and call.call is not None
        claims = said_by_call(call, self.machine.module)
        frame.result_attributes = value_attributes(frame.code.function.result_attributes, *claims)
        frame.slots, frame.caller = [], caller
        self.machine.steps -= 1
        return frame

    def finish_call(self, frames: list[Frame], room: int, resumes: bool) -> Loose:
        """Steps to the end of the first frame, and gives its result as compiled code would."""
        frame, function = frames[0], frames[0].code.function
        frame.result_attributes = value_attributes(function.result_attributes)
        run_frames(self.machine, self.tier, frames, room + 1, resumes=resumes)
        result = self.loosened(self.machine.state.results[0], function.result_type)
        if not all(map(is_ordinary, result)):
            raise Returned(frame)
        return result[0] if len(result) == 1 else result

    def unwind(self, frames: Sequence[Frame]) -> None:
        for frame in reversed(frames):
            at = frame.block.instructions[frame.index] if self.unwound else self.machine.instruction
            self.unwound.append(Site(frame.code.function, at))

    def _leaf(self, loose: Loose, type: Type) -> Scalar | Bytes:
        width = self.machine.layout.bits(type)
        if loose is UNDEF:
            return leaf_of(type, self.machine.undef(width))
        return tighten(loose, type, width)

    def _place_of(self, error: Exception) -> tuple[Unit, int]:
        trace = error.__traceback__
        assert trace is not None
        return self.units[id(trace.tb_frame.f_code)], trace.tb_lineno - 1

    def _unwind_unit(self, error: Exception) -> None:
        unit, line = self._place_of(error)
        self.unwound.append(Site(unit.profile.code.function, unit.points[line].instruction))

    def _notice(self, leave: Leave) -> Left:
        unit, line = self._place_of(leave)
        point = unit.points[line]
        if point.lesson is not None:
            point.lesson[0].add(point.lesson[1])
        self.tier.count_handover(unit, point)
        return Left(unit, line, leave.frame if isinstance(leave, Returned) else None)

    def _resume(self, left: Left, variables: dict[str, Any]) -> Loose:
        code = left.unit.profile.code
        frames = [Frame(code, code.function.blocks[0], {}, None)]
        self.restore(left, variables, frames, is_new=True)
        return self.finish_call(frames, variables["room"], resumes=True)

    def _reader(self, unit: Unit, line: int) -> tuple[list[str], CodeType]:
        """The registers that may still be used, and code that gives them and then the slots."""
        point, profile = unit.points[line], unit.profile
        earlier = [each.name for each in point.block.instructions[: point.index] if each.name]
        wanted = {*profile.code.live[point.block.name], *earlier}
        known = unit.registers | (point.unchecked or {})
        if point.block is not (entry := profile.code.function.blocks[0]):
            wanted |= {each.name or "" for each in entry.instructions if each.opcode == "alloca"}
        names = sorted(wanted.intersection(known))
        symbols = [*(each for name in names for each in known[name]), *point.slots.values()]
        reader = compile(f"[{', '.join(map(packed, symbols))}]", "<compiled>", "eval")
        unit.readers[line] = names, reader
        return names, reader

    def _adopt_slots(self, profile: Profile, frame: Frame) -> None:
        entry = profile.code.function.blocks[0]
        for each in entry.instructions[: frame.index if frame.block is entry else None]:
            if each.opcode == "alloca":
                name = each.name or ""
                if name in profile.slots:
                    frame.registers[name] = self._pointer_to(self._new_slot(frame.code, each))
                frame.slots.append(_number(frame.registers[name]))

    def _new_slot(self, code: Code, alloca: Instruction) -> Region:
        origin, size = self.origin_of(code, alloca)
        return self.world.create(origin, size, self.world.pool_for(origin, size))

    def _pointer_to(self, region: Region) -> Scalar:
        return pointer_value((region, region.base), self.machine.layout.pointer_bits(0))

    def _planes(self, pointer: Value) -> Planes:
        planes = self.machine.state.memory.allocations[_number(pointer)].contents.planes
        assert planes is not None
        return planes

    def _write_slot(self, pointer: Value, alloca: Instruction, loose: Loose) -> None:
        machine, type = self.machine, alloca.element_type
        assert type is not None
        if loose is UNSET:
            return
        leaf = self._leaf(loose, type)
        if not isinstance(leaf, Bytes):
            data = encode(machine.choices.use(leaf), type, machine.layout, machine.choices)
            assert data is not None
            leaf = data
        self._planes(pointer).write(0, leaf)

    def _scratch(self, detour: Detour) -> Frame:
        instruction = detour.instruction
        if instruction.opcode == "invoke":
            instruction = replace(instruction, opcode="call", labels=[])
        return Frame(detour.code, Block("", [instruction]), {}, None)

    def _outcome(self, detour: Detour, frame: Frame) -> Loose:
        name, type = detour.instruction.name, detour.instruction.type
        if name is None:
            return [UNSET] * len(list(leaf_types(type)))
        result = self.loosened(frame.registers[name], type)
        return result[0] if len(result) == 1 else result

    def _detour(self, detour: Detour, room: int, given: list[Loose]) -> Loose:
        machine, frame, looses = self.machine, self._scratch(detour), iter(given)
        region = None
        if detour.slot is not None:
            alloca = self.tier.profile(detour.code).slots[detour.slot]
            region = self._new_slot(detour.code, alloca)
            pointer = frame.registers[detour.slot] = self._pointer_to(region)
            self._write_slot(pointer, alloca, given[0])
        else:
            frame.registers = {
                each.name: self.tightened(looses, each.type) for each in detour.inputs
            }
        frames, state = [frame], machine.state
        outer, state.frames = state.frames, frames
        machine.steps -= 1  # compiled code has counted it
        if not step(machine):
            run_frames(machine, self.tier, frames, room + 1, floor=1)
        state.frames = outer
        if region is not None:
            self.world.end(region, None)
        return self._outcome(detour, frame)

    def _accept(self, detour: Detour, returned: Returned) -> Loose:
        frame = self._scratch(detour)
        callee = self.returning(returned.frame, Site(detour.code.function, detour.instruction))
        run_frames(self.machine, self.tier, [frame, callee], 2, floor=1, resumes=True)
        return self._outcome(detour, frame)


def is_ordinary(loose: Loose) -> bool:
    """Whether it is plain and, if a pointer, inside its region."""
    if isinstance(loose, tuple):
        return bool(loose[0].base <= loose[1] <= loose[0].end)
    return not isinstance(loose, Box)


def _number(pointer: Value) -> int:
    assert isinstance(pointer, Scalar) and pointer.provenance is not None
    return pointer.provenance.ones
