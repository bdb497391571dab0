"""Who the commanders are, and where each keeps its memory."""

import json
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memgit.agents.process import child_environment, run_process
from memgit.agents.trees import list_leaves, read_regular
from memgit.errors import NotFoundError, RefusedError
from memgit.formats.front_matter import front_matter_of, read_scalar
from memgit.formats.text import plain_text
from memgit.messages import excerpt, safe_excerpt
from memgit.patterns import lazy_pattern
from memgit.store.files import is_linked

REGISTRY = "commanders"
CHARTER = "COMMANDER.md"
MEMORY_FOLDER = "agentcontext/memory"
RULES_FOLDER = "agentcontext/rules"
"""Both a commander's own rules, below its folder, and the shared ones, below the home."""
SHARED_FILES = ("AGENTS.md", "agentcontext/USER.md")
TIERS = {"l1": "0-observations.jsonl", "l2": "1-working-memory.md", "l3": "2-long-term-memory.md"}
"""The name of each tier's file in a commander's memory folder."""

Memory = Mapping[str, bytes]
"""A commander's three files, by tier. A missing file is an empty one."""

_ID = lazy_pattern(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_COMMAND_SECONDS = 60
_MAX_NAME_CHARS = 100
_MAX_HINT_CHARS = 200


@dataclass(frozen=True)
class Commander:
    id: str
    name: str
    home: Path
    charter: bytes = field(repr=False)
    """The content of its COMMANDER.md."""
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
    """The folders under `commanders/`, or what `command` lists. `only` narrows either to one id.

    A command, such as `happy commander list --json`, prints `{"commanders": [{"id", "name", "commanderPath"}]}`.
    Only `id` is required.
    """

    home: Path
    env: Mapping[str, str]
    command: Sequence[str] | None = None
    only: str | None = None

    def discover(self, cancelled: threading.Event | None = None) -> list[Commander]:
        """Return the commanders in the order of their ids. Any symlink below one of them is refused."""
        if is_linked(self.home, REGISTRY):
            raise _linked(REGISTRY)
        names = self._ask_command(self.command, cancelled) if self.command else self._list_folders()
        return [self._read_commander(commander_id, names[commander_id]) for commander_id in self._select_ids(names)]

    def _select_ids(self, names: Mapping[str, str]) -> list[str]:
        ids = sorted(names)
        if self.only is None:
            if not ids:
                hint = f"each needs a folder there with a {CHARTER}"
                raise NotFoundError("no-commander", f"there are no commanders in {self.home / REGISTRY}", hint)
            return ids
        if self.only not in ids:
            hint = f"the roster has {excerpt(', '.join(ids), _MAX_HINT_CHARS)}" if ids else "the roster is empty"
            raise NotFoundError("no-commander", f"{self.only!r} is not a commander in {self.home}", hint)
        return [self.only]

    def _list_folders(self) -> dict[str, str]:
        """Return an empty name for each id, since a folder leaves that to its charter."""
        return {folder.name: "" for folder in (self.home / REGISTRY).iterdir() if _looks_like_commander(folder)}

    def _ask_command(self, command: Sequence[str], cancelled: threading.Event | None) -> dict[str, str]:
        """Return the names by id. A name may be empty."""
        env = {**child_environment(self.env), "HAPPY_HOME_DIR": str(self.home)}
        finished = run_process(command, env=env, timeout_seconds=_COMMAND_SECONDS, cancelled=cancelled)
        if finished.problem:
            raise _bad_roster(finished.problem)
        try:
            rows = json.loads(finished.stdout)["commanders"]
            names = {row["id"]: row.get("name", "") for row in rows}
        except (ValueError, LookupError, TypeError, RecursionError):
            raise _bad_roster('did not print {"commanders": [{"id": ...}]}') from None

        is_all_text = all(isinstance(value, str) for value in (*names, *names.values()))
        if len(names) != len(rows) or not is_all_text:
            raise _bad_roster("listed an id twice, or an id or name that is not text")
        for row in rows:
            charter = self.home / REGISTRY / row["id"] / CHARTER
            if not _is_path_of(row.get("commanderPath", str(charter)), charter):
                raise _bad_roster(f"places {row['id']!r} somewhere other than {charter}")
        return names

    def _read_commander(self, commander_id: str, listed_name: str) -> Commander:
        if not _ID.fullmatch(commander_id):
            hint = "an id has only letters, digits, dots, hyphens and underscores; rename it"
            raise RefusedError("bad-commander", f"{commander_id!r} is not a commander id", hint)
        folder = f"{REGISTRY}/{commander_id}"
        root = self.home / folder
        self._refuse_symlinks(folder)
        charter = read_regular(root / CHARTER)
        if charter is None:
            raise RefusedError("bad-commander", f"{folder} has no {CHARTER}", "restore it, or move the folder away")
        for file_name in TIERS.values():
            file = root / MEMORY_FOLDER / file_name
            if file.exists() and not file.is_file():
                raise RefusedError("bad-commander", f"{file} is not a regular file", "move it out of the way")

        name = listed_name.strip() or _declared_name(charter) or commander_id
        shown_name = safe_excerpt(name, _MAX_NAME_CHARS)
        return Commander(commander_id, shown_name, self.home, charter, root.stat().st_ino)

    def _refuse_symlinks(self, folder: str) -> None:
        root = self.home / folder
        if root.is_symlink():
            raise _linked(folder)
        if not root.is_dir():
            return
        for path in list_leaves(root):
            if (root / path).is_symlink():
                raise _linked(f"{folder}/{path}")


def _looks_like_commander(folder: Path) -> bool:
    """A link or a folder without a charter counts too, so that it is refused and not passed over."""
    if folder.name.startswith("."):
        return False
    return folder.is_symlink() or os.path.lexists(folder / CHARTER) or os.path.lexists(folder / MEMORY_FOLDER)


def _is_path_of(claimed: Any, charter: Path) -> bool:
    """Whether `claimed` is an absolute path of `charter`, with no symlink below the home. The home may be one."""
    if not isinstance(claimed, str) or "\0" in claimed:
        return False
    parts = Path(claimed).parts
    if not parts or parts[0] != "/":
        return False
    # The last three parts are commanders/ID/COMMANDER.md.
    home = os.path.realpath(Path(*parts[:-3]))
    return Path(home, *parts[-3:]) == charter


def _declared_name(charter: bytes) -> str:
    return read_scalar(front_matter_of(plain_text(charter)), "name")


def _linked(path: str) -> RefusedError:
    return RefusedError("symlink", f"{path} is a symlink, which a commander may not have", "put the real thing there")


def _bad_roster(problem: str) -> RefusedError:
    hint = "run it yourself to see why, or leave it out to use the folders under commanders/"
    return RefusedError("bad-roster", f"the roster command {problem}", hint)
