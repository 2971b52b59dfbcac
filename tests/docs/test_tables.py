"""The manual's tables of example files, against what `check` says of those files."""

import re
from pathlib import Path

from interp import check_refinement

ROOT = Path(__file__).parents[2]


def rows(page):
    """The cells of each table row that names a `.ll` file."""
    lines = (ROOT / "docs" / page).read_text(encoding="utf-8").splitlines()
    return [
        [cell.strip(" `") for cell in line.strip("|").split("|")]
        for line in lines
        if line.startswith("|") and ".ll`" in line
    ]


def test_findings_need_the_classes_shown(llvm_tool):
    def outcome(name, passes, model):
        opt = f"{llvm_tool('opt-22')} -passes={passes}"
        path = ROOT / "examples/findings" / name
        (verdict,) = check_refinement(path, opt=opt, model=model, timeout=120)
        example = verdict.counterexample
        return "+".join(example.classes) if example else verdict.verdict

    shown = {(name, passes): cells for _, name, passes, *cells in rows("findings.md")}
    assert shown
    assert shown == {
        row: [outcome(*row, model) for model in ("llvm", "poison-on-uninit")] for row in shown
    }


def test_speculation_hazards_are_refuted():
    names = re.findall(r"[\w.-]+\.ll", " ".join(row[0] for row in rows("speculation.md")))
    assert names
    for name in names:
        (verdict,) = check_refinement(ROOT / "examples/speculation" / name, timeout=120)
        assert verdict.verdict == "refuted", name
