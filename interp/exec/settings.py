"""The defaults that suit a whole program."""

from __future__ import annotations

from interp.machine.settings import Limits, Settings

ENDLESS = 1 << 62  # steps; any fewer are counted in compiled code too, which slows it
PROGRAM_SETTINGS = Settings(provenance="wildcard", limits=Limits(steps=ENDLESS, depth=1_000_000))
WARMTH = 1  # compiling an instruction costs about as much as stepping it this many times
