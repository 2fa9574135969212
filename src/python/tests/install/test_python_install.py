"""The package as pip delivers it."""

import importlib.metadata
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import ROOT, run

import mxref

TOOLS = Path(sys.prefix).with_name("tools")
FREE_THREADED = Path(sys.prefix).with_name("free-threaded") / "bin/python"
COMMAND = Path(sys.prefix, "bin/mxref")


def test_this_is_the_installed_wheel_on_numpy_2():
    assert Path(mxref.__file__).is_relative_to(sys.prefix)
    assert int(np.__version__.split(".")[0]) >= 2
    assert f"[{mxref.__version__}]" in (ROOT / "configure.ac").read_text()


def test_the_wheel_is_manylinux_and_carries_its_codecs():
    wheel = importlib.metadata.distribution("mxref")
    assert "-abi3-manylinux" in wheel.read_text("WHEEL")
    linked = run("ldd", *map(wheel.locate_file, ["mxref/_native.abi3.so", "mxref_command/mxref"]))
    codecs = [line for line in linked.stdout.splitlines() if "libjpeg" in line or "libpng" in line]
    assert len(codecs) == 4 and all("/mxref.libs/" in line for line in codecs), linked.stdout


@pytest.mark.parametrize("command", [[COMMAND], [sys.executable, "-m", "mxref"]])
def test_the_command_does_its_main_jobs(command):
    assert run(*command, "--version").stdout == f"mxref {mxref.__version__}\n"
    for number in range(4):
        Image.new("RGB", (8, 8), (60 * number, 0, 0)).save(f"{number}.jpg")
    Path("a.lst").write_text("".join(f"{i}\t{i % 2}\t{i}.jpg\n" for i in range(4)))
    run(*command, "pack", "a.lst", "-o", "a.rec")
    run(*command, "verify", "a.rec")
    assert json.loads(run(*command, "info", "--json", "a.rec").stdout)["records"] == 4
    run(*command, "extract", "a.rec", "-o", "out")
    assert sorted(Path("out").glob("*.jpg"))[3].read_bytes() == Path("3.jpg").read_bytes()
    assert subprocess.run([*command, "nonsense"], capture_output=True).returncode == 2


def test_the_command_ends_quietly_when_its_reader_has_gone():
    gone, pipe = os.pipe()
    os.close(gone)
    done = subprocess.run([COMMAND, "--help"], stdout=pipe, stderr=subprocess.PIPE)
    os.close(pipe)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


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


def test_a_missing_header_is_named():
    """Headers that refuse to compile stand in for ones that are not installed."""
    for header in ("jpeglib.h", "png.h"):
        Path(header).write_text("#error\n")
    command = [TOOLS / "bin/python", "setup.py", "build_ext", "-t", Path.cwd(), "-b", Path.cwd()]
    environment = {**os.environ, "CC": f"gcc -I{Path.cwd()}"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    last_line = done.stderr.splitlines()[-1]
    assert done.returncode and "libjpeg-dev" in last_line and "libpng-dev" in last_line
    assert "python3-dev" not in last_line


@pytest.mark.skipif(not FREE_THREADED.exists(), reason="scripts/setup found no micromamba")
def test_it_installs_on_free_threaded_python_and_leaves_the_lock_off():
    run(FREE_THREADED, "-m", "pip", "install", "--target", "site", f"git+{ROOT.as_uri()}")
    code = "import mxref, sys; print(len(mxref.pooling_dataset('YOLOV2')), sys._is_gil_enabled())"
    done = run(FREE_THREADED, "-c", code, env={**os.environ, "PYTHONPATH": "site"})
    assert (done.stdout, done.stderr) == ("5 False\n", "")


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
