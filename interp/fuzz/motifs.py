"""The shapes that programs are made of. Each adds a few instructions to a function."""

from __future__ import annotations

from collections.abc import Callable

from interp.fuzz.builder import ANYWHERE, INTEGERS, SIZES, Address, ProgramBuilder, Value

# Type, size, and the type and offset of each field.
_PADDED = (
    ("{ i8, i16 }", 4, (("i8", 0), ("i16", 2))),
    ("{ i16, i8 }", 4, (("i16", 0), ("i8", 2))),
    ("{ i8, i32 }", 8, (("i8", 0), ("i32", 4))),
    ("{ i32, i8, i8 }", 8, (("i32", 0), ("i8", 4), ("i8", 5))),
)
_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("", " nsw", " nuw", " nuw nsw")),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), ("", " exact")),
    **dict.fromkeys(("and", "xor", "urem"), ("",)),
    "or": ("", " disjoint"),
}
_CALLERS = ("plain", "plain", "plain", "known", "global")


def _disturb(b: ProgramBuilder, near: Address) -> None:
    """Now and then an access in between, so that a rewrite's side conditions are tried."""
    if b.rng.chance(14):
        region = near.region if b.rng.chance(30) else b.region(1)
        type = b.integer_type(min(region.size, 2))
        address = b.within(region, SIZES[type])
        if b.rng.chance(30):
            b.load(type, address)
        else:
            b.store(b.value(type), address)


def _write_part(b: ProgramBuilder, address: Address, size: int) -> None:
    type = b.integer_type(size)
    offset = b.rng.pick(range(0, size - SIZES[type] + 1, SIZES[type]))
    b.store(b.value(type), b.at(address.region, address.offset + offset))


def _source(b: ProgramBuilder, size: int, kinds: tuple[str, ...] = ANYWHERE) -> Address:
    """Somewhere worth reading: the caller's memory, or a partly written slot."""
    address = b.address(size, kinds)
    if address.region.kind == "stack" or b.rng.chance(10):
        _write_part(b, address, size)
    return address


def _binary(b: ProgramBuilder, opcode: str, left: Value, right: Value | int) -> Value:
    other = right if isinstance(right, Value) else Value(left.type, str(right))
    flags = b.rng.pick(_FLAGS[opcode]) if b.rng.chance(40) else ""
    return b.emit(left.type, f"{opcode}{flags} {left}, {other.text}", left, other)


def _operand(b: ProgramBuilder, type: str) -> Value:
    return b.load(type, _source(b, SIZES[type])) if b.rng.chance(30) else b.variable(type)


def _guard(b: ProgramBuilder, body: Callable[[], object], test: Value | None = None) -> None:
    test = test or b.condition()
    head, arm, join = b.block, b.name("then"), b.name("join")
    first, second = (join, arm) if b.rng.chance(25) else (arm, join)
    b.line(f"br {test}, label %{first}, label %{second}")
    made = b.nested(arm, body)
    b.line(f"br label %{join}")
    last = b.block
    b.label(join)
    if made is not None:
        other = b.argument(made.type, False) if b.rng.chance(30) else b.constant(made.type)
        b.emit(made.type, f"phi {made.type} [ {made.text}, %{last} ], [ {other.text}, %{head} ]")


def _loop(b: ProgramBuilder, body: Callable[[Value], object]) -> None:
    """Two or three rounds, or one or two as an argument says."""
    rounds = Value("i8", b.rng.pick(("2", "2", "2", "2", "3")))
    if b.rng.chance(15):
        longer = b.argument("i1", is_defined=True)
        rounds = b.emit("i8", f"select {longer}, i8 2, i8 1")
        b.use(rounds)
    head, loop, latch, done = b.block, b.name("loop"), b.name("latch"), b.name("done")
    following = f"%{b.name('next')}"
    b.line(f"br label %{loop}")
    b.label(loop)
    counter = b.emit("i8", f"phi i8 [ 0, %{head} ], [ {following}, %{latch} ]", is_defined=True)
    b.use(counter)
    body(counter)
    b.line(f"br label %{latch}")
    b.label(latch)
    b.line(f"{following} = add nuw {counter}, 1")
    again = b.emit("i1", f"icmp ult i8 {following}, {rounds.text}")
    b.use(again)
    b.line(f"br {again}, label %{loop}, label %{done}")
    b.label(done)


def copy(b: ProgramBuilder) -> None:
    size = b.rng.pick((3, 6, 12, 16) if b.rng.chance(5) else (4, 2, 8, 4, 8, 1))
    source = _source(b, size)
    b.copy(b.within(b.region(size, new=not b.rng.chance(15)), size), source, size)


def copy_chain(b: ProgramBuilder) -> None:
    size = b.rng.pick((4, 8, 16, 6))
    source, middle = _source(b, size), b.at(b.region(size, ("stack",), new=True), 0)
    b.copy(middle, source, size)
    _disturb(b, source)
    b.copy(b.at(b.region(size, _CALLERS, new=True), 0), middle, size)


def padded_struct(b: ProgramBuilder) -> None:
    type, size, fields = b.rng.pick(_PADDED)
    slot = b.slot(type, size)
    for index, (field, offset) in enumerate(fields):
        if not b.rng.chance(20):
            pointer = f"%{b.name('a')}" if index else slot.pointer
            if index:
                path = f"{type}, ptr {slot.pointer}, i32 0, i32 {index}"
                b.line(f"{pointer} = getelementptr inbounds {path}")
            b.store(b.value(field), Address(slot, offset, pointer))
    to = b.at(b.region(size, _CALLERS), 0)
    if b.rng.chance(30):
        b.store(b.load(b.rng.pick((type, INTEGERS[size])), b.at(slot, 0), ""), to)
    else:
        b.copy(to, b.at(slot, 0), size)


def bit_field(b: ProgramBuilder) -> None:
    type = b.integer_type(4)
    address = b.address(SIZES[type])
    width = b.rng.pick((1, 3, 4))
    shift, mask = b.rng.pick((0, 1, 3)), (1 << width) - 1
    old = b.load(type, address, "")
    if b.rng.chance(20):
        old = b.emit(type, f"freeze {old}", old, is_defined=True)
    kept = b.emit(type, f"and {old}, {~(mask << shift)}", old)
    field = _binary(b, "and", b.value(type), mask)
    field = _binary(b, "shl", field, shift) if shift else field
    b.store(_binary(b, "or", kept, field), address)
    if b.rng.chance(60):
        word = b.load(type, address, "")
        _binary(b, "and", b.emit(type, f"lshr {word}, {shift}", word) if shift else word, mask)


def small_value(b: ProgramBuilder) -> None:
    type = b.rng.pick(("i32", "i16"))
    value = Value(type, str(b.rng.pick((5, 0, 255))))
    if b.rng.chance(60):
        byte = _operand(b, "i8")
        value = b.emit(type, f"zext {byte} to {type}", byte)
    b.store(value, b.address(SIZES[type], _CALLERS))


def fresh_load(b: ProgramBuilder) -> None:
    type = b.any_type()
    address = b.within(b.region(SIZES[type], ("stack",), new=True), SIZES[type])
    _disturb(b, address)
    b.load(type, address)


def half_assigned(b: ProgramBuilder) -> None:
    type = b.any_type()
    value, address = b.value(type), b.at(b.slot(type, SIZES[type]), 0)
    _guard(b, lambda: b.store(value, address))
    _disturb(b, address)
    b.load(type, address)


def lifetime(b: ProgramBuilder) -> None:
    type = b.integer_type()
    address = b.at(b.slot(type, SIZES[type]), 0)
    b.regions.remove(address.region)
    b.call("lifetime.start", f"ptr {address.pointer}")
    if b.rng.chance(70):
        _write_part(b, address, SIZES[type])
    b.load(type, address)
    b.call("lifetime.end", f"ptr {address.pointer}")


def store_load(b: ProgramBuilder) -> None:
    type = b.any_type()
    address = b.address(SIZES[type])
    b.store(b.value(type), address)
    _disturb(b, address)
    if b.rng.chance(15):
        _guard(b, lambda: b.load(type, address))
    else:
        b.load(type, address)


def mixed_widths(b: ProgramBuilder) -> None:
    region = b.region(4)
    for _ in range(1 + b.rng.below(2)):
        type = b.any_type(region.size)
        b.store(b.value(type), b.within(region, SIZES[type]))
    type = b.any_type(region.size)
    b.load(type, b.within(region, SIZES[type]))


def stored_pointer(b: ProgramBuilder) -> None:
    pointee, holder = b.address(4), b.at(b.region(8, new=True), 0)
    b.store(Value("ptr", pointee.pointer), holder)
    if b.rng.chance(60):
        other = b.at(b.region(8, ("stack",), new=True), 0)
        b.copy(other, holder, 8)
        holder = other
    pointer = b.load("ptr", holder, "")
    b.use(pointer)
    through = Address(pointee.region, pointee.offset, pointer.text)
    if b.rng.chance(40):
        b.store(b.value("i8"), through)
    else:
        b.load(b.integer_type(4), through)


def fill(b: ProgramBuilder) -> None:
    size = b.rng.pick((4, 2, 8, 3, 1))
    address, byte = b.address(size), b.value("i8")
    b.call("memset", f"ptr {address.pointer}, {byte}, i64 {size}, i1 false")
    b.use(byte)
    b.wrote(address, size)
    if b.rng.chance(40):
        _write_part(b, address, size)


def two_loads(b: ProgramBuilder) -> None:
    type = b.any_type()
    address = _source(b, SIZES[type])
    metadata = None if b.rng.chance(50) else ""
    first = b.load(type, address, metadata)
    _disturb(b, address)
    second = b.load(type, address, metadata)
    if type in INTEGERS.values() and b.rng.chance(60):
        _binary(b, b.rng.pick(("xor", "sub", "add")), first, second)


def two_uses(b: ProgramBuilder) -> None:
    type = b.integer_type()
    value = b.load(type, _source(b, SIZES[type]))
    if b.rng.chance(40):
        b.store(value, b.address(SIZES[type], _CALLERS))
        _binary(b, "add", value, 1)
    else:
        _binary(b, b.rng.pick(("xor", "sub", "add", "or")), value, value)


def write_back(b: ProgramBuilder) -> None:
    type = b.any_type()
    address = _source(b, SIZES[type], (*_CALLERS, "stack"))
    value = b.load(type, address)
    _disturb(b, address)
    b.store(value, address)


def overwrite(b: ProgramBuilder) -> None:
    address = b.address(4)
    _write_part(b, address, 4)
    _disturb(b, address)
    _write_part(b, address, 4)


def store_undef(b: ProgramBuilder) -> None:
    type = b.any_type()
    b.store(Value(type, "undef"), b.address(SIZES[type], (*_CALLERS, "stack")))


def narrow_load(b: ProgramBuilder) -> None:
    address = b.at(b.region(4, ("known", "known", "stack")), 0)
    if address.region.kind == "stack" or b.rng.chance(15):
        _write_part(b, address, 4)
    b.load(b.integer_type(2), address)


def own_load(b: ProgramBuilder) -> None:
    type = b.integer_type()
    b.load(type, b.within(b.own(SIZES[type]), SIZES[type]))


def guarded_load(b: ProgramBuilder) -> None:
    type = b.any_type()
    address = _source(b, SIZES[type], ("known", "known", "known", "stack"))

    def body() -> None:
        _disturb(b, address)
        value = b.load(type, address, ", !noundef !{}" if b.rng.chance(70) else None)
        if type in INTEGERS.values() and b.rng.chance(25):
            _binary(b, "add", value, b.value(type))

    _guard(b, body)


def guarded_store(b: ProgramBuilder) -> None:
    type = b.any_type() if b.rng.chance(30) else b.integer_type()
    address = b.within(b.own(SIZES[type]), SIZES[type])
    _disturb(b, address)
    _guard(b, lambda: b.store(b.value(type), address))


def store_in_loop(b: ProgramBuilder) -> None:
    type = b.integer_type()
    address = b.within(b.own(SIZES[type]), SIZES[type])

    def update() -> None:
        is_sum = b.rng.chance(25)
        b.store(_binary(b, "add", b.load(type, address), 1) if is_sum else b.value(type), address)

    def body(counter: Value) -> None:
        test = b.emit("i1", f"icmp eq {counter}, 1") if b.rng.chance(10) else b.condition()
        b.use(test)
        _disturb(b, address)
        _guard(b, update, test)

    _loop(b, body)


def load_in_loop(b: ProgramBuilder) -> None:
    type = b.integer_type()
    source, to = _source(b, SIZES[type], ("known", "plain")), b.address(SIZES[type])

    def step() -> None:
        b.store(_binary(b, "add", b.load(type, source), b.value(type)), to)

    _loop(b, lambda _: _guard(b, step) if b.rng.chance(60) else step())


def diamond(b: ProgramBuilder) -> None:
    type = b.integer_type()
    address, test = b.address(SIZES[type]), b.condition()
    arms, join = (b.name("left"), b.name("right")), b.name("join")
    is_store = b.rng.chance(50)
    b.line(f"br {test}, label %{arms[0]}, label %{arms[1]}")
    values = []
    for arm in arms:
        made = b.nested(
            arm, lambda: b.store(b.value(type), address) if is_store else b.load(type, address)
        )
        values.append(made and f"[ {made.text}, %{arm} ]")
        b.line(f"br label %{join}")
    b.label(join)
    if not is_store:
        b.emit(type, f"phi {type} {values[0]}, {values[1]}")


def vector_idiom(b: ProgramBuilder) -> None:
    size = b.rng.pick((4, 2, 4, 8))
    loaded = b.load(f"<{size} x i8>", _source(b, size))
    frozen = b.emit(loaded.type, f"freeze {loaded}", loaded, is_defined=True)
    b.emit(INTEGERS[size], f"bitcast {frozen} to {INTEGERS[size]}", frozen, is_defined=True)


def lanes(b: ProgramBuilder) -> None:
    count, lane = b.rng.pick(((2, "i8"), (4, "i8"), (2, "i16")))
    vector = _operand(b, f"<{count} x {lane}>")
    index = b.rng.below(count)
    match b.rng.below(4):
        case 0:
            b.emit(lane, f"extractelement {vector}, i32 {index}", vector)
        case 1:
            new = b.value(lane)
            b.emit(vector.type, f"insertelement {vector}, {new}, i32 {index}", vector, new)
        case 2:
            other = b.value(vector.type)
            picks = [*map(str, range(2 * count)), "poison"]
            mask = ", ".join(f"i32 {b.rng.pick(picks)}" for _ in range(count))
            text = f"shufflevector {vector}, {other}, <{count} x i32> <{mask}>"
            b.emit(vector.type, text, vector, other)
        case _:
            _binary(b, b.rng.pick(("add", "and", "xor")), vector, b.value(vector.type))


def mask(b: ProgramBuilder) -> None:
    type = b.integer_type()
    _binary(b, "and", _operand(b, type), (1 << 1 + b.rng.below(8 * SIZES[type] - 1)) - 1)


def shift(b: ProgramBuilder) -> None:
    type = b.integer_type()
    _binary(b, "shl", _operand(b, type), b.rng.below(8 * SIZES[type]))


def arithmetic(b: ProgramBuilder) -> None:
    value = _operand(b, b.integer_type())
    for _ in range(1 + b.rng.below(3)):
        opcode = b.rng.pick(list(_FLAGS))
        if opcode in ("shl", "lshr", "ashr", "udiv", "sdiv", "urem"):
            value = _binary(b, opcode, value, b.rng.pick((1, 2, 3, 4, 7)))
        else:
            value = _binary(b, opcode, value, b.value(value.type))


def resize(b: ProgramBuilder) -> None:
    narrow, wide = b.rng.pick((("i8", "i32"), ("i16", "i32"), ("i8", "i16"), ("i32", "i64")))
    cast = b.rng.pick(("zext", "sext", "trunc", "zext nneg", "trunc nuw", "trunc nsw"))
    old, new = (wide, narrow) if cast.startswith("trunc") else (narrow, wide)
    value = _operand(b, old)
    b.emit(new, f"{cast} {value} to {new}", value)


def select(b: ProgramBuilder) -> None:
    type = b.rng.pick(("i32", "i8", "i1", "i16"))
    test = b.variable("i1")
    if b.rng.chance(50):
        left = b.variable(b.integer_type())
        right, predicate = b.value(left.type), b.rng.pick(("eq", "ne", "ult", "slt", "sge"))
        test = b.emit("i1", f"icmp {predicate} {left}, {right.text}", left, right)
    first, second = _operand(b, type), b.value(type)
    b.emit(type, f"select {test}, {first}, {second}", test, first, second)


def freeze(b: ProgramBuilder) -> None:
    value = _operand(b, b.any_type())
    b.emit(value.type, f"freeze {value}", value, is_defined=True)


# Simplest first, which is where Hypothesis shrinks to.
MOTIFS: dict[str, Callable[[ProgramBuilder], None]] = {
    motif.__name__.replace("_", "-"): motif
    for motif in (
        *(arithmetic, mask, shift, resize, select, freeze, lanes, small_value),
        *(copy, fill, store_undef, store_load, two_loads, two_uses, write_back, overwrite),
        *(fresh_load, narrow_load, own_load, mixed_widths, vector_idiom, lifetime),
        *(padded_struct, copy_chain, stored_pointer, bit_field),
        *(half_assigned, guarded_load, guarded_store, diamond, store_in_loop, load_in_loop),
    )
}
