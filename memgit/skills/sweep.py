"""`sweep`: ageing every skill, and suggesting archived ones that are wanted again."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.logs import split_sections
from memgit.messages import counted, fix_for
from memgit.patterns import lazy_pattern
from memgit.skills.changes import OP, SkillChange, plan_commit
from memgit.skills.library import ARCHIVED, EXEMPTIONS, STALE, Library, Skill
from memgit.skills.moves import Mover, revived
from memgit.skills.states import reactivation, restore_hint
from memgit.skills.usage import LAST_SUCCESS, ORIGIN, idle_since, read_time

MAX_SEPARATE_COMMITS = 20
"""Each commit holds the whole sidecar, so a commit for every skill would grow with the square of their number."""

_WORD = lazy_pattern(r"\w+(?:-\w+)*")


@dataclass(frozen=True)
class Suggestion:
    """An archived skill, and the ref of the latest log section that mentions it."""

    name: str
    source: str


@dataclass(frozen=True)
class Transition:
    """A skill that the sweep put into `state`."""

    name: str
    state: str
    reason: str


class Swept(NamedTuple):
    transitions: tuple[Transition, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()


def plan_sweep(plan: Plan, library: Library) -> Swept:
    if not library.settings.enabled:
        plan.report("disabled", "the skill lifecycle is turned off by the `enabled` setting", level="note")
        return Swept()
    library.require_exemptions()
    live = {skill.name: skill for skill in library.skills if skill.state != ARCHIVED}
    _start_clocks(plan, library, [skill for name, skill in live.items() if name not in library.usage.records])
    mover, changes = Mover(plan, library), []
    for skill in live.values():
        twins = [other.path for other in library.by_name[skill.name] if other.state != ARCHIVED]
        if len(twins) > 1:
            message = f"{' and '.join(twins)} are both called {skill.name}, so neither ages"
            plan.report("same-name", message, path=skill.manifest, fix="give each a name of its own")
        elif change := _age(plan, library, mover, skill):
            changes.append(change)
    commits = defaultdict(list)
    for change in changes:
        commits[change.action if len(changes) > MAX_SEPARATE_COMMITS else change.name].append(change)
    for together in commits.values():
        plan_commit(plan, library, together)
    gone = [name for name in library.by_name if name not in live or library.usage.get(name).get("state") == ARCHIVED]
    transitions = (Transition(change.name, change.record["state"], change.reason) for change in changes)
    return Swept(tuple(transitions), tuple(_suggest(plan, library, gone)))


def _start_clocks(plan: Plan, library: Library, unseen: list[Skill]) -> None:
    for skill in unseen:
        library.usage.put(skill.name, library.record_of(skill))
    if unseen:
        plan.add(
            OP, f"start the clock for {counted(len(unseen), 'skill')}", {library.usage.path: library.usage.render()}
        )


def _age(plan: Plan, library: Library, mover: Mover, skill: Skill) -> SkillChange | None:
    name, settings = skill.name, library.settings
    record = library.usage.get(name)
    state = record.get("state")
    idle = library.days_since(idle_since(record))
    since_success = library.days_since(read_time(record, LAST_SUCCESS))
    if state == ARCHIVED or ORIGIN in record:
        return reactivation(name, revived(library, skill), "it was taken out of the archive")
    if skill.exempt:
        return reactivation(name, record, EXEMPTIONS[skill.exempt]) if state == STALE else None
    if idle is None:
        message = f"the record of {name} has no date that can be read, so it does not age"
        plan.report("bad-date", message, path=library.usage.path, fix="write its times as 2026-01-05T09:00:00+00:00")
    elif idle >= settings.stale_after_days:
        reason = f"idle for {counted(idle, 'day')}"
        if idle >= settings.archive_after_days and (change := _try_archive(plan, mover, skill, reason)):
            return change
        if state != STALE:
            return SkillChange("mark {} stale", name, {**record, "state": STALE}, reason)
    elif state == STALE and since_success is not None and since_success < settings.stale_after_days:
        return reactivation(name, record, "it was used with success")
    return None


def _try_archive(plan: Plan, mover: Mover, skill: Skill, reason: str) -> SkillChange | None:
    try:
        return mover.archiving(skill, reason)
    except RefusedError as error:
        message = error.message.replace("; nothing changed", f", so {skill.name} stays")
        plan.report(error.code, message, path=skill.manifest, fix=fix_for(error))
        return None


def _suggest(plan: Plan, library: Library, names: list[str]) -> list[Suggestion]:
    """Match whole names, with or without their hyphens: `git` is not mentioned by `git-helpers`."""
    spellings: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in names:
        for spelling in {name, re.sub("[-_]", " ", name)}:
            spellings[tuple(_WORD.findall(spelling.casefold()))].append(name)
    lengths = set(map(len, spellings)) - {0}
    first = plan.today - timedelta(days=library.settings.stale_after_days)
    latest: dict[str, str] = {}
    for log in plan.snapshot.logs(first, plan.today) if names else ():
        for section in split_sections(log):
            words = _WORD.findall(f"{section.heading}\n{section.text}".casefold())
            phrases = {tuple(words[at : at + length]) for length in lengths for at in range(len(words))}
            latest |= {name: str(section.ref) for phrase in phrases for name in spellings.get(phrase, ())}
    suggestions = [Suggestion(name, ref) for name, ref in sorted(latest.items())]
    for found in suggestions:
        message = f"{found.name} is archived, but {found.source} mentions it"
        plan.report("restore-suggested", message, level="note", fix=restore_hint(found.name))
    return suggestions
