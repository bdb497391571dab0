"""`window`, `idle` and `stamp`: which logs a flush reads, whether it need run, and the record that it did."""

import json
from dataclasses import dataclass
from datetime import UTC, date, timedelta

from memgit.formats.blocks import Dialect
from memgit.formats.watermark import Watermark, fingerprint, read_date_line, read_watermark, write_date_line
from memgit.layouts import STATE_FOLDER, Role
from memgit.model import FORMAT, Kind
from memgit.plan import Plan, Writes, saved
from memgit.snapshot import Snapshot


@dataclass(frozen=True)
class Window:
    """The days a flush reads, both ends included. `skipped` has the logged days that it leaves out."""

    start: date
    end: date
    watermark: date | None
    watermark_from: str
    clamped: bool
    logs: tuple[str, ...]
    skipped: tuple[date, ...]


@dataclass(frozen=True)
class Idle:
    idle: bool
    reason: str


def find_window(snapshot: Snapshot, today: date, since: date | None = None) -> Window:
    settings = snapshot.settings.flush
    state, hot = current_watermark(snapshot), snapshot.path_of(Role.HOT)
    watermark = state.day if state else read_date_line(snapshot.text(hot)) if hot else None
    origin = "state-file" if state else "memory.md" if watermark else "none"
    wanted = min(watermark or days_before(today, settings.default_window_days), today)
    start = since or max(wanted, days_before(today, settings.max_window_days))
    is_clamped = since is None and start > wanted
    passed = snapshot.logs(wanted, days_before(start, 1)) if start > wanted else []
    logs = tuple(path for path, day in snapshot.log_days().items() if start <= day <= today)
    return Window(start, today, watermark, origin, is_clamped, logs, tuple(dict.fromkeys(log.day for log in passed)))


def check_idle(snapshot: Snapshot, today: date) -> Idle:
    """Any doubt means not idle: that costs a run, where the opposite could cost an entry."""
    state = current_watermark(snapshot)
    if state is None or state.seen is None:
        return Idle(False, "no flush has recorded the logs it saw")
    if not 0 <= (today - state.day).days < snapshot.settings.flush.max_idle_days:
        return Idle(False, f"the last flush was on {state.day}")
    for file, digest in _fingerprints(snapshot, state.day, today).items():
        if state.seen.get(file) != digest:
            return Idle(False, f"{file} has changed since the flush on {state.day}")
    return Idle(True, f"no log has changed since the flush on {state.day}")


def plan_stamp(plan: Plan, also: Writes | None = None, unread_from: date | None = None) -> None:
    """Record today as the last flush. A repeat with nothing new makes no step.

    With `unread_from`, the watermark stops at that day, and its logs and later ones do not count as seen.
    """
    snapshot, today = plan.snapshot, unread_from or plan.today
    path = snapshot.layout.watermark
    first = days_before(plan.today, snapshot.settings.flush.max_window_days)
    seen = _fingerprints(snapshot, first, days_before(today, 1) if unread_from else today)
    writes = dict(also or {})
    if current_watermark(snapshot) != Watermark(today, seen):
        updated = f"{plan.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        state = {"last_consolidated": str(today), "seen_logs": seen, "updated_at": updated}
        versioned = {"format": FORMAT} if path.startswith(STATE_FOLDER) else {}
        writes[path] = (json.dumps({**state, **versioned}, indent=2, sort_keys=True) + "\n").encode()
    hot = snapshot.path_of(Role.HOT)
    if hot and hot not in plan.held and snapshot.read(hot) is not None:
        document = snapshot.document(hot)
        has_line = any(block.kind is Kind.STAMP for block in document.blocks)
        if document.dialect is Dialect.MARKDOWN and (has_line or snapshot.layout.shows_watermark):
            writes |= saved(write_date_line(document, today))
    plan.add("stamp", f"stamp {today}", writes)


def current_watermark(snapshot: Snapshot) -> Watermark | None:
    return read_watermark(snapshot.text(snapshot.layout.watermark))


def days_before(day: date, days: int) -> date:
    return day - timedelta(min(days, day.toordinal() - 1))


def _fingerprints(snapshot: Snapshot, first: date, last: date) -> dict[str, str]:
    paths = (path for path, day in snapshot.log_days().items() if first <= day <= last)
    return {path.rpartition("/")[2]: digest for path in paths if (digest := fingerprint(snapshot.text(path)))}
