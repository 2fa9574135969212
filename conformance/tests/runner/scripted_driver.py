"""A driver that does whatever a request's `do` says, most of it wrong.

Its one optional argument is a JSON object that overrides keys of its reply to `hello`.
"""

import json
import os
import signal
import subprocess
import sys
import time

HELLO = {
    "protocol": 1,
    "name": "scripted",
    "version": "1",
    "ops": ["recordio.read"],
    "features": [],
}


def flood(stream):
    while True:
        stream.write("x" * 65536)


def hang_with_a_child(args):
    child = subprocess.Popen(["sleep", "600"])
    with open(args["pid_file"], "w") as file:
        file.write(str(child.pid))
    time.sleep(600)


ACTIONS = {
    "behave": lambda args: None,
    "crash": lambda args: os.kill(os.getpid(), signal.SIGSEGV),
    "exit": lambda args: sys.exit(args.get("words", 0)),
    "hang": lambda args: time.sleep(600),
    "hang-with-a-child": hang_with_a_child,
    "flood-stdout": lambda args: flood(sys.stdout),
    "flood-stderr": lambda args: flood(sys.stderr),
    "chatter": lambda args: sys.stderr.write("x" * (4 << 20)),
    "close-stdout": lambda args: (os.close(1), time.sleep(600)),
}

for line in sys.stdin:
    request = json.loads(line)
    args = request["args"]
    if request["op"] == "hello":
        reply = {"ok": HELLO | json.loads(sys.argv[1] if sys.argv[1:] else "{}")}
    else:
        ACTIONS[args.get("do", "behave")](args)
        reply = args.get("reply", {"ok": {"records": []}})
    text = args.get("raw", json.dumps({"id": request["id"], **reply}))
    os.write(1, text.replace("ID", str(request["id"])).encode("latin-1") + b"\n")
    time.sleep(args.get("then_sleep", 0))
