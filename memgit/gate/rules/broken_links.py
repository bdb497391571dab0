"""The rule against links that lead nowhere. A path that the repository never held may belong to another."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from memgit.formats.citations import without_citations
from memgit.formats.pointers import find_pointers, pointer_targets
from memgit.gate.changeset import Changeset, Trees, short_revision
from memgit.gate.rules.dead_names import check_names
from memgit.model import Entry, Finding
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.layout_files import SKILL_ARCHIVE
from memgit.store.layouts import TIDY_ROLES, Role
from memgit.store.snapshot import Snapshot

_LINKING = (*TIDY_ROLES, Role.RECALL)
_CODE_SPAN = lazy_pattern(r"`[^`\n]*`")
_PLACEHOLDER = lazy_pattern(r"YYYY|[*{}$<>]|\.\.\.")


class _Link(NamedTuple):
    """`names` are the files of the repository that `text` may mean."""

    entry: Entry
    text: str
    names: tuple[str, ...]


def check_links(changeset: Changeset) -> Iterator[Finding]:
    """Report the links that lost their file, or that were written without one."""
    by_path = list(_check_paths(changeset))
    yield from by_path
    reported = {(finding.path, finding.key) for finding in by_path}
    for finding in check_names(changeset):
        if (finding.path, finding.key) not in reported:
            yield finding


def _check_paths(changeset: Changeset) -> Iterator[Finding]:
    trees = changeset.trees
    if trees is None:
        return
    links = _newly_broken(changeset, trees)
    if not links:
        return
    deleted_in = trees.find_deletions({name for link in links for name in link.names})
    for link in links:
        if finding := _describe(changeset.after, link, trees, deleted_in):
            yield finding


def _newly_broken(changeset: Changeset, trees: Trees) -> list[_Link]:
    paths = changeset.after.paths(*_LINKING) if trees.may_have_deletions else changeset.having(*_LINKING)
    broken = list(_find_broken(changeset.after, paths, trees.prefix, trees.has))
    if not broken:
        return []
    # Counted over all these files at once, so that a broken link may move with its entry.
    earlier_paths = {link.entry.path for link in broken}.union(changeset.having(*_LINKING))
    known = Counter(link.text for link in _find_broken(changeset.before, earlier_paths, trees.prefix, trees.had))
    new = []
    for link in broken:
        if known[link.text]:
            known[link.text] -= 1
        else:
            new.append(link)
    return new


def _find_broken(
    snapshot: Snapshot, paths: Iterable[str], prefix: str, exists: Callable[[str], bool]
) -> Iterator[_Link]:
    for path in paths:
        for link in _links_in(snapshot, path, prefix):
            if not any(map(exists, link.names)) and not snapshot.has_log_called(link.text):
                yield link


def _links_in(snapshot: Snapshot, path: str, prefix: str) -> Iterator[_Link]:
    if snapshot.is_generated(path):
        return
    # A recall note tells of its day. It links even to a skill that was deleted, but an archived one has only moved.
    is_note = snapshot.role(path) is Role.RECALL
    if is_note and not (snapshot.layout.skills and snapshot.layout.skills in snapshot.text(path)):
        return
    for entry in snapshot.document(path).entries:
        for text in find_pointers(without_citations(entry.text)):
            if _PLACEHOLDER.search(text):
                continue
            targets = pointer_targets(text, path, snapshot.layout.folder)
            if is_note and not any(_is_archived_skill(snapshot, target) for target in targets):
                continue
            in_store = [prefix + target for target in targets]
            in_repository = pointer_targets(text, prefix + path, "")
            if names := tuple(dict.fromkeys([*in_store, *in_repository])):
                yield _Link(entry, text, names)


def _is_archived_skill(snapshot: Snapshot, path: str) -> bool:
    if snapshot.role(path) is not Role.SKILL:
        return False
    folder_and_file = "/".join(path.split("/")[-2:])
    return snapshot.read(f"{snapshot.layout.skills}{SKILL_ARCHIVE}/{folder_and_file}") is not None


def _describe(snapshot: Snapshot, link: _Link, trees: Trees, deleted_in: Mapping[str, str]) -> Finding | None:
    """Return None for a link that may be right in some other project."""
    fix = "correct the path, or remove the entry"
    commits = [short_revision(deleted_in[name]) for name in link.names if name in deleted_in]
    if snapshot.role(link.entry.path) is Role.RECALL:
        what_happened = "is archived"
        fix = "restore the skill, or point the link into the archive"
    elif trees.is_uncommitted and any(map(trees.had, link.names)):
        what_happened = "this change deletes"
    elif commits:
        what_happened = f"was deleted in {commits[0]}"
        fix = Remedy(f"{fix}; ", Command("git", "show", "--stat", commits[0]), " says why it went")
    elif _names_a_topic(snapshot, link):
        what_happened = "does not exist"
    else:
        return None
    message = f"this points at {link.text}, which {what_happened}"
    return Finding("dead-pointer", "warning", link.entry.path, link.entry.line, message, fix, key=(link.text,))


def _names_a_topic(snapshot: Snapshot, link: _Link) -> bool:
    """A bare `README.md` in prose is some project's file. A Markdown link, or a path into the store, is ours."""
    is_markdown_link = f"]({link.text}" in unquote(_CODE_SPAN.sub("", link.entry.text))
    if not is_markdown_link and "/" not in link.text:
        return False
    start = link.entry.path if is_markdown_link else ""
    targets = pointer_targets(link.text, start, snapshot.layout.folder)
    return any(_would_be_a_topic(snapshot, target, link.text) for target in targets)


def _would_be_a_topic(snapshot: Snapshot, path: str, spelled: str) -> bool:
    rule = snapshot.rule(path)
    if rule is None or rule.role not in (Role.TOPIC, Role.RECALL):
        return False
    folder = posixpath.dirname(path)
    takes_any_folder = rule.folder == snapshot.layout.folder or bool(rule.skips)
    if not takes_any_folder or folder == rule.folder.rstrip("/") or (rule.folder and spelled.startswith(rule.folder)):
        return True
    # `**/*.md` matches the `docs/setup.md` of any project, so the store must have such a folder.
    return any(posixpath.dirname(topic) == folder for topic in snapshot.paths(Role.TOPIC))
