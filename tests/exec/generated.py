"""Random programs whose loops run long enough to be compiled, and turn odd only late.

Values are printed through `freeze`, so one that is poison or undef shows as a draw from the seed.
"""

import random
import struct

INTEGERS = ("i1", "i8", "i13", "i16", "i32", "i32", "i64", "i64", "i128")
REALS = ("float", "double")
VECTORS = ("<2 x i32>", "<4 x i8>", "<2 x double>")
TYPES = (*INTEGERS, *REALS, *VECTORS)
FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("nsw", "nuw", "nuw nsw")),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), ("exact",)),
    **dict.fromkeys(("and", "xor", "urem", "srem"), ("",)),
    "or": ("disjoint",),
}
BINARY = "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat".split()  # noqa: SIM905
CHECKED = [f"{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul")]
ORDERS = [sign + order for sign in "su" for order in ("lt", "le", "gt", "ge")]
POINTER_ATTRIBUTES = ("noalias", "readonly", "captures(none)", "nonnull", "dereferenceable(8)")
SIZE, ROUNDS = 64, 12  # bytes of each buffer, and rounds of the loop in main

PRELUDE = f"""
@format = constant [6 x i8] c"%llx \\00"
@table = global [{SIZE} x i8] zeroinitializer, align 16
@holder = global ptr @table
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare void @free(ptr)
"""


def lanes(type):
    return int(type[1]) if type[0] == "<" else 0


def lane(type):
    return type[5:-1] if lanes(type) else type


def bits(type):
    each = {"float": 32, "double": 64}.get(lane(type)) or int(lane(type)[1:])
    return each * (lanes(type) or 1)


class Function:
    """`risk` is how likely a choice is to be one that may bring poison or undefined behaviour."""

    def __init__(self, dice, risk, callees, values):
        self.dice, self.risk, self.callees = dice, risk, callees
        self.values = values  # names with their types, all of which dominate what comes next
        self.entry, self.lines, self.slots, self.block, self.count = [], [], [], "entry", 0

    def dares(self, factor=1):
        return self.dice.random() < self.risk * factor

    def fresh(self):
        self.count += 1
        return f"n{self.count}"

    def emit(self, text, type=None):
        name = f"%{self.fresh()}"
        self.lines.append(f"  {name} = {text}")
        if type:
            self.values.append((name, type))
        return name

    def do(self, text):
        self.lines.append(f"  {text}")

    def start(self, block):
        self.lines.append(f"{block}:")
        self.block = block

    def constant(self, type):
        dice = self.dice
        if self.dares(0.1):
            return dice.choice(("poison", "undef"))
        if lanes(type):
            members = (f"{lane(type)} {self.constant(lane(type))}" for _ in range(lanes(type)))
            return f"<{', '.join(members)}>"
        if type in REALS:
            number = dice.choice((0.0, -0.0, 0.5, -3.0, 2.0**40, 7.25, float("inf"), float("nan")))
            return f"0x{struct.pack('>d', number).hex()}"
        width = bits(type)
        edges = (0, 1, 2, 3, 7, -1, -2, (1 << width - 1) - 3, 1 << width - 1, 1 << 30)
        return str(dice.choice((*edges, dice.getrandbits(width))) % (1 << width))

    def value(self, type):
        found = [name for name, each in self.values if each == type]
        if found and self.dice.random() < 0.75:
            return self.dice.choice(found[-4:])
        if type in INTEGERS and self.dice.random() < 0.5:
            return self.resized(*self.dice.choice(self.known(INTEGERS)), type)
        return self.constant(type)

    def known(self, types):
        return [each for each in self.values if each[1] in types]

    def defined(self, type):
        value = self.value(type)
        return value if self.dares(0.2) else self.emit(f"freeze {type} {value}")

    def resized(self, name, old, new):
        if old == new:
            return name
        kinds = ("trunc",) if bits(old) > bits(new) else ("zext", "sext")
        kind = self.dice.choice(kinds)
        flags = {"trunc": ("nuw", "nsw"), "zext": ("nneg",), "sext": ("",)}[kind]
        return self.emit(f"{kind} {self.dice.choice(flags) * self.dares()} {old} {name} to {new}")

    def late(self):
        """A condition that holds in one round, long after compiling."""
        return self.emit(f"icmp eq i32 %round, {self.dice.randrange(ROUNDS // 2, ROUNDS)}")

    def arithmetic(self):
        dice = self.dice
        type, opcode = dice.choice((*INTEGERS, *VECTORS[:2])), dice.choice(list(FLAGS))
        left, right = self.value(type), self.value(type)
        spelt = "splat ({} {{}})".format(lane(type)) if lanes(type) else "{}"  # noqa: UP032
        if opcode[1:] in ("div", "rem") and not self.dares(0.2):
            left = self.emit(f"freeze {type} {left}")
            right = self.emit(f"or {type} {self.defined(type)}, {spelt.format(1)}")
            opcode = "u" + opcode[1:] if type == "i1" else opcode
        elif "sh" in opcode and not self.dares():
            right = self.emit(f"and {type} {right}, {spelt.format(bits(lane(type)) - 1)}")
        flags = dice.choice(FLAGS[opcode]) * self.dares(2)
        self.emit(f"{opcode} {flags} {type} {left}, {right}", type)

    def intrinsic(self):
        dice, type = self.dice, self.dice.choice(INTEGERS[1:])
        a, b, c = (f"{type} {self.value(type)}" for _ in range(3))
        flag = f"i1 {int(self.dares())}"
        if dice.random() < 0.25:
            pair = self.emit(f"call {{{type}, i1}} @llvm.{dice.choice(CHECKED)}.{type}({a}, {b})")
            for at, each in enumerate((type, "i1")):
                self.emit(f"extractvalue {{{type}, i1}} {pair}, {at}", each)
            return
        name, operands = dice.choice(
            [(dice.choice(BINARY), [a, b]), (dice.choice(("fshl", "fshr")), [a, b, c])]
            + [(dice.choice(("abs", "ctlz", "cttz")), [a, flag])]
            + [(dice.choice(("ctpop", "bitreverse")), [a])]
        )
        self.emit(f"call {type} @llvm.{name}.{type}({', '.join(operands)})", type)

    def real(self):
        dice, type, whole = self.dice, self.dice.choice(REALS), self.dice.choice(INTEGERS)
        a, b, sign = self.value(type), self.value(type), dice.choice("su")
        flags = dice.choice(("nnan", "ninf", "nsz", "fast")) * self.dares()
        opcode = dice.choice(("fadd", "fsub", "fmul", "fdiv", "frem"))
        order = dice.choice(("olt", "ueq", "uno", "one", "uge"))
        unary = dice.choice(("sqrt", "fabs", "floor"))
        other = REALS[type == "float"]
        choices = [
            *[(f"{opcode} {flags} {type} {a}, {b}", type)] * 2,
            (f"fneg {type} {a}", type),
            (f"fcmp {flags} {order} {type} {a}, {b}", "i1"),
            *[(f"{sign}itofp {whole} {self.value(whole)} to {type}", type)] * 2,
            (f"fpto{sign}i {type} {a} to {whole}", whole),
            (f"{'fpext' if type == 'float' else 'fptrunc'} {type} {a} to {other}", other),
            (f"call {type} @llvm.{unary}.f{bits(type)}({type} {a})", type),
        ]
        self.emit(*dice.choice(choices))

    def move(self):
        dice, type, vector = self.dice, self.dice.choice(TYPES), self.dice.choice(VECTORS)
        whole, order = dice.choice(INTEGERS), dice.choice(("eq", "ne", *ORDERS))
        kind, given = dice.randrange(6), f"{vector} {self.value(vector)}"
        index = self.value("i8") if self.dares(0.5) else dice.randrange(lanes(vector))
        if kind == 0:
            same = dice.choice([each for each in TYPES if bits(each) == bits(type)])
            self.emit(f"bitcast {type} {self.value(type)} to {same}", same)
        elif kind == 1:
            arms = f"{type} {self.value(type)}, {type} {self.value(type)}"
            self.emit(f"select i1 {self.value('i1')}, {arms}", type)
        elif kind == 2:
            operands = f"{whole} {self.value(whole)}, {self.value(whole)}"
            self.emit(f"icmp {'samesign' * self.dares()} {order} {operands}", "i1")
        elif kind == 3:
            self.emit(f"extractelement {given}, i8 {index}", lane(vector))
        elif kind == 4:
            member = f"{lane(vector)} {self.value(lane(vector))}"
            self.emit(f"insertelement {given}, {member}, i8 {index}", vector)
        else:
            picks = [f"i32 {dice.randrange(2 * lanes(vector))}" for _ in range(lanes(vector))]
            mask = f"<{lanes(vector)} x i32> <{', '.join(picks)}>"
            self.emit(f"shufflevector {given}, {vector} {self.value(vector)}, {mask}", vector)

    def turn_odd(self):
        type, odd = self.dice.choice(TYPES), self.dice.choice(("poison", "poison", "undef"))
        self.emit(f"select i1 {self.late()}, {type} {odd}, {type} {self.value(type)}", type)

    def buffer(self):
        return self.dice.choice(self.known(["ptr"]))[0]

    def address(self, align):
        """Of 16 bytes that are in bounds, unless it dares."""
        dice = self.dice
        offset = dice.randrange(0, SIZE - 16, align)
        if dice.random() < 0.6:
            offset = self.emit(f"and i32 {self.defined('i32')}, {31 & -align}")
        if self.dares(0.3):
            stray = dice.choice((-align, 1, SIZE - 1, SIZE, SIZE + 8))
            offset = self.emit(f"select i1 {self.late()}, i32 {stray}, i32 {offset}")
        flags = dice.choice(("", "inbounds", "inbounds nuw", "nusw"))
        return self.emit(f"getelementptr {flags} i8, ptr {self.buffer()}, i32 {offset}")

    def access(self):
        dice, type, align = self.dice, self.dice.choice(TYPES), self.dice.choice((1, 4, 8, 8))
        place = f"ptr {self.address(align)}, align {align}"
        if dice.random() < 0.5:
            self.do(f"store {type} {self.value(type)}, {place}")
        else:
            marks = (", !noundef !{}", ", !freeze_bits !{}", ", !uninit_is_poison !{}")
            self.emit(f"load {type}, {place}{dice.choice(marks) * self.dares(0.5)}", type)

    def bulk(self):
        to, count = self.address(8), f"i64 {self.dice.choice((0, 3, 8, 16))}, i1 false"
        if self.dice.random() < 0.4:
            self.do(f"call void @llvm.memset.p0.i64(ptr {to}, i8 {self.value('i8')}, {count})")
        else:
            name = "memcpy" if self.dares() else "memmove"
            self.do(f"call void @llvm.{name}.p0.p0.i64(ptr {to}, ptr {self.address(8)}, {count})")

    def pointer(self):
        kind, buffer = self.dice.randrange(6), self.buffer()
        if kind == 0:
            self.emit(f"select i1 {self.defined('i1')}, ptr {buffer}, ptr {self.buffer()}", "ptr")
        elif kind == 1:
            self.emit(f"icmp {self.dice.choice(ORDERS)} ptr {buffer}, {self.address(1)}", "i1")
        elif kind == 2:
            cast = "ptrtoaddr" if self.dares() else "ptrtoint"
            address = self.emit(f"{cast} ptr {buffer} to i64", "i64")
            self.emit(f"inttoptr i64 {address} to ptr", "ptr")
        else:
            place = self.address(8)
            self.do(f"store ptr {buffer}, ptr {place}")
            if kind == 3:
                self.emit(f"load ptr, ptr {place}", "ptr")
                return
            address = self.emit(f"load i64, ptr {place}")
            self.do(f"store i64 {address}, ptr @holder")
            self.emit(
                "load ptr, ptr @holder" if kind == 4 else f"inttoptr i64 {address} to ptr", "ptr"
            )

    def allocation(self):
        if self.dice.random() < 0.5:
            block, end = self.emit(f"call ptr @malloc(i64 {SIZE})"), "free"
        else:
            block, end = f"%{self.fresh()}", "llvm.lifetime.end.p0"
            self.entry.append(f"  {block} = alloca [{SIZE} x i8], align 16")
            self.do(f"call void @llvm.lifetime.start.p0(ptr {block})")
        before = self.known(["ptr"])
        self.values += [(block, "ptr")] * 3
        for _ in range(3):
            self.dice.choice((self.access, self.access, self.bulk, self.call))()
        ended = block
        if self.dares(0.5) and end == "free":
            ended = self.emit(f"select i1 {self.late()}, ptr {self.buffer()}, ptr {block}")
        self.do(f"call void @{end}(ptr {ended})")
        self.values = [each for each in self.values if each[1] != "ptr" or each in before]
        if self.dares(0.5):
            self.emit(f"select i1 {self.late()}, ptr {block}, ptr @table", "ptr")

    def slot(self):
        if len(self.slots) < 3:
            self.slots.append((f"%{self.fresh()}", self.dice.choice((*INTEGERS, *REALS))))
            name, type = self.slots[-1]
            self.entry.append(f"  {name} = alloca {type}")
            self.entry += [f"  store {type} {self.constant(type)}, ptr {name}"] * (
                not self.dares(2)
            )
        name, type = self.dice.choice(self.slots)
        self.emit(f"load {type}, ptr {name}", type)
        if self.dice.random() < 0.7:
            self.do(f"store {type} {self.value(type)}, ptr {name}")

    def call(self):
        if self.callees:
            name, result, types, attribute = self.dice.choice(self.callees)
            given = ", ".join(f"{type} {self.value(type)}" for type in types)
            if self.dice.random() < 0.3:
                name = self.emit(f"select i1 {self.late()}, ptr {name}, ptr {name}")
            arguments = f"i32 %round, ptr {attribute} {self.buffer()}, {given}"
            self.emit(f"{'tail' * self.dares(0.3)} call {result} {name}({arguments})", result)

    def show(self):
        name, type = self.dice.choice(self.known(TYPES)[-6:])
        name, whole = self.emit(f"freeze {type} {name}"), f"i{bits(type)}"
        name = self.emit(f"bitcast {type} {name} to {whole}")
        if whole == "i128":
            name = self.emit(f"xor i128 {name}, {self.emit(f'lshr i128 {name}, 64')}")
        if whole != "i64":
            name = self.emit(f"{'trunc' if whole == 'i128' else 'zext'} {whole} {name} to i64")
        self.do(f"call i32 (ptr, ...) @printf(ptr @format, i64 {name})")

    def branch(self, depth):
        dice, type, join = self.dice, self.dice.choice(TYPES), self.fresh()
        arms = [self.fresh() for _ in range(dice.choice((2, 2, 3)))]
        if len(arms) == 2:
            condition = self.late() if dice.random() < 0.3 else self.defined("i1")
            self.do(f"br i1 {condition}, label %{arms[0]}, label %{arms[1]}")
        else:
            cases = f"i8 1, label %{arms[1]} i8 -1, label %{arms[2]} i8 6, label %{arms[2]}"
            self.do(f"switch i8 {self.defined('i8')}, label %{arms[0]} [{cases}]")
        before, incoming = self.values, []
        for arm in arms:
            self.values = before.copy()
            self.start(arm)
            self.statements(dice.randrange(3), depth - 1)
            incoming.append(f"[{self.value(type)}, %{self.block}]")
            self.do(f"br label %{join}")
        self.values = before
        self.start(join)
        self.emit(f"phi {type} {', '.join(incoming)}", type)

    def loop(self, depth, rounds=2, length=3, counter=None):
        head, latch, done, following = (self.fresh() for _ in range(4))
        counter, types = counter or f"%{self.fresh()}", self.dice.sample(TYPES, 2)
        carried = [(self.value(type), f"%{self.fresh()}", type) for type in types]
        origin = self.block
        self.do(f"br label %{head}")
        self.start(head)
        self.do(f"{counter} = phi i32 [0, %{origin}], [%{following}, %{latch}]")
        self.values.append((counter, "i32"))
        for first, later, type in carried:
            self.emit(f"phi {type} [{first}, %{origin}], [{later}, %{latch}]", type)
        self.statements(length, depth - 1)
        for _, later, type in carried:
            self.do(f"{later} = bitcast {type} {self.value(type)} to {type}")
        self.do(f"br label %{latch}")
        self.start(latch)
        self.do(f"%{following} = add nuw nsw i32 {counter}, 1")
        again = self.emit(f"icmp ult i32 %{following}, {rounds}")
        self.do(f"br i1 {again}, label %{head}, label %{done}")
        self.start(done)

    def statements(self, count, depth):
        simple = [self.arithmetic] * 5 + [self.access, self.move, self.real, self.slot] * 2
        simple += [self.intrinsic, self.turn_odd, self.bulk, self.pointer, self.allocation]
        for _ in range(count):
            if depth > 0 and self.dice.random() < 0.15:
                self.dice.choice((self.branch, self.branch, self.loop))(depth)
            else:
                self.dice.choice([*simple, self.call, self.call])()
            if self.dice.random() < 0.5:
                self.show()

    def text(self, head):
        return "\n".join([f"define {head} {{", "entry:", *self.entry, *self.lines, "}"])


def program(seed):
    dice = random.Random(seed)
    risk, callees, texts = dice.choice((0, 0.03, 0.1, 0.2)), [], []
    for number in range(dice.randrange(3)):
        result, *types = (dice.choice(TYPES) for _ in range(3))
        values = [
            ("%round", "i32"),
            ("%p", "ptr"),
            ("@table", "ptr"),
            *zip(("%a", "%b"), types, strict=True),
        ]
        body = Function(dice, risk, callees.copy(), values)
        body.statements(4, 1)
        body.do(f"ret {result} {body.value(result)}")
        copied = f"byval([{SIZE} x i8]) align 16" * (dice.random() < 0.2)
        attribute = copied or dice.choice(POINTER_ATTRIBUTES) * body.dares(3)
        strict = ["noundef" * body.dares(2) for _ in range(3)]
        parameters = (
            f"ptr noundef {attribute} %p, {types[0]} {strict[0]} %a, {types[1]} {strict[1]} %b"
        )
        effects = dice.choice(("nofree", "memory(argmem: readwrite)")) * body.dares(0.5)
        head = f"{strict[2]} {result} @f{number}(i32 noundef %round, {parameters}) {effects}"
        texts.append(body.text(head))
        callees.append((f"@f{number}", result, types, copied))
    main = Function(dice, risk, callees, [("%argc", "i32"), ("@table", "ptr")])
    main.emit(f"alloca [{SIZE} x i8], align 16", "ptr")
    heap = main.emit(f"call ptr @malloc(i64 {SIZE})", "ptr")
    main.do(f"call void @llvm.memset.p0.i64(ptr {heap}, i8 1, i64 {SIZE - 24}, i1 false)")
    main.loop(3, ROUNDS, 10, "%round")
    main.show()
    main.do("ret i32 0")
    return "\n".join([PRELUDE, *texts, main.text("i32 @main(i32 %argc)"), ""])
