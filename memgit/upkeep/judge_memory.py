"""What a judge chose to keep, remembered so that it is not asked again the next day."""

from datetime import date

from memgit.engine.plan import Plan
from memgit.formats.entries import entry_id
from memgit.messages import counted
from memgit.model import Entry
from memgit.store.snapshot import damaged_state, saved_state

_STATE = "kept"


class Kept:
    """The day of each "keep" for one kind of question. Keys are entry ids, so a rewording is asked about anew."""

    def __init__(self, plan: Plan, kind: str) -> None:
        self._plan = plan
        self._kind = kind
        self._fresh: set[str] = set()
        try:
            self._days = {
                key: date.fromisoformat(day) for key, day in plan.snapshot.state(_STATE).get(kind, {}).items()
            }
        except (AttributeError, TypeError, ValueError):
            raise damaged_state(_STATE) from None

    def has(self, *entries: Entry, about: str = "", within_days: int | None = None) -> bool:
        day = self._days.get(_key(entries, about))
        return day is not None and (within_days is None or (self._plan.today - day).days < within_days)

    def add(self, *entries: Entry, about: str = "") -> None:
        """`about` is any other text that the question showed, and that would make it a new one."""
        self._fresh.add(_key(entries, about))

    def save(self) -> None:
        """Add a step for the new answers, if any, and let go of those about entries that are gone."""
        if not self._fresh:
            return
        plan = self._plan
        present = {entry.id for entry in plan.snapshot.entries()}
        days = self._days | dict.fromkeys(self._fresh, plan.today)
        table = {key: str(day) for key, day in days.items() if present.issuperset(key.partition("/")[0].split())}
        writes = saved_state(_STATE, plan.snapshot.state(_STATE) | {self._kind: table})
        subject = f"record {counted(len(self._fresh), 'answer')} to keep"
        plan.add("review", subject, writes, reason=self._kind, trailers=plan.judged)


def _key(entries: tuple[Entry, ...], about: str) -> str:
    return " ".join(sorted(entry.id for entry in entries)) + (f"/{entry_id(about)}" if about else "")
