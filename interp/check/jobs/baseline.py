"""A record of the failures that are already known, so that only new ones count."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from interp.check.jobs.deciding import Checked
from interp.check.verdict import CLASSES
from semantics.errors import InputError

FORMAT = 1
_NO_FILE = "<fuzz>"


@dataclass(frozen=True, order=True, slots=True)
class _Question:
    file: str  # relative to the baseline's folder
    function: str
    step: str  # which RUN line or pass, where a file has several
    model: str
    target: str


class Baseline:
    """If there is no such file, every failure is recorded in it, and counts as known."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.is_new = not self.path.exists()
        self._failures = {} if self.is_new else self._read()
        self.mended: list[str] = []  # the pairs that were recorded as refuted, and now hold

    def __len__(self) -> int:
        return len(self._failures)

    def compare(self, checked: Checked) -> Checked:
        question, verdict = self._question(checked), checked.verdict
        example = verdict.counterexample
        if verdict.verdict == "holds":
            if self._failures.get(question, {}).get("verdict") == "refuted":
                self.mended.append(f"{verdict.name} under {verdict.model}")
            return checked
        inputs = "+".join(example.classes) if example else ""
        is_known = self._knows(question, verdict.verdict, inputs, verdict.cause)
        return replace(checked, verdict=replace(verdict, in_baseline=is_known))

    def knows_finding(self, step: str, model: str, look: str, inputs: str, cause: str) -> bool:
        """For a fault that is in no file: by its known cause, or else by its pass and its look."""
        causes = {(key.model, facts["cause"]) for key, facts in self._failures.items()}
        if cause and not self.is_new and (model, cause) in causes:
            return True
        return self._knows(_Question(_NO_FILE, look, step, model, ""), "refuted", inputs, cause)

    def _knows(self, question: _Question, verdict: str, inputs: str, cause: str) -> bool:
        """A refutation is new too if it takes only plain values, and the recorded one did not."""
        if self.is_new:
            self._failures[question] = {"verdict": verdict, "inputs": inputs, "cause": cause}
        if (old := self._failures.get(question)) is None:
            return False
        is_milder = inputs == CLASSES[0] != old["inputs"]
        return verdict != "refuted" or old["verdict"] == "refuted" and not is_milder

    def save(self) -> None:
        if self.is_new:
            failures = [asdict(key) | facts for key, facts in sorted(self._failures.items())]
            text = json.dumps({"format": FORMAT, "failures": failures}, indent=1)
            try:
                self.path.write_text(text + "\n", encoding="utf-8")
            except OSError as error:
                raise InputError(f"cannot write {self.path}: {error.strerror}") from None

    def _question(self, checked: Checked) -> _Question:
        pair, path = checked.pair, checked.pair.source_module.path
        if not path.startswith("<"):
            path = Path(os.path.relpath(path, self.path.parent)).as_posix()
        model, source_model = checked.verdict.model, checked.options.source_model
        model = f"{source_model.name} to {model}" if source_model else str(model)
        return _Question(path, pair.source.name, pair.step, model, checked.target)

    def _read(self) -> dict[_Question, dict[str, str]]:
        try:
            record = json.loads(self.path.read_bytes())
            if record["format"] != FORMAT:
                raise InputError(
                    f"{self.path}: this baseline has format {record['format']!r}, "
                    f"and this release of llpoison reads format {FORMAT}"
                )
            return {
                _Question(*(each[key] for key in _Question.__slots__)): {
                    key: each[key] for key in ("verdict", "inputs")
                }
                | {"cause": each.get("cause", "")}
                for each in record["failures"]
            }
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{self.path} is not a baseline ({error!r}): name a new file to record one"
            ) from None
