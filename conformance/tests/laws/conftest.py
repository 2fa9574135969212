"""A test that takes `ask` runs on the C library and on the model; `ask_c` is the C alone."""

import pytest
from law_tools import ask_model, asking

from mxref_conformance.driver import Driver


@pytest.fixture(scope="module")
def ask_c(build_dir):
    with Driver([str(build_dir / "mxref-driver")]) as driver:
        driver.start()
        yield asking(driver.ask)
        driver.finish()


@pytest.fixture(scope="module", params=["c", "model"])
def ask(request):
    return request.getfixturevalue("ask_c") if request.param == "c" else ask_model
