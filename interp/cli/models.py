"""`llpoison models`."""

from __future__ import annotations

from dataclasses import asdict

import click

from interp.cli.options import json_option
from interp.report.text import hang, json_line, table
from semantics.models import DEFAULT_MODEL, MODELS, SWITCHES

_MEANINGS = {
    "uninit": "What a never-written bit reads as. frozen: an arbitrary bit, fixed for that load.",
    "load": "What a load does with poison bits. spread: one poisons the whole scalar. "
    "keep: they stay where they are. freeze: each becomes an arbitrary fixed bit.",
    "logic": "With bits, and, or, xor, shifts and casts follow poison bit by bit. Needs load=keep.",
}


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the load models and their switches."""
    if as_json:
        for model in MODELS.values():
            click.echo(json_line({"model": model.name, **asdict(model)}))
        return
    rows = [
        [
            name + " (default)" * (each is DEFAULT_MODEL),
            each.uninit,
            each.load,
            each.logic,
            each.idea,
        ]
        for name, each in MODELS.items()
    ]
    click.echo(table(rows, ["model", *SWITCHES, "idea"]) + "\n")
    for switch in SWITCHES:
        click.echo("\n".join(hang(f"{switch:8}", _MEANINGS[switch])))
    click.echo("\nAny other combination can be asked for, as in -m uninit=undef,load=keep.")
