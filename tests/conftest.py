import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def llvm_tool():
    """Finds an outside program, LLVM 22's if there are several, or skips the test."""

    def find(name):
        path = shutil.which(f"{name}-22") or shutil.which(name)
        if path is None:
            stop = pytest.fail if os.environ.get("LLPOISON_REQUIRE_TOOLS") else pytest.skip
            stop(f"{name} is not installed")
        return path

    return find


@pytest.fixture(autouse=True, scope="session")
def interrupts():
    """A shell's background job ignores SIGINT, and the tests that send one would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
