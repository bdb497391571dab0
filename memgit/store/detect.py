"""Finding a store's root and layout from the files that are there."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from memgit.store.layout_files import OWN_SKILLS, SKILL_USAGE
from memgit.store.layouts import CONFIG_PATH, LAYOUTS, Layout, Role, Sign, fallback_layout, is_denied

_MAX_FILES_READ = 20
_MAX_BYTES_READ = 2048

_SKILL_FOLDERS = (OWN_SKILLS, ".claude/skills/", ".agents/skills/", ".codex/skills/")
_SKILL_FILE = "[Ss][Kk][Ii][Ll][Ll].[mM][dD]"
_SKILL_GLOBS = (_SKILL_FILE, f"*/{_SKILL_FILE}", f"*/*/{_SKILL_FILE}")
_MIN_LIBRARY_SHARE = 0.5


def detect_layout(root: Path, env: Mapping[str, str]) -> Layout:
    """Return the layout of the strongest sign that `root` shows, else the fallback."""
    for sign, layout in _ranked_signs():
        if _shows(root, sign, env):
            return layout
    return fallback_layout()


def is_store(folder: Path, env: Mapping[str, str]) -> bool:
    """Whether `folder` looks like a store, initialised or not."""
    main_file = fallback_layout().first(Role.HOT)
    if main_file and (folder / main_file).is_file():
        return True
    return not detect_layout(folder, env).is_fallback


def layout_at(root: Path, env: Mapping[str, str], name: str | None) -> Layout:
    """Return the layout that was chosen by `name`, else the one detected, with the skills that are here.

    Unless the host's agent writes the skills, they are source code, and a capture leaves them alone.
    Only a store that was set up with `init`, in a layout that `adopts_skills`, keeps its own skills as memory.
    """
    layout = LAYOUTS[name] if name else detect_layout(root, env)
    if layout.skills is not None:
        return layout
    is_adopted = bool(name) and layout.adopts_skills
    for folder in _SKILL_FOLDERS:
        if _holds_skills(root / folder) or _has(root, folder + SKILL_USAGE):
            return _with_skills(layout, root, folder, is_memory=is_adopted and folder == OWN_SKILLS)
    if layout.adopts_skills:
        share = _share_of_skills(root, layout)
        if share >= _MIN_LIBRARY_SHARE or _has(root, SKILL_USAGE):
            return _with_skills(layout, root, "", is_memory=is_adopted and share == 1)
    if is_adopted and not _has(root, OWN_SKILLS):
        return _with_skills(layout, root, OWN_SKILLS, is_memory=True)
    return layout


def find_root(start: Path, env: Mapping[str, str], *, climbs: bool) -> Path:
    """Return the store that `start` is in. Unless it `climbs`, only a memory or skills folder leads to its parent."""
    if _is_initialised(start) or (start / ".git").exists():
        return start
    if _is_memory_folder_of_parent(start, env):
        return start.parent
    if f"{start.name}/" == OWN_SKILLS and (owner := _owner_of_skills(start, env)):
        return owner
    if not climbs or is_store(start, env):
        return start
    for folder in _parents_in_repository(start):
        if _is_initialised(folder) or is_store(folder, env):
            return find_root(folder, env, climbs=False)
    return start


@cache
def _ranked_signs() -> list[tuple[Sign, Layout]]:
    """Return the signs of all layouts, strongest first, and by the layout's name among equals."""
    signs = []
    for layout in LAYOUTS.values():
        signs += [(sign, layout) for sign in layout.signs]
    return sorted(signs, key=lambda pair: -pair[0].priority)


def _shows(root: Path, sign: Sign, env: Mapping[str, str]) -> bool:
    """Run the sign's tests, the cheapest first."""
    if sign.is_below and sign.is_below not in root.parent.parts:
        return False
    if sign.path_ends and not root.match(sign.path_ends):
        return False
    if sign.variable and not _is_named_by(root, env.get(sign.variable)):
        return False
    if sign.has_file and not (root / sign.has_file).is_file():
        return False
    if sign.has_folder and not (root / sign.has_folder).is_dir():
        return False
    if sign.has_any and not _has_any(root, sign.has_any):
        return False
    if sign.reads and sign.finds and not _has_text(root, sign.reads, sign.finds):
        return False
    return not (sign.lacks and _has(root, sign.lacks))


def _is_named_by(root: Path, path: str | None) -> bool:
    if not path:
        return False
    return Path(path).resolve() == root


def _is_glob(path: str) -> bool:
    return "*" in path or "[" in path


def _has(root: Path, glob: str) -> bool:
    if not _is_glob(glob):
        return (root / glob).exists()
    # Compiling a glob costs far more than seeing that its first folder is not there.
    top = glob.partition("/")[0]
    if not _is_glob(top) and not os.path.lexists(root / top):
        return False
    return any(root.glob(glob))


def _has_any(root: Path, globs: tuple[str, ...]) -> bool:
    return any(_has(root, glob) for glob in globs)


def _has_text(root: Path, glob: str, pattern: re.Pattern[bytes]) -> bool:
    files = sorted(root.glob(glob)) if _is_glob(glob) else [root / glob]
    return any(pattern.search(_read_start(file)) for file in files[:_MAX_FILES_READ])


def _read_start(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(_MAX_BYTES_READ)
    except OSError:
        return b""


def _is_initialised(folder: Path) -> bool:
    return (folder / CONFIG_PATH).is_file()


def _parents_in_repository(start: Path) -> list[Path]:
    """Return the folders above `start` up to the top of its repository, nearest first; none if it is in none."""
    parents = []
    for folder in start.parents:
        parents.append(folder)
        if (folder / ".git").exists():
            return parents
    return []


def _is_memory_folder_of_parent(folder: Path, env: Mapping[str, str]) -> bool:
    """Whether the parent is a store that keeps its memory in `folder`, and not just the folder above a store."""
    prefix = f"{folder.name}/"
    if not any(layout.folder.startswith(prefix) for layout in LAYOUTS.values()):
        return False
    is_store_itself = any(layout.root_name and _shows(folder, sign, env) for sign, layout in _ranked_signs())
    if is_store_itself:
        return False
    layout = detect_layout(folder.parent, env)
    if layout.root_has_any and not _has_any(folder.parent, layout.root_has_any):
        return False
    return any(glob.startswith(prefix) for glob in layout.globs)


def _owner_of_skills(folder: Path, env: Mapping[str, str]) -> Path | None:
    """Return the store whose skills are in `folder`. Without one, the folder is a store of its own."""
    # Two levels, for such as .claude/skills.
    for parent in folder.parents[:2]:
        if not (_is_initialised(parent) or is_store(parent, env)):
            continue
        if layout_at(parent, env, None).skills == f"{folder.relative_to(parent)}/":
            return parent
    return None


def _with_skills(layout: Layout, root: Path, folder: str, *, is_memory: bool) -> Layout:
    # A lock file that nobody else takes would only litter the tree.
    is_locked = _has(root, f"{folder}{SKILL_USAGE}.lock")
    return layout.with_skills(folder, is_source=not is_memory, locked=is_locked)


def _holds_skills(folder: Path) -> bool:
    return os.access(folder, os.R_OK) and _has_any(folder, _SKILL_GLOBS)


def _share_of_skills(root: Path, layout: Layout) -> float:
    """Return the share of the folders in `root` that are skills, or categories of them."""
    memory_folders = {rule.folder.partition("/")[0] for rule in layout.rules}
    folders = [child for child in root.iterdir() if child.is_dir() and child.name not in memory_folders]
    counted = [folder for folder in folders if _may_be_skill(folder.name)]
    skills = [folder for folder in counted if os.access(folder / "SKILL.md", os.F_OK) or _holds_skills(folder)]
    return len(skills) / max(len(counted), 1)


def _may_be_skill(name: str) -> bool:
    return name == ".archive" or not (name.startswith(".") or is_denied(name))
