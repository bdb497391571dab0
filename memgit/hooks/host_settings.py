"""A host's settings file, and the hooks that memgit puts in it. These files hold keys, so no message quotes them."""

import shlex
import stat
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memgit.engine.transaction.system import replace_file
from memgit.errors import RefusedError
from memgit.formats.text import decode
from memgit.hooks.events import TOOL_EVENTS, TOOLS, TURN_EVENTS

Hook = dict[str, Any]

_TIMEOUT_SECONDS = 30
# A host's PATH may lack memgit. -P keeps Python from importing files of the project that the agent is in.
_PYTHON_OPTIONS = ["-P", "-m", "memgit"]


class SettingsFile:
    """A file that may not exist yet. Saving keeps its encoding, its mode, and any link that leads to it."""

    def __init__(self, file: Path) -> None:
        self.file = file.resolve()
        self.text, self.encoding = decode(self.file.read_bytes() if self.file.exists() else b"")

    def save(self, text: str) -> None:
        mode = stat.S_IMODE(self.file.stat().st_mode) if self.file.exists() else 0o600
        replace_file(self.file, self.encoding.encode(text, str(self.file)), mode)

    def unusable(self, problem: str, hint: str = "fix it, then try again") -> RefusedError:
        """`problem` follows the file's name directly, so it starts with a space or a colon."""
        return RefusedError("bad-settings", f"{self.file}{problem}; nothing changed", hint)


def launcher() -> list[str]:
    """Return the words that start this memgit from any shell."""
    return [sys.executable, *_PYTHON_OPTIONS]


def wanted_hooks(host: str, roots: Sequence[str]) -> dict[str, Hook]:
    """Return our hook for each of the host's events."""
    words = [*launcher(), "hook", "run", host]
    for root in dict.fromkeys(roots):
        words += ["--root", root]
    hook = {"command": shlex.join(words), "timeout": _TIMEOUT_SECONDS}
    # Claude Code and Codex read a matcher of plain names as exact, and Hermes matches the whole name.
    hooks = {TOOL_EVENTS[host]: {"matcher": "|".join(TOOLS[host]), **hook}}
    for event in TURN_EVENTS[host]:
        hooks[event] = hook
    return hooks


def is_our_hook(hook: object) -> bool:
    return isinstance(hook, dict) and is_our_command(hook.get("command"))


def is_our_command(command: object) -> bool:
    return isinstance(command, str) and roots_named_by(command) is not None


def roots_named_by(command: str) -> list[str] | None:
    """Return None unless the command is ours. One that the user has built on, in any way, is theirs."""
    arguments = _memgit_arguments(command)
    if not any(arguments[:3] == ["hook", "run", host] for host in TOOLS):
        return None
    options = arguments[3:]
    flags, roots = options[::2], options[1::2]
    has_only_roots = len(flags) == len(roots) and all(flag == "--root" for flag in flags)
    return roots if has_only_roots else None


def _memgit_arguments(command: str) -> list[str]:
    """Return the words that a shell command gives to memgit; none if it starts another program."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        program, *words = lexer
    except ValueError:
        return []
    if words[: len(_PYTHON_OPTIONS)] == _PYTHON_OPTIONS:
        return words[len(_PYTHON_OPTIONS) :]
    return words if Path(program).name == "memgit" else []
