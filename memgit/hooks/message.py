"""The trailers of a plain `git commit`: the same that memgit gives an outside edit when it captures one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from memgit.commands.check.baseline import is_searched
from memgit.engine.capture import OutsideEdits, plan_capture
from memgit.engine.workspace import Workspace
from memgit.formats import trailers
from memgit.formats.text import split_lines
from memgit.git.repo import Repo
from memgit.hooks.staged import Commit
from memgit.hooks.triage import PossibleStore
from memgit.store.detect import is_store
from memgit.store.layouts import CONFIG_PATH, LAYOUTS, Role, fallback_layout
from memgit.store.snapshot import Snapshot

Trailer = tuple[str, str]

_ONCE = (trailers.OP, trailers.ACTOR, trailers.RUN)
_SCISSORS = re.compile(r"(\S+) -{24} >8 -{24}\s*")
_TRAILER_LINE = re.compile(r"[A-Za-z][A-Za-z0-9-]*:(?!//)|\(cherry picked from commit |[ \t]+\S")


def open_stores(
    candidates: Iterable[PossibleStore], files: Collection[str], env: Mapping[str, str], is_named: bool
) -> list[Workspace]:
    """Return the candidates that are stores, and that have one of `files` as memory or as a key file."""
    found = []
    for candidate in candidates:
        paths = [path for path in map(candidate.relative, files) if path]
        root = Path(candidate.root)
        if not root.is_dir():
            continue
        if not (is_named or candidate.is_initialised or _was_store(paths) or is_store(root, env)):
            continue
        workspace = Workspace(root, env, actor=env.get("MEMGIT_ACTOR") or None)
        if workspace.repo and (_is_concerned(workspace.snapshot(), paths) or _tells_a_layout(paths)):
            found.append(workspace)
    return found


def _was_store(paths: Collection[str]) -> bool:
    """The commit may be deleting the very files that the store was known by."""
    return CONFIG_PATH in paths or fallback_layout().first(Role.HOT) in paths or _tells_a_layout(paths)


def _tells_a_layout(paths: Collection[str]) -> bool:
    return any(layout.known_by in paths for layout in LAYOUTS.values())


def add_trailers(file: str, stores: Sequence[Workspace], commit: Commit, replaced: Commit | None) -> None:
    """Bring the trailers in a message file up to date. `replaced` is the commit that is being amended."""
    if not stores:
        return
    repo = stores[0].require_repo()
    # What a merge brings in is described by the commits that it merges.
    if (repo.git_dir / "MERGE_HEAD").exists() or (replaced and repo.commit_id("HEAD^2")):
        return
    text = Path(file).read_bytes().decode("utf-8", "surrogateescape")
    message = _Message(text, repo)
    # Trailers would turn a message that makes git give up into one that it accepts.
    if not message.words or message.words == _template_words(repo):
        return
    wanted = _derive(stores, commit)
    present = _read_ours(message.words)
    if replaced:
        recorded = _read_ours(repo.text("rev-list", "-1", "--no-commit-header", "--format=%B", "HEAD", "--"))
        wanted = _amended(recorded, present, _derive(stores, replaced), wanted)
    else:
        wanted = _joined(present, wanted)
    if set(wanted) != set(present):
        Path(file).write_bytes(message.with_ours(wanted).encode("utf-8", "surrogateescape"))


def _is_concerned(snapshot: Snapshot, paths: Sequence[str]) -> bool:
    others = (path for path in paths if not snapshot.rule(path))
    return bool(_memory_paths(snapshot, paths)) or any(is_searched(path, snapshot.layout) for path in others)


def _memory_paths(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if (rule := snapshot.rule(path)) and not rule.is_source]


def _derive(stores: Sequence[Workspace], commit: Commit) -> list[Trailer]:
    found: list[Trailer] = []
    for workspace in stores:
        repo, store = workspace.require_repo(), PossibleStore(str(workspace.root))
        before = workspace.snapshot_at(commit.parent, workspace.snapshot())
        changed = {path: blob for file, blob in commit.changes.items() if (path := store.relative(file))}
        blobs = {path: changed[path] for path in _memory_paths(before, changed)}
        if not blobs:
            continue
        kept = {path: blob for path, blob in blobs.items() if blob}
        writes = dict.fromkeys(blobs) | repo.read_blobs_at(kept)
        after = before.with_files(writes)
        edits = OutsideEdits(writes, committed={path: before.read(path) for path in writes})
        step, _ = plan_capture(workspace, after, edits, commit.parent)
        message = step.message(workspace.new_run_id(), workspace.actor, after.allowed_secrets())
        found = _joined(found, _read_ours(message))
    return found


def _amended(recorded: list[Trailer], present: list[Trailer], old: list[Trailer], new: list[Trailer]) -> list[Trailer]:
    """Apply only the difference between the two diffs, so that what no diff shows, such as a conversation, stays."""
    if old and not new:
        return []
    if not any(key == trailers.OP for key, _ in recorded):
        return _joined(present, new)
    # A message that still names its run was edited, and what it lacks was taken out on purpose.
    is_edited = any(pair[0] == trailers.RUN and pair in present for pair in recorded)
    kept = present if is_edited else _joined(recorded, present)
    kept = [pair for pair in kept if pair[0] in _ONCE or pair in new or pair not in old]
    # memgit's own commits say more exactly what they did, but a capture says just what its diff shows.
    is_capture = (trailers.OP, "capture") in recorded
    return _joined(kept, [pair for pair in new if is_capture or pair not in old])


def _joined(first: list[Trailer], second: list[Trailer]) -> list[Trailer]:
    taken = {key for key, _ in first if key in _ONCE}
    pairs = dict.fromkeys([*first, *(pair for pair in second if pair[0] not in taken)])
    return sorted(pairs, key=lambda pair: (pair[0] != trailers.OP, pair[0] == trailers.RUN))


def _read_ours(message: str) -> list[Trailer]:
    found = trailers.read_trailers(message)
    return [(key, value) for key, values in found.items() if key.startswith("Memory-") for value in values]


def _template_words(repo: Repo) -> str | None:
    if "commit.template" not in repo.config or repo.env.get("GIT_EDITOR") == ":":
        return None
    template = repo.top / Path(repo.config["commit.template"]).expanduser()
    return _Message(template.read_text("utf-8", "surrogateescape"), repo).words if template.is_file() else None


class _Message:
    """A message as git hands it to the hook, with the comments and the diff that git will yet remove."""

    def __init__(self, text: str, repo: Repo) -> None:
        lines = split_lines(text)
        cut = next((at for at, line in enumerate(lines) if _SCISSORS.fullmatch(line)), len(lines))
        self._comment = _comment_prefix(lines[: cut + 1], repo)
        while cut and (self._is_comment(lines[cut - 1]) or not lines[cut - 1].strip()):
            cut -= 1
        self._body, self._tail = [line.removesuffix("\n") + "\n" for line in lines[:cut]], lines[cut:]
        self.words = "\n".join(line.rstrip() for line in self._body if not self._is_comment(line)).strip()

    def with_ours(self, pairs: Sequence[Trailer]) -> str:
        """Return the text with `pairs` as its only Memory-* trailers, after any others, such as a sign-off."""
        body = list(self._body)
        _, gap, last = self.words.rpartition("\n\n")
        closing = last.split("\n") if gap else []
        has_trailers = bool(closing) and all(map(_TRAILER_LINE.match, closing)) and not closing[0][0].isspace()
        start = max((at for at, line in enumerate(body) if not line.strip()), default=len(body)) if gap else len(body)
        body[start:] = [line for line in body[start:] if not _read_ours(f"subject\n\n{line}")]
        if pairs and not has_trailers:
            body.append("\n")
        return "".join([*body, trailers.format_trailers(pairs), *self._tail])

    def _is_comment(self, line: str) -> bool:
        return self._comment is not None and line.startswith(self._comment)


def _comment_prefix(lines: Sequence[str], repo: Repo) -> str | None:
    """Return None if git will keep every line, as it does for `git commit -m "#12 is fixed"`."""
    prefix = repo.config.get("core.commentstring") or repo.config.get("core.commentchar") or "#"
    # Git's own advice always has a line that is the bare prefix, or else the scissors.
    marks = [cut[1] if (cut := _SCISSORS.fullmatch(line)) else line.strip() for line in lines]
    if prefix == "auto":
        prefix = next((mark for mark in reversed(marks) if len(mark) == 1 and mark in "#;@!$%^&|:"), "#")
    # Git sets GIT_EDITOR to ":" when it opens no editor.
    was_edited = repo.env.get("GIT_EDITOR") != ":" or prefix in marks
    return prefix if was_edited or repo.config.get("commit.cleanup") == "strip" else None
