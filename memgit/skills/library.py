"""The skills of a store: where each is, its state, and why it may be exempt from ageing."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError, NotFoundError, RefusedError
from memgit.formats.front_matter import read_front_matter
from memgit.git.repo import folders_above
from memgit.messages import listing, quoted
from memgit.skills import host_files
from memgit.skills.facts import SkillFacts
from memgit.skills.settings import Lifecycle, read_lifecycle, subtable
from memgit.skills.usage import SIDECAR, Record, Usage, idle_since, new_record, read_count
from memgit.store.layout_files import SKILL_ARCHIVE
from memgit.store.snapshot import Snapshot

OP = "skill"
SKILL_TRAILER = "Memory-Skill"

ACTIVE = "active"
STALE = "stale"
ARCHIVED = "archived"

EXEMPTIONS = {
    "pinned": "it is pinned",
    "cron": "a cron job names it",
    "hub": "the hub installed it",
    "built-in": "the host keeps this built-in skill",
    "external": "it is a link, a submodule or in skills.external_dirs",
    "parent": "its folder holds other skills",
}
"""What each value of `Skill.exempt` means."""

NO_SKILLS_HINT = "point --root at a folder of SKILL.md skills, or at one that holds skills/ or .claude/skills"


@dataclass(frozen=True)
class Skill:
    """`path` is its folder. `exempt` says why it does not age. `idle_days` is None until it has a record."""

    name: str
    state: str
    pinned: bool
    exempt: str | None
    path: str
    description: str
    idle_days: int | None
    use_count: int
    view_count: int
    success_count: int
    patch_count: int
    manifest: str = field(repr=False)


class SkillLibrary:
    """A store's skills and their records. It reads the folders only when asked, so that counting a use stays cheap."""

    def __init__(self, snapshot: Snapshot, facts: SkillFacts, now: datetime) -> None:
        self.snapshot = snapshot
        self.facts = facts
        self.now = now
        self.folder = snapshot.layout.skills or ""
        self.archive = f"{self.folder}{SKILL_ARCHIVE}/"
        sidecar_path = self.folder + SIDECAR
        sidecar = None if snapshot.layout.skills is None else snapshot.read(sidecar_path)
        self.usage = Usage(sidecar, sidecar_path)

    @cached_property
    def settings(self) -> Lifecycle:
        return read_lifecycle(self.snapshot.settings.tables.get("skills", {}), self.facts.host_config)

    @cached_property
    def skills(self) -> list[Skill]:
        """Sorted by name, as they were when first asked for. Of archived copies, the latest is last."""
        return sorted(map(self._describe, self.facts.manifests), key=lambda skill: (skill.name, skill.path))

    @cached_property
    def by_name(self) -> Mapping[str, list[Skill]]:
        found = defaultdict(list)
        for skill in self.skills:
            found[skill.name].append(skill)
        return dict(found)

    @cached_property
    def bundled(self) -> frozenset[str]:
        """The names of the skills that came with the host."""
        return host_files.read_names(self.snapshot.read(self.folder + host_files.BUNDLED))

    def is_due_to_age(self, skill: Skill) -> bool:
        """Whether a skill has been idle for long enough to pass into its next state."""
        if skill.exempt or skill.idle_days is None or skill.state == ARCHIVED:
            return False
        limit = self.settings.archive_after_days if skill.state == STALE else self.settings.stale_after_days
        return skill.idle_days >= limit

    def live_folders(self, name: str) -> list[str]:
        """Return the folder of each skill called `name` that is not archived."""
        return [skill.path for skill in self.by_name[name] if skill.state != ARCHIVED]

    def require_known_exemptions(self) -> None:
        """Refuse if it is unknown which skills a cron job or the hub relies on."""
        names_by_file = {**self._scheduled_by_file, self.folder + host_files.HUB_LOCK: self._from_hub}
        for path, names in names_by_file.items():
            if names is None:
                message = f"{path} is damaged, so it is unknown which skills are exempt; nothing changed"
                raise MemgitError("bad-state", message, "repair it, then try again")

    def find(self, query: str, *, prefers_archived: bool = False) -> Skill:
        """Find a skill by name or folder, or raise `NotFoundError` or `RefusedError`.

        A live skill wins over an archived one, unless `prefers_archived`. Of archived copies, the latest wins.
        """
        query = query.strip().strip("/")
        matches = self._matching(query)
        if not matches:
            raise self._not_found(query)
        preferred = [skill for skill in matches if (skill.state == ARCHIVED) == prefers_archived]
        matches = preferred or matches
        are_archived_copies = all(skill.state == ARCHIVED and skill.name == matches[0].name for skill in matches)
        if len(matches) > 1 and not are_archived_copies:
            folders = [skill.path for skill in matches]
            message = listing(f"{quoted(query)} matches {len(matches)} skills; nothing changed", folders)
            raise RefusedError("ambiguous", message, f"name one by its folder, as in {folders[0]}")
        return matches[-1]

    def record_of(self, skill: Skill) -> Record:
        """Return the skill's record, or a first one that dates from when it was first seen."""
        if skill.name in self.usage.records:
            return self.usage.records[skill.name]
        first_seen = self.facts.first_seen(skill.manifest) or self.now
        return self.first_record(min(first_seen, self.now))

    def first_record(self, created: datetime) -> Record:
        record = new_record(created)
        if self.snapshot.layout.host_config:
            # Hermes' own records have this key.
            record["created_by"] = None
        return record

    def days_since(self, time: datetime | None) -> int | None:
        """Count calendar days, so that the hour at which a sweep runs decides nothing."""
        if time is None:
            return None
        day = time.astimezone(self.now.tzinfo).date()
        return max((self.now.date() - day).days, 0)

    @cached_property
    def _scheduled_by_file(self) -> Mapping[str, frozenset[str] | None]:
        """The skills that each of the hosts' schedules names, or None for a file that is damaged."""
        read = self.facts.read_host_file
        return {
            host_files.CRON_JOBS: host_files.read_cron_skills(read(host_files.CRON_JOBS)),
            host_files.AEON_SCHEDULE: host_files.read_scheduled_skills(read(host_files.AEON_SCHEDULE)),
        }

    @cached_property
    def _from_hub(self) -> frozenset[str] | None:
        return host_files.read_hub_skills(self.snapshot.read(self.folder + host_files.HUB_LOCK))

    @cached_property
    def _parent_folders(self) -> frozenset[str]:
        """Every folder that has a skill's folder somewhere below it."""
        parents: set[str] = set()
        for manifest in self.facts.manifests:
            parents.update(folders_above(posixpath.dirname(manifest)))
        return frozenset(parents)

    def _matching(self, query: str) -> Sequence[Skill]:
        """Try the exact name, then the end of the folder's path, then the name or manifest in any letter case."""
        if query in self.by_name:
            return self.by_name[query]
        if by_folder := [skill for skill in self.skills if f"/{skill.path}".endswith(f"/{query}")]:
            return by_folder
        folded = query.casefold()
        return [skill for skill in self.skills if folded in (skill.name.casefold(), skill.manifest.casefold())]

    def _describe(self, manifest: str) -> Skill:
        folder = posixpath.dirname(manifest)
        front_matter = read_front_matter(self.snapshot.text(manifest))
        # The folder's place decides what is archived: another tool may have moved it and left the record.
        is_archived = folder.startswith(self.archive)
        folder_name = posixpath.basename(folder)
        if is_archived:
            folder_name = host_files.without_clash_suffix(folder_name)
        name = front_matter.name or folder_name
        record = self.usage.get(name)
        exempt = None if is_archived else self._exemption(name, folder, record)
        if is_archived:
            state = ARCHIVED
        elif record.get("state") == STALE and not exempt:
            state = STALE
        else:
            state = ACTIVE
        return Skill(
            name=name,
            state=state,
            pinned=bool(record.get("pinned")),
            exempt=exempt,
            path=folder,
            description=front_matter.description,
            idle_days=self.days_since(idle_since(record)),
            use_count=read_count(record, "use_count"),
            view_count=read_count(record, "view_count"),
            success_count=read_count(record, "success_count"),
            patch_count=read_count(record, "patch_count"),
            manifest=manifest,
        )

    def _exemption(self, name: str, folder: str, record: Record) -> str | None:
        """Return the first of `EXEMPTIONS` that applies to a live skill."""
        spellings = {name, folder.removeprefix(self.folder), posixpath.basename(folder)}
        curator = subtable(self.facts.host_config, "curator")
        keeps_bundled = curator.get("prune_builtins", True) in (False, None)
        # Hermes' /plan command stops working without its skill.
        is_needed_by_host = name == "plan" and self.snapshot.layout.host_config is not None
        applies = {
            "pinned": record.get("pinned"),
            "cron": any(names and spellings & names for names in self._scheduled_by_file.values()),
            "hub": self._from_hub and spellings & self._from_hub,
            "built-in": is_needed_by_host or (keeps_bundled and name in self.bundled),
            "external": self.facts.is_external(folder),
            "parent": folder in self._parent_folders,
        }
        for exemption in EXEMPTIONS:
            if applies[exemption]:
                return exemption
        return None

    def _not_found(self, query: str) -> NotFoundError:
        from difflib import get_close_matches

        if not self.skills:
            hint = NO_SKILLS_HINT
        elif closest := get_close_matches(query, self.by_name, n=1):
            hint = f"did you mean {closest[0]}?"
        else:
            hint = "`memgit skills list` shows every skill"
        return NotFoundError("no-skill", f"no skill is called {quoted(query)}", hint)


def open_library(workspace: Workspace, snapshot: Snapshot | None = None) -> SkillLibrary:
    """Return the skills of a job's `snapshot`, or else of the store as it is."""
    if snapshot is None:
        snapshot = workspace.snapshot()
    return SkillLibrary(snapshot, SkillFacts(workspace, snapshot), workspace.now)
