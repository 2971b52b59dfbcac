"""How a well-defined but wrong value was worked out: its last few instructions, with values."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

from interp.ir import Instruction
from interp.machine.outcome import Site
from interp.run.blame.history import ExecutedStep
from interp.run.describe import Describer
from memory.provenance import number_in
from semantics.bytes import fragments_of, provenance_in
from semantics.values import Bytes, Scalar, leaves

_MOST_SHOWN = 5
_MOST_VISITED = 200


def workings(values: Sequence[ExecutedStep], describer: Describer) -> list[tuple[Site, str]]:
    """In the order that they ran. Of an instruction in a loop, only the nearest run is shown."""
    shown: dict[Instruction, ExecutedStep] = {}
    pending, seen = deque(values), set(values)
    while pending and len(shown) < _MOST_SHOWN and len(seen) < _MOST_VISITED:
        step = pending.popleft()
        instruction = step.site.instruction
        if instruction and step.role == "instruction" and instruction.opcode != "alloca":
            shown.setdefault(instruction, step)
        if not _stripped(step, describer):
            fresh = [each for each in _behind(step) if each not in seen]
            seen.update(fresh)
            pending += fresh
    ordered = sorted(shown.values(), key=lambda step: (step.time, step.site.line))
    return [
        (step.site, _stripped(step, describer) or _outcome(step, describer)) for step in ordered
    ]


def _behind(step: ExecutedStep) -> Iterator[ExecutedStep]:
    yield from (write.step for write in step.reading.writes) if step.reading else ()
    yield from step.inputs


def _outcome(step: ExecutedStep, describer: Describer) -> str:
    if step.value == ():
        return ""
    text = describer.value(step.value, step.type, typed=False)
    # An allocation is named after the instruction that made it.
    return "" if text == f"&{step.name[1:]}" else f"{step.name} is {text}"


def _stripped(step: ExecutedStep, describer: Describer) -> str:
    """Says so if the step makes a number of a pointer's bytes."""
    instruction = step.site.instruction
    if instruction is None or step.role != "instruction":
        return ""
    if not all(isinstance(x, Scalar) and x.provenance is None for x in leaves(step.value)):
        return ""
    data: object = None
    if instruction.opcode == "load" and step.reading:
        data = step.reading.data
    elif instruction.opcode == "bitcast" and step.inputs:
        data = step.inputs[0].value
    for index, fragment in enumerate(fragments_of(data) if isinstance(data, Bytes) else ()):
        if describer.sample(number_in(provenance_in(fragment))):
            return f"byte {index} is part of a pointer, and {step.name} drops its provenance"
    return ""
