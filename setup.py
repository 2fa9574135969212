"""What pyproject.toml cannot say: the C extension, what it needs, and where the version is."""

import re
import sysconfig
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, ExecError, PlatformError

# Each header that the build needs, with the packages that hold it on Debian and on Fedora.
NEEDED = {
    "stdio.h": "a C compiler (gcc and libc6-dev, or gcc)",
    "Python.h": "Python's headers (python3-dev or python3-devel)",
    "jpeglib.h": "libjpeg-turbo's headers (libjpeg-dev or libjpeg-turbo-devel)",
    "png.h": "libpng's headers (libpng-dev or libpng-devel)",
}


class CheckedBuild(build_ext):
    """Names all that is missing at once, before a page of compiler errors can bury it."""

    def compiles(self, header: str) -> bool:
        probe = Path(self.build_temp, "probe.c")
        probe.parent.mkdir(parents=True, exist_ok=True)
        # jpeglib.h uses FILE without including stdio.h.
        probe.write_text(f"#include <stdio.h>\n#include <{header}>\n", "utf-8")
        try:
            self.compiler.compile([str(probe)], output_dir=self.build_temp)
        except (CompileError, ExecError):
            return False
        return True

    def build_extensions(self) -> None:
        if missing := [header for header in NEEDED if not self.compiles(header)]:
            # Without a compiler every probe fails, and says nothing about its own header.
            causes = missing[:1] if "stdio.h" in missing else missing
            raise PlatformError(f"mxref needs {' and '.join(NEEDED[name] for name in causes)}")
        super().build_extensions()


(version,) = re.findall(r"AC_INIT\(\[mxref\], \[(.*?)\]", Path("configure.ac").read_text("utf-8"))

# cffi keeps to the stable ABI, so one wheel serves every later Python. A free-threaded Python has
# no such ABI, and gets a wheel for its own version.
is_free_threaded = sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    version=version,
    cffi_modules=["src/python/build_native.py:builder"],
    cmdclass={"build_ext": CheckedBuild},
    options={} if is_free_threaded else {"bdist_wheel": {"py_limited_api": "cp310"}},
)
