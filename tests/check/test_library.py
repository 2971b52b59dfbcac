import re
import subprocess

from interp import check_refinement
from interp.check.calls.library import declarations


def test_opt_infers_what_the_table_has(llvm_tool):
    """For one name of each entry whose types do not depend on the name."""
    names = {text: name for name, text in declarations().items() if not re.search("iN|fp", text)}
    lines = []
    for text, name in names.items():
        result, parameters = re.match(
            r"(?:.* )?(\w+) @\((.*?)\)(?: |$)", text.replace("(none)", "")
        ).groups()
        types = ", ".join(each.split()[0] for each in parameters.split(",") if each)
        lines.append(f"declare {result} @{name}({types})")
    command = [llvm_tool("opt"), "-S", "-passes=inferattrs", "-mtriple=x86_64-linux-gnu"]
    made = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True).stdout
    groups = dict(re.findall(r"attributes (#\d+) = \{ (.*) \}", made))
    inferred = {
        re.search(r"@(\S+?)\(", line)[1]: re.sub(r"#\d+", lambda m: groups[m[0]], line)
        for line in re.findall(r"(?m)^declare (.*)", made)
    }
    assert len(names) > 20
    for text, name in names.items():
        assert inferred[name].replace("mustprogress ", "") == text.replace("@", f"@{name}")


def pair(name, gained):
    body = f"define void @f(ptr noundef %p) {{\n  %r = call i32 @{name}(ptr %p)\n  ret void\n}}\n"
    (verdict,) = check_refinement(
        *(f"declare i32 @{name}(ptr) {each}\n{body}" for each in ("", gained))
    )
    return verdict.verdict


def test_only_a_library_function_may_gain_its_attributes():
    assert pair("uname", "nofree nounwind") == "holds"
    assert pair("uname", "willreturn") == "refuted"
    assert pair("mine", "nofree nounwind") == "refuted"


def test_that_a_library_function_synchronises_refutes_nothing():
    def verdict(name):
        body = f"{{\n  call ptr @{name}(ptr %p, i32 0, i64 8, i64 0)\n  ret void\n}}\n"
        head = f"declare ptr @{name}(ptr, i32, i64, i64)\ndefine void @f(ptr noundef %p)"
        return check_refinement(f"{head} {body}", f"{head} nosync {body}")[0].verdict

    assert (verdict("__memset_chk"), verdict("mine")) == ("unknown", "refuted")
