"""A quick slice of benchmarks/fuzz_matrix.py, with a rewrite from most groups of the matrix."""

import pytest

from interp.ir import read_module


@pytest.mark.parametrize(
    ("rewrite", "model"),
    [
        ("memcpy-to-integer", "poison-on-uninit"),
        ("promote-freeze-after-load", "llvm"),
        ("forward-store", "freezing-load"),
        ("duplicate-load", "freeze-poison"),
        ("widen-load", "bitwise-poison"),
        ("hoist-load-keep-noundef", "llvm"),
        ("mask-to-remainder", "bitwise-logic"),
    ],
)
def test_what_is_broken_is_found_shrunk_and_replayed(fuzz, llpoison, rewrite, model):
    (finding,) = fuzz(f"--rewrite {rewrite} -m {model} --programs 2000 --max-findings 1").findings
    source = read_module(finding["file"]).functions["src"]
    assert len(list(source.instructions())) == finding["instructions"] <= 10
    assert llpoison(f"{finding['replay']} --timeout 200").exit_code == 1


@pytest.mark.parametrize(
    ("rewrite", "model"),
    [
        ("memcpy-to-byte-type", "llvm"),
        ("promote-byte-type", "poison-on-uninit"),
        ("merge-equal-loads", "freeze-poison"),
        ("hoist-load-drop-noundef", "bitwise-poison"),
    ],
)
def test_what_holds_is_exercised_and_gives_no_finding(fuzz, rewrite, model):
    ran = fuzz(f"--rewrite {rewrite} -m {model} --programs 40")
    assert (ran.status, ran.findings) == (0, [])
    assert ran.summary["changed"] >= 0.8 * 40
    assert ran.summary["defined"] >= 0.8 * ran.summary["changed"]
