"""Judging commits one by one, for the faults that comparing a range's two ends would miss."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from memgit.errors import RefusedError
from memgit.formats import trailers
from memgit.gate import content, losses
from memgit.gate.leaks import find_leaks
from memgit.gate.open_violations import Breach
from memgit.gate.review import Resolves, Review
from memgit.gate.versions import Versions
from memgit.git.changes import diff_commits, merge_base
from memgit.git.commits import Commit, FileChange, list_changes_by_parent
from memgit.model import Finding
from memgit.store.layouts import Layout, glob_pattern, is_denied

# What a job of this kind is there to do. Any other may remove only the entries that it names.
_DECLARED: Mapping[str, Collection[str]] = {
    "undo": losses.LOSS_CODES,
    "restore": ("read-only",),
    "prune": ("log-deleted", "mass-loss"),
    **dict.fromkeys(("evict", "merge", "recall", "reflect", "skill"), ("mass-loss",)),
}


def find_losses(review: Review) -> list[Finding]:
    rules = (content.check_paths, losses.check_logs, losses.check_protected, losses.check_mass_loss)
    return [finding for rule in rules for finding in rule(review)]


def find_merged_losses(versions: Versions | None, sides: Mapping[str, Review]) -> Iterator[Breach]:
    """Judge a change against each of its parents. What another parent's history did is not the merge's doing."""
    seen: set[tuple[str, str | None]] = set()
    for parent, review in sides.items():
        if not (found := find_losses(review)):
            continue
        for other in sides.keys() - {parent}:
            assert versions, "a merge has a repository"
            base = merge_base(versions.repo, parent, other)
            changes = [c for c in diff_commits(versions.repo, base, other) if versions.like.role(c.path)]
            theirs = review_of(versions, base, other, changes, review.resolves)
            done = {(finding.code, finding.path) for finding in find_losses(theirs)}
            found = [finding for finding in found if (finding.code, finding.path) not in done | seen]
        seen.update((finding.code, finding.path) for finding in found)
        yield from (Breach(finding, review) for finding in found)


def find_new_secrets(sides: Sequence[Review], paths: Collection[str], allowed: Collection[str]) -> list[Finding]:
    """Search the files that a change wrote, and the names of new ones, for secrets that no parent has."""
    writes = {path: sides[0].after.read(path) for path in paths}

    def committed() -> Iterator[bytes | None]:
        return (side.before.read(path) for side in sides for path in paths)

    found = list(find_leaks(writes, committed, allowed))
    for path in (p for p in paths if writes[p] is not None and all(side.before.read(p) is None for side in sides)):
        leaks = find_leaks({path: path.encode("utf-8", "replace")}, tuple, allowed)
        found += [replace(leak, line=None, message=leak.message.replace("this", "this name", 1)) for leak in leaks]
    return found


def is_searched(path: str, layouts: Collection[Layout]) -> bool:
    """A key file among the memory files is no memory, but plain git can commit it."""
    return any(
        any(glob_pattern(glob).fullmatch(path) for glob in layout.globs)
        or path == layout.host_config
        or (is_denied(path) and any(glob_pattern(glob).fullmatch(path) for glob in _key_places(layout)))
        for layout in layouts
    )


def _key_places(layout: Layout) -> list[str]:
    """All of a host's home, but of a project only its memory folder."""
    return ["**"] if layout.host_config else [f"{layout.folder}**"] if layout.folder else []


def review_of(
    versions: Versions, parent: str | None, commit: str, changes: Sequence[FileChange], resolves: Resolves
) -> Review:
    paths = [change.path for change in changes if versions.like.role(change.path)]
    before, after = versions.before(parent, changes), versions.after(commit, changes)
    return Review(before, after, paths, resolves, (parent or "HEAD")[:12])


def judge_commits(
    versions: Versions,
    commits: Sequence[Commit],
    layouts: Collection[Layout],
    allowed: Collection[str],
    resolves: Resolves,
) -> Iterator[Breach]:
    """Yield the secrets that each commit brought, and the losses that its trailers do not declare."""
    repo = versions.repo
    pathspecs = repo.globbed(glob for layout in layouts for glob in (*layout.globs, *_key_places(layout)))
    changes = list_changes_by_parent(repo, commits, pathspecs)
    for commit in commits:
        by_parent = {
            parent: [change for change in changes[n][commit.id] if is_searched(change.path, layouts)]
            for n, parent in enumerate(commit.parents or [""])
        }
        if not any(by_parent.values()):
            continue
        sides = {p: review_of(versions, p or None, commit.id, own, resolves) for p, own in by_parent.items()}
        first, written = next(iter(sides.values())), [change.path for change in next(iter(by_parent.values()))]
        yield from (Breach(leak, first, commit) for leak in find_new_secrets([*sides.values()], written, allowed))
        try:
            yield from _undeclared_losses(versions, commit, sides)
        except RefusedError as error:
            message = f"losses were not looked for, since {error.message.removesuffix('; nothing changed')}"
            yield Breach(Finding(error.code, "warning", None, None, message), first, commit)


def _undeclared_losses(versions: Versions, commit: Commit, sides: Mapping[str, Review]) -> Iterator[Breach]:
    # A commit without trailers declares as little as a capture does.
    op = trailers.read_op(commit.message) or "capture"
    named = trailers.named_entries(commit.message) if op != "capture" else frozenset()
    for breach in find_merged_losses(versions, {p: replace(review, declared=named) for p, review in sides.items()}):
        if breach.finding.code not in _DECLARED.get(op, ()):
            yield breach._replace(commit=commit)
