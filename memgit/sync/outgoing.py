"""Looking over the commits that a sync would rebase or push."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from memgit.errors import RefusedError
from memgit.formats import trailers
from memgit.formats.text import plain_text
from memgit.gate.rules.new_secrets import allow_remedy, find_new_secrets
from memgit.git.commits import Commit, FileChange, list_changes
from memgit.git.exclusions import is_host_file
from memgit.git.repo import Repo
from memgit.messages import counted, excerpt, listing, located
from memgit.secrets import hide_secrets
from memgit.store.layouts import Layout, Role, is_denied

Changes = Mapping[str, Sequence[FileChange]]


def own_changes(repo: Repo, commits: Sequence[Commit]) -> Changes:
    """Map each commit to what it changed anywhere in the repository; a merge, against both its parents."""
    whole = replace(repo, prefix="")
    changes = list_changes(whole, commits, [])
    for commit, others in list_changes(whole, [c for c in commits if len(c.parents) > 1], [], parent=1).items():
        paths = {change.path for change in others}
        changes[commit] = [change for change in changes[commit] if change.path in paths]
    return changes


def refuse_unrelated(repo: Repo, layout: Layout, commits: Sequence[Commit], changes: Changes) -> None:
    rows = []
    for commit in commits:
        rules = {change.path: layout.rule_for(repo.in_store(change.path) or "") for change in changes[commit.id]}
        # A skill that is part of a project's source is memory only when memgit itself changed it.
        is_ours = trailers.OP in trailers.read_trailers(commit.message)
        others = [path for path, rule in rules.items() if not rule or (rule.is_source and not is_ours)]
        if not (rules or is_ours or len(commit.parents) > 1):
            others = ["no file"]
        if others:
            more = f" and {len(others) - 1} more" * (len(others) > 1)
            rows.append(f"{commit.id[:7]}  {excerpt(hide_secrets(commit.subject))}  ({others[0]}{more})")
    if rows:
        headline = f"this branch has {counted(len(rows), 'unpushed commit')} with more than memory; nothing was synced"
        hint = "push with git first, or let sync rebase and push it all with `memgit sync --include-unrelated`"
        raise RefusedError("unrelated", listing(headline, rows), hint)


def refuse_secrets(
    repo: Repo, layout: Layout, commits: Sequence[Commit], changes: Changes, allowed: Collection[str]
) -> None:
    """Search every version, since a secret that a later commit took out would be pushed all the same."""
    rows, hints = [], []
    for batch in (commits[start : start + 50] for start in range(0, len(commits), 50)):
        ids = list({blob for commit in batch for change in changes[commit.id] for blob in change[1:] if blob})
        blobs = dict(zip(ids, repo.read_blobs(ids), strict=True))
        for commit in batch:
            files = changes[commit.id]
            written = {change.path: blobs[change.new] for change in files if change.new}
            texts = {path: data for path, data in written.items() if _is_text(layout, repo.in_store(path), data)}
            texts["its message"] = commit.message.encode()
            texts["its file names"] = "\n".join(c.path for c in files if not c.old).encode("utf-8", "replace")
            older = [blobs[change.old] for change in files if change.old]
            for new in find_new_secrets(texts, allowed, older.copy):
                rows.append(f"{commit.id[:7]}  {located(new.as_finding())}")
                hints.append(allow_remedy(new.secret))
            if layout.holds_keys:
                keys = (
                    p for p in written if (inside := repo.in_store(p)) and (is_denied(inside) or is_host_file(inside))
                )
                rows += [f"{commit.id[:7]}  {path}: memgit never publishes a file of this name" for path in keys]
    if rows:
        rewrite = "take it out of that commit, for example with `git rebase -i`; a later commit is not enough"
        message = listing("a secret would be pushed; nothing was synced", rows)
        raise RefusedError("secret", message, rewrite, *dict.fromkeys(hints[:5]))


def _is_text(layout: Layout, path: str | None, data: bytes | None) -> bool:
    """Memory is text even with a stray NUL in it. Only a skill may bring pictures."""
    return layout.role_of(path or "") not in (None, Role.SKILL) or "\0" not in plain_text((data or b"")[:8000])
