"""Ruling out, without loading the core, that memory is involved. A yes only means that the core has to look."""

# ruff: noqa: PTH110, PTH112, PTH113, PTH114, PTH118, PTH119, PTH120, PTH123, PTH208

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from memgit.store.layout_files import (
    CONFIG_PATH,
    INSTRUCTIONS_LAYOUT,
    OWN_SKILLS,
    SKILL_MANIFEST,
    SKILL_USAGE,
    STATE_FOLDER,
    Table,
    layout_names,
    parse_toml,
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
        """Whether `file` could be memory here, other than an instruction file."""
        path = self.relative(file)
        if not path:
            return False
        return any(_may_match(path, glob) for glob in self._globs) or self._may_be_in_subfolder(path)

    def may_guard(self, file: str) -> bool:
        """Whether a commit of `file` needs checking. A host's home has keys beside its memory."""
        path = self.relative(file)
        if not path:
            return False
        return self.may_hold(file) or self._is_home or any(_may_match(path, glob) for glob in self._instruction_globs)

    def may_have_edits(self, env: Mapping[str, str]) -> bool:
        """Whether there could be something to commit. Files that ride, such as usage counts, do not count."""
        if not os.path.isdir(self.root):
            return False
        if not self.is_initialised and not self._has_possible_memory():
            return False
        return ask_git(self.root, outside_git(env), "status", "--porcelain", "-uall", "--", *self._pathspecs()) != ""

    def may_be_loaded(self) -> bool:
        """Whether a layout's main file or an instruction file could be here, other than in a package further down."""
        globs = [rule["glob"] for rule in read_layout_table(INSTRUCTIONS_LAYOUT)["files"] if _is_instructions(rule)]
        starts = {glob.removeprefix("**/").partition("*")[0] for glob in globs}
        return any(map(self.has, starts)) or any(map(self._has_main_file, self._layouts))

    def may_recall(self) -> bool:
        """Whether conversations could be summed up here."""
        if self._named and self._named.get("always_recalls"):
            return True
        if not os.path.isdir(self.root):
            return False
        folders = {os.path.dirname(rule["glob"]) for rule in self._rules if rule["role"] == "recall"}
        return any(map(self.has, folders))

    @cached_property
    def _settings(self) -> Table:
        if not self.is_initialised:
            return {}
        with open(self.at(CONFIG_PATH), "rb") as stream:
            text = stream.read().decode("utf-8-sig", "replace")
        # A parser is slow to load, and most settings have only the layout's name for a hook.
        if "glob" in text or "subfolder" in text:
            # Settings that are not valid TOML are for the core to report, and only if memory is involved.
            with suppress(ValueError):
                return parse_toml(text)
        line = re.search(r"""(?m)^[ \t]*layout\s*=\s*["']([\w-]+)["']""", text)
        return {"layout": line[1]} if line else {}

    @cached_property
    def _named(self) -> Table | None:
        """The layout that the settings name."""
        name = self._settings.get("layout")
        return read_layout_table(name) if name in layout_names() else None

    @cached_property
    def _subfolder(self) -> str:
        """Where the settings say that the layout's files are, without a final slash. The top is "."."""
        subfolder = self._settings.get("subfolder")
        return os.path.normpath(str(subfolder)) if subfolder else ""

    @cached_property
    def _own_rules(self) -> list[Table]:
        """The tables of `[[files]]`, less any that the core will refuse."""
        tables = self._settings.get("files")
        rules = [table for table in tables if isinstance(table, dict)] if isinstance(tables, list) else []
        return [
            {**rule, "glob": rule["glob"].removeprefix("./")} for rule in rules if isinstance(rule.get("glob"), str)
        ]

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
        """Globs that cover all memory. A layout's folder counts whole, since a key file may lie in it."""
        globs = {f"{STATE_FOLDER}/**"}
        globs.update(rule["glob"] for rule in self._own_rules if not _is_instructions(rule))
        if self._subfolder not in ("", "."):
            return globs | {f"{self._subfolder}/**"}
        for layout in self._layouts:
            own = {rule["glob"] for rule in layout["files"] if not _is_instructions(rule)}
            if self._may_lie_at_top(layout):
                own |= {glob.removeprefix(layout["folder"]) for glob in own}
            elif not self._takes_loose_files(layout):
                own = {glob for glob in own if "*" not in _top_of(glob)}
            globs.update(map(_widened, own))
            if skills := _skills_folder(layout):
                globs.add(f"{skills}**")
            if not self._named:
                globs.update(f"{subfolder}/**" for subfolder in layout.get("subfolders", ()))
        if self._may_be_library:
            globs.add("*/**")
        return globs

    @cached_property
    def _instruction_globs(self) -> set[str]:
        rules = [*self._rules, *self._own_rules]
        if self._subfolder:
            rules += read_layout_table(INSTRUCTIONS_LAYOUT)["files"]
        globs = {rule["glob"] for rule in rules if _is_instructions(rule)}
        return globs | set(filter(None, map(self._behind_link, globs)))

    def _behind_link(self, glob: str) -> str | None:
        """Return the glob that a symlink at its fixed start makes of it, as CLAUDE.md may lead to docs/ai.md."""
        name = os.path.dirname(glob.partition("*")[0]) if "*" in glob else glob
        if not name or not os.path.islink(self.at(name)):
            return None
        target = self.relative(os.path.realpath(self.at(name)))
        return target and target + glob.removeprefix(name)

    def _may_be_in_subfolder(self, path: str) -> bool:
        """Whether a note lies in a folder that detection could take for the project's only store."""
        if self._named or "/" not in path or not path.lower().endswith(".md"):
            return False
        folder, _, name = path.rpartition("/")
        main_files = {_main_name(layout) for layout in self._layouts if "subfolders" in layout}
        return any(name == main or self.has(f"{folder}/{main}") for main in main_files)

    def _may_lie_at_top(self, layout: Table) -> bool:
        """Whether the files that a layout keeps in its `folder` could be the whole repository here."""
        is_movable = "subfolders" in layout or any(sign.get("in_folder") for sign in layout.get("signs", ()))
        if "folder" not in layout or not is_movable:
            return False
        return self._subfolder == "." if self._named else self.has(_main_name(layout))

    def _takes_loose_files(self, layout: Table) -> bool:
        """Whether a glob such as `*.md` counts. If it always did, every README would start the core."""
        if self._named or "root_name" not in layout:
            return True
        return os.path.basename(self.root) == layout["root_name"] or self._has_main_file(layout)

    def _has_main_file(self, layout: Table) -> bool:
        main_file = _main_file(layout)
        return main_file is not None and self.has(main_file)

    @property
    def _may_be_library(self) -> bool:
        """A library has a skill in any folder. A project that is known by its instruction files is none."""
        layout = self._named
        if not layout or not layout.get("adopts_skills"):
            return False
        is_project = self._settings["layout"] == INSTRUCTIONS_LAYOUT
        return self.has(SKILL_USAGE) or not (is_project or self._has_main_file(layout))

    @cached_property
    def _is_home(self) -> bool:
        homes = [layout for layout in self._layouts if layout.get("holds_keys")]
        if self._named:
            return bool(homes)
        # A project may have a folder of the same name, so it takes one of the host's files too.
        marks = [layout.get("host_config") or layout.get("known_by") for layout in homes]
        folders = [layout.get("folder", "").rstrip("/") for layout in homes]
        return any(mark and self.has(mark) and self.has(folder) for mark, folder in zip(marks, folders, strict=True))

    def _has_possible_memory(self) -> bool:
        names = os.listdir(self.root)
        return any(_may_match(name, _top_of(glob)) for glob in self._globs for name in names)

    def _pathspecs(self) -> list[str]:
        # A file's name may be in any letter case.
        pathspecs = {f":(glob,icase){glob}" for glob in self._globs}
        riding = [rule["glob"] for rule in self._rules if rule.get("rides")]
        # A library has its usage counts at the top.
        riding.append(SKILL_USAGE)
        for skills in filter(None, map(_skills_folder, self._layouts)):
            riding += [skills + SKILL_USAGE, skills + SKILL_MANIFEST]
        pathspecs.update(f":(exclude,glob){glob}" for glob in riding)
        return sorted(pathspecs)


def _top_of(glob: str) -> str:
    return glob.partition("/")[0]


def _widened(glob: str) -> str:
    """Return a glob for all of the top folder that `glob` names, if it names one."""
    top = _top_of(glob)
    return f"{top}/**" if top != glob and "*" not in top else glob


def _may_match(path: str, glob: str) -> bool:
    """Look for the fixed pieces of a glob in their order, which spares compiling it."""
    if "/" in path and "/" not in glob and "**" not in glob:
        return False
    first, *later = f"/{glob}".lower().replace("/**/", "*/").split("*")
    rest = f"/{path}".lower()
    if not later or not rest.startswith(first):
        return rest == first
    rest = rest.removeprefix(first)
    for piece in filter(None, later[:-1]):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return rest.endswith(later[-1])


def _is_instructions(rule: Table) -> bool:
    return rule.get("role") == "instructions"


def _main_file(layout: Table) -> str | None:
    return next((rule["glob"] for rule in layout["files"] if rule["role"] == "hot"), None)


def _main_name(layout: Table) -> str:
    return os.path.basename(_main_file(layout) or "")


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
