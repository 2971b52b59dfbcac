"""All that a model of the user's own needs, under names that stay."""

from semantics.context import Chooser, StoreContext
from semantics.custom_model import CustomModel
from semantics.laws import LawVerdict
from semantics.laws import check_laws as _check_laws
from semantics.models import ModelLike, parse_model
from semantics.terms import FALSE, TRUE, Term, concat, const, ite
from semantics.values import Bytes, Scalar

__all__ = [
    "FALSE",
    "TRUE",
    "Bytes",
    "Chooser",
    "CustomModel",
    "LawVerdict",
    "Scalar",
    "StoreContext",
    "Term",
    "check_laws",
    "concat",
    "const",
    "ite",
]


def check_laws(model: ModelLike) -> list[LawVerdict]:
    """Whether the model keeps the round trip of defined values, and loads and stores monotonic."""
    return _check_laws(parse_model(model))
