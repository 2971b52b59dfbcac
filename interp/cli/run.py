"""`llpoison run`."""

from __future__ import annotations

import sys
from typing import Any

from interp.cli import FOUND, UNDECIDED
from interp.cli.calling import call_and_print, calling_command, is_undecided
from semantics.models import DEFAULT_MODEL


@calling_command(DEFAULT_MODEL.name)
def command(**params: Any) -> None:
    """Run one function of FILE on concrete arguments, under one model.

    The result covers every choice of undef and freeze. FILE may be - for standard input.
    """
    results = call_and_print(**params)
    if any(result.kind == "ub" for result in results):
        sys.exit(FOUND)
    if is_undecided(results):
        sys.exit(UNDECIDED)
