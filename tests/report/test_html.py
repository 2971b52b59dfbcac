"""The pages, as headless Chromium lays them out."""

import json
import os
import resource
import subprocess
from itertools import combinations, count
from pathlib import Path
from select import select

import pytest

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1500,1000",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-first-run",
    *["--no-sandbox"] * (os.geteuid() == 0),
]


class Tab:
    """Speaks the DevTools protocol, whose messages end in a zero byte."""

    def __init__(self, browser):
        self.browser, self.numbers, self.session, self.unread = browser, count(1), {}, b""
        self.events = set()
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Page.enable")
        self.send("Page.setLifecycleEventsEnabled", enabled=True)

    def send(self, method, **params):
        message = {"id": next(self.numbers), "method": method, "params": params, **self.session}
        self.browser.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != message["id"]:
            pass
        return answer["result"]

    def receive(self):
        while b"\0" not in self.unread:
            assert select([self.browser.stdout], [], [], 120)[0], "Chromium does not answer"
            chunk = self.browser.stdout.read(1 << 16)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if message.get("method") == "Page.lifecycleEvent":
            self.events.add((message["params"]["loaderId"], message["params"]["name"]))
        return message

    def open(self, file):
        loading = self.send("Page.navigate", url=Path(file).resolve().as_uri())["loaderId"]
        while (loading, "load") not in self.events:
            self.receive()

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.innerText"):
        """The expression for each visible element `e`."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.filter(e => e.checkVisibility()).map(e => {expression})")

    def click(self, selector, index=0):
        box = self.each(selector, "e.getBoundingClientRect().toJSON()")[index]
        at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)


@pytest.fixture(scope="module")
def tab(llvm_tool, tmp_path_factory):
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        pytest.skip("Chromium does not start under ulimit -v")
    words = [llvm_tool("chromium"), *FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    piped = ["bash", "-c", 'exec "$@" 3<&0 4>&1 </dev/null &>/dev/null', "bash", *words]
    with subprocess.Popen(piped, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        yield Tab(child)  # and Chromium ends when its pipe is closed


@pytest.fixture
def page(llpoison, tab):
    def show(*words):
        llpoison(*words, "--html", "page.html")
        assert "url(" not in Path("page.html").read_text()
        tab.open("page.html")
        assert tab.value("document.querySelectorAll('script, link, [src]').length") == 0
        assert tab.value("document.documentElement.scrollWidth <= innerWidth")
        return tab

    return show


def test_a_cell_opens_its_counterexample_beside_the_matrix(page):
    tab = page("matrix", "memcpy.ll", "proved.ll", "-m", "llvm", "-m", "poison-on-uninit")
    assert tab.each(".cell > a") == ["poison, pointers", "uninit, poison, pointers", "ok", "ok"]
    assert tab.each(".panel") == []

    tab.click(".cell > a", 1)
    assert tab.each(".panel h2") == ["memcpy under poison-on-uninit"]
    assert len(tab.each(".panel .verdict")) == 3
    assert "was never written, so all of %v is poison" in tab.each(".panel .blame")[0]
    source, target = tab.each(".panel .code", "e.getBoundingClientRect().toJSON()")
    assert source["top"] == target["top"] and source["right"] <= target["left"]
    assert tab.each(".matrix > table", "e.getBoundingClientRect().right")[0] <= source["left"]

    tab.click(".cell > a", 2)
    assert tab.each(".panel h3") == ["holds under llvm: proved for every input"]
    tab.click(".close")
    assert tab.each(".panel") == []


def test_kinds_of_byte_differ_by_more_than_colour(page):
    bytes_given = "[2a pp uu __ &other]", "--memory", "other=[00]"
    tab = page("compare", "memcpy.ll", "-f", "tgt", "[00 00 00 00]", *bytes_given)
    row = "main > .values tr:nth-child(2) .byte"
    kinds = ["value", "poison", "undef", "unwritten", "pointer"]
    assert tab.each(row, "e.classList[1]") == kinds
    assert tab.each(row) == ["2a", "pp", "uu", "__", "&other"]
    style = "getComputedStyle(e)"
    outlines = tab.each(row, f"[{style}.borderStyle, {style}.borderWidth]")
    assert all(first != second for first, second in combinations(outlines, 2))


def test_compare_shows_models_that_agree_once(page):
    tab = page("compare", "memcpy.ll", "-f", "tgt", "[00 00 00 00]", "[01 __ 03 04]")
    second_byte = ".outcomes tr:nth-child(2) .byte:nth-child(2)"
    assert dict(zip(tab.each(".outcomes h3"), tab.each(second_byte), strict=True)) == {
        "llvm": "uu",
        "poison-on-uninit": "pp",
        "freeze-poison, freezing-load": "??",
        "bitwise-poison, bitwise-logic": "pp",
    }


def test_check_opens_what_is_refuted_and_puts_it_first(page):
    Path("pairs").mkdir()
    for name in ("proved.ll", "memcpy.ll", "inline-assembly.ll"):
        Path(name).rename(f"pairs/{name}")
    tab = page("check", "pairs")
    assert tab.each("summary") == ["refuted memcpy", "unsupported inline-assembly", "holds proved"]
    assert tab.each("details", "e.open") == [True, False, False]
    assert tab.each(".values .faulty") == ["pp"] * 3
    assert tab.each(".source .blamed") == []
    assert [line.split()[1] for line in tab.each(".target .blamed")] == ["%v", "store"]


def test_a_fuzz_folder_becomes_a_page(page, llpoison):
    campaign = "--rewrite", "memcpy-to-integer", "-m", "poison-on-uninit", "--max-findings", 1
    llpoison("fuzz", *campaign, "-j", 1, "--out", "found")
    tab = page("fuzz", "--report", "found")
    assert tab.each("h1")[0].startswith("1 finding in")
    assert "memcpy" in tab.each(".source")[0]
    assert tab.each(".values .faulty")


def test_a_cell_of_the_heat_map_opens_its_examples(page, odd_file, odd_name, llvm_tool):
    opt, models = (
        f"{llvm_tool('opt')} -passes=instcombine",
        ["-m", "llvm", "-m", "poison-on-uninit"],
    )
    tab = page("survey", odd_file, "--opt", opt, *models, "-j", 1)
    assert tab.each("tbody th[scope=row]") == ["front end", "instcombine"]
    assert tab.each("td.cell > a") == ["0", "1 +1", "1", "1"]
    none, half, every, _ = tab.each("td.cell", "getComputedStyle(e).backgroundColor")
    assert len({none, half, every}) == 3

    tab.click("td.cell > a", 3)
    assert tab.each(".panel h2") == ["instcombine under poison-on-uninit"]
    assert tab.each(".panel summary") == ["Broken today: memcpy-to-integer, by uninit (1 broken)"]
    assert f'Shrunk from @"src{odd_name}", at {odd_file}:' in tab.each(".panel details > p")[0]
    assert "memcpy" in tab.each(".panel .source")[0] and tab.each(".panel .faulty")
    assert tab.value("document.images.length") == 0


@pytest.mark.parametrize("command", ["check", "matrix", "compare"])
def test_names_stay_text(page, odd_file, odd_name, command):
    call = ["-f", f"tgt{odd_name}", "[00 00 00 00]", "[pp 00 00 00]"] * (command == "compare")
    tab = page(command, odd_file, "-m", "llvm", *call)
    if command == "matrix":
        tab.click(".cell > a")
    assert f'%"v{odd_name}" = load' in tab.each(".blame")[0]
    assert tab.value("document.images.length") == 0
