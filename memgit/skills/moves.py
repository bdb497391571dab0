"""`skills archive` and `restore`: a whole folder moves, and nothing is deleted or overwritten.

The archive is the one that Hermes' curator uses, so either restores what the other archived. Hermes restores a skill
to the top of the folder, and memgit to its category.
"""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar

from memgit.engine.outcome import Outcome
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.formats.dates import utc_digits
from memgit.messages import listing
from memgit.model import Finding, Result
from memgit.remedies import Command, Remedy
from memgit.skills import host_files
from memgit.skills.library import ACTIVE, ARCHIVED, EXEMPTIONS, STALE, Skill, SkillLibrary, open_library
from memgit.skills.links import report_dead_links
from memgit.skills.states import SkillChange, plan_commit
from memgit.skills.usage import ORIGIN, Record, format_time
from memgit.store.layouts import Role, is_denied

T = TypeVar("T")


def archive(workspace: Workspace, name: str, dry_run: bool) -> Result:
    def job(plan: Plan, library: SkillLibrary) -> None:
        skill = library.find(name)
        if skill.state != ARCHIVED:
            plan_commit(plan, library, [Mover(plan, library).archiving(skill)])

    return run_moving_job(workspace, job, dry_run).result


def restore(workspace: Workspace, name: str, dry_run: bool) -> Result:
    def job(plan: Plan, library: SkillLibrary) -> None:
        skill = library.find(name, prefers_archived=True)
        if skill.state != ACTIVE:
            plan_commit(plan, library, [Mover(plan, library).restoring(skill)])

    return run_moving_job(workspace, job, dry_run).result


def run_moving_job(workspace: Workspace, job: Callable[[Plan, SkillLibrary], T], dry_run: bool) -> Outcome[T]:
    """Run a job that may move skills, and warn of each old folder that is still there afterwards."""

    def job_with_folders(plan: Plan) -> tuple[T, list[tuple[str, str]]]:
        library = open_library(workspace, plan.snapshot)
        value = job(plan, library)
        report_dead_links(plan, library)
        folders: list[tuple[str, str]] = []
        for step in plan.steps:
            folders += step.folders
        return value, folders

    outcome = run_job(workspace, job_with_folders, dry_run=dry_run)
    value, moved_folders = outcome.value
    findings = list(outcome.result.findings)
    for new, old in moved_folders:
        if not dry_run and (workspace.root / old).exists():
            message = f"some files could not follow to {new}"
            findings.append(Finding("left-behind", "warning", old, None, message, "move them yourself"))
    return Outcome(replace(outcome.result, findings=tuple(findings)), value)


class Mover:
    """Works out the moves of one run, and remembers the folders that they will fill."""

    def __init__(self, plan: Plan, library: SkillLibrary) -> None:
        self._plan = plan
        self._library = library
        self._filled: set[str] = set()

    def archiving(self, skill: Skill, reason: str = "") -> SkillChange:
        """Return the change that archives a live skill, or raise `RefusedError`."""
        library = self._library
        library.require_known_exemptions()
        if skill.exempt:
            raise _exempt_error(skill.name, skill.exempt)
        record = {
            **library.record_of(skill),
            "state": ARCHIVED,
            "archived_at": format_time(library.now),
            ORIGIN: skill.path.removeprefix(library.folder),
        }
        change = SkillChange("archive {}", skill.name, record, reason)
        if skill.name in library.bundled:
            # Unless a bundled skill is suppressed, Hermes' next update installs it again.
            change = replace(change, is_suppressed=True)
        return self._with_move(change, skill, self._free_archive_folder(skill))

    def restoring(self, skill: Skill) -> SkillChange:
        """Return the change that makes a stale or archived skill active, or raise `RefusedError`."""
        change = SkillChange("restore {}", skill.name, restored_record(self._library, skill))
        if skill.state == STALE:
            return change
        if live := self._library.live_folders(skill.name):
            message = f"{live[0]} is now the skill called {skill.name}; nothing changed"
            raise RefusedError("exists", message, "archive or rename that one first")
        return self._with_move(replace(change, is_suppressed=False), skill, self._original_folder(skill))

    def _with_move(self, change: SkillChange, skill: Skill, target: str) -> SkillChange:
        """Add to `change` that the skill's folder becomes `target`."""
        files = self._plan.start.files.list(f"{skill.path}/", deep=True)
        moves = {target + old.removeprefix(skill.path): old for old in files}
        self._require_room(skill, target, moves)
        self._require_still_ignored(skill, target, moves)
        # The rest follows with the folder, and stays out of git.
        committed = {new: old for new, old in moves.items() if self._is_committed(old, new)}
        self._filled.add(target.casefold())
        return replace(change, folder=(target, skill.path), moves=committed)

    def _require_room(self, skill: Skill, target: str, moves: Mapping[str, str]) -> None:
        library = self._library
        if skill.state == ARCHIVED and any(other.path == target for other in library.skills):
            occupied = [target]
        else:
            occupied = [new for new in moves if library.facts.exists(new)]
        if occupied:
            message = listing(f"{skill.name} would go where these are; nothing changed", occupied)
            raise RefusedError("exists", message, "move them out of the way first")

    def _require_still_ignored(self, skill: Skill, target: str, moves: Mapping[str, str]) -> None:
        held = {new: old for new, old in moves.items() if old in self._plan.held}
        if exposed := self._library.facts.exposed_by_move(held, skill.path):
            message = listing(f"git ignores these files, but would not in {target}; nothing changed", exposed)
            raise RefusedError("exposed", message, f"ignore them with a .gitignore inside {skill.path}")

    def _is_committed(self, old: str, new: str) -> bool:
        """Whether the move of a file is part of the commit."""
        start = self._plan.start
        if old in self._plan.held or not start.rule(old) or not start.rule(new):
            return False
        return self._library.facts.is_committable(old)

    def _free_archive_folder(self, skill: Skill) -> str:
        """Hermes looks in the archive for a folder of the skill's name, or of that name and a time."""
        library = self._library
        is_name_usable = host_files.is_folder_name(skill.name) and not is_denied(f"{skill.path}/{skill.name}")
        folder_name = skill.name if is_name_usable else posixpath.basename(skill.path)
        plain = library.archive + folder_name
        has_archived_copy = any(other.state == ARCHIVED for other in library.by_name[skill.name])
        if not has_archived_copy and self._is_free(plain):
            return plain
        time = library.now
        while not self._is_free(f"{plain}-{utc_digits(time)}"):
            time += timedelta(seconds=1)
        return f"{plain}-{utc_digits(time)}"

    def _is_free(self, folder: str) -> bool:
        return folder.casefold() not in self._filled and not self._library.facts.exists(folder)

    def _original_folder(self, skill: Skill) -> str:
        """Return where an archived skill goes back to: where its record says, or history, or else to the top."""
        library = self._library
        noted = library.usage.get(skill.name).get(ORIGIN)
        # All copies of a skill share one record, which describes the latest.
        is_latest = skill == library.by_name[skill.name][-1]
        if is_latest and isinstance(noted, str) and self._can_hold_skill(library.folder + noted):
            return library.folder + noted
        # Hermes notes no category when it archives, but history shows it.
        for folder in library.facts.former_folders(skill.manifest):
            if self._can_hold_skill(folder):
                return folder
        return library.folder + host_files.without_clash_suffix(skill.path.removeprefix(library.archive))

    def _can_hold_skill(self, folder: str) -> bool:
        """The sidecar is a tracked file, so what it names must be a place for a live skill."""
        parts = folder.removeprefix(self._library.folder).split("/")
        if any(part.startswith(".") for part in parts) or not folder.isprintable():
            return False
        return self._plan.start.role(f"{folder}/SKILL.md") is Role.SKILL


def restored_record(library: SkillLibrary, skill: Skill) -> Record:
    """Return the record of a skill that is active again. That counts as a view, or the next sweep would take it."""
    record = dict(library.record_of(skill))
    record.pop(ORIGIN, None)
    record.update(state=ACTIVE, archived_at=None, last_viewed_at=format_time(library.now))
    return record


def _exempt_error(name: str, exemption: str) -> RefusedError:
    hints = {
        "pinned": Remedy("run ", Command("memgit", "skills", "unpin", name), " first"),
        "cron": "take it out of that job first",
        "parent": "archive the skills inside it first",
    }
    message = f"{name} is not archived, since {EXEMPTIONS[exemption]}; nothing changed"
    return RefusedError("exempt", message, hints.get(exemption, "remove it with what put it there"))
