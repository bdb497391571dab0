"""The records of a conversation that writes to the store. Its host has named it, so it is read wherever it ran."""

from collections.abc import Iterable
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from memgit.conversations.building import safe_id
from memgit.conversations.callers import Caller
from memgit.conversations.hosts import claude_code, claude_projects, codex_sessions, hermes
from memgit.conversations.jsonl import JsonlTranscript
from memgit.conversations.transcript import Owner, Transcript
from memgit.store.claude.home import projects_folder
from memgit.store.claude.names import names_of
from memgit.store.codex_home import codex_home

# Of a conversation's subagents, and of a project's conversations.
_MAX_RECENT = 4
_MAX_FORKS = 4


def find_named(caller: Caller, owner: Owner) -> list[Transcript]:
    # The id goes into a file's name, and a turn's ref must have it as the commit's source does.
    if safe_id(caller.conversation) != caller.name or "/" in caller.name:
        return []
    if caller.host == "hermes":
        return list(hermes.find_session(caller.conversation, owner))
    file = _find_file(caller, owner)
    if file is None:
        return []
    if caller.host == "codex":
        return _with_forked_from(file, caller.conversation, owner)
    found = claude_projects.of_subagents(str(file.with_suffix("")), caller.conversation, owner)
    subagents = {Path(transcript.path): transcript for transcript in found}
    parent = JsonlTranscript.at(file, caller.conversation, claude_code.read_record)
    return [parent, *(subagents[path] for path in _most_recent(subagents))]


def find_successors(caller: Caller, owner: Owner) -> list[Caller]:
    """Return the latest other conversations in the caller's project, as Claude Code's `/clear` starts one."""
    if file := _find_file(caller, owner):
        folders = [file.parent]
    else:
        project = owner.env.get("CLAUDE_PROJECT_DIR")
        folders = [Path(projects_folder(owner.env), name) for name in names_of(project)] if project else []
    files = _most_recent(other for folder in folders for other in folder.glob("*.jsonl") if other != file)
    return [caller._replace(conversation=other.stem, transcript=str(other)) for other in files]


def _with_forked_from(file: Path, conversation: str, owner: Owner) -> list[Transcript]:
    """Return a rollout of Codex, after what it has inherited from others."""
    reader = codex_sessions.RolloutReader(str(file))
    transcripts: list[Transcript] = [JsonlTranscript.at(file, conversation, reader)]
    for _ in range(_MAX_FORKS):
        point = reader.rollout.forked_at
        parent = _find_file(Caller("codex", point.conversation), owner) if point else None
        if point is None or parent is None:
            break
        reader = codex_sessions.RolloutReader(str(parent))
        transcripts.insert(0, JsonlTranscript.at(parent, point.conversation, reader)._replace(max_end=point.offset))
    return transcripts


def _find_file(caller: Caller, owner: Owner) -> Path | None:
    if caller.transcript:
        files: Iterable[Path] = [Path(caller.transcript)]
    elif caller.host == "codex":
        sessions = Path(codex_home(owner.env), "sessions")
        files = sessions.glob(f"*/*/*/rollout-????-??-??T??-??-??-{caller.name}.jsonl")
    else:
        files = Path(projects_folder(owner.env)).glob(f"*/{caller.name}.jsonl")
    return next(iter(_most_recent(files)), None)


def _most_recent(files: Iterable[Path]) -> list[Path]:
    changed_at = {}
    for file in files:
        with suppress(OSError):
            changed_at[file] = file.stat().st_mtime_ns
    return nlargest(_MAX_RECENT, changed_at, key=changed_at.__getitem__)
