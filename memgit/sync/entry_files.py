"""Merging the hot and topic files together, since an entry can move from one to another.

So the entries of a renamed file are followed too. What the other side added to that file, or changed in its
front matter, stays under the old name.
"""

from collections.abc import Collection
from dataclasses import dataclass

from memgit.merge.entries import EntryMerge
from memgit.merge.files import FileMerger
from memgit.merge.lineage import Cause, Lineage
from memgit.merge.matching import Match, match_lives
from memgit.merge.sides import Decide, Keep, Three
from memgit.model import Entry
from memgit.store.retractions import new_retractions
from memgit.store.snapshot import Snapshot, Writes
from memgit.sync.corrections import mend_short_lines
from memgit.sync.tracing import Branch


@dataclass(frozen=True)
class EntryFiles:
    """The files that the sides changed, with the history of their entries."""

    paths: Collection[str]
    stores: Three[Snapshot]
    lineages: Three[Lineage]
    matches: list[Match]
    local_lineages: dict[str, Lineage]
    """By commit, for a replay."""
    deleted: Collection[str]
    """The files that a side wrote and then deleted."""

    @classmethod
    def trace(cls, paths: Collection[str], stores: Three[Snapshot], remote: Branch, local: Branch) -> "EntryFiles":
        documents = stores.map(lambda store: [store.document(path) for path in sorted(paths)])
        base = remote_tip = local_tip = Lineage.begin(documents.base)
        local_lineages = {}
        for commit, lineage in local.trace(base, paths):
            local_tip = local_lineages[commit.id] = lineage
        # In a dry run, the outside edits are in no commit.
        local_tip = local_tip.after(Cause(op="capture"), documents.local)

        # The remote may be far ahead, and what only it has changed needs no history. A retraction may hit anything.
        watched = None if new_retractions(stores.base, stores.local) else _changed_ids(base, local_tip)
        for _, lineage in remote.trace(base, paths, watched):
            remote_tip = lineage
        remote_tip = remote_tip.after(Cause(), documents.remote)

        deleted: set[str] = set()
        for branch, store in zip((remote, local), stores.sides, strict=True):
            deleted.update(path for path in paths if store.read(path) is None and path in branch.entry_paths)
        lineages = Three(base, remote_tip, local_tip)
        return cls(paths, stores, lineages, match_lives(lineages), local_lineages, deleted)

    def merge(self, decide: Decide, *, up_to: str | None = None) -> EntryMerge:
        """Merge the remote's tip with the local one, or with the local commit `up_to`."""
        local = self.local_lineages[up_to] if up_to else self.lineages.local
        return EntryMerge(self.lineages._replace(local=local), self.matches, decide)

    def write(self, merge: EntryMerge, merger: FileMerger, local: Snapshot) -> Writes:
        """Return the files as they hold the merged entries. `local` is the store that was merged."""
        mend_short_lines(merge, local)
        stores = self.stores._replace(local=local)
        _gather_comments(merge, stores)
        writes = {}
        for path, contents in merge.contents().items():
            versions = Three(*(store.read(path) for store in stores))
            # A file that a squash copied, and that was deleted since, does not come back for its headings.
            is_left_over = path in self.deleted and versions.base is None and not contents.kept
            writes[path] = None if is_left_over else merger.merge(path, local.rule(path), versions, contents)
        return writes


def _gather_comments(merge: EntryMerge, stores: Three[Snapshot]) -> None:
    """Where one side moved an entry to another file, let the other's change to its comments follow."""
    for match in merge.matches:
        entries = merge.entries_of(match)
        remote, local = entries.sides
        are_both_kept = (match, Keep.LOCAL) in merge.kept
        if not (remote and local) or remote.path == local.path or match not in merge.kept or are_both_kept:
            continue
        comments = Three(*map(_comments_on, stores, entries))
        if comments.remote != comments.local:
            merge.kept[match] = merge.kept[match]._replace(comments=comments)


def _comments_on(store: Snapshot, entry: Entry | None) -> str:
    if entry is None:
        return ""
    document = store.document(entry.path)
    found = document.find(entry)
    return document.comments_on(found) if found else ""


def _changed_ids(base: Lineage, side: Lineage) -> set[str]:
    """Return the ids that the entries which a side changed have ever had."""
    ids: set[str] = set()
    for latest in side.latest.values():
        if not base.is_latest(latest):
            ids.update(version.entry.id for version in latest.back_to())
    return ids
