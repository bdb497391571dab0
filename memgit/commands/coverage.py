"""What a store's layout covers, what it leaves out, and whether that is any memory at all."""

import re
from dataclasses import dataclass, field
from posixpath import basename

from memgit.engine.workspace import Workspace
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.store.detect import find_nested_stores
from memgit.store.layouts import (
    CONFIG_PATH,
    INSTRUCTIONS_LAYOUT,
    MEMORY_ROLES,
    Role,
    is_denied,
    is_instruction_file,
)
from memgit.store.samples import is_sample
from memgit.store.snapshot import Snapshot

NO_MEMORY = "no-memory"
NOT_CHECKED = "not-checked"

_ABOUT_THE_PROJECT = r"(?i)readme|licen[cs]e|changelog|contributing|code.of.conduct|security\.md|.*_template\.md"


@dataclass(frozen=True)
class Coverage:
    """Each is a list of paths from the store's root."""

    files: tuple[str, ...] = field(default=(), kw_only=True)
    """The memory that was found."""
    left_out: tuple[str, ...] = field(default=(), kw_only=True)
    """Other Markdown in the store's folder, instruction files first."""
    other_stores: tuple[str, ...] = field(default=(), kw_only=True)
    """The subfolders that are stores of their own."""


def find_coverage(workspace: Workspace, snapshot: Snapshot) -> Coverage:
    files = memory_files(snapshot)
    # Another store may have instruction files, as an OpenClaw workspace has its AGENTS.md.
    other_stores = _find_other_stores(workspace, [path for path in files if not snapshot.is_instructions(path)])
    # Where a host keeps keys, git ignores all that the layout does not name.
    nearby = {*workspace.survey.paths, *snapshot.files.list("", deep=False)}
    if snapshot.layout.folder:
        nearby.update(snapshot.files.list(snapshot.layout.folder, deep=True))
    elsewhere = tuple(f"{folder}/" for folder in other_stores)
    left_out = [path for path in nearby if _may_be_memory(path) and not path.startswith(elsewhere)]
    left_out = [path for path in left_out if not snapshot.rule(path) and (workspace.root / path).is_file()]
    left_out.sort(key=lambda path: (not is_instruction_file(path), path.count("/") > 0, path))
    return Coverage(files=tuple(files), left_out=tuple(left_out), other_stores=tuple(other_stores))


def memory_files(snapshot: Snapshot) -> list[str]:
    """Return the store's files, less its state and the skills that are a project's source code."""
    return [path for path in snapshot.paths(*MEMORY_ROLES) if not _is_projects_skill(snapshot, path)]


def find_no_memory(workspace: Workspace, snapshot: Snapshot) -> list[Finding]:
    """Say so if the store has no memory, since silence would pass for health."""
    if snapshot.paths(Role.HOT) or memory_files(snapshot):
        return []
    return [describe_no_memory(workspace, snapshot)]


def describe_no_memory(workspace: Workspace, snapshot: Snapshot) -> Finding:
    """Say what was looked for, and where memory may be instead."""
    message = f"no memory was found: {workspace.root} has no {_describe_expected(snapshot)}"
    fix = f"name the store with --root DIR, or name its files under [[files]] in {CONFIG_PATH}"
    if stores := _find_other_stores(workspace, []):
        # This is no `Remedy`, whose command would be set to run in the store that has no memory.
        example = Command("memgit", "status").render(workspace.root / stores[0])
        fix = f"there is memory in {', '.join(stores)}; name one store, as in `{example}`"
    return Finding(NO_MEMORY, "warning", None, None, message, fix)


def find_doubts(workspace: Workspace, snapshot: Snapshot, coverage: Coverage) -> list[Finding]:
    """Say so if the files speak for another layout than the one in use."""
    if snapshot.settings.layout is None:
        doubt = workspace.describe_doubt()
        return [doubt] if doubt else []
    layout, detected = snapshot.layout, workspace.detected.layout
    if detected.is_fallback or set(detected.globs) <= set(layout.globs) or snapshot.settings.files:
        return []
    if layout.name in workspace.detected.rivals:
        return []
    # Any host's store may have instruction files beside it.
    if detected.name == INSTRUCTIONS_LAYOUT and not (layout.is_fallback and coverage.left_out):
        return []
    message = f"the settings name the {layout.name} layout, but the files look like {detected.name}"
    fix = Remedy("if that is right, run ", Command("memgit", "init", "--layout", detected.name))
    return [Finding("other-layout", "note", None, None, message, fix)]


def _find_other_stores(workspace: Workspace, files: list[str]) -> list[str]:
    folders = [str(store.relative_to(workspace.root)) for store in find_nested_stores(workspace.survey)]
    return [folder for folder in folders if not any(path.startswith(f"{folder}/") for path in files)]


def _describe_expected(snapshot: Snapshot) -> str:
    layout = snapshot.layout
    if layout.is_fallback and snapshot.settings.layout is None and not layout.own_rules:
        return "MEMORY.md, no instruction file such as AGENTS.md, and no folder of a known host, such as .claude/memory"
    main_rules = [rule for rule in layout.rules if rule.role is Role.HOT][:1]
    globs = [rule.glob for rule in dict.fromkeys([*main_rules, *layout.own_rules])]
    return " or ".join(globs) or f"[[files]] in {CONFIG_PATH}"


def _is_projects_skill(snapshot: Snapshot, path: str) -> bool:
    rule = snapshot.rule(path)
    return rule is not None and rule.role is Role.SKILL and rule.is_source


def _may_be_memory(path: str) -> bool:
    if not path.lower().endswith((".md", ".mdc")) or is_sample(path) or is_denied(path):
        return False
    return re.match(_ABOUT_THE_PROJECT, basename(path)) is None
