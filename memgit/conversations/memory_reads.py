"""Whether a file, a command or a line of a search is about memory, or about the record of a conversation.

A shell command is judged by its words, so a script that prints memory is missed.
"""

# ruff: noqa: PTH112, PTH113, PTH117, PTH118, PTH119

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from memgit.conversations.transcript import Owner
from memgit.patterns import lazy_pattern
from memgit.store.claude.checkouts import folders_in_checkout, work_trees
from memgit.store.layouts import ENTRY_ROLES, Layout, Role

# What any host keeps of memory and conversations. Claude Code also keeps long results there, in `tool-results/`.
_HOST_RECORDS = lazy_pattern(
    r"/projects/-[^/]*/(?:memory(?:/|$)|.*\.jsonl$)|/\.claude/projects(?:/[^/]*)?$"
    r"|/\.codex/(?:memories|sessions|archived_sessions|history\.jsonl)(?:/|$)|/rollout-\d{4}-[^/]*\.jsonl$"
    r"|/\.hermes/(?:profiles/[^/]+/)?(?:memories|sessions|state\.db)(?:/|$)"
    r"|/openclaw-agent\.sqlite$|/\.openclaw[^/]*/agents/[^/]+/sessions(?:/|$)"
)
_RECORDS_IN_A_HOME = ("state.db", "sessions", "archived_sessions")
_VARIABLES = ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME")
_VARIABLE = lazy_pattern(r"^(?:~(?=/|$)|\$\{?(\w+)\}?)")

_SHELL_TOKEN = lazy_pattern(r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|[^\s;&|()<>`"'\\])++|[;&|()`\n]""")
_SEPARATORS = frozenset(";&|()`\n")
_QUOTING = lazy_pattern(r"""["']|\\(.)""")
_RUNNERS = frozenset(("sudo", "env", "time", "timeout", "exec", "uv", "uvx", "pipx", "run", "do", "then", "xargs"))
_BEFORE_PROGRAM = lazy_pattern(r"\w+=.*|-.*|\d+s?|python[\d.]*")
_READING_NO_FILE = ("echo", "printf", "mkdir", "touch", "test", "rm")
_FETCHERS = ("curl", "wget")
_SEARCHERS = ("grep", "egrep", "fgrep", "rg", "ag", "ack")
_MAX_COMMAND_CHARS = 4000
_MAX_PATH_CHARS = 1000
# The start of a line that a search prints, as in `notes/a.md:12:text` or `notes/a.md-11-text`.
_HIT = lazy_pattern(
    r"(?:\w+: ){0,2}(?P<path>/[^:]{0,300}?\.(?:mdc?|jsonl)|[^\s:]{1,300}?\.(?:mdc?|jsonl))(?::|-\d+-|$)"
)
# Some programs print a file's name once, above its hits.
_UNDER_A_NAME = lazy_pattern(r" *\d+[:-]|--$|(?:line|content): ")
_DIFF_HEAD = lazy_pattern(r"diff --git \S+ \w/(?P<path>\S+)$")
_IN_A_DIFF = lazy_pattern(r"[ +\\-]|@@|(?:index|new|old|deleted) ")
_CACHED_PATHS = 4096


class MemoryPlaces:
    """`folder` is where the agent worked, or "" if that is not known."""

    def __init__(self, root: Path, layout: Layout, variables: tuple[str, ...]) -> None:
        self._layout = layout
        self._variables = dict(zip(_VARIABLES, variables, strict=True))
        # Each work tree has its own copy of the store.
        below_top = root.relative_to(folders_in_checkout(str(root))[-1])
        self._roots = [os.path.join(Path(top, below_top), "") for top in work_trees(str(root))]
        self._roots.sort(key=len, reverse=True)
        self._root = root
        self.has = lru_cache(_CACHED_PATHS)(self._has)

    def _has(self, path: str, folder: str) -> bool:
        if not path or len(path) > _MAX_PATH_CHARS or "://" in path:
            return False
        path = self._resolved(path, folder)
        if not os.path.isabs(path):
            path = os.path.join(self._root, path)
            if not os.path.isfile(path):
                return False
        return self._is_memory(path) or self._is_memory(os.path.realpath(path))

    def is_read_by(self, command: str, folder: str) -> bool:
        """A command that also fetches something has more to show than memory."""
        found = False
        for program, *arguments in _simple_commands(command):
            if program in _FETCHERS:
                return False
            if program == "cd" and arguments:
                folder = self._resolved(arguments[0], folder)
            elif program in _SEARCHERS:
                # The first is what to search for.
                found = found or any(self.has(word, folder) for word in arguments[1:])
            elif program not in _READING_NO_FILE:
                found = found or program == "memgit" or any(self.has(word, folder) for word in arguments)
        return found

    def without_hits(self, found: str, folder: str) -> str:
        """Return what a search or a diff of many files printed, less the part that is memory."""
        kept = []
        # How the lines start that go on about a file of memory, once one has named it.
        goes_on: re.Pattern[str] | None = None
        for line in found.split("\n"):
            if goes_on and goes_on.match(line):
                continue
            goes_on = None
            diff = _DIFF_HEAD.match(line)
            named = diff or _HIT.match(line)
            if named and self.has(named["path"], folder):
                goes_on = _IN_A_DIFF if diff else _UNDER_A_NAME
            else:
                kept.append(line)
        return "\n".join(kept).strip()

    def _resolved(self, path: str, folder: str) -> str:
        expanded = _VARIABLE.sub(lambda found: self._variables.get(found[1] or "HOME") or found[0], path)
        return os.path.normpath(os.path.join(folder, expanded))

    def _is_memory(self, path: str) -> bool:
        if _HOST_RECORDS.search(path):
            return True
        root = next((root for root in self._roots if f"{path}/".startswith(root)), None)
        if root is None:
            return False
        inside = path[len(root) :]
        if self._layout.holds_keys and inside.partition("/")[0] in _RECORDS_IN_A_HOME:
            return True
        # A skill may be a stranger's, and is where an order can come from.
        if self._layout.role_of(inside) not in (None, Role.SKILL):
            return True
        folder = inside.removesuffix("*").rstrip("/")
        return self._layout.role_of(os.path.join(folder, "_.md")) in ENTRY_ROLES and os.path.isdir(root + folder)


def memory_places(owner: Owner) -> MemoryPlaces:
    return _cached_places(owner.root, owner.layout, tuple(owner.env.get(name, "") for name in _VARIABLES))


_cached_places = lru_cache(maxsize=4)(MemoryPlaces)


def is_search(command: str) -> bool:
    """Whether it may print parts of files that it does not name."""
    programs = {program for program, *_ in _simple_commands(command)}
    return programs.isdisjoint(_FETCHERS) and not programs.isdisjoint((*_SEARCHERS, "git"))


def _simple_commands(command: str) -> Iterator[list[str]]:
    """Yield each program's name with its arguments, less the options. This is no shell, and need not be exact."""
    words: list[str] = []
    # After `<<` comes a document, and no command.
    head, is_document, rest = command[:_MAX_COMMAND_CHARS].partition("<<")
    for token in [*_SHELL_TOKEN.findall(head + is_document + rest.partition("\n")[0]), ";"]:
        if token in _SEPARATORS:
            if words:
                yield words
            words = []
            continue
        word = _QUOTING.sub(lambda found: found[1] or "", token)
        name = os.path.basename(word)
        if words == ["git"] and word == "grep":
            words = [word]
        elif words and not word.startswith("-"):
            words.append(word)
        elif not words and name not in _RUNNERS and not _BEFORE_PROGRAM.fullmatch(name if "=" not in word else word):
            words.append(name)
