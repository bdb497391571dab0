"""What a host reports to its hook, in one shape for every host, and whether any store has to hear of it."""

# ruff: noqa: PTH109, PTH110, PTH111, PTH112, PTH113, PTH118, PTH119, PTH120

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from memgit.hooks import homes
from memgit.hooks.triage import PossibleStore, initialised_above
from memgit.store.claude.checkouts import folders_in_checkout
from memgit.store.claude.home import (
    ProjectChoice,
    choice_of_project,
    chosen_memory,
    claude_home,
    memory_around,
    memory_of_project,
)
from memgit.store.codex_home import codex_memories


class Moment(Enum):
    START = "a conversation begins, or goes on with a fresh context"
    PROMPT = "a turn begins"
    READ = "a tool read files"
    WRITE = "a tool wrote files, and says which"
    MEMORY = "a tool wrote the host's own memory or skills"
    COMMAND = "a tool may have written anything"
    SKILL = "a tool loaded a skill"
    TURN_END = "a turn ends"
    END = "the conversation ends"


TOOL_EVENTS = {"claude-code": "PostToolUse", "codex": "PostToolUse", "hermes": "post_tool_call"}
TOOLS = {
    "claude-code": {
        "Write": Moment.WRITE,
        "Edit": Moment.WRITE,
        "MultiEdit": Moment.WRITE,
        "Bash": Moment.COMMAND,
        "Read": Moment.READ,
        "Skill": Moment.SKILL,
    },
    "codex": {"apply_patch": Moment.WRITE, "Bash": Moment.COMMAND},
    "hermes": {
        "memory": Moment.MEMORY,
        "skill_manage": Moment.MEMORY,
        "write_file": Moment.WRITE,
        "patch": Moment.WRITE,
        "terminal": Moment.COMMAND,
        "execute_code": Moment.COMMAND,
        "read_file": Moment.READ,
        "skill_view": Moment.SKILL,
    },
}
TURN_EVENTS = {
    "claude-code": {
        "UserPromptSubmit": Moment.PROMPT,
        "Stop": Moment.TURN_END,
        "SessionEnd": Moment.END,
        "SessionStart": Moment.START,
    },
    # Codex gives a hook at SessionEnd too little time for a commit.
    "codex": {"UserPromptSubmit": Moment.PROMPT, "Stop": Moment.TURN_END, "SessionStart": Moment.START},
    "hermes": {"pre_llm_call": Moment.PROMPT, "on_session_end": Moment.TURN_END, "on_session_finalize": Moment.END},
}
TURN_FOLDER = "turns"
"""In memgit's part of the git directory: the skills that each conversation has loaded in its current turn."""

_MAX_NAME_CHARS = 200

# A patch's header, such as "*** Update File: a.md", "*** Move File: a.md -> b.md" or "*** Move to: b.md".
_PATCHED_FILE = r"(?m)^[ \t]*\*\*\* ?(?:(?:Update|Add|Delete|Move) File|Move to): *(.+?)(?: -> (.+?))?\s*$"


class HostEvent(NamedTuple):
    """`files` are absolute. `roots` are the stores named at install. `has_failed` is about the tool or the turn."""

    host: str
    moment: Moment
    conversation: str
    cwd: str
    files: tuple[str, ...]
    skill: str
    has_failed: bool
    roots: Sequence[str]
    payload: Mapping[str, Any]

    @property
    def call(self) -> str:
        """The id of the tool call that the event is about, if any."""
        return _text(self.payload, "tool_use_id") or _text(self.payload.get("extra"), "tool_call_id")

    @property
    def transcript(self) -> str:
        return _text(self.payload, "transcript_path")

    @property
    def starts_conversation(self) -> bool:
        """Hermes drops what a hook says at its own start event, so there it is the first prompt."""
        extra = self.payload.get("extra")
        if self.moment is Moment.PROMPT and isinstance(extra, dict):
            return extra.get("is_first_turn") is True and extra.get("platform") != "subagent"
        return self.moment is Moment.START


class Work(NamedTuple):
    """The roots of the stores that may have edits to commit, skills to count, and conversations to sum up."""

    edited: Sequence[str] = ()
    skilled: Sequence[str] = ()
    recalling: Sequence[str] = ()
    uncommitted: ProjectChoice | None = None
    """Memory that a project's settings have moved to where this hook does not commit it."""


def read_event(host: str, data: bytes, roots: Sequence[str]) -> HostEvent | None:
    """Return None for an event or a tool that cannot concern memory. Raises ValueError unless `data` is an object."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise ValueError("standard input is not the JSON object that a host sends")
    moment = _read_moment(host, payload)
    if moment is None:
        return None
    tool_input = payload.get("tool_input")
    cwd = _text(payload, "cwd") or os.getcwd()
    return HostEvent(
        host=host,
        moment=moment,
        conversation=_text(payload, "session_id"),
        cwd=cwd,
        files=_read_files(payload, cwd),
        skill=_text(tool_input, "skill") or _text(tool_input, "name"),
        has_failed=_has_failed(payload.get("extra")),
        roots=roots,
        payload=payload,
    )


def find_work(event: HostEvent, env: Mapping[str, str]) -> Work | None:
    """Return None if no store can be concerned, which is the usual case."""
    if event.moment is Moment.START:
        return None
    if event.moment is Moment.READ:
        work = _work_of_read(event)
    elif event.moment is Moment.WRITE:
        work = _work_of_write(event, env)
    elif event.moment is Moment.SKILL:
        work = Work(skilled=_library_roots(event, env))
    elif event.moment is Moment.MEMORY:
        work = Work(edited=_own_roots(event, env))
    elif event.moment is Moment.COMMAND:
        work = Work(edited=[store.root for store in _own_stores(event, env) if store.may_have_edits(env)])
    else:
        work = _work_of_turn(event, env)
    if event.host == "claude-code" and event.moment in (Moment.WRITE, Moment.TURN_END):
        work = work._replace(uncommitted=_find_uncommitted(event, work.edited, env))
    return work if any(work) else None


def find_loaded(event: HostEvent, env: Mapping[str, str]) -> list[str]:
    """Return the folders whose memory or instructions the agent may have been given: its own first."""
    checkout = folders_in_checkout(os.path.realpath(event.cwd))
    stores = [PossibleStore(folder) for folder in checkout]
    roots = [*_own_roots(event, env), *(store.root for store in stores if store.is_initialised)]
    # Without a history, nothing in a project's files can be shown to be wrong.
    if stores[-1].has(".git") and any(store.may_be_loaded() for store in stores):
        roots.append(checkout[-1])
    return [root for root in _unique(roots) if os.path.isdir(root)]


def turn_name(conversation: str) -> str:
    """Return the name of the conversation's file in `TURN_FOLDER`."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", conversation)[:_MAX_NAME_CHARS] or "_"


def skill_folders(files: Iterable[str], root: str) -> list[str]:
    """Return the folders of the skills, in the store at `root`, that `files` belong to."""
    return _unique(_skill_folder(file, root) for file in files)


def _read_moment(host: str, payload: Mapping[str, Any]) -> Moment | None:
    name = _text(payload, "hook_event_name")
    if name in (TOOL_EVENTS[host], ""):
        return TOOLS[host].get(_text(payload, "tool_name"))
    return TURN_EVENTS[host].get(name)


def _read_files(payload: Mapping[str, Any], cwd: str) -> tuple[str, ...]:
    if payload.get("tool_target_is_remote"):
        return ()
    tool_input = payload.get("tool_input")
    patch_key = "command" if payload.get("tool_name") == "apply_patch" else "patch"
    paths = [_text(tool_input, "file_path") or _text(tool_input, "path")]
    if patch := _text(tool_input, patch_key):
        for path, moved_to in re.findall(_PATCHED_FILE, patch):
            paths += [path, moved_to]
    return tuple(os.path.realpath(os.path.join(cwd, os.path.expanduser(path))) for path in paths if path)


def _has_failed(extra: object) -> bool:
    if not isinstance(extra, dict):
        return False
    return extra.get("status", "ok") != "ok" or bool(extra.get("interrupted")) or extra.get("completed") is False


def _work_of_read(event: HostEvent) -> Work:
    """Only reading SKILL.md itself is a view of a skill."""
    if not any(os.path.basename(file).lower() == "skill.md" for file in event.files):
        return Work()
    return Work(skilled=_roots_with_skills(_stores_around(event.files), event.files))


def _work_of_write(event: HostEvent, env: Mapping[str, str]) -> Work:
    around = _stores_around(event.files)
    if event.host == "hermes":
        roots = _own_roots(event, env)
    elif event.host == "codex":
        roots = [*event.roots, *codex_memories(env)]
    else:
        project_memories = [memory_around(file, env) for file in event.files]
        roots = _unique([*event.roots, chosen_memory(env), *project_memories])
    stores = around + [PossibleStore(root) for root in roots]
    edited = _unique(store.root for store in stores if any(map(store.may_hold, event.files)))
    return Work(edited=edited, skilled=_roots_with_skills(around, event.files))


def _work_of_turn(event: HostEvent, env: Mapping[str, str]) -> Work:
    stores = _own_stores(event, env)
    return Work(
        edited=[store.root for store in stores if store.may_have_edits(env)],
        skilled=[root for root in _library_roots(event, env) if _may_have_loaded_skill(root, event.conversation)],
        recalling=[store.root for store in stores if store.may_recall()],
    )


def _find_uncommitted(event: HostEvent, edited: Sequence[str], env: Mapping[str, str]) -> ProjectChoice | None:
    choice = choice_of_project(os.path.realpath(event.cwd), env)
    if choice is None:
        return None
    index = os.path.join(choice.memory, "MEMORY.md")
    if any(PossibleStore(root).may_hold(index) for root in edited):
        return None
    if event.moment is Moment.WRITE:
        return choice if any(map(PossibleStore(choice.memory).may_hold, event.files)) else None
    if memory_of_project(event.cwd, env) is None or not os.path.isfile(index):
        return None
    stores = [store for store in _stores_around([index]) if store.may_hold(index)]
    return choice if not stores or stores[0].may_have_edits(env) else None


def _stores_around(files: Iterable[str]) -> list[PossibleStore]:
    stores: list[PossibleStore] = []
    seen: set[str] = set()
    for file in files:
        stores += initialised_above(file, seen)
    return stores


def _roots_with_skills(stores: Iterable[PossibleStore], files: Sequence[str]) -> list[str]:
    return [store.root for store in stores if skill_folders(files, store.root)]


def _skill_folder(file: str, root: str) -> str | None:
    folder = os.path.dirname(file)
    while folder.startswith(os.path.join(root, "")):
        if os.path.isfile(os.path.join(folder, "SKILL.md")):
            return folder
        folder = os.path.dirname(folder)
    return None


def _own_stores(event: HostEvent, env: Mapping[str, str]) -> list[PossibleStore]:
    return [PossibleStore(root) for root in _own_roots(event, env)]


def _own_roots(event: HostEvent, env: Mapping[str, str]) -> list[str]:
    """Return the stores where any uncommitted edit is taken to be the agent's."""
    if event.host == "hermes":
        # A cloned profile has a copy of the settings, and so of the root that they name.
        if env.get("HERMES_HOME") or not event.roots:
            return [homes.hermes_home(env)]
        return list(event.roots)
    # Every project runs the same hook, so a named store counts only while the agent works in it.
    cwd = os.path.join(os.path.realpath(event.cwd), "")
    named = [root for root in event.roots if cwd.startswith(os.path.join(root, ""))]
    if event.host == "codex":
        # It has no memory folder for each project, and does much of its writing from the shell.
        nearest = [store.root for store in _stores_around([cwd])[:1]]
        return _unique([*codex_memories(env), *named, *nearest])
    return _unique([*homes.claude_memories(event.cwd, event.transcript, env), *named])


def _library_roots(event: HostEvent, env: Mapping[str, str]) -> list[str]:
    """Return the initialised stores that may have the agent's skills."""
    if event.host == "hermes":
        return [store.root for store in _own_stores(event, env) if store.is_initialised]
    if event.host == "codex":
        # It loads a skill with no tool, so no hook hears of it.
        return []
    settings_folders = (claude_home(env), f"{event.cwd}/.claude")
    # A made-up file inside each folder of skills, so that the folder itself may be the store.
    files = [os.path.realpath(os.path.join(folder, "skills", "_")) for folder in settings_folders]
    return [store.root for store in _stores_around(files)]


def _may_have_loaded_skill(root: str, conversation: str) -> bool:
    """False only if it is certain, without asking git, that the turn has loaded no skill."""
    top = root
    while not os.path.lexists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return False
        top = os.path.dirname(top)
    git_dir = os.path.join(top, ".git")
    # In a linked work tree, .git is a file that points to the real folder.
    return os.path.isfile(git_dir) or os.path.exists(f"{git_dir}/memgit/{TURN_FOLDER}/{turn_name(conversation)}")


def _unique(paths: Iterable[str | None]) -> list[str]:
    """Drop repeats and None."""
    return list(dict.fromkeys(path for path in paths if path))


def _text(record: object, key: str) -> str:
    """Return a string of the payload, or "" for anything else. No path or argument can hold NUL."""
    value = record.get(key) if isinstance(record, dict) else None
    return value.replace("\0", "") if isinstance(value, str) else ""
