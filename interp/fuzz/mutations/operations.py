"""Random expressions: one instruction of a given type, on top of others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from interp.fuzz.mutations.attributes import some_flags
from interp.fuzz.mutations.constants import integer, splat, zero
from interp.fuzz.mutations.mutator import Mutator
from interp.ir import Aggregate, Instruction, Keyword, Local, Number, Operand, words
from interp.ir.intrinsics import PATTERNS
from interp.ir.results import with_lanes_of
from interp.rewrites.editing import result
from semantics.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I32,
    I64,
    PTR,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    lane_type,
)

PREDICATES = {opcode: sorted(words.PREDICATES[opcode]) for opcode in ("icmp", "fcmp")}
_FLOAT_OF_WIDTH = {type.bits: type for type in (HALF, FLOAT, DOUBLE)}


@dataclass(frozen=True, slots=True)
class _Form:
    gives: Callable[[Type], bool]
    build: Callable[[Expression, str, Type], Operand]
    weight: int  # 0 for one that is made only if a rewrite names it


class Expression:
    """Is built before an instruction. `seed` is its first operand of that type."""

    def __init__(
        self, m: Mutator, before: Instruction, depth: int = 0, seed: Operand | None = None
    ) -> None:
        self.m, self.rng, self._before = m, m.rng, before
        self._depth, self.seed = depth, seed

    def of(self, type: Type, name: str | None = None) -> Operand:
        if not (forms := _forms_for(type)):
            return self.m.value(self._before, type)
        named = self.m.vocabulary.among([each for each, _ in forms])
        if name is None:
            is_named = named and self.rng.chance(85)
            name = self.rng.pick(named) if is_named else self.rng.weighted(forms)
        return FORMS[name].build(self, name, type)

    def first(self, type: Type) -> Operand:
        """An operand that is seldom a constant."""
        if self.seed is not None and self.seed.type is type:
            seed, self.seed = self.seed, None
            return seed
        if self._depth and self.rng.chance(90 if lane_type(type) is I1 else 60):
            self._depth -= 1
            made = self.of(type)
            self._depth += 1
            return made
        return self.m.constant(type) if self.rng.chance(6) else self.m.variable(self._before, type)

    def other(self, type: Type, first: Operand | None = None) -> Operand:
        """Seldom the same as `first`, since that mostly folds away at once."""
        is_constant = self.rng.chance(10 if lane_type(type) is I1 else 45)
        made = self.m.constant(type) if is_constant else self.first(type)
        return self.m.argument(type) if made == first and self.rng.chance(75) else made

    def about(self, seed: Operand) -> Expression:
        return Expression(self.m, self._before, 0, seed)

    def source(self, shape: Type, kind: type[Type], fits: Callable[[int], bool] = bool) -> Type:
        """A type with the lanes of `shape`. Mostly it is that of a register at hand."""
        known = [self.seed] if self.seed else self.m.available(self._before)
        lanes = [lane_type(each.type) for each in known if self.seed or self.rng.chance(70)]
        fresh = self.m.integer_type if kind is IntType else self.m.float_type
        spare = (I1, IntType(256)) if kind is IntType else (HALF, DOUBLE)
        for lane in (*lanes, fresh(), fresh(), fresh(), *spare):
            if isinstance(lane, kind) and fits(self.m.layout.bits(lane)):
                break
        return with_lanes_of(shape, lane)

    def emit(self, opcode: str, type: Type, *operands: Operand) -> Instruction:
        made = Instruction(opcode, type, list(operands), self.m.fresh("v"))
        self.m.insert(made, self._before)
        return self._flagged(made)

    def call(self, name: str, type: Type, *operands: Operand) -> Local:
        return result(self._flagged(self.m.call(self._before, f"llvm.{name}", type, *operands)))

    def _flagged(self, made: Instruction) -> Instruction:
        made.flags = some_flags(self.m, made, 30)
        return made


def _binary(e: Expression, name: str, type: Type) -> Operand:
    operands = [first := e.first(type), e.other(type, first)]
    if e.rng.chance(30 if name in ("sub", "fsub", "shl", "lshr") else 8):
        operands.reverse()
    return result(e.emit(name, type, *operands))


def _unary(e: Expression, name: str, type: Type) -> Operand:
    lane, operand = lane_type(type), e.first(type)
    if isinstance(lane, IntType) and name == "not":
        return result(e.emit("xor", type, operand, splat(type, integer(lane, -1))))
    if name == "neg":
        return result(e.emit("sub", type, zero(type), operand))
    return result(e.emit(name, type, operand))


def _intrinsic(e: Expression, name: str, type: Type) -> Operand:
    """One whose operands have the type of its result, but for a literal flag."""
    operands = [e.first(type)]
    for part in PATTERNS[f"llvm.{name}"][2:]:
        operands.append(Number(I1, e.rng.below(2)) if part == "i1!" else e.other(type, operands[0]))
    return e.call(name, type, *operands)


def _compare(e: Expression, name: str, type: Type) -> Operand:
    compared = e.source(type, FloatType if name == "fcmp" else IntType)
    is_on_pointers = e.rng.chance(60 if "ptr" in e.m.vocabulary.words else 4)
    if name == "icmp" and type is I1 and (e.seed.type is PTR if e.seed else is_on_pointers):
        compared = PTR
    left = e.first(compared)
    right = e.other(compared, left)
    if name not in PREDICATES:
        return e.call(name, type, left, right)
    made = e.emit(name, type, left, right)
    made.predicate = e.m.word(PREDICATES[name])
    return result(made)


def _classify(e: Expression, name: str, type: Type) -> Operand:
    classes = list(words.FLOAT_CLASSES.values())[1:]
    mask = (e.rng.pick(classes) | e.rng.pick(classes)) ^ 0x3FF * e.rng.chance(30)
    return e.call(name, type, e.first(e.source(type, FloatType)), Number(I32, mask))


def _with_overflow(e: Expression, name: str, type: Type) -> Operand:
    is_flag = lane_type(type) is I1
    number = e.source(type, IntType) if is_flag else type
    both = StructType((number, with_lanes_of(type, I1)))
    made = e.emit("extractvalue", type, e.call(name, both, e.first(number), e.other(number)))
    made.indices = (int(is_flag),)
    return result(made)


def _select(e: Expression, name: str, type: Type) -> Operand:
    first = e.first(type)
    made = e.m.definition(first)
    parts = [o for o in made.operands if isinstance(o, Local) and o.type is type] if made else []
    second = e.rng.pick(parts) if parts and e.rng.chance(50) else e.other(type, first)
    arms = [first, second][:: e.rng.pick((1, 1, -1))]
    mask = with_lanes_of(type, I1) if e.rng.chance(85) else I1
    if e.rng.chance(30):
        return result(e.emit(name, type, e.first(mask), *arms))
    # Most folds of a select are about a test of what an arm is made from.
    tested = next((each for each in arms if isinstance(each, Local)), arms[0])
    while (made := e.m.definition(tested)) and e.rng.chance(70):
        tested = next((each for each in made.operands if isinstance(each, Local)), tested)
    is_float = isinstance(lane_type(tested.type), FloatType)
    test = e.about(tested).of(mask, "fcmp" if is_float else "icmp")
    if (made := e.m.definition(test)) and made.operands[1].type is type and e.rng.chance(30):
        made.operands[1] = e.rng.pick([each for each in arms if each != tested] or arms)
    return result(e.emit(name, type, test, *arms))


def _logical(e: Expression, name: str, type: Type) -> Operand:
    """Two tests, mostly of one value, joined with or without a short circuit."""
    kind = e.m.word(("icmp", "fcmp"))
    made = e.m.definition(first := e.of(type, kind))
    is_alike = made and e.rng.chance(70)
    second = e.about(made.operands[0]).of(type, kind) if made and is_alike else e.first(type)
    if e.rng.chance(40):
        return result(e.emit(e.m.word(("and", "or", "xor")), type, first, second))
    true, false = splat(type, integer(I1, 1)), zero(type)
    return result(e.emit("select", type, first, *e.rng.pick(((second, false), (true, second)))))


def _cast(e: Expression, name: str, type: Type) -> Operand:
    bits, lane = e.m.layout.bits(lane_type(type)), lane_type(type)
    kind = FloatType if name.startswith("fp") else IntType
    if name in ("zext", "sext", "fpext"):
        old = e.source(type, kind, lambda width: width < bits)
    elif name in ("trunc", "fptrunc"):
        old = e.source(type, kind, lambda width: width > bits)
    elif name == "bitcast":
        twin = _FLOAT_OF_WIDTH.get(bits) if isinstance(lane, IntType) else IntType(bits)
        old = with_lanes_of(type, twin or lane)
        if isinstance(type, VectorType) and e.rng.chance(40):
            old = IntType(bits * type.count)
        elif not isinstance(type, VectorType) and bits % 2 == 0 and (not twin or e.rng.chance(40)):
            old = VectorType(2, IntType(bits // 2))
    elif name == "addrspacecast":
        old = PointerType(int(type is PTR))
    else:
        old = with_lanes_of(type, PTR) if name == "ptrtoint" else e.source(type, kind)
    if name.endswith(".sat"):
        return e.call(name, type, e.first(old))
    return result(e.emit(name, type, e.first(old)))


def _lanes(e: Expression, name: str, type: Type) -> Operand:
    vector = type if isinstance(type, VectorType) else VectorType(e.rng.pick((2, 2, 4)), type)
    first = e.first(vector)
    if name.startswith("vector.reduce"):
        return e.call(name, type, first)
    if name == "shufflevector":
        lanes: list[Operand] = [Number(I32, each) for each in range(2 * vector.count)]
        picks = tuple(e.rng.pick((*lanes, Keyword(I32, "poison"))) for _ in range(vector.count))
        mask = Aggregate(VectorType(vector.count, I32), picks)
        second = Keyword(type, "poison") if e.rng.chance(30) else e.other(type)
        return result(e.emit(name, type, first, second, mask))
    index = e.first(I8) if e.rng.chance(15) else Number(I32, e.rng.below(vector.count))
    inserted = [e.other(vector.element)] * (name == "insertelement")
    return result(e.emit(name, type, first, *inserted, index))


def _address(e: Expression, name: str, type: Type) -> Operand:
    index = IntType(e.m.layout.index_bits(getattr(type, "space", 0)))
    if name == "ptrmask":
        return e.call(name, type, e.first(type), e.other(index))
    made = e.emit(name, type, e.first(type), e.other(e.rng.pick((index, index, I8))))
    made.element_type = e.rng.pick((I8, I8, I32, I64))
    return result(made)


def _load(e: Expression, name: str, type: Type) -> Operand:
    made = e.emit(name, type, e.first(PTR))
    made.align = e.rng.pick((1, e.m.layout.alignment(type)))
    return result(made)


def _integers(least: int = 1, most: int = 128, step: int = 1) -> Callable[[Type], bool]:
    widths = range(least, most + 1, step)
    return lambda type: isinstance(lane := lane_type(type), IntType) and lane.bits in widths


def _floats(least: int = 16, most: int = 128) -> Callable[[Type], bool]:
    return lambda type: isinstance(t := lane_type(type), FloatType) and least <= t.bits <= most


def _is_vector(type: Type) -> bool:
    return isinstance(type, VectorType)


_OVERFLOWING = " ".join(f"{s}{op}.with.overflow" for s in "su" for op in ("add", "sub", "mul"))
_REDUCTIONS = " ".join(f"vector.reduce.{op}" for op in ("add", "and", "or", "xor", "umax", "smin"))
_TABLE: tuple[tuple[str, Callable[[Type], bool], Callable[..., Operand], int], ...] = (
    ("add sub and or xor shl lshr", _integers(), _binary, 12),
    ("mul ashr", _integers(), _binary, 8),
    ("udiv sdiv urem srem", _integers(), _binary, 3),
    ("not neg", _integers(), _unary, 6),
    ("smax smin umax umin abs ctlz cttz ctpop", _integers(), _intrinsic, 4),
    ("fshl fshr bitreverse sadd.sat uadd.sat ssub.sat usub.sat", _integers(), _intrinsic, 2),
    ("sshl.sat ushl.sat", _integers(), _intrinsic, 1),
    ("bswap", _integers(16, step=16), _intrinsic, 2),
    ("scmp ucmp", _integers(2), _compare, 1),
    (_OVERFLOWING, _integers(), _with_overflow, 1),
    ("icmp", _integers(1, 1), _compare, 160),
    ("fcmp", _integers(1, 1), _compare, 100),
    ("logical", _integers(1, 1), _logical, 90),
    ("is.fpclass", _integers(1, 1), _classify, 12),
    ("zext sext", _integers(2), _cast, 10),
    ("trunc", _integers(), _cast, 10),
    ("fptosi fptoui fptosi.sat fptoui.sat ptrtoint", _integers(), _cast, 1),
    ("fadd fsub fmul", _floats(), _binary, 8),
    ("fdiv", _floats(), _binary, 4),
    ("frem", _floats(), _binary, 1),
    ("fneg", _floats(), _unary, 14),
    ("fabs copysign", _floats(), _intrinsic, 12),
    ("minnum maxnum minimum maximum", _floats(), _intrinsic, 3),
    ("sqrt floor ceil rint round canonicalize fma", _floats(), _intrinsic, 1),
    ("minimumnum maximumnum fmuladd roundeven nearbyint", _floats(), _intrinsic, 0),
    ("fpext", _floats(least=32), _cast, 4),
    ("fptrunc", _floats(most=32), _cast, 4),
    ("sitofp uitofp", _floats(), _cast, 3),
    ("bitcast", lambda type: _integers()(type) or _floats()(type), _cast, 3),
    ("select", bool, _select, 30),
    ("freeze", bool, _unary, 3),
    ("load", bool, _load, 1),
    ("shufflevector insertelement", _is_vector, _lanes, 14),
    ("extractelement", lambda type: not _is_vector(type), _lanes, 2),
    (_REDUCTIONS, lambda type: isinstance(type, IntType), _lanes, 1),
    ("getelementptr", lambda type: isinstance(type, PointerType), _address, 40),
    ("ptrmask", lambda type: isinstance(type, PointerType), _address, 4),
    ("addrspacecast", lambda type: isinstance(type, PointerType), _cast, 6),
    ("inttoptr", lambda type: type is PTR, _cast, 1),
)
FORMS = {name: _Form(*form) for names, *form in _TABLE for name in names.split()}  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _forms_for(type: Type) -> tuple[tuple[str, int], ...]:
    return tuple((name, form.weight) for name, form in FORMS.items() if form.gives(type))


def some_type(m: Mutator, name: str | None = None, beside: Sequence[str] = ()) -> Type:
    """One that the form of this name can give, and mostly another of those `beside` it."""
    wants_vector = m.vocabulary.among(("vector", "vectortype", "splat", "aggregate", "count"))
    weights = 10, 8, 7, 25 if "ptr" in m.vocabulary.words else 2
    for _ in range(1000):
        kinds: tuple[Type, ...] = (m.integer_type(), m.float_type(), I1, PTR)
        type = m.rng.weighted(tuple(zip(kinds, weights, strict=True)))
        if type is not PTR and m.rng.chance(40 if wants_vector else 12):
            type = VectorType(m.rng.pick((2, 2, 2, 3, 4)), type)
        is_shared = type is not I1 and any(e != name and FORMS[e].gives(type) for e in beside)
        if name is None or FORMS[name].gives(type) and (is_shared or m.rng.chance(15)):
            break
    return type


def siblings(name: str) -> list[str]:
    """The operations that take the same operands, and give the same type."""
    for family in (words.INTEGER_BINARY, words.FLOAT_BINARY, *_CAST_FAMILIES):
        if name in family:
            return sorted(family)
    pattern = PATTERNS.get(f"llvm.{name}")
    return [each for each in FORMS if pattern and PATTERNS.get(f"llvm.{each}") == pattern]


_CAST_FAMILIES = ({"zext", "sext"}, {"sitofp", "uitofp"}, {"fptosi", "fptoui"})
