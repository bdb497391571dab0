"""Ruling out, without loading the core, that memory is involved. A yes only means that the core has to look."""

# ruff: noqa: PTH110, PTH112, PTH113, PTH118, PTH119, PTH120, PTH123

import os
import re
from collections.abc import Iterator, Mapping

CONFIG = ".memgit/config.toml"
_HERMES_NAMES = ("memories", "episodes", "skills")
TOP_NAMES = {
    "aeon": ("memory",),
    "claude-code": ("*.md", "logs"),
    "herd": ("commanders",),
    "hermes": _HERMES_NAMES,
    "openclaw": ("memory.md", "user.md", "memory", "skills"),
    "plain": ("memory.md", "user.md", "logs", "topics", "skills"),
    "recall": _HERMES_NAMES,
}
"""How the paths of each layout begin, in lower case. A test holds this to `memgit.layouts`."""

_RIDING = (".usage.json", "skills/.usage.json", "skills/.bundled_manifest")


class Candidate:
    """A folder that may be a store."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.is_initialised = os.path.isfile(self.at(CONFIG))
        self.layout = _named_layout(self.at(CONFIG)) if self.is_initialised else None
        self._names = {".memgit", *TOP_NAMES.get(self.layout or "", ())}
        if self.layout not in TOP_NAMES:
            self._names.update(*TOP_NAMES.values())
            if os.path.basename(root) != "memory" and not self.has("MEMORY.md"):
                self._names.remove("*.md")
        # A plain store may be a library, with a skill in any folder.
        self._is_library = self.layout == "plain" and (self.has(".usage.json") or not self.has("MEMORY.md"))

    def at(self, path: str) -> str:
        return os.path.join(self.root, path)

    def has(self, path: str) -> bool:
        return os.path.exists(self.at(path))

    def relative(self, file: str) -> str | None:
        """Return where an absolute path lies in this folder, if it does."""
        base = self.at("")
        return file[len(base) :] if file.startswith(base) else None

    def may_hold(self, file: str) -> bool:
        top, slash, _ = (self.relative(file) or "").lower().partition("/")
        return top in self._names or (self._is_library if slash else top.endswith(".md") and "*.md" in self._names)

    def may_guard(self, file: str) -> bool:
        """Whether a commit of `file` needs checking. A Hermes home has keys beside its memory."""
        if self.may_hold(file):
            return True
        is_home = self.layout in ("hermes", "recall") or (self.has("memories") and self.has("config.yaml"))
        return is_home and self.relative(file) is not None

    def may_have_edits(self, env: Mapping[str, str]) -> bool:
        """Whether there could be something to commit. Usage counts wait for the next commit."""
        if not os.path.isdir(self.root):
            return False
        if not self.is_initialised:
            with os.scandir(self.root) as children:
                if not any(self.may_hold(child.path) for child in children):
                    return False
        specs = [f":(glob,icase){name}" if name.endswith(".md") else name for name in self._names]
        specs += ["."] if self._is_library else []
        specs += [f":(exclude){path}" for path in _RIDING]
        return ask_git(self.root, outside_git(env), "status", "--porcelain", "-uall", "--", *specs) != ""


def initialised_above(file: str, seen: set[str]) -> Iterator[Candidate]:
    """Yield the initialised stores around an absolute path, nearest first, less those in `seen`, which grows."""
    while (file := os.path.dirname(file)) not in seen:
        seen.add(file)
        if os.path.isfile(os.path.join(file, CONFIG)):
            yield Candidate(file)


def outside_git(env: Mapping[str, str]) -> dict[str, str]:
    """Drop what ties git to one repository, since the host itself may have been started by a git hook."""
    return {key: value for key, value in env.items() if key not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")}


def ask_git(folder: str, env: Mapping[str, str], *args: str) -> str | None:
    """Return the output of a command that only reads, or None if it fails.

    Unlike `memgit.git`, this obeys GIT_INDEX_FILE: in `git commit -a`, that names the index being committed.
    """
    import subprocess

    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *args]
    done = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return None if done.returncode else os.fsdecode(done.stdout)


def _named_layout(config: str) -> str | None:
    with open(config, "rb") as stream:
        named = re.search(rb"""(?m)^[ \t]*layout\s*=\s*["']([a-z-]+)["']""", stream.read())
    return named[1].decode() if named else None
