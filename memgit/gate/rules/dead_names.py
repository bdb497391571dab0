"""The rule against `[[links]]`, and bare names in an index, that lead to no file."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from memgit.formats.pointers import find_listed_names, find_wiki_links, link_key, without_code
from memgit.gate.changeset import Changeset, Trees, only_new
from memgit.model import Finding
from memgit.patterns import lazy_pattern
from memgit.store.layouts import TIDY_ROLES, Role
from memgit.store.links import LinkTargets
from memgit.store.snapshot import Snapshot

_MIN_LINKS_TO_ELSEWHERE = 5
"""If so many names are dead, and more than are live, the links are taken for those of a wiki outside the store."""
# An attachment, or the number of a ticket or a decision record.
_NO_NOTE = lazy_pattern(r"(?i:.*\.(?:png|jpe?g|gif|svg|webp|pdf|canvas))|[A-Z]+-?\d+")


def check_names(changeset: Changeset) -> Iterator[Finding]:
    """Report each name once for a file. Its `key` is the name, so that a dead one may move with its entry."""
    if changeset.trees is None or not changeset.touches(*TIDY_ROLES):
        return
    before = _Names(changeset.before, changeset.trees)
    after = _Names(changeset.after, changeset.trees)
    # Of several files with one dead name, a changed one is the newcomer.
    findings = sorted(after.find_dead(), key=lambda finding: finding.path in changeset.paths)
    for finding in only_new(findings, before.find_dead):
        name = str(finding.key[0])
        if before.targets.find(name) or not after.may_be_elsewhere(name):
            yield finding


class _Names:
    def __init__(self, snapshot: Snapshot, trees: Trees) -> None:
        self._snapshot = snapshot
        self._trees = trees
        self.targets = LinkTargets(snapshot)

    def find_dead(self) -> Iterator[Finding]:
        for path, names in self._linked.items():
            for name in names:
                if not self.targets.find(name):
                    yield _describe(path, _line_of(self._snapshot.text(path), name), name, f"[[{name}]]")
        for path in self._indexes:
            for number, line in enumerate(self._snapshot.text(path).split("\n"), 1):
                for name in find_listed_names(line):
                    if not self.targets.find(name):
                        yield _describe(path, number, name, name)

    def may_be_elsewhere(self, name: str) -> bool:
        """Whether a name that the store lacks may be a file of the project, a skill, or a page of some wiki."""
        file = posixpath.basename(name)
        if _NO_NOTE.fullmatch(file) or link_key(file) in self._names_in_repository:
            return True
        if any(name in names for names in self._linked.values()):
            return self._links_lead_elsewhere
        in_folder = re.compile(rf"\w/{re.escape(name)}")
        return any(in_folder.search(self._snapshot.text(path)) for path in self._snapshot.paths(*TIDY_ROLES))

    @cached_property
    def _linked(self) -> dict[str, list[str]]:
        return {path: find_wiki_links(self._snapshot.text(path)) for path in self._snapshot.paths(*TIDY_ROLES)}

    @property
    def _indexes(self) -> list[str]:
        if self._snapshot.layout.topics_are_memories:
            return self._snapshot.paths(Role.HOT, Role.INDEX)
        return self._snapshot.paths(Role.INDEX)

    @cached_property
    def _names_in_repository(self) -> set[str]:
        """A topic is left out: if the name were one, it would be live, or this change deletes it."""
        keys = set()
        for name in self._trees.list_names():
            is_in_store = name.startswith(self._trees.prefix)
            if not (is_in_store and self._snapshot.role(name.removeprefix(self._trees.prefix)) is Role.TOPIC):
                keys.add(link_key(posixpath.basename(name.removesuffix("/SKILL.md"))))
        return keys

    @cached_property
    def _links_lead_elsewhere(self) -> bool:
        if self._snapshot.layout.topics_are_memories:
            return False
        names = {name for names in self._linked.values() for name in names}
        dead = sum(not self.targets.find(name) for name in names)
        return dead >= _MIN_LINKS_TO_ELSEWHERE and dead > len(names) - dead


def _line_of(text: str, name: str) -> int:
    lines = without_code(text).split("\n")
    return next((number for number, line in enumerate(lines, 1) if name in find_wiki_links(line)), 1)


def _describe(path: str, line: int, name: str, spelled: str) -> Finding:
    message = f"this points at {spelled}, and no memory file has that name"
    fix = "correct the name, write that note, or remove the link"
    return Finding("dead-pointer", "warning", path, line, message, fix, key=(name,))
