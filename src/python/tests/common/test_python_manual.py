import re

from support import ROOT, run_python


def test_the_examples_of_the_manual_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert blocks
    run_python("".join(blocks))
