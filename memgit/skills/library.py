"""The skills of a store: where each is, its state, and why it may be exempt from ageing."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any, Protocol

from memgit.errors import MemgitError, NotFoundError, RefusedError
from memgit.formats.front_matter import read_front_matter
from memgit.messages import listing, quoted
from memgit.skills import host_files
from memgit.skills.settings import Lifecycle, read_lifecycle, subtable
from memgit.skills.usage import SIDECAR, Record, Usage, idle_since, new_record, read_count
from memgit.store.snapshot import Snapshot

ACTIVE, STALE, ARCHIVED = "active", "stale", "archived"

EXEMPTIONS = {
    "pinned": "it is pinned",
    "cron": "a cron job names it",
    "hub": "the hub installed it",
    "built-in": "the host keeps this built-in skill",
    "external": "it is a link, a submodule or in skills.external_dirs",
    "parent": "its folder holds other skills",
}


class Surroundings(Protocol):
    """What a snapshot cannot tell about skills. Paths are from the store's root, without a final slash."""

    @property
    def manifests(self) -> list[str]:
        """Every SKILL.md that is a skill, archived and linked ones too."""

    @property
    def host_config(self) -> Mapping[str, Any]: ...

    def read_host_file(self, path: str) -> bytes | None: ...

    def exists(self, path: str) -> bool: ...

    def is_external(self, folder: str) -> bool:
        """Whether the skill belongs to something else, which moving it would break."""

    def is_committable(self, path: str) -> bool:
        """Whether a file is an ordinary one of this repository."""

    def exposed_by_move(self, paths: Mapping[str, str], folder: str) -> list[str]:
        """Given old paths in `folder` by their new ones, return those that git would stop ignoring."""

    def first_seen(self, manifest: str) -> datetime | None:
        """When the skill came into a store that `init` has set up."""

    def former_folders(self, manifest: str) -> list[str]:
        """Where history shows that an archived skill stood, the latest first."""

    def written_on(self, path: str, text: str) -> tuple[date, bool]:
        """Return the day since which a file has held `text`, and whether it did from its first commit."""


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


class Library:
    """Reads the folders only when asked for them, so that counting a use stays cheap."""

    def __init__(self, snapshot: Snapshot, around: Surroundings, now: datetime) -> None:
        self.snapshot = snapshot
        self.around = around
        self.now = now
        self.folder = snapshot.layout.skills or ""
        self.archive = f"{self.folder}{host_files.ARCHIVE}/"
        path = self.folder + SIDECAR
        self.usage = Usage(None if snapshot.layout.skills is None else snapshot.read(path), path)

    @cached_property
    def settings(self) -> Lifecycle:
        return read_lifecycle(self.snapshot.settings.tables.get("skills", {}), self.around.host_config)

    @cached_property
    def skills(self) -> list[Skill]:
        """By name, as they were when first asked for. Of archived copies, the latest is last."""
        return sorted(map(self._describe, self.around.manifests), key=lambda skill: (skill.name, skill.path))

    @cached_property
    def by_name(self) -> Mapping[str, list[Skill]]:
        found = defaultdict(list)
        for skill in self.skills:
            found[skill.name].append(skill)
        return dict(found)

    @cached_property
    def bundled(self) -> frozenset[str]:
        return host_files.read_names(self.snapshot.read(self.folder + host_files.BUNDLED))

    def require_exemptions(self) -> None:
        """Refuse if it is unknown which skills a cron job or the hub relies on."""
        for path, names in (*self._cron.items(), (self.folder + host_files.HUB_LOCK, self._hub)):
            if names is None:
                message = f"{path} is damaged, so it is unknown which skills are exempt; nothing changed"
                raise MemgitError("bad-state", message, "repair it, then try again")

    def find(self, query: str, *, archived: bool = False) -> Skill:
        """Find a skill by name or folder. Of a live and an `archived` one, that says which is meant."""
        query = query.strip().strip("/")
        found = self.by_name.get(query) or [s for s in self.skills if f"/{s.path}".endswith(f"/{query}")]
        found = found or [s for s in self.skills if query.casefold() in (s.name.casefold(), s.manifest.casefold())]
        found = [skill for skill in found if (skill.state == ARCHIVED) == archived] or found
        if not found:
            raise self._unknown(query)
        if len(found) > 1 and any(skill.state != ARCHIVED or skill.name != found[0].name for skill in found):
            message = listing(f"{quoted(query)} matches {len(found)} skills; nothing changed", (s.path for s in found))
            raise RefusedError("ambiguous", message, f"name one by its folder, as in {found[0].path}")
        return found[-1]

    def record_of(self, skill: Skill) -> Record:
        """Return the skill's record, or a first one."""
        if skill.name in self.usage.records:
            return self.usage.records[skill.name]
        return self.first_record(min(self.around.first_seen(skill.manifest) or self.now, self.now))

    def first_record(self, created: datetime) -> Record:
        return new_record(created) | ({"created_by": None} if self.snapshot.layout.host_config else {})

    def days_since(self, time: datetime | None) -> int | None:
        """Count calendar days, so that the hour at which a sweep runs decides nothing."""
        return None if time is None else max((self.now.date() - time.astimezone(self.now.tzinfo).date()).days, 0)

    @cached_property
    def _cron(self) -> Mapping[str, frozenset[str] | None]:
        readers = {
            host_files.CRON_JOBS: host_files.read_cron_skills,
            host_files.AEON_SCHEDULE: host_files.read_scheduled_skills,
        }
        return {path: read(self.around.read_host_file(path)) for path, read in readers.items()}

    @cached_property
    def _hub(self) -> frozenset[str] | None:
        return host_files.read_hub_skills(self.snapshot.read(self.folder + host_files.HUB_LOCK))

    @cached_property
    def _parents(self) -> frozenset[str]:
        paths = (manifest.split("/")[:-1] for manifest in self.around.manifests)
        return frozenset("/".join(parts[:n]) for parts in paths for n in range(1, len(parts)))

    def _describe(self, manifest: str) -> Skill:
        path = manifest.rpartition("/")[0]
        front = read_front_matter(self.snapshot.text(manifest))
        is_archived = path.startswith(self.archive)
        directory = path.rpartition("/")[2]
        name = front.name or (host_files.without_clash_suffix(directory) if is_archived else directory)
        record = self.usage.get(name)
        exempt = None if is_archived else self._exemption(name, path, record)
        # The folder's place decides what is archived: another tool may have moved it and left the record.
        state = ARCHIVED if is_archived else STALE if record.get("state") == STALE and not exempt else ACTIVE
        use, view, success, patch = (read_count(record, f"{key}_count") for key in ("use", "view", "success", "patch"))
        idle, pinned = self.days_since(idle_since(record)), bool(record.get("pinned"))
        return Skill(name, state, pinned, exempt, path, front.description, idle, use, view, success, patch, manifest)

    def _exemption(self, name: str, path: str, record: Record) -> str | None:
        spellings = {name, path.removeprefix(self.folder), path.rpartition("/")[2]}
        keeps_bundled = subtable(self.around.host_config, "curator").get("prune_builtins", True) in (False, None)
        # Hermes' /plan command stops working without its skill.
        is_needed = name == "plan" and self.snapshot.layout.host_config is not None
        holds = {
            "pinned": record.get("pinned"),
            "cron": any(names and spellings & names for names in self._cron.values()),
            "hub": self._hub and spellings & self._hub,
            "built-in": is_needed or (keeps_bundled and name in self.bundled),
            "external": self.around.is_external(path),
            "parent": path in self._parents,
        }
        return next((reason for reason, applies in holds.items() if applies), None)

    def _unknown(self, query: str) -> NotFoundError:
        from difflib import get_close_matches

        close = get_close_matches(query, self.by_name, 1)
        hint = f"did you mean {close[0]}?" if close else "`memgit skills list` shows every skill"
        return NotFoundError("no-skill", f"no skill is called {quoted(query)}", hint if self.skills else NO_SKILLS)


NO_SKILLS = "point --root at a folder of SKILL.md skills, or at one that holds skills/ or .claude/skills"
