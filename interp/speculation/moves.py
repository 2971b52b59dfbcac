"""The two ways to speculate an instruction, each as a pair of functions for `check`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from interp.analysis.code import all_operands
from interp.check.verdict import Pair
from interp.ir import Block, Function, Instruction, Local, Module, Operand, Parameter, copy_function
from interp.ir.flow import Dominance, immediate_post_dominators, natural_loops, successors
from interp.ir.words import FUNCLETS, TERMINATORS
from interp.machine.starting import choose_function
from interp.rewrites.annotations import InstructionAnnotation, label, ub_annotations
from interp.rewrites.editing import Editor, intrinsic, result, substitute
from interp.rewrites.speculatable import is_speculatable_if_stripped, may_hoist
from semantics.errors import InputError
from semantics.types import I1, TOKEN, Type

# These belong to the shape of the function, and have no meaning in another block.
_FIXED = TERMINATORS | FUNCLETS | {"phi", "landingpad"}


@dataclass(frozen=True, slots=True)
class Move:
    """A hoist to the end of `destination` or, without one, a change of operands in place."""

    module: Module
    function: Function
    instruction: Instruction
    destination: Block | None = None
    operands: tuple[Instruction, ...] = ()  # those that move with it, in order
    copies: tuple[Instruction, ...] = ()  # phis that it sees through, since they have one value
    obstacle: str = ""  # why it cannot be made at all, if so

    @property
    def moved(self) -> tuple[Instruction, ...]:
        return (*self.operands, self.instruction)

    @property
    def annotations(self) -> list[InstructionAnnotation]:
        """Those that imply UB, on all that moves."""
        return [annotation for each in self.moved for annotation in ub_annotations(each)]

    def passes_table(self) -> bool:
        """What the static predicate says of it, its annotations aside."""
        if self.destination is None:
            return is_speculatable_if_stripped(self.instruction, self.module)
        editor = Editor(self.function, self.module)
        return not self.obstacle and all(may_hoist(editor, i, self.destination) for i in self.moved)

    def pair(self, dropped: Iterable[InstructionAnnotation] = ()) -> Pair:
        source = self.function
        editor, twins = self._copy()
        for annotation in dropped:
            annotation.remove_from(twins[annotation.owner])
        if self.destination is None:
            _change_operands(editor, twins[self.instruction], really=True)
            before, originals = self._copy()
            _change_operands(before, originals[self.instruction], really=False)
            source = before.function
        else:
            for phi in self.copies:
                editor.replace(twins[phi], twins[phi].operands[0])
            for instruction in self.moved:
                editor.move(twins[instruction], editor.blocks[self.destination.name].terminator)
        target = editor.function
        name = label(self.instruction)
        return Pair(name, self._module_of(source), source, self._module_of(target), target)

    def _copy(self) -> tuple[Editor, dict[Instruction, Instruction]]:
        copy = copy_function(self.function)
        twins = dict(zip(self.function.instructions(), copy.instructions(), strict=True))
        return Editor(copy, self.module), twins

    def _module_of(self, function: Function) -> Module:
        return replace(self.module, functions=self.module.functions | {function.name: function})


def find_moves(
    module: Module, function: str | None, other_operands: bool = False, only: str | None = None
) -> list[Move]:
    """In one function or in all. `only` is a register with its `%`, or a line's number."""
    chosen = [each for each in module.functions.values() if each.blocks]
    if function is not None or not chosen:
        chosen = [choose_function(module, function)]
    find = _operand_changes if other_operands else _hoists
    found = [move for each in chosen for move in find(module, each)]
    if only is None:
        return found
    found = [m for m in found if only in (label(m.instruction), str(m.instruction.span.line))]
    if not found:
        kind = "that uses a register" if other_operands else "under a branch"
        raise InputError(f"{module.path}: {only} is not the %name or line of an instruction {kind}")
    return found


def _hoists(module: Module, function: Function) -> Iterator[Move]:
    """One for each instruction under a branch, in the order of the text."""
    editor, dominance = Editor(function, module), Dominance(function)
    post_dominators, loops = immediate_post_dominators(function), natural_loops(function)
    for block in function.blocks:
        if block.name not in dominance:
            continue
        above = _guard(editor, dominance, post_dominators, block.name)
        # A loop that is always entered is still under the branch that repeats it.
        around = [header for header, body in loops.items() if block.name in body]
        if above is None and around:
            above = dominance.parents[around[-1]]
        if above is not None:
            for instruction in filter(_is_movable, block.instructions):
                yield _hoist(editor, dominance, instruction, editor.blocks[above])


def _operand_changes(module: Module, function: Function) -> Iterator[Move]:
    """One for each reachable instruction that uses a register."""
    reachable = Dominance(function)
    for block in function.blocks:
        for instruction in filter(_is_movable, block.instructions):
            if block.name in reachable and any(map(_is_replaceable, instruction.operands)):
                yield Move(module, function, instruction)


def _is_movable(instruction: Instruction) -> bool:
    return instruction.opcode not in _FIXED and not intrinsic(instruction).startswith("dbg.")


def _is_replaceable(operand: Operand) -> bool:
    return isinstance(operand, Local) and operand.type is not TOKEN


def _guard(
    editor: Editor, dominance: Dominance, post_dominators: dict[str, str | None], block: str
) -> str | None:
    """The nearest dominator whose branch decides whether the block runs."""
    above = dominance.parents[block]
    while above is not None:
        if len(successors(editor.blocks[above])) > 1:
            certain = post_dominators[above]
            while certain is not None and certain != block:
                certain = post_dominators[certain]
            if certain is None:
                return above
        above = dominance.parents[above]
    return None


def _hoist(editor: Editor, dominance: Dominance, root: Instruction, destination: Block) -> Move:
    move = Move(editor.module, editor.function, root, destination)
    needed, pending = set[Instruction](), [root]
    while pending:
        for operand in all_operands(pending.pop()):
            source = editor.definition(operand)
            if source is None or source in needed:
                continue
            is_above = dominance.holds(editor.homes[source].name, destination.name)
            if is_above and source is not destination.terminator:
                continue
            is_copy = source.opcode == "phi" and len(set(source.operands)) == 1
            if source.opcode in _FIXED and not is_copy:
                obstacle = f"it needs the {source.opcode} {label(source)}, which cannot move"
                return replace(move, obstacle=obstacle)
            needed.add(source)
            pending.append(source)
    # Each dominates the root, so their blocks lie on one path down the dominator tree.
    ordered = [i for name in dominance.parents for i in editor.blocks[name].instructions]
    ordered = [i for i in ordered if i in needed]
    copies = tuple(i for i in ordered if i.opcode == "phi")
    return replace(move, operands=tuple(i for i in ordered if i not in copies), copies=copies)


def name_with_other_operands(module: Module, name: str) -> str:
    """The function gets more parameters, so its callers have to keep the old one."""
    while name in module.functions or name in module.variables or name in module.aliases:
        name += ".other"
    return name


def _change_operands(editor: Editor, instruction: Instruction, really: bool) -> None:
    """Where the new argument `%unused` is true, both sides ignore the instruction's result.

    There the side that is `really` changed takes each register from a new argument as well.
    """
    function = editor.function
    function.name = name_with_other_operands(editor.module, function.name)

    def parameter(hint: str, type: Type, *attributes: str) -> Local:
        function.parameters.append(Parameter(type, editor.fresh(hint), dict.fromkeys(attributes)))
        return Local(type, function.parameters[-1].name)

    unused = parameter("unused", I1, "noundef")
    if instruction.name is not None and (users := editor.users(own := result(instruction))):
        stand_in, after = parameter("instead", own.type), editor.following(instruction)
        used = editor.emit(after, "used", "select", own.type, unused, stand_in, own)
        for user in users:
            substitute(user, own, used)
    for index, operand in enumerate(instruction.operands):
        if isinstance(operand, Local) and _is_replaceable(operand):
            other = parameter(f"other.{operand.name}", operand.type)
            if really:
                instruction.operands[index] = editor.emit(
                    instruction, f"new.{operand.name}", "select", other.type, unused, other, operand
                )
