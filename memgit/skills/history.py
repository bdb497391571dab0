"""Blame for sentences, and the earlier names of skills, from one walk of the timeline.

`git blame` walks history again for each file, which a catalog of a thousand skills cannot wait for.
It also dates a line anew when a paragraph is rewrapped, and so would keep an old claim young.
"""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from memgit.engine.workspace import Workspace
from memgit.formats.blocks import Dialect
from memgit.formats.refs import split_tags
from memgit.formats.text import plain_text
from memgit.git.commits import FileChange
from memgit.store.layouts import CONFIG_PATH, ENTRY_ROLES, Layout, Role

_ROLES = (*ENTRY_ROLES, Role.READ_ONLY, Role.SKILL, Role.STATE)


class _CommittedFile(NamedTuple):
    day: date
    path: str
    blob: str


class FileHistory:
    """The committed versions of each SKILL.md and memory file, followed through moves."""

    def __init__(self, workspace: Workspace, layout: Layout) -> None:
        self._workspace = workspace
        self._versions: dict[str, list[_CommittedFile]] = {}
        """The versions of each path, oldest first. The paths are in the order of their latest versions."""
        self._words_by_blob: dict[str, str] = {}
        repo = workspace.repo
        if repo is None or repo.commit_id("HEAD") is None:
            return
        for commit, changes in reversed(list(workspace.timeline(layout).walk("HEAD", _ROLES))):
            self._add_commit(commit.day, [change for change in changes if _is_followed(layout, change.path)])

    def paths(self) -> list[str]:
        """Return every path that there has been, the last written first."""
        return list(reversed(self._versions))

    def names_of(self, path: str) -> list[str]:
        """Return the paths that a file has had, the latest first."""
        paths = [version.path for version in reversed(self._versions.get(path, []))]
        return list(dict.fromkeys(paths))

    def versions_of(self, path: str) -> list[tuple[date, str]]:
        return [(version.day, version.blob) for version in self._versions.get(path, [])]

    def added_on(self, path: str) -> date | None:
        versions = self._versions.get(path)
        return versions[0].day if versions else None

    def written_on(self, path: str, text: str) -> tuple[date | None, bool]:
        """Return since when a file has held `text` without a break, and whether it has from its first version.

        The day is None if the last committed version does not hold it.
        """
        wanted = _bare_words(text)
        day = None
        for version in reversed(self._versions.get(path, [])):
            if wanted not in self._words_of(version.blob):
                return day, False
            day = version.day
        return day, True

    def _add_commit(self, day: date, changes: Sequence[FileChange]) -> None:
        """A new file with the content of one that the same commit removes has moved, and takes over its versions."""
        removed_by_blob = {change.old: self._versions.get(change.path, []) for change in changes if change.new is None}
        for path, old_blob, new_blob in changes:
            if not new_blob:
                continue
            # Taking the path out and putting it back makes it the last key.
            versions = self._versions.pop(path, [])
            if not old_blob:
                versions = list(removed_by_blob.get(new_blob, []))
            versions.append(_CommittedFile(day, path, new_blob))
            self._versions[path] = versions

    def _words_of(self, blob: str) -> str:
        if blob not in self._words_by_blob:
            self._words_by_blob[blob] = _bare_words(plain_text(self._workspace.blobs.read(blob)))
        return self._words_by_blob[blob]


def _is_followed(layout: Layout, path: str) -> bool:
    rule = layout.rule_for(path)
    return path == CONFIG_PATH or (rule is not None and rule.dialect is not Dialect.OPAQUE)


def _bare_words(text: str) -> str:
    """Turn "It *fails*." into " It fails ". The outer spaces make a search with `in` match whole words."""
    untagged, _ = split_tags(text)
    words = re.findall(r"[^\W_]+", untagged)
    return " ".join(["", *words, ""])
