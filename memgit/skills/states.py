"""How a change to a skill's state is committed, and the commands that move nothing: `record`, `pin` and `unpin`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.messages import counted
from memgit.model import Result
from memgit.remedies import Command, Remedy
from memgit.skills import host_files
from memgit.skills.library import ACTIVE, ARCHIVED, OP, SKILL_TRAILER, STALE, Skill, SkillLibrary, open_library
from memgit.skills.usage import EVENTS, Record, with_event


@dataclass(frozen=True)
class SkillChange:
    """`action` is the commit's subject, with `{}` for the skill. `record` is the skill's record afterwards."""

    action: str
    name: str
    record: Record
    reason: str = ""
    folder: tuple[str, str] | None = None
    """The new and the old path of the skill, if it moves."""
    moves: Mapping[str, str] = field(default_factory=dict)
    """The old path of each file that git may see, by its new path."""
    is_suppressed: bool | None = None
    """Whether Hermes' updates must not install the skill again. None leaves that as it is."""


def require_event(event: str) -> None:
    if event not in EVENTS:
        raise UsageError("bad-event", f"{event!r} is not an event", f"use one of {', '.join(EVENTS)}")


def record_event(workspace: Workspace, name: str, event: str, dry_run: bool) -> Result:
    """Count an event, which rides in the next commit. Only a success revives a stale skill."""

    def job(plan: Plan) -> None:
        _plan_record(plan, open_library(workspace, plan.snapshot), name, event)

    return run_job(workspace, job, dry_run=dry_run).result


def set_pinned(workspace: Workspace, name: str, *, pinned: bool, dry_run: bool) -> Result:
    def job(plan: Plan) -> None:
        library = open_library(workspace, plan.snapshot)
        _plan_pin(plan, library, library.find(name), pinned=pinned)

    return run_job(workspace, job, dry_run=dry_run).result


def plan_commit(plan: Plan, library: SkillLibrary, changes: Sequence[SkillChange]) -> None:
    """Make one commit of changes that have the same action. Its trailers name every skill."""
    moves: dict[str, str] = {}
    suppressed = {}
    for change in changes:
        library.usage.put(change.name, change.record)
        moves.update(change.moves)
        if change.is_suppressed is not None:
            suppressed[change.name] = change.is_suppressed

    writes: dict[str, bytes | None] = dict.fromkeys(moves.values(), None)
    for new, old in moves.items():
        writes[new] = plan.start.read(old)
    if suppressed:
        path = library.folder + host_files.SUPPRESSED
        writes[path] = host_files.with_names(plan.snapshot.read(path), suppressed, path)
    writes[library.usage.path] = library.usage.render()

    first = changes[0]
    which = f"skill {first.name}" if len(changes) == 1 else counted(len(changes), "skill")
    has_one_reason = all(change.reason == first.reason for change in changes)
    plan.add(
        OP,
        first.action.format(which),
        writes,
        reason=first.reason if has_one_reason else "",
        trailers=[(SKILL_TRAILER, change.name) for change in changes],
        moves=moves,
        folders=[change.folder for change in changes if change.folder],
    )


def revival(name: str, record: Record, reason: str) -> SkillChange:
    """Return the change that makes a skill active where it stands."""
    return SkillChange("revive {}", name, {**record, "state": ACTIVE}, reason)


def restore_hint(name: str) -> str:
    return Remedy("bring it back with ", Command("memgit", "skills", "restore", name))


def _plan_record(plan: Plan, library: SkillLibrary, name: str, event: str) -> None:
    usage = library.usage
    record = usage.get(name)
    # The record of a live skill is taken at its word, so that counting a use reads no folder.
    if record.get("state") not in (ACTIVE, STALE):
        skill = library.find(name)
        name = skill.name
        record = usage.get(name) or library.first_record(plan.now)
        if skill.state == ARCHIVED:
            plan.report("archived", f"{name} is archived", level="note", fix=restore_hint(name))
    record = with_event(record, event, plan.now)
    if event in ("success", "confirm") and record.get("state") == STALE:
        plan_commit(plan, library, [revival(name, record, "it was used with success")])
    else:
        usage.put(name, record)
        plan.write_uncommitted(usage.path, usage.render())


def _plan_pin(plan: Plan, library: SkillLibrary, skill: Skill, *, pinned: bool) -> None:
    if pinned and skill.state == ARCHIVED:
        raise RefusedError("archived", f"{skill.name} is archived; nothing changed", restore_hint(skill.name))
    if pinned == skill.pinned:
        return
    record = {**library.record_of(skill), "pinned": pinned}
    if pinned:
        record.update(state=ACTIVE, archived_at=None)
    action = "pin {}" if pinned else "unpin {}"
    plan_commit(plan, library, [SkillChange(action, skill.name, record)])
