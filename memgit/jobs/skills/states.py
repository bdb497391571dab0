"""Counting uses, pinning, and moving between active and stale. Each change of state is one commit."""

from typing import Any

from memgit.errors import RefusedError
from memgit.formats.usage import Record, with_event
from memgit.jobs.skills.library import ACTIVE, ARCHIVED, STALE, Library, Skill
from memgit.plan import Plan

OP = "skill"
SKILL_TRAILER = "Memory-Skill"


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
        plan_state(plan, library, name, record, f"revive skill {name}", "it was used with success", state=ACTIVE)
    else:
        usage.put(name, record)
        plan.write_uncommitted(usage.path, usage.render())


def plan_pin(plan: Plan, library: Library, skill: Skill, *, pinned: bool) -> None:
    if pinned and skill.state == ARCHIVED:
        raise RefusedError("archived", f"{skill.name} is archived; nothing changed", restore_hint(skill.name))
    if pinned != skill.pinned:
        subject = f"{'pin' if pinned else 'unpin'} skill {skill.name}"
        state = {"state": ACTIVE, "archived_at": None} if pinned else {}
        plan_state(plan, library, skill.name, library.record_of(skill), subject, "", pinned=pinned, **state)


def plan_state(
    plan: Plan, library: Library, name: str, record: Record, subject: str, reason: str, **changes: Any
) -> None:
    """Commit `changes` to one skill's record."""
    library.usage.put(name, {**record, **changes})
    writes = {library.usage.path: library.usage.render()}
    plan.add(OP, subject, writes, reason=reason, trailers=[(SKILL_TRAILER, name)])


def restore_hint(name: str) -> str:
    import shlex

    return f"bring it back with `memgit skills restore {shlex.quote(name)}`"
