"""`getopt`, as glibc has it: options may come after other arguments, which it moves behind them."""

from __future__ import annotations

from functools import partial

from interp.shims.console import STDERR
from interp.shims.library_call import LibraryCall, after
from interp.shims.process import Process
from interp.shims.registry import VARIABLES, in_process
from interp.shims.scanning import string
from semantics.terms import FALSE, const
from semantics.values import NO_PROVENANCE, Scalar

_NUMBERS = {"optind": 1, "opterr": 1, "optopt": ord("?")}

for _name, _number in _NUMBERS.items():
    VARIABLES[_name] = partial(lambda number, process: Scalar(const(32, number)), _number)
VARIABLES["optarg"] = lambda process: Scalar(const(8 * process.word, 0), FALSE, NO_PROVENANCE)


class _Scan:
    def __init__(self, process: Process) -> None:
        self.index, self.letter = 1, 0  # `optind`, and where it is in a group such as -ab
        self.passed: list[int] = []  # the arguments so far that are no options


def _get(c: LibraryCall, name: str, otherwise: int) -> int:
    """A module has only the variables that it declares."""
    pointer = c.machine.globals.get(name)
    return otherwise if pointer is None else c.load_integer(pointer, 4)


def _set(c: LibraryCall, name: str, value: Scalar | int) -> None:
    if (pointer := c.machine.globals.get(name)) is not None:
        c.process.poke(pointer, Scalar(const(32, value)) if isinstance(value, int) else value)


@in_process("int(int, ptr read write, ptr read) io indirect", "getopt", "__posix_getopt")
def _getopt(c: LibraryCall, count: int, argv: Scalar, options: Scalar) -> int:
    scan, known = c.process.kept(_Scan), string(c, options)
    if (index := _get(c, "optind", scan.index)) != scan.index:
        scan.index, scan.letter, scan.passed = max(index, 1), 0, []
    words = [c.load(after(argv, c.word * at)) for at in range(count)]
    keeps_order = c.name != "getopt" or known.startswith(b"+")
    _set(c, "optarg", c.null)
    while not scan.letter and scan.index < count:
        word = string(c, words[scan.index])
        if word == b"--":
            scan.index += 1
            break
        if word.startswith(b"-") and word != b"-":
            scan.letter = 1
        elif keeps_order:
            break
        else:
            scan.passed.append(scan.index)
            scan.index += 1
    found = _option(c, scan, words, known.removeprefix(b"+")) if scan.letter else -1
    if found < 0 and scan.passed:
        order = sorted(range(scan.index), key=set(scan.passed).__contains__)
        for at, old in enumerate(order):
            c.store_value(after(argv, c.word * at), words[old])
        scan.index, scan.passed = scan.index - len(scan.passed), []
    _set(c, "optind", scan.index)
    return found


def _option(c: LibraryCall, scan: _Scan, words: list[Scalar], known: bytes) -> int:
    word, at = string(c, words[scan.index]), scan.letter
    letter, rest = word[at : at + 1], after(words[scan.index], at + 1)
    _, is_known, following = known.partition(letter) if letter != b":" else (b"", b"", b"")
    is_last, takes_one = at + 1 == len(word), following.startswith(b":")
    scan.index, scan.letter = (scan.index + 1, 0) if is_last or takes_one else (scan.index, at + 1)
    if is_known and takes_one and not is_last:
        _set(c, "optarg", rest)
    elif not is_known or takes_one and not following.startswith(b"::"):
        if not is_known or scan.index == len(words):
            _set(c, "optopt", word[at])
            fault = b"option requires an argument" if is_known else b"invalid option"
            if _get(c, "opterr", 1) and not known.startswith(b":"):
                complaint = b"%s: %s -- '%s'\n" % (string(c, words[0]), fault, letter)
                c.process.console.write(STDERR, complaint)
            return ord(":" if is_known and known.startswith(b":") else "?")
        _set(c, "optarg", words[scan.index])
        scan.index += 1
    return word[at]
