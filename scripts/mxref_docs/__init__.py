"""Builds the HTML documentation. `make docs` runs it; `__main__` tells the steps in order."""


class DocsError(Exception):
    """A fault in the documentation's sources. The message has one line for each."""
