"""What pyproject.toml cannot say: the C extension, and where the version is."""

import re
from pathlib import Path

from setuptools import setup

(version,) = re.findall(r"AC_INIT\(\[mxref\], \[(.*?)\]", Path("configure.ac").read_text("utf-8"))

setup(
    version=version,
    cffi_modules=["src/python/build_native.py:builder"],
    # cffi keeps to the stable ABI, so one wheel serves every later Python.
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
