"""Breaches of the gate as findings, each with a command that mends it from where the caller stands."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from memgit.engine.workspace import Workspace
from memgit.gate import remedies
from memgit.gate.losses import LOSS_CODES, lost_paths
from memgit.gate.open_violations import Breach
from memgit.model import Finding
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

_MAX_NAMED = 100


@dataclass(frozen=True)
class Scope:
    """What to look at. With neither field set, that is the work tree."""

    staged: bool = False
    older: str | None = None
    tip: str | None = None


def describe(workspace: Workspace, live: Snapshot, breaches: Sequence[Breach], scope: Scope) -> list[Finding]:
    """Return findings, errors first, that name their commit and whose commands work from where the caller is."""
    elsewhere = root_option(workspace)
    found = []
    for breach, fix in _with_fixes(workspace, live, breaches, scope):
        finding, fix = breach.finding, fix and remedies.with_option(fix, elsewhere)
        message = f"{finding.message} (in {breach.commit.id[:12]})" if breach.commit else finding.message
        found.append(replace(finding, line=finding.line or (1 if finding.path else None), message=message, fix=fix))
    return sorted(found, key=lambda finding: (finding.level != "error", finding.path or "", finding.line or 0))


def root_option(workspace: Workspace) -> str:
    """Return the `-C` that a command needs. Git runs a hook at the top of the repository, wherever its user stands."""
    here, root = Path.cwd(), workspace.root
    is_moved = bool(workspace.env.get("GIT_PREFIX"))
    if here == root and not is_moved:
        return ""
    shown = root.relative_to(here) if root.is_relative_to(here) and not is_moved else root
    return f"-C {shlex.quote(str(shown))} "


def _with_fixes(
    workspace: Workspace, live: Snapshot, breaches: Sequence[Breach], scope: Scope
) -> Iterator[tuple[Breach, str | None]]:
    """The logs that one change deleted share one command."""
    deleted: dict[str, list[Breach]] = defaultdict(list)
    for breach in breaches:
        if breach.finding.code == "log-deleted":
            deleted[breach.review.base].append(breach)
        elif breach.finding.code in LOSS_CODES:
            yield breach, _restoring(workspace, live, breach, lost_paths(breach.review, breach.finding), scope)
        else:
            yield breach, breach.finding.fix
    for group in deleted.values():
        fix = _restoring(workspace, live, group[0], [breach.finding.path or "" for breach in group], scope)
        yield from ((breach, fix) for breach in group)


def _restoring(workspace: Workspace, live: Snapshot, breach: Breach, paths: Sequence[str], scope: Scope) -> str:
    """`git restore` overwrites the work tree, so it is offered only where that discards nothing."""
    review, repo = breach.review, workspace.require_repo()
    command = "memgit check --restore"
    if scope.tip and breach.commit:
        command += f" --range {review.base}..{breach.commit.id[:12]}"
    plain = remedies.restore_from(review.base, paths, staged=scope.staged)
    versions = (live, review.after) if scope.staged else (live,)
    if not any(remedies.needs_merging(review.before, version, paths) for version in versions):
        is_short = len(paths) <= _MAX_NAMED
        return plain if is_short or repo.unfinished_operation() else remedies.restore_by_merging(command)
    if live.role(paths[0]) is Role.READ_ONLY:
        return f"put the change in another memory file, and {plain}"
    if repo.unfinished_operation():
        cached = " --cached" if scope.staged else ""
        return f"put back what `git diff{cached} {review.base} -- {shlex.join(paths)}` shows as removed"
    return remedies.restore_by_merging(f"git add -- {shlex.join(paths)} && {command}" if scope.staged else command)
