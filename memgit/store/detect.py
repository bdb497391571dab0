"""Finding a store's root and layout from the files that are there."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from memgit.store.layouts import CONFIG_PATH, LAYOUTS, Layout, is_denied

_SKILL_FOLDERS = ("skills/", ".claude/skills/", ".agents/skills/", ".codex/skills/")
_SKILL_SIGNS = tuple(f"{'*/' * depth}[Ss][Kk][Ii][Ll][Ll].[mM][dD]" for depth in range(3))
_HERMES_STATE = ("auth.json", "state.db", "SOUL.md", "cron/jobs.json")
_CLAUDE_NOTE = re.compile(
    rb"(?:\xef\xbb\xbf)?---\r?\n(?:.*\n){0,20}?\s*type: *[\"']?(?:user|feedback|project|reference)\b"
)


def detect_layout(root: Path, env: Mapping[str, str]) -> Layout:
    """Return the most particular layout that fits, else `plain`."""
    for layout in LAYOUTS.values():
        if any(_has(root, sign) for sign in layout.signs) and not _is_bare_hermes_home(root, env):
            return layout
        if layout.name == "hermes" and (_is_named_hermes_home(root, env) or _is_hermes_like(root)):
            return layout
    if _is_claude_folder(root):
        return LAYOUTS["claude-code"]
    return LAYOUTS["hermes" if _has_hermes_sidecar(root) else "plain"]


def layout_at(root: Path, env: Mapping[str, str], name: str | None) -> Layout:
    """Return the layout that was chosen by `name`, else the one detected, with the skills that are here.

    Unless the host's agent writes the skills, they are source code, and a capture leaves them alone.
    Only a `plain` store that was set up with `init` keeps its own skills as memory.
    """
    layout = LAYOUTS[name] if name else detect_layout(root, env)
    if layout.skills is not None:
        return layout
    is_adopted = name == "plain"
    folder = next((f for f in _SKILL_FOLDERS if _holds_skills(root / f) or _has(root, f"{f}.usage.json")), None)
    if folder is not None:
        is_source = not (is_adopted and folder == "skills/")
    elif layout.name == "plain" and ((share := _share_of_skills(root)) >= 0.5 or _has(root, ".usage.json")):
        folder, is_source = "", not (is_adopted and share == 1)
    elif is_adopted and not _has(root, "skills"):
        folder, is_source = "skills/", False
    else:
        return layout
    # A lock file that nobody else takes would only litter the tree.
    return layout.with_skills(folder, is_source=is_source, locked=_has(root, f"{folder}.usage.json.lock"))


def find_root(start: Path, env: Mapping[str, str], *, climbs: bool) -> Path:
    """Return the store that `start` is in. Unless it `climbs`, only a memory folder leads to its parent."""
    if (start / CONFIG_PATH).is_file() or (start / ".git").exists():
        return start
    if start.name in ("memory", "memories") and _owns(start.parent, start.name, env):
        return start.parent
    if start.name == "skills" and (owner := _owner_of_skills(start, env)):
        return owner
    if not climbs or is_store(start, env):
        return start
    top = next((folder for folder in start.parents if (folder / ".git").exists()), None)
    for folder in start.parents if top else ():
        if (folder / CONFIG_PATH).is_file() or is_store(folder, env):
            return find_root(folder, env, climbs=False)
        if folder == top:
            break
    return start


def _has(root: Path, sign: str) -> bool:
    if "*" in sign or "[" in sign:
        return next(root.glob(sign), None) is not None
    return (root / sign).exists()


def is_store(folder: Path, env: Mapping[str, str]) -> bool:
    return (folder / "MEMORY.md").is_file() or detect_layout(folder, env).name != "plain"


def _owns(parent: Path, name: str, env: Mapping[str, str]) -> bool:
    """Whether `parent` is a store with `name` as its memory folder, and not just a folder above one."""
    if _is_claude_folder(parent / name):
        return False
    layout = detect_layout(parent, env)
    is_evident = layout.name != "aeon" or any((parent / sign).exists() for sign in (".git", "memory/logs"))
    return is_evident and any(glob.startswith(f"{name}/") for glob in layout.globs)


def _owner_of_skills(folder: Path, env: Mapping[str, str]) -> Path | None:
    """Return the store whose skills are in `folder`. Without one, the folder is a store of its own."""
    for parent in folder.parents[:2]:
        is_owner = (parent / CONFIG_PATH).is_file() or is_store(parent, env)
        if is_owner and layout_at(parent, env, None).skills == f"{folder.relative_to(parent)}/":
            return parent
    return None


def _holds_skills(folder: Path) -> bool:
    return os.access(folder, os.R_OK) and any(_has(folder, sign) for sign in _SKILL_SIGNS)


def _share_of_skills(root: Path) -> float:
    """Return the share of the folders in `root` that are skills, or categories of them."""
    names = (child.name for child in root.iterdir() if child.is_dir() and child.name not in ("logs", "topics"))
    folders = [name for name in names if name == ".archive" or not (name[0] == "." or is_denied(name))]
    found = sum(os.access(root / name / "SKILL.md", os.F_OK) or _holds_skills(root / name) for name in folders)
    return found / max(len(folders), 1)


def _has_hermes_sidecar(root: Path) -> bool:
    """memgit keeps a sidecar too, but writes `created_by` only in a Hermes home."""
    return b'"created_by"' in _head(root / "skills/.usage.json") and not (root / "MEMORY.md").exists()


def _is_bare_hermes_home(root: Path, env: Mapping[str, str]) -> bool:
    """A home that has no memories yet still has keys to protect."""
    return _is_named_hermes_home(root, env) and not (root / "memories").exists()


def _is_named_hermes_home(root: Path, env: Mapping[str, str]) -> bool:
    home = env.get("HERMES_HOME")
    return root.name == ".hermes" or (bool(home) and Path(home or "").resolve() == root)


def _is_hermes_like(root: Path) -> bool:
    """Any project may have a `memories` folder or a `config.yaml`, so each needs a second sign."""
    seconds: tuple[str, ...] = _HERMES_STATE if (root / "config.yaml").is_file() else ()
    if (root / "memories").is_dir():
        seconds = (*_HERMES_STATE, "config.yaml", "skills", "episodes", "sessions")
    return any((root / name).exists() for name in seconds) and not (root / "MEMORY.md").exists()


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
