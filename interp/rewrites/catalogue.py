"""The built-in transformations, in the order and the groups of the matrix."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from interp.check.verdict import Pair
from interp.ir import parse_module, print_module
from interp.rewrites import bits, copies, examples, flattening, forwarding, widening
from interp.rewrites.copies import byte_type, byte_vector, integer
from interp.rewrites.editing import Rewrite
from interp.rewrites.pairing import join, pair_in, rewritten
from interp.rewrites.promotion import Form, promote


@dataclass(frozen=True, slots=True)
class Transformation:
    name: str
    group: str
    summary: str
    rewrite: Rewrite
    example: str  # IR that defines `@src`

    def text(self) -> str:
        """A file with the example as `@src`, and what the rewrite makes of it as `@tgt`."""
        source = parse_module(self.example)
        return f"; {self.summary}\n\n{print_module(join(source, rewritten(source, self.rewrite)))}"

    def pair(self) -> Pair:
        """Its lines are those of `text`, in a file named after the transformation."""
        return pair_in(parse_module(self.text(), f"{self.name}.ll"), self.name)


_GROUPS: dict[str, list[tuple[str, str, Rewrite, str]]] = {
    "memcpy": [
        (
            "memcpy-to-integer",
            "A small memcpy becomes an integer load and store.",
            partial(copies.fold_copies, carrier=integer),
            examples.COPY,
        ),
        (
            "memcpy-to-byte-vector",
            "A small memcpy becomes an <N x i8> load and store.",
            partial(copies.fold_copies, carrier=byte_vector),
            examples.COPY,
        ),
        (
            "memcpy-to-byte-type",
            "A small memcpy becomes a bN load and store.",
            partial(copies.fold_copies, carrier=byte_type),
            examples.COPY,
        ),
    ],
    "inserted loads and stores": [
        (
            "insert-load-store",
            "A load, and a store of the same value back, are inserted.",
            copies.insert_load_store,
            examples.NOTHING,
        ),
        (
            "speculate-store",
            "A conditional store becomes a load, a select and a store.",
            flattening.speculate_stores,
            examples.GUARDED_STORE,
        ),
        (
            "promote-integer",
            "A loop keeps a place in an integer, and stores it once at the end.",
            partial(promote, form=Form()),
            examples.STORE_IN_LOOP,
        ),
        (
            "promote-freeze-after-load",
            "A loop keeps a place in an integer that is frozen after the first load.",
            partial(promote, form=Form(freezes_after=True)),
            examples.STORE_IN_LOOP,
        ),
        (
            "promote-freezing-load",
            "A loop keeps a place in an integer that is loaded with !freeze_bits.",
            partial(promote, form=Form(annotations=("freeze_bits",))),
            examples.STORE_IN_LOOP,
        ),
        (
            "promote-byte-vector",
            "A loop keeps a place in an <N x i8>, and stores it once at the end.",
            partial(promote, form=Form(byte_vector)),
            examples.STORE_IN_LOOP,
        ),
        (
            "promote-byte-type",
            "A loop keeps a place in a bN, and stores it once at the end.",
            partial(promote, form=Form(byte_type)),
            examples.STORE_IN_LOOP,
        ),
    ],
    "forwarding": [
        (
            "forward-store",
            "A stored value is forwarded to the load after it.",
            partial(forwarding.forward_stores, frozen=False),
            examples.STORE_LOAD,
        ),
        (
            "forward-store-frozen",
            "A stored value is forwarded to the load after it, through a freeze.",
            partial(forwarding.forward_stores, frozen=True),
            examples.STORE_LOAD,
        ),
        (
            "remove-load-store",
            "A load, and a store of the same value back, are removed.",
            copies.remove_load_store,
            examples.LOAD_STORE,
        ),
        (
            "remove-store-undef",
            "A store of undef is deleted.",
            copies.remove_store_undef,
            examples.STORE_UNDEF,
        ),
    ],
    "duplication": [
        (
            "duplicate-load",
            "One load with two uses becomes two loads.",
            forwarding.duplicate_loads,
            examples.TWO_USES,
        ),
        (
            "merge-equal-loads",
            "Two loads of one place become one.",
            forwarding.merge_loads,
            examples.TWO_LOADS,
        ),
    ],
    "fresh memory": [
        (
            "fresh-load-to-undef",
            "A load of a fresh alloca folds to undef.",
            partial(forwarding.fold_fresh_loads, word="undef"),
            examples.FRESH_LOAD,
        ),
        (
            "fresh-load-to-poison",
            "A load of a fresh alloca folds to poison.",
            partial(forwarding.fold_fresh_loads, word="poison"),
            examples.FRESH_LOAD,
        ),
        (
            "fresh-load-to-frozen",
            "A load of a fresh alloca folds to freeze poison.",
            partial(forwarding.fold_fresh_loads, word="poison", frozen=True),
            examples.FRESH_LOAD,
        ),
        (
            "drop-uninit-phi-arm",
            "A variable assigned on one path only folds to the assigned value.",
            forwarding.drop_uninit_arms,
            examples.HALF_ASSIGNED,
        ),
    ],
    "widening": [
        (
            "widen-load",
            "A load is widened and truncated.",
            partial(widening.widen_loads, frozen=False),
            examples.NARROW_LOAD,
        ),
        (
            "widen-load-frozen",
            "A load is widened, frozen and truncated.",
            partial(widening.widen_loads, frozen=True),
            examples.NARROW_LOAD,
        ),
    ],
    "frozen loads": [
        (
            "vector-idiom-to-freeze-after-load",
            "bitcast(freeze(load <N x i8>)) becomes freeze(load iN).",
            partial(widening.fold_vector_idiom, carrier=integer),
            examples.VECTOR_IDIOM,
        ),
        (
            "vector-idiom-to-byte-type",
            "bitcast(freeze(load <N x i8>)) becomes bitcast(freeze(load bN)).",
            partial(widening.fold_vector_idiom, carrier=byte_type),
            examples.VECTOR_IDIOM,
        ),
    ],
    "hoisting !noundef": [
        (
            "hoist-load-keep-noundef",
            "A guarded load is hoisted and keeps !noundef.",
            partial(flattening.hoist_loads, noundef="noundef"),
            examples.GUARDED_LOAD,
        ),
        (
            "hoist-load-drop-noundef",
            "A guarded load is hoisted and loses !noundef.",
            partial(flattening.hoist_loads, noundef=None),
            examples.GUARDED_LOAD,
        ),
        (
            "hoist-load-uninit-is-poison",
            "A guarded load is hoisted and trades !noundef for !uninit_is_poison.",
            partial(flattening.hoist_loads, noundef="uninit_is_poison"),
            examples.GUARDED_LOAD,
        ),
    ],
    "bit-fields": [
        (
            "lower-bit-field",
            "A value is written to a bit-field of a fresh struct and read back, as by clang.",
            partial(bits.lower_bit_fields, frozen=False),
            examples.FIVE,
        ),
        (
            "lower-bit-field-frozen",
            "The same lowering of a bit-field, with the old word frozen.",
            partial(bits.lower_bit_fields, frozen=True),
            examples.FIVE,
        ),
    ],
    "logic against arithmetic": [
        (
            "mask-to-remainder",
            "and with 2^k - 1 becomes urem by 2^k.",
            bits.mask_to_remainder,
            examples.MASK,
        ),
        (
            "shift-to-multiply",
            "shl by k becomes mul by 2^k.",
            bits.shift_to_multiply,
            examples.SHIFT,
        ),
    ],
}

BUILT_IN = [
    Transformation(name, group, summary, rewrite, example)
    for group, rows in _GROUPS.items()
    for name, summary, rewrite, example in rows
]
