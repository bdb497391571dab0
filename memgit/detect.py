"""Finding a store's root and layout from the files that are there."""

import re
from collections.abc import Mapping
from pathlib import Path

from memgit.layouts import CONFIG_PATH, LAYOUTS, Layout

_CLAUDE_NOTE = re.compile(
    rb"(?:\xef\xbb\xbf)?---\r?\n(?:.*\n){0,20}?\s*type: *[\"']?(?:user|feedback|project|reference)\b"
)


def detect_layout(root: Path, env: Mapping[str, str]) -> Layout:
    """Return the most particular layout that fits, else `plain`."""
    for layout in LAYOUTS.values():
        if any(_has(root, sign) for sign in layout.signs) and not _is_bare_hermes_home(root, env):
            return layout
        if layout.name == "hermes" and (_is_bare_hermes_home(root, env) or _is_hermes_like(root)):
            return layout
    return LAYOUTS["claude-code" if _is_claude_folder(root) else "plain"]


def find_root(start: Path, env: Mapping[str, str], *, climbs: bool) -> Path:
    """Return the store that `start` is in. Unless it `climbs`, only a memory folder leads to its parent."""
    if (start / CONFIG_PATH).is_file() or (start / ".git").exists():
        return start
    if start.name in ("memory", "memories") and _owns(start.parent, start.name, env):
        return start.parent
    if not climbs or _is_store(start, env):
        return start
    top = next((folder for folder in start.parents if (folder / ".git").exists()), None)
    for folder in start.parents if top else ():
        if (folder / CONFIG_PATH).is_file() or _is_store(folder, env):
            return find_root(folder, env, climbs=False)
        if folder == top:
            break
    return start


def _has(root: Path, sign: str) -> bool:
    if "*" in sign or "[" in sign:
        return next(root.glob(sign), None) is not None
    return (root / sign).exists()


def _is_store(folder: Path, env: Mapping[str, str]) -> bool:
    return (folder / "MEMORY.md").is_file() or detect_layout(folder, env).name != "plain"


def _owns(parent: Path, name: str, env: Mapping[str, str]) -> bool:
    """Whether `parent` is a store with `name` as its memory folder, and not just a folder above one."""
    if _is_claude_folder(parent / name):
        return False
    layout = detect_layout(parent, env)
    is_evident = layout.name != "aeon" or any((parent / sign).exists() for sign in (".git", "memory/logs"))
    return is_evident and any(glob.startswith(f"{name}/") for glob in layout.globs)


def _is_bare_hermes_home(root: Path, env: Mapping[str, str]) -> bool:
    """A home that has no memories yet still has keys to protect."""
    home = env.get("HERMES_HOME")
    is_named = root.name == ".hermes" or (bool(home) and Path(home or "").resolve() == root)
    return is_named and not (root / "memories").exists()


def _is_hermes_like(root: Path) -> bool:
    has_state = any((root / name).exists() for name in ("auth.json", "state.db", "SOUL.md"))
    return has_state and (root / "config.yaml").is_file() and not (root / "MEMORY.md").exists()


def _is_claude_folder(root: Path) -> bool:
    if root.name == "memory" and root.parent.parent.name == "projects" and root.parent.name.startswith("-"):
        return True
    if ".claude" in root.parts and root.name == "memory":
        return True
    if not (root / "MEMORY.md").is_file():
        return False
    return any(_CLAUDE_NOTE.match(_head(note)) for note in sorted(root.glob("*.md"))[:20])


def _head(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(2048)
    except OSError:
        return b""
