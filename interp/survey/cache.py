"""Results on disk, by the content of what was asked. docs/survey.md describes the format."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from semantics.errors import InputError

FORMAT = 1
FILE = "cache.sqlite"


class Cache:
    """Each result is committed as it comes, so a survey may be killed at any moment."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, *question: object) -> Any:
        query = "SELECT result FROM results WHERE key = ?"
        row = self._database.execute(query, (_key(question),)).fetchone()
        return row and json.loads(row[0])

    def put(self, result: object, *question: object) -> None:
        query = "INSERT OR REPLACE INTO results VALUES (?, ?)"
        self._database.execute(query, (_key(question), json.dumps(result)))


@contextmanager
def open_cache(folder: Path) -> Iterator[Cache]:
    path = folder / FILE
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use the folder {folder}: {error.strerror}") from None
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found not in (0, FORMAT):
                raise InputError(
                    f"{path}: this cache has format {found}, and this release of llpoison reads "
                    f"format {FORMAT}: give --out a new folder"
                )
            database.executescript(
                f"PRAGMA synchronous = OFF; PRAGMA user_version = {FORMAT};"
                "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT)"
            )
            yield Cache(database)
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None


def _key(question: tuple[object, ...]) -> str:
    return hashlib.sha256(ascii((_own_code(), question)).encode()).hexdigest()


@cache
def _own_code() -> str:
    """Another build of the checker may give another verdict, whatever its version says."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in ("interp", "memory", "semantics"):
        for path in sorted((root / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
