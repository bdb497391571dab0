"""Pointers: the links and backticked paths by which one memory file names another."""

import posixpath
from urllib.parse import unquote

from memgit.patterns import lazy_pattern

_LINK = lazy_pattern(r"\]\(<?([^()<>\s]{1,300})>?(?:\s+\"[^\"]*\")?\)|\((/[^()\s]{1,300}\.md)\)")
_PATH = lazy_pattern(r"`((?:[\w.-]+/)*[\w.-]+\.[A-Za-z]\w{0,5})`|(?<![\w/.`(-])((?:[\w-]+/)+[\w.-]+\.md)\b")


def find_pointers(text: str) -> list[str]:
    """Return the relative paths that `text` names, as written."""
    links = [
        unquote((first or second).partition("#")[0], errors="surrogateescape") for first, second in _LINK.findall(text)
    ]
    paths = [first or second for first, second in _PATH.findall(text)]
    return [target for target in dict.fromkeys(links + paths) if target and ":" not in target]


def pointer_targets(pointer: str, origin: str, memory_folder: str) -> list[str]:
    """Return the paths, from the store's root, that a pointer in the file `origin` may mean."""
    bases = (posixpath.dirname(origin), memory_folder, "")
    paths = (posixpath.normpath(posixpath.join(base, pointer.lstrip("/"))) for base in bases)
    return [path for path in dict.fromkeys(paths) if not path.startswith("..")]
