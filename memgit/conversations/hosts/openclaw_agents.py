"""Which of OpenClaw's agents work in a store, which is known without reading any of their sessions."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from memgit.conversations.places import list_folder
from memgit.conversations.problems import tell_unreadable
from memgit.conversations.transcript import Owner, Transcript
from memgit.formats.json_values import as_list, object_at, string_at
from memgit.formats.structured import BadYamlError, load_json, load_yaml
from memgit.formats.text import plain_text
from memgit.patterns import lazy_pattern
from memgit.store.claude.home import real_path

_MAIN_AGENT = "main"
# A string is matched first, so that the `//` of a URL stays.
_JSON5_PIECE = lazy_pattern(
    r"""(?s)(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|//[^\n]*|/\*.*?\*/|(?P<colon>:)|\t"""
)


def find_transcripts(owner: Owner) -> Iterator[Transcript]:
    users_state = _users_state(owner.env)
    states = [users_state]
    # Another profile, or a copy of one.
    if owner.layout.name == "openclaw" and owner.root.name.startswith("workspace"):
        states.append(owner.root.parent)
    for state in dict.fromkeys(states):
        is_users = state == users_state
        for agent in _agents_of_store(state, owner, is_users=is_users):
            from memgit.conversations.hosts.openclaw_sessions import find_sessions

            yield from find_sessions(state, agent, owner, is_users=is_users)


def _users_state(env: Mapping[str, str]) -> Path:
    profile = env.get("OPENCLAW_PROFILE", "")
    name = ".openclaw" if profile in ("", "default") else f".openclaw-{profile}"
    return Path(real_path(env.get("OPENCLAW_STATE_DIR") or f"{env.get('OPENCLAW_HOME') or '~'}/{name}", env))


def _agents_of_store(state: Path, owner: Owner, *, is_users: bool) -> list[str]:
    present = [entry.name for entry in list_folder(state / "agents", owner)]
    if not present:
        return []
    named_config = owner.env.get("OPENCLAW_CONFIG_PATH") if is_users else None
    file = Path(real_path(named_config, owner.env)) if named_config else state / "openclaw.json"
    agents = object_at(_read_config(file, owner), "agents")
    listed = {string_at(agent, "id"): agent for agent in as_list(agents.get("list"))} | object_at(agents, "entries")
    marked = [name for name, agent in listed.items() if isinstance(agent, dict) and agent.get("default")]
    # With no settings, it has one agent and one workspace.
    is_alone = not file.exists() and len(present) == 1 and not (state / f"workspace-{present[0]}").exists()
    default_agent = next(iter([*marked, *listed]), present[0] if is_alone else _MAIN_AGENT)
    shared = string_at(object_at(agents, "defaults"), "workspace")
    if not shared and is_users:
        shared = owner.env.get("OPENCLAW_WORKSPACE_DIR", "")

    def workspaces(agent: str) -> list[str]:
        if own := string_at(listed.get(agent), "workspace"):
            return [own]
        if agent == default_agent:
            return [shared or str(state / "workspace")]
        return [str(state / f"workspace-{agent}"), f"{shared or state / 'workspace'}/{agent}"]

    def is_this_store(workspace: str) -> bool:
        return workspace.isprintable() and real_path(workspace, owner.env) == str(owner.root)

    return [agent for agent in present if any(map(is_this_store, workspaces(agent)))]


def _read_config(file: Path, owner: Owner) -> Any:
    """It is JSON5. Without its comments, and with a space after each colon, that is YAML."""
    if not file.is_file():
        return None
    try:
        text = plain_text(file.read_bytes())
        return load_json(text) or load_yaml(_JSON5_PIECE.sub(_as_yaml, text))
    except (OSError, BadYamlError):
        if owner.layout.name == "openclaw":
            tell_unreadable(owner.problems, str(file), "it does not tell which agent works in this store")
        return None


def _as_yaml(piece: re.Match[str]) -> str:
    return piece["string"] or (": " if piece["colon"] else " ")
