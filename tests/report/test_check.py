import json
import shutil
from pathlib import Path

import pytest

from interp import MODELS

GOOD = "define i8 @good(i8 %x) {\n  %r = urem i8 %x, 8\n  ret i8 %r\n}\n"
UNREADABLE = "define i8 @odd(i8 %x) {\n  %r = frobnicate i8 %x\n  ret i8 %r\n}\n"
COPY = """
define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}
"""


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def verdicts(result):
    return {each["name"]: each["verdict"] for each in records(result)}


def folder_of(*stems):
    Path("pairs").mkdir()
    for stem in stems:
        shutil.copy(f"{stem}.ll", "pairs")
    return Path("pairs")


@pytest.mark.parametrize(
    ("words", "verdict", "complete", "status"),
    [
        (["proved.ll"], "holds", True, 0),
        (["bounded-loop.ll", "--loop-bound", "2", "--inputs", "values"], "holds", False, 0),
        (["wrong-value.ll"], "refuted", False, 1),
        (["target-passes-bound.ll", "--max-steps", "100", "--timeout", "20"], "unknown", False, 3),
        (["inline-assembly.ll"], "unsupported", False, 3),
        (["poison-result.ll", "-a", "5"], "holds", True, 0),
        (["poison-result.ll", "-a", "127"], "refuted", False, 1),
        (["memcpy.ll", "--inputs", "uninit,undef"], "holds", True, 0),
    ],
)
def test_json_and_exit_status(llpoison, words, verdict, complete, status):
    result = llpoison("check", *words, "--json")
    (record,) = records(result)
    assert (record["model"], record["verdict"], record["complete"]) == ("llvm", verdict, complete)
    assert (record["counterexample"] is not None) == (verdict == "refuted")
    assert result.exit_code == status


def test_one_line_for_each_pair_and_model_in_order(llpoison):
    result = llpoison("check", folder_of("proved", "wrong-value"), "-m", "all", "--json", "-j", 2)
    assert [(each["name"], each["model"]) for each in records(result)] == [
        (name, model) for name in ("proved", "wrong-value") for model in MODELS
    ]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["absent.ll"], "absent.ll: No such file"),
        (["good.ll"], "no @src has a @tgt"),
        (["empty.ll"], "empty.ll defines no function"),
        (["empty"], "there is no .ll file"),
        (["good.ll", "proved.ll"], "no function of the same name"),
        (["good.ll", "empty"], "two files or two folders"),
        (["good.ll", "good.ll", "good.ll"], "or a folder of many"),
        (["proved.ll", "-f", "other"], "no pair has @other"),
        (["proved.ll", "-a", "1", "-a", "2"], "takes 1 argument"),
        (["proved.ll", "--inputs", "junk"], "unknown input class 'junk'"),
        (["proved.ll", "--timeout", "nan"], "is not above 0"),
        (["proved.ll", "--first-bad-pass"], "needs --opt"),
        (["proved.ll", "--html", "proved.ll"], "would overwrite IR"),
        (["proved.ll", "--html", "absent/page.html"], "there is no folder"),
        (["good.ll", "--opt", "./absent"], "cannot run ./absent"),
        (["good.ll", "--opt", "false"], "false failed with status 1"),
        (["good.ll", "--opt", "echo junk"], "not valid IR"),
        (["good.ll", "--opt", "sed s/urem/srem/", "--first-bad-pass"], "named no pass"),
    ],
)
def test_bad_usage_is_explained(llpoison, words, complaint):
    Path("good.ll").write_text(GOOD)
    Path("empty.ll").touch()
    Path("empty").mkdir()
    result = llpoison("check", *words, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_two_files_are_paired_by_name(llpoison):
    Path("old.ll").write_text(GOOD + COPY)
    Path("new.ll").write_text(GOOD.replace("urem", "srem"))
    result = llpoison("check", "old.ll", "new.ll", "--json")
    assert verdicts(result) == {"@good": "refuted", "start-up": "refuted"}
    assert "@copy is not checked, as only the source defines it" in result.stderr


def test_two_files_that_each_hold_a_pair_get_a_note(llpoison):
    result = llpoison("check", "proved.ll", "wrong-value.ll")
    assert "wrong-value.ll is taken for the target of proved.ll" in result.stderr


def test_a_folder_pairs_src_and_tgt_files_at_any_depth(llpoison):
    (inner := folder_of("proved") / "inner").mkdir()
    (inner / "rem.src.ll").write_text(GOOD)
    (inner / "rem.tgt.ll").write_text(GOOD.replace("urem i8 %x, 8", "and i8 %x, 7"))
    result = llpoison("check", "pairs", "--json")
    assert verdicts(result) == {"inner/rem:@good": "holds", "proved": "holds"}
    assert result.exit_code == 0


def test_what_cannot_be_read_or_decided_stops_nothing_else(llpoison):
    folder = folder_of("inline-assembly", "proved")
    (folder / "junk.ll").write_text("junk\n")
    for end in ("src", "tgt"):
        (folder / f"mixed.{end}.ll").write_text(UNREADABLE + GOOD)
    result = llpoison("check", folder, "--json")
    assert verdicts(result) == {
        "inline-assembly": "unsupported",
        "mixed:@odd": "unsupported",
        "mixed:@good": "holds",
        "proved": "holds",
    }
    assert "junk.ll:1:1: expected" in result.stderr
    assert "mixed.src.ll:2:8: expected an instruction" in result.stderr
    assert result.exit_code == 2

    shutil.copy("wrong-value.ll", folder)
    result = llpoison("check", folder)
    assert result.stdout.splitlines()[-3:] == [
        "5 pairs: 2 hold, 1 refuted, 2 unsupported; 1 file could not be checked",
        "  refuted: wrong-value",
        "  unsupported: inline-assembly, mixed:@odd",
    ]
    assert result.exit_code == 1


def test_a_caller_of_an_unreadable_function_is_not_judged(llpoison):
    caller = "define i8 @caller() {\n  %r = call i8 @odd(i8 1)\n  ret i8 %r\n}\n"
    Path("mixed.ll").write_text(UNREADABLE + caller + GOOD)
    result = llpoison("check", "mixed.ll", "--opt", "sed s/urem/srem/", "--json")
    assert verdicts(result) == {"@odd": "unsupported", "@caller": "unsupported", "@good": "refuted"}


def test_a_fault_of_our_own_is_one_unknown(llpoison, monkeypatch):
    from interp.check.jobs import deciding

    def check_pipeline(pair, *rest, real=deciding.check_pipeline):
        return real(pair, *rest) if pair.name == "proved" else 1 / 0

    monkeypatch.setattr(deciding, "check_pipeline", check_pipeline)
    result = llpoison("check", folder_of("aliasing", "proved"), "--json")
    assert verdicts(result) == {"aliasing": "unknown", "proved": "holds"}
    assert "a bug to report" in records(result)[0]["reason"]


def test_a_command_that_changes_nothing_gets_a_note(llpoison):
    Path("good.ll").write_text(GOOD.replace(" {", " noinline optnone {"))
    notes = llpoison("check", "good.ll", "--opt", "cat").stderr
    assert "changed no instruction" in notes
    assert "skip optnone" in notes


def test_out_keeps_refuted_pairs_as_a_folder_that_check_takes(llpoison):
    Path("good.ll").write_text(GOOD)
    llpoison("check", "good.ll", "--opt", "sed s/urem/srem/", "--out", "kept")
    assert sorted(each.name for each in Path("kept").iterdir()) == ["good.src.ll", "good.tgt.ll"]
    assert verdicts(llpoison("check", "kept", "--json")) == {"@good": "refuted"}


def test_instcombine_is_refuted_on_a_four_byte_memcpy(llpoison, llvm_tool):
    Path("copy.ll").write_text(COPY + GOOD)
    opt = f"{llvm_tool('opt')} -passes=instcombine"
    result = llpoison("check", "copy.ll", "--opt", opt, "--json")
    assert verdicts(result) == {"@copy": "refuted", "@good": "holds"}
    example = records(result)[0]["counterexample"]
    assert (example["kind"], example["classes"]) == ("memory", ["poison"])
    assert "load i32" in example["blame"][0]["instruction"]


def test_the_first_bad_pass_is_named_after_those_that_hold(llpoison, llvm_tool):
    Path("copy.ll").write_text(COPY.replace("  ret", "  %dead = alloca i8\n  ret"))
    opt = f"{llvm_tool('opt')} -passes=dce,simplifycfg,instcombine,gvn"
    (record,) = records(llpoison("check", "copy.ll", "--opt", opt, "--first-bad-pass", "--json"))
    culprit = record["first_bad_pass"]
    assert (culprit["name"], culprit["number"]) == ("instcombine", 3)
    assert "-opt-bisect-limit=3" in culprit["counterexample"]["replay"]
    assert record["undecided_passes"] == []


@pytest.mark.parametrize("function", ["@f", "start-up"])
def test_a_changed_symbol_is_replayed_by_check(llpoison, function):
    body = "load i8, ptr @g" if function == "@f" else "add i8 0, 0"
    for name, value in ("before", 1), ("after", 2):
        text = f"@g = global i8 {value}\ndefine i8 @f() {{\n%v = {body}\nret i8 %v\n}}"
        Path(f"{name}.ll").write_text(text)
    example = records(llpoison("check", "before.ll", "after.ll", "--json"))[-1]["counterexample"]
    assert example["kind"] == "symbol"
    assert verdicts(llpoison(*example["replay"].split()[1:], "--json")) == {function: "refuted"}
