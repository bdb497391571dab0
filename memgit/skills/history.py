"""Blame for sentences, and the earlier names of skills, from one walk of history.

`git blame` walks history again for each file, which a catalog of a thousand skills cannot wait for.
It also dates a line anew when a paragraph is rewrapped, and so would keep an old claim young.
"""

import re
from datetime import date
from typing import NamedTuple

from memgit.engine.workspace import Workspace
from memgit.formats.blocks import Dialect
from memgit.formats.refs import split_tags
from memgit.formats.text import plain_text
from memgit.git.commits import list_changes, list_commits
from memgit.store.layouts import CONFIG_PATH, ENTRY_ROLES, Layout, Role


class _Version(NamedTuple):
    day: date
    path: str
    blob: str


class FileHistory:
    """The committed versions of each SKILL.md and memory file, followed through moves."""

    def __init__(self, workspace: Workspace, layout: Layout) -> None:
        self._workspace = workspace
        self._versions: dict[str, list[_Version]] = {}
        self._words: dict[str, str] = {}
        repo = workspace.repo
        if repo is None or repo.commit_id("HEAD") is None:
            return
        roles = (*ENTRY_ROLES, Role.READ_ONLY, Role.SKILL)
        globs = [rule.glob for rule in layout.rules if rule.role in roles and rule.dialect is not Dialect.OPAQUE]
        pathspecs = [repo.glob_pathspec(glob, "glob,icase") for glob in (*globs, CONFIG_PATH)]
        commits = list_commits(repo, "--no-merges", "--topo-order", "--reverse", "HEAD", pathspecs=pathspecs)
        changes = list_changes(repo, commits, pathspecs)
        for commit in commits:
            removed = {c.old: self._versions.get(c.path, []) for c in changes[commit.id] if c.new is None}
            for path, old, new in changes[commit.id]:
                if new:
                    earlier = self._versions.pop(path, []) if old else list(removed.get(new, []))
                    earlier.append(_Version(commit.day, path, new))
                    self._versions.pop(path, None)
                    self._versions[path] = earlier

    def paths(self) -> list[str]:
        """Return every path that there has been, the last written first."""
        return list(reversed(self._versions))

    def names_of(self, path: str) -> list[str]:
        return list(dict.fromkeys(version.path for version in reversed(self._versions.get(path, []))))

    def added_on(self, path: str) -> date | None:
        return next((version.day for version in self._versions.get(path, [])), None)

    def written_on(self, path: str, text: str) -> tuple[date | None, bool]:
        """Return the first day of the unbroken run of versions that hold `text`, and whether it is all of them."""
        wanted, day = _words(text), None
        for version in reversed(self._versions.get(path, [])):
            if version.blob not in self._words:
                self._words[version.blob] = _words(plain_text(self._workspace.blobs.read(version.blob)))
            if wanted not in self._words[version.blob]:
                return day, False
            day = version.day
        return day, True


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", split_tags(text)[0]), ""])
