"""Following a flaw back through a history, from where it shows to where it began."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from interp.analysis.code import callee_name
from interp.machine.outcome import Site, Stop
from interp.run.blame.history import ExecutedStep, Reading
from interp.run.blame.lanes import Lane, all_lanes, byte_ranges, leaves_of, sources
from interp.run.blame.reasons import own_poison, spoiled_load
from interp.run.blame.workings import workings
from interp.run.describe import Describer
from interp.run.results import Cause, Location
from semantics.bytes import slice_bytes
from semantics.choices import origin_of
from semantics.encoding import leaf_types
from semantics.terms import CHOICE, variables
from semantics.types import FloatType, lane_type
from semantics.values import Bytes, Scalar

POISON, UNWRITTEN, UNDEF, ARBITRARY = "poison", "never written", "undef", "arbitrary"
BARE = "without provenance"
_FLAWS = (POISON, UNWRITTEN, UNDEF, ARBITRARY, BARE)
# The flaws of an operand that may be behind each flaw of a result, the likeliest first.
_BEHIND = {
    POISON: (POISON, UNWRITTEN, UNDEF, ARBITRARY),
    UNWRITTEN: (UNWRITTEN,),
    UNDEF: (UNDEF, UNWRITTEN),
    ARBITRARY: (ARBITRARY, UNWRITTEN, POISON, UNDEF),
    BARE: (BARE,),
    "": (),
}
_COPIES = ("memcpy", "memmove", "memset")
_DIVISIONS = ("udiv", "sdiv", "urem", "srem")
_LONGEST_WALK = 20_000

# Each move notes one link and gives the next move, so that a long chain needs no deep stack.
Move: TypeAlias = "Callable[[], Move] | None"


class Walk:
    def __init__(self, describer: Describer) -> None:
        self.describer, self.layout = describer, describer.machine.layout
        self._links: list[tuple[Site, str]] = []

    def from_result(self, ret: ExecutedStep, varies: bool) -> list[Cause]:
        lane, _ = self._worst(all_lanes(ret), _FLAWS)
        if lane is None and varies and ret.branch is not None:
            return self._follow(self._through_branch(ret, ret.branch))
        if lane is None:
            links = workings(ret.inputs, self.describer) or [(ret.site, "")]
            return [Cause(Location.of(site), reason) for site, reason in links]
        causes = self._follow(partial(self._value, *lane))
        return causes[:-1] if len(causes) > 1 and not causes[-1].reason else causes

    def from_bytes(self, reading: Reading) -> list[Cause]:
        count = reading.data.bits.width // 8 if reading.data else 0
        byte, flaw = self._worst_byte(reading, range(count), _FLAWS)
        return self._follow(partial(self._byte, reading, byte, flaw))

    def from_stop(self, stop: Stop, step: ExecutedStep) -> list[Cause]:
        if step.reading is not None and "marked noundef" in stop.reason and step.reading.data:
            assert step.site.instruction is not None
            ranges = byte_ranges(step.site.instruction.type, self.layout)
            indices = [index for each in ranges for index in each]
            byte, flaw = self._worst_byte(step.reading, indices, (POISON, UNWRITTEN, UNDEF))
            if flaw:
                self._links.append((step.site, f"byte {byte} {_was(flaw)}"))
                return self._follow(partial(self._byte, step.reading, byte, flaw))
        suspects = [each for each in _suspects(stop, step) if each.role != "constant"]
        lane, _ = self._worst([lane for each in suspects for lane in all_lanes(each)], _FLAWS)
        if lane is not None:
            return self._follow(partial(self._value, *lane))
        return [
            Cause(Location.of(each.site), f"{each.name} is {self._text(each)}")
            for each in dict.fromkeys(suspects)
            if each.role == "instruction" and each.site.instruction
            if each.site.instruction.opcode != "alloca"
        ]

    def _follow(self, move: Move) -> list[Cause]:
        """An instruction that a loop ran many times is listed once."""
        for _ in range(_LONGEST_WALK):
            if move is None:
                break
            move = move()
        chain: dict[object, tuple[Site, str]] = {}
        for site, reason in reversed(self._links):
            if reason or (site.function, site.instruction) not in chain:
                chain.setdefault((site.function, site.instruction), (site, reason))
        return [Cause(Location.of(site), reason) for site, reason in chain.values()]

    def _value(self, step: ExecutedStep, index: int) -> Move:
        flaw, instruction = self._flaw(leaves_of(step)[index]), step.site.instruction
        if step.role == "constant":
            self._explain_last(f"an operand is {flaw}")
            return None
        if step.reading is not None and instruction and instruction.opcode != "call":
            return self._loaded(step, index, flaw)
        candidates = sources(step, index, self.describer)
        is_freeze = instruction is not None and instruction.opcode == "freeze"
        wanted = (ARBITRARY,) if flaw == ARBITRARY and not is_freeze else _BEHIND[flaw]
        if flaw == POISON and leaves_of(step)[index].poison.value is not None:
            wanted = (POISON, UNWRITTEN)  # no choice has a say in it
        lane, earlier = self._worst(candidates, wanted)
        if flaw == ARBITRARY and lane is None and step.branch and not _chooses(step):
            return self._through_branch(step, step.branch)
        self._links.append((step.site, self._reason(step, index, flaw, lane, earlier, candidates)))
        return None if lane is None else partial(self._value, *lane)

    def _through_branch(self, step: ExecutedStep, branch: ExecutedStep) -> Move:
        self._links += [(step.site, ""), (branch.site, "this may go either way")]
        return partial(self._value, branch.inputs[0], 0)

    def _reason(
        self,
        step: ExecutedStep,
        index: int,
        flaw: str,
        lane: Lane | None,
        earlier: str,
        candidates: Sequence[Lane],
    ) -> str:
        instruction = step.site.instruction
        if lane is not None and earlier == flaw:
            spreads = (
                flaw == POISON and self._is_partial(*lane) and not self._is_partial(step, index)
            )
            return f"{lane[0].name} is partly poison, so all of {step.name} is" if spreads else ""
        if instruction is None:
            return f"{step.name} is {self._degree(step, index, flaw)}"
        if step.role == "parameter":
            return f"the argument for {step.name} breaks an attribute, and is {flaw}"
        if flaw == POISON and earlier != UNWRITTEN:
            return own_poison(instruction, [self._lane_text(*each) for each in candidates])
        if lane is not None:
            return f"{lane[0].name} {_was(earlier)}, so {step.name} is {flaw}"
        return f"{step.name} is {self._degree(step, index, flaw)}"

    def _loaded(self, step: ExecutedStep, index: int, flaw: str) -> Move:
        reading, instruction = step.reading, step.site.instruction
        assert reading is not None and instruction is not None
        if not reading.in_lifetime:
            self._links.append((step.site, f"{reading.allocation.name} is outside its lifetime"))
            return partial(self._byte, reading, 0, POISON)
        ranges = list(byte_ranges(step.type, self.layout))
        if flaw == BARE:
            reason = f"these are not the bytes of one pointer, so {step.name} has no provenance"
            self._links.append((step.site, reason))
            return partial(self._byte, reading, ranges[index].start, BARE)
        byte, earlier = self._worst_byte(reading, ranges[index], _BEHIND[flaw])
        if flaw == POISON and earlier not in (POISON, UNWRITTEN) and reading.data is not None:
            has_padding = leaves_of(step)[index].bits.width % 8 != 0
            self._links.append((step.site, spoiled_load(instruction, has_padding)))
        elif earlier:
            part = "its part of " * isinstance(step.value, tuple) + step.name
            whole = "all of " * (len(ranges[index]) > 1 and flaw == POISON)
            result = f"{part} is {self._degree(step, index, flaw)}"
            result = result if "partly" in result or "its" in part.split() else whole + result
            self._links.append((step.site, f"byte {byte} {_was(earlier)}, so {result}"))
        else:
            self._links.append((step.site, f"{step.name} is {self._degree(step, index, flaw)}"))
            return None
        return partial(self._byte, reading, byte if earlier else ranges[index].start, earlier)

    def _byte(self, reading: Reading, index: int, flaw: str) -> Move:
        """Goes to whatever last wrote this byte of a reading."""
        at = reading.start + index
        write = next((each for each in reading.writes if each.start <= at < each.end), None)
        if write is None:
            made_at = reading.allocation.made_at
            if isinstance(made_at, Site) and flaw == UNWRITTEN:
                self._links.append((made_at, f"byte {at} of this is not written before it is read"))
            return None
        step, offset = write.step, at - write.origin
        instruction = step.site.instruction
        assert instruction is not None
        name = callee_name(instruction)
        if name.startswith("llvm.lifetime"):
            verb = "starts, and its bytes are unwritten again" if ".start" in name else "ends"
            self._links.append((step.site, f"the lifetime of {reading.allocation.name} {verb}"))
            return None
        self._links.append((step.site, ""))
        if instruction.opcode == "store":
            return self._stored(step.inputs[0], offset, flaw)
        if "memset" in name and len(step.inputs) > 1:
            return self._stored(step.inputs[1], 0, flaw)
        if step.reading is not None and flaw and instruction.call is not None:
            return partial(self._byte, step.reading, offset, flaw)
        return None

    def _stored(self, value: ExecutedStep, offset: int, flaw: str) -> Move:
        ranges = zip(all_lanes(value), byte_ranges(value.type, self.layout), strict=False)
        lanes = [lane for lane, covered in ranges if offset in covered]
        lane, _ = self._worst(lanes, _BEHIND[flaw])
        if lane is not None:
            return partial(self._value, *lane)
        if flaw == UNDEF and not lanes and leaves_of(value):
            self._explain_last(f"byte {offset} is padding, and becomes undef")
        elif flaw == BARE:
            self._explain_last(f"this stores {value.type}, which is not a whole pointer")
        elif not flaw:
            self._links += reversed(workings([value], self.describer))
        return None

    def _explain_last(self, reason: str) -> None:
        if self._links and not self._links[-1][1]:
            self._links[-1] = self._links[-1][0], reason

    def _flaw(self, leaf: Scalar | Bytes) -> str:
        describer = self.describer
        if describer.find(leaf.poison.any()) is not None:
            return POISON
        if isinstance(leaf, Bytes) and describer.find(leaf.unwritten.any()) is not None:
            return UNWRITTEN
        if describer.find(describer.undef_bits(describer.bound(leaf.bits)).any()) is not None:
            return UNDEF
        if leaf.bits.kinds & CHOICE and not _is_only_placed(leaf):
            return ARBITRARY
        if isinstance(leaf, Scalar) and leaf.provenance is not None:
            return BARE * (
                not describer.sample(leaf.provenance) and describer.sample(leaf.bits) > 0
            )
        return ""

    def _worst(self, lanes: Sequence[Lane], wanted: Sequence[str]) -> tuple[Lane | None, str]:
        values = {step: leaves_of(step) for step in dict(lanes)}
        flaws = [self._flaw(values[step][index]) for step, index in lanes]
        return next(((lanes[flaws.index(f)], f) for f in wanted if f in flaws), (None, ""))

    def _worst_byte(
        self, reading: Reading, indices: Sequence[int], wanted: Sequence[str]
    ) -> tuple[int, str]:
        data = reading.data
        inside = [at for at in indices if data is not None and 8 * at < data.bits.width]
        flaws = [self._flaw(slice_bytes(data, 8 * at, 8)) for at in inside] if data else []
        return next(((inside[flaws.index(f)], f) for f in wanted if f in flaws), (0, ""))

    def _is_partial(self, step: ExecutedStep, index: int) -> bool:
        return self.describer.find(leaves_of(step)[index].poison.all()) is None

    def _degree(self, step: ExecutedStep, index: int, flaw: str) -> str:
        if flaw == POISON:
            return "partly " * self._is_partial(step, index) + flaw
        if flaw == UNDEF:
            pattern = self.describer.pattern(leaves_of(step)[index])
            return "partly " * (pattern.undef.bit_count() < pattern.width) + flaw
        return flaw

    def _text(self, step: ExecutedStep) -> str:
        return self.describer.value(step.value, step.type, typed=False)

    def _lane_text(self, step: ExecutedStep, index: int) -> str:
        type = list(leaf_types(step.type))[index]
        return self.describer.value(leaves_of(step)[index], type, typed=False)


def _is_only_placed(leaf: Scalar | Bytes) -> bool:
    """A pointer is none the worse because `check` leaves its allocation's address open."""
    is_pointer = isinstance(leaf, Scalar) and leaf.provenance is not None
    return is_pointer and all(origin_of(v) == "address" for v in variables([leaf.bits], CHOICE))


def _chooses(step: ExecutedStep) -> bool:
    """Whether the instruction may make a free choice of its own."""
    instruction = step.site.instruction
    if instruction is None or instruction.call or instruction.opcode in ("freeze", "cmpxchg"):
        return True
    return isinstance(lane_type(step.type), FloatType)


def _was(flaw: str) -> str:
    return f"was {flaw}" if flaw == UNWRITTEN else f"is {flaw}"


def _suspects(stop: Stop, step: ExecutedStep) -> Sequence[ExecutedStep]:
    """The operands that a stop is about."""
    instruction = step.site.instruction
    assert instruction is not None
    before, word, after = stop.reason.partition("argument ")
    number = after.partition(" ")[0]
    if word and number.isdigit() and instruction.call is not None:
        return step.inputs[int(number) - 1 : int(number)]
    if instruction.opcode == "store" or instruction.opcode in _DIVISIONS and "divisor" in before:
        return step.inputs[1:]
    is_copy = callee_name(instruction).removeprefix("llvm.").startswith(_COPIES)
    if is_copy and ("the read of" in before or "the write of" in before):
        return [step.inputs["the read of" in before], *step.inputs[2:3]]
    return step.inputs
