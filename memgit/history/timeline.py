"""A store's commits, read as changes to entries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from memgit.formats import trailers
from memgit.formats.blocks import Dialect
from memgit.formats.chunks import differing_parts
from memgit.formats.document import parse_document
from memgit.formats.text import plain_text
from memgit.git.commits import BlobReader, Commit, FileChange, list_changes, list_commits
from memgit.git.repo import Repo
from memgit.model import Entry
from memgit.store.diff import DIFFED_ROLES, Delta, diff_entries
from memgit.store.layouts import Layout, Role

_PAGE_COMMITS = 400
_BOOKKEEPING_OPS = ("stamp", "capture")


@dataclass(frozen=True)
class EntryChange:
    """`action` is `added`, `removed`, `edited`, `moved` or `retagged`. `was` is the text before an edit."""

    action: str
    id: str
    path: str
    text: str
    was: str | None


@dataclass(frozen=True)
class Revision:
    """One commit. `op` and `run` are None for a commit that memgit did not make."""

    commit: str
    date: str
    author: str
    subject: str
    op: str | None
    run: str | None
    sources: tuple[str, ...]
    entries: tuple[EntryChange, ...]


class Timeline:
    def __init__(self, repo: Repo, layout: Layout, roles: Sequence[Role] = DIFFED_ROLES) -> None:
        self.repo = repo
        self.layout = layout
        self.roles = roles
        self.blobs = BlobReader(repo)
        # One commit's old version is the next one's new.
        self._read = lru_cache(maxsize=16)(self.blobs.read)
        self._changed: dict[FileChange, tuple[Sequence[Entry], Sequence[Entry]]] = {}

    def pathspecs(self, *roles: Role) -> list[str]:
        """Match the files of `roles`, and few others: state files change in most commits."""
        rules = [rule for rule in self.layout.rules if rule.role in roles]
        return [self.repo.glob_pathspec(rule.glob, "glob,icase") for rule in rules]

    def changed_entries(self, change: FileChange) -> tuple[Sequence[Entry], Sequence[Entry]]:
        """Return at least the entries that differ between two versions. Their line numbers mean nothing."""
        if change not in self._changed:
            rule = self.layout.rule_for(change.path)
            dialect = rule.dialect if rule else Dialect.OPAQUE
            texts = [plain_text(self._read(blob)) if blob else "" for blob in (change.old, change.new)]
            parts = differing_parts(*texts) if dialect is Dialect.MARKDOWN else texts
            old, new = (parse_document(change.path, part.encode("utf-8", "replace"), dialect).entries for part in parts)
            same = {(e.section, e.raw) for e in old} & {(e.section, e.raw) for e in new}
            self._changed[change] = (
                [entry for entry in old if (entry.section, entry.raw) not in same],
                [entry for entry in new if (entry.section, entry.raw) not in same],
            )
        return self._changed[change]

    def deltas(self, commit: Commit, changes: Sequence[FileChange]) -> list[Delta]:
        sides = [self.changed_entries(change) for change in changes if self.layout.role_of(change.path) in self.roles]
        old, new = ([entry for side in sides for entry in side[n]] for n in (0, 1))
        return diff_entries(old, new, replaced=trailers.read_trailers(commit.message).get(trailers.REPLACES, ()))

    def walk(self, *selection: str, roles: Sequence[Role] = ()) -> Iterator[tuple[Commit, list[FileChange]]]:
        """Yield each commit that is no merge with the files of `roles` that it changed, newest first."""
        pathspecs = self.pathspecs(*(roles or self.roles))
        commits = list_commits(self.repo, "--no-merges", "--date-order", *selection, pathspecs=pathspecs)
        for start in range(0, len(commits), _PAGE_COMMITS):
            page = commits[start : start + _PAGE_COMMITS]
            changes = list_changes(self.repo, page, pathspecs)
            yield from ((commit, changes[commit.id]) for commit in page)

    def revisions(self, *selection: str) -> Iterator[Revision]:
        """Yield the commits that changed entries, and memgit's other work on memory, newest first."""
        for commit, changes in self.walk(*selection, roles=[role for role in Role if role is not Role.STATE]):
            revision = describe_commit(commit, self.deltas(commit, changes))
            if revision.entries or revision.op not in (None, *_BOOKKEEPING_OPS):
                yield revision

    def recorded_sources(self, revision: str, paths: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """Map entry ids to the sources in their trailers, for files that have no room for tags."""
        sources: dict[str, tuple[str, ...]] = {}
        selection = ("--reverse", "--topo-order", f"--grep=^{trailers.ENTRY}: ", revision)
        for commit in list_commits(self.repo, *selection, pathspecs=self.repo.literal(paths)):
            found = trailers.read_trailers(commit.message)
            ids = found.get(trailers.ENTRY, ())
            inherited = [ref for old in found.get(trailers.REPLACES, ()) for ref in sources.get(old, ())]
            if refs := cited_sources(commit) or (tuple(dict.fromkeys(inherited)) if len(ids) == 1 else ()):
                sources.update(dict.fromkeys(ids, refs))
        return sources


def op_of(commit: Commit) -> str | None:
    return trailers.read_op(commit.message)


def cited_sources(commit: Commit) -> tuple[str, ...]:
    """Return the sources that a commit gives for what it wrote, which an overruled one is not."""
    found = trailers.read_trailers(commit.message)
    sources = () if op_of(commit) == "undo" else found.get(trailers.SOURCE, ())
    return tuple(source for source in sources if source not in found.get(trailers.OVERRULED, ()))


def describe_commit(commit: Commit, deltas: Sequence[Delta]) -> Revision:
    found = trailers.read_trailers(commit.message)
    op, run = (found[key][0] if key in found else None for key in (trailers.OP, trailers.RUN))
    entries = tuple(map(_describe_delta, deltas))
    sources = found.get(trailers.SOURCE, ())
    return Revision(commit.id, str(commit.day), commit.author, commit.subject, op, run, sources, entries)


def _describe_delta(delta: Delta) -> EntryChange:
    old, entry = delta.old, delta.entry
    was = old.text if old and old.id != entry.id else None
    return EntryChange(delta.action.value, entry.id, entry.path, entry.text, was)
