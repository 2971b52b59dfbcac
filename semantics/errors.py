"""The ways in which work stops short of a result. None of them is undefined behaviour."""


class InputError(Exception):
    """The user's file, argument or option is at fault."""


class Unsupported(Exception):
    """A construct whose meaning is not implemented. The message names it."""


class LimitReached(Exception):
    """A stated limit was passed. The message names it, and the option that raises it."""


class Undecided(Exception):
    """A question about terms was not settled within its budget."""


class OnlySampled(Undecided):
    """No sampled input satisfied it, and the solver is off."""


def exhausted(cause: RecursionError | MemoryError) -> str:
    """What Python itself ran out of, before any stated limit was passed."""
    if isinstance(cause, MemoryError):
        return "this machine's memory ran out"
    return "the input is nested too deeply for Python's stack"
