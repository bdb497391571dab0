"""`init`, `commit` and `allow`: bringing files under memgit's care."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memgit.engine.arguments import resolve_sources
from memgit.engine.capture import Capture
from memgit.engine.pipeline import run_capture, run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.git.exclusions import is_host_file, list_addable
from memgit.git.repo import create_repo
from memgit.messages import listing
from memgit.model import Finding, Result
from memgit.store.layouts import CONFIG_PATH, layout_named
from memgit.store.settings import format_settings
from memgit.store.snapshot import saved_state

HOME_MARK = "initialised-on"
"""A file in the git directory that names the machine where `init` first ran. A clone lacks it."""


@dataclass(frozen=True)
class InitResult(Result):
    root: str
    layout: str


def init(workspace: Workspace, layout: str | None, dry_run: bool) -> InitResult:
    workspace.layout_name = layout_named(layout).name if layout else None
    snapshot = workspace.snapshot()
    if layout and snapshot.layout.name != layout:
        message = f"this store has the {snapshot.layout.name} layout already; nothing changed"
        raise RefusedError("other-layout", message, f"to change it, edit {CONFIG_PATH}")
    workspace.layout_name = snapshot.layout.name
    if workspace.repo is None and not dry_run:
        create_repo(workspace.root, workspace.env)
        del workspace.repo

    def job(plan: Plan) -> None:
        if plan.snapshot.read(CONFIG_PATH) is None:
            name = plan.snapshot.layout.name
            plan.add("init", f"adopt the {name} layout", {CONFIG_PATH: format_settings(name)})

    outcome = run_job(workspace, job, dry_run=dry_run, capture=Capture(adopts=True))
    result = outcome.extended(InitResult, root=str(workspace.root), layout=snapshot.layout.name)
    if dry_run:
        return result
    repo = workspace.require_repo()
    if result.changes:
        import socket

        (repo.private_dir / HOME_MARK).write_text(socket.gethostname(), "utf-8")
    exposed = [p for p in list_addable(repo) if is_host_file(p)] if snapshot.layout.holds_keys else []
    if exposed:
        message = listing("git tracks these files, which are not memory and may hold keys", exposed, 5)
        fix = "untrack each with `git rm --cached`, and check that no .gitignore lets it back in"
        return replace(result, findings=(*result.findings, Finding("exposed", "warning", None, None, message, fix)))
    return result


def commit(workspace: Workspace, message: str | None, sources: Sequence[str], dry_run: bool) -> Result:
    refs = resolve_sources(workspace, workspace.snapshot(), sources)
    return run_capture(workspace, dry_run=dry_run, subject=message or "", sources=refs)


def allow(workspace: Workspace, fingerprint: str, reason: str | None, dry_run: bool) -> Result:
    if not re.fullmatch(r"s[0-9a-f]{10}", fingerprint):
        raise UsageError(
            "bad-fingerprint", "that is not a fingerprint", "copy it from the refusal: s and ten hex digits"
        )

    def job(plan: Plan) -> None:
        allowed = {fingerprint: str(plan.today), **plan.snapshot.state("allowed-secrets")}
        writes = saved_state("allowed-secrets", allowed)
        plan.add("allow", f"allow {fingerprint}, which is no secret", writes, reason=reason or "")

    return run_job(workspace, job, dry_run=dry_run).result
