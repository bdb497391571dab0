"""Which folder holds the memory of the agent that runs a hook."""

# ruff: noqa: PTH112, PTH113, PTH118, PTH119, PTH120, PTH123

import os
from collections.abc import Mapping

from memgit.store.claude.checkouts import folders_in_checkout
from memgit.store.claude.home import choice_of_project, chosen_memory, default_memory, is_claude_memory, real_path
from memgit.store.claude.names import is_named_for
from memgit.store.codex_home import codex_home
from memgit.store.layout_files import CONFIG_PATH


def is_hosts_memory(host: str, root: str, env: Mapping[str, str]) -> bool:
    """Whether the hooks find `root` by themselves, and may adopt it with the layout that has the host's name."""
    if host == "codex":
        return root == codex_home(env)
    return host == "claude-code" and is_claude_memory(root, env)


def claude_memories(cwd: str, transcript: str, env: Mapping[str, str]) -> list[str]:
    """Return the memory folders that a conversation's edits are committed in. A clone's settings add none."""
    cwd = os.path.realpath(cwd)
    choice = choice_of_project(cwd, env)
    if choice and choice.is_users and os.path.isfile(os.path.join(choice.memory, CONFIG_PATH)):
        return [choice.memory]
    chosen = chosen_memory(env)
    return [chosen] if chosen else _default_memories(cwd, transcript, env)


def _default_memories(cwd: str, transcript: str, env: Mapping[str, str]) -> list[str]:
    """A transcript goes by the folder where the conversation began, and memory by that folder's repository."""
    beside = os.path.dirname(transcript)
    memory = os.path.realpath(os.path.join(beside, "memory"))
    if not transcript or not os.path.isdir(memory):
        return [default_memory(cwd, env)]
    # A worktree or a subfolder may still have a memory of its own, from a version that did not share it.
    if any(is_named_for(os.path.basename(beside), folder) for folder in folders_in_checkout(cwd)):
        return [memory, default_memory(cwd, env)]
    return [memory]


def hermes_home(env: Mapping[str, str]) -> str:
    """Return $HERMES_HOME, else the home of the active profile."""
    if named := env.get("HERMES_HOME"):
        return real_path(named, env)
    home = real_path("~/.hermes", env)
    try:
        with open(os.path.join(home, "active_profile"), encoding="utf-8") as stream:
            name = stream.read().strip()
    except (OSError, ValueError):
        return home
    profile = os.path.join(home, "profiles", name)
    return os.path.realpath(profile) if name and os.path.isdir(profile) else home
