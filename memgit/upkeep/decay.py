"""Decay: hard drops, and reviews by category. It touches only entries stamped `[date][category]`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from memgit.engine.plan import Plan
from memgit.formats.dates import days_before
from memgit.formats.entries import read_stamp
from memgit.formats.logs import FLUSH_SLUG, split_sections
from memgit.model import Answer, Entry
from memgit.secrets import hide_secrets
from memgit.store.layouts import Role
from memgit.text.index import NeighbourIndex
from memgit.text.tokens import terms
from memgit.upkeep.ages import Age, read_ages
from memgit.upkeep.judge_memory import JudgeMemory
from memgit.upkeep.judge_text import shown
from memgit.upkeep.removal import plan_removal, writable_entries
from memgit.upkeep.settings import GcSettings, read_gc_settings

_PROMPT = (
    "This entry is old enough for a review, and `test` says what to look for. `mentions` has the log lines that "
    "come closest to it, and `related` the other entries. Age alone is no reason to remove it."
)
_CHOICES = {"keep": "It may still hold, or you are unsure.", "remove": "The evidence shows that it is out of date."}
_TESTS = {
    "fact": "Is it still true?",
    "pref": "Is it still what the user wants?",
    "env": "Does it still describe the environment?",
    "proj": "Is the project alive, and is this still so?",
    "rel": "Has this name come up lately?",
    "task": "Is the task still open, neither done nor abandoned?",
}
_MAX_MENTIONS = 3
_MAX_MENTION_CHARS = 300
_MAX_LOG_DAYS = 90
_MIN_SHARED_TERMS = 2


class _Mention(NamedTuple):
    """A log line or an entry's text, and the file that has it."""

    file: str
    text: str


def plan_decay(plan: Plan, is_missing: Callable[[str], bool] = lambda path: False) -> list[Entry]:
    """Drop what has expired from every hot file, ask about what is due, and return what was removed.

    `is_missing` says whether the path in a `proj:` category is known to be gone.
    """
    settings = read_gc_settings(plan.snapshot)
    dropped = []
    remaining = []
    for entry, age in read_ages(writable_entries(plan), plan.today):
        if reason := _why_expired(age, settings, is_missing):
            plan_removal(plan, entry, "prune", reason)
            dropped.append(entry)
        else:
            remaining.append((entry, age))
    return dropped + _Reviewer(plan, settings).review(remaining)


def _why_expired(age: Age, settings: GcSettings, is_missing: Callable[[str], bool]) -> str | None:
    """Return the reason to drop an entry without asking, if there is one."""
    if age.family == "tmp" and age.days > settings.drop_tmp_days:
        return f"[tmp], {age.days} days old"
    if age.family == "proj" and is_missing(age.argument):
        return "its project's path is gone"
    return None


class _Reviewer:
    """Asks the judge about each entry that has reached the review period of its category."""

    def __init__(self, plan: Plan, settings: GcSettings) -> None:
        self._plan = plan
        self._periods = settings.review_days
        self._judge_memory = JudgeMemory(plan, "review")
        # Episodes that this very run may prune are left out.
        self._in_logs = _MentionFinder(_log_lines(plan, min(_MAX_LOG_DAYS, settings.keep_episodes_days)))
        self._in_entries = _MentionFinder(_Mention(entry.path, entry.text) for entry in plan.start.entries(Role.HOT))

    def review(self, aged: Iterable[tuple[Entry, Age]]) -> list[Entry]:
        """Return the entries that the judge removed."""
        removed = []
        for entry, age in aged:
            if not self._is_due(entry, age):
                continue
            answer = self._ask(entry, age)
            if answer is None:
                continue
            if answer.choice == "remove":
                plan_removal(self._plan, entry, "prune", "reviewed, and out of date", is_judged=True)
                removed.append(entry)
            else:
                self._judge_memory.record_keep(entry)
        self._judge_memory.save()
        return removed

    def _is_due(self, entry: Entry, age: Age) -> bool:
        period_days = self._periods.get(age.family)
        if period_days is None or age.days < period_days:
            return False
        return not self._judge_memory.was_kept(entry, within_days=period_days)

    def _ask(self, entry: Entry, age: Age) -> Answer | None:
        evidence = {
            "entries": [entry.id],
            "file": entry.path,
            "text": shown(entry.text),
            # The exact age is left out, or the question would expire at midnight.
            "at_least_days_old": self._periods[age.family],
            "test": _TESTS[age.family],
            "mentions": self._in_logs.find(entry, age),
        }
        context = {"related": self._in_entries.find(entry, age)}
        return self._plan.ask("review", _PROMPT, _CHOICES, evidence, context)


def _log_lines(plan: Plan, days: int) -> Iterator[_Mention]:
    """Yield the lines of the last `days` of logs, except those of a flush's reports, which quote entries."""
    for log in plan.start.logs(days_before(plan.today, days)):
        sections = [section.text for section in split_sections(log) if section.slug != FLUSH_SLUG]
        # A private key is known only as a whole, so it is hidden before the text is cut into lines.
        for line in hide_secrets("\n".join(sections)).split("\n"):
            if line.strip():
                yield _Mention(log.file, line.strip())


class _MentionFinder:
    """Finds the lines that bear on an entry. It reads them only once an entry is due, which on most days none is."""

    def __init__(self, lines: Iterable[_Mention]) -> None:
        self._unread = lines

    def find(self, entry: Entry, age: Age) -> list[str]:
        """Return the few closest lines as `FILE: TEXT`, by file name, which puts the oldest log first."""
        if age.family == "rel" and age.argument:
            found = self._naming(age.argument)
        else:
            found = self._similar_to(read_stamp(entry.text).body)
        others = [line for line in found if line.text != entry.text]
        closest = sorted(others[:_MAX_MENTIONS])
        return [f"{line.file}: {shown(line.text, _MAX_MENTION_CHARS)}" for line in closest]

    def _naming(self, name: str) -> list[_Mention]:
        """Return the lines that have `name` as a whole word, the last first."""
        pattern = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        return [line for line in reversed(self._lines) if pattern.search(line.text)]

    def _similar_to(self, text: str) -> list[_Mention]:
        near = [self._lines[position] for position in self._index.neighbours(text)]
        return [line for line in near if len(terms(line.text) & terms(text)) >= _MIN_SHARED_TERMS]

    @cached_property
    def _lines(self) -> Sequence[_Mention]:
        return list(self._unread)

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex([read_stamp(line.text).body for line in self._lines])
