"""Pointers that lead nowhere. A path that this repository never held may belong to another, and is left alone."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from memgit.formats.logs import log_day
from memgit.formats.pointers import find_pointers, pointer_targets
from memgit.gate.clutter import TIDY_ROLES
from memgit.model import Entry, Finding
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

_CODE_SPAN = lazy_pattern(r"`[^`\n]*`")
_PLACEHOLDER = lazy_pattern(r"YYYY|[*{}$<>]|\.\.\.")


@dataclass(frozen=True)
class Tree:
    """The whole repository at one moment. Its names start at the top, and `prefix` leads to the store."""

    prefix: str
    has: Callable[[str], bool]


class Pointer(NamedTuple):
    """`names` are the files of the repository that `text` may mean."""

    entry: Entry
    text: str
    names: tuple[str, ...]


def find_unanswered(snapshot: Snapshot, paths: Iterable[str], tree: Tree) -> Iterator[Pointer]:
    """Yield the pointers for which there is no file. A log that was archived is still there."""
    archived: set[str] | None = None
    for path in (path for path in paths if snapshot.role(path) in TIDY_ROLES):
        for entry in snapshot.document(path).entries:
            for text in (text for text in find_pointers(entry.text) if not _PLACEHOLDER.search(text)):
                inside = pointer_targets(text, path, snapshot.layout.folder)
                outside = pointer_targets(text, tree.prefix + path, "")
                names = tuple(dict.fromkeys([*(tree.prefix + target for target in inside), *outside]))
                if not names or any(map(tree.has, names)):
                    continue
                if log_day(file := posixpath.basename(text)):
                    archived = {log.file for log in snapshot.logs()} if archived is None else archived
                if file not in (archived or ()):
                    yield Pointer(entry, text, names)


def describe_dead(
    snapshot: Snapshot,
    pointers: Collection[Pointer],
    is_committed: Callable[[str], bool],
    deletions: Callable[[Collection[str]], Mapping[str, str]],
) -> Iterator[Finding]:
    """Report the pointers whose file was deleted, in history or since the last commit, or is a topic never written."""
    deleted_in = deletions({name for pointer in pointers for name in pointer.names})
    for pointer in pointers:
        fix = "correct the path, or remove the entry"
        commit = next((deleted_in[name] for name in pointer.names if name in deleted_in), None)
        if any(map(is_committed, pointer.names)):
            fate = "this change deletes"
        elif commit:
            fate, fix = f"was deleted in {commit[:12]}", f"{fix}; `git show --stat {commit[:12]}` says why it went"
        elif _names_a_topic(snapshot, pointer):
            fate = "does not exist"
        else:
            continue
        message = f"this points at {pointer.text}, which {fate}"
        yield Finding("dead-pointer", "warning", pointer.entry.path, pointer.entry.line, message, fix)


def _names_a_topic(snapshot: Snapshot, pointer: Pointer) -> bool:
    """A bare `README.md` in prose is some project's file. A link, or a path into the store, is ours."""
    is_link = f"]({pointer.text}" in unquote(_CODE_SPAN.sub("", pointer.entry.text))
    targets = pointer_targets(pointer.text, pointer.entry.path if is_link else "", snapshot.layout.folder)
    return (is_link or "/" in pointer.text) and any(snapshot.role(t) in (Role.TOPIC, Role.RECALL) for t in targets)
