"""`skills sweep`: ageing every skill, and suggesting archived ones that are wanted again.

A skill that is idle for long enough goes from active to stale to archived, in one step if both are due. A view or a
plain use of a stale skill puts off its archiving. Only a success revives it, where Hermes takes any activity.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.formats.logs import split_sections
from memgit.messages import counted, fix_for
from memgit.model import Result
from memgit.patterns import lazy_pattern
from memgit.skills.library import ARCHIVED, EXEMPTIONS, NO_SKILLS_HINT, OP, STALE, Skill, SkillLibrary
from memgit.skills.moves import Mover, restored_record, run_moving_job
from memgit.skills.states import SkillChange, plan_commit, restore_hint, revival
from memgit.skills.usage import LAST_SUCCESS, ORIGIN, Record, idle_since, read_time

MAX_SEPARATE_COMMITS = 20
"""Each commit holds the whole sidecar, so a commit for every skill would grow with the square of their number."""

# A word with its hyphens, so that `git-helpers` does not mention `git`.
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


@dataclass(frozen=True)
class SweepResult(Result):
    """`transitions` has each skill that changed, since one of `changes` may hold many."""

    transitions: tuple[Transition, ...]
    suggestions: tuple[Suggestion, ...]


class _Swept(NamedTuple):
    transitions: tuple[Transition, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()


def sweep(workspace: Workspace, dry_run: bool) -> SweepResult:
    outcome = run_moving_job(workspace, _plan_sweep, dry_run)
    return outcome.extended(SweepResult, **outcome.value._asdict())


def _plan_sweep(plan: Plan, library: SkillLibrary) -> _Swept:
    if not library.skills:
        plan.report("no-skills", "there are no skills here", level="note", fix=NO_SKILLS_HINT)
    if not library.settings.enabled:
        plan.report("disabled", "the skill lifecycle is turned off by the `enabled` setting", level="note")
        return _Swept()
    library.require_known_exemptions()
    live = {skill.name: skill for skill in library.skills if skill.state != ARCHIVED}
    _start_clocks(plan, library, live.values())
    changes = _age_all(plan, library, live.values())
    for together in _group_into_commits(changes):
        plan_commit(plan, library, together)

    transitions = tuple(Transition(change.name, change.record["state"], change.reason) for change in changes)
    # The records have this sweep's changes, which `live` has not.
    archived = [
        name for name in library.by_name if name not in live or library.usage.get(name).get("state") == ARCHIVED
    ]
    return _Swept(transitions, _suggest_restoring(plan, library, archived))


def _start_clocks(plan: Plan, library: SkillLibrary, skills: Iterable[Skill]) -> None:
    """Give a first record to each skill that has none, in one commit."""
    usage = library.usage
    unrecorded = [skill for skill in skills if skill.name not in usage.records]
    if not unrecorded:
        return
    for skill in unrecorded:
        usage.put(skill.name, library.record_of(skill))
    plan.add(OP, f"start the clock for {counted(len(unrecorded), 'skill')}", {usage.path: usage.render()})


def _age_all(plan: Plan, library: SkillLibrary, skills: Iterable[Skill]) -> list[SkillChange]:
    mover = Mover(plan, library)
    changes = []
    for skill in skills:
        folders = library.live_folders(skill.name)
        if len(folders) > 1:
            message = f"{' and '.join(folders)} are both called {skill.name}, so neither ages"
            plan.report("same-name", message, path=skill.manifest, fix="give each a name of its own")
        elif change := _age(plan, library, mover, skill):
            changes.append(change)
    return changes


def _age(plan: Plan, library: SkillLibrary, mover: Mover, skill: Skill) -> SkillChange | None:
    """Return the change that is due for a live skill, if any."""
    name = skill.name
    settings = library.settings
    record = library.usage.get(name)
    is_stale = record.get("state") == STALE
    if record.get("state") == ARCHIVED or ORIGIN in record:
        return revival(name, restored_record(library, skill), "it was taken out of the archive")
    if skill.exempt:
        return revival(name, record, EXEMPTIONS[skill.exempt]) if is_stale else None

    idle_days = library.days_since(idle_since(record))
    if idle_days is None:
        message = f"the record of {name} has no date that can be read, so it does not age"
        plan.report("bad-date", message, path=library.usage.path, fix="write its times as 2026-01-05T09:00:00+00:00")
        return None
    if idle_days < settings.stale_after_days:
        if is_stale and _has_recent_success(library, record):
            return revival(name, record, "it was used with success")
        return None

    reason = f"idle for {counted(idle_days, 'day')}"
    if idle_days >= settings.archive_after_days:
        change = _try_to_archive(plan, mover, skill, reason)
        if change:
            return change
    if is_stale:
        return None
    return SkillChange("mark {} stale", name, {**record, "state": STALE}, reason)


def _has_recent_success(library: SkillLibrary, record: Record) -> bool:
    days = library.days_since(read_time(record, LAST_SUCCESS))
    return days is not None and days < library.settings.stale_after_days


def _try_to_archive(plan: Plan, mover: Mover, skill: Skill, reason: str) -> SkillChange | None:
    """One skill that cannot move is a warning, and does not stop the sweep."""
    try:
        return mover.archiving(skill, reason)
    except RefusedError as error:
        message = error.message.replace("; nothing changed", f", so {skill.name} stays")
        plan.report(error.code, message, path=skill.manifest, fix=fix_for(error))
        return None


def _group_into_commits(changes: Sequence[SkillChange]) -> list[list[SkillChange]]:
    """Give each change a commit of its own, or each action if there are too many."""
    if len(changes) <= MAX_SEPARATE_COMMITS:
        return [[change] for change in changes]
    by_action = defaultdict(list)
    for change in changes:
        by_action[change.action].append(change)
    return list(by_action.values())


def _suggest_restoring(plan: Plan, library: SkillLibrary, archived: Sequence[str]) -> tuple[Suggestion, ...]:
    """Report each archived skill that the logs have mentioned within `stale_after_days`."""
    if not archived:
        return ()
    first_day = plan.today - timedelta(days=library.settings.stale_after_days)
    finder = _NameFinder(archived)
    latest_ref = {}
    for log in plan.snapshot.logs(first_day, plan.today):
        for section in split_sections(log):
            for name in finder.names_in(f"{section.heading}\n{section.text}"):
                latest_ref[name] = str(section.ref)
    suggestions = tuple(Suggestion(name, ref) for name, ref in sorted(latest_ref.items()))
    for suggestion in suggestions:
        message = f"{suggestion.name} is archived, but {suggestion.source} mentions it"
        plan.report("restore-suggested", message, level="note", fix=restore_hint(suggestion.name))
    return suggestions


class _NameFinder:
    """Finds whole names in a text, with or without their hyphens: `pdf-tools` is also "PDF tools"."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names_by_words: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for name in names:
            for spelling in (name, re.sub("[-_]", " ", name)):
                if words := _split_words(spelling):
                    self._names_by_words[words].add(name)
        self._lengths = {len(words) for words in self._names_by_words}

    def names_in(self, text: str) -> set[str]:
        words = _split_words(text)
        found: set[str] = set()
        for length in self._lengths:
            for start in range(len(words)):
                found.update(self._names_by_words.get(words[start : start + length], ()))
        return found


def _split_words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))
