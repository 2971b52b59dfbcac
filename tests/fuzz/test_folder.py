"""The first release wrote format-1/ and format-1-corpus/. They are never to be regenerated."""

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
    assert holds_all_of(asdict(read_campaign(STORED)), RECORD)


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


def test_one_with_a_corpus_is_migrated_and_still_minds_its_corpus(fuzz):
    shutil.copytree(STORED.with_name("format-1-corpus"), "c")
    source = Path("c/corpus/old.ll")
    text = source.read_text()
    for programs in (3, 6):  # in format 1, and then in format 2
        source.write_text(text.replace("i8 %x, 3", "i8 %x, 5"))
        assert "has changed since" in fuzz(f"--resume c --programs {programs}").errors
        source.write_text(text)
        ran = fuzz(f"--resume c --programs {programs}")
        assert ran.summary["programs"] == programs and read_campaign("c").format == 2
    assert [each["edit"] for each in ran.findings].count("-xor +or") == 1
    assert read_campaign("c").findings[0].count > 1


def test_what_a_killed_campaign_left_in_its_journal_is_cut_off(fuzz, contents):
    Path("one.ll").write_text("define i8 @f(i8 %x) {\n%y = lshr i8 %x, 1\nret i8 %y\n}")
    plan = "--rewrite shift-to-multiply --corpus one.ll --inputs values"
    fuzz(f"{plan} --programs 130 --out whole")
    fuzz(f"{plan} --programs 50 --out c")
    saved = Path("c/campaign.json").read_text()
    fuzz("--resume c --programs 70")
    Path("c/campaign.json").write_text(saved)
    with Path("c/journal.jsonl").open("a") as journal:
        journal.write('{"programs": 7')
    fuzz("--resume c --programs 130")
    assert contents("c") == contents("whole") and read_campaign("c").totals.repeated


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(RECORD | {"format": 3}), "has format 3, and this release"),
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
