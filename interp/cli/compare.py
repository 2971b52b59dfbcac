"""`llpoison compare`."""

from __future__ import annotations

import sys
from typing import Any

from interp.cli import UNDECIDED
from interp.cli.calling import call_and_print, calling_command, is_undecided
from interp.cli.options import html_option
from semantics.models import DEFAULT_COLUMNS


@calling_command(*DEFAULT_COLUMNS)
@html_option
def command(**params: Any) -> None:
    """Run one function of FILE under every model, side by side.

    Shows each result and the final buffers, and marks where the models differ. FILE may be -
    for standard input.
    """
    if is_undecided(call_and_print(**params)):
        sys.exit(UNDECIDED)
