"""The version is written in three places, which agree."""

import re

from programs import run


def test_the_headers_the_build_and_the_runner_name_one_release(source_dir):
    header = (source_dir / "include/mxref/version.h").read_text("utf-8")
    version = ".".join(re.findall(r"#define MXR_VERSION_\w+ (\d+)", header))
    assert run("mxref", "--version").decode() == f"mxref {version}\n"
    assert f'version = "{version}"' in (source_dir / "conformance/pyproject.toml").read_text()
