"""The model as a driver: one request a line in, one reply a line out."""

import json
import sys

from . import answer

for line in sys.stdin.buffer:
    print(json.dumps(answer(json.loads(line))), flush=True)
