from tests.exec.conftest import clang  # noqa: F401
