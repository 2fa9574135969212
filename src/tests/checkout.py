"""The pytest plugin of every test in a checkout: where the sources and the programs are."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(ROOT / "conformance"), os.environ.get("PYTHONPATH")])
)
os.environ.setdefault("MXREF_BUILD_DIR", str(ROOT))
# `make check` sets this to nothing when configured --without-valgrind.
os.environ.setdefault("VALGRIND", "valgrind")


def pytest_addoption(pluginmanager):
    pluginmanager.import_plugin("mxref_conformance.plugin")
    pluginmanager.import_plugin("pytester")


@pytest.fixture(scope="session")
def source_dir():
    return ROOT


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ["MXREF_BUILD_DIR"])


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """Becomes the current folder. It is emptied at once, since some tests leave large files."""
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)
