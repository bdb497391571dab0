"""What a judge chose to keep, remembered in `.memgit/kept.json` so that it is not asked again the next day."""

from collections.abc import Iterable
from datetime import date

from memgit.engine.plan import Plan
from memgit.formats.entries import entry_id
from memgit.messages import counted
from memgit.model import Entry
from memgit.store.snapshot import damaged_state, saved_state

_STATE = "kept"


class JudgeMemory:
    """The day of each "keep" for one kind of question. Keys are entry ids, so a rewording is asked about anew.

    `about` is any other text that the question showed, and that would make it a new question if it changed.
    """

    def __init__(self, plan: Plan, kind: str) -> None:
        self._plan = plan
        self._kind = kind
        self._new_keys: set[str] = set()
        try:
            stored = plan.snapshot.state(_STATE).get(kind, {})
            self._days = {key: date.fromisoformat(day) for key, day in stored.items()}
        except (AttributeError, TypeError, ValueError):
            raise damaged_state(_STATE) from None

    def was_kept(self, *entries: Entry, about: str = "", within_days: int | None = None) -> bool:
        """Whether an earlier run recorded a "keep" for these entries: ever, or less than `within_days` ago."""
        day = self._days.get(_key(entries, about))
        if day is None:
            return False
        return within_days is None or (self._plan.today - day).days < within_days

    def record_keep(self, *entries: Entry, about: str = "") -> None:
        self._new_keys.add(_key(entries, about))

    def save(self) -> None:
        """Add a step for the new answers, if any, and let go of those about entries that are gone."""
        if not self._new_keys:
            return
        plan = self._plan
        present = {entry.id for entry in plan.snapshot.entries()}
        days = self._days | dict.fromkeys(self._new_keys, plan.today)
        table = {key: str(day) for key, day in days.items() if present.issuperset(_entry_ids(key))}
        writes = saved_state(_STATE, plan.snapshot.state(_STATE) | {self._kind: table})
        subject = f"record {counted(len(self._new_keys), 'answer')} to keep"
        plan.add("review", subject, writes, reason=self._kind, trailers=plan.judged)


def _key(entries: Iterable[Entry], about: str) -> str:
    """Return the entries' ids with spaces between, and then a slash and a hash of `about` if there is any."""
    ids = " ".join(sorted(entry.id for entry in entries))
    return f"{ids}/{entry_id(about)}" if about else ids


def _entry_ids(key: str) -> list[str]:
    return key.partition("/")[0].split()
