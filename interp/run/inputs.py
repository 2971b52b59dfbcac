"""A function's arguments and the caller's memory, from their notation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from interp.analysis.code import globals_in
from interp.ir import Function, GlobalRef, Module, Operand, spell
from interp.machine.allocating import fresh_contents
from interp.machine.machine import Machine
from interp.run.notation.addresses import place_all
from interp.run.notation.building import ValueBuilder
from interp.run.notation.cursor import NAME, TextCursor
from interp.run.notation.syntax import BUFFER_ALIGNMENT, Argument, Buffer
from interp.run.notation.values import ValueReader
from memory.address_space import AddressSpace
from memory.allocation import ANY_FAMILY, GLOBAL_SPACE, SPACE_BITS, Allocation, family
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.errors import InputError, LimitReached
from semantics.terms import FALSE, TRUE, const
from semantics.types import PTR
from semantics.values import Value


@dataclass(frozen=True, slots=True)
class Inputs:
    """`globals` has the names of all that the inputs lead to, which must be defined first."""

    function: Function
    threads: list[list[Argument]]
    buffers: dict[str, Buffer]
    globals: list[str]

    def set_up(self, machine: Machine, space: AddressSpace | None = None) -> list[list[Value]]:
        """Makes the buffers and each thread's arguments. `space` has the addresses, if picked."""
        memory, made = machine.state.memory, self._allocate(machine)
        wishes = {_label(b): b.numbers["at"] for b in self.buffers.values() if "at" in b.numbers}
        place_all(machine, list(made.values()), wishes, space)
        builder = ValueBuilder(machine, made)
        for name, buffer in self.buffers.items():
            for when, allocation in memory.lookup(builder.locate(name)[1]):
                builder.fill(memory.own(allocation).contents, allocation.number, buffer.runs)
                if "exposed" in buffer.flags:
                    memory.expose(allocation, when, TRUE)
        types = self.function.signature.params
        return [list(map(builder.value, arguments, types)) for arguments in self.threads]

    def _allocate(self, machine: Machine) -> dict[str, Allocation]:
        memory, made = machine.state.memory, {}
        unused = _unused_numbers(machine, set(memory.allocations))
        for name, buffer in self.buffers.items():
            if not buffer.is_global:
                made[name] = _allocation(machine, buffer, next(unused))
                memory.add(made[name])
        return made


def parse_inputs(
    module: Module,
    function: Function,
    arguments: Sequence[str],
    memory: Sequence[str] = (),
    threads: int = 1,
) -> Inputs:
    """`memory` has entries such as `name=[00 ff]:heap` and `@global=[01]`."""
    _check_count(function, len(arguments))
    reader = ValueReader(module)
    for text in memory:
        cursor = TextCursor.over("--memory", text)
        if not cursor.sees(NAME):
            raise cursor.error("expected a name and then bytes, as in name=[00 ff] or @g=[01]")
        reader.buffer(cursor, "")
        cursor.finish("a suffix such as :heap, or the end")
    columns = []
    for index, (text, parameter) in enumerate(zip(arguments, function.parameters, strict=True)):
        cursor = TextCursor.over(f"argument {index + 1} (%{spell(parameter.name)})", text)
        parts = cursor.split("|")
        if len(parts) not in (1, threads):
            raise cursor.error(f"this is for {len(parts)} threads, but --threads is {threads}")
        values = [reader.value(part, parameter.type, parameter.name) for part in parts]
        columns.append(values * (threads // len(values)))
    reader.check_mentions()
    mentioned: list[Operand] = [GlobalRef(PTR, n[1:]) for n in reader.mentions if n[0] == "@"]
    mentioned += [each for column in columns for each in _constants(tuple(column))]
    rows = [[column[thread] for column in columns] for thread in range(threads)]
    return Inputs(function, rows, reader.buffers, globals_in(module, mentioned))


def _check_count(function: Function, given: int) -> None:
    if (wanted := len(function.parameters)) != given:
        listed = ", ".join(f"{each.type} %{spell(each.name)}" for each in function.parameters)
        raise InputError(
            f"@{spell(function.name)}({listed}) takes {wanted} argument{'s' * (wanted != 1)}, "
            f"but {given} {'was' if given == 1 else 'were'} given"
        )


def _constants(argument: Argument) -> Iterator[Operand]:
    if isinstance(argument, Operand):
        yield argument
    elif isinstance(argument, tuple):
        for member in argument:
            yield from _constants(member)


def _label(buffer: Buffer) -> str:
    return buffer.name if buffer.is_global else f"%{buffer.name}"


def _unused_numbers(machine: Machine, taken: set[int]) -> Iterator[int]:
    yield from (number for number in range(1, 1 << CALLER_BITS) if number not in taken)
    while True:
        machine.next_number += 1
        yield machine.next_number - 1


def _allocation(machine: Machine, buffer: Buffer, number: int) -> Allocation:
    """Without its address, and never written."""
    if buffer.size >> machine.offset_bits - 1:
        raise LimitReached(f"{buffer.size} bytes do not fit in the address space")
    size, flags = const(machine.offset_bits, buffer.size), buffer.flags
    return Allocation(
        const(NUMBER_BITS, number),
        "caller",
        _label(buffer),
        size,
        size,
        const(SPACE_BITS, buffer.numbers.get("space", GLOBAL_SPACE)),
        fresh_contents(machine, size, zero=False),
        buffer.numbers.get("align", BUFFER_ALIGNMENT),
        alive=FALSE if "freed" in flags else TRUE,
        writable=FALSE if "readonly" in flags else TRUE,
        freeable=TRUE if "heap" in flags else FALSE,
        family=family(buffer.family) if buffer.family else ANY_FAMILY,
    )
