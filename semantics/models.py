"""The models: four switches, and the nine settings of them that have names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from semantics.custom_model import CustomModel, Hooks, ModelError, is_custom_model, read_hooks
from semantics.errors import InputError

SWITCHES = {
    "uninit": ("undef", "poison", "frozen", "fixed"),
    "load": ("spread", "keep", "freeze"),
    "logic": ("value", "bits"),
    "store": ("keep", "ub", "undef"),
}
CUSTOM = "custom"  # `uninit`, where a user's model says what never-written bits read as


@dataclass(frozen=True, slots=True)
class Model:
    """What a never-written bit reads as, and what loads, logic and stores do with poison."""

    name: str = field(compare=False)
    uninit: str = "undef"
    load: str = "spread"
    logic: str = "value"
    idea: str = field(default="", compare=False)
    store: str = "keep"
    hooks: Hooks | None = None

    def __post_init__(self) -> None:
        for switch, values in SWITCHES.items():
            value = getattr(self, switch)
            if value not in values and not (self.hooks and (switch, value) == ("uninit", CUSTOM)):
                raise InputError(f"{switch} is one of {', '.join(values)}, not {value!r}")
        if self.logic == "bits" and self.load != "keep":
            raise InputError("logic=bits needs load=keep")

    @property
    def has_partial_poison(self) -> bool:
        """Whether some bits of an ordinary value can be poison while others are not."""
        return self.load == "keep"

    @property
    def fills_new_memory(self) -> bool:
        """Whether the data bits of a never-written byte count, and so have to be chosen."""
        return self.uninit == "fixed"

    @property
    def changes_stores(self) -> bool:
        return self.store != "keep" or self.hooks is not None and self.hooks.overrides("store")

    @property
    def stored_value_may_be_ub(self) -> bool:
        return self.store == "ub" or self.hooks is not None and self.hooks.overrides("store")

    @property
    def class_like_uninit(self) -> str | None:
        """The class of input whose bytes behave just as never-written ones do, if there is one."""
        is_plain = self.store == "keep" and self.hooks is None
        return self.uninit if is_plain and self.uninit in ("undef", "poison") else None


@dataclass(frozen=True, slots=True)
class AllowedInputs:
    """What the caller can supply under every one of some models."""

    partial_poison: bool
    poison_in_memory: bool
    never_written: bool  # whether that is any different from a value

    @staticmethod
    def under(*models: Model) -> AllowedInputs:
        return AllowedInputs(
            all(each.has_partial_poison for each in models),
            all(each.store == "keep" for each in models),
            not all(each.fills_new_memory for each in models),
        )


ModelLike: TypeAlias = str | Model | type[CustomModel]

_OF_THE_REVIEW = (
    Model("llvm", "undef", "spread", "value", "LangRef today"),
    Model("poison-on-uninit", "poison", "spread", "value", "the long-term plan, and Alive2"),
    Model("freeze-poison", "frozen", "spread", "value", "freeze what was never written"),
    Model("bitwise-poison", "poison", "keep", "value", "loads keep poison bit by bit"),
    Model("freezing-load", "poison", "freeze", "value", "every load freezes"),
    Model("bitwise-logic", "poison", "keep", "bits", "logic keeps poison bit by bit too"),
)
MODELS = {
    model.name: model
    for model in (
        *_OF_THE_REVIEW,
        Model("poison-store-ub", store="ub", idea="storing poison is UB"),
        Model("poison-store-undef", store="undef", idea="memory cannot contain poison"),
        Model("stable-uninit", "fixed", idea="new memory holds fixed bits"),
    )
}
DEFAULT_MODEL = MODELS["llvm"]
DEFAULT_COLUMNS = tuple(model.name for model in _OF_THE_REVIEW)  # of `compare` and `matrix`

_IN_FILE = re.compile(r"(.+\.py)(?::(.*))?", re.DOTALL)


class _CustomName(str):
    """Results and plans hold only a model's name, so this one takes its code along to workers."""

    hooks: Hooks


def parse_model(text: ModelLike) -> Model:
    """A model by name, by switches as in `uninit=undef,load=keep`, or as `FILE.py:NAME`."""
    if isinstance(text, Model):
        return text
    if isinstance(text, _CustomName):
        return _custom(text.hooks)
    if not isinstance(text, str):
        if not is_custom_model(text):
            raise InputError(f"a model is a name or a subclass of CustomModel, not {text!r}")
        return _custom(Hooks(text))
    if found := _IN_FILE.fullmatch(text):
        if not found[2]:
            raise InputError(f"name the class too, as in {found[1]}:MyModel")
        return _custom(read_hooks(found[1], found[2]))
    return _built_in(text)


def parse_models(texts: Iterable[ModelLike]) -> list[Model]:
    """Models in the order given, where `all` stands for the nine named ones."""
    groups = (MODELS.values() if text == "all" else [parse_model(text)] for text in texts)
    return list({model.name: model for group in groups for model in group}.values())


def _built_in(text: str) -> Model:
    if text in MODELS:
        return MODELS[text]
    if "=" not in text:
        raise InputError(
            f"unknown model {text!r}: use one of {', '.join(MODELS)}, "
            "switches as in uninit=undef,load=keep, or FILE.py:NAME"
        )
    chosen: dict[str, Any] = {}
    for setting in text.split(","):
        switch, _, value = (part.strip() for part in setting.partition("="))
        if switch not in SWITCHES:
            raise InputError(f"unknown switch {switch!r}: use {', '.join(SWITCHES)}")
        if chosen.setdefault(switch, value) != value:
            raise InputError(f"{switch} is set twice in {text!r}")
    return Model(",".join(f"{switch}={value}" for switch, value in chosen.items()), **chosen)


def _custom(hooks: Hooks) -> Model:
    try:
        base = _built_in(str(hooks.cls.base))
    except InputError as error:
        raise ModelError(f"{hooks.name}: in its base, {error}") from None
    name = _CustomName(hooks.name)
    name.hooks = hooks
    uninit = CUSTOM if hooks.overrides("never_written") else base.uninit
    idea = (hooks.cls.__doc__ or "").strip().partition("\n")[0]
    return replace(base, name=name, uninit=uninit, idea=idea, hooks=hooks)
