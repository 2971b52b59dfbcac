"""What a proof by induction owes about loops that never end.

Paired loops go on together, so they run for ever on the same inputs. That is enough unless it is
UB in the target alone, or the target has no loop.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from interp.analysis.loops import Loops, is_progress
from interp.check.loops.invariant import Invariant, Iterations
from interp.check.loops.pairing import LoopPair
from interp.check.refinement.encoding import Encoding
from interp.ir import Function
from interp.machine.effects import Effect, permitted
from semantics.terms import TRUE, Term, implies
from semantics.undef import fill_undefs


def has_to_end(encoding: Encoding, loops: Sequence[Loops], pair: LoopPair) -> bool:
    """Whether the source's loop has to be shown to end."""
    source, target = encoding.source, encoding.target
    must_progress = loops[0].must_progress(pair.source, source.machine.module)
    is_idle = not any(each.call or is_progress(each) for each in pair.source.instructions)
    if will_return(source.machine.function) or must_progress and is_idle:
        return False
    if pair.target is None or will_return(target.machine.function):
        return True
    return loops[1].must_progress(pair.target, target.machine.module) and not must_progress


def keeps_progress(encoding: Encoding, loops: Sequence[Loops], iterations: Iterations) -> Term:
    """Under `mustprogress`, the target makes progress in an iteration if the source does."""
    theirs, module = loops[1], encoding.target.machine.module
    if len(iterations.at("end")) < 2 or will_return(encoding.source.machine.function):
        return TRUE
    if not any(theirs.must_progress(each, module) for each in theirs.natural.values()):
        return TRUE
    pairs = zip(iterations.at("start"), iterations.at("end"), strict=True)
    return implies(*(start.progress.ne(end.progress) for start, end in pairs))


def rankings(invariant: Invariant, iterations: Iterations) -> Iterator[Term]:
    """Each says that one variable only rises or only falls, which it cannot do for ever."""
    start, end = iterations.values("start"), invariant.built(iterations, "end")
    for each in sorted(start, key=lambda v: v not in invariant.values.strides):
        before, after = fill_undefs([start[each].bits, end[each].bits])
        is_single = each in invariant.values.strides or start[each].bits is before
        if is_single and each not in invariant.values.apart:
            yield from (c(before, after) for c in (Term.ult, Term.slt, Term.ugt, Term.sgt))


def will_return(function: Function) -> bool:
    return Effect.DIVERGE not in permitted(function.attributes)
