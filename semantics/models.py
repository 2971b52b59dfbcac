"""The load models: three switches, and the six settings of them that have names."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from semantics.errors import InputError

SWITCHES = {
    "uninit": ("undef", "poison", "frozen"),
    "load": ("spread", "keep", "freeze"),
    "logic": ("value", "bits"),
}


@dataclass(frozen=True, slots=True)
class Model:
    """What a never-written bit reads as, what a load does with poison, and what logic does."""

    name: str = field(compare=False)
    uninit: str = "undef"
    load: str = "spread"
    logic: str = "value"
    idea: str = field(default="", compare=False)

    @property
    def has_partial_poison(self) -> bool:
        """Whether some bits of an ordinary value can be poison while others are not."""
        return self.load == "keep"


MODELS = {
    model.name: model
    for model in (
        Model("llvm", "undef", "spread", "value", "LangRef today"),
        Model("poison-on-uninit", "poison", "spread", "value", "the long-term plan, and Alive2"),
        Model("freeze-poison", "frozen", "spread", "value", "freeze what was never written"),
        Model("bitwise-poison", "poison", "keep", "value", "loads keep poison bit by bit"),
        Model("freezing-load", "poison", "freeze", "value", "every load freezes"),
        Model("bitwise-logic", "poison", "keep", "bits", "logic keeps poison bit by bit too"),
    )
}
DEFAULT_MODEL = MODELS["llvm"]


def parse_model(text: str | Model) -> Model:
    """A model by name, or by switches as in `uninit=undef,load=keep`."""
    if isinstance(text, Model):
        return text
    if text in MODELS:
        return MODELS[text]
    if "=" not in text:
        raise InputError(
            f"unknown model {text!r}: use one of {', '.join(MODELS)}, "
            "or switches as in uninit=undef,load=keep"
        )
    chosen: dict[str, str] = {}
    for setting in text.split(","):
        switch, _, value = (part.strip() for part in setting.partition("="))
        if switch not in SWITCHES:
            raise InputError(f"unknown switch {switch!r}: use {', '.join(SWITCHES)}")
        if value not in SWITCHES[switch]:
            raise InputError(f"{switch} is one of {', '.join(SWITCHES[switch])}, not {value!r}")
        if chosen.setdefault(switch, value) != value:
            raise InputError(f"{switch} is set twice in {text!r}")
    model = Model(",".join(f"{switch}={value}" for switch, value in chosen.items()), **chosen)
    if model.logic == "bits" and model.load != "keep":
        raise InputError("logic=bits needs load=keep")
    return model


def parse_models(texts: Iterable[str | Model]) -> list[Model]:
    """Models in the order given, where `all` stands for the six named ones."""
    groups = (MODELS.values() if text == "all" else [parse_model(text)] for text in texts)
    return list({model.name: model for group in groups for model in group}.values())
