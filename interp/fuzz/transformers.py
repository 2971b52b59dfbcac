"""The transformation under test, be it a Python function or a command, and how it may fail."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout

from interp.fuzz.command import Command
from interp.fuzz.comparable import TransformFailure, comparable
from interp.fuzz.plan import Setup
from interp.ir import (
    Module,
    ParseError,
    verify,
)
from interp.rewrites import Rewrite
from interp.rewrites.loading import RewriteHung, deadline, describe, find_rewrite
from interp.rewrites.pairing import rewritten

Transformer = Callable[[Sequence[Module]], list[Module | TransformFailure]]


def transformer(setup: Setup) -> Transformer:
    plan = setup.plan
    if plan.opt is not None:
        return Command(plan.opt, plan.hang_after)
    if plan.rewrite is None:
        return list
    return from_function(find_rewrite(plan.rewrite, setup.code), plan.hang_after)


def from_function(rewrite: Rewrite, seconds: float | None = None) -> Transformer:
    def apply(program: Module) -> Module | TransformFailure:
        try:
            with deadline(seconds), redirect_stdout(sys.stderr):
                target = rewritten(program, rewrite)
        except RewriteHung:
            return TransformFailure("hang", f"the rewrite did not finish in {seconds:g} s")
        except (Exception, SystemExit) as error:
            what = describe(error)
            cause = f"{type(error).__name__} {what.rpartition(' (')[2]}"
            return TransformFailure("crash", f"the rewrite raised {what}", cause)
        try:
            verify(target)
        except Exception as error:  # A Python function can build what no text could say.
            cause = error.cause if isinstance(error, ParseError) else describe(error)
            return TransformFailure("invalid", f"the rewrite made invalid IR: {cause}", cause)
        return comparable(program, target)

    return lambda programs: [apply(program) for program in programs]
