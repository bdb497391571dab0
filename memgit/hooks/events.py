"""What a host reports to its hook, in one shape for every host, and whether any store has to hear of it."""

# ruff: noqa: PTH109, PTH110, PTH111, PTH113, PTH118, PTH119, PTH120

import json
import os
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from memgit.hooks import homes
from memgit.hooks.triage import PossibleStore, initialised_above


class Moment(Enum):
    PROMPT = "a turn begins"
    READ = "a tool read files"
    WRITE = "a tool wrote files, and says which"
    MEMORY = "a tool wrote the host's own memory or skills"
    COMMAND = "a tool may have written anything"
    SKILL = "a tool loaded a skill"
    TURN_END = "a turn ends"
    END = "the conversation ends"


TOOL_EVENTS = {"claude-code": "PostToolUse", "hermes": "post_tool_call"}
TOOLS = {
    "claude-code": {
        **dict.fromkeys(("Write", "Edit", "MultiEdit"), Moment.WRITE),
        "Bash": Moment.COMMAND,
        "Read": Moment.READ,
        "Skill": Moment.SKILL,
    },
    "hermes": {
        **dict.fromkeys(("memory", "skill_manage"), Moment.MEMORY),
        **dict.fromkeys(("write_file", "patch"), Moment.WRITE),
        **dict.fromkeys(("terminal", "execute_code"), Moment.COMMAND),
        "read_file": Moment.READ,
        "skill_view": Moment.SKILL,
    },
}
TURN_EVENTS = {
    "claude-code": {"UserPromptSubmit": Moment.PROMPT, "Stop": Moment.TURN_END, "SessionEnd": Moment.END},
    "hermes": {"pre_llm_call": Moment.PROMPT, "on_session_end": Moment.TURN_END, "on_session_finalize": Moment.END},
}
TURN_FOLDER = "turns"
"""In memgit's part of the git directory: the skills that each conversation has loaded in its current turn."""

_PATCHED_FILE = r"(?m)^\*\*\* ?(?:Update|Add|Delete|Move) File: *(.+?)(?: -> (.+?))?\s*$"


class Event(NamedTuple):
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


class Work(NamedTuple):
    """The roots of the stores that may have edits to commit, skills to count, and conversations to sum up."""

    edited: list[str]
    skilled: list[str]
    recalling: list[str]


def read_event(host: str, data: bytes, roots: Sequence[str]) -> Event | None:
    """Return None for an event or a tool that cannot concern memory. Raises ValueError unless `data` is an object."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise ValueError("standard input is not the JSON object that a host sends")
    name, tool = _text(payload, "hook_event_name"), _text(payload, "tool_name")
    moment = TOOLS[host].get(tool) if name in (TOOL_EVENTS[host], "") else TURN_EVENTS[host].get(name)
    if moment is None:
        return None
    given, extra = payload.get("tool_input"), payload.get("extra")
    extra = extra if isinstance(extra, dict) else {}
    paths = [_text(given, "file_path") or _text(given, "path")]
    if patch := _text(given, "patch"):
        paths += [path for pair in re.findall(_PATCHED_FILE, patch) for path in pair]
    cwd = _text(payload, "cwd") or os.getcwd()
    files = tuple(os.path.realpath(os.path.join(cwd, os.path.expanduser(path))) for path in paths if path)
    skill = _text(given, "skill") or _text(given, "name")
    has_failed = extra.get("status", "ok") != "ok" or bool(extra.get("interrupted")) or extra.get("completed") is False
    return Event(host, moment, _text(payload, "session_id"), cwd, files, skill, has_failed, roots, payload)


def find_work(event: Event, env: Mapping[str, str]) -> Work | None:
    """Return None if no store can be concerned, which is the usual case."""
    if event.moment in (Moment.READ, Moment.WRITE):
        work = _file_work(event, env)
    elif event.moment is Moment.SKILL:
        work = Work([], [store.root for store in _libraries(event, env)], [])
    else:
        stores = [PossibleStore(root) for root in _own_roots(event, env)]
        edited = [store.root for store in stores if event.moment is Moment.MEMORY or store.may_have_edits(env)]
        work = Work(edited, [], [])
        if event.moment not in (Moment.MEMORY, Moment.COMMAND):
            work.skilled.extend(s.root for s in _libraries(event, env) if _has_turn(s.root, event.conversation))
            work.recalling.extend(s.root for s in stores if s.may_recall())
    return work if any(work) else None


def turn_name(conversation: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", conversation)[:200] or "_"


def _file_work(event: Event, env: Mapping[str, str]) -> Work:
    around = [store for file in event.files for store in initialised_above(file, set())]
    skilled = [store.root for store in around if any(skill_folder(file, store.root) for file in event.files)]
    if event.moment is Moment.READ:
        is_viewed = any(os.path.basename(file).lower() == "skill.md" for file in event.files)
        return Work([], skilled if is_viewed else [], [])
    if event.host == "hermes":
        roots: list[str | None] = [*_own_roots(event, env)]
    else:
        roots = [*event.roots, homes.chosen_claude_memory(env)]
        roots += [homes.claude_memory_around(file, env) for file in event.files]
    stores = [*around, *map(PossibleStore, filter(None, roots))]
    edited = [store.root for store in stores if any(map(store.may_hold, event.files))]
    return Work(list(dict.fromkeys(edited)), list(dict.fromkeys(skilled)), [])


def skill_folder(file: str, root: str) -> str | None:
    """Return the folder of the skill in the store at `root` that `file` belongs to."""
    while (file := os.path.dirname(file)).startswith(os.path.join(root, "")):
        if os.path.isfile(os.path.join(file, "SKILL.md")):
            return file
    return None


def _own_roots(event: Event, env: Mapping[str, str]) -> list[str]:
    """Return the stores where any uncommitted edit is taken to be the agent's."""
    if event.host == "hermes":
        # A cloned profile has a copy of the settings, and so of the root that they name.
        return [homes.hermes_home(env)] if env.get("HERMES_HOME") or not event.roots else list(event.roots)
    memory = homes.claude_memory_of(event.cwd, _text(event.payload, "transcript_path"), env)
    # Every project runs the same hook, so a named store counts only while the agent works in it.
    inside = os.path.join(os.path.realpath(event.cwd), "")
    named = [root for root in event.roots if inside.startswith(os.path.join(root, ""))]
    return list(dict.fromkeys([*filter(None, [memory]), *named]))


def _libraries(event: Event, env: Mapping[str, str]) -> list[PossibleStore]:
    """Return the initialised stores that may have the agent's skills."""
    if event.host == "hermes":
        roots = _own_roots(event, env)
    else:
        skills = (os.path.join(folder, "skills", "_") for folder in (homes.claude_home(env), f"{event.cwd}/.claude"))
        seen: set[str] = set()
        roots = [store.root for file in skills for store in initialised_above(os.path.realpath(file), seen)]
    return [store for store in map(PossibleStore, roots) if store.is_initialised]


def _has_turn(root: str, conversation: str) -> bool:
    """False only if it is certain, without asking git, that the turn has loaded no skill."""
    while not os.path.lexists(git_dir := os.path.join(root, ".git")):
        if root == (root := os.path.dirname(root)):
            return False
    return os.path.isfile(git_dir) or os.path.exists(f"{git_dir}/memgit/{TURN_FOLDER}/{turn_name(conversation)}")


def _text(record: object, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value.replace("\0", "") if isinstance(value, str) else ""
