"""Front matter that notes once had: finding it in history, and putting it back."""

from collections.abc import Iterator

from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.formats.front_matter import front_matter_of, read_fields, with_field
from memgit.formats.text import plain_text
from memgit.gate.levels import read_levels
from memgit.gate.rules.front_matter import CODE, describe_loss, missing_fields
from memgit.history.revisions import op_of
from memgit.history.timeline import Timeline
from memgit.model import Finding, Kind
from memgit.secrets import find_secrets
from memgit.store.files import is_too_large
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, saved

_Lost = dict[str, str]
"""Each field that a note has lost, with the last front matter that had it."""


def find_lost_front_matter(workspace: Workspace, live: Snapshot) -> list[Finding]:
    """Warn of each loss, whether it is committed or not, and however long ago."""
    losses = _find_losses(workspace, live)
    return [describe_loss(path, live.text(path), list(lost)) for path, lost in losses.items()]


def plan_front_matter(workspace: Workspace, plan: Plan) -> None:
    for path, lost in _find_losses(workspace, plan.snapshot).items():
        if path in plan.held:
            continue
        if any(find_secrets(earlier, plan.snapshot.allowed_secrets()) for earlier in lost.values()):
            message = "its earlier front matter has what looks like a secret"
            plan.report("not-fixed", message, path=path, fix="write the name and description anew")
            continue
        document = plan.snapshot.document(path)
        front_matter = document.front_matter.raw if document.front_matter else next(iter(lost.values()))
        for key in missing_fields(front_matter):
            if key in lost:
                front_matter = with_field(front_matter, key, lost[key])
        if document.front_matter:
            document = document.restructured({0: front_matter})
        else:
            gap = "" if document.blocks[0].kind is Kind.BLANK else "\n"
            document = document.inserted(0, [front_matter + gap], Kind.FRONT_MATTER)
        plan.add("restore", f"restore the front matter of {path}", saved(document))


def _find_losses(workspace: Workspace, snapshot: Snapshot) -> dict[str, _Lost]:
    if not snapshot.layout.topics_are_memories or CODE in read_levels(snapshot.settings).off:
        return {}
    missing = {}
    for path in snapshot.paths(Role.TOPIC):
        is_readable = not is_too_large(workspace.root, path) and not snapshot.is_garbled_topic(path)
        if is_readable and (keys := missing_fields(snapshot.text(path))):
            missing[path] = keys
    if not missing or workspace.repo is None or workspace.repo.commit_id("HEAD") is None:
        return {}
    timeline = workspace.timeline(snapshot.layout)
    losses = {}
    for path, keys in missing.items():
        lost: _Lost = {}
        for earlier in _earlier_front_matter(timeline, path):
            fields = read_fields(earlier)
            lost = {key: lost.get(key, earlier) for key in keys if key in lost or key in fields}
            if len(lost) == len(keys):
                break
        if lost:
            losses[path] = lost
    return losses


def _earlier_front_matter(timeline: Timeline, path: str) -> Iterator[str]:
    """Yield a note's versions of it, newest first, back to its making or to where a command dropped a field."""
    blobs = timeline.changes.blobs
    for commit_id, changes in timeline.versions("HEAD", (Role.TOPIC,), path):
        for change in changes:
            if change.path != path:
                continue
            if change.new is None:
                return
            text = plain_text(blobs.read(change.new))
            yield front_matter_of(text)
            if change.old is None:
                return
            drops_field = len(missing_fields(text)) > len(missing_fields(plain_text(blobs.read(change.old))))
            if drops_field and op_of(timeline.commits([commit_id])[0]) not in (None, "capture"):
                return
