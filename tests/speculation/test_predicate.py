"""The static predicate never says safe where the checker finds a witness."""

import re
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import interp
from interp.check import CheckOptions, check_pair
from interp.ir import Instruction, parse_module
from interp.ir.parse_instructions import _READERS
from interp.rewrites import speculatable as table
from interp.speculation.moves import find_moves
from semantics.models import MODELS, parse_model
from semantics.types import VOID
from tests.speculation.pairs import AMDGPU, CHERI, METADATA, NVPTX, define

OPTIONS = CheckOptions(
    timeout=None, work=400_000, samples=512, solver=False, loop_bound=2, explain=False
)
DECLARATIONS = """@g = global i8 0
declare i8 @pure(i8) speculatable memory(none)
declare noundef i8 @strict(i8 noundef) speculatable memory(none)
declare i8 @reads(ptr) speculatable memory(read)
declare i8 @across(i8) speculatable convergent memory(none)
declare i8 @partial(i8) willreturn nounwind memory(none)
declare void @work()
declare void @free(ptr)
"""
# What may stand for <name> in a shape. A result can be an operand of the next instruction.
WORDS = {
    "i1": ["%c", "%b", "true", "poison"],
    "i8": ["%x", "%x", "%y", "0", "1", "3", "-1", "-128", "poison", "undef"],
    "v": ["%w", "splat (i8 3)", "<i8 3, i8 0>", "<i8 -1, i8 2>", "<i8 1, i8 poison>"],
    "b8": ["5", "poison", "undef"],
    "f": ["%f", "0.0", "undef"],
    "p": ["%p", "%p", "%p", "%q", "%slot", "%slot", "@g", "null"],
    "wrap": ["", "nsw", "nuw"],
    "exact": ["", "exact"],
    "fast": ["", "nnan", "ninf"],
    "inbounds": ["", "inbounds", "nuw"],
    "offset": ["0", "0", "1", "3", "4", "-1", "%x"],
    "align": ["1", "1", "1", "1", "2", "8"],
    "mark": ["", "", ", !noundef !0", ", !invariant.load !0", ", !range !{i8 1, i8 9}"],
    "claim": ["", "noundef", "range(i8 1, 9)", "noundef range(i8 1, 9)"],
    "space": ["1", "3", "200"],
    "promise": [*[""] * 8, "noalias", "noalias", "writeonly", "readonly captures(none)", "nofree"],
    "size": ["", "dereferenceable_or_null(4)", *["dereferenceable(4) align 4"] * 4],
    "effects": [*[""] * 9, "nofree nosync", "memory(argmem: read)", "memory(none)"],
}
LOADS = [
    "i8 = load i8, ptr %p, align <align> <mark>",
    "i8 = load i8, ptr %slot, align <align> <mark>",
    "i8 = load i8, ptr %at, align <align> <mark>",
    "- = load i32, ptr %at, align <align>",
    "- = load ptr, ptr %slot, align 1, !dereferenceable !2",
]
SHAPES = [
    *(f"i8 = {op} <wrap> i8 <i8>, <i8>" for op in ("add", "sub", "mul", "shl")),
    *(f"i8 = {op} <exact> i8 <i8>, <i8>" for op in ("lshr", "ashr", "udiv", "sdiv")),
    *(f"i8 = {op} i8 <i8>, <i8>" for op in ("and", "or", "or disjoint", "xor", "urem", "srem")),
    *(f"v = {op} <2 x i8> <v>, <v>" for op in ("udiv", "sdiv", "urem", "srem")),
    *(f"f = {op} <fast> half <f>, <f>" for op in ("fadd", "fsub", "fmul", "fdiv", "frem")),
    "f = fneg half <f>",
    "i1 = fcmp <fast> olt half <f>, <f>",
    "i1 = icmp samesign ult i8 <i8>, <i8>",
    "i8 = select i1 <i1>, i8 <i8>, i8 <i8>",
    "i8 = freeze i8 <i8>",
    "i1 = trunc <wrap> i8 <i8> to i1",
    *(f"i8 = {op} i1 <i1> to i8" for op in ("zext", "zext nneg", "sext")),
    *(f"i8 = {op} half <f> to i8" for op in ("fptoui", "fptosi")),
    *(f"f = {op} i8 <i8> to half" for op in ("uitofp", "sitofp")),
    "- = fpext half <f> to float",
    "f = fptrunc float poison to half",
    "f = bitcast <2 x i8> <v> to half",
    *(f"- = {op} ptr <p> to i64" for op in ("ptrtoint", "ptrtoaddr")),
    "p = inttoptr i8 <i8> to ptr",
    "- = addrspacecast ptr <p> to ptr addrspace(<space>)",
    "p = getelementptr <inbounds> i8, ptr <p>, i8 <offset>",
    "i8 = extractelement <2 x i8> <v>, i8 <i8>",
    "v = insertelement <2 x i8> <v>, i8 <i8>, i8 <i8>",
    "v = shufflevector <2 x i8> <v>, <2 x i8> <v>, <2 x i32> <i32 3, i32 poison>",
    "i8 = extractvalue { i8 } %s, 0",
    "- = insertvalue { i8 } %s, i8 <i8>, 0",
    "i1 = bitextract i1, b8 <b8>, i32 9",
    "- = bitinsert b8 <b8>, i1 <i1>, i32 2",
    *(
        f"i8 = call <claim> i8 @{f}(i8 <claim> <i8>)"
        for f in ("pure", "strict", "across", "partial")
    ),
    "i8 = call i8 @reads(ptr <p>)",
    "i8 = call <claim> i8 @llvm.abs.i8(i8 <claim> <i8>, i1 true)",
    "i8 = call i8 @llvm.amdgcn.readfirstlane.i8(i8 <i8>)",
    *LOADS,
]
OPERANDS = [shape for shape in SHAPES if shape.startswith(("i8 ", "p ")) and "@" not in shape]
EFFECTS = [
    *[""] * 12,
    *["store i8 7, ptr %q", "store i8 <i8>, ptr %slot", "store i8 7, ptr %at"] * 3,
    "call void @work()",
    "call void @free(ptr %q)",
    "call void @llvm.assume(i1 <i1>)",
    "call void @llvm.lifetime.end.p0(ptr %slot)",
    "fence acquire",
]
PARAMETERS = (
    "i1 %c, i1 %b, i8 %x, i8 <claim> %y, <2 x i8> %w, half %f, { i8 } %s,"
    " ptr <size> <promise> %p, ptr <promise> %q"
)


def guarded_function(random, shape):
    """The shape under a branch, after an effect or two and perhaps an operand that it needs."""
    words = dict(WORDS)

    def fill(text):
        return re.sub(r"<(\w+)>", lambda found: random.choice(words[found[1]]), text)

    above, beside, between = (fill(random.choice(EFFECTS)) for _ in range(3))
    inside = [fill("%at = getelementptr <inbounds> i8, ptr <p>, i8 <offset>"), between]
    for name, each in (("%u", random.choice(OPERANDS)), ("%v", shape)):
        kind, _, instruction = each.partition(" = ")
        inside.append(f"{name} = {fill(instruction)}")
        words[kind] = [*words.get(kind, ()), name, name]
    body = (
        f"%slot = alloca i64, align 4; {above.replace('%at', '%p')};"
        f"br i1 %c, label %then, label %exit; exit:; {beside.replace('%at', '%p')}; ret i8 0;"
        f"then:; {'; '.join(inside)}; ret i8 {'%v' if kind == 'i8' else 1}"
    )
    head = random.choice(["", "", NVPTX, CHERI, AMDGPU.replace("-A5-G1", "")])
    function = define("f", fill(PARAMETERS), body, "i8", fill("<effects>"))
    return head + DECLARATIONS + function + METADATA


def judged(text, model, only=None):
    """For each move that the predicate allows, less the marks it names, the checker's verdict."""
    module = parse_module(text) if isinstance(text, str) else text
    moves = [*find_moves(module, None), *find_moves(module, None, other_operands=True)]
    for move in moves:
        if move.passes_table() and only in (None, move.instruction.name):
            pair = move.pair(move.annotations)
            yield move, check_pair(pair, parse_model(model), OPTIONS)


def trials(shape, count):
    random = Random(shape)
    for _ in range(count):
        text = guarded_function(random, shape)
        for move, verdict in judged(text, random.choice(list(MODELS)), "v"):
            yield text, move, verdict


def test_the_table_has_a_rule_for_each_opcode_that_can_be_read():
    assert set(table.RULES) == set(_READERS)


def test_an_opcode_without_a_rule_is_unsafe():
    assert not table.is_speculatable(Instruction("novel", VOID, []), parse_module(""))


def test_no_witness_for_any_opcode_that_the_predicate_allows():
    held = Counter()
    for shape in SHAPES:
        for text, move, verdict in trials(
            shape, 30 if shape in LOADS or "div" in shape or "rem" in shape else 4
        ):
            assert verdict.verdict != "refuted", f"{verdict}\n{move.destination}\n{text}"
            held[move.instruction.opcode] += verdict.verdict == "holds"
    allowed = {opcode for opcode, rule in table.RULES.items() if rule is not table._never}
    assert set(+held) == allowed | {"load"}


@settings(max_examples=12)
@given(interp.programs(proposals=True), st.sampled_from(list(MODELS)))
def test_no_witness_in_the_fuzzers_programs(program, model):
    for move, verdict in judged(program.module, model):
        assert verdict.verdict != "refuted", move.instruction


@pytest.mark.parametrize(
    ("opcode", "word"),
    [("sdiv", "sdiv"), ("urem", "urem <2"), ("call", "@across"), ("call", "@strict")],
)
def test_a_careless_rule_would_be_caught(monkeypatch, opcode, word):
    monkeypatch.setitem(table.RULES, opcode, table._always)
    shape = next(each for each in SHAPES if word in each)
    assert any(verdict.verdict == "refuted" for *_, verdict in trials(shape, 30))


def test_a_careless_load_would_be_caught(monkeypatch):
    monkeypatch.setattr(table.Aliasing, "may_write", lambda *_: False)
    found = (verdict for shape in LOADS for *_, verdict in trials(shape, 30))
    assert any(verdict.verdict == "refuted" for verdict in found)
