"""The table against the parser, against LangRef and against the manual."""

import re
from collections import Counter
from pathlib import Path

import pytest

from interp.ir import parse_module, words
from semantics.langref import TABLE, Position, Section, Treatment, row_of
from semantics.langref.manual import page

LANGREF = Path("/usr/share/doc/llvm-22-doc/html/_sources/LangRef.rst.txt")
NAMES = {section: [name for row in rows for name in row.names] for section, rows in TABLE.items()}
ACCEPTED = {
    Section.PARAMETER: words.PARAMETER_ATTRIBUTES,
    Section.FUNCTION: words.FUNCTION_ATTRIBUTES,
    Section.FLAG: {flag for flags in words.FLAGS.values() for flag in flags} | {*words.TAIL_KINDS},
    Section.ORDERING: words.ORDERINGS,
    Section.LINKAGE: words.LINKAGES,
    Section.SYMBOL: words.QUALIFIERS | words.SANITIZER_FLAGS,
}


@pytest.mark.parametrize("section", ACCEPTED)
def test_each_name_that_the_parser_accepts_has_a_row(section):
    assert set(ACCEPTED[section]) - set(NAMES[section]) == set()


def test_each_property_that_the_parser_keeps_has_a_row():
    module = parse_module("""$f = comdat any
        @g = thread_local(localexec) global i8 0, section "s", partition "p", code_model "large"
        define void @f() comdat prefalign(4) gc "x" prefix i8 0 prologue i8 0 personality ptr @f {
          ret void
        }""")
    function = module.functions["f"]
    kept = {*module.variables["g"].properties, *function.properties, *function.constants}
    assert len(kept) == 9 and kept <= set(NAMES[Section.SYMBOL])


def test_each_flag_that_the_parser_sets_itself_has_a_row():
    texts = [each.read_text() for each in Path(words.__file__).parent.glob("parse_*.py")]
    found = set(re.findall(r'\.flags \|?= (?:frozenset\(\(|\{)"([^"]+)"', "".join(texts)))
    assert "cleanup" in found and found <= set(NAMES[Section.FLAG])


def test_no_name_has_two_rows():
    assert [n for names in NAMES.values() for n, count in Counter(names).items() if count > 1] == []


@pytest.mark.skipif(not LANGREF.exists(), reason="needs llvm-22-doc")
@pytest.mark.parametrize(
    ("section", "first", "last", "pattern"),
    [
        (
            Section.PARAMETER,
            "Parameter Attributes",
            "Garbage Collector Strategy Names",
            r'^``"?([\w-]+)',
        ),
        (Section.FUNCTION, "Function Attributes", "Global Attributes", r'^``"?([\w-]+)[^`]*``$'),
        (Section.SYMBOL, "Global Attributes", "Operand Bundles", r"^``(\w+)``$"),
        (Section.LINKAGE, "Linkage Types", "Calling Conventions", r"^``(\w+)``"),
        (Section.BUNDLE, "Operand Bundles", "Module-Level Inline Assembly", r'``"([\w.-]+)"``'),
        (Section.METADATA, "Metadata", "Module Flags Metadata", r"^'``(?!llvm\.l)(\S+)``' Meta"),
    ],
)
def test_each_name_of_langref_has_a_row(section, first, last, pattern):
    text = re.search(rf"^{first}\n[-=]+\n.*?^{last}\n[-=]+\n", LANGREF.read_text(), re.S | re.M)[0]
    found = set(re.findall(pattern, text, re.M))
    assert found and found - {name.strip('"') for name in NAMES[section]} == set()


@pytest.mark.parametrize(
    ("section", "name", "treatment"),
    [
        (Section.FUNCTION, "novel", Treatment.KEPT),
        (Section.FLAG, "novel", Treatment.KEPT),
        (Section.FUNCTION, '"target-cpu"', Treatment.NO_MEANING),
        (Section.METADATA, "novel", Treatment.NO_MEANING),
    ],
)
def test_a_name_without_a_row_is_opaque_unless_llvm_may_drop_it(section, name, treatment):
    assert row_of(section, name).at(Position.DEFINITION) is treatment


def test_the_manual_is_up_to_date():
    assert (Path(__file__).parents[3] / "docs" / "langref.md").read_text() == page()
