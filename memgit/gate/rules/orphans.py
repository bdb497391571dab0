"""The rule against topic files that nothing leads to."""

import fnmatch
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import unquote

from memgit.formats.pointers import find_wiki_links
from memgit.gate.changeset import Changeset
from memgit.gate.restoring import CHECK_FIX
from memgit.model import Finding
from memgit.patterns import lazy_pattern
from memgit.remedies import Remedy
from memgit.store.layouts import TIDY_ROLES, Role
from memgit.store.links import LinkTargets
from memgit.store.snapshot import Snapshot

# A bare `notes.md`, or a name with spaces that follows the start of a link or a folder.
_NAMED_FILE = lazy_pattern(r"(?<![\w.%+-])[\w.%+-]+\.md\b|(?<=[(/<])[^()/<>\n]{1,200}\.md\b", re.IGNORECASE)
# A name in backticks may leave out `.md`, or stand for several files, as `plan-*` does.
_QUOTED_NAME = lazy_pattern(r"`(\w[\w-]{2,200}\*?)(?:\.md)?`")


def check_orphans(changeset: Changeset) -> Iterable[Finding]:
    return changeset.newly_found(_describe_orphans) if changeset.touches(*TIDY_ROLES) else ()


def orphan_topics(snapshot: Snapshot) -> list[str]:
    """Return the topics that no chain of mentions reaches from a hot file or an index.

    Only the folder that the index covers counts: the files beside it are often a skill's own.
    """
    if not snapshot.layout.needs_index:
        return []
    folder = snapshot.layout.folder_of(Role.INDEX) or ""
    unreached_by_name: dict[str, list[str]] = defaultdict(list)
    for path in snapshot.paths(Role.TOPIC):
        if path.startswith(folder):
            unreached_by_name[_file_name(path)].append(path)

    to_read = snapshot.paths(Role.INDEX, Role.HOT, Role.READ_ONLY, Role.RECALL_INDEX)
    targets = LinkTargets(snapshot)
    while to_read and unreached_by_name:
        text = snapshot.text(to_read.pop())
        for mention in [*_mentions(text, targets), *_quoted_names(text, unreached_by_name)]:
            to_read += unreached_by_name.pop(_file_name(mention), ())
    unreached = {path for paths in unreached_by_name.values() for path in paths}
    return sorted(_without_unlisted_folders(snapshot, unreached))


def _without_unlisted_folders(snapshot: Snapshot, unreached: set[str]) -> Iterable[str]:
    """A subfolder of notes of which the index has none, such as `archive/`, is kept out of it on purpose."""
    if not snapshot.layout.topics_are_memories:
        return unreached
    listed = {posixpath.dirname(path) for path in snapshot.paths(Role.HOT, Role.TOPIC) if path not in unreached}
    listed.add(snapshot.layout.folder.rstrip("/"))
    return [path for path in unreached if posixpath.dirname(path) in listed]


def _mentions(text: str, targets: LinkTargets) -> Iterator[str]:
    for name in _NAMED_FILE.findall(text):
        yield unquote(name)
    for name in find_wiki_links(text):
        yield from targets.find(name)


def _quoted_names(text: str, file_names: Collection[str]) -> Iterator[str]:
    for name in _QUOTED_NAME.findall(text.lower()):
        if name.endswith("*"):
            yield from fnmatch.filter(file_names, name)
        # One word, such as `docker`, more often names the thing than the topic about it.
        elif "-" in name or "_" in name:
            yield f"{name}.md"


def _file_name(path: str) -> str:
    return posixpath.basename(path).lower()


def _describe_orphans(snapshot: Snapshot) -> Iterator[Finding]:
    message = "no index or memory file names this topic, so an agent will not find it"
    fix = Remedy(CHECK_FIX, " lists it in the index")
    if snapshot.layout.topics_are_memories:
        fix = Remedy(fix, ", unless a command removed its line")
    for path in orphan_topics(snapshot):
        yield Finding("orphan-topic", "warning", path, 1, message, fix, key=(path,))
