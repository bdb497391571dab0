"""Decay: hard drops, and reviews by category. It touches only entries stamped `[date][category]`."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from memgit.engine.plan import Plan
from memgit.formats.dates import days_before
from memgit.formats.entries import read_stamp
from memgit.formats.logs import FLUSH_SLUG, Section, split_sections
from memgit.history.library import Library
from memgit.model import Answer, Entry
from memgit.store.layouts import Role
from memgit.text.tokens import has_cjk
from memgit.upkeep.ages import Age, read_ages
from memgit.upkeep.judge_memory import JudgeMemory
from memgit.upkeep.judge_text import shown
from memgit.upkeep.mentions import LogLine, LogLines, entries_near, matching, most_telling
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
_TITLES = ("dr", "mr", "mrs", "ms", "prof", "sir", "jr", "sr")
_GIVEN_NAME_CHARS = 2
_MAX_MENTIONS = 3
_MAX_MENTION_CHARS = 300
_MAX_LOG_DAYS = 90
_MIN_SHARED_TERMS = 2

_Line = TypeVar("_Line", LogLine, Entry)


def plan_decay(plan: Plan, library: Library, is_missing: Callable[[str], bool] = lambda path: False) -> list[Entry]:
    """Drop what has expired from every hot file, ask about what is due, and return what was removed.

    `library` is that of `plan.start`. `is_missing` says whether the path in a `proj:` category is known to be gone.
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
    return dropped + _Reviewer(plan, library, settings).review(remaining)


def _why_expired(age: Age, settings: GcSettings, is_missing: Callable[[str], bool]) -> str | None:
    """Return the reason to drop an entry without asking, if there is one."""
    if age.family == "tmp" and age.days > settings.drop_tmp_days:
        return f"[tmp], {age.days} days old"
    if age.family == "proj" and is_missing(age.argument):
        return "its project's path is gone"
    return None


class _Reviewer:
    """Asks the judge about each entry that has reached the review period of its category."""

    def __init__(self, plan: Plan, library: Library, settings: GcSettings) -> None:
        self._plan = plan
        self._library = library
        self._periods = settings.review_days
        self._judge_memory = JudgeMemory(plan, "review")
        # Episodes that this very run may prune are left out.
        self._log = LogLines(library, _log_sections(plan, min(_MAX_LOG_DAYS, settings.keep_episodes_days)))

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
            "mentions": self._find_mentions(entry, age),
        }
        context = {"related": self._find_related(entry, age)}
        return self._plan.ask("review", _PROMPT, _CHOICES, evidence, context)

    def _find_mentions(self, entry: Entry, age: Age) -> list[str]:
        lines = self._log.all() if _name_in(age) else self._log.near(read_stamp(entry.text).body)
        return _describe((line.section.log.file, line.text) for line in _closest(entry, age, lines))

    def _find_related(self, entry: Entry, age: Age) -> list[str]:
        if _name_in(age):
            others = self._plan.start.entries(Role.HOT)
        else:
            others = entries_near(self._library, self._library.live(Role.HOT), read_stamp(entry.text).body)
        return _describe((other.path, other.text) for other in _closest(entry, age, others))


def _log_sections(plan: Plan, days: int) -> Iterator[Section]:
    """Yield the sections of the last `days` of logs, except a flush's reports, which quote entries."""
    for log in plan.start.logs(days_before(plan.today, days)):
        for section in split_sections(log):
            if section.slug != FLUSH_SLUG and not section.is_footer:
                yield section


def _name_in(age: Age) -> list[str]:
    """Return the words of the name in `[rel:NAME]`. They are no search terms, since "Will" and "May" are names."""
    if age.family != "rel":
        return []
    words = re.findall(r"[^\s_.,@・-]+", re.sub(r"\(.*\)", "", age.argument) or age.argument)
    return [word for word in words if word.lower() not in _TITLES] or words


def _closest(entry: Entry, age: Age, lines: Sequence[_Line]) -> list[_Line]:
    others = [line for line in lines if line.text != entry.text]
    if name := _name_in(age):
        return _naming(name, others)[:_MAX_MENTIONS]
    text = read_stamp(entry.text).body
    return most_telling(text, matching(text, others, _MIN_SHARED_TERMS), _MAX_MENTIONS)


def _naming(name: Sequence[str], lines: Sequence[_Line]) -> list[_Line]:
    """Return the lines that have a person's first and last name, and then those with either, each the last first."""
    parts = [part for part in (name[0], name[-1]) if len(part) > 1 or has_cjk(part)] or name
    # A Chinese or Korean name has no space after its one-letter family name.
    if len(name) == 1 and has_cjk(name[0]) and len(name[0]) > _GIVEN_NAME_CHARS:
        parts = [name[0], name[0][-_GIVEN_NAME_CHARS:]]
    patterns = [_name_pattern(part) for part in parts]

    def rate(line: _Line) -> tuple[int, bool]:
        text = _without_accents(line.text)
        found = [spellings for pattern in patterns if (spellings := pattern.findall(text))]
        # "Will called" goes ahead of "it will rain".
        return len(found), any(not spelling.islower() for spellings in found for spelling in spellings)

    named = [line for line in reversed(lines) if any(rate(line))]
    return sorted(named, key=rate, reverse=True)


def _name_pattern(part: str) -> re.Pattern[str]:
    # Chinese, Japanese and Korean put no space around a name, even one in Latin letters.
    letter = r"[^\W\u3040-\ud7af]"
    spelled = re.escape(_without_accents(part))
    return re.compile(spelled if has_cjk(part) else rf"(?<!{letter}){spelled}(?!{letter})", re.IGNORECASE)


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))


def _describe(mentions: Iterable[tuple[str, str]]) -> list[str]:
    """Return each as `FILE: TEXT`, by file name, which puts the oldest log first."""
    return [f"{file}: {shown(text, _MAX_MENTION_CHARS)}" for file, text in sorted(mentions)]
