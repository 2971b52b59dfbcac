"""Runs what the manual shows, and compares.

In a ```console block, each `$ command` runs in bash and must print the lines below it, standard
error included. A line of `...` stands for any lines, and `...` within a line for any text. A
command goes on after a trailing backslash and through a here-document, and `$?` is the status of
the one before. A ```python or ```pycon block runs too, as a doctest if it has prompts.

The blocks of one page run in order and share a scratch copy of the repository's data.
"""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DATA = ("examples", "tests", "benchmarks", "docs")

BLOCK = re.compile(r"^( *)```(\w+)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
TOOL = re.compile(
    r"(?<![\w./-])(?:[A-Za-z][\w+-]*-22|rustc|csmith|chromium|hyperfine)(?![\w./-])|^lit\b"
)
HERE_DOCUMENT = re.compile(r"(?<!<)<<\s*['\"]?(\w+)")
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)]*))?\)")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)


def blocks(text):
    for match in BLOCK.finditer(text):
        yield match[2], text.count("\n", 0, match.start()) + 1, textwrap.dedent(match[3])


def commands(block):
    """Each command of a console block, with the lines that it should print."""
    found = []
    lines = iter(block.splitlines())
    for line in lines:
        if not line.startswith("$ "):
            assert found, f"a console block starts with a command, not with {line!r}"
            found[-1][1].append(line)
            continue
        command = [line.removeprefix("$ ")]
        while command[-1].endswith("\\"):
            command.append(next(lines))
        if document := HERE_DOCUMENT.search("\n".join(command)):
            while command[-1] != document[1]:
                command.append(next(lines))
        found.append(("\n".join(command), []))
    return found


def matches(expected, printed):
    def tidy(lines):
        return "\n".join(line.rstrip() for line in lines).rstrip("\n").splitlines()

    def pattern(line):
        if line.strip() == "...":
            return r"(?:.*\n)*?"
        return ".*".join(map(re.escape, line.split("..."))) + "\n"

    text = "".join(f"{line}\n" for line in tidy(printed.splitlines()))
    return re.fullmatch("".join(map(pattern, tidy(expected))), text) is not None


def run_console(block, place, need):
    status = 0
    for command, expected in commands(block):
        need(command)
        done = subprocess.run(
            ["bash", "-c", f"(exit {status}); {command}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        )
        status = done.returncode
        if not matches(expected, done.stdout):
            shown = "\n".join(expected)
            pytest.fail(
                f"{place}\n$ {command}\n--- the page shows\n{shown}\n--- it printed\n{done.stdout}",
                pytrace=False,
            )


def run_python(block, place, namespace):
    if ">>> " not in block:
        exec(compile(block, place, "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(block, namespace, place, place, 0)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    if runner.run(test, out=report.append, clear_globs=False).failed:
        pytest.fail("".join(report), pytrace=False)
    namespace.update(test.globs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_shows_what_the_commands_print(page, tmp_path, monkeypatch, llvm_tool):
    for name in DATA:
        if (ROOT / name).is_dir():
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / name, tmp_path / name, ignore=ignored)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.delenv("COLUMNS", raising=False)

    def need(text):
        for tool in TOOL.findall(text):
            llvm_tool(tool)

    namespace = {"__name__": "manual"}
    for language, line, block in blocks(page.read_text(encoding="utf-8")):
        place = f"{page.relative_to(ROOT)}:{line}"
        if language == "console":
            run_console(block, place, need)
        elif language in ("python", "pycon"):
            need(block)
            run_python(block, place, namespace)


def anchors(page):
    headings = HEADING.findall(BLOCK.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    def exists(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [link for link in LINK.findall(prose) if not exists(*link)] == []


@pytest.mark.parametrize(
    ("expected", "printed", "same"),
    [
        (["a", "b"], "a  \nb\n\n", True),
        (["a", "b"], "a\nb\nc\n", False),
        (["a", "...", "d"], "a\nb\nc\nd\n", True),
        (["a", "...", "d"], "a\nd\n", True),
        (["a", "...", "d"], "a\nb\n", False),
        (["took ... s"], "took 1.5 s\n", True),
        (["took ... s"], "took\n1.5 s\n", False),
        ([], "a\n", False),
    ],
)
def test_dots_stand_for_what_is_left_out(expected, printed, same):
    assert matches(expected, printed) == same


def test_a_command_may_span_lines():
    block = "$ a \\\n  b\nout\n$ cat <<'END'\n$ text\nEND\n$ c\n"
    assert commands(block) == [("a \\\n  b", ["out"]), ("cat <<'END'\n$ text\nEND", []), ("c", [])]
