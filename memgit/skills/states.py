"""Counting uses, pinning, and reviving a stale skill."""

from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.remedies import Command, Remedy
from memgit.skills.changes import SkillChange, plan_commit
from memgit.skills.library import ACTIVE, ARCHIVED, STALE, Library, Skill
from memgit.skills.usage import Record, with_event


def plan_record(plan: Plan, library: Library, name: str, event: str) -> None:
    """Count an event, which rides in the next commit. Only a success revives a stale skill."""
    usage = library.usage
    record = usage.get(name)
    if record.get("state") not in (ACTIVE, STALE):
        skill = library.find(name)
        name, record = skill.name, usage.get(skill.name) or library.first_record(plan.now)
        if skill.state == ARCHIVED:
            plan.report("archived", f"{name} is archived", level="note", fix=restore_hint(name))
    record = with_event(record, event, plan.now)
    if event in ("success", "confirm") and record.get("state") == STALE:
        plan_commit(plan, library, [reactivation(name, record, "it was used with success")])
    else:
        usage.put(name, record)
        plan.write_uncommitted(usage.path, usage.render())


def plan_pin(plan: Plan, library: Library, skill: Skill, *, pinned: bool) -> None:
    if pinned and skill.state == ARCHIVED:
        raise RefusedError("archived", f"{skill.name} is archived; nothing changed", restore_hint(skill.name))
    if pinned != skill.pinned:
        state = {"state": ACTIVE, "archived_at": None} if pinned else {}
        record = {**library.record_of(skill), "pinned": pinned, **state}
        plan_commit(plan, library, [SkillChange("pin {}" if pinned else "unpin {}", skill.name, record)])


def reactivation(name: str, record: Record, reason: str) -> SkillChange:
    return SkillChange("revive {}", name, {**record, "state": ACTIVE}, reason)


def restore_hint(name: str) -> str:
    return Remedy("bring it back with ", Command("memgit", "skills", "restore", name))
