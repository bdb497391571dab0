"""Pointers: the links and backticked paths by which one memory file names another."""

import posixpath
from urllib.parse import unquote

from memgit.patterns import lazy_pattern

_LINK = lazy_pattern(
    r"\]\(<?([^()<>\s]{1,300})>?(?:\s+\"[^\"]*\")?\)"  # [text](topics/a.md "title")
    r"|\((/[^()\s]{1,300}\.md)\)"  # (/topics/a.md)
)
_PATH = lazy_pattern(
    r"`((?:[\w.-]+/)*[\w.-]+\.[A-Za-z]\w{0,5})`"  # `notes.txt`
    r"|(?<![\w/.`(-])((?:[\w-]+/)+[\w.-]+\.md)\b"  # topics/a.md, which without backticks needs its folder
)


def find_pointers(text: str) -> list[str]:
    """Return the paths that `text` names, each once. A link loses its `#fragment`, and a URL is left out."""
    targets = []
    for linked, bracketed in _LINK.findall(text):
        path = (linked or bracketed).partition("#")[0]
        targets.append(unquote(path, errors="surrogateescape"))
    for backticked, bare in _PATH.findall(text):
        targets.append(backticked or bare)
    return [target for target in dict.fromkeys(targets) if target and ":" not in target]


def pointer_targets(pointer: str, origin: str, memory_folder: str) -> list[str]:
    """Return the paths, from the store's root, that a pointer in the file `origin` may mean."""
    relative = pointer.lstrip("/")
    folders = (posixpath.dirname(origin), memory_folder, "")
    paths = [posixpath.normpath(posixpath.join(folder, relative)) for folder in folders]
    return [path for path in dict.fromkeys(paths) if not path.startswith("..")]
