"""format-1/ was written by the first release. It is never to be regenerated."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from interp.fuzz.folder import read_campaign

STORED = Path(__file__).parent / "format-1"
RECORD = json.loads((STORED / "campaign.json").read_text())


def holds_all_of(read, stored):
    if isinstance(stored, dict):
        return all(key in read and holds_all_of(read[key], each) for key, each in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds_all_of, read, stored))
    return read == stored


def test_a_stored_campaign_opens_whole():
    assert holds_all_of({"format": 1, **asdict(read_campaign(STORED))}, RECORD)


def test_its_findings_replay_and_it_goes_on(fuzz, llpoison):
    shutil.copytree(STORED, "c")
    shown = fuzz("--report c")
    assert len(shown.findings) == len(RECORD["findings"]) > 1
    assert [llpoison(each["replay"]).exit_code for each in shown.findings] == [1] * len(
        shown.findings
    )
    further = fuzz(f"--resume c --programs {RECORD['goal'] + 3}")
    assert further.summary["programs"] == RECORD["goal"] + 3
    assert further.findings[: len(shown.findings)] == shown.findings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(RECORD | {"format": 2}), "has format 2, and this release"),
        (json.dumps(RECORD)[:-20], "damaged"),
        (json.dumps(RECORD | {"findings": []}), "damaged"),
        (json.dumps(RECORD | {"totals": {"programs": "many"}}), "damaged"),
        (json.dumps(RECORD).replace("findings/", "../"), "damaged"),
        ("[]", "damaged"),
    ],
    ids=["newer", "cut off", "findings gone", "wrong type", "file elsewhere", "no object"],
)
def test_another_format_or_a_damaged_record_is_refused_and_kept(fuzz, text, message):
    Path("campaign.json").write_text(text)
    ran = fuzz("--resume .")
    assert ran.status == 2 and message in ran.errors
    assert Path("campaign.json").read_text() == text
