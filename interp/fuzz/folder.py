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

from interp.fuzz.corpus import Parent
from interp.fuzz.feedback import Journal, Lesson
from interp.fuzz.plan import CampaignPlan
from semantics.errors import InputError

FORMAT = 2
RECORD, JOURNAL = "campaign.json", "journal.jsonl"

_DEFAULT_PARENT = Path("llpoison-fuzz")
_Item = TypeVar("_Item", CampaignPlan, "Finding", "Totals", Lesson, Parent)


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
    culprit: str = ""  # the pass at fault
    cause: str = ""  # a known one
    traits: tuple[str, ...] = ()  # a failure that has all of these is likely to be this one
    native: str = ""  # what came of running both sides as machine code
    shows: bool | None = None  # whether they differ there
    report: str = ""  # the file with the text for a bug report


@dataclass(slots=True)
class Totals:
    programs: int = 0
    changed: int = 0
    decided: int = 0
    defined: int = 0
    failing: int = 0
    unchecked: dict[str, int] = field(default_factory=dict)  # by reason
    seconds: float = 0.0
    repeated: int = 0
    refused: dict[str, int] = field(default_factory=dict)  # by reason
    unconfirmed: int = 0


@dataclass(slots=True)
class Campaign:
    """All that is known once the first `totals.programs` programs are dealt with."""

    plan: CampaignPlan
    fingerprint: str = ""  # of the rewrite's file and the corpus
    goal: int | None = None
    totals: Totals = field(default_factory=Totals)
    findings: list[Finding] = field(default_factory=list)
    # The key of a failure before shrinking -> how many had it, and the finding that they go to.
    # That is 0 while none of them has been confirmed.
    seen: dict[str, tuple[int, int]] = field(default_factory=dict)
    format: int = FORMAT  # that it was read in


def read_campaign(folder: str | os.PathLike[str]) -> Campaign:
    path = Path(folder) / RECORD
    try:
        record = json.loads(path.read_bytes())
        if record["format"] not in (1, FORMAT):
            raise InputError(
                f"{path}: this campaign has format {record['format']!r}, "
                f"and this release of llpoison reads formats 1 and {FORMAT}"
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
        folders = {Path(name).parent for name in (finding.file, finding.report or finding.file)}
        if finding.number != number or folders != {Path("findings")}:
            raise ValueError(f"finding {number}")
    seen = {key: (int(times), int(number)) for key, (times, number) in record["seen"].items()}
    if not all(0 <= number <= len(findings) for _, number in seen.values()):
        raise ValueError("seen")
    goal = None if record["goal"] is None else int(record["goal"])
    plan, totals = _build(CampaignPlan, record["plan"]), _build(Totals, record["totals"])
    return Campaign(plan, record["fingerprint"], goal, totals, findings, seen, record["format"])


_JSON_TYPES: dict[str, Any] = {"int": int, "float": int | float, "bool": bool, "str": str}
_JSON_TYPES |= {"str | None": str | None, "int | None": int | None, "bool | None": bool | None}
_JSON_TYPES |= {
    "tuple[str, ...]": list,
    "tuple[int, ...]": list,
    "dict[str, int]": dict,
    "Parent": Parent,
}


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


def _lesson(record: dict[str, Any]) -> Lesson:
    return _build(Lesson, record | {"parent": _build(Parent, record["parent"])})


class Folder:
    """Each write is whole or absent, whenever the process is killed."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def has_campaign(self) -> bool:
        return (self.path / RECORD).exists()

    def save(self, campaign: Campaign) -> None:
        self.write(RECORD, json.dumps(asdict(campaign), indent=1) + "\n")

    def append(self, journal: Journal, programs: int) -> None:
        """Before the record that counts so many programs is saved."""
        try:
            with (self.path / JOURNAL).open("a", encoding="utf-8") as file:
                file.write(json.dumps({"programs": programs, **asdict(journal)}) + "\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write {self.path / JOURNAL}: {error.strerror}") from None

    def journals(self, programs: int) -> Iterator[Journal]:
        """Those of so many programs. What a killed campaign wrote beyond them is cut off."""
        path, kept = self.path / JOURNAL, 0
        if not path.exists():
            return
        try:
            with path.open("r+b") as file:
                for line in file:
                    if (
                        not line.endswith(b"\n")
                        or (entry := json.loads(line))["programs"] > programs
                    ):
                        break
                    kept += len(line)
                    yield Journal(entry["digests"], list(map(_lesson, entry["lessons"])))
                file.truncate(kept)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path}: this file is damaged ({error!r})") from None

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
