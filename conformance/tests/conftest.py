"""Makes the tests use this checkout's package and the programs built from it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

CONFORMANCE = Path(__file__).resolve().parents[1]

sys.path.insert(0, str(CONFORMANCE))
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(CONFORMANCE), os.environ.get("PYTHONPATH")])
)
os.environ.setdefault("MXREF_BUILD_DIR", str(CONFORMANCE.parent))
# `make check` sets this to nothing when configured --without-valgrind.
os.environ.setdefault("VALGRIND", "valgrind")

# The binding must be installed first, so its tests run under `make check-python`.
collect_ignore = ["python"]


def pytest_addoption(pluginmanager):
    pluginmanager.import_plugin("mxref_conformance.plugin")
    pluginmanager.import_plugin("pytester")


@pytest.fixture(scope="session")
def source_dir():
    return CONFORMANCE.parent


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ["MXREF_BUILD_DIR"])


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """Becomes the current folder. It is emptied at once, since some tests leave large files."""
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)
