"""`exec` for Python. It gives data, and prints nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from io import BytesIO

from interp.api.sources import Source, load
from interp.exec.results import Execution
from interp.exec.running import Options, load_program, run_under_each
from interp.exec.settings import PROGRAM_SETTINGS, WARMTH
from interp.machine.settings import Limits, Settings
from semantics.models import DEFAULT_MODEL, ModelLike, parse_model


def execute(
    source: Source,
    *arguments: str | bytes,
    stdin: str | bytes = b"",
    link: Iterable[Source] = (),
    model: ModelLike = DEFAULT_MODEL,
    seed: int = 0,
    provenance: str = PROGRAM_SETTINGS.provenance,
    limits: Limits = PROGRAM_SETTINGS.limits,
    compiled: bool = True,
    files: Mapping[str, str | bytes] | None = None,
) -> Execution:
    """One execution of a whole program, from `main`. Bad IR raises `InputError`.

    Without `compiled`, the stepping machine runs all of it. `files` has the contents of the
    files that the program finds, by path.
    """
    settings = Settings(provenance=provenance, limits=limits)
    others = [link] if isinstance(link, str | os.PathLike) else link
    modules = [load(each, settings, lazy=True) for each in (source, *others)]
    program = load_program(modules)
    words = [os.fsencode(word) for word in (program.first.path, *arguments)]
    options = Options(settings, seed, WARMTH if compiled else None)
    copied = {os.fsencode(path): _encoded(data) for path, data in (files or {}).items()}
    options, given = replace(options, files=copied), BytesIO(_encoded(stdin))
    (execution,) = run_under_each(program, words, [parse_model(model)], options, given)
    execution.warnings = tuple(each for module in modules for each in module.warnings)
    return execution


def _encoded(data: str | bytes) -> bytes:
    return data.encode() if isinstance(data, str) else data
