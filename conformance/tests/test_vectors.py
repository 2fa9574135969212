"""Every vector, on the C library under memcheck and on the Python model."""

import os
import shlex
import sys

from mxref_conformance.plugin import Target

reference = Target(
    shlex.quote(os.path.join(os.environ["MXREF_BUILD_DIR"], "mxref-driver")),
    valgrind=bool(os.environ["VALGRIND"]),
    require_all=True,
)
model = Target(shlex.join([sys.executable, "-m", "mxref_conformance.model"]), require_all=True)
