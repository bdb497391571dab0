"""Codex's home on this machine. Hooks import this on every tool call, hence no `pathlib`."""

# ruff: noqa: PTH113, PTH118

import os
from collections.abc import Mapping

from memgit.store.claude.home import real_path
from memgit.store.layout_files import CONFIG_PATH


def codex_home(env: Mapping[str, str]) -> str:
    return real_path(env.get("CODEX_HOME") or "~/.codex", env)


def codex_memories(env: Mapping[str, str]) -> list[str]:
    """Return Codex's home, unless it has no memory. Most have none, since that is a feature to switch on."""
    home = codex_home(env)
    if os.path.isfile(os.path.join(home, CONFIG_PATH)):
        return [home]
    for _, folders, files in os.walk(os.path.join(home, "memories")):
        if any(name.endswith(".md") for name in files):
            return [home]
        folders[:] = [name for name in folders if name != ".git"]
    return []
