"""The package as pip delivers it."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from support import ROOT, run

import mxref

TOOLS = Path(sys.prefix).with_name("tools")


def test_this_is_the_installed_wheel_on_numpy_2():
    assert Path(mxref.__file__).is_relative_to(sys.prefix)
    assert int(np.__version__.split(".")[0]) >= 2
    assert f"[{mxref.__version__}]" in (ROOT / "configure.ac").read_text()


def test_the_tuned_kernels_are_compiled_in():
    has_avx2 = "avx2" in Path("/proc/cpuinfo").read_text()
    assert (mxref.simd_level() != "plain") == (has_avx2 or platform.machine() == "aarch64")


def test_a_git_url_installs_with_only_a_compiler_and_with_the_flags_of_make():
    Path("bin").mkdir()
    compilers = {"gcc", f"{platform.machine()}-linux-gnu-gcc"}
    for tool in filter(None, map(shutil.which, [*compilers, "as", "ld", "git"])):
        Path("bin", Path(tool).name).symlink_to(tool)
    log = run(
        *[TOOLS / "bin/pip", "install", "-v", "--no-deps", "--no-cache-dir", "--target", "site"],
        f"git+{ROOT.as_uri()}",
        env={**os.environ, "PATH": str(Path("bin").resolve())},
    )
    compiled = [line for line in (log.stdout + log.stderr).splitlines() if " -c src/" in line]
    assert any("src/pooling/kernels/" in line for line in compiled)
    assert all("-ffp-contract=off" in line and "-std=c11" in line for line in compiled)

    code = "import mxref; print(mxref.__file__, len(mxref.pooling_dataset('YOLOV2')))"
    output = run(sys.executable, "-c", code, env={**os.environ, "PYTHONPATH": "site"}).stdout
    assert output == f"{Path('site/mxref/__init__.py').resolve()} 5\n"


def test_the_types_reach_a_user_of_mypy():
    Path("user.py").write_text("""\
import numpy as np
import mxref
with mxref.InputSplit("a", "text", part_index=0, num_parts=2) as split:
    lines: list[bytes] = list(split)
pad: int = next(mxref.CSVLoader("a", (2,), batch_size=3, shuffle_parts=4)).pad_num
header, payload = mxref.recordio.unpack(mxref.recordio.MXIndexedRecordIO("a", "b", "r").read_idx(0))
mxref.pool2d(np.zeros(4), "maximum")
mxref.InputSplit("a", "text", num_part=2)
text: str = payload
""")
    command = [sys.executable, "-m", "mypy", "--strict", "user.py"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    faults = [line.split(":")[1] for line in output.splitlines() if ": error:" in line]
    assert faults == ["7", "8", "9"], output
