"""Which global of the target stands for which of the source. A local one's name says little."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from itertools import product

from interp.analysis.code import reachable_globals
from interp.analysis.linkage import is_fixed, is_local, symbol_of
from interp.analysis.usage import Usages
from interp.check.modules.images import Image, image_of
from interp.check.verdict import Labels, Pair
from interp.ir import Function, GlobalVariable, Module, print_operand
from interp.machine.statics import size_and_alignment
from semantics.types import IntType

_DEEPEST = 24  # constants that point to constants; beyond, they go by their names
OWN = " of the target"  # ends the label of a global that has its name, only, from the source's


class ModuleSide:
    """One module, as one of its functions sees it."""

    def __init__(self, module: Module, root: Function) -> None:
        self.module, self.root = module, root
        self.usages = Usages(module)
        self._images: dict[str, Image | None] = {}

    @cached_property
    def reached(self) -> list[str]:
        names = reachable_globals(self.module, [self.root])
        return [name for name in names if not name.startswith("llvm.")]

    @cached_property
    def variables(self) -> list[GlobalVariable]:
        return [self.module.variables[n] for n in self.reached if n in self.module.variables]

    def contents(self, variable: GlobalVariable, depth: int = 0) -> Image | None:
        """Local constants count by their contents in it. None while it is being worked out."""

        def identify(name: str) -> object:
            other = self.module.variables.get(name)
            if other and is_local(other) and is_fixed(other) and depth < _DEEPEST:
                return hash(self.contents(other, depth + 1) or name)
            return name

        if variable.name not in self._images:
            self._images[variable.name] = None
            self._images[variable.name] = image_of(variable, self.module.layout, identify)
        return self._images[variable.name]

    def equal_constants(self) -> dict[object, list[GlobalVariable]]:
        groups: dict[object, list[GlobalVariable]] = defaultdict(list)
        for each in filter(is_fixed, self.variables):
            groups[self.contents(each), each.space, each.thread_local].append(each)
        return groups


class Matching:
    """Globals of one label are one object."""

    def __init__(self, pair: Pair) -> None:
        self.source = ModuleSide(pair.source_module, pair.source)
        self.target = ModuleSide(pair.target_module, pair.target)
        self.is_one_module = pair.source_module is pair.target_module
        if self.is_one_module:
            self.target.usages = self.source.usages

    @cached_property
    def labels(self) -> Labels:
        """For the target. Each is the name of a global of the source, or of none."""
        # Every pair of the two modules has to make the same guesses.
        names = {e.name for e in self.source.variables + self.target.variables if is_local(e)}
        if self.is_one_module or all(map(self._is_plainly_kept, names)):
            return {}
        before, after = self.source.module.variables, self.target.module.variables
        odd = [e for e in after.values() if is_local(e) and not self._fits(before.get(e.name), e)]
        taken = after.keys() - {each.name for each in odd}
        free = defaultdict(list)
        for each in before.values():
            if is_local(each) and each.name not in taken:
                free[self.source.contents(each), each.constant, each.thread_local].append(each)
        labels = {}
        for each in odd:
            equals = free[self.target.contents(each), each.constant, each.thread_local]
            twins = [
                one for one in equals if self._fits(one, each) and self._is_as_aligned(one, each)
            ]
            if twins and (each.constant or len(twins) == 1):
                equals.remove(twins[0])
                labels[each.name] = twins[0].name
            elif symbol_of(self.source.module, each.name):
                labels[each.name] = each.name + OWN
        return labels

    @property
    def renamed(self) -> set[str]:
        """The labels that pair two variables of different names."""
        return {label for label in self.labels.values() if not label.endswith(OWN)}

    def in_play(self) -> list[GlobalVariable]:
        """The source's variables that either side reaches, whole or as a field such as `@s.0`."""
        names = [*self.source.reached, *self.target.reached]
        names += [each.rpartition(".")[0] for each in self.target.reached]
        return list(filter(None, map(self.source.module.variables.get, dict.fromkeys(names))))

    def counterpart(self, before: GlobalVariable) -> GlobalVariable | None:
        names = [name for name, label in self.labels.items() if label == before.name]
        names += [before.name] * (before.name not in self.labels)
        after = self.target.module.variables.get(names[0]) if names else None
        return after if after and (not is_local(after) or self._fits(before, after)) else None

    def original(self, after: GlobalVariable) -> GlobalVariable | None:
        return self.source.module.variables.get(self.labels.get(after.name, after.name))

    def placements(self) -> list[list[tuple[Labels, Labels]]]:
        """For each way that the target's constants may be merged, the source's ways to follow."""
        labels = self.labels
        if not any(
            e.unnamed_addr and e.constant for e in self.source.variables + self.target.variables
        ):
            return [[({}, labels)]]
        ours, theirs = self.source.equal_constants(), self.target.equal_constants()
        left_out: Labels = {}
        in_source: Labels = {}
        in_target: Labels = {}
        for key in ours.keys() | theirs.keys():
            kept = {labels.get(each.name, each.name): each for each in theirs[key]}
            every = {each.name: each for each in ours[key]} | kept
            # One whose address is significant can take in the others.
            first = min(kept or every, key=lambda label: (_may_merge(every[label]), label))
            for label, each in kept.items():
                in_target |= {each.name: first} if label != first and _may_merge(each) else {}
            known = self.source.module.variables.get(first)
            for each in ours[key]:
                if each.name != first and (_may_merge(each) or known and _may_merge(known)):
                    in_source[each.name] = first
                    left_out |= {} if each.name in kept else {each.name: first}
        ways = [([left_out] * bool(left_out), labels)]
        ways += [([in_source] * bool(in_source), labels | in_target)] * bool(in_target)
        return [list(product([*merged, {}], [target])) for merged, target in ways]

    def may_be_swapped(self) -> bool:
        """Whether both sides reach equal constants, and either may lie where the other does."""
        kept = {self.labels.get(each.name, each.name) for each in self.target.variables}
        groups = self.source.equal_constants().values()
        return any(sum(_may_merge(e) and e.name in kept for e in group) > 1 for group in groups)

    def _is_plainly_kept(self, name: str) -> bool:
        before, after = (side.module.variables.get(name) for side in (self.source, self.target))
        return before is not None and after is not None and _text(before) == _text(after)

    def _fits(self, before: GlobalVariable | None, after: GlobalVariable) -> bool:
        if before is None or before is after or not is_local(before):
            return before is not None
        ours, theirs = self.source.contents(before), self.target.contents(after)
        assert ours is not None and theirs is not None
        is_shrunk = after.value_type == IntType(1) != before.value_type
        if (ours.size, before.space) != (theirs.size, after.space) or is_shrunk:
            return False
        if is_fixed(before):
            return not is_fixed(after) or ours == theirs or ours.first_difference(theirs) is None
        return not after.constant

    def _is_as_aligned(self, before: GlobalVariable, after: GlobalVariable) -> bool:
        layout = self.source.module.layout
        return size_and_alignment(before, layout) <= size_and_alignment(after, layout)


def _text(variable: GlobalVariable) -> tuple[object, ...]:
    initializer = variable.initializer and print_operand(variable.initializer)
    return variable.value_type, variable.constant, variable.space, initializer


def _may_merge(constant: GlobalVariable) -> bool:
    word = constant.unnamed_addr
    return word == "unnamed_addr" or bool(word) and is_local(constant)
