"""Random expressions, each built both as a term and as naive arithmetic on sample inputs."""

from dataclasses import dataclass

from semantics.terms import CHOICE, INPUT, UNDEF, Assignment, Term, concat, const, ite, variable


def signed(value, width):
    return value - (1 << width) if value >= 1 << (width - 1) else value


def quotient(a, b):
    if b == 0:
        return 1 if a < 0 else -1
    return a // b if a % b == 0 or (a < 0) == (b < 0) else a // b + 1


def outside(value, width, is_signed):
    low = -(1 << (width - 1)) if is_signed else 0
    return not low <= value < low + (1 << width)


# Each takes both operands unsigned, both signed, and the width.
BINARY = {
    "__add__": lambda a, b, s, t, w: a + b,
    "__sub__": lambda a, b, s, t, w: a - b,
    "__mul__": lambda a, b, s, t, w: a * b,
    "__and__": lambda a, b, s, t, w: a & b,
    "__or__": lambda a, b, s, t, w: a | b,
    "__xor__": lambda a, b, s, t, w: a ^ b,
    "__lshift__": lambda a, b, s, t, w: a << min(b, w),
    "lshr": lambda a, b, s, t, w: a >> min(b, w),
    "ashr": lambda a, b, s, t, w: s >> min(b, w),
    "udiv": lambda a, b, s, t, w: quotient(a, b),
    "urem": lambda a, b, s, t, w: a - b * quotient(a, b),
    "sdiv": lambda a, b, s, t, w: quotient(s, t),
    "srem": lambda a, b, s, t, w: s - t * quotient(s, t),
}
COMPARISONS = {
    "eq": lambda a, b, s, t: a == b,
    "ne": lambda a, b, s, t: a != b,
    "ult": lambda a, b, s, t: a < b,
    "ule": lambda a, b, s, t: a <= b,
    "ugt": lambda a, b, s, t: a > b,
    "uge": lambda a, b, s, t: a >= b,
    "slt": lambda a, b, s, t: s < t,
    "sle": lambda a, b, s, t: s <= t,
    "sgt": lambda a, b, s, t: s > t,
    "sge": lambda a, b, s, t: s >= t,
}
UNARY = {
    "__invert__": lambda a, w: ~a,
    "__neg__": lambda a, w: -a,
    "popcount": lambda a, w: bin(a).count("1"),
    "leading_zeros": lambda a, w: w - len(f"{a:0{w}b}".lstrip("0")),
    "trailing_zeros": lambda a, w: w - len(f"{a:0{w}b}".rstrip("0")),
}
OVERFLOWS = {
    "add_overflows": int.__add__,
    "sub_overflows": int.__sub__,
    "mul_overflows": int.__mul__,
}


def interesting(rng, width):
    bit, other = 1 << rng.randrange(width), 1 << rng.randrange(width)
    top = 1 << (width - 1)
    choices = [0, 1, -1, top, top - 1, bit, bit - 1, -bit, bit - other, rng.randrange(width + 2)]
    return rng.choice([*choices, rng.getrandbits(width), rng.getrandbits(width)]) % (1 << width)


@dataclass
class Expression:
    term: Term
    values: list


class Pool:
    """Grows a graph in which operands are often shared, as the simplifier's rules need."""

    def __init__(self, rng, widths, rows=12):
        self.rng, self.widths, self.rows = rng, [1, *widths], rows
        self.inputs = [Assignment() for _ in range(rows)]
        self.made = []
        for index, width in enumerate(self.widths * 2):
            values = [interesting(rng, width) for _ in range(rows)]
            for assignment, value in zip(self.inputs, values, strict=True):
                assignment.values[f"v{index}"] = value
            self.keep(variable(f"v{index}", width, rng.choice([INPUT, CHOICE, UNDEF])), values)
        self.variables = [each.term for each in self.made]

    def keep(self, term, values):
        self.made.append(Expression(term, [value % (1 << term.width) for value in values]))
        return self.made[-1]

    def pick(self, width):
        fitting = [each for each in self.made if each.term.width == width]
        varying = [each for each in fitting if each.term.value is None]
        if not varying or self.rng.random() < 0.2:
            value = interesting(self.rng, width)
            return Expression(const(width, value), [value] * self.rows)
        return self.rng.choice(varying[-self.rng.choice([2, 4, 100]) :])

    def grow(self, steps):
        rng = self.rng
        kinds = [self.binary, self.compare, self.unary, self.resize, self.choose, self.join]
        weights = [rng.choice([1, 3, 9]) for _ in kinds]
        self.names = rng.choice(
            [list(BINARY), list(BINARY)[:3], list(BINARY)[3:6], list(BINARY)[:9]]
        )
        for step in rng.choices(kinds, weights, k=steps):
            step(self.pick(rng.choice(self.widths)))
        return self.made

    def operands(self, a):
        width = a.term.width
        b = self.pick(width)
        pairs = zip(a.values, b.values, strict=True)
        return b.term, [(x, y, signed(x, width), signed(y, width)) for x, y in pairs]

    def binary(self, a):
        name, (b, rows) = self.rng.choice(self.names), self.operands(a)
        self.keep(getattr(a.term, name)(b), [BINARY[name](*row, b.width) for row in rows])

    def compare(self, a):
        name = self.rng.choice([*COMPARISONS, *OVERFLOWS, "eq", "eq", "eq"])
        b, rows = self.operands(a)
        if name in COMPARISONS:
            return self.keep(getattr(a.term, name)(b), [COMPARISONS[name](*row) for row in rows])
        is_signed = self.rng.random() < 0.5
        exact = [OVERFLOWS[name](*(row[2:] if is_signed else row[:2])) for row in rows]
        wraps = [outside(value, b.width, is_signed) for value in exact]
        return self.keep(getattr(a.term, name)(b, is_signed), wraps)

    def unary(self, a):
        name = self.rng.choice([*UNARY, *["__invert__"] * 5])
        self.keep(getattr(a.term, name)(), [UNARY[name](x, a.term.width) for x in a.values])

    def resize(self, a):
        old, new = a.term.width, self.rng.choice(self.widths)
        if new < old:
            low = self.rng.choice([0, old - new, self.rng.randint(0, old - new)])
            self.keep(a.term.extract(low, new), [x >> low for x in a.values])
        elif self.rng.random() < 0.5:
            self.keep(a.term.zext(new), a.values)
        else:
            self.keep(a.term.sext(new), [signed(x, old) for x in a.values])

    def choose(self, a):
        c, b = self.pick(1), self.pick(a.term.width)
        rows = zip(c.values, a.values, b.values, strict=True)
        self.keep(ite(c.term, a.term, b.term), [x if which else y for which, x, y in rows])

    def join(self, a):
        width = a.term.width
        if width == 1:
            return self.binary(a)
        cut = self.rng.randrange(1, width)
        b = self.rng.choice([a, self.pick(width)])
        low = self.rng.choice([0, cut, cut - 1])
        term = concat([a.term.trunc(cut), b.term.extract(low, width - cut)])
        rows = zip(a.values, b.values, strict=True)
        return self.keep(term, [x % (1 << cut) | y >> low << cut for x, y in rows])
