"""A campaign on disk. docs/fuzzing.md describes the format."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from interp.fuzz.plan import CampaignPlan
from semantics.errors import InputError

FORMAT = 1
RECORD = "campaign.json"

_DEFAULT_PARENT = Path("llpoison-fuzz")
_Item = TypeVar("_Item", CampaignPlan, "Finding", "Totals")


@dataclass(slots=True)
class Finding:
    number: int
    file: str  # below the campaign's folder
    kind: str
    key: str
    summary: str
    program: int  # the first that showed it
    instructions: int
    models: tuple[str, ...] = ()
    edit: str = ""
    classes: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    origin: str = ""  # the function that was mutated
    count: int = 1  # of failures that are taken to be this one


@dataclass(slots=True)
class Totals:
    programs: int = 0
    changed: int = 0
    decided: int = 0
    defined: int = 0
    failing: int = 0
    unchecked: dict[str, int] = field(default_factory=dict)  # by reason
    seconds: float = 0.0


@dataclass(slots=True)
class Campaign:
    """All that is known once the first `totals.programs` programs are dealt with."""

    plan: CampaignPlan
    fingerprint: str = ""  # of the rewrite's file and the corpus
    goal: int | None = None
    totals: Totals = field(default_factory=Totals)
    findings: list[Finding] = field(default_factory=list)
    # The key of a failure before shrinking -> how many had it, and the finding that they go to.
    seen: dict[str, tuple[int, int]] = field(default_factory=dict)


def read_campaign(folder: str | os.PathLike[str]) -> Campaign:
    path = Path(folder) / RECORD
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT:
            raise InputError(
                f"{path}: this campaign has format {record['format']!r}, "
                f"and this release of llpoison reads format {FORMAT}"
            )
        return _campaign(record)
    except FileNotFoundError:
        raise InputError(f"{folder}: there is no campaign here, as {RECORD} is missing") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: this file is damaged ({error!r})") from None


def _campaign(record: dict[str, Any]) -> Campaign:
    findings = [_build(Finding, each) for each in record["findings"]]
    for number, finding in enumerate(findings, 1):
        if finding.number != number or Path(finding.file).parent != Path("findings"):
            raise ValueError(f"finding {number}")
    seen = {key: (int(times), int(number)) for key, (times, number) in record["seen"].items()}
    if not all(1 <= number <= len(findings) for _, number in seen.values()):
        raise ValueError("seen")
    goal = None if record["goal"] is None else int(record["goal"])
    plan, totals = _build(CampaignPlan, record["plan"]), _build(Totals, record["totals"])
    return Campaign(plan, record["fingerprint"], goal, totals, findings, seen)


_JSON_TYPES: dict[str, Any] = {"int": int, "float": int | float, "bool": bool, "str": str}
_JSON_TYPES |= {"str | None": str | None, "int | None": int | None}
_JSON_TYPES |= {"tuple[str, ...]": list, "dict[str, int]": dict}


def _build(kind: type[_Item], record: dict[str, Any]) -> _Item:
    """Keys that this release does not know are passed over."""
    values = {}
    for each in fields(kind):
        if each.name in record:
            value = record[each.name]
            if not isinstance(value, _JSON_TYPES[str(each.type)]):
                raise TypeError(each.name)
            values[each.name] = tuple(value) if isinstance(value, list) else value
    return kind(**values)  # type: ignore[arg-type]


class Folder:
    """Each write is whole or absent, whenever the process is killed."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def has_campaign(self) -> bool:
        return (self.path / RECORD).exists()

    def save(self, campaign: Campaign) -> None:
        self.write(RECORD, json.dumps({"format": FORMAT, **asdict(campaign)}, indent=1) + "\n")

    def write(self, name: str, text: str) -> None:
        path, scratch = self.path / name, self.path / ".writing"
        try:
            path.parent.mkdir(exist_ok=True)
            with scratch.open("w", encoding="utf-8", errors="surrogateescape") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None

    def drop_pending(self, name: str | None = None) -> None:
        if name is None:
            shutil.rmtree(self.path / "pending", ignore_errors=True)
        else:
            (self.path / name).unlink(missing_ok=True)


@contextmanager
def open_folder(path: Path | None) -> Iterator[Folder]:
    """Makes it if need be, and keeps other campaigns out. With no path, it is a new one."""
    try:
        path = path or _new_folder()
        path.mkdir(parents=True, exist_ok=True)
        if not Folder(path).has_campaign() and any(x.name[0] != "." for x in path.iterdir()):
            raise InputError(f"{path} is not empty and holds no campaign: give --out a new folder")
        lock = FileLock(path / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another campaign is running in {path}") from None
    except OSError as error:
        raise InputError(f"cannot use the folder {error.filename}: {error.strerror}") from None
    with lock:
        yield Folder(path)


def _new_folder() -> Path:
    _DEFAULT_PARENT.mkdir(exist_ok=True)
    for number in count(1):
        try:
            (path := _DEFAULT_PARENT / str(number)).mkdir()
            break
        except FileExistsError:
            continue
    return path
