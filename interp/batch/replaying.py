"""Commands that run one side of a pair on a counterexample."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from interp.check.verdict import Counterexample


def replay_command(
    file: str, function: str, model: str, example: Counterexample, made_by: str = ""
) -> str:
    """For a POSIX shell. If there is no such file, `made_by` is a command that prints it."""
    name = "-" if made_by else f"./{file}" if file.startswith("-") else file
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
