"""Where each host keeps its settings and its memory."""

# ruff: noqa: PTH112, PTH118, PTH120, PTH123

import json
import os
import re
from collections.abc import Mapping

from memgit.hooks.triage import ask_git, outside_git


def claude_home(env: Mapping[str, str]) -> str:
    return _expand(env.get("CLAUDE_CONFIG_DIR") or "~/.claude", env)


def chosen_claude_memory(env: Mapping[str, str]) -> str | None:
    """Return the user's `autoMemoryDirectory`. A project's is not read: a clone must not choose what is committed."""
    try:
        with open(os.path.join(claude_home(env), "settings.json"), "rb") as stream:
            folder = json.load(stream).get("autoMemoryDirectory")
    except (OSError, ValueError, AttributeError):
        return None
    if isinstance(folder, str) and folder.startswith(("/", "~/")):
        return _expand(folder, env)
    return None


def claude_memory_of(cwd: str, transcript: str, env: Mapping[str, str]) -> str | None:
    """Return a conversation's memory folder. Its transcript goes by the working folder, and its memory by the repo."""
    if chosen := chosen_claude_memory(env):
        return chosen
    if transcript:
        beside = os.path.realpath(os.path.join(os.path.dirname(transcript), "memory"))
        if os.path.isdir(beside):
            return beside
    if not os.path.isdir(cwd):
        return None
    git_dir = ask_git(cwd, outside_git(env), "rev-parse", "--path-format=absolute", "--git-common-dir")
    project = os.path.dirname(git_dir) if git_dir else cwd
    # The folder for /home/me/app is projects/-home-me-app.
    name = re.sub("[^A-Za-z0-9]", "-", project)
    return os.path.realpath(os.path.join(claude_home(env), "projects", name, "memory"))


def claude_memory_around(file: str, env: Mapping[str, str]) -> str | None:
    """Return the memory folder of any project that holds `file`."""
    projects = re.escape(os.path.realpath(os.path.join(claude_home(env), "projects")))
    found = re.match(f"{projects}/[^/]+/memory(?=/)", file)
    return found[0] if found else None


def is_claude_memory(root: str, env: Mapping[str, str]) -> bool:
    """Whether `root` is a folder that Claude Code keeps its memory in, and so may be adopted unasked."""
    return root in (claude_memory_around(f"{root}/", env), chosen_claude_memory(env))


def hermes_home(env: Mapping[str, str]) -> str:
    """Return $HERMES_HOME, else the home of the active profile."""
    if named := env.get("HERMES_HOME"):
        return _expand(named, env)
    home = _expand("~/.hermes", env)
    try:
        with open(os.path.join(home, "active_profile"), encoding="utf-8") as stream:
            name = stream.read().strip()
    except (OSError, ValueError):
        return home
    profile = os.path.join(home, "profiles", name)
    return os.path.realpath(profile) if name and os.path.isdir(profile) else home


def _expand(path: str, env: Mapping[str, str]) -> str:
    """Return the real path, with `~` as the HOME of `env`."""
    if path.partition("/")[0] == "~" and env.get("HOME"):
        path = env["HOME"] + path[1:]
    return os.path.realpath(path)
