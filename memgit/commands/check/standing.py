"""The losses that still stand in a store, for the commands that mention them in passing: `status` and `flush`."""

from memgit.commands.check.findings import Scope, describe
from memgit.commands.check.uncommitted import inspect_losses
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.gate.changeset import Changeset, Violation
from memgit.gate.versions import Versions
from memgit.git.status import TreeStatus, read_status
from memgit.messages import cause_of, fix_for
from memgit.model import Finding
from memgit.store.snapshot import Snapshot


def find_standing(workspace: Workspace, live: Snapshot, status: TreeStatus) -> list[Finding]:
    """Report every wreck, lost front matter, and whatever else a capture recorded."""
    from memgit.commands.check.front_matter import find_lost_front_matter

    violations = _inspect(workspace, live, status)
    # A capture has recorded this too if the settings make it an error.
    recorded = {(violation.finding.code, violation.finding.path) for violation in violations}
    for finding in find_lost_front_matter(workspace, live):
        if (finding.code, finding.path) not in recorded:
            violations.append(Violation(finding, Changeset(live, live, ())))
    return describe(workspace, live, violations, Scope())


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


def _inspect(workspace: Workspace, live: Snapshot, status: TreeStatus) -> list[Violation]:
    versions = Versions(workspace.require_repo(), workspace.blobs, live)
    return inspect_losses(versions, workspace.sources.resolves, status, workspace.today)
