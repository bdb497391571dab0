"""Merging the hot and topic files together, since an entry can move from one to another."""

from collections.abc import Collection
from dataclasses import dataclass

from memgit.merge.entries import EntryMerge
from memgit.merge.files import FileMerger
from memgit.merge.lineage import Cause, Lineage
from memgit.merge.matching import Match, match_lives
from memgit.merge.sides import Decide, Three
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

    @classmethod
    def trace(cls, paths: Collection[str], stores: Three[Snapshot], remote: Branch, local: Branch) -> "EntryFiles":
        documents = stores.map(lambda store: [store.document(path) for path in sorted(paths)])
        base = remote_tip = local_tip = Lineage.begin(documents.base)
        local_lineages = {}
        if paths:
            for _, lineage in remote.trace(base, paths):
                remote_tip = lineage
            for commit, lineage in local.trace(base, paths):
                local_tip = local_lineages[commit.id] = lineage
        # In a dry run, the outside edits are in no commit.
        local_tip = local_tip.after(Cause(op="capture"), documents.local)
        remote_tip = remote_tip.after(Cause(), documents.remote)
        lineages = Three(base, remote_tip, local_tip)
        return cls(paths, stores, lineages, match_lives(lineages), local_lineages)

    def merge(self, decide: Decide, *, up_to: str | None = None) -> EntryMerge:
        """Merge the remote's tip with the local one, or with the local commit `up_to`."""
        local = self.local_lineages[up_to] if up_to else self.lineages.local
        return EntryMerge(self.lineages._replace(local=local), self.matches, decide)

    def write(self, merge: EntryMerge, merger: FileMerger, local: Snapshot) -> Writes:
        """Return the files as they hold the merged entries. `local` is the store that was merged."""
        mend_short_lines(merge, local)
        stores = self.stores._replace(local=local)
        writes = {}
        for path in sorted(self.paths):
            versions = Three(*(store.read(path) for store in stores))
            writes[path] = merger.merge(path, local.rule(path), versions, merge.contents(path))
        return writes
