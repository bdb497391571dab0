"""An agent that writes its memory, with memgit's hook behind it."""

import json

from tests.conversations.support import Project
from tests.support import Sandbox

PORT = "The staging server listens on port 8443"
BACKUP = "Backups start at 02:30 from the vault host"


def hooked_project(home):
    project = Project(home)
    project.memory.write({"MEMORY.md": "- Tests run with make\n"})
    project.memory.ok("init")
    return project


def fire(project, talk, event="PostToolUse", **fields):
    payload = {"session_id": talk.id, "transcript_path": str(talk.file), "cwd": str(project.folder)}
    stdin = json.dumps(payload | {"hook_event_name": event} | fields)
    return Sandbox(project.folder).ok("hook", "run", "claude-code", stdin=stdin)


def remember(project, talk, *facts, writer=None):
    """`writer` is the subagent that makes the call, if any."""
    writer = writer or talk
    file = str(project.memory.root / "MEMORY.md")
    lines = "".join(f"- {fact}\n" for fact in facts)
    writer.tool("Edit", "Done", file_path=file, new_string=lines)
    project.memory.append("MEMORY.md", lines)
    return fire(project, talk, tool_name="Edit", tool_input={"file_path": file}, tool_use_id=writer.last_call)


def turns_in(store, revision="HEAD"):
    """Return the ref and speaker of each `Memory-Turn`, as plain git reads them."""
    return [tuple(json.loads(value).split()[1:]) for value in store.trailers("Memory-Turn", revision)]


def files_with(folder, text):
    return [file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]
