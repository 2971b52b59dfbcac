"""Gives Bitwuzla and z3 the queries that `check` makes on a folder of pairs.

    python benchmarks/solver_race.py [FOLDER] [--opt COMMAND]

Each query has the time limit of a whole check, in CPU seconds. The exit status is 1 if the two
disagree on one, or if z3 takes less time.
"""

import sys
from time import process_time
from unittest.mock import patch

import click
from corpus import corpus_options, pairs_below
from tabulate import tabulate

from interp.check import CheckOptions, check_pair
from semantics.errors import Undecided
from semantics.models import parse_model
from semantics.solver import bitwuzla_solver, budget, z3_solver

SOLVERS = {"Bitwuzla": bitwuzla_solver.solve, "z3": z3_solver.solve}


def race(solve, goal, seconds):
    start = process_time()
    try:
        answer = solve(goal, budget.Budget(seconds)) is not None
    except Undecided:
        answer = None
    return answer, process_time() - start


@click.command(help=__doc__)
@corpus_options
@patch.object(budget, "monotonic", process_time)
def main(folder, opt, model, timeout, every):
    results = {name: [] for name in SOLVERS}
    for pair in pairs_below(folder, opt, every):
        with patch.object(bitwuzla_solver, "solve", wraps=bitwuzla_solver.solve) as asked:
            check_pair(pair, parse_model(model), CheckOptions(timeout=timeout, explain=False))
        for goal in dict.fromkeys(call.args[0] for call in asked.call_args_list):
            for name, solve in SOLVERS.items():
                results[name].append(race(solve, goal, timeout))
    rows = [
        [name, sum(answer is not None for answer, _ in each), sum(time for _, time in each)]
        for name, each in results.items()
    ]
    pairs = list(zip(*results.values(), strict=True))
    differing = sum({ours[0], theirs[0]} == {True, False} for ours, theirs in pairs)
    click.echo(tabulate(rows, ["", f"solved of {len(pairs)}", "CPU s"], floatfmt=".1f"))
    click.echo(f"\nanswered differently: {differing}")
    sys.exit(differing > 0 or rows[0][2] > rows[1][2])


if __name__ == "__main__":
    main()
