import json
import shlex
import shutil
import sqlite3
from contextlib import nullcontext
from dataclasses import astuple
from pathlib import Path

import pytest
from click.testing import CliRunner

from interp import InputError, survey
from interp.cli import main
from interp.machine.settings import Settings
from interp.survey.running import SurveyPlan, run_survey
from interp.survey.sources import SourceFile, Toolchain, find_files
from interp.survey.steps import changes_in
from interp.survey.verdicts import WORK, survey_options
from semantics.models import MODELS

RECORDS = Path(__file__).parents[2] / "examples" / "survey" / "records.c"
TWO = ["llvm", "poison-on-uninit"]
HALF_SET = """define i8 @half(i1 noundef %c, i8 %x) {
  %s = alloca i8
  br i1 %c, label %set, label %end
set:
  store i8 %x, ptr %s
  br label %end
end:
  %v = load i8, ptr %s
  ret i8 %v
}
"""


@pytest.fixture(autouse=True)
def opt(tmp_path, monkeypatch, llvm_tool):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RECORDS, tmp_path)
    llvm_tool("clang")
    return llvm_tool("opt")


def llpoison(*words):
    return CliRunner().invoke(main, list(words), catch_exceptions=False)


def table(found):
    return [astuple(cell) for cell in found.cells]


def test_the_table_its_causes_and_their_examples(opt):
    found = survey("records.c", opt=f"{opt} -passes=sroa,instcombine", models=TWO, out="out")
    cells = {(c.pass_name, c.model): (c.changed, c.broken, c.newly_broken) for c in found.cells}
    assert list(found.rows()) == ["front end", "sroa", "instcombine"]
    assert cells["front end", "llvm"] == (4, 0, 0)
    assert cells["front end", "poison-on-uninit"] == (4, 3, 3)
    assert (
        cells["instcombine", "llvm"][1:] == cells["instcombine", "poison-on-uninit"][1:] == (1, 0)
    )
    folds = {c.inputs: c for c in found.causes if c.edit == "memcpy-to-integer"}
    assert folds["poison"].broken == {"llvm": 1} and folds["poison"].standing == "today"
    assert folds["uninit"].broken == {"poison-on-uninit": 1}
    example = folds["uninit"].example
    assert (example.function, example.location, example.is_shrunk) == ("copy", "records.c:5", True)
    assert "[pp pp]" in llpoison(*shlex.split(example.replay)[1:]).stdout
    for cause in found.causes:
        assert cause.example.verdict.counterexample.classes == (cause.inputs,)


def test_what_a_model_mends_is_kept_apart(opt):
    Path("dead.ll").write_text("define void @f(ptr %p) {\n store i8 undef, ptr %p\n ret void\n}")
    words = "survey", "dead.ll", "--opt", f"{opt} -passes=instcombine", "-j1", "--json"
    result = llpoison(*words, "-m", "poison-store-ub")
    front, folded = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 0 and front["pass"] == "front end"
    assert [folded[key] for key in ("changed", "broken", "undecided", "mended")] == [1, 0, 0, 1]
    (cause,) = folded["causes"]
    assert (cause["edit"], cause["example"]["location"]) == ("remove-store-undef", "dead.ll:1")


def test_the_cache_goes_by_content_and_model(opt):
    def again(path, models, out="out"):
        return survey(path, opt=f"{opt} -passes=sroa", models=models, out=out, shrink=False)

    first = again("records.c", ["llvm"])
    Path("moved.c").write_text("\n\n" + RECORDS.read_text())
    assert first.checked == 8 and again("moved.c", ["llvm"]).checked == 0
    both = again("moved.c", TWO)
    assert both.checked == 8
    assert table(both) == table(again("moved.c", TWO, "fresh"))
    Path("moved.c").write_text(RECORDS.read_text().replace("b > 0", "b > 1"))
    assert again("moved.c", TWO).checked == 4


def test_a_survey_that_is_cut_short_resumes(opt):
    def dying(total, unit):
        done = iter(range(2))
        return nullcontext(lambda: unit == "steps" and next(done))

    tools = Toolchain(f"{opt} -passes=sroa", None, (), 60)
    options = survey_options(("values",), WORK, None, Settings())
    plan = SurveyPlan(tools, (MODELS["poison-on-uninit"],), options, Path("out"), shrinks=False)
    with pytest.raises(StopIteration):
        run_survey(find_files(["records.c"]), plan, phase=dying)
    resumed = run_survey(find_files(["records.c"]), plan)
    shutil.rmtree("out")
    whole = run_survey(find_files(["records.c"]), plan)
    assert resumed.checked == whole.checked - 6 and table(resumed) == table(whole)


def test_workers_and_a_cluster_give_the_same_table(opt):
    distributed = pytest.importorskip("distributed")

    def on(jobs, out):
        command = f"{opt} -passes=instcombine"
        return table(survey("records.c", opt=command, models=TWO, jobs=jobs, out=out, shrink=False))

    local = {"host": "127.0.0.1", "dashboard_address": None, "processes": False, "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        assert on(cluster.scheduler_address, "a") == on(2, "b") == on(0, "c")


def test_a_bad_file_or_a_crash_is_a_line_and_the_rest_goes_on(opt):
    Path("bad.c").write_text("int f( {")
    Path("bad.ll").write_text("define i8 @f() {\n ret i8 %x\n}")
    Path("half.ll").write_text(HALF_SET)
    command = f"{opt} -passes=function(mem2reg),trigger-crash-module"
    result = llpoison("survey", ".", "--opt", command, "-m", "llvm", "-j1", "--format", "markdown")
    assert result.exit_code == 2
    assert "bad.c does not compile" in result.stdout and "bad.ll:2:9: %x is not" in result.stdout
    assert "at trigger-crash-module on [module]" in " ".join(result.stdout.split())
    assert "| `front end` | 5 | 0 |" in result.stdout and "| `mem2reg` | 5 |" in result.stdout


def test_a_compilation_database_gives_flags_and_runs_nothing(opt):
    Path("src/include").mkdir(parents=True)
    Path("src/include/n.h").write_text("#define ONE 1")
    Path("src/a.c").write_text('#include "n.h"\nint f(void) { return ONE + TWO; }')
    command = "touch made -I include -DTWO=2 -O0 -MF made -fplugin=x.so -c a.c -o made"
    entry = {"directory": str(Path("src").resolve()), "file": "a.c", "command": command}
    Path("compile_commands.json").write_text(json.dumps([entry]))
    found = survey("compile_commands.json", opt=f"{opt} -O1", models="llvm", out="out")
    assert (found.unreadable, found.warnings, found.cells[0].changed) == ([], [], 1)
    assert not list(Path().rglob("made"))
    Path("compile_commands.json").write_text("[\n{]")
    with pytest.raises(InputError, match="compile_commands.json:2:2"):
        survey("compile_commands.json", opt=opt)


def test_no_pass_is_refuted_for_what_only_the_whole_module_shows(opt):
    Path("m.ll").write_text("""
    define internal i8 @twice(i8 %x) noinline {
      %y = add i8 %x, %x
      ret i8 %y
    }
    define i8 @f() {
      %r = call i8 @twice(i8 2)
      ret i8 %r
    }""")
    (_, cell) = survey("m.ll", opt=f"{opt} -passes=ipsccp", models="llvm", out="out").cells
    assert (cell.changed, cell.broken, cell.undecided) == (2, 0, 2)
    Path("m.ll").write_text(Path("m.ll").read_text().replace("noinline", ""))
    (_, cell) = survey("m.ll", opt=f"{opt} -passes=inline", models="llvm", out="out").cells
    assert (cell.changed, cell.broken, cell.undecided) == (1, 0, 0)


def test_a_pass_that_deletes_its_loop_is_a_step_of_its_own(opt):
    text = """define void @f(i1 %c) mustprogress {
    entry:
      br label %loop
    loop:
      br i1 %c, label %loop, label %end
    end:
      ret void
    }"""
    tools = Toolchain(f"{opt} -passes=loop(loop-deletion),simplifycfg", None, (), 60)
    changes, crash = changes_in(SourceFile("f.ll"), text, tools)
    assert [each.step.name for each in changes] == ["front end", "loop-deletion", "simplifycfg"]
    assert not crash and changes[1].texts()[1] == changes[2].texts()[0]


def test_a_cache_of_another_format_is_refused(opt):
    Path("out").mkdir()
    sqlite3.connect("out/cache.sqlite").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(InputError, match="format 99"):
        survey("records.c", opt=opt, out="out")
