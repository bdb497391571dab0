"""`init`, `commit` and `allow`: bringing files under memgit's care."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from memgit.commands.coverage import Coverage, find_coverage, find_doubts
from memgit.engine.arguments import resolve_sources
from memgit.engine.capture import Capture
from memgit.engine.pipeline import run_capture, run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, UsageError
from memgit.git.exclusions import is_host_file, list_addable
from memgit.git.repo import Repo, create_repo
from memgit.messages import listing
from memgit.model import Finding, Result
from memgit.store.adoption import with_layout
from memgit.store.detect import Choice, choose_layout
from memgit.store.layouts import CONFIG_PATH, layout_named
from memgit.store.settings import Settings
from memgit.store.snapshot import ALLOWED_SECRETS, saved_state

HOME_MARK = "initialised-on"
"""A file in the git directory that names the machine where `init` first ran. A clone lacks it."""


@dataclass(frozen=True)
class InitResult(Coverage, Result):
    root: str
    layout: str


def make_root(root: Path, dry_run: bool) -> None:
    """`init` alone may be given a folder that is not there yet."""
    if not dry_run:
        root.mkdir(parents=True, exist_ok=True)
    elif not root.exists():
        message = f"{root} does not exist, so there is nothing to adopt"
        raise NotFoundError("no-root", message, "without --dry-run, init creates an empty store there")


def init(workspace: Workspace, layout: str | None, dry_run: bool) -> InitResult:
    settings = workspace.snapshot().settings
    choice = _choose(workspace, settings, layout)
    # The layout is settled now, whatever detection would say once the run has written files.
    workspace.chosen = choice
    snapshot = workspace.snapshot()
    if workspace.repo is None and not dry_run:
        create_repo(workspace.root, workspace.env)
        # The workspace has cached that there is none.
        del workspace.repo

    def job(plan: Plan) -> None:
        recorded = plan.snapshot.settings
        if (recorded.layout, recorded.subfolder) == (choice.name, choice.subfolder):
            return
        subject = f"adopt the {choice.name} layout"
        if recorded.layout not in (None, choice.name):
            subject += f" in place of {recorded.layout}"
        written = with_layout(plan.snapshot.read(CONFIG_PATH), choice.name, choice.subfolder)
        plan.add("init", subject, {CONFIG_PATH: written})

    outcome = run_job(workspace, job, dry_run=dry_run, capture=Capture(adopts=True))
    coverage = find_coverage(workspace, snapshot)
    result = outcome.extended(InitResult, root=str(workspace.root), layout=snapshot.layout.name, **vars(coverage))
    if layout is None:
        result = replace(result, findings=(*result.findings, *find_doubts(workspace, snapshot, coverage)))
    if dry_run:
        return result
    repo = workspace.require_repo()
    if result.changes and settings.layout is None:
        import socket

        (repo.private_dir / HOME_MARK).write_text(socket.gethostname(), "utf-8")
    if snapshot.layout.holds_keys:
        return replace(result, findings=(*result.findings, *_warn_of_exposed_files(repo, snapshot.layout.key_files)))
    return result


def _choose(workspace: Workspace, settings: Settings, layout: str | None) -> Choice:
    if layout is None:
        workspace.require_sure_layout(settings)
    if layout is None or (layout == settings.layout and settings.subfolder):
        return workspace.choice(settings)
    return choose_layout(workspace.survey, layout_named(layout).name)


def _warn_of_exposed_files(repo: Repo, key_files: Sequence[str]) -> list[Finding]:
    """Our exclusions do nothing for a file that is tracked already, or that a .gitignore lets back in."""
    exposed = [path for path in list_addable(repo) if is_host_file(path, key_files)]
    if not exposed:
        return []
    message = listing("git tracks these files, which are not memory and may hold keys", exposed, 5)
    fix = "untrack each with `git rm --cached`, and check that no .gitignore lets it back in"
    return [Finding("exposed", "warning", None, None, message, fix)]


def commit(workspace: Workspace, message: str | None, sources: Sequence[str], dry_run: bool) -> Result:
    refs = resolve_sources(workspace, workspace.snapshot(), sources)
    return run_capture(workspace, dry_run=dry_run, subject=message or "", sources=refs, cites_caller=True)


def allow(workspace: Workspace, fingerprint: str, reason: str | None, dry_run: bool) -> Result:
    if not re.fullmatch(r"s[0-9a-f]{10}", fingerprint):
        hint = "copy it from the message about the secret; it looks like s3fa91c2e07"
        raise UsageError("bad-fingerprint", "that is not a fingerprint; nothing changed", hint)

    def job(plan: Plan) -> None:
        allowed = plan.snapshot.state(ALLOWED_SECRETS)
        allowed.setdefault(fingerprint, str(plan.today))
        writes = saved_state(ALLOWED_SECRETS, allowed)
        plan.add("allow", f"allow {fingerprint}, which is no secret", writes, reason=reason or "")

    return run_job(workspace, job, dry_run=dry_run).result
