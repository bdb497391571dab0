"""Looking over the commits that a sync would rebase or push."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from memgit.errors import RefusedError
from memgit.formats import trailers
from memgit.formats.text import plain_text
from memgit.gate.rules.new_secrets import NewSecret, allow_remedy, find_new_secrets
from memgit.git.commits import Commit, FileChange, list_changes
from memgit.git.exclusions import is_host_file
from memgit.git.repo import Repo
from memgit.messages import counted, listing, located, safe_excerpt
from memgit.remedies import Remedy
from memgit.store.layouts import Layout, Role, is_denied
from memgit.sync.options import SyncOptions

_BATCH_COMMITS = 50
"""How many commits have their files in memory at once."""
_BINARY_TEST_BYTES = 8000
"""As far as git looks for a NUL."""
_MAX_ALLOW_HINTS = 5

_Blobs = Mapping[str, bytes | None]


class Outgoing:
    """The commits that the remote lacks, with what they changed anywhere in the repository."""

    def __init__(self, repo: Repo, layout: Layout, commits: Sequence[Commit]) -> None:
        self._repo = repo
        self._layout = layout
        self._commits = commits
        self._changes = _own_changes(replace(repo, prefix=""), commits)

    def refuse_unrelated(self, options: SyncOptions) -> None:
        """Raise `RefusedError` if a commit is about more than memory, or is an empty one of the user's own."""
        rows = []
        for commit in self._commits:
            if unrelated := self._describe_unrelated(commit):
                rows.append(f"{commit.id[:7]}  {safe_excerpt(commit.subject)}  ({unrelated})")
        if not rows:
            return
        headline = f"this branch has {counted(len(rows), 'unpushed commit')} with more than memory; nothing was synced"
        including = options._replace(include_unrelated=True).as_command()
        hint = Remedy("push with git first, or let sync rebase and push it all with ", including)
        raise RefusedError("unrelated", listing(headline, rows), hint)

    def refuse_secrets(self, allowed: Collection[str]) -> None:
        """Search every version, since a secret that a later commit took out would be pushed all the same."""
        rows = []
        hints = []
        for commit, blobs in self._commits_with_blobs():
            for found in self._find_secrets(commit, blobs, allowed):
                rows.append(f"{commit.id[:7]}  {located(found.as_finding())}")
                hints.append(allow_remedy(found.secret))
            for name in self._find_key_files(commit):
                rows.append(f"{commit.id[:7]}  {name}: memgit never publishes a file of this name")
        if not rows:
            return
        message = listing("a secret would be pushed; nothing was synced", rows)
        rewrite = "take it out of that commit, for example with `git rebase -i`; a later commit is not enough"
        raise RefusedError("secret", message, rewrite, *dict.fromkeys(hints[:_MAX_ALLOW_HINTS]))

    def _describe_unrelated(self, commit: Commit) -> str | None:
        """Name what a commit changes that is not memory, or return None if there is nothing."""
        changes = self._changes[commit.id]
        is_by_memgit = trailers.OP in trailers.read_trailers(commit.message)
        if not changes:
            is_merge = len(commit.parents) > 1
            return None if is_by_memgit or is_merge else "no file"

        names = []
        for change in changes:
            rule = self._layout.rule_for(self._repo.in_store(change.path) or "")
            # A skill that is part of a project's source is memory only when memgit itself changed it.
            if rule is None or rule.role is Role.INSTRUCTIONS or (rule.is_source and not is_by_memgit):
                names.append(change.path)
        if len(names) > 1:
            return f"{names[0]} and {len(names) - 1} more"
        return names[0] if names else None

    def _commits_with_blobs(self) -> Iterator[tuple[Commit, _Blobs]]:
        """Yield each commit with the contents, by id, of both versions of the files that it changed."""
        for start in range(0, len(self._commits), _BATCH_COMMITS):
            batch = self._commits[start : start + _BATCH_COMMITS]
            blobs = self._read_blobs(batch)
            for commit in batch:
                yield commit, blobs

    def _read_blobs(self, commits: Sequence[Commit]) -> _Blobs:
        wanted: set[str] = set()
        for commit in commits:
            for change in self._changes[commit.id]:
                wanted.update(filter(None, (change.old, change.new)))
        ids = list(wanted)
        return dict(zip(ids, self._repo.read_blobs(ids), strict=True))

    def _find_secrets(self, commit: Commit, blobs: _Blobs, allowed: Collection[str]) -> list[NewSecret]:
        changes = self._changes[commit.id]
        texts = {}
        for change in changes:
            if change.new and self._is_text(change.path, blobs[change.new]):
                texts[change.path] = blobs[change.new]
        new_names = [change.path for change in changes if not change.old]
        texts["its message"] = commit.message.encode()
        texts["its file names"] = "\n".join(new_names).encode("utf-8", "replace")
        earlier = [blobs[change.old] for change in changes if change.old]
        return find_new_secrets(texts, allowed, lambda: earlier)

    def _find_key_files(self, commit: Commit) -> Iterator[str]:
        if not self._layout.holds_keys:
            return
        for change in self._changes[commit.id]:
            path = self._repo.in_store(change.path)
            if change.new and path and (is_denied(path) or is_host_file(path, self._layout.key_files)):
                yield change.path

    def _is_text(self, name: str, data: bytes | None) -> bool:
        """Memory is text even with a stray NUL in it. Only a skill may bring pictures."""
        role = self._layout.role_of(self._repo.in_store(name) or "")
        if role not in (None, Role.SKILL):
            return True
        start = (data or b"")[:_BINARY_TEST_BYTES]
        return "\0" not in plain_text(start)


def _own_changes(repo: Repo, commits: Sequence[Commit]) -> Mapping[str, Sequence[FileChange]]:
    """Map each commit to what it changed. For a merge, that is what differs from both its parents."""
    changes = list_changes(repo, commits, [])
    merges = [commit for commit in commits if len(commit.parents) > 1]
    for merge_id, against_second in list_changes(repo, merges, [], parent=1).items():
        names = {change.path for change in against_second}
        changes[merge_id] = [change for change in changes[merge_id] if change.path in names]
    return changes
