"""Deciding a pair with scalable vectors, once for each value of `vscale`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from interp.analysis.code import reachable_functions
from interp.analysis.lanewise import is_lanewise
from interp.check.verdict import CheckOptions, Pair, Verdict
from interp.ir.vscale import uses_vscale, vscale_range, with_vscale

_DOUBLINGS = 2  # of the least `vscale`, where nothing bounds it
_MOST_DOUBLINGS = 10
_GROWTH = 2  # how many times longer the next `vscale` takes, at least


def is_scalable(pair: Pair) -> bool:
    sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
    return not pair.source_module.vscale and any(
        uses_vscale(reachable_functions(*side)) for side in sides
    )


def for_each_vscale(
    pair: Pair, options: CheckOptions, check: Callable[[Pair, CheckOptions], Verdict]
) -> Verdict:
    """From the least up. Where the budget ends first, the verdict holds within a bound."""
    low, high = vscale_range(pair.source)
    doublings = _DOUBLINGS if high is None else min((high // low).bit_length() - 1, _MOST_DOUBLINGS)
    given = options.settings.vscale
    scales = [given] if given else [low << step for step in range(max(doublings, 0) + 1)]
    held: list[Verdict] = []
    seconds = 0.0
    for vscale in scales:
        timeout = options.timeout and options.timeout - seconds
        if held and timeout is not None and timeout <= _GROWTH * held[-1].seconds:
            break
        work = options.work and max(options.work // len(scales), 1)
        found = check(_instance(pair, vscale), replace(options, timeout=timeout, work=work))
        seconds += found.seconds
        if found.counterexample is not None:
            replay = (*found.counterexample.replay_options, "--vscale", str(vscale))
            headline = f"{found.counterexample.headline}, when vscale is {vscale}"
            shown = replace(found.counterexample, replay_options=replay, headline=headline)
            return replace(found, counterexample=shown, seconds=seconds)
        if found.verdict != "holds":
            if held and found.verdict == "unknown":
                break
            return replace(found, seconds=seconds)
        held.append(found)
    least, most = vscale_range(pair.target)
    if least > low or most is not None and (high is None or most < high):
        reason = "the target narrows vscale_range"
        return replace(held[0], verdict="unknown", complete=False, bounds=(), reason=reason)
    bounds = [*dict.fromkeys(bound for each in held for bound in each.bounds)]
    reached = scales[len(held) - 1]
    if given and (low, high) != (given, given):
        bounds.append(f"vscale is {given}")
    elif reached != high and not (
        reached > 1 and all(map(is_lanewise, (pair.source, pair.target)))
    ):
        bounds.append(f"vscale is at most {reached}")
    return replace(held[-1], complete=not bounds, bounds=tuple(bounds), seconds=seconds)


def _instance(pair: Pair, vscale: int) -> Pair:
    before, after = pair.source_module, pair.target_module
    ours, theirs = reachable_functions(before, pair.source), reachable_functions(after, pair.target)
    if before is after:
        before = after = with_vscale(before, (*ours, *theirs), vscale)
    else:
        before, after = with_vscale(before, ours, vscale), with_vscale(after, theirs, vscale)
    source, target = before.functions[pair.source.name], after.functions[pair.target.name]
    return replace(pair, source_module=before, source=source, target_module=after, target=target)
