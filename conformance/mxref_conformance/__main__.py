"""`python3 -m mxref_conformance` is `mxref-conform`."""

import sys

from .cli import main

sys.exit(main())
