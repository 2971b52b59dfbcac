"""A pipeline that is too much at once is decided pass by pass."""

import shutil
from dataclasses import replace

import pytest

from interp.check import CheckOptions, Verdict, check_pair
from interp.check.opt import run_opt
from interp.check.pairs import namesakes
from interp.check.pipeline import chain
from interp.check.refinement.sameness import is_unchanged
from interp.ir import parse_module
from semantics.models import MODELS

pytestmark = pytest.mark.skipif(not shutil.which("opt-22"), reason="needs opt-22")

OPT = "opt-22 -passes=sroa,instcombine"
DOUBLING = """
define i8 @f(i8 noundef %x) {
  %slot = alloca i8
  store i8 %x, ptr %slot
  %v = load i8, ptr %slot
  %r = mul i8 %v, 2
  ret i8 %r
}"""
# instcombine makes an integer load of the copy, which spreads poison.
COPYING = """
define void @f(ptr noundef %to, ptr noundef %from) {
  %slot = alloca ptr
  store ptr %to, ptr %slot
  %p = load ptr, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %from, i64 2, i1 false)
  ret void
}"""


@pytest.fixture
def by_passes(monkeypatch):
    """Gives the verdict and the passes shown, where no search of the whole pipeline succeeds."""

    def only_links(pair, model, options, lead):
        if lead is None:
            return Verdict(pair.name, model.name, "unknown", reason="too much")
        return check_pair(pair, model, options, lead=lead)

    def check(text, opt=OPT, target=None):
        source, shown = parse_module(text), []
        (pair,) = namesakes(source, parse_module(target) if target else run_opt(opt, source))
        token = chain.on_pass.set(shown.append)
        options = CheckOptions(timeout=600)
        verdict = chain.check_pipeline(replace(pair, opt=opt), MODELS["llvm"], options)
        chain.on_pass.reset(token)
        return verdict, shown

    monkeypatch.setattr(chain, "check_pair", only_links)
    return check


def test_the_proofs_of_the_passes_chain(by_passes):
    verdict, shown = by_passes(DOUBLING)
    assert (verdict.verdict, verdict.complete) == ("holds", True)
    assert shown == [
        "@f: pass 1 of 2, sroa (number 1)",
        "@f: pass 2 of 2, instcombine (number 2)",
    ]


def test_the_chain_has_to_end_at_the_target(by_passes):
    verdict, shown = by_passes(DOUBLING, target=DOUBLING.replace("%v, 2", "%v, 3"))
    assert verdict.verdict == "refuted"
    assert shown[-1].endswith("the end of the pipeline")


def test_the_input_that_refutes_a_pass_refutes_the_pipeline(by_passes):
    assert by_passes(COPYING)[0].verdict == "refuted"


def test_a_fault_that_a_later_pass_undoes_refutes_nothing(by_passes):
    undone, _ = by_passes(COPYING, target=COPYING)
    assert (undone.verdict, undone.complete) == ("holds", True)


@pytest.mark.parametrize(
    ("before", "after", "body", "is_same"),
    [
        ("willreturn", "mustprogress willreturn", "", True),
        ("", "mustprogress", "", False),
        ("memory(none)", "nofree nosync memory(none)", "", True),
        ("memory(read)", "nosync memory(read)", "", False),
        ("convergent memory(none)", "convergent nosync memory(none)", "", False),
        ("", "nofree", "", False),
        ("", "local_unnamed_addr", "", True),
        ("", "local_unnamed_addr", "store ptr @g, ptr %p", False),
    ],
)
def test_only_what_follows_from_the_source_is_no_change(before, after, body, is_same):
    text = "declare void @g() {}\ndefine void @f(ptr %p) {{\ncall void @g()\n{}\nret void\n}}"
    (pair,) = namesakes(*(parse_module(text.format(each, body)) for each in (before, after)))
    assert is_unchanged(pair) == is_same
