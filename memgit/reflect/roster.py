"""Who the commanders are, and where each keeps its memory."""

import json
import os
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memgit.agents.process import child_environment, run_process
from memgit.agents.trees import list_leaves, read_regular
from memgit.errors import NotFoundError, RefusedError
from memgit.formats.blocks import front_matter_length
from memgit.formats.text import plain_text
from memgit.messages import excerpt
from memgit.patterns import lazy_pattern
from memgit.secrets import hide_secrets
from memgit.store.files import is_linked

REGISTRY = "commanders"
CHARTER = "COMMANDER.md"
MEMORY_FOLDER = "agentcontext/memory"
RULES_FOLDER = "agentcontext/rules"
"""Both a commander's own rules, below its folder, and the shared ones, below the home."""
SHARED_FILES = ("AGENTS.md", "agentcontext/USER.md")
TIERS = {"l1": "0-observations.jsonl", "l2": "1-working-memory.md", "l3": "2-long-term-memory.md"}

Memory = Mapping[str, bytes]
"""A commander's three files, by tier. A missing file is an empty one."""

_ID = lazy_pattern(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_COMMAND_SECONDS = 60


@dataclass(frozen=True)
class Commander:
    id: str
    name: str
    home: Path
    charter: bytes = field(repr=False)
    inode: int = field(repr=False)
    """Tells a folder from a copy that took its place."""

    @property
    def root(self) -> Path:
        return self.home / REGISTRY / self.id

    @property
    def rule_roots(self) -> tuple[Path, Path]:
        return self.root / RULES_FOLDER, self.home / RULES_FOLDER

    def path_of(self, tier: str) -> str:
        """Return a memory file's path in the store."""
        return f"{REGISTRY}/{self.id}/{MEMORY_FOLDER}/{TIERS[tier]}"

    def read_memory(self) -> Memory:
        return {tier: read_regular(self.home / self.path_of(tier)) or b"" for tier in TIERS}


@dataclass(frozen=True)
class Registry:
    """The folders under `commanders/`, or what `command` lists. `only` narrows either to one id."""

    home: Path
    env: Mapping[str, str]
    command: Sequence[str] | None = None
    only: str | None = None

    def discover(self, cancelled: threading.Event | None = None) -> list[Commander]:
        """Return the commanders in the order of their ids. Any symlink below one of them is refused."""
        if is_linked(self.home, REGISTRY):
            raise _linked(REGISTRY)
        names = self._ask(self.command, cancelled) if self.command else dict.fromkeys(self._folders(), "")
        if self.only is not None and self.only not in names:
            hint = f"the roster has {excerpt(', '.join(sorted(names)), 200)}" if names else "the roster is empty"
            raise NotFoundError("no-commander", f"{self.only!r} is not a commander in {self.home}", hint)
        if not names:
            hint = f"each needs a folder there with a {CHARTER}"
            raise NotFoundError("no-commander", f"there are no commanders in {self.home / REGISTRY}", hint)
        return [self._read(id_, name) for id_, name in sorted(names.items()) if self.only in (None, id_)]

    def _folders(self) -> list[str]:
        found = (child for child in (self.home / REGISTRY).iterdir() if not child.name.startswith("."))
        signs = (CHARTER, MEMORY_FOLDER)
        return [c.name for c in found if c.is_symlink() or any(os.path.lexists(c / sign) for sign in signs)]

    def _ask(self, command: Sequence[str], cancelled: threading.Event | None) -> dict[str, str]:
        env = {**child_environment(self.env), "HAPPY_HOME_DIR": str(self.home)}
        done = run_process(command, env=env, timeout_seconds=_COMMAND_SECONDS, cancelled=cancelled)
        if done.problem:
            raise _bad_roster(done.problem)
        try:
            rows = json.loads(done.stdout)["commanders"]
            names = {row["id"]: row.get("name", "") for row in rows}
        except (ValueError, LookupError, TypeError, RecursionError):
            raise _bad_roster('did not print {"commanders": [{"id": ...}]}') from None
        if len(names) != len(rows) or not all(isinstance(text, str) for pair in names.items() for text in pair):
            raise _bad_roster("listed an id twice, or an id or name that is not text")
        for row in rows:
            charter = self.home / REGISTRY / row["id"] / CHARTER
            claimed = row.get("commanderPath", str(charter))
            # The home itself may be reached through a symlink, but nothing below it.
            parts = Path(claimed).parts if isinstance(claimed, str) and "\0" not in claimed else ()
            if parts[:1] != ("/",) or Path(os.path.realpath(Path(*parts[:-3])), *parts[-3:]) != charter:
                raise _bad_roster(f"places {row['id']!r} somewhere other than {charter}")
        return names

    def _read(self, id_: str, name: str) -> Commander:
        folder = f"{REGISTRY}/{id_}"
        root = self.home / folder
        if not _ID.fullmatch(id_):
            hint = "an id has only letters, digits, dots, hyphens and underscores; rename it"
            raise RefusedError("bad-commander", f"{id_!r} is not a commander id", hint)
        if root.is_symlink():
            raise _linked(folder)
        for path in list_leaves(root) if root.is_dir() else ():
            if (root / path).is_symlink():
                raise _linked(f"{folder}/{path}")
        charter = read_regular(root / CHARTER)
        if charter is None:
            raise RefusedError("bad-commander", f"{folder} has no {CHARTER}", "restore it, or move the folder away")
        for file in (root / MEMORY_FOLDER / name for name in TIERS.values()):
            if file.exists() and not file.is_file():
                raise RefusedError("bad-commander", f"{file} is not a regular file", "move it out of the way")
        name = excerpt(hide_secrets(name.strip() or _declared_name(charter) or id_), 100)
        return Commander(id_, name, self.home, charter, root.stat().st_ino)


def _declared_name(charter: bytes) -> str:
    lines = plain_text(charter).split("\n")
    names = (re.match(r"\s*name:(.*)", line) for line in lines[: front_matter_length(lines)])
    return next((name[1].strip().strip("\"'") for name in names if name), "")


def _linked(path: str) -> RefusedError:
    return RefusedError("symlink", f"{path} is a symlink, which a commander may not have", "put the real thing there")


def _bad_roster(problem: str) -> RefusedError:
    hint = "run it yourself to see why, or leave it out to use the folders under commanders/"
    return RefusedError("bad-roster", f"the roster command {problem}", hint)
