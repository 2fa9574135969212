"""Starts the `mxref` command: the C program, which setup.py builds into this folder.

It is a package of its own so that starting the command does not import NumPy.
"""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    """Replaces Python by the program, which so has the process, its signals and its exit status."""
    # Python ignores these two, and a program inherits that: `mxref cat | head` would complain.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("mxref"), ["mxref", *sys.argv[1:]])
