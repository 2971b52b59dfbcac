"""The verdicts of `check`, for people and as JSON."""

from __future__ import annotations

from dataclasses import asdict

from interp.batch.deciding import Checked


def verdict_record(checked: Checked) -> dict[str, object]:
    return {**asdict(checked.verdict), "target": checked.target}
