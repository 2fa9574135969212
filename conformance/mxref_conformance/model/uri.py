"""Chapter 4, naming the files: from a URI to a list of paths.

Paths stay as the URI spells them. Relative ones start from `folder`.
"""

import fnmatch
import os
import re
from collections.abc import Iterator

from .errors import Refusal
from .pattern import compile_pattern

ITEM_END = re.compile(r"[;?#]|\Z")
FILE_SCHEME = re.compile(r"\Afile://[^/]*")
PATTERN_CHARACTER = re.compile(r"[][(){}*+|^$\\]")
ARGUMENT = re.compile(r"[^=?]*=[^?]+")


def in_order(names: list[str]) -> list[str]:
    return sorted(names, key=os.fsencode)


def visible_names(place: str) -> list[str]:
    return [name for name in os.listdir(place) if not name.startswith(".")]


def files_below(folder: str, directory: str, recurse: bool) -> Iterator[str]:
    for name in visible_names(os.path.join(folder, directory)):
        path = os.path.join(directory, name)
        place = os.path.join(folder, path)
        if not os.path.exists(place):
            raise Refusal("not_found", f"{path} is a link that leads nowhere")
        if os.path.isfile(place):
            yield path
        elif recurse and os.path.isdir(place):
            yield from files_below(folder, path, recurse)


def existing(folder: str, path: str, recurse: bool) -> list[str]:
    """URI-LITERAL and URI-DIRECTORY."""
    if os.path.isdir(os.path.join(folder, path)):
        return in_order(list(files_below(folder, path, recurse)))
    if not os.path.isfile(os.path.join(folder, path)):
        raise Refusal("invalid_argument", f"{path} is neither a file nor a directory")
    return [path]


def matching(folder: str, path: str) -> list[str]:
    """URI-SCHEME and URI-PATTERN, for an item that does not exist."""
    if path == "stdin" or "://" in path:
        raise Refusal("invalid_argument", f"{path} is not a local file")
    directory, slash, component = path.rpartition("/")
    if not PATTERN_CHARACTER.search(component):
        raise Refusal("not_found", f"{path} does not exist")
    pattern = compile_pattern(component)
    place = os.path.join(folder, directory + slash)
    names = visible_names(place) if os.path.isdir(place) else []
    matches = {name for name in names if pattern.fullmatch(os.fsencode(name))}
    found = [name for name in matches if os.path.isfile(os.path.join(place, name))]
    if not found:
        raise Refusal("not_found", f"no file matches {path}")
    only_stars = set(PATTERN_CHARACTER.findall(component)) == {"*"}
    if only_stars and (missed := set(fnmatch.filter(names, component)) - matches):
        raise Refusal("syntax", f"{path} leaves out {min(missed)}, which a wildcard would match")
    return [directory + slash + name for name in in_order(found)]


def literal_length(folder: str, rest: str) -> int:
    """URI-LITERAL: the length of the longest item at the start of `rest` that exists, or 0."""
    for end in reversed([match.start() for match in ITEM_END.finditer(rest)]):
        path = FILE_SCHEME.sub("", rest[:end])
        if path and os.path.exists(os.path.join(folder, path)):
            return end
    return 0


def check_suffix(suffix: str) -> None:
    """URI-SUFFIX."""
    query, _, cache = suffix.partition("#")
    if cache:
        raise Refusal("invalid_argument", f"the cache #{cache} is not supported")
    if query[1:] and not all(map(ARGUMENT.fullmatch, query[1:].removesuffix("&").split("&"))):
        raise Refusal("syntax", f"{query} is not a list of key=value")


def resolve(folder: str, uri: str, recurse: bool) -> list[str]:
    """URI-LIST."""
    paths: list[str] = []
    rest = uri
    while True:
        literal = literal_length(folder, rest)
        item = rest[:literal] or ITEM_END.split(rest)[0]
        if not item:
            if len(rest) == len(uri) or rest.startswith(";"):
                raise Refusal("syntax", f"an item of the URI '{uri}' is empty")
            break
        path = FILE_SCHEME.sub("", item)
        paths += existing(folder, path, recurse) if literal else matching(folder, path)
        rest = rest[len(item) :]
        if not rest.startswith(";"):
            break
        rest = rest[1:]
    check_suffix(rest)
    return paths
