"""Small random changes to a function. Most keep its shape, so that a fold still matches."""

from __future__ import annotations

from collections.abc import Callable

from interp.fuzz.mutations import accesses, attributes, control, retyping, values
from interp.fuzz.mutations.mutator import SMALL, Mutator
from interp.fuzz.randomness import RandomSource
from interp.fuzz.vocabulary import Vocabulary
from interp.ir import Module, ParseError
from interp.ir.verifier import verify_function
from interp.rewrites.pairing import copy_program, size, subject

_ATTEMPTS = 16
_COUNTS = ((1, 4), (2, 5), (3, 3), (4, 1))
# Each says whether it changed anything. If it did not, it has left the function as it was.
Mutations = tuple[tuple[Callable[[Mutator], bool], int], ...]

# A fold mostly still matches after these, and has to mind them.
_KEEPING_SHAPE: Mutations = (
    (values.change_lane, 10),
    (values.swap_operands, 3),
    (values.short_circuit, 8),
    (values.add_use, 3),
    (values.duplicate, 4),
    (attributes.toggle_flag, 18),
    (attributes.scatter_flags, 8),
    (attributes.flag_one, 12),
    (attributes.annotate_call, 10),
    (attributes.annotate_load, 5),
    (retyping.change_type, 5),
    (retyping.vectorise, 9),
)
# Where a fold that is nearly right goes wrong.
_FLAGS: Mutations = ((attributes.flag_one, 3), (attributes.toggle_flag, 2))
_CONDITIONS: Mutations = ((values.change_constant, 3), (values.change_operation, 1))
MUTATIONS: Mutations = (
    *_KEEPING_SHAPE,
    (values.change_constant, 24),
    (values.change_operand, 10),
    (values.change_operation, 14),
    (values.wrap_operand, 8),
    (values.wrap_result, 8),
    (values.grow_argument, 7),
    (values.insert_freeze, 3),
    (attributes.annotate_parameter, 3),
    (attributes.annotate_function, 2),
    (accesses.through_stack, 2),
    (accesses.weaken_store, 2),
    (accesses.repeat_access, 3),
    (accesses.swap_neighbours, 3),
    (accesses.change_access, 3),
    (control.insert_call, 2),
    (control.invoke, 2),
    (control.guard, 3),
    (control.select_to_branch, 3),
    (control.merge_operand, 4),
    (control.change_incoming, 12),
    (control.loop, 2),
)


def mutate(
    rng: RandomSource,
    program: Module,
    near: frozenset[str] = frozenset(),
    vocabulary: Vocabulary | None = None,
    count: int | None = None,
) -> Module:
    """Makes one to four changes, mostly at the registers in `near`. The result is valid."""
    steps = [_KEEPING_SHAPE if near and rng.chance(45) else MUTATIONS]
    steps *= count or rng.weighted(_COUNTS)
    if near and size(program) <= SMALL and rng.chance(50) and attributes.takes_flags(program):
        steps = [_CONDITIONS] * rng.chance(50) + [_FLAGS]
    mutator, vocabulary = None, vocabulary or Vocabulary()
    for _ in range(_ATTEMPTS):
        mutator = mutator or Mutator(rng, copy_program(program), near, vocabulary)
        if not rng.weighted(steps[-1])(mutator):
            continue
        if is_valid(mutator.module):
            program = mutator.module
            steps.pop()
            if not steps:
                break
        mutator = None
    return program


def vary(rng: RandomSource, program: Module, vocabulary: Vocabulary) -> Module:
    """Other flags and another constant, which is where a rewrite that is nearly right fails."""
    mutator = Mutator(rng, copy_program(program), frozenset(), vocabulary)
    attributes.scatter_flags(mutator)
    values.change_constant(mutator)
    return mutator.module if is_valid(mutator.module) else program


def is_valid(program: Module) -> bool:
    try:
        verify_function(subject(program), program)
    except ParseError:
        return False
    return True
