"""`llpoison models`."""

from __future__ import annotations

import sys

import click

from interp.cli import FOUND, UNDECIDED
from interp.cli.options import json_option, models_option
from interp.report.text import hang, json_line, table
from semantics.laws import LawVerdict, check_laws
from semantics.models import DEFAULT_MODEL, SWITCHES, Model

_MEANINGS = {
    "uninit": "What a never-written bit reads as. frozen: an arbitrary bit, fixed for that load. "
    "fixed: one that is chosen when the memory is allocated.",
    "load": "What a load does with poison bits. spread: one poisons the whole scalar. "
    "keep: they stay where they are. freeze: each becomes an arbitrary fixed bit.",
    "logic": "With bits, and, or, xor, shifts and casts follow poison bit by bit. Needs load=keep.",
    "store": "What storing a poison bit does. keep: memory holds it. ub: it is UB. "
    "undef: it is stored as undef.",
}


@click.command()
@models_option("all")
@json_option
def command(models: list[Model], as_json: bool) -> None:
    """List the models and their switches, and test each against the laws.

    Exit status: 1 if a law is broken, else 3 if one is not decided, else 0.
    """
    laws = [check_laws(model) for model in models]
    if as_json:
        for model, verdicts in zip(models, laws, strict=True):
            click.echo(json_line(_record(model, verdicts)))
    else:
        click.echo("\n".join([*_switch_lines(models), "", *_law_lines(models, laws)]))
    found = {each.verdict for verdicts in laws for each in verdicts}
    sys.exit(FOUND if "broken" in found else UNDECIDED if "unknown" in found else 0)


def _record(model: Model, verdicts: list[LawVerdict]) -> dict[str, object]:
    return {
        "model": model.name,
        **{key: getattr(model, key) for key in ("name", *SWITCHES, "idea")},
        "laws": {each.law: each.verdict for each in verdicts},
        "faults": [each.instance for each in verdicts if each.instance],
    }


def _switch_lines(models: list[Model]) -> list[str]:
    rows = [
        [
            each.name + " (default)" * (each is DEFAULT_MODEL),
            *(getattr(each, switch) for switch in SWITCHES),
            each.idea,
        ]
        for each in models
    ]
    return [
        table(rows, ["model", *SWITCHES, "idea"]),
        "",
        *(line for switch in SWITCHES for line in hang(f"{switch:8}", _MEANINGS[switch])),
        "",
        "Ask for another combination with -m uninit=undef,load=keep, or your own with "
        "-m FILE.py:NAME.",
    ]


def _law_lines(models: list[Model], laws: list[list[LawVerdict]]) -> list[str]:
    faults = [
        f"{model.name} {'breaks' if each.verdict == 'broken' else 'may break'} "
        f"{each.law}: {each.instance}"
        for model, verdicts in zip(models, laws, strict=True)
        for each in verdicts
        if each.verdict != "holds"
    ]
    return faults or [f"The laws hold: {', '.join(each.law for each in laws[0])}."]
