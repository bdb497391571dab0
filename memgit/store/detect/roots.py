"""Which store a command means, from the folder that it runs in or names.

That is the store that the folder is in, looking no higher than the top of its repository. A repository with
instruction files is a store from its top. One that has only a host's store in a subfolder means that store, and a
folder under Claude Code's `projects/` means its `memory/`. A subfolder that has had `init` stays a store of its own.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from memgit.errors import MemgitError
from memgit.store.detect.choosing import (
    choose_layout,
    detect_layout,
    find_instructions,
    has_instructions,
    has_loose_memory,
    has_main_instructions,
    is_store,
)
from memgit.store.detect.nested import find_nested_stores
from memgit.store.detect.signs import has_any, is_initialised, is_repository_top, weigh_signs
from memgit.store.detect.skill_folders import with_skills_found
from memgit.store.layout_files import OWN_SKILLS
from memgit.store.layouts import CONFIG_PATH, INSTRUCTIONS_LAYOUT, LAYOUTS
from memgit.store.settings import read_settings
from memgit.store.survey import Survey


def find_root(start: Path, env: Mapping[str, str], *, climbs: bool) -> Path:
    """Return the store that `start` is in, or the one store below it.

    Unless it `climbs`, only a folder of memory or of skills leads to a folder above.
    """
    if is_initialised(start) or not start.is_dir():
        return start
    if is_repository_top(start) and _has_hosts_git(start, env):
        return start.parent
    if not is_repository_top(start) and (owner := _find_owner(start, env)):
        return owner
    if is_store(start, env):
        return start
    above = _parents_in_repository(start) if climbs else []
    for folder in above:
        if is_initialised(folder) or is_store(folder, env):
            return find_root(folder, env, climbs=False)
    if has_loose_memory(start):
        return start
    # A home that is a repository holds settings, and everything else only by chance.
    is_in_project = bool(above) and above[-1] != _home(env)
    of_project = _find_memory(above[-1], env) if is_in_project else None
    return of_project or _find_memory(start, env) or start


def _find_memory(folder: Path, env: Mapping[str, str]) -> Path | None:
    """Return the root from which to see the memory in a folder that is no host's own store, if it has any."""
    # This spares most projects a listing of all their files.
    if has_main_instructions(folder):
        return folder
    survey = Survey(folder, env)
    choice = choose_layout(survey)
    if choice.subfolder:
        is_project = is_repository_top(folder) or has_instructions(survey)
        # Otherwise `init` would make a repository around whatever lies beside the memory, such as transcripts.
        return folder if is_project else folder / choice.subfolder
    if choice.layout.is_fallback:
        return _find_only_store(survey)
    if choice.name == INSTRUCTIONS_LAYOUT and (store := _find_only_store(survey)):
        # A backup of an agent's folder is no project, though that folder has an AGENTS.md.
        is_backup = all((folder / path).is_relative_to(store) for path in find_instructions(survey))
        return store if is_backup else folder
    return folder


def _find_only_store(survey: Survey) -> Path | None:
    stores = find_nested_stores(survey) if is_repository_top(survey.root) else []
    return stores[0] if len(stores) == 1 else None


def _find_owner(folder: Path, env: Mapping[str, str]) -> Path | None:
    """Return the store above, if `folder` is where that keeps its memory or its skills."""
    if adopter := _find_adopter(folder):
        return adopter
    if _is_memory_folder_of_parent(folder, env):
        return folder.parent
    return _owner_of_skills(folder, env) if f"{folder.name}/" == OWN_SKILLS else None


def _find_adopter(folder: Path) -> Path | None:
    """Return the store whose settings name `folder` as its `subfolder`."""
    for parent in filter(is_initialised, _parents_in_repository(folder)):
        with suppress(MemgitError, OSError):
            subfolder = read_settings((parent / CONFIG_PATH).read_bytes()).subfolder
            if subfolder and parent / subfolder == folder:
                return parent
    return None


def _home(env: Mapping[str, str]) -> Path | None:
    return Path(env["HOME"]).resolve() if env.get("HOME") else None


def _parents_in_repository(start: Path) -> list[Path]:
    """Return the folders above `start` up to the top of its repository, nearest first; none if it is in none."""
    if is_repository_top(start):
        return []
    parents = []
    for folder in start.parents:
        parents.append(folder)
        if is_repository_top(folder):
            return parents
    return []


def _is_memory_folder_of_parent(folder: Path, env: Mapping[str, str]) -> bool:
    """Whether the parent is a store that keeps its memory in `folder`, and not just the folder above a store."""
    prefix = f"{folder.name}/"
    if not any(layout.folder.startswith(prefix) for layout in LAYOUTS.values()):
        return False
    is_store_itself = any(layout.root_name and weigh_signs(folder, layout, env) for layout in LAYOUTS.values())
    if is_store_itself:
        return False
    layout = detect_layout(folder.parent, env)
    if layout.root_has_any and not has_any(folder.parent, layout.root_has_any):
        return False
    return any(glob.startswith(prefix) for glob in layout.globs)


def _has_hosts_git(folder: Path, env: Mapping[str, str]) -> bool:
    """Whether the repository in `folder` is one that the host may delete at any time, with all its history."""
    if not any(layout.host_git_signs and layout.folder == f"{folder.name}/" for layout in LAYOUTS.values()):
        return False
    return has_any(folder.parent, detect_layout(folder.parent, env).host_git_signs)


def _owner_of_skills(folder: Path, env: Mapping[str, str]) -> Path | None:
    """Return the store whose skills are in `folder`. Without one, the folder is a store of its own."""
    # Two levels, for such as .claude/skills.
    for parent in folder.parents[:2]:
        if not (is_initialised(parent) or is_store(parent, env)):
            continue
        layout = with_skills_found(detect_layout(parent, env), parent, is_chosen=False)
        if layout.skills == f"{folder.relative_to(parent)}/":
            return parent
    return None
