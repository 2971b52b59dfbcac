"""Commands that run a target on its counterexample, wherever that target came from."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PurePath

from interp.analysis.code import reachable_functions
from interp.check.jobs.deciding import Checked
from interp.check.modules.start_up import PHASES
from interp.check.opt import command_words, run_raw
from interp.check.refinement.licences import TargetLicences
from interp.check.verdict import Counterexample, Pair
from interp.ir import Module, print_module
from interp.run.running import run_function
from semantics.errors import InputError, LimitReached, Undecided, Unsupported
from semantics.models import parse_model

_RUN_SECONDS = 5


def replay_command(
    file: str, function: str, model: str, example: Counterexample, made_by: str = ""
) -> str:
    """For a shell. If there is no such file, `made_by` is a command that prints it."""
    name = "-" if made_by else as_operand(file)
    words = ["llpoison", "run", name, *_options(function, model, example)]
    words += [text for _, text in example.arguments]
    return f"{made_by} | " * bool(made_by) + shell_words(words)


def _options(function: str, model: str, example: Counterexample) -> list[str]:
    memory = [word for entry in example.memory for word in ("--memory", entry)]
    return ["-f", function, "-m", model, *example.replay_options, *memory]


def _run_shows(checked: Checked, example: Counterexample) -> bool:
    """`run` neither lists calls, nor takes what a function without a body is to do."""
    pair, model = checked.pair, parse_model(checked.verdict.model)
    if example.kind in ("call", "termination", "symbol") or pair.source.name in PHASES:
        return False
    if example.answers or example.kind == "threads" or pair.target_module.unreadable:
        return False
    called = reachable_functions(pair.target_module, pair.target)
    if TargetLicences(each for function in called for each in function.instructions()).used:
        return False  # `run` computes floats exactly
    arguments, settings = [text for _, text in example.arguments], checked.options.settings
    settings = replace(settings, limits=replace(settings.limits, seconds=_RUN_SECONDS))
    if "--vscale" in (words := example.replay_options):
        settings = replace(settings, vscale=int(words[words.index("--vscale") + 1]))
    module, memory = pair.target_module, example.memory
    try:
        result = run_function(
            module, pair.target, arguments, model, settings, memory=memory, blame=False
        )
    except (InputError, LimitReached, Undecided, Unsupported):
        return False
    return result.kind not in ("unsupported", "limit")


def shell_words(words: Sequence[str]) -> str:
    return " ".join(map(_quote, words))


def _quote(word: str) -> str:
    """`$'...'` spells what a terminal would act on, or what is no character at all."""
    if word.isprintable():
        return shlex.quote(word)
    data = word.encode("utf-8", "surrogateescape")
    spelt = (chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\{b:03o}" for b in data)
    return f"$'{''.join(spelt)}'"


def as_operand(file: str) -> str:
    return f"./{file}" if file.startswith("-") and file != "-" else file


def _can_be_read_again(path: str) -> bool:
    return os.path.isfile(path) and not path.startswith(("/dev/", "/proc/"))


@dataclass(frozen=True, slots=True)
class _PairSource:
    """Where another command can get a pair."""

    operands: tuple[str, ...]  # for `check`
    file: str = ""  # the target's
    made_by: str = ""  # or else a command that prints it


class Replays:
    """A target that is in no file is piped from its command if that works, and else is saved.

    With `out`, each refuted pair is saved there.
    """

    def __init__(self, out: str | None = None) -> None:
        self._out, self._always_saves = out, out is not None
        self._origins: dict[tuple[Module, Module, bool], _PairSource] = {}

    def attach(self, checked: Checked, opt: str | None = None, given: str = "") -> Checked:
        """`opt` is what made the target, from the file `given` if that is not the source's."""
        pair, model, example = checked.pair, checked.verdict.model, checked.verdict.counterexample
        if example is None:
            return checked
        runs = _run_shows(checked, example)
        if (key := (pair.source_module, pair.target_module, runs)) not in self._origins:
            self._origins[key] = self._origin(checked, opt, given or pair.source_module.path, runs)
        origin = self._origins[key]
        if runs:
            command = replay_command(origin.file, pair.target.name, model, example, origin.made_by)
        else:
            words = ["llpoison", "check", *origin.operands]
            words += _options(pair.source.name, model, example)
            if source_model := checked.options.source_model:
                words += ["--source-model", source_model.name]
            command = shell_words(words + [w for _, arg in example.arguments for w in ("-a", arg)])
        return replace(checked, replay=command)

    def _origin(self, checked: Checked, opt: str | None, given: str, runs: bool) -> _PairSource:
        """`run` needs the target alone, and `check` both sides."""
        pair, seconds = checked.pair, checked.options.hang_after
        source, target = pair.source_module.path, pair.target_module.path
        is_snapshot = pair.source_module.dump or pair.target_module.dump
        if not (self._always_saves or is_snapshot) and (runs or _can_be_read_again(source)):
            if opt is None and _can_be_read_again(target):
                return _PairSource(tuple(map(as_operand, dict.fromkeys([source, target]))), target)
            if opt is not None and not runs:
                return _PairSource((as_operand(source), "--opt", opt))
            if opt is not None and (command := _pipe(opt, given, pair.target_module.text, seconds)):
                return _PairSource((), made_by=command)
        try:
            files = self._save(pair, given)
        except OSError as error:
            raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
        return _PairSource(tuple(map(as_operand, files)), files[-1])

    def _save(self, pair: Pair, given: str) -> list[str]:
        """As `check` would find it in a folder. No file is overwritten."""
        self._out = self._out or tempfile.mkdtemp(prefix="llpoison-")
        os.makedirs(self._out, exist_ok=True)
        stem = PurePath(given).stem.removesuffix(".src").strip("<>.")
        sides = {".src.ll": pair.source_module, ".tgt.ll": pair.target_module}
        if pair.source_module is pair.target_module:
            sides = {".ll": pair.target_module}
        texts = {end: _text_of(each) for end, each in sides.items()}
        for number in count(1):
            name = stem + f"-{number}" * (number > 1)
            files = {Path(self._out, name + end): text for end, text in texts.items()}
            if all(not file.exists() or file.read_bytes() == text for file, text in files.items()):
                break
        for file, text in files.items():
            file.write_bytes(text)
        return list(map(str, files))


def _text_of(module: Module) -> bytes:
    text = print_module(module) if module.dump else module.text
    return text.encode("utf-8", "surrogateescape")


def _pipe(opt: str, path: str, expected: str, seconds: float) -> str:
    """The command on the file as it is, which may differ from the IR that it was given."""
    if not _can_be_read_again(path):
        return ""
    words = command_words(opt)
    try:
        done = run_raw(words, Path(path).read_bytes(), seconds)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    is_same = done.stdout.decode("utf-8", "surrogateescape") == expected
    return f"{shell_words(words)} < {_quote(path)}" if is_same else ""
