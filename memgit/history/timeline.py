"""A store's commits, read as changes to entries."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memgit.formats import trailers
from memgit.formats.blocks import Dialect
from memgit.formats.chunks import differing_parts
from memgit.formats.document import parse_document
from memgit.formats.text import plain_text
from memgit.git.commits import BlobReader, Commit, FileChange, list_changes, list_commits
from memgit.git.repo import Repo
from memgit.history.revisions import cited_sources
from memgit.model import Entry
from memgit.store.diff import DIFFED_ROLES, Delta, diff_entries, read_account
from memgit.store.layouts import Layout, Role

_PAGE_COMMITS = 400
_CACHED_BLOBS = 16


class ChangedEntries(NamedTuple):
    """At least the entries that differ between two versions, not yet paired. Their line numbers mean nothing."""

    old: Sequence[Entry]
    new: Sequence[Entry]

    def departed(self) -> list[Entry]:
        """Return the entries that were removed or reworded, and not just moved or retagged."""
        kept_ids = {entry.id for entry in self.new}
        return [entry for entry in self.old if entry.id not in kept_ids]


class Timeline:
    """Reads the history of the files that have one of `roles`."""

    def __init__(self, repo: Repo, layout: Layout, roles: Sequence[Role] = DIFFED_ROLES) -> None:
        self.repo = repo
        self.layout = layout
        self.roles = roles
        self.blobs = BlobReader(repo)
        # One commit's old version is the next one's new.
        self._read_blob = lru_cache(maxsize=_CACHED_BLOBS)(self.blobs.read)
        self._changed: dict[FileChange, ChangedEntries] = {}

    def pathspecs(self, *roles: Role) -> list[str]:
        """Match the files of `roles`, and few others: state files change in most commits."""
        rules = [rule for rule in self.layout.rules if rule.role in roles]
        return [self.repo.glob_pathspec(rule.glob, "glob,icase") for rule in rules]

    def followed(self, changes: Iterable[FileChange]) -> list[FileChange]:
        """Return the changes to files that have one of this timeline's roles."""
        return [change for change in changes if self.layout.role_of(change.path) in self.roles]

    def changed_entries(self, change: FileChange) -> ChangedEntries:
        if change not in self._changed:
            self._changed[change] = self._compare_versions(change)
        return self._changed[change]

    def changed_across(self, changes: Iterable[FileChange]) -> ChangedEntries:
        """Return the `changed_entries` of several files together."""
        old: list[Entry] = []
        new: list[Entry] = []
        for change in changes:
            changed = self.changed_entries(change)
            old += changed.old
            new += changed.new
        return ChangedEntries(old, new)

    def deltas(self, commit: Commit, changes: Sequence[FileChange]) -> list[Delta]:
        """Pair the old and new entries of one commit."""
        changed = self.changed_across(self.followed(changes))
        return diff_entries(changed.old, changed.new, read_account(commit.message))

    def walk(self, *selection: str, roles: Sequence[Role] = ()) -> Iterator[tuple[Commit, list[FileChange]]]:
        """Yield each commit that is no merge with the files of `roles` that it changed, newest first."""
        pathspecs = self.pathspecs(*(roles or self.roles))
        commits = list_commits(self.repo, "--no-merges", "--date-order", *selection, pathspecs=pathspecs)
        # A page at a time, so that a caller who stops early does not pay for all the diffs.
        for start in range(0, len(commits), _PAGE_COMMITS):
            page = commits[start : start + _PAGE_COMMITS]
            changes = list_changes(self.repo, page, pathspecs)
            for commit in page:
                yield commit, changes[commit.id]

    def recorded_sources(self, revision: str, paths: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """Map entry ids to the sources in their trailers, for files that have no room for tags.

        An entry that a commit wrote alone, citing nothing, inherits the sources of those it replaced.
        """
        sources: dict[str, tuple[str, ...]] = {}
        selection = ("--reverse", "--topo-order", f"--grep=^{trailers.ENTRY}: ", revision)
        for commit in list_commits(self.repo, *selection, pathspecs=self.repo.literal(paths)):
            found = trailers.read_trailers(commit.message)
            entry_ids = found.get(trailers.ENTRY, ())
            refs = cited_sources(commit)
            if not refs and len(entry_ids) == 1:
                inherited: list[str] = []
                for replaced_id in found.get(trailers.REPLACES, ()):
                    inherited += sources.get(replaced_id, ())
                refs = tuple(dict.fromkeys(inherited))
            if refs:
                sources.update(dict.fromkeys(entry_ids, refs))
        return sources

    def _compare_versions(self, change: FileChange) -> ChangedEntries:
        rule = self.layout.rule_for(change.path)
        dialect = rule.dialect if rule else Dialect.OPAQUE
        old_text = self._text_of(change.old)
        new_text = self._text_of(change.new)
        if dialect is Dialect.MARKDOWN:
            old_text, new_text = differing_parts(old_text, new_text)
        old = parse_document(change.path, old_text.encode("utf-8", "replace"), dialect).entries
        new = parse_document(change.path, new_text.encode("utf-8", "replace"), dialect).entries
        return ChangedEntries(_only_in(old, new), _only_in(new, old))

    def _text_of(self, blob_id: str | None) -> str:
        return plain_text(self._read_blob(blob_id)) if blob_id else ""


def _only_in(entries: Sequence[Entry], others: Sequence[Entry]) -> list[Entry]:
    unchanged = {(other.headings, other.raw) for other in others}
    return [entry for entry in entries if (entry.headings, entry.raw) not in unchanged]
