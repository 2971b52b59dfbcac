"""The laws of bytes <-> values, in every combination of the switches."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from interp.run.executions import Executions
from interp.run.notation.syntax import Pattern
from semantics.bytes import narrow_mask
from semantics.choices import Choices
from semantics.encoding import build, decode, encode, leaf_of
from semantics.layout import DataLayout
from semantics.models import SWITCHES, Model
from semantics.solver.pipeline import Budget
from semantics.terms import TRUE, const
from semantics.types import (
    DOUBLE,
    HALF,
    PTR,
    ArrayType,
    ByteType,
    IntType,
    StructType,
    VectorType,
)
from semantics.values import PROVENANCE_BITS, Bytes, Scalar, leaves

MODELS = st.sampled_from(
    [
        Model("any", uninit, load, logic)
        for uninit, load, logic in product(SWITCHES["uninit"], SWITCHES["load"], SWITCHES["logic"])
        if uninit != "fixed" and (logic == "value" or load == "keep")  # `_` has no bits here
    ]
)
LAYOUTS = st.sampled_from([DataLayout(text) for text in ("e", "E", "e-p:16:16", "E-p:32:32")])
INTEGERS = st.sampled_from([IntType(bits) for bits in (1, 7, 8, 16, 20, 32, 65)])
LANES = INTEGERS | st.sampled_from([HALF, DOUBLE, PTR, ByteType(8), ByteType(32)])
TYPES = st.recursive(
    LANES | st.builds(VectorType, st.integers(1, 3), LANES),
    lambda inner: (
        st.builds(ArrayType, st.integers(1, 2), inner)
        | st.builds(StructType, st.lists(inner, min_size=1, max_size=3).map(tuple), st.booleans())
    ),
    max_leaves=3,
)


def digit_strings(count, kinds="01pu_"):
    """Digits, the most significant first. Most bytes are of one kind throughout."""
    byte = st.text("01", min_size=8, max_size=8) | st.sampled_from([kind * 8 for kind in kinds])
    byte |= st.text(kinds, min_size=8, max_size=8)
    return st.lists(byte, min_size=count, max_size=count).map("".join)


def bytes_of(digits, choices):
    pattern = Pattern.of(digits)
    width = pattern.width
    bits = const(width, pattern.ones) | choices.undef(width) & pattern.undef
    return Bytes(bits, const(width, pattern.poison), const(width, pattern.unwritten))


def digits_of(value):
    everything = Executions(TRUE, Budget(work=10**7))
    return [everything.pattern(leaf).binary() for leaf in leaves(value)]


def origins(value):
    found = [leaf.provenance for leaf in leaves(value) if isinstance(leaf, Scalar)]
    return [provenance.value for provenance in found if provenance is not None]


@given(st.data(), TYPES, LAYOUTS, MODELS)
def test_a_stored_value_loads_back(data, type, layout, model):
    choices = Choices()

    def leaf(lane):
        width = layout.bits(lane)
        kinds = "01" if model.load == "freeze" else "01up" if model.load == "keep" else "01u"
        stored = bytes_of(data.draw(st.text(kinds, min_size=width, max_size=width)), choices)
        if lane is PTR:
            provenance = const(PROVENANCE_BITS, data.draw(st.integers(0, 600)))
            return Scalar(stored.bits, narrow_mask(stored.poison), provenance)
        if model.load != "freeze" and data.draw(st.integers(0, 4)) == 4:
            return leaf_of(lane, stored.bits, TRUE)
        return (
            stored
            if isinstance(lane, ByteType)
            else leaf_of(lane, stored.bits, narrow_mask(stored.poison))
        )

    value = build(type, leaf)
    stored = encode(value, type, layout, choices)
    assert stored.bits.width == 8 * layout.store_size(type)
    loaded = decode(stored, type, layout, model, choices)
    assert digits_of(loaded) == digits_of(value)
    assert origins(loaded) == origins(value)


@given(st.integers(1, 9).flatmap(digit_strings), LAYOUTS, MODELS)
def test_the_byte_type_copies_memory_unchanged(digits, layout, model):
    choices, type = Choices(), ByteType(len(digits))
    loaded = decode(bytes_of(digits, choices), type, layout, model, choices)
    assert digits_of(encode(loaded, type, layout, choices)) == [digits]


@given(st.integers(1, 4).flatmap(digit_strings), MODELS)
def test_a_load_does_what_the_switches_say(digits, model):
    expected = digits.replace("_", {"undef": "u", "poison": "p", "frozen": "?"}[model.uninit])
    if model.load == "freeze":
        expected = expected.replace("p", "?").replace("u", "?")
    elif model.load == "spread" and "p" in expected:
        expected = "p" * len(digits)
    choices = Choices()
    loaded = decode(bytes_of(digits, choices), IntType(len(digits)), DataLayout(), model, choices)
    assert digits_of(loaded) == [expected]


# What each bit may become without being any less defined.
REFINEMENTS = {"0": "0", "1": "1", "?": "?01", "u": "u?01", "_": "_01", "p": "p_u?01"}


@settings(max_examples=200)
@given(st.data(), TYPES, LAYOUTS, MODELS)
def test_more_defined_bytes_give_a_more_defined_value(data, type, layout, model):
    before = data.draw(digit_strings(layout.store_size(type)))
    random = data.draw(st.randoms(use_true_random=True))
    # Never-written padding counts as zero under uninit=frozen, so there it stands for 0 alone.
    allowed = REFINEMENTS | ({"_": "_0"} if model.uninit == "frozen" else {})
    after = "".join(random.choice(allowed[bit].replace("?", "")) for bit in before)
    choices = Choices()
    loose, firm = (
        "".join(digits_of(decode(bytes_of(each, choices), type, layout, model, choices)))
        for each in (before, after)
    )
    assert all(new in REFINEMENTS[old] for old, new in zip(loose, firm, strict=True))


@given(st.permutations(range(8)), MODELS)
def test_only_a_whole_pointer_in_order_has_provenance(order, model):
    choices, layout = Choices(), DataLayout()
    stored = encode(
        Scalar(const(64, 0), provenance=const(PROVENANCE_BITS, 5)), PTR, layout, choices
    )
    stored.fragments = tuple(stored.fragments[at] for at in order)
    is_whole = list(order) == sorted(order)
    assert origins(decode(stored, PTR, layout, model, choices)) == [5 * is_whole]
