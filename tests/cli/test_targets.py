"""The ways in which `check` comes by its targets, and the baseline."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from interp import InputError, check_refinement, run
from interp.check.jobs.run_lines import _options_of, _Skipped, options_in

COPY = """
define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}
define i32 @sum(i32 %x) nounwind {
  %a = add i32 %x, 0
  ret i32 %a
}
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
"""


@pytest.fixture
def opt(llvm_tool):
    Path("copy.ll").write_text(COPY)
    return llvm_tool("opt")


def verdicts(result):
    return {each["name"]: each["verdict"] for each in result.records}


def dump(opt, options, file="copy.ll"):
    subprocess.run(f"{opt} {options} -S {file} > dumps.ll 2>&1", shell=True, check=True)


@pytest.mark.parametrize(
    "printing", ["-print-after-all", "-print-after-all -print-module-scope", "-print-changed"]
)
def test_each_dump_is_held_against_the_one_before(printing, opt, llpoison):
    dump(opt, f"-passes=sroa,instcombine,dce {printing}")
    result = llpoison("check", "dumps.ll", "--json")
    assert verdicts(result) == {
        "@copy after InstCombinePass": "refuted",
        "@sum after InstCombinePass": "holds",
    }
    replay = shlex.split(result.records[0]["counterexample"]["replay"])
    assert "[pp pp pp pp]" in llpoison(*replay[1:]).stdout
    last = run("dumps.ll", "[00*4]", "[pp 00 00 00]", function="copy")
    assert last.memory[0].text == "[pp pp pp pp]"


def test_a_dump_that_lacks_metadata_refutes_and_proves_nothing(opt, llpoison):
    Path("range.ll").write_text("""
    define i1 @f(ptr %p) {
      %v = load i8, ptr %p, !range !0
      %c = icmp ult i8 %v, 9
      ret i1 %c
    }
    !0 = !{i8 0, i8 4}""")
    dump(opt, "-passes=dce,instcombine -print-after-all", "range.ll")
    (record,) = llpoison("check", "dumps.ll", "--json").records
    assert record["verdict"] == "unknown" and "-print-module-scope" in record["reason"]
    dump(opt, "-passes=dce,instcombine -print-after-all -print-module-scope", "range.ll")
    assert llpoison("check", "dumps.ll", "--json").records[0]["complete"]


def test_a_pasted_banner_makes_no_dump():
    text = "; *** IR Dump After X on f ***\ndefine i8 @src() {\n ret i8 0\n}\n"
    assert check_refinement(text + text.replace("src", "tgt"))[0].complete


def test_a_fault_in_a_dump_has_its_line_in_the_file():
    one = "; *** IR Dump After X on f ***\ndefine i8 @f() {\n  ret i8 0\n}\n"
    with pytest.raises(InputError, match="<text>:7:10: %x is not defined"):
        check_refinement(one + one.replace("i8 0", "i8 %x"))


@pytest.mark.parametrize("triple", ["", 'target triple = "x86_64-linux-gnu"'])
def test_a_layout_that_opt_inferred_is_the_sources_too(triple, opt):
    Path("copy.ll").write_text(triple + COPY)
    dump(opt, "-passes=instsimplify -mtriple=riscv32")
    assert [each.verdict for each in check_refinement("copy.ll", "dumps.ll")] == ["holds"] * 2


def test_a_command_that_hangs_is_given_up(opt, llpoison):
    result = llpoison("check", "copy.ll", "--opt", "sleep 200", "--hang-after", "0.2")
    assert result.exit_code == 2 and "did not finish in 0.2 s (--hang-after)" in result.stderr


def test_each_run_line_is_checked_and_nothing_else_runs(opt, llpoison):
    lines = [
        "opt -passes=instcombine -S < %s -o made -pass-remarks-output=made | FileCheck %s",
        "opt %s \\",
        "  -p instsimplify -time-trace 2>made && touch made",
        "touch made; ./opt -passes=dce %s",
        "opt -passes=no-such-pass %s",
    ]
    Path("test.ll").write_text("".join(f"; RUN: {line}\r\n" for line in lines) + COPY)
    result = llpoison("check", "test.ll", "--run-lines", "--opt", opt, "-f", "copy", "--json")
    assert verdicts(result) == {
        "@copy (-passes=instcombine)": "refuted",
        "@copy (-p=instsimplify)": "holds",
    }
    assert "test.ll:4: this RUN line is skipped" in result.stderr
    assert "error: test.ll:5: " in result.stderr
    assert {each.name for each in Path().iterdir()} == {"copy.ll", "test.ll"}


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("opt -O2 -mtriple riscv64 -mattr=+v -S %s", "-O2 -mtriple=riscv64 -mattr=+v"),
        (
            "opt -p=gvn -enable-load-pre=0 -slp-threshold -9 <%s",
            "-p=gvn -enable-load-pre=0 -slp-threshold=-9",
        ),
        ("llvm-as < %s | opt -passes='loop(licm)' -o - | llvm-dis", "-passes=loop(licm)"),
        ("opt -O1 --o=x -stats -info-output-file 1 -ir-dump-directory=d -save-stats %s", "-O1"),
        ("opt -O1 -print-changed=dot-cfg -exec-on-ir-change=sh -view-slp-tree %s", "-O1"),
        ("opt -load-pass-plugin=x.so -passes=x %s", None),
        ("opt --load x.so %s", None),
        ("opt -passes=dot-cfg %s", None),
        ("opt -passes='function(view-cfg)' %s", None),
        ("opt -passes=insert-gcov-profiling %s", None),
        ("opt -lowertypetests-read-summary=x %s", None),
        ("opt @options %s", None),
        ("opt -passes=dce $(touch made) %s", None),
        ("not opt -passes=verify %s", None),
        ("sed s/a/b/ %s | opt -O2", None),
    ],
)
def test_the_options_that_are_passed_on(line, options, opt):
    kinds = _options_of((opt,), 60)
    if options is None:
        with pytest.raises(_Skipped):
            options_in(line, kinds)
    else:
        assert " ".join(options_in(line, kinds)) == options


OWN = """
from interp.ir import Number

def wrong(function, module):
    for each in function.instructions():
        if each.opcode == "add":
            each.operands[1] = Number(each.type, 1)

def crashes(function, module):
    function.blocks[9]

def invalid(function, module):
    function.blocks[0].instructions.pop()
"""


def test_a_rewrite_makes_the_target(llpoison):
    Path("copy.ll").write_text(COPY)
    Path("own.py").write_text(OWN)
    built_in = llpoison("check", "copy.ll", "--rewrite", "memcpy-to-integer", "--json")
    assert verdicts(built_in) == {"@copy": "refuted", "@sum": "holds"}
    own = llpoison("check", "copy.ll", "--rewrite", "own.py:wrong", "--json")
    assert verdicts(own) == {"@copy": "holds", "@sum": "refuted"}
    assert own.records[1]["cause"] is None
    assert "i32 1" in llpoison(*shlex.split(own.records[1]["counterexample"]["replay"])[1:]).stdout
    for name, message in ("crashes", "IndexError.*own.py:10"), ("invalid", "made invalid IR"):
        with pytest.raises(InputError, match=message):
            check_refinement("copy.ll", rewrite=f"own.py:{name}")


def test_a_baseline_lets_only_new_refutations_fail(opt, llpoison):
    def check(command):
        return llpoison("check", "copy.ll", "--opt", command, "--baseline", "known.json", "--json")

    good = f"{opt} -passes=instcombine"
    for _ in ("recorded", "compared"):
        result = check(good)
        assert result.exit_code == 0
        assert (
            result.records[0]["cause"] == "memcpy-to-integer" and result.records[0]["in_baseline"]
        )
    recorded = Path("known.json").read_text()
    assert [each["function"] for each in json.loads(recorded)["failures"]] == ["copy"]
    # Another function goes wrong, or the same one does so on plain values.
    for edit, name in ("s/ret i32 %x/ret i32 1/", "@sum"), ("s/store i32 %./store i32 7/", "@copy"):
        result = check(f"sh -c \"{good} -S | sed '{edit}'\"")
        assert result.exit_code == 1 and f"new: {name} under llvm" in result.stderr
    assert result.records[0]["cause"] is None
    assert "no longer refuted: @copy" in check("cat").stderr
    assert Path("known.json").read_text() == recorded


@pytest.mark.parametrize(
    ("cast", "cause"), [("i64 %n", "lost-provenance"), ("i64 %off", None)], ids=["copy", "other"]
)
def test_lost_provenance_is_a_known_cause(llpoison, cast, cause):
    head = "(ptr %p) {\n%s = alloca ptr\nstore ptr %p, ptr %s\n"
    tail = "%v = load i8, ptr %q\nret i8 %v\n}\n"
    Path("pair.ll").write_text(
        f"define i8 @src{head}%q = load ptr, ptr %s\n{tail}"
        f"define i8 @tgt{head}%n = load i64, ptr %s\n%off = add i64 %n, 1\n"
        f"%q = inttoptr {cast} to ptr\n{tail}"
    )
    (record,) = llpoison("check", "pair.ll", "--baseline", "known.json", "--json").records
    assert (record["verdict"], record["cause"]) == ("refuted", cause)


@pytest.mark.parametrize(
    ("type", "source", "target", "cause"),
    [
        ("half", "%r = call nsz half @llvm.fabs(half 0.0)", "%r = fneg half 0.0", "nsz-result"),
        ("half", "%r = call nsz half @llvm.fabs(half 0.0)", "%r = fneg half 1.0", None),
        (
            "ptr",
            "%n = ptrtoint ptr %p to i64\n%r = inttoptr i64 %n to ptr",
            "%r = bitcast ptr %p to ptr",
            "pointer-round-trip",
        ),
        (
            "ptr",
            "%c = icmp ugt ptr %p, null\n%r = select i1 %c, ptr null, ptr %p",
            "%r = bitcast ptr null to ptr",
            "equal-to-null",
        ),
        (
            "ptr",
            "%c = icmp eq ptr %p, null\n%r = select i1 %c, ptr null, ptr %p",
            "%r = bitcast ptr null to ptr",
            None,
        ),
        (
            "i8",
            "%n = ptrtoint ptr %p to i64\n%a = ptrtoaddr ptr %p to i64\n"
            "%q = inttoptr i64 %a to ptr\n%r = load i8, ptr %q",
            "%a = ptrtoaddr ptr %p to i64\n%q = inttoptr i64 %a to ptr\n%r = load i8, ptr %q",
            "lost-exposure",
        ),
    ],
)
def test_causes_that_are_no_row_of_the_matrix(llpoison, type, source, target, cause):
    sides = ("src", source), ("tgt", target)
    Path("pair.ll").write_text(
        "".join(f"define {type} @{n}(ptr %p) {{\n{x}\nret {type} %r\n}}\n" for n, x in sides)
    )
    (record,) = llpoison("check", "pair.ll", "--baseline", "known.json", "--json").records
    assert (record["verdict"], record["cause"]) == ("refuted", cause)


@pytest.mark.parametrize("text", ["", "[]", '{"format": 9}', '{"format": 1, "failures": [{}]}'])
def test_what_is_no_baseline_is_refused_and_kept(text):
    Path("known.json").write_text(text)
    with pytest.raises(InputError, match="known.json"):
        check_refinement(COPY, opt="cat", baseline="known.json")
    assert Path("known.json").read_text() == text


def test_clang_takes_a_missing_alignment_from_the_layout_that_it_replaces(llvm_tool):
    text = """target datalayout = "i32:128"
        define i32 @f(ptr %p) {\n %v = load i32, ptr %p\n ret i32 %v\n }
        define void @g() {\n %s = alloca <vscale x 2 x i8>\n ret void\n }"""
    command = f"{llvm_tool('clang')} -x ir -O2 -S -emit-llvm -w - -o -"
    assert [each.verdict for each in check_refinement(text, opt=command)] == ["holds"] * 2


def test_an_intrinsics_named_struct_means_what_llvm_reads_it_as(llvm_tool):
    text = """%pair = type { i8, i1 }
        declare %pair @llvm.uadd.with.overflow.i8(i8, i8)
        define %pair @f(i8 %x) {
          %r = call %pair @llvm.uadd.with.overflow.i8(i8 %x, i8 1)
          ret %pair %r
        }"""
    (found,) = check_refinement(text, opt=f"{llvm_tool('opt')} -passes=verify")
    assert found.verdict == "holds"


@pytest.mark.parametrize(
    ("declared", "verdict"),
    [("", "unknown"), ("nobuiltin", "refuted"), ('"no-builtins"', "refuted")],
)
def test_a_declaration_that_is_gone_may_have_had_attributes_inferred(declared, verdict):
    source = f"""declare float @sqrtf(float) nounwind memory(none) {declared}
        define void @f() {{\n call float @sqrtf(float 0.0) nobuiltin\n ret void\n }}"""
    (found,) = check_refinement(source, "define void @f() {\n ret void\n }")
    assert found.verdict == verdict


def test_fuzzing_a_command_that_changes_nothing_is_undecided(llpoison):
    assert llpoison("fuzz", "--opt", "cat", "--programs", "3", "-j1").exit_code == 3


def test_across_models_a_function_is_held_against_itself(llpoison):
    text = "define i8 @read(ptr %p) {\n  %v = load i8, ptr %p\n  ret i8 %v\n}\n"
    Path("plain.ll").write_text(text + "define i8 @same(i8 %x) {\n  ret i8 %x\n}\n")
    result = llpoison("check", "plain.ll", "--source-model=llvm", "-mpoison-on-uninit", "--json")
    assert [each["verdict"] for each in result.records] == ["refuted", "holds"]
    found = check_refinement("plain.ll", source_model="llvm", model="freeze-poison")
    assert [each.verdict for each in found] == ["holds", "holds"]
    assert llpoison("check", "plain.ll").exit_code == 2


def test_a_removed_store_of_an_undef_constant_is_a_known_cause(opt):
    Path("none.ll").write_text("""@none = constant { i32, i32 } { i32 0, i32 undef }
    define void @take(ptr %p) {
      %v = load i32, ptr getelementptr (i8, ptr @none, i64 4)
      store i32 %v, ptr %p
      ret void
    }""")
    (found,) = check_refinement("none.ll", opt=f"{opt} -passes=instcombine")
    assert found.cause == "remove-store-undef"
