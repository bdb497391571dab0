"""A store's commits, read as changes to entries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memgit.diff import DIFFED_ROLES, Delta, diff_entries
from memgit.formats import trailers
from memgit.formats.document import parse_document
from memgit.git.commits import BlobReader, Commit, FileChange, list_changes, list_commits
from memgit.git.repo import Repo
from memgit.layouts import Layout, Role
from memgit.model import Entry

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
    def __init__(self, repo: Repo, layout: Layout) -> None:
        self.repo = repo
        self.layout = layout
        self.blobs = BlobReader(repo)

    def pathspecs(self, *roles: Role) -> list[str]:
        """Match the files of `roles`, and few others: state files change in most commits."""
        rules = [rule for rule in self.layout.rules if rule.role in roles]
        return [self.repo.glob_pathspec(rule.glob, "glob,icase") for rule in rules]

    def entries_in(self, path: str, blob: str | None) -> tuple[Entry, ...]:
        rule = self.layout.rule_for(path)
        return parse_document(path, self.blobs.read(blob), rule.dialect).entries if blob and rule else ()

    def deltas(self, commit: Commit, changes: Sequence[FileChange]) -> list[Delta]:
        changes = [change for change in changes if self.layout.role_of(change.path) in DIFFED_ROLES]
        old = [entry for change in changes for entry in self.entries_in(change.path, change.old)]
        new = [entry for change in changes for entry in self.entries_in(change.path, change.new)]
        return diff_entries(old, new, replaced=trailers.read_trailers(commit.message).get(trailers.REPLACES, ()))

    def revisions(self, *selection: str) -> Iterator[Revision]:
        """Yield the commits that changed entries, and memgit's other work on memory, newest first."""
        pathspecs = self.pathspecs(*(role for role in Role if role is not Role.STATE))
        commits = list_commits(self.repo, "--no-merges", "--date-order", *selection, pathspecs=pathspecs)
        for start in range(0, len(commits), _PAGE_COMMITS):
            page = commits[start : start + _PAGE_COMMITS]
            changes = list_changes(self.repo, page, pathspecs)
            for commit in page:
                revision = describe_commit(commit, self.deltas(commit, changes[commit.id]))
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
            if refs := found.get(trailers.SOURCE) or (tuple(dict.fromkeys(inherited)) if len(ids) == 1 else ()):
                sources.update(dict.fromkeys(ids, refs))
        return sources


def describe_commit(commit: Commit, deltas: Sequence[Delta]) -> Revision:
    found = trailers.read_trailers(commit.message)
    op, run = (found[key][0] if key in found else None for key in (trailers.OP, trailers.RUN))
    entries = tuple(
        EntryChange(
            d.action.value,
            d.entry.id,
            d.entry.path,
            d.entry.text,
            d.old.text if d.old and d.old.id != d.entry.id else None,
        )
        for d in deltas
    )
    sources = found.get(trailers.SOURCE, ())
    return Revision(commit.id, str(commit.day), commit.author, commit.subject, op, run, sources, entries)
