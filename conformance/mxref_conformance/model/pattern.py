"""URI-PATTERN: which patterns are allowed, and what they mean."""

import os
import re
import string
from dataclasses import dataclass

from .errors import Refusal

MAX_SIZE, MAX_VOIDS, MAX_DEPTH = 1024, 8, 32
ESCAPABLE = "[](){}*+|^$\\.-_ ,"
BRACKET = r"\[(\^?)(\]?(?:\[:\w+:\]|\[\..\.\]|\[=.=\]|[^]])*)\]"
TOKEN = re.compile(BRACKET + r"|\{(\d+)(,?)(\d*)\}|\\.|.", re.DOTALL)
CHARACTER_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": re.escape(string.punctuation),
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


@dataclass
class Cost:
    size: int = 0
    voids: int = 0
    may_be_empty: bool = True

    def checked(self) -> "Cost":
        if self.size > MAX_SIZE or self.voids > MAX_VOIDS:
            raise Refusal("out_of_range", "the pattern is too large")
        return self


def _repeated(piece: Cost, token: re.Match[str]) -> Cost:
    if token[3] is None:
        least = int(token[0] == "+")
        copies = least + 1
    else:
        least = int(token[3])
        copies = max(1, int(token[5] or least + len(token[4])))
    voids = (piece.voids + piece.may_be_empty) * copies
    return Cost(piece.size * copies + 1, voids, piece.may_be_empty or least == 0).checked()


def _measure(tokens: list[re.Match[str]], depth: int) -> Cost:
    """Takes the tokens of one group from the front of the list."""
    if depth > MAX_DEPTH:
        raise Refusal("out_of_range", "the pattern is nested too deeply")
    choices: list[list[Cost]] = [[]]
    while tokens:
        token = tokens.pop(0)
        text, pieces = token[0], choices[-1]
        if text == ")" and depth:
            break
        if text == "{" or (text[0] == "\\" and text[-1] not in ESCAPABLE):
            raise Refusal("syntax", f"{text} has no meaning here")
        if text == "|":
            choices.append([])
        elif text == "(":
            inner = _measure(tokens, depth + 1)
            pieces.append(Cost(inner.size + 2, inner.voids, inner.may_be_empty))
        elif text[0] in "*+{" and pieces:
            pieces[-1] = _repeated(pieces[-1], token)
        else:
            is_anchor = text in "^$"
            pieces.append(Cost(len(os.fsencode(text)), int(is_anchor), is_anchor))
    empty = sum(all(piece.may_be_empty for piece in choice) for choice in choices)
    size = sum(piece.size for choice in choices for piece in choice) + len(choices) - 1
    voids = sum(piece.voids for choice in choices for piece in choice) + empty
    return Cost(size, voids, empty > 0).checked()


def _python_token(token: re.Match[str]) -> str:
    """Respells one token of a POSIX extended expression for `re`."""
    if token[2] is None:
        return r"\Z" if token[0] == "$" else token[0]
    members = re.sub(
        r"\[:(\w+):\]|\[([.=])(.)\2\]|[^-]",
        lambda item: CHARACTER_CLASSES[item[1]] if item[1] else re.escape(item[3] or item[0]),
        token[2],
    )
    return f"[{token[1]}{members}]"


def compile_pattern(text: str) -> re.Pattern[bytes]:
    _measure(list(TOKEN.finditer(text)), 0)
    try:
        return re.compile(os.fsencode(TOKEN.sub(_python_token, text)), re.DOTALL)
    except (re.error, KeyError) as fault:
        raise Refusal("syntax", f"{text} is not a regular expression") from fault
