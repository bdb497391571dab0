"""A change to one skill, and how changes become commits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memgit.engine.plan import Plan
from memgit.messages import counted
from memgit.skills import host_files
from memgit.skills.library import Library
from memgit.skills.usage import Record

OP = "skill"
SKILL_TRAILER = "Memory-Skill"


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


def plan_commit(plan: Plan, library: Library, changes: Sequence[SkillChange]) -> None:
    """Make one commit of changes that have the same action. Its trailers name every skill."""
    first, path = changes[0], library.folder + host_files.SUPPRESSED
    for change in changes:
        library.usage.put(change.name, change.record)
    moves = {new: old for change in changes for new, old in change.moves.items()}
    writes: dict[str, bytes | None] = dict.fromkeys(moves.values())
    writes |= {new: plan.start.read(old) for new, old in moves.items()}
    if listed := {change.name: change.is_suppressed for change in changes if change.is_suppressed is not None}:
        writes[path] = host_files.with_names(plan.snapshot.read(path), listed, path)
    plan.add(
        OP,
        first.action.format(f"skill {first.name}" if len(changes) == 1 else counted(len(changes), "skill")),
        writes | {library.usage.path: library.usage.render()},
        reason=first.reason if all(change.reason == first.reason for change in changes) else "",
        trailers=[(SKILL_TRAILER, change.name) for change in changes],
        moves=moves,
        folders=[change.folder for change in changes if change.folder],
    )
