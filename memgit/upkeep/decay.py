"""Decay: hard drops, and reviews by category. It touches only entries stamped `[date][category]`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from memgit.engine.plan import Plan
from memgit.formats.dates import days_before
from memgit.formats.entries import read_stamp
from memgit.formats.logs import FLUSH_SLUG, split_sections
from memgit.model import Entry
from memgit.secrets import hide_secrets
from memgit.store.layouts import Role
from memgit.text.index import NeighbourIndex
from memgit.text.tokens import terms
from memgit.upkeep.ages import Age, read_age
from memgit.upkeep.judge_memory import Kept
from memgit.upkeep.removal import plan_removal, writable_files
from memgit.upkeep.thresholds import gc_settings
from memgit.upkeep.wording import shown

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


def plan_decay(plan: Plan, is_missing: Callable[[str], bool] = lambda path: False) -> list[Entry]:
    """Drop what has expired from every hot file, ask about what is due, and return what was removed.

    `is_missing` says whether the path in a `proj:` category is known to be gone.
    """
    settings = gc_settings(plan.snapshot)
    entries = [entry for path in writable_files(plan) for entry in plan.snapshot.document(path).entries]
    aged = [(entry, age) for entry in entries if (age := read_age(entry, plan.today))]
    removed = []
    for entry, age in aged:
        if age.family == "tmp" and age.days > settings.drop_tmp_days:
            plan_removal(plan, entry, "prune", f"[tmp], {age.days} days old")
            removed.append(entry)
        elif age.family == "proj" and is_missing(age.argument):
            plan_removal(plan, entry, "prune", "its project's path is gone")
            removed.append(entry)

    kept = Kept(plan, "review")
    mentions = _Mentions(_log_lines(plan, min(_MAX_LOG_DAYS, settings.keep_episodes_days)))
    peers = _Mentions((entry.path, entry.text) for entry in plan.start.entries(Role.HOT))
    for entry, age in aged:
        period = settings.review_days.get(age.family)
        if period is None or age.days < period or entry in removed or kept.has(entry, within_days=period):
            continue
        # The exact age is left out, or the question would expire at midnight.
        evidence: dict[str, Any] = {"entries": [entry.id], "file": entry.path, "text": shown(entry.text)}
        evidence |= {"at_least_days_old": period, "test": _TESTS[age.family], "mentions": mentions.of(entry, age)}
        answer = plan.ask("review", _PROMPT, _CHOICES, evidence, {"related": peers.of(entry, age)})
        if answer and answer.choice == "remove":
            plan_removal(plan, entry, "prune", "reviewed, and out of date", is_judged=True)
            removed.append(entry)
        elif answer:
            kept.add(entry)
    kept.save()
    return removed


def _log_lines(plan: Plan, days: int) -> Iterator[tuple[str, str]]:
    """Leave out a flush's reports, which quote entries, and the episodes that this very run may prune."""
    for log in plan.start.logs(days_before(plan.today, days)):
        sections = (section for section in split_sections(log) if section.slug != FLUSH_SLUG)
        # A private key is known only as a whole.
        text = hide_secrets("\n".join(section.text for section in sections))
        yield from ((log.file, line.strip()) for line in text.split("\n") if line.strip())


class _Mentions:
    """Finds the lines that bear on an entry. Each comes with where it is from, the oldest first."""

    def __init__(self, lines: Iterable[tuple[str, str]]) -> None:
        self._unread = lines

    @cached_property
    def _lines(self) -> Sequence[tuple[str, str]]:
        return list(self._unread)

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex([read_stamp(text).body for _, text in self._lines])

    def of(self, entry: Entry, age: Age) -> list[str]:
        body = read_stamp(entry.text).body
        if age.family == "rel" and age.argument:
            name = re.compile(rf"(?<!\w){re.escape(age.argument)}(?!\w)", re.IGNORECASE)
            found = [line for line in reversed(self._lines) if name.search(line[1])]
        else:
            near = (self._lines[n] for n in self._index.neighbours(body))
            found = [line for line in near if len(terms(line[1]) & terms(body)) >= 2]
        others = [(origin, text) for origin, text in found if text != entry.text][:_MAX_MENTIONS]
        return [f"{origin}: {shown(text, _MAX_MENTION_CHARS)}" for origin, text in sorted(others)]
