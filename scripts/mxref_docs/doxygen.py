"""Runs Doxygen with docs/Doxyfile: first to survey the public headers, then to render the site."""

import re
import subprocess
from pathlib import Path

from . import DocsError

# Pages and pictures do not exist yet, so references to them cannot be judged in this run.
_SURVEY = """
INPUT = include docs/site/groups
GENERATE_HTML = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
SOURCE_BROWSER = NO
HIDE_UNDOC_MEMBERS = NO
HIDE_UNDOC_CLASSES = NO
WARN_AS_ERROR = NO
WARN_LOGFILE = "$(STAGE)/survey.log"
"""

# The frame of search results calls into its page, which a browser forbids between local files.
# Messages are allowed, and docs/site/header.html acts on them.
_SEARCH_MENDS = {
    "parent.searchBox.CloseResultsWindow()": 'parent.postMessage("close search", "*")',
    'parent.document.getElementById("MSearchField").focus()': (
        'parent.postMessage("focus search", "*")'
    ),
}
# A function is listed for its declaration and for its definition, and so takes a second click.
_LISTED_TWICE = re.compile(r"\[('[^']*'),1,'[^']*'\],\[\1,1,'[^']*'\]")


def _mend_search(folder: Path) -> None:
    for script in folder.glob("*.js"):
        text = _LISTED_TWICE.sub(r"[\1,1,'']", script.read_text(encoding="utf-8"))
        for call, message in _SEARCH_MENDS.items():
            text = text.replace(call, message)
        script.write_text(text, encoding="utf-8")


class Doxygen:
    """One source tree, and the folder in which to work."""

    def __init__(self, root: Path, stage: Path, theme: Path, version: str) -> None:
        self._root, self._stage = root, stage
        self._variables = {"STAGE": str(stage), "THEME": str(theme), "VERSION": version}

    def survey(self) -> Path:
        """Gives a folder of XML that describes the public headers alone."""
        self._run(_SURVEY)
        return self._stage / "xml"

    def render(self) -> Path:
        """Gives a folder of HTML. Any warning is a failure."""
        self._run("")
        _mend_search(self._stage / "html/search")
        return self._stage / "html"

    def _run(self, overrides: str) -> None:
        # Doxygen could fill these in from the environment, but would split a path at its spaces.
        settings = (self._root / "docs/Doxyfile").read_text(encoding="utf-8") + overrides
        settings = re.sub(r"\$\((\w+)\)", lambda name: self._variables[name[1]], settings)
        result = subprocess.run(
            ["doxygen", "-"],
            input=settings,
            text=True,
            cwd=self._root,
            check=False,
        )
        if result.returncode:
            raise DocsError("Doxygen reported the faults above")
