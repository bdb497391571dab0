"""Archiving and restoring: a whole folder moves, and nothing is deleted or overwritten."""

import posixpath
from dataclasses import replace
from datetime import timedelta

from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.dates import utc_digits
from memgit.messages import listing
from memgit.remedies import Command, Remedy
from memgit.skills import host_files
from memgit.skills.changes import SkillChange, plan_commit
from memgit.skills.library import ACTIVE, ARCHIVED, EXEMPTIONS, STALE, Library, Skill
from memgit.skills.usage import ORIGIN, Record, format_time
from memgit.store.layouts import Role, is_denied


class Mover:
    """Plans the moves of one run, and remembers the folders that they will fill."""

    def __init__(self, plan: Plan, library: Library) -> None:
        self._plan = plan
        self._library = library
        self._filled: set[str] = set()

    def archive(self, skill: Skill) -> None:
        if skill.state != ARCHIVED:
            plan_commit(self._plan, self._library, [self.archiving(skill)])

    def archiving(self, skill: Skill, reason: str = "") -> SkillChange:
        """Return the change that archives a live skill, or raise `RefusedError`."""
        library = self._library
        library.require_exemptions()
        if skill.exempt:
            hints = {
                "pinned": Remedy("run ", Command("memgit", "skills", "unpin", skill.name), " first"),
                "cron": "take it out of that job first",
                "parent": "archive the skills inside it first",
            }
            message = f"{skill.name} is not archived, since {EXEMPTIONS[skill.exempt]}; nothing changed"
            raise RefusedError("exempt", message, hints.get(skill.exempt, "remove it with what put it there"))
        origin = skill.path.removeprefix(library.folder)
        changes = {"state": ARCHIVED, "archived_at": format_time(library.now), ORIGIN: origin}
        change = SkillChange("archive {}", skill.name, {**library.record_of(skill), **changes}, reason)
        # Unless a bundled skill is suppressed, Hermes' next update installs it again.
        change = replace(change, is_suppressed=True) if skill.name in library.bundled else change
        return self._with_move(change, skill, self._free_place(skill))

    def restore(self, skill: Skill) -> None:
        """Make a stale or archived skill active. That counts as a view, or the next sweep would take it again."""
        library = self._library
        if skill.state == ACTIVE:
            return
        change = SkillChange("restore {}", skill.name, revived(library, skill))
        if skill.state == STALE:
            plan_commit(self._plan, library, [change])
            return
        if live := [other.path for other in library.by_name[skill.name] if other.state != ARCHIVED]:
            message = f"{live[0]} is now the skill called {skill.name}; nothing changed"
            raise RefusedError("exists", message, "archive or rename that one first")
        change = self._with_move(replace(change, is_suppressed=False), skill, self._origin(skill))
        plan_commit(self._plan, library, [change])

    def _with_move(self, change: SkillChange, skill: Skill, target: str) -> SkillChange:
        plan, library, start = self._plan, self._library, self._plan.start
        found = start.files.list(f"{skill.path}/", deep=True)
        paths = {target + old.removeprefix(skill.path): old for old in found}
        occupied = [other.path for other in library.skills if other.path == target] if skill.state == ARCHIVED else []
        if occupied := occupied or [new for new in paths if library.around.exists(new)]:
            message = listing(f"{skill.name} would go where these are; nothing changed", occupied)
            raise RefusedError("exists", message, "move them out of the way first")
        held = {new: old for new, old in paths.items() if old in plan.held}
        if exposed := library.around.exposed_by_move(held, skill.path):
            message = listing(f"git ignores these files, but would not in {target}; nothing changed", exposed)
            raise RefusedError("exposed", message, f"ignore them with a .gitignore inside {skill.path}")
        # The rest follows with the folder, and stays out of git.
        moves = {
            new: old
            for new, old in paths.items()
            if new not in held and start.rule(old) and start.rule(new) and library.around.is_committable(old)
        }
        self._filled.add(target.casefold())
        return replace(change, folder=(target, skill.path), moves=moves)

    def _free_place(self, skill: Skill) -> str:
        """Hermes looks in the archive for a folder of the skill's name, or that name and a time."""
        library = self._library
        is_usable = host_files.is_folder_name(skill.name) and not is_denied(f"{skill.path}/{skill.name}")
        base = place = library.archive + (skill.name if is_usable else posixpath.basename(skill.path))
        time = library.now
        is_taken = any(other.state == ARCHIVED for other in library.by_name[skill.name])
        while is_taken or place.casefold() in self._filled or library.around.exists(place):
            place, time, is_taken = f"{base}-{utc_digits(time)}", time + timedelta(seconds=1), False
        return place

    def _origin(self, skill: Skill) -> str:
        """Hermes notes no category when it archives, but history shows it."""
        library = self._library
        noted = library.usage.get(skill.name).get(ORIGIN)
        is_latest = skill == library.by_name[skill.name][-1]
        if is_latest and isinstance(noted, str) and self._is_place(library.folder + noted):
            return library.folder + noted
        former = filter(self._is_place, library.around.former_folders(skill.manifest))
        return next(former, library.folder + host_files.without_clash_suffix(skill.path.removeprefix(library.archive)))

    def _is_place(self, folder: str) -> bool:
        """The sidecar is a tracked file, so what it names must be a place for a live skill."""
        is_visible = not any(part.startswith(".") for part in folder.removeprefix(self._library.folder).split("/"))
        return is_visible and folder.isprintable() and self._plan.start.role(f"{folder}/SKILL.md") is Role.SKILL


def revived(library: Library, skill: Skill) -> Record:
    kept = {key: value for key, value in library.record_of(skill).items() if key != ORIGIN}
    return kept | {"state": ACTIVE, "archived_at": None, "last_viewed_at": format_time(library.now)}
