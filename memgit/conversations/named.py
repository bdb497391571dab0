"""The records of a conversation that writes to the store. Its host has named it, so it is read wherever it ran."""

from collections.abc import Iterable
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from memgit.conversations import own
from memgit.conversations.callers import Caller
from memgit.conversations.hosts import claude_code
from memgit.conversations.jsonl import JsonlTranscript
from memgit.conversations.transcript import Owner, Transcript
from memgit.store.claude.home import projects_folder
from memgit.store.claude.names import names_of

# Of a conversation's subagents, and of a project's conversations.
_MAX_RECENT = 4


def find_named(caller: Caller, owner: Owner) -> list[Transcript]:
    if caller.name != caller.conversation or "/" in caller.name:
        return []
    if caller.host != "claude-code":
        return [one for one in own.find_transcripts(owner) if one.conversation == caller.conversation]
    file = _claude_file(caller, owner)
    if file is None:
        return []
    subagents = _most_recent(file.with_suffix("").glob("subagents/**/agent-*.jsonl"))
    return [JsonlTranscript.at(one, caller.conversation, claude_code.read_record) for one in [file, *subagents]]


def find_successors(caller: Caller, owner: Owner) -> list[Caller]:
    """Return the latest other conversations in the caller's project, as Claude Code's `/clear` starts one."""
    if file := _claude_file(caller, owner):
        folders = [file.parent]
    else:
        project = owner.env.get("CLAUDE_PROJECT_DIR")
        folders = [Path(projects_folder(owner.env), name) for name in names_of(project)] if project else []
    files = _most_recent(other for folder in folders for other in folder.glob("*.jsonl") if other != file)
    return [caller._replace(conversation=other.stem, transcript=str(other)) for other in files]


def _claude_file(caller: Caller, owner: Owner) -> Path | None:
    if caller.transcript:
        files: Iterable[Path] = [Path(caller.transcript)]
    else:
        files = Path(projects_folder(owner.env)).glob(f"*/{caller.conversation}.jsonl")
    return next(iter(_most_recent(files)), None)


def _most_recent(files: Iterable[Path]) -> list[Path]:
    changed_at = {}
    for file in files:
        with suppress(OSError):
            # A pipe would never end.
            if file.is_file():
                changed_at[file] = file.stat().st_mtime_ns
    return nlargest(_MAX_RECENT, changed_at, key=changed_at.__getitem__)
