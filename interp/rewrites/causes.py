"""Naming the cause of a refutation, where it is one of the transformations under study."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from interp.check import CheckOptions, Counterexample, Pair, Verdict, check_pair
from interp.check.jobs.deciding import Checked
from interp.check.jobs.gathering import instruction_texts
from interp.ir import Function, Keyword, Module, Number, copy_function
from interp.ir.verifier import verify_function
from interp.rewrites.catalogue import BUILT_IN
from interp.rewrites.editing import Editor, Rewrite, is_plain, result, substitute
from semantics.errors import InputError, LimitReached, Undecided, Unsupported
from semantics.models import Model
from semantics.types import I1, IntType

# Those that LLVM's passes make today, the more particular first.
_MADE_BY_LLVM = (
    "memcpy-to-integer",
    "speculate-store",
    "promote-integer",
    "remove-store-undef",
    "fresh-load-to-undef",
    "drop-uninit-phi-arm",
    "remove-load-store",
    "forward-store",
    "merge-equal-loads",
    "duplicate-load",
    "widen-load",
)
_TRUE = Number(I1, 1)
_SECONDS = 2.0  # for one check on one input
KNOWN_CAUSES = {name: each for name in _MADE_BY_LLVM for each in BUILT_IN if each.name == name}


LOST_PROVENANCE, ROUND_TRIP, NSZ_RESULT = "lost-provenance", "pointer-round-trip", "nsz-result"
EQUAL_TO_NULL, LOST_EXPOSURE = "equal-to-null", "lost-exposure"
SUMMARIES = {name: each.summary for name, each in KNOWN_CAUSES.items()} | {
    LOST_PROVENANCE: "A pointer is copied as an integer, which does not carry its provenance.",
    ROUND_TRIP: "`inttoptr (ptrtoint %p)` becomes `%p`, which may not reach the same objects.",
    EQUAL_TO_NULL: "A pointer that equals null is replaced by null, which has no provenance.",
    LOST_EXPOSURE: "An unused `ptrtoint` is deleted, and no longer exposes its pointer.",
    NSZ_RESULT: "`nsz` is taken to free the sign of a zero result too, as LangRef 22 has it.",
}


def with_cause(checked: Checked, model: Model) -> Checked:
    asked = checked.pair, model, checked.options, checked.verdict
    cause = known_cause(*asked) or LOST_PROVENANCE * _only_loses_provenance(*asked)
    cause = cause or _first_cause(_NO_ROWS, *asked)
    return replace(checked, verdict=replace(checked.verdict, cause=cause))


def _fold_round_trips(function: Function, module: Module) -> None:
    editor = Editor(function, module)
    for cast in editor.all("inttoptr"):
        inner = editor.definition(cast.operands[0])
        if inner is None or inner.opcode != "ptrtoint" or inner.operands[0].type is not cast.type:
            continue
        if editor.layout.bits(inner.type) >= editor.layout.bits(cast.type):
            editor.replace(cast, inner.operands[0])


def _free_zeros(function: Function, module: Module) -> None:
    editor = Editor(function, module)
    for each in [each for each in editor.homes if "nsz" in each.flags]:
        if each.opcode not in ("fcmp", "phi", "select"):
            users = editor.users(old := result(each))
            new = editor.emit(editor.following(each), "zero", "select", old.type, _TRUE, old, old)
            editor.definitions[new.name].flags = frozenset({"nsz"})
            for user in users:
                substitute(user, old, new)


def _replace_with_null(function: Function, module: Module) -> None:
    editor = Editor(function, module)
    tests = (each.operands for each in editor.all("icmp"))
    pairs = (pair for operands in tests for pair in (operands, operands[::-1]))
    for old, null in dict.fromkeys((a, b) for a, b in pairs if b == Keyword(a.type, "null")):
        for user in dict.fromkeys(editor.users(old)):
            if user.opcode not in ("icmp", "phi"):
                is_null = editor.emit(user, "is.null", "icmp", I1, old, null)
                editor.definitions[is_null.name].predicate = "eq"
                new = editor.emit(user, "or.null", "select", old.type, is_null, null, old)
                substitute(user, old, new)


def _delete_unused_casts(function: Function, module: Module) -> None:
    editor = Editor(function, module)
    for cast in editor.all("ptrtoint"):
        if not editor.users(result(cast)):
            editor.remove(cast)


_NO_ROWS: dict[str, Rewrite] = {
    ROUND_TRIP: _fold_round_trips,
    NSZ_RESULT: _free_zeros,
    EQUAL_TO_NULL: _replace_with_null,
    LOST_EXPOSURE: _delete_unused_casts,
}


def _only_loses_provenance(
    pair: Pair, model: Model, options: CheckOptions, verdict: Verdict
) -> bool:
    """Whether the counterexample is none once integers in memory may reach any allocation."""
    accesses = any(each.opcode in ("load", "store") for each in pair.target.instructions())
    if not accesses or verdict.counterexample is None or options.settings.provenance != "strict":
        return False
    options = replace(options, settings=replace(options.settings, provenance="wildcard"))
    editor = Editor(copy_function(pair.target), pair.target_module)
    for cast in editor.all("inttoptr"):
        load = editor.definition(cast.operands[0])
        if load and is_plain(load, "load") and load.type is IntType(editor.layout.bits(cast.type)):
            pointer = editor.load(load, "whole", cast.type, load.operands[0], load.align or 1)
            editor.replace(cast, pointer)
    functions = pair.target_module.functions | {pair.target.name: editor.function}
    module = replace(pair.target_module, functions=functions)
    pair = replace(pair, target_module=module, target=editor.function)
    with suppress(InputError, LimitReached, Undecided, Unsupported):
        return check_pair(pair, model, on_input(options, verdict.counterexample)).verdict == "holds"
    return False


def on_input(options: CheckOptions, example: Counterexample) -> CheckOptions:
    """For a quick check on the input of this counterexample alone."""
    timeout = options.timeout and _SECONDS
    if options.arguments is not None:  # The example does not repeat them.
        return replace(options, timeout=timeout, explain=False)
    arguments = tuple(text for _, text in example.arguments)
    return replace(
        options, arguments=arguments, memory=example.memory, timeout=timeout, explain=False
    )


def known_cause(pair: Pair, model: Model, options: CheckOptions, verdict: Verdict) -> str:
    """The transformation that accounts for all that goes wrong on the counterexample, if one does.

    Applied to the source it must fail there in the same way, and the target must refine its result.
    """
    rewrites = {name: each.rewrite for name, each in KNOWN_CAUSES.items()}
    return _first_cause(rewrites, pair, model, options, verdict)


def _first_cause(
    rewrites: dict[str, Rewrite], pair: Pair, model: Model, options: CheckOptions, verdict: Verdict
) -> str:
    if (example := verdict.counterexample) is None:
        return ""
    options = on_input(options, example)
    for name, rewrite in rewrites.items():
        with suppress(InputError, LimitReached, Undecided, Unsupported):
            if (first := _applied(pair, rewrite)) is None:
                continue
            alone = check_pair(first, model, options).counterexample
            rest = replace(pair, source_module=first.target_module, source=first.target)
            is_alike = alone is not None and alone.kind == example.kind
            if is_alike and check_pair(rest, model, options).verdict == "holds":
                return name
    return ""


def _applied(pair: Pair, rewrite: Rewrite) -> Pair | None:
    """The source against what the transformation makes of it, if that is something else."""
    function, old = copy_function(pair.source), pair.source_module
    module = replace(old, functions=old.functions | {function.name: function})
    rewrite(function, module)
    if instruction_texts(function) == instruction_texts(pair.source):
        return None
    verify_function(function, module)
    return Pair(pair.name, old, pair.source, module, function)
