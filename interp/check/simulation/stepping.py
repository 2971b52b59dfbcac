"""Running both sides along the product of their control-flow graphs.

Each computes and loads at its own pace, and they meet at every effect. The source's branches lead,
and the target's have to follow from them. Paths merge at joins, and end at the target's headers.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import suppress

from interp.check.simulation.cuts import CutInvariant, CutPoint, Register
from interp.check.simulation.effects import PairedEffects
from interp.check.simulation.evaluating import MayFault
from interp.check.simulation.facts import join_variable
from interp.check.simulation.members import assume_defined, is_defined, refines, require
from interp.check.simulation.state import SOURCE, TARGET, Cursor, JointState, joined
from interp.ir import Instruction, Number
from semantics.terms import Term, all_of, any_of, same
from semantics.terms.logic import conjuncts
from semantics.values import Scalar

_MOST_ROUNDS = 12
_MOST_EDGES = 12  # in one round, for each block of either side
_ALWAYS_EDGES = 400


class Simulation:
    def __init__(self, effects: PairedEffects, invariants: dict[Hashable, CutInvariant]) -> None:
        """`invariants` are the first guesses, and are weakened in place."""
        self.effects, self.accesses, self.evaluator = effects, effects.accesses, effects.evaluator
        self.codes, self.prover = self.evaluator.codes, self.evaluator.prover
        self.source, self.target = self.codes
        self._invariants = invariants
        self._cuts: dict[Hashable, CutPoint] = {}
        self._waiting: dict[tuple[object, ...], JointState] = {}
        self._is_inductive, self._edges = False, 0
        ours, theirs = (sum(each.opcode == "select" for each in c.kinds) for c in self.codes)
        self._gains_selects = theirs > ours

    def run(self) -> None:
        """Raises NoSimulation, or else the target refines the source."""
        for _ in range(_MOST_ROUNDS):
            self.accesses.repeated |= self.accesses.again
            self.accesses.again.clear()
            self._round()
            if self._is_inductive and not self.accesses.again:
                return
        require(False, "the invariants do not settle")

    def _round(self) -> None:
        evaluator = self.evaluator
        evaluator.start_round()
        self._cuts, self._is_inductive = {}, True
        self._edges = _ALWAYS_EDGES + _MOST_EDGES * sum(len(each.blocks) for each in self.codes)
        source, target = (Cursor(each.function.blocks[0].name, 0, {}) for each in self.codes)
        state = JointState((source, target))
        self.effects.arguments(state)
        self._follow(state)
        while self._waiting:
            state = self._waiting.pop(min(self._waiting))
            if self._release(state):
                self._follow(state)

    def _next(self, state: JointState, side: int) -> Instruction:
        cursor = state.sides[side]
        return self.codes[side].blocks[cursor.block].instructions[cursor.index]

    def _kind(self, state: JointState, side: int) -> str:
        is_waiting = state.sides[side].waits
        return "wait" if is_waiting else self.codes[side].kinds[self._next(state, side)]

    def _is_at_header(self, state: JointState, side: int) -> bool:
        cursor = state.sides[side]
        return cursor.waits and cursor.block in self.codes[side].headers

    def _follow(self, first: JointState) -> None:
        """Each path from here, until it ends or has to wait for others."""
        pending = [first]
        while pending:
            state = pending.pop()
            self.prover.budget.check()
            self._advance_target(state)
            if self._has_entered_body(state):
                self._wait(state)
            elif self._advance_source(state):
                pending.append(state)
            else:
                pending += self._unblock(state)

    def _advance_target(self, state: JointState, now: bool = False) -> bool:
        """As far as it can go without the source. With `now`, the source will not catch up."""
        cursor, moved = state.sides[TARGET], False
        while (kind := self._kind(state, TARGET)) in ("compute", "load", "jump", "branch"):
            instruction, value = self._next(state, TARGET), None
            if kind in ("jump", "branch"):
                if not self._follow_decided(state, TARGET, by_solver=False):
                    break
            else:
                if kind == "load":
                    value = self.accesses.load_in_target(state, instruction, now and not moved)
                elif now and not moved or not self._was_branch(state, instruction):
                    with suppress(MayFault):
                        value = self.evaluator.compute(state, TARGET, instruction)
                if value is None:
                    break
                cursor.registers[str(instruction.name)] = value
                cursor.index += 1
            moved = True
        return moved

    def _was_branch(self, state: JointState, instruction: Instruction) -> bool:
        """Whether it is a select whose condition a branch of the source may yet show single."""
        if instruction.opcode != "select" or not self._gains_selects:
            return False
        condition, *arms = (self.evaluator.value(state, TARGET, e) for e in instruction.operands)
        is_shared = any(condition.undefs & arm.undefs for arm in arms)
        return is_shared and not condition.is_single(state.facts)

    def _advance_source(self, state: JointState) -> bool:
        """To the end of its block at most."""
        cursor, moved = state.sides[SOURCE], False
        while (kind := self._kind(state, SOURCE)) in ("compute", "load", "slot"):
            instruction = self._next(state, SOURCE)
            if kind == "slot":
                self.accesses.use_slot(state, instruction)
            elif kind == "load":
                value = self.accesses.load_in_source(state, instruction)
                cursor.registers[str(instruction.name)] = value
            else:
                value = self.evaluator.compute(state, SOURCE, instruction)
                cursor.registers[str(instruction.name)] = value
            cursor.index += 1
            moved = True
        return moved or self._follow_decided(state, SOURCE, by_solver=False)

    def _follow_decided(self, state: JointState, side: int, by_solver: bool) -> bool:
        """Takes the edge of a branch that can go only one way."""
        if self._kind(state, side) not in ("jump", "branch"):
            return False
        if (label := self._decided(state, side, by_solver)) is None:
            return False
        if side == SOURCE:
            self._assume_branch(state, label)
        self._jump(state, side, label)
        return True

    def _unblock(self, state: JointState) -> list[JointState]:
        """Neither side can go on by itself."""
        ours, theirs = self._kind(state, SOURCE), self._kind(state, TARGET)
        instruction = self._next(state, TARGET)
        if ours == "effect" and self._next(state, SOURCE).opcode == "unreachable":
            return []
        if theirs == "load" and self.accesses.find_equal_location(state, instruction):
            return [state]
        if ours == theirs == "branch" and (paired := self._paired(state)):
            return paired
        if self._follow_decided(state, TARGET, by_solver=True):
            return [state]
        if self._is_at_header(state, TARGET) and self._follow_decided(state, SOURCE, True):
            return [state]
        is_hoisted = theirs == "load" and self._is_at_header(state, SOURCE)
        if "wait" in (ours, theirs) and not is_hoisted:
            self._wait(state)
            return []
        if theirs == "load" and (ours != "branch" or self.accesses.has_value(state, instruction)):
            self._advance_target(state, now=True)
            return [state]
        if ours == "branch":
            return list(self._forked(state))
        if theirs == "compute" and self._advance_target(state, now=True):
            return [state]
        if theirs == "branch":
            return list(self._forked_target(state))
        require(theirs == "effect", "the target divides")
        return self._run_effect(state)

    def _run_effect(self, state: JointState) -> list[JointState]:
        ours, theirs = self._next(state, SOURCE), self._next(state, TARGET)
        self.effects.run(state, ours, theirs)
        state.source_moved = True
        if ours is not self.source.blocks[state.sides[SOURCE].block].terminator:
            for cursor in state.sides:
                cursor.index += 1
            return [state]
        require(len(ours.labels) == len(theirs.labels), "another terminator")
        states = [state.copy() for _ in ours.labels]
        for each, *labels in zip(states, ours.labels, theirs.labels, strict=True):
            for side, label in enumerate(labels):
                self._jump(each, side, label)
        return states

    def _arms(self, branch: Instruction, value: Scalar) -> dict[str, Term]:
        """When it goes to each label."""
        if branch.opcode == "br":
            cases = [value.bits, ~value.bits]
        else:
            cases = [
                value.bits.eq(each.bits) for each in branch.operands[1:] if type(each) is Number
            ]
            require(len(cases) == len(branch.labels) - 1, "a case is no number")
            cases.insert(0, all_of(~each for each in cases))
        arms: dict[str, list[Term]] = {}
        for label, case in zip(branch.labels, cases, strict=True):
            arms.setdefault(label, []).append(case)
        return {label: any_of(each) for label, each in arms.items()}

    def _decided(self, state: JointState, side: int, by_solver: bool) -> str | None:
        branch, facts = self._next(state, side), state.facts
        if not branch.operands:
            return branch.labels[0]
        value = self.evaluator.value(state, side, branch.operands[0])
        arms = self._arms(branch, value.one if side == SOURCE else value.each)
        label = next((label for label, when in arms.items() if facts.has(when)), None)
        if label is None and by_solver:
            label = next((e for e, when in arms.items() if self.prover.proves(facts, when)), None)
        if label is None or side == SOURCE:
            return label
        # Members that take one arm of a switch, or both labels of a branch, may still differ.
        is_exact = branch.labels.count(label) == 1
        is_exact &= branch.opcode == "br" or label != branch.labels[0]
        is_single = is_exact or value.is_single(facts)
        is_clean = ~value.each.is_poison
        if is_single and (facts.has(is_clean) or by_solver and self.prover.proves(facts, is_clean)):
            return label
        return None

    def _assume_branch(self, state: JointState, label: str) -> None:
        branch = self._next(state, SOURCE)
        if branch.operands:
            value = self.evaluator.value(state, SOURCE, branch.operands[0])
            state.facts.add(~value.one.is_poison, outlives_joins=True)
            assume_defined(value, state.facts)
            for each in {value.one: None, value.each: None}:
                state.facts.add(self._arms(branch, each)[label], outlives_joins=True)
            for fact in conjuncts(self._arms(branch, value.each)[label]):
                if fact.op == "eq" and fact.args[1].value is not None:
                    state.facts.add_single(fact.args[0])

    def _paired(self, state: JointState) -> list[JointState]:
        """Where both sides plainly branch on one condition."""
        branches = [self._next(state, side) for side in (SOURCE, TARGET)]
        ours, theirs = (
            self._arms(each, self.evaluator.value(state, side, each.operands[0]).one)
            for side, each in enumerate(branches)
        )
        if set(ours.values()) != set(theirs.values()):
            return []
        return [self._taking(state, label) for label in ours]

    def _taking(self, state: JointState, label: str) -> JointState:
        """The target follows at once if it can, before the source comes to a join."""
        state = state.copy()
        self._assume_branch(state, label)
        self._jump(state, SOURCE, label)
        self._follow_decided(state, TARGET, by_solver=True)
        return state

    def _forked(self, state: JointState) -> Iterator[JointState]:
        branch = self._next(state, SOURCE)
        value = self.evaluator.value(state, SOURCE, branch.operands[0]).one
        for label, when in self._arms(branch, value).items():
            if not self.prover.proves(state.facts, ~when, value.is_poison):
                yield self._taking(state, label)

    def _forked_target(self, state: JointState) -> Iterator[JointState]:
        branch = self._next(state, TARGET)
        value = self.evaluator.value(state, TARGET, branch.operands[0])
        require(is_defined(value, state.facts, self.prover), "a new branch may be on undef")
        for label, when in self._arms(branch, value.each).items():
            each = state.copy()
            each.facts.add(when, outlives_joins=True)
            self._jump(each, TARGET, label)
            yield each

    def _jump(self, state: JointState, side: int, label: str) -> None:
        code, cursor = self.codes[side], state.sides[side]
        self._edges -= 1
        require(self._edges > 0, "too many paths")
        start = code.starts[label]
        cursor.registers |= {
            str(phi.name): self.evaluator.value(
                state, side, phi.operands[phi.labels.index(cursor.block)]
            )
            for phi in code.blocks[label].instructions[:start]
        }
        is_back_edge = code.is_back_edge(cursor.block, label)
        may_spin = (cursor.block, label) in code.may_spin
        if side == SOURCE:
            state.source_moved = True
            state.source_may_spin |= may_spin
        else:
            state.is_back_edge, state.target_may_spin = is_back_edge, may_spin
        cursor.previous, cursor.block, cursor.index = cursor.block, label, start
        cursor.waits = label in code.joins
        if cursor.waits:
            self._drop_dead(state, side)

    def _drop_dead(self, state: JointState, side: int) -> None:
        code, cursor = self.codes[side], state.sides[side]
        own = {each.name for each in code.blocks[cursor.block].instructions[: cursor.index]}
        own = own if cursor.index > code.starts[cursor.block] else set()
        live = code.live[cursor.block]
        cursor.registers = {n: v for n, v in cursor.registers.items() if n in live or n in own}

    def _wait(self, state: JointState) -> None:
        """The first in the target's order goes on first, and by then its like have come."""
        self._share_phis(state)
        key: tuple[object, ...] = (not state.is_back_edge,)
        for side in (TARGET, SOURCE):
            cursor = state.sides[side]
            key += (self.codes[side].ranks[cursor.block], cursor.index, not cursor.waits)
        key += (state.target_may_spin, self._has_entered_body(state))
        if (other := self._waiting.get(key)) is not None:
            self.evaluator.count += 1
            state = joined(other, state, join_variable(self.evaluator.count))
        self._waiting[key] = state

    def _share_phis(self, state: JointState) -> None:
        """The source takes the target's value where that refines its own. It is easier to tell
        before the paths merge.
        """
        if not all(each.waits for each in state.sides) or self._is_at_header(state, TARGET):
            return
        ours, theirs = (
            {
                name: cursor.registers[name]
                for phi in code.blocks[cursor.block].instructions[: cursor.index]
                if (name := str(phi.name)) in cursor.registers
            }
            for code, cursor in zip(self.codes, state.sides, strict=True)
        )
        for at, (name, old) in enumerate(ours.items()):
            alike = [new for new in theirs.values() if same(new.one.bits, old.one.bits)]
            if any(map(old.is_identical, alike)):
                continue
            for new in alike or list(theirs.values())[at : at + (len(ours) == len(theirs))]:
                if refines(old, new, state.facts, self.prover):
                    state.sides[SOURCE].registers[name] = new
                    break

    def _has_entered_body(self, state: JointState) -> bool:
        """Whether the source has just passed the test that the target has rotated away."""
        cursor = state.sides[SOURCE]
        loop = self.source.loops.natural.get(cursor.previous or "")
        return (
            loop is not None
            and cursor.block in loop.body
            and cursor.index == self.source.starts[cursor.block]
            and self._is_at_header(state, TARGET)
            and self._is_rotation(loop.header, state.sides[TARGET].block)
        )

    def _is_rotation(self, ours: str, theirs: str) -> bool:
        loop, labels = self.source.loops.natural[ours], self.source.blocks[ours].terminator.labels
        is_tested_first = bool(set(labels) - loop.body) and not self.source.is_rotated(ours)
        return is_tested_first and self.target.is_rotated(theirs)

    def _release(self, state: JointState) -> bool:
        """False if the path ends here."""
        source, target = state.sides
        if self._is_at_header(state, TARGET):
            is_early = source.waits and not self._has_entered_body(state)
            if self._is_at_header(state, SOURCE):
                is_early = is_early and self._is_rotation(source.block, target.block)
            if not is_early:
                return self._cut(state)
            source.waits = False
        elif self._is_at_header(state, SOURCE):
            source.waits, target.waits = target.waits, False
        else:
            waiting = [side for side in (SOURCE, TARGET) if state.sides[side].waits]
            empty = [s for s in waiting if self.codes[s].only_jumps(state.sides[s].block)]
            for side in empty or waiting:
                state.sides[side].waits = False
        return True

    def _cut(self, state: JointState) -> bool:
        source, target = state.sides
        if state.is_back_edge:
            require(state.source_moved, "the target loops by itself")
            state.require_nothing_owed()
        may_be_ub = self.target.has_mustprogress and not state.target_may_spin
        require(not (may_be_ub and state.source_may_spin), "mustprogress is new")
        self._drop_dead(state, SOURCE)
        key = source.block, source.index, target.block
        if key in self._cuts:
            self._is_inductive &= self._cuts[key].admits(state)
            return False
        invariant = self._invariants.setdefault(key, CutInvariant())
        self._cuts[key] = CutPoint(self.evaluator, invariant, state)
        start = self._cuts[key].start(self._changing(state))
        start.target_may_spin = False
        for cursor in start.sides:
            cursor.waits, cursor.previous = False, None
        self._follow(start)
        return False

    def _changing(self, state: JointState) -> list[Register]:
        """The registers that are set, and the slots that are written, in each side's loop."""
        found: list[Register] = []
        for side, (code, cursor) in enumerate(zip(self.codes, state.sides, strict=True)):
            around = [each for each in code.loops.natural.values() if cursor.block in each.body]
            for each in around[-1].instructions if around else ():
                is_write = code.kinds[each] == "slot" and each.opcode != "load"
                if name := code.slot_of(each) if is_write else each.name:
                    found.append((side, name))
        return list(dict.fromkeys(found))
