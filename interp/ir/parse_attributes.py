"""Reads attributes into the forms that `nodes.Attributes` describes."""

from __future__ import annotations

from interp.ir import words
from interp.ir.literals import is_number, read_integer
from interp.ir.nodes import Attributes
from interp.ir.parse_types import TypeParser
from semantics.types import IntType, Type, lane_type


class AttributeParser(TypeParser):
    def convention(self) -> str:
        token = self.tokens[self.at]
        if token == "cc":
            self.at += 1
            return f"cc {self.natural(10)}"
        if token == "riscv_vls_cc" and self.peek(1) == "(":
            self.at += 1
            return f"{token}({self._parenthesised_text()})"
        if token[-2:] == "cc" and token[0].isalpha() or token in words.CONVENTIONS:
            self.at += 1
            return "" if token == "ccc" else token
        return self.take() if token[:2] == "cc" and is_number(token[2:]) else ""

    def value_attributes(self) -> Attributes:
        """Those of a parameter, argument or result. `fit_attributes` completes them."""
        attributes: Attributes = {}
        while (token := self.tokens[self.at]) in words.PARAMETER_ATTRIBUTES or _is_string(token):
            self._attribute(attributes)
        return attributes

    def fit_attributes(self, attributes: Attributes, type: Type, pointee: Type | None) -> None:
        """Finishes the attributes that depend on their value's type."""
        bounds = attributes.get("range")
        if isinstance(bounds, tuple):
            if bounds[2] is not lane_type(type):
                raise self.error(f"a range of {bounds[2]} cannot describe {type}", bounds[3])
            attributes["range"] = bounds[:2]
        for name in words.TYPE_ATTRIBUTES.intersection(attributes):
            attributes[name] = attributes[name] or pointee
            if attributes[name] is None:
                raise self.error(f"`{name}` needs a type, as in `{name}(i32)`", self.at - 1)

    def function_attributes(self, attributes: Attributes) -> list[int]:
        """Reads into `attributes`. Returns where groups such as `#0` were named."""
        groups = []
        while True:
            token = self.tokens[self.at]
            if token[:1] == "#" and token[1:].isdigit():
                groups.append(self.at)
                self.at += 1
            elif token in words.FUNCTION_ATTRIBUTES or _is_string(token):
                self._attribute(attributes)
            else:
                return groups

    def _attribute(self, attributes: Attributes) -> None:
        if _is_string(self.peek()):
            key = self.string()
            attributes[f'"{key}"'] = self.string() if self.accept("=") else ""
        elif self.accept("nocapture"):
            attributes["captures"] = (frozenset(), frozenset())
        else:
            name = self.take()
            attributes[name] = self._argument(name)

    def _argument(self, name: str) -> object:
        match name:
            case "align":
                return self._alignment_argument()
            case "alignstack":
                return str(self._alignment_argument())
            case "dereferenceable" | "dereferenceable_or_null":
                return self._numbers(1)[0]
            case "allocsize":
                return (*self._numbers(2), None)[:2]
            case "range":
                return self._range()
            case "nofpclass":
                return self._float_classes()
            case "initializes":
                return tuple(self.integer_pair() for _ in self.items("(", ")"))
            case "memory":
                return self._memory()
            case "captures":
                return self._captures()
        if self.peek() != "(":
            return None
        if name in words.ATTRIBUTES_WITH_TEXT:
            return self._parenthesised_text()
        if name not in words.TYPE_ATTRIBUTES:
            raise self.error(f"`{name}` takes no argument")
        self.at += 1
        type = self.type()
        self.expect(")")
        return type

    def integer_pair(self) -> tuple[int, int]:
        self.expect("(")
        low = self.integer()
        self.expect(",")
        high = self.integer()
        if low >= high:
            raise self.error("the end of this range must be above its start", self.at - 1)
        self.expect(")")
        return low, high

    def _parenthesised_text(self) -> str:
        start = self.at
        self.skip_brackets("(")
        return self.text_since(start)[1:-1]

    def _alignment_argument(self) -> int:
        opener = self.accept_any(("(", "="))
        value = self.alignment()
        if opener == "(":
            self.expect(")")
        return value

    def _numbers(self, most: int) -> list[int]:
        numbers = [self.natural() for _ in self.items("(", ")")]
        if not 1 <= len(numbers) <= most:
            raise self.error("this attribute has the wrong number of arguments", self.at - 1)
        return numbers

    def _range(self) -> tuple[int, int, Type, int]:
        self.expect("(")
        start = self.at
        type = self.type()
        if not isinstance(type, IntType):
            raise self.error("a range has an integer type", start)
        low = self._bound(type)
        self.expect(",")
        high = self._bound(type)
        self.expect(")")
        if low == high != 0:
            raise self.error("the ends of a range must differ, unless both are 0", start)
        return low, high, type, start

    def _bound(self, type: IntType) -> int:
        value = read_integer(self.peek())
        if value is None or not -(1 << type.bits - 1) <= value < 1 << type.bits:
            raise self.expected(f"an integer that fits in {type}")
        self.at += 1
        return value % (1 << type.bits)

    def _float_classes(self) -> int:
        self.expect("(")
        mask = self.natural(10) if self.peek().isdigit() else 0
        while not mask or self.peek() != ")":
            mask |= words.FLOAT_CLASSES[self.expect_any(words.FLOAT_CLASSES, "a class of floats")]
        self.at += 1
        return mask

    def _key(self) -> str:
        """The `key` of `key: value`, or nothing."""
        if self.peek()[-1:] == ":":
            return self.take()[:-1]
        if self.peek(1) != ":":
            return ""
        self.at += 2
        return self.peek(-2)

    def _memory(self) -> dict[str, str]:
        effects: dict[str, str] = {}
        for _ in self.items("(", ")"):
            start = self.at
            location = self._key()
            if location and location not in words.MEMORY_LOCATIONS:
                raise self.error(f"`{location}` is not a kind of memory", start)
            kind = self.expect_any(words.ACCESS_KINDS, "none, read, write or readwrite")
            effects[location or "other"] = kind
        default = effects.get("other", "none")
        return dict.fromkeys(("argmem", "inaccessiblemem", "other"), default) | effects

    def _captures(self) -> tuple[frozenset[str], frozenset[str]]:
        sets: list[set[str]] = [set()]
        for _ in self.items("(", ")"):
            start = self.at
            if key := self._key():
                if key != "ret" or len(sets) > 1:
                    raise self.error("only one `ret:` can stand here", start)
                sets.append(set())
            if not self.accept("none"):
                sets[-1].add(self.expect_any(words.CAPTURE_COMPONENTS, "a part of a pointer"))
        return frozenset(sets[0]), frozenset(sets[-1])


def _is_string(token: str) -> bool:
    return token[:1] == '"' == token[-1]
