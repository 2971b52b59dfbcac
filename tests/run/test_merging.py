"""One run over all choices must agree with separate runs on each choice."""

from hypothesis import given, settings
from hypothesis import strategies as st

from interp import load, run
from semantics.models import MODELS

CHOICES = range(8)
BUFFER = "[01 02 __ 04 pp 06 07 08 09 0a uu 0c 0d 0e 0f 10]"


class Program:
    """Arithmetic, memory, calls, branches and loops, all steered by a three-bit argument."""

    def __init__(self, draw):
        self.draw, self.lines, self.count, self.block = draw, [], 0, "entry"
        self.values = ["%x"]

    def pick(self, *options):
        return self.draw(st.sampled_from(options))

    def emit(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def label(self, name):
        self.lines.append(f"{name}:")
        self.block = name

    def value(self):
        return self.pick(*self.values[::-1], "%x", "3")

    def small(self, mask):
        return self.emit(f"and i8 {self.pick('%x', self.value())}, {mask}")

    def condition(self):
        return self.emit(f"icmp {self.pick('ult', 'eq')} i8 {self.small(7)}, {self.pick(1, 2, 5)}")

    def pointer(self):
        base = self.pick("%p", "%slot", "%heap", "@table", None)
        base = base or self.emit(f"select i1 {self.condition()}, ptr %p, ptr %slot")
        index = self.pick("0", "5", None) or self.small(self.pick(7, 3, 6))
        return self.emit(f"getelementptr inbounds i8, ptr {base}, i8 {index}")

    def arithmetic(self):
        opcode = self.pick("add", "xor", "mul", "add nuw", "lshr")
        self.values.append(self.emit(f"{opcode} i8 {self.value()}, {self.value()}"))

    def load(self):
        type = self.pick("i16", "i32")
        wide = self.emit(f"load {type}, ptr {self.pointer()}, align 1")
        shifted = self.emit(f"lshr {type} {wide}, {self.pick(0, 8)}")
        self.values.append(self.emit(f"trunc {type} {shifted} to i8"))

    def store(self):
        wide = self.emit(f"sext i8 {self.value()} to i24")
        self.lines.append(f"store i24 {wide}, ptr {self.pointer()}, align 1")

    def sweep(self):
        length = self.pick("4", None) or self.small(7)
        source = self.pick(f"i8 {self.value()}", None) or f"ptr {self.pointer()}"
        name = "memset" if source.startswith("i8") else "memmove"
        self.lines.append(
            f"call void @llvm.{name}(ptr {self.pointer()}, {source}, i8 {length}, i1 0)"
        )

    def call(self):
        self.values.append(self.emit(f"call i8 @count(ptr {self.pointer()}, i8 {self.small(3)})"))

    def through_memory(self):
        self.lines.append(f"store ptr {self.pointer()}, ptr %cell")

    def indirect(self):
        pointer = self.emit("load ptr, ptr %cell")
        self.values.append(self.emit(f"atomicrmw add ptr {pointer}, i8 {self.value()} monotonic"))

    def branch(self, depth):
        condition, name, arms = self.condition(), f"b{self.count}", []
        self.lines.append(f"br i1 {condition}, label %{name}.a, label %{name}.b")
        for arm in "ab":
            outer = list(self.values)
            self.label(f"{name}.{arm}")
            self.statements(depth + 1)
            arms.append(f"[{self.value()}, %{self.block}]")
            self.lines.append(f"br label %{name}")
            self.values = outer
        self.label(name)
        self.values.append(self.emit(f"phi i8 {', '.join(arms)}"))

    def loop(self, depth):
        bound, name = self.small(3), f"l{self.count}"
        self.lines.append(f"br label %{name}")
        before = self.block
        self.label(name)
        self.lines.append(f"%{name}.i = phi i8 [0, %{before}], [%{name}.next, %{name}.end]")
        self.values.append(f"%{name}.i")
        self.statements(depth + 1)
        self.lines.append(f"br label %{name}.end")
        self.label(f"{name}.end")
        self.lines.append(f"%{name}.next = add i8 %{name}.i, 1")
        again = self.emit(f"icmp ult i8 %{name}.i, {bound}")
        self.lines.append(f"br i1 {again}, label %{name}, label %{name}.out")
        self.label(f"{name}.out")

    def statements(self, depth):
        simple = ["store", "load", "sweep", "arithmetic", "call", "through_memory", "indirect"]
        for _ in range(self.pick(1, 2) if depth else self.pick(2, 3, 4)):
            name = self.pick(*["branch", "loop"] * (depth < 2), *simple)
            getattr(self, name)(*[depth] * (name not in simple))


@st.composite
def programs(draw):
    program = Program(draw)
    program.statements(0)
    body = "\n".join(program.lines)
    return f"""
    @table = global [16 x i8] c"abcdefghijklmnop"
    declare ptr @calloc(i64, i64)
    define internal i8 @count(ptr %p, i8 %n) {{
      %done = icmp eq i8 %n, 0
      br i1 %done, label %out, label %more
    more:
      %m = sub i8 %n, 1
      store i8 %m, ptr %p
      %r = call i8 @count(ptr %p, i8 %m)
      %s = add i8 %r, 3
      ret i8 %s
    out:
      ret i8 1
    }}
    define i8 @f(i8 %x, ptr %p) {{
    entry:
      %slot = alloca [16 x i8]
      store i96 1234567890123456789012345, ptr %slot, align 1
      %heap = call ptr @calloc(i64 4, i64 4)
      %cell = alloca ptr
      store ptr %heap, ptr %cell
      {body}
      ret i8 {program.values[-1]}
    }}"""


def bits_of(token):
    if len(token) == 8:
        return token
    return "".join(c * 4 if c in "pu_?" else f"{int(c, 16):04b}" for c in token)


def joined(tokens):
    """What one description must say of a byte, given what each execution leaves in it."""

    def join(bits):
        return next((c for c in "p_u?" if c in bits), "?" if len(set(bits)) > 1 else bits[0])

    return "".join(join(column) for column in zip(*map(bits_of, tokens), strict=True))


@settings(max_examples=60)
@given(programs(), st.sampled_from(list(MODELS)))
def test_all_choices_at_once_are_each_choice_alone(text, model):
    module = load(text)
    together = run(module, "0b00000???", BUFFER, model=model)
    apart = [run(module, choice, BUFFER, model=model) for choice in CHOICES]
    kinds = {each.kind for each in apart}
    if len({each.value for each in apart}) > 1:
        kinds.add("arbitrary")
    order = ["ub", "poison", "partly-poison", "undef", "arbitrary", "value"]
    assert together.kind == min(kinds, key=order.index)
    if together.kind == "value":
        assert together.value == apart[0].value
    if together.kind != "ub":
        columns = zip(*(each.memory[0].tokens for each in apart), strict=True)
        assert list(map(bits_of, together.memory[0].tokens)) == list(map(joined, columns))
