"""The trailers of a plain `git commit`: the same that memgit gives an outside edit when it captures one."""

from collections.abc import Sequence
from pathlib import Path

from memgit.engine.capture import OutsideEdits, plan_capture
from memgit.engine.workspace import Workspace
from memgit.formats import trailers
from memgit.git.repo import Repo
from memgit.hooks.concerned import memory_paths
from memgit.hooks.message_file import MessageFile, Trailer, read_our_trailers, template_words
from memgit.hooks.staged import CommitDiff
from memgit.hooks.triage import PossibleStore

_SINGLE_KEYS = (trailers.OP, trailers.ACTOR, trailers.RUN)


def add_trailers(file: str, stores: Sequence[Workspace], commit: CommitDiff, replaced: CommitDiff | None) -> None:
    """Bring the trailers in a message file up to date. `replaced` is the commit that is being amended."""
    if not stores:
        return
    repo = stores[0].require_repo()
    # What a merge brings in is described by the commits that it merges.
    if _is_merging(repo, amends=replaced is not None):
        return
    message = MessageFile(Path(file).read_bytes().decode("utf-8", "surrogateescape"), repo)
    # Trailers would turn a message that makes git give up into one that it accepts.
    if not message.words or message.words == template_words(repo):
        return

    derived = _derive(stores, commit)
    present = read_our_trailers(message.words)
    if replaced:
        head_message = repo.text("rev-list", "-1", "--no-commit-header", "--format=%B", "HEAD", "--")
        wanted = _amend(read_our_trailers(head_message), present, old=_derive(stores, replaced), new=derived)
    else:
        wanted = _join(present, derived)
    if set(wanted) != set(present):
        Path(file).write_bytes(message.with_our_trailers(wanted).encode("utf-8", "surrogateescape"))


def _is_merging(repo: Repo, *, amends: bool) -> bool:
    if repo.find_root_refs(["MERGE_HEAD"]):
        return True
    return amends and bool(repo.commit_id("HEAD^2"))


def _derive(stores: Sequence[Workspace], commit: CommitDiff) -> list[Trailer]:
    """Return the trailers that a commit's diff shows."""
    derived: list[Trailer] = []
    for workspace in stores:
        derived = _join(derived, _derive_in(workspace, commit))
    return derived


def _derive_in(workspace: Workspace, commit: CommitDiff) -> list[Trailer]:
    store = PossibleStore(str(workspace.root))
    blobs = {}
    for file, blob in commit.changes.items():
        if path := store.relative(file):
            blobs[path] = blob
    before = workspace.snapshot_at(commit.parent, workspace.snapshot())
    paths = memory_paths(before, blobs)
    if not paths:
        return []

    remaining = {}
    for path in paths:
        if blob := blobs[path]:
            remaining[path] = blob
    contents = workspace.require_repo().read_blobs_at(remaining)
    writes = {path: contents.get(path) for path in paths}
    after = before.with_files(writes)
    edits = OutsideEdits(writes, committed={path: before.read(path) for path in paths})
    step, _ = plan_capture(workspace, after, edits, commit.parent)
    message = step.message(workspace.new_run_id(), workspace.actor, after.allowed_secrets())
    return read_our_trailers(message)


def _amend(recorded: list[Trailer], present: list[Trailer], *, old: list[Trailer], new: list[Trailer]) -> list[Trailer]:
    """Apply only the difference between two diffs, so that what no diff shows, such as a conversation, stays.

    `recorded` are the trailers of the replaced commit, and `present` those of the new message. `old` and `new` are
    derived from the diffs of the replaced commit and of the new one.
    """
    if old and not new:
        return []
    if not any(key == trailers.OP for key, _ in recorded):
        return _join(present, new)

    # A message that still names its run was edited, and what it lacks was taken out on purpose.
    is_edited = any(key == trailers.RUN and (key, value) in present for key, value in recorded)
    earlier = present if is_edited else _join(recorded, present)
    outdated = set(old) - set(new)
    kept = [(key, value) for key, value in earlier if key in _SINGLE_KEYS or (key, value) not in outdated]

    # memgit's own commits say more exactly what they did, but a capture says just what its diff shows.
    if (trailers.OP, "capture") in recorded:
        return _join(kept, new)
    return _join(kept, [trailer for trailer in new if trailer not in old])


def _join(first: list[Trailer], second: list[Trailer]) -> list[Trailer]:
    """Return both without repeats. For a key that a commit has only once, `first` wins."""
    taken = {key for key, _ in first if key in _SINGLE_KEYS}
    added = [(key, value) for key, value in second if key not in taken]
    return sorted(dict.fromkeys(first + added), key=_op_first_and_run_last)


def _op_first_and_run_last(trailer: Trailer) -> tuple[bool, bool]:
    key, _ = trailer
    return key != trailers.OP, key == trailers.RUN
