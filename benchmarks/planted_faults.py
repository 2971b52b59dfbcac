"""Plants faults in the targets of a folder of pairs, and looks for one that `check` passes.

    python benchmarks/planted_faults.py [FOLDER] [--opt COMMAND] [--faults N]

A fault is a changed constant, flag or predicate, or a dropped store. Many are harmless. Each that
`check` says holds is run on random concrete inputs, in real bytes and without any of the
encodings for proofs. The exit status is 1 if such a run tells the two sides apart.
"""

import sys
from collections import Counter
from dataclasses import replace
from random import Random

import click
from corpus import corpus_options, pairs_below
from tabulate import tabulate

from interp.check import CLASSES, CheckOptions, Verdict, check_pair
from interp.check.attempt import Attempts
from interp.check.counterexamples.testing import test_at_random
from interp.check.refinement.encoding import InputSpace, Problem
from interp.check.simulation.proving import Simulator
from interp.ir import Number, ParseError, copy_module, print_instruction, verify
from semantics.models import parse_model
from semantics.solver.pipeline import Budget
from semantics.types import IntType

FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), ("nsw", "nuw")),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), ("exact",)),
    "or": ("disjoint",),
    "zext": ("nneg",),
    "icmp": ("samesign",),
    "getelementptr": ("inbounds", "nuw"),
}
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
VERDICTS = ("refuted", "holds", "unknown", "unsupported")
TESTING_WORK = 40_000_000  # of which the runs take a twentieth


def change_constant(rng, block, instruction):
    for index, operand in enumerate(instruction.operands):
        if isinstance(operand, Number) and isinstance(operand.type, IntType):
            bits = (operand.bits + rng.choice((1, -1, 8))) % (1 << operand.type.bits)
            instruction.operands[index] = Number(operand.type, bits)
            return bits != operand.bits
    return False


def add_flag(rng, block, instruction):
    if missing := [f for f in FLAGS.get(instruction.opcode, ()) if f not in instruction.flags]:
        instruction.flags |= {rng.choice(missing)}
    return bool(missing)


def change_predicate(rng, block, instruction):
    if instruction.opcode == "icmp":
        instruction.predicate = rng.choice([p for p in PREDICATES if p != instruction.predicate])
    return instruction.opcode == "icmp"


def drop_store(rng, block, instruction):
    if instruction.opcode == "store":
        block.instructions.remove(instruction)
    return instruction.opcode == "store"


FAULTS = (change_constant, add_flag, change_predicate, drop_store)


def planted(pair, fault, rng):
    """The pair with one such fault, and the instruction that it is in."""
    module = copy_module(pair.target_module)
    function = module.functions[pair.target.name]
    places = [(block, each) for block in function.blocks for each in block.instructions]
    for block, instruction in rng.sample(places, len(places)):
        if fault(rng, block, instruction):
            try:
                verify(module)
            except ParseError:
                return None
            faulty = replace(pair, target_module=module, target=function)
            if pair.source_module is pair.target_module:
                source = module.functions[pair.source.name]
                faulty = replace(faulty, source_module=module, source=source)
            return faulty, print_instruction(instruction)
    return None


def is_told_apart(pair, model, iterations):
    problem, budget = Problem(pair, CheckOptions(explain=False)), Budget(work=TESTING_WORK)
    space = InputSpace(frozenset(CLASSES), iterations, 2 * iterations + 4)
    found = test_at_random(problem, (model, model), space, budget)
    return bool(found) and Attempts(problem, (model, model), budget).refutation(*found).is_final


@click.command(help=__doc__)
@corpus_options
@click.option("--faults", default=4, show_default=True, help="For each pair.")
@click.option("--seed", default=0)
def main(folder, opt, model, timeout, every, faults, seed):
    model, options = parse_model(model), CheckOptions(timeout=timeout, explain=False)
    counts, missed = Counter(), 0
    for pair in pairs_below(folder, opt, every):
        rng = Random(f"{seed} {pair.name}")
        for fault in rng.sample(FAULTS * faults, faults):
            if (made := planted(pair, fault, rng)) is None:
                continue
            faulty = made[0]
            if opt:  # as the last link of a chain, where a simulation is tried first
                faulty = replace(faulty, source_module=pair.target_module, source=pair.target)
            if Simulator(faulty, options.settings, timeout, None).proves(model):
                verdict = Verdict(pair.name, model.name, "holds", complete=True)
            else:
                verdict = check_pair(faulty, model, options)
            counts[fault, verdict.verdict] += 1
            # Every bound covers one iteration.
            if verdict.verdict == "holds" and is_told_apart(
                faulty, model, 1 if verdict.bounds else 64
            ):
                missed += 1
                click.echo(
                    f"WRONG: {pair.source_module.path} {pair.name}, {fault.__name__}: {made[1]}"
                )
    rows = [[each.__name__, *(counts[each, v] for v in VERDICTS)] for each in FAULTS]
    click.echo(tabulate(rows, ["fault", *VERDICTS]))
    click.echo(f"\nsaid to hold, but told apart by a run: {missed}")
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
