"""Commands that run a target on its counterexample, wherever that target came from."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePath

from interp.batch.deciding import Checked
from interp.check.verdict import Counterexample, Pair
from interp.ir import Module
from semantics.errors import InputError

_OPT_SECONDS = 60


def replay_command(
    file: str, function: str, model: str, example: Counterexample, made_by: str = ""
) -> str:
    """For a shell. If there is no such file, `made_by` is a command that prints it."""
    name = "-" if made_by else _as_operand(file)
    words = ["llpoison", "run", name, "-f", function, "-m", model, *example.replay_options]
    words += [word for entry in example.memory for word in ("--memory", entry)]
    words += [text for _, text in example.arguments]
    return f"{made_by} | " * bool(made_by) + shell_words(words)


def shell_words(words: Sequence[str]) -> str:
    return " ".join(map(_quote, words))


def _quote(word: str) -> str:
    """`$'...'` spells what a terminal would act on, or what is no character at all."""
    if word.isprintable():
        return shlex.quote(word)
    data = word.encode("utf-8", "surrogateescape")
    spelt = (chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\{b:03o}" for b in data)
    return f"$'{''.join(spelt)}'"


def _as_operand(file: str) -> str:
    return f"./{file}" if file.startswith("-") else file


def _can_be_read_again(path: str) -> bool:
    return os.path.isfile(path) and not path.startswith(("/dev/", "/proc/"))


class Replays:
    """A target that is in no file is piped from its command if that works, and else is saved.

    With `out`, each refuted pair is saved there.
    """

    def __init__(self, out: str | None = None) -> None:
        self._out, self._always_saves = out, out is not None
        self._origins: dict[Module, tuple[str, str]] = {}  # a file, or else a command

    def attach(self, checked: Checked, opt: str | None = None, given: str = "") -> Checked:
        """`opt` is what made the target, from the file `given` if that is not the source's."""
        pair, verdict = checked.pair, checked.verdict
        if verdict.counterexample is None:
            return checked
        if pair.target_module not in self._origins:
            given = given or pair.source_module.path
            self._origins[pair.target_module] = self._origin(pair, opt, given)
        file, made_by = self._origins[pair.target_module]
        name, example = pair.target.name, verdict.counterexample
        return replace(checked, replay=replay_command(file, name, verdict.model, example, made_by))

    def _origin(self, pair: Pair, opt: str | None, given: str) -> tuple[str, str]:
        target = pair.target_module
        if not self._always_saves:
            if opt is None and _can_be_read_again(target.path):
                return target.path, ""
            if opt is not None and (command := _pipe(opt, given, target.text)):
                return "", command
        try:
            return str(self._save(pair, given)), ""
        except OSError as error:
            raise InputError(f"cannot write {error.filename}: {error.strerror}") from None

    def _save(self, pair: Pair, given: str) -> Path:
        """As `check` would find it in a folder. No file is overwritten."""
        import tempfile

        self._out = self._out or tempfile.mkdtemp(prefix="llpoison-")
        os.makedirs(self._out, exist_ok=True)
        stem = PurePath(given).stem.removesuffix(".src").strip("<>.")
        sides = {".src.ll": pair.source_module, ".tgt.ll": pair.target_module}
        if pair.source_module is pair.target_module:
            sides = {".ll": pair.target_module}
        texts = {end: each.text.encode("utf-8", "surrogateescape") for end, each in sides.items()}
        for number in count(1):
            name = stem + f"-{number}" * (number > 1)
            files = {Path(self._out, name + end): text for end, text in texts.items()}
            if all(not file.exists() or file.read_bytes() == text for file, text in files.items()):
                break
        for file, text in files.items():
            file.write_bytes(text)
        return file


def _pipe(opt: str, path: str, expected: str) -> str:
    """The command on the file as it is, which may differ from the IR that it was given."""
    import subprocess

    from interp.rewrites.external import command_words

    if not _can_be_read_again(path):
        return ""
    words = command_words(opt)
    try:
        with open(path, "rb") as file:
            done = subprocess.run(words, stdin=file, capture_output=True, timeout=_OPT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    is_same = done.stdout.decode("utf-8", "surrogateescape") == expected
    return f"{shell_words(words)} < {_quote(path)}" if is_same else ""
