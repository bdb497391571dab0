"""The losses that still stand in a store, for the commands that mention them in passing: `status` and `flush`."""

from datetime import timedelta

from memgit.commands.check.findings import Scope, describe
from memgit.commands.check.uncommitted import inspect_losses
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.gate.review import Violation
from memgit.gate.versions import Versions
from memgit.git.commits import list_commits
from memgit.git.status import TreeStatus, read_status
from memgit.messages import cause_of, fix_for
from memgit.model import Finding
from memgit.store.layouts import CONFIG_PATH, LAYOUTS, Role
from memgit.store.settings import read_settings
from memgit.store.snapshot import Snapshot


def find_standing(workspace: Workspace, live: Snapshot, status: TreeStatus) -> list[Finding]:
    """Report every wreck, and whatever else a capture recorded."""
    return describe(workspace, live, _inspect(workspace, live, status), Scope())


def find_wrecks(workspace: Workspace) -> list[Finding]:
    """Report every wreck, committed or not. If they cannot be looked for, a warning without a path says why."""
    from memgit.commands.check.wrecks import only_wrecks

    if workspace.repo is None:
        return []
    live = workspace.snapshot().for_inspection()
    try:
        violations = _inspect(workspace, live, read_status(workspace.repo, live.layout.globs))
        unsearched = [violation for violation in violations if violation.finding.path is None]
        return describe(workspace, live, only_wrecks(violations) + unsearched, Scope())
    except MemgitError as error:
        message = f"losses were not looked for, since {cause_of(error)}"
        return [Finding(error.code, "warning", None, None, message, fix_for(error))]


def recover_layout(workspace: Workspace, base: str = "HEAD") -> None:
    """A change may delete the very files that the store is known by. `base` is the commit before the change."""
    repo, live = workspace.repo, workspace.snapshot()
    if repo is None or live.settings.layout is not None or not live.layout.is_fallback:
        return
    layouts = [layout for layout in LAYOUTS.values() if layout.known_by]
    paths = [CONFIG_PATH] + [layout.known_by or "" for layout in layouts]

    def name_layout(commit: str) -> str | None:
        config, *contents = repo.read_blobs([f"{commit}:{repo.prefix}{path}" for path in paths])
        were_there = (layout.name for layout, content in zip(layouts, contents, strict=True) if content is not None)
        return read_settings(config).layout or next(were_there, None)

    workspace.layout_name = name_layout(base)
    # With no memory left at all, the change may have been committed already.
    if workspace.layout_name is None and not live.paths(Role.HOT) and repo.commit_id(base):
        from memgit.commands.check.wrecks import RECENT_DAYS

        since = f"--since={workspace.today - timedelta(days=RECENT_DAYS)}"
        for deletion in list_commits(repo, "-1", since, base, pathspecs=repo.literal(paths)):
            workspace.layout_name = name_layout(f"{deletion.id}^")


def _inspect(workspace: Workspace, live: Snapshot, status: TreeStatus) -> list[Violation]:
    versions = Versions(workspace.require_repo(), workspace.blobs, live)
    return inspect_losses(versions, workspace.sources.resolves, status, workspace.today)
