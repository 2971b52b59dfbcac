"""A counterexample's input in the notation that `run` takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from interp.check.counterexamples.addresses import outcomes
from interp.check.inputs.caller import ADDRESS
from interp.check.inputs.spaces import stored_pointer_size
from interp.check.inputs.unknowns import POINTS_TO
from interp.check.refinement.encoding import MEMORY, Encoding
from interp.check.verdict import Counterexample
from interp.ir import spell
from interp.machine.settings import Settings
from interp.run.describe import Describer
from interp.run.notation.syntax import BUFFER_ALIGNMENT, join_tokens, spell_name
from memory.allocation import GLOBAL_SPACE, name_of_family
from memory.contents import Place
from memory.provenance import NUMBER_BITS
from semantics.solver.pipeline import Budget
from semantics.terms import TRUE, Assignment, const
from semantics.types import PointerType, lane_type

_SHOWS_ADDRESSES = ("ptrtoint", "ptrtoaddr", "inttoptr")
_MOST_ANSWERS = 24
_MOST_TRIED = 6  # buffers whose address is dropped one by one


class Spelling:
    """Of a encoding on one fixed input."""

    def __init__(self, encoding: Encoding, budget: Budget) -> None:
        assert encoding.caller.unknowns.assignment is not None
        self.encoding, self.caller, self.side = encoding, encoding.caller, encoding.source
        self.assignment = encoding.caller.unknowns.assignment
        self.describer = Describer(self.side.machine, TRUE, budget, Assignment())

    def fill(self, counterexample: Counterexample) -> Counterexample:
        """Only those buffers are given an address that would show something else without."""
        problem = self.encoding.problem
        count, given = len(problem.pair.source.parameters), problem.options.arguments
        arguments = tuple(map(self._argument, range(count))) if given is None else given
        contents = self._all_contents()
        bare = replace(counterexample, answers=self._answers(), replay_options=self._options())
        spelt = partial(self._with_input, bare, arguments, contents)
        placed = set(contents)
        if not self._may_show_addresses():
            return spelt(set())
        if (wanted := outcomes(self.encoding, spelt(placed))) is None:
            # Then `check` replays it, and tries every address that is not given.
            return spelt(placed if self._converts_addresses() else placed & self._moved())
        for dropped in (placed, *({block} for block in list(contents)[:_MOST_TRIED])):
            if dropped <= placed and outcomes(self.encoding, spelt(placed - dropped)) == wanted:
                placed = placed - dropped
        return spelt(placed)

    def _with_input(
        self,
        counterexample: Counterexample,
        arguments: Sequence[str],
        contents: dict[int, str],
        placed: set[int],
    ) -> Counterexample:
        problem = self.encoding.problem
        parameters, options = problem.pair.source.parameters, problem.options
        texts, buffers = list(arguments), self._buffers(contents, placed)
        for index, parameter in enumerate(parameters):
            name = spell_name(parameter.name)
            reference, _, rest = texts[index].partition(f"&{name}")
            is_own = not reference and rest[:1] in ("", "+", "-") and "|" not in rest
            if is_own and name in buffers and texts[index] and not name.startswith("@"):
                texts[index] = buffers.pop(name) + rest
        names = [f"%{spell(each.name)}" for each in parameters]
        return replace(
            counterexample,
            arguments=tuple(zip(names, texts, strict=True)),
            memory=(*options.memory, *(f"{name}={text}" for name, text in buffers.items())),
        )

    def _argument(self, index: int) -> str:
        type = self.encoding.problem.pair.source.parameters[index].type
        texts = [self.describer.value(each[index], type, False) for each in self.side.arguments]
        return "|".join(texts) if len(set(texts)) > 1 else texts[0]

    def _all_contents(self) -> dict[int, str]:
        caller, contents = self.caller, {}
        touched = self.side.bytes_used() | self.encoding.target.bytes_used()
        listed = self.side.machine.state.memory.allocations
        # Spelling the bytes of one may bring up another that they point to.
        while pending := [
            b for b in caller.blocks if isinstance(b, int) and b and b not in contents
        ]:
            for block in pending:
                is_open = block not in caller.fixed or block in touched and block not in listed
                contents[block] = self._contents(block) if is_open else "[]"
        return contents

    def _buffers(self, contents: dict[int, str], placed: set[int]) -> dict[str, str]:
        caller, buffers = self.caller, {}
        for block, text in contents.items():
            fixed = caller.fixed.get(block)
            if fixed is None or fixed.kind == "global":
                suffixes = self._suffixes(block, block in placed)
                if fixed is None or text != "[]" or suffixes:
                    buffers[spell_name(caller.name_of(block).removeprefix("%"))] = text + suffixes
        return buffers

    def _contents(self, block: int) -> str:
        """A byte that no table mentions is a plain zero."""
        size = self.caller.blocks[block][1].size.ones
        word = stored_pointer_size(self.side.machine)
        offsets: set[int] = set()
        for name, table in self.assignment.tables.items():
            if name == MEMORY or name.startswith(f"{MEMORY} "):
                step = word if name.endswith(POINTS_TO) else 1
                starts = (step * key[1] for key in table if key[0] == block)
                offsets.update(at for start in starts for at in range(start, start + step))
        tokens, end = [], 0
        for offset in (*sorted(at for at in offsets if at < size), size):
            gap = offset - end
            tokens += [f"00*{gap}"] if gap > 64 else ["00"] * gap
            if offset < size:
                place = Place(const(NUMBER_BITS, block), const(self.caller.offset_bits, offset), 1)
                tokens += self.describer.byte_tokens(self.side.initial_bytes(place))
            end = offset + 1
        return join_tokens(self.describer.with_pointers(tokens))

    def _suffixes(self, block: int, with_address: bool) -> str:
        facts = self.caller.blocks[block][1]
        flags = {"exposed": facts.exposed is TRUE}
        if block not in self.caller.fixed:
            flags |= {
                "freed": facts.alive is not TRUE,
                "readonly": facts.writable is not TRUE,
                _heap(facts.family.ones): facts.freeable is TRUE,
                f"space={facts.space.ones}": facts.space.ones != GLOBAL_SPACE,
            }
        flags[f"at={facts.base.ones:#x}"] = with_address
        return "".join(f":{name}" for name, applies in flags.items() if applies)

    def _may_show_addresses(self) -> bool:
        """Whether the addresses that `run` would pick might give another result."""
        if self._moved() or self._converts_addresses() or "pointers" in self.encoding.seen.used:
            return True
        return any(
            (each.align or 1) > BUFFER_ALIGNMENT
            or each.opcode == "icmp"
            and isinstance(lane_type(each.operands[0].type), PointerType)
            for each in self.encoding.problem.instructions
        )

    def _moved(self) -> set[int]:
        """The blocks that the search took from their usual place."""
        return {key[0] for key, nudge in self.assignment.tables.get(ADDRESS, {}).items() if nudge}

    def _converts_addresses(self) -> bool:
        return any(each.opcode in _SHOWS_ADDRESSES for each in self.encoding.problem.instructions)

    def _answers(self) -> tuple[str, ...]:
        said: dict[str, None] = {}
        for side in (self.side, self.encoding.target):
            describer = Describer(side.machine, TRUE, self.describer.budget, Assignment())
            for side_effect in side.environment.side_effects:
                if describer.sample(side_effect.when):
                    said[f"{side_effect.who} {side_effect.what}"] = None
            for side_effect, type, value in side.environment.results:
                if describer.sample(side_effect.when) and value != ():
                    said[f"{side_effect.who} returns {describer.value(value, type)}"] = None
        return tuple(said)[:_MOST_ANSWERS]

    def _options(self) -> tuple[str, ...]:
        problem = self.encoding.problem
        settings, usual = problem.settings, Settings()
        options: list[str] = []
        if settings.target != usual.target_for(problem.pair.target_module):
            options += "--target", str(settings.target)
        if problem.threads > 1 or settings.threads:
            options += "--threads", str(problem.threads)
        if settings.provenance != usual.provenance:
            options += "--provenance", settings.provenance
        return tuple(options)


def _heap(family: int) -> str:
    return f"heap={name_of_family(family)}" if family else "heap"
