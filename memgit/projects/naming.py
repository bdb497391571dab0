"""Which stores the arguments of `projects merge` mean."""

from collections.abc import Mapping
from pathlib import Path

from memgit.errors import NotFoundError, UsageError
from memgit.projects.stores import find_stores
from memgit.projects.stranded import find_successor
from memgit.remedies import Command, Remedy
from memgit.store.claude.home import is_claude_memory, memory_of_project, memory_to_be, projects_folder, real_path
from memgit.store.claude.names import is_named_for
from memgit.store.claude.whereabouts import locate_project
from memgit.store.detect import detect_layout
from memgit.store.layouts import CONFIG_PATH


def find_source(name: str, env: Mapping[str, str]) -> tuple[Path, Path]:
    """Return a store's real root, and the path that Claude Code knows it by.

    A project's folder, which may be gone, means the store that is named for it, and not one that it shares.
    """
    stores = find_stores(env)
    root = _as_store(name, env)
    if root and root.is_dir():
        return root, stores.get(root, root)
    folder = Path(name).absolute()
    # The old name of a project may have become a link to the new one.
    for spelling in (str(folder.parent.resolve() / folder.name), real_path(name, env)):
        named = [(root, known) for root, known in stores.items() if is_named_for(known.parent.name, spelling)]
        if len(named) == 1:
            return named[0]
    hint = "`memgit projects` lists Claude Code's stores"
    raise NotFoundError("no-store", f"there is no Claude Code memory in or for {name}", hint)


def find_target(name: str, env: Mapping[str, str]) -> Path:
    """Return a store, or that of a project, which may be yet to be made."""
    root = _as_store(name, env)
    folder = real_path(name, env)
    if root is None and Path(folder).is_dir():
        return Path(memory_to_be(folder, env))
    if root is None or not (root.parent.is_dir() or locate_project(root).state == "present"):
        hint = "give a store that `memgit projects` lists, or the folder of a project"
        raise NotFoundError("no-store", f"{name} is neither a store nor a project's folder", hint)
    return root


def guess_target(source: Path, env: Mapping[str, str]) -> Path:
    """Return the store that certainly took over from `source`, or that of the current folder, unless they differ."""
    choices = set(filter(None, [find_successor(source, env), _store_of_current_folder(env)]))
    choices.discard(source.resolve())
    if len(choices) == 1:
        return choices.pop()
    example = Command("memgit", "projects", "merge", source, "FOLDER")
    hint = Remedy("name the project's folder or its store, as in ", example)
    raise UsageError("usage", "there is no telling which store this should go into; nothing changed", hint)


def _store_of_current_folder(env: Mapping[str, str]) -> Path | None:
    here = Path.cwd()
    if is_claude_memory(str(here), env):
        return here
    # People stand in their home for all sorts of reasons.
    if str(here) == real_path("~", env):
        return None
    is_project = (here / ".git").exists() or memory_of_project(here, env)
    return Path(memory_to_be(str(here), env)) if is_project else None


def _as_store(name: str, env: Mapping[str, str]) -> Path | None:
    """Read `name` as a store, as the folder in `projects/` that holds one, or as the name of that folder."""
    folder = Path(real_path(name, env))
    projects = Path(projects_folder(env))
    if name.startswith("-") and (projects / name).is_dir():
        folder = projects / name
    if folder.parent == projects:
        return (folder / "memory").resolve()
    if is_claude_memory(str(folder), env) or folder in find_stores(env):
        return folder
    if not folder.is_dir() or memory_of_project(folder, env):
        return None
    # A backup, or the memory of another machine.
    has_notes = (folder / "MEMORY.md").is_file() and detect_layout(folder, env).topics_are_memories
    return folder if has_notes or (folder / CONFIG_PATH).is_file() else None
