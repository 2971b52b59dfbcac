"""A model of the user's own: the class to derive from, and running it safely in any process."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from inspect import getsourcefile
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, TypeVar

from semantics.context import Chooser, StoreContext
from semantics.errors import InputError, LimitReached, Undecided, Unsupported
from semantics.terms import Term
from semantics.values import Bytes, Scalar

_T = TypeVar("_T", Scalar, Bytes)


class CustomModel:
    """Override any of the three methods. The switches of `base` say the rest.

    They are given terms, which may stand for many values, so choose with `ite` and not with `if`.
    """

    base: ClassVar[str] = "llvm"  # a model's name, or switches

    def never_written(self, width: int, choices: Chooser) -> Scalar:
        """What so many never-written bits read as. It takes the place of `uninit`."""
        raise NotImplementedError

    def load(self, value: Scalar, choices: Chooser) -> Scalar:
        """Changes a loaded scalar, which still has its exact poison mask. `load` applies next."""
        return value

    def store(self, data: Bytes, context: StoreContext) -> Bytes:
        """Changes a scalar's bits on their way to memory. `store` applies next."""
        return data


class ModelError(InputError):
    """A mistake in the user's model."""


class _Deferred:
    """UB ends a path by an exception, which must not pass through the user's code."""

    def __init__(self, choices: Chooser) -> None:
        self.frozen, self.undef = choices.frozen, choices.undef
        self.faults: list[tuple[Term, str]] = []

    def ub_if(self, condition: Term, reason: str) -> None:
        if not isinstance(condition, Term) or condition.width != 1:
            raise TypeError("the condition of ub_if must be a term of one bit")
        self.faults.append((condition, str(reason)))


class Hooks:
    """A user's model, with its mistakes located. It pickles with its source, not as a path."""

    def __init__(self, cls: type[CustomModel], path: str = "", source: bytes = b"") -> None:
        self.cls, self.source = cls, source
        self.path = path or getsourcefile(cls) or ""
        self.name = f"{path}:{cls.__name__}" if path else cls.__name__
        with _mistakes_in(self.path):
            self._model = cls()

    def __reduce__(self) -> tuple[Callable[..., Hooks], tuple[object, ...]]:
        if self.source:
            return _from_source, (self.path, self.source, self.cls.__name__)
        return Hooks, (self.cls,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hooks) and self.cls is other.cls

    def __hash__(self) -> int:
        return hash(self.cls)

    def __repr__(self) -> str:
        """It changes with the file, so that a cache can be keyed by it."""
        return f"Hooks({self.name}, {sha256(self.source).hexdigest()})"

    def overrides(self, method: str) -> bool:
        return getattr(self.cls, method) is not getattr(CustomModel, method)

    def never_written(self, width: int, choices: Chooser) -> Scalar:
        return self._call("never_written", Scalar, width, width, choices)

    def load(self, value: Scalar, choices: Chooser) -> Scalar:
        result = self._call("load", Scalar, value.bits.width, value, choices)
        if value.provenance is None or result.provenance is None:
            return Scalar(result.bits, result.poison, value.provenance)
        return result

    def store(self, data: Bytes, context: StoreContext) -> Bytes:
        deferred = _Deferred(context)
        result = self._call("store", Bytes, data.bits.width, data, deferred)
        for condition, reason in deferred.faults:
            context.ub_if(condition, reason)
        return result

    def _call(self, name: str, kind: type[_T], width: int, *arguments: object) -> _T:
        method = getattr(self._model, name)
        with _mistakes_in(self.path):
            result = method(*arguments)
        if not isinstance(result, kind):
            fault = f"must return a {kind.__name__}, not {type(result).__name__}"
        elif not _is_as_wide(result, width):
            fault = f"must return terms of {width} bits here"
        else:
            return result
        line = getattr(getattr(method, "__code__", None), "co_firstlineno", 1)
        raise ModelError(f"{self.path}:{line}: {name} {fault}")


def read_hooks(path: str, name: str) -> Hooks:
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from None
    return _from_source(path, source, name)


@cache
def _from_source(path: str, source: bytes, name: str) -> Hooks:
    module = ModuleType(f"llpoison_model_{sha256(source).hexdigest()}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # where dataclasses look for it
    with _mistakes_in(path):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    models = {key: each for key, each in vars(module).items() if is_custom_model(each)}
    if name not in models:
        found = f"; it has {', '.join(models)}" if models else ""
        raise ModelError(f"{path} has no subclass of CustomModel named {name}{found}")
    return Hooks(models[name], path, source)


def is_custom_model(thing: Any) -> bool:
    return isinstance(thing, type) and issubclass(thing, CustomModel) and thing is not CustomModel


def _is_as_wide(result: Scalar | Bytes, width: int) -> bool:
    planes: list[tuple[object, tuple[int, ...]]] = [(result.bits, (width,))]
    if isinstance(result, Scalar):
        planes.append((result.poison, (1, width)))
    else:
        planes += [(result.poison, (width,)), (result.unwritten, (width,))]
    return all(isinstance(term, Term) and term.width in widths for term, widths in planes)


@contextmanager
def _mistakes_in(path: str) -> Iterator[None]:
    try:
        yield
    except (LimitReached, Undecided, Unsupported):
        raise
    except SyntaxError as error:
        raise ModelError(f"{error.filename or path}:{error.lineno or 1}: {error.msg}") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == path]
        cause = str(error) or "terms of different widths were combined" * (
            type(error) is AssertionError and frames[-1].filename != path
        )
        where = path + "".join(lines[-1:])
        raise ModelError(f"{where}: {type(error).__name__}: {cause}".rstrip(": ")) from None
