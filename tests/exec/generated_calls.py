"""Random programs about calls: attributes, aliasing, the native parts of libc, and unwinding."""

import random

from tests.exec.generated import PRELUDE, ROUNDS, SIZE, Function

POINTER_ATTRIBUTES = (
    *["noalias"] * 6,
    *("", "", "readonly", "writeonly", "captures(none)", "captures(address)", "nofree"),
    "noalias readonly captures(none)",
    "initializes((0, 8))",
    "dead_on_return",
    "noalias captures(address) dead_on_return",
    "noalias readonly captures(address, read_provenance)",
    "captures(address, read_provenance)",
    "noalias writable dereferenceable(16)",
    "noalias dead_on_unwind",
    f"byval([{SIZE} x i8]) align 16",
)
FUNCTION_ATTRIBUTES = ("nofree", "norecurse", "memory(argmem: readwrite)", "nounwind")
DECLARATIONS = """
@exception = global [32 x i8] zeroinitializer, align 16
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare i64 @strlen(ptr)
declare ptr @strchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64)
declare ptr @strcpy(ptr, ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare double @sin(double)
declare double @pow(double, double)
declare double @fmod(double, double)
declare i32 @__gxx_personality_v0(...)
"""


class Caller(Function):
    name = "@main"

    def place(self):
        """Most are of the first few words, so that accesses meet."""
        offset = self.dice.choice((0, 8, 16, 24))
        if self.dice.random() < 0.3:
            offset = self.emit(
                f"select i1 {self.late()}, i32 {self.dice.choice((0, 8))}, i32 {offset}"
            )
        return self.emit(f"getelementptr inbounds i8, ptr {self.buffer()}, i32 {offset}")

    def touch(self):
        type = self.dice.choice(("i8", "i32", "i64"))
        if self.dice.random() < 0.35:
            self.do(f"store {type} {self.value(type)}, ptr {self.place()}")
        else:
            self.emit(f"load {type}, ptr {self.place()}", type)

    def bit_field(self):
        place, mask = self.place(), self.dice.choice((7, 0x1F8, 0xFF00))
        kept = self.emit(f"and i32 {self.emit(f'load i32, ptr {place}')}, {~mask}")
        new = self.emit(f"or i32 {kept}, {self.emit(f'and i32 %round, {mask}')}")
        self.do(f"store i32 {new}, ptr {place}")
        again = self.emit(f"lshr i32 {self.emit(f'load i32, ptr {place}')}, 3")
        self.emit(f"and i32 {again}, {mask >> 3}", "i32")

    def library(self):
        dice, a, b = self.dice, f"ptr {self.place()}", f"ptr {self.place()}"
        count, byte = f"i64 {dice.choice((0, 3, 11, 24))}", f"i32 {dice.choice((0, 1, 257, 9))}"
        if dice.random() < 0.5:
            count = f"i64 {self.emit('zext i32 %round to i64')}"
        real = f"double {self.value('double')}"
        name, type, given = dice.choice(
            [("strlen", "i64", [a]), ("strcmp", "i32", [a, b]), ("memcmp", "i32", [a, b, count])]
            + [("strncmp", "i32", [a, b, count]), ("strchr", "ptr", [a, byte])]
            + [("memchr", "ptr", [a, byte, count]), ("sin", "double", [real])]
            + [(dice.choice(("pow", "fmod")), "double", [real, "double 2.5"])]
            + [("strcpy", "ptr", [a, b])] * self.dares(3)
        )
        result = self.emit(f"call {type} @{name}({', '.join(given)})", type * (type != "ptr"))
        if type == "ptr":
            self.emit(f"ptrtoaddr ptr {result} to i64", "i64")

    def heap(self):
        size = self.emit(
            f"add i64 {self.emit('zext i32 %round to i64')}, {self.dice.choice((9, 600))}"
        )
        block = self.emit(
            self.dice.choice(
                (f"call ptr @calloc(i64 {size}, i64 1)", f"alloca i8, i64 {size}, align 8")
            )
        )
        self.do(f"store ptr {self.buffer()}, ptr {block}")
        if "calloc" in self.lines[-2] or self.dares(0.5):
            old, block = block, self.emit(f"call ptr @realloc(ptr {block}, i64 {SIZE})")
            self.emit(f"load ptr, ptr {block}", "ptr")
            self.do(f"call void @free(ptr {block})")
            if self.dares():
                self.emit(
                    f"load i8, ptr {self.emit(f'select i1 {self.late()}, ptr {old}, ptr @table')}"
                )
        self.emit(f"ptrtoaddr ptr {block} to i64", "i64")

    def atomic(self):
        place, value = self.place(), self.defined("i32")
        if self.dice.random() < 0.5:
            update = self.dice.choice(("add", "xchg", "umax"))
            self.emit(f"atomicrmw {update} ptr {place}, i32 {value} seq_cst", "i32")
        else:
            pair = self.emit(f"cmpxchg ptr {place}, i32 0, i32 {value} seq_cst seq_cst")
            self.emit(f"extractvalue {{i32, i1}} {pair}, 1", "i1")

    def computed_goto(self):
        one, other, join = (self.fresh() for _ in range(3))
        first, second = (f"ptr blockaddress({self.name}, %{each})" for each in (one, other))
        condition = self.emit("trunc i32 %round to i1")
        target = self.emit(
            f"select i1 {condition}, {first}, {'ptr null' if self.dares(0.1) else second}"
        )
        self.do(f"indirectbr ptr {target}, [label %{one}, label %{other}]")
        for label in (one, other):
            self.start(label)
            self.do(f"br label %{join}")
        self.start(join)
        self.emit(f"phi i32 [1, %{one}], [%round, %{other}]", "i32")

    def escape(self):
        """What one call leaves there, a later one may go through."""
        if self.dice.random() < 0.5:
            self.do(f"store ptr {self.buffer()}, ptr @holder")
        else:
            kept = self.emit("load ptr, ptr @holder")
            pointer = self.emit(f"select i1 {self.late()}, ptr {kept}, ptr @table")
            self.do(self.dice.choice((f"store i8 1, ptr {pointer}", f"load i8, ptr {pointer}")))

    def throw(self):
        thrown, rest = self.fresh(), self.fresh()
        self.do(f"br i1 {self.late()}, label %{thrown}, label %{rest}")
        self.start(thrown)
        self.do("resume {ptr, i32} {ptr @exception, i32 0}")
        self.start(rest)

    def call(self):
        if not self.callees:
            return
        name, attributes = self.dice.choice(self.callees)
        copied = [each * each.startswith("byval") for each in attributes]
        pointers = [self.buffer() for _ in copied]
        given = ", ".join(f"ptr {each} {p}" for each, p in zip(copied, pointers, strict=True))
        text = f"i32 {name}(i32 %round, {given})"
        if self.name != "@main":
            self.emit(f"{'tail' * self.dares()} call {text}", "i32")
            return
        returned, caught, join = (self.fresh() for _ in range(3))
        result = self.emit(f"invoke {text} to label %{returned} unwind label %{caught}")
        self.start(caught)
        self.emit("landingpad {ptr, i32} cleanup")
        self.do(f"br label %{join}")
        self.start(returned)
        self.do(f"br label %{join}")
        self.start(join)
        self.emit(f"phi i32 [{result}, %{returned}], [-1, %{caught}]", "i32")

    def statements(self, count, depth):
        kinds = [self.touch] * 5 + [self.call] * (9 if self.name == "@main" else 2)
        kinds += [self.bit_field, self.library, self.library, self.heap, self.atomic, self.bulk]
        kinds += [self.escape] * 3
        kinds += [self.computed_goto, self.pointer, *[self.throw] * (self.name != "@main")]
        for _ in range(count):
            self.dice.choice(kinds)()
            if self.name == "@main":
                self.show()


def program(seed):
    dice = random.Random(seed)
    risk, callees, texts = dice.choice((0, 0.03, 0.1)), [], []
    personality = "personality ptr @__gxx_personality_v0"
    for number in range(dice.randrange(1, 4)):
        values = [("%round", "i32"), *[("%p", "ptr"), ("%q", "ptr")] * 3, ("@table", "ptr")]
        body = Caller(dice, risk, callees.copy(), values)
        body.name, attributes = f"@f{number}", dice.choices(POINTER_ATTRIBUTES, k=2)
        if dice.random() < 0.4:
            body.emit("load ptr, ptr @holder", "ptr")
        body.statements(dice.randrange(2, 5), 0)
        body.do(f"ret i32 {body.value('i32')}")
        effects = dice.choice(FUNCTION_ATTRIBUTES) * (dice.random() < 0.25)
        parameters = f"i32 %round, ptr {attributes[0]} %p, ptr {attributes[1]} %q"
        texts.append(body.text(f"i32 {body.name}({parameters}) {effects} {personality}"))
        callees.append((body.name, attributes))
    main = Caller(dice, risk, callees, [("%argc", "i32"), ("@table", "ptr")])
    for text in (f"alloca [{SIZE} x i8], align 16", f"call ptr @malloc(i64 {SIZE})") * 2:
        block, filled = main.emit(text, "ptr"), dice.choice((SIZE, SIZE, SIZE, 24))
        main.do(f"call void @llvm.memset.p0.i64(ptr {block}, i8 0, i64 {filled}, i1 false)")
        main.do(f"store i64 {dice.getrandbits(40)}, ptr {block}")
    main.loop(0, ROUNDS, 5, "%round")
    main.do("ret i32 0")
    head = f"i32 @main(i32 %argc) {personality}"
    return "\n".join([PRELUDE, DECLARATIONS, *texts, main.text(head), ""])
