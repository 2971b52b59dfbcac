"""The transformations under study, as functions from IR to IR."""

from interp.rewrites.catalogue import BUILT_IN, Transformation
from interp.rewrites.editing import Rewrite

__all__ = ["BUILT_IN", "Rewrite", "Transformation"]
