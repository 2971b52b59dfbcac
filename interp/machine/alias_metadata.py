"""`!tbaa`, `!alias.scope` and `!noalias`: UB if two accesses that they set apart conflict.

The metadata of a call covers all that the callee does, except to its own stack slots.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from interp.analysis.code import callee_name
from interp.analysis.tbaa import AccessTag, TypeDescriptors, fields_of, members
from interp.ir import Instruction, Metadata, MetadataOperand, Module
from interp.machine.call_site import Call
from interp.machine.conflicts import Conflicts, made_by
from interp.machine.frame import Frame
from interp.machine.machine import Machine
from interp.machine.threads import thread_of
from interp.machine.watching import ExternalAccesses, Watcher, watcher_of
from memory.access import Access
from memory.contents import Sweep
from semantics.terms import FALSE, TRUE, Term, const
from semantics.values import Bytes, Value

OF_TYPES = frozenset({"tbaa", "tbaa.struct"})
OF_SCOPES = frozenset({"alias.scope", "noalias"})
_BY_TYPE = "bytes that are written are accessed with !tbaa types that do not alias"
_BY_SCOPE = "bytes that are written are accessed both in an alias scope and with !noalias of it"
_OF_ERRNO = "errno is accessed with a !tbaa type that !llvm.errno.tbaa does not allow"
_COUNT_BITS = 32

Scopes = frozenset[Metadata]
Made = dict[object, list[tuple[Term, AccessTag, bool]]]  # by place: guard, tag, and if it writes


class TypeBasedAliasing(Watcher):
    def __init__(self, machine: Machine, on_calls: bool) -> None:
        self.machine, self.on_calls = machine, on_calls
        self.types = TypeDescriptors(machine.module)
        self.conflicts: dict[tuple[AccessTag, bool], Conflicts] = {}
        self.made: Made | None = None  # kept only for another run to follow
        self.known: Made = {}
        self.errno: list[AccessTag] = []  # of `!llvm.errno.tbaa`, for a host that knows where it is

    def follow(self, other: TypeBasedAliasing) -> None:
        """For a run whose UB matters only where the other, which comes first, has none.

        Two accesses that the other also makes, with tags that say as much, need no check then.
        """
        self.types.numbers = other.types.numbers
        self.known = other.made = {}

    def accessed(self, access: Access) -> None:
        if access.is_external or access.frees:
            return
        for _, instruction in made_by(self.machine, access, self.on_calls):
            if (node := instruction.metadata.get("tbaa")) is not None:
                self._add(access, self.types.tag(node))
            elif "tbaa.struct" in instruction.metadata and instruction is self.machine.instruction:
                layout = instruction.metadata["tbaa.struct"]
                for start, size, tag in fields_of(layout, self.machine.module):
                    self._add(_field(access, start, size), self.types.tag(tag))

    def accessed_externally(self, accesses: ExternalAccesses) -> None:
        calls = made_by(self.machine, None, self.on_calls) if accesses.is_by_callee else ()
        for _, instruction in calls:
            if (node := instruction.metadata.get("tbaa")) is not None:
                tag = self.types.tag(node)
                for other in self._excluded_by(tag, False):
                    self.machine.ub_if(other.with_external(accesses), _BY_TYPE)
                self._own(tag, False).add_external(accesses, self.machine.state.guard)

    def _add(self, access: Access, tag: AccessTag) -> None:
        machine, extent = self.machine, access.extent(TRUE)
        place = (extent.when, extent.number, extent.offset, extent.count)
        key = tuple(each if each.value is None else each.value for each in place)
        is_known = any(
            theirs.implies(tag) and writing >= access.writing and machine.state.given(guard) is TRUE
            for guard, theirs, writing in self.known.get(key, ())
        )
        if self.made is not None:
            self.made.setdefault(key, []).append((machine.state.guard, tag, access.writing))
        if self.errno and all(map(tag.excludes, self.errno)) and not access.allocation.is_local:
            first = replace(access, count=const(access.count.width, 1))
            machine.ub_if(access.when & machine.host.is_errno(first), _OF_ERRNO, access)
        for other in self._excluded_by(tag, is_known):
            machine.ub_if(other.with_access(extent, access.writing), _BY_TYPE, access)
        self._own(tag, is_known).add(access.extent(machine.state.guard), access.writing)

    def _own(self, tag: AccessTag, is_known: bool) -> Conflicts:
        return self.conflicts.setdefault((tag, is_known), Conflicts())

    def _excluded_by(self, tag: AccessTag, is_known: bool) -> Iterator[Conflicts]:
        for (other, also_known), conflicts in self.conflicts.items():
            if not (is_known and also_known) and tag.excludes(other):
                yield conflicts


class ScopedAliasing(Watcher):
    """A scope lasts for one call of its function, or until it is declared again.

    `lists` are the scopes that some access has in one domain. An access is inside such a list if
    it has just those, and outside if its `!noalias` names them all.
    """

    def __init__(self, machine: Machine, instructions: list[Instruction], on_calls: bool) -> None:
        self.machine, self.on_calls = machine, on_calls
        inside = {each: _by_domain(each, machine.module) for each in instructions}
        lists = dict.fromkeys(scopes for each in inside.values() for scopes in each)
        self.sides: dict[Instruction, list[tuple[Scopes, bool]]] = {}
        for instruction in instructions:
            apart = set(members(instruction.metadata.get("noalias"), machine.module))
            self.sides[instruction] = [(each, True) for each in inside[instruction]]
            self.sides[instruction] += [(each, False) for each in lists if each <= apart]
        # By list and call, and then by side and by how often each of its scopes was declared.
        self.conflicts: dict[tuple[Scopes, int], dict[tuple[bool, Term | int], Conflicts]] = {}
        self._calls: dict[tuple[int, int], tuple[int, object]] = {}

    def declared(self, node: Metadata) -> None:
        state = self.machine.state
        call = self._call(state.frames[-1])
        for scope in members(node, self.machine.module):
            state.count(self._counter(scope), _COUNT_BITS)
            sides = (side for each in self.sides.values() for side in each)
            for scopes, _ in sides if state.guard is TRUE else ():
                if scope in scopes:
                    self.conflicts.pop((scopes, call), None)

    def accessed(self, access: Access) -> None:
        if access.is_external or access.frees:
            return
        machine, extent = self.machine, access.extent(TRUE)
        found = list(self._sides(access))
        for _, others in found:
            for when, other in others:
                machine.ub_if(when & other.with_access(extent, access.writing), _BY_SCOPE, access)
        for own, _ in found:
            own.add(access.extent(machine.state.guard), access.writing)

    def accessed_externally(self, accesses: ExternalAccesses) -> None:
        for own, others in list(self._sides(None)) if accesses.is_by_callee else ():
            for when, other in others:
                self.machine.ub_if(when & other.with_external(accesses), _BY_SCOPE)
            own.add_external(accesses, self.machine.state.guard)

    def _sides(
        self, access: Access | None
    ) -> Iterator[tuple[Conflicts, list[tuple[Term, Conflicts]]]]:
        """Each side that the access is on, and the accesses of the opposite one."""
        counters = self.machine.state.counters
        for frame, instruction in made_by(self.machine, access, self.on_calls):
            for scopes, is_inside in self.sides.get(instruction, ()):
                # The counts only grow, so their sum changes whenever one of them does.
                instance = const(_COUNT_BITS, 0)
                for name in sorted(map(self._counter, scopes)):
                    instance += counters.get(name, 0)
                known = self.conflicts.setdefault((scopes, self._call(frame)), {})
                others = [
                    (when, other)
                    for (side, then), other in known.items()
                    if side != is_inside and (when := instance.eq(then)) is not FALSE
                ]
                key = is_inside, instance if instance.value is None else instance.value
                yield known.setdefault(key, Conflicts()), others

    def _counter(self, scope: Metadata) -> str:
        return f"scope {scope!r} in thread {thread_of(self.machine)}"

    def _call(self, frame: Frame) -> int:
        """Copies of a frame share their `caller`, which is kept so that its id stays its own."""
        key = id(frame.caller), thread_of(self.machine)
        return self._calls.setdefault(key, (len(self._calls), frame.caller))[0]


def with_alias_class(
    machine: Machine, instruction: Instruction, accesses: list[Access]
) -> list[Access]:
    """For a load or store with `!tbaa`. A load need not look at a store that it cannot alias."""
    if "volatile" in instruction.flags or instruction.orderings:
        return accesses
    if (aliasing := watcher_of(machine.global_watchers, TypeBasedAliasing)) is None:
        return accesses
    tag = aliasing.types.tag(instruction.metadata["tbaa"])
    return [replace(a, alias_class=tag) if a.allocation.is_symbolic else a for a in accesses]


def covers_callee(instruction: Instruction) -> bool:
    """Whether it is a call, and not to an intrinsic, that has alias metadata."""
    is_call = instruction.call is not None and not callee_name(instruction).startswith("llvm.")
    return is_call and not (OF_TYPES | OF_SCOPES).isdisjoint(instruction.metadata)


def declare_scope(machine: Machine, call: Call) -> Value:
    """`llvm.experimental.noalias.scope.decl`."""
    operand = call.instruction.operands[0]
    scoped = watcher_of(machine.global_watchers, ScopedAliasing)
    if scoped is not None and isinstance(operand, MetadataOperand):
        scoped.declared(operand.metadata)
    return ()


def drop_padding(machine: Machine, copy: Instruction, to: list[Access]) -> None:
    """The gaps between the fields of a `!tbaa.struct` need not be copied: they may stay undef."""
    fields = sorted(
        each[:2] for each in fields_of(copy.metadata.get("tbaa.struct"), machine.module)
    )
    ends = accumulate((start + size for start, size in fields), max)
    gaps = [
        (end, start - end) for end, (start, _) in zip(ends, fields[1:], strict=False) if end < start
    ]
    if gaps and (drops := machine.host.optimiser_choice(1, "padding")) is not FALSE:
        byte = Bytes(machine.undef(8), const(8, 0), const(8, 0))
        for start, size in gaps:
            for part in (_field(each, start, size) for each in to):
                sweep = Sweep.over(part.extent(drops), lambda _: machine.choices.use(byte))
                contents = machine.state.memory.own(part.allocation).contents
                contents.append(sweep, machine.state.guard)


def _field(access: Access, start: int, size: int) -> Access:
    is_copied = access.when & access.count.uge(start + size)
    count = const(access.count.width, size)
    return replace(access, when=is_copied, offset=access.offset + start, count=count)


def _by_domain(instruction: Instruction, module: Module) -> list[Scopes]:
    domains: dict[tuple[Metadata, ...], set[Metadata]] = {}
    for scope in members(instruction.metadata.get("alias.scope"), module):
        if domain := members(scope, module)[1:2]:
            domains.setdefault(domain, set()).add(scope)
    return list(map(frozenset, domains.values()))
