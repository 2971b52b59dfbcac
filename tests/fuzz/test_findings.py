"""Nothing is reported that is the fuzzer's own fault, and a finding has its evidence."""

import json
import shlex
from pathlib import Path

import pytest

from interp.check import CheckOptions, check_pair
from interp.check.jobs.deciding import Checked
from interp.fuzz.command import Command
from interp.fuzz.native import native_evidence
from interp.fuzz.oracle import cause_of_edit
from interp.fuzz.plan import CampaignPlan
from interp.ir import Module, parse_module
from interp.rewrites.pairing import pair_in
from semantics.models import MODELS

COPY = """
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}
"""
# A write of undef is deleted, though it clears the other bits of its byte.
BIT = "define void @bit(ptr %p) {\n  store i1 undef, ptr %p\n  ret void\n}\n"


def numbered(count, odd=None, line=""):
    bodies = (line if n == odd else f"%y = add i8 %x, {n}" for n in range(count))
    return [parse_module(f"define void @src(i8 %x) {{\n{body}\nret void\n}}") for body in bodies]


@pytest.mark.parametrize(
    "line",
    ["%y = zext i8 shl (i8 1, i8 1) to i16", "call void @llvm.localescape()\n" * 2],
    ids=["syntax", "verifier"],
)
def test_what_opt_refuses_is_no_finding_and_spoils_no_batch(llvm_tool, line):
    made = Command(f"{llvm_tool('opt')} -passes=verify", 60)(numbered(4, 2, line))
    assert [getattr(each, "kind", "") for each in made] == ["", "", "refused", ""]


def test_a_function_for_another_processor_is_refused_by_clang(llvm_tool):
    command = f"{llvm_tool('clang')} --target=x86_64-linux -x ir -O2 -S -emit-llvm -w - -o -"
    program = parse_module('define void @src() "target-cpu"="pwr8" {\n ret void\n}')
    assert [each.kind for each in Command(command, 60)([program])] == ["refused"]


def test_a_refusal_is_counted(fuzz, llvm_tool):
    Path("bad.ll").write_text(
        "define void @f() {\n" + "call void @llvm.localescape()\n" * 2 + "ret void\n}"
    )
    ran = fuzz(f"--opt '{llvm_tool('opt')} -O2' --corpus bad.ll --programs 1")
    assert ran.findings == [] and list(ran.summary["refused"].values()) == [1]


def test_a_batch_that_crashes_is_bisected():
    Path("opt.sh").write_text(
        'echo >> calls; text=$(cat); case $text in *udiv*) kill -SEGV $$;; esac; echo "$text"'
    )
    made = Command("sh opt.sh", 200)(numbered(64, 41, "%y = udiv i8 %x, 3"))
    assert [n for n, each in enumerate(made) if not isinstance(each, Module)] == [41]
    assert len(Path("calls").read_text()) == 1 + 2 * 6


def test_what_does_not_fail_again_alone_is_dropped(fuzz):
    Path("two.ll").write_text(
        "".join(f"define i8 @f{n}(i8 %x) {{\n%y = xor i8 %x, {n}\nret i8 %y\n}}\n" for n in (1, 2))
    )
    command = shlex.quote("sed '/@src.1/,$s/xor/or/'")
    ran = fuzz(f"--opt {command} --corpus two.ll --programs 2")
    assert (ran.status, ran.findings, ran.summary["unconfirmed"]) == (0, [], 1)


def test_what_holds_pass_by_pass_is_dropped(fuzz, llvm_tool):
    Path("root.ll").write_text(
        "declare float @sqrtf(float) nounwind memory(none)\n"
        "define void @f() {\ncall float @sqrtf(float 0.0) nobuiltin\nret void\n}\n"
    )
    ran = fuzz(f"--opt '{llvm_tool('opt')} -O2' --corpus root.ll --programs 1")
    assert (ran.findings, ran.summary["unconfirmed"]) == ([], 1)


def test_a_finding_names_its_pass_and_comes_with_a_report(fuzz, llvm_tool):
    Path("bit.ll").write_text(BIT + BIT.replace("@bit", "@again").replace("%p", "%q"))
    opt = llvm_tool("opt")
    (finding,) = fuzz(f"--opt '{opt} -O2' --corpus bit.ll --programs 2 --inputs values").findings
    assert (finding["pass"], finding["cause"]) == ("instcombine", "remove-store-undef")
    report = Path(finding["report"]).read_text()
    assert report.startswith("# [instcombine] Miscompilation") and "LLVM version" in report
    assert "-passes=instcombine" in report and "store i1 undef" in report and "input " in report


def test_a_baseline_keeps_what_is_known_out_of_the_way(fuzz, llpoison, llvm_tool):
    Path("corpus").mkdir()
    Path("corpus/copy.ll").write_text(COPY)
    opt = f"--opt '{llvm_tool('opt')} -passes=instcombine'"
    llpoison(f"check corpus/copy.ll {opt} --baseline checked.json")
    ran = fuzz(f"{opt} --corpus corpus --programs 1 --baseline checked.json")
    assert (ran.status, ran.findings, ran.summary["in_baseline"]) == (0, [], 1)
    assert ran.summary["causes"] == {"memcpy-to-integer": 1}

    Path("corpus/new.ll").write_text(BIT)
    ran = fuzz(f"{opt} --corpus corpus --programs 2 --baseline checked.json --max-findings 1")
    assert ran.status == 1 and [each["program"] for each in ran.findings] == [1]


def test_a_new_baseline_records_the_findings(fuzz):
    Path("f.ll").write_text("define i8 @f(i8 %x) {\n%y = xor i8 %x, 3\nret i8 %y\n}")
    words = "--corpus f.ll --programs 1 --baseline known.json --opt"
    assert fuzz(f"{words} 'sed s/=.xor/=\\ or/'").status == 0
    assert len(json.loads(Path("known.json").read_text())["failures"]) == 1
    assert fuzz(f"{words} 'sed s/=.xor/=\\ or/' --seed 1").status == 0
    assert fuzz(f"{words} 'sed s/=.xor/=\\ and/'").status == 1


@pytest.mark.parametrize(
    ("heading", "source", "target", "shows", "words"),
    [
        ("i8 @(i8 %x)", "ret i8 %x", "%y = or i8 %x, 4\nret i8 %y", True, "the target i8 4"),
        (
            "i8 @(i8 %x)",
            "ret i8 %x",
            "%y = sub nuw i8 %x, 1\n%z = add i8 %y, 1\nret i8 %z",
            False,
            "",
        ),
        (
            "void @(ptr %p)",
            "store i8 1, ptr %p\nret void",
            "store i8 2, ptr %p\nret void",
            True,
            "[02",
        ),
        (
            "<2 x half> @()",
            "ret <2 x half> <half poison, half 0.0>",
            "ret <2 x half> <half 1.0, half -0.0>",
            True,
            "0xH8000",
        ),
        # The two differ in machine code, but only where the source allows anything.
        (
            "<2 x i8> @(i8 %x)",
            "%v = insertelement <2 x i8> poison, i8 %x, i8 0\nret <2 x i8> %v",
            "%y = sub nuw i8 %x, 1\n%z = add i8 %y, 1\n"
            "%v = insertelement <2 x i8> <i8 9, i8 9>, i8 %z, i8 0\nret <2 x i8> %v",
            False,
            "",
        ),
        (
            "i8 @()",
            "%y = call i8 @unknown()\nret i8 %y",
            "call i8 @unknown()\nret i8 0",
            None,
            "not run",
        ),
    ],
)
def test_machine_code_shows_only_what_the_source_cannot_do(
    llvm_tool, heading, source, target, shows, words
):
    sides = zip(("@src", "@tgt"), (source, target), strict=True)
    text = "".join(f"define {heading.replace('@', name)} {{\n{body}\n}}\n" for name, body in sides)
    pair = pair_in(parse_module(f"declare i8 @unknown()\n{text}"), "pair")
    options = CheckOptions(("values",), timeout=None)
    checked = Checked(pair, options, check_pair(pair, MODELS["llvm"], options))
    plan = CampaignPlan(opt="opt", lli=llvm_tool("lli"), hang_after=200)
    found = native_evidence(checked, plan)
    assert found.shows is shows and words in found.summary


def test_a_test_file_gives_the_command_and_every_program(fuzz, llvm_tool):
    Path("test.ll").write_text(f"; RUN: opt < %s -passes=instsimplify -S | FileCheck %s\n{COPY}")
    ran = fuzz(f"--corpus test.ll --run-lines --opt {llvm_tool('opt')} --programs 8 --out c")
    plan = json.loads(Path("c/campaign.json").read_text())["plan"]
    assert plan["opt"].endswith(" -passes=instsimplify") and ran.summary["programs"] == 8
    assert "needs --corpus FILE" in fuzz("--run-lines --corpus .").errors


def test_calls_that_differ_only_in_the_callee_that_is_annotated_are_one_cause():
    def cause(name, attribute):
        call = f"%c = call i8 @llvm.{name}(i8 {attribute} %x)\nret i8 %c"
        texts = (f"define i8 @f(i8 %x) {{\n{body}\n}}" for body in (call, "ret i8 %x"))
        return cause_of_edit(*(parse_module(text).functions["f"] for text in texts))

    assert cause("ctpop", "range(i8 0, 2)") == cause("bitreverse", "range(i8 0, 9)") == "-call"
    assert cause("ctpop", "") != cause("bitreverse", "")
