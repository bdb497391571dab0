"""Ruling out, without loading the core, that memory is involved. A yes only means that the core has to look."""

# ruff: noqa: PTH110, PTH112, PTH113, PTH118, PTH119, PTH120, PTH123

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from memgit.store.layout_files import (
    CONFIG_PATH,
    OWN_SKILLS,
    SKILL_MANIFEST,
    SKILL_USAGE,
    STATE_FOLDER,
    Table,
    layout_names,
    read_layout_table,
)


class PossibleStore:
    """A folder that may be a store. It goes by the layout that its settings name, or else by all of them.

    No layout is read until a question needs one, since most files lie outside the folder altogether.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self.is_initialised = os.path.isfile(self.at(CONFIG_PATH))

    def at(self, path: str) -> str:
        return os.path.join(self.root, path)

    def has(self, path: str) -> bool:
        return os.path.exists(self.at(path))

    def relative(self, file: str) -> str | None:
        """Return where an absolute path lies in this folder, if it does."""
        base = self.at("")
        return file.removeprefix(base) if file.startswith(base) else None

    def may_hold(self, file: str) -> bool:
        """Whether `file` could be memory here, going by the first part of its path alone."""
        path = self.relative(file)
        if not path:
            return False
        top, slash, _ = path.lower().partition("/")
        if top in self._lowered_tops:
            return True
        if slash:
            return self._takes_any_folder
        return any(_may_match(top, glob) for glob in self._lowered_tops if "*" in glob)

    def may_guard(self, file: str) -> bool:
        """Whether a commit of `file` needs checking. A host's home has keys beside its memory."""
        if self.relative(file) is None:
            return False
        return self.may_hold(file) or self._is_home

    def may_have_edits(self, env: Mapping[str, str]) -> bool:
        """Whether there could be something to commit. Files that ride, such as usage counts, do not count."""
        if not os.path.isdir(self.root):
            return False
        if not self.is_initialised and not self._has_possible_memory():
            return False
        return ask_git(self.root, outside_git(env), "status", "--porcelain", "-uall", "--", *self._pathspecs()) != ""

    def may_recall(self) -> bool:
        """Whether conversations could be summed up here."""
        if self._named and self._named.get("always_recalls"):
            return True
        if not os.path.isdir(self.root):
            return False
        folders = {os.path.dirname(rule["glob"]) for rule in self._rules if rule["role"] == "recall"}
        return any(map(self.has, folders))

    @cached_property
    def _named(self) -> Table | None:
        """The layout that the settings name."""
        if not self.is_initialised:
            return None
        # Settings that are not valid TOML are for the core to report, and only if memory is involved.
        with open(self.at(CONFIG_PATH), "rb") as stream:
            line = re.search(rb"""(?m)^[ \t]*layout\s*=\s*["']([\w-]+)["']""", stream.read())
        if line is None or line[1].decode() not in layout_names():
            return None
        return read_layout_table(line[1].decode())

    @cached_property
    def _layouts(self) -> list[Table]:
        if self._named:
            return [self._named]
        return [read_layout_table(name) for name in layout_names()]

    @cached_property
    def _rules(self) -> list[Table]:
        rules = []
        for layout in self._layouts:
            rules += layout["files"]
        return rules

    @cached_property
    def _globs(self) -> set[str]:
        globs = {f"{STATE_FOLDER}/**"}
        for layout in self._layouts:
            own = {rule["glob"] for rule in layout["files"]}
            if not self._takes_loose_files(layout):
                own = {glob for glob in own if "*" not in _top_of(glob)}
            globs |= own
            if skills := _skills_folder(layout):
                globs.add(f"{skills}**")
        return globs

    def _takes_loose_files(self, layout: Table) -> bool:
        """Whether a glob such as `*.md` counts. If it always did, every README would start the core."""
        if self._named or "root_name" not in layout:
            return True
        return os.path.basename(self.root) == layout["root_name"] or self._has_main_file(layout)

    def _has_main_file(self, layout: Table) -> bool:
        hot_files = [rule["glob"] for rule in layout["files"] if rule["role"] == "hot"]
        return bool(hot_files) and self.has(hot_files[0])

    @cached_property
    def _lowered_tops(self) -> set[str]:
        return {_top_of(glob).lower() for glob in self._globs}

    @cached_property
    def _takes_any_folder(self) -> bool:
        # A library has a skill in any folder.
        layout = self._named
        if layout and layout.get("adopts_skills") and (self.has(SKILL_USAGE) or not self._has_main_file(layout)):
            return True
        return any("*" in _top_of(glob) for glob in self._globs if "/" in glob or "**" in glob)

    @cached_property
    def _is_home(self) -> bool:
        homes = [layout for layout in self._layouts if "host_config" in layout]
        if self._named:
            return bool(homes)
        return any(
            self.has(layout["host_config"]) and self.has(layout.get("folder", "").rstrip("/")) for layout in homes
        )

    def _has_possible_memory(self) -> bool:
        with os.scandir(self.root) as children:
            return any(self.may_hold(child.path) for child in children) or self._takes_any_folder

    def _pathspecs(self) -> list[str]:
        # A file's name may be in any letter case, and a folder's may not.
        pathspecs = {_top_of(glob) if "/" in glob else f":(glob,icase){glob}" for glob in self._globs}
        if self._takes_any_folder:
            pathspecs.add(".")
        riding = [rule["glob"] for rule in self._rules if rule.get("rides")]
        # A library has its usage counts at the top.
        riding.append(SKILL_USAGE)
        for skills in filter(None, map(_skills_folder, self._layouts)):
            riding += [skills + SKILL_USAGE, skills + SKILL_MANIFEST]
        pathspecs.update(f":(exclude,glob){glob}" for glob in riding)
        return sorted(pathspecs)


def _top_of(glob: str) -> str:
    return glob.partition("/")[0]


def _may_match(name: str, glob: str) -> bool:
    """Compare only what comes before the first wildcard and after the last."""
    fixed = glob.split("*")
    return name.startswith(fixed[0]) and name.endswith(fixed[-1])


def _skills_folder(layout: Table) -> str | None:
    """Return where the layout may have skills that are memory."""
    return OWN_SKILLS if layout.get("adopts_skills") else layout.get("skills")


def initialised_above(file: str, seen: set[str]) -> Iterator[PossibleStore]:
    """Yield the initialised stores around an absolute path, nearest first, less those in `seen`, which grows."""
    folder = os.path.dirname(file)
    # The walk ends at the latest at /, which is its own parent.
    while folder not in seen:
        seen.add(folder)
        if os.path.isfile(os.path.join(folder, CONFIG_PATH)):
            yield PossibleStore(folder)
        folder = os.path.dirname(folder)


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
