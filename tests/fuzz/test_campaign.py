"""What a campaign finds depends on its plan alone, however it is run or cut short."""

import json
import os
import shlex
import signal
from pathlib import Path
from subprocess import PIPE

import pytest

from interp.fuzz.folder import open_folder, read_campaign

# Two wrong folds. Once there is a finding, it waits for as long as there is a file named `hold`.
REWRITE = """
import os, time
from interp import Editor

def rewrite(function, module):
    for shift in Editor(function, module).all("shl"):
        shift.opcode = "mul"
    for each in Editor(function, module).all("xor"):
        each.opcode = "or"
    while os.path.exists("hold") and os.path.exists("c/findings"):
        open(f"held-{os.getpid()}", "w").close()
        time.sleep(0.05)
"""
CORPUS = """
define i8 @shift(i8 %x) {
  %y = shl i8 %x, 3
  ret i8 %y
}
define i16 @sum(i16 %x, i16 %y) {
  %z = add i16 %x, %y
  ret i16 %z
}
"""
PROGRAMS = 160


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    home = tmp_path_factory.mktemp("plan")
    (home / "mine.py").write_text(REWRITE)
    (home / "corpus.ll").write_text(CORPUS)
    paths = ["--rewrite", f"{home / 'mine.py'}:rewrite", "--corpus", str(home / "corpus.ll")]
    return f"{shlex.join(paths)} --seed 3 --hang-after 1h"


@pytest.fixture(scope="module")
def undisturbed(plan, fuzz, contents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    fuzz(f"{plan} --programs {PROGRAMS} --out {folder}")
    findings = read_campaign(folder).findings
    assert findings[0].program == 0 and findings[-1].program > 0
    return contents(folder)


def test_a_campaign_goes_on_from_its_folder(plan, fuzz, contents, undisturbed):
    assert fuzz(f"{plan} --programs 7 --out c").summary["programs"] == 7
    ran = fuzz(f"--resume c --programs {PROGRAMS}")
    assert "resuming after 7 programs" in ran.errors
    assert (ran.status, len(ran.findings)) == (1, ran.summary["findings"])
    assert contents("c") == undisturbed


@pytest.mark.parametrize(
    ("number", "jobs", "status"),
    [(signal.SIGINT, 1, 130), (signal.SIGTERM, 2, 130), (signal.SIGKILL, 2, -signal.SIGKILL)],
)
def test_a_signal_loses_no_finding(
    plan, fuzz, contents, undisturbed, start, until, number, jobs, status
):
    Path("hold").touch()
    words = shlex.split(f"fuzz {plan} --programs {PROGRAMS} --out c --jobs {jobs} --json")
    campaign = start("interp.cli", *words, stdout=PIPE, stderr=PIPE, text=True)
    first = json.loads(campaign.stdout.readline())
    until(lambda: list(Path().glob("held-*")))
    campaign.send_signal(number)
    # The pipes close only when the workers have ended too.
    rest, errors = campaign.communicate(timeout=240)
    assert campaign.returncode == status and "Traceback" not in errors
    shown = [first, *map(json.loads, rest.splitlines())]
    if number != signal.SIGKILL:
        assert shown.pop()["finished"] is False
    kept = read_campaign("c")
    assert kept.totals.programs < PROGRAMS
    assert {each["file"] for each in shown} <= {f"c/{each.file}" for each in kept.findings}
    assert all("@tgt" in Path(each["file"]).read_text() for each in shown)

    Path("hold").unlink()
    assert fuzz("--resume c").summary["finished"]
    assert contents("c") == undisturbed


def test_a_killed_worker_is_replaced(plan, contents, undisturbed, start, until):
    Path("hold").touch()
    words = shlex.split(f"fuzz {plan} --programs {PROGRAMS} --out c --jobs 2")
    campaign = start("interp.cli", *words, stdout=PIPE)
    held = until(lambda: next(Path().glob("held-*"), None))
    os.kill(int(held.name.removeprefix("held-")), signal.SIGKILL)
    Path("hold").unlink()
    assert campaign.wait(240) == 1
    assert contents("c") == undisturbed


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **local) as started:
        yield started


def test_a_cluster_that_loses_a_worker_finds_the_same(
    plan, contents, undisturbed, start, until, cluster
):
    Path("hold").touch()
    address = cluster.scheduler_address
    options = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard"
    options += " --dashboard-address 127.0.0.1:0 --local-directory dask"
    workers = [start("distributed.cli.dask_worker", address, *options.split()) for _ in range(2)]
    until(lambda: len(cluster.scheduler.workers) == 2)
    words = shlex.split(f"fuzz {plan} --programs {PROGRAMS} --out c --cluster {address}")
    campaign = start("interp.cli", *words, stdout=PIPE)
    until(lambda: next((w for w in workers if Path(f"held-{w.pid}").exists()), None)).kill()
    until(lambda: len(cluster.scheduler.workers) == 1)
    assert read_campaign("c").totals.programs < PROGRAMS
    Path("hold").unlink()
    assert campaign.wait(240) == 1
    assert contents("c") == undisturbed


def test_a_cluster_without_workers_or_scheduler_is_explained(plan, start, until, cluster):
    words = shlex.split(f"fuzz {plan} --out c --cluster {cluster.scheduler_address}")
    campaign = start("interp.cli", *words, stderr=PIPE, text=True)
    until(lambda: cluster.scheduler.tasks)
    cluster.close()
    errors = campaign.communicate(timeout=240)[1]
    assert "waiting for a worker" in errors and "is gone: go on with --resume" in errors
    assert campaign.returncode == 2 and "Traceback" not in errors


def test_a_seed_gives_the_same_findings_for_any_jobs(fuzz, contents, start):
    plan = "--rewrite fresh-load-to-poison -m llvm -m freeze-poison --programs 45 --seed 2"
    alone = fuzz(f"{plan} --out alone")
    assert alone.summary["failing"] > alone.summary["findings"] > 1
    words = f"fuzz {plan} --out three --jobs 3".split()
    other = start("interp.cli", *words, stdout=PIPE, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert other.wait(240) == 1
    assert contents("three") == contents("alone")


def test_a_campaign_may_end_by_time_or_by_findings(plan, fuzz):
    assert fuzz(f"{plan} --time 0.05s --out timed").summary["finished"]
    assert "give --time or --programs" in fuzz("--resume timed").errors
    summary = fuzz(f"{plan} --max-findings 1 --out first").summary
    assert (summary["programs"], summary["findings"]) == (1, 1)


def test_a_folder_is_never_mixed_with_another_campaign(plan, fuzz, start):
    fuzz(f"{plan} --programs 1 --out c")
    before = Path("c/campaign.json").read_text()
    assert "whose `seed` is 3" in fuzz(f"{plan} --seed 4 --out c").errors
    assert "--seed comes from the folder" in fuzz("--resume c --seed 4").errors
    assert "is not empty and holds no campaign" in fuzz(f"{plan} --out .").errors
    with open_folder(Path("c")):
        second = start("interp.cli", "fuzz", "--resume", "c", stderr=PIPE, text=True)
        assert "another campaign is running" in second.communicate(timeout=240)[1]
    assert Path("c/campaign.json").read_text() == before


def test_a_changed_corpus_is_not_resumed(fuzz):
    Path("a.ll").write_text(CORPUS)
    fuzz("--rewrite shift-to-multiply --corpus a.ll --programs 1 --out c")
    Path("a.ll").write_text(CORPUS.replace("add", "sub"))
    ran = fuzz("--resume c --programs 2")
    assert ran.status == 2 and "has changed since" in ran.errors
